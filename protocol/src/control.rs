//! What the broker and a fork server say to each other, one packet a message. Both are trusted.
//!
//! The server's standard input is the control socket. It sends [`GREETING`], waits for an empty
//! message (the broker has by then moved it into any cgroup), and answers with a [`Report`]. Each
//! [`Order`] that follows asks for a worker and carries two sockets: the worker's channel, and a
//! leash. The server kills the worker when the leash closes, and sends its [`Exit`] on the leash.
//! With diagnostics, a third socket becomes the worker's standard output and error.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Layer, Layers};

/// The first argument of a worker program that is to be a fork server. The task's name follows.
pub const FORK_SERVER_FLAG: &str = "--glovebox-fork-server";
/// Raw bytes, so that any two builds can tell that they differ.
pub const GREETING: &str =
    concat!("glovebox ", env!("CARGO_PKG_VERSION"), " (protocol ", env!("SOURCE_FINGERPRINT"), ")");
/// Longest packet.
pub const MAX_PACKET: usize = 4096;

/// How a fork server's set-up went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Report {
    /// Workers can be had.
    Serving(Confinement),
    /// The program has no task of that name.
    UnknownTask,
    /// The task cannot be confined here, for this reason.
    Refused(String),
}

/// The layers that each worker of a fork server has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confinement {
    /// The layers in force.
    pub layers: Layers,
    /// The layers that the host lacks, each with the reason.
    pub gaps: Vec<(Layer, String)>,
}

impl Confinement {
    /// Records how the attempt to get `layer` went.
    pub fn record(&mut self, layer: Layer, attempt: Result<(), String>) {
        match attempt {
            Ok(()) => self.layers = self.layers.with(layer),
            Err(why) => self.gaps.push((layer, why)),
        }
    }

    /// Why `layer` is not in force, if it is not.
    pub fn gap(&self, layer: Layer) -> Option<&str> {
        self.gaps.iter().find(|(missing, _)| *missing == layer).map(|(_, why)| why.as_str())
    }
}

/// A request for a worker.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Order {
    /// Its limits.
    pub caps: Caps,
    /// The least severe of its log records that the host wants, if it wants any.
    pub diagnostics: Option<Severity>,
}

/// How much a log record matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "these are the usual levels")]
pub enum Severity {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

impl Severity {
    /// What a worker prints before a record.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Trace => "TRACE ",
            Self::Debug => "DEBUG ",
            Self::Info => "INFO ",
            Self::Warn => "WARN ",
            Self::Error => "ERROR ",
        }
    }

    /// The severity that `line` starts with, and the rest of it.
    pub fn split_off(line: &str) -> Option<(Self, &str)> {
        let all = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error];
        all.into_iter().find_map(|severity| Some((severity, line.strip_prefix(severity.prefix())?)))
    }
}

/// The limits that a worker takes on before it hears of its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caps {
    /// Bytes of memory.
    pub memory: u64,
    /// Seconds of CPU time.
    pub cpu_seconds: u64,
}

/// How a worker ended, from the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// Its fate.
    pub status: Status,
    /// User and system time.
    pub cpu_time: Duration,
    /// Largest resident size, in bytes.
    pub peak_memory: u64,
}

/// A worker's fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// It exited with this code.
    Exited(i32),
    /// Its filter killed it.
    Filtered,
    /// It used up its CPU time.
    OutOfTime,
    /// Something outside killed it: an operator, or the kernel when memory ran out.
    Killed,
    /// It died by this other signal.
    Signalled(i32),
    /// It never ran: `fork` failed with this error number.
    NotForked(i32),
}
