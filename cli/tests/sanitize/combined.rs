//! Several inputs as one PDF, and pages on paper of a given size.

use crate::support::samples::{pdf, png};
use crate::support::{Scratch, assert_pixel, pixels, read_fixture};
use crate::{Clean, sanitize, text_json};

/// Runs a line in a folder that has `files`.
pub fn combine(files: &[(&str, Vec<u8>)], line: &str) -> Clean {
    let scratch = Scratch::new();
    for (name, bytes) in files {
        scratch.write(name, bytes);
    }
    let report = scratch.shell(&format!("{line} -o out.pdf --json")).ok().json();
    let clean = Clean { scratch, report };
    clean.print("qpdf", &["--check"], &[]);
    clean
}

fn page_sizes(clean: &Clean) -> Vec<[u32; 2]> {
    let info = clean.print("pdfinfo", &["-l", "99"], &[]);
    let sizes = info.lines().filter(|line| line.starts_with("Page ")).filter_map(|line| line.split_once("size:"));
    let side = |size: &str, index| size.split_whitespace().nth(index).unwrap().parse::<f32>().unwrap().round() as u32;
    sizes.map(|(_, size)| [side(size, 0), side(size, 2)]).collect()
}

#[test]
fn inputs_of_any_format_become_pages_in_the_order_given() {
    let files = [("c.pdf", pdf(2)), ("a.png", png(40, 80)), ("b.heic", read_fixture("cases/heic_irot_and_exif.heic"))];
    let clean = combine(&files, "glovebox convert c.pdf a.png - c.pdf < b.heic");
    let sizes = page_sizes(&clean);
    assert_eq!((sizes.len(), &clean.report["outputs"][0]["frames"]), (6, &6.into()));
    assert_eq!([&sizes[..3], &sizes[4..]].concat(), [[101, 50], [102, 50], [30, 60], [101, 50], [102, 50]]);
    assert_eq!(clean.text(), "Page 1 Page 2 Page 1 Page 2");
    assert_eq!(combine(&files, "glovebox sanitize c.pdf c.pdf --pages 2 --max-output 1MB").text(), "Page 2 Page 2");
    assert_eq!(combine(&files, "glovebox convert a.png c.pdf --max-bytes 1MB").text(), "Page 1 Page 2");
}

#[test]
fn folder_of_more_files_than_may_be_open_becomes_one_pdf() {
    let names: Vec<_> = (1..=80).map(|number| format!("in/{number:02}.png")).collect();
    let files: Vec<_> = names.iter().zip(1..).map(|(name, width)| (name.as_str(), png(4 * width, 4))).collect();
    let sizes = page_sizes(&combine(&files, "ulimit -n 64; glovebox convert in"));
    assert_eq!(sizes, (1..=80).map(|width| [3 * width, 3]).collect::<Vec<_>>());
}

#[test]
fn bad_input_is_named_and_fails_the_whole() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", pdf(3));
    scratch.write("b.jpg", read_fixture("cases/jpeg_cut_in_half.jpg"));
    for (line, code, words) in [
        ("a.pdf b.jpg -o out.pdf", 1, "corrupt: b.jpg: "),
        ("a.pdf c.jpg -o out.pdf", 6, "c.jpg"),
        ("a.pdf a.pdf -o out.pdf --max-frames 5", 3, "more than 5 pages"),
        ("b.jpg a.pdf -o a.pdf", 2, "is an input"),
    ] {
        let run = scratch.shell(&format!("glovebox convert {line}")).exits(code);
        assert!(run.stderr.contains(words), "{run:?}");
    }
    assert_eq!(scratch.files(), ["a.pdf", "b.jpg"]);
    let run = scratch.shell("glovebox convert a.pdf b.jpg -o out.pdf --allow-partial").ok();
    assert!(run.stderr.contains("warning: b.jpg: "), "{run:?}");
}

#[test]
fn paper_takes_each_picture_whole_and_in_its_middle() {
    let files = [("tall.png", png(100, 400)), ("wide.png", png(400, 100))];
    let clean = combine(&files, "glovebox convert tall.png wide.png --paper a4");
    assert_eq!(page_sizes(&clean), [[595, 842], [842, 595]]);
    let page = pixels(&clean.read("pdftoppm", &["-png", "-r", "72", "-l", "1"], &[]));
    for (place, colour) in [
        ([195, 2], [200, 40, 40, 255]),
        ([400, 839], [200, 40, 40, 255]),
        ([189, 400], [255; 4]),
        ([406, 400], [255; 4]),
    ] {
        assert_pixel(&page, place, colour, 2);
    }
}

#[test]
fn words_follow_their_page_onto_paper() {
    let clean = sanitize(&pdf(1), &["--paper", "letter"]);
    assert_eq!(page_sizes(&clean), [[792, 612]]);
    let [before, after] = [pdf(1), clean.scratch.read("out.pdf")].map(|file| {
        let word = text_json(&file)["pages"][0]["words"][0].clone();
        ["x", "y"].map(|axis| word[axis].as_f64().unwrap())
    });
    let scale = 792.0 / 101.0;
    let want = [before[0] * scale, (612.0 - 50.0 * scale) / 2.0 + before[1] * scale];
    assert!((after[0] - want[0]).abs() < 2.0 && (after[1] - want[1]).abs() < 12.0, "{after:?} for {want:?}");
}
