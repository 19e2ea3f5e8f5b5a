//! Finds bytes that have come before, with one look into a hash table for each pixel.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::symbols::{MAX_LEN, MIN_LEN, Symbols};

/// The greatest distance that deflate can give.
pub(super) const WINDOW: usize = 32 << 10;
const SLOT_BITS: u32 = 15;
/// Bytes that are compared at once. The last so many wait for those that follow.
const STRIDE: usize = 32;
/// The shortest repeat that is worth taking: in raw rows, and in the errors of a prediction.
const FLAT_KEY: usize = 8;
const FILTERED_KEY: usize = 6;
/// The shortest repeat that is worth searching for runs.
const LONG_REPEAT: usize = 4 * MAX_LEN;

/// Where each key was last seen.
pub(super) struct Finder {
    /// Places in the stream, modulo 2^16. A stale one does no harm, since the bytes there are compared.
    seen: Box<[u16; 1 << SLOT_BITS]>,
    /// The place of the window's first byte.
    origin: u16,
    pixel_bytes: usize,
    /// From a pixel to the one above it.
    row_distance: usize,
}

impl Finder {
    pub fn new(pixel_bytes: usize, row_distance: usize) -> Self {
        Self { seen: Box::new([0; _]), origin: 0, pixel_bytes, row_distance }
    }

    /// Notes that the window has lost its first `bytes`.
    pub fn slide(&mut self, bytes: usize) {
        self.origin = self.origin.wrapping_add(bytes as u16);
    }

    /// Gives `out` the symbols for `window` from `at` on, and returns where it stopped: near the end.
    /// `FLAT` says that the rows are unfiltered.
    #[inline(always)]
    pub fn find<S: Simd, const FLAT: bool>(
        &mut self,
        simd: S,
        window: &[u8],
        mut at: usize,
        out: &mut Symbols,
    ) -> usize {
        let (pixel, key) = (self.pixel_bytes, if FLAT { FLAT_KEY } else { FILTERED_KEY });
        let (end, mut misses) = (window.len().saturating_sub(STRIDE), 0);
        while at < end {
            if let (distance, true) = self.look_up(window, at, key) {
                let mut best = (common_len(simd, &window[at..], &window[at - distance..]), distance);
                if FLAT && self.row_distance <= at.min(WINDOW) {
                    // The table has the latest place. In a drawing, the row above often goes on further.
                    let above = common_len(simd, &window[at..], &window[at - self.row_distance..]);
                    best = select_unpredictable(above > best.0 + 2, (above, self.row_distance), best);
                }
                let (len, distance) = best;
                if len < LONG_REPEAT {
                    out.repeat(len, distance);
                } else {
                    self.long_repeat(simd, window, at..at + len, distance, out);
                }
                if at + len < end {
                    // Noting every place within a repeat would take most of the time, and gain little.
                    for inner in [pixel, len.saturating_sub(2 * pixel), len - pixel] {
                        self.note(window, at + inner, key);
                    }
                }
                (at, misses) = (at + len, 0);
            } else if FLAT && pixel >= 3 {
                // The soft edges of shapes have few colours.
                let (distance, repeats) = self.look_up(window, at, pixel);
                out.pixel((word(window, at) as u32).to_le_bytes(), pixel, distance, repeats);
                at += pixel;
            } else {
                // Noise is passed in longer steps.
                let step = pixel * (1 + misses / 32).min(4);
                out.literals(&window[at..], step);
                (at, misses) = (at + step, misses + 1);
            }
        }
        at
    }

    /// Gives `out` a repeat that needs several symbols. Each pays for its distance, and a far one
    /// costs up to 13 bits more, so any part that is a run of one colour refers to the pixel before.
    #[inline(always)]
    fn long_repeat<S: Simd>(&self, simd: S, window: &[u8], span: Range<usize>, distance: usize, out: &mut Symbols) {
        let (mut at, near) = (span.start, self.pixel_bytes.min(distance));
        while at < span.end {
            let run = common_len(simd, &window[at..span.end], &window[at - near..]);
            let (most, distance) = if run >= MAX_LEN { (run - run % MAX_LEN, near) } else { (MAX_LEN, distance) };
            let left = span.end - at;
            let len = if left <= most { left } else { most.min(left - MIN_LEN) };
            out.repeat(len, distance);
            at += len;
        }
    }

    /// Notes the `key` bytes at `at`. Returns a distance, and whether they were the same that far back.
    #[inline(always)]
    fn look_up(&mut self, window: &[u8], at: usize, key: usize) -> (usize, bool) {
        let distance = usize::from(self.note(window, at, key).wrapping_sub(1)) % WINDOW + 1;
        let difference = word(window, at.saturating_sub(distance)) ^ word(window, at);
        (distance, (distance <= at) & (difference << (64 - 8 * key) == 0))
    }

    /// Returns how long ago the slot was last filled.
    #[inline(always)]
    fn note(&mut self, window: &[u8], at: usize, key: usize) -> u16 {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let slot = (word(window, at) << (64 - 8 * key)).wrapping_mul(GOLDEN_RATIO) >> (64 - SLOT_BITS);
        let place = self.origin.wrapping_add(at as u16);
        place.wrapping_sub(std::mem::replace(&mut self.seen[slot as usize], place))
    }
}

#[inline(always)]
fn word(window: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(window[at..at + 8].try_into().expect("the range has eight bytes"))
}

/// How many bytes are the same at the start of both, within whole strides.
#[inline(always)]
fn common_len<S: Simd>(simd: S, these: &[u8], those: &[u8]) -> usize {
    let mut len = 0;
    for (these, those) in these.as_chunks::<STRIDE>().0.iter().zip(those.as_chunks::<STRIDE>().0) {
        let same = u8x32::from_slice(simd, these).simd_eq(u8x32::from_slice(simd, those)).to_bitmask() as u32;
        if same != u32::MAX {
            return len + same.trailing_ones() as usize;
        }
        len += STRIDE;
    }
    len
}
