//! What has really happened, and so what the monitor may do. It shares no code with the monitor.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glovebox_protocol::control::Status;
use glovebox_protocol::message::{FromWorker, MAX_PATH, MAX_READ};
use glovebox_protocol::monitor::{Action, Event, Monitor, Verdict};

use crate::frames::Frame;

pub const MAX_MESSAGES: u64 = 3;
pub const MAX_OUTPUT: u64 = 3;
pub const MAX_FILES: u64 = 2;
/// More than one read's worth.
pub const INPUT_LEN: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Witness {
    pub last: Action,
    pub within_frame: bool,
    is_ready: bool,
    messages: u64,
    output: u64,
    sources: Vec<u64>,
    files: Vec<PathBuf>,
    reply: Option<Vec<u8>>,
    exited_cleanly: bool,
    /// Whether the task's last word was an ordinary failure, said in turn.
    gave_up: bool,
}

impl Witness {
    pub fn new() -> Self {
        Self {
            // Like the start, this is followed by `Continue`.
            last: Action::Start,
            within_frame: false,
            is_ready: false,
            messages: 0,
            output: 0,
            sources: vec![INPUT_LEN],
            files: Vec::new(),
            reply: None,
            exited_cleanly: false,
            gave_up: false,
        }
    }

    pub fn after_frame(&self, frame: &Frame, action: Action, monitor: &Monitor) -> Self {
        let mut next = self.clone();
        let due = frame.content.as_ref().and_then(|(message, bulk)| next.due(message, bulk, &action));
        match due {
            Some(due) => assert_eq!(action, due, "{frame:?} after {self:?}"),
            None => {
                assert!(matches!(action, Action::Fail(Verdict::Stopped(_))), "{action:?}: {frame:?} after {self:?}")
            }
        }
        if let (Action::TakePiece, Some((FromWorker::Piece { note }, bulk))) = (&action, &frame.content) {
            assert_eq!(monitor.piece(), Some(bulk.split_at(*note as usize)));
        }
        if let (Action::Append(_), Some((_, bulk))) = (&action, &frame.content) {
            assert_eq!(monitor.piece(), Some((&[][..], &bulk[..])));
        }
        next.seen(action, monitor)
    }

    /// Adds a file, and says whether it could be saved in a folder with the others, within the cap.
    fn creates(&mut self, name: &str) -> bool {
        let path = PathBuf::from(name);
        let is_plain = name.split('/').all(|part| !part.is_empty() && part.chars().all(|c| c.is_ascii_lowercase()));
        let clashes = self.files.iter().any(|file| file.starts_with(&path) || path.starts_with(file));
        self.files.push(path);
        let with_folders: BTreeSet<_> = self.files.iter().flat_map(|file| file.ancestors()).collect();
        let entries = with_folders.into_iter().filter(|entry| *entry != Path::new("")).count();
        is_plain && !clashes && entries as u64 <= MAX_FILES
    }

    /// What a message must lead to, or `None` if it is a lie or over a cap.
    fn due(&mut self, message: &FromWorker, bulk: &[u8], done: &Action) -> Option<Action> {
        let is_greeting = matches!(message, FromWorker::Ready | FromWorker::Unconfined(_));
        let max_bulk = match message {
            FromWorker::Piece { .. } | FromWorker::Append { .. } | FromWorker::Done => usize::MAX,
            FromWorker::Refused(_) => MAX_PATH,
            _ => 0,
        };
        self.messages += u64::from(*message != FromWorker::Ready);
        if is_greeting == self.is_ready || bulk.len() > max_bulk || self.messages > MAX_MESSAGES {
            return None;
        }
        match message.clone() {
            FromWorker::Ready => {
                self.is_ready = true;
                Some(Action::Start)
            }
            FromWorker::Read { source, offset, len } => {
                let end = *self.sources.get(source as usize)?;
                let len = end.saturating_sub(offset).min(len.into()).min(MAX_READ.into()) as usize;
                Some(Action::SendBytes { source, offset: offset.min(end), len })
            }
            FromWorker::Open(name) => Some(Action::Open(name)),
            FromWorker::Pull => Some(Action::Feed),
            FromWorker::Piece { note } => {
                self.output += bulk.len() as u64;
                (note as usize <= bulk.len() && self.output <= MAX_OUTPUT).then_some(Action::TakePiece)
            }
            FromWorker::Create(name) => self.creates(&name).then(|| {
                // Only the monitor's own check can make a `FileName` to compare with.
                assert!(matches!(done, Action::Create(created) if created.as_str() == name), "{done:?} for {name}");
                done.clone()
            }),
            FromWorker::Append { file } => {
                self.output += bulk.len() as u64;
                ((file as usize) < self.files.len() && self.output <= MAX_OUTPUT).then_some(Action::Append(file))
            }
            FromWorker::Done => {
                self.reply = Some(bulk.to_vec());
                Some(Action::Replied)
            }
            FromWorker::Failed(failure) => {
                self.gave_up = true;
                Some(Action::Fail(Verdict::GaveUp(failure)))
            }
            FromWorker::Unconfined(why) => Some(Action::Fail(Verdict::Unconfined(why))),
            FromWorker::Panicked(why) => Some(Action::Fail(Verdict::Panicked(why))),
            FromWorker::Refused(refusal) => {
                Some(Action::Fail(Verdict::Refused(refusal, str::from_utf8(bulk).unwrap().into())))
            }
        }
    }

    pub fn after_part_of_a_frame(&self, action: Action, monitor: &Monitor) -> Self {
        assert!(matches!(action, Action::Receive | Action::Fail(_)), "{action:?} on part of a frame");
        Self { within_frame: true, ..self.clone() }.seen(action, monitor)
    }

    pub fn after_event(&self, event: &Event, action: Action, monitor: &Monitor) -> Self {
        let mut next = self.clone();
        let is_served = matches!(
            self.last,
            Action::Start
                | Action::SendBytes { .. }
                | Action::SendOpened(_)
                | Action::TakePiece
                | Action::Create(_)
                | Action::Append(_)
                | Action::Feed
        );
        let due = match (&self.last, event) {
            (Action::Fail(_), _) => Some(self.last.clone()),
            (_, Event::Continue) if is_served => Some(Action::Receive),
            (Action::Open(_), Event::Opened(len)) => {
                next.sources.extend(len);
                Some(Action::SendOpened(len.map(|len| (self.sources.len() as u32, len))))
            }
            (Action::Receive, Event::Closed) | (Action::Replied, Event::Finish) => Some(Action::AwaitExit),
            (Action::Replied, Event::Continue) => Some(Action::Replied),
            (Action::AwaitExit, Event::Exited(exit)) if exit.status != Status::Exited(0) && !self.within_frame => {
                Some(Action::Fail(Verdict::Died(exit.status)))
            }
            (Action::AwaitExit, Event::Exited(_)) if self.reply.is_some() => {
                next.exited_cleanly = true;
                Some(Action::Peek)
            }
            (Action::Peek, Event::Closed) => {
                assert!(matches!(action, Action::Release(_)), "{action:?} after {self:?}");
                Some(action.clone())
            }
            _ => None,
        };
        match due {
            Some(due) => assert_eq!(action, due, "{event:?} after {self:?}"),
            None => assert!(matches!(action, Action::Fail(_)), "{action:?}: {event:?} after {self:?}"),
        }
        next.seen(action, monitor)
    }

    /// The promises that hold in every state.
    fn seen(self, action: Action, monitor: &Monitor) -> Self {
        let is_released = matches!(action, Action::Release(_));
        assert!(!is_released || self.exited_cleanly && self.reply.is_some(), "a result without a clean exit: {self:?}");
        assert_eq!(monitor.reply(), self.reply.as_deref().filter(|_| is_released), "{self:?}");
        assert_eq!(monitor.piece().is_some(), matches!(action, Action::TakePiece | Action::Append(_)), "{self:?}");
        assert_eq!(monitor.must_retire(), !(is_released || self.gave_up), "{action:?} after {self:?}");
        let is_within_caps = self.messages <= MAX_MESSAGES && self.output <= MAX_OUTPUT;
        assert!(is_within_caps || matches!(action, Action::Fail(_)), "a cap is exceeded: {self:?}");
        Self { last: action, ..self }
    }
}
