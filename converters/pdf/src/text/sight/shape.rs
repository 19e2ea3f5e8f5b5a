//! The outline of a glyph, and the places along it at which it is looked for.

use std::cell::OnceCell;
use std::rc::Rc;

use hayro::hayro_interpret::font::{Glyph, GlyphIdentifier, GlyphRun};
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::kurbo::{self, Affine, BezPath, Line, PathEl, Point, Rect, Shape as _, Vec2};
use rustc_hash::FxHashMap;

/// The most places on an outline: one for each bit of [`Print::buried`](super::Print::buried).
const EDGES: usize = 32;

pub(super) struct Shape {
    /// Empty where only the box is known, as for a bitmap.
    outline: BezPath,
    pub bounds: Rect,
    /// Whether its ink fills most of its box, as that of a block does.
    pub is_solid: bool,
    /// Whether it is a missing font's, and is not drawn as a viewer that has the font would draw it.
    pub is_missing: bool,
    /// Whether it is a drawing that ignores the colour of the text.
    pub has_own_colours: bool,
    edges: OnceCell<Vec<Edge>>,
}

/// A place on an outline.
pub(super) struct Edge {
    pub at: Point,
    /// The way out of the ink.
    pub outward: Vec2,
}

impl Shape {
    fn new(outline: BezPath) -> Self {
        let bounds = outline.control_box();
        let is_solid = outline.area().abs() > 0.7 * bounds.area();
        Self { outline, is_solid, ..Self::of_box(bounds) }
    }

    pub fn of_box(bounds: Rect) -> Self {
        Self {
            outline: BezPath::new(),
            bounds,
            is_solid: false,
            is_missing: false,
            has_own_colours: false,
            edges: OnceCell::new(),
        }
    }

    pub fn missing(bounds: Rect) -> Self {
        Self { is_missing: true, ..Self::of_box(bounds) }
    }

    pub fn is_blank(&self) -> bool {
        self.bounds.is_zero_area()
    }

    pub fn has_outline(&self) -> bool {
        !self.outline.is_empty()
    }

    /// Places at equal steps along the outline, or spread over the box if there is none.
    pub fn edges(&self) -> &[Edge] {
        self.edges.get_or_init(|| {
            let edges = self.along_outline();
            if edges.is_empty() { self.over_box() } else { edges }
        })
    }

    fn along_outline(&self) -> Vec<Edge> {
        let fine = self.bounds.size().max_side() / 200.0;
        let mut polygon = BezPath::new();
        kurbo::flatten(&self.outline, fine, |element| polygon.push(element));
        let lines: Vec<Line> = polygon.segments().filter_map(|segment| segment.as_line()).collect();
        let step = lines.iter().map(|line| line.length()).sum::<f64>() / EDGES as f64;
        let (mut edges, mut ahead, mut left) = (Vec::new(), step / 2.0, EDGES);
        for line in lines {
            while ahead < line.length() && left > 0 {
                let along = (line.p1 - line.p0).normalize();
                let (at, aside) = (line.p0 + along * ahead, Vec2::new(along.y, -along.x));
                // Where two parts of a glyph overlap, there is ink on both sides and no edge.
                match [aside, -aside].map(|side| polygon.winding(at + side * fine) != 0) {
                    [false, true] => edges.push(Edge { at, outward: aside }),
                    [true, false] => edges.push(Edge { at, outward: -aside }),
                    _ => {}
                }
                (ahead, left) = (ahead + step, left - 1);
            }
            ahead -= line.length();
        }
        edges
    }

    fn over_box(&self) -> Vec<Edge> {
        const STEPS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
        let Rect { x0, y0, x1, y1 } = self.bounds;
        let edge = |x: f64, y: f64| {
            let at = Point::new(x0 + x * (x1 - x0), y0 + y * (y1 - y0));
            Edge { at, outward: at - self.bounds.center() }
        };
        STEPS.into_iter().flat_map(|y| STEPS.map(|x| edge(x, y))).collect()
    }
}

/// The parts of a path, each from where the pen is put down.
pub(super) fn contours(path: &BezPath) -> impl Iterator<Item = &[PathEl]> {
    let starts = |element: &PathEl| matches!(element, PathEl::MoveTo(_));
    path.elements().chunk_by(move |_, next| !starts(next)).filter(move |contour| starts(&contour[0]))
}

/// A path with each contour closed, as a fill or a clip closes it.
pub(super) fn closed(path: &BezPath) -> BezPath {
    contours(path).flat_map(|contour| contour.iter().copied().chain([PathEl::ClosePath])).collect()
}

/// The shapes met so far, in the glyphs' own units.
#[derive(Default)]
pub(crate) struct Shapes {
    outlines: FxHashMap<GlyphIdentifier, Rc<Shape>>,
    drawings: FxHashMap<u128, Rc<Shape>>,
}

impl Shapes {
    pub(super) fn of<'a>(&mut self, glyph: &Glyph<'a>, paint: &Paint<'a>) -> Rc<Shape> {
        let shape = match glyph {
            Glyph::Outline(glyph) => {
                self.outlines.entry(glyph.identifier()).or_insert_with(|| Rc::new(Shape::new(glyph.outline())))
            }
            Glyph::Type3(glyph) => self.drawings.entry(glyph.cache_key()).or_insert_with(|| {
                let mut tracer = Tracer { colour: colour(paint), ..Tracer::default() };
                glyph.interpret(&mut tracer, Affine::IDENTITY, Affine::IDENTITY, paint);
                Rc::new(tracer.finish())
            }),
        };
        Rc::clone(shape)
    }
}

/// Finds the shape of a Type 3 glyph, which is a drawing.
#[derive(Default)]
struct Tracer {
    /// All that it draws, with a rectangle for what is no path.
    path: BezPath,
    parts: usize,
    /// Whether it has a part that is not a filled path.
    is_irregular: bool,
    /// The colour of the text, and whether a part has another.
    colour: Option<[u8; 4]>,
    has_own_colours: bool,
}

impl Tracer {
    fn add_box(&mut self, rect: Rect, transform: Affine) {
        self.path.extend(transform * rect.to_path(0.0));
        self.is_irregular = true;
    }

    fn finish(self) -> Shape {
        let is_one_fill = !self.is_irregular && self.parts == 1;
        let shape = if is_one_fill { Shape::new(closed(&self.path)) } else { Shape::of_box(self.path.control_box()) };
        Shape { has_own_colours: self.has_own_colours, ..shape }
    }
}

fn colour(paint: &Paint) -> Option<[u8; 4]> {
    match paint {
        Paint::Color(colour) => Some(colour.to_rgba().to_rgba8()),
        Paint::Pattern(_) => None,
    }
}

impl<'a> Device<'a> for Tracer {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.parts += 1;
        self.has_own_colours |= colour(&props.paint) != self.colour;
        match mode {
            DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) if !path.is_empty() => {
                let reach = f64::from(pen.line_width) / 2.0;
                self.add_box(path.control_box().inflate(reach, reach), props.transform);
            }
            _ => self.path.extend(props.transform * path),
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_own_colours |= matches!(image, Image::Raster(_));
        self.add_box(Rect::new(0.0, 0.0, image.width().into(), image.height().into()), props.transform);
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            self.add_box(Rect::new(0.0, 0.0, 500.0, 700.0), props.transform * glyph.transform());
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
