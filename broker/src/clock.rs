//! The clock that jobs are timed by. It stands still while the host does.
//!
//! A host that was stopped, frozen or swapped out could not serve its workers. That time is not the
//! file's, so it must not fail the job.

use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crate::lock;

/// While the host runs, the clock is read at least this often.
pub(crate) const TICK: Duration = Duration::from_millis(200);
/// So of a longer gap between two readings, only this much counts.
const LONGEST_GAP: Duration = Duration::from_millis(400);

pub(crate) struct Clock(Mutex<Reading>);

struct Reading {
    taken: Instant,
    time: Duration,
}

impl Clock {
    pub fn start() -> Arc<Self> {
        let clock = Arc::new(Self(Mutex::new(Reading { taken: Instant::now(), time: Duration::ZERO })));
        let watched = Arc::downgrade(&clock);
        // A job reads the clock whenever it waits for its worker. This thread covers the time that it
        // spends in its caller's code, so a job still meets its deadline if none can be started.
        let _ = thread::Builder::new().stack_size(64 << 10).spawn(move || keep_ticking(&watched));
        clock
    }

    /// How long the host has run since the clock started.
    pub fn now(&self) -> Duration {
        let mut last = lock(&self.0);
        let taken = Instant::now();
        let time = last.time + taken.duration_since(last.taken).min(LONGEST_GAP);
        *last = Reading { taken, time };
        time
    }
}

fn keep_ticking(clock: &Weak<Clock>) {
    while clock.upgrade().map(|clock| clock.now()).is_some() {
        thread::sleep(TICK);
    }
}

/// The time that is left of a wait of `time` which starts now.
pub(crate) fn countdown(time: Duration) -> impl Fn() -> Duration {
    let start = Instant::now();
    move || time.saturating_sub(start.elapsed())
}
