//! Appearances for the marks that a reviewer leaves: highlights, ink, shapes, notes and stamps.

use hayro::hayro_syntax::object::{Array, Dict, Name};
use hayro::kurbo::{Affine, BezPath, Circle, Ellipse, Point, Rect, Shape};

use super::Studio;
use super::label::{Flow, Label, Style};
use super::pen::{BLACK, Border, Pen, polygon, polyline};
use crate::object;

const YELLOW: &[f64] = &[1.0, 1.0, 0.0];
const RED: &[f64] = &[0.8, 0.1, 0.1];
/// The side of a note's icon, in points.
const ICON: f64 = 20.0;
/// Writers often give a rectangle that misses a part of the mark, so marks are not cut to it.
const UNBOUNDED: f64 = 20_000.0;

/// `None` for a kind of annotation that is not known here.
pub(super) fn draw<'a>(kind: &str, dict: &Dict<'a>, rect: Rect, studio: &mut Studio<'a, '_>) -> Option<Pen> {
    let mut pen = Pen::new(rect.inflate(UNBOUNDED, UNBOUNDED));
    for key in ["CA", "ca"] {
        pen.set_state(key, dict.get::<f64>("CA").unwrap_or(1.0));
    }
    let mut mark = Mark { pen: &mut pen, dict, rect, border: Border::of(dict) };
    match kind {
        "Highlight" => mark.highlight(),
        "Underline" => mark.rule(0.07, false),
        "StrikeOut" => mark.rule(0.45, false),
        "Squiggly" => mark.rule(0.07, true),
        "Ink" => mark.ink(),
        "Line" => mark.line("L"),
        "PolyLine" => mark.line("Vertices"),
        "Polygon" => mark.shape(&polygon(mark.points("Vertices"))),
        "Square" => mark.shape(&mark.inner()),
        "Circle" => mark.shape(&Ellipse::from_rect(mark.inner())),
        "Redact" => mark.redaction(),
        "Caret" => mark.caret(),
        "Text" | "FileAttachment" => mark.note(),
        "FreeText" => mark.free_text(studio),
        "Stamp" => mark.stamp(studio),
        _ => return None,
    }
    Some(pen)
}

struct Mark<'a, 'm> {
    pen: &'m mut Pen,
    dict: &'m Dict<'a>,
    rect: Rect,
    border: Border,
}

impl<'a> Mark<'a, '_> {
    fn colour(&self, default: &[f64]) -> Vec<f64> {
        if self.dict.contains_key("C") { object::numbers(self.dict, "C") } else { default.to_vec() }
    }

    fn points(&self, key: &str) -> Vec<Point> {
        object::points(&object::numbers(self.dict, key))
    }

    /// The rectangle less its margins, along the middle of its border.
    fn inner(&self) -> Rect {
        let [left, top, right, bottom] = self.dict.get::<[f64; 4]>("RD").unwrap_or_default();
        let Rect { x0, y0, x1, y1 } = self.rect.inset(-self.border.width / 2.0);
        Rect::new(x0 + left, y0 + bottom, x1 - right, y1 - top)
    }

    /// Each stretch of marked text: top left, top right, bottom left and bottom right.
    fn quads(&self) -> Vec<[Point; 4]> {
        let Rect { x0, y0, x1, y1 } = self.rect;
        let whole = [(x0, y1), (x1, y1), (x0, y0), (x1, y0)].map(Point::from);
        // The standard goes round the corners from the bottom left, but most writers follow Acrobat.
        let in_order = |&[a, b, c, d]: &[Point; 4]| if (b - a).dot(d - c) < 0.0 { [d, c, a, b] } else { [a, b, c, d] };
        let quads: Vec<_> = self.points("QuadPoints").as_chunks().0.iter().map(in_order).collect();
        if quads.is_empty() { vec![whole] } else { quads }
    }

    fn marked_area(&self) -> BezPath {
        self.quads().into_iter().flat_map(|[a, b, c, d]| polygon([a, b, d, c])).collect()
    }

    fn highlight(&mut self) {
        self.pen.set_state("BM", "Multiply");
        self.pen.fill(&self.marked_area(), &self.colour(YELLOW));
    }

    /// A line along the text, at this share of its height.
    fn rule(&mut self, share: f64, wavy: bool) {
        for [top_left, top_right, left, right] in self.quads() {
            let (from, to, up) = (left.lerp(top_left, share), right.lerp(top_right, share), top_left - left);
            let steps = if wavy { (from.distance(to) / up.length() * 6.0).clamp(2.0, 2000.0) as u32 } else { 1 };
            let wave = |step: u32| if wavy { up * (f64::from(step % 2) - 0.5) / 9.0 } else { up * 0.0 };
            let line = polyline((0..=steps).map(|step| from.lerp(to, f64::from(step) / f64::from(steps)) + wave(step)));
            self.pen.stroke(&line, &self.colour(BLACK), &Border::solid((up.length() / 14.0).max(1.0)));
        }
    }

    fn ink(&mut self) {
        self.pen.op(&[], "1 J 1 j");
        for stroke in self.dict.get::<Array>("InkList").iter().flat_map(Array::iter::<Array>) {
            let points = object::points(&stroke.iter().collect::<Vec<_>>());
            // The last point is given twice, so that a dot shows.
            let line = polyline(points.iter().chain(points.last()).copied());
            self.pen.stroke(&line, &self.colour(BLACK), &self.border);
        }
    }

    fn line(&mut self, key: &str) {
        let points = self.points(key);
        self.pen.stroke(&polyline(points.iter().copied()), &self.colour(BLACK), &self.border);
        if let ([first, second, ..], [.., before, last]) = (&points[..], &points[..]) {
            let styles: Vec<Name> = self.dict.get::<Array>("LE").map(|list| list.iter().collect()).unwrap_or_default();
            for (style, (tip, from)) in styles.iter().zip([(first, second), (last, before)]) {
                self.ending(style, *tip, *from);
            }
        }
    }

    /// The arrow or other shape at the `tip` of a line that comes `from` a point.
    fn ending(&mut self, style: &[u8], tip: Point, from: Point) {
        let arrow = |back: f64| [(back, 1.0), (0.0, 0.0), (back, -1.0)];
        let (shape, closed) = match style {
            b"OpenArrow" => (polyline(arrow(-2.0)), false),
            b"ROpenArrow" => (polyline(arrow(2.0)), false),
            b"ClosedArrow" => (polygon(arrow(-2.0)), true),
            b"RClosedArrow" => (polygon(arrow(2.0)), true),
            b"Square" => (Rect::new(-1.0, -1.0, 1.0, 1.0).to_path(0.01), true),
            b"Circle" => (Circle::new(Point::ZERO, 1.0).to_path(0.01), true),
            b"Diamond" => (polygon([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)]), true),
            b"Butt" => (polyline([(0.0, 1.0), (0.0, -1.0)]), false),
            b"Slash" => (polyline([(0.5, 1.0), (-0.5, -1.0)]), false),
            _ => return,
        };
        let place = Affine::scale(3.0 * self.border.width.max(1.0)).then_rotate((tip - from).atan2());
        let shape = place.then_translate(tip.to_vec2()) * shape;
        if closed {
            self.pen.fill(&shape, &object::numbers(self.dict, "IC"));
        }
        self.pen.stroke(&shape, &self.colour(BLACK), &Border::solid(self.border.width));
    }

    fn shape(&mut self, shape: &impl Shape) {
        self.pen.fill(shape, &object::numbers(self.dict, "IC"));
        self.pen.stroke(shape, &self.colour(BLACK), &self.border);
    }

    /// A redaction that has not been applied hides nothing, and viewers show its outline.
    fn redaction(&mut self) {
        self.pen.stroke(&self.marked_area(), &self.colour(RED), &Border::solid(1.0));
    }

    fn caret(&mut self) {
        let Rect { x0, y0, x1, y1 } = self.rect;
        self.pen.fill(&polygon([(x0, y0), (x0.midpoint(x1), y1), (x1, y0)]), &self.colour(&[0.0, 0.0, 1.0]));
    }

    /// A slip of paper at the top left corner. Its text is in a pop-up, which is closed.
    fn note(&mut self) {
        let side = Some(self.rect.size().min_side()).filter(|side| *side >= 4.0).map_or(ICON, |side| side.min(ICON));
        self.pen.transform(Affine::scale(side / ICON).then_translate((self.rect.x0, self.rect.y1 - side).into()));
        let slip = Rect::new(0.5, 0.5, ICON - 0.5, ICON - 0.5).to_rounded_rect(2.0);
        self.pen.fill(&slip, &self.colour(YELLOW));
        let writing =
            [(14.0, 16.0), (10.0, 16.0), (6.0, 12.0)].into_iter().flat_map(|(y, x)| polyline([(4.0, y), (x, y)]));
        self.pen.stroke(&writing.chain(slip.path_elements(0.01)).collect::<BezPath>(), BLACK, &Border::solid(0.8));
    }

    fn free_text(&mut self, studio: &mut Studio<'a, '_>) {
        let text_of = |key| self.dict.get(key).as_ref().and_then(object::text);
        let text = text_of("Contents").or_else(|| text_of("RC").map(|rich| super::label::plain(&rich)));
        let mut style = Style::parse(&text_of("DA").unwrap_or_default(), self.dict, &studio.form);
        style.align = self.dict.get("Q").unwrap_or(0);
        let frame = self.inner();
        self.pen.stroke(&polyline(self.points("CL")), &style.colour, &Border::solid(self.border.width.max(1.0)));
        self.pen.fill(&frame, &self.colour(&[]));
        self.pen.stroke(&frame, &style.colour, &self.border);
        let turns = self.dict.get::<i32>("Rotate").unwrap_or(0) / 90;
        let frame = super::label::turn(self.pen, frame, turns).inset(-self.border.width / 2.0);
        Label::new(&text.unwrap_or_default(), style, self.pen, studio).draw(frame, Flow::Wrapped, self.pen);
    }

    /// A stamp's name in capitals, in a frame: `NotApproved` reads NOT APPROVED.
    fn stamp(&mut self, studio: &mut Studio<'a, '_>) {
        let name = Some(object::name(self.dict, "Name")).filter(|name| !name.is_empty());
        let mut text = String::new();
        for char in name.as_deref().unwrap_or("Draft").trim_start_matches("SB").trim_start_matches("SH").chars() {
            text.extend((char.is_uppercase() && !text.is_empty()).then_some(' '));
            text.extend(char.to_uppercase());
        }
        let mut style = Style::parse("/HeBo 0 Tf", self.dict, &studio.form);
        (style.colour, style.align) = (self.colour(RED), 1);
        let frame = self.rect.inset(-1.0);
        self.pen.stroke(&frame.to_rounded_rect(4.0), &style.colour, &Border::solid(2.0));
        Label::new(&text, style, self.pen, studio).draw(frame.inset(-3.0), Flow::Line, self.pen);
    }
}
