//! One output: its pixels and its encoding. Their fields come from the table in `options.rs`.

use serde::{Deserialize, Serialize};

use crate::Format;

/// The type of an option's field: an `Option`, unless it has a default.
macro_rules! field {
    ($type:ty) => { Option<$type> };
    ($type:ty = $default:expr) => { $type };
}

macro_rules! default {
    () => {
        None
    };
    ($default:expr) => {
        $default
    };
}

macro_rules! define_target_and_encoding {
    (
        target { $($(#[$help:meta])* $name:ident $(by_hand)? : $type:ty $(= $default:expr)?, $_parse:expr, $_about:tt;)* }
        encoding {
            $($(#[$e_help:meta])* $e_name:ident $(by_hand)? : $e_type:ty $(= $e_default:expr)?, $_e_parse:expr, $_e_about:tt;)*
        }
        plan $_plan:tt
    ) => {
        /// The pixels of one output.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Target {
            $($(#[$help])* pub $name: field!($type $(= $default)?),)*
            /// Whether the focus is to be found in the picture.
            pub smart: bool,
            /// Whether an animation may stay one.
            pub animate: bool,
            /// The ways in which the output may be written. The decoder picks one for each file.
            pub choices: Vec<Choice>,
            /// The one that was picked: see [`written_as`](Self::written_as).
            #[serde(skip)]
            pub encoding: Encoding,
        }

        impl Default for Target {
            fn default() -> Self {
                Self {
                    $($name: default!($($default)?),)*
                    smart: false,
                    animate: false,
                    choices: Vec::new(),
                    encoding: Encoding::default(),
                }
            }
        }

        /// How the encoder writes one output.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Encoding {
            /// One that can be written.
            pub format: Format,
            $($(#[$e_help])* pub $e_name: field!($e_type $(= $e_default)?),)*
        }

        /// PNG, which takes any pixels as they are.
        impl Default for Encoding {
            fn default() -> Self {
                Self { format: Format::Png, $($e_name: default!($($e_default)?),)* }
            }
        }
    };
}

crate::with_options!(define_target_and_encoding);

impl Target {
    /// The same target, once `encoding` has been picked among its choices.
    #[must_use]
    pub fn written_as(&self, encoding: &Encoding) -> Self {
        Self { encoding: *encoding, animate: self.animate && encoding.format.writing().animation, ..self.clone() }
    }

    /// Whether the output has no alpha, so that what is left of it is flattened on white.
    pub fn is_opaque(&self) -> bool {
        !self.encoding.format.writing().alpha
    }

    /// The name of the resource that holds its watermark.
    pub fn watermark_resource(&self) -> Option<String> {
        self.watermark.as_ref().map(|name| format!("watermark:{name}"))
    }

    /// The encodings of all choices.
    pub fn encodings(&self) -> impl Iterator<Item = &Encoding> {
        self.choices.iter().map(|choice| &choice.encoding)
    }
}

/// One way to write an output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// No other choice of the output has its format.
    pub encoding: Encoding,
    /// How much the caller likes it. Among equals, the picture decides.
    pub weight: f32,
}

/// A rectangle of pixels, from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

/// How a picture meets a box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fit {
    /// As large as fits in the box, in proportion.
    #[default]
    Inside,
    /// Exactly the box, in proportion, with the excess cut off.
    Cover,
    /// Exactly the box, in proportion, padded with the background.
    Contain,
    /// Exactly the box, stretched.
    Fill,
}

/// The colour space of an output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Gamut {
    /// sRGB, which every viewer shows.
    #[default]
    Srgb,
    /// Display P3, marked with a profile of the encoder's own.
    P3,
}

/// Where a watermark goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Position {
    NorthWest,
    North,
    NorthEast,
    West,
    Center,
    East,
    SouthWest,
    South,
    SouthEast,
    /// All over the picture, in rows and columns.
    Tile,
}

impl Position {
    /// As fractions of width and height. Tiles start from the top left.
    pub fn point(self) -> [f32; 2] {
        match self {
            Self::NorthWest | Self::Tile => [0.0, 0.0],
            Self::North => [0.5, 0.0],
            Self::NorthEast => [1.0, 0.0],
            Self::West => [0.0, 0.5],
            Self::Center => [0.5, 0.5],
            Self::East => [1.0, 0.5],
            Self::SouthWest => [0.0, 1.0],
            Self::South => [0.5, 1.0],
            Self::SouthEast => [1.0, 1.0],
        }
    }
}

/// A size for the pages of a PDF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Paper {
    /// 210 by 297 mm.
    A4,
    /// 8.5 by 11 inches.
    Letter,
}

impl Paper {
    /// Its width and height, upright.
    pub fn points(self) -> [f32; 2] {
        match self {
            Self::A4 => [595.276, 841.89],
            Self::Letter => [612.0, 792.0],
        }
    }
}

impl Encoding {
    /// The memory that the encoder takes for each pixel of a photo.
    pub fn bytes_per_pixel(&self) -> u64 {
        let memory = self.format.writing().memory;
        match self.lossless {
            true => memory.lossless,
            false if self.is_quantised() => memory.quantised,
            false => memory.usual,
        }
        .into()
    }

    /// Whether the colours are to be reduced to a palette, in a format that could keep them.
    pub fn is_quantised(&self) -> bool {
        self.palette && !self.lossless && self.format.writing().palette
    }

    /// Whether the file is visibly lossy, by its format and quality.
    pub fn is_coarse(&self) -> bool {
        matches!(self.format, Format::Jpeg | Format::Webp | Format::Avif) && !self.lossless && self.quality < 90
    }

    /// Whether this is a JPEG with colour at half the resolution. In a fine one, that would be the
    /// most visible loss.
    pub fn is_ycc420(&self) -> bool {
        self.format == Format::Jpeg && self.is_coarse()
    }
}
