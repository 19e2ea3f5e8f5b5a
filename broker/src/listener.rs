//! Hears what a worker prints, and logs it in the span of the job.
//!
//! It has a thread of its own, so that a worker never waits to print while the host waits for something else.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use glovebox_protocol::Error;
use glovebox_protocol::control::Severity;
use glovebox_protocol::monitor::Journal;
use tracing::{Dispatch, Span};

use crate::os::Socket;
use crate::sandbox_error;

const TARGET: &str = "glovebox::worker";

/// Dropping this logs what the worker has printed by then, even if it has crashed.
pub(crate) struct Listener {
    socket: Arc<Socket>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start(socket: Socket) -> Result<Self, Error> {
        let socket = Arc::new(socket);
        let heard = socket.clone();
        let subscriber = tracing::dispatcher::get_default(Dispatch::clone);
        let span = Span::current();
        let work = move || tracing::dispatcher::with_default(&subscriber, || span.in_scope(|| listen(&heard)));
        match thread::Builder::new().spawn(work) {
            Ok(thread) => Ok(Self { socket, thread: Some(thread) }),
            Err(why) => Err(sandbox_error(format_args!("cannot start a thread for diagnostics: {why}"))),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // Bytes that have come can still be read, and no more can be sent.
        self.socket.shut_down();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn listen(socket: &Socket) {
    let mut journal = Journal::default();
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = socket.receive(&mut buffer, &|| Duration::MAX) {
        journal.take(buffer.get(..count).unwrap_or_default(), log);
    }
    journal.end_line(log);
}

fn log(severity: Severity, line: &str) {
    match severity {
        Severity::Error => tracing::error!(target: TARGET, "{line}"),
        Severity::Warn => tracing::warn!(target: TARGET, "{line}"),
        Severity::Info => tracing::info!(target: TARGET, "{line}"),
        Severity::Debug => tracing::debug!(target: TARGET, "{line}"),
        Severity::Trace => tracing::trace!(target: TARGET, "{line}"),
    }
}
