//! Finds the glyphs in a part of the page without looking at them all.

use std::ops::RangeInclusive;

use hayro::kurbo::Rect;

use super::Print;

/// Cells along each side of the page.
const SIDE: usize = 32;

/// Glyphs are entered only once something is looked for, which on most pages is never.
pub(super) struct Grid {
    page: Rect,
    cells: Vec<Vec<u32>>,
    entered: usize,
}

impl Grid {
    pub fn new(page: Rect) -> Self {
        Self { page, cells: Vec::new(), entered: 0 }
    }

    /// The indices of the `prints` that share some of `area`.
    pub fn find(&mut self, prints: &[Print], area: Rect) -> Vec<usize> {
        self.cells.resize(SIDE * SIDE, Vec::new());
        for (index, print) in prints.iter().enumerate().skip(self.entered) {
            for cell in self.cells_of(print.bounds) {
                self.cells[cell].push(index as u32);
            }
        }
        self.entered = prints.len();
        let near = self.cells_of(area).flat_map(|cell| &self.cells[cell]).map(|index| *index as usize);
        let mut found: Vec<_> = near.filter(|index| prints[*index].bounds.overlaps(area)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn cells_of(&self, area: Rect) -> impl Iterator<Item = usize> + use<> {
        let span = |from: f64, to: f64, length: f64| -> RangeInclusive<usize> {
            let cell = |at: f64| ((at / length * SIDE as f64) as usize).min(SIDE - 1);
            cell(from)..=cell(to)
        };
        let columns = span(area.x0, area.x1, self.page.width());
        span(area.y0, area.y1, self.page.height()).flat_map(move |row| columns.clone().map(move |x| row * SIDE + x))
    }
}
