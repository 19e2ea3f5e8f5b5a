//! A page's words in reading order, from where its glyphs are drawn.
//!
//! Glyphs are sorted by their direction, and each direction is laid out in a frame in which it runs
//! left to right. So a turned page, a sideways caption and vertical writing are all the plain case.

mod actual;
mod glyphs;
mod hidden;
mod hyphens;
mod order;
mod phrase;
mod sight;
mod unicode;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glovebox_common::Context;
use glovebox_media::{Removed, WarningKind, Word, name_pages};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};

use self::glyphs::{Collector, Glyph};
pub(super) use self::hidden::Hidden;
use self::phrase::{Phrase, Spelled};
use self::sight::{Scene, Shapes};
use self::unicode::Unicode;
pub(super) use self::unicode::mirror_right_to_left;
use super::tree::Leaf;
use super::{Tools, object};

/// Directions this many degrees apart are one, as the lines of a crooked scan are.
const SKEW: i32 = 3;

/// What words are read for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To be given as they are, hidden or not.
    Text,
    /// For the text layer of a PDF, which gets only those that show.
    Layer,
}

/// Reads the pages of one batch.
pub(super) struct Reader {
    purpose: Purpose,
    unicode: Unicode,
    shapes: Shapes,
}

/// The text of a page.
#[derive(Default)]
pub(super) struct PageText {
    pub words: Vec<Word>,
    /// Whether it has text that cannot be seen: among its words, or off the page.
    pub hides_some: bool,
    /// Whether some of it is in a font that does not say which characters it draws.
    pub is_unreadable: bool,
}

impl Reader {
    pub fn new<'f>(purpose: Purpose, fonts: impl Iterator<Item = &'f Dict<'f>>) -> Self {
        Self { purpose, unicode: Unicode::new(fonts), shapes: Shapes::default() }
    }

    pub fn read<'a>(&mut self, page: &'a Page<'a>, leaf: &Leaf, tools: &Tools<'a, '_>) -> PageText {
        let mut collector = Collector::new(leaf.area(), &self.unicode, Scene::new(leaf.area(), &mut self.shapes));
        object::play(page, leaf, tools, &mut collector);
        let Collector { mut glyphs, spans, scene, unreadable, has_outside, .. } = collector;
        let is_unreadable = unreadable > glyphs.len() / 50;
        sight::mark_hidden(&mut glyphs, scene, page, leaf, tools);
        let words = self.lay_out(actual::apply(glyphs, &spans, self.purpose), leaf.area());
        PageText { hides_some: has_outside || words.iter().any(|word| word.hidden), words, is_unreadable }
    }

    fn lay_out(&self, glyphs: Vec<Glyph>, page: Rect) -> Vec<Word> {
        let (mut words, mut number) = (Vec::new(), 0);
        for (degrees, glyphs) in by_direction(glyphs) {
            let to_page = Affine::rotate(f64::from(degrees).to_radians());
            let spell = |line: Vec<Phrase>| line.iter().flat_map(|phrase| phrase.words(self.purpose)).collect();
            let mut lines: Vec<Vec<_>> =
                order::lines(phrase::gather(glyphs, to_page.inverse())).into_iter().map(spell).collect();
            hyphens::mark(&mut lines);
            for line in lines {
                for spelled in line {
                    let bounds = to_page.transform_rect_bbox(spelled.bounds);
                    // The encoder takes a word that sticks out of the page for one that is cropped.
                    let bounds = if self.purpose == Purpose::Layer { bounds.intersect(page) } else { bounds };
                    words.push(word(Spelled { bounds, ..spelled }, number, degrees));
                }
                number += 1;
            }
        }
        words
    }
}

/// The pages of a job that its user must hear of.
#[derive(Default)]
pub(super) struct Findings {
    without_text: Vec<u32>,
    hiding: Vec<u32>,
    has_unreadable: bool,
}

impl Findings {
    /// With `ocr`, it is the host that learns whether a page has no text.
    pub fn add(&mut self, page: u32, text: &PageText, ocr: bool) {
        self.without_text.extend((text.words.is_empty() && !ocr).then_some(page));
        self.hiding.extend(text.hides_some.then_some(page));
        self.has_unreadable |= text.is_unreadable;
    }

    /// Gives one warning of each kind, for all the pages.
    pub fn warn(&self, purpose: Purpose, cx: &Context) {
        if self.has_unreadable {
            cx.warn(WarningKind::NoText, "some text is in a font that does not say which characters it draws");
        }
        if !self.without_text.is_empty() {
            cx.warn(WarningKind::NoText, &format!("no text on {}", name_pages(&self.without_text)));
        }
        if !self.hiding.is_empty() {
            let fate = match purpose {
                Purpose::Text => "(JSON marks its words as `hidden`)",
                Purpose::Layer => "is left out of the text layer,",
            };
            cx.warn(
                WarningKind::HiddenText,
                &format!("text that cannot be seen {fate} on {}", name_pages(&self.hiding)),
            );
            if purpose == Purpose::Layer {
                cx.note_removed(Removed::HiddenText);
            }
        }
    }
}

/// The glyphs of each direction in the order drawn, with the direction that has most first.
fn by_direction(glyphs: Vec<Glyph>) -> Vec<(i32, Vec<Glyph>)> {
    let mut counts = BTreeMap::new();
    glyphs.iter().for_each(|glyph| *counts.entry(glyph.degrees).or_insert(0) += 1);
    if let Some((degrees, _)) = counts.first_key_value().filter(|_| counts.len() == 1) {
        return vec![(*degrees, glyphs)];
    }
    let mut directions: Vec<_> = counts.keys().map(|degrees| (*degrees, Vec::new())).collect();
    directions.sort_by_key(|(degrees, _)| Reverse(counts[degrees]));
    for glyph in glyphs {
        let is_near = |degrees: i32| (degrees - glyph.degrees + SKEW).rem_euclid(360) <= 2 * SKEW;
        if let Some((_, members)) = directions.iter_mut().find(|(degrees, _)| is_near(*degrees)) {
            members.push(glyph);
        }
    }
    directions
}

fn word(Spelled { text, bounds, hidden, hyphen }: Spelled, line: u32, degrees: i32) -> Word {
    let mut word = Word::default();
    let rounded = |points: f64| ((points * 100.0).round() / 100.0) as f32;
    [word.x, word.y, word.width, word.height] = [bounds.x0, bounds.y0, bounds.width(), bounds.height()].map(rounded);
    (word.text, word.line, word.quarter_turns) = (text, line, ((degrees + 45) / 90 % 4) as u8);
    (word.hidden, word.hyphen) = (hidden, hyphen);
    word
}
