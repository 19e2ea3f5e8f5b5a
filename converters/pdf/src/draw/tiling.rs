//! Tiling patterns: ISO 32000-2, 8.7.3.

use std::rc::Rc;

use hayro::hayro_interpret::CacheKey;
use hayro::hayro_interpret::pattern::TilingPattern;
use hayro::kurbo::{Affine, Rect, Vec2};
use rustc_hash::FxHashMap;

use super::area::Area;
use super::bitmap::{Bitmap, Sampler};
use super::brush::Source;
use super::canvas::{Canvas, Kind};
use super::device::Painter;
use super::pixels::Pixels;
use super::snap;

/// A tile of up to this many pixels is always worth keeping. A larger one must be needed several times.
const SMALL_TILE_PIXELS: f64 = 65_536.0;
const MAX_TILE_SIDE: f64 = 4096.0;
const MAX_KEPT_BYTES: usize = 16 << 20;
/// In a tile with a shorter side, in pixels, single pixels are too coarse to keep the pattern's tone.
const MIN_CRISP_SIDE: f64 = 6.0;

/// The tiles drawn so far, by pattern and whether it strokes.
#[derive(Default)]
pub(super) struct Tiles {
    kept: FxHashMap<(u128, bool), Rc<Bitmap>>,
    bytes: usize,
}

impl Tiles {
    fn keep(&mut self, key: (u128, bool), tile: Rc<Bitmap>) {
        if self.bytes > MAX_KEPT_BYTES {
            *self = Self::default();
        }
        self.bytes += tile.samples.len() + size_of::<Bitmap>();
        self.kept.insert(key, tile);
    }
}

impl<'a> Painter<'a, '_> {
    /// The pattern over `area`: one tile that repeats, or, where few cells show, each drawn in its place.
    pub(super) fn tiling(&mut self, pattern: &TilingPattern<'a>, area: Area, is_stroke: bool) -> Source {
        let [a, b, c, d, ..] = pattern.matrix.as_coeffs();
        let step = step(pattern);
        let period = Vec2::new(step.x * a.hypot(b), step.y * c.hypot(d));
        let is_small = period.x * period.y <= SMALL_TILE_PIXELS.max(area.pixels() as f64 / 4.0);
        if !is_small || period.x.max(period.y) > MAX_TILE_SIDE {
            let mut painter = self.another(self.shapes.size(), Canvas::new(area, Kind::Clear));
            let shown = pattern.matrix.inverse().transform_rect_bbox(area.rect());
            painter.cells(pattern, shown, pattern.matrix, is_stroke);
            return Source::Canvas(Rc::new(painter.finish()));
        }
        // A crisp tile is rounded down, so that a row or column may be repeated but none is dropped.
        let is_crisp = snap::is_upright(pattern.matrix) && period.x.min(period.y) >= MIN_CRISP_SIDE;
        let size = [period.x, period.y].map(|side| if is_crisp { side + 0.001 } else { side.ceil().max(1.0) } as u16);
        let shown = Rect::from_origin_size(pattern.bbox.abs().origin(), step.to_size());
        let to_tile = Affine::scale_non_uniform(f64::from(size[0]) / step.x, f64::from(size[1]) / step.y)
            * Affine::translate(-shown.origin().to_vec2());
        let key = (pattern.cache_key(), is_stroke);
        let bitmap = self.kept.tiles.kept.get(&key).cloned().unwrap_or_else(|| {
            let mut painter = self.another(size, Canvas::new(Area::of_size(size), Kind::Clear));
            painter.snaps = is_crisp;
            painter.cells(pattern, shown, to_tile, is_stroke);
            let tile = Rc::new(bitmap(&painter.finish()));
            self.kept.tiles.keep(key, tile.clone());
            tile
        });
        let to_bitmap = to_tile * pattern.matrix.inverse();
        Source::Bitmap(Sampler { bitmap, to_bitmap, is_smooth: !is_crisp, repeats: true })
    }

    /// Draws each cell that reaches into `shown`, which is in the pattern's own space.
    fn cells(&mut self, pattern: &TilingPattern<'a>, shown: Rect, transform: Affine, is_stroke: bool) {
        /// A cell that only borders on what is shown is left out.
        const SLACK: f64 = 1e-6;
        let (cell, step) = (pattern.bbox.abs(), step(pattern));
        let between = |least: f64, most: f64| (least + SLACK).ceil() as i64..=(most - SLACK).floor() as i64;
        if !shown.is_finite() {
            return;
        }
        for row in between((shown.y0 - cell.y1) / step.y, (shown.y1 - cell.y0) / step.y) {
            for column in between((shown.x0 - cell.x1) / step.x, (shown.x1 - cell.x0) / step.x) {
                let offset = Affine::translate((column as f64 * step.x, row as f64 * step.y));
                pattern.interpret(self, transform * offset, is_stroke);
            }
        }
    }
}

fn step(pattern: &TilingPattern) -> Vec2 {
    Vec2::new(pattern.x_step.abs().into(), pattern.y_step.abs().into())
}

fn bitmap(canvas: &Canvas) -> Bitmap {
    let (area, mut row) = (canvas.area(), Pixels::default());
    let mut samples = Vec::with_capacity(area.pixels() * 4);
    for y in area.rows() {
        canvas.read(area.columns(), y, &mut row);
        let pixel = |at: usize| [row.colour(0)[at], row.colour(1)[at], row.colour(2)[at], row.alpha[at]];
        samples.extend((0..area.width()).flat_map(pixel));
    }
    Bitmap { width: area.width(), height: area.height(), channels: 4, samples }
}
