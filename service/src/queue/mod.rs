//! Jobs on NATS JetStream, files in S3: spreads a backfill or a burst over many machines.
//!
//! All of this runs in the host. Files pass through it unread, on their way to and from workers.

mod attempt;
mod consumer;
mod format;
mod health;
mod nats;
mod plan;
mod setup;
mod sizing;
mod store;
mod streams;
mod submit;

pub use consumer::Consumer;
pub use format::{JobError, JobResult, Status};
pub use plan::Plan;
pub use setup::Address;
pub use store::Store;
pub use streams::Queue;
pub use submit::{Event, Submission};

use std::fmt::Display;

use glovebox::{Error, ErrorKind};

fn usage(message: impl Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// An environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Makes ring the TLS provider of both clients. A second call changes nothing.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is a large C build")]
fn choose_tls_provider() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
