//! The fonts that the operator grants to decoders, on the host's side.
//!
//! The host lists files and compares names. It parses no font: a worker that sees no upload does
//! that, once, when a job first asks for one. A decoder then reads only files that proved to be fonts.

mod families;
mod folders;
mod matching;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};
use std::time::Duration;

use glovebox_broker::{Event, Input, Permit, Resources};
use glovebox_protocol::media::{FONT_FILE, FontQuery, INDEX_FONTS};
use glovebox_protocol::{Error, ErrorKind, codec};

use self::matching::Face;

/// Files to a worker, well within the broker's limits on resources and messages.
const BATCH: u32 = 2048;
/// For the entries of one batch, whatever the job's own limit on output.
const MAX_ENTRY_BYTES: u64 = 64 << 20;

/// The granted fonts, shared by all jobs.
pub(crate) struct Fonts {
    folders: Vec<PathBuf>,
    files: OnceLock<Vec<PathBuf>>,
    /// Held while a job reads font files, which can take seconds.
    index: Mutex<Index>,
    /// The index, once it is whole.
    faces: OnceLock<Vec<Face>>,
}

#[derive(Default)]
struct Index {
    faces: Vec<Face>,
    /// The number of the first file that is still to be read.
    next: u32,
}

impl Fonts {
    /// Grants the fonts under `folders`, or with `None` the system's. Nothing is read yet.
    pub fn new(folders: Option<Vec<PathBuf>>) -> Result<Self, Error> {
        if let Some(missing) = folders.iter().flatten().find(|folder| !folder.is_dir()) {
            let message = format_args!("the font folder {} is not a folder", missing.display());
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let folders = folders.unwrap_or_else(|| folders::SYSTEM.map(PathBuf::from).into());
        Ok(Self { folders, files: OnceLock::new(), index: Mutex::default(), faces: OnceLock::new() })
    }

    /// What to grant a decoder that runs under `permit`.
    pub fn for_job<'a>(&'a self, permit: &'a Permit) -> Grant<'a> {
        Grant { fonts: self, permit, tried: Cell::new(false) }
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| folders::list(&self.folders))
    }

    fn open(&self, number: u32) -> Option<Input> {
        File::open(self.files().get(number as usize)?).ok().map(Input::from)
    }

    /// Waits for the job that is reading fonts, but not past the end of the job that asks.
    fn lock_index(&self, permit: &Permit) -> Option<MutexGuard<'_, Index>> {
        loop {
            match self.index.try_lock() {
                Ok(index) => return Some(index),
                Err(TryLockError::Poisoned(index)) => return Some(index.into_inner()),
                Err(TryLockError::WouldBlock) => permit.check().ok()?,
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Reads the files that no earlier job got to.
    fn complete(&self, index: &mut Index, permit: &Permit) {
        let count = u32::try_from(self.files().len()).unwrap_or(u32::MAX);
        while index.next < count {
            let end = index.next.saturating_add(BATCH).min(count);
            let batch = Batch { fonts: self, first: index.next, end, reading: Cell::new(None) };
            let Err(error) = batch.read(permit, &mut index.faces) else {
                index.next = end;
                continue;
            };
            let Some(file) = batch.reading.get() else { return warn_unfinished(&error) };
            index.faces.retain(|face| face.file != file);
            // A job's low limits or its cancellation must not cost later jobs a font.
            if !matches!(error.kind(), ErrorKind::Crash | ErrorKind::Violation | ErrorKind::Io) {
                index.next = file;
                return warn_unfinished(&error);
            }
            tracing::warn!(font = ?self.files().get(file as usize), %error, "a font cannot be read and is left out");
            index.next = file + 1;
        }
        self.faces.get_or_init(|| std::mem::take(&mut index.faces));
    }
}

fn warn_unfinished(error: &Error) {
    tracing::warn!(%error, "the font index is unfinished; the next job that needs a font goes on with it");
}

/// The number of the font file that a resource's name stands for.
fn file_number(name: &str) -> Option<u32> {
    name.strip_prefix(FONT_FILE)?.parse().ok()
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
    fn read(&self, permit: &Permit, faces: &mut Vec<Face>) -> Result<(), Error> {
        let mut session = permit.start(INDEX_FONTS, &(self.first..self.end), Input::empty())?;
        session.grant(self);
        session.allow_output(MAX_ENTRY_BYTES);
        loop {
            match (session.next_event()?, self.reading.get()) {
                (Event::Piece(piece), Some(file)) => faces.push(Face::new(file, piece.note()?)),
                (Event::Done, _) => return session.finish::<()>().map(drop),
                _ => return Err(Error::broken_protocol("the font index has an entry for no file")),
            }
        }
    }
}

impl Resources for Batch<'_> {
    fn open(&self, name: &str) -> Option<Input> {
        let due = self.reading.get().map_or(self.first, |file| file + 1);
        let number = file_number(name).filter(|&number| number == due && number < self.end)?;
        self.reading.set(Some(number));
        self.fonts.open(number)
    }
}

/// The fonts as one decoder sees them: answers to its queries, and the files that those name.
pub(crate) struct Grant<'a> {
    fonts: &'a Fonts,
    permit: &'a Permit,
    /// Whether this job has had its one try at completing the index.
    tried: Cell<bool>,
}

impl Resources for Grant<'_> {
    fn open(&self, name: &str) -> Option<Input> {
        if let Some(faces) = self.fonts.faces.get() {
            return self.answer(faces, name);
        }
        let mut index = self.fonts.lock_index(self.permit)?;
        if !self.tried.replace(true) {
            self.fonts.complete(&mut index, self.permit);
        }
        self.answer(self.fonts.faces.get().unwrap_or(&index.faces), name)
    }
}

impl Grant<'_> {
    fn answer(&self, faces: &[Face], name: &str) -> Option<Input> {
        if let Some(number) = file_number(name) {
            return faces.iter().find(|face| face.file == number).and_then(|_| self.fonts.open(number));
        }
        let query = FontQuery::from_resource(name)?;
        codec::encode(&matching::best(faces, &query)?).ok().map(Input::from)
    }
}
