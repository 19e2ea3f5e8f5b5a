//! Follows a page as it is played: what each glyph is painted with, what clips it, and what buries it.

use std::rc::Rc;

use hayro::hayro_interpret::font::{self, PositionedGlyph};
use hayro::hayro_interpret::{BlendMode, ClipPath, DrawMode, DrawProps, FillRule, Image, LumaData, Paint};
use hayro::kurbo::{Affine, BezPath, ParamCurveExtrema, Point, Rect, Shape as _};

use super::doubt::{Maker, Mark, Marks};
use super::grid::Grid;
use super::shape::{Shape, Shapes, closed, contours};
use super::{Colour, Kind, PAPER, Print, Verdict};
use crate::text::glyphs::{Glyph, PAGE_GLYPHS};
use crate::text::unicode::Unicode;

/// Type of a smaller size cannot be read: at 150 dpi its small letters are two pixels high.
const MIN_SIZE: f64 = 1.99;
/// Nor can a letter whose ink is no longer than this, or type that is squeezed to this width.
const MIN_LENGTH: f64 = 0.5;
/// A letter is hidden once this share of its outline is under something opaque.
const BURIED_SHARE: f64 = 0.4;
/// The same for punctuation, and under rules. Either can lose a long edge and still be read.
const THIN_BURIED_SHARE: f64 = 0.75;
/// So little shows through this that it counts as opaque.
const OPAQUE: f32 = 0.95;
/// A longer path is not asked which points it holds. The pixels will tell.
const MAX_PATH_ELEMENTS: usize = 128;
/// An image is a scan if it covers this share of the page, at so many pixels to the point.
const SCAN_SHARE: f64 = 0.7;
const SCAN_DENSITY: f64 = 0.9;
/// In font sizes: a fill that is thinner is a rule, such as strikes out a word.
const RULE: f64 = 0.12;

pub(in crate::text) struct Scene<'s> {
    page: Rect,
    shapes: &'s mut Shapes,
    prints: Vec<Print>,
    grid: Grid,
    marks: Marks,
    clips: Vec<Clip>,
    /// The effect of each open group, with that of those around it.
    groups: Vec<Effect>,
}

struct Clip {
    /// Around what it and those before it leave.
    window: Rect,
    /// `None` for a rectangle.
    path: Option<ClipPath>,
}

/// How paint is laid on the page.
#[derive(Clone, Copy)]
struct Effect {
    opacity: f32,
    /// Whether a soft mask or a blend mode has a say.
    is_mixed: bool,
    /// Whether the result can be further from the paint's colour than the ground was.
    is_recoloured: bool,
}

impl Effect {
    const NONE: Self = Self { opacity: 1.0, is_mixed: false, is_recoloured: false };

    fn and(self, opacity: f32, is_masked: bool, blend: BlendMode) -> Self {
        let recolours = !matches!(blend, BlendMode::Normal | BlendMode::Multiply | BlendMode::Darken);
        Self {
            opacity: self.opacity * opacity,
            is_mixed: self.is_mixed || is_masked || blend != BlendMode::Normal,
            is_recoloured: self.is_recoloured || recolours,
        }
    }

    fn is_opaque(self) -> bool {
        self.opacity >= OPAQUE && !self.is_mixed
    }
}

/// What the glyphs of one run are painted with.
pub(in crate::text) struct Brush<'a, 'p> {
    props: &'p DrawProps<'a>,
    colour: Option<Colour>,
    effect: Effect,
    stroke: f64,
    is_invisible: bool,
}

impl<'s> Scene<'s> {
    pub fn new(page: Rect, shapes: &'s mut Shapes) -> Self {
        let (marks, clips, groups) = Default::default();
        let prints = Vec::with_capacity(PAGE_GLYPHS);
        Self { page, shapes, prints, grid: Grid::new(page), marks, clips, groups }
    }

    /// The glyphs, each with the verdict that geometry can give.
    pub(super) fn finish(mut self) -> Vec<Print> {
        self.marks.cast_doubt(&mut self.prints, &mut self.grid);
        self.prints
    }

    pub fn push_clip(&mut self, bounds: Rect, path: Option<&ClipPath>) {
        let path = path.map(|clip| ClipPath { path: closed(&clip.path), fill: clip.fill });
        self.clips.push(Clip { window: self.window().intersect(bounds), path });
    }

    pub fn pop_clip(&mut self) {
        self.clips.pop();
    }

    pub fn push_group(&mut self, opacity: f32, is_masked: bool, blend: BlendMode) {
        self.groups.push(self.effect().and(opacity, is_masked, blend));
    }

    pub fn pop_group(&mut self) {
        self.groups.pop();
    }

    fn window(&self) -> Rect {
        self.clips.last().map_or(self.page, |clip| clip.window)
    }

    fn effect(&self) -> Effect {
        self.groups.last().copied().unwrap_or(Effect::NONE)
    }

    fn paint(&self, props: &DrawProps) -> (Option<Colour>, Effect) {
        let effect = |opacity| self.effect().and(opacity, props.soft_mask.is_some(), props.blend_mode);
        match &props.paint {
            Paint::Color(colour) => {
                let [red, green, blue, alpha] = colour.to_rgba().to_rgba8();
                (Some([red, green, blue]), effect(f32::from(alpha) / 255.0))
            }
            Paint::Pattern(_) => (None, Effect { is_mixed: true, ..effect(1.0) }),
        }
    }

    pub fn brush<'a, 'p>(&self, props: &'p DrawProps<'a>, mode: &DrawMode) -> Brush<'a, 'p> {
        let (colour, effect) = self.paint(props);
        let is_invisible = matches!(mode, DrawMode::Invisible) || effect.opacity == 0.0;
        let stroke = pen_width(mode, props.transform).unwrap_or(0.0) / 2.0;
        Brush { props, colour: colour.filter(|_| !effect.is_recoloured), effect, stroke, is_invisible }
    }

    /// Notes the glyph of this `index`, whose font is `width` wide. Returns whether there is anything to see of it.
    pub fn glyph<'a>(
        &mut self,
        drawn: &PositionedGlyph<'a>,
        index: usize,
        glyph: &Glyph,
        width: f64,
        brush: &Brush<'a, '_>,
        unicode: &Unicode,
    ) -> bool {
        let shape = self.shapes.of(drawn, &brush.props.paint);
        let is_missing = matches!(&**drawn, font::Glyph::Outline(outline) if !brush.is_invisible
            && (outline.glyph_id().to_u32() == 0 || shape.is_blank() && unicode.is_of_missing_font(outline)));
        // A soft hyphen within a line is drawn as nothing, and takes no room.
        let stands_for_nothing = glyph.text.is_empty() || glyph.text == "-" && glyph.length() == 0.0;
        if shape.is_blank() && stands_for_nothing && !brush.is_invisible {
            return false;
        }
        let cell = || Rect::new(0.0, 0.0, glyph.length().max(0.2), 0.7);
        let (kind, shape, transform) = if brush.is_invisible || shape.is_blank() && !is_missing {
            (Kind::Invisible, Rc::new(Shape::of_box(cell())), glyph.frame())
        } else if is_missing {
            (Kind::Painted, Rc::new(Shape::missing(cell())), glyph.frame())
        } else {
            (Kind::Painted, shape, brush.props.transform * drawn.transform())
        };
        let colour = brush.colour.filter(|_| !shape.has_own_colours);
        let mut print = Print {
            glyph: index,
            bounds: transform.transform_rect_bbox(shape.bounds),
            shape,
            transform,
            size: glyph.size,
            colour,
            opacity: brush.effect.opacity,
            stroke: brush.stroke,
            is_letter: glyph.text.starts_with(char::is_alphanumeric),
            kind,
            verdict: Verdict::Seen,
            buried: 0,
            marks_before: self.marks.len(),
            images: 0,
        };
        print.verdict = self.first_verdict(&print, width, brush);
        if kind == Kind::Painted && could_cover(&print) {
            let bounds = print.bounds.inflate(print.stroke, print.stroke);
            let colour = print.colour.filter(|_| brush.effect.is_opaque());
            self.mark(Mark { bounds, thickness: f64::INFINITY, colour, maker: Maker::Glyph(self.prints.len()) });
        }
        self.prints.push(print);
        true
    }

    /// What can be said of a glyph before the rest of the page is known.
    fn first_verdict(&self, print: &Print, width: f64, brush: &Brush) -> Verdict {
        let (bounds, window) = (print.bounds, self.window());
        let is_speck = print.is_letter && bounds.size().max_side() < MIN_LENGTH;
        let is_tiny = print.size < MIN_SIZE || width < MIN_LENGTH || is_speck;
        if is_tiny || !bounds.is_finite() || bounds.intersect(window).is_zero_area() {
            return Verdict::Hidden;
        }
        let Rect { x0, y0, x1, y1 } = bounds;
        let points = [(x0, y0), (x1, y0), (x0, y1), (x1, y1), bounds.center().into()];
        let is_unclipped = window.contains_rect(bounds) && points.iter().all(|at| self.is_in_clips((*at).into()));
        let is_plain = print.kind == Kind::Painted && !brush.effect.is_mixed && !is_blot(print);
        if is_unclipped && is_plain { Verdict::Seen } else { Verdict::Doubtful }
    }

    /// Whether `point` is known to be inside each clip that is no rectangle.
    fn is_in_clips(&self, point: Point) -> bool {
        self.clips.iter().filter_map(|clip| clip.path.as_ref()).all(|clip| holds(&clip.path, clip.fill, point))
    }

    pub fn path(&mut self, path: &BezPath, props: &DrawProps, mode: &DrawMode, is_rectangle: bool) {
        let ((colour, effect), transform) = (self.paint(props), props.transform);
        if effect.opacity == 0.0 {
            return;
        }
        let colour = colour.filter(|_| effect.is_opaque());
        if let Some(width) = pen_width(mode, transform) {
            for segment in path.segments() {
                let bounds = ParamCurveExtrema::bounding_box(&(transform * segment)).inflate(width / 2.0, width / 2.0);
                self.mark(Mark { bounds, thickness: width, colour, maker: Maker::Path });
            }
        }
        let (DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _)) = mode else { return };
        let [a, b, c, d, ..] = transform.as_coeffs();
        let is_upright = b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0;
        let is_unclipped = self.clips.iter().all(|clip| clip.path.is_none());
        let maker = if is_rectangle && is_upright && is_unclipped { Maker::Rectangle } else { Maker::Path };
        for contour in contours(path) {
            let bounds = transform.transform_rect_bbox(contour.bounding_box());
            self.mark(Mark { bounds, thickness: f64::INFINITY, colour, maker });
        }
        if effect.is_opaque() && path.elements().len() <= MAX_PATH_ELEMENTS {
            let bounds = transform.transform_rect_bbox(path.control_box());
            let under = self.painted_in(bounds);
            if !under.is_empty() {
                let path = closed(&(transform * path));
                self.bury(&under, bounds, |point| holds(&path, *rule, point));
            }
        }
    }

    pub fn image(&mut self, image: &Image, transform: Affine) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let bounds = transform.transform_rect_bbox(pixels).intersect(self.window());
        self.mark(Mark { bounds, thickness: f64::INFINITY, colour: None, maker: Maker::Image });
        let under = self.painted_in(bounds);
        let Image::Raster(image) = image else { return };
        if under.is_empty() || !self.effect().is_opaque() {
            return;
        }
        let mut alpha = None;
        if ["SMask", "Mask", "SMaskInData"].iter().any(|key| image.stream().dict().contains_key(key)) {
            image.with_rgba(|_, mask| alpha = mask, None);
        }
        let is_fine = transform.determinant().abs().sqrt() * SCAN_DENSITY <= 1.0;
        if alpha.is_none() && is_fine && bounds.area() >= SCAN_SHARE * self.page.area() {
            for index in under {
                self.prints[index].kind = Kind::UnderScan;
                self.prints[index].suspect(Verdict::Doubtful);
            }
            return;
        }
        let to_unit = Affine::scale_non_uniform(1.0 / pixels.width(), 1.0 / pixels.height()) * transform.inverse();
        self.bury(&under, bounds, |point| is_opaque_at(to_unit * point, alpha.as_ref()));
    }

    fn mark(&mut self, mark: Mark) {
        self.marks.add(Mark { bounds: mark.bounds.intersect(self.window()), ..mark });
    }

    /// The painted glyphs in `area` that may still show.
    fn painted_in(&mut self, area: Rect) -> Vec<usize> {
        if self.prints.is_empty() {
            return Vec::new();
        }
        let area = area.intersect(self.window());
        let mut found = self.grid.find(&self.prints, area);
        found.retain(|index| {
            self.prints[*index].kind == Kind::Painted && self.prints[*index].verdict != Verdict::Hidden
        });
        found
    }

    /// Lays something opaque over these glyphs. No pixels could tell this once other text is written on it.
    fn bury(&mut self, under: &[usize], bounds: Rect, covers: impl Fn(Point) -> bool) {
        for &index in under {
            let print = &self.prints[index];
            let is_rule = bounds.size().min_side() < RULE * print.size;
            let share = match (print.is_letter, is_rule) {
                (true, false) => BURIED_SHARE,
                // A rule through a word also lies on its hyphen.
                (false, true) => continue,
                _ => THIN_BURIED_SHARE,
            };
            let (edges, mut buried) = (print.shape.edges(), print.buried);
            for (bit, edge) in edges.iter().enumerate() {
                let point = print.transform * edge.at;
                buried |= u32::from(self.window().contains(point) && covers(point) && self.is_in_clips(point)) << bit;
            }
            let is_hidden = f64::from(buried.count_ones()) >= share * edges.len() as f64;
            self.prints[index].buried = buried;
            if is_hidden {
                self.prints[index].suspect(Verdict::Hidden);
            }
        }
    }
}

/// Whether a glyph could hide others: as a block, by its size, or by painting them out.
fn could_cover(print: &Print) -> bool {
    const LARGE: f64 = 36.0;
    let is_block = print.shape.is_solid && print.bounds.size().min_side() > 0.3 * print.size;
    is_block || print.size > LARGE || is_blot(print) || !print.stands_out_on(PAPER)
}

/// Whether a glyph's stroke is so wide that it may have lost its shape.
fn is_blot(print: &Print) -> bool {
    print.stroke > 0.05 * print.size
}

/// The width of the stroke in points, if there is one.
fn pen_width(mode: &DrawMode, transform: Affine) -> Option<f64> {
    let (DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen)) = mode else { return None };
    let [a, b, c, d, ..] = transform.as_coeffs();
    Some(f64::from(pen.line_width).abs() * a.hypot(b).max(c.hypot(d)))
}

/// Whether `point` is known to be inside a closed path.
fn holds(path: &BezPath, rule: FillRule, point: Point) -> bool {
    path.elements().len() <= 2 * MAX_PATH_ELEMENTS
        && match rule {
            FillRule::NonZero => path.winding(point) != 0,
            FillRule::EvenOdd => path.winding(point) % 2 != 0,
        }
}

/// Whether an image is opaque at a point given in fractions of its sides.
fn is_opaque_at(point: Point, alpha: Option<&LumaData>) -> bool {
    let sample = |alpha: &LumaData| {
        let [x, y] = [point.x * f64::from(alpha.width), point.y * f64::from(alpha.height)].map(|at| at as usize);
        alpha.data.get(y * alpha.width as usize + x).copied().unwrap_or(0)
    };
    Rect::new(0.0, 0.0, 1.0, 1.0).contains(point)
        && alpha.is_none_or(|alpha| f32::from(sample(alpha)) >= OPAQUE * 255.0)
}
