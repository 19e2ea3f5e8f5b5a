//! Flags, variables, exit codes and the built-in manual.

use crate::support::{Run, Scratch, read_fixture, tool};
use crate::{pdf, png, with_pictures};

#[test]
fn each_kind_of_failure_has_its_exit_code_and_a_json_line() {
    let scratch = with_pictures(&["a.png"]);
    scratch.write("page.html", "<!doctype html><title>404</title>");
    scratch.write("cut.png", &png(40, 20)[..60]);
    scratch.write("locked.pdf", read_fixture("cases/pdf_password_missing.pdf"));
    for (arguments, code, kind) in [
        ("page.html", 1, "unsupported"),
        ("a.png --accept jpeg,webp", 1, "unsupported"),
        ("cut.png", 1, "corrupt"),
        ("locked.pdf", 1, "password"),
        ("a.png --quality 101", 2, "usage"),
        ("a.png --colour red", 2, "usage"),
        ("a.png --require moat", 2, "usage"),
        ("a.png --font-dir nowhere", 2, "usage"),
        ("a.png --max-pixels 799", 3, "limit"),
        ("a.png --max-input 10", 3, "limit"),
        ("a.png --max-output 10", 3, "limit"),
        ("a.png --require cgroup", 5, "sandbox"),
        ("absent.png", 6, "io"),
    ] {
        let run = scratch.line(&format!("convert {arguments} -o out.png --json")).exits(code);
        assert_eq!(run.json()["error"]["kind"], kind, "{arguments}");
        assert!(!scratch.path("out.png").exists(), "{arguments}");
    }
}

#[test]
fn every_command_that_starts_workers_can_require_a_layer() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", pdf(1));
    for command in ["convert a.pdf -o b.png", "sanitize a.pdf -o b.pdf", "inspect a.pdf", "text a.pdf"] {
        assert!(scratch.line(&format!("{command} --require cgroup")).exits(5).stderr.contains("--cgroup"));
        scratch.line(&format!("{command} --require seccomp,rlimits")).ok();
    }
}

#[test]
fn limit_error_names_the_file_and_the_flag() {
    let run = with_pictures(&["a.png"]).line("convert a.png -o b.png --max-pixels 100").exits(3);
    assert!(run.stderr.starts_with("glovebox: a.png: limit: ") && run.stderr.contains("--max-pixels"), "{run:?}");
}

#[test]
fn flag_wins_over_its_variable() {
    let scratch = with_pictures(&["a.png"]);
    let run = |flags: &[&str]| {
        Run::of(scratch.command(&["convert", "a.png", "-o", "b.png"]).args(flags).env("GLOVEBOX_MAX_PIXELS", "100"))
    };
    run(&[]).exits(3);
    run(&["--max-pixels", "1k"]).ok();
}

#[test]
fn formats_are_taken_in_any_spelling_and_the_flag_wins_over_the_extension() {
    let scratch = with_pictures(&["a.png"]);
    for (output, flags) in [("b.JPG", ""), ("c.jpeg", ""), ("d.png", " --format JPEG"), ("e", " --format jpg")] {
        scratch.line(&format!("convert a.png -o {output}{flags}")).ok();
        assert!(scratch.read(output).starts_with(b"\xff\xd8\xff"), "{output}");
    }
}

#[test]
fn output_whose_format_cannot_be_written_is_a_usage_error() {
    let scratch = with_pictures(&["a.png"]);
    for output in ["b", "b.docx", "b.tiff", "-"] {
        assert!(scratch.line(&format!("convert a.png -o {output}")).exits(2).stderr.contains("format"), "{output}");
    }
    assert_eq!(scratch.files(), ["a.png"]);
}

#[test]
fn angle_may_be_negative_and_a_later_flag_wins() {
    let scratch = with_pictures(&["a.png"]);
    scratch.line("convert a.png -o b.png --rotate -90 --width 5 --width 10").ok();
    assert_eq!(scratch.size_of("b.png"), (10, 20));
}

#[test]
fn password_file_wins_over_the_variable_and_loses_its_line_end() {
    let scratch = Scratch::new();
    scratch.write("a.pdf", read_fixture("cases/pdf_password_given.pdf"));
    scratch.write("secret", "test-user\r\n");
    let run = |flags: &[&str]| {
        Run::of(scratch.command(&["convert", "a.pdf", "-o", "a.png"]).args(flags).env("GLOVEBOX_PASSWORD", "hunter2"))
    };
    assert!(!run(&[]).exits(1).stderr.contains("hunter2"));
    run(&["--password-file", "secret"]).ok();
    run(&["--password", "test-user"]).exits(2);
}

#[test]
fn inspect_gives_the_same_facts_to_people_and_programs() {
    let scratch = with_pictures(&["a.png"]);
    let run = scratch.line("inspect a.png").ok();
    let words: Vec<_> = run.text().split_whitespace().take(6).collect();
    assert_eq!(words, ["format", "png", "width", "40", "height", "20"]);
    let line = scratch.line("inspect a.png --json").ok().json();
    assert_eq!([&line["input"], &line["format"]], ["a.png", "png"]);
    assert_eq!([&line["width"], &line["height"]], [40, 20]);
}

#[test]
fn examples_in_the_help_work_as_written() {
    let scratch = with_pictures(&["photo.jpg", "photo.heic", "upload", "photos/a.png", "receipt.jpg", "logo.png"]);
    for name in ["report.pdf", "upload.pdf", "uploads/a.pdf", "scan.pdf"] {
        scratch.write(name, pdf(2));
    }
    scratch.write("in.txt", "a line\n");
    scratch.write("cv.docx", br"{\rtf1 A name}");
    scratch.write("clip.mov", include_bytes!("../../../src/helpers/samples/frame.webm"));
    for command in ["", "convert ", "inspect ", "text ", "sanitize "] {
        let help = scratch.line(&format!("{command}--help")).ok();
        let examples: Vec<_> = help.text().lines().filter_map(|line| line.trim().strip_prefix("glovebox ")).collect();
        assert!(examples.len() >= 2, "{command}");
        examples.into_iter().for_each(|example| run_in_shell(&scratch, example));
    }
}

#[test]
fn calls_in_the_migration_guide_work_as_written() {
    let scratch = with_pictures(&["in.png", "photos/a.png"]);
    scratch.write("in.pdf", pdf(3));
    scratch.write("in.docx", br"{\rtf1 A name}");
    scratch.write("password.txt", "unneeded");
    for (name, case) in [
        ("in.jpg", "jpeg_display_p3.jpg"),
        ("in.heic", "heic_irot_and_exif.heic"),
        ("in.gif", "gif_disposal.gif"),
        ("in.tif", "tiff_g4_two_pages.tif"),
    ] {
        scratch.write(name, read_fixture(&format!("cases/{case}")));
    }
    let guide = include_str!("../../../docs/migrating.md");
    let calls: Vec<_> = guide.split('`').filter_map(|code| code.strip_prefix("glovebox ")).collect();
    assert!(calls.len() > 30);
    calls.into_iter().for_each(|call| run_in_shell(&scratch, call));
}

fn run_in_shell(scratch: &Scratch, arguments: &str) {
    let script = format!("cd \"$1\" && \"$0\" {arguments}");
    tool("sh", ["-c", &script, crate::support::GLOVEBOX, scratch.path("").to_str().unwrap()]);
}

#[test]
fn bash_completes_an_option_s_values() {
    let scratch = Scratch::new();
    let script = scratch.write("script", scratch.line("completions bash").ok().stdout);
    let ask = "source \"$0\"; COMP_WORDS=(glovebox convert --fit co); COMP_CWORD=3; \
               _glovebox glovebox co --fit; echo \"${COMPREPLY[@]}\"";
    assert_eq!(tool("bash", ["-c", ask, script.to_str().unwrap()]), b"cover contain\n");
}

#[test]
fn man_pages_cover_each_command_with_its_flags() {
    let scratch = Scratch::new();
    assert!(scratch.line("man").ok().text().contains(".TH glovebox 1"));
    scratch.line("man -o man1").ok();
    let page = String::from_utf8(scratch.read("man1/glovebox-convert.1")).unwrap();
    assert!(page.contains(r"\-\-max\-pixels") && page.contains("Examples"), "{page}");
}

#[test]
fn manual_lists_every_option_and_limit() {
    let manual = include_str!("../../../docs/options.md");
    for setting in glovebox::Options::settings().chain(glovebox::Limits::settings()) {
        assert!(manual.contains(&format!("`--{}", setting.name)), "{}", setting.name);
    }
}
