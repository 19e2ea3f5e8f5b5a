//! An embedded font that is untidy looks as if it were not, and one that is past repair gets a warning.

use std::collections::BTreeMap;

use crate::build::{Pdf, say};
use crate::support::Converted;
use crate::{ink, render};

type Tables = BTreeMap<String, Vec<u8>>;

/// The glyphs of A and B in DejaVu Sans.
const GLYPHS: [u16; 2] = [36, 37];
const PLAIN: &str = "/Subtype /TrueType /Encoding /WinAnsiEncoding";
const NON_SYMBOLIC: &str = "/Flags 32 /FontFile2";

pub fn dejavu() -> Vec<u8> {
    std::fs::read("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf").expect("scripts/setup installs DejaVu")
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// DejaVu Sans after `change`, with its tables in reverse order.
fn font(change: impl FnOnce(&mut Tables)) -> Vec<u8> {
    let whole = dejavu();
    let records = whole[12..].chunks(16).take(number(&whole[4..6]));
    let table = |record: &[u8]| whole[number(&record[8..12])..][..number(&record[12..])].to_vec();
    let mut tables: Tables =
        records.map(|record| (String::from_utf8_lossy(&record[..4]).into(), table(record))).collect();
    change(&mut tables);
    let (mut file, mut data) = (words(&[1, 0, tables.len() as u16, 0, 0, 0]), Vec::new());
    for (tag, table) in tables.iter().rev() {
        file.extend(tag.bytes());
        file.extend(
            [0, 12 + 16 * tables.len() + data.len(), table.len()].iter().flat_map(|n| (*n as u32).to_be_bytes()),
        );
        data.extend_from_slice(table);
    }
    [file, data].concat()
}

fn edited(tag: &str, edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    font(|tables| edit(tables.get_mut(tag).unwrap()))
}

fn without(tags: &[&str]) -> Vec<u8> {
    font(|tables| tables.retain(|tag, _| !tags.contains(&tag.as_str())))
}

/// The font with another length for a table in its directory.
fn misstated(tag: &str, len: u32) -> Vec<u8> {
    let mut file = font(|_| {});
    let record = file.windows(4).position(|name| name == tag.as_bytes()).unwrap();
    file[record + 12..record + 16].copy_from_slice(&len.to_be_bytes());
    file
}

/// The font with no names and one map, which has A and B at `first` and the key after it.
fn mapped(platform: u16, encoding: u16, first: u16) -> Vec<u8> {
    font(|tables| {
        tables.remove("post");
        tables
            .insert("cmap".into(), words(&[0, 1, platform, encoding, 0, 12, 6, 14, 0, first, 2, GLYPHS[0], GLYPHS[1]]));
    })
}

fn simple(program: &[u8], font: &str, descriptor: &str) -> Converted {
    let mut pdf = Pdf::default();
    let program = pdf.stream("", program);
    let widths = "/BaseFont /ABCDEF+Own /FirstChar 65 /LastChar 66 /Widths [684 686]";
    let font = format!("<< {font} {widths} /FontDescriptor << {descriptor} {program} >> >>");
    render(&pdf.page(&format!("/Resources << /Font << /F {font} >> >>"), &say(20, 20, 140, "AB")).bytes())
}

fn composite(program: &[u8]) -> Converted {
    let mut pdf = Pdf::default();
    let program = pdf.stream("", program);
    let descendant =
        format!("<< /Subtype /CIDFontType2 /W [36 [684 686]] /FontDescriptor << /FontFile2 {program} >> >>");
    let font = format!("<< /Subtype /Type0 /BaseFont /Own /Encoding /Identity-H /DescendantFonts [{descendant}] >>");
    render(&pdf.page(&format!("/Resources << /Font << /F {font} >> >>"), &say(20, 20, 140, "\\000$\\000%")).bytes())
}

#[track_caller]
fn assert_as_sound(drawn: &Converted, sound: &Converted, what: &str) {
    assert!(drawn.bytes == sound.bytes, "{what}: ink at {:?}", ink(&drawn.pixels()));
    assert_eq!(drawn.warnings(), [""; 0], "{what}");
}

#[test]
fn font_with_untidy_tables_looks_as_a_sound_one() {
    let sound = simple(&dejavu(), PLAIN, NON_SYMBOLIC);
    assert!(ink(&sound.pixels()).is_some());
    let mut odd_version = font(|_| {});
    odd_version[..4].copy_from_slice(b"typ1");
    let fonts = [
        ("unsorted", font(|_| {})),
        ("an odd version", odd_version),
        ("only outlines", without(&["OS/2", "name", "post", "cvt ", "fpgm", "prep"])),
        ("no metrics", without(&["hhea", "hmtx"])),
        ("no count of glyphs", without(&["maxp"])),
        ("short metrics", edited("hmtx", |hmtx| hmtx.truncate(40))),
        ("a short head", misstated("head", 50)),
        ("a short maxp", edited("maxp", |maxp| maxp.truncate(6))),
        ("a short index", edited("loca", |loca| loca.truncate(4 * 38))),
        ("an index out of order", edited("loca", |loca| loca[4 * 38..].fill(0))),
        ("names of no known version", edited("post", |post| post[1] = 4)),
        ("glyphs past the end", misstated("glyf", 1 << 30)),
        ("glyphs past their table", misstated("glyf", 100)),
        ("a map past the end", misstated("cmap", 1 << 30)),
        ("a map past its table", misstated("cmap", 20)),
    ];
    for (what, program) in fonts {
        assert_as_sound(&simple(&program, PLAIN, NON_SYMBOLIC), &sound, what);
        assert_as_sound(&composite(&program), &sound, &format!("composite, {what}"));
    }
}

#[test]
fn glyphs_are_found_by_whichever_map_the_font_has() {
    let sound = simple(&dejavu(), PLAIN, NON_SYMBOLIC);
    let (symbolic, bare) = ("/Flags 4 /FontFile2", "/Subtype /TrueType");
    let greek = "/Subtype /TrueType /Encoding << /Differences [65 /Alpha /Beta] >>";
    let named = "/Subtype /TrueType /Encoding << /Differences [65 /A /B] >>";
    let fonts: [(&str, Vec<u8>, &str, &str); 9] = [
        ("symbols, flagged as letters", mapped(3, 0, 0xf041), PLAIN, NON_SYMBOLIC),
        ("only Unicode's own", mapped(0, 3, 0x41), PLAIN, NON_SYMBOLIC),
        ("only Unicode's own, flagged as symbols", mapped(0, 3, 0x41), bare, symbolic),
        ("letters, flagged as symbols", mapped(3, 1, 0x391), greek, symbolic),
        ("letters, with unknown flags", mapped(3, 1, 0x391), greek, "/Flags 48 /FontFile2"),
        ("an odd platform", mapped(2, 1, 0x41), bare, symbolic),
        ("only names", without(&["cmap"]), named, symbolic),
        ("called Type 1", dejavu(), "/Subtype /Type1", NON_SYMBOLIC),
        ("under another key", dejavu(), PLAIN, "/Flags 32 /FontFile"),
    ];
    for (what, program, font, descriptor) in fonts {
        assert_as_sound(&simple(&program, font, descriptor), &sound, what);
    }
}

#[test]
fn font_that_cannot_be_read_is_substituted_with_a_warning() {
    for program in [b"not a font".to_vec(), without(&["glyf"]), without(&["head"]), dejavu()[..300].to_vec()] {
        for (font, descriptor) in [(PLAIN, NON_SYMBOLIC), ("/Subtype /Type1", "/Flags 32 /FontFile3")] {
            let drawn = simple(&program, font, descriptor);
            assert!(
                ink(&drawn.pixels()).is_some() && drawn.warnings().contains(&"font_substituted"),
                "{}",
                drawn.report
            );
        }
        assert!(composite(&program).warnings().contains(&"font_substituted"));
    }
}

#[test]
fn character_that_is_drawn_as_a_box_gets_a_warning() {
    let drawn = simple(&dejavu(), "/Subtype /TrueType /Encoding << /Differences [65 /uni4E00] >>", NON_SYMBOLIC);
    assert_eq!(drawn.warnings(), ["not_drawn"]);
}
