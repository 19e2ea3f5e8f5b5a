//! Parses an SVG's XML, mends its harmless faults, and says which parts of it will not be drawn.

use std::collections::HashMap;
use std::fmt;

use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::{Failure, clip};
use resvg::usvg::roxmltree::{Attribute, Document, Error, Node, ParsingOptions};

pub(super) const XLINK: &str = "http://www.w3.org/1999/xlink";

/// Each mend costs another parse.
const MAX_MENDS: usize = 8;

/// Parses `text` and hands the document to `then`. `text` is left mended.
pub(super) fn parse<T>(
    cx: &Context,
    text: &mut String,
    then: impl FnOnce(&Document) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut mends = 0;
    loop {
        let outside_entity = |_: Option<&str>, address: &str| {
            warn_of_outside(cx, address);
            Ok(Some(""))
        };
        let options = ParsingOptions { allow_dtd: true, entity_resolver: Some(&outside_entity), ..Default::default() };
        let error = match Document::parse_with_options(text, options) {
            Ok(document) if document.root_element().tag_name().name() == "svg" => return then(&document),
            Ok(_) => return Err(Failure::unsupported("this seems to be XML, but not SVG")),
            Err(error) => error,
        };
        match mend(text, &error) {
            Some(fault) if mends < MAX_MENDS => cx.warn(WarningKind::Repaired, &fault),
            _ => return Err(failure(&error)),
        }
        mends += 1;
    }
}

pub(super) fn failure(error: &Error) -> Failure {
    match error {
        Error::EntityReferenceLoop(_) => Failure::limit("the SVG's entities expand too far, or in a loop"),
        Error::NodesLimitReached => Failure::limit(format_args!(
            "the SVG expands to over a million elements, or nests them over {} deep",
            super::depth::MAX
        )),
        Error::AttributesLimitReached | Error::NamespacesLimitReached => {
            Failure::limit(format_args!("the SVG is too large: {error}"))
        }
        _ => Failure::corrupt(format_args!("the SVG is not well-formed: {error}")),
    }
}

/// Mends a fault that loses nothing, and names it.
fn mend(text: &mut String, error: &Error) -> Option<String> {
    // An SVG that was cut out of a web page leaves its prefixes undeclared.
    if let Error::UnknownNamespace(prefix, _) = error {
        let address = if prefix == "xlink" { XLINK.into() } else { format!("urn:{prefix}") };
        text.insert_str(text.find("<svg")? + "<svg".len(), &format!(" xmlns:{prefix}='{address}'"));
        return Some(format!("the SVG does not declare its prefix `{prefix}`"));
    }
    let end = Some(text.rfind("</svg>")? + "</svg>".len()).filter(|&end| !text[end..].trim_ascii().is_empty())?;
    text.truncate(end);
    Some("the SVG has stray bytes after its end".into())
}

pub(super) fn warn_of_outside(cx: &Context, address: &str) {
    let message = format!("the SVG refers to `{}`, and nothing outside the file is loaded", clip(address, 120));
    cx.warn(WarningKind::NotDrawn, &message);
}

/// Warns of each thing that the document takes from outside, or that only Inkscape can draw.
pub(super) fn warn_of_omissions(cx: &Context, document: &Document) {
    for node in document.descendants() {
        for address in addresses(node) {
            let is_data = address.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
            if !(address.is_empty() || address.starts_with('#') || is_data) {
                warn_of_outside(cx, address);
            }
        }
        if node.tag_name().name() == "flowRoot" && node.has_children() && !has_alternative(node) {
            cx.warn(WarningKind::NotDrawn, "the content of the SVG's <flowRoot> is not drawn");
        }
    }
}

fn has_alternative(node: Node) -> bool {
    node.parent().is_some_and(|parent| parent.tag_name().name() == "switch") && node.next_sibling_element().is_some()
}

/// Of elements with one id, the first.
pub(super) fn elements_by_id<'a, 'input>(document: &'a Document<'input>) -> HashMap<&'a str, Node<'a, 'input>> {
    let mut by_id = HashMap::new();
    for (id, node) in document.descendants().filter_map(|node| Some((node.attribute("id")?, node))) {
        by_id.entry(id).or_insert(node);
    }
    by_id
}

/// Text as it is written in an element, or in an attribute with single quotes.
pub(super) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut rest = self.0;
        while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'<' | b'>' | b'&' | b'\'' | b'\r')) {
            write!(out, "{}&#{};", &rest[..at], rest.as_bytes()[at])?;
            rest = &rest[at + 1..];
        }
        out.write_str(rest)
    }
}

/// What a node refers to for its looks. Links and scripts have no part in those.
pub(super) fn addresses<'a>(node: Node<'a, '_>) -> Vec<&'a str> {
    quoted_addresses(node).into_iter().map(|address| address.trim().trim_matches(['"', '\''])).collect()
}

fn quoted_addresses<'a>(node: Node<'a, '_>) -> Vec<&'a str> {
    if let Some(instruction) = node.pi().filter(|instruction| instruction.target == "xml-stylesheet") {
        let href = instruction.value.and_then(|value| value.split_once("href"));
        return href.and_then(|(_, rest)| rest.split(['"', '\'']).nth(1)).into_iter().collect();
    }
    if node.is_text() && node.parent().is_some_and(|parent| parent.tag_name().name() == "style") {
        let sheet = node.text().unwrap_or_default();
        let imports = sheet.split("@import").skip(1).filter_map(|rule| rule.split(';').next());
        return imports.filter(|rule| !rule.contains("url(")).chain(urls(sheet)).collect();
    }
    let is_link = matches!(node.tag_name().name(), "a" | "script");
    let of_attribute = |attribute: Attribute<'a, '_>| match attribute.name() {
        "href" if !is_link => vec![attribute.value()],
        "style" | "fill" | "stroke" | "filter" | "mask" | "clip-path" => urls(attribute.value()).collect(),
        name if name.starts_with("marker") => urls(attribute.value()).collect(),
        _ => Vec::new(),
    };
    node.attributes().flat_map(of_attribute).collect()
}

fn urls(css: &str) -> impl Iterator<Item = &str> {
    css.split("url(").skip(1).filter_map(|rest| rest.split(')').next())
}
