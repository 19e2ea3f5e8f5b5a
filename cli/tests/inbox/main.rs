//! Office documents, videos and scans, through the real command and the real helpers.

#[path = "../support/mod.rs"]
mod support;

mod made;
mod ocr;
mod office;
mod pages;
mod settings;
mod video;

use serde_json::Value;
use support::Scratch;

/// The line that `--json` prints when `operation` is given `input`, be it a result or an error.
fn json(operation: &str, input: &[u8], flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    scratch.write("in", input);
    scratch.run(&[&[operation, "in", "--json"], flags].concat()).json()
}

#[track_caller]
fn assert_error(line: &Value, kind: &str, words: &str) {
    assert!(line["error"]["kind"] == kind && line["error"]["message"].as_str().unwrap().contains(words), "{line}");
}
