//! One conversation with one worker: the broker answers what it may ask, and counts what it sends.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use glovebox_protocol::control::{Caps, Status};
use glovebox_protocol::message::{FromWorker, MAX_READ, State, ToWorker};
use glovebox_protocol::{Error, ErrorKind, Layer, Limit, codec};
use serde::{Serialize, de::DeserializeOwned};

use crate::pool::Pool;
use crate::server::missing_layer;
use crate::sources::Sources;
use crate::wire::Wire;
use crate::{Finished, Input, Permit, Resources, Usage, lock, sandbox_error, verdict};

/// Enough to get past a killed warm worker, its server and the spare.
const ATTEMPTS: usize = 4;
/// How long to wait for a channel to close. It may never, if the host has forked with a copy of it.
const USUAL_EXIT: Duration = Duration::from_millis(1);

/// What a worker did that needs the host. A host must deal with each, so this list is closed.
#[derive(Debug)]
pub enum Event<'a> {
    /// It sent a piece of output.
    Piece(Piece<'a>),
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
}

impl<'a> Piece<'a> {
    /// The note, decoded within the same bounds as a reply.
    ///
    /// # Errors
    ///
    /// `violation` if it is not an `N`.
    pub fn note<N: DeserializeOwned>(&self) -> Result<N, Error> {
        codec::decode(self.note)
    }

    /// The raw bytes behind the note.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }
}

/// A running worker, for hosts that exchange streams with it. Dropping this kills the worker.
pub struct Session<'a> {
    permit: &'a Permit,
    pool: Arc<Mutex<Pool>>,
    wire: Wire<'a>,
    sources: Sources<'a>,
    messages: u64,
    output: u64,
    max_output: u64,
}

impl<'a> Session<'a> {
    pub(crate) fn start(
        permit: &'a Permit,
        pool: Arc<Mutex<Pool>>,
        caps: Caps,
        request: &[u8],
        (input, input_len): (Input, u64),
    ) -> Result<Self, Error> {
        // A worker that died while it waited has seen nothing of this job, so another can take it.
        let mut wire = ready_worker(permit, &pool, caps);
        for _ in 1..ATTEMPTS {
            wire = wire.or_else(|_| permit.check().and_then(|()| ready_worker(permit, &pool, caps)));
        }
        let wire = wire?;
        wire.send(&ToWorker::Start { input_len }, &[], request)?;
        let sources = Sources::new(input, input_len);
        Ok(Self { permit, pool, wire, sources, messages: 0, output: 0, max_output: permit.budget.max_output })
    }

    /// Lets the worker ask for these resources.
    pub fn grant(&mut self, resources: &'a dyn Resources) {
        self.sources.granted = Some(resources);
    }

    /// Replaces the budget's `max_output` for this worker.
    pub fn allow_output(&mut self, bytes: u64) {
        self.max_output = bytes;
    }

    /// Serves the worker's reads until it does something that needs the host.
    ///
    /// # Errors
    ///
    /// The task's own failure, or whatever ended its worker.
    pub fn next_event(&mut self) -> Result<Event<'_>, Error> {
        Ok(match self.serve().map_err(|error| self.reject(error))? {
            FromWorker::Piece { note } => {
                let (note, data) = self.wire.bulk.split_at_checked(note as usize).unwrap_or_default();
                Event::Piece(Piece { note, data })
            }
            FromWorker::Pull => Event::Pull,
            _ => Event::Done,
        })
    }

    /// Returns the next `Piece`, `Pull` or `Done`.
    fn serve(&mut self) -> Result<FromWorker, Error> {
        loop {
            let message = self.wire.receive()?;
            self.count(&message)?;
            match message {
                FromWorker::Read { source, offset, len } => {
                    let range = self.sources.read(source, offset, len.min(MAX_READ))?;
                    self.wire.send(&ToWorker::Bytes, &[], range)?;
                }
                FromWorker::Open(name) => self.wire.send(&ToWorker::Opened(self.sources.open(name)?), &[], &[])?,
                FromWorker::Failed(failure) => return Err(failure.into()),
                FromWorker::Panicked(message) => return Err(verdict::of_panic(&message)),
                FromWorker::Refused(refusal) => return Err(verdict::of_refusal(refusal, self.permit)),
                event => return Ok(event),
            }
        }
    }

    fn count(&mut self, message: &FromWorker) -> Result<(), Error> {
        self.messages += 1;
        if let FromWorker::Piece { .. } = message {
            self.output += self.wire.bulk.len() as u64;
        }
        let (max_messages, max_output) = (self.permit.budget.max_messages, self.max_output);
        if self.messages > max_messages {
            Err(Error::new(ErrorKind::Limit, format_args!("the worker sent more than {max_messages} messages")))
        } else if self.output > max_output {
            Err(Error::over(Limit::Output, format_args!("the output is over the limit of {max_output} bytes")))
        } else {
            Ok(())
        }
    }

    /// Answers [`Event::Pull`] with a piece.
    ///
    /// # Errors
    ///
    /// `limit` if the piece is over 8 MiB or the job is out of time; `cancelled`.
    pub fn feed(&mut self, note: &(impl Serialize + ?Sized), data: &[u8]) -> Result<(), Error> {
        let note = codec::encode(note)?;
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

    /// Passes on an error that the host found in this worker's output. A `violation` or `crash`
    /// retires the worker's fork server, so that a failed guess at its address layout is the last.
    pub fn reject(&self, error: Error) -> Error {
        if matches!(error.kind(), ErrorKind::Violation | ErrorKind::Crash | ErrorKind::Sandbox) {
            self.wire.worker.server.retire();
        }
        error
    }

    /// After [`Event::Done`]: waits for the worker to exit cleanly, and returns its reply.
    ///
    /// # Errors
    ///
    /// `violation` if the reply is not an `R`, or whatever else ended the worker.
    pub fn finish<R: DeserializeOwned>(self) -> Result<Finished<R>, Error> {
        self.conclude(false).map_err(|error| self.reject(error))
    }

    /// [`finish`](Self::finish) for a job's only worker. Its channel closes just before its exit is
    /// reported, which leaves time to ask for a successor. Any sooner, and the report would wait for
    /// the fork. With several workers, the extra wake-ups cost more than this saves.
    pub(crate) fn finish_alone<R: DeserializeOwned>(self) -> Result<Finished<R>, Error> {
        let has_more = self.wire.has_more(USUAL_EXIT);
        if has_more == Some(false) {
            lock(&self.pool).top_up();
        }
        self.conclude(has_more == Some(true)).map_err(|error| self.reject(error))
    }

    fn conclude<R: DeserializeOwned>(&self, went_on: bool) -> Result<Finished<R>, Error> {
        if self.wire.state != State::Over {
            return Err(Error::new(ErrorKind::Usage, "the session has no reply yet"));
        }
        let (reply, exit) = (codec::decode(&self.wire.bulk)?, self.wire.exit()?);
        if exit.status != Status::Exited(0) {
            return Err(verdict::of_silence(exit, false, self.permit, &self.wire.worker));
        }
        if went_on || self.wire.has_more(Duration::ZERO) == Some(true) {
            return Err(Error::broken_protocol("it went on after its reply"));
        }
        let layers = self.wire.worker.server.confinement.layers;
        Ok(Finished { reply, usage: Usage { cpu_time: exit.cpu_time, peak_memory: exit.peak_memory, layers } })
    }
}

impl Drop for Session<'_> {
    /// Refilling only at the end keeps the fork out of the job's way.
    fn drop(&mut self) {
        lock(&self.pool).refill();
    }
}

/// A worker that has confined itself and is still alive.
fn ready_worker<'a>(permit: &'a Permit, pool: &Mutex<Pool>, caps: Caps) -> Result<Wire<'a>, Error> {
    let mut wire = Wire::new(permit, lock(pool).take(caps)?);
    let error = match wire.receive() {
        Ok(FromWorker::Unconfined(why)) => missing_layer(Layer::Seccomp, &why),
        Ok(_) if !wire.has_ended() => return Ok(wire),
        Ok(_) => sandbox_error("the worker was killed before its job"),
        Err(error) => {
            permit.check()?;
            sandbox_error(format_args!("no worker could be started: {error}"))
        }
    };
    wire.worker.server.retire();
    Err(error)
}
