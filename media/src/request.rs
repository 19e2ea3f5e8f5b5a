//! What the host asks of a decoder: the user's options, validated and resolved.

use serde::{Deserialize, Serialize};

use crate::{Format, Helper, Target};

/// The decoder's job. With no targets and no `words` it reads only headers, and if `pages` are given, no more of
/// those than it takes to count them.
///
/// Given targets and a format that has a [helper](Format::helper), it sends nothing and replies with the facts.
#[derive(Clone, Serialize, Deserialize)]
pub struct DecodeRequest {
    /// What may be opened.
    pub opening: Opening,
    /// The pages or frames to deliver, ascending and disjoint, each as a still. With `None`: a
    /// whole animation to the targets that `animate`, else page 1.
    pub pages: Option<Vec<PageRange>>,
    /// Whether `pages` counts pages alone, so that an animation is one page: its first frame.
    pub whole_pages: bool,
    /// Pixels per inch for a PDF page or an SVG that no target gives a size.
    pub dpi: Option<f32>,
    /// One for each output. Every delivered page goes to each, in this order.
    pub targets: Vec<Target>,
    /// Whether to send each page's words: after its frames, or alone when there are no targets.
    pub words: bool,
    /// Whether the host has the words of a page that has none recognised. Each page of a picture then gets its
    /// empty words too.
    pub ocr: bool,
    /// The helper that wrote the input, if it is not the upload. It is then in that helper's one format.
    pub made_by: Option<Helper>,
    /// Whether some output is a PDF, which takes [`Navigation`](super::Navigation).
    pub documents: bool,
    /// Whether that keeps http, https and mailto links too.
    pub keep_links: bool,
    /// Whether to send the copyright notice, if there is one.
    pub keep_copyright: bool,
    /// Whether to compute [`Placeholders`](super::Placeholders) from the first page delivered.
    pub placeholders: bool,
}

impl DecodeRequest {
    /// A request for the headers alone, from which others differ.
    pub fn new(opening: Opening) -> Self {
        Self {
            opening,
            pages: None,
            whole_pages: false,
            dpi: None,
            targets: Vec::new(),
            words: false,
            ocr: false,
            made_by: None,
            documents: false,
            keep_links: false,
            keep_copyright: false,
            placeholders: false,
        }
    }
}

/// The conditions on opening a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Opening {
    /// The formats whose parsers may run.
    pub accept: Vec<Format>,
    /// For an encrypted PDF.
    pub password: Option<String>,
    /// Whether to convert what there is of a picture that is cut short or damaged.
    pub allow_partial: bool,
    /// Most pixels in a frame, in or out.
    pub max_pixels: u64,
    /// Most frames or pages to decode.
    pub max_frames: u32,
    /// Most bytes of memory that either worker has.
    pub max_memory: u64,
}

/// Pages `first` to `last`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageRange {
    /// The first page, which must exist.
    pub first: u32,
    /// The last page, which must exist; `None` is the document's last.
    pub last: Option<u32>,
}
