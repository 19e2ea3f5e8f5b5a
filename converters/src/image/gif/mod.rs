//! Reads GIF: composes the frames as a browser does. Runs in the decode worker.

mod blocks;

use glovebox_common::Context;
use glovebox_common::picture::{Colour, Picture};
use glovebox_media::{Facts, Format, Timing, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;
use weezl::{BitOrder, LzwStatus};

use self::blocks::{Contents, Cursor, Disposal, Frame};
use super::canvas::{Canvas, LOST};
use super::partial;

const BLACK: [u8; 4] = [0, 0, 0, 255];

struct Gif {
    cx: Context,
    file: Vec<u8>,
    contents: Contents,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let file = cx.input().into_vec()?;
    let mut contents = blocks::read(&file)?;
    let first = contents.frames.first().ok_or_else(|| Failure::corrupt("the GIF has no frame"))?.area;
    // Browsers enlarge a screen that is too small for the first frame, and clip the later ones.
    contents.width = contents.width.max(first.x + first.width);
    contents.height = contents.height.max(first.y + first.height);
    Ok(Box::new(Gif { cx: cx.clone(), file, contents }))
}

impl Decoder for Gif {
    fn facts(&self) -> Facts {
        let Contents { width, height, frames, lost_frame, .. } = &self.contents;
        let mut facts = Facts::new(Format::Gif, *width, *height);
        facts.frames = frames.len() as u32 + u32::from(*lost_frame);
        let uncovers = frames[..frames.len() - 1].iter().any(|frame| frame.control.disposal == Disposal::Clear);
        facts.alpha = uncovers || self.has_transparent_colour();
        facts.copyright = self.contents.copyright.clone();
        facts
    }

    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let Facts { width, height, frames, alpha, .. } = self.facts();
        let mut canvas = Canvas::new(width, height, if self.has_transparent_colour() { [0; 4] } else { BLACK });
        for page in 1..=pages.last().copied().unwrap_or(0) {
            let missing = || Failure::corrupt(format_args!("frame {page} of the GIF is cut short or damaged"));
            let Some(frame) = self.contents.frames.get(page as usize - 1) else {
                return partial::end_before(page, &self.cx, out, missing());
            };
            let before = (frame.control.disposal == Disposal::Restore).then(|| canvas.clone());
            match self.draw(frame, &mut canvas) {
                Ok(()) => {}
                Err(0) if page == 1 || page as usize == self.contents.frames.len() => {
                    return partial::end_before(page, &self.cx, out, missing());
                }
                Err(rows) => {
                    partial::accept(&self.cx, missing())?;
                    // Under a later frame, the one before shows instead.
                    if page == 1 {
                        fill_lost_rows(frame, rows, &mut canvas);
                    }
                }
            }
            if pages.binary_search(&page).is_ok() {
                let mut picture = Picture::new(page, width, height);
                picture.colour = self.contents.profile.clone().map_or(Colour::Srgb, Colour::Icc);
                let timing = Timing { delay_ms: frame.control.delay_ms, plays: self.contents.plays };
                picture.timing = (frames > 1).then_some(timing);
                canvas.send(picture, alpha, out)?;
            }
            if let Some(before) = before {
                canvas = before;
            } else if frame.control.disposal == Disposal::Clear {
                canvas.clear(frame.area);
            }
        }
        if !self.contents.ended && !partial::has_warned(&self.cx) {
            self.cx.warn(WarningKind::Repaired, "the GIF has no end marker");
        }
        Ok(())
    }
}

impl Gif {
    fn has_transparent_colour(&self) -> bool {
        self.contents.frames.iter().any(|frame| frame.control.transparent.is_some())
    }

    /// If the data gives out, the error is the number of rows drawn. What follows the last pixel is not read.
    fn draw(&self, frame: &Frame, canvas: &mut Canvas) -> Result<(), usize> {
        let colours = self.colours(frame).filter(|_| frame.code_size <= 11).ok_or(0_usize)?;
        let data = Cursor::new(&self.file, frame.data).sub_blocks().collect::<Vec<_>>().concat();
        let mut data = data.as_slice();
        let lzw = weezl::decode::Configuration::new(BitOrder::Lsb, frame.code_size);
        let mut lzw = lzw.with_yield_on_full_buffer(true).build();
        let mut indices = vec![0; frame.area.width as usize];
        for (done, y) in row_order(frame).enumerate() {
            let mut filled = 0;
            while filled < indices.len() {
                let step = lzw.decode_bytes(data, &mut indices[filled..]);
                data = &data[step.consumed_in..];
                filled += step.consumed_out;
                let stuck = step.consumed_out == 0 && !matches!(step.status, Ok(LzwStatus::Ok));
                if stuck || (step.status.is_err() && filled < indices.len()) {
                    return Err(done);
                }
            }
            for (pixel, &index) in canvas.row(frame.area, y).iter_mut().zip(&indices) {
                let colour = colours[usize::from(index)];
                *pixel = if colour[3] == 0 { *pixel } else { colour };
            }
        }
        Ok(())
    }

    /// The colour of each index. One past the end of the table is black.
    fn colours(&self, frame: &Frame) -> Option<[[u8; 4]; 256]> {
        let mut colours = [BLACK; 256];
        if frame.palette.is_empty() {
            // With no table at all, the standard asks for black and white to come first.
            colours[1] = [255; 4];
        }
        for (colour, &[r, g, b]) in colours.iter_mut().zip(self.file.get(frame.palette.clone())?.as_chunks().0) {
            *colour = [r, g, b, 255];
        }
        if let Some(index) = frame.control.transparent {
            colours[usize::from(index)] = [0; 4];
        }
        Some(colours)
    }
}

/// Fills all but the first `drawn` rows to be stored. In an interlaced frame, a row stands in for those below it.
fn fill_lost_rows(frame: &Frame, drawn: usize, canvas: &mut Canvas) {
    let mut lost: Vec<_> = row_order(frame).skip(drawn).collect();
    lost.sort_unstable();
    for y in lost {
        if frame.interlaced && y % 8 != 0 {
            let above = canvas.row(frame.area, y - 1).to_vec();
            canvas.row(frame.area, y).copy_from_slice(&above);
        } else {
            canvas.row(frame.area, y).fill(LOST);
        }
    }
}

/// The frame's rows in the order in which they are stored.
fn row_order(frame: &Frame) -> impl Iterator<Item = u32> {
    let passes: &[(u32, usize)] = if frame.interlaced { &[(0, 8), (4, 8), (2, 4), (1, 2)] } else { &[(0, 1)] };
    let height = frame.area.height;
    passes.iter().flat_map(move |&(first, step)| (first..height).step_by(step))
}
