//! Axial and radial shadings: ISO 32000-2, 8.7.4.5.3 and 8.7.4.5.4.

use std::rc::Rc;

use hayro::hayro_interpret::CacheKey;
use hayro::hayro_interpret::pattern::ShadingPattern;
use hayro::hayro_interpret::shading::ShadingFunction;
use hayro::kurbo::{Affine, Point, Vec2};
use rustc_hash::FxHashMap;

use super::pixels::Pixels;

/// A ramp has a colour for each pixel of its length, up to this many.
const MAX_STEPS: f64 = 4096.0;
const MAX_RAMPS: usize = 256;
const CLEAR: [u8; 4] = [0; 4];

/// The colours of a shading's function, at even steps from one end of its domain to the other.
pub(super) type Ramp = Rc<[[u8; 4]]>;

/// The ramps made so far, by shading and length.
#[derive(Default)]
pub(super) struct Ramps(FxHashMap<(u128, usize), Ramp>);

impl Ramps {
    pub fn get(&mut self, pattern: &ShadingPattern, function: &ShadingFunction, domain: [f32; 2], pixels: f64) -> Ramp {
        let steps = (pixels.clamp(16.0, MAX_STEPS) as usize).next_power_of_two();
        let make = || {
            let mut components = vec![0.0; function.num_outputs()];
            let colour_at = |step: usize| {
                let input = domain[0] + (domain[1] - domain[0]) * step as f32 / steps as f32;
                function.eval(&[input], &mut components).map_or(CLEAR, |()| colour(pattern, &components))
            };
            (0..=steps).map(colour_at).collect()
        };
        if pattern.transfer_function.is_some() {
            return make();
        }
        if self.0.len() == MAX_RAMPS {
            self.0.clear();
        }
        self.0.entry((pattern.shading.cache_key(), steps)).or_insert_with(make).clone()
    }
}

/// The opaque colour that these components have in a shading.
pub(super) fn colour(pattern: &ShadingPattern, components: &[f32]) -> [u8; 4] {
    let colour = pattern.shading.color_space.to_rgba(components, 1.0);
    let transferred = pattern.transfer_function.as_ref().map_or(colour, |function| function.apply(&colour));
    match transferred.to_rgba8() {
        // The colourant `None` paints nothing.
        [.., 0] => CLEAR,
        opaque => opaque,
    }
}

/// What shows where a shading gives no colour.
pub(super) fn background(pattern: &ShadingPattern) -> [u8; 4] {
    pattern.shading.background.as_ref().map_or(CLEAR, |components| colour(pattern, components))
}

/// The colour that is `fraction` of the way along `ramp`, or at its nearer end.
#[inline(always)]
pub(super) fn pick(ramp: &[[u8; 4]], fraction: f32) -> [u8; 4] {
    let last = ramp.len().wrapping_sub(1);
    ramp[((fraction * last as f32 + 0.5) as u32 as usize).min(last)]
}

/// A line or a circle that moves, and changes colour, as a parameter goes from 0 to 1.
pub(super) struct Gradient {
    /// From the canvas to the shading's own space, with the start at its origin.
    to_shading: Affine,
    /// From the start to the end.
    travel: Vec2,
    /// At the start and the end; `None` for a line.
    radii: Option<[f64; 2]>,
    /// The least and the greatest parameter that is painted.
    reach: [f64; 2],
    ramp: Ramp,
    background: [u8; 4],
}

impl Gradient {
    /// `coords` are as in the file. `ramp` is given the gradient's length in pixels.
    pub fn new(
        pattern: &ShadingPattern,
        coords: [f32; 6],
        is_axial: bool,
        extends: [bool; 2],
        ramp: impl FnOnce(f64) -> Ramp,
    ) -> Self {
        let (start, end, radii) = match coords.map(f64::from) {
            [x0, y0, x1, y1, ..] if is_axial => (Vec2::new(x0, y0), Vec2::new(x1, y1), None),
            [x0, y0, r0, x1, y1, r1] => (Vec2::new(x0, y0), Vec2::new(x1, y1), Some([r0, r1])),
        };
        let length = (end - start).hypot() + radii.map_or(0.0, |[first, last]| (last - first).abs());
        Self {
            to_shading: Affine::translate(-start) * pattern.matrix.inverse(),
            travel: end - start,
            radii,
            reach: [if extends[0] { f64::MIN } else { 0.0 }, if extends[1] { f64::MAX } else { 1.0 }],
            ramp: ramp(length * super::shapes::magnification(pattern.matrix)),
            background: background(pattern),
        }
    }

    /// Reads `len` pixels, the first of which has its centre at `first`.
    pub fn read(&self, first: Point, len: usize, pixels: &mut Pixels) {
        let [step_x, step_y, ..] = self.to_shading.as_coeffs();
        let (start, step) = ((self.to_shading * first).to_vec2(), Vec2::new(step_x, step_y));
        let is_reached = |parameter: f64| self.reach[0] <= parameter && parameter <= self.reach[1];
        let colour = |parameter: f64| pick(&self.ramp, parameter as f32);
        let Some([radius, last_radius]) = self.radii else {
            let [start, step] = [start, step].map(|vector| vector.dot(self.travel) / self.travel.hypot2());
            return pixels.fill_with(len, |at| {
                let parameter = start + step * f64::from(at as u32);
                if is_reached(parameter) { colour(parameter) } else { self.background }
            });
        };
        // A pixel is on the circles whose parameters t solve a t² - 2 b t + c = 0. The last of them shows.
        let growth = last_radius - radius;
        let a = self.travel.hypot2() - growth * growth;
        let is_linear = a.abs() < 1e-9 * self.travel.hypot2();
        let is_painted = |parameter: f64| is_reached(parameter) && radius + growth * parameter >= 0.0;
        let over_a = a.recip();
        pixels.fill_with(len, |at| {
            let place = start + step * f64::from(at as u32);
            let (b, c) = (place.dot(self.travel) + radius * growth, place.hypot2() - radius * radius);
            let (middle, spread) =
                if is_linear { (c / (2.0 * b), 0.0) } else { (b * over_a, (b * b - a * c).sqrt() * over_a.abs()) };
            [middle + spread, middle - spread].into_iter().find(|t| is_painted(*t)).map_or(self.background, colour)
        });
    }
}
