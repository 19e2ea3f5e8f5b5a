//! The fonts that the operator grants to decoders, on the host's side.
//!
//! The host lists files and serves bytes. A worker that sees no upload reads the fonts, once, when a job
//! first asks for their index. A decoder picks from that index, and may read only files that are in it.

mod folders;
#[cfg(test)]
mod tests;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};
use std::time::Duration;

use glovebox_broker::{Event, Input, Permit, Resources};
use glovebox_media::{FontResource, IndexPart};
use glovebox_protocol::{Error, ErrorKind};

use crate::contracts::IndexFonts;

/// Files to a worker, well within the broker's limits on resources and messages.
const BATCH: u32 = 2048;
/// For the entries of one batch, whatever the job's own limit on output.
const MAX_ENTRY_BYTES: u64 = 64 << 20;

/// The granted fonts, shared by all jobs.
pub(crate) struct Fonts {
    folders: Vec<PathBuf>,
    files: OnceLock<Vec<PathBuf>>,
    /// Held while a job reads font files, which can take seconds.
    draft: Mutex<Draft>,
    /// Set once every file has been read.
    index: OnceLock<Index>,
}

/// The index, as far as it has come.
#[derive(Default)]
struct Draft {
    entries: Vec<Entry>,
    /// The number of the first file that is still to be read.
    next: u32,
}

/// A piece from an indexing worker.
struct Entry {
    file: u32,
    part: IndexPart,
    bytes: Vec<u8>,
}

struct Index {
    faces: Input,
    coverage: Input,
    /// The files that proved to be fonts.
    files: BTreeSet<u32>,
}

impl Index {
    fn of(entries: &[Entry]) -> Self {
        let join = |part: IndexPart| {
            let pieces = entries.iter().filter(|entry| entry.part == part).map(|entry| entry.bytes.as_slice());
            Input::from(pieces.collect::<Vec<_>>().concat())
        };
        let files = entries.iter().map(|entry| entry.file).collect();
        Self { faces: join(IndexPart::Faces), coverage: join(IndexPart::Coverage), files }
    }
}

impl Fonts {
    /// Grants the fonts under `folders`, or with `None` the system's. Nothing is read yet.
    pub fn new(folders: Option<Vec<PathBuf>>) -> Result<Self, Error> {
        if let Some(missing) = folders.iter().flatten().find(|folder| !folder.is_dir()) {
            let message = format_args!("the font folder {} is not a folder", missing.display());
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let folders = folders.unwrap_or_else(|| folders::SYSTEM.map(PathBuf::from).into());
        Ok(Self { folders, files: OnceLock::new(), draft: Mutex::default(), index: OnceLock::new() })
    }

    /// What to grant a decoder that runs under `permit`.
    pub fn for_job<'a>(&'a self, permit: &'a Permit) -> Grant<'a> {
        Grant { fonts: self, permit, unfinished: OnceCell::new() }
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| folders::list(&self.folders))
    }

    fn open(&self, number: u32) -> Option<Input> {
        File::open(self.files().get(number as usize)?).ok().map(Input::from)
    }

    /// Waits for the job that is reading fonts, but not past the end of the job that asks.
    fn lock_draft(&self, permit: &Permit) -> Option<MutexGuard<'_, Draft>> {
        loop {
            match self.draft.try_lock() {
                Ok(draft) => return Some(draft),
                Err(TryLockError::Poisoned(draft)) => return Some(draft.into_inner()),
                Err(TryLockError::WouldBlock) => permit.check().ok()?,
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Reads the files that no earlier job got to.
    fn complete(&self, draft: &mut Draft, permit: &Permit) {
        let count = u32::try_from(self.files().len()).unwrap_or(u32::MAX);
        while draft.next < count {
            let end = draft.next.saturating_add(BATCH).min(count);
            let batch = Batch { fonts: self, first: draft.next, end, reading: Cell::new(None) };
            let Err(error) = batch.read(permit, &mut draft.entries) else {
                draft.next = end;
                continue;
            };
            let Some(file) = batch.reading.get() else { return warn_unfinished(&error) };
            draft.entries.retain(|entry| entry.file != file);
            // A job's low limits or its cancellation must not cost later jobs a font.
            if !matches!(error.kind(), ErrorKind::Crash | ErrorKind::Violation | ErrorKind::Io) {
                draft.next = file;
                return warn_unfinished(&error);
            }
            tracing::warn!(font = ?self.files().get(file as usize), %error, "a font cannot be read and is left out");
            draft.next = file + 1;
        }
        self.index.get_or_init(|| Index::of(&std::mem::take(&mut draft.entries)));
    }
}

fn warn_unfinished(error: &Error) {
    tracing::warn!(%error, "the font index is unfinished; the next job that needs a font goes on with it");
}

/// One indexing worker's files, which it may open in order, once each.
struct Batch<'a> {
    fonts: &'a Fonts,
    first: u32,
    end: u32,
    /// The file opened last: faces belong to it, and so does the blame if the worker dies.
    reading: Cell<Option<u32>>,
}

impl Batch<'_> {
    fn read(&self, permit: &Permit, entries: &mut Vec<Entry>) -> Result<(), Error> {
        let mut session = permit.start::<IndexFonts>(&(self.first..self.end), Input::empty())?;
        session.grant(self);
        session.allow_output(MAX_ENTRY_BYTES);
        loop {
            match (session.next_event()?, self.reading.get()) {
                (Event::Piece(piece), Some(file)) => {
                    entries.push(Entry { file, part: piece.note()?, bytes: piece.data().to_vec() })
                }
                (Event::Done, _) => return session.finish().map(drop),
                _ => return Err(Error::broken_protocol("the font index has an entry for no file")),
            }
        }
    }
}

impl Resources for Batch<'_> {
    fn open(&self, name: &str) -> Option<Input> {
        let due = self.reading.get().map_or(self.first, |file| file + 1);
        if FontResource::named(name)? != FontResource::File(due) || due >= self.end {
            return None;
        }
        self.reading.set(Some(due));
        self.fonts.open(due)
    }
}

/// The fonts as one decoder sees them: the index, and the files that are in it.
pub(crate) struct Grant<'a> {
    fonts: &'a Fonts,
    permit: &'a Permit,
    /// What there was of the index after this job's one try at completing it. The job keeps to that, so
    /// that the two parts match.
    unfinished: OnceCell<Index>,
}

impl Grant<'_> {
    fn index(&self) -> Option<&Index> {
        if let Some(index) = self.unfinished.get().or(self.fonts.index.get()) {
            return Some(index);
        }
        let mut draft = self.fonts.lock_draft(self.permit)?;
        self.fonts.complete(&mut draft, self.permit);
        match self.fonts.index.get() {
            Some(index) => Some(index),
            None => Some(self.unfinished.get_or_init(|| Index::of(&draft.entries))),
        }
    }
}

impl Resources for Grant<'_> {
    fn open(&self, name: &str) -> Option<Input> {
        let resource = FontResource::named(name)?;
        let index = self.index()?;
        match resource {
            FontResource::Index(IndexPart::Faces) => Some(index.faces.clone()),
            FontResource::Index(IndexPart::Coverage) => Some(index.coverage.clone()),
            FontResource::File(number) => index.files.get(&number).and_then(|_| self.fonts.open(number)),
        }
    }
}
