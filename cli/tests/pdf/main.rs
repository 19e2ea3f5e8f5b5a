//! PDF input through the real command: pages, annotations, fonts, text, facts, damage and length.
//!
//! Each test builds its PDF, so that the right answer follows from what it wrote.

#[path = "../support/mod.rs"]
mod support;

mod annotations;
mod build;
mod damage;
mod embedded;
mod fields;
mod fonts;
mod inspect;
mod layers;
mod length;
mod opening;
mod pages;
mod painting;
mod text;
mod transparency;

use support::{Converted, RgbaImage};

const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Page 1 at a pixel to the point.
#[track_caller]
fn render(pdf: &[u8]) -> Converted {
    support::convert(pdf, "png", &["--dpi", "72"])
}

/// The left, top, right and bottom of what is darker than mid grey in some channel.
fn ink(image: &RgbaImage) -> Option<[u32; 4]> {
    let inked = image.enumerate_pixels().filter(|(_, _, pixel)| pixel.0.iter().any(|sample| *sample < 128));
    inked
        .map(|(x, y, _)| [x, y, x + 1, y + 1])
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

#[track_caller]
fn assert_ink(image: &RgbaImage, want: [u32; 4], tolerance: u32) {
    let got = ink(image).expect("the page is not blank");
    assert!(got.iter().zip(want).all(|(got, want)| got.abs_diff(want) <= tolerance), "ink is at {got:?}, not {want:?}");
}
