//! Reads WebP: lossy, lossless and animated. Runs in the decode worker.

mod chunks;
pub(super) mod libwebp;

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, Timing, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline, over};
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
        let Contents { width, height, alpha, .. } = self.contents;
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
            let data = chunks::bytes(&mut self.cx.input(), &self.contents.frames[0].data)?;
            let raster = Raster::new(width, height, if alpha { Channels::Rgba } else { Channels::Rgb }, Depth::Eight);
            let Decoded { pixels, loss } = libwebp::decode(&data, width, height, alpha)?;
            loss.map_or(Ok(()), |loss| partial::accept(&self.cx, loss))?;
            out.begin(picture, raster)?;
            out.rows(&pixels)?;
            partial::send_blank_rows(&raster, height as usize - pixels.len() / raster.row_bytes(), out)?;
        }
        if self.contents.short && !partial::has_warned(&self.cx) {
            self.cx.warn(WarningKind::Repaired, "the WebP is shorter than its header says");
        }
        Ok(())
    }
}

impl Webp {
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
