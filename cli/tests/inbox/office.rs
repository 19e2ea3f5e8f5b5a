//! Text and facts, with no helper.

use glovebox::{Config, ErrorKind, Glovebox, Options};
use serde_json::json;

use crate::made::{LEDGERS, LETTERS, TALKS, archive, book, document, edited};
use crate::support::{GLOVEBOX, inspect, read_fixture, text};
use crate::{assert_error, json};

#[track_caller]
fn assert_lines(format: &str, text: &str, wanted: &[&str]) {
    for line in wanted {
        assert!(text.lines().any(|found| found.trim() == *line), "{format} lacks the line {line:?}: {text:?}");
    }
}

#[test]
fn letter_has_its_header_footer_footnote_and_table() {
    for format in LETTERS {
        let text = text(&document(format), &[]);
        let wanted =
            ["Letterhead", "Smallprint", "Afterthought", "Apples\tPears", "Plums\tQuinces", "Overleaf elsewhere"];
        assert_lines(format, &text, &wanted);
        assert_lines(format, &text, &["Dear reader, Grüße & привет 日本語.", "Before after"]);
    }
}

#[test]
fn sheets_are_pages_and_dates_read_as_dates() {
    for format in LEDGERS {
        let file = document(format);
        let first = text(&file, &["--pages", "1"]);
        assert_lines(format, &first, &["Spring", "Letterhead", "Due\t2024-05-17\t12.5", "same\tsame\t\tlast"]);
        let all = text(&file, &[]);
        let (_, second) = all.split_once('\x0c').unwrap();
        assert_lines(format, second, &["Autumn", "Harvest", "Smallprint"]);
        assert_error(&json("text", &file, &["--pages", "3"]), "usage", "there is no sheet 3");
    }
}

#[test]
fn slides_are_pages_and_have_their_notes() {
    for format in TALKS {
        let file = document(format);
        assert_eq!(text(&file, &[]), "Welcome\nBreathe\n\x0cFarewell\n", "{format}");
        assert_eq!(inspect(&file)["pages"], 2, "{format}");
    }
}

#[test]
fn chapters_are_pages_in_the_order_of_the_spine() {
    assert_eq!(text(&book(), &[]), "Ebb\nCafé au lait & tea\nbelow\na\tb\n\x0cFlow\n");
    assert_lines("epub", &text(&document("epub"), &[]), &["Dear reader, Grüße & привет 日本語.", "Apples\tPears"]);
}

#[test]
fn rtf_is_decoded_by_its_fonts_and_leaves_out_what_is_not_shown() {
    let rtf = br"{\rtf1\ansi\ansicpg1251{\fonttbl{\f1\fcharset128 Mincho;}}{\*\generator X;}\'e4\'e0 {\f1\'93\'fa} \uc2\u8364 ab!
{\v secret}{\deleted gone}{\pict\bin3 }}}}\par \uc1\u-10179?\u-8704?\{x\}\par}";
    assert_eq!(text(rtf, &[]), "да 日 €!\n😀{x}\n");
    assert_error(&json("text", br"{\rtf1 cut", &[]), "corrupt", "cut short");
}

#[test]
fn flowing_text_has_words_and_no_pages_to_pick() {
    let page = &json("text", b"{\\rtf1 one\\tab two\\par three\x1b[2J}", &[])["pages"][0];
    assert_eq!((&page["page"], &page["text"]), (&json!(1), &json!("one\ttwo\nthree[2J\n")));
    let words: Vec<_> = page["words"].as_array().unwrap().iter().map(|word| (&word["text"], &word["line"])).collect();
    assert_eq!(json!(words), json!([["one", 0], ["two", 0], ["three[2J", 1]]));
    assert_error(&json("text", &document("docx"), &["--pages", "1"]), "usage", "not divided by --pages");
}

#[test]
fn long_text_is_whole() {
    let lines: String = (0..400_000).map(|number| format!("línea {number} of a long document\n")).collect();
    let rtf = format!("{{\\rtf1 {}}}", lines.replace('\n', "\\par ").replace('í', "\\'ed"));
    assert!(text(rtf.as_bytes(), &[]) == lines);
}

#[test]
fn inspect_gives_the_format_the_title_and_the_links() {
    for (formats, title, active) in
        [(&LETTERS[..], "Größe & Maß", json!(["links"])), (&LEDGERS, "Ledger", json!([])), (&TALKS, "Talk", json!([]))]
    {
        for format in formats {
            let facts = inspect(&document(format));
            let office = &facts["office"];
            assert_eq!(
                (&facts["format"], &office["title"], &office["active"]),
                (&json!(format), &json!(title), &active)
            );
        }
    }
    assert_eq!(inspect(&book())["office"]["title"], "Tides");
}

#[test]
fn inspect_finds_macros_objects_and_links() {
    let related = |kind: &str, more: &str| {
        let relationship = format!(r#"<Relationship Id="x" Type="http://example.com/{kind}" Target="a.bin" {more}/>"#);
        edited(&document("xlsx"), "xl/_rels/workbook.xml.rels", "<Relationship ", &(relationship + "<Relationship "))
    };
    let object = r#"<draw:frame><draw:object-ole xlink:href="./Object 1"/></draw:frame></draw:page>"#;
    for (file, kind) in [
        (related("vbaProject", ""), "macros"),
        (related("oleObject", ""), "embedded_objects"),
        (related("attachedTemplate", r#"TargetMode="External""#), "links"),
        (edited(&document("ods"), "Basic/Standard/Module1.xml", "", "<module>Sub Main</module>"), "macros"),
        (edited(&document("odp"), "content.xml", "</draw:page>", object), "embedded_objects"),
        (edited(&book(), "OPS/text/a.xhtml", "<p>", "<script>go()</script><p>"), "macros"),
        (br"{\rtf1 a{\object\objemb{\*\objdata 00}}}".into(), "embedded_objects"),
        (br"{\rtf1 a{\field{\*\fldinst {DDE}{AUTO cmd}}{\fldrslt b}}}".into(), "links"),
    ] {
        assert_eq!(inspect(&file)["office"]["active"], json!([kind]));
    }
}

#[test]
fn encrypted_document_needs_a_password() {
    let listing = r#"<encryption><CipherReference URI="OPS/text/a.xhtml"/></encryption>"#;
    let locked = ["docx", "doc", "xls", "odt"].map(|format| read_fixture(&format!("office/locked.{format}")));
    for file in locked.iter().chain([&edited(&book(), "META-INF/encryption.xml", "", listing)]) {
        assert_error(&json("text", file, &[]), "password", "encrypted");
        assert_error(&json("convert", file, &["-o", "a.png", "--helpers", "libreoffice"]), "password", "encrypted");
    }
}

#[test]
fn zip_bomb_is_a_limit_before_any_helper_sees_it() {
    let padding = " ".repeat(100 << 20);
    let bomb = edited(&document("docx"), "word/document.xml", "</w:body>", &(padding + "</w:body>"));
    assert_error(&json("text", &bomb, &[]), "limit", "ZIP bomb");
    assert_error(&json("sanitize", &bomb, &["-o", "a.pdf", "--helpers", "libreoffice"]), "limit", "ZIP bomb");

    // The same, with a directory that understates its size.
    let mut liar = bomb;
    let name = liar.windows(17).rposition(|at| at == b"word/document.xml").unwrap();
    liar[name - 22..name - 18].copy_from_slice(&9000_u32.to_le_bytes());
    assert_error(&json("text", &liar, &[]), "limit", "ZIP bomb");
}

#[test]
fn refused_file_says_what_it_seems_to_be() {
    for (file, flags, seems) in [
        (archive(&[("a.txt", b"a")]), &[][..], "zip"),
        (b"<!doctype html><p>".into(), &[], "html"),
        (b"MZ\x90\0".into(), &[], "exe"),
        (document("docx"), &["--accept", "xlsx,pdf"], "docx"),
        (document("docx"), &["--accept", "pdf"], "zip"),
    ] {
        let error = &json("inspect", &file, flags)["error"];
        assert_eq!((&error["kind"], &error["seems"]), (&json!("unsupported"), &json!(seems)));
    }
    assert!(json("inspect", b"\x01\x02\x03", &[])["error"].get("seems").is_none());
}

#[test]
fn damaged_documents_cost_typed_errors() {
    let glovebox = Glovebox::builder().config(Config::default().worker_program(GLOVEBOX)).build().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for format in [&LETTERS[..], &LEDGERS, &TALKS, &["epub"]].concat() {
        let whole = document(format);
        let error = glovebox.text(&whole[..whole.len() / 2], &Options::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt, "{format}: {error}");
        for _ in 0..30 {
            let mut file = whole.clone();
            (0..4).for_each(|_| file[random.usize(..whole.len())] ^= 1 << random.u8(..8));
            if let Err(error) = glovebox.text(file, &Options::default()) {
                let is_the_files = [ErrorKind::Corrupt, ErrorKind::Unsupported, ErrorKind::Limit, ErrorKind::Password];
                assert!(is_the_files.contains(&error.kind()), "{format}: {error}");
            }
        }
    }
}
