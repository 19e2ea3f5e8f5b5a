//! What a taken-over worker can say, and what the host makes of it.

use glovebox::{ErrorKind, Format, Glovebox, Limits, Options, Placeholders, Warning, WarningKind};
use glovebox_media::{Bookmark, Destination, Frame, Layout, Link, Navigation, Piece, Placement};

use crate::actors::*;

fn png() -> Options {
    Options::new(Format::Png)
}

fn decoders_layout(glovebox: &Glovebox) -> String {
    glovebox.convert(script(&[Step::TellLayout]), &png()).unwrap_err().to_string()
}

fn encoders_layout(glovebox: &Glovebox) -> String {
    glovebox.convert(script(&whole(&[frame(0, 1)])), &png().quality(TELLS_LAYOUT)).unwrap_err().to_string()
}

fn refused(lies: Vec<(Options, Vec<Step>, &str)>) {
    refused_of(decoders_layout, lies);
}

/// Each lie must be a violation for the reason given, it must retire the liar's address layout, and
/// the next job must succeed.
fn refused_of(liars_layout: fn(&Glovebox) -> String, lies: Vec<(Options, Vec<Step>, &str)>) {
    let glovebox = glovebox();
    for (options, steps, reason) in lies {
        let layout = liars_layout(&glovebox);
        assert_eq!(liars_layout(&glovebox), layout, "an ordinary failure retires nothing");
        let error = glovebox.convert(script(&steps), &options).expect_err(reason);
        assert_eq!(error.kind(), ErrorKind::Violation, "{error}");
        assert!(error.message().contains(reason), "expected `{reason}`: {error}");
        assert_ne!(liars_layout(&glovebox), layout, "{error}");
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
        (png(), one(Frame { format: Format::Pdf, ..like }), "a format that was not asked for"),
        (png(), one(Frame { dpi: Some(f32::NAN), ..like }), "resolution is out of range"),
        (Options::new(Format::Webp), one(Frame { width: 16_384, ..like }), "too large for its format"),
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
    refused(vec![
        (png(), after_page(&[words(1, vec![])]), "not asked for"),
        (pdf().no_text(true), after_page(&[words(1, vec![])]), "not asked for"),
        (pdf(), vec![words(0, vec![])], "out of order"),
        (pdf(), after_page(&[words(2, vec![])]), "out of order"),
        (pdf(), after_page(&[words(1, vec![]), words(1, vec![])]), "out of order"),
    ]);
}

const WHOLE_PAGE: Placement =
    Placement { shown: [[0.0, 4.0], [0.0, 2.0]], lands: [[0.0, 1.0]; 2], transposed: false, only_trimmed: false };

fn links(placements: Vec<Placement>, links: Vec<Link>) -> Step {
    Step::Send(Piece::Navigation(Navigation::Page { placements, links }), 0)
}

fn link(to: Destination) -> Link {
    Link { area: [0.0, 0.0, 1.0, 1.0], to }
}

fn bookmarks(title: &str, depths: impl IntoIterator<Item = u8>) -> Step {
    let bookmark = |depth| Bookmark { title: title.to_owned(), depth, open: false, to: None };
    Step::Send(Piece::Navigation(Navigation::Bookmarks(depths.into_iter().map(bookmark).collect())), 0)
}

fn after_page(steps: &[Step]) -> Vec<Step> {
    [&whole(&[frame(0, 1)]), steps].concat()
}

#[test]
fn links_and_bookmarks_must_be_asked_for_bounded_and_in_place() {
    let pdf = || Options::new(Format::Pdf);
    let one = |link| after_page(&[links(vec![WHOLE_PAGE], vec![link])]);
    let placed = |placement| after_page(&[links(vec![placement], vec![])]);
    let to_page = |page, at| link(Destination::Page { page, at });
    let many = || links(vec![WHOLE_PAGE], vec![to_page(1, None); 60_000]);
    refused(vec![
        (png(), one(to_page(1, None)), "not asked for"),
        (pdf(), vec![links(vec![WHOLE_PAGE], vec![])], "out of order"),
        (pdf(), after_page(&vec![links(vec![WHOLE_PAGE], vec![]); 2]), "out of order"),
        (pdf(), vec![begin(frame(0, 1)), bookmarks("a", [0])], "fewer rows than declared"),
        (pdf(), after_page(&[links(vec![], vec![])]), "placed nowhere"),
        (pdf(), placed(Placement { shown: [[1.0, 1.0]; 2], ..WHOLE_PAGE }), "placed nowhere"),
        (pdf(), placed(Placement { lands: [[0.0, f32::NAN]; 2], ..WHOLE_PAGE }), "placed nowhere"),
        (pdf(), one(Link { area: [f32::INFINITY; 4], ..to_page(1, None) }), "placed nowhere"),
        (pdf(), one(to_page(0, None)), "leads nowhere"),
        (pdf(), one(to_page(1, Some([0.0, f32::NAN]))), "leads nowhere"),
        (pdf(), after_page(&[bookmarks("a", [1])]), "too deeply"),
        (pdf(), after_page(&[bookmarks("a", [0, 2])]), "too deeply"),
        (pdf(), after_page(&[bookmarks("a", 0..=32)]), "too deeply"),
        (pdf(), after_page(&[bookmarks("a", [0]), bookmarks("a", [0])]), "twice"),
        (pdf(), after_page(&[bookmarks(&"a".repeat(1000), [0; 5000])]), "too many"),
        (pdf(), [after_page(&[many()]), whole(&[frame(0, 2)]), vec![many()]].concat(), "too many"),
    ]);
}

#[test]
fn an_address_must_be_asked_for_and_be_web_or_mail() {
    let to = |address: &str| after_page(&[links(vec![WHOLE_PAGE], vec![link(Destination::Address(address.into()))])]);
    refused(vec![(Options::new(Format::Pdf), to("https://example.org/"), "not asked for")]);
    let long = format!("https://example.org/{}", "a".repeat(5000));
    let addresses = [
        "javascript:alert(1)//https://",
        "file:///etc/passwd",
        " https://example.org/",
        "https://example.org/\n",
        "http:\\\\example.org",
        "mailto:a@example.org?subject=a&attach=/etc/passwd",
        "example.org",
        &long,
    ];
    let keeping = || Options::new(Format::Pdf).keep_links(true);
    refused(addresses.map(|address| (keeping(), to(address), "not http, https or mailto")).into());
}

#[test]
fn an_encoder_gets_no_hidden_word_and_only_plain_titles() {
    let mut secret = word("secret", 0);
    secret.hidden = true;
    let steps = after_page(&[words(1, vec![word("shown", 0), secret]), bookmarks("a\u{202e}\x1b\nb", [0])]);
    let told = glovebox().convert(script(&steps), &Options::new(Format::Pdf).quality(TELLS)).unwrap();
    let told = String::from_utf8(told.output().to_vec().unwrap()).unwrap();
    assert!(told.contains("shown") && !told.contains("secret") && told.contains("title: \"ab\""), "{told}");
}

#[test]
fn an_encoder_must_write_each_file_and_no_other() {
    let page = || whole(&[frame(0, 1)]);
    refused_of(
        encoders_layout,
        vec![
            (png().quality(WRONG_OUTPUT), page(), "not due"),
            (png().quality(WRONG_PAGE), page(), "not due"),
            (png().quality(SILENT), page(), "missing or too long"),
            (png().max_bytes(7), page(), "missing or too long"),
            (png().quality(QUITS), page(), "ended early"),
        ],
    );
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
    let glovebox = glovebox();
    let layout = decoders_layout(&glovebox);
    let error = glovebox.inspect(script(&whole(&[frame(0, 1)])), &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Violation);
    assert_ne!(decoders_layout(&glovebox), layout);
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

#[test]
fn passages_come_only_for_text_and_in_order() {
    let passage = |page, text: &str| Step::Send(Piece::Passage { page, text: text.into() }, 0);
    refused(vec![(Options::new(Format::Pdf), vec![passage(1, "a")], "text was not asked for")]);
    let glovebox = glovebox();
    let text = |steps: &[Step]| glovebox.text(script(steps), &Options::default());
    let long = "a".repeat(glovebox_media::MAX_PASSAGE + 1);
    for (steps, reason) in [
        (vec![passage(2, "a")], "out of order"),
        (vec![passage(1, "a"), passage(2, "b"), passage(1, "c")], "out of order"),
        (vec![passage(1, &long)], "too long"),
    ] {
        let error = text(&steps).unwrap_err();
        assert!(error.kind() == ErrorKind::Violation && error.message().contains(reason), "{error}");
    }
    let read = text(&[passage(1, "a\x1b[2J\t"), passage(1, "b\u{202e}\x0c\n"), passage(2, "c\n")]).unwrap();
    assert_eq!(read.plain().unwrap(), "a[2J\tb\n\x0cc\n");
}

#[test]
fn decoder_cannot_turn_a_helper_on_or_name_a_format_that_is_not_accepted() {
    let mut report = report();
    report.facts.format = Format::Docx;
    let asks = || vec![Step::Reply(report.clone().into())];
    assert_eq!(glovebox().convert(script(&asks()), &png()).unwrap_err().kind(), ErrorKind::Unsupported);
    refused(vec![(png().limits(&Limits::default().accept([Format::Pdf])), asks(), "not accepted")]);
}

#[test]
fn copyright_comes_first_once_and_on_request_and_only_the_host_changes_input() {
    let notice = || Step::Send(Piece::Copyright("Ann".into()), 0);
    let keeping = || png().keep(glovebox::Keep::Copyright);
    refused(vec![
        (png(), vec![notice()], "not asked for"),
        (keeping(), vec![notice(), notice()], "out of order"),
        (keeping(), after_page(&[notice()]), "out of order"),
        (Options::new(Format::Pdf), after_page(&[Step::Send(Piece::NextInput, 0)]), "another input"),
    ]);
}
