//! A running task's handle on the broker: its input, its resources and its output.

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glovebox_protocol::codec::Codec;
use glovebox_protocol::files::FileTree;
use glovebox_protocol::message::{FromWorker, ToWorker};
use glovebox_protocol::{Error, ErrorKind, Failure};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Reader, channel::Channel};

/// Bytes in a piece of plain output.
const PIECE: usize = 128 << 10;

/// All that a task can reach. Outside of tests, one exists only in a process that has been confined.
#[derive(Clone)]
pub struct Job(Arc<Shared>);

struct Shared {
    channel: Mutex<Channel>,
    files: Mutex<FileTree>,
    input_len: u64,
    codec: Codec,
    runner: Runner,
}

/// What runs a job, and so what ends with it.
#[derive(Clone, Copy)]
pub(crate) enum Runner {
    Worker,
    TestThread,
}

impl Job {
    pub(crate) fn new(channel: Channel, input_len: u64, codec: Codec, runner: Runner) -> Self {
        Self(Arc::new(Shared { channel: Mutex::new(channel), files: Mutex::default(), input_len, codec, runner }))
    }

    /// For the fuzzers, which need a decoder in their own process to see its coverage.
    #[cfg(fuzzing)]
    pub fn unconfined(socket: std::fs::File, input_len: u64) -> Self {
        Self::new(Channel::new(socket), input_len, Codec::Bincode, Runner::Worker)
    }

    pub(crate) fn channel(&self) -> MutexGuard<'_, Channel> {
        self.0.channel.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>, Failure> {
        let blame = |why: Error| if why.kind() == ErrorKind::Limit { Failure::limit(why) } else { Failure::usage(why) };
        self.0.codec.encode(value).map_err(blame)
    }

    /// A new reader at the start of the input.
    pub fn input(&self) -> Reader {
        Reader::new(self.clone(), 0, self.0.input_len)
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
        BufWriter::with_capacity(PIECE, Output { job: self.clone(), message: FromWorker::Piece { note: 0 } })
    }

    /// Creates a named output, such as `report.txt` or `images/1.png`. The writer is buffered, and
    /// flushed when dropped. Several may be open at once.
    ///
    /// # Errors
    ///
    /// `corrupt` if the name is taken or is not a plain relative path. It can come straight from an archive.
    pub fn file(&self, name: &str) -> Result<impl Write + Send + use<>, Failure> {
        // The lock is held until the host has been told, so that both sides number the files alike.
        let mut files = self.0.files.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, name) = files.create(name.trim_start_matches("./"))?;
        self.channel().send(&FromWorker::Create(name.to_string()), &[], &[])?;
        Ok(BufWriter::with_capacity(PIECE, Output { job: self.clone(), message: FromWorker::Append { file } }))
    }

    /// Streams one piece to a host that drives a `Session`: a typed note, then raw data.
    ///
    /// # Errors
    ///
    /// `limit` if the two are over 8 MiB together.
    pub fn emit<N: Serialize + ?Sized>(&self, note: &N, data: &[u8]) -> Result<(), Failure> {
        let note = self.encode(note)?;
        self.channel().send(&FromWorker::Piece { note: note.len() as u32 }, &note, data)
    }

    /// Like [`emit`](Self::emit) with no data, for a note that can wait for the next message. The
    /// host is then woken once for both.
    ///
    /// # Errors
    ///
    /// `limit` if the note is over 8 MiB.
    pub fn announce<N: Serialize + ?Sized>(&self, note: &N) -> Result<(), Failure> {
        let note = self.encode(note)?;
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
            self.0.codec.decode(&note).map(Some).map_err(io::Error::other)
        };
        pull().expect("the host feeds a piece of the agreed type")
    }

    /// Ends the job as if the task had returned `failure`. It is for code that can neither return
    /// an error nor unwind, such as a C library's fatal-error callback.
    pub fn fail(&self, failure: Failure) -> ! {
        let sent = self.channel().send(&FromWorker::Failed(failure), &[], &[]);
        match self.0.runner {
            Runner::Worker => crate::os::exit(sent.is_err().into()),
            Runner::TestThread => loop {
                std::thread::park();
            },
        }
    }
}

struct Output {
    job: Job,
    /// What goes before each piece.
    message: FromWorker,
}

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let piece = &data[..data.len().min(PIECE)];
        self.job.channel().send(&self.message, &[], piece).map_err(|why| io::Error::other(why.message()))?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
