//! One worker's two sockets. What comes in on them becomes the monitor's events, and no wait lasts
//! past the job's deadline.

use std::time::Duration;

use glovebox_protocol::message::ToWorker;
use glovebox_protocol::monitor::Event;
use glovebox_protocol::{Error, codec, frame};

use crate::cancel::Interrupt;
use crate::clock::countdown;
use crate::listener::Listener;
use crate::os::Socket;
use crate::server::{Server, Sockets, Worker};
use crate::{Permit, sandbox_error};

/// A fork server answers within milliseconds. One that takes this long has been stopped.
const SERVER_STALL: Duration = Duration::from_secs(1);

/// Dropping this kills the worker.
pub(crate) struct Wire<'a> {
    permit: &'a Permit,
    worker: Worker,
    _listener: Option<Listener>,
}

impl Interrupt for Sockets {
    fn interrupt(&self) {
        self.leash.shut_down();
        self.channel.shut_down();
    }
}

impl<'a> Wire<'a> {
    pub fn new(permit: &'a Permit, mut worker: Worker) -> Result<Self, Error> {
        permit.cancel.watch(&worker.sockets);
        let listener = worker.printed.take().map(Listener::start).transpose()?;
        Ok(Self { permit, worker, _listener: listener })
    }

    pub fn server(&self) -> &Server {
        &self.worker.server
    }

    /// Waits until the fork server has made the worker, and that has something to say.
    pub fn await_birth(&self) {
        self.await_server(&self.worker.sockets.channel);
    }

    /// Waits for some of the worker's bytes.
    pub fn receive(&self, space: &mut [u8]) -> Result<Event, Error> {
        self.permit.check()?;
        match self.worker.sockets.channel.receive(space, &|| self.permit.time_left()) {
            Ok(count @ 1..) => Ok(Event::Received(count)),
            _ => self.permit.check().map(|()| Event::Closed),
        }
    }

    /// Takes bytes that have already come. The channel may never close, if the host has forked with
    /// a copy of it.
    pub fn peek(&self, space: &mut [u8]) -> Event {
        match self.worker.sockets.channel.receive(space, &|| Duration::ZERO) {
            Ok(count @ 1..) => Event::Received(count),
            _ => Event::Closed,
        }
    }

    /// Sends a message with `note` and `data` as its bulk. If the worker has gone, that is not yet
    /// an error: the next `receive` finds its last words or its fate.
    pub fn send(&self, message: &ToWorker, note: &[u8], data: &[u8]) -> Result<(), Error> {
        let mut head = frame::head(message, note.len() + data.len())?;
        head.extend_from_slice(note);
        match self.worker.sockets.channel.send([&head, data], &|| self.permit.time_left()) {
            Ok(()) => Ok(()),
            Err(_) => self.permit.check(),
        }
    }

    /// Waits for the worker's end.
    pub fn await_exit(&self) -> Result<Event, Error> {
        let leash = &self.worker.sockets.leash;
        self.await_server(leash);
        let packet = leash.receive_packet(&|| self.permit.time_left()).unwrap_or_default();
        self.permit.cancel.check()?;
        if let Ok(exit) = codec::decode(&packet) {
            return Ok(Event::Exited(exit));
        }
        self.permit.check()?;
        Err(sandbox_error("the worker's fork server was killed; try again"))
    }

    /// Whether the fork server has reported the worker's end, or has gone itself.
    pub fn has_ended(&self) -> bool {
        self.worker.sockets.leash.has_bytes(&|| Duration::ZERO).is_ok()
    }

    /// Whether the worker's channel closes within `patience`, with nothing more on it.
    pub fn closes_within(&self, patience: Duration) -> bool {
        matches!(self.worker.sockets.channel.has_bytes(&countdown(patience)), Ok(false))
    }

    /// Waits for news on `socket` that depends on the fork server, and replaces one that stalls.
    fn await_server(&self, socket: &Socket) {
        let patience = SERVER_STALL.min(self.permit.time_left());
        if socket.has_bytes(&countdown(patience)).is_err_and(|why| why.kind() == std::io::ErrorKind::TimedOut) {
            self.server().replace();
            self.permit.excuse(patience);
        }
    }
}
