//! What `submit` queues, and what it leaves alone.

use std::fs;

use crate::site::Site;
use crate::support::RgbaImage;
use crate::support::samples::{pdf, png};

fn with_pictures(names: &[&str]) -> Site {
    let site = Site::new();
    for name in names {
        site.scratch.write(format!("store/{name}"), png(40, 20));
    }
    site
}

#[test]
fn keys_and_prefixes_are_mirrored_under_the_output() {
    let site = with_pictures(&["in/a.png", "in/deep/b.jpg", "in/.keep", "in2/c.png", "other/d.png"]);
    let _consumer = site.consume("");
    let run = site.run("submit in other/d.png absent.png -o out/ --format webp --wait").exits(6);
    assert_eq!(site.stored()[5..], ["out/a.webp", "out/d.webp", "out/deep/b.webp"]);
    assert!(run.stderr.contains("absent.png: io: ") && run.stderr.contains("3 done, 1 failed (1 io)"), "{run:?}");
}

#[test]
fn submitting_again_queues_only_what_has_changed_or_is_missing() {
    let site = with_pictures(&["a.png", "b.png", "c.png"]);
    site.scratch.write("store/d.png", "no picture");
    let _consumer = site.consume("");
    let queued = |flags: &str| {
        let lines = site.run(&format!("submit / -o out/ --wait --json {flags}")).exits(1).json_lines();
        assert_eq!(lines.len(), 4);
        let queued = lines.iter().filter(|line| line["skipped"] == false);
        let mut inputs: Vec<_> = queued.map(|line| line["input"].as_str().unwrap().to_owned()).collect();
        inputs.sort();
        inputs.join(" ")
    };
    assert_eq!(queued(""), "a.png b.png c.png d.png");
    assert_eq!(queued(""), "");
    fs::remove_file(site.scratch.path("store/out/a.png")).unwrap();
    site.scratch.write("store/b.png", png(50, 50));
    assert_eq!(queued(""), "a.png b.png");
    assert_eq!(queued("--width 8"), "a.png b.png c.png d.png");
    // The outputs are those of the other width now.
    assert_eq!(queued(""), "a.png b.png c.png");
    assert_eq!(queued("--force"), "a.png b.png c.png d.png");
}

#[test]
fn outputs_get_the_names_and_formats_that_convert_gives_them() {
    let site = with_pictures(&["in/IMG_1.HEIC", "in/IMG_1.JPG", "in/upload", "in/kept.webp"]);
    site.scratch.write("store/in/report.pdf", pdf(1));
    let clear = RgbaImage::from_pixel(4, 4, [1, 2, 3, 4].into());
    clear.save_with_format(site.scratch.path("store/in/clear.tiff"), image::ImageFormat::Png).unwrap();
    site.scratch.run(&["convert", "store/in", "-o", "local/"]).ok();
    let _consumer = site.consume("");
    site.run("submit in -o out/ --wait").ok();
    let files = site.scratch.files();
    let below = |folder| files.iter().filter_map(|name| name.strip_prefix(folder)).collect::<Vec<_>>();
    assert_eq!(below("store/out/"), below("local/"));
    assert!(below("local/").len() == 6 && below("local/").contains(&"clear.png"), "{files:?}");
    assert!(site.run("submit in -o out/").ok().stderr.contains("0 queued, 6 skipped"));
}

#[test]
fn plan_that_would_lose_a_file_queues_nothing() {
    let site = with_pictures(&["in/0.png", "in/a.png", "more/a.png"]);
    for (arguments, reason) in [
        ("in/a.png more/a.png -o out/ --format webp", "would both"),
        ("in -o in/", "is an input"),
        ("in -o ../out/", "not a key"),
        ("in -o out.webp", "slash"),
        ("in -o out/ --format jpeg --lossless", "lossless"),
    ] {
        assert!(site.run(&format!("submit {arguments}")).exits(2).stderr.contains(reason), "{arguments}");
    }
    assert_eq!(site.count("JOBS"), 0);
}

#[test]
fn queues_of_different_names_keep_apart() {
    let site = with_pictures(&["a.png"]);
    let _consumer = site.consume("--queue-name urgent");
    site.run("submit a.png -o slow/").ok();
    site.run("submit a.png -o quick/ --queue-name urgent --wait").ok();
    assert_eq!((site.stored(), site.count("JOBS")), (vec!["a.png".to_owned(), "quick/a.png".to_owned()], 1));
}
