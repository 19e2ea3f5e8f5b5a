//! What a worker and the broker say to each other, and the table of when a worker may say it.

use serde::{Deserialize, Serialize};

use crate::{Error, Failure, frame::MAX_BULK};

/// Most bytes that one [`FromWorker::Read`] is answered with.
pub const MAX_READ: u32 = 256 << 10;
/// Most bytes of a path that a refused call is reported with.
pub const MAX_PATH: usize = 256;

/// From the broker. After `Start`, each message answers one question of the worker's.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToWorker {
    /// The job begins. Bulk: the task's request.
    Start {
        /// Bytes of input.
        input_len: u64,
    },
    /// Answers `Read`. Bulk: the range, shorter at the end of its source.
    Bytes,
    /// Answers `Open`: the resource's source number and length, if it is granted.
    Opened(Option<(u32, u64)>),
    /// Answers `Pull`. Bulk: a typed note, then raw data.
    Piece {
        /// Bytes of the note.
        note: u32,
    },
    /// Answers `Pull`: there are no more pieces.
    Drained,
}

/// From a worker, and so hostile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FromWorker {
    /// Confinement is complete.
    Ready,
    /// Confinement failed, for this reason.
    Unconfined(String),
    /// Asks for a range of the input (source 0) or of an opened resource.
    Read {
        /// Which source.
        source: u32,
        /// Where the range starts.
        offset: u64,
        /// Its length.
        len: u32,
    },
    /// Asks for a resource by name.
    Open(String),
    /// Asks for the next piece that the host streams in.
    Pull,
    /// A piece of output. Bulk: a typed note, then raw data.
    Piece {
        /// Bytes of the note.
        note: u32,
    },
    /// Creates the output file of this name. Files count from 0.
    Create(String),
    /// Adds to an output file. Bulk: the data.
    Append {
        /// Which file.
        file: u32,
    },
    /// The task succeeded. Bulk: its reply.
    Done,
    /// The task gave up.
    Failed(Failure),
    /// The task panicked, with this message.
    Panicked(String),
    /// The filter refused a call. This is a hint: the kernel enforces the death. Bulk: the call's path.
    Refused(Refusal),
}

/// What a refused system call means. Ordinary deaths end in one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// The task tried this call.
    Call(SystemCall),
    /// The allocator ran into the memory limit.
    OutOfMemory,
    /// `abort` was called.
    Abort,
}

/// As much of a system call as a filter looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SystemCall {
    /// Its number.
    pub number: i32,
    /// The low halves of its first arguments.
    pub arguments: [i32; 4],
}

/// Where a conversation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The worker is confining itself and has seen nothing of the job.
    Confining,
    /// It has the job.
    Working,
    /// It has had its last word, and may only exit.
    Over,
}

impl State {
    /// The state after `message` with `bulk` bytes behind it, if the table allows it here.
    pub fn after(self, message: &FromWorker, bulk: usize) -> Result<Self, Error> {
        use {FromWorker::*, State::*};
        let (allowed_in, next, bulk_range) = match message {
            Ready => (Confining, Working, 0..=0),
            Unconfined(_) => (Confining, Over, 0..=0),
            Read { .. } | Open(_) | Pull | Create(_) => (Working, Working, 0..=0),
            Piece { note } => (Working, Working, *note as usize..=MAX_BULK),
            Append { .. } => (Working, Working, 0..=MAX_BULK),
            Done => (Working, Over, 0..=MAX_BULK),
            Failed(_) | Panicked(_) => (Working, Over, 0..=0),
            Refused(_) => (Working, Over, 0..=MAX_PATH),
        };
        if self != allowed_in {
            Err(Error::broken_protocol("a message came out of turn"))
        } else if !bulk_range.contains(&bulk) {
            Err(Error::broken_protocol("a message has the wrong amount of data"))
        } else {
            Ok(next)
        }
    }
}
