//! Finds the fonts for an SVG's text: among those that it carries, else those granted, else the built-in ones of PDF.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use glovebox_common::fonts::{FontMatch, FontQuery, Generic, Likeness, Script};
use glovebox_common::{Context, fonts};
use glovebox_media::WarningKind;
use hayro::hayro_interpret::font::StandardFont;
use resvg::usvg::{Font, FontData, FontFamily, FontKey, FontResolver, FontStyle, Group, Node};
use skrifa::Tag;

use super::css::Declaration;
use super::web_fonts::{self, WebFont};

/// Marks the key of a built-in font. That of a granted one is its file and its place there.
const BUILT_IN: u64 = 1 << 63;
/// Marks the key of a font that the file carries.
const WEB_FONT: u64 = 1 << 62;

/// The least weight that counts as bold.
const BOLD: u16 = 600;

/// Whether a face must be thickened, and slanted, to look as it is wanted.
#[derive(Clone, Copy, Default)]
pub(super) struct Synthesis {
    pub bold: bool,
    pub italic: bool,
}

/// The font that some text asks for.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub families: &'a [FontFamily],
    pub weight: u16,
    pub italic: bool,
}

impl<'a> From<&'a Font> for Wanted<'a> {
    fn from(font: &'a Font) -> Self {
        Self { families: font.families(), weight: font.weight(), italic: font.style() != FontStyle::Normal }
    }
}

pub(super) struct Typesetter<'a> {
    cx: &'a Context,
    web_fonts: Vec<WebFont>,
    /// The characters of the file that may need a fallback.
    beyond_ascii: BTreeSet<char>,
    faces: Mutex<BTreeMap<FontKey, FontData>>,
    /// The fallback, if any, for a character in a weight and slant.
    fallbacks: Mutex<BTreeMap<(char, u16, bool), Option<FontKey>>>,
    /// Characters that no font has. Text that is all blanks leaves no trace in the tree.
    missing: Mutex<BTreeSet<char>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Typesetter<'a> {
    pub fn new(cx: &'a Context, source: &str, font_faces: &[Vec<Declaration>]) -> Self {
        let web_fonts = font_faces.iter().filter_map(|rule| WebFont::new(rule)).collect();
        let beyond_ascii = source.chars().filter(|c| !c.is_ascii()).collect();
        Self {
            cx,
            web_fonts,
            beyond_ascii,
            faces: Mutex::default(),
            fallbacks: Mutex::default(),
            missing: Mutex::default(),
        }
    }

    /// As in CSS, the first family of the list that is there; one with the same widths counts.
    /// If it is not the very first, the name of what stands in comes with it.
    pub fn choose(&self, font: Wanted) -> Option<(FontKey, Option<String>)> {
        let style = style_of(font);
        let ask = |family: &str| fonts::ask(self.cx, &FontQuery { family: family.to_owned(), ..style.clone() });
        for (place, family) in font.families.iter().map(name_of).enumerate() {
            // A family may come in parts, for different scripts. The one with the space sets the line.
            if let Some(key) = self.carried(family, font, Some(' ')).or_else(|| self.carried(family, font, None)) {
                return Some((key, (place > 0).then(|| family.to_owned())));
            }
            if let Some(found) = ask(family).filter(|found| found.likeness != Likeness::Other)
                && let Some(key) = self.granted(&found)
            {
                return Some((key, (place > 0 || found.likeness != Likeness::Same).then_some(found.family)));
            }
        }
        if let Some(found) = ask(font.families.first().map_or("serif", name_of))
            && let Some(key) = self.granted(&found)
        {
            return Some((key, Some(found.family)));
        }
        let standard = standard_font(&style);
        Some((self.built_in(standard)?, Some(format!("the built-in {}", standard.postscript_name()))))
    }

    /// What a face lacks of the weight and slant that are wanted.
    pub fn synthesis(&self, key: FontKey, font: Wanted) -> Synthesis {
        let (is_bold, is_italic) = if key.0 & BUILT_IN != 0 {
            (true, true)
        } else if key.0 & WEB_FONT != 0 {
            let face = &self.web_fonts[(key.0 & !WEB_FONT) as usize];
            (*face.weights.end() >= BOLD, face.italic)
        } else {
            let face = self.load(key).and_then(|face| skrifa::Font::new(face.data, face.index));
            let has_weights = face.as_ref().is_some_and(|face| face.axes().get_by_tag(Tag::new(b"wght")).is_some());
            let attributes = face.map(|face| face.default_attributes());
            let is_bold = attributes.is_some_and(|it| it.weight.value() >= BOLD.into());
            (is_bold || has_weights, attributes.is_some_and(|it| it.style != Default::default()))
        };
        Synthesis { bold: font.weight >= BOLD && !is_bold, italic: font.italic && !is_italic }
    }

    /// The best face of `family` that the file carries, of those that have `character`.
    fn carried(&self, family: &str, font: Wanted, character: Option<char>) -> Option<FontKey> {
        web_fonts::faces_of(&self.web_fonts, family, font.weight, font.italic).into_iter().find_map(|place| {
            let (face, key) = (&self.web_fonts[place], FontKey(WEB_FONT | place as u64));
            character.is_none_or(|character| face.is_meant_for(character)).then_some(())?;
            lock(&self.faces).insert(key, face.file()?.clone());
            character.is_none_or(|character| self.has(key, character)).then_some(key)
        })
    }

    fn granted(&self, found: &FontMatch) -> Option<FontKey> {
        let font = fonts::fetch(self.cx, found)?;
        let key = FontKey(u64::from(found.file) << 16 | u64::from(font.index));
        lock(&self.faces).insert(key, FontData { data: font.data, index: font.index });
        Some(key)
    }

    fn built_in(&self, font: StandardFont) -> Option<FontKey> {
        let key = FontKey(BUILT_IN | font as u64);
        if let Entry::Vacant(entry) = lock(&self.faces).entry(key) {
            entry.insert(FontData::new(fonts::sfnt::around_cff((*font.get_font_data().0).as_ref())?, 0));
        }
        Some(key)
    }

    /// Warns, once, of the characters that ended up without a glyph.
    pub fn warn_of_missing(&self, root: &Group) {
        let mut missing = lock(&self.missing);
        collect_missing(root, &mut missing);
        if !missing.is_empty() {
            let (count, sample) = (missing.len(), missing.iter().take(20).collect::<String>());
            let message = format!("{count} of the SVG's characters got no glyph from the fonts: {sample}");
            self.cx.warn(WarningKind::NotDrawn, &message);
        }
    }

    fn has(&self, key: FontKey, character: char) -> bool {
        let face = self.load(key).and_then(|face| skrifa::Font::new(face.data, face.index));
        face.is_some_and(|face| face.charmap().map_unicode(character).is_some_and(|glyph| glyph.to_u32() != 0))
    }

    /// The face for a character that the chosen one lacks.
    pub fn fallback(&self, character: char, font: Wanted) -> Option<FontKey> {
        if let Some(key) = font.families.iter().find_map(|family| self.carried(name_of(family), font, Some(character)))
        {
            return Some(key);
        }
        let query = FontQuery { script: self.script_of(character), ..style_of(font) };
        let mut known = lock(&self.fallbacks);
        let style = (query.weight, query.italic);
        if let Some(&key) = known.get(&(character, style.0, style.1)) {
            return key;
        }
        // Staying with a font that is in use keeps a script in one face, and spares a question.
        let in_use: BTreeSet<FontKey> = known
            .iter()
            .filter(|((_, weight, italic), _)| (*weight, *italic) == style)
            .filter_map(|(_, &key)| key)
            .collect();
        let granted = |script| self.granted(&fonts::ask(self.cx, &FontQuery { script, ..query.clone() })?);
        let scripts = [query.script, Script::Of(character)];
        let built_in = std::iter::once_with(|| self.built_in(standard_font(&query))).flatten();
        let mut candidates = in_use.into_iter().chain(scripts.into_iter().filter_map(granted)).chain(built_in);
        let key = candidates.find(|&key| self.has(key, character));
        known.insert((character, style.0, style.1), key);
        key
    }

    /// Han characters take their shapes from the language, which kana or hangul beside them betray.
    fn script_of(&self, character: char) -> Script {
        let occurs = |range| self.beyond_ascii.range::<char, _>(range).next().is_some();
        match character {
            '\u{3400}'..='\u{9fff}' if occurs('\u{3040}'..='\u{30ff}') => Script::Japanese,
            '\u{3400}'..='\u{9fff}' if occurs('\u{ac00}'..='\u{d7af}') => Script::Korean,
            '\u{3400}'..='\u{9fff}' => Script::SimplifiedChinese,
            _ => Script::Of(character),
        }
    }
}

impl FontResolver for Typesetter<'_> {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let (key, substitute) = self.choose(font.into())?;
        if let Some(substitute) = substitute {
            fonts::warn_of_substitute(self.cx, font.families().first().map_or("serif", name_of), &substitute);
        }
        Some(key)
    }

    fn select_fallback(&self, character: char, font: &Font, used: &[FontKey]) -> Option<FontKey> {
        let key = self.fallback(character, font.into());
        if key.is_none() {
            lock(&self.missing).insert(character);
        }
        // usvg gives up on a line at the first character that gets no font, so when none has this
        // one, offer a font that the rest of the line may need.
        let is_new = |key: &FontKey| !used.contains(key);
        key.filter(is_new).or_else(|| {
            self.beyond_ascii.iter().find_map(|&other| {
                let key = self.fallback(other, font.into()).filter(is_new)?;
                (!used.iter().any(|&tried| self.has(tried, other))).then_some(key)
            })
        })
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        lock(&self.faces).get(&key).cloned()
    }
}

fn name_of(family: &FontFamily) -> &str {
    match family {
        FontFamily::Named(name) => name,
        FontFamily::Serif => "serif",
        FontFamily::SansSerif => "sans-serif",
        FontFamily::Monospace => "monospace",
        FontFamily::Cursive => "cursive",
        FontFamily::Fantasy => "fantasy",
    }
}

/// A query for any family of this font's kind and style.
fn style_of(font: Wanted) -> FontQuery {
    let generic = font.families.iter().find_map(|family| match name_of(family) {
        "sans-serif" => Some(Generic::SansSerif),
        "serif" | "Times" | "Times New Roman" => Some(Generic::Serif),
        "monospace" | "Courier" | "Courier New" => Some(Generic::Monospace),
        _ => None,
    });
    FontQuery { generic: generic.unwrap_or_default(), weight: font.weight, italic: font.italic, ..FontQuery::default() }
}

fn standard_font(query: &FontQuery) -> StandardFont {
    use StandardFont::*;
    let family = match query.generic {
        Generic::SansSerif => [Helvetica, HelveticaOblique, HelveticaBold, HelveticaBoldOblique],
        Generic::Serif => [TimesRoman, TimesItalic, TimesBold, TimesBoldItalic],
        Generic::Monospace => [Courier, CourierOblique, CourierBold, CourierBoldOblique],
    };
    family[2 * usize::from(query.weight >= BOLD) + usize::from(query.italic)]
}

fn collect_missing(group: &Group, missing: &mut BTreeSet<char>) {
    for node in group.children() {
        match node {
            Node::Group(group) => collect_missing(group, missing),
            Node::Text(text) => {
                let glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
                missing.extend(glyphs.filter(|glyph| glyph.id.0 == 0).flat_map(|glyph| glyph.text.chars()));
            }
            Node::Path(_) | Node::Image(_) => {}
        }
    }
}
