//! Joins glyphs into phrases, which are the stretches of a line between wide gaps, and cuts
//! those into words. All lengths named here are in font sizes.

use compact_str::CompactString;
use glovebox_media::Hyphen;
use hayro::kurbo::{Affine, Rect};
use unicode_normalization::UnicodeNormalization;

use super::glyphs::Glyph;
use super::{Purpose, unicode};

/// How far a glyph's box reaches above and below its baseline.
const ASCENT: f64 = 0.8;
const DESCENT: f64 = 0.2;
/// How far off the baseline an index or an accent may be.
const RISE: f64 = 0.5;
/// A wider gap ends a phrase. The gutter between columns is seldom narrower.
pub(super) const PHRASE_GAP: f64 = 0.8;
/// A wider gap is a space, beyond the phrase's usual spacing of letters.
const WORD_GAP: f64 = 0.1;
/// The same where the size changes, as it does at an index in a formula.
const INDEX_GAP: f64 = 0.025;
/// How far kerning or an accent may step back.
const OVERLAP: f64 = 0.9;
/// A longer word, as in a script without spaces, is cut here.
const MAX_WORD_BYTES: usize = 240;

/// A glyph in a frame in which its line runs left to right.
struct Letter {
    text: CompactString,
    x0: f64,
    x1: f64,
    baseline: f64,
    size: f64,
    /// Whether the file has a space character before it.
    spaced: bool,
    hidden: bool,
}

/// A word in a frame in which its line runs left to right.
pub(super) struct Spelled {
    pub text: String,
    pub bounds: Rect,
    pub hidden: bool,
    pub hyphen: Option<Hyphen>,
}

impl Letter {
    fn bounds(&self) -> Rect {
        Rect::new(self.x0, self.baseline - ASCENT * self.size, self.x1, self.baseline + DESCENT * self.size)
    }

    fn char(&self) -> char {
        self.text.chars().next().unwrap_or(' ')
    }

    /// Whether it is `other` drawn again, for a bold look, an outline or a shadow.
    fn repeats(&self, other: &Self) -> bool {
        let near = (0.1 * self.size).min(0.4 * (self.x1 - self.x0));
        (self.x0 - other.x0).abs() <= near
            && self.text == other.text
            && (self.baseline - other.baseline).abs() < 0.2 * self.size
    }

    /// This letter with `accent` on it, if that is one and lies over it.
    fn accented(&self, accent: &Self) -> Option<CompactString> {
        let mark = unicode::combining(&accent.text)?;
        let is_over = self.char().is_alphabetic() && (self.x0..self.x1).contains(&accent.x0.midpoint(accent.x1));
        is_over.then(|| self.text.replace('ı', "i").chars().chain([mark]).nfc().collect())
    }
}

pub(super) struct Phrase {
    letters: Vec<Letter>,
    pub bounds: Rect,
    /// Those of its largest letter.
    pub baseline: f64,
    pub size: f64,
}

/// The phrases of glyphs that all run one way, in the frame that `to_frame` leads to.
pub(super) fn gather(glyphs: Vec<Glyph>, to_frame: Affine) -> Vec<Phrase> {
    let (mut phrases, mut spaced) = (Vec::<Phrase>::new(), false);
    for Glyph { text, start, end, size, hidden, .. } in glyphs {
        if text.starts_with(' ') && text.trim().is_empty() {
            spaced = true;
            continue;
        }
        let (start, end) = (to_frame * start, to_frame * end);
        let (x0, x1) = (start.x.min(end.x), start.x.max(end.x));
        let letter = Letter { text, x0, x1, baseline: start.y, size, spaced: std::mem::take(&mut spaced), hidden };
        match phrases.last_mut() {
            Some(phrase) if phrase.leads_to(&letter) => phrase.push(letter),
            _ => phrases.push(Phrase::new(letter)),
        }
    }
    rows(phrases).into_iter().flat_map(join).filter(|phrase| phrase.chars().next().is_some()).collect()
}

/// Sorts phrases into rows from the top, and each row from the left.
pub(super) fn rows(mut phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    phrases.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Vec<Phrase>> = Vec::new();
    for phrase in phrases {
        match rows.last_mut() {
            Some(row) if row[0].is_level_with(&phrase) => row.push(phrase),
            _ => rows.push(vec![phrase]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0)));
    rows
}

/// Joins the neighbours in a row that were drawn apart, and drops what was drawn twice.
fn join(row: Vec<Phrase>) -> Vec<Phrase> {
    let mut joined: Vec<Phrase> = Vec::new();
    for mut phrase in row {
        let Some(last) = joined.last_mut() else {
            joined.push(phrase);
            continue;
        };
        last.absorb(&mut phrase.letters);
        match phrase.letters.first() {
            None => {}
            Some(first) if last.leads_to(first) => {
                // A space drawn before a jump says nothing of this place.
                phrase.letters[0].spaced = false;
                phrase.letters.into_iter().for_each(|letter| last.push(letter));
            }
            Some(_) => joined.push(phrase),
        }
    }
    joined
}

impl Phrase {
    fn new(letter: Letter) -> Self {
        Self { bounds: letter.bounds(), baseline: letter.baseline, size: letter.size, letters: vec![letter] }
    }

    pub fn is_level_with(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() <= RISE * self.size.min(other.size)
    }

    pub fn chars(&self) -> impl Iterator<Item = char> {
        self.letters.iter().flat_map(|letter| letter.text.chars())
    }

    /// The index of the letter that `letter` repeats.
    fn twin(&self, letter: &Letter) -> Option<usize> {
        let from = self.letters.partition_point(|known| known.x0 < letter.x0 - letter.size);
        self.letters[from..].iter().take(16).position(|known| letter.repeats(known)).map(|at| from + at)
    }

    /// Takes out of `letters` those that this phrase has already. A letter shows if either copy does.
    fn absorb(&mut self, letters: &mut Vec<Letter>) {
        // A word written over a hidden one has some letters in common with it by chance, and needs them.
        let is_copy = letters.iter().all(|letter| self.twin(letter).is_some());
        letters.retain(|letter| match self.twin(letter).map(|at| &mut self.letters[at]) {
            Some(twin) if is_copy || twin.hidden == letter.hidden => {
                twin.hidden &= letter.hidden;
                false
            }
            _ => true,
        });
    }

    /// Whether `next` carries on from this phrase's end.
    fn leads_to(&self, next: &Letter) -> bool {
        let Some(last) = self.letters.last() else { return false };
        let (size, gap) = (last.size.max(next.size), next.x0 - last.x1);
        // A drop capital is level with a line that it does not begin.
        let is_alike = size < 2.5 * last.size.min(next.size);
        // In a spaced-out heading, the spacing is added on both sides of a space.
        let before = self.letters.iter().rev().nth(1).filter(|_| next.spaced && !last.spaced);
        let widest = PHRASE_GAP + before.map_or(0.0, |before| 2.0 * ((last.x0 - before.x1) / size).max(0.0));
        let is_written_over = last.hidden != next.hidden && gap < -0.25 * size && !next.repeats(last);
        is_alike
            && !is_written_over
            && (next.baseline - last.baseline).abs() <= RISE * size
            && (-OVERLAP..=widest).contains(&(gap / size))
    }

    fn push(&mut self, mut letter: Letter) {
        if let Some(twin) = self.letters.iter_mut().rev().take(4).find(|known| letter.repeats(known)) {
            twin.hidden &= letter.hidden;
            return;
        }
        if let Some(last) = self.letters.last_mut() {
            if let Some(text) = last.accented(&letter) {
                last.text = text;
                return;
            }
            if let Some(text) = letter.accented(last) {
                (letter.text, letter.spaced) = (text, last.spaced);
                self.letters.pop();
            }
        }
        self.bounds = self.bounds.union(letter.bounds());
        if letter.size > self.size {
            (self.baseline, self.size) = (letter.baseline, letter.size);
        }
        self.letters.push(letter);
    }

    /// The gap that is usual between the letters of a word: more than none in a spaced-out heading.
    fn tracking(&self) -> f64 {
        let pairs = self.letters.windows(2).filter(|pair| !pair[1].spaced);
        let mut gaps: Vec<_> = pairs.map(|pair| (pair[1].x0 - pair[0].x1) / pair[0].size).collect();
        let low = gaps.len() / 8;
        let has_spaces = self.letters.iter().skip(1).any(|letter| letter.spaced);
        let usual = if gaps.is_empty() { 0.0 } else { *gaps.select_nth_unstable_by(low, f64::total_cmp).1 };
        // Without real spaces to compare with, wide gaps are those of single letters or digits in a row.
        if usual > 0.0 && (has_spaces || (gaps.len() >= 3 && usual < 0.22)) { usual } else { 0.0 }
    }

    /// Its words and their boxes, in the order in which they are read.
    pub fn words(&self, purpose: Purpose) -> Vec<Spelled> {
        let (tracking, mut right) = (self.tracking(), f64::NEG_INFINITY);
        // `None` is a space.
        let mut line: Vec<Option<&Letter>> = Vec::with_capacity(2 * self.letters.len());
        for (at, letter) in self.letters.iter().enumerate() {
            let last = &self.letters[at.saturating_sub(1)];
            let gap = (letter.x0 - right) / last.size.max(letter.size);
            let is_unspaced = unicode::is_unspaced(last.char()) && unicode::is_unspaced(letter.char());
            // A footnote's mark is no digit of the number before it.
            let is_raised = (letter.baseline - last.baseline).abs() > 0.2 * last.size.max(letter.size);
            let is_mark =
                is_raised && last.char().is_numeric() && letter.char().is_numeric() && letter.size < last.size;
            let least = match (last.size / letter.size - 1.0).abs() > 0.1 {
                _ if is_unspaced => RISE,
                true => INDEX_GAP,
                false => WORD_GAP,
            };
            // Of "Name:" and a blacked out name, the text layer keeps the first.
            let is_in_word = last.char().is_alphanumeric() && letter.char().is_alphanumeric() && !is_unspaced;
            let is_parted = purpose == Purpose::Layer && last.hidden != letter.hidden && !is_in_word;
            if letter.spaced || is_mark || is_parted || gap > tracking + least {
                line.push(None);
            }
            line.push(Some(letter));
            right = right.max(letter.x1);
        }
        unicode::mirror_right_to_left(&mut line, |item| item.map_or(' ', Letter::char));
        let mut words = Vec::new();
        line.split(Option::is_none).for_each(|word| spell(word.iter().flatten().copied(), &mut words));
        words
    }
}

/// Adds the word that `letters` spell, or several where a glyph's own text has spaces.
fn spell<'l>(letters: impl Iterator<Item = &'l Letter>, words: &mut Vec<Spelled>) {
    let mut is_open = false;
    for letter in letters {
        let step = (letter.x1 - letter.x0) / letter.text.chars().count() as f64;
        for (at, char) in (0..).map(f64::from).zip(letter.text.chars()) {
            let bounds = Rect { x0: letter.x0 + at * step, x1: letter.x0 + (at + 1.0) * step, ..letter.bounds() };
            match words.last_mut() {
                _ if char == ' ' => {}
                Some(word) if is_open && word.text.len() < MAX_WORD_BYTES => {
                    word.text.push(char);
                    word.bounds = word.bounds.union(bounds);
                    word.hidden |= letter.hidden;
                }
                _ => words.push(Spelled { text: char.into(), bounds, hidden: letter.hidden, hyphen: None }),
            }
            is_open = char != ' ';
        }
    }
}
