//! Runs a task **with no sandbox**, for unit tests, coverage, backtraces and debuggers. It needs the `testing`
//! feature: turn that on in `[dev-dependencies]` alone.
//!
//! The request, the reply and the files take their usual way, through the codec and the monitor. The pledge
//! and the limits on time and memory do not apply, so keep one test that uses a [`Broker`](super::Broker).

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::thread;

use glovebox_broker::Sources;
use glovebox_protocol::control::{Exit, Status};
use glovebox_protocol::frame;
use glovebox_protocol::message::ToWorker;
use glovebox_protocol::monitor::{Action, Event, Monitor, Verdict};
use glovebox_worker::Entry;

use super::files::FileSpool;
use super::{Budget, Finished, Resources, Task, Usage};
use crate::spool::Ledger;
use crate::{Error, ErrorKind, Result, Spool, Upload};

/// As large as a worker's.
const STACK: usize = 8 << 20;

/// Runs `T` on a thread of this process. Its `warm_up` runs before its first job.
///
/// # Errors
///
/// The task's own failure, or `crash` if it panics.
pub fn run_in_process<T: Task>(request: T::Request, upload: impl Into<Upload>) -> Result<Finished<T::Reply>> {
    run_in_process_with::<T>(request, upload, &())
}

/// As [`run_in_process`], for a task that asks for resources.
pub fn run_in_process_with<T: Task>(
    request: T::Request,
    upload: impl Into<Upload>,
    resources: &dyn Resources,
) -> Result<Finished<T::Reply>> {
    let budget = Budget::default();
    let ledger = Ledger::new(u64::MAX);
    let input = upload.into().open(Spool::new(&ledger), budget.max_input)?;
    let input_len = input.size()?;
    let mut sources = Sources::new(input);
    sources.granted = Some(resources);
    let request = T::CODEC.encode(&request)?;

    let socket = start::<T>()?;
    let mut monitor = Monitor::new(&budget, input_len);
    let mut output = Spool::new(&ledger);
    let mut files = FileSpool::new(Spool::new(&ledger));
    let mut event = Event::Continue;
    loop {
        let action = monitor.step(std::mem::replace(&mut event, Event::Continue));
        let (_, data) = monitor.piece().unwrap_or_default();
        match action {
            Action::Receive => match (&socket).read(monitor.space())? {
                0 => event = Event::Closed,
                count => event = Event::Received(count),
            },
            Action::Start => send(&socket, &ToWorker::Start { input_len }, &request)?,
            Action::SendBytes { source, offset, len } => {
                send(&socket, &ToWorker::Bytes, sources.read(source, offset, len)?)?;
            }
            Action::Open(name) => event = Event::Opened(sources.open(name)?),
            Action::SendOpened(opened) => send(&socket, &ToWorker::Opened(opened), &[])?,
            Action::TakePiece => output.write_all(data)?,
            Action::Create(name) => files.create(name),
            Action::Append(file) => files.append(file, data)?,
            Action::Feed => send(&socket, &ToWorker::Drained, &[])?,
            Action::Replied => event = Event::Finish,
            Action::AwaitExit => {
                event = Event::Exited(Exit { status: Status::Exited(0), cpu_time: <_>::default(), peak_memory: 0 });
            }
            Action::Peek => event = Event::Closed,
            Action::Release(_) => break,
            Action::Fail(verdict) => return Err(explain(verdict)),
        }
    }
    let reply = T::CODEC.decode(monitor.reply().unwrap_or_default())?;
    Ok(Finished { reply, output: output.finish(), files: files.finish(), usage: Usage::default() })
}

/// Starts the task's thread, and returns the host's end of its channel.
fn start<T: Task>() -> Result<UnixStream> {
    static WARM: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut warm = WARM.lock().unwrap_or_else(PoisonError::into_inner);
    if !warm.contains(T::name()) {
        T::warm_up();
        warm.insert(T::name());
    }
    let (ours, theirs) = UnixStream::pair()?;
    let entry = Entry::of::<T>();
    let builder = thread::Builder::new().name(T::name().into()).stack_size(STACK);
    builder.spawn(move || entry.work_unconfined(OwnedFd::from(theirs).into()))?;
    Ok(ours)
}

fn send(mut socket: &UnixStream, message: &ToWorker, bulk: &[u8]) -> Result<()> {
    Ok(socket.write_all(&[&frame::head(message, bulk.len())?, bulk].concat())?)
}

fn explain(verdict: Verdict) -> Error {
    match verdict {
        Verdict::GaveUp(failure) => failure.into(),
        Verdict::Stopped(error) => error,
        Verdict::Panicked(message) => Error::new(ErrorKind::Crash, format_args!("the task panicked: {message}")),
        other => Error::broken_protocol(format_args!("{other:?} needs a sandbox")),
    }
}
