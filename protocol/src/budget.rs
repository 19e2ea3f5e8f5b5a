//! What one worker may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// One of the operator's limits, as named in a `limit` error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes of input.
    Input,
    /// Pixels in a frame.
    Pixels,
    /// Frames or pages.
    Frames,
    /// A worker's memory.
    Memory,
    /// Bytes of output.
    Output,
    /// The time for a job, or for one page of it.
    Time,
    /// The time for all pages of a job together.
    JobTime,
    /// A task's named outputs.
    Files,
}

impl Limit {
    /// The name of the field and of the builder that set it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "max_input",
            Self::Pixels => "max_pixels",
            Self::Frames => "max_frames",
            Self::Memory => "max_memory",
            Self::Output => "max_output",
            Self::Time => "timeout",
            Self::JobTime => "max_job_time",
            Self::Files => "max_files",
        }
    }
}

/// The caps on one worker. Start from [`Budget::default`] and set those that differ:
/// `Budget::default().max_memory(64 << 20)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Bytes of input: 256 MiB.
    pub max_input: u64,
    /// Bytes of memory: 1 GiB.
    pub max_memory: u64,
    /// Bytes of streamed output, named files included: 1 GiB.
    pub max_output: u64,
    /// Named files, and the folders in their names: 10,000.
    pub max_files: u64,
    /// Messages from the worker: a million.
    pub max_messages: u64,
    /// Wall time: 30 seconds. The host can start it anew as a job delivers, up to `max_job_time`.
    pub timeout: Duration,
    /// Wall time and CPU time for the whole job. By default it is `timeout`.
    pub max_job_time: Option<Duration>,
}

impl Budget {
    /// Sets [`max_input`](field@Self::max_input).
    #[must_use]
    pub fn max_input(self, bytes: u64) -> Self {
        Self { max_input: bytes, ..self }
    }

    /// Sets [`max_memory`](field@Self::max_memory).
    #[must_use]
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: bytes, ..self }
    }

    /// Sets [`max_output`](field@Self::max_output).
    #[must_use]
    pub fn max_output(self, bytes: u64) -> Self {
        Self { max_output: bytes, ..self }
    }

    /// Sets [`max_files`](field@Self::max_files).
    #[must_use]
    pub fn max_files(self, count: u64) -> Self {
        Self { max_files: count, ..self }
    }

    /// Sets [`max_messages`](field@Self::max_messages).
    #[must_use]
    pub fn max_messages(self, count: u64) -> Self {
        Self { max_messages: count, ..self }
    }

    /// Sets [`timeout`](field@Self::timeout).
    #[must_use]
    pub fn timeout(self, time: Duration) -> Self {
        Self { timeout: time, ..self }
    }

    /// Sets [`max_job_time`](field@Self::max_job_time).
    #[must_use]
    pub fn max_job_time(self, time: Duration) -> Self {
        Self { max_job_time: Some(time), ..self }
    }

    /// The time after which the job ends, however much it delivers.
    pub fn job_time(&self) -> Duration {
        self.max_job_time.unwrap_or(self.timeout)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            max_input: 256 << 20,
            max_memory: 1 << 30,
            max_output: 1 << 30,
            max_files: 10_000,
            max_messages: 1_000_000,
            timeout: Duration::from_secs(30),
            max_job_time: None,
        }
    }
}
