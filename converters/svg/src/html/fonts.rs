//! Measures a label's text in the fonts in which resvg will later draw it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use resvg::usvg::{FontFamily, FontKey, FontResolver};

use crate::css::Style;
use crate::text::{Synthesis, Typesetter, Wanted};

pub(super) struct Fonts<'a> {
    typesetter: &'a Typesetter<'a>,
    /// By list of families, weight and slant.
    chosen: RefCell<HashMap<(String, u16, bool), Rc<Choice>>>,
    faces: RefCell<HashMap<(FontKey, u16), Option<harfrust::Font>>>,
}

/// The font that a style asks for, and the face that it gets.
pub(super) struct Choice {
    families: Vec<FontFamily>,
    weight: u16,
    italic: bool,
    key: Option<FontKey>,
}

impl Choice {
    fn wanted(&self) -> Wanted<'_> {
        Wanted { families: &self.families, weight: self.weight, italic: self.italic }
    }
}

/// In whole pixels, as Chromium rounds them.
#[derive(Clone, Copy)]
pub(super) struct Metrics {
    pub ascent: f32,
    pub descent: f32,
    pub line_gap: f32,
}

impl<'a> Fonts<'a> {
    pub fn new(typesetter: &'a Typesetter) -> Self {
        Self { typesetter, chosen: RefCell::default(), faces: RefCell::default() }
    }

    pub fn choose(&self, style: &Style) -> Rc<Choice> {
        let (list, weight, italic) = (style.get("font-family"), style.font_weight, style.get("font-style") != "normal");
        let choose = || {
            let families = svgtypes::parse_font_families(list).unwrap_or_default();
            let key = self.typesetter.choose(Wanted { families: &families, weight, italic }).map(|(key, _)| key);
            Rc::new(Choice { families, weight, italic, key })
        };
        self.chosen.borrow_mut().entry((list.to_owned(), weight, italic)).or_insert_with(choose).clone()
    }

    fn face(&self, key: Option<FontKey>, weight: u16) -> Option<harfrust::Font> {
        let key = key?;
        let load = || {
            let file = self.typesetter.load(key)?;
            let face = harfrust::Font::new(file.data, file.index).filter(|face| face.units_per_em() > 0)?;
            Some(face.instance_builder().variations([("wght", f32::from(weight))]).build())
        };
        self.faces.borrow_mut().entry((key, weight)).or_insert_with(load).clone()
    }

    pub fn metrics(&self, choice: &Choice, size: f32) -> Metrics {
        let in_ems = self.face(choice.key, choice.weight).and_then(|face| {
            let line = face.metrics().h_line()?;
            Some([line.ascender, line.descender, line.line_gap].map(|it| it.to_f32() / f32::from(face.units_per_em())))
        });
        let [ascent, descent, line_gap] = in_ems.unwrap_or([0.8, -0.2, 0.0]).map(|ems| (ems * size).round());
        Metrics { ascent, descent: -descent, line_gap }
    }

    /// The chosen face if it has `character`, else the one that stands in.
    pub fn face_for(&self, choice: &Choice, character: char) -> Option<FontKey> {
        let has_it = self
            .face(choice.key, choice.weight)
            .is_some_and(|face| face.charmap().map_unicode(character).is_some_and(|glyph| glyph.to_u32() != 0));
        if has_it { choice.key } else { self.typesetter.fallback(character, choice.wanted()).or(choice.key) }
    }

    pub fn synthesis(&self, choice: &Choice, key: Option<FontKey>) -> Synthesis {
        key.map(|key| self.typesetter.synthesis(key, choice.wanted())).unwrap_or_default()
    }

    /// The advance of each character, in ems. The first of a cluster, such as a ligature, gets that of all.
    pub fn advances(&self, choice: &Choice, key: Option<FontKey>, text: &str, is_rtl: bool) -> Vec<f32> {
        let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).collect();
        let mut advances = vec![0.0; starts.len()];
        let Some(face) = self.face(key, choice.weight) else { return advances };
        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_direction(if is_rtl { Direction::RightToLeft } else { Direction::LeftToRight });
        buffer.guess_segment_properties();
        if harfrust::shape(&ShaperFont::new(&face), &mut buffer, ShapeOptions::new()).is_ok() {
            for (glyph, position) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
                if let Ok(index) = starts.binary_search(&(glyph.cluster as usize)) {
                    advances[index] += position.x_advance as f32 / f32::from(face.units_per_em());
                }
            }
        }
        advances
    }
}
