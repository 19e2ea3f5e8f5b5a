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

/// One limit, and how to read and show it as text.
struct Row {
    setting: Setting,
    read: fn(Limits, &str) -> Result<Limits>,
    show: fn(&Limits) -> String,
}

const fn limit(name: &'static str, value_name: &'static str, help: &'static str) -> Setting {
    Setting { name, value_name, kind: SettingKind::Text, help, varies: false, operations: Operation::ALL }
}

static TABLE: [Row; 8] = [
    Row {
        setting: limit("max-input", "SIZE", "Largest input (default: 256MiB)"),
        read: |limits, text| Ok(limits.max_input(positive(parse_bytes(text)?)?)),
        show: |limits| limits.max_input.to_string(),
    },
    Row {
        setting: limit("max-pixels", "N", "Most pixels in a frame, in or out, such as 50M (default: 268435456)"),
        read: |limits, text| Ok(limits.max_pixels(positive(parse_count(text)?)?)),
        show: |limits| limits.max_pixels.to_string(),
    },
    Row {
        setting: limit("max-frames", "N", "Most frames or pages (default: 10000)"),
        read: |limits, text| Ok(limits.max_frames(positive(parse_count(text)?)?.try_into().unwrap_or(u32::MAX))),
        show: |limits| limits.max_frames.to_string(),
    },
    Row {
        setting: limit("max-memory", "SIZE", "Most memory for a worker (default: 1GiB)"),
        read: |limits, text| Ok(limits.max_memory(positive(parse_bytes(text)?)?)),
        show: |limits| limits.max_memory.to_string(),
    },
    Row {
        setting: limit("max-output", "SIZE", "Most output from a job (default: 1GiB)"),
        read: |limits, text| Ok(limits.max_output(positive(parse_bytes(text)?)?)),
        show: |limits| limits.max_output.to_string(),
    },
    Row {
        setting: limit("timeout", "TIME", "Time for a job, or for each of its pages (default: 30s)"),
        read: |limits, text| Ok(limits.timeout(positive(parse_duration(text)?)?)),
        show: |limits| limits.timeout.as_secs_f64().to_string(),
    },
    Row {
        setting: limit("max-job-time", "TIME", "Time for all pages of a job together (default: ten times the timeout)"),
        read: |limits, text| Ok(limits.max_job_time(positive(parse_duration(text)?)?)),
        show: |limits| limits.max_job_time.map(|time| time.as_secs_f64().to_string()).unwrap_or_default(),
    },
    Row {
        setting: limit("accept", "FORMATS", "The input formats to read, such as jpeg,png (default: all)"),
        read: |limits, text| Ok(limits.accept(parse_formats(text)?)),
        show: |limits| limits.accept.iter().map(|format| format.name()).collect::<Vec<_>>().join(","),
    },
];

fn parse_formats(text: &str) -> Result<Vec<Format>> {
    if text.trim().eq_ignore_ascii_case("all") {
        Ok(Format::ALL.to_vec())
    } else {
        text.split(',').map(str::parse).collect()
    }
}

fn positive<T: Default + PartialEq>(value: T) -> Result<T> {
    if value == T::default() { Err(usage("expected more than zero")) } else { Ok(value) }
}

impl Limits {
    /// The names that [`set`](Self::set) takes.
    pub fn settings() -> impl Iterator<Item = &'static Setting> + Clone {
        TABLE.iter().map(|row| &row.setting)
    }

    /// Sets a limit from text, by the name of its flag. Sizes and times take [units](crate::units).
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let found = TABLE.iter().find(|row| row.setting.is_called(name));
        let row = found.ok_or_else(|| unknown("limit", name, Self::settings()))?;
        *self = (row.read)(self.clone(), value).map_err(|why| row.setting.refuse(value, &why))?;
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

/// The limits that one request sets. Those that it leaves alone are at their greatest.
#[derive(Clone, PartialEq)]
pub(crate) struct Lowered(Limits);

impl Default for Lowered {
    fn default() -> Self {
        Self(Limits {
            max_input: u64::MAX,
            max_pixels: u64::MAX,
            max_frames: u32::MAX,
            max_memory: u64::MAX,
            max_output: u64::MAX,
            timeout: Duration::MAX,
            max_job_time: None,
            accept: Format::ALL.to_vec(),
        })
    }
}

impl Lowered {
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.0.set(name, value)
    }

    /// Sets those of `limits` that are not the defaults.
    pub fn take_changes(&mut self, limits: &Limits) {
        fn take<T: Clone + PartialEq>(own: &mut T, given: &T, usual: &T) {
            if given != usual {
                *own = given.clone();
            }
        }
        let own = &mut self.0;
        let usual = Limits::default();
        take(&mut own.max_input, &limits.max_input, &usual.max_input);
        take(&mut own.max_pixels, &limits.max_pixels, &usual.max_pixels);
        take(&mut own.max_frames, &limits.max_frames, &usual.max_frames);
        take(&mut own.max_memory, &limits.max_memory, &usual.max_memory);
        take(&mut own.max_output, &limits.max_output, &usual.max_output);
        take(&mut own.timeout, &limits.timeout, &usual.timeout);
        take(&mut own.max_job_time, &limits.max_job_time, &usual.max_job_time);
        take(&mut own.accept, &limits.accept, &usual.accept);
    }

    /// The name and the value of each limit that is set.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let unset = Self::default();
        if *self == unset {
            return Vec::new();
        }
        let set = TABLE.iter().filter(|row| (row.show)(&self.0) != (row.show)(&unset.0));
        set.map(|row| (row.setting.name, (row.show)(&self.0))).collect()
    }

    /// The stricter of these limits and the operator's. Builders check nothing, so each is first held
    /// to the rules for its text.
    pub fn within(&self, most: &Limits) -> Result<Limits> {
        for (name, value) in self.pairs() {
            Limits::default().set(name, &value)?;
        }
        let own = &self.0;
        let mut limits = Limits {
            max_input: own.max_input.min(most.max_input),
            max_pixels: own.max_pixels.min(most.max_pixels),
            max_frames: own.max_frames.min(most.max_frames),
            max_memory: own.max_memory.min(most.max_memory),
            max_output: own.max_output.min(most.max_output),
            timeout: own.timeout.min(most.timeout),
            max_job_time: own.max_job_time.or(most.max_job_time),
            accept: own.accept.iter().copied().filter(|format| most.accept.contains(format)).collect(),
        };
        limits.max_job_time = Some(limits.job_time().min(most.job_time()));
        Ok(limits)
    }
}
