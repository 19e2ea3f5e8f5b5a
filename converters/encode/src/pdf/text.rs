//! The invisible text layer: each checked word, stretched over the box in which the page shows it.

use glovebox_common::fonts::sfnt::ASCENT;
use glovebox_media::Word;
use unicode_bidi::ParagraphBidiInfo;

use super::font::{Font, SPACE, WIDTH};

/// In points. Readers drop text that has no size.
const MIN_SIDE: f32 = 0.1;
/// As a share of the font size. Readers go by gaps, not spaces, and join words that are nearer.
const MIN_GAP: f32 = 0.15;

/// The content stream that lays `words` on a page `page_height` points high.
pub(super) fn layer(words: &[Word], page_height: f32, font: &mut Font) -> String {
    // Rendering mode 3 paints nothing.
    let mut content = String::from("BT 3 Tr\n");
    for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.text.is_empty()) {
        let neighbours = &words[at.saturating_sub(1)..words.len().min(at + 2)];
        let codes: Vec<u16> = as_shown(&word.text).chars().map(|character| font.code(character)).collect();
        let hex: String = codes.iter().chain(&[SPACE]).map(|code| format!("{code:04X}")).collect();
        content += &format!("{} <{hex}>Tj\n", placement(word, room(word, neighbours), codes.len(), page_height));
    }
    content + "ET\n"
}

/// A PDF holds characters from left to right, and readers turn Hebrew and Arabic back.
fn as_shown(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ParagraphBidiInfo::new(text, None).reorder_line(0..text.len()) }
}

/// The distance from the start of `word` to that of the neighbour ahead of it on its line.
fn room(word: &Word, neighbours: &[Word]) -> f32 {
    let start = |of: &Word| match word.quarter_turns % 4 {
        0 => of.x,
        1 => of.y,
        2 => -(of.x + of.width),
        _ => -(of.y + of.height),
    };
    let distances = neighbours.iter().filter(|other| other.line == word.line).map(|other| start(other) - start(word));
    distances.filter(|&distance| distance > 0.0).fold(f32::INFINITY, f32::min)
}

/// The size, stretch and matrix with which `count` glyphs fill the word's box, short of `room`.
fn placement(word: &Word, room: f32, count: usize, page_height: f32) -> String {
    let (width, height) = (word.width.max(MIN_SIDE), word.height.max(MIN_SIDE));
    let (left, top) = (word.x, page_height - word.y);
    let (right, bottom) = (left + width, top - height);
    let (length, size) = if word.quarter_turns.is_multiple_of(2) { (width, height) } else { (height, width) };
    let length = (room - MIN_GAP * size).max(length / 2.0).min(length);
    let ascent = size * f32::from(ASCENT) / 1000.0;
    let (turn, x, y) = match word.quarter_turns % 4 {
        0 => ("1 0 0 1", left, top - ascent),
        1 => ("0 -1 1 0", right - ascent, top),
        2 => ("-1 0 0 -1", right, bottom + ascent),
        _ => ("0 1 -1 0", left + ascent, bottom),
    };
    let stretch = 100.0 * length / (count as f32 * size * f32::from(WIDTH) / 1000.0);
    format!("/Text {size:.2} Tf {stretch:.2} Tz {turn} {x:.2} {y:.2} Tm")
}
