//! A device that draws nothing, and notes each glyph's characters and place, and all that could hide it.

use std::ops::Range;

use compact_str::CompactString;
use hayro::hayro_interpret::font::{self, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::WritingMode;
use hayro::hayro_interpret::{BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask};
use hayro::hayro_syntax::object::Dict;
use hayro::kurbo::{Affine, BezPath, Point, Rect, Shape, Vec2};

use super::sight::{Brush, Scene};
use super::unicode::{self, Unicode};
use crate::object;

/// hayro's glyphs are drawn in thousandths of the font's size.
const EM: f64 = 1000.0;
/// Room is made for a full page at once. It costs nothing until it is used, and growing would copy.
pub(super) const PAGE_GLYPHS: usize = 8 << 10;

/// A glyph on the upright page, in points.
#[derive(Clone)]
pub(super) struct Glyph {
    pub text: CompactString,
    /// Where it starts and ends on its baseline.
    pub start: Point,
    pub end: Point,
    pub size: f64,
    /// The direction of writing, clockwise from left-to-right: 0 to 359.
    pub degrees: i32,
    /// Whether it cannot be seen. A space is neither hidden nor seen.
    pub hidden: bool,
    pub is_space: bool,
}

impl Glyph {
    /// Its advance, in font sizes.
    pub fn length(&self) -> f64 {
        self.start.distance(self.end) / self.size
    }

    /// To the page from its own space: font sizes along its baseline, and up from that.
    pub fn frame(&self) -> Affine {
        let Vec2 { x, y } = Vec2::from_angle(f64::from(self.degrees).to_radians()) * self.size;
        Affine::new([x, y, y, -x, self.start.x, self.start.y])
    }
}

/// Some glyphs, and the text that the file says they stand for.
pub(super) struct Span {
    pub glyphs: Range<usize>,
    pub actual: String,
}

pub(super) struct Collector<'u> {
    pub glyphs: Vec<Glyph>,
    pub spans: Vec<Span>,
    pub scene: Scene<'u>,
    /// Glyphs whose characters are not known.
    pub unreadable: usize,
    /// Whether some text lies off the page.
    pub has_outside: bool,
    page: Rect,
    unicode: &'u Unicode,
    /// How deep in marked content it is.
    depth: usize,
    /// The outermost open span, and its depth.
    open: Option<(Span, usize)>,
    /// Counts the runs of glyphs.
    run: u64,
    /// By the low bits of a code. hayro takes long to say these things, and does not say which runs share a font.
    known: Vec<Known>,
}

/// What a code stands for, in one run.
#[derive(Clone, Default)]
struct Known {
    run: u64,
    code: u32,
    text: Option<CompactString>,
    advance: f64,
}

/// Where a glyph is drawn.
struct Place {
    start: Point,
    /// One glyph unit along its line.
    along: Vec2,
    /// In glyph units.
    advance: f64,
    /// The font's height and width.
    size: f64,
    width: f64,
}

impl<'u> Collector<'u> {
    pub fn new(page: Rect, unicode: &'u Unicode, scene: Scene<'u>) -> Self {
        let (glyphs, spans) = (Vec::with_capacity(PAGE_GLYPHS), Vec::new());
        let known = vec![Known::default(); 128];
        Self {
            glyphs,
            spans,
            scene,
            unreadable: 0,
            has_outside: false,
            page,
            unicode,
            depth: 0,
            open: None,
            run: 0,
            known,
        }
    }

    fn look_up(&mut self, glyph: &PositionedGlyph) -> Known {
        let (run, code, slots) = (self.run, glyph.char_code(), self.known.len());
        let known = &mut self.known[code as usize % slots];
        if (known.run, known.code) != (run, code) {
            *known = Known { run, code, text: self.unicode.of(glyph), advance: advance(glyph) };
        }
        known.clone()
    }

    fn add<'a>(
        &mut self,
        drawn: &PositionedGlyph<'a>,
        text: Option<CompactString>,
        place: Place,
        brush: &Brush<'a, '_>,
    ) {
        let Place { start, along, advance, size, width } = place;
        let end = start + along * advance;
        let is_space = text.as_deref().is_some_and(unicode::is_blank);
        if !(size.is_normal() && end.is_finite() && self.page.inflate(size / 2.0, size / 2.0).contains(start)) {
            self.has_outside |= !is_space;
            return;
        }
        self.unreadable += usize::from(text.is_none() && self.open.is_none());
        let is_level = along.y == 0.0 && along.x > 0.0;
        let degrees = if is_level { 0 } else { (along.atan2().to_degrees().round() as i32).rem_euclid(360) };
        let mut glyph = Glyph { text: text.unwrap_or_default(), start, end, size, degrees, hidden: false, is_space };
        if !is_space && !self.scene.glyph(drawn, self.glyphs.len(), &glyph, width, brush, self.unicode) {
            (glyph.is_space, glyph.text) = (true, CompactString::default());
        }
        self.glyphs.push(glyph);
    }
}

fn advance(glyph: &PositionedGlyph) -> f64 {
    match &**glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    }
    .map_or(0.0, f64::from)
}

/// The font's size in glyph units. A Type 3 font has units of its own, so its widths must tell.
fn em(glyphs: &[PositionedGlyph]) -> f64 {
    if !glyphs.first().is_some_and(|glyph| matches!(**glyph, font::Glyph::Type3(_))) {
        return EM;
    }
    let mean = glyphs.iter().map(advance).sum::<f64>().abs() / glyphs.len() as f64;
    if mean > 0.0 && !(0.15 * EM..1.5 * EM).contains(&mean) { 2.0 * mean } else { EM }
}

impl<'a> Device<'a> for Collector<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let (glyphs, em, brush) = (run.glyphs(), em(run.glyphs()), self.scene.brush(&props, mode));
        let axes = |transform: Affine| {
            let [a, b, c, d, ..] = transform.as_coeffs();
            (Vec2::new(a, b), Vec2::new(c, d))
        };
        // hayro stretches each glyph of a stand-in font to its advance, which must not count twice.
        let stretch = |glyph: &PositionedGlyph| axes(glyph.transform()).0.length();
        let is_stretched = glyphs.windows(2).any(|pair| (stretch(&pair[0]) / stretch(&pair[1]) - 1.0).abs() > 0.01);
        self.run += 1;
        for glyph in glyphs {
            let Known { text, advance, .. } = self.look_up(glyph);
            let transform = props.transform * glyph.transform();
            let (across, up) = axes(transform);
            let height = across.cross(up).abs() / across.length();
            let width = across.length() * em;
            let place = if run.writing_mode() == WritingMode::Vertical {
                // The column's frame is turned, so its baseline is near the glyph's left edge.
                let start = transform * Point::new(0.2 * EM, 0.88 * EM);
                Place { start, along: -up, advance: EM, size: height * EM, width }
            } else {
                let along = if is_stretched { across.normalize() * height } else { across };
                Place { start: transform * Point::ZERO, along, advance, size: height * em, width }
            };
            self.add(glyph, text, place, &brush);
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.depth += 1;
        if self.open.is_none()
            && let Some(actual) = properties.and_then(|properties| object::text(&properties.get("ActualText")?))
        {
            self.open = Some((Span { glyphs: self.glyphs.len()..self.glyphs.len(), actual }, self.depth));
        }
    }

    fn end_marked_content(&mut self) {
        if let Some((mut span, _)) = self.open.take_if(|(_, depth)| *depth == self.depth) {
            span.glyphs.end = self.glyphs.len();
            self.spans.push(span);
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.scene.path(path, &props, mode, false);
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        self.scene.path(&rect.to_path(0.0), &props, mode, true);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.scene.image(&image, props.transform);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.control_box();
        let is_rectangle = clip.path.elements().len() <= 6 && clip.path.area().abs() > bounds.area() * 0.999;
        self.scene.push_clip(bounds, Some(clip).filter(|_| !is_rectangle));
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.scene.push_clip(rect.abs(), None);
    }

    fn pop_clip(&mut self) {
        self.scene.pop_clip();
    }

    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        self.scene.push_group(opacity, mask.is_some(), blend);
    }

    fn pop_transparency_group(&mut self) {
        self.scene.pop_group();
    }
}
