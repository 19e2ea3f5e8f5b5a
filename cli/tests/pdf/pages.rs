//! Which pages a file has, and the size and turn of each.

use crate::build::{HELVETICA, Pdf, deflate, one_page, say};
use crate::support::{self, assert_pixel, convert, refusal};
use crate::{BLACK, BLUE, RED, WHITE, assert_ink, render};

#[test]
fn crop_box_is_turned_each_way() {
    // The mark is in the crop box's top left corner.
    let turns =
        [(0, (100, 60), [0, 0]), (90, (60, 100), [50, 0]), (180, (100, 60), [90, 50]), (-90, (60, 100), [0, 90])];
    for (degrees, size, [x, y]) in turns {
        let mut pdf = Pdf::default();
        pdf.root = format!("/Rotate {degrees} /CropBox [150 80 50 20]");
        let image = render(&pdf.page("", "50 70 10 10 re 0 0 40 100 re f").bytes()).pixels();
        assert_eq!(image.dimensions(), size, "{degrees}");
        assert_ink(&image, [x, y, x + 10, y + 10], 0);
    }
}

#[test]
fn useless_crop_box_gives_way_to_the_media_box() {
    for crop in ["0 0 0 0", "500 500 600 600", "-50 -50 900 900"] {
        let image = render(&one_page(&format!("/CropBox [{crop}]"), "10 10 20 20 re f")).pixels();
        assert_eq!(image.dimensions(), (200, 100), "{crop}");
        assert_ink(&image, [10, 70, 30, 90], 0);
    }
}

#[test]
fn page_of_fractional_size_is_drawn_to_its_edges() {
    let pdf = one_page("/MediaBox [0 0 100.4 50.7]", "1 0 0 rg 0 0 100.4 50.7 re f");
    for flags in [["--dpi", "150"], ["--width", "333"]] {
        assert!(convert(&pdf, "png", &flags).pixels().pixels().all(|pixel| pixel.0 == RED), "{flags:?}");
    }
}

#[test]
fn poster_too_large_for_its_user_unit_is_drawn_smaller_with_a_warning() {
    let poster = render(&one_page("/UserUnit 1000", "10 10 20 20 re f"));
    assert_eq!((poster.pixels().dimensions(), poster.warnings()), ((200, 100), vec!["repaired"]));
    assert_eq!(refusal(&one_page("/MediaBox [0 0 14400 14400]", ""), &[]).kind, "limit");
}

#[test]
fn page_drawn_in_bands_has_no_seam() {
    let pdf = one_page("/MediaBox [0 0 400 70000]", "0 0 1 rg 100 10 200 69980 re f");
    let image = render(&pdf).pixels();
    assert_eq!(image.dimensions(), (400, 70_000));
    assert!((10..69_990).all(|y| image.get_pixel(200, y).0 == BLUE));
    assert_pixel(&image, [200, 69_995], WHITE, 0);
}

#[test]
fn page_is_grey_only_if_it_has_no_colour() {
    const COLOUR_TYPE: usize = 25;
    // Fewer greys would make a palette.
    let greys: String = (0..20).map(|step| format!("0.{step:02} g {} 10 5 20 re f ", 5 * step)).collect();
    assert_eq!(render(&one_page("", &greys)).bytes[COLOUR_TYPE], 0);
    let speck = render(&one_page("", "0 0 1 rg 199 0 1 1 re f"));
    assert_pixel(&speck.pixels(), [199, 99], BLUE, 0);
}

#[test]
fn page_listed_twice_counts_twice() {
    let mut pdf = Pdf::default();
    pdf.page(HELVETICA, &say(10, 50, 12, "one")).page(HELVETICA, &say(10, 50, 12, "two"));
    pdf.kids.insert(1, pdf.kids[0].clone());
    assert_eq!(support::text(&pdf.bytes(), &[]), "one\n\x0cone\n\x0ctwo\n");
}

#[test]
fn branch_without_a_type_keeps_its_pages() {
    let mut pdf = Pdf::default();
    pdf.page("", &say(10, 50, 12, "one")).page("", &say(10, 50, 12, "two"));
    pdf.kids = vec![pdf.add(format!("<< /Kids [{}] /Count 2 {HELVETICA} >>", pdf.kids.join(" ")))];
    assert_eq!(support::text(&pdf.bytes(), &[]), "one\n\x0ctwo\n");
}

#[test]
fn lost_page_is_corrupt_and_does_not_renumber_the_rest() {
    let mut pdf = Pdf::default();
    pdf.page("", "").page(HELVETICA, &say(10, 50, 12, "three"));
    pdf.kids.insert(1, "99 0 R".into());
    assert_eq!(support::text(&pdf.bytes(), &["--pages", "3"]), "three\n");
    assert_eq!(refusal(&pdf.bytes(), &["--pages", "2"]).kind, "corrupt");
    pdf.root = "/Count 2".into();
    assert_eq!(support::text(&pdf.bytes(), &["--pages", "2"]), "three\n");
}

/// A page filled by a grey image whose left half is black, with more drawn after it.
fn scan(entries: &str, after: &str) -> Vec<u8> {
    let mut pdf = Pdf::default();
    let rows = [[0; 400], [255; 400]].concat().repeat(400);
    let grey =
        "/Subtype /Image /Width 800 /Height 400 /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /FlateDecode";
    let image = pdf.stream(grey, deflate(&rows));
    let content = format!("q 200 0 0 100 0 0 cm /I Do Q {after}");
    pdf.page(&format!("/Resources << /XObject << /I {image} >> >> {entries}"), &content).bytes()
}

#[test]
fn scan_comes_out_at_any_size() {
    for (width, height) in [(200, 100), (400, 200), (130, 65), (1000, 500)] {
        let image = convert(&scan("", ""), "png", &["--width", &width.to_string()]).pixels();
        assert_ink(&image, [0, 0, width / 2, height], 0);
    }
}

#[test]
fn scan_keeps_its_turn_and_what_is_drawn_over_it() {
    assert_pixel(&render(&scan("/Rotate 180", "")).pixels(), [150, 50], BLACK, 0);
    assert_pixel(&render(&scan("", "1 0 0 rg 140 40 20 20 re f")).pixels(), [150, 50], RED, 0);
    let square = "/Annots [<< /Subtype /Square /Rect [140 40 160 60] /IC [0 0 1] >>]";
    assert_pixel(&render(&scan(square, "")).pixels(), [150, 50], BLUE, 0);
}
