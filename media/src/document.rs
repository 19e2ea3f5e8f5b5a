//! What a document has besides pixels: words, links and bookmarks. A taken-over decoder can lie
//! here, within these types and their checks.
//!
//! All places are in points from the top left corner of the upright page of the input.

use glovebox_protocol::{Error, clip, steers};
use serde::{Deserialize, Serialize};

use crate::DecodeRequest;
use crate::check::{MAX_POINTS, MAX_STRING, ensure};

/// The deepest level of bookmarks, counted from 0.
pub const MAX_BOOKMARK_DEPTH: u8 = 31;
/// The longest title of a bookmark, in bytes.
pub const MAX_TITLE_BYTES: usize = 1024;
const MAX_ADDRESS_BYTES: usize = 4096;
/// The links and bookmarks of one job, and the bytes of their titles and addresses. Together they fit in one piece.
const MAX_ITEMS: usize = 100_000;
const MAX_TEXT_BYTES: usize = 4 << 20;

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
    /// Whether some or all of it cannot be seen on the page.
    #[serde(default)]
    pub hidden: bool,
    /// Present if it ends a line with a hyphen, and the next word is the rest of it.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(inline))]
    pub hyphen: Option<Hyphen>,
}

/// A hyphen at the end of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hyphen {
    /// It is there only to break the word, as in `mainte-nance`.
    Soft,
    /// It is a part of the word, as in `well-known`.
    Hard,
}

/// The same words with each hyphenated one made whole, in the place of its first part.
pub fn join_hyphenated(words: &[Word]) -> Vec<Word> {
    let mut joined: Vec<Word> = Vec::with_capacity(words.len());
    for word in words {
        match joined.last_mut() {
            Some(first) if first.hyphen.is_some() => {
                if first.hyphen == Some(Hyphen::Soft) {
                    first.text.pop();
                }
                first.text.push_str(&word.text);
                first.hyphen = word.hyphen;
            }
            _ => joined.push(word.clone()),
        }
    }
    joined
}

/// Leaves only plain text in a word, and says whether it may be passed on. Honest files hold odd
/// characters and degenerate matrices too, so neither fails the job.
pub(super) fn clean_word(word: &mut Word, request: &DecodeRequest) -> bool {
    word.text = clip(&word.text, MAX_STRING).chars().filter(|c| !c.is_whitespace() && !steers(*c)).collect();
    word.quarter_turns &= 3;
    let would_leak = word.hidden && request.documents;
    !would_leak && !word.text.is_empty() && are_points(&[word.x, word.y, word.width, word.height])
}

/// Ways to get about in a document, for the encoder to write into a PDF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Navigation {
    /// About the page whose frames came last. It comes before that page's words.
    Page {
        /// One for each of the request's targets.
        placements: Vec<Placement>,
        /// The links on it.
        links: Vec<Link>,
    },
    /// All the bookmarks, each followed by those under it.
    Bookmarks(Vec<Bookmark>),
}

/// How a page was cropped, turned and padded for one output. Words and links must follow it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// The part of the page that shows: from left to right, and from top to bottom.
    pub shown: [[f32; 2]; 2],
    /// Where each of those four edges lands, as a fraction of the output's side.
    pub lands: [[f32; 2]; 2],
    /// Whether the page's width runs along the output's height.
    pub transposed: bool,
    /// Whether only blank borders were cut, so that a word whose box sticks out has lost no ink.
    pub only_trimmed: bool,
}

/// A part of a page that can be clicked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// Its left, top, right and bottom edges.
    pub area: [f32; 4],
    /// Where it leads.
    pub to: Destination,
}

/// An entry in the table of contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// One line of plain text.
    pub title: String,
    /// 0 at the top, and at most one more than that of the bookmark before.
    pub depth: u8,
    /// Whether those under it show at first.
    pub open: bool,
    /// `None` for a mere heading.
    pub to: Option<Destination>,
}

/// Where a link or a bookmark leads. There is no other kind of action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Destination {
    /// A page of the input. The encoder leaves out a link to one that it was not given.
    Page {
        /// Counted from 1.
        page: u32,
        /// The point to bring into view, or `None` for the whole page.
        at: Option<[f32; 2]>,
    },
    /// An address for which [`is_safe_address`] holds.
    Address(String),
}

impl Destination {
    /// The bytes of text that it holds.
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::Page { .. } => 0,
            Self::Address(address) => address.len(),
        }
    }

    fn check(&self, request: &DecodeRequest) -> Result<(), Error> {
        match self {
            Self::Page { page, at } => ensure(*page > 0 && at.is_none_or(|at| are_points(&at)), "a link leads nowhere"),
            Self::Address(address) => {
                ensure(request.keep_links, "links to addresses were not asked for")?;
                ensure(is_safe_address(address), "a link's address is not http, https or mailto")
            }
        }
    }
}

/// Whether this is an http, https or mailto address in printable ASCII.
pub fn is_safe_address(address: &str) -> bool {
    if address.len() > MAX_ADDRESS_BYTES || !address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
        return false;
    }
    match address.to_ascii_lowercase().split_once(':') {
        Some(("http" | "https", rest)) => rest.strip_prefix("//").is_some_and(|host| !host.is_empty()),
        // Some mail programs attach a local file that a further field names.
        Some(("mailto", rest)) => {
            let is_plain = |field: &str| ["subject=", "body=", "cc=", "bcc="].iter().any(|key| field.starts_with(key));
            rest.split_once('?').is_none_or(|(_, fields)| fields.split('&').all(is_plain))
        }
        _ => false,
    }
}

/// Counts the links and bookmarks of one job. An honest decoder stops where the host would refuse.
#[derive(Default)]
pub struct Allowance {
    items: usize,
    text_bytes: usize,
}

impl Allowance {
    /// Counts one more, with this much text, and says whether there was room for it.
    pub fn take(&mut self, text_bytes: usize) -> bool {
        self.items = self.items.saturating_add(1);
        self.text_bytes = self.text_bytes.saturating_add(text_bytes);
        self.items <= MAX_ITEMS && self.text_bytes <= MAX_TEXT_BYTES
    }
}

/// Checks all the [`Navigation`] of one job.
#[derive(Default)]
pub(super) struct NavigationChecker {
    allowance: Allowance,
    /// The last page whose links have come.
    page: u32,
    has_bookmarks: bool,
}

impl NavigationChecker {
    /// Checks a piece that follows the frames of `page`, and leaves only plain text in it.
    pub fn check(&mut self, navigation: &mut Navigation, page: u32, request: &DecodeRequest) -> Result<(), Error> {
        ensure(request.documents, "links were not asked for")?;
        match navigation {
            Navigation::Page { placements, links } => {
                ensure(page > self.page, "links came out of order")?;
                self.page = page;
                let are_sound = placements.len() == request.targets.len() && placements.iter().all(is_placement);
                ensure(are_sound, "a page is placed nowhere")?;
                links.iter().try_for_each(|link| self.link(link, request))
            }
            Navigation::Bookmarks(bookmarks) => {
                ensure(!self.has_bookmarks, "bookmarks came twice")?;
                self.has_bookmarks = true;
                let mut deepest = 0;
                for bookmark in bookmarks {
                    ensure(bookmark.depth <= deepest, "a bookmark is nested too deeply")?;
                    deepest = MAX_BOOKMARK_DEPTH.min(bookmark.depth + 1);
                    self.bookmark(bookmark, request)?;
                }
                Ok(())
            }
        }
    }

    fn link(&mut self, link: &Link, request: &DecodeRequest) -> Result<(), Error> {
        ensure(self.allowance.take(link.to.text_bytes()), "there are too many links and bookmarks")?;
        ensure(are_points(&link.area), "a link is placed nowhere")?;
        link.to.check(request)
    }

    fn bookmark(&mut self, bookmark: &mut Bookmark, request: &DecodeRequest) -> Result<(), Error> {
        bookmark.title = clip(&bookmark.title, MAX_TITLE_BYTES).chars().filter(|c| !steers(*c)).collect();
        let text_bytes = bookmark.title.len() + bookmark.to.as_ref().map_or(0, Destination::text_bytes);
        ensure(self.allowance.take(text_bytes), "there are too many links and bookmarks")?;
        bookmark.to.iter().try_for_each(|to| to.check(request))
    }
}

fn is_placement(Placement { shown, lands, .. }: &Placement) -> bool {
    let has_area = shown.iter().all(|[from, to]| from < to) && are_points(shown.as_flattened());
    has_area && lands.as_flattened().iter().all(|fraction| (0.0..=1.0).contains(fraction))
}

fn are_points(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() <= MAX_POINTS)
}

/// Something in a document that a PDF made from it does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Removed {
    /// Scripts.
    Scripts,
    /// Actions that run on opening, start a program, open another file or send a form.
    Actions,
    /// Embedded files, such as the documents of a portfolio.
    Attachments,
    /// Form fields. What they show is in the picture.
    Forms,
    /// Some or all of the links.
    Links,
    /// Some or all of the bookmarks.
    Bookmarks,
    /// Digital signatures. Their seals are in the picture, and prove nothing.
    Signatures,
    /// Encryption, and with it passwords and permissions.
    Encryption,
    /// Sound, video, Flash or 3D.
    Media,
    /// The notes behind annotations. Their marks are in the picture.
    Comments,
    /// Layers. Those that were on are in the picture.
    Layers,
    /// The tags that give a screen reader the document's structure.
    Tags,
    /// Words that cannot be seen.
    HiddenText,
}
