//! Turns elements of HTML into a tree of blocks, whose leaves are paragraphs.

use std::cell::OnceCell;
use std::rc::Rc;

use glovebox_media::WarningKind;
use glovebox_protocol::{Failure, clip};
use resvg::usvg::roxmltree::Node;

use super::paragraph::{Paragraph, Span};
use super::{Labels, defaults};
use crate::css::{Style, is_html};
use crate::markup;

/// Elements within elements in one label. Layout takes much more stack for each than SVG does.
const MAX_DEPTH: u32 = 128;

/// Elements whose looks are not their content's.
const UNDRAWN: &[&str] =
    &["audio", "canvas", "embed", "iframe", "input", "meter", "object", "progress", "select", "video"];

pub(super) struct Block {
    pub style: Rc<Style>,
    pub content: Content,
    /// For a list item: its number, and the text style of its marker.
    pub marker: Option<(i32, Rc<Span>)>,
    /// For a cell: how many columns and rows it covers.
    pub spans: [usize; 2],
    /// The least and the greatest width that its content can use, once they have been measured.
    pub widths: OnceCell<[f32; 2]>,
}

pub(super) enum Content {
    Blocks(Vec<Block>),
    Lines(Paragraph),
    Picture { address: String, size: [f32; 2] },
}

impl Block {
    fn new(style: Rc<Style>, content: Content) -> Self {
        Self { style, content, marker: None, spans: [1, 1], widths: OnceCell::new() }
    }

    pub fn display(&self) -> &str {
        self.style.get("display")
    }

    pub fn children(&self) -> &[Block] {
        match &self.content {
            Content::Blocks(children) => children,
            Content::Lines(_) | Content::Picture { .. } => &[],
        }
    }
}

/// The content of a `<foreignObject>`.
pub(super) fn build(labels: &Labels, object: Node, style: &Rc<Style>) -> Result<Block, Failure> {
    // Its own properties are applied by SVG.
    block(labels, object, Rc::new(Style::inheriting(style)), "", 0)
}

/// `lines` are the underlines and the like that the elements around this one ask for.
fn block(labels: &Labels, element: Node, style: Rc<Style>, lines: &str, depth: u32) -> Result<Block, Failure> {
    let span = Span::root(style.clone(), lines, &labels.fonts);
    let paragraph = Paragraph::new(span.clone());
    let mut flow = Flow { labels, root: span.clone(), blocks: Vec::new(), paragraph, number: 1 };
    flow.number = element.attribute("start").and_then(|start| start.parse().ok()).unwrap_or(1);
    flow.add_children(element, &span, depth)?;
    flow.end_paragraph();
    let count = |name| element.attribute(name).and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, 1000);
    let marker = (style.get("display") == "list-item").then_some((1, span));
    Ok(Block { marker, spans: [count("colspan"), count("rowspan")], ..Block::new(style, Content::Blocks(flow.blocks)) })
}

/// The children of one block, as they are gathered.
struct Flow<'a> {
    labels: &'a Labels<'a>,
    root: Rc<Span>,
    blocks: Vec<Block>,
    paragraph: Paragraph,
    /// That of the next list item.
    number: i32,
}

impl Flow<'_> {
    fn add_children(&mut self, parent: Node, span: &Rc<Span>, depth: u32) -> Result<(), Failure> {
        if depth > MAX_DEPTH {
            return Err(Failure::limit(format_args!("the HTML in the SVG nests its elements over {MAX_DEPTH} deep")));
        }
        for child in parent.children() {
            if is_html(child) {
                self.add_element(child, span, depth + 1)?;
            } else if child.is_text() {
                self.paragraph.push_text(child.text().unwrap_or_default(), span);
            } else if child.is_element() && child.tag_name().name() != "style" {
                self.warn_of_element(child);
            }
        }
        Ok(())
    }

    fn add_element(&mut self, element: Node, parent: &Rc<Span>, depth: u32) -> Result<(), Failure> {
        let style = self.labels.cascade.html_style(element, &parent.style, &defaults::of(element));
        let (tag, display) = (element.tag_name().name(), style.get("display"));
        if display == "none" {
            return Ok(());
        }
        self.warn_of_properties(&style);
        let is_flex_item = Rc::ptr_eq(parent, &self.root) && parent.style.get("display").ends_with("flex");
        let is_inline = (display.starts_with("inline") || display == "contents") && !is_flex_item;
        let block = match tag {
            "br" => {
                self.paragraph.push_break(parent);
                None
            }
            "img" => self.picture(element, &style),
            _ if UNDRAWN.contains(&tag) => {
                self.warn_of_element(element);
                None
            }
            _ if is_inline && matches!(display, "inline" | "contents") => {
                let span = Span::child(parent, style.clone(), &self.labels.fonts);
                self.paragraph.push_edge(&span, "left");
                self.add_children(element, &span, depth)?;
                self.paragraph.push_edge(&span, "right");
                None
            }
            _ => Some(block(self.labels, element, style.clone(), if is_inline { "" } else { &parent.lines }, depth)?),
        };
        match block {
            Some(block) if is_inline => self.paragraph.push_block(block, parent),
            Some(block) => self.add_block(block),
            None => {}
        }
        Ok(())
    }

    fn add_block(&mut self, mut block: Block) {
        self.end_paragraph();
        if let Some((number, _)) = &mut block.marker {
            *number = self.number;
            self.number = self.number.saturating_add(1);
        }
        self.blocks.push(block);
    }

    fn end_paragraph(&mut self) {
        let mut paragraph = std::mem::replace(&mut self.paragraph, Paragraph::new(self.root.clone()));
        if !paragraph.is_blank() {
            paragraph.shape(&self.labels.fonts);
            self.blocks.push(Block::new(Rc::new(Style::inheriting(&self.root.style)), Content::Lines(paragraph)));
        }
    }

    fn picture(&self, element: Node, style: &Rc<Style>) -> Option<Block> {
        let address = element.attribute("src")?;
        let Ok(url) = data_url::DataUrl::process(address) else {
            markup::warn_of_outside(self.labels.cx, address);
            return None;
        };
        let size = self.labels.pictures.open(url.decode_to_vec().ok()?.0.into())?.size;
        Some(Block::new(style.clone(), Content::Picture { address: address.to_owned(), size }))
    }

    fn warn_of_element(&self, element: Node) {
        let message = format!("a <{}> in the SVG's HTML is not drawn", clip(element.tag_name().name(), 40));
        self.labels.cx.warn(WarningKind::NotDrawn, &message);
    }

    fn warn_of_properties(&self, style: &Style) {
        for (property, value) in style.values() {
            let is_ignored = match property.name {
                "background-image" | "float" | "filter" | "clip-path" | "mask" => value != "none",
                "transform" => value != "scale(1)",
                "position" => matches!(value, "absolute" | "fixed"),
                "display" => value.ends_with("grid"),
                "writing-mode" => value != "horizontal-tb",
                _ => false,
            };
            if is_ignored {
                let message = format!("the SVG's HTML is drawn without its `{}: {}`", property.name, clip(value, 40));
                self.labels.cx.warn(WarningKind::NotDrawn, &message);
            }
        }
    }
}
