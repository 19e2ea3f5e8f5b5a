//! The host's check of a conversion: all that a decoder or an encoder says passes through here.
//!
//! A decoder may choose its pixels and words. It may not choose how many there are, their order,
//! or a shape that the request rules out, so an encoder only ever sees a well-formed stream.

use super::document::{NavigationChecker, clean_word};
use super::{Chunk, DPI, DecodeRequest, Fit, Frame, Layout, PdfFacts, Piece, Report, Warning};
use crate::{Error, clip, escape};

const MAX_WARNINGS: usize = 64;
pub(super) const MAX_STRING: usize = 4096;
/// Far beyond any page, and short when written out in a PDF.
pub(super) const MAX_POINTS: f32 = 1e9;

/// A file that the encoder must write.
#[derive(Clone, Copy, Debug)]
pub struct ExpectedFile {
    /// Its first frame.
    pub first: Frame,
    /// How many frames or pages go into it.
    pub frames: u32,
    /// How much of it has come.
    pub bytes: u64,
}

/// Follows the two streams of one job.
pub struct Checker<'a> {
    request: &'a DecodeRequest,
    /// The files of each output, and how many of them the encoder has begun.
    outputs: Vec<(Vec<ExpectedFile>, usize)>,
    /// The page in hand, and how many have begun.
    page: u32,
    pages: u32,
    /// The output whose frame of that page comes next.
    due: Option<usize>,
    worded: bool,
    /// The frame in hand, and how many of its rows are still to come.
    frame: Option<Frame>,
    rows_left: u64,
    navigation: NavigationChecker,
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::broken_protocol(otherwise)) }
}

impl<'a> Checker<'a> {
    /// A checker for the job that `request` describes.
    pub fn new(request: &'a DecodeRequest) -> Self {
        let outputs = vec![Default::default(); request.targets.len()];
        Self {
            request,
            outputs,
            page: 0,
            pages: 0,
            due: None,
            worded: true,
            frame: None,
            rows_left: 0,
            navigation: NavigationChecker::default(),
        }
    }

    /// How many pages or frames have been delivered to every output.
    pub fn delivered(&self) -> u32 {
        self.pages - u32::from(self.rows_left > 0 || self.due.is_some())
    }

    /// Checks a decoder's piece with `data` bytes behind it, and returns what may be passed on.
    pub fn piece(&mut self, mut piece: Piece, data: usize) -> Result<Piece, Error> {
        let data = data as u64;
        if !matches!(piece, Piece::Rows | Piece::GreyRows) {
            ensure(self.rows_left == 0, "a frame has fewer rows than declared")?;
            ensure(data == 0, "data came outside a frame")?;
        }
        match &mut piece {
            Piece::Frame(frame) => self.frame(frame)?,
            Piece::Rows => self.rows(data)?,
            Piece::GreyRows => {
                ensure(self.frame.is_some_and(|frame| frame.layout == Layout::Rgb), "grey rows came outside RGB")?;
                self.rows(data.saturating_mul(3))?;
            }
            Piece::Words { page, points, words } => {
                ensure(self.request.words, "words were not asked for")?;
                if self.outputs.is_empty() {
                    self.turn_page()?;
                }
                ensure(*page == self.page && self.due.is_none() && !self.worded, "words came out of order")?;
                ensure(is_page_size(*points), "a page has no size")?;
                self.worded = true;
                words.retain_mut(|word| clean_word(word, self.request));
            }
            Piece::Navigation(navigation) => self.navigation.check(navigation, self.page, self.request)?,
        }
        Ok(piece)
    }

    fn rows(&mut self, bytes: u64) -> Result<(), Error> {
        let row_bytes = self.frame.map_or(1, |frame| frame.rows().0 as u64);
        ensure(bytes > 0 && bytes.is_multiple_of(row_bytes), "a strip is not whole rows")?;
        ensure(bytes / row_bytes <= self.rows_left, "a frame has more rows than declared")?;
        self.rows_left -= bytes / row_bytes;
        Ok(())
    }

    /// The next page that the request names, and whether the document must have it.
    fn next_page(&self) -> Option<(u32, bool)> {
        let next = self.page.checked_add(1)?;
        let Some(ranges) = &self.request.pages else { return Some((next, next == 1)) };
        let range = ranges.iter().find(|range| range.last.is_none_or(|last| next <= last))?;
        Some((next.max(range.first), next <= range.first || range.last.is_some()))
    }

    fn turn_page(&mut self) -> Result<(), Error> {
        ensure(self.pages < self.request.opening.max_frames, "more frames came than the limit allows")?;
        self.page = self.next_page().ok_or_else(|| Error::broken_protocol("a page was not asked for"))?.0;
        (self.pages, self.worded) = (self.pages + 1, false);
        self.due = self.taker(0);
        Ok(())
    }

    /// The first output, from `start` on, that takes the page in hand.
    fn taker(&self, start: usize) -> Option<usize> {
        let for_all = self.pages == 1 || self.request.pages.is_some();
        let animated = |files: &[ExpectedFile]| files.first().is_some_and(|file| file.first.timing.is_some());
        self.outputs.iter().enumerate().skip(start).find(|(_, (files, _))| for_all || animated(files)).map(|(i, _)| i)
    }

    fn frame(&mut self, frame: &Frame) -> Result<(), Error> {
        if self.due.is_none() {
            self.turn_page()?;
        }
        let index = frame.output as usize;
        ensure(self.due == Some(index) && frame.page == self.page, "a frame came out of order")?;
        let (Some(target), Some((files, _))) = (self.request.targets.get(index), self.outputs.get_mut(index)) else {
            return Err(Error::broken_protocol("a frame is for no output"));
        };
        let Some(encoding) = target.encodings().find(|encoding| encoding.format == frame.format) else {
            return Err(Error::broken_protocol("a frame is for a format that was not asked for"));
        };
        let target = target.written_as(encoding);
        let pixels = u64::from(frame.width) * u64::from(frame.height);
        ensure((1..=self.request.opening.max_pixels).contains(&pixels), "a frame is empty or over the pixel limit")?;
        let fits =
            |side, most: Option<u32>| most.is_none_or(|most| side == most || side < most && target.fit == Fit::Inside);
        ensure(fits(frame.width, target.width) && fits(frame.height, target.height), "a frame misses its box")?;
        ensure(!(target.is_opaque() && frame.layout == Layout::Rgba), "an opaque output has alpha")?;
        ensure(encoding.is_ycc420() || frame.layout != Layout::Ycc420, "a frame is in planes that were not asked for")?;
        ensure(is_page_size(frame.points), "a page has no size")?;
        ensure(frame.dpi.is_none_or(|dpi| DPI.contains(&dpi)), "a frame's resolution is out of range")?;
        ensure(frame.timing.is_none() || target.animate && self.request.pages.is_none(), "a still has timing")?;
        match files.last_mut() {
            Some(file) if file.first.timing.is_some() => {
                let same_size = (frame.width, frame.height) == (file.first.width, file.first.height);
                let belongs = same_size && frame.format == file.first.format && frame.timing.is_some();
                ensure(belongs, "a frame does not belong to its animation")?;
                file.frames += 1;
            }
            Some(file) if frame.format.writing().pages => file.frames += 1,
            _ => files.push(ExpectedFile { first: *frame, frames: 1, bytes: 0 }),
        }
        (self.frame, self.rows_left) = (Some(*frame), frame.rows().1 as u64);
        self.due = self.taker(index + 1);
        Ok(())
    }

    /// Checks that the decoder's stream may end here.
    pub fn end(&self) -> Result<(), Error> {
        ensure(self.rows_left == 0, "a frame has fewer rows than declared")?;
        // Headers alone were asked for, or the words of a format that has none.
        let nothing_to_send = self.outputs.is_empty() && self.pages == 0;
        let page_due = self.next_page().is_some_and(|(_, must)| must);
        ensure(nothing_to_send || self.due.is_none() && !page_due, "a page is missing")
    }

    /// Checks the decoder's reply, and makes its strings short and safe to show.
    pub fn report(&self, mut report: Report) -> Result<Report, Error> {
        let facts = &mut report.facts;
        ensure(self.request.opening.accept.contains(&facts.format), "a format that is not accepted was read")?;
        facts.captured.take_if(|date| !is_token(date, 40, "-:+."));
        facts.copyright = facts.copyright.as_deref().map(|text| escape(clip(text, MAX_STRING)));
        facts.dpi.take_if(|dpi| !DPI.contains(dpi));
        facts.pdf = facts.pdf.take().map(PdfFacts::checked);
        report.warnings = report.warnings.iter().take(MAX_WARNINGS).map(|w| Warning::new(w.kind, &w.message)).collect();
        report.removed.sort();
        report.removed.dedup();
        if let Some(p) = &report.placeholders {
            let hashes = is_token(&p.blurhash, 166, "#$%*+,-.:;=?@[]^_{|}~") && is_token(&p.thumbhash, 64, "+/=");
            ensure(self.request.placeholders && hashes && is_token(&p.dominant, 7, "#"), "a placeholder is malformed")?;
        }
        Ok(report)
    }

    /// Checks that `data` bytes from the encoder continue an output's file, or begin its next.
    pub fn chunk(&mut self, chunk: Chunk, data: usize) -> Result<(), Error> {
        let stray = || Error::broken_protocol("bytes came for a file that is not due");
        let (files, begun) = self.outputs.get_mut(chunk.output as usize).ok_or_else(stray)?;
        *begun += usize::from(files.get(*begun).is_some_and(|next| next.first.page == chunk.page));
        let file = begun.checked_sub(1).and_then(|last| files.get_mut(last));
        file.filter(|file| file.first.page == chunk.page).ok_or_else(stray)?.bytes += data as u64;
        Ok(())
    }

    /// The files of each output, once the encoder has ended.
    pub fn files(&self) -> Result<Vec<Vec<ExpectedFile>>, Error> {
        for ((files, _), target) in self.outputs.iter().zip(&self.request.targets) {
            let max_bytes = target.encodings().find_map(|encoding| encoding.max_bytes);
            let sizes = 1..=max_bytes.unwrap_or(u64::MAX);
            ensure(files.iter().all(|file| sizes.contains(&file.bytes)), "a file is missing or too long")?;
        }
        Ok(self.outputs.iter().map(|(files, _)| files.clone()).collect())
    }
}

fn is_page_size(points: [f32; 2]) -> bool {
    points.iter().all(|side| *side > 0.0 && *side <= MAX_POINTS)
}

fn is_token(text: &str, max_bytes: usize, signs: &str) -> bool {
    text.len() <= max_bytes && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}
