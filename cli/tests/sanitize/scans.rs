//! An OCR layer stays, except where its scan does not show the word.

use crate::build::{HELVETICA, Pdf, noise, one_page, say};
use crate::support::{Scratch, pixels, tool};
use crate::{grey_image, marked, resources, sanitize, text_json};

const LINE: &str = "The code word is marmalade today";
/// Around "marmalade".
const BOX: &str = "103.5 36 63 14 re";
const SCAN: &str = "q 200 0 0 100 0 0 cm /Scan Do Q";

/// A scan, by Poppler and with grain, of the line and `marks`. `layout` says where the scan and the text go.
fn scanned(marks: &str, layout: &str) -> Vec<u8> {
    let (text, scratch) = (say(10, 40, 12, LINE), Scratch::new());
    let paper = scratch.write("paper.pdf", one_page(HELVETICA, &format!("{text} {marks}").replace("BOX", BOX)));
    let picture = pixels(&tool("pdftoppm", ["-png", "-r", "216", paper.to_str().unwrap()]));
    let grain = noise(2, picture.len());
    let samples = picture.pixels().zip(&grain).map(|(pixel, grain)| 20 + pixel[0] / 5 * 4 + grain / 16);
    let mut pdf = Pdf::default();
    let scan = grey_image(&mut pdf, picture.width() as usize, &samples.collect::<Vec<_>>(), "");
    let photo = grey_image(&mut pdf, 200, &grain[..200 * 100], "");
    let content = layout.replace("SCAN", SCAN).replace("TEXT", &format!("q {text} Q")).replace("BOX", BOX);
    pdf.page(&resources(&format!("/XObject << /Scan {scan} /Photo {photo} >>")), &content).bytes()
}

const LAYOUTS: [&str; 3] = ["SCAN 3 Tr TEXT", "3 Tr TEXT SCAN", "TEXT SCAN"];
const REDACTED: &str = "The code word is today";

#[test]
fn an_ocr_layer_stays_over_or_under_its_scan() {
    for layout in LAYOUTS.into_iter().chain(["SCAN 1 0 0 1 1 -1.5 cm 3 Tr TEXT"]) {
        let pdf = scanned("", layout);
        let clean = sanitize(&pdf, &[]);
        assert_eq!((clean.text().as_str(), clean.warnings()), (LINE, vec![]), "{layout}");
        assert_eq!(marked(&text_json(&pdf), false), LINE, "{layout}");
    }
}

#[test]
fn an_ocr_word_goes_where_the_scan_itself_is_blacked_or_whited_out() {
    for marks in ["BOX f", "1 g BOX f", "0.5 g BOX f", "155 36 11 14 re f", "1 g 140 36 26 14 re f"] {
        for layout in LAYOUTS {
            let pdf = scanned(marks, layout);
            assert_eq!(sanitize(&pdf, &[]).text(), REDACTED, "{marks}: {layout}");
            assert_eq!(marked(&text_json(&pdf), true), "marmalade", "{marks}: {layout}");
        }
    }
}

#[test]
fn an_ocr_word_goes_where_something_is_laid_over_the_scan() {
    for cover in ["q BOX f Q", "q 1 g BOX f Q", "q 63 0 0 14 103.5 36 cm /Photo Do Q"] {
        for layout in [format!("SCAN {cover} 3 Tr TEXT"), format!("SCAN 3 Tr TEXT {cover}")] {
            assert_eq!(sanitize(&scanned("", &layout), &[]).text(), REDACTED, "{layout}");
        }
    }
}

#[test]
fn a_photo_over_the_whole_page_is_no_scan_of_the_text_under_it() {
    assert_eq!(sanitize(&scanned("", "TEXT 200 0 0 100 0 0 cm /Photo Do"), &[]).text(), "");
}
