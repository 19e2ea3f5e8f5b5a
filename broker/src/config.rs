//! The operator's choices for a broker.

use std::path::PathBuf;

use glovebox_protocol::control::Severity;
use glovebox_protocol::{Budget, Layer, Layers};
use tracing::Level;

/// How a broker runs its workers.
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) worker_program: Option<PathBuf>,
    pub(crate) concurrency: Option<usize>,
    pub(crate) queue: usize,
    pub(crate) warm: usize,
    pub(crate) retire_after: u64,
    pub(crate) memory_budget: u64,
    pub(crate) required: Vec<Layer>,
    pub(crate) cgroup: Option<PathBuf>,
    pub(crate) budget: Budget,
    pub(crate) diagnostics: Option<Severity>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            worker_program: None,
            concurrency: None,
            queue: 256,
            warm: 2,
            retire_after: 1000,
            memory_budget: u64::MAX,
            required: Vec::new(),
            cgroup: None,
            budget: Budget::default(),
            diagnostics: None,
        }
    }
}

impl Config {
    /// The executable that workers run. By default: this one, for the tasks that it names in
    /// `worker_program!`; else `$GLOVEBOX_WORKER`; else a `glovebox` beside this one or on `$PATH`.
    pub fn worker_program(self, path: impl Into<PathBuf>) -> Self {
        Self { worker_program: Some(path.into()), ..self }
    }

    /// How many jobs run at once. By default, one for each core. One more may pass a client that has
    /// several: see `Broker::for_client`.
    pub fn concurrency(self, jobs: usize) -> Self {
        Self { concurrency: Some(jobs.max(1)), ..self }
    }

    /// How many more jobs may wait before the next is refused as `busy`. By default 256.
    pub fn queue(self, jobs: usize) -> Self {
        Self { queue: jobs, ..self }
    }

    /// How many confined workers wait for each task that has been used; by default 2. With 0 there
    /// is no spare fork server either, which suits a program that does one job.
    pub fn warm(self, workers: usize) -> Self {
        Self { warm: workers, ..self }
    }

    /// How many workers a fork server makes before another, with a new address layout, takes over.
    /// By default 1,000; 1 gives every file a layout of its own.
    pub fn retire_after(self, workers: u64) -> Self {
        Self { retire_after: workers.max(1), ..self }
    }

    /// The most that the memory limits of all running workers may add up to. Jobs wait for room.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self { memory_budget: bytes, ..self }
    }

    /// Layers without which no worker may run, besides seccomp, `no_new_privs` and rlimits.
    pub fn require(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.required.extend(layers);
        self
    }

    /// A delegated cgroup v2 folder. Workers run in a child of it, under its memory, CPU and pids
    /// caps. Giving one makes the layer required.
    pub fn cgroup(self, folder: impl Into<PathBuf>) -> Self {
        Self { cgroup: Some(folder.into()), ..self }.require([Layer::Cgroup])
    }

    /// The budget of a job that sets none, and the one that warm workers are made for.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Logs what workers print, and their `tracing` events and `log` records down to `level`, in the span of
    /// their job and with the target `glovebox::worker`. By default all that goes nowhere.
    ///
    /// The lines are capped and escaped, but an upload can choose them, and they may quote it.
    pub fn diagnostics(self, level: Level) -> Self {
        Self { diagnostics: Some(glovebox_worker::severity_of(level)), ..self }
    }

    /// Returns the required layers and requires them no more, so that `doctor` can try the others.
    #[doc(hidden)]
    pub fn waive_required(&mut self) -> Layers {
        self.required.drain(..).collect()
    }
}
