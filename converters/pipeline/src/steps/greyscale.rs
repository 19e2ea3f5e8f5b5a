//! Takes the colour out, and keeps each pixel as bright as it was.

use std::array::from_fn;

use glovebox_common::picture::Channels;
use glovebox_media::Gamut;
use glovebox_protocol::Failure;

use super::{Next, Setup, Step};

/// Light is counted in so many steps, which tells the darkest levels apart.
const STEPS: usize = 1 << 13;

struct Greyscale {
    /// For red, green and blue: the light that each level adds.
    light: [[f32; 256]; 3],
    /// The level for each step of light.
    levels: Vec<u8>,
    has_alpha: bool,
    grey: Vec<u8>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    if !setup.target.greyscale || setup.raster.channels.count() < 3 {
        return None;
    }
    let has_alpha = setup.raster.channels.has_alpha();
    setup.raster.channels = if has_alpha { Channels::GreyAlpha } else { Channels::Grey };
    let is_wide = setup.target.encoding.gamut == Gamut::P3;
    let shares: [f32; 3] = if is_wide { [0.229, 0.6917, 0.0793] } else { [0.2126, 0.7152, 0.0722] };
    let light = shares.map(|share| from_fn(|level| share * STEPS as f32 * to_light(level as f32 / 255.0)));
    let levels = (0..=STEPS).map(|step| (255.0 * to_level(step as f32 / STEPS as f32)).round() as u8).collect();
    Some(Box::new(Greyscale { light, levels, has_alpha, grey: Vec::new() }))
}

/// sRGB's curve, which is Display P3's too.
fn to_light(level: f32) -> f32 {
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

fn to_level(light: f32) -> f32 {
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

impl Step for Greyscale {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        let level = |rgb: [u8; 3]| {
            let light: f32 = self.light.iter().zip(rgb).map(|(light, level)| light[usize::from(level)]).sum();
            self.levels[((light + 0.5) as usize).min(STEPS)]
        };
        self.grey.clear();
        match self.has_alpha {
            true => self.grey.extend(rows.as_chunks().0.iter().flat_map(|&[r, g, b, alpha]| [level([r, g, b]), alpha])),
            false => self.grey.extend(rows.as_chunks().0.iter().map(|&rgb| level(rgb))),
        }
        next(&self.grey)
    }
}
