//! Resizes a raster as its rows arrive, in memory that does not grow with its height.

mod fixed;
mod float;
mod lanczos;

use std::ops::Range;

use glovebox_common::picture::{Channels, Depth, Raster};

use self::lanczos::Weights;
use super::geometry::Span;

/// Turns a window of a raster into rows of the same channels and depth, with straight alpha.
pub(super) struct Resizer {
    source: Raster,
    /// The source's rows and, in bytes, columns that are read.
    rows: Range<usize>,
    columns: Range<usize>,
    /// `None` if the window is just cut out.
    filter: Option<Filter>,
    next_row: usize,
    ready: Vec<u8>,
}

impl Resizer {
    pub fn new(source: Raster, window: [Span; 2], size: [u32; 2]) -> Self {
        let exact = |axis: usize| window[axis].len == f64::from(size[axis]) && window[axis].start.fract() == 0.0;
        let along = |axis: usize| Weights::new(window[axis], [source.width, source.height][axis], size[axis]);
        let weights = (source.premultiplied || !exact(0) || !exact(1)).then(|| [0, 1].map(along));
        let [columns, rows] = match &weights {
            Some([across, down]) => [across.source.clone(), down.source.clone()],
            None => window.map(|span| span.start as usize..(span.start + span.len) as usize),
        };
        let pixel = source.channels.count() * source.depth.bytes();
        let columns = columns.start * pixel..columns.end * pixel;
        let filter = weights.map(|weights| Filter::new(source, weights));
        Self { source, rows, columns, filter, next_row: 0, ready: Vec::new() }
    }

    /// Takes the source's next whole rows and gives the output rows that they complete.
    pub fn push<'a>(&'a mut self, rows: &'a [u8]) -> &'a [u8] {
        let stride = self.source.row_bytes();
        let (first, count) = (self.next_row, rows.len() / stride);
        self.next_row += count;
        let [start, end] = [self.rows.start, self.rows.end].map(|row| row.saturating_sub(first).min(count) * stride);
        let rows = &rows[start..end];
        self.ready.clear();
        match &mut self.filter {
            None if self.columns.len() == stride => return rows,
            None => rows.chunks(stride).for_each(|row| self.ready.extend_from_slice(&row[self.columns.clone()])),
            Some(Filter::Fixed(filter)) => {
                rows.chunks(stride).for_each(|row| filter.push(&row[self.columns.clone()], &mut self.ready))
            }
            Some(Filter::Float(filter)) => filter.push(rows, &self.columns, &mut self.ready),
        }
        &self.ready
    }
}

enum Filter {
    Fixed(fixed::Filter),
    Float(float::Filter),
}

impl Filter {
    fn new(source: Raster, weights: [Weights; 2]) -> Self {
        let is_plane = source.channels == Channels::Grey && source.depth == Depth::Eight;
        if is_plane && weights.iter().all(|axis| axis.taps <= fixed::MAX_TAPS) {
            Self::Fixed(fixed::Filter::new(&weights))
        } else {
            Self::Float(float::Filter::new(source, weights))
        }
    }
}
