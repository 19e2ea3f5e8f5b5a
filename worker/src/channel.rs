//! The worker's end of its channel. The broker is trusted, so errors here mean that it has gone.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use glovebox_protocol::frame::{self, Lengths, PREFIX};
use glovebox_protocol::message::{FromWorker, ToWorker};
use glovebox_protocol::{Failure, codec};

/// Bulk up to this size is copied behind its message, which is cheaper than a second `write`.
const COALESCE: usize = 8 << 10;

/// A socket held as a `File`, which uses `read` and `write` where a stream would `recv` and `send`.
/// A worker must never drop it, since `close` is outside the pledge.
pub(crate) struct Channel {
    socket: BufReader<File>,
    /// Frames that go out with the next `send`.
    held: Vec<u8>,
}

impl Channel {
    pub fn new(socket: File) -> Self {
        Self { socket: BufReader::with_capacity(1024, socket), held: Vec::new() }
    }

    /// Tells the broker that this worker is ready. Returns the length of the input, and the encoded request.
    pub fn await_job(&mut self) -> io::Result<(u64, Vec<u8>)> {
        match self.ask(&FromWorker::Ready)? {
            (ToWorker::Start { input_len }, request_len) => Ok((input_len, self.read_vec(request_len)?)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// Sends `message` with `first` and `rest` as its bulk.
    pub fn send(&mut self, message: &FromWorker, first: &[u8], rest: &[u8]) -> Result<(), Failure> {
        self.hold(message, first, rest.len())?;
        let (near, far) = rest.split_at(if rest.len() <= COALESCE { rest.len() } else { 0 });
        self.held.extend_from_slice(near);
        let sent = self.socket.get_mut().write_all(&self.held);
        self.held.clear();
        Ok(sent.and_then(|()| self.socket.get_mut().write_all(far))?)
    }

    /// Keeps a frame for the next `send`: all of it but the last `more` bytes of its bulk.
    pub fn hold(&mut self, message: &FromWorker, bulk: &[u8], more: usize) -> Result<(), Failure> {
        self.held.extend(frame::head(message, bulk.len() + more).map_err(Failure::limit)?);
        self.held.extend_from_slice(bulk);
        Ok(())
    }

    /// The next message and the length of its bulk, all of which the caller must [`read`](Self::read).
    pub fn receive(&mut self) -> io::Result<(ToWorker, usize)> {
        let mut prefix = [0; PREFIX];
        self.read(&mut prefix)?;
        let lengths = Lengths::parse(prefix).map_err(io::Error::other)?;
        let message = codec::decode(&self.read_vec(lengths.message)?).map_err(io::Error::other)?;
        Ok((message, lengths.bulk))
    }

    pub fn ask(&mut self, question: &FromWorker) -> io::Result<(ToWorker, usize)> {
        self.send(question, &[], &[]).map_err(|why| io::Error::other(why.message()))?;
        self.receive()
    }

    pub fn read(&mut self, bulk: &mut [u8]) -> io::Result<()> {
        self.socket.read_exact(bulk)
    }

    pub fn read_vec(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let mut bulk = vec![0; len];
        self.read(&mut bulk).map(|()| bulk)
    }
}
