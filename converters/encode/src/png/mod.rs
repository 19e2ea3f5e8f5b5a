//! Writes PNG: with a palette if the picture has few colours or is to be reduced to few. A small picture is
//! tried in several forms, and a large one is written a strip at a time.

mod census;
mod deflate;
mod filter;
mod forms;
mod packer;
mod trial;

use std::io::Read;

use glovebox_common::colour;
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;
use png::text_metadata::{ITXtChunk, TEXtChunk};
use png::{ColorType, Info, PixelDimensions, Unit, Writer, chunk};

use self::census::Census;
pub(crate) use self::forms::warm_up;
use self::forms::{Form, Search, THOROUGH};
use self::packer::{Packer, STRIP_BYTES};
use super::canvas::Canvas;
use super::palette::{self, Indexed};
use super::{Encoder, Rows, Sink};

/// More greys than these take a byte each either way, and as levels they can be predicted.
const FEW_GREYS: usize = 16;
/// The most pixels for which several forms are tried: of any picture, of one with a palette, and at a high effort.
const HELD_PIXELS: u64 = 1 << 14;
const HELD_INDICES: u64 = 1 << 20;
const HELD_THOROUGHLY: u64 = 1 << 23;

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
            return self.write_indexed(frame, palette, &indices[..], out);
        }
        if self.holds(frame, HELD_PIXELS) {
            return self.write_held(frame, rows, out);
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
        self.write_indexed(frame, palette, indices, out)
    }

    fn finish(self: Box<Self>, _: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}

impl Png {
    /// Whether the picture is small enough to try it in several forms, if `usually` so many pixels are.
    fn holds(&self, frame: &Frame, usually: u64) -> bool {
        let most = match self.encoding.effort {
            0 => 0,
            THOROUGH.. => HELD_THOROUGHLY,
            _ => usually,
        };
        u64::from(frame.width) * u64::from(frame.height) <= most
    }

    fn is_wide(&self, frame: &Frame) -> bool {
        self.encoding.gamut == Gamut::P3 && frame.layout != Layout::Grey
    }

    fn write_held(&self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let samples = rows.collect()?;
        let mut census = Census::new(frame.layout.bytes());
        if census.add(&samples)? {
            let (palette, indices) = census.finish()?;
            return self.write_indexed(frame, palette, indices, out);
        }
        let pixels = samples.chunks_exact(frame.layout.bytes());
        let mut search = Search::new(frame.width, self.encoding.effort);
        // Greys always fit a palette.
        let rgba = |pixel: &[u8]| [pixel[0], pixel[1], pixel[2], pixel.get(3).copied().unwrap_or(255)];
        search.try_samples(pixels.map(rgba), self.is_wide(frame))?;
        self.write_best(frame, search, out)
    }

    fn write_best(&self, frame: &Frame, search: Search, out: &mut Sink) -> Result<(), Failure> {
        let (form, data) = search.finish()?;
        let mut file = self.begin(frame, &form, out)?;
        file.write_chunk(chunk::IDAT, &data)?;
        Ok(file.finish()?)
    }

    /// Starts a file without a palette, whose first rows are `waiting`.
    fn begin_samples<'a>(
        &self,
        frame: &Frame,
        layout: Layout,
        waiting: Census,
        out: &'a mut Sink,
    ) -> Result<Packer<'a>, Failure> {
        let colour = match layout {
            Layout::Grey => ColorType::Grayscale,
            Layout::Rgb => ColorType::Rgb,
            Layout::Rgba => ColorType::Rgba,
            Layout::Ycc420 => unreachable!("the host passes planes only to JPEG"),
        };
        let size = [frame.width, frame.height].map(|side| side as usize);
        let mut packer =
            Packer::new(self.begin(frame, &Form::direct(colour), out)?, layout.bytes(), size, self.encoding.effort);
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
        palette: Vec<[u8; 4]>,
        mut indices: impl Read,
        out: &mut Sink,
    ) -> Result<(), Failure> {
        let effort = self.encoding.effort;
        if !self.holds(frame, HELD_INDICES) {
            let (form, size) = (Form::indexed(palette), [frame.width, frame.height].map(|side| side as usize));
            return packer::write_indices(self.begin(frame, &form, out)?, indices, size, form.depth as usize, effort);
        }
        let (mut search, mut held) = (Search::new(frame.width, effort), Indexed { palette, indices: Vec::new() });
        indices.read_to_end(&mut held.indices)?;
        search.try_indices(&held)?;
        if search.wants_samples() && !self.encoding.is_quantised() {
            search
                .try_samples(held.indices.iter().map(|index| held.palette[usize::from(*index)]), self.is_wide(frame))?;
        }
        self.write_best(frame, search, out)
    }

    /// Writes all that comes before the pixels.
    fn begin<'a>(&self, frame: &Frame, form: &Form, out: &'a mut Sink) -> Result<Writer<&'a mut Sink>, Failure> {
        let mut info = Info::with_size(frame.width, frame.height);
        (info.color_type, info.bit_depth) = (form.colour, form.depth);
        let colours = form.palette.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]);
        info.palette = (form.colour == ColorType::Indexed).then(|| colours.collect());
        info.trns = form.alphas().map(Into::into);
        let has_profile = self.is_wide(frame) && form.colour != ColorType::Grayscale;
        info.icc_profile = has_profile.then(|| colour::p3_profile().into());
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
