//! Blur, sharpening and greyscale.

use image::Rgba;

use crate::support::samples::pdf;
use crate::support::{RgbaImage, animation, assert_pixel, convert, pixels, text};
use crate::{assert_alike, by_vips, flags, patched, scene, to_animation, to_png};

const GREY: [u8; 4] = [100, 100, 100, 255];

fn squares(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| Rgba([(x / 20 % 2 * 255) as u8, (y / 9 % 2 * 255) as u8, x as u8, 255]))
}

#[test]
fn blur_is_the_gaussian_that_libvips_makes() {
    let picture = squares(150, 90);
    for sigma in ["0.8", "2", "7.5"] {
        let want =
            pixels(&by_vips(&picture, &["gaussblur", sigma, "--min-ampl=0.002", "--precision=float"], "out.png"));
        assert_alike(&convert(&to_png(&picture), "png", &["--blur", sigma]).pixels(), &want, 1.5, sigma);
    }
}

#[test]
fn blur_may_be_wider_than_the_picture_and_takes_no_colour_from_what_is_transparent() {
    for [width, height] in [[1, 1], [3, 40], [40, 2]] {
        let plain = RgbaImage::from_pixel(width, height, Rgba(GREY));
        assert_eq!(convert(&to_png(&plain), "png", &flags("--blur 200 --sharpen=30")).pixels(), plain);
    }
    let half = patched([40, 10], [0, 255, 0, 0], [0, 0, 20, 10], [255, 0, 0, 255]);
    assert_pixel(&convert(&to_png(&half), "png", &flags("--blur 3")).pixels(), [20, 5], [255, 0, 0, 112], 8);
}

#[test]
fn blurred_document_has_no_text_layer() {
    assert_eq!(text(&convert(&pdf(1), "pdf", &[]).bytes, &[]), "Page 1\n");
    assert_eq!(text(&convert(&pdf(1), "pdf", &flags("--blur 9")).bytes, &[]), "");
}

#[test]
fn sharpening_steepens_an_edge_and_leaves_what_is_flat() {
    let edge = to_png(&patched([40, 10], GREY, [20, 0, 20, 10], [160, 160, 160, 255]));
    let row =
        |flag| convert(&edge, "png", &[flag]).pixels().rows().nth(5).unwrap().map(|pixel| pixel[0]).collect::<Vec<_>>();
    let fine = row("--sharpen");
    assert!(fine[19] < 90 && fine[20] > 170 && (fine[15], fine[24]) == (100, 160), "{fine:?}");
    assert!(row("--sharpen=4")[15] < 97);
}

#[test]
fn greyscale_keeps_brightness_and_alpha() {
    let picture = scene(90, 60);
    // Rec. 709's weights, in linear light.
    let linear = |level: u8| match f64::from(level) / 255.0 {
        level @ ..0.04045 => level / 12.92,
        level => ((level + 0.055) / 1.055).powf(2.4),
    };
    let mut want = picture.clone();
    for Rgba([red, green, blue, _]) in want.pixels_mut() {
        let light = 0.2126 * linear(*red) + 0.7152 * linear(*green) + 0.0722 * linear(*blue);
        let off = |level: &u8| (linear(*level) - light).abs();
        [*red, *green, *blue] = [(0..=255).min_by(|one, other| off(one).total_cmp(&off(other))).unwrap(); 3];
    }
    assert_alike(&convert(&to_png(&picture), "png", &["--greyscale"]).pixels(), &want, 0.8, "PNG");
    let photo = by_vips(&picture, &["copy"], "out.jpg[Q=85]");
    assert_alike(&convert(&photo, "jpeg", &["--greyscale"]).pixels(), &want, 2.0, "JPEG");
    let faint = RgbaImage::from_pixel(4, 4, Rgba([0, 255, 0, 100]));
    assert_pixel(&convert(&to_png(&faint), "png", &["--greyscale"]).pixels(), [1, 1], [220, 220, 220, 100], 1);
}

#[test]
fn each_frame_of_an_animation_is_treated_as_a_still_is() {
    let frames = [squares(60, 40), scene(60, 40)];
    let effects = flags("--blur 1.5 --sharpen=2 --greyscale --lossless --width 50");
    let played = animation(&convert(&to_animation(&frames), "webp", &effects).bytes);
    assert_eq!(played.frames, frames.map(|frame| convert(&to_png(&frame), "png", &effects).pixels()));
}
