//! Fills, strokes and clips. vello finds the pixels that a shape covers, and they are inked at once.

use hayro::hayro_interpret::{FillRule, StrokeProps};
use hayro::kurbo::{Affine, BezPath, Cap, Join, PathEl, Point, Rect, Shape, Stroke};
use vello_common::clip::{ClipContext, ClipShape};
use vello_common::fearless_simd::Level;
use vello_common::geometry::RectU16;
use vello_common::peniko::Fill;
use vello_common::strip::{StripAlphaFillSegment, StripFillSegment, visit_strip_fill_segments};
use vello_common::strip_generator::{StripGenerator, StripStorage};
use vello_common::tile::Tile;

use super::canvas::{Canvas, Ink, SPAN};

const TILE_ROWS: usize = Tile::HEIGHT as usize;

pub(super) struct Shapes {
    pub canvas: Canvas,
    generator: StripGenerator,
    covered: StripStorage,
    clips: ClipContext,
}

impl Shapes {
    pub fn new([width, height]: [u16; 2]) -> Self {
        Self {
            canvas: Canvas::new([width, height]),
            generator: StripGenerator::new(width, height, Level::new()),
            covered: StripStorage::default(),
            clips: ClipContext::new(),
        }
    }

    /// The box outside which nothing shows, and whether all that is inside it does.
    pub fn window(&self) -> (Rect, bool) {
        match self.clips.get().map(|clip| (clip.shape, clip.path.bbox)) {
            None => (Rect::new(0.0, 0.0, self.generator.width().into(), self.generator.height().into()), true),
            Some((ClipShape::AxisAlignedRect(rect), _)) => (rect, true),
            Some((ClipShape::Path, RectU16 { x0, y0, x1, y1 })) => {
                (Rect::new(x0.into(), y0.into(), x1.into(), y1.into()), false)
            }
        }
    }

    pub fn clip(&mut self, path: &BezPath, rule: FillRule) {
        match upright_rect(path) {
            Some(rect) => self.clip_rect(&rect),
            None => self.clips.push_clip_path(path, &mut self.generator, fill(rule), Affine::IDENTITY, None),
        }
    }

    pub fn clip_rect(&mut self, rect: &Rect) {
        self.clips.push_clip_rect(rect, &mut self.generator);
    }

    pub fn unclip(&mut self) {
        self.clips.pop_clip();
    }

    pub fn fill(&mut self, path: &BezPath, transform: Affine, rule: FillRule, ink: Ink) {
        let clip = self.clips.get().map(|clip| clip.path);
        self.generator.generate_filled_path(path, fill(rule), transform, None, &mut self.covered, clip);
        self.ink(ink);
    }

    pub fn fill_rect(&mut self, rect: &Rect, transform: Affine, ink: Ink) {
        let ([_, 0.0, 0.0, ..] | [0.0, _, _, 0.0, ..]) = transform.as_coeffs() else {
            return self.fill(&rect.to_path(0.0), transform, FillRule::NonZero, ink);
        };
        let rect = transform.transform_rect_bbox(*rect);
        self.generator.generate_filled_rect_fast(&rect, &mut self.covered, self.clips.get());
        self.ink(ink);
    }

    /// Strokes with a line that is at least `thinnest` pixels wide.
    pub fn stroke(&mut self, path: &BezPath, transform: Affine, pen: &StrokeProps, thinnest: f64, ink: Ink) {
        let [a, b, c, d, ..] = transform.as_coeffs();
        let scale = a.hypot(b).max(c.hypot(d));
        let width = f64::from(pen.line_width).max(thinnest / scale);
        let reach = width * f64::from(pen.miter_limit).max(2.0) / 2.0;
        if !transform.transform_rect_bbox(path.control_box().inflate(reach, reach)).overlaps(self.window().0) {
            return;
        }
        // On a hairline, curved ends and corners cost much and show no difference.
        let is_hairline = f64::from(pen.line_width) * scale <= 1.0;
        let stroke = Stroke::new(width)
            .with_caps(if is_hairline && pen.line_cap == Cap::Round { Cap::Square } else { pen.line_cap })
            .with_join(if is_hairline && pen.line_join == Join::Round { Join::Bevel } else { pen.line_join })
            .with_miter_limit(pen.miter_limit.into())
            .with_dashes(pen.dash_offset.into(), pen.dash_array.iter().copied().map(f64::from));
        let clip = self.clips.get().map(|clip| clip.path);
        self.generator.generate_stroked_path(path, &stroke, transform, None, &mut self.covered, clip);
        self.ink(ink);
    }

    /// Inks the last shape.
    fn ink(&mut self, ink: Ink) {
        let (across, down) = (self.generator.width(), self.generator.height());
        let tiles = RectU16::new(0, 0, across.div_ceil(Tile::WIDTH), down.div_ceil(Tile::HEIGHT));
        let place = |segment: StripFillSegment| {
            let RectU16 { x0, y0, x1, .. } = segment.pixel_rect();
            (usize::from(x0)..usize::from(x1), usize::from(y0))
        };
        let edge = |canvas: &mut Canvas, segment: StripAlphaFillSegment| {
            let (columns, top) = place(segment.fill);
            // Coverage comes a column at a time.
            let shares = &self.covered.alphas[segment.alpha_idx as usize..].as_chunks::<TILE_ROWS>().0[..columns.len()];
            for (x, shares) in columns.step_by(SPAN).zip(shares.chunks(SPAN)) {
                let mut padded = [[0; TILE_ROWS]; SPAN];
                padded[..shares.len()].copy_from_slice(shares);
                for row in 0..TILE_ROWS {
                    let span = padded.map(|column| (u32::from_le_bytes(column) >> (8 * row)) as u8);
                    if span != [0; SPAN] {
                        canvas.blend(x, top + row, &[span], ink);
                    }
                }
            }
        };
        let inside = |canvas: &mut Canvas, segment: StripFillSegment| {
            let (columns, top) = place(segment);
            (top..top + TILE_ROWS).for_each(|y| canvas.cover(columns.clone(), y, ink));
        };
        visit_strip_fill_segments(&self.covered.strips, tiles, &mut self.canvas, edge, inside);
        self.covered.clear();
    }
}

fn fill(rule: FillRule) -> Fill {
    match rule {
        FillRule::NonZero => Fill::NonZero,
        FillRule::EvenOdd => Fill::EvenOdd,
    }
}

/// The rectangle that `path` goes round, if it does nothing else.
fn upright_rect(path: &BezPath) -> Option<Rect> {
    use PathEl::{ClosePath, LineTo, MoveTo};
    let &[MoveTo(a), LineTo(b), LineTo(c), LineTo(d), ref rest @ ..] = path.elements() else { return None };
    let others = [Point::new(a.x, c.y), Point::new(c.x, a.y)];
    let only_closes = rest.iter().all(|step| *step == LineTo(a) || *step == ClosePath);
    (only_closes && (others == [b, d] || others == [d, b])).then(|| Rect::from_points(a, c))
}
