//! Many files and whole folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Run, Scratch};
use crate::{pdf, png, with_pictures};

#[test]
fn folder_is_mirrored_without_its_hidden_files() {
    let scratch = with_pictures(&["in/a.png", "in/deep/b.PNG", "in/scan.1", "in/.hidden.png", "in/.git/c.png"]);
    let run = scratch.line("convert in -o out/ --format webp --width 10").ok();
    assert_eq!(scratch.files()[5..], ["out/a.webp", "out/deep/b.webp", "out/scan.1.webp"]);
    assert_eq!(scratch.size_of("out/deep/b.webp"), (10, 5));
    assert!(run.stderr.starts_with("3 done, 0 failed in "), "{run:?}");
}

#[test]
fn without_a_format_each_name_keeps_its_own_or_gets_png() {
    let scratch = with_pictures(&["in/a.jpeg", "in/b.tif", "in/c.webp"]);
    scratch.line("convert in -o out/").ok();
    assert_eq!(scratch.files()[3..], ["out/a.jpg", "out/b.png", "out/c.webp"]);
    assert!(scratch.read("out/a.jpg").starts_with(b"\xff\xd8\xff"));
}

#[test]
fn bad_files_stop_nothing_and_set_the_highest_exit_code() {
    let scratch = with_pictures(&["in/a.png", "in/d.png"]);
    scratch.write("in/b.png", png(100, 100));
    scratch.write("in/c.png", "not a picture");
    let run = scratch.line("convert in -o out/ --max-pixels 1000").exits(3);
    assert_eq!(scratch.files()[4..], ["out/a.png", "out/d.png"]);
    let lines: Vec<_> = run.stderr.lines().collect();
    assert!(lines[0].starts_with("glovebox: in/b.png: limit: "), "{run:?}");
    assert!(lines[1].starts_with("glovebox: in/c.png: unsupported: "), "{run:?}");
    assert!(lines[2].starts_with("2 done, 2 failed (1 limit, 1 unsupported) in "), "{run:?}");
}

#[test]
fn parallel_jobs_report_in_order_and_each_gets_its_own_output() {
    let scratch = Scratch::new();
    for index in 1..=60 {
        scratch.write(format!("in/{index:02}.png"), png(index, if index % 7 == 0 { 3000 } else { 1 }));
    }
    let lines = scratch.line("convert in -o out/ -j 8 --json").ok().json_lines();
    assert_eq!(lines.len(), 60);
    for (index, line) in (1..).zip(lines) {
        let path = format!("out/{index:02}.png");
        assert_eq!([&line["input"], &line["outputs"][0]["path"]], [&format!("in/{index:02}.png"), &path]);
        assert_eq!(line["outputs"][0]["bytes"], scratch.read(&path).len());
        assert_eq!(scratch.size_of(&path).0, index);
    }
}

#[test]
fn name_clash_is_caught_before_any_work() {
    for (inputs, flags) in [
        (["0.png", "x/a.png", "y/a.png"], "--format webp"),
        (["0.png", "x/a.png", "y/a.png"], "--variant b --variant c"),
    ] {
        let scratch = with_pictures(&inputs);
        let run = scratch.line(&format!("convert {} -o out/ {flags}", inputs.join(" "))).exits(2);
        assert!(run.stderr.contains(&format!("{} and {} would both", inputs[1], inputs[2])), "{run:?}");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn output_that_would_stand_in_a_folder_s_way_is_caught_before_any_work() {
    let scratch = with_pictures(&["in/a.jpg", "in/a.webp/b.png"]);
    scratch.line("convert in -o out/ --format webp").exits(2);
    assert!(!scratch.path("out").exists());
}

#[test]
fn several_inputs_need_a_folder() {
    let scratch = with_pictures(&["a.png", "b.png"]);
    assert!(scratch.line("convert a.png b.png -o c.png").exits(2).stderr.contains("-o out/"));
    assert!(with_pictures(&["in/a.png"]).line("convert in -o out --format png").exits(2).stderr.contains("-o out/"));
}

#[test]
fn second_run_does_not_convert_the_outputs_of_the_first() {
    let scratch = with_pictures(&["a.png"]);
    scratch.line("convert . -o thumbs/").ok();
    scratch.line("convert . -o thumbs").ok();
    assert_eq!(scratch.files(), ["a.png", "thumbs/a.png"]);
}

#[test]
fn variants_are_named_and_sized_apart_and_come_with_placeholders() {
    let scratch = with_pictures(&["a.png"]);
    let variants = "--variant big:width=20 --variant dot:width=4,height=4,fit=cover,format=jpeg";
    let line =
        scratch.line(&format!("convert a.png -o out/ --format webp {variants} --placeholders --json")).ok().json();
    assert_eq!((scratch.size_of("out/a-big.webp"), scratch.size_of("out/a-dot.jpg")), ((20, 10), (4, 4)));
    assert_eq!([&line["outputs"][1]["variant"], &line["outputs"][1]["path"]], ["dot", "out/a-dot.jpg"]);
    assert!(line["placeholders"]["blurhash"].is_string());
    scratch.line(&format!("convert a.png -o b.webp {variants}")).exits(2);
}

#[test]
fn any_file_name_converts_and_is_escaped_when_printed() {
    let scratch = Scratch::new();
    let name = |ending: &str| [b"-\xff \x1b[2J\n", "\u{202e}語.".as_bytes(), ending.as_bytes()].concat();
    scratch.write(OsStr::from_bytes(&name("png")), png(4, 4));
    scratch.write(OsStr::from_bytes(&name("txt")), "words");
    let run = scratch.line("convert . -o out/ --format webp").exits(1);
    assert!(scratch.path("out").join(OsStr::from_bytes(&name("webp"))).is_file());
    assert!(run.stderr.starts_with(r"glovebox: ./-\xff \u{1b}[2J\n\u{202e}語.txt: unsupported"), "{run:?}");

    let as_flag = Run::of(scratch.command(&["inspect"]).arg("--\u{9b}2J\u{202e}")).exits(2);
    assert!(!as_flag.stderr.contains(['\u{9b}', '\u{202e}']), "{as_flag:?}");
    Run::of(scratch.command(&["inspect", "--"]).arg(OsStr::from_bytes(&name("png")))).ok();
}

#[test]
fn quiet_leaves_only_errors() {
    let scratch = with_pictures(&["in/a.png"]);
    scratch.write("in/b.png", "");
    assert_eq!(scratch.line("convert in -o out/ -q").exits(1).stderr.lines().count(), 1);
}

#[test]
fn inputs_that_would_share_a_name_keep_their_extensions() {
    let scratch = with_pictures(&["in/IMG_1.HEIC", "in/IMG_1.JPG", "in/IMG_2.HEIC", "in/b.jpeg", "in/b.jpg"]);
    scratch.line("convert in -o out/ --format jpeg").ok();
    scratch.line("convert in -o web/ --format webp --exclude b.*").ok();
    let jpeg = ["out/IMG_1.HEIC.jpg", "out/IMG_1.jpg", "out/IMG_2.jpg", "out/b.jpeg.jpg", "out/b.jpg.jpg"];
    assert_eq!(
        scratch.files()[5..],
        [&jpeg[..], &["web/IMG_1.HEIC.webp", "web/IMG_1.JPG.webp", "web/IMG_2.webp"]].concat()
    );

    let scratch = with_pictures(&["a.png", "a-b.png"]);
    scratch.line("convert a.png a-b.png -o out/ --variant b-c --variant c").ok();
    assert_eq!(scratch.files().len(), 2 + 4);
}

#[test]
fn excluded_names_paths_and_folders_are_left_out() {
    let scratch = with_pictures(&[
        "in/a.png",
        "in/a.MOV",
        "in/x/b.MOV",
        "in/x/b.png",
        "in/x/raw/c.png",
        "in/y/d.png",
        "in/y/z/e.png",
        "f.MOV",
    ]);
    scratch.line("convert in f.MOV -o out/ --exclude *.MOV --exclude raw/ --exclude y/*.png").ok();
    assert_eq!(scratch.files()[8..], ["out/a.png", "out/x/b.png", "out/y/z/e.png"]);
    assert!(scratch.line("convert in -o out/ --exclude [").exits(2).stderr.contains("--exclude"));
}

#[test]
fn stopped_batch_is_resumed() {
    for (flags, first) in [
        ("", "out/a.png"),
        ("--variant s:width=9 --variant t", "out/a-t.png"),
        ("--pages 2- --format jpeg", "out/a-02.jpg"),
    ] {
        let scratch = Scratch::new();
        scratch.write("in/a.pdf", pdf(11));
        scratch.write("in/b.pdf", pdf(2));
        let run = |more: &str| scratch.line(format!("convert in -o out/ {more} {flags}").trim_end()).ok();
        run("--json");
        let all = scratch.files();
        std::fs::remove_file(scratch.path(first)).unwrap();
        let kept = scratch.write(all.last().unwrap(), "kept");
        let resumed = run("--json --skip-existing");
        assert!(resumed.stderr.starts_with("1 done, 1 skipped, 0 failed"), "{flags}: {resumed:?}");
        assert_eq!(resumed.json_lines()[1], serde_json::json!({ "input": "in/b.pdf", "skipped": true }));
        assert_eq!((scratch.files(), scratch.read(kept)), (all, b"kept".into()));
    }
}

#[test]
fn text_goes_to_a_file_or_a_folder() {
    let scratch = Scratch::new();
    scratch.write("in/a.pdf", pdf(1));
    scratch.write("in/x/b.pdf", pdf(2));
    scratch.write("in/x/b.rtf", br"{\rtf1 Hello}");
    assert_eq!(scratch.line("text in -o out/").ok().text(), "");
    assert_eq!(scratch.files()[3..], ["out/a.txt", "out/x/b.pdf.txt", "out/x/b.rtf.txt"]);
    assert_eq!(scratch.read("out/x/b.pdf.txt"), b"Page 1\n\x0cPage 2\n");
    assert!(scratch.line("text in -o out/ --skip-existing").ok().stderr.starts_with("0 done, 3 skipped"));
    scratch.line("text in/a.pdf -o a.json").ok();
    let words: serde_json::Value = serde_json::from_slice(&scratch.read("a.json")).unwrap();
    assert_eq!(words["pages"][0]["words"][1]["text"], "1");
    scratch.line("text in -o all.txt").exits(2);
    scratch.line("text in/a.pdf -o in/a.pdf").exits(2);
    assert_eq!(scratch.read("in/a.pdf"), pdf(1));
}
