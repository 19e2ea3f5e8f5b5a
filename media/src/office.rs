//! What `inspect` says about an office document. A taken-over decoder can lie here, within these types.

use glovebox_protocol::{clip, escape};
use serde::{Deserialize, Serialize};

use crate::ActiveContent;
use crate::pdf::MAX_TEXT;

/// An office document's metadata and active content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct OfficeFacts {
    /// The document's title.
    pub title: Option<String>,
    /// Who wrote it.
    pub author: Option<String>,
    /// Which of `macros`, `embedded_objects` and `links` it holds.
    pub active: Vec<ActiveContent>,
}

impl OfficeFacts {
    /// The same facts with each string capped and escaped, and each kind once.
    #[must_use]
    pub fn checked(mut self) -> Self {
        for text in [&mut self.title, &mut self.author].into_iter().flatten() {
            *text = escape(clip(text, MAX_TEXT));
        }
        self.active.sort();
        self.active.dedup();
        self
    }
}
