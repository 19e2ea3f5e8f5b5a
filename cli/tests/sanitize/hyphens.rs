//! A word that is broken at the end of a line is whole in plain text and in the text layer.

use crate::build::{HELVETICA, one_page, say};
use crate::support::{self, read_fixture};
use crate::{sanitize, text_json};

fn lines(lines: &[&str]) -> Vec<u8> {
    one_page(HELVETICA, &(0..).zip(lines).map(|(row, line)| say(10, 80 - 12 * row, 10, line)).collect::<String>())
}

#[test]
fn a_broken_word_is_joined_and_json_keeps_both_boxes() {
    let pdf = read_fixture("reports/pdf_hyphenated.pdf");
    assert_eq!(support::text(&pdf, &[]), "The tenant pays for the maintenance\nof the garden.\n");
    assert_eq!(sanitize(&pdf, &[]).text(), "The tenant pays for the maintenance of the garden.");
    let words = &text_json(&pdf)["pages"][0]["words"];
    assert_eq!([&words[5]["text"], &words[5]["hyphen"], &words[6]["text"]], ["mainte-", "soft", "nance"]);
}

#[test]
fn a_hyphen_that_belongs_to_the_word_stays() {
    let cases = [
        ("it is well-", "known here", "it is well-known\nhere\n"),
        ("a rule-", "based plan", "a rule-based\nplan\n"),
        ("a state-of-", "the-art plan", "a state-of-the-art\nplan\n"),
        ("give --error-", "exitcode too", "give --error-exitcode\ntoo\n"),
        ("by e-", "mail only", "by e-mail\nonly\n"),
        ("the Anglo-", "Saxon way", "the Anglo-Saxon\nway\n"),
        ("from 1990-", "1995 on", "from 1990-1995\non\n"),
        ("with COVID-", "19 about", "with COVID-19\nabout\n"),
        ("to co-operate and co-", "operate again", "to co-operate and co-operate\nagain\n"),
        ("not self-", "ish at all", "not selfish\nat all\n"),
        ("NO MAINTE-", "NANCE DUE", "NO MAINTENANCE\nDUE\n"),
        ("a thous-", "and more", "a thousand\nmore\n"),
    ];
    for (first, second, want) in cases {
        assert_eq!(support::text(&lines(&[first, second]), &[]), want);
    }
}

#[test]
fn a_dash_that_breaks_no_word_joins_nothing() {
    let cases =
        [["wait -", "then go"], ["both pre-", "and post-war"], ["Ein-", "und Ausgang"], ["Rebate 10.00-", "20 bolts"]];
    for case in cases {
        assert_eq!(support::text(&lines(&case), &[]), case.join("\n") + "\n");
    }
    let far = one_page(HELVETICA, &(say(10, 80, 10, "the mainte-") + &say(10, 10, 10, "page one")));
    assert_eq!(support::text(&far, &[]), "the mainte-\npage one\n");
}

#[test]
fn a_soft_hyphen_within_a_line_is_nothing() {
    let content =
        "BT /F 10 Tf 10 50 Td (extra) Tj /Span << /ActualText <feff00ad> >> BDC [( ) 278] TJ EMC (ordinary) Tj ET";
    let pdf = one_page(HELVETICA, content);
    assert_eq!([support::text(&pdf, &[]).trim(), &sanitize(&pdf, &[]).text()], ["extraordinary"; 2]);
}

#[test]
fn a_hidden_half_is_not_joined_to_one_that_shows() {
    let content = say(10, 80, 10, "the marma-") + &say(10, 68, 10, "lade jar") + "8 65 22 12 re f";
    assert_eq!(sanitize(&one_page(HELVETICA, &content), &[]).text(), "the marma- jar");
}
