//! JPEG and PNG, the operations on pixels, and what all raster formats share, through the real command.

mod colour;
mod copyright;
mod effects;
mod effort;
mod framing;
mod jpeg;
mod operations;
mod palette;
mod partial;
mod png;
mod resolution;
mod shortcuts;
#[path = "../support/mod.rs"]
mod support;
mod watermark;

use image::{ImageFormat, Rgba};
use support::{RgbaImage, Scratch, tool};

/// Smooth, and unlike itself under any turn or shift.
fn scene(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        let (x, y) = (f64::from(x) / f64::from(width), f64::from(y) / f64::from(height));
        let wave = (9.0 * x + 14.0 * y * y).sin();
        Rgba([(30.0 + 200.0 * x) as u8, (128.0 + 90.0 * wave) as u8, (220.0 - 190.0 * y) as u8, 255])
    })
}

fn to_png(image: &RgbaImage) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A file that libvips makes from `image` by `operation`, saved as `name`, such as `out.jpg[Q=90]`.
fn by_vips(image: &RgbaImage, operation: &[&str], name: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    let (input, output) = (scratch.write("in.png", to_png(image)), scratch.path(name));
    let paths = [input.to_str().unwrap(), output.to_str().unwrap()];
    tool("vips", [&operation[..1], &paths, &operation[1..]].concat());
    scratch.read(name.split('[').next().unwrap())
}

/// An animated PNG, whose frames show for a tenth of a second each.
fn to_animation(frames: &[RgbaImage]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, frames[0].width(), frames[0].height());
    encoder.set_color(::png::ColorType::Rgba);
    encoder.set_animated(frames.len() as u32, 0).unwrap();
    encoder.set_frame_delay(1, 10).unwrap();
    let mut writer = encoder.write_header().unwrap();
    frames.iter().for_each(|frame| writer.write_image_data(frame).unwrap());
    writer.finish().unwrap();
    file
}

/// A picture of the colour `ground`, with a patch at `[x, y, width, height]`.
fn patched([width, height]: [u32; 2], ground: [u8; 4], place: [u32; 4], patch: [u8; 4]) -> RgbaImage {
    let is_within = |x, y| (place[0]..place[0] + place[2]).contains(&x) && (place[1]..place[1] + place[3]).contains(&y);
    RgbaImage::from_fn(width, height, |x, y| Rgba(if is_within(x, y) { patch } else { ground }))
}

/// Flags that have no spaces in them.
fn flags(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The file after ExifTool has made these assignments.
fn with_tags(file: &[u8], tags: &[&str]) -> Vec<u8> {
    let scratch = Scratch::new();
    let path = scratch.write("file", file);
    tool("exiftool", [tags, &["-overwrite_original", path.to_str().unwrap()]].concat());
    scratch.read("file")
}

fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    let mut checksum = flate2::Crc::new();
    checksum.update(&[name, body].concat());
    [&(body.len() as u32).to_be_bytes(), name, body, &checksum.sum().to_be_bytes()].concat()
}

/// A PNG with more chunks just after its header and just before its end.
fn with_chunks(file: &[u8], early: &[Vec<u8>], late: &[Vec<u8>]) -> Vec<u8> {
    let (header_end, pixels_end) = (33, file.len() - 12);
    [&file[..header_end], &early.concat(), &file[header_end..pixels_end], &late.concat(), &file[pixels_end..]].concat()
}

/// Asserts the same size, and a mean difference between samples of at most `tolerance`.
#[track_caller]
fn assert_alike(got: &RgbaImage, want: &RgbaImage, tolerance: f64, what: impl std::fmt::Debug) {
    assert_eq!(got.dimensions(), want.dimensions(), "{what:?}");
    assert!(difference(got, want) <= tolerance, "{what:?}: samples differ by {}", difference(got, want));
}

/// The mean over all samples.
fn difference(one: &RgbaImage, other: &RgbaImage) -> f64 {
    one.iter().zip(other.iter()).map(|(one, other)| f64::from(one.abs_diff(*other))).sum::<f64>() / one.len() as f64
}
