//! What a taken-over worker can say, and what the host makes of it.

use glovebox::{ErrorKind, Format, Limits, Options, Placeholders, Warning, WarningKind};
use glovebox_protocol::media::{Frame, Layout, Piece};

use crate::actors::*;

fn png() -> Options {
    Options::new(Format::Png)
}

/// Each lie must be a violation for the reason given, and the next job must succeed.
fn refused(lies: Vec<(Options, Vec<Step>, &str)>) {
    let glovebox = glovebox();
    for (options, steps, reason) in lies {
        let error = glovebox.convert(script(&steps), &options).expect_err(reason);
        assert_eq!(error.kind(), ErrorKind::Violation, "{error}");
        assert!(error.message().contains(reason), "expected `{reason}`: {error}");
        let honest = glovebox.convert(script(&whole(&[frame(0, 1)])), &png()).unwrap();
        assert_eq!(honest.output().to_vec().unwrap(), [1; 8]);
    }
}

#[test]
fn rows_must_be_exactly_those_declared() {
    let first = || begin(frame(0, 1));
    let rgb = || begin(Frame { layout: Layout::Rgb, ..frame(0, 1) });
    let grey = |bytes| Step::Send(Piece::GreyRows, bytes);
    refused(vec![
        (png(), vec![first(), rows(12)], "more rows than declared"),
        (png(), vec![first(), rows(8), rows(4)], "more rows than declared"),
        (png(), vec![rows(4)], "more rows than declared"),
        (png(), vec![first(), rows(4)], "fewer rows than declared"),
        (png().pages("1-2"), vec![first(), rows(4), begin(frame(0, 2))], "fewer rows than declared"),
        (png(), vec![first(), rows(5)], "not whole rows"),
        (png(), vec![first(), rows(0)], "not whole rows"),
        (png(), vec![grey(4)], "outside RGB"),
        (png(), vec![first(), grey(4)], "outside RGB"),
        (png(), vec![rgb(), grey(6)], "not whole rows"),
        (png(), vec![rgb(), rows(12), grey(8)], "more rows than declared"),
        (png(), vec![rgb(), grey(4)], "fewer rows than declared"),
        (png(), vec![Step::Send(Piece::Frame(frame(0, 1)), 8)], "outside a frame"),
        (png(), vec![Step::Pull], "asked to be fed"),
    ]);
}

#[test]
fn a_frame_must_fit_the_request_and_the_limits() {
    let like = frame(0, 1);
    let one = |frame| vec![begin(frame)];
    refused(vec![
        (png(), one(Frame { width: 0, ..like }), "empty or over the pixel limit"),
        (png(), one(Frame { width: u32::MAX, height: u32::MAX, ..like }), "over the pixel limit"),
        (png().limits(&Limits::default().max_pixels(7)), one(like), "over the pixel limit"),
        (png().width(3), one(like), "misses its box"),
        (png().cover(4, 3), one(like), "misses its box"),
        (Options::new(Format::Jpeg), one(Frame { layout: Layout::Rgba, ..like }), "has alpha"),
        (png(), one(Frame { points: [f32::NAN, 1.0], ..like }), "no size"),
        (png(), one(animated(1)), "a still has timing"),
    ]);
}

#[test]
fn pages_must_be_those_asked_for_in_order() {
    let two = || png().variant("a", Options::default()).variant("b", Options::default());
    let gif = || Options::new(Format::Gif);
    refused(vec![
        (png(), vec![], "a page is missing"),
        (png().pages("1-2"), whole(&[frame(0, 1)]), "a page is missing"),
        (png().pages("1,5-"), whole(&[frame(0, 1)]), "a page is missing"),
        (two(), whole(&[frame(0, 1)]), "a page is missing"),
        (png(), whole(&[frame(0, 2)]), "out of order"),
        (png(), whole(&[frame(1, 1)]), "out of order"),
        (png(), whole(&[frame(0, 1), frame(0, 2)]), "out of order"),
        (two(), whole(&[frame(1, 1), frame(0, 1)]), "out of order"),
        (png().pages("1,3"), whole(&[frame(0, 1), frame(0, 2)]), "out of order"),
        (png().pages("1"), whole(&[frame(0, 1), frame(0, 2)]), "not asked for"),
        (gif(), whole(&[animated(1), frame(0, 2)]), "does not belong"),
        (gif(), whole(&[animated(1), Frame { width: 5, ..animated(2) }]), "does not belong"),
        (gif().limits(&Limits::default().max_frames(1)), whole(&[animated(1), animated(2)]), "more frames"),
    ]);
}

#[test]
fn words_must_follow_their_page_once() {
    let pdf = || Options::new(Format::Pdf);
    let after_page = |steps: &[Step]| [&whole(&[frame(0, 1)]), steps].concat();
    refused(vec![
        (png(), after_page(&[words(1, vec![])]), "not asked for"),
        (pdf().no_text(true), after_page(&[words(1, vec![])]), "not asked for"),
        (pdf(), vec![words(0, vec![])], "out of order"),
        (pdf(), after_page(&[words(2, vec![])]), "out of order"),
        (pdf(), after_page(&[words(1, vec![]), words(1, vec![])]), "out of order"),
    ]);
}

#[test]
fn an_encoder_must_write_each_file_and_no_other() {
    let page = || whole(&[frame(0, 1)]);
    refused(vec![
        (png().quality(WRONG_OUTPUT), page(), "not due"),
        (png().quality(WRONG_PAGE), page(), "not due"),
        (png().quality(SILENT), page(), "missing or too long"),
        (png().max_bytes(7), page(), "missing or too long"),
        (png().quality(QUITS), page(), "ended early"),
    ]);
}

#[test]
fn a_reply_must_fit_the_request() {
    let replying = |report| [whole(&[frame(0, 1)]), vec![Step::Reply(Box::new(report))]].concat();
    let (mut injected, mut placeholders) = (report(), Placeholders::default());
    placeholders.blurhash = "\"><script>".into();
    injected.placeholders = Some(placeholders);
    refused(vec![
        (png().limits(&Limits::default().accept([Format::Png])), replying(report()), "not accepted"),
        (png().placeholders(true), replying(injected), "placeholder is malformed"),
    ]);
}

#[test]
fn a_decoder_that_was_asked_for_facts_sends_no_pixels() {
    let error = glovebox().inspect(script(&whole(&[frame(0, 1)])), &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Violation);
}

#[test]
fn strings_in_a_reply_are_capped_and_escaped() {
    let (mut report, mut warning) = (report(), Warning::new(WarningKind::Repaired, ""));
    warning.message = "\x1b[2J\n".repeat(1000);
    report.warnings = vec![warning; 500];
    report.facts.copyright = Some("\u{202e}".to_owned() + &"c".repeat(100_000));
    report.facts.captured = Some("2024\r\nSet-Cookie: x".into());

    let seen = glovebox().inspect(script(&[Step::Reply(Box::new(report))]), &Options::default()).unwrap();
    assert_eq!(seen.warnings.len(), 64);
    assert!(seen.warnings[0].message.starts_with(r"\u{1b}[2J\n") && seen.warnings[0].message.len() < 4096);
    assert!(seen.facts.copyright.is_some_and(|text| text.starts_with(r"\u{202e}c") && text.len() < 5000));
    assert_eq!(seen.facts.captured, None);
}

#[test]
fn words_reach_the_caller_as_plain_text() {
    let mut nowhere = word("nowhere", 0);
    nowhere.x = f32::INFINITY;
    let first = vec![word("a\x1b[2J\x0cb", 0), nowhere, word("\u{202e}\n", 0), word("c", 0), word("語", 1)];
    let steps = [words(1, first), words(2, vec![]), words(3, vec![word("end", 0)])];
    let text = glovebox().text(script(&steps), &Options::default()).unwrap();
    assert_eq!(text.plain().unwrap(), "a[2Jb c\n語\n\x0c\x0cend\n");
}

#[test]
fn no_output_is_released_unless_both_workers_end_cleanly() {
    let (glovebox, page) = (glovebox(), whole(&[frame(0, 1)]));
    let failing = script(&[page.clone(), vec![Step::Fail]].concat());
    assert_eq!(glovebox.convert(failing, &png()).unwrap_err().kind(), ErrorKind::Corrupt);
    assert_eq!(glovebox.convert(script(&page), &png().quality(PANICS_LAST)).unwrap_err().kind(), ErrorKind::Crash);
}
