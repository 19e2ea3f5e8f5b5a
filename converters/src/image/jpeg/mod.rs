//! Reads JPEG in strips, and at no more than the resolution that is wanted.

mod headers;
mod scaled;

use std::io::BufRead;

use glovebox_common::Context;
use glovebox_common::libjpeg::{Decompressor, Samples, pixels_lost};
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use self::headers::{END_OF_IMAGE, Headers};
use super::partial;

const STRIP_ROWS: usize = 16;

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let mut input = cx.input();
    let headers = Headers::read(&mut input)?;
    if headers.width == 0 || headers.height == 0 {
        return Err(Failure::corrupt("the JPEG does not give its size"));
    }
    Ok(Box::new(Jpeg { cx: cx.clone(), headers, input }))
}

struct Jpeg {
    cx: Context,
    headers: Headers,
    /// At the data of the first scan.
    input: Reader,
}

impl Decoder for Jpeg {
    fn facts(&self) -> Facts {
        let Headers { width, height, exif, .. } = &self.headers;
        let mut facts = exif.clone().unwrap_or_default().facts(Format::Jpeg, *width, *height);
        facts.dpi = self.headers.dpi().map(|dpi| dpi as f32);
        facts.copyright = facts.copyright.or_else(|| self.headers.other_copyright());
        facts
    }

    fn decode(mut self: Box<Self>, _: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        if matches!(self.input.fill_buf()?, [] | [0xff, END_OF_IMAGE, ..]) {
            return Err(Failure::corrupt("the JPEG ends before its pixels begin"));
        }
        let exif = self.headers.exif.clone().unwrap_or_default();
        let picture = Picture {
            orientation: exif.orientation,
            colour: self.headers.take_profile().map_or(exif.colour(), Colour::Icc),
            dpi: self.headers.dpi(),
            ..Picture::new(1, self.headers.width, self.headers.height)
        };
        if scaled::decode(&self.cx, &self.headers, &mut self.input, &picture, out)? {
            return Ok(());
        }
        // libjpeg shrinks by averaging, so it must leave Lanczos enough to hide that.
        let wanted = out.finest(&picture, |target| if target.encoding.is_coarse() { 1.5 } else { 2.0 });
        let share = (wanted[0] / picture.size[0]).max(wanted[1] / picture.size[1]);
        let eighths = [1, 2, 4].into_iter().find(|eighths| f64::from(*eighths) >= share * 8.0).unwrap_or(8);
        match decode_with_libjpeg(&self.cx, picture, eighths, out) {
            Err(loss) if loss == pixels_lost() && !self.cx.opening.allow_partial => partial::accept(&self.cx, loss),
            outcome => outcome,
        }
    }
}

fn decode_with_libjpeg(cx: &Context, picture: Picture, eighths: u32, out: &mut Pipeline) -> Result<(), Failure> {
    let mut input = cx.input();
    let mut jpeg = if cx.opening.allow_partial {
        Decompressor::tolerant(&mut input, eighths, cx.opening.max_pixels)?
    } else {
        Decompressor::new(&mut input, eighths, Samples::Natural, cx.opening.max_pixels)?
    };
    let shape = jpeg.shape();
    let channels = match shape.components {
        1 => Channels::Grey,
        3 => Channels::Rgb,
        4 => Channels::Cmyk,
        count => {
            return Err(Failure::unsupported(format_args!("the JPEG has {count} components, in no known colours")));
        }
    };
    let depth = if shape.precision > 8 { Depth::Sixteen } else { Depth::Eight };
    // A lossless JPEG comes at its full size, whatever was asked.
    let is_full = [shape.width, shape.height].map(f64::from) == picture.size;
    let extent = picture.size.map(|side| if is_full { side } else { side * f64::from(eighths) / 8.0 });
    out.begin_scaled(picture, Raster::new(shape.width, shape.height, channels, depth), extent)?;
    let mut buffer = vec![0_u16; STRIP_ROWS * shape.row_bytes() / 2];
    for top in (0..shape.height as usize).step_by(STRIP_ROWS) {
        let len = STRIP_ROWS.min(shape.height as usize - top) * shape.row_bytes();
        let strip = &mut bytemuck::cast_slice_mut(&mut buffer)[..len];
        jpeg.read(strip)?;
        stretch(strip, shape.precision);
        if channels == Channels::Cmyk {
            // Photoshop stores 0 for full ink, and every browser assumes that all files do.
            strip.iter_mut().for_each(|byte| *byte = !*byte);
        }
        out.rows(strip)?;
    }
    if jpeg.has_lost_pixels() {
        return partial::accept(cx, pixels_lost());
    }
    if let Some(warning) = jpeg.warning() {
        cx.warn(WarningKind::Repaired, &format!("the JPEG has a fault that loses no pixels: {warning}"));
    }
    Ok(())
}

/// Scales samples of `bits` bits to the whole range of their one or two bytes.
fn stretch(samples: &mut [u8], bits: u32) {
    let max = (1_u32 << bits) - 1;
    match bits {
        8 | 16 => {}
        ..8 => samples.iter_mut().for_each(|sample| *sample = (u32::from(*sample) * 0xff / max) as u8),
        _ => samples.as_chunks_mut().0.iter_mut().for_each(|sample| {
            *sample = ((u32::from(u16::from_ne_bytes(*sample)) * 0xffff / max) as u16).to_ne_bytes();
        }),
    }
}
