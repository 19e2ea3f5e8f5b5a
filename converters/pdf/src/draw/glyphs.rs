//! Letters. Each is rasterised once for a size and a quarter-pixel offset, and then stamped.

use std::cell::OnceCell;

use ab_glyph_rasterizer::Rasterizer;
use hayro::hayro_interpret::FillRule;
use hayro::hayro_interpret::font::{GlyphIdentifier, HintingCache, OutlineGlyph};
use hayro::kurbo::{Affine, BezPath, PathEl, PathSeg, Point, Rect, Vec2};
use rustc_hash::FxHashMap;

use super::brush::Brush;
use super::canvas::{SPAN, Span};
use super::shapes::Shapes;

/// Places across a pixel at which a stamp can start.
const PHASES: usize = 4;
/// A letter that is wider or taller, in pixels, is filled as a shape.
const MAX_STAMP_SIDE: f64 = 128.0;
/// Text set along a curve has a new transform for each letter, which would otherwise all be kept.
const MAX_LETTERS: usize = 4096;
/// Outlines are in thousandths of the font's size.
const UNITS_PER_EM: f64 = 1000.0;

/// The letters met so far, by glyph, transform and whether they stand in a row.
#[derive(Default)]
pub(super) struct Glyphs {
    letters: FxHashMap<(GlyphIdentifier, [u64; 4], bool), Letter>,
    hinting: HintingCache,
}

impl Glyphs {
    pub fn fill(&mut self, glyph: &OutlineGlyph, transform: Affine, in_row: bool, brush: &Brush, shapes: &mut Shapes) {
        if self.letters.len() == MAX_LETTERS {
            self.letters.clear();
        }
        let [a, b, c, d, x, y] = transform.as_coeffs();
        let letter = self.letters.entry((glyph.identifier(), [a, b, c, d].map(f64::to_bits), in_row));
        let letter = letter.or_insert_with(|| {
            let size = d.abs() * UNITS_PER_EM;
            let is_hinted = in_row && b == 0.0 && (4.0..=128.0).contains(&size);
            let hinted = is_hinted.then(|| glyph.hinted_outline(size as f32, &self.hinting)).flatten();
            Letter::new(Affine::new([a, b, c, d, 0.0, 0.0]) * hinted.unwrap_or_else(|| glyph.outline()), in_row)
        });
        letter.draw(Vec2::new(x, y), brush, shapes);
    }
}

struct Letter {
    /// In pixels from its origin.
    outline: BezPath,
    /// The whole pixels that it can touch, in any phase.
    reach: Rect,
    /// `None` if it is filled as a shape.
    stamps: Option<[OnceCell<Box<[Span]>>; PHASES]>,
}

impl Letter {
    fn new(outline: BezPath, in_row: bool) -> Self {
        let bounds = outline.control_box();
        let reach = Rect { x1: bounds.x1 + (PHASES - 1) as f64 / PHASES as f64, ..bounds }.expand();
        let is_stamped = in_row && bounds.width() <= MAX_STAMP_SIDE && bounds.height() <= MAX_STAMP_SIDE;
        Self { outline, reach, stamps: is_stamped.then(Default::default) }
    }

    fn draw(&self, origin: Vec2, brush: &Brush, shapes: &mut Shapes) {
        let Some(stamps) = &self.stamps else {
            return shapes.fill(&self.outline, Affine::translate(origin), FillRule::NonZero, brush);
        };
        // Hints align a letter to a baseline between two rows of pixels.
        let (steps, baseline) = ((origin.x * PHASES as f64).round() as i64, origin.y.round());
        let phase = steps.rem_euclid(PHASES as i64) as usize;
        let place = self.reach + Vec2::new(steps.div_euclid(PHASES as i64) as f64, baseline);
        let window = brush.area.rect();
        if place.is_zero_area() || !place.overlaps(window) {
            return;
        }
        if shapes.has_clip_path() || !window.contains_rect(place) {
            let transform = Affine::translate((steps as f64 / PHASES as f64, baseline));
            return shapes.fill(&self.outline, transform, FillRule::NonZero, brush);
        }
        let spans = stamps[phase].get_or_init(|| self.stamp(phase));
        shapes.layers.stamp(brush, place.x0 as usize..place.x1 as usize, place.y0 as usize, spans, self.spans_across());
    }

    fn spans_across(&self) -> usize {
        (self.reach.width() as usize).div_ceil(SPAN)
    }

    /// Its coverage of `reach`, a row at a time.
    fn stamp(&self, phase: usize) -> Box<[Span]> {
        let (width, height) = (self.reach.width() as usize, self.reach.height() as usize);
        let shift = Vec2::new(phase as f64 / PHASES as f64 - self.reach.x0, -self.reach.y0);
        let at = |point: Point| ab_glyph_rasterizer::point((point.x + shift.x) as f32, (point.y + shift.y) as f32);
        let mut rasterizer = Rasterizer::new(width, height);
        for contour in self.outline.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            for segment in hayro::kurbo::segments(contour.iter().copied().chain([PathEl::ClosePath])) {
                match segment {
                    PathSeg::Line(line) => rasterizer.draw_line(at(line.p0), at(line.p1)),
                    PathSeg::Quad(quad) => rasterizer.draw_quad(at(quad.p0), at(quad.p1), at(quad.p2)),
                    PathSeg::Cubic(cubic) => {
                        rasterizer.draw_cubic(at(cubic.p0), at(cubic.p1), at(cubic.p2), at(cubic.p3))
                    }
                }
            }
        }
        let mut shares = vec![0; width * height];
        rasterizer.for_each_pixel(|index, share| shares[index] = (share * 255.0 + 0.5) as u8);
        let mut stamp = vec![[0; SPAN]; self.spans_across() * height];
        for (spans, shares) in stamp.chunks_exact_mut(self.spans_across()).zip(shares.chunks_exact(width)) {
            spans.as_flattened_mut()[..width].copy_from_slice(shares);
        }
        stamp.into()
    }
}
