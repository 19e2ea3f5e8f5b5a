//! The facts of videos, and their posters through ffmpeg.

use serde_json::json;

use crate::support::{RgbaImage, Scratch, assert_pixel, convert, inspect, samples};
use crate::{assert_error, json};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
/// A second each of black, red and blue.
const COLOURS: &str =
    "-f lavfi -i 'color=black:64x48:d=1[a];color=red:64x48:d=1[b];color=blue:64x48:d=1[c];[a][b][c]concat=3'";

/// Runs a line of shell that writes the file `out`.
fn made(line: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    scratch.shell(line).ok();
    scratch.read("out")
}

fn poster(file: &[u8], flags: &[&str]) -> RgbaImage {
    let converted = convert(file, "png", &[&["--helpers", "ffmpeg"], flags].concat());
    assert_eq!(converted.report["helpers"], json!(["ffmpeg"]));
    converted.pixels()
}

#[test]
fn each_container_has_its_facts_and_a_poster_that_is_not_black() {
    for (format, writing) in [
        ("mp4", "-f mp4 out"),
        ("mp4", "-f mp4 -g 10 -movflags frag_keyframe+empty_moov out"),
        ("mov", "-f mov out"),
        ("webm", "-f webm out"),
        // As a browser records it, with no length.
        ("webm", "-f webm -live 1 - >out"),
        ("mkv", "-f matroska out"),
    ] {
        let file = made(&format!("ffmpeg {COLOURS} {writing}"));
        let facts = inspect(&file);
        assert_eq!(json!([facts["format"], facts["width"], facts["height"]]), json!([format, 64, 48]));
        assert!((facts["duration"].as_f64().unwrap() - 3.0).abs() < 0.1, "{writing}: {facts}");
        assert_pixel(&poster(&file, &[]), [30, 20], RED, 4);
    }
}

#[test]
fn poster_is_at_the_time_asked_for() {
    let file = made(&format!("ffmpeg {COLOURS} -f mp4 out"));
    assert_pixel(&poster(&file, &["--at", "0"]), [30, 20], [0, 0, 0, 255], 4);
    assert_pixel(&poster(&file, &["--at", "0:02.5", "--width", "32"]), [31, 23], BLUE, 4);
    let at = |time| json("convert", &file, &["-o", "a.png", "--helpers", "ffmpeg", "--at", time]);
    assert_error(&at("1m"), "usage", "--at is past the last frame: the video lasts 3 s");
    assert_error(&at("1:2:3:4"), "usage", "expected a time");
    assert_eq!(convert(&samples::png(4, 4), "png", &["--at", "1"]).warnings(), ["option_ignored"]);
}

#[test]
fn video_that_starts_with_a_long_black_gives_its_middle() {
    let file = made("ffmpeg -f lavfi -i 'color=black:64x48:d=6[a];color=blue:64x48:d=8[b];[a][b]concat' -f mp4 out");
    assert_pixel(&poster(&file, &[]), [30, 20], BLUE, 4);
}

#[test]
fn poster_is_upright_and_in_square_pixels() {
    let halves = "ffmpeg -f lavfi -i 'color=red:32x48:d=1[a];color=blue:32x48:d=1[b];[a][b]hstack'";
    let turned = made(&format!("{halves} a.mp4 && ffmpeg -i a.mp4 -c copy -metadata:s:v rotate=270 -f mov out"));
    let picture = poster(&turned, &[]);
    assert_eq!((picture.dimensions(), &inspect(&turned)["width"]), ((48, 64), &json!(48)));
    assert_pixel(&picture, [24, 8], RED, 4);
    assert_pixel(&picture, [24, 56], BLUE, 4);
    for container in ["mp4", "matroska"] {
        let wide = made(&format!("{halves} -vf setsar=2 -f {container} out"));
        assert_eq!((poster(&wide, &[]).dimensions(), &inspect(&wide)["width"]), ((128, 48), &json!(128)));
    }
}

#[test]
fn colours_follow_the_videos_matrix() {
    let file = made(
        "ffmpeg -f lavfi -i color=0x20c040:64x48:d=1,format=rgb24 -vf scale=out_color_matrix=bt709,format=yuv420p \
        -colorspace bt709 -color_primaries bt709 -color_trc bt709 -f mp4 out",
    );
    assert_pixel(&poster(&file, &[]), [30, 20], [0x20, 0xc0, 0x40, 255], 3);
}

/// Reference white is 58% of PQ's signal and 75% of HLG's. Only the coded stream says which it is.
#[test]
fn hdr_is_tone_mapped_as_a_photo_is() {
    for (transfer, luma) in [("smpte2084", 573), ("arib-std-b67", 721)] {
        let file = made(&format!(
            "ffmpeg -f lavfi -i nullsrc=64x64:d=0.2,format=yuv420p10le,geq={luma}:512:512 -c:v libx265 \
             -x265-params colorprim=bt2020:transfer={transfer}:colormatrix=bt2020nc -f mp4 out"
        ));
        assert_pixel(&poster(&file, &[]), [30, 20], [225, 225, 225, 255], 3);
    }
}

#[test]
fn what_has_no_whole_picture_is_refused() {
    let sound = made("ffmpeg -f lavfi -i sine=d=1 -f mp4 out");
    assert_eq!(json("inspect", &sound, &[])["error"]["seems"], "audio");
    for container in ["mp4 -movflags faststart", "mov", "matroska"] {
        let file = made(&format!("ffmpeg {COLOURS} -f {container} out"));
        assert_error(&json("inspect", &file[..file.len() - 900], &[]), "corrupt", "the file is");
    }
    let file = made(&format!("ffmpeg {COLOURS} -f mp4 out"));
    assert_error(&json("text", &file, &[]), "unsupported", "video");
    let flags = ["-o", "a.png", "--helpers", "ffmpeg", "--max-pixels", "3000"];
    assert_error(&json("convert", &file, &flags), "limit", "--max-pixels");
}
