//! Lays the picture on its background, and leaves grey, RGB or RGBA.

use glovebox_common::colour::Conversion;
use glovebox_common::picture::{Channels, Colour, Depth};
use glovebox_media::Gamut;
use glovebox_protocol::Failure;

use super::{Next, Setup, Step};

const WHITE: [u8; 4] = [255; 4];

struct Flatten {
    from: Channels,
    to: Channels,
    under: [u8; 4],
    painted: Vec<u8>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    let from = setup.raster.channels;
    let under = colour(setup);
    let [red, green, blue, alpha] = under;
    let shows = from.has_alpha() || setup.plan.is_padded();
    let to = match from {
        _ if shows && alpha < 255 => Channels::Rgba,
        Channels::Grey | Channels::GreyAlpha if !shows || (red == green && green == blue) => Channels::Grey,
        _ => Channels::Rgb,
    };
    if from == to && (alpha == 0 || !from.has_alpha()) {
        return None;
    }
    setup.raster.channels = to;
    Some(Box::new(Flatten { from, to, under, painted: Vec::new() }))
}

/// The target's background, in its colour space.
pub(super) fn colour(Setup { target, cx, .. }: &Setup) -> [u8; 4] {
    let given = target.background.unwrap_or_default();
    let srgb = if target.is_opaque() { over(given, WHITE) } else { given };
    let gamut = target.encoding.gamut;
    let mut converted = srgb;
    if gamut != Gamut::Srgb && target.background.is_some() {
        Conversion::new(&Colour::Srgb, Channels::Rgba, Depth::Eight, gamut, cx).apply(&srgb, &mut converted);
    }
    converted
}

impl Step for Flatten {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        let Self { from, to, under, .. } = *self;
        let out = &mut self.painted;
        out.resize(rows.len() / from.count() * to.count(), 0);
        match from {
            Channels::Grey => write(rows, |[v]| [v, v, v, 255], to, out),
            Channels::GreyAlpha => write(rows, |[v, alpha]| over([v, v, v, alpha], under), to, out),
            Channels::Rgb => write(rows, |[r, g, b]| [r, g, b, 255], to, out),
            Channels::Rgba | Channels::Cmyk => write(rows, |pixel| over(pixel, under), to, out),
        }
        next(out)
    }
}

fn write<const N: usize>(rows: &[u8], rgba: impl Fn([u8; N]) -> [u8; 4], to: Channels, out: &mut [u8]) {
    let pixels = rows.as_chunks().0.iter().map(|pixel| rgba(*pixel));
    match to.count() {
        1 => out.iter_mut().zip(pixels).for_each(|(to, [v, ..])| *to = v),
        3 => out.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, [r, g, b, _])| *to = [r, g, b]),
        _ => out.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, pixel)| *to = pixel),
    }
}

/// Lays one pixel on another, both with straight alpha.
#[inline]
pub fn over(top: [u8; 4], under: [u8; 4]) -> [u8; 4] {
    if top[3] == 255 || under[3] == 0 {
        return top;
    }
    let (front, back) = (u32::from(top[3]) * 255, u32::from(under[3]) * u32::from(255 - top[3]));
    let total = front + back;
    let mix = |at: usize| ((u32::from(top[at]) * front + u32::from(under[at]) * back + total / 2) / total) as u8;
    [mix(0), mix(1), mix(2), ((total + 127) / 255) as u8]
}
