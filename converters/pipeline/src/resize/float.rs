//! Filters any kind of pixel by any factor, in floating point.
//!
//! Each source row is added into the few output rows that it touches. Finished rows are then
//! filtered across, sixteen at a time and transposed, so that one vector loop serves every kind of pixel.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glovebox_common::picture::{Depth, Raster};
use glovebox_common::simd::{LANES, Lanes, Vectors, round, transpose};

use super::lanczos::Weights;

/// Source rows that are added at once.
const BATCH: usize = 4;
/// Vectors of each that are added at once: few enough to stay in the first-level cache.
const TILE: usize = 64;

pub(super) struct Filter {
    source: Raster,
    across: Weights,
    down: Weights,
    /// Vectors in a row of the source window.
    width: usize,
    /// A ring of `slots` output rows, filtered down but not yet across.
    sums: Vectors<f32>,
    slots: usize,
    /// A tile of each row of a batch.
    tiles: Vectors<f32>,
    /// A band of rows before and after filtering across, with one vector for each column of samples.
    before: Vectors<f32>,
    after: Vectors<f32>,
    /// Source rows added so far.
    added: usize,
    /// The output rows that have some but not all of their source rows.
    open: Range<usize>,
    /// Output rows given out so far.
    delivered: usize,
}

impl Filter {
    pub fn new(source: Raster, [across, down]: [Weights; 2]) -> Self {
        let width = (across.source.len() * source.channels.count()).div_ceil(LANES);
        let open_at = |(row, start): (usize, &usize)| {
            down.starts[row..].partition_point(|other| *other < start + down.taps + BATCH)
        };
        let slots = (down.starts.iter().enumerate().map(open_at).max().unwrap_or(0) + LANES).min(down.starts.len());
        Self {
            source,
            width,
            sums: Vectors::new(slots * width),
            slots,
            tiles: Vectors::new(BATCH * TILE),
            before: Vectors::new(width * LANES),
            after: Vectors::new((across.starts.len() * source.channels.count()).next_multiple_of(LANES)),
            across,
            down,
            added: 0,
            open: 0..0,
            delivered: 0,
        }
    }

    /// Takes whole rows, of which it reads `columns`, and appends the rows that they complete to `out`.
    pub fn push(&mut self, rows: &[u8], columns: &Range<usize>, out: &mut Vec<u8>) {
        for batch in rows.chunks(BATCH * self.source.row_bytes()) {
            dispatch!(Level::new(), simd => self.add(simd, batch, columns));
            while self.has_band() {
                dispatch!(Level::new(), simd => self.finish_band(simd, out));
            }
        }
    }

    /// The value of a full sample.
    fn max(&self) -> f32 {
        if self.source.depth == Depth::Eight { 255.0 } else { 65535.0 }
    }

    /// Adds up to [`BATCH`] source rows into the output rows that they touch.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, batch: &[u8], columns: &Range<usize>) {
        let stride = self.source.row_bytes();
        let (count, starts) = (batch.len() / stride, &self.down.starts);
        let begun = self.open.end;
        self.open.end += starts[begun..].iter().take_while(|start| **start < self.added + count).count();
        for left in (0..self.width).step_by(TILE) {
            let len = TILE.min(self.width - left);
            let from = columns.start + left * LANES * self.source.depth.bytes();
            for (row, tile) in batch.chunks(stride).zip(self.tiles.chunks_mut(TILE)) {
                load(&row[from..columns.end], &self.source, tile.as_flattened_mut());
            }
            for row in self.open.clone() {
                let weights = [0, 1, 2, 3].map(|at| if at < count { self.down.at(row, self.added + at) } else { 0.0 });
                let sums = &mut self.sums[row % self.slots * self.width + left..][..len];
                if row >= begun {
                    sums.fill([0.0; LANES]);
                }
                accumulate(simd, sums, &self.tiles, weights);
            }
        }
        self.added += count;
        let is_complete = |start: &&usize| **start + self.down.taps <= self.added;
        self.open.start += starts[self.open.clone()].iter().take_while(is_complete).count();
    }

    fn has_band(&self) -> bool {
        let waiting = self.open.start - self.delivered;
        waiting >= LANES || (waiting > 0 && self.open.start == self.down.starts.len())
    }

    /// Filters up to [`LANES`] complete rows across, and appends them to `out`.
    #[inline(always)]
    fn finish_band<S: Simd>(&mut self, simd: S, out: &mut Vec<u8>) {
        let count = LANES.min(self.open.start - self.delivered);
        let rows: [&[Lanes]; LANES] =
            std::array::from_fn(|row| &self.sums[(self.delivered + row) % self.slots * self.width..][..self.width]);
        for (at, columns) in self.before.chunks_exact_mut(LANES).enumerate() {
            let mut square = [f32x16::splat(simd, 0.0); LANES];
            for (vector, row) in square.iter_mut().zip(rows) {
                *vector = f32x16::load_array_ref(simd, &row[at]);
            }
            for (vector, column) in transpose(square).into_iter().zip(columns) {
                vector.store_array(column);
            }
        }
        match self.source.channels.count() {
            1 => self.filter_across::<S, 1>(simd),
            2 => self.filter_across::<S, 2>(simd),
            3 => self.filter_across::<S, 3>(simd),
            _ => self.filter_across::<S, 4>(simd),
        }
        match self.source.depth {
            Depth::Eight => self.store::<S, 1>(simd, count, out),
            Depth::Sixteen => self.store::<S, 2>(simd, count, out),
        }
        self.delivered += count;
    }

    #[inline(always)]
    fn filter_across<S: Simd, const CHANNELS: usize>(&mut self, simd: S) {
        let (max, has_alpha) = (self.max(), self.source.channels.has_alpha());
        let source = self.before.as_chunks::<CHANNELS>().0;
        for ((start, weights), out) in self.across.runs().zip(self.after.as_chunks_mut::<CHANNELS>().0) {
            let mut sums = [f32x16::splat(simd, 0.0); CHANNELS];
            for (weight, pixel) in weights.iter().zip(&source[start..]) {
                for (sum, samples) in sums.iter_mut().zip(pixel) {
                    *sum = f32x16::load_array_ref(simd, samples).mul_add(*weight, *sum);
                }
            }
            if has_alpha {
                let alpha = sums[CHANNELS - 1];
                let scale = alpha.simd_lt(0.5).select(f32x16::splat(simd, 0.0), f32x16::splat(simd, max) / alpha);
                for sum in &mut sums[..CHANNELS - 1] {
                    *sum *= scale;
                }
            }
            for (sum, out) in sums.into_iter().zip(out) {
                sum.store_array(out);
            }
        }
    }

    /// Turns the band's columns back into `count` rows of samples of `BYTES` bytes.
    #[inline(always)]
    fn store<S: Simd, const BYTES: usize>(&self, simd: S, count: usize, out: &mut Vec<u8>) {
        let (start, len) = (out.len(), self.across.starts.len() * self.source.channels.count());
        out.resize(start + count * len * BYTES, 0);
        let (out, max) = (out[start..].as_chunks_mut::<BYTES>().0, self.max());
        for (left, columns) in (0..).step_by(LANES).zip(self.after.chunks_exact(LANES)) {
            let mut square = [f32x16::splat(simd, 0.0); LANES];
            for (vector, column) in square.iter_mut().zip(columns) {
                *vector = f32x16::load_array_ref(simd, column);
            }
            for (row, vector) in transpose(square).into_iter().enumerate().take(count) {
                let mut samples = [[0; BYTES]; LANES];
                for (sample, value) in samples.iter_mut().zip(round(vector, max)) {
                    match sample.as_mut_slice() {
                        [byte] => *byte = value as u8,
                        bytes => bytes.copy_from_slice(&(value as u16).to_ne_bytes()),
                    }
                }
                let out = &mut out[row * len + left..];
                if len - left >= LANES {
                    out[..LANES].copy_from_slice(&samples);
                } else {
                    out[..len - left].copy_from_slice(&samples[..len - left]);
                }
            }
        }
    }
}

/// Reads as many samples as fit in `out`, with colour multiplied by alpha: otherwise the colour of
/// transparent pixels would bleed into their neighbours.
#[inline(always)]
fn load(bytes: &[u8], source: &Raster, out: &mut [f32]) {
    let len = out.len().min(bytes.len() / source.depth.bytes());
    let out = &mut out[..len];
    let max = if source.depth == Depth::Eight {
        for (to, from) in out.iter_mut().zip(bytes) {
            *to = f32::from(*from);
        }
        255.0
    } else {
        for (to, from) in out.iter_mut().zip(bytes.as_chunks().0) {
            *to = f32::from(u16::from_ne_bytes(*from));
        }
        65535.0
    };
    match source.channels.count() {
        _ if source.premultiplied || !source.channels.has_alpha() => {}
        2 => premultiply::<2>(out, max),
        _ => premultiply::<4>(out, max),
    }
}

#[inline(always)]
fn premultiply<const CHANNELS: usize>(samples: &mut [f32], max: f32) {
    for pixel in samples.as_chunks_mut::<CHANNELS>().0 {
        let mut factors = [pixel[CHANNELS - 1] * max.recip(); CHANNELS];
        factors[CHANNELS - 1] = 1.0;
        for (sample, factor) in pixel.iter_mut().zip(factors) {
            *sample *= factor;
        }
    }
}

/// Adds the tiles to `sums` in order, so that the result does not depend on how rows were batched.
#[inline(always)]
fn accumulate<S: Simd>(simd: S, sums: &mut [Lanes], tiles: &[Lanes], weights: [f32; BATCH]) {
    let tiles = &tiles[..BATCH * TILE];
    for (at, sum) in (0..TILE).zip(sums) {
        let mut total = f32x16::load_array_ref(simd, sum);
        for (row, weight) in weights.into_iter().enumerate() {
            total = f32x16::load_array_ref(simd, &tiles[row * TILE + at]).mul_add(weight, total);
        }
        total.store_array(sum);
    }
}
