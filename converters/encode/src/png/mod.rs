//! Writes PNG: with a palette if the picture has few colours or is to be reduced to few, else a strip at a time.

mod census;
mod deflate;
mod filter;
mod packer;

use std::io::Read;

use glovebox_common::colour;
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;
use png::text_metadata::{ITXtChunk, TEXtChunk};
use png::{BitDepth, ColorType, Info, PixelDimensions, Unit, Writer};

use self::census::Census;
use self::packer::{Packer, STRIP_BYTES};
use super::canvas::Canvas;
use super::palette::{self, Indexed};
use super::{Encoder, Rows, Sink};

/// More greys than these take a byte each either way, and as levels they can be predicted.
const FEW_GREYS: usize = 16;

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Png { encoding: *encoding, copyright: None })
}

struct Png {
    encoding: Encoding,
    copyright: Option<String>,
}

impl Encoder for Png {
    fn copyright(&mut self, notice: &str) {
        self.copyright = Some(notice.to_owned());
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        if self.encoding.is_quantised() {
            let (canvas, size) = (Canvas::read(frame, rows)?, palette::size(self.encoding.quality));
            let Indexed { palette, indices } =
                palette::exact(&canvas, size, false).unwrap_or_else(|| palette::quantise(&canvas, size, false));
            return self.write_indexed(frame, &palette, &indices[..], out);
        }
        // The header says whether there is a palette, so rows wait as indices until one has a colour too many.
        let mut census = Census::new(frame.layout.bytes());
        while let Some(strip) = rows.next_strip()? {
            let is_rich_grey = frame.layout == Layout::Grey && census.palette.len() > FEW_GREYS;
            if is_rich_grey || !census.add(strip)? {
                let mut packer = self.begin_samples(frame, frame.layout, census, out)?;
                packer.push(strip)?;
                while let Some(strip) = rows.next_strip()? {
                    packer.push(strip)?;
                }
                return packer.finish();
            }
        }
        let palette = &census.palette;
        let is_grey = palette.iter().all(|&[red, green, blue, alpha]| red == green && green == blue && alpha == 255);
        if is_grey && palette.len() > FEW_GREYS {
            return self.begin_samples(frame, Layout::Grey, census, out)?.finish();
        }
        let (palette, indices) = census.finish()?;
        self.write_indexed(frame, &palette, indices, out)
    }

    fn finish(self: Box<Self>, _: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}

impl Png {
    /// Starts a file without a palette, whose first rows are `waiting`.
    fn begin_samples<'a>(
        &self,
        frame: &Frame,
        layout: Layout,
        waiting: Census,
        out: &'a mut Sink,
    ) -> Result<Packer<'a>, Failure> {
        let mut info = Info::with_size(frame.width, frame.height);
        info.color_type = match layout {
            Layout::Grey => ColorType::Grayscale,
            Layout::Rgb => ColorType::Rgb,
            Layout::Rgba => ColorType::Rgba,
            Layout::Ycc420 => unreachable!("the host passes planes only to JPEG"),
        };
        let size = [frame.width, frame.height].map(|side| side as usize);
        let mut packer = Packer::new(self.begin(frame, info, out)?, layout.bytes(), size);
        let (palette, mut waiting) = waiting.finish()?;
        let colours: [[u8; 4]; 256] = std::array::from_fn(|index| palette.get(index).copied().unwrap_or_default());
        let at_once = (STRIP_BYTES / layout.bytes()).next_multiple_of(size[0]) as u64;
        let (mut indices, mut strip) = (Vec::new(), Vec::new());
        while waiting.by_ref().take(at_once).read_to_end(&mut indices)? > 0 {
            strip.resize(indices.len() * layout.bytes(), 0);
            match layout.bytes() {
                1 => look_up::<1>(&indices, &colours, &mut strip),
                3 => look_up::<3>(&indices, &colours, &mut strip),
                _ => look_up::<4>(&indices, &colours, &mut strip),
            }
            packer.push(&strip)?;
            indices.clear();
        }
        Ok(packer)
    }

    fn write_indexed(
        &self,
        frame: &Frame,
        palette: &[[u8; 4]],
        indices: impl Read,
        out: &mut Sink,
    ) -> Result<(), Failure> {
        let mut info = Info::with_size(frame.width, frame.height);
        info.color_type = ColorType::Indexed;
        info.bit_depth = match palette.len() {
            ..=2 => BitDepth::One,
            3..=4 => BitDepth::Two,
            5..=16 => BitDepth::Four,
            _ => BitDepth::Eight,
        };
        info.palette = Some(palette.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect());
        let last_translucent = palette.iter().rposition(|colour| colour[3] < 255);
        info.trns = last_translucent.map(|last| palette[..=last].iter().map(|colour| colour[3]).collect());
        let bits = info.bit_depth as usize;
        packer::write_indices(
            self.begin(frame, info, out)?,
            indices,
            [frame.width, frame.height].map(|side| side as usize),
            bits,
        )
    }

    /// Writes all that comes before the pixels.
    fn begin<'a>(
        &self,
        frame: &Frame,
        mut info: Info<'static>,
        out: &'a mut Sink,
    ) -> Result<Writer<&'a mut Sink>, Failure> {
        let is_wide = self.encoding.gamut == Gamut::P3 && info.color_type != ColorType::Grayscale;
        info.icc_profile = is_wide.then(|| colour::p3_profile().into());
        let per_metre = frame.dpi.map(|dpi| (f64::from(dpi) / 0.0254).round() as u32);
        info.pixel_dims = per_metre.map(|count| PixelDimensions { xppu: count, yppu: count, unit: Unit::Meter });
        match &self.copyright {
            Some(notice) if notice.is_ascii() => {
                info.uncompressed_latin1_text.push(TEXtChunk::new("Copyright", notice))
            }
            Some(notice) => info.utf8_text.push(ITXtChunk::new("Copyright", notice)),
            None => {}
        }
        Ok(png::Encoder::with_info(out, info)?.write_header()?)
    }
}

fn look_up<const N: usize>(indices: &[u8], colours: &[[u8; 4]; 256], out: &mut [u8]) {
    for (pixel, index) in out.as_chunks_mut::<N>().0.iter_mut().zip(indices) {
        pixel.copy_from_slice(&colours[usize::from(*index)][..N]);
    }
}
