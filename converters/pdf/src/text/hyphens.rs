//! Finds the words that are broken at the end of a line, and whether the hyphen is a part of them.
//!
//! There is no dictionary. The rest of the page is asked first, and then a few rules.

use std::cell::LazyCell;
use std::collections::HashSet;

use glovebox_media::Hyphen;
use hayro::kurbo::Rect;

use super::phrase::Spelled;

/// In font sizes: a wider gap parts the cells of a table, and a longer step down parts paragraphs.
const CELL_GAP: f64 = 2.0;
const MAX_LINE_STEP: f64 = 2.6;
/// English words that mostly take a hyphen after them, unless one of the endings follows.
const FIRST_PARTS: &str =
    "well self non user single half ill cross quasi twenty thirty forty fifty sixty seventy eighty ninety";
const ENDINGS: &str = "ing ings ish less ness ly er ers ed es est way time road roads over word being sense name";
/// English words that mostly take a hyphen before them.
const LAST_PARTS: &str =
    "based defined grained known related specific friendly oriented driven owned party called level scale purpose";
/// After these the hyphen stands for a part that comes later, as in "Ein- und Ausgang".
const CONJUNCTIONS: &str = "und oder bzw sowie och og eller";
/// These also end words, as in "thous-and", so a hyphenated word must follow: "pre- and post-war".
const ENGLISH_CONJUNCTIONS: &str = "and or to";

/// Marks the last word of each line that the next line finishes. The lines all run one way.
pub(super) fn mark(lines: &mut [Vec<Spelled>]) {
    let vocabulary = LazyCell::new(|| lines.iter().flatten().map(|word| bare(&word.text)).collect());
    let found: Vec<_> = lines.windows(2).map(|pair| hyphen(&pair[0], &pair[1], || &*vocabulary)).collect();
    for (line, hyphen) in lines.iter_mut().zip(found) {
        if let Some(last) = line.last_mut() {
            last.hyphen = hyphen;
        }
    }
}

fn hyphen<'v>(line: &[Spelled], next: &[Spelled], vocabulary: impl Fn() -> &'v HashSet<String>) -> Option<Hyphen> {
    let (first, rest) = (line.last()?, next.first()?);
    let stem = first.text.strip_suffix(['-', '\u{2010}', '–'])?;
    let (before, after) = (stem.chars().last()?, rest.text.chars().next()?);
    let is_one_word = before.is_alphanumeric() && after.is_alphanumeric() && first.hidden == rest.hidden;
    if !is_one_word || !carries_on(line, next) {
        return None;
    }
    if before.is_numeric() {
        // Accounts write a minus after an amount, which has decimals or a cell to itself.
        let is_amount = stem.contains(['.', ',']) || last_cell(line).len() == 1;
        return (!is_amount).then_some(Hyphen::Hard);
    }
    let (left, right) = (bare(stem), bare(&rest.text));
    let is_pair = is_in(ENGLISH_CONJUNCTIONS, &right) && next.get(1).is_some_and(|word| word.text.contains('-'));
    if first.text.ends_with('–') || is_pair || is_in(CONJUNCTIONS, &right) {
        return None;
    }
    let is_soft = match [format!("{left}{right}"), format!("{left}-{right}")].map(|word| vocabulary().contains(&word)) {
        [true, false] => true,
        [false, true] => false,
        _ => is_case_unbroken(stem, &rest.text) && !stem.starts_with('-') && !is_compound(&left, &right),
    };
    Some(if is_soft { Hyphen::Soft } else { Hyphen::Hard })
}

/// Whether `next` is the next line of the same text, or the top of the next column.
fn carries_on(line: &[Spelled], next: &[Spelled]) -> bool {
    let around = |words: &[Spelled]| words.iter().map(|word| word.bounds).reduce(|a, b| a.union(b)).unwrap_or_default();
    let first_cell = next.chunk_by(are_in_one_cell).next().unwrap_or_default();
    let (end, start): (Rect, Rect) = (around(last_cell(line)), around(first_cell));
    let size = line[line.len() - 1].bounds.height();
    let is_alike = (next[0].bounds.height() / size - 1.0).abs() < 0.3;
    let is_below = (0.0..MAX_LINE_STEP * size).contains(&(start.y1 - end.y1)) && start.x0 < end.x1 && end.x0 < start.x1;
    let is_next_column = start.y1 < end.y1 && start.x0 > end.x1 && next[0].text.starts_with(char::is_lowercase);
    is_alike && (is_below || is_next_column)
}

fn last_cell(line: &[Spelled]) -> &[Spelled] {
    line.chunk_by(are_in_one_cell).next_back().unwrap_or_default()
}

fn are_in_one_cell(a: &Spelled, b: &Spelled) -> bool {
    (b.bounds.x0 - a.bounds.x1).max(a.bounds.x0 - b.bounds.x1) < CELL_GAP * a.bounds.height()
}

/// Whether the case runs on, as in "mainte-nance" or "MAINTE-NANCE" and not in "non-EU" or "PDF-aware".
fn is_case_unbroken(left: &str, right: &str) -> bool {
    let is_capitals = |part: &str| !part.contains(char::is_lowercase);
    match right.chars().next() {
        Some(first) if first.is_lowercase() => left.ends_with(char::is_lowercase),
        Some(first) if first.is_uppercase() => is_capitals(left) && is_capitals(right),
        _ => false,
    }
}

/// Whether two parts, in small letters, look like words of their own.
fn is_compound(left: &str, right: &str) -> bool {
    // Typesetters break an address, or a word that has a hyphen, only where it has one. Nor do they leave one letter.
    let has_parts = [left, right].iter().any(|part| part.contains(['-', '@', '.', '=', '_']));
    has_parts
        || left.chars().count() == 1
        || is_in(FIRST_PARTS, left) && !is_in(ENDINGS, right)
        || is_in(LAST_PARTS, right) && (left.len() > 3 || left == "so")
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// A word in small letters, without the punctuation around it.
fn bare(word: &str) -> String {
    word.trim_matches(|char: char| !char.is_alphanumeric()).replace('\u{2010}', "-").to_lowercase()
}
