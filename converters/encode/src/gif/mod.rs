//! Writes GIF, still or animated. Runs in the encode worker.
//!
//! A frame stores only the pixels that differ from what is on the screen. It is written one frame
//! late, because a pixel can turn transparent only through the disposal of the frame before.

mod file;

use gif::DisposalMethod;
use glovebox_media::{Encoding, Frame, Timing};
use glovebox_protocol::Failure;

use self::file::File;
use super::canvas::{CLEAR, Canvas};
use super::palette::{self, Indexed};
use super::{Encoder, Rows, Sink, notice};

struct Gif {
    quality: u8,
    /// Made with the first frame.
    file: Option<File>,
    /// What a viewer shows before the waiting frame, but for quantisation.
    screen: Option<Canvas>,
    waiting: Option<(Canvas, Option<Timing>)>,
    /// What rounding the delays to hundredths of a second has lost so far.
    owed_ms: i64,
    xmp: Option<String>,
}

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Gif { quality: encoding.quality, file: None, screen: None, waiting: None, owed_ms: 0, xmp: None })
}

impl Encoder for Gif {
    fn copyright(&mut self, notice: &str) {
        self.xmp = Some(notice::xmp(notice));
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let mut canvas = Canvas::read(frame, rows)?;
        for pixel in &mut canvas.pixels {
            *pixel = if pixel[3] < 128 { CLEAR } else { [pixel[0], pixel[1], pixel[2], 255] };
        }
        if let (Some((waiting, Some(timing))), Some(next)) = (&mut self.waiting, frame.timing)
            && let Some(both) = merged_delay(timing.delay_ms, next.delay_ms).filter(|_| waiting.pixels == canvas.pixels)
        {
            timing.delay_ms = both;
            return Ok(());
        }
        self.write_waiting(Some(&canvas), out)?;
        self.waiting = Some((canvas, frame.timing));
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut Sink) -> Result<(), Failure> {
        self.write_waiting(None, out)?;
        let xmp = self.xmp.as_deref().map(xmp_extension).unwrap_or_default();
        self.file.map_or(Ok(()), |file| file.finish(&xmp, out))
    }
}

/// The delay of one frame in the place of two equal ones, if a GIF can hold it. Browsers stretch 10 ms or less to 100.
fn merged_delay(first_ms: u32, second_ms: u32) -> Option<u32> {
    let [first, second] = [first_ms, second_ms].map(|delay| if delay <= 10 { 100 } else { delay });
    first.checked_add(second).filter(|both| *both <= 10 * u32::from(u16::MAX))
}

/// XMP is stored as it is. The tail leads a reader that takes it for sub-blocks to their end.
fn xmp_extension(packet: &str) -> Vec<u8> {
    let tail = [1].into_iter().chain((0..=255).rev()).chain([0]);
    b"\x21\xff\x0bXMP DataXMP".iter().copied().chain(packet.bytes()).chain(tail).collect()
}

impl Gif {
    fn write_waiting(&mut self, next: Option<&Canvas>, out: &mut Sink) -> Result<(), Failure> {
        let Some((mut canvas, timing)) = self.waiting.take() else { return Ok(()) };
        let screen = self.screen.take().unwrap_or_else(|| Canvas::clear(canvas.width, canvas.height));
        let vanishes = |at: usize| next.is_some_and(|next| next.pixels[at] == CLEAR && canvas.pixels[at] != CLEAR);
        let dispose = (0..canvas.pixels.len()).any(vanishes);
        // Viewers disagree about what lies outside the first frame.
        let area = match self.file {
            None => canvas.area(),
            Some(_) => canvas.bounds(|at| canvas.pixels[at] != screen.pixels[at] || vanishes(at)),
        };
        let indexed = self.index(canvas.cut(area), &screen.cut(area), dispose);
        let frame = gif::Frame {
            left: area.x as u16,
            top: area.y as u16,
            width: area.width as u16,
            height: area.height as u16,
            delay: timing.map_or(0, |timing| self.hundredths(timing.delay_ms)),
            dispose: if dispose { DisposalMethod::Background } else { DisposalMethod::Keep },
            ..gif::Frame::default()
        };
        let (size, plays) = ([canvas.width as u16, canvas.height as u16], timing.map_or(1, |timing| timing.plays));
        self.file.get_or_insert_with(|| File::new(size, plays)).add(frame, indexed, out)?;
        if dispose {
            canvas.rows(area).for_each(|row| canvas.pixels[row].fill(CLEAR));
        }
        self.screen = Some(canvas);
        Ok(())
    }

    /// Reduces `patch` to a palette, leaving transparent what is on the screen `under` it already.
    fn index(&self, patch: Canvas, under: &Canvas, dispose: bool) -> Indexed {
        let size = palette::size(self.quality);
        let changed = patch.pixels.iter().zip(&under.pixels).map(|(&new, &old)| if new == old { CLEAR } else { new });
        let changes = Canvas { pixels: changed.collect(), ..patch };
        // Some viewers dispose to an opaque colour unless the frame has a transparent one.
        palette::exact(&changes, size, dispose)
            .or_else(|| palette::exact(&patch, size, dispose))
            .unwrap_or_else(|| palette::quantise(&changes, size, dispose))
    }

    /// Rounds a delay so that the animation keeps its length.
    fn hundredths(&mut self, delay_ms: u32) -> u16 {
        // Browsers stretch a delay of 10 ms or less to 100, so rounding must not cross that line.
        if delay_ms <= 10 {
            return u16::from(delay_ms > 0);
        }
        let wanted = i64::from(delay_ms) + self.owed_ms;
        let hundredths = ((wanted + 5) / 10).clamp(2, u16::MAX.into());
        self.owed_ms = (wanted - hundredths * 10).clamp(-5, 4);
        hundredths as u16
    }
}
