//! Colour that is declared by something other than a profile, or by nothing.

use std::io::Write;

use flate2::write::ZlibEncoder;

use crate::support::{Scratch, assert_pixel, convert, read_fixture, tool};
use crate::{chunk, with_chunks, with_tags};

const PIXELS: [[u8; 3]; 2] = [[200, 70, 60], [16, 64, 128]];
const LINEAR: [[u8; 3]; 2] = [[229, 143, 133], [71, 137, 188]];
const DISPLAY_P3: [[u8; 3]; 2] = [[217, 56, 51], [0, 65, 133]];

fn plain(colour: png::ColorType, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(colour);
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    file
}

fn gamma(scaled: u32) -> Vec<u8> {
    chunk(b"gAMA", &scaled.to_be_bytes())
}

/// sRGB's chromaticities, but for green.
fn chromaticities([x, y]: [u32; 2]) -> Vec<u8> {
    chunk(b"cHRM", [31270, 32900, 64000, 33000, x, y, 15000, 6000].map(u32::to_be_bytes).as_flattened())
}

fn profile(length: usize) -> Vec<u8> {
    let file = read_fixture("cases/png_rgb16_p3.png");
    let bytes = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().info().icc_profile.clone().unwrap();
    let mut body = ZlibEncoder::new(b"name\0\0".to_vec(), flate2::Compression::fast());
    body.write_all(&bytes[..length.min(bytes.len())]).unwrap();
    chunk(b"iCCP", &body.finish().unwrap())
}

/// Every `want` in this file is what Chromium 156 draws on an sRGB canvas.
#[track_caller]
fn assert_shows(chunks: &[Vec<u8>], want: [[u8; 3]; 2], warnings: &[&str]) {
    let converted = convert(&with_chunks(&plain(png::ColorType::Rgb, PIXELS.as_flattened()), chunks, &[]), "png", &[]);
    for (x, [red, green, blue]) in (0..).zip(want) {
        assert_pixel(&converted.pixels(), [x, 0], [red, green, blue, 255], 1);
    }
    assert_eq!(converted.warnings(), warnings);
}

#[test]
fn a_pngs_gamma_is_applied_unless_it_is_alone_and_about_that_of_srgb() {
    assert_shows(&[gamma(100_000)], LINEAR, &[]);
    assert_shows(&[gamma(55_556)], [[210, 88, 77], [20, 81, 146]], &[]);
    assert_shows(&[gamma(43_000)], [[199, 63, 52], [5, 56, 124]], &[]);
    assert_shows(&[gamma(48_000)], [[204, 74, 63], [10, 67, 134]], &[]);
    for ignored in [0, 44_000, 45_455, 47_500] {
        assert_shows(&[gamma(ignored)], PIXELS, &[]);
    }
    let grey = with_chunks(&plain(png::ColorType::GrayscaleAlpha, &[64, 100, 16, 255]), &[gamma(100_000)], &[]);
    assert_pixel(&convert(&grey, "png", &[]).pixels(), [0, 0], [137, 137, 137, 100], 1);
}

#[test]
fn a_pngs_chromaticities_count_only_beside_a_gamma() {
    assert_shows(&[chromaticities([21_000, 71_000])], PIXELS, &[]);
    assert_shows(&[gamma(45_455), chromaticities([21_000, 71_000])], [[231, 68, 57], [0, 62, 131]], &[]);
    assert_shows(&[gamma(45_455), chromaticities([30_000, 60_000])], [[201, 68, 57], [7, 62, 129]], &[]);
    let pro_photo = [34_570_u32, 35_850, 73_470, 26_530, 15_960, 84_040, 3660, 10].map(u32::to_be_bytes);
    assert_shows(&[gamma(55_556), chunk(b"cHRM", pro_photo.as_flattened())], [[255, 0, 72], [0, 89, 154]], &[]);
    for impossible in [chunk(b"cHRM", &[0; 32]), chromaticities([164_000, 33_000])] {
        assert_shows(&[gamma(100_000), impossible], PIXELS, &["profile_ignored"]);
    }
}

#[test]
fn code_points_come_before_a_profile_then_srgb_then_gamma() {
    let (srgb, p3) = (chunk(b"sRGB", &[0]), profile(usize::MAX));
    assert_shows(&[p3.clone(), chunk(b"cICP", &[1, 8, 0, 1])], LINEAR, &[]);
    assert_shows(&[gamma(100_000), srgb.clone(), p3], DISPLAY_P3, &[]);
    assert_shows(&[gamma(100_000), srgb], PIXELS, &[]);
}

#[test]
fn a_video_curve_in_a_png_is_a_gamma_of_2_4() {
    assert_shows(&[chunk(b"cICP", &[1, 1, 0, 1])], [[197, 60, 49], [4, 54, 121]], &[]);
}

#[test]
fn a_chunk_that_cannot_be_used_gives_way_to_the_next() {
    assert_shows(&[profile(200), gamma(100_000)], LINEAR, &["profile_ignored"]);
    assert_shows(&[chunk(b"cICP", &[99, 13, 0, 1]), profile(usize::MAX)], DISPLAY_P3, &["profile_ignored"]);
    for codes in [[2, 13, 0, 1], [12, 2, 0, 1], [12, 13, 0, 0]] {
        assert_shows(&[chunk(b"cICP", &codes), gamma(100_000)], LINEAR, &[]);
    }
}

#[test]
fn adobe_rgb_is_taken_from_exif_unless_something_says_otherwise() {
    let shown = |file: &[u8], tags: &[&str]| convert(&with_tags(file, tags), "png", &[]).pixels();
    let option_file = ["-ExifIFD:ColorSpace#=65535", "-InteropIFD:InteropIndex#=R03"];
    let png = plain(png::ColorType::Rgb, &PIXELS[0].repeat(2));
    let scratch = Scratch::new();
    for name in ["out.jpg[Q=100,strip]", "out.tif[strip]", "out.webp[lossless,strip]", "out.png[strip]"] {
        tool("vips", ["copy".into(), scratch.write("in.png", &png), scratch.path(name)]);
        let file = scratch.read(name.split('[').next().unwrap());
        assert_pixel(&shown(&file, &option_file), [0, 0], [231, 68, 57, 255], 2);
        assert_pixel(&shown(&file, &["-ExifIFD:ColorSpace#=2"]), [0, 0], [231, 68, 57, 255], 2);
        assert_pixel(&shown(&file, &option_file[..1]), [0, 0], [200, 70, 60, 255], 2);
        assert_pixel(&shown(&file, &["-ExifIFD:ColorSpace#=1", option_file[1]]), [0, 0], [200, 70, 60, 255], 2);
    }
    let profiled = read_fixture("cases/jpeg_display_p3.jpg");
    assert!(shown(&profiled, &option_file) == convert(&profiled, "png", &[]).pixels());
}

#[test]
fn cmyk_without_a_profile_looks_as_it_does_inside_a_pdf() {
    let inks = [[255, 0, 0, 0], [0, 255, 255, 0], [0, 0, 0, 255], [51, 102, 153, 51]];
    let scratch = Scratch::new();
    for ink in inks {
        let colour = ink.map(|level: u8| (f32::from(level) / 255.0).to_string()).join(" ");
        let paint = format!("{colour} k 0 0 8 8 re f");
        let pdf = format!(
            "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n\
             3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 8 8]/Contents 4 0 R>>endobj\n\
             4 0 obj<</Length {}>>stream\n{paint}\nendstream endobj\ntrailer<</Root 1 0 R>>",
            paint.len()
        );
        let want = convert(pdf.as_bytes(), "png", &[]).pixels().get_pixel(4, 4).0;
        let paths = [scratch.write("ink.raw", ink.repeat(64)), scratch.path("ink.v")];
        let [raw, image] = paths.each_ref().map(|path| path.to_str().unwrap());
        tool("vips", ["rawload", raw, image, "8", "8", "4", "--interpretation", "cmyk"]);
        for name in ["ink.jpg[Q=100,strip]", "ink.tif[strip]"] {
            tool("vips", ["copy", image, scratch.path(name).to_str().unwrap()]);
            let converted = convert(&scratch.read(name.split('[').next().unwrap()), "png", &[]);
            assert_pixel(&converted.pixels(), [4, 4], want, 1);
        }
    }
}
