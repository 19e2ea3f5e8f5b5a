//! Only words that can be seen reach the text layer, and `text` marks the others.

use crate::build::{HELVETICA, Pdf, hex, noise, one_page, say, unicode_font};
use crate::support::read_fixture;
use crate::{Clean, grey_image, marked, resources, sanitize, text_json, warnings};

/// It reaches from 100 to 160 across, and from 40 to 49 up.
const WORD: &str = "BT /F 12 Tf 100 40 Td (marmalade) Tj ET";
const BOX: &str = "97 35 70 17 re";
const ON_BOX: &str = "70 0 0 17 97 35 cm";

/// A page that says "shown" and has `content`, in which `WORD`, `BOX` and `ON_BOX` are spelt out.
fn page(content: &str, annotation: &str) -> Vec<u8> {
    let spell = |text: &str| text.replace("WORD", WORD).replace("ON_BOX", ON_BOX).replace("BOX", BOX);
    let mut pdf = Pdf::default();
    let [opaque, clear] = [255, 0].map(|alpha| grey_image(&mut pdf, 1, &[alpha], ""));
    let grain = noise(1, 140 * 34);
    let [photo, sticker, glass] = ["".to_owned(), format!("/SMask {opaque}"), format!("/SMask {clear}")]
        .map(|mask| grey_image(&mut pdf, 140, &grain, &mask));
    let pale = grey_image(&mut pdf, 140, &grain.iter().map(|sample| 200 + sample / 5).collect::<Vec<_>>(), "");
    let stencil = pdf.stream("/Subtype /Image /Width 8 /Height 1 /ImageMask true", [0]);
    let mask = pdf.form("/Group << /S /Transparency /CS /DeviceGray >>", "1 g 0 0 90 100 re f");
    let group = pdf.form(&format!("/Group << /S /Transparency >> {HELVETICA}"), WORD);
    let black = pdf.form("", "0 0 200 100 re f");
    let tiles = pdf.stream(
        "/PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 9 9] /XStep 8 /YStep 8 /Resources <<>>",
        "0 0 9 9 re f",
    );
    let entries = format!(
        "/XObject << /Photo {photo} /Sticker {sticker} /Glass {glass} /Pale {pale} /Stencil {stencil} /Group {group} >>
         /ExtGState << /Clear << /ca 0 >> /Faint << /ca 0.02 >> /Half << /ca 0.5 >> /Multiply << /BM /Multiply >>
             /Screen << /BM /Screen >> /Masked << /SMask << /S /Luminosity /G {mask} >> >> >>
         /Pattern << /Tiles {tiles} >>
         /Shading << /Ramp << /ShadingType 2 /ColorSpace /DeviceRGB /Coords [90 0 170 0]
             /Function << /FunctionType 2 /Domain [0 1] /N 1 /C0 [1 0 0] /C1 [0 0 1] >> >> >>"
    );
    let annotation = annotation.replace("BLACK", &black);
    let annotations =
        if annotation.is_empty() { annotation } else { format!("<< /Rect [97 35 167 52] {annotation} >>") };
    let content = say(10, 40, 12, "shown") + &spell(content);
    pdf.page(&format!("{} /Annots [{annotations}]", resources(&entries)), &content).bytes()
}

#[track_caller]
fn assert_hidden(how: &str, pdf: &[u8]) {
    let (clean, read) = (sanitize(pdf, &[]), text_json(pdf));
    assert_eq!((clean.text().as_str(), marked(&read, true).as_str()), ("shown", "marmalade"), "{how}");
    assert!(clean.warnings().contains(&"hidden_text") && clean.removed().contains(&"hidden_text"), "{how}");
    assert_eq!(warnings(&read), ["hidden_text"], "{how}");
}

#[track_caller]
fn assert_seen(how: &str, pdf: &[u8]) {
    let (clean, read) = (sanitize(pdf, &[]), text_json(pdf));
    assert_eq!((clean.text().as_str(), marked(&read, false).as_str()), ("shown marmalade", "shown marmalade"), "{how}");
    assert!(clean.warnings().is_empty() && warnings(&read).is_empty(), "{how}");
}

#[test]
fn a_word_under_a_black_box_is_not_in_the_file() {
    let pdf = read_fixture("reports/pdf_black_box_over_text.pdf");
    assert_eq!(sanitize(&pdf, &[]).text(), "The code word is");
    assert_eq!(Clean::by("convert", &pdf, &["--max-bytes", "100000"]).text(), "The code word is");
    assert_eq!(crate::support::text(&pdf, &[]), "The code word is marmalade\n");
}

#[test]
fn covered_words_are_dropped() {
    let strips: String = (0..34).map(|step| format!("97 {} 70 0.5 re f ", 35.0 + 0.5 * f64::from(step))).collect();
    let covers = [
        "1 g BOX f",
        "1 0 0 rg 97 35 m 200 30 l 170 55 l 95 52 l f",
        "14 w 97 44 m 167 44 l S",
        "1 G 14 w 1 J 100 44 m 120 46 140 42 160 44 c S",
        "ON_BOX /Photo Do",
        "ON_BOX /Sticker Do",
        "ON_BOX /Stencil Do",
        "BOX W n /Ramp sh",
        "/Pattern cs /Tiles scn BOX f",
        "/Multiply gs BOX f",
        "1 g /Screen gs BOX f",
        "1 g /Half gs BOX f BOX f BOX f BOX f BOX f BOX f",
        &strips,
    ];
    for cover in covers {
        assert_hidden(cover, &page(&format!("WORD {cover}"), ""));
    }
}

#[test]
fn words_under_annotations_are_dropped() {
    let annotations = [
        "/Subtype /Stamp /AP << /N BLACK >>",
        "/Subtype /Square /IC [0 0 0] /C [0 0 0]",
        "/Subtype /Ink /InkList [[97 44 167 44]] /C [0 0 0] /BS << /W 14 >>",
        "/Subtype /Highlight /C [0 0 0] /QuadPoints [97 52 167 52 97 35 167 35]",
    ];
    for annotation in annotations {
        assert_hidden(annotation, &page("WORD", annotation));
    }
}

#[test]
fn a_word_under_a_glyph_is_dropped() {
    let pdf = page("WORD BT /F 200 Tf 200 Tz 70 -11 Td (-) Tj ET", "");
    assert!(!sanitize(&pdf, &[]).text().contains("marmalade"));
}

#[test]
fn a_partly_covered_word_goes_whole() {
    for cover in ["153 35 20 17 re f", "116.5 35 4 17 re f", "97 42 70 10 re f", "14 w 140 44 m 167 44 l S"] {
        assert_hidden(cover, &page(&format!("WORD {cover}"), ""));
    }
}

#[test]
fn words_that_leave_no_mark_are_dropped() {
    let ways = [
        "1 g WORD",
        "0.97 g WORD",
        "BOX f WORD",
        "0 0.5 0 rg BOX f WORD",
        "ON_BOX /Stencil Do 0.0142857 0 0 0.0588235 -1.385714 -2.058824 cm WORD",
        "3 Tr WORD",
        "7 Tr WORD",
        "0.9 g BOX f 3 Tr WORD",
        "/Clear gs WORD",
        "/Faint gs WORD",
        "/Clear gs /Group Do",
        "/Masked gs WORD",
        "1 g BOX f 0 g /Screen gs WORD",
        "0 0 90 100 re W n WORD",
        "0 0 130 100 re W n WORD",
        "0 0 200 100 re BOX W* n WORD",
        "BT /F 1 Tf 100 40 Td (marmalade) Tj ET",
        "0.1 0 0 0.1 90 36 cm WORD",
        "1 Tz WORD",
    ];
    for way in ways {
        assert_hidden(way, &page(way, ""));
    }
}

#[test]
fn words_that_show_stay_whatever_is_around_them() {
    let ways = [
        "WORD",
        "BOX f 1 g WORD",
        "WORD BOX f 1 g WORD",
        "97 35 35 17 re f 0.5 g WORD",
        "0.85 g WORD",
        "1 1 0 rg WORD",
        "/Half gs /Group Do",
        "WORD 1 1 0 rg /Multiply gs BOX f",
        "WORD 1 0 0 rg /Half gs BOX f",
        "WORD 97 42.6 70 0.8 re f 97 38.5 m 167 38.5 l S",
        "WORD BOX S",
        "WORD 90 30 90 30 re BOX f*",
        "WORD ON_BOX /Glass Do",
        "q ON_BOX /Pale Do Q WORD",
        "q BOX W n /Ramp sh Q 1 g WORD",
        "/Pattern cs /Tiles scn WORD",
        "7 Tr WORD /Ramp sh",
        "0.3 w 1 Tr WORD",
        "0.4 w 1 g 2 Tr WORD",
        "0.6 g WORD 1 0 0 1 -0.5 0.5 cm 0 g WORD",
        "q 0 0 130 100 re W n WORD Q 130 0 70 100 re W n WORD",
        "q 0 0 200 43 re W n WORD Q 0 43 200 57 re W n WORD",
        "BT /F 3 Tf 100 40 Td (marmalade) Tj ET",
    ];
    for way in ways {
        assert_seen(way, &page(way, ""));
    }
    let highlight = "/Subtype /Highlight /C [1 1 0] /QuadPoints [97 52 167 52 97 35 167 35]";
    assert_seen(highlight, &page("WORD", highlight));
}

#[test]
fn text_off_the_page_is_dropped_with_a_warning() {
    let pdf = one_page(&format!("{HELVETICA} /CropBox [0 0 90 100]"), &(say(10, 40, 12, "shown") + WORD));
    let clean = sanitize(&pdf, &[]);
    assert_eq!((clean.text().as_str(), clean.warnings()), ("shown", vec!["hidden_text"]));
    assert_eq!(warnings(&text_json(&pdf)), ["hidden_text"]);
}

#[test]
fn a_correction_stays_and_what_it_covers_goes() {
    for (old, new) in [("1000", "1900"), ("3", "8")] {
        let pdf = page(&format!("{} 1 g BOX f 0 g {}", say(100, 40, 12, old), say(100, 40, 12, new)), "");
        assert_eq!(sanitize(&pdf, &[]).text(), format!("shown {new}"));
        assert_eq!(marked(&text_json(&pdf), true), old);
    }
}

#[test]
fn invisible_words_do_not_pass_for_the_text_that_they_lie_on() {
    let content = format!("0.9 g BOX f 0 g {} 3 Tr WORD", say(100, 40, 12, "strawberries"));
    assert_eq!(sanitize(&page(&content, ""), &[]).text(), "shown strawberries");
}

#[test]
fn text_in_a_font_that_the_file_lacks_is_not_taken_for_hidden() {
    let mut pdf = Pdf::default();
    let font = unicode_font(&mut pdf, "Any", "Identity-H", "名前");
    pdf.page(&font, &format!("BT /F 10 Tf 20 50 Td <{}> Tj 0 -20 Td 1 g <{}> Tj ET", hex("名"), hex("前")));
    let read = text_json(&pdf.bytes());
    assert_eq!([marked(&read, false), marked(&read, true)], ["名", "前"]);
}

#[test]
fn a_label_stays_when_only_its_value_is_covered() {
    let pdf = one_page(HELVETICA, &(say(10, 40, 12, "Name:Jones") + "45.5 35 40 17 re f"));
    assert_eq!(sanitize(&pdf, &[]).text(), "Name:");

    let mut pdf = Pdf::default();
    let font = unicode_font(&mut pdf, "Any", "Identity-H", "名前は山田です");
    pdf.page(&font, &format!("BT /F 10 Tf 20 50 Td <{}> Tj ET 50 45 20 16 re f", hex("名前は山田です")));
    assert_eq!(sanitize(&pdf.bytes(), &[]).text().replace(' ', ""), "名前はです");
}

#[test]
fn actual_text_does_not_bring_back_what_was_replaced() {
    let span = |glyphs| format!("BT /F 12 Tf 100 40 Td /Span << /ActualText (marmalade) >> BDC ({glyphs}) Tj EMC ET");
    assert_eq!(sanitize(&page(&span("XXXX"), ""), &[]).text(), "shown XXXX");
    assert_eq!(sanitize(&page(&span("   "), ""), &[]).text(), "shown");
    assert_hidden("in a span", &page(&(span(r"\351\351\351\351") + " 113 35 20 17 re f"), ""));
}

#[test]
fn type_3_glyphs_are_judged_by_what_they_draw() {
    let mut pdf = Pdf::default();
    let drawn = pdf.stream("", "600 0 0 0 500 700 d1 0 0 m 500 0 l 250 700 l f");
    let blank = pdf.stream("", "600 0 0 0 0 0 d1");
    let font = format!(
        "/Resources << /Font << /F << /Subtype /Type3 /FontMatrix [.001 0 0 .001 0 0] /FontBBox [0 0 600 700]
         /FirstChar 97 /LastChar 98 /Widths [600 600] /Encoding << /Differences [97 /a /b] >>
         /CharProcs << /a {drawn} /b {blank} >> >> >> >>"
    );
    let content =
        [say(10, 70, 12, "a"), say(10, 50, 12, "bb"), "BOX f 1 g ".replace("BOX", BOX), say(100, 40, 12, "aa")];
    let pdf = pdf.page(&font, &(content.concat() + &say(10, 10, 12, "aaa"))).bytes();
    assert_eq!(sanitize(&pdf, &[]).text(), "a aa");
}

#[test]
fn words_follow_a_turn_and_go_with_a_crop() {
    let pdf = page("WORD", "");
    let cropped = Clean::by("convert", &pdf, &["--dpi", "72", "--crop", "0,0,130,100"]);
    assert_eq!(cropped.text(), "shown");

    let turned =
        Clean::by("convert", &pdf, &["--rotate", "90", "--width", "50"]).print("pdftotext", &["-bbox"], &["-"]);
    let line = turned.lines().find(|line| line.contains("marmalade")).unwrap();
    let edges: Vec<f32> = line.split('"').filter_map(|part| part.parse().ok()).collect();
    assert!(edges.iter().zip([37.6, 100.0, 49.6, 160.0]).all(|(got, want)| (got - want).abs() < 1.5), "{line}");
}
