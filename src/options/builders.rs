//! The typed way to set each option.

use super::Options;
use crate::{Fit, Format, Gamut, Limits};

impl Options {
    fn with(mut self, name: &'static str, value: impl std::fmt::Display) -> Self {
        self.put(name, value);
        self
    }

    /// The output format.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        self.with("format", format)
    }

    /// Leaves the format to the picture: GIF for an animation, PNG for alpha or a PDF page, else JPEG.
    #[must_use]
    pub fn auto_format(self) -> Self {
        self.with("format", super::table::AUTO)
    }

    /// The formats that [`auto_format`](Self::auto_format) is to prefer, each with a weight, as in HTTP's
    /// `Accept`. The heaviest that can hold the picture wins; on a tie WebP does, or else the picture decides.
    /// Like a password, this is no part of the options' JSON.
    #[must_use]
    pub fn prefer(self, formats: impl IntoIterator<Item = (Format, f32)>) -> Self {
        let in_thousandths = |(format, weight): (Format, f32)| (format, (weight * 1000.0).round() as u16);
        Self { preferred: formats.into_iter().map(in_thousandths).collect(), ..self }
    }

    /// The width of the box, in pixels.
    #[must_use]
    pub fn width(self, pixels: u32) -> Self {
        self.with("width", pixels)
    }

    /// The height of the box, in pixels.
    #[must_use]
    pub fn height(self, pixels: u32) -> Self {
        self.with("height", pixels)
    }

    /// How the picture meets a box that has both sides.
    #[must_use]
    pub fn fit(self, fit: Fit) -> Self {
        self.with("fit", format!("{fit:?}").to_lowercase())
    }

    /// As large as fits in the box, in proportion.
    #[must_use]
    pub fn inside(self, width: u32, height: u32) -> Self {
        self.width(width).height(height).fit(Fit::Inside)
    }

    /// Exactly the box, in proportion, with the excess cut off.
    #[must_use]
    pub fn cover(self, width: u32, height: u32) -> Self {
        self.width(width).height(height).fit(Fit::Cover)
    }

    /// Exactly the box, in proportion, padded with the background.
    #[must_use]
    pub fn contain(self, width: u32, height: u32) -> Self {
        self.width(width).height(height).fit(Fit::Contain)
    }

    /// Exactly the box, stretched.
    #[must_use]
    pub fn fill(self, width: u32, height: u32) -> Self {
        self.width(width).height(height).fit(Fit::Fill)
    }

    /// Whether `inside` and `contain` may enlarge a raster picture.
    #[must_use]
    pub fn enlarge(self, on: bool) -> Self {
        self.with("enlarge", on)
    }

    /// The side or corner that `cover` keeps, or where `contain` places the picture.
    #[must_use]
    pub fn gravity(self, gravity: Gravity) -> Self {
        self.with("gravity", format!("{gravity:?}").to_lowercase())
    }

    /// The point that `cover` keeps nearest the middle, as fractions of width and height.
    #[must_use]
    pub fn focus(self, x: f32, y: f32) -> Self {
        self.with("focus", format_args!("{x},{y}"))
    }

    /// The part to keep, in pixels of the upright picture after `rotate` and `flip`.
    #[must_use]
    pub fn crop(self, x: u32, y: u32, width: u32, height: u32) -> Self {
        self.with("crop", format_args!("{x},{y},{width},{height}"))
    }

    /// Turns the upright picture clockwise by a multiple of 90 degrees.
    #[must_use]
    pub fn rotate(self, degrees: i32) -> Self {
        self.with("rotate", degrees)
    }

    /// Mirrors the picture left to right, top to bottom, or both.
    #[must_use]
    pub fn flip(self, horizontal: bool, vertical: bool) -> Self {
        self.with("flip", super::table::FLIPS[usize::from(horizontal) + 2 * usize::from(vertical)])
    }

    /// The sRGB colour and alpha behind the picture and in `contain`'s padding.
    #[must_use]
    pub fn background(self, rgba: [u8; 4]) -> Self {
        self.with("background", format_args!("#{:08x}", u32::from_be_bytes(rgba)))
    }

    /// The quality of a lossy format, from 1 to 100. The default is 80.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        self.with("quality", quality)
    }

    /// Whether WebP and PDF are lossless.
    #[must_use]
    pub fn lossless(self, on: bool) -> Self {
        self.with("lossless", on)
    }

    /// Whether JPEG is progressive.
    #[must_use]
    pub fn progressive(self, on: bool) -> Self {
        self.with("progressive", on)
    }

    /// The colour space of the output. GIF is always sRGB.
    #[must_use]
    pub fn gamut(self, gamut: Gamut) -> Self {
        self.with("gamut", format!("{gamut:?}").to_lowercase())
    }

    /// Lowers the quality until each file is no larger. If none is low enough, the error is `limit`.
    #[must_use]
    pub fn max_bytes(self, bytes: u64) -> Self {
        self.with("max-bytes", bytes)
    }

    /// Whether an animation becomes a still of its first frame.
    #[must_use]
    pub fn first_frame(self, on: bool) -> Self {
        self.with("first-frame", on)
    }

    /// The pages or frames to take, counted from 1: `2`, `1,3-5`, `4-` or `all`.
    #[must_use]
    pub fn pages(self, pages: &str) -> Self {
        self.with("pages", pages)
    }

    /// Pixels per inch for a PDF page or an SVG that is given no size.
    #[must_use]
    pub fn dpi(self, dpi: f32) -> Self {
        self.with("dpi", dpi)
    }

    /// Whether a PDF is written without its invisible text layer.
    #[must_use]
    pub fn no_text(self, on: bool) -> Self {
        self.with("no-text", on)
    }

    /// Whether a PDF keeps the document's http, https and mailto links.
    #[must_use]
    pub fn keep_links(self, on: bool) -> Self {
        self.with("keep-links", on)
    }

    /// Whether to convert what there is of a picture that is cut short, with a warning.
    #[must_use]
    pub fn allow_partial(self, on: bool) -> Self {
        self.with("allow-partial", on)
    }

    /// Whether to compute [`Placeholders`](crate::Placeholders) too.
    #[must_use]
    pub fn placeholders(self, on: bool) -> Self {
        self.with("placeholders", on)
    }

    /// Adds an output from the same decode. It takes from `self` whatever `options` leaves unset.
    /// Once there are variants, only they are made. A name is letters, digits, `-`, `_` and `@`.
    #[must_use]
    pub fn variant(mut self, name: &str, options: Options) -> Self {
        self.variants.push((name.to_owned(), options));
        self
    }

    /// Lowers the limits for this request to those of `limits` that are not the defaults.
    #[must_use]
    pub fn limits(mut self, limits: &Limits) -> Self {
        let texts = |limits: &Limits| {
            [
                ("max-input", limits.max_input.to_string()),
                ("max-pixels", limits.max_pixels.to_string()),
                ("max-frames", limits.max_frames.to_string()),
                ("max-memory", limits.max_memory.to_string()),
                ("max-output", limits.max_output.to_string()),
                ("timeout", limits.timeout.as_secs_f64().to_string()),
                ("accept", limits.accept.iter().map(|format| format.name()).collect::<Vec<_>>().join(",")),
            ]
        };
        let defaults = texts(&Limits::default());
        self.values.extend(texts(limits).into_iter().filter(|pair| !defaults.contains(pair)));
        self.values.extend(limits.max_job_time.map(|time| ("max-job-time", time.as_secs_f64().to_string())));
        self
    }

    /// The password of an encrypted PDF. It is never printed or serialised.
    #[must_use]
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }
}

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
}
