//! A running task's handle on the broker: its input, its resources and its output.

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glovebox_protocol::message::{FromWorker, ToWorker};
use glovebox_protocol::{Failure, codec};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Reader, channel::Channel};

/// Bytes in a piece of plain output.
const PIECE: usize = 128 << 10;

/// All that a task can reach. One exists only in a process that has been confined.
#[derive(Clone)]
pub struct Job {
    channel: Arc<Mutex<Channel>>,
    input_len: u64,
}

impl Job {
    pub(crate) fn new(channel: Channel, input_len: u64) -> Self {
        Self { channel: Arc::new(Mutex::new(channel)), input_len }
    }

    /// For the fuzzers, which need a decoder in their own process to see its coverage.
    #[cfg(fuzzing)]
    pub fn unconfined(socket: std::fs::File, input_len: u64) -> Self {
        Self::new(Channel::new(socket), input_len)
    }

    pub(crate) fn channel(&self) -> MutexGuard<'_, Channel> {
        self.channel.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new reader at the start of the input.
    pub fn input(&self) -> Reader {
        Reader::new(self.clone(), 0, self.input_len)
    }

    /// The resource of this name, if the host granted it to this job.
    pub fn resource(&self, name: &str) -> Option<Reader> {
        match self.channel().ask(&FromWorker::Open(name.to_owned())) {
            Ok((ToWorker::Opened(Some((source, len))), _)) => Some(Reader::new(self.clone(), source, len)),
            _ => None,
        }
    }

    /// A writer that streams to the host. It is buffered, and flushed when dropped.
    pub fn output(&self) -> impl Write + Send + use<> {
        BufWriter::with_capacity(PIECE, Output(self.clone()))
    }

    /// Streams one piece to a host that drives a `Session`: a typed note, then raw data.
    ///
    /// # Errors
    ///
    /// `limit` if the two are over 8 MiB together.
    pub fn emit<N: Serialize + ?Sized>(&self, note: &N, data: &[u8]) -> Result<(), Failure> {
        let note = codec::encode(note).map_err(Failure::usage)?;
        self.channel().send(&FromWorker::Piece { note: note.len() as u32 }, &note, data)
    }

    /// Like [`emit`](Self::emit) with no data, for a note that can wait for the next message. The
    /// host is then woken once for both.
    ///
    /// # Errors
    ///
    /// `limit` if the note is over 8 MiB.
    pub fn announce<N: Serialize + ?Sized>(&self, note: &N) -> Result<(), Failure> {
        let note = codec::encode(note).map_err(Failure::usage)?;
        self.channel().hold(&FromWorker::Piece { note: note.len() as u32 }, &note, 0)
    }

    /// Asks a host that drives a `Session` for its next piece. The note is returned and the data
    /// replaces `data`. `None` when the host has no more.
    ///
    /// # Panics
    ///
    /// If the host has gone, or sent another type of note.
    pub fn pull<N: DeserializeOwned>(&self, data: &mut Vec<u8>) -> Option<N> {
        let mut channel = self.channel();
        let mut pull = || -> io::Result<Option<N>> {
            let (ToWorker::Piece { note }, bulk) = channel.ask(&FromWorker::Pull)? else { return Ok(None) };
            let note = channel.read_vec(note as usize)?;
            data.resize(bulk - note.len(), 0);
            channel.read(data)?;
            codec::decode(&note).map(Some).map_err(io::Error::other)
        };
        pull().expect("the host feeds a piece of the agreed type")
    }

    /// Ends the job as if the task had returned `failure`. It is for code that can neither return
    /// an error nor unwind, such as a C library's fatal-error callback.
    pub fn fail(&self, failure: Failure) -> ! {
        let sent = self.channel().send(&FromWorker::Failed(failure), &[], &[]);
        crate::os::exit(sent.is_err().into())
    }
}

struct Output(Job);

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let piece = &data[..data.len().min(PIECE)];
        self.0.emit(&(), piece).map_err(|why| io::Error::other(why.message()))?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
