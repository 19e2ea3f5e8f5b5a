//! How a job ended: its result, or the monitor's verdict put into words.

use std::time::Duration;

use glovebox_protocol::control::Status;
use glovebox_protocol::message::Refusal;
use glovebox_protocol::monitor::Verdict;
use glovebox_protocol::{Error, ErrorKind, Layer, Layers, Limit, clip};

use crate::server::{Server, missing_layer};
use crate::{Permit, os, sandbox_error};

/// The result of a session whose worker ended cleanly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replied<R> {
    /// The task's reply. It is well formed, but a parser that was taken over chose it.
    pub reply: R,
    /// What the worker cost, and what confined it.
    pub usage: Usage,
}

/// What a job's workers cost, as the kernel counts it, and what confined them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// User and system time.
    pub cpu_time: Duration,
    /// The largest resident size of a worker, in bytes.
    pub peak_memory: u64,
    /// The layers in force.
    pub layers: Layers,
}

impl Usage {
    /// The usage of two workers of one job: the layers are those that both had.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            cpu_time: self.cpu_time + other.cpu_time,
            peak_memory: self.peak_memory.max(other.peak_memory),
            layers: self.layers.iter().filter(|layer| other.layers.contains(*layer)).collect(),
        }
    }
}

pub(crate) fn explain(verdict: Verdict, permit: &Permit, server: &Server) -> Error {
    match verdict {
        Verdict::GaveUp(failure) => failure.into(),
        Verdict::Stopped(error) => error,
        Verdict::Unconfined(why) => missing_layer(Layer::Seccomp, &why),
        Verdict::Panicked(message) => crash(format_args!("panicked: {}", clip(&message, 800))),
        Verdict::Refused(refusal, path) => explain_refusal(refusal, &path, permit),
        Verdict::Died(status) => explain_death(status, permit, server),
    }
}

fn explain_refusal(refusal: Refusal, path: &str, permit: &Permit) -> Error {
    match refusal {
        Refusal::Call(call) => {
            let call = glovebox_worker::describe_call(call, path);
            Error::new(ErrorKind::Violation, format_args!("the worker was stopped for calling {call}"))
        }
        Refusal::OutOfMemory => {
            let max = permit.budget.max_memory;
            Error::over(Limit::Memory, format_args!("the job needs more memory than the limit of {max} bytes"))
        }
        Refusal::Abort => crash("aborted"),
    }
}

fn explain_death(status: Status, permit: &Permit, server: &Server) -> Error {
    match status {
        Status::Exited(code) => crash(format_args!("exited with code {code}")),
        Status::Filtered => Error::new(ErrorKind::Violation, "the worker was stopped for a forbidden system call"),
        Status::OutOfTime => permit.out_of_time(),
        Status::Killed => {
            // A worker cannot send this signal, and its own memory limit ends it in another way.
            let has_cgroup = server.confinement.layers.contains(Layer::Cgroup);
            let cause = if has_cgroup { "at its cgroup's memory.max" } else { "because the machine ran out of memory" };
            let why = format_args!("the worker was killed from outside, perhaps {cause}");
            Error::new(ErrorKind::Interrupted, format_args!("{why}; try again"))
        }
        Status::Signalled(signal) => crash(format_args!("died of {}", os::signal_name(signal))),
        Status::NotForked(errno) => {
            sandbox_error(format_args!("cannot fork a worker: {}", std::io::Error::from_raw_os_error(errno)))
        }
    }
}

fn crash(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Crash, format_args!("the worker {what}"))
}
