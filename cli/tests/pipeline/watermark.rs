//! Watermarks.

use image::Rgba;

use crate::support::{Converted, RgbaImage, Scratch, animation, assert_pixel, convert, try_convert};
use crate::{by_vips, flags, patched, to_animation, to_png};

const BLUE: [u8; 4] = [0, 0, 200, 255];
const RED: [u8; 4] = [200, 0, 0, 255];

fn plain(width: u32, height: u32, colour: [u8; 4]) -> RgbaImage {
    RgbaImage::from_pixel(width, height, Rgba(colour))
}

fn marked_with(mark: &[u8], input: &[u8], format: &str, more: &str) -> Converted {
    let scratch = Scratch::new();
    let mark = scratch.write("a mark", mark);
    convert(input, format, &[&["--watermark", mark.to_str().unwrap()], &flags(more)[..]].concat())
}

/// With a red mark of 20 by 10 pixels.
fn marked(input: &[u8], format: &str, more: &str) -> Converted {
    marked_with(&to_png(&plain(20, 10, RED)), input, format, more)
}

#[test]
fn mark_has_its_place_and_its_size() {
    let input = to_png(&plain(200, 100, BLUE));
    for (more, place) in [
        ("", [148, 73, 50, 25]),
        ("--watermark-position center --watermark-scale 0.5", [50, 25, 100, 50]),
        ("--watermark-position top-left --watermark-scale 0 --watermark-margin 7,3", [7, 3, 20, 10]),
        ("--watermark-position south --watermark-scale 0 --watermark-margin 0,0.1", [90, 80, 20, 10]),
        ("--watermark-scale 0 --watermark-margin=-15,0", [195, 90, 5, 10]),
    ] {
        assert!(marked(&input, "png", more).pixels() == patched([200, 100], BLUE, place, RED), "{more}");
    }
    let tiled =
        marked(&input, "png", "--watermark-position tile --watermark-scale 0 --watermark-margin 20,10").pixels();
    assert_eq!(tiled.pixels().filter(|pixel| pixel.0 == RED).count(), 25 * 200);
    let turned = marked(&input, "png", "--rotate 90 --watermark-scale 0 --watermark-margin 0").pixels();
    assert!(turned == patched([100, 200], BLUE, [80, 190, 20, 10], RED));
}

#[test]
fn mark_blends_by_its_alpha_and_its_opacity_into_any_picture() {
    let whole = "--watermark-scale 1 --watermark-margin 0";
    let half = format!("{whole} --watermark-opacity 0.5");
    let on = |ground, more: &str| marked(&to_png(&plain(40, 20, ground)), "png", more).pixels();
    assert_pixel(&on(BLUE, &half), [9, 9], [100, 0, 100, 255], 1);
    assert_pixel(&on([0; 4], &half), [9, 9], [200, 0, 0, 128], 1);
    assert_pixel(&on(BLUE, &format!("{whole} --greyscale")), [9, 9], RED, 0);
    let faint = to_png(&plain(20, 10, [200, 0, 0, 128]));
    let photo = by_vips(&plain(40, 20, BLUE), &["copy"], "out.jpg[Q=85]");
    assert_pixel(&marked_with(&faint, &photo, "jpeg", &half).pixels(), [9, 9], [50, 0, 150, 255], 4);
}

#[test]
fn mark_may_be_a_drawing_of_a_format_that_uploads_may_not_have() {
    let logo = br#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><rect width="1" height="1" fill="rgb(200,0,0)"/></svg>"#;
    let picture = marked_with(
        logo,
        &to_png(&plain(200, 100, BLUE)),
        "png",
        "--accept png --watermark-scale 1 --watermark-margin 0",
    );
    assert!(picture.pixels() == patched([200, 100], BLUE, [0, 0, 100, 100], RED));
}

#[test]
fn mark_is_on_every_frame() {
    let grounds = [BLUE, [0, 200, 0, 255]];
    let file = to_animation(&grounds.map(|ground| plain(200, 100, ground)));
    let played = animation(&marked(&file, "gif", "").bytes);
    assert!(played.frames == grounds.map(|ground| patched([200, 100], ground, [148, 73, 50, 25], RED)));
}

#[test]
fn mark_that_cannot_be_read_is_named_as_the_cause() {
    let scratch = Scratch::new();
    let cut = to_png(&crate::scene(90, 90));
    for mark in
        [scratch.write("words", "no picture"), scratch.write("cut", &cut[..cut.len() / 2]), scratch.path("missing")]
    {
        let refusal = try_convert(&cut, "png", &["--watermark", mark.to_str().unwrap()]).unwrap_err();
        assert!(
            refusal.message.contains("the watermark") && !["corrupt", "unsupported"].contains(&&*refusal.kind),
            "{refusal:?}"
        );
    }
    assert_eq!(convert(&cut, "png", &flags("--watermark-opacity 0.5")).warnings(), ["option_ignored"]);
}
