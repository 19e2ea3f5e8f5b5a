//! What a PDF's font dictionary says of its font.

use glovebox_common::fonts::{FontQuery, Generic, Script};
use hayro::hayro_interpret::hayro_cmap::{self, BfString, CMap};
use hayro::hayro_syntax::object::{self as theirs, Array, Dict};

use crate::object;

/// The part of a composite font that has the glyphs.
pub fn descendant<'a>(font: &Dict<'a>) -> Option<Dict<'a>> {
    font.get::<Array>("DescendantFonts")?.iter().next()
}

pub(super) fn descriptor<'a>(font: &Dict<'a>) -> Dict<'a> {
    object::dict(descendant(font).as_ref().unwrap_or(font), "FontDescriptor")
}

/// Whether this names one of the standard 14, or a twin of one from Windows.
pub(super) fn is_built_in(name: &str) -> bool {
    let styles = ["Bold", "Italic", "Oblique", "Roman", "Regular", "New", "PS", "MT", "-", ",", " "];
    let family = styles.iter().fold(name.to_owned(), |name, style| name.replace(style, ""));
    ["Helvetica", "Arial", "Times", "Courier", "Symbol", "ZapfDingbats"].contains(&family.as_str())
}

/// What the broker is asked for, in place of `font`.
pub fn query(font: &Dict, script: Script) -> FontQuery {
    let (family, descriptor) = (object::name(font, "BaseFont"), descriptor(font));
    let flag = |bit: u32| descriptor.get::<u32>("Flags").is_some_and(|flags| flags >> (bit - 1) & 1 == 1);
    let named = |parts: &[&str]| parts.iter().any(|part| family.contains(part));
    let generic = match script {
        Script::Any | Script::Of(_) if flag(1) || named(&["Courier"]) => Generic::Monospace,
        _ if flag(2) || named(&["Times", "Mincho", "Song", "Ming"]) => Generic::Serif,
        _ => Generic::SansSerif,
    };
    let weight = if named(&["Bold"]) || flag(19) { 700 } else { descriptor.get("FontWeight").unwrap_or(0) };
    let italic = flag(7) || named(&["Italic", "Oblique"]);
    FontQuery { family, generic, weight, italic, script }
}

/// What a composite font writes. `None` if nothing says what its codes mean.
pub(super) fn script(font: &Dict, descendant: &Dict) -> Option<Script> {
    let ordering = object::dict(descendant, "CIDSystemInfo").get::<theirs::String>("Ordering");
    Some(match ordering.as_ref().map(theirs::String::as_bytes) {
        Some(b"Japan1") => Script::Japanese,
        Some(b"Korea1") => Script::Korean,
        Some(b"GB1") => Script::SimplifiedChinese,
        Some(b"CNS1") => Script::TraditionalChinese,
        _ => {
            let map =
                CMap::parse(&font.get::<theirs::Stream>("ToUnicode")?.decoded_data().ok()?, hayro_cmap::load_embedded)?;
            let chars = (0..=0xffff).filter_map(|code| single(map.lookup_bf_string(code)?));
            let foreign = chars.filter(|char| char.is_alphabetic() && ('\u{100}'..'\u{d7a4}').contains(char));
            // A map of every code to itself says nothing of the script.
            let foreign: Vec<_> = foreign.take(20_000).collect();
            foreign
                .get(foreign.len() / 2)
                .filter(|_| foreign.len() < 20_000)
                .map_or(Script::Any, |char| Script::Of(*char))
        }
    })
}

/// The one character that stands for a glyph.
pub(super) fn single(text: BfString) -> Option<char> {
    match text {
        BfString::Char(char) => Some(char),
        BfString::String(text) => {
            let ligatures = ["ff", "fi", "fl", "ffi", "ffl"].into_iter().zip('\u{fb00}'..);
            ligatures.filter(|(letters, _)| *letters == text).map(|(_, char)| char).next().or(text.chars().next())
        }
    }
}
