//! The types of options that the workers never see, and each type as the text that its parser reads.

use std::time::Duration;

use glovebox_media::{PageRange, Rect};

use super::parse::{AUTO, FLIPS};
use crate::{Fit, Format, Gamut, Paper, Position};

/// A side or corner of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Gravity {
    Center,
    North,
    NorthEast,
    East,
    SouthEast,
    South,
    SouthWest,
    West,
    NorthWest,
    /// Where the subject seems to be, for `cover`. For `contain` it is the centre.
    Smart,
}

impl Gravity {
    /// As fractions of width and height.
    pub(super) fn point(self) -> [f32; 2] {
        match self {
            Self::NorthWest => [0.0, 0.0],
            Self::North => [0.5, 0.0],
            Self::NorthEast => [1.0, 0.0],
            Self::West => [0.0, 0.5],
            Self::Center | Self::Smart => [0.5, 0.5],
            Self::East => [1.0, 0.5],
            Self::SouthWest => [0.0, 1.0],
            Self::South => [0.5, 1.0],
            Self::SouthEast => [1.0, 1.0],
        }
    }
}

/// The metadata that an output keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// None but the resolution.
    None,
    /// The copyright notice, as one line of plain text.
    Copyright,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OutputFormat {
    Named(Format),
    /// The picture decides.
    Auto,
}

#[derive(Clone, PartialEq)]
pub(super) enum Pages {
    /// Ascending and disjoint.
    Ranges(Vec<PageRange>),
    /// What the builder was given, to be refused when the options are checked.
    Unreadable(String),
}

#[derive(Clone, PartialEq)]
pub(super) enum Ocr {
    Off,
    /// Tesseract's names for the languages, joined by `+`. From the builder, it may be any text.
    In(String),
}

pub(super) trait Show {
    fn show(&self) -> String;
}

macro_rules! show {
    ($($type:ty),+ => |$value:ident| $text:expr) => {
        $(impl Show for $type {
            fn show(&self) -> String {
                let $value = self;
                $text
            }
        })+
    };
}

show!(bool, u8, u32, u64, i32, f32, String => |value| value.to_string());
show!(Fit, Gamut, Gravity, Keep, Paper, Position => |word| format!("{word:?}").to_lowercase());
show!([f32; 2] => |point| format!("{},{}", point[0], point[1]));
show!([bool; 2] => |axes| FLIPS[usize::from(axes[0]) + 2 * usize::from(axes[1])].to_owned());
show!([u8; 4] => |rgba| format!("#{:08x}", u32::from_be_bytes(*rgba)));
show!(Duration => |time| time.as_secs_f64().to_string());
show!(Rect => |rect| format!("{},{},{},{}", rect.x, rect.y, rect.width, rect.height));

impl Show for OutputFormat {
    fn show(&self) -> String {
        match self {
            Self::Named(format) => format.name().to_owned(),
            Self::Auto => AUTO.to_owned(),
        }
    }
}

impl Show for Ocr {
    fn show(&self) -> String {
        match self {
            Self::Off => false.to_string(),
            Self::In(languages) => languages.clone(),
        }
    }
}

impl Show for Pages {
    fn show(&self) -> String {
        let show_range = |range: &PageRange| match (range.first, range.last) {
            (1, None) => "all".to_owned(),
            (first, None) => format!("{first}-"),
            (first, Some(last)) if first == last => first.to_string(),
            (first, Some(last)) => format!("{first}-{last}"),
        };
        match self {
            Self::Ranges(ranges) => ranges.iter().map(show_range).collect::<Vec<_>>().join(","),
            Self::Unreadable(text) => text.clone(),
        }
    }
}
