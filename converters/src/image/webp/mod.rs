//! Reads WebP: lossy, lossless and animated. Runs in the decode worker.

mod chunks;
pub(super) mod libwebp;

use fearless_simd::{Level, dispatch};
use glovebox_common::Context;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, Target, Timing, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline, Plane, over};
use glovebox_protocol::Failure;

use self::chunks::{Contents, Frame};
use self::libwebp::Decoded;
use super::canvas::{Canvas, LOST};
use super::metadata::xmp;
use super::partial;
use crate::exif::{self, Exif};

struct Webp {
    cx: Context,
    contents: Contents,
    exif: Exif,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let mut input = cx.input();
    let contents = chunks::read(&mut input)?;
    if contents.frames.is_empty() {
        return Err(Failure::corrupt("the WebP has no picture"));
    }
    let mut exif = exif::read(&chunks::bytes(&mut input, &contents.exif.clone().unwrap_or_default())?);
    if let (None, Some(packet)) = (&exif.copyright, &contents.xmp) {
        exif.copyright = xmp::copyright(&chunks::bytes(&mut input, packet)?);
    }
    Ok(Box::new(Webp { cx: cx.clone(), contents, exif }))
}

impl Decoder for Webp {
    fn facts(&self) -> Facts {
        let mut facts = self.exif.clone().facts(Format::Webp, self.contents.width, self.contents.height);
        facts.frames = self.contents.frames.len() as u32 + u32::from(self.contents.lost_frame);
        facts.alpha = self.contents.alpha;
        facts
    }

    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let Contents { width, height, .. } = self.contents;
        let mut picture = Picture::new(1, width, height);
        picture.orientation = self.exif.orientation;
        picture.colour = self.exif.colour();
        picture.dpi = self.exif.dpi(None);
        if let Some(profile) = &self.contents.profile {
            picture.colour = Colour::Icc(chunks::bytes(&mut self.cx.input(), profile)?);
        }
        if self.contents.animated {
            self.animation(&picture, pages, out)?;
        } else {
            self.still(picture, out)?;
        }
        if self.contents.short && !partial::has_warned(&self.cx) {
            self.cx.warn(WarningKind::Repaired, "the WebP is shorter than its header says");
        }
        Ok(())
    }
}

impl Webp {
    fn still(&self, picture: Picture, out: &mut Pipeline) -> Result<(), Failure> {
        let Contents { width, height, alpha, .. } = self.contents;
        let data = chunks::bytes(&mut self.cx.input(), &self.contents.frames[0].data)?;
        // At half the size or less, colour need not be enlarged first. At a quarter, a coarse output shows no blocks.
        let share = |factor: fn(&Target) -> f64| {
            let wanted = out.finest(&picture, factor);
            (wanted[0] / picture.size[0]).max(wanted[1] / picture.size[1])
        };
        let smoothing = share(|target| if target.encoding.is_coarse() { 1.0 } else { f64::INFINITY }) > 0.25;
        let is_shrunk = !alpha && share(|_| 1.0) <= 0.5;
        if let Some(planes) = is_shrunk.then(|| libwebp::decode_planes(&data, width, height, smoothing)).flatten() {
            return send_planes(picture, [width, height], planes, out);
        }
        let raster = Raster::new(width, height, if alpha { Channels::Rgba } else { Channels::Rgb }, Depth::Eight);
        let Decoded { pixels, loss } = libwebp::decode(&data, width, height, alpha)?;
        loss.map_or(Ok(()), |loss| partial::accept(&self.cx, loss))?;
        out.begin(picture, raster)?;
        out.rows(&pixels)?;
        partial::send_blank_rows(&raster, height as usize - pixels.len() / raster.row_bytes(), out)
    }

    fn animation(&self, template: &Picture, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let Contents { width, height, alpha, plays, ref frames, .. } = self.contents;
        let (mut input, animated) = (self.cx.input(), self.facts().frames > 1);
        // The file's background colour is a hint, which browsers do not take.
        let mut canvas = Canvas::new(width, height, [0; 4]);
        for page in 1..=pages.last().copied().unwrap_or(0) {
            let Some(frame) = frames.get(page as usize - 1) else {
                let loss = Failure::corrupt(format_args!("the WebP ends before frame {page}"));
                return partial::end_before(page, &self.cx, out, loss);
            };
            self.cx.check_size(frame.area.width, frame.area.height)?;
            let data = chunks::bytes(&mut input, &frame.data)?;
            let Decoded { pixels, loss } = match libwebp::decode(&data, frame.area.width, frame.area.height, true) {
                Ok(decoded) => decoded,
                Err(loss) if page == 1 || page as usize == frames.len() => {
                    return partial::end_before(page, &self.cx, out, loss);
                }
                Err(loss) => Decoded { pixels: Vec::new(), loss: Some(loss) },
            };
            let rows = draw(frame, &pixels, &mut canvas);
            loss.map_or(Ok(()), |loss| partial::accept(&self.cx, loss))?;
            // Under a later frame, the one before shows instead.
            if page == 1 {
                (rows..frame.area.height).for_each(|y| canvas.row(frame.area, y).fill(LOST));
            }
            if pages.binary_search(&page).is_ok() {
                let timing = animated.then_some(Timing { delay_ms: frame.delay_ms, plays });
                canvas.send(Picture { page, timing, ..template.clone() }, alpha, out)?;
            }
            if frame.dispose {
                canvas.clear(frame.area);
            }
        }
        Ok(())
    }
}

/// Stretches video's range to JFIF's, a strip at a time.
fn send_planes(picture: Picture, size: [u32; 2], mut planes: [Vec<u8>; 3], out: &mut Pipeline) -> Result<(), Failure> {
    const STRIP_ROWS: usize = 32;
    let plane = |step: u32| Plane {
        size: size.map(|side| side.div_ceil(step)),
        extent: picture.size.map(|side| side / f64::from(step)),
    };
    let shapes = [1, 2, 2].map(plane);
    out.begin_planes(picture.clone(), &shapes)?;
    for strip in 0..(size[1] as usize).div_ceil(STRIP_ROWS) {
        for (index, (samples, shape)) in planes.iter_mut().zip(shapes).enumerate() {
            // The level that stays, what it becomes, and the gain in 128ths over 1.
            let (rows, from, to, gain) =
                if index == 0 { (STRIP_ROWS, 16, 0, 21) } else { (STRIP_ROWS / 2, 128, 128, 18) };
            let Some(rows) = samples.chunks_mut(rows * shape.size[0] as usize).nth(strip) else { continue };
            dispatch!(Level::new(), _ => rows.iter_mut().for_each(|level| {
                let offset = i16::from(*level).wrapping_sub(from);
                *level = offset.wrapping_add(offset.wrapping_mul(gain).wrapping_add(64) >> 7).wrapping_add(to).clamp(0, 255) as u8;
            }));
            out.plane_rows(index, rows)?;
        }
    }
    Ok(())
}

/// Draws the top rows of a frame, and says how many they are.
fn draw(frame: &Frame, pixels: &[u8], canvas: &mut Canvas) -> u32 {
    let rows = pixels.as_chunks().0.chunks(frame.area.width as usize);
    for (y, row) in (0..).zip(rows.clone()) {
        for (under, &top) in canvas.row(frame.area, y).iter_mut().zip(row) {
            *under = if frame.blend { over(top, *under) } else { top };
        }
    }
    rows.len() as u32
}
