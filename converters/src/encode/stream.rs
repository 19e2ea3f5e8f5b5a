//! What an encoder reads from and writes to: the host, or memory while a size is being tried.

use std::io::{self, Write};

use glovebox_protocol::Failure;
use glovebox_protocol::media::{Chunk, Frame, Piece};
use glovebox_worker::Job;

use crate::grey;

const CHUNK_BYTES: usize = 128 << 10;

/// The pixels of one frame.
pub(crate) struct Rows<'a> {
    source: Source<'a>,
    /// Bytes still to come.
    left: usize,
}

enum Source<'a> {
    Host { job: &'a Job, strip: &'a mut Vec<u8>, widened: Vec<u8> },
    Memory(&'a [u8]),
}

impl<'a> Rows<'a> {
    pub(super) fn from_host(job: &'a Job, frame: &Frame, strip: &'a mut Vec<u8>) -> Self {
        let (row_bytes, rows) = frame.rows();
        Self { source: Source::Host { job, strip, widened: Vec::new() }, left: row_bytes * rows }
    }

    pub fn from_memory(pixels: &'a [u8]) -> Self {
        Self { source: Source::Memory(pixels), left: pixels.len() }
    }

    /// The next whole rows, packed, or `None` after the last.
    pub fn next_strip(&mut self) -> Result<Option<&[u8]>, Failure> {
        if self.left == 0 {
            return Ok(None);
        }
        let strip: &[u8] = match &mut self.source {
            Source::Memory(pixels) => pixels,
            Source::Host { job, strip, widened } => match job.pull(strip) {
                Some(Piece::Rows) if strip.len() <= self.left => strip,
                Some(Piece::GreyRows) if 3 * strip.len() <= self.left => grey::widen(strip, widened),
                _ => return Err(Failure::corrupt("the pixels do not match the frame's size")),
            },
        };
        self.left -= strip.len();
        Ok(Some(strip))
    }

    /// All the rows that are left.
    pub fn collect(&mut self) -> Result<Vec<u8>, Failure> {
        let mut pixels = Vec::with_capacity(self.left);
        while let Some(strip) = self.next_strip()? {
            pixels.extend_from_slice(strip);
        }
        Ok(pixels)
    }
}

/// The bytes of one file.
pub(crate) struct Sink {
    host: Option<(Job, Chunk)>,
    pending: Vec<u8>,
}

impl Sink {
    pub(super) fn to_host(job: &Job, note: Chunk) -> Self {
        Self { host: Some((job.clone(), note)), pending: Vec::new() }
    }

    pub fn in_memory() -> Self {
        Self { host: None, pending: Vec::new() }
    }

    /// All that was written to memory.
    pub fn into_bytes(self) -> Vec<u8> {
        self.pending
    }

    /// Passes what is pending to the host.
    pub(super) fn send(&mut self) -> Result<(), Failure> {
        if let Some((job, note)) = self.host.as_ref().filter(|_| !self.pending.is_empty()) {
            job.emit(note, &self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(CHUNK_BYTES);
        self.pending.extend_from_slice(&bytes[..taken]);
        if self.pending.len() >= CHUNK_BYTES {
            self.send().map_err(|failure| io::Error::other(failure.message()))?;
        }
        Ok(taken)
    }

    /// Nothing is released before the file is whole, so an early flush would only cost a message.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
