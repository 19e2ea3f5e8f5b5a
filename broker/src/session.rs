//! One conversation with one worker: the broker does what the monitor says, and nothing else.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use glovebox_protocol::codec::Codec;
use glovebox_protocol::control::Caps;
use glovebox_protocol::files::FileName;
use glovebox_protocol::message::ToWorker;
use glovebox_protocol::monitor::{self, Action, Monitor};
use glovebox_protocol::{Error, ErrorKind};
use serde::{Serialize, de::DeserializeOwned};

use crate::pool::Pool;
use crate::sources::Sources;
use crate::wire::Wire;
use crate::{Contract, Input, Permit, Replied, Resources, Usage, lock, sandbox_error, verdict};

/// Enough to get past a killed warm worker, its server and the spare.
const ATTEMPTS: usize = 4;
/// How long to wait for a channel to close. It may never, if the host has forked with a copy of it.
const USUAL_EXIT: Duration = Duration::from_millis(1);

/// What a worker did that needs the host. A host must deal with each, so this list is closed.
#[derive(Debug)]
pub enum Event<'a> {
    /// It sent a piece of output.
    Piece(Piece<'a>),
    /// It began a named file, with `Job::file`. Files count from 0.
    Create(FileName),
    /// It added to a file that it has begun.
    Append {
        /// Which file.
        file: u32,
        /// The bytes to add.
        data: &'a [u8],
    },
    /// It waits for [`Session::feed`] or [`Session::drain`].
    Pull,
    /// It has replied: call [`Session::finish`].
    Done,
}

/// A piece of a worker's output, as sent by `Job::emit`.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    note: &'a [u8],
    data: &'a [u8],
    codec: Codec,
}

impl<'a> Piece<'a> {
    /// The note, decoded within the same bounds as a reply.
    ///
    /// # Errors
    ///
    /// `violation` if it is not an `N`.
    pub fn note<N: DeserializeOwned>(&self) -> Result<N, Error> {
        self.codec.decode(self.note)
    }

    /// The raw bytes behind the note.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }
}

/// A running worker of the task `T`, for hosts that exchange streams with it.
///
/// Dropping this kills the worker. Unless it has finished well or its task has given up, that also
/// retires its fork server, so that a failed guess at the address layout is the last.
pub struct Session<'a, T> {
    permit: &'a Permit,
    pool: Arc<Mutex<Pool>>,
    monitor: Monitor,
    wire: Wire<'a>,
    sources: Sources<'a>,
    task: PhantomData<fn() -> T>,
}

impl<'a, T: Contract> Session<'a, T> {
    pub(crate) fn start(
        permit: &'a Permit,
        pool: Arc<Mutex<Pool>>,
        caps: Caps,
        request: &[u8],
        input: Input,
        input_len: u64,
    ) -> Result<Self, Error> {
        let attempt = || {
            let wire = Wire::new(permit, lock(&pool).take(caps)?)?;
            let monitor = Monitor::new(&permit.budget, input_len);
            let sources = Sources::new(input.clone());
            let mut session = Self { permit, pool: pool.clone(), monitor, wire, sources, task: PhantomData };
            session.await_ready().map(|()| session)
        };
        // A worker that died while it waited has seen nothing of this job, so another can take it.
        let mut session = attempt();
        for _ in 1..ATTEMPTS {
            if session.is_err() {
                permit.check()?;
                session = attempt();
            }
        }
        let session = session?;
        session.wire.send(&ToWorker::Start { input_len }, &[], request)?;
        Ok(session)
    }

    /// Waits until the worker has confined itself, and sees that it is still alive.
    fn await_ready(&mut self) -> Result<(), Error> {
        self.wire.await_birth();
        match self.drive(monitor::Event::Continue) {
            Ok(Action::Start) if !self.wire.has_ended() => Ok(()),
            Ok(_) => Err(sandbox_error("the worker was killed before its job")),
            Err(error) if error.kind() == ErrorKind::Sandbox => Err(error),
            Err(error) => {
                self.permit.check()?;
                Err(sandbox_error(format_args!("no worker could be started: {error}")))
            }
        }
    }

    /// Lets the worker ask for these resources.
    pub fn grant(&mut self, resources: &'a dyn Resources) {
        self.sources.granted = Some(resources);
    }

    /// Replaces the budget's `max_output` for this worker.
    pub fn allow_output(&mut self, bytes: u64) {
        self.monitor.allow_output(bytes);
    }

    /// Serves the worker's reads until it does something that needs the host.
    ///
    /// # Errors
    ///
    /// The task's own failure, or whatever ended its worker.
    pub fn next_event(&mut self) -> Result<Event<'_>, Error> {
        let action = self.drive(monitor::Event::Continue)?;
        match (action, self.monitor.piece()) {
            (Action::TakePiece, Some((note, data))) => Ok(Event::Piece(Piece { note, data, codec: T::TASK_CODEC })),
            (Action::Create(name), _) => Ok(Event::Create(name)),
            (Action::Append(file), Some((_, data))) => Ok(Event::Append { file, data }),
            (Action::Feed, _) => Ok(Event::Pull),
            (Action::Replied, _) => Ok(Event::Done),
            (action, _) => Err(unexpected(&action)),
        }
    }

    /// Answers [`Event::Pull`] with a piece.
    ///
    /// # Errors
    ///
    /// `limit` if the piece is over 8 MiB or the job is out of time; `cancelled`.
    pub fn feed(&mut self, note: &(impl Serialize + ?Sized), data: &[u8]) -> Result<(), Error> {
        let note = T::TASK_CODEC.encode(note)?;
        self.wire.send(&ToWorker::Piece { note: note.len() as u32 }, &note, data)
    }

    /// Answers [`Event::Pull`]: there is no more.
    ///
    /// # Errors
    ///
    /// `limit` if the job is out of time; `cancelled`.
    pub fn drain(&mut self) -> Result<(), Error> {
        self.wire.send(&ToWorker::Drained, &[], &[])
    }

    /// After [`Event::Done`]: waits for the worker to exit cleanly, and returns its reply.
    ///
    /// # Errors
    ///
    /// `violation` if the reply is not the task's, or whatever else ended the worker.
    pub fn finish(self) -> Result<Replied<T::Reply>, Error> {
        self.finish_checked(Ok)
    }

    /// Like [`finish`](Self::finish), with the host's own last check of what the worker said. If that
    /// fails, the worker has lied, and its fork server is retired.
    ///
    /// # Errors
    ///
    /// Those of `finish`, and of `check`.
    pub fn finish_checked<C>(mut self, check: impl FnOnce(T::Reply) -> Result<C, Error>) -> Result<Replied<C>, Error> {
        let action = self.drive(monitor::Event::Finish)?;
        let (Action::Release(exit), Some(reply)) = (&action, self.monitor.reply()) else {
            return Err(unexpected(&action));
        };
        let layers = self.wire.server().confinement.layers;
        let usage = Usage { cpu_time: exit.cpu_time, peak_memory: exit.peak_memory, layers };
        match T::TASK_CODEC.decode(reply).and_then(check) {
            Ok(reply) => Ok(Replied { reply, usage }),
            Err(error) => {
                self.monitor.step(monitor::Event::Abort(error.clone()));
                Err(error)
            }
        }
    }

    /// [`finish`](Self::finish) for a job's only worker. Its channel closes just before its exit is
    /// reported, which leaves time to ask for a successor. Any sooner, and the report would wait for
    /// the fork. With several workers, the extra wake-ups cost more than this saves.
    #[doc(hidden)]
    pub fn finish_alone(self) -> Result<Replied<T::Reply>, Error> {
        if self.wire.closes_within(USUAL_EXIT) {
            lock(&self.pool).top_up();
        }
        self.finish()
    }

    /// Feeds the monitor and does as it says, up to an action that is the caller's to take.
    fn drive(&mut self, mut event: monitor::Event) -> Result<Action, Error> {
        loop {
            let outcome = match self.monitor.step(event) {
                Action::Receive => self.wire.receive(self.monitor.space()),
                Action::SendBytes { source, offset, len } => self.send_bytes(source, offset, len),
                Action::Open(name) => self.sources.open(name).map(monitor::Event::Opened),
                Action::SendOpened(opened) => {
                    self.wire.send(&ToWorker::Opened(opened), &[], &[]).map(|()| monitor::Event::Continue)
                }
                Action::AwaitExit => self.wire.await_exit(),
                Action::Peek => Ok(self.wire.peek(self.monitor.space())),
                Action::Fail(why) => {
                    self.retire_if_due();
                    return Err(verdict::explain(why, self.permit, self.wire.server()));
                }
                action @ (Action::Start
                | Action::TakePiece
                | Action::Create(_)
                | Action::Append(_)
                | Action::Feed
                | Action::Replied
                | Action::Release(_)) => {
                    return Ok(action);
                }
            };
            event = outcome.unwrap_or_else(monitor::Event::Abort);
        }
    }

    fn send_bytes(&mut self, source: u32, offset: u64, len: usize) -> Result<monitor::Event, Error> {
        let bytes = self.sources.read(source, offset, len)?;
        self.wire.send(&ToWorker::Bytes, &[], bytes)?;
        Ok(monitor::Event::Continue)
    }
}

impl<T> Session<'_, T> {
    fn retire_if_due(&self) {
        if self.monitor.must_retire() {
            self.wire.server().retire();
        }
    }
}

impl<T> Drop for Session<'_, T> {
    /// Refilling only at the end keeps the fork out of the job's way.
    fn drop(&mut self) {
        self.retire_if_due();
        lock(&self.pool).refill();
    }
}

/// The state table rules this out, but the trusted core does not panic.
fn unexpected(action: &Action) -> Error {
    Error::broken_protocol(format_args!("{action:?} came out of turn"))
}
