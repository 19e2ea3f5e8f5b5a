//! Writes the dictionary of a composite font from a list of its characters.

use std::fmt::Write;

use glovebox_common::fonts::Font;
use hayro_font::FontData;
use lopdf::{Dictionary, Object, Stream, dictionary};

use crate::copy::Copier;

/// One character of a font.
#[derive(Clone, Copy)]
pub struct Letter {
    pub code: u16,
    pub char: char,
    /// In thousandths of the font's size.
    pub width: f64,
    /// Whether the font, or the built-in one that hayro takes for it, has a glyph for it.
    pub drawable: bool,
}

/// The metrics of a granted font.
pub(super) struct Face(skrifa::Font);

impl Face {
    pub fn new(font: &Font) -> Option<Self> {
        skrifa::Font::new(font.data.clone() as FontData, font.index).map(Self)
    }

    /// As a [`Letter`] has it; `None` if the font lacks the character.
    pub fn width(&self, char: char) -> Option<f64> {
        let advance = self.0.glyph_metrics().h_advance(self.0.charmap().map_unicode(char)?);
        Some(f64::from(advance) * 1000.0 / f64::from(self.0.units_per_em().max(1)))
    }
}

/// A letter for every one-byte code: a space where there is none, which would else be drawn as a
/// box, and `font`'s width where the PDF gives none.
pub(super) fn fill_gaps(letters: &[Letter], font: &Font) -> Vec<Letter> {
    let face = Face::new(font);
    let width = |char| face.as_ref().and_then(|face| face.width(char)).unwrap_or(0.0);
    let letter = |code| match letters.iter().find(|letter| letter.code == code) {
        Some(letter) if letter.width == 0.0 => Letter { width: width(letter.char), ..*letter },
        Some(letter) => *letter,
        None => Letter { code, char: ' ', width: 0.0, drawable: true },
    };
    (0..256).map(letter).collect()
}

/// A composite font that is not embedded, with codes of `code_bytes` bytes.
pub(super) fn composite(name: Object, code_bytes: usize, letters: &[Letter], copier: &mut Copier) -> Dictionary {
    let code = |code: u16| format!("<{code:0digits$x}>", digits = code_bytes * 2);
    let range = format!("{} {}", code(0), code(u16::MAX >> (16 - 8 * code_bytes)));
    let mut cmap = |body: String| {
        let text = format!("begincmap 1 begincodespacerange {range} endcodespacerange {body} endcmap");
        copier.add(Stream::new(Dictionary::new(), text.into_bytes()))
    };
    let mut pairs = String::new();
    for letter in letters {
        let units: String = letter.char.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{unit:04x}")).collect();
        let _ = write!(pairs, "{} <{units}> ", code(letter.code));
    }
    let encoding = cmap(format!("1 begincidrange {range} 0 endcidrange"));
    let to_unicode = cmap(format!("{} beginbfchar {pairs} endbfchar", letters.len()));
    let widths = letters.iter().flat_map(|letter| [letter.code.into(), letter.code.into(), letter.width.into()]);
    let descendant = dictionary! {
        "Subtype" => "CIDFontType2",
        "W" => widths.collect::<Vec<Object>>(),
        "CIDToGIDMap" => copier.add(Stream::new(Dictionary::new(), Vec::new())),
    };
    dictionary! {
        "Subtype" => "Type0",
        "BaseFont" => name,
        "Encoding" => encoding,
        "ToUnicode" => to_unicode,
        "DescendantFonts" => vec![descendant.into()],
    }
}
