//! Why a worker's job ended without a result. What the kernel reports outranks what the worker says.

use crate::control::Status;
use crate::message::Refusal;
use crate::{Error, Failure};

/// Why there is no result. The broker puts it into words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The task gave up on its file or its request.
    GaveUp(Failure),
    /// The worker could not confine itself, for this reason. It has seen nothing of the job.
    Unconfined(String),
    /// The task panicked, with this message.
    Panicked(String),
    /// The worker reported that its filter refused a call, which had this path or an empty one.
    Refused(Refusal, String),
    /// The kernel reported an end other than a clean exit.
    Died(Status),
    /// The worker broke the protocol or went over a cap, or the host ended the job.
    Stopped(Error),
}

impl Verdict {
    /// Whether the worker's fork server may go on. Its workers share an address layout, and any other
    /// end could be a failed guess at that.
    pub fn is_ordinary(&self) -> bool {
        matches!(self, Self::GaveUp(_))
    }

    pub(super) fn broken_protocol(what: &str) -> Self {
        Self::Stopped(Error::broken_protocol(what))
    }

    /// For a worker whose channel closed before its last word.
    pub(super) fn of_silence(status: Status, within_frame: bool) -> Self {
        match status {
            Status::Exited(_) if within_frame => Self::broken_protocol("it stopped in the middle of a message"),
            Status::Exited(0) => Self::broken_protocol("it left without a reply"),
            _ => Self::Died(status),
        }
    }
}
