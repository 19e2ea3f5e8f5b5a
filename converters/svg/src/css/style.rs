//! What the cascade has decided for one element.

use std::rc::Rc;

use super::calc::{self, Unit};
use super::properties::{self, Property};
use super::variables::Variables;

/// The value by which a property that is not inherited takes its parent's.
pub(super) const INHERIT: &str = "inherit";

pub struct Style {
    pub(super) parent: Option<Rc<Style>>,
    /// The checked values of the properties that this element sets.
    pub(super) values: Vec<(&'static Property, String)>,
    pub(super) variables: Rc<Variables>,
    /// Whether its colour scheme is dark. It is so only where the file rules out a light one.
    pub(super) dark: bool,
    pub font_size: f32,
    pub font_weight: u16,
    pub(super) root_font_size: f32,
    /// The size of the whole picture.
    pub(super) viewport: [f32; 2],
}

impl Default for Style {
    fn default() -> Self {
        Self {
            parent: None,
            values: Vec::new(),
            variables: Rc::default(),
            dark: false,
            font_size: 16.0,
            font_weight: 400,
            root_font_size: 16.0,
            viewport: [0.0; 2],
        }
    }
}

impl Style {
    /// The style of a child that sets nothing.
    pub fn inheriting(parent: &Rc<Self>) -> Self {
        Self { parent: Some(parent.clone()), values: Vec::new(), variables: parent.variables.clone(), ..**parent }
    }

    /// The properties that the element sets itself.
    pub fn values(&self) -> impl Iterator<Item = (&'static Property, &str)> {
        self.values.iter().map(|(property, value)| (*property, value.as_str()))
    }

    /// Styles with the same scope give `var()` and `light-dark()` the same meanings, for as long as both exist.
    pub fn scope(&self) -> (usize, bool) {
        (Rc::as_ptr(&self.variables).addr(), self.dark)
    }

    /// A property's value, whether set, inherited or initial.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).1
    }

    /// The value, and the style in which its ems are measured.
    fn find(&self, name: &str) -> (&Self, &str) {
        let property = properties::named(name).expect("a property in the table");
        for style in std::iter::successors(Some(self), |style| style.parent.as_deref()) {
            match style.values().find(|(other, _)| std::ptr::eq(*other, property)) {
                Some((_, INHERIT)) => {}
                Some((_, value)) => return (style, value),
                None if property.inherited => {}
                None => break,
            }
        }
        (self, property.initial)
    }

    /// A property's value in pixels. `None` for a keyword, or for a percentage of an unknown `whole`.
    pub fn length(&self, name: &str, whole: Option<f32>) -> Option<f32> {
        let (style, value) = self.find(name);
        let length = calc::quantity(value, style)?;
        Some(if length.unit == Unit::Percent { length.number / 100.0 * whole? } else { length.number })
    }

    /// In pixels; `None` leaves it to the font.
    pub fn line_height(&self) -> Option<f32> {
        let (style, value) = self.find("line-height");
        let height = calc::quantity(value, style)?;
        Some(match height.unit {
            Unit::None => height.number * self.font_size,
            Unit::Percent => height.number / 100.0 * style.font_size,
            Unit::Pixels | Unit::Degrees => height.number,
        })
    }

    /// A property's colour; `None` if it is wholly transparent.
    pub fn colour(&self, name: &str) -> Option<&str> {
        let colour = match self.get(name) {
            "currentColor" => self.get("color"),
            colour => colour,
        };
        let is_clear = colour.len() == "#rrggbbaa".len() && colour.ends_with("00");
        (!is_clear).then_some(colour)
    }
}
