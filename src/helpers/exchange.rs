//! Feeds a running helper, and keeps what it writes. The host reads none of that but its last complaint.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::process::ExitStatus;
use std::thread;

use glovebox_media::launcher::CANNOT_START;
use glovebox_run::{Child, Command};

use super::Stage;
use crate::{Error, ErrorKind, Helper, Input, Limit, Result, Spooled, Usage};

/// How much of the end of standard error is kept.
const MAX_COMPLAINT: usize = 400;

/// The standard output of a helper that succeeded.
pub(crate) struct Made {
    pub output: Spooled,
    pub usage: Usage,
}

impl Made {
    /// The output, for a worker to read.
    pub fn input(&self) -> Result<Input> {
        self.output.input().map_err(crate::upload::unreadable)
    }
}

pub(super) fn start(stage: Stage, command: &Command) -> Result<Child> {
    stage.permit.check()?;
    Ok(command.standby(stage.broker).map_err(cannot_start)?.assign(stage.permit))
}

/// The command is ours, so whatever is wrong with it is the machine's fault and not the request's.
pub(super) fn cannot_start(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Usage => Error::new(ErrorKind::Sandbox, format_args!("cannot start a helper: {error}")),
        _ => error,
    }
}

/// Has `feed` write the helper's input, and waits for its end.
pub(super) fn complete(
    stage: Stage,
    helper: Helper,
    mut child: Child,
    feed: impl FnOnce(&mut PipeWriter) -> io::Result<()> + Send,
) -> Result<Made> {
    let (Some(mut stdin), Some(mut stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("a helper's streams are piped")
    };
    let mut spool = stage.broker.new_spool();
    let (ended, fed, stored, complaint) = thread::scope(|scope| {
        let feeder = thread::Builder::new().spawn_scoped(scope, move || feed(&mut stdin))?;
        let storer =
            thread::Builder::new().spawn_scoped(scope, move || io::copy(&mut stdout, &mut spool).map(|_| spool))?;
        let listener = thread::Builder::new().spawn_scoped(scope, || last_line(stderr))?;
        // Moved in here, it is killed before the threads are awaited if one of them cannot start.
        let child = child;
        Ok((child.wait(), join(feeder), join(storer), join(listener)))
    })
    .map_err(|why: io::Error| Error::io("start a thread", why))?;

    let output = stored.map_err(|why| Error::from_io("store a helper's output", why))?.finish();
    // A helper need not read all of its input.
    if let Some(why) = fed.err().filter(|why| why.kind() != io::ErrorKind::BrokenPipe) {
        return Err(Error::from_io("feed a helper", why));
    }
    let ended = ended.map_err(|error| in_a_jobs_terms(helper, error))?;
    if !ended.status.success() {
        return Err(failure(helper, ended.status, &complaint));
    }
    Ok(Made { output, usage: ended.usage })
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn last_line(mut stderr: PipeReader) -> String {
    let (mut kept, mut buffer) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = stderr.read(&mut buffer) {
        kept.extend_from_slice(&buffer[..length]);
        kept.drain(..kept.len().saturating_sub(MAX_COMPLAINT));
    }
    String::from_utf8_lossy(&kept).trim().lines().last().unwrap_or_default().to_owned()
}

/// A helper's files and output are capped by the job's memory.
fn in_a_jobs_terms(helper: Helper, error: Error) -> Error {
    let is_of_space = error.limit() == Some(Limit::Output) || error.message().contains("`max_scratch`");
    match is_of_space || error.limit() == Some(Limit::Memory) {
        true => Error::over(Limit::Memory, format_args!("the helper {helper} ran out of memory")),
        false => error,
    }
}

fn failure(helper: Helper, status: ExitStatus, complaint: &str) -> Error {
    const KILLED: i32 = 9;
    let (kind, what) = match status.code() {
        Some(CANNOT_START) => (ErrorKind::Sandbox, "cannot start"),
        Some(_) => (ErrorKind::Corrupt, "cannot read the file"),
        None if signal(status) == Some(KILLED) => (ErrorKind::Interrupted, "was killed from outside; try again"),
        None => (ErrorKind::Crash, "crashed"),
    };
    let because = if complaint.is_empty() { status.to_string() } else { complaint.to_owned() };
    Error::new(kind, format_args!("the helper {helper} {what} ({because})"))
}

fn signal(status: ExitStatus) -> Option<i32> {
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::signal(&status),
        _ => status.code(),
    }
}
