//! AVIF, HEIC and JPEG XL, through the real command. `tests/fixtures/modern/make.py` made the files.

mod damage;
mod overlay;
mod reading;
#[path = "../support/mod.rs"]
mod support;
mod writing;

use std::fs;

use support::{RgbaImage, assert_pixel, fixture, read_fixture};

const OPAQUE: [[u8; 4]; 4] = [[220, 40, 40, 255], [40, 170, 70, 255], [40, 70, 210, 255], [240, 210, 50, 255]];
const ALPHA: [[u8; 4]; 4] = [OPAQUE[0], OPAQUE[1], [40, 70, 210, 128], [0; 4]];
const GREY: [[u8; 4]; 4] = greys([0, 85, 170, 255]);

const fn greys([a, b, c, d]: [u8; 4]) -> [[u8; 4]; 4] {
    [[a, a, a, 255], [b, b, b, 255], [c, c, c, 255], [d, d, d, 255]]
}

fn file(name: &str) -> Vec<u8> {
    read_fixture(&format!("modern/{name}"))
}

/// Tries each file of a folder. A failure's output ends with the file's name.
fn for_each_file(folder: &str, check: impl Fn(&[u8])) {
    let paths: Vec<_> =
        fs::read_dir(fixture("modern").join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() >= 3, "{folder} has lost its files");
    for path in paths {
        println!("{}", path.display());
        check(&fs::read(path).unwrap());
    }
}

/// Looks near the outer corner of each quarter, where a wrong crop shows, and in its middle.
#[track_caller]
fn assert_quarters(image: &RgbaImage, want: [[u8; 4]; 4]) {
    let (width, height) = image.dimensions();
    for (index, colour) in (0..).zip(want) {
        let (right, low) = (index % 2, index / 2);
        assert_pixel(image, [(1 + 2 * right) * width / 4, (1 + 2 * low) * height / 4], colour, 5);
        assert_pixel(image, [2 + right * (width - 5), 2 + low * (height - 5)], colour, 8);
    }
}

/// The file with the first occurrence of some bytes changed.
fn patched(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = file.windows(old.len()).position(|bytes| bytes == old).expect("the bytes are in the file");
    [&file[..at], new, &file[at + new.len()..]].concat()
}
