//! A response's body, sent from where its parts are stored, as the client reads.
//!
//! Outputs are never copied, so each counts once towards the spool budget, until it has been sent.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom, Write};

use axum::body::Body;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use glovebox::{Error, Result, Spooled};

use super::blocking;

/// The most of a file that is read into memory at a time.
const STEP: u64 = 128 << 10;

/// Stored files, and the few bytes that stand between them in a package.
#[derive(Default)]
pub(super) struct Parts(RefCell<Layout>);

#[derive(Default)]
struct Layout {
    parts: Vec<Part>,
    len: u64,
    position: u64,
    /// Whether what is written now is a stored file, which is only counted.
    is_skipping: bool,
}

struct Part {
    start: u64,
    content: Content,
}

enum Content {
    Own(Vec<u8>),
    Stored(Spooled),
}

impl Parts {
    /// Adds a stored file.
    pub fn push(&self, file: &Spooled) {
        let mut layout = self.0.borrow_mut();
        let start = layout.len;
        layout.parts.push(Part { start, content: Content::Stored(file.clone()) });
        layout.len += file.size();
        layout.position = layout.len;
    }

    /// Adds a stored file by way of `writer`, which writes to these parts unchanged and must see it too.
    pub fn push_through(&self, file: &Spooled, writer: &mut impl Write) -> io::Result<()> {
        self.0.borrow_mut().is_skipping = true;
        io::copy(&mut io::BufReader::with_capacity(STEP as usize, file.reader()), writer)?;
        self.0.borrow_mut().is_skipping = false;
        self.push(file);
        Ok(())
    }

    /// The body and its length.
    pub fn into_body(self) -> (Body, u64) {
        let Layout { parts, len, .. } = self.0.into_inner();
        (Body::from_stream(stream::iter(parts).flat_map(|part| part.content.into_stream())), len)
    }
}

impl Write for &Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let layout = &mut *self.0.borrow_mut();
        if layout.is_skipping {
            return Ok(bytes.len());
        }
        if layout.position == layout.len && !matches!(layout.parts.last(), Some(Part { content: Content::Own(_), .. }))
        {
            layout.parts.push(Part { start: layout.len, content: Content::Own(Vec::new()) });
        }
        // A ZIP's writer goes back to fill in the header of the file that it has just written.
        let part = layout.parts.iter_mut().rfind(|part| part.start <= layout.position);
        let Some(Part { start, content: Content::Own(own) }) = part else {
            return Err(io::ErrorKind::InvalidInput.into());
        };
        let mut cursor = io::Cursor::new(own);
        cursor.set_position(layout.position - *start);
        cursor.write_all(bytes)?;
        layout.position += bytes.len() as u64;
        layout.len = layout.len.max(layout.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for &Parts {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut layout = self.0.borrow_mut();
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => layout.len.checked_add_signed(by),
            SeekFrom::Current(by) => layout.position.checked_add_signed(by),
        };
        layout.position = position.filter(|position| *position <= layout.len).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(layout.position)
    }
}

impl Content {
    fn into_stream(self) -> BoxStream<'static, Result<Bytes>> {
        match self {
            Self::Own(bytes) => stream::iter([Ok(bytes.into())]).boxed(),
            Self::Stored(file) if file.in_memory().is_some() => {
                stream::iter([Ok(Bytes::from_owner(InMemory(file)))]).boxed()
            }
            Self::Stored(file) => {
                stream::try_unfold(file.reader(), |reader| blocking(move || read_step(reader))).boxed()
            }
        }
    }
}

struct InMemory(Spooled);

impl AsRef<[u8]> for InMemory {
    fn as_ref(&self) -> &[u8] {
        self.0.in_memory().unwrap_or_default()
    }
}

fn read_step<R: Read>(mut reader: R) -> Result<Option<(Bytes, R)>> {
    let mut step = Vec::with_capacity(STEP as usize);
    (&mut reader).take(STEP).read_to_end(&mut step).map_err(|why| Error::io("read the output", why))?;
    Ok((!step.is_empty()).then(|| (step.into(), reader)))
}
