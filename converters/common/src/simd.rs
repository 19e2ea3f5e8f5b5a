//! Building blocks for the loops that are compiled once for each instruction set and chosen at run time.

use std::array::from_fn;
use std::ops::{Deref, DerefMut};

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// Samples in a vector.
pub const LANES: usize = 16;

/// One vector's samples in memory.
pub type Lanes<T = f32> = [T; LANES];

/// Zeroed vectors that each lie within one cache line.
pub struct Vectors<T> {
    samples: Vec<T>,
    start: usize,
    end: usize,
}

impl<T: Clone + Default> Vectors<T> {
    pub fn new(count: usize) -> Self {
        let samples = vec![T::default(); (count + 1) * LANES];
        let start = samples.as_ptr().align_offset(size_of::<Lanes<T>>()).min(LANES);
        Self { samples, start, end: start + count * LANES }
    }
}

impl<T> Deref for Vectors<T> {
    type Target = [Lanes<T>];

    #[inline(always)]
    fn deref(&self) -> &[Lanes<T>] {
        self.samples[self.start..self.end].as_chunks().0
    }
}

impl<T> DerefMut for Vectors<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lanes<T>] {
        self.samples[self.start..self.end].as_chunks_mut().0
    }
}

/// Swaps the rows and columns of a square.
#[inline(always)]
pub fn transpose<S: Simd, V: SimdBase<S>>(rows: [V; LANES]) -> [V; LANES] {
    shuffle(shuffle(shuffle(shuffle(rows))))
}

#[inline(always)]
fn shuffle<S: Simd, V: SimdBase<S>>(rows: [V; LANES]) -> [V; LANES] {
    let mut out = rows;
    for index in 0..LANES / 2 {
        (out[2 * index], out[2 * index + 1]) = rows[index].interleave(rows[index + LANES / 2]);
    }
    out
}

/// Rounds each sample to the nearest whole number from 0 to `max`.
#[inline(always)]
pub fn round<S: Simd>(samples: f32x16<S>, max: f32) -> [u32; LANES] {
    // Adding 2^23 leaves the rounded value in the low bits, and is quicker than a saturating cast.
    let shifted = (samples.max(0.0).min(max) + 8_388_608.0).to_array();
    from_fn(
        #[inline(always)]
        |lane| shifted[lane].to_bits() & 0xffff,
    )
}
