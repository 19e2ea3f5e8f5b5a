//! What a consumer shows of the queue in `/metrics` and `/readyz`.

use std::sync::{Mutex, PoisonError};

use glovebox::Error;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use crate::Supervisor;

pub(super) struct Health {
    supervisor: Supervisor,
    deliveries: Family<[(&'static str, &'static str); 1], Counter>,
    backlog: Gauge,
    results_waiting: Gauge,
    troubles: Mutex<Troubles>,
}

/// The reasons not to be ready. They are kept apart, so that the end of one does not hide the other.
#[derive(Default)]
struct Troubles {
    pulling: Option<String>,
    full_store: Option<String>,
}

/// Counts a result that waits for room in JetStream, until it is dropped.
pub(super) struct WaitingResult<'a>(&'a Health);

impl Health {
    pub fn new(supervisor: &Supervisor) -> Self {
        let health = Self {
            supervisor: supervisor.clone(),
            deliveries: Family::default(),
            backlog: Gauge::default(),
            results_waiting: Gauge::default(),
            troubles: Mutex::default(),
        };
        supervisor.register("queue_deliveries", "Deliveries of jobs, by how they ended", health.deliveries.clone());
        supervisor.register("queue_backlog", "Jobs that no consumer has taken yet", health.backlog.clone());
        let help = "Results that wait for room in JetStream's store";
        supervisor.register("queue_results_waiting", help, health.results_waiting.clone());
        health
    }

    pub fn count_delivery(&self, ending: &'static str) {
        self.deliveries.get_or_create(&[("ending", ending)]).inc();
    }

    pub fn set_backlog(&self, jobs: u64) {
        self.backlog.set(jobs.try_into().unwrap_or(i64::MAX));
    }

    /// Records how the last request for a job went.
    pub fn set_pull_error(&self, error: Option<&Error>) {
        self.update(|troubles| troubles.pulling = error.map(Error::to_string));
    }

    pub fn result_waits(&self, error: &Error) -> WaitingResult<'_> {
        self.update(|troubles| {
            self.results_waiting.inc();
            troubles.full_store = Some(error.to_string());
        });
        WaitingResult(self)
    }

    fn update(&self, change: impl FnOnce(&mut Troubles)) {
        let mut troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut troubles);
        self.supervisor.set_trouble(troubles.pulling.as_ref().or(troubles.full_store.as_ref()).cloned());
    }
}

impl Drop for WaitingResult<'_> {
    fn drop(&mut self) {
        let health = self.0;
        health.update(|troubles| {
            health.results_waiting.dec();
            if health.results_waiting.get() == 0 {
                troubles.full_store = None;
            }
        });
    }
}
