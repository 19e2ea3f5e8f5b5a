//! The monitor: the state machine that decides all that happens between the host and one worker.
//!
//! It has no socket and no clock. The broker tells it an [`Event`], does the [`Action`] that comes
//! back, and tells it the next event. So it can be checked in every state, which `tests/monitor` does.
//! It holds these promises, whatever the worker sends:
//!
//! - No message is acted on unless the state table allows it and it is within the caps.
//! - A file's name stays beneath the folder that it is saved to, and clashes with no other.
//! - A reply is released only after a clean exit, with nothing sent behind it.
//! - The worker's fork server is retired, unless the job ended well or in an ordinary failure.

mod framing;
mod journal;
mod meter;
mod verdict;

use self::framing::Framing;
pub use self::journal::{Journal, MAX_LINE, MAX_LINES};
pub use self::meter::MAX_RESOURCES;
use self::meter::Meter;
pub use self::verdict::Verdict;
use crate::control::{Exit, Status};
use crate::files::FileName;
use crate::message::{FromWorker, State};
use crate::{Budget, Error, ErrorKind};

/// What has happened since the last action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The host has done what was asked, and wants the worker's next message.
    Continue,
    /// This many bytes have come from the worker, into [`Monitor::space`].
    Received(usize),
    /// The channel has no more bytes.
    Closed,
    /// The host has looked for the resource. If it is granted, it has this length.
    Opened(Option<u64>),
    /// The host wants the reply.
    Finish,
    /// The fork server has reported the worker's end.
    Exited(Exit),
    /// The host ends the job: it is out of time or cancelled, or what the worker said has failed a check.
    Abort(Error),
}

/// What the host must do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Wait for bytes, and report `Received` or `Closed`.
    Receive,
    /// The worker is confined: send it the job.
    Start,
    /// Send this range, which lies within its source.
    SendBytes {
        /// The input is 0, and resources count from 1.
        source: u32,
        /// Where the range starts.
        offset: u64,
        /// Its length.
        len: usize,
    },
    /// Look for the resource of this name, and report `Opened`.
    Open(String),
    /// Send the resource's number and length, or that it is not granted.
    SendOpened(Option<(u32, u64)>),
    /// Take the piece in [`Monitor::piece`].
    TakePiece,
    /// Begin the next output file. They count from 0.
    Create(FileName),
    /// Add the data of [`Monitor::piece`] to the file of this number, which has been created.
    Append(u32),
    /// The worker waits for a piece.
    Feed,
    /// The worker has replied. `Finish` comes next.
    Replied,
    /// Wait for the worker's end, and report `Exited`.
    AwaitExit,
    /// Look for bytes without waiting, and report `Received` or `Closed`.
    Peek,
    /// The worker has ended well. Its reply is in [`Monitor::reply`].
    Release(Exit),
    /// The job has failed, for good.
    Fail(Verdict),
}

/// What the monitor waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Stage {
    /// The host, to do what it was told. With a note's length, it has a piece to take.
    Serving { note: Option<usize> },
    /// The worker's bytes.
    Listening,
    /// The host, to look for a resource.
    Opening,
    /// The end of a worker whose channel has closed before its last word.
    Silent,
    /// The host, to ask for the reply.
    Replied,
    /// The end of a worker that has replied.
    Exiting,
    /// Word of whether anything follows the reply.
    Exited(Exit),
    /// Nothing: the job has succeeded.
    Released,
    /// Nothing: the job has failed.
    Failed(Verdict),
}

/// Follows one worker from its birth to its verdict. The first event is `Continue`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Monitor {
    stage: Stage,
    state: State,
    framing: Framing,
    meter: Meter,
}

impl Monitor {
    /// A monitor for a worker that has not yet said anything.
    pub fn new(budget: &Budget, input_len: u64) -> Self {
        let meter = Meter::new(budget, input_len);
        Self { stage: Stage::Serving { note: None }, state: State::Confining, framing: Framing::new(), meter }
    }

    /// Replaces the budget's `max_output`.
    pub fn allow_output(&mut self, bytes: u64) {
        self.meter.max_output = bytes;
    }

    /// Where the worker's next bytes go.
    pub fn space(&mut self) -> &mut [u8] {
        self.framing.space()
    }

    /// After [`Action::TakePiece`] or [`Action::Append`]: the piece's note and its data.
    pub fn piece(&self) -> Option<(&[u8], &[u8])> {
        match self.stage {
            Stage::Serving { note: Some(note) } => self.framing.bulk().split_at_checked(note),
            _ => None,
        }
    }

    /// After [`Action::Release`]: the encoded reply.
    pub fn reply(&self) -> Option<&[u8]> {
        (self.stage == Stage::Released).then(|| self.framing.bulk())
    }

    /// Whether the worker's fork server must be retired if the job ends now.
    pub fn must_retire(&self) -> bool {
        match &self.stage {
            Stage::Released => false,
            Stage::Failed(verdict) => !verdict.is_ordinary(),
            _ => true,
        }
    }

    /// Takes an event, and says what to do.
    pub fn step(&mut self, event: Event) -> Action {
        let (stage, action) = match self.next(event) {
            Ok(next) => next,
            Err(verdict) => (Stage::Failed(verdict.clone()), Action::Fail(verdict)),
        };
        self.stage = stage;
        action
    }

    fn next(&mut self, event: Event) -> Result<(Stage, Action), Verdict> {
        match (&self.stage, event) {
            (Stage::Failed(verdict), _) => Err(verdict.clone()),
            (_, Event::Abort(error)) => Err(Verdict::Stopped(error)),

            (Stage::Serving { .. }, Event::Continue) => Ok((Stage::Listening, Action::Receive)),
            (Stage::Listening, Event::Received(count)) => self.receive(count),
            (Stage::Opening, Event::Opened(len)) => {
                let opened = len.map(|len| (self.meter.add_source(len), len));
                Ok((Stage::Serving { note: None }, Action::SendOpened(opened)))
            }

            (Stage::Listening, Event::Closed) => Ok((Stage::Silent, Action::AwaitExit)),
            (Stage::Silent, Event::Exited(exit)) => {
                Err(Verdict::of_silence(exit.status, self.framing.is_within_frame()))
            }

            (Stage::Replied, Event::Continue) => Ok((Stage::Replied, Action::Replied)),
            (Stage::Replied, Event::Finish) => Ok((Stage::Exiting, Action::AwaitExit)),
            (Stage::Exiting, Event::Exited(exit)) => match exit.status {
                Status::Exited(0) => Ok((Stage::Exited(exit), Action::Peek)),
                status => Err(Verdict::Died(status)),
            },
            (Stage::Exited(_), Event::Received(_)) => Err(Verdict::broken_protocol("it went on after its reply")),
            (Stage::Exited(exit), Event::Closed) => Ok((Stage::Released, Action::Release(*exit))),

            (_, event) => {
                let why = match event {
                    Event::Finish => "the session has no reply yet",
                    _ => "the session was used out of turn",
                };
                Err(Verdict::Stopped(Error::new(ErrorKind::Usage, why)))
            }
        }
    }

    fn receive(&mut self, count: usize) -> Result<(Stage, Action), Verdict> {
        let allow = |message: &FromWorker, bulk_len: usize| {
            self.state = self.state.after(message, bulk_len)?;
            self.meter.count(message, bulk_len)
        };
        match self.framing.advance(count, allow).map_err(Verdict::Stopped)? {
            Some(message) => self.answer(message),
            None => Ok((Stage::Listening, Action::Receive)),
        }
    }

    /// What a whole message that has been allowed leads to.
    fn answer(&mut self, message: FromWorker) -> Result<(Stage, Action), Verdict> {
        let serving = Stage::Serving { note: None };
        match message {
            FromWorker::Ready => Ok((serving, Action::Start)),
            FromWorker::Read { source, offset, len } => {
                let (offset, len) = self.meter.range(source, offset, len).map_err(Verdict::Stopped)?;
                Ok((serving, Action::SendBytes { source, offset, len }))
            }
            FromWorker::Open(name) => Ok((Stage::Opening, Action::Open(name))),
            FromWorker::Pull => Ok((serving, Action::Feed)),
            FromWorker::Piece { note } => Ok((Stage::Serving { note: Some(note as usize) }, Action::TakePiece)),
            FromWorker::Create(name) => {
                let name = self.meter.create(&name).map_err(Verdict::Stopped)?;
                Ok((serving, Action::Create(name)))
            }
            FromWorker::Append { file } => Ok((Stage::Serving { note: Some(0) }, Action::Append(file))),
            FromWorker::Done => Ok((Stage::Replied, Action::Replied)),
            FromWorker::Failed(failure) => Err(Verdict::GaveUp(failure)),
            FromWorker::Unconfined(why) => Err(Verdict::Unconfined(why)),
            FromWorker::Panicked(message) => Err(Verdict::Panicked(message)),
            FromWorker::Refused(refusal) => {
                Err(Verdict::Refused(refusal, String::from_utf8_lossy(self.framing.bulk()).into_owned()))
            }
        }
    }
}
