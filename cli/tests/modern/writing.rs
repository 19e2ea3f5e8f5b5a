//! AVIF output, as another decoder reads it.

use crate::support::{assert_pixel, convert, try_convert};
use crate::{ALPHA, GREY, OPAQUE, assert_quarters, file};

#[test]
fn colour_alpha_and_grey_survive_with_halved_and_with_full_chroma() {
    for (name, want) in
        [("opaque/rgb_lossless.heic", OPAQUE), ("alpha/lossless.jxl", ALPHA), ("grey/lossless.jxl", GREY)]
    {
        for quality in ["80", "95"] {
            assert_quarters(&convert(&file(name), "avif", &["--quality", quality, "--width", "101"]).pixels(), want);
        }
    }
}

#[test]
fn a_single_pixel_can_be_written() {
    let avif = convert(&file("p3/profile.jxl"), "avif", &["--width", "1"]).bytes;
    assert_pixel(&convert(&avif, "png", &[]).pixels(), [0, 0], [217, 56, 51, 255], 8);
}

#[test]
fn display_p3_is_marked() {
    let avif = convert(&file("p3/profile.jxl"), "avif", &["--gamut", "p3"]);
    assert!(avif.bytes.windows(8).any(|bytes| bytes == b"nclx\0\x0c\0\x0d"));
    assert_pixel(&convert(&avif.bytes, "png", &[]).pixels(), [32, 32], [217, 56, 51, 255], 4);
}

#[test]
fn a_lower_quality_gives_a_smaller_file() {
    // A picture of flat colours takes the same few bytes at any quality.
    let size = |quality| {
        convert(&crate::support::read_fixture("library/photo.jpg"), "avif", &["--quality", quality]).bytes.len()
    };
    assert!(size("1") < size("80") && size("80") < size("100"));
}

#[test]
fn a_side_that_av1_cannot_hold_is_a_limit() {
    let flags = ["--width", "65536", "--height", "1", "--fit", "fill"];
    assert_eq!(try_convert(&file("grey/lossless.jxl"), "avif", &flags).unwrap_err().kind, "limit");
}
