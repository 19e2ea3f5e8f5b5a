//! Undoes PNG's row filters, eight rows at a time.
//!
//! A pixel depends on those to its left and above, so one row cannot be done in vectors. But if each
//! row runs one pixel behind the row above, all eight can take their next step together.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u32x8};

pub(super) const ROWS: usize = 8;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
pub(super) const PAETH: u8 = 4;

pub(super) struct Unfilter {
    /// 1 to 4. Each lane holds four bytes, of which any further ones are ignored.
    pixel_bytes: usize,
    row_bytes: usize,
    /// Eight rows, each set in by one pixel more than the last, with zeros before it.
    stride: usize,
    filtered: Vec<u8>,
    plain: Vec<u8>,
    above: Vec<u8>,
}

impl Unfilter {
    pub fn new(pixel_bytes: usize, row_bytes: usize) -> Self {
        let stride = row_bytes + ROWS * pixel_bytes + 4;
        let (filtered, plain) = (vec![0; ROWS * stride], vec![0; ROWS * stride]);
        Self { pixel_bytes, row_bytes, stride, filtered, plain, above: vec![0; stride] }
    }

    /// Appends to `out` the next [`ROWS`] rows, or fewer at the end. Each comes after the number of its filter.
    pub fn apply(&mut self, rows: &[u8], out: &mut Vec<u8>) {
        let (count, indented) = (rows.len() / (1 + self.row_bytes), self.stride + self.pixel_bytes);
        let mut filters = [0; ROWS];
        for (index, row) in rows.chunks(1 + self.row_bytes).enumerate() {
            filters[index] = row[0];
            self.filtered[index * indented..][..self.row_bytes].copy_from_slice(&row[1..]);
        }
        dispatch!(Level::new(), simd => self.sweep(simd, filters));
        for index in 0..count {
            out.extend_from_slice(&self.plain[index * indented..][..self.row_bytes]);
        }
        self.above[..self.row_bytes].copy_from_slice(&out[out.len() - self.row_bytes..]);
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, filters: [u8; ROWS]) {
        let lanes_of = |kinds: &[u8]| filters.map(|filter| if kinds.contains(&filter) { u32::MAX } else { 0 });
        let uses_left = u32x8::load_array(simd, lanes_of(&[SUB, PAETH])).to_bytes();
        let uses_above = u32x8::load_array(simd, lanes_of(&[UP, PAETH])).to_bytes();
        let averages = u32x8::load_array(simd, lanes_of(&[AVERAGE])).to_bytes();
        let stride = self.stride;
        let (above, mut sources, mut results) =
            (&self.above[..stride], self.filtered.chunks(stride), self.plain.chunks_mut(stride));
        let sources: [&[u8]; ROWS] = std::array::from_fn(|_| &sources.next().unwrap_or_default()[..stride]);
        let mut results: [&mut [u8]; ROWS] = std::array::from_fn(|_| &mut results.next().unwrap_or_default()[..stride]);
        let (mut left, mut corner) = (u8x32::splat(simd, 0), u8x32::splat(simd, 0));
        let mut at = 0;
        while let Some(over) = above.get(at..).and_then(<[u8]>::first_chunk) {
            let mut words = [0; ROWS];
            for (word, source) in words.iter_mut().zip(sources) {
                *word = u32::from_ne_bytes(source[at..].first_chunk().copied().unwrap_or_default());
            }
            // What is above a row is the pixel that the row before has just finished.
            let up = u32x8::from_bytes(left).shift_elements_right::<1>(u32::from_ne_bytes(*over)).to_bytes();
            // With the neighbours that a filter does not use set to zero, Paeth predicts as that filter does.
            let nearest = paeth(left & uses_left, up & uses_above, corner & uses_left & uses_above);
            let mean = (left & up) + ((left ^ up) >> 1);
            (left, corner) = (u32x8::load_array(simd, words).to_bytes() + (mean & averages) + nearest, up);
            for (word, result) in u32x8::from_bytes(left).to_array().into_iter().zip(&mut results) {
                if let Some(pixel) = result[at..].first_chunk_mut() {
                    *pixel = word.to_ne_bytes();
                }
            }
            at = at.wrapping_add(self.pixel_bytes);
        }
    }
}

/// Whichever of the three is nearest to `left + up - corner`, found without leaving eight bits.
#[inline(always)]
fn paeth<S: Simd>(left: u8x32<S>, up: u8x32<S>, corner: u8x32<S>) -> u8x32<S> {
    let (low, high) = (left.min(up), left.max(up));
    let (over_low, under_high) = (corner.saturating_sub(low), high.saturating_sub(corner));
    let otherwise = under_high.simd_le(over_low.saturating_sub(under_high)).select(low, corner);
    over_low.simd_le(under_high.saturating_sub(over_low)).select(high, otherwise)
}
