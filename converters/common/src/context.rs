//! What a decoder has to work with: its input, its limits and its warnings.

use std::io::BufRead;
use std::sync::{Arc, Mutex, PoisonError};

use glovebox_media::{Format, Opening, Removed, Warning, WarningKind};
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::{Job, Reader};

/// Enough to show each sort of trouble, however often a file repeats it.
const MAX_WARNINGS: usize = 32;

/// The job as a decoder sees it. Clones share one list of warnings.
#[derive(Clone)]
pub struct Context {
    pub job: Job,
    pub opening: Opening,
    warnings: Arc<Mutex<Vec<Warning>>>,
    removed: Arc<Mutex<Vec<Removed>>>,
    /// It has read ahead, so that its clones need not ask for the headers again.
    start: Arc<Reader>,
}

impl Context {
    pub fn new(job: Job, opening: Opening) -> Result<Self, Failure> {
        let mut start = job.input();
        start.fill_buf()?;
        Ok(Self { job, opening, warnings: Arc::default(), removed: Arc::default(), start: Arc::new(start) })
    }

    /// The context for a file inside this one, such as a photo in an SVG.
    pub fn embedded(&self, file: Vec<u8>) -> Self {
        Self { start: Arc::new(self.start.with_bytes(file)), ..self.clone() }
    }

    /// The context for one of the operator's files, whatever its format. Its warnings are not the job's.
    pub fn of_resource(&self, name: &str) -> Result<Self, Failure> {
        let start = self.job.resource(name).ok_or_else(|| Failure::usage("it was not granted"))?;
        let opening =
            Opening { accept: Format::ALL.to_vec(), password: None, allow_partial: false, ..self.opening.clone() };
        Ok(Self { opening, start: Arc::new(start), ..self.aside() })
    }

    /// The context for a reading whose warnings another will repeat.
    pub fn aside(&self) -> Self {
        Self { warnings: Arc::default(), removed: Arc::default(), ..self.clone() }
    }

    /// A new reader at the start of the input.
    pub fn input(&self) -> Reader {
        Reader::clone(&self.start)
    }

    /// Adds a warning, unless it has been given already.
    pub fn warn(&self, kind: WarningKind, message: &str) {
        let warning = Warning::new(kind, message);
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        // A flood of one kind must not crowd out the first of another.
        let has_room = warnings.len() < MAX_WARNINGS || warnings.iter().all(|other| other.kind != kind);
        if has_room && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Notes that the output lacks something that the document has.
    pub fn note_removed(&self, what: Removed) {
        let mut removed = self.removed.lock().unwrap_or_else(PoisonError::into_inner);
        if !removed.contains(&what) {
            removed.push(what);
        }
    }

    pub fn removed(&self) -> Vec<Removed> {
        self.removed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Refuses an empty or oversized picture. Call it before allocating by a size from the file.
    pub fn check_size(&self, width: u32, height: u32) -> Result<(), Failure> {
        let (pixels, max) = (u64::from(width) * u64::from(height), self.opening.max_pixels);
        if pixels == 0 {
            return Err(Failure::corrupt(format_args!("the picture is {width}x{height}: it has no pixels")));
        }
        if pixels > max {
            let what = format_args!("the picture is {width}x{height}, {pixels} pixels, over the limit of {max}");
            return Err(Failure::over(Limit::Pixels, what));
        }
        Ok(())
    }
}
