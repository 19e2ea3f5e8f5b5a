//! Holds uploads and outputs: in memory at first, then in a file that has no name.
//!
//! All spools of a [`Glovebox`](crate::Glovebox) and of its broker share one budget.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::units::show_bytes;
use crate::{Error, ErrorKind, Input};

/// The most of one spool that stays in memory: enough for nearly every converted picture.
const SMALL: u64 = 4 << 20;
/// The most that all spools keep in memory while they can go to disk.
const USUAL_MEMORY: u64 = 32 << 20;
/// And where there is no temporary folder, as in a read-only container: the largest upload by default.
const MOST_MEMORY: u64 = 256 << 20;

/// Counts what all spools hold.
#[derive(Debug)]
pub(crate) struct Ledger {
    pub budget: u64,
    totals: Mutex<Totals>,
}

#[derive(Debug, Default)]
struct Totals {
    held: u64,
    in_memory: u64,
}

impl Ledger {
    pub fn new(budget: u64) -> Arc<Self> {
        Arc::new(Self { budget, totals: Mutex::default() })
    }

    pub fn held(&self) -> u64 {
        lock(&self.totals).held
    }
}

/// Bytes that are written from start to end, and only then read. They count towards the spool budget
/// until the last handle on them is dropped.
///
/// A write past the budget fails with a `busy` [`Error`] inside: see [`Error::from_io`].
#[derive(Debug)]
pub struct Spool {
    ledger: Arc<Ledger>,
    len: u64,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Memory(Vec<u8>),
    File(Mutex<File>),
}

impl Spool {
    pub(crate) fn new(ledger: &Arc<Ledger>) -> Self {
        Self { ledger: ledger.clone(), len: 0, content: Content::Memory(Vec::new()) }
    }

    /// Ends the writing.
    pub fn finish(self) -> Spooled {
        Spooled { range: 0..self.len, spool: Arc::new(self) }
    }

    /// Whether `more` bytes would go to memory, so that writing them would not block.
    pub(crate) fn has_memory_for(&self, more: u64) -> bool {
        let is_small = matches!(self.content, Content::Memory(_)) && self.len + more <= SMALL;
        is_small && lock(&self.ledger.totals).in_memory + more <= USUAL_MEMORY
    }

    fn move_to_disk(&mut self, more: u64) -> io::Result<()> {
        let Content::Memory(bytes) = &self.content else { return Ok(()) };
        let mut file = match tempfile::tempfile() {
            Ok(file) => file,
            Err(_) if self.len + more <= MOST_MEMORY => return Ok(()),
            Err(why) => {
                let most = show_bytes(MOST_MEMORY);
                return Err(io::Error::other(format!("over {most} needs a temporary folder (set TMPDIR): {why}")));
            }
        };
        file.write_all(bytes)?;
        self.content = Content::File(file.into());
        lock(&self.ledger.totals).in_memory -= self.len;
        Ok(())
    }

    /// Counts `more` bytes as this spool's, if there is room for them.
    fn charge(&mut self, more: u64) -> Result<(), Error> {
        let busy = |what: &str| Err(Error::new(ErrorKind::Busy, format_args!("{what}; try again shortly")));
        let in_memory = if let Content::Memory(_) = self.content { more } else { 0 };
        let mut totals = lock(&self.ledger.totals);
        if totals.held + more > self.ledger.budget {
            let budget = show_bytes(self.ledger.budget);
            return busy(&format!(
                "uploads and unsent outputs would take over {budget} (raise it with `spool_budget`)"
            ));
        }
        if totals.in_memory + in_memory > MOST_MEMORY {
            return busy("uploads and unsent outputs fill the memory, for want of a temporary folder (set TMPDIR)");
        }
        totals.held += more;
        totals.in_memory += in_memory;
        self.len += more;
        Ok(())
    }

    fn slice(&self, range: &Range<u64>) -> Option<&[u8]> {
        match &self.content {
            Content::Memory(bytes) => bytes.get(range.start as usize..range.end as usize),
            Content::File(_) => None,
        }
    }
}

impl Write for Spool {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let more = data.len() as u64;
        if !self.has_memory_for(more) {
            self.move_to_disk(more)?;
        }
        self.charge(more).map_err(io::Error::other)?;
        match &mut self.content {
            Content::Memory(bytes) => bytes.extend_from_slice(data),
            Content::File(file) => lock(file).write_all(data)?,
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        let mut totals = lock(&self.ledger.totals);
        totals.held -= self.len;
        if let Content::Memory(_) = self.content {
            totals.in_memory -= self.len;
        }
    }
}

/// A finished [`Spool`], or a part of one. Clones share it.
#[derive(Clone)]
pub struct Spooled {
    spool: Arc<Spool>,
    range: Range<u64>,
}

impl Spooled {
    /// How many bytes there are.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The bytes, if they are in memory.
    pub fn in_memory(&self) -> Option<&[u8]> {
        self.spool.slice(&self.range)
    }

    /// Reads them from the start.
    pub fn reader(&self) -> impl Read + Send + use<> {
        Section::new(self.spool.clone(), self.range.clone())
    }

    /// All the bytes.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        read_back(self.reader())
    }

    /// Reads these ranges of the whole spool, one after another.
    pub(crate) fn reader_of(&self, ranges: Vec<Range<u64>>) -> impl Read + Send + use<> {
        Sections { section: Section::new(self.spool.clone(), 0..0), rest: ranges.into_iter() }
    }

    /// Takes the first `len` bytes off.
    pub(crate) fn split_off_start(&mut self, len: u64) -> Self {
        let start = self.range.start;
        self.range.start += len.min(self.size());
        Self { spool: self.spool.clone(), range: start..self.range.start }
    }

    /// The whole spool, for a worker to read.
    pub(crate) fn input(&self) -> io::Result<Input> {
        struct InMemory(Spooled);

        impl AsRef<[u8]> for InMemory {
            fn as_ref(&self) -> &[u8] {
                self.0.in_memory().unwrap_or_default()
            }
        }

        match &self.spool.content {
            Content::Memory(_) => Ok(Input::shared(InMemory(self.clone()))),
            Content::File(file) => Ok(lock(file).try_clone()?.into()),
        }
    }
}

impl std::fmt::Debug for Spooled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Spooled").field("size", &self.size()).finish()
    }
}

/// Reads part of a spool, with a cursor of its own.
pub(crate) struct Section<S> {
    spool: S,
    range: Range<u64>,
}

impl<S> Section<S> {
    pub fn new(spool: S, range: Range<u64>) -> Self {
        Self { spool, range }
    }
}

impl<S: Deref<Target = Spool>> Read for Section<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if let Content::File(file) = &self.spool.content {
            let mut file = lock(file);
            file.seek(SeekFrom::Start(self.range.start))?;
            (&*file).take(self.range.end - self.range.start).read(buffer)?
        } else {
            self.spool.slice(&self.range).unwrap_or_default().read(buffer)?
        };
        self.range.start += count as u64;
        Ok(count)
    }
}

struct Sections {
    section: Section<Arc<Spool>>,
    rest: std::vec::IntoIter<Range<u64>>,
}

impl Read for Sections {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.section.range.is_empty() {
            let Some(range) = self.rest.next() else { return Ok(0) };
            self.section.range = range;
        }
        self.section.read(buffer)
    }
}

pub(crate) fn read_back(mut reader: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(|why| Error::io("read the output back", why))?;
    Ok(bytes)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
