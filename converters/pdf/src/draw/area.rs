//! Rectangles of whole pixels.

use std::ops::Range;

use hayro::kurbo::Rect;

#[derive(Clone, Copy, Default)]
pub(super) struct Area {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Area {
    pub fn of_size([width, height]: [u16; 2]) -> Self {
        Self { left: 0, top: 0, right: width.into(), bottom: height.into() }
    }

    /// The pixels of this area that `rect` touches.
    pub fn touched_by(self, rect: Rect) -> Self {
        /// An edge that arithmetic has put just over a pixel's border does not touch that pixel.
        const SLACK: f64 = 0.001;
        let [left, top] = [rect.x0, rect.y0].map(|edge| (edge + SLACK) as usize);
        let [right, bottom] = [rect.x1, rect.y1].map(|edge| (edge - SLACK).ceil() as usize);
        self.intersect(Self { left, top, right, bottom })
    }

    pub fn intersect(self, other: Self) -> Self {
        let shared = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        if shared.is_empty() { Self::default() } else { shared }
    }

    /// The least area that holds both.
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn contains(self, other: Self) -> bool {
        self.rect().contains_rect(other.rect())
    }

    pub fn is_empty(self) -> bool {
        self.left >= self.right || self.top >= self.bottom
    }

    pub fn columns(self) -> Range<usize> {
        self.left..self.right
    }

    pub fn rows(self) -> Range<usize> {
        self.top..self.bottom
    }

    pub fn width(self) -> usize {
        self.columns().len()
    }

    pub fn height(self) -> usize {
        self.rows().len()
    }

    pub fn pixels(self) -> usize {
        self.width() * self.height()
    }

    pub fn rect(self) -> Rect {
        Rect::new(self.left as f64, self.top as f64, self.right as f64, self.bottom as f64)
    }
}
