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
mod streams;
mod submit;

pub use consumer::Consumer;
pub use format::{JobError, JobResult, Status};
pub use plan::Plan;
pub use setup::Address;
pub use streams::Queue;
pub use submit::{Event, Submission};

use crate::Store;
use crate::terms::usage;
