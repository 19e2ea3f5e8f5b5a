//! The surface on which the frames of an animation, or the pictures of an overlay, are composed. Runs in the decode worker.

use glovebox_common::picture::{Channels, Depth, Picture, Raster};
use glovebox_media::Rect;
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;

/// What stands for the lost part of a first frame: grey, for a picture that is sent without its alpha.
pub(super) const LOST: [u8; 4] = [128, 128, 128, 0];

/// RGBA pixels with straight alpha. Whatever falls outside them is dropped.
#[derive(Clone)]
pub(super) struct Canvas {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Canvas {
    /// The size must have passed `Context::check_size`.
    pub fn new(width: u32, height: u32, fill: [u8; 4]) -> Self {
        Self { width, height, pixels: vec![fill; width as usize * height as usize] }
    }

    /// Those pixels of row `y` of `area` that lie on the canvas.
    pub fn row(&mut self, area: Rect, y: u32) -> &mut [[u8; 4]] {
        let y = area.y.saturating_add(y);
        if y >= self.height || area.x >= self.width {
            return &mut [];
        }
        let start = y as usize * self.width as usize + area.x as usize;
        &mut self.pixels[start..][..area.width.min(self.width - area.x) as usize]
    }

    #[cfg(any(feature = "avif", feature = "heic"))]
    pub fn area(&self) -> Rect {
        Rect { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// `None` if it lies outside.
    #[cfg(any(feature = "avif", feature = "heic"))]
    pub fn pixel(&mut self, x: i64, y: i64) -> Option<&mut [u8; 4]> {
        self.row(self.area(), y.try_into().ok()?).get_mut(usize::try_from(x).ok()?)
    }

    /// The part in `area`, which must lie on the canvas.
    #[cfg(any(feature = "avif", feature = "heic"))]
    pub fn cropped(mut self, area: Rect) -> Self {
        let (stride, width) = (self.width as usize, area.width as usize);
        for y in 0..area.height as usize {
            let start = (area.y as usize + y) * stride + area.x as usize;
            self.pixels.copy_within(start..start + width, y * width);
        }
        self.pixels.truncate(width * area.height as usize);
        Self { width: area.width, height: area.height, pixels: self.pixels }
    }

    /// Makes `area` transparent.
    pub fn clear(&mut self, area: Rect) {
        for y in 0..area.height.min(self.height) {
            self.row(area, y).fill([0; 4]);
        }
    }

    /// Sends the canvas as `picture`. Leaving out an unused alpha channel spares the pipeline work.
    pub fn send(&self, picture: Picture, alpha: bool, out: &mut Pipeline) -> Result<(), Failure> {
        let raster = |channels| Raster::new(self.width, self.height, channels, Depth::Eight);
        if alpha {
            return out.whole(picture, raster(Channels::Rgba), self.pixels.as_flattened());
        }
        out.begin(picture, raster(Channels::Rgb))?;
        let mut rgb = Vec::new();
        for rows in self.pixels.chunks(self.width as usize * 16) {
            rgb.clear();
            rgb.extend(rows.iter().map(|&[r, g, b, _]| [r, g, b]));
            out.rows(rgb.as_flattened())?;
        }
        Ok(())
    }
}
