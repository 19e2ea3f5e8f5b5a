//! Images in memory, and reading them through a transform.

use std::rc::Rc;

use fearless_simd::{Level, dispatch};
use hayro::kurbo::{Affine, Point};
use pic_scale::{ImageSize, ImageStore, ImageStoreMut, PicScaleError, Resampling, ResamplingFunction, Scaler};

use super::pixels::{Pixels, mix};

/// Places in a bitmap are counted in fixed point, with this many bits for the fraction.
const FRACTION: u32 = 32;
const ONE: i64 = 1 << FRACTION;

pub(super) struct Bitmap {
    pub width: usize,
    pub height: usize,
    /// 1 for grey or alpha, 3 for RGB, and 4 for RGB that is multiplied by the alpha that follows it.
    pub channels: usize,
    pub samples: Vec<u8>,
}

impl Bitmap {
    /// Grey or RGB at another size.
    pub fn resized(self, [width, height]: [usize; 2]) -> Result<Self, PicScaleError> {
        if [width, height] == [self.width, self.height] {
            return Ok(self);
        }
        // Neither filter overshoots, so a colour never exceeds the alpha by which it was multiplied.
        let shrinks = width < self.width || height < self.height;
        let scaler = Scaler::new(if shrinks { ResamplingFunction::Hermite } else { ResamplingFunction::Bilinear });
        let (from, to) = (ImageSize::new(self.width, self.height), ImageSize::new(width, height));
        let samples = match self.channels {
            1 => self.resample(&*scaler.plan_planar_resampling(from, to)?, to),
            _ => self.resample(&*scaler.plan_rgb_resampling(from, to)?, to),
        }?;
        Ok(Self { width, height, channels: self.channels, samples })
    }

    fn resample<const N: usize>(&self, plan: &Resampling<u8, N>, to: ImageSize) -> Result<Vec<u8>, PicScaleError> {
        let mut samples = vec![0; to.width * to.height * N];
        let source = ImageStore::from_slice(&self.samples, self.width, self.height)?;
        plan.resample(&source, &mut ImageStoreMut::from_slice(&mut samples, to.width, to.height)?)?;
        Ok(samples)
    }
}

pub(super) struct Sampler {
    pub bitmap: Rc<Bitmap>,
    /// From the canvas's pixels to the bitmap's.
    pub to_bitmap: Affine,
    /// Whether to interpolate between pixels, instead of taking the nearest.
    pub is_smooth: bool,
    /// Whether the bitmap is a tile. Otherwise its edges go on for ever.
    pub repeats: bool,
}

impl Sampler {
    /// Reads `len` pixels of the canvas, the first of which has its centre at `first`.
    pub fn read(&self, first: Point, len: usize, pixels: &mut Pixels) {
        pixels.reset(len, self.bitmap.channels == 1);
        let Pixels { alpha, colours: [red, green, blue], .. } = pixels;
        match self.bitmap.channels {
            1 => self.read_planes(first, [red]),
            3 => self.read_planes(first, [red, green, blue]),
            _ => return self.read_planes(first, [red, green, blue, alpha]),
        }
        alpha.fill(u8::MAX);
    }

    /// The same, into one plane for each of the bitmap's channels.
    pub fn read_planes<const N: usize>(&self, first: Point, planes: [&mut [u8]; N]) {
        let (samples, width, len) = (self.bitmap.samples.as_chunks::<N>().0, self.bitmap.width, planes[0].len());
        let [step_across, step_down, ..] = self.to_bitmap.as_coeffs();
        // Interpolation starts from the centres of the bitmap's pixels.
        let start = self.to_bitmap * first - if self.is_smooth { (0.5, 0.5) } else { (0.0, 0.0) };
        let mut across = Axis::new(start.x, step_across, width, self.repeats);
        let mut down = Axis::new(start.y, step_down, self.bitmap.height, self.repeats);
        if self.is_smooth {
            return fill(planes, |_| {
                let ((columns, rightness), (rows, lowness)) = (across.next_pair(), down.next_pair());
                let [upper, lower] = rows.map(|row| columns.map(|column| samples[row * width + column]));
                let along = |[left, right]: [[u8; N]; 2], channel: usize| mix(left[channel], right[channel], rightness);
                std::array::from_fn(|channel| mix(along(upper, channel), along(lower, channel), lowness))
            });
        }
        if down.step != 0 {
            return fill(planes, |_| samples[down.next_nearest() * width + across.next_nearest()]);
        }
        let row = &samples[down.next_nearest() * width..][..width];
        match across.whole_run(len).map(|start| &row[start..start + len]) {
            Some(run) => dispatch!(Level::new(), _ => fill(planes, |at| run[at])),
            None => fill(planes, |_| row[across.next_nearest()]),
        }
    }
}

#[inline(always)]
fn fill<const N: usize>(planes: [&mut [u8]; N], mut pixel: impl FnMut(usize) -> [u8; N]) {
    let len = planes[0].len();
    let mut planes = planes.map(|plane| &mut plane[..len]);
    for at in 0..len {
        planes.iter_mut().zip(pixel(at)).for_each(|(plane, sample)| plane[at] = sample);
    }
}

/// A walk along one axis of a bitmap.
struct Axis {
    place: i64,
    step: i64,
    len: i64,
    repeats: bool,
}

impl Axis {
    fn new(start: f64, step: f64, len: usize, repeats: bool) -> Self {
        let fixed = |pixels: f64| match repeats {
            true => (pixels.rem_euclid(len as f64) * ONE as f64) as i64 % (len as i64 * ONE),
            false => (pixels * ONE as f64).round() as i64,
        };
        Self { place: fixed(start), step: fixed(step), len: len as i64, repeats }
    }

    #[inline(always)]
    fn advance(&mut self) -> i64 {
        let (place, end) = (self.place, self.len << FRACTION);
        let next = place.wrapping_add(self.step);
        self.place = if self.repeats && next >= end { next.wrapping_sub(end) } else { next };
        place
    }

    #[inline(always)]
    fn within(&self, index: i64) -> usize {
        if self.repeats && index == self.len { 0 } else { index.min(self.len.wrapping_sub(1)).max(0) as usize }
    }

    #[inline(always)]
    fn next_nearest(&mut self) -> usize {
        let place = self.advance();
        self.within(place >> FRACTION)
    }

    /// The pixels on either side, and the share of the second.
    #[inline(always)]
    fn next_pair(&mut self) -> ([usize; 2], u8) {
        let place = self.advance();
        let index = place >> FRACTION;
        ([self.within(index), self.within(index + 1)], (place >> (FRACTION - 8)) as u8)
    }

    /// The first of the next `count` pixels, if they simply follow each other.
    fn whole_run(&self, count: usize) -> Option<usize> {
        let first = self.place >> FRACTION;
        (self.step == ONE && first >= 0 && first + count as i64 <= self.len).then_some(first as usize)
    }
}
