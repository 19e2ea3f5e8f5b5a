//! What a page hides, so that its links and bookmarks do not give that away.

use std::collections::HashSet;

use glovebox_media::Word;
use hayro::kurbo::{Point, Rect};

use super::unicode;

/// The words that are hidden on a page and show nowhere else on it.
#[derive(Default)]
pub(crate) struct Hidden {
    secrets: HashSet<String>,
    /// The middle of each.
    places: Vec<Point>,
}

impl Hidden {
    pub fn among(words: &[Word]) -> Self {
        let mut hidden = Self::default();
        if words.iter().all(|word| !word.hidden) {
            return hidden;
        }
        let shown: HashSet<_> = words.iter().filter(|word| !word.hidden).flat_map(|word| parts(&word.text)).collect();
        for word in words.iter().filter(|word| word.hidden) {
            for secret in parts(&word.text).filter(|part| !shown.contains(part)) {
                hidden.secrets.insert(secret);
                hidden.places.push(Point::new((word.x + word.width / 2.0).into(), (word.y + word.height / 2.0).into()));
            }
        }
        hidden
    }

    pub fn is_in(&self, area: Rect) -> bool {
        self.places.iter().any(|place| area.contains(*place))
    }

    pub fn is_told_by(&self, text: &str) -> bool {
        let is_run_together = |part: &str| part.contains(unicode::is_unspaced);
        parts(text).any(|part| match is_run_together(&part) {
            true => self.secrets.iter().any(|secret| part.contains(secret)),
            false => self.secrets.contains(&part),
        })
    }
}

/// The runs of two or more letters and digits, in small letters.
fn parts(text: &str) -> impl Iterator<Item = String> {
    text.split(|char: char| !char.is_alphanumeric()).filter(|part| part.chars().count() > 1).map(str::to_lowercase)
}
