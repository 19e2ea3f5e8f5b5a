//! The typed notes of the two streams: pixels out of a decoder, files out of an encoder.

use serde::{Deserialize, Serialize};

use crate::{Format, Navigation, Word};

/// The most bytes in a [`Piece::Passage`].
pub const MAX_PASSAGE: usize = 256 << 10;

/// One step of a decoder's stream, which the encoder gets once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    /// A picture begins.
    Frame(Frame),
    /// Data: the next whole rows of that picture, tightly packed, about 128 KiB at a time.
    Rows,
    /// All the words of a page, in reading order.
    Words {
        /// Counted from 1.
        page: u32,
        /// The upright page's width and height in points.
        points: [f32; 2],
        /// Empty for a page without text.
        words: Vec<Word>,
    },
    /// Like `Rows`, for rows of an RGB picture that have no colour. Data: one byte for each pixel.
    GreyRows,
    /// Links or bookmarks, between two frames or after the last.
    Navigation(Navigation),
    /// Text that has no place on a page, from an office document. A long page comes as several in a row.
    Passage {
        /// The sheet, slide or chapter, counted from 1.
        page: u32,
        /// Lines, with tabs between a table's cells.
        text: String,
    },
    /// The notice to write into each file. It comes before the first frame.
    Copyright(String),
    /// From the host alone: the pages that follow are another input's, and are counted from 1 again.
    NextInput,
}

/// One finished picture: a page, a still, or a whole frame of an animation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// The index of its target.
    pub output: u32,
    /// That of one of the target's choices.
    pub format: Format,
    /// Its page or frame in the input, counted from 1.
    pub page: u32,
    /// How many pages or frames the stream delivers in all, if the decoder knows. For progress only.
    pub total: Option<u32>,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// What a pixel holds. It can change from frame to frame.
    pub layout: Layout,
    /// Present on each frame of an animation; these all have one size and go into one file.
    pub timing: Option<Timing>,
    /// Its width and height in points, as a PDF page.
    pub points: [f32; 2],
    /// Its pixels to the inch, if the file is to say so.
    pub dpi: Option<f32>,
}

/// The 8-bit samples of a pixel. Alpha is not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    /// Grey.
    Grey,
    /// Red, green and blue.
    Rgb,
    /// Those and alpha.
    Rgba,
    /// A JPEG's own planes, which spare both stages a conversion. Each "row" is a band of the picture:
    /// 16 lines of Y, then 8 of Cb and 8 of Cr at half the width, all padded to whole 16 by 16 squares.
    Ycc420,
}

impl Layout {
    /// Bytes in a pixel, or in a pixel of one plane.
    pub fn bytes(self) -> usize {
        match self {
            Self::Grey | Self::Ycc420 => 1,
            Self::Rgb => 3,
            Self::Rgba => 4,
        }
    }
}

impl Frame {
    /// The bytes in each of its rows, and how many rows there are.
    pub fn rows(&self) -> (usize, usize) {
        let (width, height) = (self.width as usize, self.height as usize);
        match self.layout {
            Layout::Ycc420 => (width.div_ceil(16) * (256 + 64 + 64), height.div_ceil(16)),
            layout => (width * layout.bytes(), height),
        }
    }
}

/// A frame's place in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// How long the frame shows.
    pub delay_ms: u32,
    /// How often the whole animation plays; 0 is for ever.
    pub plays: u32,
}

/// The note on a piece of an encoder's stream; the data is the next bytes of one file.
///
/// A PDF or an animation is one file for all frames of its output. Any other frame is a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// The file's output.
    pub output: u32,
    /// The page of the file's first frame.
    pub page: u32,
}
