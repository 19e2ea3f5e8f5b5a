//! Runs the real `glovebox` command for the end-to-end tests, and reads what it wrote.
//!
//! A test program includes this with `#[path = "../support/mod.rs"] mod support;`. Outputs are read
//! back by libvips, so that no codec is checked against itself.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod samples;
pub mod signing;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub use image::RgbaImage;
use serde_json::Value;
use tempfile::TempDir;

/// The command, which is also the worker program for tests of the library.
pub const GLOVEBOX: &str = env!("CARGO_BIN_EXE_glovebox");

/// The path of a file under `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)
}

/// The bytes of a file under `tests/fixtures`.
pub fn read_fixture(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap_or_else(|error| panic!("cannot read fixture {name}: {error}"))
}

/// The command with an empty environment, so that the developer's own settings change nothing.
pub fn glovebox() -> Command {
    let mut command = Command::new(GLOVEBOX);
    command.env_clear().stdin(Stdio::null());
    command
}

/// Runs another program, which must succeed, and returns its stdout.
pub fn tool(program: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    let output =
        output.unwrap_or_else(|error| panic!("cannot run {program} (`scripts/setup --tests` installs it): {error}"));
    assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A temporary folder in which the command runs.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a line of shell here, in which `glovebox` is the command under test.
    pub fn shell(&self, line: &str) -> Run {
        let script = format!("glovebox() {{ \"$0\" \"$@\"; }}; set -o pipefail; {line}");
        let mut bash = Command::new("/bin/bash");
        bash.args(["-c", &script, GLOVEBOX]).env_clear().env("PATH", "/usr/bin:/bin");
        Run::of(bash.current_dir(self.path("")))
    }

    /// Writes a file, with the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    /// The names of all files at any depth, hidden ones too, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.0.path()).into_iter().filter_map(Result::ok);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        let mut names: Vec<_> =
            files.map(|file| file.path().strip_prefix(self.0.path()).unwrap().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// The command, set to run in this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = glovebox();
        command.current_dir(self.0.path()).args(args);
        command
    }

    /// Runs the command in this folder.
    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }
}

/// A finished run of the command.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let stderr = String::from_utf8(output.stderr).expect("stderr is UTF-8");
        Self { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Asserts that the exit code is `code`.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stderr, String::from_utf8_lossy(&self.stdout));
        self
    }

    /// Asserts success.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).expect("stdout is UTF-8")
    }

    /// The lines that `--json` printed.
    pub fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
    }

    /// The only line that `--json` printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        let mut lines = self.json_lines();
        assert_eq!(lines.len(), 1, "{}{}", self.stderr, self.text());
        lines.remove(0)
    }
}

/// A successful conversion.
#[derive(Debug)]
pub struct Converted {
    pub bytes: Vec<u8>,
    /// The line that `--json` printed.
    pub report: Value,
}

impl Converted {
    /// The first frame or page.
    pub fn pixels(&self) -> RgbaImage {
        pixels(&self.bytes)
    }

    /// The kind of each warning.
    pub fn warnings(&self) -> Vec<&str> {
        let warnings = self.report["warnings"].as_array().into_iter().flatten();
        warnings.map(|warning| warning["kind"].as_str().unwrap()).collect()
    }
}

/// A failed conversion.
#[derive(Debug)]
pub struct Refusal {
    pub kind: String,
    pub message: String,
}

/// Converts `input` to one file in `format`, with further `flags`.
pub fn try_convert(input: &[u8], format: &str, flags: &[&str]) -> Result<Converted, Refusal> {
    try_convert_with(input, format, |command| command.args(flags))
}

/// Like [`try_convert`], for a test that sets the environment too.
pub fn try_convert_with(
    input: &[u8],
    format: &str,
    adjust: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Converted, Refusal> {
    let scratch = Scratch::new();
    scratch.write("in", input);
    let run = Run::of(adjust(&mut scratch.command(&["convert", "in", "-o", "out", "--format", format, "--json"])));
    let report = run.json();
    if run.code == Some(0) {
        return Ok(Converted { bytes: scratch.read("out"), report });
    }
    assert_eq!(scratch.files(), ["in"], "a failed job left a file");
    let field = |name: &str| report["error"][name].as_str().unwrap().to_owned();
    Err(Refusal { kind: field("kind"), message: field("message") })
}

/// Like [`try_convert`], which must succeed.
#[track_caller]
pub fn convert(input: &[u8], format: &str, flags: &[&str]) -> Converted {
    try_convert(input, format, flags).expect("the file converts")
}

/// Like [`try_convert`] to PNG, which must fail.
#[track_caller]
pub fn refusal(input: &[u8], flags: &[&str]) -> Refusal {
    try_convert(input, "png", flags).map(|converted| converted.report).expect_err("the file is refused")
}

/// What `inspect --json` says of `input`.
#[track_caller]
pub fn inspect(input: &[u8]) -> Value {
    let scratch = Scratch::new();
    scratch.write("in", input);
    scratch.run(&["inspect", "in", "--json"]).ok().json()
}

/// What `text` prints for `input`, with further `flags`.
#[track_caller]
pub fn text(input: &[u8], flags: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("in", input);
    Run::of(scratch.command(&["text", "in"]).args(flags)).ok().text().to_owned()
}

/// The first frame or page of a file in any format.
pub fn pixels(file: &[u8]) -> RgbaImage {
    if file.starts_with(b"\x89PNG") {
        return image::load_from_memory(file).expect("the PNG is sound").into_rgba8();
    }
    read_with_vips(&Scratch::new().write("in", file), "")
}

fn read_with_vips(file: &Path, options: &str) -> RgbaImage {
    let copy = file.with_extension("png");
    tool("vips", ["copy", &format!("{}{options}", file.display()), copy.to_str().unwrap()]);
    pixels(&fs::read(copy).unwrap())
}

/// An animated GIF or WebP, as a viewer plays it.
pub struct Animation {
    pub frames: Vec<RgbaImage>,
    pub delays_ms: Vec<u32>,
    /// How often it plays; 0 is for ever.
    pub plays: u32,
}

pub fn animation(file: &[u8]) -> Animation {
    let scratch = Scratch::new();
    let path = scratch.write("in", file);
    let numbers = |field: &str| -> Vec<u32> {
        let printed = String::from_utf8(tool("vipsheader", ["-f", field, path.to_str().unwrap()])).unwrap();
        printed.split_whitespace().map(|number| number.parse().unwrap()).collect()
    };
    let sheet = read_with_vips(&path, "[n=-1]");
    let count = numbers("n-pages")[0];
    let height = sheet.height() / count;
    let frame = |index| image::imageops::crop_imm(&sheet, 0, index * height, sheet.width(), height).to_image();
    Animation { frames: (0..count).map(frame).collect(), delays_ms: numbers("delay"), plays: numbers("loop")[0] }
}

/// Asserts a pixel's colour. Where `want` is transparent, only alpha counts.
#[track_caller]
pub fn assert_pixel(image: &RgbaImage, [x, y]: [u32; 2], want: [u8; 4], tolerance: u8) {
    let got = image.get_pixel(x, y).0;
    let first = if want[3] == 0 { 3 } else { 0 };
    let close = (first..4).all(|channel| got[channel].abs_diff(want[channel]) <= tolerance);
    assert!(close, "pixel {x},{y} is {got:?}, not {want:?}");
}
