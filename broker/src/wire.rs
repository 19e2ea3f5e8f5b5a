//! The single door for a worker's bytes: framed, capped, checked against the state table, and
//! never waited for past the job's deadline.

use std::time::{Duration, Instant};

use glovebox_protocol::control::Exit;
use glovebox_protocol::frame::{self, Lengths, PREFIX};
use glovebox_protocol::message::{FromWorker, State, ToWorker};
use glovebox_protocol::{Error, codec};

use crate::cancel::Interrupt;
use crate::server::{Sockets, Worker};
use crate::{Permit, verdict};

pub(crate) struct Wire<'a> {
    permit: &'a Permit,
    pub worker: Worker,
    pub state: State,
    /// The bulk of the last message. It is never longer than `frame::MAX_BULK`.
    pub bulk: Vec<u8>,
}

impl Interrupt for Sockets {
    fn interrupt(&self) {
        self.leash.shut_down();
        self.channel.shut_down();
    }
}

impl<'a> Wire<'a> {
    pub fn new(permit: &'a Permit, worker: Worker) -> Self {
        permit.cancel.watch(&worker.sockets);
        Self { permit, worker, state: State::Confining, bulk: Vec::new() }
    }

    /// The next message, if it is allowed now. Its bulk is read only after that check.
    pub fn receive(&mut self) -> Result<FromWorker, Error> {
        let mut prefix = [0; PREFIX];
        self.fill(&mut prefix, false)?;
        let lengths = Lengths::parse(prefix)?;
        let mut message = vec![0; lengths.message];
        self.fill(&mut message, true)?;
        let message = codec::decode(&message)?;
        let next = self.state.after(&message, lengths.bulk)?;
        let mut bulk = std::mem::take(&mut self.bulk);
        bulk.resize(lengths.bulk, 0);
        self.fill(&mut bulk, true)?;
        (self.state, self.bulk) = (next, bulk);
        Ok(message)
    }

    fn fill(&self, mut rest: &mut [u8], mut within_frame: bool) -> Result<(), Error> {
        while !rest.is_empty() {
            self.permit.check()?;
            match self.worker.sockets.channel.receive(rest, self.permit.deadline()) {
                Ok(got @ 1..) => rest = rest.get_mut(got..).unwrap_or_default(),
                _ => return Err(verdict::of_silence(self.exit()?, within_frame, self.permit, &self.worker)),
            }
            within_frame = true;
        }
        Ok(())
    }

    /// Sends a message with `note` and `data` as its bulk. If the worker has gone, that is not yet
    /// an error: the next `receive` finds its last words or its fate.
    pub fn send(&self, message: &ToWorker, note: &[u8], data: &[u8]) -> Result<(), Error> {
        let mut head = frame::head(message, note.len() + data.len())?;
        head.extend_from_slice(note);
        self.worker.sockets.channel.send([&head, data], self.permit.deadline()).or_else(|_| self.permit.check())
    }

    /// Waits for the worker's end.
    pub fn exit(&self) -> Result<Exit, Error> {
        let packet = self.worker.sockets.leash.receive_packet(self.permit.deadline()).unwrap_or_default();
        self.permit.cancel.check()?;
        codec::decode(&packet).or_else(|_| self.permit.check().and(Err(verdict::server_died())))
    }

    /// Whether the fork server has reported the worker's end, or has gone itself.
    pub fn has_ended(&self) -> bool {
        self.worker.sockets.leash.receive_packet(Instant::now()).is_ok()
    }

    /// Whether the worker has sent more, or has closed its channel. `None` if it does neither in time.
    pub fn has_more(&self, patience: Duration) -> Option<bool> {
        self.worker.sockets.channel.receive(&mut [0], Instant::now() + patience).ok().map(|got| got > 0)
    }
}
