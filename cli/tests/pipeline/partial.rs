//! `--allow-partial`, in every format.

use crate::support::{
    RgbaImage, Scratch, animation, assert_pixel, convert, fixture, inspect, pixels, read_fixture, refusal, try_convert,
};
use crate::{assert_alike, by_vips, scene};

const ALLOW: &str = "--allow-partial";
const GREY: [u8; 4] = [128, 128, 128, 255];

/// Noise makes the pixels most of a file.
fn photo(name: &str) -> Vec<u8> {
    let (mut image, mut random) = (scene(600, 400), fastrand::Rng::with_seed(1));
    image.pixels_mut().for_each(|pixel| pixel[1] = pixel[1].saturating_add(random.u8(..16)));
    by_vips(&image, &["flatten"], name)
}

/// Asserts that the file is refused with advice, and converts with a warning when that is followed.
#[track_caller]
fn salvaged(file: &[u8], flags: &[&str]) -> RgbaImage {
    let refused = refusal(file, flags);
    assert!(refused.kind == "corrupt" && refused.message.contains(ALLOW), "{refused:?}");
    let converted = convert(file, "png", &[flags, &[ALLOW]].concat());
    assert!(
        converted.warnings().contains(&"partial") && !converted.warnings().contains(&"repaired"),
        "{}",
        converted.report
    );
    converted.pixels()
}

/// The part between two fractions of the height.
fn band(image: &RgbaImage, [from, to]: [f32; 2]) -> RgbaImage {
    let [top, bottom] = [from, to].map(|share| (image.height() as f32 * share) as u32);
    image::imageops::crop_imm(image, 0, top, image.width(), bottom - top).to_image()
}

#[track_caller]
fn assert_top_stays_and_bottom_is_grey(file: &[u8], flags: &[&str], what: &str) {
    let (got, want) = (salvaged(&file[..file.len() * 7 / 10], flags), convert(file, "png", flags).pixels());
    assert_alike(&band(&got, [0.0, 0.3]), &band(&want, [0.0, 0.3]), 1.5, (what, flags));
    assert_pixel(&got, [got.width() - 1, got.height() - 1], GREY, 2);
}

#[test]
fn a_jpeg_without_its_last_bytes_is_corrupt_until_partial_pictures_are_allowed() {
    let file = read_fixture("reports/jpeg_last_bytes_missing.jpg");
    assert_alike(&band(&salvaged(&file, &[]), [0.0, 0.8]), &band(&pixels(&file), [0.0, 0.8]), 0.5, "libvips");
}

#[test]
fn a_cut_baseline_jpeg_keeps_its_top_at_every_scale() {
    for name in ["out.jpg", "out.jpg[Q=95,restart-interval=5]"] {
        let file = photo(name);
        for width in ["600", "300", "150", "70", "20"] {
            assert_top_stays_and_bottom_is_grey(&file, &["--width", width], name);
        }
    }
}

#[test]
fn a_cut_progressive_jpeg_is_whole_but_coarser_even_when_cut_inside_a_header() {
    let file = photo("out.jpg[interlace,strip]");
    let last = |marker: u8| file.windows(2).rposition(|bytes| bytes == [0xff, marker]).unwrap();
    for length in [file.len() / 2, last(0xc4) + 9, last(0xda), last(0xda) + 5, file.len() - 50] {
        for flags in [["--width", "600"], ["--width", "150"], ["--width", "20"]] {
            assert_alike(&salvaged(&file[..length], &flags), &convert(&file, "png", &flags).pixels(), 3.0, length);
        }
    }
}

#[test]
fn a_jpeg_goes_on_after_a_hole_from_its_next_restart_marker() {
    let mut file = photo("out.jpg[strip,restart-interval=38]");
    let (whole, middle) = (pixels(&file), file.len() / 2);
    file.drain(middle..middle + 300);
    for (flags, width) in [(["--width", "600"], 600), (["--width", "60"], 60)] {
        let want = image::imageops::thumbnail(&whole, width, width * 2 / 3);
        assert_alike(&band(&salvaged(&file, &flags), [0.8, 1.0]), &band(&want, [0.8, 1.0]), 2.0, width);
    }
}

#[test]
fn a_cut_png_gif_or_webp_keeps_its_top() {
    for name in
        ["out.png", "out.png[bitdepth=16]", "out.png[palette]", "out.gif", "out.webp[Q=95]", "out.webp[lossless]"]
    {
        assert_top_stays_and_bottom_is_grey(&photo(name), &[], name);
    }
}

#[test]
fn the_lost_part_of_a_picture_with_alpha_is_transparent() {
    let mut image = pixels(&photo("out.png"));
    image.put_pixel(0, 0, [0; 4].into());
    for name in ["out.png", "out.webp[Q=95]"] {
        let file = by_vips(&image, &["copy"], name);
        let got = salvaged(&file[..file.len() * 7 / 10], &[]);
        assert_eq!([got.get_pixel(9, 9)[3], got.get_pixel(9, 399)[3]], [255, 0], "{name}");
    }
}

#[test]
fn a_cut_interlaced_picture_is_whole_but_coarser() {
    for file in [photo("out.png[interlace]"), read_fixture("kinds/palette/interlaced.gif")] {
        let got = salvaged(&file[..file.len() * 9 / 10], &[]);
        assert_alike(&got, &pixels(&file), 4.0, got.dimensions());
        assert!(got.pixels().all(|pixel| pixel.0 != GREY));
    }
}

#[test]
fn a_png_with_a_wrong_checksum_keeps_all_its_pixels() {
    let mut file = photo("out.png[strip]");
    let whole = pixels(&file);
    let second = file.windows(4).enumerate().filter(|(_, name)| name == b"IDAT").nth(1).unwrap().0;
    file[second - 5] ^= 1;
    assert_alike(&salvaged(&file, &[]), &whole, 0.0, "the first chunk");
}

#[test]
fn a_cut_bitmap_keeps_the_rows_that_come_first_which_are_its_lowest() {
    let file = read_fixture("kinds/colour/24_bit.bmp");
    let (got, want) = (salvaged(&file[..file.len() * 7 / 10], &[]), convert(&file, "png", &[]).pixels());
    assert_alike(&band(&got, [0.5, 1.0]), &band(&want, [0.5, 1.0]), 0.0, "the lower half");
    assert_pixel(&got, [0, 0], GREY, 0);
}

#[test]
fn a_tiff_loses_only_the_strips_that_are_damaged() {
    let mut file = photo("out.tif[compression=deflate,tile-height=16]");
    let want = pixels(&file);
    // The first strip begins just after the header.
    file[8..40].fill(0xff);
    let got = salvaged(&file, &[]);
    assert_pixel(&got, [0, 0], GREY, 0);
    assert_alike(&band(&got, [0.5, 1.0]), &band(&want, [0.5, 1.0]), 0.0, "the later strips");
}

#[test]
fn a_cut_tiff_keeps_its_top_if_its_directory_comes_first() {
    assert_top_stays_and_bottom_is_grey(&read_fixture("reports/tiff_grey16.tif"), &[], "one strip");
}

#[test]
fn a_tiff_that_lost_a_page_gives_the_others_unless_that_one_is_named() {
    let file = read_fixture("cases/tiff_g4_two_pages.tif");
    let number = |at: usize| u32::from_le_bytes(*file[at..].first_chunk().unwrap()) as usize;
    let second = number(number(4) + 2 + 12 * (number(number(4)) & 0xffff));
    let cut = &file[..second + 4];
    assert!(try_convert(cut, "pdf", &["--pages", "all"]).unwrap_err().message.contains(ALLOW));
    let pdf = convert(cut, "pdf", &["--pages", "all", ALLOW]);
    assert!(pdf.warnings().contains(&"partial") && inspect(&pdf.bytes)["pages"] == 1);
    let refused = refusal(cut, &["--pages", "2", ALLOW]);
    assert!(refused.kind == "corrupt" && !refusal(cut, &["--pages", "2"]).message.contains(ALLOW));
}

#[test]
fn a_cut_heic_or_jpeg_xl_keeps_what_came_first() {
    assert_top_stays_and_bottom_is_grey(&photo("out.heic[strip,Q=70]"), &[], "one HEVC picture");
    let grid = read_fixture("modern/opaque/grid.avif");
    let got = salvaged(&grid[..grid.len() - 5], &[]);
    assert_pixel(&got, [10, 10], [220, 40, 40, 255], 5);
    assert_pixel(&got, [130, 120], GREY, 3);
    let file = photo("out.jxl[strip]");
    let got = salvaged(&file[..file.len() * 7 / 10], &[]);
    assert_alike(&got, &convert(&file, "png", &[]).pixels(), 4.0, "JPEG XL, which begins with a coarse copy");
}

#[test]
fn a_cut_animation_keeps_the_frames_before_the_cut() {
    let names = [
        "kinds/animation/three_plays.gif",
        "kinds/animation/three_plays.webp",
        "modern/animated.jxl",
        "modern/animated.avif",
    ];
    for (index, file) in names.map(read_fixture).into_iter().chain([crate::png::apng()]).enumerate() {
        let cut = &file[..file.len() - 30];
        assert!(try_convert(cut, "webp", &[]).unwrap_err().message.contains(ALLOW), "file {index}");
        let converted = convert(cut, "webp", &["--lossless", ALLOW]);
        assert_eq!(converted.warnings(), ["partial"], "file {index}");
        let (got, want) = (animation(&converted.bytes), animation(&convert(&file, "webp", &["--lossless"]).bytes));
        assert!(got.frames[..2] == want.frames[..2] && got.delays_ms[0] == want.delays_ms[0], "file {index}");
    }
}

#[test]
fn a_sound_file_is_converted_the_same_whether_partial_pictures_are_allowed_or_not() {
    for name in ["out.jpg", "out.jpg[interlace]", "out.png[interlace]", "out.jxl"] {
        let file = photo(name);
        for width in ["600", "70"] {
            let (allowed, usual) =
                (convert(&file, "png", &["--width", width, ALLOW]), convert(&file, "png", &["--width", width]));
            assert!(allowed.bytes == usual.bytes && allowed.warnings().is_empty(), "{name} at {width}");
        }
    }
}

#[test]
fn an_error_names_the_flag_exactly_where_it_gives_a_picture() {
    let scratch = Scratch::new();
    let entries = ["cases", "kinds", "modern"].into_iter().flat_map(|folder| walkdir::WalkDir::new(fixture(folder)));
    for path in entries.map(|entry| entry.unwrap().into_path()) {
        let extension = path.extension().and_then(|end| end.to_str()).unwrap_or_default();
        if extension == "pdf" || extension.parse::<glovebox::Format>().is_err() {
            continue;
        }
        let (file, name) = (std::fs::read(&path).unwrap(), path.display().to_string().replace(['/', '.'], "_"));
        for tenths in [2, 5, 7, 9] {
            let at = file.len() * tenths / 10;
            scratch.write(format!("in/{name}_cut_{tenths}"), &file[..at]);
            let mut garbled = file.clone();
            garbled[at..].iter_mut().take(6).for_each(|byte| *byte = !*byte);
            scratch.write(format!("in/{name}_garbled_{tenths}"), garbled);
        }
    }
    let inputs = scratch.files();
    let reports = |flags: &[&str]| {
        let usual = ["convert", "--format", "gif", "--width", "16", "--max-pixels", "1000000", "--json"];
        let inputs: Vec<_> = inputs.iter().map(String::as_str).collect();
        let mut reports = scratch.run(&[&usual, flags, &inputs].concat()).json_lines();
        reports.sort_by_key(|report| report["input"].as_str().unwrap().to_owned());
        reports
    };
    let (strict, lenient) = (reports(&["-o", "strict/"]), reports(&["-o", "lenient/", ALLOW]));
    assert_eq!([strict.len(), lenient.len()], [inputs.len(); 2]);
    let (mut advised, mut faults) = (0, Vec::new());
    for (strict, lenient) in strict.iter().zip(&lenient) {
        let advises = strict["error"]["message"].as_str().is_some_and(|message| message.contains(ALLOW));
        let helps = strict["error"].is_object() && !lenient["error"].is_object();
        let warns = lenient["warnings"].as_array().into_iter().flatten().any(|warning| warning["kind"] == "partial");
        let is_clean = matches!(lenient["error"]["kind"].as_str(), None | Some("corrupt" | "unsupported" | "limit"));
        advised += usize::from(advises);
        if advises != helps || helps != warns || !is_clean {
            faults.push(format!("{strict}\n{lenient}\n"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.concat());
    assert!(advised > inputs.len() / 10, "only {advised} errors gave advice");
}
