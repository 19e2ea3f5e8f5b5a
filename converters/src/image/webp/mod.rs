//! Reads WebP: lossy, lossless and animated. Runs in the decode worker.

mod chunks;
pub(super) mod libwebp;

use glovebox_protocol::Failure;
use glovebox_protocol::media::{Facts, Format, Timing, WarningKind};

use self::chunks::{Contents, Frame};
use super::canvas::Canvas;
use crate::decoder::{Context, Decoder};
use crate::exif::{self, Exif};
use crate::picture::{Channels, Colour, Depth, Picture, Raster};
use crate::pipeline::{Pipeline, over};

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
    let exif = exif::read(&chunks::bytes(&mut input, &contents.exif.clone().unwrap_or_default())?);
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
        if let Some(profile) = &self.contents.profile {
            picture.colour = Colour::Icc(chunks::bytes(&mut self.cx.input(), profile)?);
        }
        if self.contents.animated {
            self.animation(&picture, pages, out)?;
        } else {
            let data = chunks::bytes(&mut self.cx.input(), &self.contents.frames[0].data)?;
            let raster = Raster::new(width, height, if alpha { Channels::Rgba } else { Channels::Rgb }, Depth::Eight);
            out.whole(picture, raster, &libwebp::decode(&data, width, height, alpha)?)?;
        }
        if self.contents.short {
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
            let missing = || Failure::corrupt(format_args!("the WebP ends before frame {page}"));
            let frame = frames.get(page as usize - 1).ok_or_else(missing)?;
            self.cx.check_size(frame.area.width, frame.area.height)?;
            draw(frame, &chunks::bytes(&mut input, &frame.data)?, &mut canvas)?;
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

fn draw(frame: &Frame, data: &[u8], canvas: &mut Canvas) -> Result<(), Failure> {
    let pixels = libwebp::decode(data, frame.area.width, frame.area.height, true)?;
    for (y, row) in (0..).zip(pixels.as_chunks().0.chunks(frame.area.width as usize)) {
        for (under, &top) in canvas.row(frame.area, y).iter_mut().zip(row) {
            *under = if frame.blend { over(top, *under) } else { top };
        }
    }
    Ok(())
}
