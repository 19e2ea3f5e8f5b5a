//! Withdrawing a job from another thread.

use std::sync::{Arc, Mutex, Weak};

use glovebox_protocol::{Error, ErrorKind};

use crate::lock;

/// Ends a wait early.
pub(crate) trait Interrupt: Send + Sync {
    fn interrupt(&self);
}

/// A switch that ends every job given it, whether queued or running. Clones share the switch.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    cancelled: bool,
    waits: Vec<Weak<dyn Interrupt>>,
}

impl Interrupt for Mutex<State> {
    fn interrupt(&self) {
        let mut state = lock(self);
        state.cancelled = true;
        state.waits.drain(..).filter_map(|wait| wait.upgrade()).for_each(|wait| wait.interrupt());
    }
}

impl Cancel {
    /// Kills the jobs' workers. Each job returns a `cancelled` error, as will any later one.
    pub fn cancel(&self) {
        self.0.interrupt();
    }

    /// A switch that is cancelled with this one, and can also be cancelled alone.
    #[must_use]
    pub fn child(&self) -> Self {
        let child = Self::default();
        self.watch(&child.0);
        if self.is_cancelled() {
            child.cancel();
        }
        child
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        lock(&self.0).cancelled
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::new(ErrorKind::Cancelled, "the job was cancelled")) } else { Ok(()) }
    }

    /// Has `wait` interrupted on a later cancellation. Call [`check`](Self::check) afterwards.
    pub(crate) fn watch(&self, wait: &Arc<impl Interrupt + 'static>) {
        let mut state = lock(&self.0);
        state.waits.retain(|wait| wait.strong_count() > 0);
        state.waits.push(Arc::downgrade(wait) as _);
    }
}

impl std::fmt::Debug for Cancel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}
