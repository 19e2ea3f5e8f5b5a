//! How a queue divides the room in JetStream's store among its streams.
//!
//! A job leaves its stream only after its result is stored. So if the streams could fill the store,
//! the queue would stop for good. Their limits together therefore stay below the room that there is.

/// The most room that is divided, however large the store.
const MAX_BUDGET: u64 = 8 << 30;

/// The bytes that each stream holds now.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    pub jobs: u64,
    pub results: u64,
    pub parked: u64,
}

/// A `max_bytes` to ask the server for, and the least that will do if the server refuses it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub wanted: u64,
    pub least: u64,
}

/// Limits for the streams, given the bytes that the server lets them reserve.
pub(super) struct Sizing {
    pub room: u64,
    pub held: Held,
}

impl Held {
    /// The range in which to look for the room. Room beyond it would change no limit.
    pub fn room_to_find(self) -> Size {
        const SMALLEST_USEFUL: u64 = 32 << 10;
        // The results may have overfilled the store, and then it has less room than they take.
        let least = (self.results - self.results / 8).max(SMALLEST_USEFUL);
        Size { wanted: MAX_BUDGET + 2 * (self.jobs + self.results + self.parked), least }
    }
}

impl Sizing {
    /// The sizing that would have given the results this limit.
    pub fn from_results_limit(limit: u64, held: Held) -> Self {
        Self { room: limit.saturating_mul(4), held }
    }

    fn budget(&self) -> u64 {
        self.room.min(MAX_BUDGET)
    }

    /// The rest is for a message that has been stored while the one that it displaces is still there.
    fn usable(&self) -> u64 {
        self.room - self.room / 16
    }

    // The server enforces a new limit by dropping messages. So a limit for jobs is always above what
    // the stream holds, with a margin for those that arrive while it is being set.
    fn least_for_jobs(&self) -> u64 {
        self.held.jobs + self.budget() / 16
    }

    fn least_for_parked(&self) -> u64 {
        self.held.parked + self.budget() / 64
    }

    /// Less than the stream holds only if the queue has all but filled the store.
    pub fn results(&self) -> Size {
        let available = self.usable().saturating_sub(self.least_for_jobs() + self.least_for_parked());
        let share = (self.budget() / 4).max(self.held.results);
        let limit = share.min(available).max(self.budget() / 32);
        Size { wanted: limit, least: limit }
    }

    pub fn jobs(&self, results_limit: u64) -> Size {
        let available = self.usable().saturating_sub(results_limit + self.least_for_parked());
        let least = self.least_for_jobs();
        Size { wanted: (self.budget() / 4).min(available).max(least), least }
    }

    pub fn parked(&self, results_limit: u64, jobs_limit: u64) -> Size {
        let available = self.usable().saturating_sub(results_limit + jobs_limit);
        let least = self.least_for_parked();
        Size { wanted: (self.budget() / 16).min(available).max(least), least }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(room: u64, held: Held) -> [u64; 3] {
        let sizing = Sizing { room, held };
        let results = sizing.results().wanted;
        let jobs = sizing.jobs(results).wanted;
        [jobs, results, sizing.parked(results, jobs).wanted]
    }

    #[test]
    fn new_queue_in_a_large_store_gets_the_documented_limits() {
        let held = Held::default();
        assert_eq!(limits(held.room_to_find().wanted, held), [2 << 30, 2 << 30, 512 << 20]);
    }

    #[test]
    fn limits_drop_no_job_and_drop_results_only_from_a_store_that_is_nearly_full() {
        let room = 1_000_000;
        let amounts = || (0..=room).step_by(25_000);
        for jobs in amounts() {
            for results in amounts() {
                for parked in amounts() {
                    let [jobs_limit, results_limit, parked_limit] = limits(room, Held { jobs, results, parked });
                    assert!(jobs_limit > jobs && parked_limit > parked);
                    if jobs + results + parked <= 850_000 {
                        assert!(results_limit >= results);
                    }
                    if jobs + parked <= 825_000 {
                        assert!(jobs_limit + results_limit + parked_limit <= 937_500);
                    }
                }
            }
        }
    }
}
