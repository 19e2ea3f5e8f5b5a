//! What a document wants of a font, and what it gets. Files have numbers, never paths.

use serde::{Deserialize, Serialize};

/// The font that a document wants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FontQuery {
    /// A family, full or PostScript name in any spelling, a generic name of CSS, or nothing.
    pub family: String,
    /// The kind of font to take if that one is not there.
    pub generic: Generic,
    /// 100 to 900; 0 is regular.
    pub weight: u16,
    /// Italic or oblique.
    pub italic: bool,
    /// What it must be able to write.
    pub script: Script,
}

/// A broad kind of font.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generic {
    #[default]
    SansSerif,
    Serif,
    Monospace,
}

/// A way of writing: one of those that share the Han characters, or that `Of` a given character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Any,
    Japanese,
    Korean,
    SimplifiedChinese,
    TraditionalChinese,
    Of(char),
}

/// The answer to a [`FontQuery`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FontMatch {
    /// The number of its file.
    pub file: u32,
    /// Its place in a collection, else 0.
    pub index: u32,
    /// Its family, for a warning.
    pub family: String,
    /// How near it is to what was asked for.
    pub likeness: Likeness,
}

/// How near a font is to the one asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// It is that family, or none was named.
    Same,
    /// Another family with the same widths.
    SameMetrics,
    /// Another family.
    Other,
}
