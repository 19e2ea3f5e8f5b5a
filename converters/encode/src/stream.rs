//! What an encoder reads from and writes to: the host, or memory while a size is being tried.

use std::io::{self, Write};

use glovebox_common::grey;
use glovebox_media::{Chunk, Frame, Piece};
use glovebox_protocol::Failure;
use glovebox_worker::Job;

const CHUNK_BYTES: usize = 128 << 10;
/// About how much RGB is made from grey rows at a time, so that it stays in the cache.
const WIDENED_BYTES: usize = 128 << 10;

/// The pixels of one frame.
pub(crate) struct Rows<'a> {
    source: Source<'a>,
    /// Bytes still to come.
    left: usize,
}

enum Source<'a> {
    Host(Feed<'a>),
    Memory(&'a [u8]),
}

impl<'a> Rows<'a> {
    pub(super) fn from_host(job: &'a Job, frame: &Frame, strip: &'a mut Vec<u8>) -> Self {
        let (row_bytes, rows) = frame.rows();
        let greys_at_once = WIDENED_BYTES.next_multiple_of(row_bytes) / 3;
        let feed = Feed { job, strip, greys_left: 0, greys_at_once, widened: Vec::new() };
        Self { source: Source::Host(feed), left: row_bytes * rows }
    }

    pub fn from_memory(pixels: &'a [u8]) -> Self {
        Self { source: Source::Memory(pixels), left: pixels.len() }
    }

    /// The next whole rows, packed, or `None` after the last.
    pub fn next_strip(&mut self) -> Result<Option<&[u8]>, Failure> {
        if self.left == 0 {
            return Ok(None);
        }
        let strip = match &mut self.source {
            Source::Memory(pixels) => Some(*pixels),
            Source::Host(feed) => feed.next_strip().filter(|strip| strip.len() <= self.left),
        };
        let strip = strip.ok_or_else(|| Failure::corrupt("the pixels do not match the frame's size"))?;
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

/// The pieces that the host sends for one frame.
struct Feed<'a> {
    job: &'a Job,
    strip: &'a mut Vec<u8>,
    /// How many bytes at the end of `strip` are grey rows still to be widened.
    greys_left: usize,
    greys_at_once: usize,
    widened: Vec<u8>,
}

impl Feed<'_> {
    fn next_strip(&mut self) -> Option<&[u8]> {
        if self.greys_left == 0 {
            match self.job.pull(self.strip)? {
                Piece::Rows => return Some(self.strip),
                Piece::GreyRows => self.greys_left = self.strip.len(),
                _ => return None,
            }
        }
        let greys = self.strip[self.strip.len() - self.greys_left..].chunks(self.greys_at_once).next()?;
        self.greys_left -= greys.len();
        Some(grey::widen(greys, &mut self.widened))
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
