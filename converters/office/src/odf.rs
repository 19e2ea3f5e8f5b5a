//! OpenDocument's text, spreadsheets and presentations. Each keeps its text as it is shown, dates included.

use std::collections::HashSet;
use std::mem;

use glovebox_common::markup::{self, Attributes, Step};
use glovebox_media::{ActiveContent, Format};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use crate::package::Package;
use crate::{Document, links};

/// What was deleted, what describes a picture or a comment, and a footnote's number.
const NOT_SHOWN: &[&str] = &[
    "tracked-changes",
    "title",
    "desc",
    "creator",
    "date-string",
    "creator-initials",
    "note-citation",
    "binary-data",
    "script",
];
/// In a header, these stand for what only printing fills in.
const PRINTED_FIELDS: &[&str] = &["page-number", "page-count", "sheet-name", "date", "time", "file-name"];
/// A spreadsheet has no more columns.
const MAX_COLUMNS: usize = 16_384;

pub(crate) fn read(format: Format, mut package: Package<Reader>) -> Result<Document, Failure> {
    let mut is_encrypted = package.has("encrypted-package");
    markup::walk(&package.optional("META-INF/manifest.xml")?.unwrap_or_default(), |step| {
        is_encrypted |= matches!(step, Step::Open("encryption-data", _));
    })?;
    if is_encrypted {
        return Err(crate::encrypted());
    }
    let mut document = Document::new(format);
    let meta = package.optional("meta.xml")?.unwrap_or_default();
    document.credit(markup::first_text(&meta, &["title"]), markup::first_text(&meta, &["initial-creator", "creator"]));
    let is_code =
        |name: &String| name.starts_with("Scripts/") || name.starts_with("Basic/") && !name.contains("/script-l");
    document.note_if(package.names().iter().any(|name| is_code(name) && !name.ends_with('/')), ActiveContent::Macros);

    let content = package.required("content.xml")?;
    let styles = package.optional("styles.xml")?.unwrap_or_default();
    let mut masters = HashSet::new();
    for part in [&content, &styles] {
        markup::walk(part, |step| {
            if let Step::Open(name, attributes) = step {
                note_active(name, attributes, &mut document);
                masters.extend(attributes.get("master-page-name").or_else(|| follower(name, attributes)));
            }
        })?;
    }
    let mut body = Flow::new(format);
    markup::walk(&content, |step| body.take(step))?;
    let [headers, footers] = margins(&styles, &masters)?;
    document.parts = body.finish();
    if let Some(first) = document.parts.first_mut() {
        // A sheet's name stays its first line.
        let start = if format == Format::Ods { first.find('\n').map_or(0, |end| end + 1) } else { 0 };
        first.insert_str(start, &headers);
    }
    document.append(&footers);
    Ok(document)
}

fn follower(name: &str, attributes: &Attributes) -> Option<String> {
    attributes.get("next-style-name").filter(|_| name == "master-page")
}

fn note_active(name: &str, attributes: &Attributes, document: &mut Document) {
    document.note_if(
        matches!(name, "script" | "event-listener") && attributes.get("language").is_some(),
        ActiveContent::Macros,
    );
    document.note_if(matches!(name, "object" | "object-ole" | "plugin" | "applet"), ActiveContent::EmbeddedObjects);
    // The package counts as a folder, so its parent is outside.
    let leads_outside = attributes.get("href").is_some_and(|href| links::is_outside(&href) || href.starts_with("../"));
    document.note_if(leads_outside || matches!(name, "dde-source" | "dde-connection-decl"), ActiveContent::Links);
}

/// The text of the headers and that of the footers, of the first master page and of those that are `used`.
fn margins(styles: &[u8], used: &HashSet<String>) -> Result<[String; 2], Failure> {
    let mut margins = [String::new(), String::new()];
    let (mut is_first, mut is_used) = (true, false);
    let mut open: Option<Flow> = None;
    let side = |name: &str| match name.trim_end_matches("-left").trim_end_matches("-first") {
        "header" => Some(0),
        "footer" => Some(1),
        _ => None,
    };
    markup::walk(styles, |step| match step {
        Step::Open("master-page", attributes) => {
            is_used = mem::take(&mut is_first) || attributes.get("name").is_some_and(|name| used.contains(&name));
        }
        Step::Open(name, attributes) if is_used && open.is_none() && side(name).is_some() => {
            open = Some(Flow { is_margin: true, ..Flow::new(Format::Odt) }).filter(|_| !is_off(attributes));
        }
        Step::Close(name) if let Some(side) = side(name) => {
            let text = open.take().map(Flow::finish).unwrap_or_default().concat();
            if !margins[side].contains(&text) {
                margins[side].push_str(&text);
            }
        }
        step => open.iter_mut().next().map_or((), |flow| flow.take(step)),
    })?;
    Ok(margins)
}

fn is_off(attributes: &Attributes) -> bool {
    attributes.get("display").is_some_and(|display| display == "false" || display == "none")
}

/// Gathers the text of paragraphs and tables.
struct Flow {
    format: Format,
    is_margin: bool,
    /// The sheets or slides that have ended.
    parts: Vec<String>,
    text: String,
    /// Footnotes and comments, which follow their part.
    notes: String,
    /// The text around each note that is open.
    interrupted: Vec<String>,
    /// Where each open row and cell starts in `text`, and how often it is repeated.
    repeats: Vec<(usize, usize)>,
    /// How many paragraphs and cells are open.
    paragraphs: usize,
    cells: usize,
    /// How deep we are in an element that is not shown.
    unseen: usize,
}

impl Flow {
    fn new(format: Format) -> Self {
        let (parts, text, notes, interrupted, repeats) = Default::default();
        Self { format, is_margin: false, parts, text, notes, interrupted, repeats, paragraphs: 0, cells: 0, unseen: 0 }
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Open(..) if self.unseen > 0 => self.unseen += 1,
            Step::Close(_) if self.unseen > 0 => self.unseen -= 1,
            Step::Open(name, attributes) => self.open(name, attributes),
            Step::Close(name) => self.close(name),
            Step::Text(text) if self.unseen == 0 && self.paragraphs > 0 => {
                self.text.push_str(&text.replace(['\n', '\r', '\t'], " "))
            }
            Step::Text(_) => {}
        }
    }

    fn open(&mut self, name: &str, attributes: &Attributes) {
        let is_comments_date = name == "date" && !self.interrupted.is_empty();
        match name {
            _ if NOT_SHOWN.contains(&name) || is_comments_date => self.unseen = 1,
            _ if self.is_margin && PRINTED_FIELDS.contains(&name) => self.unseen = 1,
            "section" if is_off(attributes) => self.unseen = 1,
            "p" | "h" | "header-decl" | "footer-decl" => {
                // A frame's paragraph lies inside the one that it is anchored to.
                if self.paragraphs > 0 && !self.text.is_empty() {
                    self.end_line();
                }
                self.paragraphs += 1;
            }
            "s" => self.text.push(' '),
            "tab" => self.text.push('\t'),
            "line-break" => self.end_line(),
            "note" | "annotation" => self.interrupted.push(mem::take(&mut self.text)),
            "table" if self.format == Format::Ods && self.cells == 0 => {
                self.text.extend([&attributes.get("name").unwrap_or_default(), "\n"]);
            }
            "table-row" => self.repeats.push((self.text.len(), attributes.number("number-rows-repeated").unwrap_or(1))),
            "table-cell" | "covered-table-cell" => {
                self.repeats.push((
                    self.text.len(),
                    attributes.number("number-columns-repeated").unwrap_or(1).min(MAX_COLUMNS),
                ));
                self.cells += 1;
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "p" | "h" | "header-decl" | "footer-decl" => {
                self.paragraphs = self.paragraphs.saturating_sub(1);
                self.end_line();
            }
            "note" | "annotation" => {
                let note = mem::replace(&mut self.text, self.interrupted.pop().unwrap_or_default());
                self.notes.extend([&note, "\n"]);
            }
            "table-cell" | "covered-table-cell" => {
                self.cells = self.cells.saturating_sub(1);
                self.end_repeated(' ', '\t');
            }
            "table-row" => self.end_repeated('\t', '\n'),
            "table" if self.format == Format::Ods && self.cells == 0 => self.end_part(),
            "page" if self.format == Format::Odp => self.end_part(),
            _ => {}
        }
    }

    /// A row of a table stays one line.
    fn end_line(&mut self) {
        self.text.push(if self.cells > 0 { ' ' } else { '\n' });
    }

    /// Ends a cell or a row with `ending`, in place of any `padding`. A sheet ends in a million empty rows.
    fn end_repeated(&mut self, padding: char, ending: char) {
        let Some((start, times)) = self.repeats.pop() else { return };
        let Some(content) = self.text.get(start..) else { return };
        let content = format!("{}{ending}", content.trim_end_matches(padding));
        let times = if content == "\n" { 1 } else { times.max(1) };
        self.text.truncate(start);
        self.text.extend(std::iter::repeat_n(content.as_str(), times));
    }

    fn end_part(&mut self) {
        self.parts.push(mem::take(&mut self.text) + &mem::take(&mut self.notes));
    }

    fn finish(mut self) -> Vec<String> {
        if self.parts.is_empty() {
            self.end_part();
        }
        self.parts
    }
}
