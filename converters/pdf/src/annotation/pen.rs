//! Writes the drawing instructions of an appearance.

use std::fmt::{Display, Write};

use hayro::hayro_syntax::object::{Array, Dict};
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape};
use lopdf::{Dictionary, Stream, dictionary};

use crate::copy::rectangle;
use crate::object;

pub(super) const BLACK: &[f64] = &[0.0];

/// A colour is grey, RGB or CMYK by its length; an empty one paints nothing.
pub(super) struct Pen {
    content: String,
    /// What the drawing is cut to, in the page's units.
    bounds: Rect,
    state: Dictionary,
    fonts: Dictionary,
}

impl Pen {
    pub fn new(bounds: Rect) -> Self {
        Self { content: "/State gs\n".into(), bounds, state: Dictionary::new(), fonts: Dictionary::new() }
    }

    /// Sets an entry of the graphics state, for the whole drawing.
    pub fn set_state(&mut self, key: &str, value: impl Into<lopdf::Object>) {
        self.state.set(key, value);
    }

    /// Returns the font's name in this drawing.
    pub fn add_font(&mut self, font: Dictionary) -> String {
        let name = format!("F{}", self.fonts.len());
        self.fonts.set(name.clone(), font);
        name
    }

    pub fn op(&mut self, operands: &[f64], operator: impl Display) {
        for operand in operands {
            let _ = write!(self.content, "{operand:.4} ");
        }
        let _ = writeln!(self.content, "{operator}");
    }

    pub fn transform(&mut self, transform: Affine) {
        self.op(&transform.as_coeffs(), "cm");
    }

    /// Sets the colour of fills and text. Returns whether it is one.
    pub fn colour(&mut self, colour: &[f64]) -> bool {
        self.select(colour, ["g", "rg", "k"])
    }

    fn select(&mut self, colour: &[f64], operators: [&str; 3]) -> bool {
        let operator = [1, 3, 4].into_iter().zip(operators).find(|(len, _)| *len == colour.len());
        operator.map(|(_, operator)| self.op(colour, operator)).is_some()
    }

    pub fn fill(&mut self, shape: &impl Shape, colour: &[f64]) {
        if self.colour(colour) {
            self.path(shape, "f");
        }
    }

    pub fn stroke(&mut self, shape: &impl Shape, colour: &[f64], border: &Border) {
        if border.width > 0.0 && self.select(colour, ["G", "RG", "K"]) {
            self.op(&[border.width], "w [");
            self.op(&border.dashes, "] 0 d");
            self.path(shape, "S");
        }
    }

    pub fn clip(&mut self, shape: &impl Shape) {
        self.path(shape, "W n");
    }

    fn path(&mut self, shape: &impl Shape, paint: &str) {
        for element in shape.path_elements(0.01) {
            match element {
                PathEl::MoveTo(to) => self.op(&[to.x, to.y], "m"),
                PathEl::LineTo(to) => self.op(&[to.x, to.y], "l"),
                PathEl::QuadTo(by, to) => self.op(&[by.x, by.y, to.x, to.y], "v"),
                PathEl::CurveTo(a, b, to) => self.op(&[a.x, a.y, b.x, b.y, to.x, to.y], "c"),
                PathEl::ClosePath => self.op(&[], "h"),
            }
        }
        self.op(&[], paint);
    }

    /// The annotation's rectangle, and its appearance.
    pub fn finish(self) -> (Rect, Stream) {
        let resources = dictionary! { "ExtGState" => dictionary! { "State" => self.state }, "Font" => self.fonts };
        let form = dictionary! { "Subtype" => "Form", "BBox" => rectangle(self.bounds), "Resources" => resources };
        (self.bounds, Stream::new(form, self.content.into_bytes()))
    }
}

/// The width and dashes of a line.
pub(super) struct Border {
    pub width: f64,
    dashes: Vec<f64>,
}

impl Border {
    pub fn solid(width: f64) -> Self {
        Self { width, dashes: Vec::new() }
    }

    /// An annotation's own, from its style or else from the older `Border` array.
    pub fn of(annotation: &Dict) -> Self {
        let style = object::dict(annotation, "BS");
        let width = style.get("W").or_else(|| object::numbers(annotation, "Border").get(2).copied());
        let dashes = match object::name(&style, "S").as_str() {
            "D" if style.contains_key("D") => object::numbers(&style, "D"),
            "D" => vec![3.0],
            _ => {
                let last = annotation.get::<Array>("Border").and_then(|border| object::items(&border).pop()?);
                last.and_then(|last| Some(last.into_array()?.iter().collect())).unwrap_or_default()
            }
        };
        Self { width: width.unwrap_or(1.0), dashes }
    }
}

pub(super) fn polyline(points: impl IntoIterator<Item = impl Into<Point>>) -> BezPath {
    let element = |(at, point): (usize, Point)| if at == 0 { PathEl::MoveTo(point) } else { PathEl::LineTo(point) };
    points.into_iter().map(Into::into).enumerate().map(element).collect()
}

pub(super) fn polygon(points: impl IntoIterator<Item = impl Into<Point>>) -> BezPath {
    let mut path = polyline(points);
    if !path.elements().is_empty() {
        path.close_path();
    }
    path
}
