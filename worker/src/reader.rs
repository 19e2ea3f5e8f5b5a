//! A seekable view of the input or of a resource, fetched from the broker a range at a time.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use glovebox_protocol::message::{FromWorker, MAX_READ};

use crate::Job;

/// The read-ahead after a seek. It doubles as reading goes on, so that headers cost little and a
/// whole file few round trips.
const FIRST_WINDOW: usize = 16 << 10;

/// The bytes of a job's input or of a resource. Each clone has its own position.
#[derive(Clone)]
pub struct Reader {
    job: Job,
    source: u32,
    len: u64,
    position: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl Reader {
    pub(crate) fn new(job: Job, source: u32, len: u64) -> Self {
        Self { job, source, len, position: 0, window: Vec::new(), window_start: 0 }
    }

    /// A reader of `bytes` in place of this one's source, for a file that was found inside the input.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        // The window holds everything, so the host is never asked.
        let len = bytes.len() as u64;
        Self { window: bytes, ..Self::new(self.job.clone(), self.source, len) }
    }

    /// The length of the whole source.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether the source has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The whole source, wherever the position is.
    pub fn into_vec(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len as usize];
        self.rewind()?;
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    fn buffered(&self) -> &[u8] {
        let skip = self.position.checked_sub(self.window_start);
        skip.and_then(|skip| self.window.get(skip as usize..)).unwrap_or_default()
    }

    /// Fills the start of `into` from the position, without moving it.
    fn fetch(&self, into: &mut [u8]) -> io::Result<usize> {
        let len = into.len().min(MAX_READ as usize) as u32;
        let mut channel = self.job.channel();
        let (_, got) = channel.ask(&FromWorker::Read { source: self.source, offset: self.position, len })?;
        channel.read(&mut into[..got]).map(|()| got)
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let direct = self.buffered().is_empty() && self.position < self.len && into.len() > 2 * FIRST_WINDOW;
        let got = if direct { self.fetch(into)? } else { self.fill_buf()?.read(into)? };
        self.consume(got);
        Ok(got)
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffered().is_empty() && self.position < self.len {
            let mut window = std::mem::take(&mut self.window);
            let in_order = self.position == self.window_start + window.len() as u64;
            let wanted = if in_order { 2 * window.len() } else { 0 }.clamp(FIRST_WINDOW, MAX_READ as usize);
            window.resize((self.len - self.position).min(wanted as u64) as usize, 0);
            let got = self.fetch(&mut window)?;
            window.truncate(got);
            (self.window, self.window_start) = (window, self.position);
        }
        Ok(self.buffered())
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
        };
        self.position = position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "seek out of range"))?;
        Ok(self.position)
    }
}
