//! TIFF's LZW. Every string that a code stands for has been written before, so the table holds only where.

use std::io::{self, BufRead, Read};

const CLEAR: usize = 256;
const END: usize = 257;
const CODES: usize = 4096;
/// About this much is decoded at a time.
const STEP: usize = 32 << 10;
/// A string up to this long is copied with the bytes behind it, in one move.
const SHORT: usize = 16;

pub(super) struct Lzw {
    stored: Box<dyn BufRead>,
    /// Early writers put the low bit first, and widen their codes one later.
    is_old: bool,
    /// Each byte once, for the codes below [`CLEAR`], and then all that was decoded since that code: 8 MB at most.
    window: Vec<u8>,
    /// How much of the window has been read.
    taken: usize,
    /// How much of it a full table refers to.
    kept: usize,
    table: Box<[Span; CODES]>,
    place: Place,
    stop: Option<Stop>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

/// What each code changes.
#[derive(Clone, Copy, Default)]
struct Place {
    bits: u64,
    bit_count: u32,
    width: u32,
    /// The first code that has no string.
    next: usize,
    /// The length of the last string, which ends at `filled`; 0 after [`CLEAR`].
    last: usize,
    filled: usize,
}

#[derive(Clone, Copy)]
enum Stop {
    Clear,
    End,
    Damage,
}

impl Lzw {
    pub fn new(mut stored: Box<dyn BufRead>) -> io::Result<Self> {
        // The first code is always `CLEAR`, which shows the bit order.
        let is_old = matches!(stored.fill_buf()?, [0, second, ..] if second & 1 == 1);
        let table = Box::new(std::array::from_fn(|code| Span { start: code as u32, length: 1 }));
        let window = (0..=u8::MAX).collect();
        Ok(Self { stored, is_old, window, taken: 0, kept: 0, table, place: Place::default(), stop: Some(Stop::Clear) })
    }

    /// Decodes more, once all before has been read.
    fn decode<const IS_OLD: bool>(&mut self) -> io::Result<()> {
        let mut at = self.place;
        let was_full = at.next == CODES;
        at.filled = if was_full { self.kept } else { at.filled };
        self.taken = at.filled;
        let enough = at.filled + STEP;
        self.window.resize(self.window.len().max(enough + CODES + SHORT), 0);
        let (window, table, input) = (&mut self.window[..], &mut *self.table, self.stored.fill_buf()?);
        let mut rest = input;
        while at.filled < enough {
            let Some(code) = at.code::<IS_OLD>(&mut rest) else {
                self.stop = input.is_empty().then_some(Stop::End);
                break;
            };
            if code == CLEAR || code == END {
                self.stop = Some(if code == CLEAR { Stop::Clear } else { Stop::End });
                break;
            }
            // The new string is the last one and the first byte of this one, which will follow it.
            if at.last > 0 && at.next < CODES {
                table[at.next] = Span { start: (at.filled - at.last) as u32, length: at.last as u32 + 1 };
                at.next += 1;
                at.width += u32::from(at.next + usize::from(!IS_OLD) == 1 << at.width && at.width < 12);
            }
            if code >= at.next {
                self.stop = Some(Stop::Damage);
                break;
            }
            let (start, length) = (table[code % CODES].start as usize, table[code % CODES].length as usize);
            match length {
                ..=SHORT => window.copy_within(start..start + SHORT, at.filled),
                _ => window.copy_within(start..start + length, at.filled),
            }
            // The newest string ends with its own first byte, which was not there to copy.
            if start + length > at.filled {
                window[at.filled + length - 1] = window[start];
            }
            (at.last, at.filled) = (length, at.filled + length);
        }
        let used = input.len() - rest.len();
        self.stored.consume(used);
        self.kept = if was_full { self.kept } else { at.filled };
        self.place = at;
        Ok(())
    }
}

impl Place {
    #[inline(always)]
    fn code<const IS_OLD: bool>(&mut self, input: &mut &[u8]) -> Option<usize> {
        if self.bit_count < self.width {
            if let Some((four, rest)) = input.split_first_chunk() {
                self.add::<IS_OLD>(if IS_OLD { u32::from_le_bytes(*four) } else { u32::from_be_bytes(*four) }, 32);
                *input = rest;
            }
            while self.bit_count < self.width {
                self.add::<IS_OLD>((*input.split_off_first()?).into(), 8);
            }
        }
        self.bit_count -= self.width;
        let code = if IS_OLD { self.bits } else { self.bits >> self.bit_count };
        self.bits >>= if IS_OLD { self.width } else { 0 };
        Some(code as usize & ((1 << self.width) - 1))
    }

    #[inline(always)]
    fn add<const IS_OLD: bool>(&mut self, bits: u32, count: u32) {
        let bits = u64::from(bits);
        self.bits = if IS_OLD { self.bits | bits << self.bit_count } else { self.bits << count | bits };
        self.bit_count += count;
    }
}

impl Read for Lzw {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.place.filled && !out.is_empty() {
            match self.stop {
                Some(Stop::End) => return Ok(0),
                Some(Stop::Damage) => return Err(super::compression::damaged("an LZW code stands for nothing")),
                Some(Stop::Clear) => {
                    self.place = Place { width: 9, next: END + 1, last: 0, filled: CLEAR, ..self.place };
                    self.stop = None;
                }
                None => {}
            }
            if self.is_old { self.decode::<true>() } else { self.decode::<false>() }?;
        }
        let count = (&self.window[self.taken..self.place.filled]).read(out)?;
        self.taken += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Cursor};

    use weezl::{BitOrder, encode::Encoder};

    use super::*;

    fn decode(stored: Vec<u8>, at_once: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        Lzw::new(Box::new(BufReader::with_capacity(at_once, Cursor::new(stored))))?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    #[test]
    fn reads_what_another_encoder_writes_in_either_style() {
        let noise =
            |levels: u32| (0..200_000_u32).map(move |n| (n.wrapping_pow(3).wrapping_mul(2_654_435_761) >> 16) % levels);
        let samples = [256, 5, 2].map(|levels| noise(levels).map(|level| level as u8).collect());
        for plain in samples.into_iter().chain([vec![7; 9 << 20], vec![1], Vec::new()]) {
            for mut encoder in [Encoder::with_tiff_size_switch(BitOrder::Msb, 8), Encoder::new(BitOrder::Lsb, 8)] {
                let stored = encoder.encode(&plain).unwrap();
                for at_once in [2, 7, 1 << 20] {
                    assert!(decode(stored.clone(), at_once).unwrap() == plain, "{} bytes by {at_once}", plain.len());
                }
            }
        }
    }

    fn pack(codes: impl Iterator<Item = usize>) -> Vec<u8> {
        let width = |index: usize| (index + END).ilog2().clamp(8, 11) + 1;
        let bits = |(index, code): (usize, usize)| (0..width(index)).rev().map(move |bit| (code >> bit & 1) as u8);
        let bits: Vec<_> = [CLEAR].into_iter().chain(codes).enumerate().flat_map(bits).chain([0; 7]).collect();
        bits.chunks_exact(8).map(|byte| byte.iter().fold(0, |all, bit| all << 1 | bit)).collect()
    }

    #[test]
    fn a_full_table_that_is_never_cleared_stays_in_use() {
        let literals = (0..100_000).map(|n| n % 251);
        let decoded = decode(pack(literals.clone().chain([258, 4095, END])), 64).unwrap();
        assert!(decoded.into_iter().map(usize::from).eq(literals.chain([0, 1, 3837 % 251, 3838 % 251])));
    }

    #[test]
    fn a_code_that_stands_for_nothing_is_damage() {
        assert!(decode(pack([1, 2, 300].into_iter()), 64).is_err());
        assert!(decode(pack([258].into_iter()), 64).is_err());
    }
}
