//! Lays out the HTML in a `<foreignObject>`, and writes it as SVG's own text and shapes.
//!
//! It does what the labels of diagrams use: blocks, lines of text, one line of flex items, lists and tables.

mod block;
mod boxes;
mod defaults;
mod flex;
mod fonts;
mod lines;
mod paint;
mod paragraph;
mod table;

use std::rc::Rc;

use glovebox_common::Context;
use glovebox_protocol::Failure;
use resvg::usvg::roxmltree::Node;

use self::block::Room;
use self::fonts::Fonts;
use super::css::{Cascade, Style};
use super::embedded::Pictures;
use super::text::Typesetter;

/// What HTML would otherwise inherit from the SVG around it, and has no part in.
const RESET: &str = "stroke='none' fill-opacity='1' fill-rule='nonzero' stroke-opacity='1' stroke-dasharray='none' \
    stroke-linecap='butt' marker-start='none' marker-mid='none' marker-end='none' text-anchor='start' \
    dominant-baseline='auto' writing-mode='lr-tb' direction='ltr' xml:space='preserve'";

/// Draws the labels of one document.
pub(super) struct Labels<'a> {
    cx: &'a Context,
    cascade: &'a Cascade,
    pictures: &'a Pictures<'a>,
    fonts: Fonts<'a>,
}

impl<'a> Labels<'a> {
    pub fn new(cx: &'a Context, cascade: &'a Cascade, pictures: &'a Pictures, typesetter: &'a Typesetter) -> Self {
        Self { cx, cascade, pictures, fonts: Fonts::new(typesetter) }
    }

    /// The markup that stands for the content of `object`. Its percentages are of `viewport`.
    pub fn draw(&self, object: Node, style: &Rc<Style>, viewport: [f32; 2]) -> Result<String, Failure> {
        let length = |name, axis: usize| style.length(name, Some(viewport[axis])).unwrap_or(0.0);
        let (x, y, width, height) = (length("x", 0), length("y", 1), length("width", 0), length("height", 1));
        let root = boxes::build(self, object, style)?;
        let content = block::content(&root, Room { width, height: Some(height) });
        let mut drawn = paint::rectangle([0.0, 0.0, width, height], 0.0, style.colour("background-color"));
        drawn += &content.markup;
        // Unlike an element of HTML, it hides what overflows unless it is told not to.
        let overflows = style.values().any(|(property, value)| property.name == "overflow" && value == "visible");
        if !overflows {
            drawn = paint::clipped(&drawn, [width, height]);
        }
        Ok(format!("<g transform='translate({x} {y})' {RESET}>{drawn}</g>"))
    }
}
