//! Takes what hayro finds on a page, and paints it.

use hayro::hayro_interpret::font::{Glyph, GlyphId, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::WritingMode;
use hayro::hayro_interpret::pattern::{Pattern, ShadingPattern};
use hayro::hayro_interpret::shading::ShadingType;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, Paint, SoftMask, StrokeProps,
};
use hayro::hayro_syntax::object::Dict;
use hayro::kurbo::{Affine, BezPath, Rect};

use super::area::Area;
use super::brush::{Brush, Source};
use super::canvas::Canvas;
use super::gradient::Gradient;
use super::group::Group;
use super::pixels::{level, times};
use super::shapes::{self, Shapes};
use super::{Kept, Loss, mesh, snap};

/// The least width of a line, in pixels.
const THINNEST_LINE: f64 = 1.0;
/// The same for the outline of a letter, which a whole pixel would make bold.
const THINNEST_OUTLINE: f64 = 0.25;
/// The same for a filled rule that is not upright.
const THINNEST_FILL: f64 = 0.4;

/// How something is laid over what is there.
#[derive(Clone)]
pub(super) struct Compositing<'a> {
    pub opacity: f32,
    pub mask: Option<SoftMask<'a>>,
    pub blend: BlendMode,
}

impl<'a> Compositing<'a> {
    pub const PLAIN: Self = Self { opacity: 1.0, mask: None, blend: BlendMode::Normal };

    fn of(props: &DrawProps<'a>) -> Self {
        Self { opacity: 1.0, mask: props.soft_mask.clone(), blend: props.blend_mode }
    }

    pub fn is_plain(&self) -> bool {
        self.opacity >= 1.0 && self.mask.is_none() && self.blend == BlendMode::Normal
    }
}

pub(super) struct Painter<'a, 'k> {
    pub shapes: Shapes,
    pub groups: Vec<Group<'a>>,
    /// Whether upright rectangles and images move to whole pixels. In a letter, that would deform it.
    pub snaps: bool,
    pub kept: &'k mut Kept<'a>,
}

impl<'a, 'k> Painter<'a, 'k> {
    /// `canvas` is all or part of a picture of this size.
    pub fn new(size: [u16; 2], canvas: Canvas, kept: &'k mut Kept<'a>) -> Self {
        Self { shapes: Shapes::new(size, canvas), groups: Vec::new(), snaps: true, kept }
    }

    /// A painter for a mask or a pattern.
    pub fn another(&mut self, size: [u16; 2], canvas: Canvas) -> Painter<'a, '_> {
        Painter::new(size, canvas, self.kept)
    }

    pub fn finish(self) -> Canvas {
        self.shapes.layers.top.canvas
    }

    pub fn brush(&mut self, source: Source, area: Area, compositing: &Compositing<'a>) -> Brush {
        let mask = compositing.mask.as_ref().map(|mask| self.mask(mask, area));
        Brush { area, source, stencil: None, opacity: level(compositing.opacity), mask, blend: compositing.blend }
    }

    /// Has `draw` paint within `area` with a brush for `paint`, unless nothing could show.
    pub fn with_brush(
        &mut self,
        paint: &Paint<'a>,
        compositing: &Compositing<'a>,
        area: Area,
        is_stroke: bool,
        draw: impl FnOnce(&mut Self, Brush),
    ) {
        if area.is_empty() {
            return;
        }
        let (source, opacity, clip) = match paint {
            Paint::Color(colour) => (Source::Solid(colour.to_rgba().to_rgba8()), 1.0, None),
            Paint::Pattern(pattern) => match &**pattern {
                Pattern::Tiling(tiling) => (self.tiling(tiling, area, is_stroke), tiling.opacity, None),
                Pattern::Shading(shading) => {
                    (self.shading(shading, area), shading.opacity, shading.shading.clip_path.as_ref())
                }
            },
        };
        let mut brush = self.brush(source, area, compositing);
        brush.opacity = times(brush.opacity, level(opacity));
        let Some(clip) = clip else { return draw(self, brush) };
        self.shapes.clip(clip, FillRule::NonZero);
        brush.area = area.intersect(self.shapes.window());
        draw(self, brush);
        self.shapes.unclip();
    }

    fn shading(&mut self, pattern: &ShadingPattern, area: Area) -> Source {
        match &*pattern.shading.shading_type {
            ShadingType::RadialAxial { coords, domain, function, extend, axial } => {
                let ramp = |pixels| self.kept.ramps.get(pattern, function, *domain, pixels);
                Source::Gradient(Gradient::new(pattern, *coords, *axial, *extend, ramp))
            }
            ShadingType::FunctionBased { .. } => {
                Source::Function(Box::new(ShadingPattern { opacity: 1.0, ..pattern.clone() }.encode()))
            }
            ShadingType::Dummy => Source::Solid([0; 4]),
            _ => Source::Bitmap(mesh::draw(pattern, area, &mut self.kept.ramps)),
        }
    }

    fn fill(&mut self, path: &BezPath, props: &DrawProps<'a>, rule: FillRule) {
        let (compositing, transform) = (Compositing::of(props), props.transform);
        let bounds = transform.transform_rect_bbox(path.control_box());
        let area = self.shapes.window().touched_by(bounds.inflate(1.0, 1.0));
        self.with_brush(&props.paint, &compositing, area, false, |painter, brush| {
            let (shapes, is_opaque) = (&mut painter.shapes, brush.is_opaque());
            if !painter.snaps {
                return shapes.fill(path, transform, rule, &brush);
            }
            if let Some(rects) = snap::rectangles(path, transform, rule, is_opaque) {
                return rects.into_iter().for_each(|rect| shapes.fill_area(shapes.snap(rect, is_opaque), &brush));
            }
            shapes.fill(path, transform, rule, &brush);
            if snap::is_hairline(path, transform, THINNEST_FILL) {
                let pen = StrokeProps { line_width: 0.0, miter_limit: 1.0, ..StrokeProps::default() };
                shapes.stroke(path, transform, &shapes::stroke(&pen, transform, THINNEST_FILL), &brush);
            }
        });
    }

    fn stroke(&mut self, path: &BezPath, props: &DrawProps<'a>, pen: &StrokeProps, thinnest: f64) {
        let stroke = shapes::stroke(pen, props.transform, thinnest);
        let area = self.shapes.window().touched_by(shapes::stroke_bounds(path, props.transform, &stroke));
        self.with_brush(&props.paint, &Compositing::of(props), area, true, |painter, brush| {
            painter.shapes.stroke(path, props.transform, &stroke, &brush);
        });
    }

    fn fill_glyphs<'g>(
        &mut self,
        glyphs: impl Iterator<Item = (&'g OutlineGlyph, Affine)> + Clone,
        props: &DrawProps<'a>,
        in_row: bool,
    ) {
        /// Hinting moves an outline by less than this many pixels.
        const HINTED: f64 = 2.0;
        let mut area = self.shapes.window();
        // A pattern or a mask is made only for where the letters are.
        if props.soft_mask.is_some() || matches!(props.paint, Paint::Pattern(_)) {
            let bounds = |(glyph, place): (&OutlineGlyph, Affine)| {
                (props.transform * place).transform_rect_bbox(glyph.outline().control_box())
            };
            let all = glyphs.clone().map(bounds).reduce(|all, one| all.union(one));
            area = all.map(|all| area.touched_by(all.inflate(HINTED, HINTED))).unwrap_or_default();
        }
        self.with_brush(&props.paint, &Compositing::of(props), area, false, |painter, brush| {
            for (glyph, place) in glyphs {
                if glyph.glyph_id() == GlyphId::NOTDEF && !glyph.outline().is_empty() {
                    painter.kept.losses.insert(Loss::Glyph);
                }
                painter.kept.glyphs.fill(glyph, props.transform * place, in_row, &brush, &mut painter.shapes);
            }
        });
    }
}

fn pen(mode: &DrawMode) -> Option<&StrokeProps> {
    match mode {
        DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) => Some(pen),
        DrawMode::Fill(_) | DrawMode::Invisible => None,
    }
}

impl<'a> Device<'a> for Painter<'a, '_> {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.fill(path, &props, *rule);
        }
        if let Some(pen) = pen(mode) {
            self.stroke(path, &props, pen, THINNEST_LINE);
        }
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        if matches!(mode, DrawMode::Invisible) {
            return;
        }
        let outlines = run.glyphs().iter().filter_map(|glyph| match &**glyph {
            Glyph::Outline(outline) => Some((outline, glyph.transform())),
            Glyph::Type3(_) => None,
        });
        if let DrawMode::Fill(_) | DrawMode::FillAndStroke(..) = mode {
            self.fill_glyphs(outlines.clone(), &props, run.writing_mode() == WritingMode::Horizontal);
        }
        if let Some(pen) = pen(mode) {
            for (glyph, place) in outlines {
                self.stroke(&(place * glyph.outline()), &props, pen, THINNEST_OUTLINE);
            }
        }
        let snaps = std::mem::replace(&mut self.snaps, false);
        for glyph in run.glyphs() {
            if let Glyph::Type3(drawing) = &**glyph {
                drawing.interpret(self, props.transform, glyph.transform(), &props.paint);
            }
        }
        self.snaps = snaps;
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.image(image, props.transform, self.image_compositing());
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.shapes.clip(&clip.path, clip.fill);
        self.start_group();
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.shapes.clip_rect(*rect);
    }

    fn pop_clip(&mut self) {
        self.shapes.unclip();
    }

    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        self.announce_group(Compositing { opacity, mask, blend });
    }

    fn pop_transparency_group(&mut self) {
        self.end_group();
    }

    fn begin_marked_content(&mut self, tag: &[u8], _: Option<&Dict<'_>>) {
        self.note_mark(tag);
    }
}
