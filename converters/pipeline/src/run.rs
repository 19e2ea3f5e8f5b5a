//! Runs a decoder through a pipeline: for the host, for the worker's own use, or to survey the pages that are next.

use std::collections::VecDeque;

use glovebox_common::Context;
use glovebox_media::{DecodeRequest, Facts, Format, Placeholders, Target};
use glovebox_protocol::Failure;

use crate::output::Kept;
use crate::survey::{self, Survey};
use crate::watermark::Marks;
use crate::{Decoder, Open, Pipeline, Purpose, Still, Use, placeholders};

/// Pages that are surveyed at a time. Each time opens the file anew, and counts towards one page's timeout.
const SURVEYED_PAGES: usize = 8;

impl Pipeline {
    /// A pipeline for the file that `facts` describe. `open` reads that again, and the watermarks.
    pub fn new(cx: Context, request: DecodeRequest, facts: Facts, open: Open) -> Self {
        let kept = request.placeholders.then(|| placeholders::target(request.targets.first()));
        Self { open: Some(open), ..Self::for_purpose(Purpose::Outputs { kept }, cx, request, facts) }
    }

    fn for_purpose(purpose: Purpose, cx: Context, request: DecodeRequest, facts: Facts) -> Self {
        Self {
            cx,
            request,
            facts,
            open: None,
            purpose,
            animated: Vec::new(),
            pages: Vec::new(),
            done: 0,
            current: None,
            unread: None,
            conversions: Vec::new(),
            marks: Marks::default(),
            surveys: VecDeque::new(),
            kept: None,
        }
    }

    /// Sends the host `pages`, and gives the placeholders.
    pub fn run(mut self, decoder: Box<dyn Decoder>, pages: &[u32]) -> Result<Option<Placeholders>, Failure> {
        self.take(decoder, pages)?;
        self.kept.as_ref().map(placeholders::compute).transpose()
    }

    /// Decodes a file's first picture for `target`, and sends the host nothing.
    pub fn decode_to_memory(cx: &Context, decoder: Box<dyn Decoder>, target: Target) -> Result<Still, Failure> {
        let request = DecodeRequest::new(cx.opening.clone());
        let mut pipeline =
            Self::for_purpose(Purpose::Outputs { kept: Some(target) }, cx.clone(), request, decoder.facts());
        pipeline.take(decoder, &[1])?;
        pipeline.kept.ok_or_else(|| Failure::corrupt("some of the picture's rows are missing"))
    }

    fn take(&mut self, decoder: Box<dyn Decoder>, pages: &[u32]) -> Result<(), Failure> {
        self.pages = pages.to_vec();
        self.survey_ahead()?;
        decoder.decode(pages, self)?;
        self.check_ended()
    }

    /// Sees to it that the next picture has a survey, if it needs one.
    pub(crate) fn survey_ahead(&mut self) -> Result<(), Failure> {
        let (Some(open), Some(ahead @ [next, ..])) = (self.open, self.pages.get(self.done..)) else { return Ok(()) };
        let is_paged = self.request.pages.is_some();
        if self.surveys.back().is_some_and(|(last, _)| !is_paged || last >= next) {
            return Ok(());
        }
        let is_drawing = matches!(self.facts.format, Format::Pdf | Format::Svg);
        let borders = survey::for_borders(&self.request.targets, is_drawing).map(|target| (Use::Borders, target));
        let interest = survey::for_interest(&self.request.targets).map(|target| (Use::Memory, target));
        let uses: Vec<_> = borders.into_iter().chain(interest).collect();
        if uses.is_empty() {
            return Ok(());
        }
        let cx = self.cx.aside();
        let request = DecodeRequest { pages: self.request.pages.clone(), ..DecodeRequest::new(cx.opening.clone()) };
        let decoder = open(&cx, self.request.made_by)?;
        let mut surveyor = Self::for_purpose(Purpose::Survey(uses), cx, request, self.facts.clone());
        // A frame is reached only through those before it.
        let count = if self.facts.frames > 1 { ahead.len() } else { ahead.len().min(SURVEYED_PAGES) };
        surveyor.take(decoder, &ahead[..count])?;
        // The page that has just ended has its words and links still to be placed.
        self.surveys.drain(..self.surveys.len().saturating_sub(1));
        self.surveys.append(&mut surveyor.surveys);
        Ok(())
    }

    /// Takes what a use of the picture in hand has left in the worker.
    pub(crate) fn keep(&mut self, kept: Kept) {
        match (kept, &self.purpose) {
            (Kept::Still(still), Purpose::Outputs { .. }) => self.kept = Some(still),
            (Kept::Still(small), Purpose::Survey(_)) => self.survey_in_hand().add_interest(&small),
            (Kept::Borders(borders), _) => {
                let survey = self.survey_in_hand();
                borders.content().into_iter().for_each(|content| survey.add_content(content));
            }
        }
    }

    fn survey_in_hand(&mut self) -> &mut Survey {
        let index = if self.request.pages.is_some() { self.done } else { 0 };
        if index == self.surveys.len() {
            self.surveys.push_back((self.pages[index], Survey::default()));
        }
        &mut self.surveys[index].1
    }
}
