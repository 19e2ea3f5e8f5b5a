//! What a decoder says about its file. A taken-over decoder can lie here, within these types.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Format, OfficeFacts, PdfFacts, Removed};

/// The resolutions that count as real, in pixels to the inch. JFIF holds no greater one.
pub const DPI: RangeInclusive<f32> = 1.0..=65_535.0;

/// A decoder's reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// What the file is.
    pub facts: Facts,
    /// What was wrong with it, short of failure.
    pub warnings: Vec<Warning>,
    /// What a PDF made from it lacks.
    pub removed: Vec<Removed>,
    /// If they were asked for.
    pub placeholders: Option<Placeholders>,
}

/// What a file's headers say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Facts {
    /// The format, found from content alone.
    pub format: Format,
    /// Upright, in pixels; for a document, of page 1 in points. 0 for an office document that has not been laid out.
    pub width: u32,
    /// Measured as the width is.
    pub height: u32,
    /// Frames of an animation; 1 for anything else.
    pub frames: u32,
    /// Pages of a document or TIFF, or pictures in a HEIC; 1 for anything else. An office document that has not
    /// been laid out has the number of its slides, or else 0.
    pub pages: u32,
    /// Whether the pixels have an alpha channel.
    pub alpha: bool,
    /// Pixels to the inch, if the file states a resolution that means something.
    pub dpi: Option<f32>,
    /// When a photo was taken: `2024-05-17T09:30:00`, followed by its UTC offset if known.
    pub captured: Option<String>,
    /// The copyright notice.
    pub copyright: Option<String>,
    /// More about a PDF; only `inspect` gives it.
    pub pdf: Option<PdfFacts>,
    /// More about an office document.
    pub office: Option<OfficeFacts>,
    /// A video's length, in seconds.
    pub duration: Option<f64>,
}

impl Facts {
    /// The facts of an opaque still with no metadata.
    pub fn new(format: Format, width: u32, height: u32) -> Self {
        Self {
            format,
            width,
            height,
            frames: 1,
            pages: 1,
            alpha: false,
            dpi: None,
            captured: None,
            copyright: None,
            pdf: None,
            office: None,
            duration: None,
        }
    }
}

/// Stand-ins to show while a picture loads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Placeholders {
    /// A BlurHash.
    pub blurhash: String,
    /// A ThumbHash, in base64.
    pub thumbhash: String,
    /// The dominant colour, as `#rrggbb`.
    pub dominant: String,
}

/// Something that a successful job's user may want to know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Warning {
    /// What kind of thing.
    pub kind: WarningKind,
    /// One line, safe for a terminal or a log.
    pub message: String,
}

impl Warning {
    /// A warning whose message is cut to a line's length and escaped.
    pub fn new(kind: WarningKind, message: &str) -> Self {
        Self { kind, message: glovebox_protocol::escape(glovebox_protocol::clip(message, 512)) }
    }
}

/// For a warning, such as "page 2" or "pages 1, 3-50".
pub fn name_pages(pages: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    let ranges = pages.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ");
    format!("{} {ranges}", if pages.len() == 1 { "page" } else { "pages" })
}

/// The kind of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// The file has a harmless fault that was worked around.
    Repaired,
    /// A font was not to be had, and another stands in.
    FontSubstituted,
    /// A colour profile is damaged or does not fit the pixels.
    ProfileIgnored,
    /// Part of the content is not in the picture.
    NotDrawn,
    /// A page has no text.
    NoText,
    /// A page has words that cannot be seen on it.
    HiddenText,
    /// A PDF made from a document lacks something that the document had.
    Removed,
    /// The file is cut short or damaged, and what is there was converted, as `allow-partial` asks.
    Partial,
    /// An animation became a still, because the output format holds only one frame.
    Still,
    /// An option had no effect on this file.
    OptionIgnored,
}
