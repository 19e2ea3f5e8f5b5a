//! The handle that a program keeps to run its tasks.

use std::sync::Arc;

use super::{Budget, Call, Cancel, Config, Confinement, Contract, Finished, Load, Permit};
use crate::spool::Ledger;
use crate::{Result, Spool, Upload};

/// Runs tasks in fresh, confined workers. Make one and clone it: clones share the pool. A program that also
/// converts uses [`Glovebox::broker`](crate::Glovebox::broker), so that one set of limits covers both.
///
/// Its processes end when the last clone is dropped, or when the host dies.
#[derive(Clone)]
pub struct Broker {
    pub(crate) core: glovebox_broker::Broker,
    pub(crate) ledger: Arc<Ledger>,
}

impl Broker {
    /// A broker with the default [`Config`].
    ///
    /// # Errors
    ///
    /// `sandbox` on any system but Linux with glibc.
    pub fn new() -> Result<Self> {
        Self::with_config(Config::default())
    }

    /// A broker that starts each task's fork server on first use, or in [`prepare`](Self::prepare).
    ///
    /// # Errors
    ///
    /// `sandbox` on any system but Linux with glibc.
    pub fn with_config(config: Config) -> Result<Self> {
        Self::with_spool_budget(config, u64::MAX)
    }

    pub(crate) fn with_spool_budget(config: Config, bytes: u64) -> Result<Self> {
        Ok(Self { core: glovebox_broker::Broker::with_config(config)?, ledger: Ledger::new(bytes) })
    }

    /// A clone whose jobs count as those of the client called `name`. Clients take turns, so that one
    /// with many jobs does not keep the others waiting. Jobs with no name count as one client's.
    #[must_use]
    pub fn for_client(&self, name: &str) -> Self {
        Self { core: self.core.for_client(name), ledger: self.ledger.clone() }
    }

    /// Starts the fork servers of the named tasks now, side by side, so that a fault shows at
    /// start-up and the first job finds a warm worker. Returns the last one's layers.
    ///
    /// # Errors
    ///
    /// `sandbox` if the worker program is missing or wrong, or a required layer is.
    pub fn prepare(&self, tasks: &[&str]) -> Result<Confinement> {
        self.core.prepare(tasks)
    }

    /// Runs `T` on `upload` in a fresh worker, and waits for its reply.
    ///
    /// # Errors
    ///
    /// The task's own failure, or whatever ended its worker. The broker stays usable.
    pub fn run<T: Contract>(&self, request: T::Request, upload: impl Into<Upload>) -> Result<Finished<T::Reply>> {
        self.call::<T>(request, upload).run()
    }

    /// As [`run`](Self::run), with the `tokio` feature. Dropping the future kills the worker, or takes the
    /// job out of the queue.
    #[cfg(feature = "tokio")]
    pub async fn run_async<T>(&self, request: T::Request, upload: impl Into<Upload>) -> Result<Finished<T::Reply>>
    where
        T: Contract<Request: Send, Reply: Send> + 'static,
    {
        self.call::<T>(request, upload).run_async().await
    }

    /// Like [`run`](Self::run), for a job that needs resources, streamed output, its own budget or
    /// cancellation.
    pub fn call<T: Contract>(&self, request: T::Request, upload: impl Into<Upload>) -> Call<T> {
        Call::new(self.clone(), request, upload.into())
    }

    /// Waits in the queue for a job that will drive up to `workers` workers at once, each within
    /// `budget`. The job's time starts when this returns.
    ///
    /// # Errors
    ///
    /// `busy` if the queue is full, `cancelled`, or `limit` if the memory budget can never hold it.
    pub fn admit(&self, budget: Budget, workers: u32, cancel: &Cancel) -> Result<Permit> {
        let _waiting = tracing::debug_span!("glovebox.queue").entered();
        self.core.admit(budget, workers, cancel)
    }

    /// The budget of a job that sets none.
    pub fn budget(&self) -> Budget {
        self.core.budget()
    }

    /// How many jobs run and wait right now.
    pub fn load(&self) -> Load {
        self.core.load()
    }

    pub(crate) fn new_spool(&self) -> Spool {
        Spool::new(&self.ledger)
    }
}

/// To the queue and the pools alone, which is what a [`Command`](crate::run::Command) takes.
impl std::ops::Deref for Broker {
    type Target = glovebox_broker::Broker;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl std::fmt::Debug for Broker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.core.fmt(f)
    }
}
