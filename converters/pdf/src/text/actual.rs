//! Gives glyphs the text that their `ActualText` says they stand for.

use hayro::kurbo::Vec2;

use super::glyphs::{Glyph, Span};
use super::{Purpose, unicode};

/// No glyph stands for more characters than this, a long ligature aside.
const MAX_PER_GLYPH: usize = 4;
const LONGEST_LIGATURE: usize = 20;

/// `spans` are in order and do not overlap.
pub(super) fn apply(mut glyphs: Vec<Glyph>, spans: &[Span], purpose: Purpose) -> Vec<Glyph> {
    glyphs.iter_mut().for_each(|glyph| glyph.hidden |= is_crowded(&glyph.text, 1));
    if spans.is_empty() {
        return glyphs;
    }
    let mut applied = Vec::with_capacity(glyphs.len());
    let mut rest = glyphs.into_iter();
    let mut done = 0;
    for span in spans {
        applied.extend(rest.by_ref().take(span.glyphs.start - done));
        let members: Vec<_> = rest.by_ref().take(span.glyphs.len()).collect();
        match merged(&members, &span.actual, purpose) {
            Some(glyph) => applied.push(glyph),
            None => applied.extend(members),
        }
        done = span.glyphs.end;
    }
    applied.extend(rest);
    applied
}

/// One glyph for the whole span, unless its glyphs' own characters are better.
fn merged(span: &[Glyph], actual: &str, purpose: Purpose) -> Option<Glyph> {
    let (first, last) = (span.first()?, span.last()?);
    let is_blank = span.iter().all(|glyph| glyph.is_space);
    // A soft hyphen or a place to break within a line is drawn as a space that takes no room.
    if is_blank && actual.chars().all(|char| matches!(char, '\u{ad}' | '\u{200b}')) {
        return Some(Glyph { text: "".into(), ..*first });
    }
    // Over several lines, the glyphs' own characters say better where each word is.
    let direction = Vec2::from_angle(f64::from(last.degrees).to_radians());
    let is_one_line = (last.start - first.start).cross(direction).abs() < last.size;
    let are_known = span.iter().all(|glyph| !glyph.text.is_empty());
    // Some tools redact a word by changing its glyphs, and leave the word itself here.
    let speak_for_themselves = are_known && span.iter().all(|glyph| glyph.text.chars().all(is_unmistakable));
    if are_known && !is_one_line || speak_for_themselves && purpose == Purpose::Layer {
        return None;
    }
    let text = unicode::tidy(actual);
    let hidden = is_blank || span.iter().any(|glyph| glyph.hidden) || is_crowded(&text, span.len());
    let reaches_on = is_one_line && (last.end - first.end).dot(last.end - last.start) > 0.0;
    let end = if reaches_on { last.end } else { first.end };
    Some(Glyph { is_space: unicode::is_blank(&text), text, hidden, end, ..*first })
}

/// Whether a glyph that says it is this needs no other text: plain Latin, or a block or a bullet.
fn is_unmistakable(char: char) -> bool {
    char.is_ascii() || matches!(char, '•' | '\u{2580}'..='\u{25ff}')
}

/// Whether so few glyphs cannot be showing all of `text`.
fn is_crowded(text: &str, glyphs: usize) -> bool {
    let most = LONGEST_LIGATURE + MAX_PER_GLYPH * glyphs;
    text.len() > most && text.chars().count() > most
}
