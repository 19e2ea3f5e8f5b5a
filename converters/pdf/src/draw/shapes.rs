//! Fills, strokes and clips. vello finds the pixels that a shape covers, and they are painted at once.

use hayro::hayro_interpret::{FillRule, StrokeProps};
use hayro::kurbo::{Affine, BezPath, Cap, Join, Rect, Shape, Stroke};
use vello_common::clip::ClipContext;
use vello_common::fearless_simd::Level;
use vello_common::geometry::RectU16;
use vello_common::peniko::Fill;
use vello_common::strip::{StripAlphaFillSegment, StripFillSegment, visit_strip_fill_segments};
use vello_common::strip_generator::{StripGenerator, StripStorage};
use vello_common::tile::Tile;

use super::area::Area;
use super::brush::Brush;
use super::canvas::{Canvas, SPAN};
use super::layers::Layers;
use super::snap;

const TILE_ROWS: usize = Tile::HEIGHT as usize;

pub(super) struct Shapes {
    pub layers: Layers,
    generator: StripGenerator,
    covered: StripStorage,
    /// The box around what all clips leave.
    bounds: Rect,
    /// For each clip, the box before it, and whether it is among `clip_paths`.
    clips: Vec<(Rect, bool)>,
    /// The clips that are not upright rectangles.
    clip_paths: ClipContext,
}

impl Shapes {
    /// `canvas` is all or part of a picture of this size.
    pub fn new([width, height]: [u16; 2], canvas: Canvas) -> Self {
        Self {
            bounds: canvas.area().rect(),
            layers: Layers::new(canvas),
            generator: StripGenerator::new(width, height, Level::new()),
            covered: StripStorage::default(),
            clips: Vec::new(),
            clip_paths: ClipContext::new(),
        }
    }

    pub fn size(&self) -> [u16; 2] {
        [self.generator.width(), self.generator.height()]
    }

    /// The pixels outside which nothing shows. A rectangle clips no pixel in part, so that strips meet.
    pub fn window(&self) -> Area {
        if self.bounds.is_zero_area() { Area::default() } else { self.layers.top.canvas.area().touched_by(self.bounds) }
    }

    pub fn has_clip_path(&self) -> bool {
        self.clip_paths.get().is_some()
    }

    /// The whole pixels that stand for what shows of `rect`.
    pub fn snap(&self, rect: Rect, is_opaque: bool) -> Area {
        snap::to_pixels(rect, self.bounds, is_opaque).map(|rect| self.window().touched_by(rect)).unwrap_or_default()
    }

    pub fn clip(&mut self, path: &BezPath, rule: FillRule) {
        match snap::rectangles(path, Affine::IDENTITY, rule, true).as_deref() {
            Some([rect]) => self.clip_rect(*rect),
            Some(rects) => {
                let touched = rects.iter().map(|rect| self.window().touched_by(*rect).rect());
                self.clip_path(&touched.flat_map(|rect| rect.path_elements(0.0)).collect(), FillRule::NonZero);
            }
            None => self.clip_path(path, rule),
        }
    }

    pub fn clip_rect(&mut self, rect: Rect) {
        self.clips.push((self.bounds, false));
        self.bounds = self.bounds.intersect(rect.abs());
    }

    fn clip_path(&mut self, path: &BezPath, rule: FillRule) {
        self.clips.push((self.bounds, true));
        self.bounds = self.bounds.intersect(path.control_box().expand());
        self.clip_paths.push_clip_path(path, &mut self.generator, fill(rule), Affine::IDENTITY, None);
    }

    pub fn unclip(&mut self) {
        let Some((bounds, is_path)) = self.clips.pop() else { return };
        self.bounds = bounds;
        if is_path {
            self.clip_paths.pop_clip();
        }
    }

    pub fn fill(&mut self, path: &BezPath, transform: Affine, rule: FillRule, brush: &Brush) {
        let clip = self.clip_paths.get().map(|clip| clip.path);
        self.generator.generate_filled_path(path, fill(rule), transform, None, &mut self.covered, clip);
        self.paint(brush);
    }

    /// Fills, with no smoothing, each pixel of which `path` covers more than `share`.
    pub fn fill_whole_pixels(&mut self, path: &BezPath, transform: Affine, share: u8, brush: &Brush) {
        let clip = self.clip_paths.get().map(|clip| clip.path);
        self.generator.generate_filled_path(path, Fill::NonZero, transform, Some(share), &mut self.covered, clip);
        self.paint(brush);
    }

    pub fn fill_area(&mut self, area: Area, brush: &Brush) {
        let area = area.intersect(brush.area);
        if !self.has_clip_path() {
            return self.layers.cover(brush, area);
        }
        self.generator.generate_filled_rect_fast(&area.rect(), &mut self.covered, self.clip_paths.get());
        self.paint(brush);
    }

    pub fn stroke(&mut self, path: &BezPath, transform: Affine, stroke: &Stroke, brush: &Brush) {
        let clip = self.clip_paths.get().map(|clip| clip.path);
        self.generator.generate_stroked_path(path, stroke, transform, None, &mut self.covered, clip);
        self.paint(brush);
    }

    /// Paints the last shape.
    fn paint(&mut self, brush: &Brush) {
        let [across, down] = self.size();
        let tiles = RectU16::new(0, 0, across.div_ceil(Tile::WIDTH), down.div_ceil(Tile::HEIGHT));
        let place = |segment: StripFillSegment| {
            let RectU16 { x0, y0, x1, y1 } = segment.pixel_rect();
            Area { left: x0.into(), top: y0.into(), right: x1.into(), bottom: y1.into() }
        };
        let edge = |layers: &mut Layers, segment: StripAlphaFillSegment| {
            let whole = place(segment.fill);
            let shown = whole.intersect(brush.area);
            if shown.is_empty() {
                return;
            }
            // Coverage comes a column at a time.
            let columns = self.covered.alphas[segment.alpha_idx as usize..].as_chunks::<TILE_ROWS>().0;
            let shares = &columns[shown.left - whole.left..shown.right - whole.left];
            for (x, shares) in shown.columns().step_by(SPAN).zip(shares.chunks(SPAN)) {
                let mut padded = [[0; TILE_ROWS]; SPAN];
                padded[..shares.len()].copy_from_slice(shares);
                let mut spans = [[0; SPAN]; TILE_ROWS];
                for (row, span) in spans.iter_mut().enumerate() {
                    *span = padded.map(|column| (u32::from_le_bytes(column) >> (8 * row)) as u8);
                }
                let spans = &spans[shown.top - whole.top..shown.bottom - whole.top];
                layers.stamp(brush, x..x + shares.len(), shown.top, spans, 1);
            }
        };
        let inside = |layers: &mut Layers, segment| layers.cover(brush, place(segment).intersect(brush.area));
        visit_strip_fill_segments(&self.covered.strips, tiles, &mut self.layers, edge, inside);
        self.covered.clear();
    }
}

/// How many pixels a unit of length takes at most.
pub(super) fn magnification(transform: Affine) -> f64 {
    let [a, b, c, d, ..] = transform.as_coeffs();
    a.hypot(b).max(c.hypot(d))
}

/// The stroke of `pen`, made at least `thinnest` pixels wide.
pub(super) fn stroke(pen: &StrokeProps, transform: Affine, thinnest: f64) -> Stroke {
    let scale = magnification(transform);
    // On a hairline, curved ends and corners cost much and show no difference.
    let is_hairline = f64::from(pen.line_width) * scale <= 1.0;
    // Dashes that take no room would never reach the end of the line.
    let has_dashes = pen.dash_array.iter().all(|dash| *dash >= 0.0);
    Stroke::new(f64::from(pen.line_width).max(thinnest / scale))
        .with_caps(if is_hairline && pen.line_cap == Cap::Round { Cap::Square } else { pen.line_cap })
        .with_join(if is_hairline && pen.line_join == Join::Round { Join::Bevel } else { pen.line_join })
        .with_miter_limit(pen.miter_limit.into())
        .with_dashes(pen.dash_offset.into(), pen.dash_array.iter().filter(|_| has_dashes).copied().map(f64::from))
}

/// A box around all that `stroke` can paint along `path`.
pub(super) fn stroke_bounds(path: &BezPath, transform: Affine, stroke: &Stroke) -> Rect {
    let reach = stroke.width * stroke.miter_limit.max(2.0) / 2.0;
    transform.transform_rect_bbox(path.control_box().inflate(reach, reach))
}

fn fill(rule: FillRule) -> Fill {
    match rule {
        FillRule::NonZero => Fill::NonZero,
        FillRule::EvenOdd => Fill::EvenOdd,
    }
}
