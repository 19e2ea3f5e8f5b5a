//! A job's permit to run: its place, its budget and its time.

use std::sync::Mutex;
use std::time::Duration;

use glovebox_protocol::{Budget, Error, Limit};

use crate::gate::Place;
use crate::{Broker, Cancel, Contract, Input, Session, lock, pool};

/// An admitted job. Its workers share its deadline and its [`Cancel`]; dropping it frees its place.
///
/// Time in which the whole host was stopped does not count towards the deadline.
pub struct Permit {
    broker: Broker,
    place: Place,
    pub(crate) budget: Budget,
    pub(crate) cancel: Cancel,
    starts: Mutex<Starts>,
}

/// When the job's two limits on time began to run, by the broker's clock.
#[derive(Clone, Copy)]
struct Starts {
    job: Duration,
    timeout: Duration,
}

impl Permit {
    pub(crate) fn new(broker: Broker, place: Place, budget: Budget, cancel: Cancel) -> Self {
        let now = broker.shared.clock.now();
        Self { broker, place, budget, cancel, starts: Mutex::new(Starts { job: now, timeout: now }) }
    }

    /// Gives a fresh worker of `T` its request and input.
    ///
    /// # Errors
    ///
    /// `limit` if the input is too large, `sandbox` if no worker can be confined.
    pub fn start<T: Contract>(&self, request: &T::Request, input: Input) -> Result<Session<'_, T>, Error> {
        let size = input.size()?;
        let max = self.budget.max_input;
        if size > max {
            return Err(Error::over(Limit::Input, format_args!("the input is {size} bytes, over the limit of {max}")));
        }
        self.start_on_own_input(request, input)
    }

    /// As [`start`](Self::start), for an input that an earlier stage of the job made, to which the budget's
    /// `max_input` does not apply.
    ///
    /// # Errors
    ///
    /// `sandbox` if no worker can be confined.
    pub fn start_on_own_input<T: Contract>(&self, request: &T::Request, input: Input) -> Result<Session<'_, T>, Error> {
        let size = input.size()?;
        let caps = pool::caps(&self.budget, &self.broker.shared.config.budget);
        let request = T::TASK_CODEC.encode(request)?;
        Session::start(self, self.broker.pool(T::task_name())?, caps, &request, input, size)
    }

    /// Starts the budget's `timeout` anew, for the next part of the job. Time that the last part left
    /// is not saved up, and the job still ends at the budget's `max_job_time`.
    pub fn renew(&self) {
        lock(&self.starts).timeout = self.now();
    }

    /// For a host that waits on the job's behalf.
    ///
    /// # Errors
    ///
    /// `cancelled`, or `limit` if the job is out of time.
    pub fn check(&self) -> Result<(), Error> {
        self.cancel.check()?;
        if self.time_left().is_zero() { Err(self.out_of_time()) } else { Ok(()) }
    }

    /// Takes time that the machine has lost off the job's account.
    pub(crate) fn excuse(&self, lost: Duration) {
        let mut starts = lock(&self.starts);
        starts.job += lost;
        starts.timeout += lost;
    }

    pub(crate) fn time_left(&self) -> Duration {
        let (timeout_ends, job_ends) = self.deadlines();
        timeout_ends.min(job_ends).saturating_sub(self.now())
    }

    /// The error that names the limit which ends first.
    pub(crate) fn out_of_time(&self) -> Error {
        let (timeout_ends, job_ends) = self.deadlines();
        let starts = *lock(&self.starts);
        let (what, time, limit) = match self.budget.max_job_time {
            Some(time) if job_ends < timeout_ends => ("the whole job", time, Limit::JobTime),
            _ if starts.timeout > starts.job => ("a part of the job", self.budget.timeout, Limit::Time),
            _ => ("the job", self.budget.timeout, Limit::Time),
        };
        Error::over(limit, format_args!("{what} took longer than the limit of {time:?}"))
    }

    fn deadlines(&self) -> (Duration, Duration) {
        let starts = *lock(&self.starts);
        (starts.timeout.saturating_add(self.budget.timeout), starts.job.saturating_add(self.budget.job_time()))
    }

    fn now(&self) -> Duration {
        self.broker.shared.clock.now()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.broker.shared.gate.leave(&self.place);
    }
}
