//! The task that reads what Tesseract has written. That is hOCR: XHTML, with each box in a `title`.

use glovebox_common::markup::{self, Step};
use glovebox_media::{Hyphen, READ_OCR, Word};
use glovebox_protocol::Failure;
use glovebox_protocol::codec::Codec;
use glovebox_worker::{Job, Task};

/// Of 100. Below it, a "word" is nearly always a speck or a part of a picture, unless it has several letters and
/// stands in a line of text.
const LEAST_CONFIDENCE: f32 = 15.0;

pub(crate) struct ReadOcr;

impl Task for ReadOcr {
    type Request = [f32; 2];
    type Reply = Vec<Word>;
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        READ_OCR
    }

    fn run(points: [f32; 2], job: &Job) -> Result<Vec<Word>, Failure> {
        let mut words: Vec<Word> = Vec::new();
        let mut are_sure = Vec::new();
        let mut scale = [1.0; 2];
        // The line in hand, and whether a word is.
        let (mut line, mut is_in_word) = (Word::default(), false);
        let mut line_box = [0.0; 4];
        markup::walk(&job.input().into_vec()?, |step| match step {
            Step::Open(_, attributes) => {
                let title = attributes.get("title").unwrap_or_default();
                let Some(bounds @ [_, _, right, bottom]) = property(&title, "bbox") else { return };
                match attributes.get("class").unwrap_or_default().as_str() {
                    "ocr_page" => scale = [points[0] / right, points[1] / bottom],
                    "ocrx_word" => {
                        are_sure.push(property(&title, "x_wconf").is_none_or(|[sure]| sure >= LEAST_CONFIDENCE));
                        words.push(placed(&line, bounds, line_box, scale));
                        is_in_word = true;
                    }
                    "ocr_line" | "ocr_header" | "ocr_caption" | "ocr_textfloat" => {
                        let [anticlockwise] = property(&title, "textangle").unwrap_or([0.0]);
                        line.quarter_turns = (-anticlockwise / 90.0).round().rem_euclid(4.0) as u8;
                        line.line = words.last().map_or(0, |word| word.line + 1);
                        line_box = bounds;
                    }
                    _ => {}
                }
            }
            Step::Text(text) if is_in_word => words.last_mut().into_iter().for_each(|word| word.text.push_str(text)),
            Step::Close("span") => is_in_word = false,
            _ => {}
        })?;
        let mut words = without_specks(words.into_iter().zip(are_sure).collect());
        mark_hyphens(&mut words);
        Ok(words)
    }
}

/// Takes each word with whether Tesseract is sure of it, and numbers the lines that are left.
fn without_specks(words: Vec<(Word, bool)>) -> Vec<Word> {
    let mut kept: Vec<Word> = Vec::new();
    for line in words.chunk_by(|(a, _), (b, _)| a.line == b.line) {
        let number = kept.last().map_or(0, |word| word.line + 1);
        let is_text = 2 * line.iter().filter(|(_, is_sure)| *is_sure).count() > line.len();
        for (word, is_sure) in line {
            if *is_sure || is_text && word.text.chars().filter(|c| c.is_alphanumeric()).count() > 2 {
                let mut word = word.clone();
                word.line = number;
                kept.push(word);
            }
        }
    }
    kept
}

/// The numbers of a property, in a list such as `bbox 1 2 3 4; x_wconf 96`.
fn property<const N: usize>(title: &str, name: &str) -> Option<[f32; N]> {
    let values = title.split(';').find_map(|property| property.trim().strip_prefix(name))?;
    values.split_whitespace().map(|value| value.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// An empty word of `line`. It is as tall as the line, so that all its words share a size and a baseline, unless
/// the line slants.
fn placed(line: &Word, mut bounds: [f32; 4], line_box: [f32; 4], scale: [f32; 2]) -> Word {
    let across = usize::from(line.quarter_turns.is_multiple_of(2));
    let thickness = |edges: [f32; 4]| edges[across + 2] - edges[across];
    if thickness(line_box) <= 2.5 * thickness(bounds) {
        (bounds[across], bounds[across + 2]) = (line_box[across], line_box[across + 2]);
    }
    let [left, top, right, bottom] = bounds;
    let mut word = line.clone();
    (word.x, word.width) = (left * scale[0], (right - left) * scale[0]);
    (word.y, word.height) = (top * scale[1], (bottom - top) * scale[1]);
    word
}

/// A hyphen between lower-case letters, at the end of a line, only breaks its word.
fn mark_hyphens(words: &mut [Word]) {
    for index in 1..words.len() {
        let [first, rest] = &mut words[index - 1..=index] else { continue };
        let is_broken = first.text.strip_suffix('-').is_some_and(|start| start.ends_with(char::is_lowercase));
        if is_broken && first.line != rest.line && rest.text.starts_with(char::is_lowercase) {
            first.hyphen = Some(Hyphen::Soft);
        }
    }
}
