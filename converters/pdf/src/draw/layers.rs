//! The page and the transparency groups that are open over it: ISO 32000-2, 11.4.
//!
//! A layer holds only its own group's paint. The standard starts a non-isolated group as a copy of its
//! backdrop, and takes that out again at the end. The result is the same if just the paint that blends
//! looks through to the layers below, so nothing is copied.

use std::ops::Range;

use hayro::hayro_interpret::BlendMode;
use hayro::kurbo::Point;

use super::area::Area;
use super::blend;
use super::brush::Brush;
use super::canvas::{Canvas, Kind, SPAN, Span};
use super::pixels::{self, Ink, Pixels};

pub(super) struct Layer {
    pub canvas: Canvas,
    /// Whether paint blends only with what the group itself has.
    pub is_isolated: bool,
    /// Whether each part replaces the earlier ones, instead of lying over them.
    pub is_knockout: bool,
}

impl Layer {
    fn new(canvas: Canvas) -> Self {
        Self { canvas, is_isolated: false, is_knockout: false }
    }
}

pub(super) struct Layers {
    pub top: Layer,
    /// From the bottom up.
    below: Vec<Layer>,
    /// Whether paint has blended with the white of the paper, which by the standard is not there yet.
    pub has_blended_with_paper: bool,
    room: Room,
}

/// Buffers that are used anew for each run of pixels.
#[derive(Default)]
struct Room {
    source: Pixels,
    backdrop: Pixels,
    spare: Pixels,
    shares: Vec<u8>,
}

impl Layers {
    pub fn new(bottom: Canvas) -> Self {
        Self { top: Layer::new(bottom), below: Vec::new(), has_blended_with_paper: false, room: Room::default() }
    }

    pub fn push(&mut self, area: Area) {
        let keeps_shape = self.top.is_knockout || self.top.canvas.kind() == Kind::ClearWithShape;
        let canvas = Canvas::new(area, if keeps_shape { Kind::ClearWithShape } else { Kind::Clear });
        self.below.push(std::mem::replace(&mut self.top, Layer::new(canvas)));
    }

    /// Takes off the top layer, unless it is the only one.
    pub fn pop(&mut self) -> Option<Canvas> {
        Some(std::mem::replace(&mut self.top, self.below.pop()?).canvas)
    }

    /// The brush's ink, if that can go straight onto the canvas.
    #[inline]
    fn ink(&self, brush: &Brush) -> Option<Ink> {
        brush.ink().filter(|_| !self.top.is_knockout && self.top.canvas.kind() != Kind::ClearWithShape)
    }

    /// Paints the rows from `top` on. Each has `across` of `spans`, which are empty past `columns`.
    #[inline]
    pub fn stamp(&mut self, brush: &Brush, columns: Range<usize>, top: usize, mut spans: &[Span], across: usize) {
        let (ink, mut y) = (self.ink(brush), top);
        while let Some(row) = spans.split_off(..across) {
            match ink {
                _ if row == [[0; SPAN]] => {}
                Some(ink) => self.top.canvas.blend(columns.clone(), y, row, ink),
                None => self.paint(brush, columns.clone(), y, Some(&row.as_flattened()[..columns.len()])),
            }
            y += 1;
        }
    }

    /// Paints whole pixels.
    pub fn cover(&mut self, brush: &Brush, area: Area) {
        let ink = self.ink(brush);
        for y in area.rows() {
            match ink {
                Some(ink) => self.top.canvas.cover(area.columns(), y, ink),
                None => self.paint(brush, area.columns(), y, None),
            }
        }
    }

    /// Paints a row of a finished group. Its alpha is already limited to its `shape`.
    pub fn merge(&mut self, brush: &Brush, columns: Range<usize>, y: usize, shape: Option<&[u8]>) {
        self.load(brush, columns.clone(), y);
        let source = &self.room.source;
        let hidden = shape.filter(|_| self.top.is_knockout).unwrap_or(&source.alpha);
        self.top.canvas.composite(columns.start, y, source, hidden, shape);
    }

    /// Paints as much of each pixel as `shape` says, or all of it.
    fn paint(&mut self, brush: &Brush, columns: Range<usize>, y: usize, shape: Option<&[u8]>) {
        self.load(brush, columns.clone(), y);
        let Room { source, shares, .. } = &mut self.room;
        let mut shape = shape;
        if let Some(stencil) = &brush.stencil {
            stencil.read_planes(Point::new(columns.start as f64 + 0.5, y as f64 + 0.5), [&mut shares[..]]);
            pixels::scale(shares, shape.unwrap_or_default());
            shape = Some(shares);
        } else if self.top.is_knockout && shape.is_none() {
            shares.fill(u8::MAX);
            shape = Some(shares);
        }
        if let Some(shape) = shape {
            source.scale(shape);
        }
        let hidden = shape.filter(|_| self.top.is_knockout).unwrap_or(&source.alpha);
        self.top.canvas.composite(columns.start, y, source, hidden, shape);
    }

    /// Reads the brush's source, and blends, fades and masks it.
    fn load(&mut self, brush: &Brush, columns: Range<usize>, y: usize) {
        if brush.blend != BlendMode::Normal {
            let reaches_paper = self.read_backdrop(columns.clone(), y);
            self.has_blended_with_paper |= reaches_paper && !blend::ignores_white(brush.blend);
        }
        let Room { source, backdrop, spare, shares } = &mut self.room;
        brush.source.read(columns.clone(), y, source);
        if brush.blend != BlendMode::Normal {
            blend::apply(brush.blend, source, backdrop);
        }
        shares.resize(columns.len(), 0);
        if brush.opacity != u8::MAX {
            shares.fill(brush.opacity);
            source.scale(shares);
        }
        if let Some(mask) = &brush.mask {
            mask.read(columns, y, spare, shares);
            source.scale(shares);
        }
    }

    /// Gathers what paint on the top layer blends with. Returns whether that includes the paper.
    fn read_backdrop(&mut self, columns: Range<usize>, y: usize) -> bool {
        let Room { backdrop, spare, .. } = &mut self.room;
        backdrop.fill(columns.len(), [0; 4]);
        for layer in self.below.iter().chain([&self.top]).rev() {
            if !layer.is_knockout {
                layer.canvas.read(columns.clone(), y, spare);
                backdrop.lay_over(spare);
            }
            if layer.is_isolated || layer.canvas.kind() == Kind::Paper {
                return !layer.is_isolated;
            }
        }
        false
    }
}
