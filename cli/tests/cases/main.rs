//! One test for each entry of `cases.json` in `tests/fixtures/cases` and `tests/fixtures/reports`:
//! faults that users of other converters have met, each run through the real command.

#[path = "../support/mod.rs"]
mod support;

use serde::Deserialize;

/// A module of tests for the list in the folder of the same name.
macro_rules! list {
    ($folder:ident: $($promise:ident: $file:literal,)*) => {
        mod $folder {
            $(#[test] fn $promise() { super::check(stringify!($folder), $file); })*

            #[test]
            fn every_case_has_a_test() {
                let listed: Vec<_> = super::read_list(stringify!($folder)).into_iter().map(|case| case.file).collect();
                assert_eq!(listed, [$($file),*]);
            }
        }
    };
}

list! {
    cases:
    mirrored_jpeg_is_set_right: "jpeg_orient_2.jpg",
    upside_down_jpeg_is_set_right: "jpeg_orient_3.jpg",
    flipped_jpeg_is_set_right: "jpeg_orient_4.jpg",
    transposed_jpeg_is_set_right: "jpeg_orient_5.jpg",
    jpeg_is_turned_before_it_is_sized: "jpeg_orient_6_resize.jpg",
    jpeg_orientation_is_found_after_xmp: "jpeg_orient_8_after_xmp.jpg",
    png_orientation_is_applied: "png_orient_6.png",
    tiff_orientation_is_applied: "tiff_orient_6.tif",
    heic_is_turned_only_once: "heic_irot_and_exif.heic",
    cmyk_jpeg_is_not_inverted: "jpeg_cmyk_no_profile.jpg",
    ycck_jpeg_follows_its_press_profile: "jpeg_ycck_profile.jpg",
    display_p3_jpeg_becomes_srgb: "jpeg_display_p3.jpg",
    grey_jpeg_follows_its_profile: "jpeg_grey_profile.jpg",
    deep_display_p3_png_becomes_srgb: "png_rgb16_p3.png",
    deep_grey_png_with_alpha_follows_its_profile: "png_grey_alpha16_profile.png",
    png_colours_past_a_short_trns_are_opaque: "png_palette_short_trns.png",
    png_with_overlong_trns_is_opaque: "png_palette_overlong_trns.png",
    png_with_a_damaged_comment_converts: "png_text_bad_crc.png",
    alpha_is_flattened_on_white_in_jpeg: "png_alpha_to_jpeg.png",
    transparent_colour_does_not_bleed_when_shrunk: "png_alpha_edge_resize.png",
    png_named_jpg_is_read_by_content_and_not_enlarged: "png_named_jpg.jpg",
    thin_strip_keeps_one_row: "png_2000x4.png",
    motion_photo_gives_its_main_picture: "jpeg_motion_photo.jpg",
    jpeg_without_end_marker_converts: "jpeg_no_eoi.jpg",
    progressive_jpeg_with_restarts_converts: "jpeg_progressive_restart.jpg",
    jpeg_with_411_sampling_converts: "jpeg_sampling_411.jpg",
    jpeg_with_a_wrong_scan_header_converts: "jpeg_sos_end_zero.jpg",
    gif_disposal_is_honoured: "gif_disposal.gif",
    gif_keeps_its_delays_as_webp: "gif_delays_to_webp.gif",
    fax_tiff_gives_the_page_asked_for: "tiff_g4_two_pages.tif",
    jpeg_compressed_tiff_converts: "tiff_jpeg_ycbcr.tif",
    pdf_rotation_is_applied: "pdf_rotate_90.pdf",
    pdf_user_unit_scales_the_page: "pdf_userunit.pdf",
    pdf_page_inherits_its_size: "pdf_inherited_mediabox.pdf",
    pdf_opens_after_junk: "pdf_junk_before_header.pdf",
    pdf_opens_with_wrong_offsets: "pdf_wrong_xref_offsets.pdf",
    pdf_text_is_read_from_object_streams: "pdf_object_streams_text.pdf",
    pdf_opens_with_its_password: "pdf_password_given.pdf",
    pdf_without_its_password_is_refused: "pdf_password_missing.pdf",
    pdf_standard_fonts_are_built_in: "pdf_base14_not_embedded.pdf",
    pdf_form_shows_its_values: "pdf_form_filled.pdf",
    pdf_form_without_appearances_shows_its_values: "pdf_form_no_appearance.pdf",
    pdf_fax_scan_is_drawn: "pdf_scan_g4.pdf",
    half_a_jpeg_is_corrupt: "jpeg_cut_in_half.jpg",
    html_named_jpg_is_unsupported: "html_named_jpg.jpg",
    png_over_the_pixel_limit_is_refused: "png_320_megapixels.png",
}

list! {
    reports:
    png_gamma_is_applied: "png_gama.png",
    adobe_rgb_is_found_in_exif: "jpeg_adobe_rgb_by_exif.jpg",
    cmyk_without_a_profile_has_press_colours: "jpeg_cmyk_press_colours.jpg",
    gain_map_is_not_taken_for_the_picture: "jpeg_gain_map_mpo.jpg",
    deep_grey_tiff_keeps_its_levels: "tiff_grey16.tif",
    deep_png_with_alpha_is_flattened_on_white: "png_rgba16_to_jpeg.png",
    picture_too_tall_for_webp_is_refused: "png_long_screenshot.png",
}

#[derive(Deserialize)]
struct Case {
    file: String,
    request: Request,
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    format: String,
    width: Option<u32>,
    height: Option<u32>,
    fit: Option<String>,
    dpi: Option<u32>,
    page: Option<u32>,
    password: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Expect {
    Refusal {
        error: String,
    },
    Text {
        text_contains: String,
    },
    Still {
        width: u32,
        height: u32,
        pixels: Vec<Probe>,
    },
    Animation {
        width: u32,
        height: u32,
        pixels: Vec<Probe>,
        frames: usize,
        delays_ms: Vec<u32>,
        #[serde(rename = "loop")]
        plays: u32,
        frame_pixels: Vec<Probe>,
    },
}

#[derive(Deserialize)]
struct Probe {
    frame: Option<usize>,
    x: u32,
    y: u32,
    rgba: [u8; 4],
    tolerance: u8,
}

fn read_list(folder: &str) -> Vec<Case> {
    serde_json::from_slice(&support::read_fixture(&format!("{folder}/cases.json"))).unwrap()
}

fn check(folder: &str, file: &str) {
    let Case { request, expect, .. } = read_list(folder).into_iter().find(|case| case.file == file).unwrap();
    let input = support::read_fixture(&format!("{folder}/{file}"));
    match expect {
        Expect::Refusal { error } => assert_eq!(convert(&input, &request).unwrap_err().kind, error),
        Expect::Text { text_contains } => {
            let text = support::text(&input, &[]);
            assert!(text.contains(&text_contains), "the text is {text:?}");
        }
        Expect::Still { width, height, pixels } => {
            check_frames(&[convert(&input, &request).unwrap().pixels()], (width, height), &pixels);
        }
        Expect::Animation { width, height, pixels, frames, delays_ms, plays, frame_pixels } => {
            let animation = support::animation(&convert(&input, &request).unwrap().bytes);
            assert_eq!((animation.frames.len(), animation.delays_ms, animation.plays), (frames, delays_ms, plays));
            check_frames(&animation.frames, (width, height), &pixels);
            check_frames(&animation.frames, (width, height), &frame_pixels);
        }
    }
}

fn convert(input: &[u8], request: &Request) -> Result<support::Converted, support::Refusal> {
    let numbers = [("width", request.width), ("height", request.height), ("dpi", request.dpi), ("pages", request.page)];
    support::try_convert_with(input, &request.format, |command| {
        command
            .args(numbers.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", (*value)?))))
            .args(request.fit.iter().map(|fit| format!("--fit={fit}")))
            .envs(request.password.iter().map(|password| ("GLOVEBOX_PASSWORD", password)))
    })
}

fn check_frames(frames: &[support::RgbaImage], size: (u32, u32), probes: &[Probe]) {
    assert_eq!(frames[0].dimensions(), size);
    for probe in probes {
        let frame = &frames[probe.frame.unwrap_or(1) - 1];
        support::assert_pixel(frame, [probe.x, probe.y], probe.rgba, probe.tolerance);
    }
}
