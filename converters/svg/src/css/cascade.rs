//! Decides, for each element, which of the declarations that apply to it count.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use resvg::usvg::roxmltree::{Attribute, Document, Node};

use super::calc::{self, Unit};
use super::properties::{self, Dialect, Property, Role};
use super::selector::Key;
use super::sheet::{self, Declaration, NO_LAYER, Sheet};
use super::shorthands::Shorthand;
use super::style::{INHERIT, Style};
use super::variables::{self, Variables};

pub const SVG: &str = "http://www.w3.org/2000/svg";
pub const XHTML: &str = "http://www.w3.org/1999/xhtml";

/// Other values are measured by these, so they are decided first, in this order.
const DECIDED_FIRST: [&[&str]; 3] = [&["color-scheme"], &["color"], &["font", "font-size", "font-weight"]];

/// A file that declares no namespace is taken for SVG throughout, and for HTML inside a `<foreignObject>`.
pub fn is_svg(node: Node) -> bool {
    node.is_element() && matches!(node.tag_name().namespace(), None | Some(SVG))
}

pub fn is_html(node: Node) -> bool {
    node.is_element() && matches!(node.tag_name().namespace(), None | Some(XHTML))
}

/// Whether CSS can set an element's place and size.
pub fn has_geometry(element: Node) -> bool {
    matches!(element.tag_name().name(), "rect" | "circle" | "ellipse" | "image" | "foreignObject")
}

/// The property that an attribute of an SVG element sets, if any.
pub fn presentation_property(element: Node, attribute: &Attribute) -> Option<&'static Property> {
    let property = properties::named(attribute.name()).filter(|_| attribute.namespace().is_none())?;
    let applies = match property.role {
        Role::Presentation => true,
        Role::Geometry => has_geometry(element),
        Role::StyleOnly | Role::Internal => false,
    };
    applies.then_some(property)
}

/// A document's rules.
pub struct Cascade {
    sheet: Sheet,
    /// The places in the sheet of the rules that need an id, a class or a name, and of all the others.
    by_id: Index,
    by_class: Index,
    by_name: Index,
    universal: Vec<usize>,
    viewport: [f32; 2],
}

type Index = HashMap<String, Vec<usize>>;

/// A declaration that applies to an element.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    name: &'a str,
    value: &'a str,
    dialect: Dialect,
}

impl Cascade {
    pub fn new(document: &Document, viewport: [f32; 2]) -> Self {
        let mut sheet = Sheet::default();
        for node in document.descendants().filter(|node| node.tag_name().name() == "style") {
            let is_css = node.attribute("type").is_none_or(|it| it.is_empty() || it.eq_ignore_ascii_case("text/css"));
            if is_css && super::conditions::media(node.attribute("media").unwrap_or_default(), viewport) {
                let text: String = node.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
                sheet.add(&text, viewport);
            }
        }
        let [mut by_id, mut by_class, mut by_name] = [Index::new(), Index::new(), Index::new()];
        let mut universal = Vec::new();
        for (place, rule) in sheet.rules.iter().enumerate() {
            let places = match rule.selector.key() {
                Some(Key::Id(id)) => by_id.entry(id.to_owned()).or_default(),
                Some(Key::Class(class)) => by_class.entry(class.to_owned()).or_default(),
                Some(Key::Name(name)) => by_name.entry(name.to_owned()).or_default(),
                None => &mut universal,
            };
            places.push(place);
        }
        Self { sheet, by_id, by_class, by_name, universal, viewport }
    }

    /// The declarations of each `@font-face`.
    pub fn font_faces(&self) -> &[Vec<Declaration>] {
        &self.sheet.font_faces
    }

    /// What the root element inherits.
    pub fn initial_style(&self) -> Rc<Style> {
        Rc::new(Style { viewport: self.viewport, ..Style::default() })
    }

    /// The style of an element of SVG.
    pub fn svg_style(&self, element: Node, parent: &Rc<Style>) -> Rc<Style> {
        let attributes = element.attributes().filter(|attribute| presentation_property(element, attribute).is_some());
        let weakest =
            attributes.map(|it| Candidate { name: it.name(), value: it.value(), dialect: Dialect::SvgAttribute });
        self.style(element, parent, weakest.collect(), Dialect::SvgStyle)
    }

    /// The style of an element of HTML. `defaults` are the declarations that any rule overrides.
    pub fn html_style(&self, element: Node, parent: &Rc<Style>, defaults: &str) -> Rc<Style> {
        let defaults = sheet::declarations(defaults);
        let weakest = defaults.iter().map(|it| Candidate { name: &it.name, value: &it.value, dialect: Dialect::Html });
        self.style(element, parent, weakest.collect(), Dialect::Html)
    }

    fn style(&self, element: Node, parent: &Rc<Style>, weakest: Vec<Candidate>, dialect: Dialect) -> Rc<Style> {
        let inline = element.attribute("style").map(sheet::declarations).unwrap_or_default();
        let mut candidates: Vec<Candidate> = weakest;
        let declarations = self.declarations(element, &inline).into_iter();
        candidates.extend(declarations.map(|it| Candidate { name: &it.name, value: &it.value, dialect }));

        let mut style = Style::inheriting(parent);
        let declared: HashMap<&str, &str> =
            candidates.iter().filter(|it| it.name.starts_with("--")).map(|it| (it.name, it.value)).collect();
        if !declared.is_empty() {
            style.variables = Variables::declare(&parent.variables, &declared);
        }
        let stage = |it: &Candidate| DECIDED_FIRST.iter().take_while(|names| !names.contains(&it.name)).count();
        candidates.sort_by_key(stage);
        for candidates in candidates.chunk_by(|one, next| stage(one) == stage(next)) {
            for &candidate in candidates {
                apply(candidate, &mut style);
            }
            derive_measures(&mut style, parent);
        }
        if element.parent_element().is_none() {
            style.root_font_size = style.font_size;
        }
        Rc::new(style)
    }

    /// Those of the rules that match and of the `style` attribute, from the weakest to the strongest.
    fn declarations<'a>(&'a self, element: Node, inline: &'a [Declaration]) -> Vec<&'a Declaration> {
        let by_id = element.attribute("id").and_then(|id| self.by_id.get(id));
        let classes = element.attribute("class").unwrap_or_default().split_ascii_whitespace();
        let by_class = classes.filter_map(|class| self.by_class.get(class));
        let by_name = self.by_name.get(element.tag_name().name());
        let places = by_id.into_iter().chain(by_class).chain(by_name).flatten().chain(&self.universal);

        let mut ranked = Vec::new();
        for &place in places {
            let rule = &self.sheet.rules[place];
            if rule.selector.matches(element) {
                ranked.extend(rule.declarations.iter().map(|it| {
                    // `!important` reverses the order of the layers.
                    let layer = if it.important { NO_LAYER - rule.layer } else { rule.layer };
                    ((it.important, false, layer, rule.selector.specificity, place), it)
                }));
            }
        }
        ranked.extend(inline.iter().map(|it| ((it.important, true, NO_LAYER, [0; 3], 0), it)));
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, declaration)| declaration).collect()
    }
}

/// Whether a declaration would count, for `@supports`.
pub(super) fn is_understood(declaration: &Declaration) -> bool {
    let Declaration { name, value, .. } = declaration;
    let candidate = Candidate { name, value, dialect: Dialect::SvgStyle };
    name.starts_with("--") || !settings(candidate, &Style::default()).is_empty()
}

fn apply(candidate: Candidate, style: &mut Style) {
    for (property, value) in settings(candidate, style) {
        style.values.retain(|(other, _)| !std::ptr::eq(*other, property));
        style.values.extend(value.map(|value| (property, value)));
    }
}

/// The properties that a declaration sets, and to what; `None` is as if nothing had set it.
/// One that is not understood sets none, so the one before it stands.
fn settings(candidate: Candidate, style: &Style) -> Vec<(&'static Property, Option<String>)> {
    let shorthand = Shorthand::named(candidate.name);
    let targets: Vec<&Property> = match &shorthand {
        Some(shorthand) => shorthand.longhands.iter().filter_map(|name| properties::named(name)).collect(),
        None => properties::named(candidate.name).into_iter().collect(),
    };
    if targets.is_empty() {
        return Vec::new();
    }
    let text = super::syntax::without_comments(candidate.value);
    let has_variables = variables::occur_in(&text);
    let text = if has_variables { style.variables.substitute(&text).map(Cow::Owned) } else { Some(text) };
    let values = text.and_then(|text| check(text.trim(), &targets, shorthand.as_ref(), candidate.dialect, style));
    match values {
        Some(values) => targets.into_iter().zip(values).collect(),
        // A browser has chosen this declaration before it looks at the variables, so the one before it is lost.
        None if has_variables => targets.into_iter().map(|property| (property, None)).collect(),
        None => Vec::new(),
    }
}

/// A value for each of `targets`.
fn check(
    text: &str,
    targets: &[&Property],
    shorthand: Option<&Shorthand>,
    dialect: Dialect,
    style: &Style,
) -> Option<Vec<Option<String>>> {
    if let Some(keyword) = properties::keyword(text, "inherit initial unset revert revert-layer") {
        let value = |property: &&Property| match (keyword.as_str(), property.inherited) {
            ("inherit", false) => Some(INHERIT.to_owned()),
            ("initial", true) => Some(property.initial.to_owned()),
            _ => None,
        };
        return Some(targets.iter().map(value).collect());
    }
    let text = properties::work_out_functions(text, style, 0).filter(|text| !text.is_empty())?;
    let texts = match shorthand {
        Some(shorthand) => shorthand.values(&text)?,
        None => vec![text],
    };
    let value = |(property, text): (&&Property, String)| {
        let value = property.check(&text, dialect, style)?;
        let is_inherited_colour = property.name == "color" && value == "currentColor";
        Some((!is_inherited_colour).then_some(value))
    };
    targets.iter().zip(texts).map(value).collect()
}

/// Works out the colour scheme and the font's size and weight from the values that `style` has so far.
fn derive_measures(style: &mut Style, parent: &Style) {
    for (property, value) in &style.values {
        match property.name {
            "color-scheme" => {
                let allows = |scheme| value.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(scheme));
                style.dark = allows("dark") && !allows("light");
            }
            "font-size" => {
                let Some(size) = calc::quantity(value, parent) else { continue };
                let is_relative = size.unit == Unit::Percent;
                style.font_size = if is_relative { size.number / 100.0 * parent.font_size } else { size.number };
            }
            "font-weight" => {
                style.font_weight = match (value.as_str(), parent.font_weight) {
                    ("bolder", ..350) | ("lighter", 550..750) => 400,
                    ("bold", _) | ("bolder", 350..550) | ("lighter", 750..) => 700,
                    ("bolder", _) => 900,
                    ("lighter", _) => 100,
                    (number, _) => number.parse::<f32>().map_or(400, |weight| weight as u16),
                };
            }
            _ => {}
        }
    }
}
