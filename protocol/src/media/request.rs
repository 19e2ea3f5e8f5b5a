//! What the host asks of a decoder and of an encoder: the user's options, validated and resolved.

use serde::{Deserialize, Serialize};

use super::Format;

/// The decoder's job. With no targets and no `words` it reads only headers.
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
    /// Whether some output is a PDF, which takes [`Navigation`](super::Navigation).
    pub documents: bool,
    /// Whether that keeps http, https and mailto links too.
    pub keep_links: bool,
    /// Whether to compute [`Placeholders`](super::Placeholders) from the first page delivered.
    pub placeholders: bool,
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

/// The pixels of one output. In order: orient, rotate, flip, crop, fit, flatten.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Clockwise quarter turns, 0 to 3.
    pub quarter_turns: u8,
    /// Mirror left to right.
    pub flip_horizontal: bool,
    /// Mirror top to bottom.
    pub flip_vertical: bool,
    /// The part to keep, in pixels of the turned picture at its natural size.
    pub crop: Option<Rect>,
    /// The width of the box.
    pub width: Option<u32>,
    /// The height of the box.
    pub height: Option<u32>,
    /// How the picture meets the box. It is `Inside` unless both sides are given.
    pub fit: Fit,
    /// Whether `Inside` and `Contain` may enlarge a raster picture.
    pub enlarge: bool,
    /// As fractions of width and height: the point that `Cover` keeps nearest the middle, or where
    /// `Contain` places the picture. `None` is the centre.
    pub focus: Option<[f32; 2]>,
    /// sRGB and alpha behind the picture and in `Contain`'s padding; `None` is transparent.
    pub background: Option<[u8; 4]>,
    /// Whether the output has no alpha, so that what is left of it is flattened on white.
    pub opaque: bool,
    /// Whether the encoder loses far more than a quick, scaled decode does.
    pub coarse: bool,
    /// Whether the encoder takes [`Layout::Ycc420`](super::Layout::Ycc420).
    pub ycc420: bool,
    /// Whether an animation stays one.
    pub animate: bool,
    /// The colour space of the pixels.
    pub gamut: Gamut,
    /// The ways in which the output may be written. The decoder picks one for each file.
    pub choices: Vec<Choice>,
}

impl Target {
    /// The pixels that `encoding` needs.
    #[must_use]
    pub fn written_as(&self, encoding: &Encoding) -> Self {
        let writing = encoding.format.writing();
        Self {
            opaque: !writing.alpha,
            coarse: encoding.is_coarse(),
            ycc420: encoding.is_ycc420(),
            animate: self.animate && writing.animation,
            gamut: encoding.gamut,
            ..self.clone()
        }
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

/// How the encoder writes one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encoding {
    /// One that can be written.
    pub format: Format,
    /// 1 to 100.
    pub quality: u8,
    /// Lossless WebP.
    pub lossless: bool,
    /// Progressive JPEG.
    pub progressive: bool,
    /// The colour space that the pixels are in.
    pub gamut: Gamut,
    /// The quality is lowered until each file is no larger; if none is low enough, `limit`.
    pub max_bytes: Option<u64>,
}

impl Encoding {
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
