//! What a document has besides pixels: words, links and bookmarks. A taken-over decoder can lie
//! here, within these types and their checks.

use serde::{Deserialize, Serialize};

use super::DecodeRequest;
use super::check::{MAX_POINTS, MAX_STRING, ensure};
use crate::{Error, clip};

/// A word and its box, in points from the top left corner of the upright page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Word {
    /// The word, without white space or control characters.
    pub text: String,
    /// The box's left edge.
    pub x: f32,
    /// Its top edge.
    pub y: f32,
    /// Its width.
    pub width: f32,
    /// Its height.
    pub height: f32,
    /// The word's line on the page, in reading order from 0.
    pub line: u32,
    /// Its direction, in clockwise quarter turns from left-to-right: 1 runs down the page.
    pub quarter_turns: u8,
}

/// Ways to get about in a document, for the encoder to write into a PDF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Navigation {}

/// Checks all the [`Navigation`] of one job.
#[derive(Default)]
pub(super) struct NavigationChecker {}

impl NavigationChecker {
    /// Checks the next piece, and leaves in it only what may be passed on.
    pub fn check(&mut self, _: &mut Navigation, request: &DecodeRequest) -> Result<(), Error> {
        ensure(request.documents, "links were not asked for")
    }
}

/// Something in a document that a PDF made from it does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Removed {
    /// Scripts.
    Scripts,
}

/// Leaves only plain text in a word, and says whether a word with a real box remains. Honest files
/// hold odd characters and degenerate matrices too, so neither fails the job.
pub(super) fn clean_word(word: &mut Word) -> bool {
    word.text =
        clip(&word.text, MAX_STRING).chars().filter(|c| !c.is_whitespace() && !crate::text::steers(*c)).collect();
    word.quarter_turns &= 3;
    !word.text.is_empty() && [word.x, word.y, word.width, word.height].iter().all(|v| v.abs() <= MAX_POINTS)
}
