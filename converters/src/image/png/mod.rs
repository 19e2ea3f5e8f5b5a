//! Reads PNG, in strips unless it is interlaced, and APNG.

pub(super) mod colour;
mod plain;
mod text;
mod unfilter;

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, Rect, Timing};
use glovebox_pipeline::{Decoder, Pipeline, over};
use glovebox_protocol::{Failure, Limit};
use png::{BitDepth, BlendOp, ColorType, DecodingError, DisposeOp, FrameControl, Transformations, Unit};

use self::text::{Notes, Reach};
use super::canvas::Canvas;
use super::partial;
use crate::exif::{self, Exif};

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
        self.facts_within(Reach::Headers)
    }

    fn inspect(&mut self) -> Result<Facts, Failure> {
        Ok(self.facts_within(Reach::WholeFile))
    }

    fn decode(mut self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        if self.reader.info().animation_control.is_some() { self.animation(pages, out) } else { self.still(out) }
    }
}

/// Rows that were asked for and have not all come.
struct Shortfall {
    /// How many from the top have something to show.
    rows: usize,
    loss: Failure,
}

impl Png {
    fn facts_within(&self, reach: Reach) -> Facts {
        let (raster, notes) = (self.raster(), Notes::read(self.cx.input(), reach));
        let mut facts = self.exif.clone().facts(Format::Png, raster.width, raster.height);
        facts.frames = self.frames();
        facts.alpha = raster.channels.has_alpha();
        facts.dpi = self.dpi().map(|dpi| dpi as f32);
        facts.captured = notes.captured();
        facts.copyright = notes.copyright();
        facts
    }

    fn dpi(&self) -> Option<f64> {
        let stated = self.reader.info().pixel_dims.filter(|dims| dims.unit == Unit::Meter);
        self.exif.dpi(stated.map(|dims| f64::from(dims.xppu) * 0.0254))
    }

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

    fn picture(&self) -> Picture {
        let info = self.reader.info();
        Picture {
            orientation: self.exif.orientation,
            colour: colour::declared(info, &self.cx).unwrap_or(self.exif.colour()),
            dpi: self.dpi(),
            ..Picture::new(1, info.width, info.height)
        }
    }

    fn still(&mut self, out: &mut Pipeline) -> Result<(), Failure> {
        let raster = self.raster();
        out.begin(self.picture(), raster)?;
        let info = self.reader.info();
        let as_stored = (info.color_type, info.bit_depth) == self.reader.output_color_type();
        if as_stored && raster.depth == Depth::Eight && !info.interlaced {
            return plain::decode(&self.cx, raster, out);
        }
        let strip_rows = if self.reader.info().interlaced { raster.height as usize } else { STRIP_ROWS };
        let mut strip = Vec::new();
        for top in (0..raster.height as usize).step_by(strip_rows) {
            let height = strip_rows.min(raster.height as usize - top);
            if let Err(Shortfall { rows, loss }) = self.read(raster.width, height, &mut strip) {
                return end_short(&self.cx, &raster, top, &strip[..rows * raster.row_bytes()], loss, out);
            }
            out.rows(&strip)?;
        }
        // A wrong checksum means wrong pixels, but a file may well stop short of its last chunk.
        match self.reader.next_row() {
            Err(error) if error.to_string().starts_with("CRC error") => partial::accept(&self.cx, damaged(error)),
            _ => Ok(()),
        }
    }

    /// Reads the next `height` rows of a frame; if it is interlaced, they must be all of it.
    fn read(&mut self, width: u32, height: usize, rows: &mut Vec<u8>) -> Result<(), Shortfall> {
        let raster = Raster { width, ..self.raster() };
        rows.resize(raster.row_bytes() * height, 0);
        let outcome =
            if self.reader.info().interlaced { self.read_passes(&raster, rows) } else { self.read_rows(&raster, rows) };
        if raster.depth == Depth::Sixteen {
            rows.as_chunks_mut().0.iter_mut().for_each(|sample| *sample = u16::from_be_bytes(*sample).to_ne_bytes());
        }
        outcome
    }

    fn read_rows(&mut self, raster: &Raster, rows: &mut [u8]) -> Result<(), Shortfall> {
        for (done, row) in rows.chunks_mut(raster.row_bytes()).enumerate() {
            let outcome = self.reader.read_row(row).map_err(damaged).and_then(|row| row.ok_or_else(cut_short));
            outcome.map_err(|loss| Shortfall { rows: done, loss })?;
        }
        Ok(())
    }

    fn read_passes(&mut self, raster: &Raster, rows: &mut [u8]) -> Result<(), Shortfall> {
        let (stride, pixel_bits) = (raster.row_bytes(), (raster.channels.count() * raster.depth.bytes() * 8) as u8);
        // Each pixel can stand in for those of later passes, in case they never come.
        let may_end_short = self.cx.opening.allow_partial;
        let place = if may_end_short { png::splat_interlaced_row } else { png::expand_interlaced_row };
        let (height, mut missing, mut lines) = (rows.len() / stride, rows.len(), 0);
        while missing > 0 {
            // A line of the first pass stands for eight rows.
            let short = |loss| Shortfall { rows: height.min(8 * lines), loss };
            let row = self.reader.next_interlaced_row().map_err(damaged).map_err(short)?;
            let row = row.ok_or_else(cut_short).map_err(short)?;
            let png::InterlaceInfo::Adam7(pass) = row.interlace() else { return Err(short(cut_short())) };
            place(rows, stride, row.data(), pass, pixel_bits);
            missing -= row.data().len();
            lines += 1;
        }
        Ok(())
    }

    fn animation(&mut self, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let (source, template) = (self.raster(), self.picture());
        let plays = self.reader.info().animation_control.map_or(0, |animation| animation.num_plays);
        let (mut canvas, mut patch) = (Canvas::new(source.width, source.height, [0; 4]), Vec::new());
        for page in 1..=pages.last().copied().unwrap_or(0) {
            // The first picture of the file is no frame unless it comes with a frame's header.
            let frame = match self.reader.info().frame_control {
                Some(frame) if page == 1 => frame,
                _ => match self.reader.next_frame_info() {
                    Ok(frame) => *frame,
                    Err(error) => return partial::end_before(page, &self.cx, out, damaged(error)),
                },
            };
            let raster = Raster { width: frame.width, ..source };
            let shortfall = self.read(frame.width, frame.height as usize, &mut patch).err();
            let is_last = shortfall.is_some();
            match shortfall {
                None => {}
                Some(Shortfall { rows: 0, loss }) => return partial::end_before(page, &self.cx, out, loss),
                Some(Shortfall { rows, loss }) => {
                    partial::end_before(page + 1, &self.cx, out, loss)?;
                    patch.truncate(rows * raster.row_bytes());
                }
            }
            let before = (frame.dispose_op == DisposeOp::Previous).then(|| canvas.clone());
            let area = Rect { x: frame.x_offset, y: frame.y_offset, width: frame.width, height: frame.height };
            draw(&mut canvas, area, &patch, &raster, frame.blend_op);
            if pages.binary_search(&page).is_ok() {
                let timing = (self.frames() > 1).then(|| Timing { delay_ms: delay_ms(&frame), plays });
                canvas.send(Picture { page, timing, ..template.clone() }, true, out)?;
            }
            if is_last {
                break;
            }
            if frame.dispose_op == DisposeOp::Background {
                canvas.clear(area);
            }
            canvas = before.unwrap_or(canvas);
        }
        Ok(())
    }
}

/// Ends a still of which `sent` rows have gone, and only `last_rows` are still to be had.
fn end_short(
    cx: &Context,
    raster: &Raster,
    sent: usize,
    last_rows: &[u8],
    loss: Failure,
    out: &mut Pipeline,
) -> Result<(), Failure> {
    let shown = sent + last_rows.len() / raster.row_bytes();
    if shown == 0 {
        return Err(loss);
    }
    partial::accept(cx, loss)?;
    out.rows(last_rows)?;
    partial::send_blank_rows(raster, raster.height as usize - shown, out)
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
