//! A page that is one image keeps that image's pixels, and a huge page is written in bands.

use crate::build::{Pdf, deflate, noise, say};
use crate::support::{assert_pixel, pixels, read_fixture};
use crate::{Clean, grey_image, resources, sanitize};

/// Each image's width, height and bits, as `pdfimages` lists them.
fn images(clean: &Clean) -> Vec<String> {
    let image = |line: &str| {
        let columns: Vec<_> = line.split_whitespace().collect();
        format!("{}x{} {}", columns[3], columns[4], columns[7])
    };
    clean.print("pdfimages", &["-list"], &[]).lines().skip(2).map(image).collect()
}

fn page_size(clean: &Clean) -> String {
    let info = clean.print("pdfinfo", &[], &[]);
    info.split_once("Page size:").unwrap().1.split_once("pts").unwrap().0.trim().to_owned()
}

/// A page with 800 by 400 black and white pixels, placed by `matrix`.
fn bilevel(entries: &str, image: &str, before: &str, matrix: &str) -> Vec<u8> {
    let mut pdf = Pdf::default();
    let image = format!("/Subtype /Image /Width 800 /Height 400 /BitsPerComponent 1 /Filter /FlateDecode {image}");
    let image = pdf.stream(&image, deflate(&noise(4, 100 * 400)));
    let resources = resources(&format!("/XObject << /I {image} >>"));
    pdf.page(&format!("{resources} {entries}"), &format!("q {before} Q {matrix} cm /I Do")).bytes()
}

const GREY: &str = "/ColorSpace /DeviceGray";
const WHOLE: &str = "200 0 0 100 0 0";

#[test]
fn a_black_and_white_scan_keeps_each_pixel_however_it_lies() {
    let ocr = format!("3 Tr {}", say(10, 10, 10, "text"));
    let cases = [
        ("", GREY, "", WHOLE, [800, 400]),
        ("", GREY, &*ocr, WHOLE, [800, 400]),
        ("", "/ImageMask true", "", WHOLE, [800, 400]),
        ("/Rotate 90", GREY, "", WHOLE, [400, 800]),
        ("/Rotate 180", GREY, "", WHOLE, [800, 400]),
        ("/Rotate 270", GREY, "", "200 0 0 -100 0 100", [400, 800]),
        ("/MediaBox [0 0 240 120]", GREY, "1 g 0 0 240 120 re f", "200 0 0 100 10 15", [960, 480]),
        ("/CropBox [50 0 200 100]", GREY, "", WHOLE, [600, 400]),
        ("/MediaBox [0 0 200 200]", GREY, "", "200 0 0 200 0 0", [800, 400]),
    ];
    for (entries, image, before, matrix, [width, height]) in cases {
        let pdf = bilevel(entries, image, before, matrix);
        let clean = sanitize(&pdf, &[]);
        assert_eq!(images(&clean), [format!("{width}x{height} 1")], "{entries}");
        let [width, height] = [width, height].map(|side: u32| side.to_string());
        let flags = ["draw", "-q", "-F", "png", "-o", "-", "-f", "-w", &width, "-h", &height];
        let got = pixels(&clean.read("mutool", &flags, &[]));
        clean.scratch.write("out.pdf", pdf);
        assert!(got == pixels(&clean.read("mutool", &flags, &[])), "{entries} {image} looks different");
    }
}

#[test]
fn a_dpi_a_size_or_other_content_decides_instead() {
    let pdf = bilevel("", GREY, "", WHOLE);
    assert!(images(&sanitize(&pdf, &["--dpi", "72"]))[0].starts_with("200x100 "));
    assert!(images(&Clean::by("convert", &pdf, &["--width", "100"]))[0].starts_with("100x50 "));
    assert!(images(&sanitize(&bilevel("", GREY, "", "20 0 0 10 0 0"), &[]))[0].starts_with("417x208 "));
}

#[test]
fn a_photo_at_72_dpi_is_not_blown_up_and_its_page_keeps_its_size() {
    let samples: Vec<_> = (0..4000 * 3000).map(|at| (at % 4000 + at / 4000) as u8).collect();
    for (width, height) in [("4000", "3000"), ("841.89", "631.2")] {
        let mut pdf = Pdf::default();
        let photo = grey_image(&mut pdf, 4000, &samples, "");
        let entries = format!("/MediaBox [0 0 {width} {height}] /Resources << /XObject << /I {photo} >> >>");
        let clean = sanitize(&pdf.page(&entries, &format!("{width} 0 0 {height} 0 0 cm /I Do")).bytes(), &[]);
        assert_eq!((images(&clean), page_size(&clean)), (vec!["4000x3000 8".into()], format!("{width} x {height}")));
    }
}

#[test]
fn scans_wait_for_a_size_cap_in_less_memory_than_their_pixels_take() {
    let mut pdf = Pdf::default();
    let scan = grey_image(&mut pdf, 3000, &[[0; 3000], [255; 3000]].concat().repeat(750), "");
    for _ in 0..20 {
        pdf.page(&format!("/Resources << /XObject << /I {scan} >> >>"), &format!("{WHOLE} cm /I Do"));
    }
    let clean = Clean::by("convert", &pdf.bytes(), &["--max-bytes", "1MB", "--max-memory", "64MiB"]);
    assert_eq!(images(&clean), ["3000x1500 1"; 20]);
}

#[test]
fn a_huge_page_of_one_small_image_takes_little_memory() {
    let clean = sanitize(&read_fixture("reports/pdf_huge_page.pdf"), &["--max-memory", "64MiB"]);
    assert_eq!(page_size(&clean), "6048 x 8064");
    assert!(images(&clean)[0].starts_with("60x80 "));
}

#[test]
fn a_huge_page_is_written_in_bands_that_leave_no_seam() {
    // 10,000 pixels square, which is 300 MB in colour.
    let content = "0 0 0.5 rg 0 0 4800 4800 re f 1 0 0 rg 0 0 2400 1200 re f";
    let pdf = Pdf::default().page("/MediaBox [0 0 4800 4800]", content).bytes();
    let clean = sanitize(&pdf, &["--max-memory", "256MiB"]);
    assert!(images(&clean).len() > 1);
    let drawn = pixels(&clean.read("pdftoppm", &["-png", "-scale-to", "400"], &[]));
    for y in 0..400 {
        assert_pixel(&drawn, [300, y], [0, 0, 128, 255], 2);
    }
    assert_pixel(&drawn, [100, 298], [0, 0, 128, 255], 2);
    assert_pixel(&drawn, [100, 302], [255, 0, 0, 255], 2);
}
