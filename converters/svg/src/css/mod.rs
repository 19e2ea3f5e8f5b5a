//! The CSS of an SVG: its sheets, the cascade, and values brought to the plain forms that resvg reads.
//!
//! resvg has a CSS reader of its own, but that knows no variables, at-rules or modern colours, and
//! lets a value that it cannot read replace one that it can.

mod calc;
mod cascade;
mod colour;
mod conditions;
mod properties;
mod selector;
mod sheet;
mod shorthands;
mod style;
pub(super) mod syntax;
mod transform;
mod variables;

pub(super) use self::cascade::{Cascade, SVG, XHTML, has_geometry, is_html, is_svg, presentation_property};
pub(super) use self::properties::Role;
pub(super) use self::sheet::Declaration;
pub(super) use self::style::Style;

/// How deep functions, selectors, rules and variables may nest. What is deeper is not understood.
const MAX_NESTING: u32 = 32;
