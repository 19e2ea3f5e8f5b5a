//! Filters one 8-bit plane, such as a JPEG's Y, in whole numbers: two taps with each multiplication.
//!
//! A band of sixteen output rows is filtered down a block of columns at a time, which stays in the
//! first-level cache. It is then transposed and filtered across.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32, i32x16, u8x64};
use glovebox_common::simd::{LANES, Lanes, Vectors, transpose};

use super::lanczos::Weights;

/// For shrinking eightfold. Beyond it a band would need many source rows, and the weights would be coarse.
pub(super) const MAX_TAPS: usize = 48;
/// Bits after the point: of a weight, and of a sample between the two passes.
const WEIGHT_BITS: u32 = 14;
const SAMPLE_BITS: u32 = 6;
/// Sums that are worked on together. Their bytes fill a lane.
const GROUP: usize = 4;
/// The samples in them.
const BLOCK: usize = GROUP * LANES;

/// Two neighbouring 16-bit samples or weights, the first in the low half.
type Pair = i32;

/// [`Weights`] in pairs that begin at even pixels.
struct Runs {
    len: usize,
    starts: Vec<usize>,
    pairs: Vec<Pair>,
}

impl Runs {
    fn new(weights: &Weights) -> Self {
        let (len, count) = (weights.taps / 2 + 1, weights.starts.len());
        let mut runs = Self { len, starts: vec![0; count], pairs: vec![0; count * len] };
        for (((start, run), first), pairs) in weights.runs().zip(&mut runs.starts).zip(runs.pairs.chunks_exact_mut(len))
        {
            *first = start / 2;
            // Rounding the running total keeps the sum at one, so that a flat colour stays as it is.
            let (mut exact, mut rounded) = (0.0, 0);
            for (tap, weight) in (start % 2..).zip(run) {
                exact += weight * (1 << WEIGHT_BITS) as f32;
                let total = (exact + 0.5_f32.copysign(exact)) as i32;
                pairs[tap / 2] |= ((total - rounded) & 0xffff) << (tap % 2 * 16);
                rounded = total;
            }
        }
        runs
    }

    /// The first pair and the weights of each output pixel, from `first` on.
    #[inline(always)]
    fn from(&self, first: usize) -> impl Iterator<Item = (usize, &[Pair])> {
        let mut pairs = &self.pairs[first * self.len..];
        self.starts[first..].iter().map_while(move |start| Some((*start, pairs.split_off(..self.len)?)))
    }
}

pub(super) struct Filter {
    across: Runs,
    down: Runs,
    /// The output's width and height, and the source's height.
    size: [usize; 2],
    source_rows: usize,
    /// The source rows from `top` on, each padded to `blocks` whole blocks.
    rows: Vec<[u8; BLOCK]>,
    top: usize,
    blocks: usize,
    /// One block of each pair of those rows.
    tile: Vectors<Pair>,
    /// A band that is filtered down but not yet across: a vector for each pair of columns.
    band: Vectors<Pair>,
    /// Output rows given out so far.
    delivered: usize,
}

impl Filter {
    pub fn new(weights: &[Weights; 2]) -> Self {
        let ([across, down], blocks) = (weights.each_ref().map(Runs::new), weights[0].source.len().div_ceil(BLOCK));
        let most_pairs = down.starts.chunks(LANES).map(|starts| starts[starts.len() - 1] - starts[0]).max();
        let most_pairs = most_pairs.unwrap_or(0) + down.len;
        Self {
            across,
            down,
            size: weights.each_ref().map(|axis| axis.starts.len()),
            source_rows: weights[1].source.len(),
            rows: Vec::with_capacity(2 * most_pairs * blocks),
            top: 0,
            blocks,
            tile: Vectors::new(most_pairs * GROUP),
            // The last run can end with a pair that has no weight.
            band: Vectors::new(blocks * BLOCK / 2 + 1),
            delivered: 0,
        }
    }

    /// Takes a source row, and appends the rows that it completes to `out`.
    pub fn push(&mut self, row: &[u8], out: &mut Vec<u8>) {
        let (whole, rest) = row.as_chunks();
        self.rows.extend_from_slice(whole);
        if !rest.is_empty() {
            let mut last = [0; BLOCK];
            last[..rest.len()].copy_from_slice(rest);
            self.rows.push(last);
        }
        while self.delivered < self.size[1] {
            let band = self.delivered..self.size[1].min(self.delivered + LANES);
            let needed = self.source_rows.min(2 * (self.down.starts[band.end - 1] + self.down.len));
            if self.rows.len() < (needed - self.top) * self.blocks {
                return;
            }
            let first = out.len();
            out.resize(first + band.len() * self.size[0], 0);
            dispatch!(Level::new(), simd => self.filter_down(simd, band.clone()));
            dispatch!(Level::new(), simd => self.filter_across(simd, &mut out[first..]));
            let top = self.down.starts.get(band.end).map_or(self.top, |start| 2 * start);
            self.rows.drain(..(top - self.top) * self.blocks);
            (self.top, self.delivered) = (top, band.end);
        }
    }

    #[inline(always)]
    fn filter_down<S: Simd>(&mut self, simd: S, band: Range<usize>) {
        const SHIFT: u32 = WEIGHT_BITS - SAMPLE_BITS;
        let tile = self.tile.as_chunks_mut::<GROUP>().0;
        for (block, columns) in self.band.as_chunks_mut::<{ BLOCK / 2 }>().0.iter_mut().enumerate() {
            for (rows, vectors) in self.rows.chunks(2 * self.blocks).zip(&mut *tile) {
                let upper: i32x16<S> = u8x64::load_array_ref(simd, &rows[block]).bitcast();
                let lower = rows.get(self.blocks + block).unwrap_or(&[0; BLOCK]);
                let lower: i32x16<S> = u8x64::load_array_ref(simd, lower).bitcast();
                // Each vector takes every fourth column, which needs no shuffle.
                for (byte, pairs) in (0..).zip(vectors) {
                    (((upper >> (8 * byte)) & 0xff) | (((lower >> (8 * byte)) & 0xff) << 16)).store_array(pairs);
                }
            }
            let mut squares = [[i32x16::splat(simd, 0); LANES]; 2];
            for (row, (start, weights)) in (0..LANES).zip(self.down.from(band.start)).take(band.len()) {
                let mut sums = [i32x16::splat(simd, 1 << (SHIFT - 1)); GROUP];
                for (vectors, weight) in tile[start - self.top / 2..].iter().zip(weights) {
                    for (sum, pairs) in sums.iter_mut().zip(vectors) {
                        *sum += weigh(simd, pairs, *weight);
                    }
                }
                for (square, [even, odd]) in squares.iter_mut().zip(sums.as_chunks::<2>().0) {
                    square[row] = ((*even >> SHIFT) & 0xffff) | (*odd >> SHIFT << 16);
                }
            }
            for (half, square) in squares.into_iter().enumerate() {
                for (at, vector) in transpose(square).into_iter().enumerate() {
                    vector.store_array(&mut columns[2 * at + half]);
                }
            }
        }
    }

    /// Fills `out` with the band's rows.
    #[inline(always)]
    fn filter_across<S: Simd>(&self, simd: S, out: &mut [u8]) {
        const SHIFT: u32 = WEIGHT_BITS + SAMPLE_BITS;
        let (columns, width, mut runs) = (&*self.band, self.size[0], self.across.from(0));
        for left in (0..width).step_by(BLOCK) {
            let mut square = [i32x16::splat(simd, 0); LANES];
            for bytes in &mut square {
                for byte in 0..GROUP as u32 {
                    let Some((start, weights)) = runs.next() else { break };
                    let mut sum = i32x16::splat(simd, 1 << (SHIFT - 1));
                    for (pairs, weight) in columns[start..].iter().zip(weights) {
                        sum += weigh(simd, pairs, *weight);
                    }
                    *bytes |= (sum >> SHIFT).max(0).min(255) << (8 * byte);
                }
            }
            for (vector, row) in transpose(square).iter().zip(out.chunks_exact_mut(width)) {
                let bytes: u8x64<S> = vector.bitcast();
                match row[left..].first_chunk_mut() {
                    Some(block) => bytes.store_array(block),
                    None => row[left..].copy_from_slice(&bytes.as_slice()[..width - left]),
                }
            }
        }
    }
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, pairs: &Lanes<Pair>, weights: Pair) -> i32x16<S> {
    let weights: i16x32<S> = i32x16::splat(simd, weights).bitcast();
    i32x16::load_array_ref(simd, pairs).bitcast::<i16x32<S>>().pairwise_dot_product(weights)
}
