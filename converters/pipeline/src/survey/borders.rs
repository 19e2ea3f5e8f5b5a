//! Finds what lies within a picture's plain borders, a row at a time.

use std::array::from_fn;

use crate::geometry::Span;
use crate::still::rgba;
use crate::turn::Turn;

/// A sample that is no further than this from the corner's is border. JPEG's noise stays within it.
const TOLERANCE: u8 = 12;

pub(crate) struct Borders {
    size: [u32; 2],
    pixel_bytes: usize,
    /// Makes the rows that come upright. Turning them would hold them all.
    turn: Turn,
    /// The first pixel.
    corner: Option<[u8; 4]>,
    next_row: usize,
    /// The first and last column, and the first and last row, that are not border.
    content: Option<[[usize; 2]; 2]>,
}

impl Borders {
    pub fn new(size: [u32; 2], pixel_bytes: usize, turn: Turn) -> Self {
        Self { size, pixel_bytes, turn, corner: None, next_row: 0, content: None }
    }

    pub fn push(&mut self, rows: &[u8]) {
        for row in rows.chunks(self.size[0] as usize * self.pixel_bytes) {
            let corner = *self.corner.get_or_insert_with(|| as_seen(&row[..self.pixel_bytes]));
            let differs = |pixel: &[u8]| as_seen(pixel).iter().zip(corner).any(|(a, b)| a.abs_diff(b) > TOLERANCE);
            let pixels = || row.chunks_exact(self.pixel_bytes);
            if let (Some(first), Some(last)) = (pixels().position(differs), pixels().rposition(differs)) {
                let [[left, right], [top, _]] = self.content.unwrap_or([[first, last], [self.next_row; 2]]);
                self.content = Some([[left.min(first), right.max(last)], [top, self.next_row]]);
            }
            self.next_row += 1;
        }
    }

    /// In fractions of the upright picture. `None` if it is all border.
    pub fn content(&self) -> Option<[Span; 2]> {
        let content = self.content?;
        Some(self.turn.part(from_fn(|axis| {
            let [first, last] = content[axis];
            Span { start: first as f64, len: (last - first + 1) as f64 }.over(self.size[axis].into())
        })))
    }
}

/// The colour of what is transparent does not count.
#[inline]
fn as_seen(pixel: &[u8]) -> [u8; 4] {
    let [red, green, blue, alpha] = rgba(pixel);
    let [red, green, blue] = [red, green, blue].map(|level| (u16::from(level) * u16::from(alpha) / 255) as u8);
    [red, green, blue, alpha]
}
