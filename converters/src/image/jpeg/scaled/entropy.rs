//! The coded data of one scan: removes its byte stuffing, follows its restart markers, and notices
//! when it runs out.

use std::io::{BufRead, Read, Seek};

use glovebox_common::libjpeg::pixels_lost;
use glovebox_protocol::Failure;

use super::huffman::{BUFFER_BYTES, Bits, Buffer};

/// More than 160 blocks can take.
const LOW_WATER: usize = 40 << 10;

pub(super) struct Entropy<'a, R> {
    input: &'a mut R,
    bytes: Box<Buffer>,
    len: usize,
    /// In bits.
    position: usize,
    /// What ended `bytes`, once something has: a marker, or `None` for the end of the file.
    end: Option<Option<u8>>,
    /// Coding units between restarts, and before the next.
    interval: usize,
    until_restart: usize,
    restarts: u8,
}

/// Some coding units with no restart among them.
pub(super) struct Run {
    pub units: usize,
    /// Whether prediction starts afresh.
    pub restarted: bool,
}

impl<'a, R: BufRead + Seek> Entropy<'a, R> {
    /// An `interval` of zero means no restarts.
    pub fn new(input: &'a mut R, interval: u16) -> Self {
        let interval = if interval == 0 { usize::MAX } else { interval.into() };
        let bytes = vec![0; size_of::<Buffer>()].try_into().expect("the length is the buffer's");
        Self { input, bytes, len: 0, position: 0, end: None, interval, until_restart: interval, restarts: 0 }
    }

    /// Gets ready for up to `most` units, which have at most 160 blocks.
    pub fn next_run(&mut self, most: usize) -> Result<Run, Failure> {
        let restarted = self.until_restart == 0;
        if restarted {
            if self.skip_to_end()? != Some(0xd0 + self.restarts) {
                return Err(pixels_lost());
            }
            (self.len, self.position, self.end) = (0, 0, None);
            (self.until_restart, self.restarts) = (self.interval, (self.restarts + 1) % 8);
        }
        if self.end.is_none() && self.len < self.position / 8 + LOW_WATER {
            self.bytes.copy_within(self.position / 8..self.len, 0);
            (self.len, self.position) = (self.len - self.position / 8, self.position % 8);
            self.fill()?;
        }
        let units = most.min(self.until_restart);
        self.until_restart -= units;
        Ok(Run { units, restarted })
    }

    #[inline(always)]
    pub fn bits(&self) -> Bits<'_> {
        Bits::new(&self.bytes, self.position)
    }

    /// Moves to where the run's [`Bits`] got to, or `None` if they made no sense.
    pub fn advance(&mut self, position: Option<usize>) -> Result<(), Failure> {
        self.position = position.filter(|position| *position <= self.len * 8).ok_or_else(pixels_lost)?;
        Ok(())
    }

    /// Leaves the input at the marker after the scan, and says whether there is one.
    pub fn finish(mut self) -> Result<bool, Failure> {
        let has_marker = self.skip_to_end()?.is_some();
        self.input.seek_relative(if has_marker { -2 } else { 0 })?;
        Ok(has_marker)
    }

    fn skip_to_end(&mut self) -> Result<Option<u8>, Failure> {
        loop {
            if let Some(end) = self.end {
                return Ok(end);
            }
            self.len = 0;
            self.fill()?;
        }
    }

    fn fill(&mut self) -> Result<(), Failure> {
        while self.end.is_none() && self.len < BUFFER_BYTES {
            let chunk = self.input.fill_buf()?;
            let chunk = &chunk[..chunk.len().min(BUFFER_BYTES - self.len)];
            let (taken, given) = unstuff(chunk, &mut self.bytes[self.len..]);
            self.len += given;
            self.input.consume(taken);
            if taken == 0 {
                match self.input.by_ref().bytes().find(|byte| !matches!(byte, Ok(0xff))).transpose()? {
                    Some(0) => (self.bytes[self.len], self.len) = (0xff, self.len + 1),
                    end => self.end = Some(end),
                }
            }
        }
        Ok(())
    }
}

/// Copies up to the first 0xff that is not plainly stuffed. Gives how many bytes were read and written.
fn unstuff(from: &[u8], to: &mut [u8]) -> (usize, usize) {
    let (mut taken, mut given) = (0, 0);
    loop {
        let rest = &from[taken..];
        let plain = memchr::memchr(0xff, rest).unwrap_or(rest.len());
        let stuffed = usize::from(rest.get(plain + 1) == Some(&0));
        to[given..][..plain + stuffed].copy_from_slice(&rest[..plain + stuffed]);
        (taken, given) = (taken + plain + 2 * stuffed, given + plain + stuffed);
        if stuffed == 0 {
            return (taken, given);
        }
    }
}
