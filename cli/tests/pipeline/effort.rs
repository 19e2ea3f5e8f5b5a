//! `--effort`, and the size of files beside libvips's.

use image::Rgba;

use crate::support::samples::pdf;
use crate::support::{RgbaImage, animation, convert, refusal};
use crate::{assert_alike, by_vips, flags, patched, scene, to_animation, to_png};

/// A page of small shapes that recur, in more colours than a palette holds, with a photo across its middle.
fn drawing(width: u32, height: u32) -> RgbaImage {
    let photo = scene(width, height);
    RgbaImage::from_fn(width, height, |x, y| {
        let letter = (x / 7 * 31 + y / 9 * 17).pow(2) % 23;
        let ink = ((letter + 1) * (x % 7 + 3) * (y % 9 + 5) % 97) as u8;
        match y * 5 / height {
            2 => *photo.get_pixel(x, y),
            _ if ink < 50 => Rgba([255; 4]),
            _ => Rgba([ink, 2 * ink, 10 * letter as u8, 255]),
        }
    })
}

#[test]
fn more_effort_gives_a_smaller_file_of_the_same_picture() {
    let picture = drawing(320, 240);
    for (format, more, tolerance) in [("png", "", 0.0), ("webp", "--lossless", 0.0), ("jpeg", "--quality 95", 6.0)] {
        let [fast, usual, small] = [0, 4, 9].map(|effort| {
            let converted = convert(&to_png(&picture), format, &flags(&format!("--effort {effort} {more}")));
            assert_alike(&converted.pixels(), &picture, tolerance, (format, effort));
            converted.bytes.len()
        });
        // Only PNG has a better way for this drawing. The others must not write what is worse.
        assert!(
            fast > usual && (usual > small || format != "png" && usual == small),
            "{format}: {fast}, {usual}, {small}"
        );
    }
    let sizes = |file: &[u8], format| {
        [4, 8].map(|effort| convert(file, format, &flags(&format!("--effort {effort}"))).bytes.len())
    };
    for format in ["jpeg", "webp"] {
        let [usual, small] = sizes(&crate::support::read_fixture("reports/png_palette_chart.png"), format);
        assert!(usual > small, "{format}: {usual}, {small}");
    }
    // Several scans would add a tenth to this smooth picture.
    let [usual, small] = sizes(&crate::support::read_fixture("library/photo.jpg"), "jpeg");
    assert_eq!(usual, small);
}

#[test]
fn every_format_takes_every_effort() {
    let picture = scene(70, 50);
    for (format, effort) in
        ["jpeg", "png", "webp", "gif", "avif"].into_iter().flat_map(|it| (0..=9).map(move |n| (it, n)))
    {
        let converted = convert(&to_png(&picture), format, &["--effort", &effort.to_string()]);
        assert_alike(&converted.pixels(), &picture, 5.0, (format, effort));
    }
    let [fast, small] =
        ["0", "9"].map(|effort| convert(&pdf(1), "pdf", &["--lossless", "--effort", effort]).bytes.len());
    assert!(small < fast, "{small} and {fast}");
    assert_eq!(refusal(&to_png(&picture), &["--effort", "10"]).kind, "usage");
}

#[test]
fn png_is_no_larger_than_libvips_makes_it_at_any_size() {
    let ramp = RgbaImage::from_fn(16, 16, |x, y| Rgba([(16 * x) as u8, (16 * y) as u8, 0, (255 - x) as u8]));
    for picture in [ramp, scene(90, 60), drawing(100, 100), drawing(500, 400), drawing(1300, 1500)] {
        let (ours, theirs) = (convert(&to_png(&picture), "png", &[]), by_vips(&picture, &["copy"], "out.png[strip]"));
        assert!(ours.pixels() == picture);
        assert!(100 * ours.bytes.len() <= 105 * theirs.len(), "{} and {}", ours.bytes.len(), theirs.len());
    }
}

#[test]
fn png_keeps_its_pixels_in_whichever_form_it_takes() {
    let translucent_greys =
        RgbaImage::from_fn(60, 50, |x, y| Rgba([4 * x as u8, 4 * x as u8, 4 * x as u8, 1 + 5 * y as u8]));
    let few = patched([37, 21], [0, 0, 0, 9], [3, 3, 9, 9], [200, 9, 9, 255]);
    for (picture, effort) in
        [translucent_greys, few, scene(16, 16)].iter().flat_map(|it| ["0", "4", "9"].map(|n| (it, n)))
    {
        assert!(convert(&to_png(picture), "png", &["--effort", effort]).pixels() == *picture, "{effort}");
    }
}

#[test]
fn equal_frames_of_a_gif_become_one_that_shows_as_long() {
    let [first, second] = [0, 10].map(|x| patched([30, 20], [0, 0, 255, 255], [x, 5, 9, 9], [255, 0, 0, 255]));
    let frames = [&first, &first, &first, &second, &first, &first].map(Clone::clone);
    let played = animation(&convert(&to_animation(&frames), "gif", &[]).bytes);
    assert_eq!(played.delays_ms, [300, 100, 200]);
    assert!(played.frames == [first.clone(), second, first]);
}

#[test]
fn frames_of_a_gif_share_one_table_until_it_is_full() {
    // Each has 100 colours, of which 60 are new.
    let frame =
        |nth: u32| RgbaImage::from_fn(100, 8, |x, _| Rgba([(60 * nth + x) as u8, ((60 * nth + x) >> 8) as u8, 9, 255]));
    let frames = [0, 1, 2, 3, 1].map(frame);
    let file = convert(&to_animation(&frames), "gif", &[]).bytes;
    // A whole frame's descriptor, whose last byte says whether a table follows.
    let descriptors = file.windows(10).filter(|bytes| bytes.starts_with(&[0x2c, 0, 0, 0, 0, 100, 0, 8, 0]));
    assert_eq!(descriptors.map(|bytes| bytes[9] >> 7).collect::<Vec<_>>(), [0, 0, 0, 1, 0]);
    assert!(animation(&file).frames == frames);
}

#[test]
fn long_gif_keeps_the_colours_that_come_after_its_table_is_written() {
    let mut random = fastrand::Rng::with_seed(1);
    let frames: Vec<_> =
        (0..40).map(|nth| RgbaImage::from_fn(400, 300, |_, _| Rgba([random.u8(..6), nth, 9, 255]))).collect();
    let file = convert(&to_animation(&frames), "gif", &[]).bytes;
    assert!(file.len() > 3 << 19, "{}", file.len());
    assert!(animation(&file).frames == frames);
}
