//! Whatever a worker prints becomes a few short lines that can do nothing in a log.

use glovebox_protocol::control::Severity::{self, Error, Info, Warn};
use glovebox_protocol::monitor::{Journal, MAX_LINE, MAX_LINES};

fn logged(bytes: &[u8], step: usize) -> Vec<(Severity, String)> {
    let mut lines = Vec::new();
    let mut log = |severity, line: &str| lines.push((severity, line.to_owned()));
    let mut journal = Journal::default();
    bytes.chunks(step).for_each(|chunk| journal.take(chunk, &mut log));
    journal.end_line(log);
    lines
}

#[test]
fn lines_are_escaped_however_they_are_cut_up() {
    let printed = b"\xc3\xa9\x1b[2J\r\n\nERROR \xff\xe2\x80\xae\nopen";
    let lines = [(Info, r"é\u{1b}[2J\r"), (Error, "\u{fffd}\\u{202e}"), (Info, "open")];
    for step in 1..=printed.len() {
        assert_eq!(logged(printed, step), lines.map(|(severity, line)| (severity, line.to_owned())));
    }
}

#[test]
fn lines_are_capped_in_length_and_number() {
    assert_eq!(logged(&[b'x'; 3 * MAX_LINE], 100), [(Info, "x".repeat(MAX_LINE))]);
    assert_eq!(logged(&b"x\n".repeat(MAX_LINES), 100), vec![(Info, "x".into()); MAX_LINES]);
    for step in [1, usize::MAX] {
        let flood = logged(&b"x\n".repeat(3 * MAX_LINES), step);
        assert!(matches!(&flood[MAX_LINES..], [(Warn, notice)] if notice.contains("the rest is dropped")));
    }
}
