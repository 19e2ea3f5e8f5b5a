//! The weights of a three-lobed Lanczos filter along one axis.

use std::f64::consts::PI;
use std::ops::Range;

use crate::geometry::Span;

const LOBES: f64 = 3.0;

/// For each output pixel, the run of source pixels that makes it and how much each counts.
pub(super) struct Weights {
    /// The source pixels under the span. None outside them is read, so a crop leaks nothing.
    pub source: Range<usize>,
    /// The length of every run. Shorter ones are padded with zeros.
    pub taps: usize,
    /// Where each run begins, counted from the start of `source`. They never descend.
    pub starts: Vec<usize>,
    values: Vec<f32>,
}

impl Weights {
    /// Maps `span`, of an axis with `source_len` pixels, to `len` pixels.
    pub fn new(span: Span, source_len: u32, len: u32) -> Self {
        const SLACK: f64 = 1e-6;
        let first = ((span.start + SLACK) as usize).min(source_len as usize - 1);
        let source = first..((span.start + span.len - SLACK).ceil() as usize).clamp(first + 1, source_len as usize);
        let step = span.len / f64::from(len);
        let stretch = step.max(1.0);
        let taps = ((2.0 * LOBES * stretch).ceil() as usize).min(source.len());
        let mut values = vec![0.0; taps * len as usize];
        let turn = (PI / LOBES / stretch).sin_cos();
        let runs = values.chunks_exact_mut(taps).enumerate().map(|(index, run)| {
            let centre = span.start - first as f64 + (index as f64 + 0.5) * step - 0.5;
            let start = ((centre - LOBES * stretch + 1.0) as usize).min(source.len() - taps);
            fill(run, (start as f64 - centre) / stretch, stretch.recip(), turn);
            start
        });
        let starts = runs.collect();
        Self { source, taps, starts, values }
    }

    /// Each output pixel's first source pixel and weights.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.starts.iter().copied().zip(self.values.chunks_exact(self.taps))
    }

    /// How much `source` counts in `output`.
    pub fn at(&self, output: usize, source: usize) -> f32 {
        let tap = source.wrapping_sub(self.starts[output]);
        if tap < self.taps { self.values[output * self.taps + tap] } else { 0.0 }
    }
}

/// Samples the filter from `x` in steps of `step`, scaled to a sum of one. The angle is advanced by
/// `turn`, the step's sine and cosine, since calling `sin` for each tap costs more than a small resize.
fn fill(run: &mut [f32], mut x: f64, step: f64, turn: (f64, f64)) {
    let (mut sin, mut cos) = (x * PI / LOBES).sin_cos();
    for weight in run.iter_mut() {
        let triple_angle = sin * (3.0 - 4.0 * sin * sin);
        *weight = match x.abs() {
            ..1e-4 => 1.0,
            ..LOBES => (LOBES * sin * triple_angle / (PI * PI * x * x)) as f32,
            _ => 0.0,
        };
        (sin, cos, x) = (sin * turn.1 + cos * turn.0, cos * turn.1 - sin * turn.0, x + step);
    }
    let scale = run.iter().sum::<f32>().recip();
    run.iter_mut().for_each(|weight| *weight *= scale);
}
