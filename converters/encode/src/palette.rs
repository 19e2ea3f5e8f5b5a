//! Reduces a frame to the 256 colours of a GIF or of a PNG with a palette. Runs in the encode worker.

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
/// The palette has a band of alpha for every so many colours.
const COLOURS_A_BAND: usize = 8;
/// An error up to this is invisible and is not spread, so that flat areas stay flat and compress.
const INVISIBLE_ERROR: i32 = 2;
/// An error is cut to this before it is spread, or a rare colour would smear across its neighbours.
const LARGEST_ERROR: i32 = 16;

pub(super) struct Indexed {
    pub palette: Vec<[u8; 4]>,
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
    Some(Indexed { palette: colours, indices })
}

/// The frame dithered to at most `size` colours.
pub(super) fn quantise(canvas: &Canvas, size: usize, transparent: bool) -> Indexed {
    let transparent = transparent || canvas.pixels.contains(&CLEAR);
    let mut palette = choose(canvas, size - usize::from(transparent));
    let is_translucent = canvas.pixels.iter().any(|pixel| (1..255).contains(&pixel[3]));
    let clear = palette.len() as u8;
    let opaque = palette.len();
    palette.extend(transparent.then_some(CLEAR));
    let indices = match is_translucent {
        true => dither::<4>(canvas, &palette, clear),
        false => dither::<3>(canvas, &palette[..opaque], clear),
    };
    Indexed { palette, indices }
}

/// Colours for the pixels that show. Each band of alpha gets its own, the more the more pixels it has.
fn choose(canvas: &Canvas, size: usize) -> Vec<[u8; 4]> {
    let shown = canvas.pixels.iter().filter(|&&pixel| pixel != CLEAR);
    // An odd step does not keep to the same columns of a picture of even width.
    let step = (shown.clone().count() / SAMPLES) | 1;
    // The last band is for what is opaque.
    let mut bands = vec![Vec::new(); (size / COLOURS_A_BAND).max(1) + 1];
    let translucent_bands = bands.len() - 1;
    for pixel in shown.step_by(step) {
        bands[usize::from(pixel[3]) * translucent_bands / 255].push(*pixel);
    }
    bands.retain(|band| !band.is_empty());
    let claim = |band: &[[u8; 4]]| (band.len() as f64).sqrt() * f64::from(band[0][3]);
    let mut palette = Vec::new();
    for (index, band) in bands.iter().enumerate() {
        let rest = &bands[index..];
        let spare = size.saturating_sub(palette.len() + rest.len()) as f64;
        let share = claim(band) / rest.iter().map(|band| claim(band)).sum::<f64>();
        let alpha = (band.iter().map(|pixel| usize::from(pixel[3])).sum::<usize>() / band.len()) as u8;
        palette.extend(colours(band, 1 + (spare * share) as usize).into_iter().map(|[r, g, b]| [r, g, b, alpha]));
    }
    if palette.is_empty() { vec![[0, 0, 0, 255]] } else { palette }
}

/// Wu's palette, refined by k-means.
fn colours(pixels: &[[u8; 4]], size: usize) -> Vec<[u8; 3]> {
    let samples: Vec<Srgb<u8>> = pixels.iter().map(|&[r, g, b, _]| Srgb::new(r, g, b)).collect();
    let size = PaletteSize::from_usize_clamped(size);
    // Fine bins take time to clear, which few pixels do not repay.
    let first = match pixels[0][3] {
        255 => WuU8x3::run_slice(&samples, BinnerU8x3::<64, 64, 64>::new()).map(|wu| wu.palette(size)),
        _ => WuU8x3::run_slice(&samples, BinnerU8x3::<16, 16, 16>::new()).map(|wu| wu.palette(size)),
    };
    let options = KmeansOptions::new().sampling_factor(0.25);
    let refined = first.ok().and_then(|first| Kmeans::run_slice(&samples, first, options).ok());
    refined.map_or(vec![[0; 3]], |refined| refined.into_palette().iter().map(|&colour| colour.into()).collect())
}

/// The first `N` samples of a pixel, with colour multiplied by alpha: what is faint may be far off.
#[inline(always)]
fn as_seen<const N: usize>(pixel: [u8; 4]) -> [i32; N] {
    let scale = |c: usize| if N == 3 || c == 3 { 255 } else { i32::from(pixel[3]) };
    from_fn(|c| (i32::from(pixel[c]) * scale(c) + 127) / 255)
}

/// Floyd and Steinberg's error diffusion in `N` channels, with small errors dropped and large ones cut.
fn dither<const N: usize>(canvas: &Canvas, palette: &[[u8; 4]], transparent: u8) -> Vec<u8> {
    let seen: Vec<[i32; N]> = palette.iter().map(|colour| as_seen(*colour)).collect();
    let mut nearest = Nearest::new(&seen, palette);
    let mut indices = Vec::with_capacity(canvas.pixels.len());
    // In sixteenths, with a spare pixel at each end.
    let (mut here, mut below) = (vec![[0; N]; canvas.width as usize + 2], vec![[0; N]; canvas.width as usize + 2]);
    for row in canvas.pixels.chunks(canvas.width as usize) {
        for (x, pixel) in row.iter().enumerate() {
            if *pixel == CLEAR {
                indices.push(transparent);
                continue;
            }
            let own = as_seen::<N>(*pixel);
            // What is opaque stays so.
            let error = |c: usize| if c == 3 && pixel[3] == 255 { 0 } else { here[x + 1][c] / 16 };
            let wanted: [i32; N] = from_fn(|c| (own[c] + error(c)).clamp(0, 255));
            let index = nearest.index(wanted.map(|level| level as u8));
            indices.push(index);
            for c in 0..N {
                let error = (wanted[c] - seen[usize::from(index)][c]).clamp(-LARGEST_ERROR, LARGEST_ERROR);
                let error = error - error.clamp(-INVISIBLE_ERROR, INVISIBLE_ERROR);
                here[x + 2][c] += error * 7;
                below[x][c] += error * 3;
                below[x + 1][c] += error * 5;
                below[x + 2][c] += error;
            }
        }
        std::mem::swap(&mut here, &mut below);
        below.fill([0; N]);
    }
    indices
}

/// Finds a colour's nearest palette entry, and remembers recent answers.
struct Nearest<const N: usize> {
    /// The channels apart, so that the search vectorises. Spare places repeat the last entry.
    channels: [[f32; 256]; N],
    /// For an opaque colour: a distance that puts each entry which is not opaque out of reach.
    handicaps: [f32; 256],
    /// A colour and its index, at the colour's hash.
    recent: Vec<Option<([u8; N], u8)>>,
}

impl<const N: usize> Nearest<N> {
    fn new(seen: &[[i32; N]], palette: &[[u8; 4]]) -> Self {
        let entry = |index: usize| index.min(palette.len() - 1);
        let channels = from_fn(|c| from_fn(|index| seen[entry(index)][c] as f32));
        let handicaps = from_fn(|index| if palette[entry(index)][3] == 255 { 0.0 } else { 1e6 });
        Self { channels, handicaps, recent: vec![None; 1 << 16] }
    }

    fn index(&mut self, colour: [u8; N]) -> u8 {
        let key = colour.iter().fold(0, |key, level| key << 8 | u32::from(*level));
        let slot = &mut self.recent[(key.wrapping_mul(0x9e37_79b1) >> 16) as usize];
        if let Some((_, index)) = slot.filter(|(known, _)| *known == colour) {
            return index;
        }
        let handicaps = if colour.get(3) == Some(&255) { &self.handicaps } else { &[0.0; 256] };
        let index = dispatch!(Level::new(), _ => search(&self.channels, handicaps, colour.map(f32::from)));
        *slot = Some((colour, index));
        index
    }
}

#[inline(always)]
fn search<const N: usize>(channels: &[[f32; 256]; N], handicaps: &[f32; 256], colour: [f32; N]) -> u8 {
    let mut best = i32::MAX;
    for (i, handicap) in handicaps.iter().enumerate() {
        let distance = (0..N).fold(*handicap, |sum, c| sum + (channels[c][i] - colour[c]).powi(2));
        // Positive floats sort as their bits do, and the lowest byte can be spared for the index.
        best = best.min((distance.to_bits() & !0xff | i as u32).cast_signed());
    }
    best as u8
}
