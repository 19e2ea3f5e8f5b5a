//! What `inspect` says about a PDF. A taken-over decoder can lie here, within these types.

use glovebox_protocol::{clip, escape};
use serde::{Deserialize, Serialize};

/// Longest string in the facts, in bytes before escaping.
pub(crate) const MAX_TEXT: usize = 1024;

/// A PDF's version, pages, metadata and active content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PdfFacts {
    /// Such as `1.7`.
    pub version: String,
    /// Whether the file is encrypted, even if with an empty password.
    pub encrypted: bool,
    /// The size of each page, in order, with equal neighbours as one entry.
    pub page_sizes: Vec<PageSize>,
    /// The document's title.
    pub title: Option<String>,
    /// Who wrote it.
    pub author: Option<String>,
    /// The program that wrote the file.
    pub producer: Option<String>,
    /// When it was made: `2024-05-17T09:30:00`, followed by its UTC offset if known.
    pub created: Option<String>,
    /// When it was last changed, in the same form.
    pub modified: Option<String>,
    /// What it holds besides pages, each kind once.
    pub active: Vec<ActiveContent>,
}

impl PdfFacts {
    /// The same facts with each string capped and escaped, and each list cut to what can be true.
    #[must_use]
    pub fn checked(mut self) -> Self {
        let optional = [&mut self.title, &mut self.author, &mut self.producer, &mut self.created, &mut self.modified];
        for text in optional.into_iter().flatten().chain([&mut self.version]) {
            *text = escape(clip(text, MAX_TEXT));
        }
        self.page_sizes.retain(|size| size.width.is_finite() && size.height.is_finite());
        self.active.sort();
        self.active.dedup();
        self
    }
}

/// Neighbouring pages of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PageSize {
    /// The first of them, counted from 1.
    pub first: u32,
    /// The last of them.
    pub last: u32,
    /// Upright, in points.
    pub width: f32,
    /// Upright, in points.
    pub height: f32,
}

/// Something in a document that a viewer may run, open or send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActiveContent {
    /// A script.
    Javascript,
    /// An action that runs without a click, other than going to a page.
    OpenAction,
    /// An action that starts a program or opens another file.
    Launch,
    /// An embedded file.
    Attachments,
    /// An XFA form.
    Xfa,
    /// Form fields.
    Forms,
    /// An action that sends a form's data away, or fills it from a file.
    Submit,
    /// A link to an address outside the document.
    Links,
    /// Sound, video, Flash or 3D.
    Media,
    /// An office document's macros, or a book's scripts.
    Macros,
    /// Another program's object or control in an office document.
    EmbeddedObjects,
}
