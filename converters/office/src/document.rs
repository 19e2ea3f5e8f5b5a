//! What is read from an office document, and how its text goes to the host.

use glovebox_common::Context;
use glovebox_media::{ActiveContent, Facts, Format, MAX_PASSAGE, OfficeFacts, Piece, WarningKind, name_pages};
use glovebox_protocol::{Failure, clip};

/// An office document's facts and text.
pub struct Document {
    format: Format,
    office: OfficeFacts,
    /// The text of each sheet, slide or chapter, or else the whole text as one.
    pub(crate) parts: Vec<String>,
}

impl Document {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, office: OfficeFacts::default(), parts: Vec::new() }
    }

    pub(crate) fn credit(&mut self, title: Option<String>, author: Option<String>) {
        let unless_blank = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        self.office.title = title.and_then(unless_blank);
        self.office.author = author.and_then(unless_blank);
    }

    pub(crate) fn note_if(&mut self, is_there: bool, content: ActiveContent) {
        if is_there && !self.office.active.contains(&content) {
            self.office.active.push(content);
        }
    }

    /// Adds text that belongs to no one part, such as that of a presentation's master, to the last.
    pub(crate) fn append(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(last) => last.extend(["\n", text]),
            None => self.parts.push(text.to_owned()),
        }
    }

    /// The facts, without a size.
    pub fn facts(&self) -> Facts {
        let mut facts = Facts::new(self.format, 0, 0);
        let is_presentation = matches!(self.format, Format::Pptx | Format::Ppt | Format::Odp);
        facts.pages = if is_presentation { self.parts.len() as u32 } else { 0 };
        facts.office = Some(self.office.clone());
        facts
    }

    /// What `pages` counts in it, and how many there are. Text that only flows has no such parts.
    pub fn parts(&self) -> Option<(&'static str, u32)> {
        let unit = match self.format {
            Format::Xlsx | Format::Xls | Format::Ods => "sheet",
            Format::Pptx | Format::Ppt | Format::Odp => "slide",
            Format::Epub => "chapter",
            _ => return None,
        };
        Some((unit, self.parts.len().max(1) as u32))
    }

    /// Sends the text of these parts, which count from 1.
    pub fn send(&self, parts: &[u32], cx: &Context) -> Result<(), Failure> {
        let mut without_text = Vec::new();
        for &page in parts {
            let text = tidy(self.parts.get(page as usize - 1).map_or("", String::as_str));
            without_text.extend(text.is_empty().then_some(page));
            let mut rest = text.as_str();
            loop {
                let (passage, behind) = rest.split_at(passage_length(rest));
                cx.job.emit(&Piece::Passage { page, text: passage.to_owned() }, &[])?;
                rest = behind;
                if rest.is_empty() {
                    break;
                }
            }
        }
        if !without_text.is_empty() {
            cx.warn(WarningKind::NoText, &format!("no text on {}", name_pages(&without_text)));
        }
        Ok(())
    }
}

/// Lines that each end in a newline, without blank ones.
fn tidy(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}']).map(str::trim_end);
    let mut tidied: String = lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
    // A soft hyphen shows only at a line's end, and would hide its word from a search.
    tidied.retain(|c| c != '\u{ad}');
    tidied
}

/// A passage ends behind a line, or at least behind a word, if it can.
fn passage_length(text: &str) -> usize {
    let most = clip(text, MAX_PASSAGE);
    most.rfind('\n').or_else(|| most.rfind([' ', '\t'])).map_or(most.len(), |last| last + 1)
}
