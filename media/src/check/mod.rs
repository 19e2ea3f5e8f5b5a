//! The host's check of a conversion: all that a decoder or an encoder says passes through here.
//!
//! A decoder may choose its pixels and words. It may not choose how many there are, their order,
//! or a shape that the request rules out, so an encoder only ever sees a well-formed stream.

mod files;
mod frame;
mod report;

use glovebox_protocol::{Error, clip, steers};

use self::files::Files;
pub use self::files::{ExpectedFile, Outputs};
use crate::document::{NavigationChecker, clean_word};
use crate::{DecodeRequest, Frame, Layout, MAX_PASSAGE, Piece, Report, Word};

pub(super) const MAX_STRING: usize = 4096;
/// Far beyond any page, and short when written out in a PDF.
pub(super) const MAX_POINTS: f32 = 1e9;

/// Follows the two streams of one job.
pub struct Checker<'a> {
    request: &'a DecodeRequest,
    /// The files that the frames so far call for.
    pub outputs: Outputs,
    has_copyright: bool,
    /// The number of the page in hand, or 0 before the first.
    page: u32,
    /// How many pages have begun.
    pages: u32,
    /// The output whose frame of that page comes next.
    due: Option<usize>,
    /// Whether that page's words may still come.
    awaits_words: bool,
    /// The frame in hand.
    frame: Option<Frame>,
    /// How many of its rows are still to come.
    rows_left: u64,
    navigation: NavigationChecker,
}

/// A page that the request names.
struct Wanted {
    page: u32,
    /// Whether the document must have it. One in an open range may be past the end.
    is_required: bool,
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::broken_protocol(otherwise)) }
}

impl<'a> Checker<'a> {
    /// A checker for the job that `request` describes.
    pub fn new(request: &'a DecodeRequest) -> Self {
        Self {
            request,
            outputs: Outputs(request.targets.iter().map(Files::new).collect()),
            has_copyright: false,
            page: 0,
            pages: 0,
            due: None,
            awaits_words: false,
            frame: None,
            rows_left: 0,
            navigation: NavigationChecker::default(),
        }
    }

    /// How many pages or frames have been delivered to every output.
    pub fn delivered(&self) -> u32 {
        let is_unfinished = self.rows_left > 0 || self.due.is_some();
        self.pages - u32::from(is_unfinished)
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
                self.words(*page, *points)?;
                self.clean(words);
            }
            Piece::Passage { page, text } => {
                self.passage(*page, text.len())?;
                text.retain(|c| matches!(c, '\n' | '\t') || !steers(c));
            }
            Piece::Navigation(navigation) => self.navigation.check(navigation, self.page, self.request)?,
            Piece::Copyright(notice) => self.copyright(notice)?,
            Piece::NextInput => return Err(Error::broken_protocol("a decoder spoke of another input")),
        }
        Ok(piece)
    }

    /// Leaves only plain words in sound places.
    pub fn clean(&self, words: &mut Vec<Word>) {
        words.retain_mut(|word| clean_word(word, self.request));
    }

    /// Checks that the decoder's stream may end here.
    pub fn end(&self) -> Result<(), Error> {
        ensure(self.rows_left == 0, "a frame has fewer rows than declared")?;
        // Headers alone were asked for, or the words of a format that has none.
        let nothing_to_send = self.request.targets.is_empty() && self.pages == 0;
        let lacks_page = self.next_page().is_some_and(|wanted| wanted.is_required);
        ensure(nothing_to_send || self.due.is_none() && !lacks_page, "a page is missing")
    }

    /// Checks the decoder's reply, and makes its strings short and safe to show.
    pub fn report(&self, report: Report) -> Result<Report, Error> {
        report::check(report, self.request)
    }

    /// Checks the reply of a decoder that sent nothing before it. It may leave an upload's pages to a helper,
    /// but a helper's output cannot ask for another.
    pub fn sole_report(&self, report: Report) -> Result<Report, Error> {
        if self.request.made_by.is_some() || report.facts.format.helper().is_none() {
            self.end()?;
        }
        self.report(report)
    }

    /// Leaves one line of plain text.
    fn copyright(&mut self, notice: &mut String) -> Result<(), Error> {
        ensure(self.request.keep_copyright, "the copyright was not asked for")?;
        ensure(self.pages == 0 && !self.has_copyright, "the copyright came out of order")?;
        self.has_copyright = true;
        let line = clip(notice, MAX_STRING).chars().map(|c| if c.is_control() && c.is_whitespace() { ' ' } else { c });
        // XML has no place for the last two.
        *notice = line.filter(|c| !steers(*c) && !matches!(c, '\u{fffe}' | '\u{ffff}')).collect();
        Ok(())
    }

    fn frame(&mut self, frame: &Frame) -> Result<(), Error> {
        if self.due.is_none() {
            self.turn_page()?;
        }
        let index = frame.output as usize;
        ensure(self.due == Some(index) && frame.page == self.page, "a frame came out of order")?;
        let (Some(target), Some(files)) = (self.request.targets.get(index), self.outputs.0.get_mut(index)) else {
            return Err(Error::broken_protocol("a frame is for no output"));
        };
        frame::check(frame, target, self.request)?;
        files.add_frame(frame)?;
        let (_, rows) = frame.rows();
        self.frame = Some(*frame);
        self.rows_left = rows as u64;
        self.due = self.next_output(index + 1);
        Ok(())
    }

    fn rows(&mut self, bytes: u64) -> Result<(), Error> {
        let row_bytes = self.frame.map_or(1, |frame| frame.rows().0 as u64);
        ensure(bytes > 0 && bytes.is_multiple_of(row_bytes), "a strip is not whole rows")?;
        ensure(bytes / row_bytes <= self.rows_left, "a frame has more rows than declared")?;
        self.rows_left -= bytes / row_bytes;
        Ok(())
    }

    /// A page's words come once: after its frames, or in their place if there is no output.
    fn words(&mut self, page: u32, points: [f32; 2]) -> Result<(), Error> {
        ensure(self.request.words, "words were not asked for")?;
        if self.request.targets.is_empty() {
            self.turn_page()?;
        }
        ensure(page == self.page && self.due.is_none() && self.awaits_words, "words came out of order")?;
        self.awaits_words = false;
        frame::check_page_size(points)
    }

    /// Passages come in place of words, and only if there is no output.
    fn passage(&mut self, page: u32, bytes: usize) -> Result<(), Error> {
        ensure(self.request.words && self.request.targets.is_empty(), "text was not asked for")?;
        ensure(bytes <= MAX_PASSAGE, "a passage is too long")?;
        if page != self.page || self.pages == 0 {
            self.turn_page()?;
        }
        ensure(page == self.page, "text came out of order")
    }

    fn turn_page(&mut self) -> Result<(), Error> {
        ensure(self.pages < self.request.opening.max_frames, "more frames came than the limit allows")?;
        let wanted = self.next_page().ok_or_else(|| Error::broken_protocol("a page was not asked for"))?;
        self.page = wanted.page;
        self.pages += 1;
        self.awaits_words = true;
        self.due = self.next_output(0);
        Ok(())
    }

    fn next_page(&self) -> Option<Wanted> {
        let next = self.page.checked_add(1)?;
        let Some(ranges) = &self.request.pages else {
            // Page 1, or the frames of an animation.
            return Some(Wanted { page: next, is_required: next == 1 });
        };
        let range = ranges.iter().find(|range| range.last.is_none_or(|last| next <= last))?;
        Some(Wanted { page: next.max(range.first), is_required: next <= range.first || range.last.is_some() })
    }

    /// The first output, from `start` on, that takes the page in hand. The later frames of an
    /// animation go only to those outputs that keep it.
    fn next_output(&self, start: usize) -> Option<usize> {
        let is_for_all = self.pages == 1 || self.request.pages.is_some();
        let mut outputs = self.outputs.0.iter().enumerate().skip(start);
        outputs.find(|(_, files)| is_for_all || files.is_animation()).map(|(index, _)| index)
    }
}
