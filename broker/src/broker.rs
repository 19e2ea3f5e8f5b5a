//! The broker: one gate for all jobs, and one pool for each task.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use glovebox_protocol::control::Confinement;
use glovebox_protocol::{Budget, Error};

use crate::clock::Clock;
use crate::gate::Gate;
use crate::pool::Pool;
use crate::{Cancel, Config, Load, Permit, lock, os};

/// Admits jobs, and keeps fresh, confined workers for them. Clones share the pool.
///
/// Its processes end when the last clone is dropped, or when the host dies.
#[derive(Clone)]
pub struct Broker {
    pub(crate) shared: Arc<Shared>,
    client: Arc<str>,
}

pub(crate) struct Shared {
    pub config: Arc<Config>,
    pub gate: Gate,
    pub clock: Arc<Clock>,
    pools: Mutex<HashMap<String, Arc<Mutex<Pool>>>>,
}

impl Broker {
    /// A broker that starts each task's fork server on first use, or in [`prepare`](Self::prepare).
    ///
    /// # Errors
    ///
    /// `sandbox` on any system but Linux with glibc.
    pub fn with_config(config: Config) -> Result<Self, Error> {
        os::check()?;
        let gate = Gate::new(&config);
        let shared = Shared { config: Arc::new(config), gate, clock: Clock::start(), pools: Mutex::default() };
        Ok(Self { shared: Arc::new(shared), client: "".into() })
    }

    /// A clone whose jobs count as those of the client called `name`. Clients take turns, so that one
    /// with many jobs does not keep the others waiting. Jobs with no name count as one client's.
    #[must_use]
    pub fn for_client(&self, name: &str) -> Self {
        Self { shared: self.shared.clone(), client: name.into() }
    }

    /// Starts the fork servers of the named tasks now, side by side, so that a fault shows at
    /// start-up and the first job finds a warm worker. Returns the last one's layers.
    ///
    /// # Errors
    ///
    /// `sandbox` if the worker program is missing or wrong, or a required layer is.
    pub fn prepare(&self, tasks: &[&str]) -> Result<Confinement, Error> {
        let pools = tasks.iter().map(|task| self.pool(task)).collect::<Result<Vec<_>, _>>()?;
        let mut confinement = Confinement::default();
        for pool in pools {
            let mut pool = lock(&pool);
            confinement = pool.confinement()?;
            pool.refill();
        }
        Ok(confinement)
    }

    /// The budget of a job that sets none.
    pub fn budget(&self) -> Budget {
        self.shared.config.budget
    }

    /// Waits in the queue for a job that will drive up to `workers` workers at once, each within
    /// `budget`. The job's time starts when this returns.
    ///
    /// # Errors
    ///
    /// `busy` if the queue is full, `cancelled`, or `limit` if the memory budget can never hold it.
    pub fn admit(&self, budget: Budget, workers: u32, cancel: &Cancel) -> Result<Permit, Error> {
        let memory = budget.max_memory.saturating_mul(workers.into());
        let place = self.shared.gate.enter(&self.client, memory, cancel)?;
        Ok(Permit::new(self.clone(), place, budget, cancel.clone()))
    }

    /// As [`admit`](Self::admit), for a further part of a job that this client has running. It never waits, and
    /// takes no place that another job wants.
    pub fn admit_if_idle(&self, budget: Budget, workers: u32, cancel: &Cancel) -> Option<Permit> {
        let place = self.shared.gate.enter_if_idle(&self.client, budget.max_memory.saturating_mul(workers.into()))?;
        Some(Permit::new(self.clone(), place, budget, cancel.clone()))
    }

    /// How many jobs run and wait right now.
    pub fn load(&self) -> Load {
        self.shared.gate.load()
    }

    pub(crate) fn pool(&self, task: &str) -> Result<Arc<Mutex<Pool>>, Error> {
        let mut pools = lock(&self.shared.pools);
        if let Some(pool) = pools.get(task) {
            return Ok(pool.clone());
        }
        let pool = Arc::new(Mutex::new(Pool::new(task, self.shared.config.clone())?));
        pools.insert(task.to_owned(), pool.clone());
        Ok(pool)
    }
}

impl std::fmt::Debug for Broker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Broker").field("config", &self.shared.config).field("load", &self.load()).finish()
    }
}
