//! A document's checked words, spooled page by page so that a long one does not fill the host.

use std::io::{BufWriter, Read, Write};
use std::ops::Range;

use glovebox_media::join_hyphenated;
use glovebox_protocol::codec;
use serde::de::DeserializeOwned;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::spool::{Section, Spool};
use crate::{Error, Facts, Helper, Result, Usage, Warning, Word};

/// The result of [`Glovebox::text`](crate::Glovebox::text).
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Text {
    /// What the input is.
    pub facts: Facts,
    /// What was wrong with it, short of failure; also that a page has no text.
    pub warnings: Vec<Warning>,
    /// The helpers that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<Helper>,
    /// The pages that were asked for.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Page>))]
    pub(crate) pages: Pages,
    /// What the worker used, and the layers that confined it.
    #[serde(skip)]
    pub usage: Usage,
}

impl Text {
    /// Each page's words, with their boxes. A long page of an office document comes as several, with one number.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = Result<Page>> {
        self.pages.iter()
    }

    /// The same with no page's [`words`](Page::words), which are most of its JSON.
    #[must_use]
    pub fn without_words(mut self) -> Self {
        self.pages.has_words = false;
        self
    }

    /// The plain text, with a form feed between pages.
    pub fn plain(&self) -> Result<String> {
        self.pages.plain().collect()
    }

    /// Writes what [`plain`](Self::plain) gives, a page at a time.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let unwritten = |why| Error::io("write the text", why);
        let mut writer = BufWriter::new(writer);
        for text in self.pages.plain() {
            writer.write_all(text?.as_bytes()).map_err(unwritten)?;
        }
        writer.flush().map_err(unwritten)
    }
}

/// The words of one page, in reading order.
///
/// An office document is not laid out. Its pages are its sheets, slides or chapters, or else it is one page.
/// Their sizes and their words' boxes are 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Page {
    /// Counted from 1.
    pub page: u32,
    /// Upright, in points.
    pub width: f32,
    /// Upright, in points.
    pub height: f32,
    /// Empty if the page has no text.
    pub words: Vec<Word>,
    /// The words, with spaces between them and a newline after each line. A word that is hyphenated at the end
    /// of a line is whole, on the line where it starts. An office document has tabs between a table's cells.
    pub text: String,
}

impl Page {
    /// A copy of its [`text`](Self::text).
    pub fn plain(&self) -> String {
        self.text.clone()
    }
}

/// A page as a worker gives it.
pub(crate) enum Content {
    /// Its size in points, and its words.
    Placed([f32; 2], Vec<Word>),
    Flowing(String),
}

fn lines(words: &[Word]) -> String {
    let line = |words: &[Word]| words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ") + "\n";
    join_hyphenated(words).chunk_by(|a, b| a.line == b.line).map(line).collect()
}

fn unplaced_words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for (number, line) in (0..).zip(text.lines()) {
        for text in line.split_whitespace() {
            let mut word = Word::default();
            word.text = text.to_owned();
            word.line = number;
            words.push(word);
        }
    }
    words
}

pub(crate) struct Pages {
    spool: Spool,
    end: u64,
    stored: Vec<Stored>,
    has_words: bool,
}

/// Where a page is in the spool. Its text lies apart from its words, which few callers want.
struct Stored {
    page: u32,
    size: [f32; 2],
    text: Range<u64>,
    /// `None` if they have no places.
    words: Option<Range<u64>>,
}

impl Pages {
    pub fn new(spool: Spool) -> Self {
        Self { spool, end: 0, stored: Vec::new(), has_words: true }
    }

    pub fn push(&mut self, page: u32, content: Content) -> Result<()> {
        let (size, text, words) = match content {
            Content::Placed(size, words) => (size, lines(&words), Some(self.store(&words)?)),
            Content::Flowing(text) => ([0.0; 2], text, None),
        };
        let text = self.store(&text)?;
        self.stored.push(Stored { page, size, text, words });
        Ok(())
    }

    fn store(&mut self, value: &impl Serialize) -> Result<Range<u64>> {
        let (start, bytes) = (self.end, codec::encode(value)?);
        self.spool.write_all(&bytes).map_err(|why| Error::from_io("store the text", why))?;
        self.end += bytes.len() as u64;
        Ok(start..self.end)
    }

    fn read<T: DeserializeOwned>(&self, place: &Range<u64>) -> Result<T> {
        let mut bytes = Vec::with_capacity((place.end - place.start) as usize);
        Section::new(&self.spool, place.clone())
            .read_to_end(&mut bytes)
            .map_err(|why| Error::io("read the text", why))?;
        codec::decode(&bytes)
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = Result<Page>> {
        self.stored.iter().map(|stored| {
            let text: String = self.read(&stored.text)?;
            let words = match &stored.words {
                _ if !self.has_words => Vec::new(),
                Some(place) => self.read(place)?,
                None => unplaced_words(&text),
            };
            let [width, height] = stored.size;
            Ok(Page { page: stored.page, width, height, words, text })
        })
    }

    /// The plain text in pieces, with a form feed before each page but the first.
    fn plain(&self) -> impl Iterator<Item = Result<String>> {
        let mut last = None;
        self.stored.iter().map(move |Stored { page, text, .. }| {
            let text = self.read(text)?;
            Ok(if last.replace(page).is_some_and(|last| last != page) { format!("\x0c{text}") } else { text })
        })
    }
}

impl Serialize for Pages {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut pages = serializer.serialize_seq(Some(self.stored.len()))?;
        self.iter().try_for_each(|page| pages.serialize_element(&page.map_err(S::Error::custom)?))?;
        pages.end()
    }
}

impl std::fmt::Debug for Pages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stored.len().fmt(f)
    }
}
