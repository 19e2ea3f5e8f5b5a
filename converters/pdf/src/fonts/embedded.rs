//! Fonts that a PDF embeds. hayro draws boxes, nothing or another font for one that it cannot read, and
//! does not say so. Each is checked here, and repaired where it can be.

use std::collections::HashMap;
use std::sync::Arc;

use hayro::hayro_syntax::object::{self as theirs, Array, Dict, Object};
use hayro_font::FontData;
use lopdf::{Dictionary, Stream};
use skrifa::font::Kind;

use super::cmap::{self, Cmap, Keys};
use super::describe::{descendant, descriptor};
use super::sfnt::Sfnt;
use super::{Fonts, Letter};
use crate::copy::Copier;
use crate::object;

const TRUE_TYPE_KEY: &str = "FontFile2";
const PROGRAM_KEYS: [&str; 3] = [TRUE_TYPE_KEY, "FontFile3", "FontFile"];
/// Flags of a font's descriptor: whether its codes select glyphs directly, or by way of characters.
const SYMBOLIC: u32 = 1 << 2;
const NON_SYMBOLIC: u32 = 1 << 5;

pub(super) enum Verdict {
    NotEmbedded,
    Sound,
    /// The copier has its replacement.
    Repaired,
    /// The copier leaves out its program.
    Unreadable,
}

impl<'a> Fonts<'a> {
    pub(super) fn check(&self, font: &Dict<'a>, copier: &mut Copier<'a>) -> Verdict {
        let (descriptor, subtype) = (descriptor(font), object::name(font, "Subtype"));
        let program = PROGRAM_KEYS.iter().find_map(|key| Some((*key, descriptor.get::<theirs::Stream>(key)?)));
        let Some((key, program)) = program else {
            return if subtype == "Type3" { Verdict::Sound } else { Verdict::NotEmbedded };
        };
        let (data, is_composite) = (program.decoded_data().unwrap_or_default(), descendant(font).is_some());
        let is_mislabelled = !is_composite && (subtype == "TrueType") != (key == TRUE_TYPE_KEY);
        let replacement = match Sfnt::repair(&data) {
            Some(sfnt) if is_composite && sfnt.is_changed => {
                copier.replace(program.dict(), Stream::new(Dictionary::new(), sfnt.bytes()));
                return Verdict::Repaired;
            }
            Some(_) if is_composite => None,
            Some(sfnt) => self.with_glyphs_by_code(font, sfnt, is_mislabelled, copier),
            None => match skrifa::Font::new(Arc::new(data.to_vec()) as FontData, 0).filter(has_postscript_outlines) {
                Some(_) if is_composite => None,
                Some(read) if is_mislabelled || (subtype == "TrueType" && !matches!(read.kind(), Kind::Sfnt(..))) => {
                    Some(relabelled(font, "Type1", "FontFile3", data.to_vec(), None, copier))
                }
                Some(_) => None,
                None => {
                    copier.replace(program.dict(), lopdf::Object::Null);
                    return Verdict::Unreadable;
                }
            },
        };
        let Some(replacement) = replacement else { return Verdict::Sound };
        copier.replace(font, replacement);
        Verdict::Repaired
    }

    /// A simple TrueType font with a map straight from its codes to its glyphs, unless hayro finds them all.
    fn with_glyphs_by_code(
        &self,
        font: &Dict<'a>,
        mut sfnt: Sfnt,
        is_mislabelled: bool,
        copier: &mut Copier<'a>,
    ) -> Option<Dictionary> {
        let is_loaded = !sfnt.is_changed && !is_mislabelled;
        let loaded = self.load(font);
        let theirs = |code: usize| {
            loaded.as_ref().filter(|_| is_loaded).map_or(0, |font| font.map_code(code as u32).to_u32() as u16)
        };
        let is_used = |code: usize| loaded.as_ref().is_some_and(|font| font.code_advance(code as u32).x > 0.0);
        let lacking: Vec<_> = (0..256).filter(|code| theirs(*code) == 0 && is_used(*code)).collect();
        if is_loaded && lacking.is_empty() {
            return None;
        }
        let ours = glyphs(font, &sfnt, &self.letters(font));
        if is_loaded && lacking.iter().all(|code| ours[*code] == 0) {
            return None;
        }
        sfnt.set(
            b"cmap",
            cmap::by_code(&std::array::from_fn(|code| if theirs(code) == 0 { ours[code] } else { theirs(code) })),
        );
        Some(relabelled(font, "TrueType", TRUE_TYPE_KEY, sfnt.bytes(), Some(SYMBOLIC), copier))
    }
}

fn has_postscript_outlines(font: &skrifa::Font) -> bool {
    match font.kind() {
        Kind::Sfnt(tables, _) => tables.cff_data().is_some() || tables.cff2_data().is_some(),
        _ => true,
    }
}

/// A copy of a simple font as this `subtype`, with this `program` under `key`, and perhaps other `flags`.
fn relabelled<'a>(
    font: &Dict<'a>,
    subtype: &str,
    key: &str,
    program: Vec<u8>,
    flags: Option<u32>,
    copier: &mut Copier<'a>,
) -> Dictionary {
    let mut descriptor = copier.entries(&descriptor(font), |key| !key.starts_with(b"FontFile"));
    descriptor.set(key, copier.add(Stream::new(Dictionary::new(), program)));
    if let Some(flags) = flags {
        descriptor.set("Flags", flags);
    }
    let mut copy = copier.entries(font, |key| key != b"FontDescriptor");
    copy.set("Subtype", subtype);
    copy.set("FontDescriptor", copier.add(descriptor));
    copy
}

/// The glyph for each code, or 0. The standard has one way for symbolic fonts and one for others
/// (ISO 32000-2, 9.6.5.4). Many fonts are flagged as the wrong kind, so viewers try both.
fn glyphs(font: &Dict, sfnt: &Sfnt, letters: &[Letter]) -> [u16; 256] {
    let (cmap, names) = (Cmap::new(sfnt.tail(b"cmap")), differences(font));
    let named = (!names.is_empty()).then(|| skrifa::Font::new(Arc::new(sfnt.bytes()) as FontData, 0)).flatten();
    let by_char = |code: u8| {
        let char = letters.iter().find(|letter| letter.code == u16::from(code))?.char;
        cmap.glyph(Keys::Unicode, char.into()).or_else(|| cmap.glyph(Keys::MacRoman, mac_roman(char)?.into()))
    };
    let by_name = |code: u8| named.as_ref()?.glyph_by_name(names.get(&code)?)?.to_u32().try_into().ok();
    let in_pages =
        |keys, code: u8| [0, 0xf000, 0xf100, 0xf200].iter().find_map(|page| cmap.glyph(keys, page + u32::from(code)));
    let by_symbol = |code: u8| in_pages(Keys::Symbol, code);
    let by_code =
        |code: u8| [Keys::MacRoman, Keys::Unicode, Keys::Other].into_iter().find_map(|keys| in_pages(keys, code));

    let is_symbolic = descriptor(font).get::<u32>("Flags").unwrap_or(0) & NON_SYMBOLIC == 0;
    // Where characters do find glyphs, one that finds none is missing, and its code would give another's.
    let knows_chars = (0..=u8::MAX).any(|code| by_char(code).is_some());
    std::array::from_fn(|code| {
        let code = code as u8;
        let found = match is_symbolic {
            true => by_symbol(code).or_else(|| by_code(code)).or_else(|| by_char(code)).or_else(|| by_name(code)),
            false => by_char(code).or_else(|| by_name(code)).or_else(|| by_symbol(code)),
        };
        let last_resort = || if cmap.is_empty() { Some(code.into()) } else { by_code(code) };
        found.or_else(|| (!knows_chars).then(last_resort).flatten()).unwrap_or(0)
    })
}

fn mac_roman(char: char) -> Option<u8> {
    let mut room = [0; 4];
    let (bytes, _, is_lacking) = encoding_rs::MACINTOSH.encode(char.encode_utf8(&mut room));
    bytes.first().copied().filter(|_| !is_lacking)
}

/// The names that a font's own encoding gives to codes.
fn differences(font: &Dict) -> HashMap<u8, String> {
    let (mut names, mut code) = (HashMap::new(), 0);
    for item in object::dict(font, "Encoding").get::<Array>("Differences").iter().flat_map(Array::iter) {
        match item {
            Object::Number(number) => code = number.as_i64(),
            name => {
                names.extend(u8::try_from(code).ok().zip(object::text(&name)));
                code = code.saturating_add(1);
            }
        }
    }
    names
}
