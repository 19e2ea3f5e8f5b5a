//! Rewrites a document as SVG that resvg draws as a browser would draw the original.
//!
//! Each element gets the outcome of the cascade as attributes, and HTML becomes text and shapes.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;
use std::str::FromStr;

use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::Failure;
use resvg::usvg::roxmltree::{Attribute, Document, Error, NS_XML_URI, Node, NodeId};

use super::css::{Cascade, Role, SVG, Style, XHTML, has_geometry, is_svg, presentation_property};
use super::depth;
use super::html::Labels;
use super::markup::{self, Escaped, XLINK};

/// As many as resvg takes.
const MAX_ELEMENTS: u32 = 1_000_000;

/// Elements that draw nothing, or whose work is done here.
const LEFT_OUT: [&str; 3] = ["style", "script", "metadata"];

pub(super) fn simplify(
    cx: &Context,
    document: &Document,
    cascade: &Cascade,
    labels: &Labels,
    viewport: [f32; 2],
) -> Result<String, Failure> {
    let source = document.input_text();
    // Without these, what a `<use>` shows is the same wherever it is used.
    let has_variables = source.contains("var(") || source.contains("light-dark(");
    let by_id = if has_variables { markup::elements_by_id(document) } else { HashMap::new() };
    let out = String::with_capacity(source.len());
    let mut writer =
        Writer { cx, cascade, labels, out, elements: 0, by_id, copy_numbers: HashMap::new(), copies: Vec::new() };
    writer.element(
        document.root_element(),
        &cascade.initial_style(),
        Place { viewport, depth: 0, is_copy: false },
        None,
    )?;
    Ok(writer.out)
}

struct Writer<'a, 'input> {
    cx: &'a Context,
    cascade: &'a Cascade,
    labels: &'a Labels<'a>,
    out: String,
    elements: u32,
    /// The elements that a `<use>` needs its own copy of.
    by_id: HashMap<&'a str, Node<'a, 'input>>,
    /// The place in `copies` of the copy of an element for a scope of variables.
    copy_numbers: HashMap<(NodeId, (usize, bool)), usize>,
    /// Each with the style of its first `<use>`, whose variables it inherits.
    copies: Vec<(Node<'a, 'input>, Rc<Style>)>,
}

#[derive(Clone, Copy)]
struct Place {
    /// What percentages are of.
    viewport: [f32; 2],
    depth: u32,
    /// A copy has no ids of its own, so that references keep to the original.
    is_copy: bool,
}

impl<'a, 'input> Writer<'a, 'input> {
    fn element(
        &mut self,
        node: Node<'a, 'input>,
        parent: &Rc<Style>,
        place: Place,
        id: Option<&str>,
    ) -> Result<(), Failure> {
        self.elements += 1;
        if place.depth > depth::MAX || self.elements > MAX_ELEMENTS {
            return Err(markup::failure(&Error::NodesLimitReached));
        }
        let style = self.cascade.svg_style(node, parent);
        let is_html = node.tag_name().name() == "foreignObject";
        let tag = if is_html { "g" } else { node.tag_name().name() };
        write!(self.out, "<{tag}")?;
        if place.depth == 0 {
            write!(self.out, " xmlns='{SVG}'")?;
        }
        if let Some(id) = id.or(node.attribute("id").filter(|_| !place.is_copy)) {
            write!(self.out, " id='{}'", Escaped(id))?;
        }
        self.attributes(node, &style)?;
        self.properties(node, &style)?;
        self.out.push('>');

        let inside = Place { viewport: viewport_within(node, place.viewport), depth: place.depth + 1, ..place };
        if !is_html {
            self.children(node, &style, inside)?;
        } else if has_extensions(node) && style.get("display") != "none" {
            self.out += &self.labels.draw(node, &style, place.viewport)?;
        }
        if place.depth == 0 {
            self.write_copies(inside)?;
        }
        Ok(write!(self.out, "</{tag}>")?)
    }

    fn children(&mut self, node: Node<'a, 'input>, style: &Rc<Style>, place: Place) -> Result<(), Failure> {
        for child in node.children() {
            if child.is_text() {
                write!(self.out, "{}", Escaped(child.text().unwrap_or_default()))?;
            } else if is_svg(child) && !LEFT_OUT.contains(&child.tag_name().name()) {
                self.element(child, style, place, None)?;
            }
        }
        Ok(())
    }

    /// Those that are no properties.
    fn attributes(&mut self, node: Node<'a, 'input>, style: &Rc<Style>) -> Result<(), Failure> {
        for attribute in node.attributes().filter(|attribute| presentation_property(node, attribute).is_none()) {
            let prefix = match (attribute.namespace(), attribute.name()) {
                // Browsers take `requiredFeatures` to be met, whatever it lists.
                (None, "id" | "class" | "style" | "href" | "requiredFeatures") => continue,
                (None, "requiredExtensions") if has_extensions(node) => continue,
                (None, _) => "",
                (Some(NS_XML_URI), _) => "xml:",
                (Some(_), _) => continue,
            };
            write!(self.out, " {prefix}{}='{}'", attribute.name(), Escaped(attribute.value()))?;
        }
        let href_in =
            |namespace| node.attributes().find(|it: &Attribute| it.name() == "href" && it.namespace() == namespace);
        let Some(href) = href_in(None).or(href_in(Some(XLINK))) else { return Ok(()) };
        let used = href.value().trim().strip_prefix('#').filter(|_| node.tag_name().name() == "use");
        let original = used.and_then(|id| self.by_id.get(id).copied());
        match original.filter(|&original| is_svg(original) && !node.ancestors().any(|it| it == original)) {
            Some(original) => {
                let number = *self.copy_numbers.entry((original.id(), style.scope())).or_insert(self.copies.len());
                if number == self.copies.len() {
                    self.copies.push((original, style.clone()));
                }
                Ok(write!(self.out, " href='#{}'", copy_id(number))?)
            }
            None => Ok(write!(self.out, " href='{}'", Escaped(href.value()))?),
        }
    }

    fn properties(&mut self, node: Node, style: &Style) -> Result<(), Failure> {
        let mut inline = String::new();
        for (property, value) in style.values() {
            let (name, escaped) = (property.name, Escaped(value));
            // resvg takes the newer values of `image-rendering` only from a style.
            match if name == "image-rendering" { Role::StyleOnly } else { property.role } {
                Role::Presentation if name == "transform" && turns_about_own_box(style, value) => {
                    self.cx.warn(WarningKind::NotDrawn, "a transform about an element's own box is left out");
                }
                Role::Presentation => write!(self.out, " {name}='{escaped}'")?,
                Role::Geometry if has_geometry(node) && value != "auto" => write!(self.out, " {name}='{escaped}'")?,
                Role::StyleOnly => write!(inline, "{name}:{escaped};")?,
                Role::Geometry | Role::Internal => {}
            }
        }
        if !inline.is_empty() {
            write!(self.out, " style='{inline}'")?;
        }
        Ok(())
    }

    /// A copy may ask for further ones.
    fn write_copies(&mut self, place: Place) -> Result<(), Failure> {
        self.out += "<defs>";
        let mut number = 0;
        while let Some((original, style)) = self.copies.get(number).cloned() {
            self.element(original, &style, Place { is_copy: true, ..place }, Some(&copy_id(number)))?;
            number += 1;
        }
        self.out += "</defs>";
        Ok(())
    }
}

/// Whether the extensions that an element requires are there. HTML is the only one.
fn has_extensions(node: Node) -> bool {
    node.attribute("requiredExtensions").is_none_or(|extensions| extensions.trim() == XHTML)
}

fn copy_id(number: usize) -> String {
    format!("glovebox-copy-{number}")
}

/// resvg would turn or scale it about the viewport instead, and so move it away.
fn turns_about_own_box(style: &Style, transform: &str) -> bool {
    let only_moves =
        || svgtypes::Transform::from_str(transform).is_ok_and(|it| [it.a, it.b, it.c, it.d] == [1.0, 0.0, 0.0, 1.0]);
    style.get("transform-box") != "view-box" && !only_moves()
}

fn viewport_within(node: Node, outer: [f32; 2]) -> [f32; 2] {
    if !matches!(node.tag_name().name(), "svg" | "symbol") {
        return outer;
    }
    if let Some(view_box) = node.attribute("viewBox").and_then(|text| svgtypes::ViewBox::from_str(text).ok()) {
        return [view_box.w as f32, view_box.h as f32];
    }
    let pixels = |name| node.attribute(name)?.trim_end_matches("px").parse().ok();
    [pixels("width").unwrap_or(outer[0]), pixels("height").unwrap_or(outer[1])]
}
