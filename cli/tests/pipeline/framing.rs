//! What is kept of a picture: `trim`, smart gravity, and `cover` that does not enlarge.

use image::Rgba;
use image::imageops::{crop_imm, overlay, rotate90};

use crate::support::samples::pdf;
use crate::support::{RgbaImage, Scratch, animation, convert, pixels, text};
use crate::{by_vips, flags, patched, scene, to_animation, to_png, with_tags};

const WHITE: [u8; 4] = [255; 4];
const RED: [u8; 4] = [220, 30, 30, 255];

fn framed(ground: [u8; 4]) -> (RgbaImage, RgbaImage) {
    let (content, mut whole) = (scene(50, 30), RgbaImage::from_pixel(120, 90, Rgba(ground)));
    overlay(&mut whole, &content, 16, 48);
    (whole, content)
}

#[test]
fn trim_leaves_exactly_what_is_within_the_borders() {
    for ground in [WHITE, [0, 0, 0, 255], [0; 4]] {
        let (whole, content) = framed(ground);
        assert_eq!(convert(&to_png(&whole), "png", &["--trim"]).pixels(), content, "{ground:?}");
    }
    let (whole, content) = framed(WHITE);
    let trimmed = |file: &[u8], more| convert(file, "png", &flags(&format!("--trim {more}"))).pixels();
    assert_eq!(trimmed(&to_png(&whole), "--rotate 90"), rotate90(&content));
    assert_eq!(trimmed(&with_tags(&to_png(&whole), &["-n", "-EXIF:Orientation=6"]), ""), rotate90(&content));
    assert_eq!(trimmed(&to_png(&whole), "--crop 0,0,30,90"), crop_imm(&content, 0, 0, 14, 30).to_image());
    assert_eq!(trimmed(&to_png(&whole), "--width 25").dimensions(), (25, 15));
    let (width, height) = trimmed(&by_vips(&whole, &["copy"], "out.jpg[Q=90]"), "").dimensions();
    assert!((50..=56).contains(&width) && (30..=36).contains(&height), "{width}x{height}");
    assert_eq!(trimmed(&to_png(&RgbaImage::from_pixel(9, 7, Rgba(WHITE))), "").dimensions(), (9, 7));
}

#[test]
fn animation_is_trimmed_to_what_any_of_its_frames_shows() {
    let frames = [[10, 10, 5, 5], [40, 30, 10, 10]].map(|place| patched([80, 60], WHITE, place, RED));
    let played = animation(&convert(&to_animation(&frames), "gif", &["--trim"]).bytes);
    assert_eq!(played.frames, frames.map(|frame| crop_imm(&frame, 10, 10, 40, 30).to_image()));
}

#[test]
fn each_page_is_trimmed_by_itself_and_keeps_its_words() {
    let scratch = Scratch::new();
    scratch.write("in.pdf", pdf(20));
    let report = scratch.run(&flags("convert in.pdf -o out/ --format png --pages all --trim --json")).ok().json();
    let widths: Vec<_> =
        report["outputs"].as_array().unwrap().iter().map(|page| page["width"].as_u64().unwrap()).collect();
    assert!(widths[..9].iter().all(|width| (68..80).contains(width)), "{widths:?}");
    assert!(widths[9..].iter().all(|width| (82..94).contains(width)), "{widths:?}");
    assert_eq!(text(&convert(&pdf(10), "pdf", &["--trim"]).bytes, &[]), text(&pdf(10), &[]));
}

fn red_pixels(picture: &RgbaImage) -> usize {
    picture.pixels().filter(|pixel| pixel[0] > 180 && pixel[1] < 70).count()
}

/// A field of noisy green, with a red square of 30 pixels.
fn meadow(size: [u32; 2], [x, y]: [u32; 2]) -> RgbaImage {
    let (mut picture, mut random) =
        (patched(size, [60, 140, 70, 255], [x, y, 30, 30], RED), fastrand::Rng::with_seed(1));
    picture.pixels_mut().for_each(|pixel| pixel[1] += random.u8(..30));
    picture
}

#[test]
fn smart_gravity_keeps_the_subject_wherever_it_is() {
    for (size, place) in
        [([400, 100], [0, 30]), ([400, 100], [270, 60]), ([100, 400], [30, 360]), ([100, 400], [60, 20])]
    {
        let file = to_png(&meadow(size, place));
        let kept = |more| {
            red_pixels(&convert(&file, "png", &flags(&format!("--width 100 --height 100 --fit cover {more}"))).pixels())
        };
        assert_eq!(kept(""), 0, "{place:?}");
        for more in ["--gravity smart", "--gravity smart --rotate 90 --flip h"] {
            assert!(kept(more) >= 870, "{place:?} {more}: {}", kept(more));
        }
    }
}

#[test]
fn smart_gravity_cuts_all_frames_alike_and_serves_each_variant() {
    let frames = [[300, 10], [340, 60]].map(|place| meadow([400, 100], place));
    let smart = flags("--width 100 --height 100 --fit cover --gravity smart --lossless");
    let played = animation(&convert(&to_animation(&frames), "webp", &smart).bytes);
    assert!(played.frames.iter().all(|frame| red_pixels(frame) >= 870));
    assert_eq!(played.frames[0].get_pixel(50, 50), played.frames[1].get_pixel(50, 50));

    let scratch = Scratch::new();
    scratch.write("in.png", to_png(&frames[0]));
    let variants =
        "--variant a:width=50,height=100 --variant b:width=200,height=100 --variant c:width=50,height=100,gravity=west";
    scratch.run(&flags(&format!("convert in.png -o out/ --fit cover --gravity smart {variants}"))).ok();
    let kept = ["a", "b", "c"].map(|name| red_pixels(&pixels(&scratch.read(format!("out/in-{name}.png")))) >= 870);
    assert_eq!(kept, [true, true, false]);
}

#[test]
fn cover_and_fill_can_be_kept_from_enlarging() {
    let file = to_png(&scene(120, 90));
    for (options, size) in [
        ("--fit cover --width 300 --height 300", (300, 300)),
        ("--fit cover --width 300 --height 300 --no-enlarge", (90, 90)),
        ("--fit cover --width 400 --height 50 --no-enlarge", (120, 15)),
        ("--fit cover --width 60 --height 60 --no-enlarge", (60, 60)),
        ("--fit fill --width 240 --height 60 --no-enlarge", (120, 30)),
    ] {
        assert_eq!(convert(&file, "png", &flags(options)).pixels().dimensions(), size, "{options}");
    }
}
