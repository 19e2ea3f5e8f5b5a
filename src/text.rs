//! A document's checked words, spooled page by page so that a long one does not fill the host.

use std::io::{BufWriter, Read, Write};
use std::ops::Range;

use glovebox_media::join_hyphenated;
use glovebox_protocol::codec;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::spool::{Section, Spool};
use crate::{Error, Facts, Result, Usage, Warning, Word};

/// The result of [`Glovebox::text`](crate::Glovebox::text).
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Text {
    /// What the input is.
    pub facts: Facts,
    /// What was wrong with it, short of failure; also that a page has no text.
    pub warnings: Vec<Warning>,
    /// The pages that were asked for.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Page>))]
    pub(crate) pages: Pages,
    /// What the worker used, and the layers that confined it.
    #[serde(skip)]
    pub usage: Usage,
}

impl Text {
    /// Each page's words, with their boxes.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = Result<Page>> {
        self.pages.iter()
    }

    /// The plain text, with a form feed between pages.
    pub fn plain(&self) -> Result<String> {
        let pages: Result<Vec<_>> = self.pages().map(|page| Ok(page?.plain())).collect();
        Ok(pages?.join("\x0c"))
    }

    /// Writes what [`plain`](Self::plain) gives, a page at a time.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let unwritten = |why| Error::io("write the text", why);
        let mut writer = BufWriter::new(writer);
        for (index, page) in self.pages().enumerate() {
            write!(writer, "{}{}", if index == 0 { "" } else { "\x0c" }, page?.plain()).map_err(unwritten)?;
        }
        writer.flush().map_err(unwritten)
    }
}

/// The words of one page, in reading order.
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
}

impl Page {
    /// The words, with spaces between them and a newline after each line. A word that is hyphenated
    /// at the end of a line is whole, on the line where it starts.
    pub fn plain(&self) -> String {
        let line = |words: &[Word]| words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ") + "\n";
        join_hyphenated(&self.words).chunk_by(|a, b| a.line == b.line).map(line).collect()
    }
}

pub(crate) struct Pages {
    spool: Spool,
    places: Vec<Range<u64>>,
}

impl Pages {
    pub fn new(spool: Spool) -> Self {
        Self { spool, places: Vec::new() }
    }

    pub fn push(&mut self, page: &Page) -> Result<()> {
        let bytes = codec::encode(page)?;
        self.spool.write_all(&bytes).map_err(|why| Error::from_io("store the text", why))?;
        let start = self.places.last().map_or(0, |place| place.end);
        self.places.push(start..start + bytes.len() as u64);
        Ok(())
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = Result<Page>> {
        self.places.iter().map(|place| {
            let mut bytes = Vec::with_capacity((place.end - place.start) as usize);
            Section::new(&self.spool, place.clone())
                .read_to_end(&mut bytes)
                .map_err(|why| Error::io("read the text", why))?;
            codec::decode(&bytes).map(|(page, width, height, words)| Page { page, width, height, words })
        })
    }
}

impl Serialize for Pages {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut pages = serializer.serialize_seq(Some(self.places.len()))?;
        self.iter().try_for_each(|page| pages.serialize_element(&page.map_err(S::Error::custom)?))?;
        pages.end()
    }
}

impl std::fmt::Debug for Pages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.places.len().fmt(f)
    }
}
