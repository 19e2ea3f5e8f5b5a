//! Reads the bits of HEVC's headers. Every number comes with its bounds.

use std::ops::RangeInclusive;

use glovebox_protocol::Failure;

use super::damaged;

/// A NAL unit's body without its emulation prevention bytes (7.3.1.1).
pub(super) fn unescape(body: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(body.len());
    let mut start = 0;
    for (at, window) in body.windows(3).enumerate() {
        if window == [0, 0, 3] {
            plain.extend_from_slice(&body[start..at + 2]);
            start = at + 3;
        }
    }
    plain.extend_from_slice(&body[start..]);
    plain
}

pub(super) struct Bits<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, position: 0 }
    }

    pub fn flag(&mut self) -> Result<bool, Failure> {
        let byte = self.data.get(self.position / 8).ok_or_else(|| damaged("it is cut short"))?;
        let bit = byte >> (7 - self.position % 8) & 1;
        self.position += 1;
        Ok(bit == 1)
    }

    /// The next `count` bits, at most 32.
    pub fn fixed(&mut self, count: u32) -> Result<u32, Failure> {
        (0..count).try_fold(0, |value, _| Ok(value << 1 | u32::from(self.flag()?)))
    }

    pub fn skip(&mut self, count: u32) {
        self.position += count as usize;
    }

    /// An Exp-Golomb number of at most `max`.
    pub fn unsigned(&mut self, max: u32) -> Result<u32, Failure> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
            if zeros == 32 {
                return Err(out_of_range());
            }
        }
        Some((1 << zeros) - 1 + self.fixed(zeros)?).filter(|&value| value <= max).ok_or_else(out_of_range)
    }

    pub fn signed(&mut self, range: RangeInclusive<i32>) -> Result<i32, Failure> {
        let code = self.unsigned(1 << 16)? as i32;
        let value = if code % 2 == 1 { (code + 1) / 2 } else { -code / 2 };
        Some(value).filter(|value| range.contains(value)).ok_or_else(out_of_range)
    }

    /// Passes over `count` Exp-Golomb numbers.
    pub fn skip_numbers(&mut self, count: u32) -> Result<(), Failure> {
        (0..count).try_for_each(|_| self.unsigned(u32::MAX).map(drop))
    }

    /// All from the next byte boundary.
    pub fn rest(&self) -> &'a [u8] {
        self.data.get(self.position.div_ceil(8)..).unwrap_or_default()
    }
}

pub(super) fn out_of_range() -> Failure {
    damaged("a value is out of range")
}
