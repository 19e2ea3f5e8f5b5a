//! The characters that a glyph stands for, and what their script means for layout.

use std::cell::OnceCell;
use std::collections::HashMap;

use compact_str::CompactString;
use hayro::hayro_interpret::font::{Glyph, OutlineFontData, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro::hayro_syntax::object::{self as theirs, Dict, Object};
use unicode_normalization::UnicodeNormalization;

use crate::{fonts, object};

/// Finds characters also in composite fonts that have no `ToUnicode`, where hayro gives up.
pub(crate) struct Unicode {
    /// By the font's name, which is all that a glyph tells of it.
    composite: HashMap<String, Composite>,
}

#[derive(Default)]
struct Composite {
    /// Whether the file lacks the font's glyphs.
    is_missing: bool,
    /// The map from codes to the numbers of a standard CJK collection, and that collection.
    collection: Option<(Vec<u8>, CidFamily)>,
    maps: OnceCell<Option<(CMap, CMap)>>,
    /// The character of each glyph, from the font program's own table.
    by_glyph: OnceCell<HashMap<u32, char>>,
}

impl Unicode {
    pub fn new<'f>(used: impl Iterator<Item = &'f Dict<'f>>) -> Self {
        let mut composite = HashMap::new();
        for (font, descendant) in used.filter_map(|font| Some((font, fonts::descendant(font)?))) {
            let name = object::name(font, "BaseFont");
            let name = name.split_once('+').filter(|(subset, _)| subset.len() == 6).map_or(&*name, |(_, name)| name);
            let entry: &mut Composite = composite.entry(name.to_owned()).or_default();
            let descriptor = object::dict(&descendant, "FontDescriptor");
            entry.is_missing |= !descriptor.keys().any(|key| key.starts_with(b"FontFile"));
            if !font.contains_key("ToUnicode") && entry.collection.is_none() {
                entry.collection = collection(font, &descendant);
            }
        }
        Self { composite }
    }

    pub(super) fn of(&self, glyph: &Glyph) -> Option<CompactString> {
        let known = glyph.as_unicode().filter(|text| !matches!(text, BfString::Char('\0' | '\u{fffd}')));
        let text = known.or_else(|| match glyph {
            Glyph::Outline(outline) if let Some((font, data)) = self.composite_of(outline) => font.guess(outline, data),
            // Old fonts from TeX and from printer drivers name no characters, but keep to ASCII.
            _ => char::from_u32(glyph.char_code()).filter(|char| (' '..='~').contains(char)).map(BfString::Char),
        });
        Some(match text? {
            BfString::Char(char) if char.is_ascii_graphic() => CompactString::new(char.encode_utf8(&mut [0; 4])),
            BfString::Char(char) => tidy(char.encode_utf8(&mut [0; 4])),
            BfString::String(text) => tidy(&text),
        })
    }

    /// Whether a glyph is of a composite font that is not embedded, whose stand-in may lack it.
    pub(super) fn is_of_missing_font(&self, glyph: &OutlineGlyph) -> bool {
        self.composite_of(glyph).is_some_and(|(font, _)| font.is_missing)
    }

    fn composite_of(&self, glyph: &OutlineGlyph) -> Option<(&Composite, OutlineFontData)> {
        let data = glyph.font_data()?;
        Some((self.composite.get(data.postscript_name.as_deref().unwrap_or_default())?, data))
    }
}

fn collection(font: &Dict, descendant: &Dict) -> Option<(Vec<u8>, CidFamily)> {
    let info = object::dict(descendant, "CIDSystemInfo");
    let [registry, ordering] = ["Registry", "Ordering"].map(|key| info.get::<theirs::String>(key));
    let family = CidFamily::from_registry_ordering(registry?.as_bytes(), ordering?.as_bytes());
    family.ucs2_cmap()?;
    let encoding = match font.get("Encoding")? {
        Object::Name(name) => load_embedded(CMapName::from_bytes(&name)).unwrap_or_default().to_vec(),
        encoding => encoding.into_stream()?.decoded_data().ok()?.into_owned(),
    };
    Some((encoding, family))
}

impl Composite {
    fn guess(&self, glyph: &OutlineGlyph, font: OutlineFontData) -> Option<BfString> {
        let maps = self.maps.get_or_init(|| {
            let (encoding, family) = self.collection.as_ref()?;
            let encoding = if encoding.is_empty() { CMap::identity_h() } else { CMap::parse(encoding, load_embedded)? };
            Some((encoding, CMap::parse(load_embedded(family.ucs2_cmap()?)?, load_embedded)?))
        });
        if let Some((encoding, characters)) = maps {
            return characters
                .lookup_bf_string((1..=4).find_map(|len| encoding.lookup_cid_code(glyph.char_code(), len))?);
        }
        let by_glyph = self.by_glyph.get_or_init(|| {
            let mut by_glyph = HashMap::new();
            for (char, glyph) in skrifa::Font::new(font.data, 0).iter().flat_map(|font| font.charmap().unicodes()) {
                by_glyph.entry(glyph.to_u32()).or_insert(char::from_u32(char).unwrap_or_default());
            }
            by_glyph
        });
        by_glyph.get(&glyph.glyph_id().to_u32()).copied().map(BfString::Char)
    }
}

/// Spells out ligatures and other forms that only a typesetter tells from plain characters.
pub(super) fn tidy(text: &str) -> CompactString {
    let mut tidy = CompactString::default();
    for char in text.chars() {
        match char {
            '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                tidy.extend([char].into_iter().nfkc())
            }
            '\u{ad}' => tidy.push('-'),
            _ if char.is_whitespace() => tidy.push(' '),
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            _ if char.is_control() => {}
            _ => tidy.push(char),
        }
    }
    tidy
}

/// Whether `text` is only spaces, or the characters without ink that steer how others are shaped.
pub(super) fn is_blank(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|char| matches!(char, ' ' | '\u{200c}' | '\u{200d}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}'))
}

/// The combining form of an accent that is a glyph of its own, as TeX draws them.
pub(super) fn combining(text: &str) -> Option<char> {
    const ACCENTS: [(&str, char); 13] = [
        ("`", '\u{300}'),
        ("´", '\u{301}'),
        ("ˆ", '\u{302}'),
        ("˜", '\u{303}'),
        ("¯", '\u{304}'),
        ("˘", '\u{306}'),
        ("˙", '\u{307}'),
        ("¨", '\u{308}'),
        ("˚", '\u{30a}'),
        ("˝", '\u{30b}'),
        ("ˇ", '\u{30c}'),
        ("¸", '\u{327}'),
        ("˛", '\u{328}'),
    ];
    if text.starts_with(|char: char| char.is_ascii_alphanumeric()) {
        return None;
    }
    ACCENTS.iter().find(|(accent, _)| *accent == text).map(|(_, mark)| *mark)
}

/// Whether `char` is of Chinese or Japanese, which put no spaces between words.
pub(super) fn is_unspaced(char: char) -> bool {
    matches!(char, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub(super) fn is_right_to_left(char: char) -> bool {
    matches!(char, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}') && !char.is_numeric()
}

/// Whether most of the letters in `chars` are written right to left.
pub(super) fn reads_leftwards(chars: impl Iterator<Item = char>) -> bool {
    chars.filter(|char| char.is_alphabetic()).map(|char| if is_right_to_left(char) { 1 } else { -1 }).sum::<i64>() > 0
}

/// Turns a line from the order in which it is seen to that in which it is read, or back.
/// Numbers and Latin words keep their own direction.
pub fn mirror_right_to_left<T>(line: &mut [T], char_of: impl Fn(&T) -> char) {
    if !line.iter().any(|item| is_right_to_left(char_of(item))) {
        return;
    }
    let leftwards = reads_leftwards(line.iter().map(&char_of));
    let is_rightwards = |item: &T| char_of(item).is_alphanumeric() && !is_right_to_left(char_of(item));
    let goes_against = |item: &T| if leftwards { is_rightwards(item) } else { is_right_to_left(char_of(item)) };
    let goes_with = |item: &T| if leftwards { is_right_to_left(char_of(item)) } else { is_rightwards(item) };
    if leftwards {
        line.reverse();
    }
    for run in line.split_mut(goes_with) {
        if let (Some(first), Some(last)) = (run.iter().position(goes_against), run.iter().rposition(goes_against)) {
            run[first..=last].reverse();
        }
    }
}
