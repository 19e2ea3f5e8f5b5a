//! Reads PNG, in strips unless it is interlaced, and APNG.

mod plain;
mod unfilter;

use glovebox_protocol::media::{Facts, Format, Rect, Timing};
use glovebox_protocol::{Failure, Limit};
use png::{BitDepth, BlendOp, ColorType, DecodingError, DisposeOp, FrameControl, Transformations, Unit};

use super::canvas::Canvas;
use crate::decoder::{Context, Decoder};
use crate::exif::{self, Exif};
use crate::picture::{Channels, Colour, Depth, Picture, Raster};
use crate::pipeline::{Pipeline, over};

const STRIP_ROWS: usize = 8;

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    // The crate's own limit counts a row for each frame and never gives it back; the worker's limit is the real one.
    let mut decoder = png::Decoder::new_with_limits(cx.input(), png::Limits { bytes: usize::MAX });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let reader = decoder.read_info().map_err(damaged)?;
    let info = reader.info();
    if info.color_type == ColorType::Indexed && info.palette.as_ref().is_none_or(|bytes| bytes.len() % 3 != 0) {
        return Err(Failure::corrupt("the PNG's palette is missing or damaged"));
    }
    let exif = info.exif_metadata.as_deref().map(exif::read).unwrap_or_default();
    Ok(Box::new(Png { cx: cx.clone(), reader, exif }))
}

struct Png {
    cx: Context,
    reader: png::Reader<glovebox_worker::Reader>,
    exif: Exif,
}

impl Decoder for Png {
    fn facts(&self) -> Facts {
        let raster = self.raster();
        let mut facts = self.exif.clone().facts(Format::Png, raster.width, raster.height);
        facts.frames = self.frames();
        facts.alpha = raster.channels.has_alpha();
        facts
    }

    fn decode(mut self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        if self.reader.info().animation_control.is_some() { self.animation(pages, out) } else { self.still(out) }
    }
}

impl Png {
    fn frames(&self) -> u32 {
        self.reader.info().animation_control.map_or(1, |animation| animation.num_frames)
    }

    fn raster(&self) -> Raster {
        let ((width, height), (colour, bits)) = (self.reader.info().size(), self.reader.output_color_type());
        let channels = match colour {
            ColorType::Grayscale => Channels::Grey,
            ColorType::GrayscaleAlpha => Channels::GreyAlpha,
            ColorType::Rgb | ColorType::Indexed => Channels::Rgb,
            ColorType::Rgba => Channels::Rgba,
        };
        Raster::new(width, height, channels, if bits == BitDepth::Sixteen { Depth::Sixteen } else { Depth::Eight })
    }

    fn picture(&self, page: u32) -> Picture {
        let info = self.reader.info();
        let colour = match (info.coding_independent_code_points, &info.icc_profile) {
            (Some(codes), _) => Colour::Cicp { primaries: codes.color_primaries, transfer: codes.transfer_function },
            (None, Some(profile)) => Colour::Icc(profile.to_vec()),
            (None, None) => Colour::Srgb,
        };
        let dpi = info.pixel_dims.filter(|dims| dims.unit == Unit::Meter).map(|dims| f64::from(dims.xppu) * 0.0254);
        Picture { orientation: self.exif.orientation, colour, dpi, ..Picture::new(page, info.width, info.height) }
    }

    fn still(&mut self, out: &mut Pipeline) -> Result<(), Failure> {
        let raster = self.raster();
        out.begin(self.picture(1), raster)?;
        let info = self.reader.info();
        let as_stored = (info.color_type, info.bit_depth) == self.reader.output_color_type();
        if as_stored && raster.depth == Depth::Eight && !info.interlaced {
            return plain::decode(self.cx.input(), raster, out);
        }
        let strip_rows = if self.reader.info().interlaced { raster.height as usize } else { STRIP_ROWS };
        let mut strip = Vec::new();
        for top in (0..raster.height as usize).step_by(strip_rows) {
            self.read(raster.width, strip_rows.min(raster.height as usize - top), &mut strip)?;
            out.rows(&strip)?;
        }
        // A wrong checksum means wrong pixels, but a file may well stop short of its last chunk.
        match self.reader.next_row() {
            Err(error) if error.to_string().starts_with("CRC error") => Err(damaged(error)),
            _ => Ok(()),
        }
    }

    /// Reads the next `height` rows of a frame; if it is interlaced, they must be all of it.
    fn read(&mut self, width: u32, height: usize, rows: &mut Vec<u8>) -> Result<(), Failure> {
        let raster = Raster { width, ..self.raster() };
        let (stride, pixel_bits) = (raster.row_bytes(), (raster.channels.count() * raster.depth.bytes() * 8) as u8);
        rows.resize(stride * height, 0);
        if self.reader.info().interlaced {
            let mut missing = rows.len();
            while missing > 0 {
                let row = self.reader.next_interlaced_row().map_err(damaged)?.ok_or_else(cut_short)?;
                let png::InterlaceInfo::Adam7(pass) = row.interlace() else { return Err(cut_short()) };
                png::expand_interlaced_row(rows, stride, row.data(), pass, pixel_bits);
                missing -= row.data().len();
            }
        } else {
            for row in rows.chunks_mut(stride) {
                self.reader.read_row(row).map_err(damaged)?.ok_or_else(cut_short)?;
            }
        }
        if raster.depth == Depth::Sixteen {
            rows.as_chunks_mut().0.iter_mut().for_each(|sample| *sample = u16::from_be_bytes(*sample).to_ne_bytes());
        }
        Ok(())
    }

    fn animation(&mut self, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let source = self.raster();
        let plays = self.reader.info().animation_control.map_or(0, |animation| animation.num_plays);
        let (mut canvas, mut patch) = (Canvas::new(source.width, source.height, [0; 4]), Vec::new());
        for page in 1..=pages.last().copied().unwrap_or(0) {
            // The first picture of the file is no frame unless it comes with a frame's header.
            let frame = match self.reader.info().frame_control {
                Some(frame) if page == 1 => frame,
                _ => *self.reader.next_frame_info().map_err(damaged)?,
            };
            self.read(frame.width, frame.height as usize, &mut patch)?;
            let before = (frame.dispose_op == DisposeOp::Previous).then(|| canvas.clone());
            let area = Rect { x: frame.x_offset, y: frame.y_offset, width: frame.width, height: frame.height };
            draw(&mut canvas, area, &patch, &Raster { width: frame.width, ..source }, frame.blend_op);
            if pages.binary_search(&page).is_ok() {
                let timing = (self.frames() > 1).then(|| Timing { delay_ms: delay_ms(&frame), plays });
                canvas.send(Picture { timing, ..self.picture(page) }, true, out)?;
            }
            if frame.dispose_op == DisposeOp::Background {
                canvas.clear(area);
            }
            canvas = before.unwrap_or(canvas);
        }
        Ok(())
    }
}

fn draw(canvas: &mut Canvas, area: Rect, patch: &[u8], raster: &Raster, blend: BlendOp) {
    for (y, row) in (0..).zip(patch.chunks(raster.row_bytes())) {
        let pixels = row.chunks(raster.channels.count() * raster.depth.bytes()).map(|pixel| rgba(pixel, raster));
        for (under, top) in canvas.row(area, y).iter_mut().zip(pixels) {
            *under = if blend == BlendOp::Over { over(top, *under) } else { top };
        }
    }
}

fn rgba(pixel: &[u8], raster: &Raster) -> [u8; 4] {
    let at = |index: usize| match raster.depth {
        Depth::Eight => pixel[index],
        Depth::Sixteen => (u16::from_ne_bytes([pixel[2 * index], pixel[2 * index + 1]]) >> 8) as u8,
    };
    match raster.channels {
        Channels::Grey => [at(0), at(0), at(0), 255],
        Channels::GreyAlpha => [at(0), at(0), at(0), at(1)],
        Channels::Rgb => [at(0), at(1), at(2), 255],
        Channels::Rgba | Channels::Cmyk => [at(0), at(1), at(2), at(3)],
    }
}

/// A denominator of zero means hundredths.
fn delay_ms(frame: &FrameControl) -> u32 {
    let per_second = if frame.delay_den == 0 { 100 } else { u32::from(frame.delay_den) };
    (u32::from(frame.delay_num) * 1000 + per_second / 2) / per_second
}

fn cut_short() -> Failure {
    Failure::corrupt("the PNG ends before its pixels do")
}

fn damaged(error: DecodingError) -> Failure {
    match error {
        DecodingError::IoError(_) => cut_short(),
        DecodingError::LimitsExceeded => {
            Failure::over(Limit::Pixels, "the PNG has more pixels than memory can address")
        }
        _ => Failure::corrupt(format_args!("the PNG is damaged: {error}")),
    }
}
