//! The operator's caps on a job.

use std::time::Duration;

use glovebox_protocol::Budget;

use crate::setting::{unknown, usage};
use crate::units::{parse_bytes, parse_count, parse_duration};
use crate::{Format, Operation, Result, Setting, SettingKind};

/// The most that one job may use, and which formats it may read. A request can only lower them.
///
/// ```
/// use glovebox::{Format, Limits};
///
/// let mut limits = Limits::default().accept([Format::Jpeg, Format::Png]).max_pixels(50_000_000);
/// limits.set("max-input", "20MiB")?;
/// assert_eq!(limits.max_input, 20 << 20);
/// # Ok::<(), glovebox::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of input: 256 MiB.
    pub max_input: u64,
    /// Pixels in a frame, in or out: 268 million.
    pub max_pixels: u64,
    /// Frames or pages: 10,000.
    pub max_frames: u32,
    /// Bytes of memory for each worker: 1 GiB.
    pub max_memory: u64,
    /// Bytes of output: 1 GiB.
    pub max_output: u64,
    /// Time for a job, or for each page of one that has several: 30 seconds.
    pub timeout: Duration,
    /// Time for all pages of a job together. `None`, the default, is ten times `timeout`.
    pub max_job_time: Option<Duration>,
    /// The input formats whose parsers may run: all.
    pub accept: Vec<Format>,
}

impl Default for Limits {
    fn default() -> Self {
        let Budget { max_input, max_memory, max_output, timeout, .. } = Budget::default();
        let accept = Format::ALL.to_vec();
        Self {
            max_input,
            max_pixels: 1 << 28,
            max_frames: 10_000,
            max_memory,
            max_output,
            timeout,
            max_job_time: None,
            accept,
        }
    }
}

type Parser = fn(Limits, &str) -> Result<Limits>;

const fn limit(name: &'static str, value_name: &'static str, help: &'static str) -> Setting {
    Setting { name, value_name, kind: SettingKind::Text, help, operations: Operation::ALL }
}

static TABLE: [(Setting, Parser); 8] = [
    (limit("max-input", "SIZE", "Largest input [default: 256MiB]"), |l, v| Ok(l.max_input(positive(parse_bytes(v)?)?))),
    (limit("max-pixels", "N", "Most pixels in a frame, in or out, such as 50M [default: 268435456]"), |l, v| {
        Ok(l.max_pixels(positive(parse_count(v)?)?))
    }),
    (limit("max-frames", "N", "Most frames or pages [default: 10000]"), |l, v| {
        Ok(l.max_frames(positive(parse_count(v)?)?.try_into().unwrap_or(u32::MAX)))
    }),
    (limit("max-memory", "SIZE", "Most memory for a worker [default: 1GiB]"), |l, v| {
        Ok(l.max_memory(positive(parse_bytes(v)?)?))
    }),
    (limit("max-output", "SIZE", "Most output from a job [default: 1GiB]"), |l, v| {
        Ok(l.max_output(positive(parse_bytes(v)?)?))
    }),
    (limit("timeout", "TIME", "Time for a job, or for each of its pages [default: 30s]"), |l, v| {
        Ok(l.timeout(positive(parse_duration(v)?)?))
    }),
    (limit("max-job-time", "TIME", "Time for all pages of a job together [default: ten times the timeout]"), |l, v| {
        Ok(l.max_job_time(positive(parse_duration(v)?)?))
    }),
    (limit("accept", "FORMATS", "The input formats to read, such as jpeg,png [default: all]"), |l, v| {
        let all = v.trim().eq_ignore_ascii_case("all");
        Ok(l.accept(if all { Format::ALL.to_vec() } else { v.split(',').map(str::parse).collect::<Result<_>>()? }))
    }),
];

fn positive<T: Default + PartialEq>(value: T) -> Result<T> {
    if value == T::default() { Err(usage("expected more than zero")) } else { Ok(value) }
}

impl Limits {
    /// The names that [`set`](Self::set) takes.
    pub fn settings() -> impl Iterator<Item = &'static Setting> + Clone {
        TABLE.iter().map(|(setting, _)| setting)
    }

    /// Sets a limit from text, by the name of its flag. Sizes and times take [units](crate::units).
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let found = TABLE.iter().find(|(setting, _)| setting.is_called(name));
        let (setting, parse) = found.ok_or_else(|| unknown("limit", name, Self::settings()))?;
        *self = parse(self.clone(), value).map_err(|why| setting.refuse(value, &why))?;
        Ok(())
    }

    /// Sets the largest input, in bytes.
    #[must_use]
    pub fn max_input(self, max_input: u64) -> Self {
        Self { max_input, ..self }
    }

    /// Sets the most pixels in a frame.
    #[must_use]
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Sets the most frames or pages.
    #[must_use]
    pub fn max_frames(self, max_frames: u32) -> Self {
        Self { max_frames, ..self }
    }

    /// Sets the most memory for a worker, in bytes.
    #[must_use]
    pub fn max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Sets the most output from a job, in bytes.
    #[must_use]
    pub fn max_output(self, max_output: u64) -> Self {
        Self { max_output, ..self }
    }

    /// Sets the time for a job, or for each page of one that has several.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the time for all pages of a job together.
    #[must_use]
    pub fn max_job_time(self, time: Duration) -> Self {
        Self { max_job_time: Some(time), ..self }
    }

    fn job_time(&self) -> Duration {
        self.max_job_time.unwrap_or(self.timeout.saturating_mul(10))
    }

    /// Sets the input formats whose parsers may run.
    #[must_use]
    pub fn accept(self, formats: impl IntoIterator<Item = Format>) -> Self {
        Self { accept: formats.into_iter().collect(), ..self }
    }

    /// The stricter of each pair.
    pub(crate) fn within(mut self, most: &Self) -> Self {
        self.accept.retain(|format| most.accept.contains(format));
        Self {
            max_input: self.max_input.min(most.max_input),
            max_pixels: self.max_pixels.min(most.max_pixels),
            max_frames: self.max_frames.min(most.max_frames),
            max_memory: self.max_memory.min(most.max_memory),
            max_output: self.max_output.min(most.max_output),
            timeout: self.timeout.min(most.timeout),
            max_job_time: Some(self.job_time().min(most.job_time())),
            accept: self.accept,
        }
    }

    /// The part that the broker enforces.
    pub(crate) fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        budget.max_input = self.max_input;
        budget.max_memory = self.max_memory;
        budget.max_output = self.max_output;
        budget.timeout = self.timeout;
        budget.max_job_time = Some(self.job_time());
        budget
    }
}
