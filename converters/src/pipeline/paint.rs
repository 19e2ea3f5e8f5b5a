//! Brings resized rows to an output's colour space and layout, over its background.

use std::rc::Rc;

use glovebox_protocol::media::{Gamut, Layout, Target};

use crate::colour::Conversion;
use crate::decoder::Context;
use crate::picture::{Channels, Colour, Depth, Raster};

const WHITE: [u8; 4] = [255; 4];

pub(super) struct Painter {
    conversion: Rc<Conversion>,
    /// Bytes in a pixel before the conversion.
    source_bytes: usize,
    background: [u8; 4],
    layout: Layout,
    converted: Vec<u8>,
    painted: Vec<u8>,
}

impl Painter {
    /// `padded` says whether the background shows beside the picture.
    pub fn new(conversion: Rc<Conversion>, source: &Raster, target: &Target, padded: bool, cx: &Context) -> Self {
        let (channels, background) = (conversion.output(), background(target, cx));
        let [red, green, blue, alpha] = background;
        let shows = padded || channels.has_alpha();
        let layout = match channels {
            _ if shows && alpha < 255 => Layout::Rgba,
            Channels::Grey | Channels::GreyAlpha if !shows || (red == green && green == blue) => Layout::Grey,
            _ => Layout::Rgb,
        };
        let source_bytes = source.channels.count() * source.depth.bytes();
        Self { conversion, source_bytes, background, layout, converted: Vec::new(), painted: Vec::new() }
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// One pixel of bare background.
    pub fn padding(&self) -> &[u8] {
        &self.background[..self.layout.bytes()]
    }

    pub fn paint<'a>(&'a mut self, mut rows: &'a [u8]) -> &'a [u8] {
        let (count, channels) = (rows.len() / self.source_bytes, self.conversion.output());
        if !self.conversion.is_identity() {
            self.converted.resize(count * channels.count(), 0);
            self.conversion.apply(rows, &mut self.converted);
            rows = &self.converted;
        }
        let under = self.background;
        match (channels, self.layout) {
            (Channels::Grey, Layout::Grey) | (Channels::Rgb, Layout::Rgb) => return rows,
            (Channels::Rgba, Layout::Rgba) if under[3] == 0 => return rows,
            _ => self.painted.resize(count * self.layout.bytes(), 0),
        }
        let (layout, out) = (self.layout, &mut self.painted);
        match channels {
            Channels::Grey => write(rows, |[v]| [v, v, v, 255], layout, out),
            Channels::GreyAlpha => write(rows, |[v, alpha]| over([v, v, v, alpha], under), layout, out),
            Channels::Rgb => write(rows, |[r, g, b]| [r, g, b, 255], layout, out),
            Channels::Rgba | Channels::Cmyk => write(rows, |pixel| over(pixel, under), layout, out),
        }
        &self.painted
    }
}

/// The target's background, in its colour space.
fn background(target: &Target, cx: &Context) -> [u8; 4] {
    let given = target.background.unwrap_or_default();
    let srgb = if target.is_opaque() { over(given, WHITE) } else { given };
    let mut converted = srgb;
    if target.encoding.gamut != Gamut::Srgb && target.background.is_some() {
        Conversion::new(&Colour::Srgb, Channels::Rgba, Depth::Eight, target.encoding.gamut, cx)
            .apply(&srgb, &mut converted);
    }
    converted
}

fn write<const N: usize>(rows: &[u8], rgba: impl Fn([u8; N]) -> [u8; 4], layout: Layout, out: &mut [u8]) {
    let pixels = rows.as_chunks().0.iter().map(|pixel| rgba(*pixel));
    match layout.bytes() {
        1 => out.iter_mut().zip(pixels).for_each(|(to, [v, ..])| *to = v),
        3 => out.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, [r, g, b, _])| *to = [r, g, b]),
        _ => out.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, pixel)| *to = pixel),
    }
}

/// Lays one pixel on another, both with straight alpha.
#[inline]
pub(crate) fn over(top: [u8; 4], under: [u8; 4]) -> [u8; 4] {
    if top[3] == 255 || under[3] == 0 {
        return top;
    }
    let (front, back) = (u32::from(top[3]) * 255, u32::from(under[3]) * u32::from(255 - top[3]));
    let total = front + back;
    let mix = |at: usize| ((u32::from(top[at]) * front + u32::from(under[at]) * back + total / 2) / total) as u8;
    [mix(0), mix(1), mix(2), ((total + 127) / 255) as u8]
}
