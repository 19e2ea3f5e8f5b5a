//! Limits on time, memory and files, and the settings that give them.

use std::process::Command;

use crate::support::{GLOVEBOX, Run, Scratch, read_fixture, try_convert};
use crate::{pdf, png, with_pictures};

#[test]
fn blank_pages_save_no_time_for_a_slow_one() {
    let slow = read_fixture("reports/pdf_blank_pages_then_slow.pdf");
    let refusal = try_convert(&slow, "pdf", &["--timeout", "2s", "--dpi", "20"]).unwrap_err();
    assert_eq!(refusal.kind, "limit");
    assert!(refusal.message.contains("limit of 2s (raise it with --timeout)"), "{}", refusal.message);
    let refusal = try_convert(&slow, "pdf", &["--max-job-time", "1s", "--dpi", "20"]).unwrap_err();
    assert!(refusal.message.contains("limit of 1s (raise it with --max-job-time)"), "{}", refusal.message);
}

#[test]
fn a_thousand_pages_pass_under_the_defaults() {
    let scratch = Scratch::new();
    scratch.write("in.pdf", pdf(1000));
    assert_eq!(scratch.line("sanitize in.pdf -o out.pdf --json").ok().json()["outputs"][0]["frames"], 1000);
}

#[test]
fn an_output_that_cannot_fit_in_memory_is_refused_before_its_pixels_are_read() {
    // Had they been read, the file would be `corrupt`.
    let whole = png(2000, 1500);
    let half = &whole[..whole.len() / 2];
    for (format, flags) in [("webp", &["--lossless"][..]), ("webp", &[]), ("avif", &[]), ("gif", &[])] {
        let refusal = try_convert(half, format, &[flags, &["--max-memory", "12MiB"]].concat()).unwrap_err();
        assert_eq!(refusal.kind, "limit", "{format}: {}", refusal.message);
        assert!(
            refusal.message.contains("2000x1500") && refusal.message.contains("--max-memory"),
            "{}",
            refusal.message
        );
    }
}

#[test]
fn a_limit_on_file_size_is_an_io_error_and_leaves_no_file() {
    let scratch = Scratch::new();
    scratch.write("in.jpg", read_fixture("library/photo.jpg"));
    scratch.write("old.png", "old");
    for output in ["new.png", "old.png"] {
        let mut command = Command::new("prlimit");
        command.current_dir(scratch.path("")).args([
            "--fsize=512",
            GLOVEBOX,
            "convert",
            "in.jpg",
            "--json",
            "-o",
            output,
        ]);
        assert_eq!(Run::of(&mut command).exits(6).json()["error"]["kind"], "io");
    }
    assert_eq!((scratch.files(), scratch.read("old.png")), (vec!["in.jpg".into(), "old.png".into()], b"old".into()));
}

#[test]
fn a_file_that_replaces_another_is_synced_first() {
    let scratch = with_pictures(&["in.png", "out.png"]);
    let mut command = Command::new("strace");
    command.current_dir(scratch.path("")).args(["-o", "trace", "-e", "trace=fsync,fdatasync,/^rename"]);
    Run::of(command.args([GLOVEBOX, "convert", "in.png", "-o", "out.png"])).ok();
    let trace = String::from_utf8(scratch.read("trace")).unwrap();
    assert!(trace.find("sync(").is_some_and(|sync| Some(sync) < trace.find("rename")), "{trace}");
}

#[test]
fn every_command_honours_the_files_limits_and_sandbox_settings() {
    let scratch = Scratch::new();
    scratch.write("in.pdf", pdf(1));
    let with_file = |toml: &str, line: &str| {
        scratch.write("glovebox.toml", toml);
        Run::of(scratch.command(&line.split(' ').collect::<Vec<_>>()).env("GLOVEBOX_CONFIG", "glovebox.toml"))
    };
    let commands = ["convert in.pdf -o out.png", "sanitize in.pdf -o out.pdf", "inspect in.pdf", "text in.pdf"];
    for line in commands {
        // The rest of a service's file is not for them.
        let only_png = "accept = ['png']\nlisten = '0.0.0.0:1'\ntoken = 'secret'";
        assert!(with_file(only_png, line).exits(1).stderr.contains("unsupported"));
        with_file(only_png, &format!("{line} --accept pdf")).ok();
        assert!(with_file("acept = ['png']", line).exits(2).stderr.contains("acept"));
        with_file("require = ['cgroup']", line).exits(5);
    }
    with_file("require = ['cgroup']\ntimeout = '5s'", "doctor").exits(5);
    scratch.write("other.toml", "max-input = 10");
    with_file("", "inspect in.pdf --config other.toml").exits(3);
}

#[test]
fn json_spells_out_what_could_steer_a_terminal() {
    let name = "a\u{9b}2J\u{202e}gnp.png";
    let run = with_pictures(&[name]).run(&["inspect", "--json", name]).ok();
    assert!(run.text().is_ascii(), "{}", run.text().escape_default());
    assert_eq!(run.json()["input"], name);
}
