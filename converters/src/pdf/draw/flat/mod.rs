//! Draws a page that has only solid colours, as most pages of text do.
//!
//! hayro records a scene and then composites all of the page in RGBA. Such a page needs neither: each
//! shape goes straight onto the rows that it touches. It is placed and hinted as hayro would do it,
//! so that the pages of a file look alike whichever draws them.

mod canvas;
mod glyphs;
mod shapes;

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::WritingMode;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask, StrokeProps,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Rect, Shape};

pub(super) use self::canvas::Canvas;
use self::canvas::Ink;
pub(super) use self::glyphs::Glyphs;
use self::shapes::Shapes;
use crate::pdf::{Tools, object};

/// The least width of a line, in pixels.
const THINNEST_LINE: f64 = 1.0;
/// The same for the outline of a letter, which a whole pixel would make bold.
const THINNEST_OUTLINE: f64 = 0.25;

/// The page, unless it turns out to have something other than solid colours.
pub(super) fn draw<'a>(page: &Page<'a>, transform: Affine, size: [u16; 2], tools: &Tools<'a, '_>) -> Option<Canvas> {
    let mut plotter = Plotter { shapes: Some(Shapes::new(size)), glyphs: &mut tools.drawing.glyphs.borrow_mut() };
    object::play_onto(page, transform, Rect::new(0.0, 0.0, size[0].into(), size[1].into()), tools, &mut plotter);
    plotter.shapes.map(|shapes| shapes.canvas)
}

struct Plotter<'g> {
    /// `None` once it has given up.
    shapes: Option<Shapes>,
    glyphs: &'g mut Glyphs,
}

/// Gives up, unless `props` are of a solid colour laid plainly over the page.
fn solid<'s>(shapes: &'s mut Option<Shapes>, props: &DrawProps) -> Option<(&'s mut Shapes, Ink)> {
    let DrawProps { paint: Paint::Color(colour), soft_mask: None, blend_mode: BlendMode::Normal, .. } = props else {
        *shapes = None;
        return None;
    };
    Some((shapes.as_mut()?, colour.to_rgba().to_rgba8()))
}

fn pen(mode: &DrawMode) -> Option<&StrokeProps> {
    match mode {
        DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) => Some(pen),
        DrawMode::Fill(_) | DrawMode::Invisible => None,
    }
}

impl<'a> Device<'a> for Plotter<'_> {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let Some((shapes, ink)) = solid(&mut self.shapes, &props) else { return };
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            shapes.fill(path, props.transform, *rule, ink);
        }
        if let Some(pen) = pen(mode) {
            shapes.stroke(path, props.transform, pen, THINNEST_LINE, ink);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        match (mode, solid(&mut self.shapes, &props)) {
            (DrawMode::Fill(_), Some((shapes, ink))) => shapes.fill_rect(rect, props.transform, ink),
            _ => self.draw_path(&rect.to_path(0.0), props, mode),
        }
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        if run.glyphs().iter().any(|glyph| matches!(**glyph, Glyph::Type3(_))) {
            self.shapes = None;
        }
        let Some((shapes, ink)) = solid(&mut self.shapes, &props) else { return };
        let outlines = run.glyphs().iter().filter_map(|glyph| match &**glyph {
            Glyph::Outline(outline) => Some((outline, glyph.transform())),
            Glyph::Type3(_) => None,
        });
        if let DrawMode::Fill(_) | DrawMode::FillAndStroke(..) = mode {
            let in_row = run.writing_mode() == WritingMode::Horizontal;
            for (glyph, place) in outlines.clone() {
                self.glyphs.fill(glyph, props.transform * place, in_row, ink, shapes);
            }
        }
        if let Some(pen) = pen(mode) {
            for (glyph, place) in outlines {
                shapes.stroke(&(place * glyph.outline()), props.transform, pen, THINNEST_OUTLINE, ink);
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.shapes = None;
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.shapes.iter_mut().for_each(|shapes| shapes.clip(&clip.path, clip.fill));
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.shapes.iter_mut().for_each(|shapes| shapes.clip_rect(rect));
    }

    fn pop_clip(&mut self) {
        self.shapes.iter_mut().for_each(Shapes::unclip);
    }

    /// A group that is opaque and blends plainly looks the same as its parts drawn one by one.
    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        if opacity < 1.0 || mask.is_some() || blend != BlendMode::Normal {
            self.shapes = None;
        }
    }

    fn pop_transparency_group(&mut self) {}
}
