//! The content of some lines before it is broken into them: its characters, measured, and where it may break.

use std::rc::Rc;

use resvg::usvg::FontKey;
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::char::is_combining_mark;

use super::block::edge_width;
use super::boxes::Block;
use super::fonts::{Choice, Fonts, Metrics};
use crate::css::Style;
use crate::text::Synthesis;

/// An inline element, or the block that holds them.
pub(super) struct Span {
    pub style: Rc<Style>,
    pub parent: Option<Rc<Span>>,
    font: Rc<Choice>,
    pub metrics: Metrics,
    /// How far its baseline is above that of the line.
    pub raised: f32,
    /// The room that it and the spans around it need above and below the line's baseline.
    pub extent: [f32; 2],
    /// Its `text-decoration`, with that of the elements around it.
    pub lines: String,
}

impl Span {
    pub fn root(style: Rc<Style>, lines: &str, fonts: &Fonts) -> Rc<Self> {
        Rc::new(Self::new(style, 0.0, lines, fonts))
    }

    pub fn child(parent: &Rc<Self>, style: Rc<Style>, fonts: &Fonts) -> Rc<Self> {
        let raised = match style.get("vertical-align") {
            "sub" => -(parent.style.font_size / 5.0 + 1.0),
            "super" => parent.style.font_size / 3.0 + 1.0,
            _ => style.length("vertical-align", style.line_height()).unwrap_or(0.0),
        };
        let span = Self::new(style, parent.raised + raised, &parent.lines, fonts);
        let extent = [0, 1].map(|side| span.extent[side].max(parent.extent[side]));
        Rc::new(Self { parent: Some(parent.clone()), extent, ..span })
    }

    fn new(style: Rc<Style>, raised: f32, lines: &str, fonts: &Fonts) -> Self {
        let font = fonts.choose(&style);
        let metrics = fonts.metrics(&font, style.font_size);
        let Metrics { ascent, descent, line_gap } = metrics;
        let height = style.line_height().unwrap_or(ascent + descent + line_gap);
        let above = ascent + ((height - ascent - descent) / 2.0).floor();
        let lines = match style.get("text-decoration") {
            "none" => lines.to_owned(),
            own => format!("{own} {lines}"),
        };
        Self { style, parent: None, font, metrics, raised, extent: [above + raised, height - above - raised], lines }
    }

    pub fn wraps(&self) -> bool {
        !matches!(self.style.get("white-space"), "nowrap" | "pre")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Character(char),
    /// A space that is dropped at the end of a line, and after another.
    Space,
    Break,
    /// The margin, border or padding at one end of a span.
    Gap,
    /// One of the paragraph's blocks.
    Block(usize),
}

impl Kind {
    /// What stands for it when directions and breaks are found.
    pub fn character(self) -> Option<char> {
        match self {
            Self::Character(character) => Some(character),
            Self::Space => Some(' '),
            Self::Break => Some('\u{2028}'),
            Self::Gap => None,
            Self::Block(_) => Some('\u{fffc}'),
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Character(_) | Self::Space)
    }
}

pub(super) struct Item {
    pub kind: Kind,
    pub span: Rc<Span>,
    /// That of a block depends on the room, and is not kept here.
    pub width: f32,
    face: Option<FontKey>,
    pub synthesis: Synthesis,
    pub level: Level,
    pub may_start_line: bool,
}

impl Item {
    /// Whether the two are shaped and drawn together.
    pub fn joins(&self, next: &Self) -> bool {
        let is_alike = Rc::ptr_eq(&self.span, &next.span) && self.face == next.face && self.level == next.level;
        is_alike && self.kind.is_text() && next.kind.is_text()
    }
}

pub(super) struct Paragraph {
    pub root: Rc<Span>,
    pub items: Vec<Item>,
    /// Inline blocks and pictures.
    pub blocks: Vec<Block>,
}

impl Paragraph {
    pub fn new(root: Rc<Span>) -> Self {
        Self { root, items: Vec::new(), blocks: Vec::new() }
    }

    pub fn is_blank(&self) -> bool {
        self.items.iter().all(|item| item.kind == Kind::Gap)
    }

    fn push(&mut self, kind: Kind, span: &Rc<Span>, width: f32) {
        self.items.push(Item {
            kind,
            span: span.clone(),
            width,
            face: None,
            synthesis: Synthesis::default(),
            level: Level::ltr(),
            may_start_line: false,
        });
    }

    pub fn push_text(&mut self, text: &str, span: &Rc<Span>) {
        let text = match span.style.get("text-transform") {
            "uppercase" => text.to_uppercase(),
            "lowercase" => text.to_lowercase(),
            _ => text.to_owned(),
        };
        let white_space = span.style.get("white-space");
        let keeps_breaks = !matches!(white_space, "normal" | "nowrap");
        let keeps_spaces = keeps_breaks && white_space != "pre-line";
        for character in text.chars() {
            match character {
                '\n' if keeps_breaks => self.push_break(span),
                '\t' if keeps_spaces => self.push_tab(span),
                ' ' | '\t' | '\n' | '\r' if !keeps_spaces => {
                    let last = self.items.iter().map(|item| item.kind).rfind(|&kind| kind != Kind::Gap);
                    if !matches!(last, None | Some(Kind::Space | Kind::Break)) {
                        self.push(Kind::Space, span, 0.0);
                    }
                }
                // A soft hyphen shows only at a break, and none is made at one.
                _ if character.is_control() || character == '\u{ad}' => {}
                _ => self.push(Kind::Character(character), span, 0.0),
            }
        }
    }

    fn push_tab(&mut self, span: &Rc<Span>) {
        let column = self.items.iter().rev().take_while(|item| item.kind != Kind::Break).count();
        for _ in column % 8..8 {
            self.push(Kind::Character(' '), span, 0.0);
        }
    }

    pub fn push_break(&mut self, span: &Rc<Span>) {
        self.push(Kind::Break, span, 0.0);
    }

    pub fn push_block(&mut self, block: Block, span: &Rc<Span>) {
        self.push(Kind::Block(self.blocks.len()), span, 0.0);
        self.blocks.push(block);
    }

    /// Adds the room at the `left` or `right` end of a span. Its margin belongs to the span around it.
    pub fn push_edge(&mut self, span: &Rc<Span>, side: &str) {
        let margin = span.style.length(&format!("margin-{side}"), None).unwrap_or(0.0);
        let mut gaps = [(span.parent.as_ref().unwrap_or(span), margin), (span, edge_width(&span.style, side, None))];
        if side == "right" {
            gaps.reverse();
        }
        for (span, width) in gaps.into_iter().filter(|&(_, width)| width != 0.0) {
            self.push(Kind::Gap, span, width);
        }
    }

    /// Measures the text, once it is all there.
    pub fn shape(&mut self, fonts: &Fonts) {
        self.find_directions_and_breaks();
        let mut face = None;
        for item in &mut self.items {
            let Some(character) = item.kind.character().filter(|_| item.kind.is_text()) else { continue };
            let modifies_last = is_combining_mark(character) || matches!(character, '\u{200b}'..='\u{200f}');
            if !modifies_last || face.is_none() {
                face = fonts.face_for(&item.span.font, character);
            }
            item.face = face;
        }
        for run in self.items.chunk_by_mut(Item::joins).filter(|run| run[0].kind.is_text()) {
            let text: String = run.iter().filter_map(|item| item.kind.character()).collect();
            let span = run[0].span.clone();
            let spacing = |name| span.style.length(name, None).unwrap_or(0.0);
            let (letter_spacing, word_spacing) = (spacing("letter-spacing"), spacing("word-spacing"));
            let synthesis = fonts.synthesis(&span.font, run[0].face);
            run.iter_mut().for_each(|item| item.synthesis = synthesis);
            let advances = fonts.advances(&span.font, run[0].face, &text, run[0].level.is_rtl());
            for (item, advance) in run.iter_mut().zip(advances).filter(|&(_, advance)| advance != 0.0) {
                let after_word = if item.kind.character() == Some(' ') { word_spacing } else { 0.0 };
                item.width = advance * span.style.font_size + letter_spacing + after_word;
            }
        }
    }

    fn find_directions_and_breaks(&mut self) {
        let text: String = self.items.iter().filter_map(|item| item.kind.character()).collect();
        let base = if self.root.style.get("direction") == "rtl" { Level::rtl() } else { Level::ltr() };
        let levels = ParagraphBidiInfo::new(&text, Some(base)).levels;
        let mut breaks = unicode_linebreak::linebreaks(&text).map(|(at, _)| at).peekable();
        let (mut at, mut wraps) = (0, false);
        for item in &mut self.items {
            item.level = levels.get(at).copied().unwrap_or(base);
            let Some(character) = item.kind.character() else { continue };
            // Unicode allows a break after a slash, but Chromium keeps `and/or` together.
            let follows_slash = text[..at].ends_with('/') && character.is_ascii();
            let is_allowed = breaks.next_if_eq(&at).is_some() && !follows_slash;
            let breaks_words = item.span.style.get("word-break") == "break-all" && character.is_alphanumeric();
            item.may_start_line = wraps && (is_allowed || breaks_words);
            wraps = item.span.wraps();
            at += character.len_utf8();
        }
    }
}
