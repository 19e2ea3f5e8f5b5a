//! The SVG markup for each thing that a label shows. An area is x, y, width and height.

use super::block::{SIDES, border_width};
use super::paragraph::Span;
use crate::css::Style;
use crate::markup::Escaped;
use crate::text::Synthesis;

/// The properties that SVG's text takes over from HTML's as they are.
const TEXT_PROPERTIES: [&str; 4] = ["font-family", "font-style", "font-variant", "visibility"];

pub(super) fn moved(markup: &str, [x, y]: [f32; 2], opacity: &str) -> String {
    if markup.is_empty() || (x == 0.0 && y == 0.0 && opacity == "1") {
        return markup.to_owned();
    }
    format!("<g transform='translate({x} {y})' opacity='{}'>{markup}</g>", Escaped(opacity))
}

pub(super) fn clipped(markup: &str, [width, height]: [f32; 2]) -> String {
    if markup.is_empty() || width <= 0.0 || height <= 0.0 {
        return String::new();
    }
    format!("<svg width='{width}' height='{height}'>{markup}</svg>")
}

pub(super) fn rectangle([x, y, width, height]: [f32; 4], radius: f32, colour: Option<&str>) -> String {
    let Some(colour) = colour else { return String::new() };
    format!("<rect x='{x}' y='{y}' width='{width}' height='{height}' rx='{radius}' fill='{colour}'/>")
}

pub(super) fn picture(address: &str, [width, height]: [f32; 2]) -> String {
    format!("<image width='{width}' height='{height}' preserveAspectRatio='none' href='{}'/>", Escaped(address))
}

/// Whether [`background_and_border`] has anything to draw.
pub(super) fn has_box(style: &Style) -> bool {
    let has_border = || SIDES.iter().any(|side| border_width(style, side) > 0.0);
    style.get("visibility") == "visible" && (style.colour("background-color").is_some() || has_border())
}

pub(super) fn background_and_border(style: &Style, area: [f32; 4]) -> String {
    if !has_box(style) {
        return String::new();
    }
    let [x, y, width, height] = area;
    let shorter = width.min(height);
    let radius = style.length("border-radius", Some(shorter)).unwrap_or(0.0).min(shorter / 2.0);
    let mut markup = rectangle(area, radius, style.colour("background-color"));
    let strokes = SIDES.map(|side| stroke(style, side));
    let [top, right, bottom, left] = SIDES.map(|side| border_width(style, side) / 2.0);
    if let Some(stroke) = strokes[0].as_ref().filter(|_| radius > 0.0 && strokes.iter().all(|it| *it == strokes[0])) {
        let (x, y, width, height) = (x + top, y + top, width - 2.0 * top, height - 2.0 * top);
        return markup + &format!("<rect x='{x}' y='{y}' width='{width}' height='{height}' rx='{radius}' {stroke}/>");
    }
    let lines = [
        format!("M{x} {}h{width}", y + top),
        format!("M{} {y}v{height}", x + width - right),
        format!("M{x} {}h{width}", y + height - bottom),
        format!("M{} {y}v{height}", x + left),
    ];
    for (line, stroke) in lines.into_iter().zip(strokes) {
        markup.extend(stroke.map(|stroke| format!("<path d='{line}' {stroke}/>")));
    }
    markup
}

/// The attributes that draw one side's border.
fn stroke(style: &Style, side: &str) -> Option<String> {
    let width = Some(border_width(style, side)).filter(|&width| width > 0.0)?;
    let colour = style.colour(&format!("border-{side}-color"))?;
    let dashes = match style.get(&format!("border-{side}-style")) {
        "dashed" => format!("{} {}", 3.0 * width, 2.0 * width),
        "dotted" => width.to_string(),
        _ => "none".into(),
    };
    Some(format!("fill='none' stroke='{colour}' stroke-width='{width}' stroke-dasharray='{dashes}'"))
}

pub(super) fn text(text: &str, span: &Span, synthesis: Synthesis, [x, y]: [f32; 2], anchor: &str) -> String {
    let style = &span.style;
    let (colour, slant) = (style.get("color"), if synthesis.italic { -0.25 } else { 0.0 });
    let mut markup = format!("<text transform='matrix(1 0 {slant} 1 {x} {y})' text-anchor='{anchor}' fill='{colour}'");
    if synthesis.bold {
        markup += &format!(" stroke='{colour}' stroke-linejoin='round' stroke-width='{}'", style.font_size / 28.0);
    }
    markup += &format!(" font-size='{}' font-weight='{}'", style.font_size, style.font_weight);
    for name in TEXT_PROPERTIES {
        markup += &format!(" {name}='{}'", Escaped(style.get(name)));
    }
    for name in ["letter-spacing", "word-spacing"] {
        markup += &format!(" {name}='{}'", style.length(name, None).unwrap_or(0.0));
    }
    markup + &format!(" text-decoration='{}'>{}</text>", Escaped(&span.lines), Escaped(text))
}

/// A list item's bullet or number, to the left of the point at which its first baseline starts.
pub(super) fn marker(number: i32, span: &Span, [x, y]: [f32; 2]) -> String {
    let letter = char::from(b'a' + ((number.max(1) - 1) % 26) as u8);
    let label = match span.style.get("list-style-type") {
        "none" => return String::new(),
        "decimal" => number.to_string(),
        "lower-alpha" | "lower-latin" => letter.into(),
        "upper-alpha" | "upper-latin" => letter.to_ascii_uppercase().into(),
        shape => return bullet(shape, span, [x, y]),
    };
    text(&format!("{label}. "), span, Synthesis::default(), [x, y], "end")
}

/// Its size and place follow the font's ascent, as Chromium's do.
fn bullet(shape: &str, span: &Span, [x, y]: [f32; 2]) -> String {
    let (ascent, colour) = (span.metrics.ascent, span.style.get("color"));
    let side = (ascent / 3.0).round();
    let (x, y) = (x - ascent * 2.0 / 3.0 - 7.0, y - ascent / 2.0);
    let radius = if shape == "square" { 0.0 } else { side / 2.0 };
    let paint = if shape == "circle" {
        format!("fill='none' stroke='{colour}' stroke-width='1'")
    } else {
        format!("fill='{colour}'")
    };
    format!("<rect x='{x}' y='{y}' width='{side}' height='{side}' rx='{radius}' {paint}/>")
}
