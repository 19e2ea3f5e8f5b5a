//! A page's pixels, and the measures by which their encoding is chosen.

use glovebox_media::Layout;

/// Neighbours that differ by this much lie on an edge, not in a gradient.
const EDGE: u8 = 24;

/// Packed rows of grey or RGB.
pub(super) struct Raster {
    pub width: usize,
    pub channels: usize,
    pub samples: Vec<u8>,
}

/// A raster's colours, and each pixel's place among them.
pub(super) struct Palette {
    /// Packed as the raster's pixels are.
    pub colours: Vec<u8>,
    pub count: usize,
    pub indices: Vec<u8>,
}

impl Raster {
    /// The colour in as few channels as hold it, and the alpha if there is any to speak of.
    pub fn split(width: usize, layout: Layout, mut samples: Vec<u8>) -> (Self, Option<Self>) {
        let mut alpha = None;
        if layout == Layout::Rgba {
            let pixels = samples.as_chunks::<4>().0;
            if pixels.iter().any(|pixel| pixel[3] != 255) {
                alpha = Some(Self { width, channels: 1, samples: pixels.iter().map(|pixel| pixel[3]).collect() });
            }
            keep_first::<3, 4>(&mut samples);
        }
        let is_grey = |row: &[u8]| row.as_chunks().0.iter().fold(0, |tint, [r, g, b]| tint | (r ^ g) | (g ^ b)) == 0;
        let channels = match layout {
            Layout::Grey => 1,
            _ if samples.chunks(3 * width).all(is_grey) => {
                keep_first::<1, 3>(&mut samples);
                1
            }
            _ => 3,
        };
        (Self { width, channels, samples }, alpha)
    }

    pub fn row_bytes(&self) -> usize {
        self.width * self.channels
    }

    pub fn height(&self) -> usize {
        self.samples.len() / self.row_bytes()
    }

    /// Whether most samples repeat the one to their left, as on paper and never in a photo.
    pub fn is_flat(&self, samples: &[u8]) -> bool {
        2 * samples.iter().zip(&samples[self.channels..]).filter(|(left, right)| left == right).count() > samples.len()
    }

    /// A copy in which the pixels that smooth an edge are rounded to multiples of `step`. The eye
    /// cannot tell, and they are most of a text page's bytes. Fills and gradients stay exact.
    pub fn with_coarse_edges(&self, step: u8) -> Self {
        let step = u16::from(step);
        let rounded: [u8; 256] = std::array::from_fn(|level| ((level as u16 + step / 2) / step * step) as u8);
        let (side, row_bytes, mut samples) = (self.channels, self.row_bytes(), self.samples.clone());
        let pixel = |at: usize| self.samples.get(at..at.wrapping_add(side));
        let is_between = |at: usize, distance: usize| {
            let (Some(before), Some(here), Some(after)) =
                (pixel(at.wrapping_sub(distance)), pixel(at), pixel(at + distance))
            else {
                return false;
            };
            let gap = |other: &[u8]| here.iter().zip(other).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0);
            let (before, after) = (gap(before), gap(after));
            before.min(after) > 0 && before.max(after) >= EDGE
        };
        // Most of a page is already on the scale, in long runs of white that are passed over whole.
        for (number, run) in self.samples.chunks(32 * side).enumerate() {
            if run.iter().fold(255, |all, sample| all & sample) == 255 {
                continue;
            }
            for (at, here) in (number * 32 * side..).step_by(side).zip(run.chunks(side)) {
                let is_off_scale = here.iter().any(|&sample| rounded[usize::from(sample)] != sample);
                if is_off_scale && (is_between(at, side) || is_between(at, row_bytes)) {
                    samples[at..at + side].iter_mut().for_each(|sample| *sample = rounded[usize::from(*sample)]);
                }
            }
        }
        Self { samples, ..*self }
    }

    /// The palette, if there are no more than `max` colours, which is at most 256.
    pub fn palette(&self, max: usize) -> Option<Palette> {
        if self.channels == 1 { palette::<1>(&self.samples, max) } else { palette::<3>(&self.samples, max) }
    }
}

/// Keeps `KEEP` of every `OF` samples, in place.
fn keep_first<const KEEP: usize, const OF: usize>(samples: &mut Vec<u8>) {
    let count = samples.len() / OF;
    for pixel in 0..count {
        samples.copy_within(pixel * OF..pixel * OF + KEEP, pixel * KEEP);
    }
    samples.truncate(count * KEEP);
}

fn palette<const N: usize>(samples: &[u8], max: usize) -> Option<Palette> {
    let mut colours = Vec::new();
    // Each colour and its index, sorted for look-up.
    let mut known: Vec<([u8; N], u8)> = Vec::new();
    let mut indices = Vec::with_capacity(samples.len() / N);
    for run in samples.as_chunks::<N>().0.chunk_by(|a, b| a == b) {
        let index = match known.binary_search_by_key(&run[0], |&(colour, _)| colour) {
            Ok(at) => known[at].1,
            Err(_) if known.len() == max => return None,
            Err(at) => {
                known.insert(at, (run[0], known.len() as u8));
                colours.extend(run[0]);
                known[at].1
            }
        };
        indices.resize(indices.len() + run.len(), index);
    }
    Some(Palette { colours, count: known.len(), indices })
}
