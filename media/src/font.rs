//! The operator's fonts, as resources. The host stores their index and serves it, and never reads it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The note on a piece of the index. Its data goes behind that of the earlier pieces of its part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexPart {
    /// The names and styles of the faces.
    Faces,
    /// The characters that they have, which is far more and seldom needed.
    Coverage,
}

/// What a worker can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FontResource {
    /// One part of the whole index.
    Index(IndexPart),
    /// The font file with this number.
    File(u32),
}

impl FontResource {
    /// The resource that a worker's `name` stands for, if any.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "font-faces" => Some(Self::Index(IndexPart::Faces)),
            "font-coverage" => Some(Self::Index(IndexPart::Coverage)),
            _ => name.strip_prefix("font-file:")?.parse().ok().map(Self::File),
        }
    }
}

impl fmt::Display for FontResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(IndexPart::Faces) => f.write_str("font-faces"),
            Self::Index(IndexPart::Coverage) => f.write_str("font-coverage"),
            Self::File(number) => write!(f, "font-file:{number}"),
        }
    }
}
