//! Turns the lowest frequencies of 8 by 8 blocks into smaller blocks of pixels, sixteen blocks at a time.

use std::array::from_fn;
use std::f32::consts::PI;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, u8x64, u16x32, u32x16};
use glovebox_common::simd::{LANES, round};

use super::huffman::Raw;

/// Where each coefficient of a block comes in the file.
pub(super) const ZIGZAG: [[u8; 8]; 8] = [
    [0, 1, 5, 6, 14, 15, 27, 28],
    [2, 4, 7, 13, 16, 26, 29, 42],
    [3, 8, 12, 17, 25, 30, 41, 43],
    [9, 11, 18, 24, 31, 40, 44, 53],
    [10, 19, 23, 32, 39, 45, 52, 54],
    [20, 22, 33, 38, 46, 51, 55, 60],
    [21, 34, 37, 47, 50, 56, 59, 61],
    [35, 36, 48, 49, 57, 58, 62, 63],
];

/// Sixteen blocks that lie side by side, one to a lane.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Blocks {
    pub dc: [i32; LANES],
    /// In the file's order. The upper half takes what falls past a block's end, to save a test.
    pub ac: [[Raw; LANES]; 128],
}

impl Blocks {
    pub const EMPTY: Self = Self { dc: [0; LANES], ac: [[[0; 2]; LANES]; 128] };
}

pub(super) struct Idct {
    /// The pixels that a block becomes, across and down: 1 to 8.
    pub size: [usize; 2],
    quantiser: [u16; 64],
    /// For each axis and pixel, the weight of each frequency.
    cosines: [[[f32; 8]; 8]; 2],
}

impl Idct {
    pub fn new(size: [usize; 2], quantiser: [u16; 64]) -> Self {
        let cosine = |len: usize, pixel: usize, wave: usize| match wave {
            _ if pixel.max(wave) >= len => 0.0,
            0 => 0.125_f32.sqrt(),
            _ => 0.5 * (PI * ((2 * pixel + 1) * wave) as f32 / (2 * len) as f32).cos(),
        };
        Self { size, quantiser, cosines: size.map(|len| from_fn(|pixel| from_fn(|wave| cosine(len, pixel, wave)))) }
    }

    /// Writes rows that start `stride` apart in `out`, and leaves `blocks` ready for use again.
    pub fn apply(&self, blocks: &mut Blocks, out: &mut [u8], stride: usize) {
        dispatch!(Level::new(), simd => match self.size[0] {
            1 => self.transform::<_, 1>(simd, blocks, out, stride),
            2 => self.transform::<_, 2>(simd, blocks, out, stride),
            3 => self.transform::<_, 3>(simd, blocks, out, stride),
            4 => self.transform::<_, 4>(simd, blocks, out, stride),
            5 => self.transform::<_, 5>(simd, blocks, out, stride),
            6 => self.transform::<_, 6>(simd, blocks, out, stride),
            7 => self.transform::<_, 7>(simd, blocks, out, stride),
            _ => self.transform::<_, 8>(simd, blocks, out, stride),
        });
    }

    #[inline(always)]
    fn transform<S: Simd, const WIDTH: usize>(&self, simd: S, blocks: &mut Blocks, out: &mut [u8], stride: usize) {
        let [across, down] = &self.cosines;
        let mut halfway = [[f32x16::splat(simd, 0.0); WIDTH]; 8];
        for (row, places) in halfway.iter_mut().zip(&ZIGZAG).take(self.size[1]) {
            for (wave, place) in places[..WIDTH].iter().enumerate() {
                let place = usize::from(*place) % 64;
                let coefficient = take(simd, blocks, place) * f32::from(self.quantiser[place]);
                for (sum, cosines) in row.iter_mut().zip(across) {
                    *sum = coefficient.mul_add(cosines[wave], *sum);
                }
            }
        }
        for (y, cosines) in down.iter().enumerate().take(self.size[1]) {
            let mut sums = [f32x16::splat(simd, 128.0); WIDTH];
            for (row, cosine) in halfway.iter().zip(cosines).take(self.size[1]) {
                for (sum, part) in sums.iter_mut().zip(row) {
                    *sum = part.mul_add(*cosine, *sum);
                }
            }
            store(simd, sums, &mut out[y * stride..][..LANES * WIDTH]);
        }
    }
}

/// One coefficient of each block, as [`value`](super::huffman::value) gives it.
/// The file does not spell out zeros, so it is reset.
#[inline(always)]
fn take<S: Simd>(simd: S, blocks: &mut Blocks, place: usize) -> f32x16<S> {
    if place == 0 {
        return i32x16::load_array_ref(simd, &blocks.dc).to_float();
    }
    let raw: i32x16<S> = u16x32::from_slice(simd, blocks.ac[place].as_flattened()).bitcast();
    blocks.ac[place] = Default::default();
    let mask = raw >> 16;
    let bits = raw & mask;
    bits.simd_gt(mask >> 1).select(bits, bits - mask).to_float()
}

/// Writes one row of each block, the blocks side by side.
#[inline(always)]
fn store<S: Simd, const WIDTH: usize>(simd: S, pixels: [f32x16<S>; WIDTH], out: &mut [u8]) {
    let mut words = [u32x16::splat(simd, 0); 2];
    for (x, pixel) in pixels.into_iter().enumerate() {
        words[x / 4] |= u32x16::load_array(simd, round(pixel, 255.0)) << (x as u32 % 4 * 8);
    }
    let (first, second) = words[0].interleave(words[1]);
    let rows: [[u8; 64]; 2] = [first.bitcast::<u8x64<S>>().to_array(), second.bitcast::<u8x64<S>>().to_array()];
    // A block's row is stored as a whole word, whose surplus the next overwrites.
    for (block, row) in rows.as_flattened().as_chunks::<8>().0.iter().enumerate() {
        let len = if block + 1 < LANES { WIDTH.next_power_of_two() } else { WIDTH };
        out[block * WIDTH..][..len].copy_from_slice(&row[..len]);
    }
}
