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
        }
    }
}

/// The caps on one worker. Start from [`Budget::default`] and set the fields that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Bytes of input: 256 MiB.
    pub max_input: u64,
    /// Bytes of memory: 1 GiB.
    pub max_memory: u64,
    /// Bytes of streamed output: 1 GiB.
    pub max_output: u64,
    /// Messages from the worker: a million.
    pub max_messages: u64,
    /// Wall time: 30 seconds. The host can start it anew as a job delivers, up to `max_job_time`.
    pub timeout: Duration,
    /// Wall time and CPU time for the whole job. By default it is `timeout`.
    pub max_job_time: Option<Duration>,
}

impl Budget {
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
            max_messages: 1_000_000,
            timeout: Duration::from_secs(30),
            max_job_time: None,
        }
    }
}
