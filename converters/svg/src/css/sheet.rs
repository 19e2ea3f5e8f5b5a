//! Reads style sheets and `style` attributes into rules and declarations.

use std::rc::Rc;

use super::selector::{self, Selector};
use super::{MAX_NESTING, conditions, syntax};

/// A name, in lower case unless it is a variable's, and a value that has not been checked.
pub struct Declaration {
    pub name: String,
    pub value: String,
    pub important: bool,
}

pub(super) struct Rule {
    pub selector: Selector,
    pub declarations: Rc<[Declaration]>,
    /// The place of its `@layer` among the layers, or [`NO_LAYER`].
    pub layer: u32,
}

pub(super) const NO_LAYER: u32 = u32::MAX;

/// The rules of all a document's sheets, in order, less those whose conditions do not hold.
#[derive(Default)]
pub(super) struct Sheet {
    pub rules: Vec<Rule>,
    pub font_faces: Vec<Vec<Declaration>>,
    layers: Vec<String>,
}

/// What the rules around a block say about it.
#[derive(Clone, Copy)]
struct Enclosure<'a> {
    viewport: [f32; 2],
    selectors: Option<&'a Rc<[Selector]>>,
    layer: u32,
    depth: u32,
}

impl Sheet {
    pub fn add(&mut self, text: &str, viewport: [f32; 2]) {
        let text = syntax::without_comments(text);
        self.add_block(&text, Enclosure { viewport, selectors: None, layer: NO_LAYER, depth: 0 });
    }

    fn add_block(&mut self, text: &str, around: Enclosure) {
        if around.depth > MAX_NESTING {
            return;
        }
        let inside = Enclosure { depth: around.depth + 1, ..around };
        let mut declarations = Vec::new();
        for (head, block) in statements(text) {
            // Old files hide their sheets from older browsers in a comment of HTML.
            let head = head.trim_start_matches("<!--").trim_start_matches("-->").trim_start();
            match (head.strip_prefix('@'), block) {
                (None, None) => declarations.extend(declaration(head)),
                (None, Some(block)) => {
                    self.add_rules(std::mem::take(&mut declarations), around);
                    if let Some(selectors) = selector::parse(head, around.selectors) {
                        self.add_block(block, Enclosure { selectors: Some(&selectors), ..inside });
                    }
                }
                (Some(head), _) => {
                    self.add_rules(std::mem::take(&mut declarations), around);
                    self.add_at_rule(head, block.unwrap_or_default(), inside);
                }
            }
        }
        self.add_rules(declarations, around);
    }

    fn add_rules(&mut self, declarations: Vec<Declaration>, around: Enclosure) {
        let Some(selectors) = around.selectors.filter(|_| !declarations.is_empty()) else { return };
        let declarations: Rc<[_]> = declarations.into();
        for selector in selectors.iter().cloned() {
            self.rules.push(Rule { selector, declarations: declarations.clone(), layer: around.layer });
        }
    }

    fn add_at_rule(&mut self, head: &str, block: &str, inside: Enclosure) {
        let (name, prelude) = head.split_at(head.find(|c| !syntax::is_in_name(c)).unwrap_or(head.len()));
        match name.to_ascii_lowercase().as_str() {
            "font-face" => self.font_faces.push(declarations(block)),
            "media" if conditions::media(prelude, inside.viewport) => self.add_block(block, inside),
            "supports" if conditions::supports(prelude) => self.add_block(block, inside),
            "layer" => {
                let mut layer = inside.layer;
                for name in syntax::items(prelude) {
                    layer = self.layer(name);
                }
                self.add_block(block, Enclosure { layer, ..inside });
            }
            _ => {}
        }
    }

    /// Layers rank in the order in which they are first named.
    fn layer(&mut self, name: &str) -> u32 {
        let known = self.layers.iter().position(|layer| layer == name && !name.is_empty());
        known.unwrap_or_else(|| {
            self.layers.push(name.to_owned());
            self.layers.len() - 1
        }) as u32
    }
}

/// Each statement's head, and its block unless a semicolon ends it.
fn statements(mut text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        let end = syntax::outer_bytes(text).find(|(_, byte)| matches!(byte, b';' | b'{'));
        let (head, block, rest) = match end {
            Some((at, b';')) => (&text[..at], None, &text[at + 1..]),
            Some((at, _)) => {
                let (block, rest) = syntax::bracketed(&text[at..]);
                (&text[..at], Some(block), rest)
            }
            None if text.is_empty() => return None,
            None => (text, None, ""),
        };
        text = rest;
        Some((head.trim(), block))
    })
}

/// The declarations of a `style` attribute or an `@font-face`.
pub(super) fn declarations(text: &str) -> Vec<Declaration> {
    let text = syntax::without_comments(text);
    statements(&text).filter(|(_, block)| block.is_none()).filter_map(|(head, _)| declaration(head)).collect()
}

pub(super) fn declaration(text: &str) -> Option<Declaration> {
    let (name, value) = syntax::split_once(text, b':')?;
    let name = if name.starts_with("--") { name.to_owned() } else { name.to_ascii_lowercase() };
    let (value, important) = match syntax::split_once(value, b'!') {
        Some((value, flag)) => (flag.eq_ignore_ascii_case("important").then_some(value)?, true),
        None => (value, false),
    };
    Some(Declaration { name, value: value.to_owned(), important })
}
