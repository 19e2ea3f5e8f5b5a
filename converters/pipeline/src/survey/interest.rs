//! Where in a picture the subject is likely to be, judged from a small copy.
//!
//! A subject's colours are unlike those along the top and the sides, which are mostly background. It has
//! detail, and it may be skin. The bottom edge is left out, since a subject often stands on it.

use std::array::from_fn;

use crate::geometry::Span;
use crate::over;
use crate::still::Still;
use crate::turn::Turn;

/// The longer side of the small copy.
pub(super) const SIDE: u32 = 80;
/// Places that a window is tried in, along each axis.
const PLACES: u32 = 64;
/// Where subjects mostly are: in the middle, and somewhat above it.
const USUAL_PLACE: [f64; 2] = [0.5, 0.4];
/// How much a window loses for the square of its distance from there.
const PULL: f64 = 1.5;

/// Brightness, and the differences of blue and of red from it at twice JFIF's scale.
type Colour = [f32; 3];

#[derive(Default)]
pub(super) struct Interest {
    weights: Vec<f32>,
    size: [u32; 2],
}

impl Interest {
    /// Adds a picture, or a further frame.
    pub fn add(&mut self, small: &Still) {
        let [width, height] = small.size.map(|side| side as usize);
        let pixels = small.rgba();
        let colours: Vec<_> = pixels.iter().map(|pixel| colour(over(*pixel, [128, 128, 128, 255]))).collect();
        let at = |x: usize, y: usize| colours[y.min(height - 1) * width + x.min(width - 1)];
        let top = (0..width).step_by(4).map(|x| at(x, 0));
        let background: Vec<_> = top.chain((0..height).step_by(4).flat_map(|y| [at(0, y), at(width - 1, y)])).collect();

        let weigh = |(index, pixel): (usize, &[u8; 4])| {
            let (x, y) = (index % width, index / width);
            let around = [at(x.saturating_sub(1), y), at(x + 1, y), at(x, y.saturating_sub(1)), at(x, y + 1)];
            let here = at(x, y);
            let weight = (oddness(here, &background) + 0.7 * skin(here)) * (0.4 + detail(here, around));
            weight * weight * f32::from(pixel[3]) / 255.0
        };
        let weights: Vec<_> = pixels.iter().enumerate().map(weigh).collect();
        // Only what stands out counts, or a large, busy background would outweigh a small subject.
        let median = *weights.clone().select_nth_unstable_by(weights.len() / 2, f32::total_cmp).1;
        self.size = small.size;
        self.weights.resize(weights.len(), 0.0);
        self.weights.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += (weight - median).max(0.0));
    }

    /// The middle of the best window, as fractions of the part `within` of the picture after `turn`. The
    /// window takes `shares` of that part's width and height.
    pub fn focus(&self, turn: Turn, within: [Span; 2], shares: [f64; 2]) -> [f32; 2] {
        let mut points = Vec::new();
        for (index, weight) in (0..).zip(&self.weights).filter(|(_, weight)| **weight > 0.0) {
            let pixel = [index % self.size[0], index / self.size[0]];
            let turned =
                turn.part(from_fn(|axis| Span { start: pixel[axis].into(), len: 1.0 }.over(self.size[axis].into())));
            let place: [f64; 2] =
                from_fn(|axis| (turned[axis].start + turned[axis].len / 2.0 - within[axis].start) / within[axis].len);
            if place.iter().all(|place| (0.0..=1.0).contains(place)) {
                points.push((place, f64::from(*weight)));
            }
        }
        from_fn(|axis| {
            let half = shares[axis] / 2.0;
            let score = |middle: f64| {
                // What is near the window's edge counts for less, so that the subject ends up inside it.
                let share = |place: f64| (1.0 - ((place - middle) / half).powi(2)).max(0.0).sqrt();
                let held: f64 = points.iter().map(|(place, weight)| weight * share(place[axis])).sum();
                held * (1.0 - PULL * (middle - USUAL_PLACE[axis]).powi(2))
            };
            let middles = (0..=PLACES).map(|step| half + (1.0 - shares[axis]) * f64::from(step) / f64::from(PLACES));
            let better =
                |best: (f64, f64), middle| Some((middle, score(middle))).filter(|new| new.1 > best.1).unwrap_or(best);
            middles.fold((0.5, 0.0), better).0 as f32
        })
    }
}

fn colour([red, green, blue, _]: [u8; 4]) -> Colour {
    let [red, green, blue] = [red, green, blue].map(f32::from);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    [luma, 1.128 * (blue - luma), 1.426 * (red - luma)]
}

/// Near 1 for a colour that is like none of `background`.
fn oddness(colour: Colour, background: &[Colour]) -> f32 {
    let distance = |other: &Colour| (0..3).map(|part| ((colour[part] - other[part]) / 24.0).powi(2)).sum::<f32>();
    let likeness = background.iter().map(|other| 1.0 / (1.0 + distance(other))).sum::<f32>() / background.len() as f32;
    1.0 / (1.0 + 8.0 * likeness)
}

/// From 0 to 1. Skin of any shade has about one hue.
fn skin([luma, blue, red]: Colour) -> f32 {
    let nearness = 1.0 - ((blue + 34.0) / 28.0).powi(2) - ((red - 44.0) / 32.0).powi(2);
    if (40.0..235.0).contains(&luma) { nearness.max(0.0) } else { 0.0 }
}

/// From 0 to 1.
fn detail(colour: Colour, around: [Colour; 4]) -> f32 {
    let bend = |part: usize| around.iter().map(|other| colour[part] - other[part]).sum::<f32>().abs();
    let bend: f32 = (0..3).map(bend).sum();
    bend / (bend + 60.0)
}
