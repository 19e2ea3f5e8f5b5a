//! A Gaussian blur of rows as they arrive, in time that does not grow with its sigma.
//!
//! It is three box filters along each axis. A box has a fractional weight at its ends, so that their
//! variance is exactly the Gaussian's (Gwosdek and others, 2011). Past an edge, the last pixel goes on.

use std::collections::VecDeque;

use glovebox_common::picture::Raster;

const PASSES: usize = 3;

/// A row of samples from 0 to 255, with colour multiplied by alpha.
pub(super) type Row = Vec<f32>;

#[derive(Clone, Copy)]
struct Kernel {
    /// Samples on each side that count in full.
    radius: usize,
    /// The weight of those, and of the next one on each side.
    inner: f32,
    outer: f32,
}

impl Kernel {
    fn new(sigma: f32) -> Self {
        let variance = sigma * sigma / PASSES as f32;
        let radius = (0.5 * (12.0 * variance + 1.0).sqrt() - 0.5).floor();
        let share = (2.0 * radius + 1.0) * (radius * (radius + 1.0) - 3.0 * variance)
            / (6.0 * (variance - (radius + 1.0).powi(2)));
        let inner = 1.0 / (2.0 * radius + 1.0 + 2.0 * share);
        Self { radius: radius as usize, inner, outer: share * inner }
    }

    /// Filters along a row whose pixels have `channels` samples.
    fn across(self, row: &[f32], channels: usize) -> Row {
        let last = row.len() / channels - 1;
        let mut out = vec![0.0; row.len()];
        for channel in 0..channels {
            let sample = |x: usize| row[x.min(last) * channels + channel];
            let mut sum = self.radius as f32 * sample(0) + (0..=self.radius).map(sample).sum::<f32>();
            for (x, out) in out[channel..].iter_mut().step_by(channels).enumerate() {
                let ahead = sample(x + self.radius + 1);
                *out = self.inner * sum + self.outer * (sample(x.saturating_sub(self.radius + 1)) + ahead);
                sum += ahead - sample(x.saturating_sub(self.radius));
            }
        }
        out
    }
}

/// One box filter down the columns.
struct Down {
    kernel: Kernel,
    height: usize,
    /// The rows that are still needed, and the number of the first.
    rows: VecDeque<Row>,
    first: usize,
    /// The number of the next row to give, and the sum of the rows that count in full for it.
    next: usize,
    sum: Row,
}

impl Down {
    /// The next row, if all that it needs has come.
    fn pop(&mut self) -> Option<Row> {
        let Kernel { radius, inner, outer } = self.kernel;
        let (y, last) = (self.next, self.height - 1);
        if y > last || self.first + self.rows.len() <= (y + radius + 1).min(last) {
            return None;
        }
        let row = |y: usize| &self.rows[y.min(last) - self.first];
        if y == 0 {
            self.sum = row(0).iter().map(|sample| radius as f32 * sample).collect();
            (0..=radius).for_each(|y| self.sum.iter_mut().zip(row(y)).for_each(|(sum, sample)| *sum += sample));
        }
        let ends = row(y.saturating_sub(radius + 1)).iter().zip(row(y + radius + 1));
        let samples = self.sum.iter_mut().zip(ends).zip(row(y.saturating_sub(radius)));
        let filtered = samples.map(|((sum, (behind, ahead)), leaving)| {
            let filtered = inner * *sum + outer * (behind + ahead);
            *sum += ahead - leaving;
            filtered
        });
        let filtered = filtered.collect();
        self.next += 1;
        if y > radius {
            self.rows.pop_front();
            self.first += 1;
        }
        Some(filtered)
    }
}

pub(super) struct Gaussian {
    kernel: Kernel,
    raster: Raster,
    passes: [Down; PASSES],
}

impl Gaussian {
    pub fn new(sigma: f32, raster: Raster) -> Self {
        let (kernel, height) = (Kernel::new(sigma), raster.height as usize);
        let down = |_| Down { kernel, height, rows: VecDeque::new(), first: 0, next: 0, sum: Row::new() };
        Self { kernel, raster, passes: std::array::from_fn(down) }
    }

    /// Takes the next row.
    pub fn push(&mut self, row: &[u8]) {
        let channels = self.raster.channels.count();
        let mut row: Row = row.iter().map(|&sample| sample.into()).collect();
        if self.raster.channels.has_alpha() {
            for pixel in row.chunks_mut(channels) {
                let alpha = pixel[channels - 1] / 255.0;
                pixel[..channels - 1].iter_mut().for_each(|sample| *sample *= alpha);
            }
        }
        self.passes[0].rows.push_back((0..PASSES).fold(row, |row, _| self.kernel.across(&row, channels)));
    }

    /// The next blurred row, with straight alpha, if all that it needs has come.
    pub fn pop(&mut self) -> Option<Row> {
        let mut row = pop(&mut self.passes)?;
        if self.raster.channels.has_alpha() {
            let channels = self.raster.channels.count();
            for pixel in row.chunks_mut(channels) {
                let alpha = (pixel[channels - 1] / 255.0).max(0.001);
                pixel[..channels - 1].iter_mut().for_each(|sample| *sample /= alpha);
            }
        }
        Some(row)
    }
}

/// The next row of the last of `passes`.
fn pop(passes: &mut [Down]) -> Option<Row> {
    let (last, earlier) = passes.split_last_mut()?;
    loop {
        if let Some(row) = last.pop() {
            return Some(row);
        }
        last.rows.push_back(pop(earlier)?);
    }
}
