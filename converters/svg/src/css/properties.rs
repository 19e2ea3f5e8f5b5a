//! The table of the properties that are understood, and the check of a value against it.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::LazyLock;

use self::Grammar::*;
use self::Role::*;
use super::calc::{self, Unit};
use super::style::Style;
use super::syntax::{self, Replacement};
use super::{colour, transform};

pub struct Property {
    pub name: &'static str,
    pub role: Role,
    pub(super) inherited: bool,
    pub(super) initial: &'static str,
    grammar: Grammar,
}

/// What a property is to an element of SVG.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is also an attribute.
    Presentation,
    /// It is also an attribute of the shapes that have it.
    Geometry,
    /// resvg takes it only from a `style` attribute.
    StyleOnly,
    /// resvg has no use for it.
    Internal,
}

/// The values that a property takes. A string holds keywords, with spaces between them.
#[derive(Clone, Copy)]
enum Grammar {
    Keyword(&'static str),
    Colour,
    Paint,
    /// A number or a percentage.
    Number,
    Length(&'static str),
    /// A length that is not negative.
    Size(&'static str),
    /// A keyword, a size or a factor.
    LineHeight,
    Dashes,
    /// `none`, or an element's address.
    Reference,
    Filter,
    Transform,
    FontFamily,
    FontSize,
    FontWeight,
    /// Left for its user to judge.
    Any,
}

const fn inherited(name: &'static str, role: Role, initial: &'static str, grammar: Grammar) -> Property {
    Property { name, role, inherited: true, initial, grammar }
}

const fn reset(name: &'static str, role: Role, initial: &'static str, grammar: Grammar) -> Property {
    Property { name, role, inherited: false, initial, grammar }
}

const BASELINES: &str = "auto baseline alphabetic ideographic middle central mathematical hanging before-edge \
    after-edge text-before-edge text-after-edge use-script no-change reset-size";
const BLEND_MODES: &str = "normal multiply screen overlay darken lighten color-dodge color-burn hard-light \
    soft-light difference exclusion hue saturation color luminosity";
const DISPLAYS: &str = "none contents inline block flow-root list-item inline-block flex inline-flex grid \
    inline-grid table inline-table table-row table-cell table-caption table-row-group table-header-group \
    table-footer-group";
const ALIGNMENTS: &str = "normal stretch center start end flex-start flex-end left right baseline space-between \
    space-around space-evenly";
const IMAGE_RENDERINGS: &str = "auto optimizeSpeed optimizeQuality smooth high-quality crisp-edges pixelated";
const SIZES: &str = "auto min-content max-content fit-content";
pub(super) const BORDER_STYLES: &str = "none hidden solid dashed dotted double groove ridge inset outset";
pub(super) const STRETCHES: &str = "normal ultra-condensed extra-condensed condensed semi-condensed semi-expanded \
    expanded extra-expanded ultra-expanded";
pub(super) const LIST_STYLES: &str = "none disc circle square decimal lower-alpha upper-alpha lower-latin upper-latin";

static PROPERTIES: &[Property] = &[
    reset("alignment-baseline", Presentation, "auto", Keyword(BASELINES)),
    reset("baseline-shift", Presentation, "baseline", Length("baseline sub super")),
    reset("clip-path", Presentation, "none", Reference),
    inherited("clip-rule", Presentation, "nonzero", Keyword("nonzero evenodd")),
    inherited("color", Presentation, "#000000", Colour),
    inherited("color-interpolation", Presentation, "sRGB", Keyword("auto sRGB linearRGB")),
    inherited("color-interpolation-filters", Presentation, "linearRGB", Keyword("auto sRGB linearRGB")),
    inherited("direction", Presentation, "ltr", Keyword("ltr rtl")),
    reset("display", Presentation, "inline", Keyword(DISPLAYS)),
    inherited("dominant-baseline", Presentation, "auto", Keyword(BASELINES)),
    inherited("fill", Presentation, "#000000", Paint),
    inherited("fill-opacity", Presentation, "1", Number),
    inherited("fill-rule", Presentation, "nonzero", Keyword("nonzero evenodd")),
    reset("filter", Presentation, "none", Filter),
    reset("flood-color", Presentation, "#000000", Colour),
    reset("flood-opacity", Presentation, "1", Number),
    inherited("font-family", Presentation, "serif", FontFamily),
    inherited("font-size", Presentation, "16px", FontSize),
    inherited("font-stretch", Presentation, "normal", Keyword(STRETCHES)),
    inherited("font-style", Presentation, "normal", Keyword("normal italic oblique")),
    inherited("font-variant", Presentation, "normal", Any),
    inherited("font-weight", Presentation, "normal", FontWeight),
    inherited("letter-spacing", Presentation, "normal", Length("normal")),
    reset("lighting-color", Presentation, "#ffffff", Colour),
    inherited("marker-end", Presentation, "none", Reference),
    inherited("marker-mid", Presentation, "none", Reference),
    inherited("marker-start", Presentation, "none", Reference),
    reset("mask", Presentation, "none", Reference),
    reset("mask-type", Presentation, "luminance", Keyword("luminance alpha")),
    reset("opacity", Presentation, "1", Number),
    reset("overflow", Presentation, "visible", Keyword("visible hidden clip scroll auto")),
    inherited("paint-order", Presentation, "normal", Any),
    inherited("shape-rendering", Presentation, "auto", Keyword("auto optimizeSpeed crispEdges geometricPrecision")),
    reset("stop-color", Presentation, "#000000", Colour),
    reset("stop-opacity", Presentation, "1", Number),
    inherited("stroke", Presentation, "none", Paint),
    inherited("stroke-dasharray", Presentation, "none", Dashes),
    inherited("stroke-dashoffset", Presentation, "0", Length("")),
    inherited("stroke-linecap", Presentation, "butt", Keyword("butt round square")),
    inherited("stroke-linejoin", Presentation, "miter", Keyword("miter miter-clip round bevel")),
    inherited("stroke-miterlimit", Presentation, "4", Number),
    inherited("stroke-opacity", Presentation, "1", Number),
    inherited("stroke-width", Presentation, "1", Size("")),
    inherited("text-anchor", Presentation, "start", Keyword("start middle end")),
    reset("text-decoration", Presentation, "none", Any),
    inherited("text-rendering", Presentation, "auto", Any),
    reset("transform", Presentation, "none", Transform),
    reset("transform-origin", Presentation, "0 0", Any),
    reset("unicode-bidi", Presentation, "normal", Any),
    reset("vector-effect", Presentation, "none", Keyword("none non-scaling-stroke")),
    inherited("visibility", Presentation, "visible", Keyword("visible hidden collapse")),
    inherited("word-spacing", Presentation, "normal", Length("normal")),
    inherited("writing-mode", Presentation, "horizontal-tb", Any),
    inherited("image-rendering", Presentation, "auto", Keyword(IMAGE_RENDERINGS)),
    //
    reset("cx", Geometry, "0", Length("")),
    reset("cy", Geometry, "0", Length("")),
    reset("height", Geometry, "auto", Size(SIZES)),
    reset("r", Geometry, "0", Size("")),
    reset("rx", Geometry, "auto", Size("auto")),
    reset("ry", Geometry, "auto", Size("auto")),
    reset("width", Geometry, "auto", Size(SIZES)),
    reset("x", Geometry, "0", Length("")),
    reset("y", Geometry, "0", Length("")),
    //
    reset("background-color", StyleOnly, "#00000000", Colour),
    inherited("font-kerning", StyleOnly, "auto", Keyword("auto normal none")),
    inherited("font-optical-sizing", StyleOnly, "auto", Keyword("auto none")),
    inherited("font-variation-settings", StyleOnly, "normal", Any),
    reset("isolation", StyleOnly, "auto", Keyword("auto isolate")),
    reset("mix-blend-mode", StyleOnly, "normal", Keyword(BLEND_MODES)),
    inherited("white-space", StyleOnly, "normal", Keyword("normal nowrap pre pre-wrap pre-line break-spaces")),
    //
    reset("align-items", Internal, "normal", Keyword(ALIGNMENTS)),
    reset("background-image", Internal, "none", Any),
    reset("border-bottom-color", Internal, "currentColor", Colour),
    reset("border-bottom-style", Internal, "none", Keyword(BORDER_STYLES)),
    reset("border-bottom-width", Internal, "medium", Size("thin medium thick")),
    inherited("border-collapse", Internal, "separate", Keyword("separate collapse")),
    reset("border-left-color", Internal, "currentColor", Colour),
    reset("border-left-style", Internal, "none", Keyword(BORDER_STYLES)),
    reset("border-left-width", Internal, "medium", Size("thin medium thick")),
    reset("border-radius", Internal, "0", Size("")),
    reset("border-right-color", Internal, "currentColor", Colour),
    reset("border-right-style", Internal, "none", Keyword(BORDER_STYLES)),
    reset("border-right-width", Internal, "medium", Size("thin medium thick")),
    inherited("border-spacing", Internal, "0", Size("")),
    reset("border-top-color", Internal, "currentColor", Colour),
    reset("border-top-style", Internal, "none", Keyword(BORDER_STYLES)),
    reset("border-top-width", Internal, "medium", Size("thin medium thick")),
    reset("box-sizing", Internal, "content-box", Keyword("content-box border-box")),
    inherited("color-scheme", Internal, "normal", Any),
    reset("flex-direction", Internal, "row", Keyword("row column")),
    reset("flex-grow", Internal, "0", Number),
    reset("float", Internal, "none", Keyword("none left right")),
    reset("gap", Internal, "0", Size("normal")),
    reset("justify-content", Internal, "normal", Keyword(ALIGNMENTS)),
    inherited("line-height", Internal, "normal", LineHeight),
    inherited("list-style-type", Internal, "disc", Keyword(LIST_STYLES)),
    reset("margin-bottom", Internal, "0", Length("auto")),
    reset("margin-left", Internal, "0", Length("auto")),
    reset("margin-right", Internal, "0", Length("auto")),
    reset("margin-top", Internal, "0", Length("auto")),
    reset("max-height", Internal, "none", Size("none")),
    reset("max-width", Internal, "none", Size("none")),
    reset("min-height", Internal, "auto", Size("auto")),
    reset("min-width", Internal, "auto", Size("auto")),
    inherited("overflow-wrap", Internal, "normal", Keyword("normal break-word anywhere")),
    reset("padding-bottom", Internal, "0", Size("")),
    reset("padding-left", Internal, "0", Size("")),
    reset("padding-right", Internal, "0", Size("")),
    reset("padding-top", Internal, "0", Size("")),
    reset("position", Internal, "static", Keyword("static relative absolute fixed sticky")),
    inherited("text-align", Internal, "start", Keyword("start end left right center justify")),
    inherited("text-transform", Internal, "none", Keyword("none uppercase lowercase")),
    reset("transform-box", Internal, "view-box", Keyword("view-box fill-box stroke-box content-box border-box")),
    reset("vertical-align", Internal, "baseline", Length("baseline sub super top middle bottom text-top text-bottom")),
    inherited("word-break", Internal, "normal", Keyword("normal break-all break-word keep-all")),
];

pub(super) fn named(name: &str) -> Option<&'static Property> {
    static BY_NAME: LazyLock<HashMap<&str, &Property, rustc_hash::FxBuildHasher>> =
        LazyLock::new(|| PROPERTIES.iter().map(|property| (property.name, property)).collect());
    BY_NAME.get(name).copied()
}

/// Where a value is written, which decides whether a length needs a unit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    SvgAttribute,
    SvgStyle,
    Html,
}

impl Property {
    /// The value in the form that resvg reads; `None` if it is not understood. Its functions have been worked out.
    pub(super) fn check(&self, text: &str, dialect: Dialect, style: &Style) -> Option<String> {
        let needs_unit = dialect == Dialect::Html;
        let any_length = |text| length(text, f32::MIN, needs_unit, style);
        let size = |text| length(text, 0.0, needs_unit, style);
        let as_it_is = |is_valid: bool| is_valid.then(|| text.to_owned());
        match self.grammar {
            Keyword(keywords) => keyword(text, keywords),
            Colour => colour::plain(text, style.dark),
            Paint => paint(text, style),
            Number => {
                as_it_is(calc::quantity(text, style).is_some_and(|it| matches!(it.unit, Unit::None | Unit::Percent)))
            }
            Length(keywords) => any_length(text).or_else(|| keyword(text, keywords)),
            Size(keywords) => size(text).or_else(|| keyword(text, keywords)),
            LineHeight => keyword(text, "normal").or_else(|| length(text, 0.0, false, style)),
            Dashes => keyword(text, "none").or_else(|| {
                let dashes = text.split([',', ' ', '\t', '\n']).filter(|dash| !dash.is_empty());
                Some(dashes.map(size).collect::<Option<Vec<_>>>()?.join(" "))
            }),
            Reference => keyword(text, "none").or_else(|| as_it_is(text.starts_with("url("))),
            Filter => keyword(text, "none")
                .or_else(|| as_it_is(svgtypes::FilterValueListParser::from(text).all(|filter| filter.is_ok()))),
            Transform if dialect == Dialect::SvgAttribute && svgtypes::Transform::from_str(text).is_ok() => {
                as_it_is(true)
            }
            Transform => transform::to_attribute(text, style),
            FontFamily => as_it_is(svgtypes::parse_font_families(text).is_ok()),
            FontSize => size(text).or_else(|| named_font_size(text)),
            FontWeight => keyword(text, "normal bold bolder lighter")
                .or_else(|| as_it_is(text.parse().is_ok_and(|weight: f32| (1.0..=1000.0).contains(&weight)))),
            Any => as_it_is(true),
        }
    }
}

pub(super) fn keyword(text: &str, keywords: &str) -> Option<String> {
    keywords.split_ascii_whitespace().find(|keyword| keyword.eq_ignore_ascii_case(text)).map(str::to_owned)
}

fn length(text: &str, least: f32, needs_unit: bool, style: &Style) -> Option<String> {
    let length = calc::quantity(text, style).filter(|it| it.number >= least && it.unit != Unit::Degrees)?;
    if needs_unit && length.unit == Unit::None && length.number != 0.0 {
        return None;
    }
    // An em is left to resvg, which knows the font size at each `<use>` of the element.
    Some(if svgtypes::Length::from_str(text).is_ok() { text.to_owned() } else { length.to_string() })
}

fn named_font_size(text: &str) -> Option<String> {
    let size = match text.to_ascii_lowercase().as_str() {
        "xx-small" => "9px",
        "x-small" => "10px",
        "small" => "13px",
        "medium" => "16px",
        "large" => "18px",
        "x-large" => "24px",
        "xx-large" => "32px",
        "xxx-large" => "48px",
        "smaller" => "83.333%",
        "larger" => "120%",
        _ => return None,
    };
    Some(size.to_owned())
}

fn paint(text: &str, style: &Style) -> Option<String> {
    let solid = |text| keyword(text, "none context-fill context-stroke").or_else(|| colour::plain(text, style.dark));
    match syntax::function(text) {
        Some((name, address, fallback)) if name == "url" => match fallback.trim() {
            "" => Some(format!("url({address})")),
            fallback => Some(format!("url({address}) {}", solid(fallback)?)),
        },
        _ => solid(text),
    }
}

fn colour_function(name: &str, arguments: &str, style: &Style, depth: u32) -> Option<String> {
    let arguments = match &syntax::words(arguments)[..] {
        ["from", origin, channels @ ..] => {
            let origin = colour::plain(&work_out_functions(origin, style, depth)?, style.dark)?;
            let origin = if origin == "currentColor" { style.get("color") } else { &origin };
            colour::fill_in_channels(name, origin, &channels.join(" "))?
        }
        _ => arguments.to_owned(),
    };
    colour::plain(&format!("{name}({})", work_out_functions(&arguments, style, depth)?), style.dark)
}

/// `text` with its sums and colours worked out, so that the check meets only plain numbers and colours.
pub(super) fn work_out_functions(text: &str, style: &Style, depth: u32) -> Option<String> {
    syntax::replace_functions(text, depth, &mut |name, arguments, depth| {
        let worked_out = || work_out_functions(arguments, style, depth);
        let value = match name {
            "calc" | "min" | "max" | "clamp" => calc::evaluate(name, arguments, style, depth).map(|it| it.to_string()),
            "light-dark" => worked_out().and_then(|arguments| {
                let [light, dark] = syntax::items(&arguments)[..] else { return None };
                let (light, dark) = (colour::plain(light, style.dark)?, colour::plain(dark, style.dark)?);
                Some(if style.dark { dark } else { light })
            }),
            "color-mix" => worked_out().and_then(|arguments| colour::mix(&arguments, style.get("color"), style.dark)),
            "rgb" | "rgba" | "hsl" | "hsla" | "hwb" | "lab" | "lch" | "oklab" | "oklch" | "color" => {
                colour_function(name, arguments, style, depth)
            }
            _ => return Replacement::Keep,
        };
        value.map_or(Replacement::Invalid, Replacement::Text)
    })
}
