//! Reduces a frame to GIF's 256 colours. Runs in the encode worker.

use std::array::from_fn;
use std::collections::HashMap;

use fearless_simd::{Level, dispatch};
use quantette::PaletteSize;
use quantette::deps::palette::Srgb;
use quantette::kmeans::{Kmeans, KmeansOptions};
use quantette::wu::{BinnerU8x3, WuU8x3};

use crate::canvas::{CLEAR, Canvas};

/// A palette is chosen from at most this many pixels.
const SAMPLES: usize = 1 << 18;
/// An error up to this is invisible and is not spread, so that flat areas stay flat and compress.
const INVISIBLE_ERROR: i32 = 2;
/// An error is cut to this before it is spread, or a rare colour would smear across its neighbours.
const LARGEST_ERROR: i32 = 16;

pub(super) struct Indexed {
    pub palette: Vec<[u8; 3]>,
    pub transparent: Option<u8>,
    pub indices: Vec<u8>,
}

/// How many colours a frame may have: all 256 from quality 80 up, and half as many for each 12 below.
pub(super) fn size(quality: u8) -> usize {
    (256.0 * ((f32::from(quality.min(80)) - 80.0) / 12.0).exp2()).round() as usize
}

/// The frame in its own colours, if there are at most `size`. `transparent` adds that one, used or not.
pub(super) fn exact(canvas: &Canvas, size: usize, transparent: bool) -> Option<Indexed> {
    let mut colours = if transparent { vec![CLEAR] } else { Vec::new() };
    let mut known: HashMap<[u8; 4], u8> = colours.iter().copied().zip(0..).collect();
    let mut indices = Vec::with_capacity(canvas.pixels.len());
    for run in canvas.pixels.chunk_by(|a, b| a == b) {
        let index = match known.get(&run[0]) {
            Some(&index) => index,
            None if colours.len() == size => return None,
            None => {
                colours.push(run[0]);
                *known.entry(run[0]).or_insert((colours.len() - 1) as u8)
            }
        };
        indices.resize(indices.len() + run.len(), index);
    }
    let palette = colours.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
    Some(Indexed { palette, transparent: known.get(&CLEAR).copied(), indices })
}

/// The frame dithered to at most `size` colours.
pub(super) fn quantise(canvas: &Canvas, size: usize, transparent: bool) -> Indexed {
    let transparent = transparent || canvas.pixels.contains(&CLEAR);
    let mut palette = choose(canvas, size - usize::from(transparent));
    let transparent = transparent.then_some(palette.len() as u8);
    let indices = dither(canvas, &palette, transparent.unwrap_or(0));
    palette.extend(transparent.map(|_| [0; 3]));
    Indexed { palette, transparent, indices }
}

/// Wu's palette for the opaque pixels, refined by k-means.
fn choose(canvas: &Canvas, size: usize) -> Vec<[u8; 3]> {
    let opaque = canvas.pixels.iter().filter(|&&pixel| pixel != CLEAR);
    // An odd step does not keep to the same columns of a picture of even width.
    let step = (opaque.clone().count() / SAMPLES) | 1;
    let samples: Vec<Srgb<u8>> = opaque.step_by(step).map(|&[r, g, b, _]| Srgb::new(r, g, b)).collect();
    let refined = WuU8x3::run_slice(&samples, BinnerU8x3::<64, 64, 64>::new()).ok().and_then(|wu| {
        let first = wu.palette(PaletteSize::from_usize_clamped(size));
        Kmeans::run_slice(&samples, first, KmeansOptions::new().sampling_factor(0.25)).ok()
    });
    refined.map_or(vec![[0; 3]], |refined| refined.into_palette().iter().map(|&colour| colour.into()).collect())
}

/// Floyd and Steinberg's error diffusion, with small errors dropped and large ones cut.
fn dither(canvas: &Canvas, palette: &[[u8; 3]], transparent: u8) -> Vec<u8> {
    let mut nearest = Nearest::new(palette);
    let mut indices = Vec::with_capacity(canvas.pixels.len());
    // In sixteenths, with a spare pixel at each end.
    let (mut here, mut below) = (vec![[0; 3]; canvas.width as usize + 2], vec![[0; 3]; canvas.width as usize + 2]);
    for row in canvas.pixels.chunks(canvas.width as usize) {
        for (x, pixel) in row.iter().enumerate() {
            if *pixel == CLEAR {
                indices.push(transparent);
                continue;
            }
            let wanted: [i32; 3] = from_fn(|c| (i32::from(pixel[c]) + here[x + 1][c] / 16).clamp(0, 255));
            let index = nearest.index(wanted.map(|level| level as u8));
            indices.push(index);
            for c in 0..3 {
                let error =
                    (wanted[c] - i32::from(palette[usize::from(index)][c])).clamp(-LARGEST_ERROR, LARGEST_ERROR);
                let error = error - error.clamp(-INVISIBLE_ERROR, INVISIBLE_ERROR);
                here[x + 2][c] += error * 7;
                below[x][c] += error * 3;
                below[x + 1][c] += error * 5;
                below[x + 2][c] += error;
            }
        }
        std::mem::swap(&mut here, &mut below);
        below.fill([0; 3]);
    }
    indices
}

/// Finds a colour's nearest palette entry, and remembers recent answers.
struct Nearest {
    /// The reds, greens and blues apart, so that the search vectorises. Spare places repeat the last entry.
    channels: [[f32; 256]; 3],
    /// A colour and its index, at the colour's hash.
    recent: Vec<Option<[u8; 4]>>,
}

impl Nearest {
    fn new(palette: &[[u8; 3]]) -> Self {
        let channels = from_fn(|c| from_fn(|index| palette[index.min(palette.len() - 1)][c].into()));
        Self { channels, recent: vec![None; 1 << 16] }
    }

    fn index(&mut self, [r, g, b]: [u8; 3]) -> u8 {
        let slot = &mut self.recent[(u32::from_le_bytes([r, g, b, 0]).wrapping_mul(0x9e37_79b1) >> 16) as usize];
        if let Some([_, _, _, index]) = slot.filter(|known| known[..3] == [r, g, b]) {
            return index;
        }
        let index = dispatch!(Level::new(), _ => search(&self.channels, [r, g, b].map(f32::from)));
        *slot = Some([r, g, b, index]);
        index
    }
}

#[inline(always)]
fn search([reds, greens, blues]: &[[f32; 256]; 3], [red, green, blue]: [f32; 3]) -> u8 {
    let mut best = i32::MAX;
    for i in 0..256 {
        let distance = (reds[i] - red).powi(2) + (greens[i] - green).powi(2) + (blues[i] - blue).powi(2);
        // Positive floats sort as their bits do, and the lowest byte can be spared for the index.
        best = best.min((distance.to_bits() & !0xff | i as u32).cast_signed());
    }
    best as u8
}
