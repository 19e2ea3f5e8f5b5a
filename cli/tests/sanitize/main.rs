//! What `sanitize` keeps, drops and reports, read back by qpdf and Poppler.

#[path = "../pdf/build.rs"]
#[allow(dead_code, reason = "it is shared with the tests of PDF input")]
mod build;
#[path = "../support/mod.rs"]
mod support;

mod combined;
mod hidden;
mod hyphens;
mod navigation;
mod removed;
mod resolution;
mod scans;

use serde_json::Value;
use support::{Run, Scratch, tool};

/// A PDF that glovebox wrote and that has passed `qpdf --check`, and the line that `--json` printed.
struct Clean {
    scratch: Scratch,
    report: Value,
}

#[track_caller]
fn sanitize(input: &[u8], flags: &[&str]) -> Clean {
    Clean::by("sanitize", input, flags)
}

impl Clean {
    #[track_caller]
    fn by(command: &str, input: &[u8], flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        scratch.write("in", input);
        let report = Run::of(scratch.command(&[command, "in", "-o", "out.pdf", "--json"]).args(flags)).ok().json();
        let clean = Self { scratch, report };
        clean.print("qpdf", &["--check"], &[]);
        clean
    }

    fn read(&self, program: &str, before: &[&str], after: &[&str]) -> Vec<u8> {
        tool(program, [before, &[self.scratch.path("out.pdf").to_str().unwrap()], after].concat())
    }

    fn print(&self, program: &str, before: &[&str], after: &[&str]) -> String {
        String::from_utf8_lossy(&self.read(program, before, after)).into_owned()
    }

    /// The words of the text layer, with one space between them.
    fn text(&self) -> String {
        self.print("pdftotext", &["-raw"], &["-"]).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn warnings(&self) -> Vec<&str> {
        warnings(&self.report)
    }

    fn removed(&self) -> Vec<&str> {
        self.report["removed"].as_array().into_iter().flatten().map(|kind| kind.as_str().unwrap()).collect()
    }
}

fn warnings(report: &Value) -> Vec<&str> {
    report["warnings"].as_array().unwrap().iter().map(|warning| warning["kind"].as_str().unwrap()).collect()
}

/// What `text --json` prints.
fn text_json(pdf: &[u8]) -> Value {
    let scratch = Scratch::new();
    scratch.write("in", pdf);
    scratch.run(&["text", "in", "--json"]).ok().json()
}

/// The words of page 1 that `text --json` marks as hidden, or as not, with one space between them.
fn marked(report: &Value, hidden: bool) -> String {
    let words = report["pages"][0]["words"].as_array().unwrap().iter().filter(|word| word["hidden"] == hidden);
    words.map(|word| word["text"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Resources in which `/F` is Helvetica, with further `entries`.
fn resources(entries: &str) -> String {
    build::HELVETICA.replacen("<<", &format!("<< {entries}"), 1)
}

/// Adds an image of grey `samples`.
fn grey_image(pdf: &mut build::Pdf, width: usize, samples: &[u8], entries: &str) -> String {
    let size = format!("/Width {width} /Height {}", samples.len() / width);
    let format = "/ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /FlateDecode";
    pdf.stream(&format!("/Subtype /Image {size} {format} {entries}"), build::deflate(samples))
}
