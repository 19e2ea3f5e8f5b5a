//! A run of pixels on its way to a canvas. Each channel is a plane, so that the compiler uses SIMD.

/// Red, green, blue and opacity.
pub(super) type Ink = [u8; 4];

/// Colours are multiplied by their alpha.
#[derive(Default)]
pub(super) struct Pixels {
    pub alpha: Vec<u8>,
    pub colours: [Vec<u8>; 3],
    /// Whether the first of `colours` stands for all three.
    pub is_grey: bool,
}

impl Pixels {
    /// Makes room for `len` pixels, all of which the caller must then set.
    pub fn reset(&mut self, len: usize, is_grey: bool) {
        self.is_grey = is_grey;
        self.alpha.resize(len, 0);
        self.colours_mut().iter_mut().for_each(|plane| plane.resize(len, 0));
    }

    pub fn fill(&mut self, len: usize, ink: Ink) {
        self.reset(len, is_grey(ink));
        self.alpha.fill(ink[3]);
        for (plane, level) in self.colours_mut().iter_mut().zip(ink) {
            plane.fill(times(level, ink[3]));
        }
    }

    /// Sets `len` pixels, each to what `pixel` gives for its place.
    #[inline(always)]
    pub fn fill_with(&mut self, len: usize, mut pixel: impl FnMut(usize) -> [u8; 4]) {
        self.reset(len, false);
        let [red, green, blue] = self.colours.each_mut().map(|plane| &mut plane[..len]);
        for (at, alpha) in self.alpha[..len].iter_mut().enumerate() {
            [red[at], green[at], blue[at], *alpha] = pixel(at);
        }
    }

    pub fn colour(&self, channel: usize) -> &[u8] {
        &self.colours[if self.is_grey { 0 } else { channel }]
    }

    /// The planes that are in use.
    pub fn colours_mut(&mut self) -> &mut [Vec<u8>] {
        &mut self.colours[..if self.is_grey { 1 } else { 3 }]
    }

    /// Gives each colour a plane of its own.
    pub fn widen(&mut self) {
        if self.is_grey {
            let [grey, green, blue] = &mut self.colours;
            green.clone_from(grey);
            blue.clone_from(grey);
            self.is_grey = false;
        }
    }

    /// Fades each pixel to its share.
    pub fn scale(&mut self, shares: &[u8]) {
        scale(&mut self.alpha, shares);
        self.colours_mut().iter_mut().for_each(|plane| scale(plane, shares));
    }

    /// Lays these pixels over `below`.
    pub fn lay_over(&mut self, below: &Self) {
        if !below.is_grey {
            self.widen();
        }
        let planes = if self.is_grey { 1 } else { 3 };
        for (channel, plane) in self.colours[..planes].iter_mut().enumerate() {
            for ((sample, below), alpha) in plane.iter_mut().zip(below.colour(channel)).zip(&self.alpha) {
                *sample = over(*sample, *alpha, *below);
            }
        }
        for (alpha, below) in self.alpha.iter_mut().zip(&below.alpha) {
            *alpha = over(*alpha, *alpha, *below);
        }
    }
}

pub(super) fn is_grey([red, green, blue, _]: Ink) -> bool {
    red == green && green == blue
}

pub(super) fn scale(samples: &mut [u8], shares: &[u8]) {
    samples.iter_mut().zip(shares).for_each(|(sample, share)| *sample = times(*sample, *share));
}

/// `sample`, and what it leaves of `below` if it hides `hidden` 255ths of that.
#[inline(always)]
pub(super) fn over(sample: u8, hidden: u8, below: u8) -> u8 {
    sample.saturating_add(times(below, !hidden))
}

/// `share` 255ths of `sample`, rounded.
#[inline(always)]
pub(super) fn times(sample: u8, share: u8) -> u8 {
    mix(0, sample, share)
}

/// `share` 255ths of the way from `from` to `to`, rounded.
#[inline(always)]
pub(super) fn mix(from: u8, to: u8, share: u8) -> u8 {
    let [from, to, share] = [from, to, share].map(u16::from);
    let sum = from.wrapping_mul(255 ^ share).wrapping_add(to.wrapping_mul(share)).wrapping_add(128);
    (sum.wrapping_add(sum >> 8) >> 8) as u8
}

/// A fraction as 255ths.
pub(super) fn level(fraction: f32) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}
