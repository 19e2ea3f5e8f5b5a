//! Stand-ins for a picture, worked out from a tiny copy of it.

use base64::prelude::{BASE64_STANDARD, Engine};
use glovebox_media::{Placeholders, Target};
use glovebox_protocol::Failure;

use super::over;
use super::still::Still;

/// Neither hash keeps more than seven waves a side.
const SIDE: u32 = 64;

/// The tiny copy: turned and cropped like the first output, if there is one.
pub(super) fn target(first: Option<&Target>) -> Target {
    let Target { rotate, flip, crop, trim, greyscale, .. } = first.cloned().unwrap_or_default();
    let (width, height) = (Some(SIDE), Some(SIDE));
    Target { rotate, flip, crop, trim, greyscale, width, height, ..Target::default() }
}

pub(super) fn compute(tiny: &Still) -> Result<Placeholders, Failure> {
    let [width, height] = tiny.size;
    let rgba = tiny.rgba();
    // A BlurHash has no alpha.
    let on_white: Vec<_> = rgba.iter().flat_map(|pixel| over(*pixel, [255; 4])).collect();
    let (across, down) = if width >= height { (4, 3) } else { (3, 4) };
    let mut placeholders = Placeholders::default();
    placeholders.blurhash = blurhash::encode(across, down, width, height, &on_white)?;
    placeholders.thumbhash =
        BASE64_STANDARD.encode(thumbhash::rgba_to_thumb_hash(width as usize, height as usize, rgba.as_flattened()));
    let [r, g, b] = dominant(&rgba);
    placeholders.dominant = format!("#{r:02x}{g:02x}{b:02x}");
    Ok(placeholders)
}

/// The mean of the fullest of 512 colour cells, each pixel counting by its alpha. White if nothing shows.
fn dominant(pixels: &[[u8; 4]]) -> [u8; 3] {
    let mut cells = [[0_u32; 4]; 512];
    for pixel in pixels {
        let [r, g, b, alpha] = pixel.map(u32::from);
        let cell = &mut cells[((r >> 5) << 6 | (g >> 5) << 3 | b >> 5) as usize];
        *cell = [cell[0] + r * alpha, cell[1] + g * alpha, cell[2] + b * alpha, cell[3] + alpha];
    }
    let [r, g, b, weight] = cells.into_iter().max_by_key(|cell| cell[3]).unwrap_or_default();
    [r, g, b].map(|sum| (sum + weight / 2).checked_div(weight).unwrap_or(255) as u8)
}
