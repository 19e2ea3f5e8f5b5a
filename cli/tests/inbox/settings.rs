//! Helpers are off until the operator names them.

use serde_json::json;

use crate::made::document;
use crate::support::{Run, Scratch, samples};
use crate::{assert_error, json};

const LETTER: &[u8] = br"{\rtf1 Hello}";
const VIDEO: &[u8] = include_bytes!("../../../src/helpers/samples/frame.webm");

#[test]
fn error_names_the_flag_and_the_package() {
    let convert = |file| json("convert", file, &["-o", "a.png", "--helpers", "tesseract"]);
    let ledger = document("xlsx");
    assert_error(
        &convert(LETTER),
        "unsupported",
        "install libreoffice-writer, and turn it on with --helpers libreoffice",
    );
    assert_error(&convert(&ledger), "unsupported", "install libreoffice-calc");
    assert_error(&convert(VIDEO), "unsupported", "install ffmpeg, and turn it on with --helpers ffmpeg");
    assert_eq!(convert(VIDEO)["error"]["seems"], "webm");
    let line = json("text", &samples::png(4, 4), &["--ocr"]);
    assert_error(&line, "usage", "install tesseract-ocr, and turn it on with --helpers tesseract");
    assert_error(&json("text", LETTER, &["--helpers", "word"]), "usage", "no helper is called `word`");
}

#[test]
fn variable_and_config_key_turn_a_helper_on() {
    let scratch = Scratch::new();
    scratch.write("in", VIDEO);
    scratch.write("glovebox.toml", "helpers = [\"tesseract\", \"ffmpeg\"]");
    let convert = |flags: &[&str]| scratch.command(&[&["convert", "in", "-o", "a.png"], flags].concat());
    Run::of(&mut convert(&[])).exits(1);
    Run::of(convert(&[]).env("GLOVEBOX_HELPERS", "tesseract,ffmpeg")).ok();
    Run::of(&mut convert(&["--config", "glovebox.toml"])).ok();
    Run::of(&mut convert(&["--config", "glovebox.toml", "--helpers="])).exits(1);
    Run::of(&mut convert(&["--helpers", "ffmpeg", "--accept", "mp4,mov"])).exits(1);
}

#[test]
fn helper_that_is_not_installed_is_the_machines_fault() {
    let scratch = Scratch::new();
    scratch.write("in", VIDEO);
    let mut command = scratch.command(&["convert", "in", "-o", "a.png", "--helpers", "ffmpeg", "--json"]);
    assert_error(&Run::of(command.env("PATH", "/nowhere")).exits(5).json(), "sandbox", "install ffmpeg");
}

#[test]
fn doctor_tries_each_helper_that_is_on() {
    let scratch = Scratch::new();
    let states = |run: Run| {
        let helpers = run.json()["helpers"].as_array().unwrap().clone();
        json!(helpers.iter().map(|found| json!([found["helper"], found["on"], found["works"]])).collect::<Vec<_>>())
    };
    let all = scratch.run(&["doctor", "--json", "--helpers", "libreoffice,ffmpeg,tesseract"]).ok();
    assert_eq!(states(all), json!([["libreoffice", true, true], ["ffmpeg", true, true], ["tesseract", true, true]]));
    let lacking =
        Run::of(scratch.command(&["doctor", "--json", "--helpers", "ffmpeg"]).env("PATH", "/nowhere")).exits(5);
    assert_eq!(
        states(lacking),
        json!([["libreoffice", false, false], ["ffmpeg", true, false], ["tesseract", false, false]])
    );
    assert!(scratch.run(&["doctor"]).ok().text().contains("ffmpeg        off      install ffmpeg"));
}

/// A stand-in for ffmpeg that a file has taken over. It is a program, since the box has no shell.
#[test]
fn helper_that_is_taken_over_gets_no_further() {
    let scratch = Scratch::new();
    scratch.write("in", VIDEO);
    let secret = scratch.write("secret", "the keys");
    let run = |body: &str| {
        scratch.write("bin/ffmpeg.c", format!("#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}"));
        scratch.shell("cc bin/ffmpeg.c -o bin/ffmpeg").ok();
        let mut command =
            scratch.command(&["convert", "in", "-o", "a.png", "--helpers", "ffmpeg,libreoffice", "--json"]);
        Run::of(command.env("PATH", format!("{}:/usr/bin", scratch.path("bin").display()))).json()
    };
    // A document would need a further helper.
    assert_error(&run(r#"puts("{\\rtf1 a document}");"#), "corrupt", "");
    let peek = format!(r#"fputs(fopen("{}", "r") ? "read" : "\033[2Jdenied", stderr); return 1;"#, secret.display());
    assert_error(&run(&peek), "corrupt", r"the helper ffmpeg cannot read the file (\u{1b}[2Jdenied)");
    assert_error(&run("*(volatile int *)0 = 1;"), "crash", "the helper ffmpeg crashed");
    assert_eq!(scratch.files(), ["bin/ffmpeg", "bin/ffmpeg.c", "in", "secret"]);
}
