//! The words of scans and photos, through Tesseract.

use serde_json::json;

use crate::support::{Scratch, convert, samples, text, tool};
use crate::{assert_error, json};

const OCR: [&str; 3] = ["--ocr", "--helpers", "tesseract"];
const LINES: &str = "The quick brown fox jumps over the lazy dog\nwhile seven wizards pack their heavy boxes\n\
    and every parcel leaves the harbour before dawn\nwith letters for the distant northern islands\n";

/// A picture of the lines, 600 by 200 points at 200 dpi, after `operations` of ImageMagick's.
fn scan(operations: &str, format: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    let drawing = format!("-size 1667x556 xc:white -font DejaVu-Serif -pointsize 48 -annotate +100+140 '{LINES}'");
    scratch.shell(&format!("convert {drawing} -units PixelsPerInch -density 200 {operations} {format}:out")).ok();
    scratch.read("out")
}

fn with_ocr<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&OCR, flags].concat()
}

/// The left and top edges of a word in a PDF, as Poppler finds them.
fn place(pdf: &[u8], word: &str) -> [f64; 2] {
    let scratch = Scratch::new();
    let path = scratch.write("a.pdf", pdf);
    let boxes = String::from_utf8(tool("pdftotext", ["-bbox", path.to_str().unwrap(), "-"])).unwrap();
    let line = boxes.lines().find(|line| line.contains(&format!(">{word}<"))).unwrap_or_else(|| panic!("{boxes}"));
    [1, 3].map(|field| line.split('"').nth(field).unwrap().parse().unwrap())
}

#[test]
fn photo_has_text_only_with_ocr() {
    let file = scan("", "jpg");
    assert_error(&json("text", &file, &[]), "unsupported", "--ocr");
    assert_eq!(text(&file, &OCR), LINES);
    let line = json("text", &file, &OCR);
    let (page, first) = (&line["pages"][0], &line["pages"][0]["words"][0]);
    assert_eq!((&line["helpers"], page["width"].as_f64().unwrap().round()), (&json!(["tesseract"]), 600.0));
    assert!((first["x"].as_f64().unwrap() - 36.0).abs() < 2.0, "{first}");
}

#[test]
fn page_that_lies_on_its_side_or_head_is_read() {
    for degrees in [90, 180, 270] {
        assert_eq!(text(&scan(&format!("-rotate {degrees}"), "png"), &OCR), LINES, "{degrees}");
    }
}

#[test]
fn sanitized_scan_is_searchable_and_pages_with_text_keep_theirs() {
    let scratch = Scratch::new();
    scratch.write("scan.pdf", convert(&scan("", "png"), "pdf", &[]).bytes);
    scratch.write("blank.pdf", convert(&samples::png(50, 50), "pdf", &[]).bytes);
    scratch.write("text.pdf", samples::pdf(1));
    scratch.shell("qpdf --empty --pages text.pdf scan.pdf blank.pdf -- in.pdf").ok();
    let report = scratch.run(&[&["sanitize", "in.pdf", "-o", "safe.pdf", "--json"], &OCR[..]].concat()).ok().json();
    assert_eq!(report["warnings"], json!([{ "kind": "no_text", "message": "no text on page 3" }]));
    assert_eq!(text(&scratch.read("safe.pdf"), &["--pages", "1-2"]), format!("Page 1\n\x0c{LINES}"));
    assert_eq!(json("text", &samples::pdf(2), &OCR).get("helpers"), None);
}

#[test]
fn words_lie_over_their_print_however_the_photo_is_stored() {
    let wanted = place(&convert(&scan("", "png"), "pdf", &OCR).bytes, "wizards");
    assert!((wanted[0] - 145.0).abs() < 8.0 && (wanted[1] - 58.0).abs() < 8.0, "{wanted:?}");
    for stored in ["-rotate 270 -orient RightTop", "-rotate 90 -orient LeftBottom", "-flop -orient TopRight"] {
        let found = place(&convert(&scan(stored, "tiff"), "pdf", &OCR).bytes, "wizards");
        assert!((0..2).all(|axis| (found[axis] - wanted[axis]).abs() < 2.0), "{stored}: {found:?}");
    }
}

#[test]
fn words_that_are_cropped_off_are_not_in_the_pdf() {
    for stored in ["", "-rotate 270 -orient RightTop"] {
        let pdf = convert(&scan(stored, "tiff"), "pdf", &with_ocr(&["--crop", "0,0,1667,157"])).bytes;
        assert_eq!(text(&pdf, &[]), "The quick brown fox jumps over the lazy dog\n");
    }
}

#[test]
fn languages_are_checked() {
    let file = samples::png(40, 40);
    let with = |flag| json("text", &file, &[flag, "--helpers", "tesseract"]);
    assert_error(&with("--ocr=eng+xyz_abc"), "usage", "install tesseract-ocr-xyz-abc");
    assert_error(&with("--ocr=../eng"), "usage", "Tesseract's languages");
    assert_eq!(with("--ocr=eng")["warnings"][0]["kind"], "no_text");
}

#[test]
fn ocr_that_can_have_no_effect_is_a_warning() {
    let file = samples::png(40, 40);
    assert_eq!(convert(&file, "png", &OCR).warnings(), ["option_ignored"]);
    assert_eq!(convert(&file, "pdf", &with_ocr(&["--no-text"])).warnings(), ["option_ignored"]);
    assert_eq!(json("text", br"{\rtf1 a}", &OCR)["warnings"][0]["kind"], "option_ignored");
}
