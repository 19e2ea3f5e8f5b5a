//! A program that runs, and how it ended.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, thread};

use glovebox_broker::outside::{self, OnCancel};
use glovebox_broker::{Permit, Usage};
use glovebox_protocol::{Error, ErrorKind};

use crate::message::{Caps, End, Fault, Order, Report, Status};
use crate::{Explanation, os};

/// The host's ends of the streams that are piped.
#[derive(Debug)]
pub(crate) struct Pipes {
    pub stdin: Option<PipeWriter>,
    pub stdout: Option<PipeReader>,
    pub stderr: Option<PipeReader>,
}

/// A confined program that belongs to no job yet. Dropping it ends it.
#[derive(Debug)]
pub struct Standby {
    supervisor: os::Supervisor,
    caps: Caps,
    pipes: Pipes,
}

impl Standby {
    pub(crate) fn new(supervisor: os::Supervisor, caps: Caps, pipes: Pipes) -> Self {
        Self { supervisor, caps, pipes }
    }

    /// Puts the program under a job's cancellation, and gives it the time that the job has left now.
    /// Admit the job for one worker more, so that the memory budget counts the program.
    pub fn assign(self, permit: &Permit) -> Child {
        let Self { supervisor, caps, pipes: Pipes { stdin, stdout, stderr } } = self;
        let (time, out_of_time) = outside::deadline(permit);
        supervisor.order(Order::Deadline(time));
        let _on_cancel = OnCancel::new(outside::cancel(permit), supervisor.stopper());
        Child { stdin, stdout, stderr, supervisor, caps, time, out_of_time, _on_cancel, _permit: None }
    }
}

/// A confined program that is running. Dropping it ends the program and all that it started.
pub struct Child {
    /// Its standard input, if that is piped.
    pub stdin: Option<PipeWriter>,
    /// Its standard output, if that is piped.
    pub stdout: Option<PipeReader>,
    /// Its standard error, if that is piped.
    pub stderr: Option<PipeReader>,
    supervisor: os::Supervisor,
    caps: Caps,
    time: Duration,
    out_of_time: Error,
    _on_cancel: OnCancel,
    /// Last, so that the place in the queue is freed after the program has been told to end.
    _permit: Option<Permit>,
}

impl Child {
    pub(crate) fn holding(self, permit: Permit) -> Self {
        Self { _permit: Some(permit), ..self }
    }

    /// Ends the program. [`wait`](Self::wait) then gives `cancelled`, unless it had already finished.
    pub fn kill(&self) {
        self.supervisor.stopper()();
    }

    /// Closes standard input, collects the pipes that were not taken, and waits until the program's
    /// last process and its scratch folder have gone.
    ///
    /// # Errors
    ///
    /// `limit` or `cancelled` if we ended it. `io` if its output could not be delivered.
    pub fn wait(mut self) -> Result<Output, Error> {
        drop(self.stdin.take());
        let (stdout, stderr) = (self.stdout.take(), self.stderr.take());
        let (report, stdout, stderr) = thread::scope(|scope| {
            let collect = |pipe: Option<PipeReader>| {
                pipe.map(|pipe| thread::Builder::new().spawn_scoped(scope, || read_all(pipe))).transpose()
            };
            let readers = collect(stdout).and_then(|stdout| Ok([stdout, collect(stderr)?]));
            let readers = readers.inspect_err(|_| self.kill())?;
            let report = self.supervisor.report(self.time);
            let [stdout, stderr] = readers.map(|reader| match reader {
                Some(reader) => reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => Ok(Vec::new()),
            });
            Ok((report, stdout?, stderr?))
        })
        .map_err(|why: io::Error| Error::io("collect the program's output", why))?;
        let Report { end, cpu_time, peak_memory, layers, explanation } = report?;
        let status = os::exit_status(judge(end, &self.caps, self.out_of_time).map_err(|(_, error)| error)?);
        let mut usage = Usage::default();
        usage.cpu_time = cpu_time;
        usage.peak_memory = peak_memory;
        usage.layers = layers;
        Ok(Output { status, stdout, stderr, usage, explanation })
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").field("supervisor", &self.supervisor).finish_non_exhaustive()
    }
}

/// The supervisor lets no more than `max_output` through.
fn read_all(mut pipe: PipeReader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).map(|_| bytes)
}

/// The result of a program that ended by itself, well or badly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its exit code, or the signal that it died of.
    pub status: ExitStatus,
    /// What was collected of its standard output. Distrust it, as you do the files that it wrote.
    pub stdout: Vec<u8>,
    /// What was collected of its standard error.
    pub stderr: Vec<u8>,
    /// What its processes cost together, and what confined them.
    pub usage: Usage,
    /// What it was refused, if that was asked for.
    pub explanation: Option<Explanation>,
}

/// The result of [`Command::supervise`](crate::Command::supervise).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// The program's, or 128 plus its signal. Ours are 124 for a limit, 126 for a program that cannot
    /// be executed, 127 for one that is not found, and 125 for any other failure.
    pub exit_code: u8,
    /// Why the code is one of ours.
    pub error: Option<Error>,
    /// What the program was refused, if that was asked for.
    pub explanation: Option<Explanation>,
}

impl Ending {
    pub(crate) fn of(report: Report, caps: &Caps, out_of_time: Error) -> Self {
        let (exit_code, error) = match judge(report.end, caps, out_of_time) {
            Ok(Status::Exited(code)) => (code as u8, None),
            Ok(Status::Signalled(signal)) => (128 + signal as u8, None),
            Err((code, error)) => (code, Some(error)),
        };
        Self { exit_code, error, explanation: report.explanation }
    }

    pub(crate) fn failed(fault: Fault) -> Self {
        Self { exit_code: fault.exit_code, error: Some(fault.into()), explanation: None }
    }
}

/// The program's status, or our error and its exit code.
fn judge(end: End, caps: &Caps, out_of_time: Error) -> Result<Status, (u8, Error)> {
    match end {
        End::Finished(status) => Ok(status),
        End::Over(cap) => Err((124, cap.error(caps, out_of_time))),
        End::Stopped => Err((125, Error::new(ErrorKind::Cancelled, "the job was cancelled"))),
        End::Failed(fault) => Err((fault.exit_code, fault.into())),
    }
}
