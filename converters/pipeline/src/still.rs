//! A picture that stays in the worker.

use glovebox_media::Layout;

/// An upright picture in memory.
pub struct Still {
    pub pixels: Vec<u8>,
    pub layout: Layout,
    pub size: [u32; 2],
}

impl Still {
    pub(crate) fn rgba(&self) -> Vec<[u8; 4]> {
        self.pixels.chunks(self.layout.bytes()).map(rgba).collect()
    }
}

/// A pixel of grey, RGB or RGBA.
#[inline]
pub(crate) fn rgba(pixel: &[u8]) -> [u8; 4] {
    match *pixel {
        [r, g, b, alpha] => [r, g, b, alpha],
        [r, g, b] => [r, g, b, 255],
        _ => [pixel[0], pixel[0], pixel[0], 255],
    }
}
