//! The font of the invisible text: one box of a glyph, which stands for every character.
//!
//! Characters get two-byte codes as they first occur, and a table maps those back to Unicode.

use std::collections::BTreeMap;
use std::io::{self, Write};

use glovebox_common::fonts::sfnt::{self, ASCENT, DESCENT};

use super::file::{File, Id};

/// The glyph's width, in thousandths of the font size.
pub(super) const WIDTH: i16 = 500;

/// The code of the space, which has no width so that it never reaches into the next word.
pub(super) const SPACE: u16 = 1;
/// The code of all characters that come after the codes have run out.
const UNKNOWN: u16 = 2;

pub(super) struct Font {
    pub id: Id,
    codes: BTreeMap<char, u16>,
}

impl Font {
    pub fn new(id: Id) -> Self {
        Self { id, codes: [(' ', SPACE), (char::REPLACEMENT_CHARACTER, UNKNOWN)].into() }
    }

    pub fn code(&mut self, character: char) -> u16 {
        match u16::try_from(self.codes.len() + 1) {
            Ok(next) => *self.codes.entry(character).or_insert(next),
            Err(_) => self.codes.get(&character).copied().unwrap_or(UNKNOWN),
        }
    }

    pub fn write(self, file: &mut File, out: &mut dyn Write) -> io::Result<()> {
        // Without a font file viewers complain, and some take the size of a selection from its glyph.
        let program = sfnt::one_box(WIDTH);
        let program = file.deflated(out, &format!("/Length1 {}", program.len()), &program)?;
        let glyphs = file.deflated(out, "", &[0, 1].repeat(self.codes.len() + 1))?;
        let unicode = file.deflated(out, "", self.unicode_map().as_bytes())?;
        let descriptor = format!(
            "/Type/FontDescriptor/FontName/Invisible/Flags 4/FontBBox[0 {DESCENT} {WIDTH} {ASCENT}]/ItalicAngle 0\
             /Ascent {ASCENT}/Descent {DESCENT}/CapHeight {ASCENT}/StemV 80/FontFile2 {program}"
        );
        let descriptor = file.dictionary(out, &descriptor)?;
        let descendant = format!(
            "/Type/Font/Subtype/CIDFontType2/BaseFont/Invisible/FontDescriptor {descriptor}/CIDToGIDMap {glyphs}\
             /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/DW {WIDTH}/W[{SPACE}[0]]"
        );
        let descendant = file.dictionary(out, &descendant)?;
        let font = format!(
            "/Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H/DescendantFonts[{descendant}]\
             /ToUnicode {unicode}"
        );
        file.define(out, self.id, &font)
    }

    fn unicode_map(&self) -> String {
        let entry = |(character, code): (&char, &u16)| {
            let units: String = character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{unit:04X}")).collect();
            format!("<{code:04X}> <{units}>\n")
        };
        let entries: Vec<String> = self.codes.iter().map(entry).collect();
        // The format allows a hundred entries to a block.
        let blocks: String = entries
            .chunks(100)
            .map(|block| format!("{} beginbfchar\n{}endbfchar\n", block.len(), block.concat()))
            .collect();
        format!(
            "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n\
             /CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n\
             /CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n\
             1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n\
             {blocks}endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_keep_their_codes_when_the_codes_run_out() {
        let mut font = Font::new(File::default().reserve());
        let codes: Vec<u16> = ('\u{10000}'..'\u{20000}').map(|character| font.code(character)).collect();
        assert_eq!((codes[0], codes[65_532], codes[65_533]), (3, u16::MAX, UNKNOWN));
        assert_eq!(font.code('\u{10000}'), 3);
    }
}
