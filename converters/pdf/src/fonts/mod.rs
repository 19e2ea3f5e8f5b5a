//! The fonts that a PDF uses: its own where they can be read, else the built-in 14, else granted ones.
//!
//! hayro asks its resolver by name only for composite fonts, and takes a built-in one for all
//! others. So a font that needs a granted one is rewritten as a composite font whose name is a ticket.

mod cmap;
mod composite;
mod describe;
mod embedded;
mod sfnt;

use std::collections::HashSet;
use std::sync::Arc;

use glovebox_common::Context;
use glovebox_common::fonts::{self, Font, Likeness, Script};
use glovebox_media::WarningKind;
use glovebox_protocol::clip;
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::object::Dict;
use hayro_font::{FontCache, FontGlyph, GlyphId};
use lopdf::{Dictionary, Object, Stream};

pub(super) use self::composite::Letter;
use self::composite::{Face, composite, fill_gaps};
pub(super) use self::describe::{descendant, query};
use self::describe::{is_built_in, script, single};
use self::embedded::Verdict;
use super::copy::Copier;
use super::object::{self, Identity};

/// With an index into [`Fonts::granted`], the name of a rewritten font.
const TICKET: &str = "Granted";

pub(super) struct Fonts<'a> {
    cx: Context,
    /// Whether glyphs are drawn. To read text, no stand-in is needed.
    draws: bool,
    granted: Vec<Font>,
    seen: HashSet<Identity>,
    loaded: FontCache<'a>,
}

impl<'a> Fonts<'a> {
    pub fn new(cx: &Context, draws: bool) -> Self {
        Self { cx: cx.clone(), draws, granted: Vec::new(), seen: HashSet::new(), loaded: FontCache::new() }
    }

    /// Has `copier` replace `font` if it needs repair or a granted one. Returns whether it does.
    pub fn replace_if_needed(&mut self, font: &Dict<'a>, copier: &mut Copier<'a>) -> bool {
        if !self.draws || !self.seen.insert(object::identity(font)) {
            return false;
        }
        let is_unreadable = match self.check(font, copier) {
            Verdict::Sound => return false,
            Verdict::Repaired => return true,
            Verdict::NotEmbedded => false,
            Verdict::Unreadable => true,
        };
        if is_unreadable {
            let message =
                format!("the PDF's own copy of `{}` cannot be read", clip(&object::name(font, "BaseFont"), 100));
            self.cx.warn(WarningKind::FontSubstituted, &message);
        }
        let replacement = match descendant(font) {
            Some(descendant) => Some(self.for_composite(font, &descendant, copier)),
            None => self.for_simple(font, copier),
        };
        replacement.map(|replacement| copier.replace(font, replacement)).is_some() || is_unreadable
    }

    /// A font with one-byte codes, as hayro reads it.
    fn load(&self, font: &Dict<'a>) -> Option<hayro_font::Font<'a>> {
        let built_in = InterpreterSettings::default();
        descendant(font).is_none().then(|| self.loaded.font(font, &built_in.font_resolver, &built_in.cmap_resolver))?
    }

    /// The characters of a font with one-byte codes.
    pub fn letters(&self, font: &Dict<'a>) -> Vec<Letter> {
        let Some(font) = self.load(font) else { return Vec::new() };
        let letter = |code: u16| {
            let id = font.map_code(code.into());
            let FontGlyph::Outline(glyph) = font.glyph(id, code.into()) else { return None };
            let char = single(glyph.as_unicode()?).filter(|char| !char.is_control())?;
            Some(Letter { code, char, width: font.code_advance(code.into()).x, drawable: id != GlyphId::NOTDEF })
        };
        (0..256).filter_map(letter).collect()
    }

    fn for_simple(&mut self, font: &Dict<'a>, copier: &mut Copier<'a>) -> Option<Dictionary> {
        let name = object::name(font, "BaseFont");
        if name.starts_with("Symbol") && name != "Symbol" {
            let mut symbol = copier.dictionary(font);
            symbol.set("BaseFont", "Symbol");
            return Some(symbol);
        }
        // Only an encoding of the font's own can reach past the built-in fonts.
        let has_differences = object::dict(font, "Encoding").contains_key("Differences");
        if is_built_in(&name) && !has_differences {
            return None;
        }
        let letters = self.letters(font);
        let lacking = letters.iter().filter(|letter| !letter.drawable && letter.char.is_alphabetic());
        let lacking = lacking.map(|letter| letter.char).max().filter(|_| has_differences);
        if is_built_in(&name) && lacking.is_none() {
            return None;
        }
        let found = fonts::ask(&self.cx, &query(font, lacking.map_or(Script::Of('a'), Script::Of)));
        let found =
            found.filter(|found| !letters.is_empty() && (lacking.is_some() || found.likeness != Likeness::Other));
        let Some(granted) = found.and_then(|found| fonts::fetch(&self.cx, &found)) else {
            match lacking {
                Some(_) => self.warn_of_no_font(&name),
                None => fonts::warn_of_substitute(&self.cx, &name, "a built-in font"),
            }
            return None;
        };
        granted.warn_if_substitute(&self.cx, &name);
        let letters = fill_gaps(&letters, &granted);
        Some(composite(self.ticket(granted), 1, &letters, copier))
    }

    fn for_composite(&mut self, font: &Dict<'a>, descendant: &Dict<'a>, copier: &mut Copier<'a>) -> Dictionary {
        let name = object::name(font, "BaseFont");
        let script = script(font, descendant);
        let mut copy = copier.dictionary(font);
        match fonts::find(&self.cx, &query(font, script.unwrap_or_default())) {
            Some(granted) => {
                granted.warn_if_substitute(&self.cx, &name);
                copy.set("BaseFont", self.ticket(granted));
            }
            None if script == Some(Script::Any) => fonts::warn_of_substitute(&self.cx, &name, "a built-in font"),
            None => self.warn_of_no_font(&name),
        }
        // Glyph numbers mean nothing in another font, unless they are all that there is to go by.
        if script.is_some() {
            let mut descendant = copier.dictionary(descendant);
            descendant.set("CIDToGIDMap", copier.add(Stream::new(Dictionary::new(), Vec::new())));
            copy.set("DescendantFonts", vec![descendant.into()]);
        }
        copy
    }

    fn warn_of_no_font(&self, name: &str) {
        let message = format!("no granted font has the characters of `{}`; they are not drawn", clip(name, 100));
        self.cx.warn(WarningKind::NotDrawn, &message);
    }

    fn ticket(&mut self, font: Font) -> Object {
        let same = |known: &Font| Arc::ptr_eq(&known.data, &font.data) && known.index == font.index;
        let index = self.granted.iter().position(same).unwrap_or(self.granted.len());
        if index == self.granted.len() {
            self.granted.push(font);
        }
        format!("{TICKET}{index}").as_str().into()
    }

    /// A font for `chars` that no font of the file's own has, and the codes that it gives them.
    pub fn for_chars(&mut self, like: &Dict, chars: &[char], copier: &mut Copier<'a>) -> (Dictionary, Vec<Letter>) {
        let script = chars.iter().copied().max().map_or(Script::Any, Script::Of);
        let granted = fonts::find(&self.cx, &query(like, script));
        let face = granted.as_ref().and_then(Face::new);
        let letter = |(code, &char)| {
            let width = face.as_ref().and_then(|face| face.width(char));
            Letter { code, char, width: width.unwrap_or(600.0), drawable: width.is_some() }
        };
        let letters: Vec<_> = (1..u16::MAX).zip(chars).map(letter).collect();
        let name = granted.map_or_else(|| "Helvetica".into(), |font| self.ticket(font));
        (composite(name, 2, &letters, copier), letters)
    }

    /// hayro's settings, with the fonts found here and its warnings passed on.
    pub fn into_settings(self) -> InterpreterSettings {
        let (Self { cx, granted, draws, .. }, defaults) = (self, InterpreterSettings::default());
        let built_in = defaults.font_resolver.clone();
        let font_resolver = Arc::new(move |query: &hayro_font::FontQuery| {
            let ticket = match query {
                hayro_font::FontQuery::Fallback(query) => query.post_script_name.as_deref(),
                hayro_font::FontQuery::Standard(_) => None,
            };
            match ticket.and_then(|name| granted.get(name.strip_prefix(TICKET)?.parse::<usize>().ok()?)) {
                Some(font) => Some((font.data.clone() as hayro_font::FontData, font.index)),
                None => built_in(query),
            }
        });
        let warning_sink = Arc::new(move |warning| match warning {
            InterpreterWarning::UnsupportedFont => {
                cx.warn(WarningKind::FontSubstituted, "a font in the PDF cannot be read; its text may be missing");
            }
            InterpreterWarning::ImageDecodeFailure if draws => {
                cx.warn(WarningKind::NotDrawn, "an image in the PDF cannot be decoded");
            }
            _ => {}
        });
        InterpreterSettings { font_resolver, warning_sink, ..defaults }
    }
}
