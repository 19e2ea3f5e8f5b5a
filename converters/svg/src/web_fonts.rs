//! The fonts that an SVG carries in `@font-face` rules, as `data:` URLs.

use std::io::Read;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use resvg::usvg::FontData;

use super::css::{Declaration, syntax};

pub(super) struct WebFont {
    family: String,
    pub weights: RangeInclusive<u16>,
    pub italic: bool,
    /// The characters that it is meant for.
    ranges: Vec<RangeInclusive<u32>>,
    /// The value of `src`.
    sources: String,
    /// A file may carry many fonts and use few, so each is unpacked when it is first wanted.
    file: OnceLock<Option<FontData>>,
}

impl WebFont {
    pub fn new(rule: &[Declaration]) -> Option<Self> {
        let value = |name| rule.iter().rfind(|it| it.name == name).map(|it| it.value.as_str());
        let weight = |word| if word == "bold" { 700 } else { str::parse(word).unwrap_or(400) };
        let weights: Vec<u16> = syntax::words(value("font-weight").unwrap_or("")).into_iter().map(weight).collect();
        let ranges = value("unicode-range").and_then(|list| list.split(',').map(unicode_range).collect());
        Some(Self {
            family: syntax::unquoted(value("font-family")?),
            weights: weights.iter().copied().min().unwrap_or(400)..=weights.iter().copied().max().unwrap_or(400),
            italic: value("font-style").is_some_and(|style| style != "normal"),
            ranges: ranges.unwrap_or(vec![0..=char::MAX.into()]),
            sources: value("src")?.to_owned(),
            file: OnceLock::new(),
        })
    }

    /// The first of its sources that is in the file and is a font.
    pub fn file(&self) -> Option<&FontData> {
        let load = |source| {
            let (_, address, _) = syntax::function(source).filter(|(name, ..)| name == "url")?;
            let (bytes, _) = data_url::DataUrl::process(&syntax::unquoted(address)).ok()?.decode_to_vec().ok()?;
            let file = FontData::new(unpack(bytes)?, 0);
            let face = harfrust::Font::new(file.data.clone(), 0)?;
            (face.num_glyphs() > 0 && (16..=16_384).contains(&face.units_per_em())).then_some(file)
        };
        self.file.get_or_init(|| syntax::items(&self.sources).into_iter().find_map(load)).as_ref()
    }

    pub fn is_meant_for(&self, character: char) -> bool {
        self.ranges.iter().any(|range| range.contains(&character.into()))
    }

    /// How far it is from a weight and slant, by the rules of CSS. Less is nearer.
    fn distance(&self, weight: u16, italic: bool) -> (bool, bool, u16) {
        let nearest = weight.clamp(*self.weights.start(), *self.weights.end());
        let is_wrong_way =
            if weight > 500 { nearest < weight } else { nearest > if weight < 400 { weight } else { 500 } };
        (self.italic != italic, is_wrong_way, nearest.abs_diff(weight))
    }
}

/// The places in `fonts` of a family's faces, the best for this weight and slant first. Of equals, the last is best.
pub(super) fn faces_of(fonts: &[WebFont], family: &str, weight: u16, italic: bool) -> Vec<usize> {
    let mut faces: Vec<_> =
        (0..fonts.len()).rev().filter(|&at| fonts[at].family.eq_ignore_ascii_case(family)).collect();
    faces.sort_by_key(|&at| fonts[at].distance(weight, italic));
    faces
}

/// `U+26`, `U+0-7F` or `U+4??`.
fn unicode_range(text: &str) -> Option<RangeInclusive<u32>> {
    let digits = text.trim().strip_prefix(['U', 'u'])?.strip_prefix('+')?;
    let (first, last) = digits.split_once('-').unwrap_or((digits, digits));
    let number = |digits: &str, wildcard| u32::from_str_radix(&digits.replace('?', wildcard), 16).ok();
    Some(number(first, "0")?..=number(last, "f")?)
}

/// Goes by content, whatever format the rule claims.
fn unpack(bytes: Vec<u8>) -> Option<Vec<u8>> {
    match bytes.first_chunk()? {
        b"wOFF" => wuff::decompress_woff1(&bytes).ok(),
        // wuff's own choice of Brotli would be a second copy of the one that JPEG XL uses.
        b"wOF2" => wuff::decompress_woff2_with_custom_brotli(&bytes, &mut |packed, len| {
            let mut tables = Vec::new();
            brotli_decompressor::Decompressor::new(packed, 4096).take(len as u64).read_to_end(&mut tables)?;
            Ok(tables)
        })
        .ok(),
        _ => Some(bytes),
    }
}
