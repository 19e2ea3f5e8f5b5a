//! EPUB: chapters of XHTML, in the order of the book's spine.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};

use base64::prelude::{BASE64_STANDARD, Engine};
use glovebox_common::markup::{self, Attributes, Step};
use glovebox_media::{ActiveContent, Format};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;
use percent_encoding::percent_decode_str;

use crate::package::Package;
use crate::{Document, links};

const NOT_SHOWN: &[&str] = &["head", "script", "style", "template"];
/// Each starts and ends a line.
const BLOCKS: &[&str] = &[
    "address",
    "article",
    "aside",
    "blockquote",
    "br",
    "caption",
    "dd",
    "div",
    "dl",
    "dt",
    "figcaption",
    "figure",
    "footer",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "header",
    "hr",
    "li",
    "nav",
    "ol",
    "p",
    "pre",
    "section",
    "table",
    "tr",
    "ul",
];
const INLINE: &[&str] = &["b", "cite", "code", "em", "i", "s", "small", "strong", "sub", "sup", "td", "th", "u"];

struct Book {
    /// Its package document.
    description: Vec<u8>,
    /// The names of the parts in reading order.
    chapters: Vec<String>,
}

impl Book {
    fn open(package: &mut Package<impl Read + Seek>) -> Result<Self, Failure> {
        let mut root = None;
        markup::walk(&package.required("META-INF/container.xml")?, |step| {
            if let (Step::Open("rootfile", attributes), None) = (step, &root) {
                root = attributes.get("full-path");
            }
        })?;
        let root = root.ok_or_else(|| Failure::corrupt("the book names no package document"))?;
        let description = package.required(&root)?;
        let (mut items, mut spine) = (HashMap::new(), Vec::new());
        markup::walk(&description, |step| match step {
            Step::Open("item", attributes) => items.extend(attributes.get("id").zip(attributes.get("href"))),
            Step::Open("itemref", attributes) => spine.extend(attributes.get("idref")),
            _ => {}
        })?;
        let chapters: Vec<_> = spine.iter().filter_map(|id| items.get(id)).map(|href| resolve(&root, href)).collect();

        // Fonts are listed there too, when they are only scrambled.
        let mut encrypted = HashSet::new();
        markup::walk(&package.optional("META-INF/encryption.xml")?.unwrap_or_default(), |step| {
            if let Step::Open("CipherReference", attributes) = step {
                encrypted.extend(attributes.get("URI").map(|href| resolve("", &href)));
            }
        })?;
        if chapters.iter().any(|chapter| encrypted.contains(chapter)) {
            return Err(crate::encrypted());
        }
        Ok(Self { description, chapters })
    }
}

/// The name of the part that `href` leads to from the part `base`.
fn resolve(base: &str, href: &str) -> String {
    let href = percent_decode_str(href.split('#').next().unwrap_or_default()).decode_utf8_lossy();
    let mut path: Vec<_> = base.split('/').collect();
    path.pop();
    for name in href.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = path.pop(),
            _ => path.push(name),
        }
    }
    path.join("/")
}

/// Walks through what a chapter shows.
fn walk_shown(chapter: &[u8], mut visit: impl FnMut(Step)) -> Result<(), Failure> {
    let mut unseen: Option<String> = None;
    markup::walk(chapter, |step| match (step, &unseen) {
        (Step::Close(name), Some(open)) if name == open => unseen = None,
        (_, Some(_)) => {}
        (Step::Open(name, _), None) if NOT_SHOWN.contains(&name) => unseen = Some(name.to_owned()),
        (step, None) => visit(step),
    })
}

pub(crate) fn read(mut package: Package<Reader>) -> Result<Document, Failure> {
    let Book { description, chapters } = Book::open(&mut package)?;
    let mut document = Document::new(Format::Epub);
    document.credit(markup::first_text(&description, &["title"]), markup::first_text(&description, &["creator"]));
    for name in chapters {
        let chapter = package.required(&name)?;
        markup::walk(&chapter, |step| {
            let Step::Open(name, attributes) = step else { return };
            let mut addresses = ["href", "src"].into_iter().filter_map(|key| attributes.get(key));
            document.note_if(name == "script", ActiveContent::Macros);
            document.note_if(matches!(name, "object" | "embed" | "iframe"), ActiveContent::EmbeddedObjects);
            document.note_if(addresses.any(|address| links::is_outside(&address)), ActiveContent::Links);
        })?;
        document.parts.push(text(&chapter)?);
    }
    Ok(document)
}

fn text(chapter: &[u8]) -> Result<String, Failure> {
    let (mut text, mut keeps_lines, mut is_in_cell) = (String::new(), false, false);
    walk_shown(chapter, |step| match step {
        Step::Open("td" | "th", _) => is_in_cell = true,
        Step::Close("td" | "th") => {
            is_in_cell = false;
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\t');
        }
        Step::Open(name, _) | Step::Close(name) if BLOCKS.contains(&name) => {
            keeps_lines ^= name == "pre";
            push_collapsed(&mut text, " ");
            text.extend((!is_in_cell).then_some('\n'));
        }
        Step::Text(more) if keeps_lines => text.push_str(more),
        Step::Text(more) => push_collapsed(&mut text, more),
        _ => {}
    })?;
    Ok(text)
}

/// As in HTML, any run of white space is one space.
fn push_collapsed(text: &mut String, more: &str) {
    for c in more.chars() {
        if !c.is_ascii_whitespace() {
            text.push(c);
        } else if text.ends_with(|last: char| !last.is_ascii_whitespace()) {
            text.push(' ');
        }
    }
}

/// The whole book as one page of plain HTML, since LibreOffice does not read EPUB. It keeps the structure and
/// the pictures, and no style sheet, script or address.
pub fn epub_as_html(file: impl Read + Seek) -> Result<String, Failure> {
    let mut package = Package::open_within(file, u64::MAX)?;
    let mut html = String::from("<html><head><meta charset=\"utf-8\"></head><body>");
    for (index, name) in Book::open(&mut package)?.chapters.iter().enumerate() {
        if index > 0 {
            html.push_str("<p style=\"page-break-before: always\"></p>");
        }
        let is_kept = |tag: &str| BLOCKS.contains(&tag) || INLINE.contains(&tag);
        walk_shown(&package.required(name)?, |step| match step {
            Step::Open("img" | "image", attributes) => html.extend(picture(&mut package, name, attributes)),
            Step::Open(tag, attributes) if is_kept(tag) => {
                let span = |key| attributes.number(key).map(|count| format!(" {key}=\"{count}\"")).unwrap_or_default();
                html.push_str(&format!("<{}{}{}>", older(tag), span("colspan"), span("rowspan")));
            }
            Step::Close(tag) if is_kept(tag) && tag != "br" => html.push_str(&format!("</{}>", older(tag))),
            Step::Text(text) => html.push_str(&html_escape::encode_text(text)),
            _ => {}
        })?;
    }
    Ok(html + "</body></html>")
}

/// LibreOffice knows none of HTML5's sections.
fn older(tag: &str) -> &str {
    match tag {
        "article" | "aside" | "figcaption" | "figure" | "footer" | "header" | "nav" | "section" => "div",
        _ => tag,
    }
}

fn picture(package: &mut Package<impl Read + Seek>, chapter: &str, attributes: &Attributes) -> Option<String> {
    let address = attributes.get("src").or_else(|| attributes.get("href"))?;
    let bytes = package.optional(&resolve(chapter, &address)).ok()??;
    // LibreOffice finds the real format from the bytes.
    Some(format!("<img src=\"data:image/png;base64,{}\">", BASE64_STANDARD.encode(bytes)))
}
