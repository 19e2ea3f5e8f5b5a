//! The async API: the blocking one on tokio's blocking pool, cancelled when its future is dropped.

use std::process::ExitStatus;

use glovebox_broker::outside::OnCancel;
use glovebox_broker::{Broker, Cancel};
use glovebox_protocol::{Error, ErrorKind};

use crate::{Command, Output};

/// With the `tokio` feature. Dropping one of these futures ends the program, or takes it out of the queue.
impl Command {
    /// As [`output`](Self::output).
    ///
    /// # Errors
    ///
    /// The same.
    pub async fn output_async(&self, broker: &Broker) -> Result<Output, Error> {
        self.in_thread(broker, Self::output).await
    }

    /// As [`status`](Self::status).
    ///
    /// # Errors
    ///
    /// The same.
    pub async fn status_async(&self, broker: &Broker) -> Result<ExitStatus, Error> {
        self.in_thread(broker, Self::status).await
    }

    async fn in_thread<T: Send + 'static>(
        &self,
        broker: &Broker,
        run: fn(&Self, &Broker) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The caller's switch may serve other jobs too, so a drop throws one of our own.
        let guard = CancelOnDrop(Cancel::default());
        let own = guard.0.clone();
        let _follow_the_callers = OnCancel::new(&self.cancel, move || own.cancel());
        let mut command = self.clone();
        command.cancel_by(&guard.0);
        let broker = broker.clone();
        let joined = tokio::task::spawn_blocking(move || run(&command, &broker)).await;
        joined.unwrap_or_else(|failure| match failure.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Err(Error::new(ErrorKind::Cancelled, "the runtime is shutting down")),
        })
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
