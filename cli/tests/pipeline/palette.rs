//! PNG with a palette.

use image::Rgba;

use crate::support::{RgbaImage, convert, pixels, read_fixture, try_convert};
use crate::{assert_alike, by_vips, difference, flags, scene, to_png};

/// The bits of a sample, and whether there is a palette.
fn kind(png: &[u8]) -> (u8, bool) {
    (png[24], png[25] == 3)
}

fn colours(picture: &RgbaImage) -> usize {
    picture.pixels().collect::<std::collections::HashSet<_>>().len()
}

fn noisy(width: u32, height: u32) -> RgbaImage {
    let (mut picture, mut random) = (scene(width, height), fastrand::Rng::with_seed(2));
    picture.pixels_mut().for_each(|pixel| pixel.0[..3].iter_mut().for_each(|level| *level += random.u8(..9)));
    picture
}

#[test]
fn up_to_256_colours_are_kept_exactly_in_a_palette() {
    for (count, expected) in [(1, (1, true)), (3, (2, true)), (16, (4, true)), (256, (8, true)), (257, (8, false))] {
        // The last colour comes after many strips.
        let index = |x: u32, y: u32| if y == 899 { count - 1 } else { (x + y) % (count - 1).max(1) };
        let colour = |index: u32| Rgba([index as u8, (index >> 8) as u8 + 9, 70, 255 - (index % 3 * 90) as u8]);
        let picture = RgbaImage::from_fn(301, 900, |x, y| colour(index(x, y)));
        let converted = convert(&to_png(&picture), "png", &[]);
        assert_eq!(kind(&converted.bytes), expected, "{count}");
        assert!(converted.pixels() == picture, "{count}");
    }
}

#[test]
fn chart_does_not_grow() {
    let chart = read_fixture("reports/png_palette_chart.png");
    let converted = convert(&chart, "png", &[]);
    assert!(converted.pixels() == pixels(&chart));
    assert!(converted.bytes.len() <= chart.len() * 11 / 10, "{} from {}", converted.bytes.len(), chart.len());
}

#[test]
fn any_other_picture_is_quantised_on_request_by_its_quality() {
    let picture = noisy(300, 200);
    let [exact, fine, coarse] =
        ["", "--palette", "--palette --quality 40"].map(|more| convert(&to_png(&picture), "png", &flags(more)));
    assert!(2 * fine.bytes.len() < exact.bytes.len() && coarse.bytes.len() < fine.bytes.len());
    assert!(colours(&fine.pixels()) > 200 && colours(&coarse.pixels()) <= 32 && coarse.warnings().is_empty());
    let by_libvips = pixels(&by_vips(&picture, &["copy"], "out.png[palette]"));
    assert_alike(&fine.pixels(), &picture, 1.1 * difference(&by_libvips, &picture), "256 colours");
}

#[test]
fn quantising_keeps_soft_edges_and_what_is_opaque_or_clear() {
    let mut picture = noisy(300, 200);
    picture.enumerate_pixels_mut().for_each(|(x, _, pixel)| pixel[3] = (x.saturating_sub(30) * 3).min(255) as u8);
    let got = convert(&to_png(&picture), "png", &["--palette"]).pixels();
    for (got, want) in got.pixels().zip(picture.pixels()) {
        let tolerance = if want[3] % 255 == 0 { 0 } else { 48 };
        assert!(got[3].abs_diff(want[3]) <= tolerance, "{got:?} for {want:?}");
    }
    let on_white = |file: &RgbaImage| convert(&to_png(file), "png", &flags("--background white")).pixels();
    assert_alike(&on_white(&got), &on_white(&picture), 6.0, "on white");
}

#[test]
fn max_bytes_takes_to_a_palette_only_if_it_must_and_may() {
    let file = to_png(&noisy(300, 200));
    assert_eq!(kind(&convert(&file, "png", &flags("--max-bytes 1MB")).bytes), (8, false));
    let small = convert(&file, "png", &flags("--max-bytes 20kB")).bytes;
    assert!(kind(&small).1 && (10_000..=20_000).contains(&small.len()), "{}", small.len());
    assert_eq!(try_convert(&file, "png", &flags("--max-bytes 20kB --lossless")).unwrap_err().kind, "limit");
}

#[test]
fn huge_drawing_is_written_exactly_in_less_memory_than_its_indices() {
    for last_colours in [1, 300] {
        let colour = |x: u32, y: u32| if y == 5999 { x % last_colours } else { (x / 50 + y / 70) % 9 };
        let picture = image::RgbImage::from_fn(6000, 6000, |x, y| {
            image::Rgb([colour(x, y) as u8, (colour(x, y) >> 8) as u8, 99])
        });
        let mut file = std::io::Cursor::new(Vec::new());
        picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
        let converted = convert(file.get_ref(), "png", &flags("--max-memory 32MB")).bytes;
        assert_eq!(kind(&converted).1, last_colours == 1);
        assert!(image::load_from_memory(&converted).unwrap().into_rgb8() == picture);
    }
}
