//! The builders that are more than one option's value. The table makes the others.

use glovebox_media::Rect;

use super::values::{Gravity, Ocr, OutputFormat, Pages};
use super::{Options, parse};
use crate::{Fit, Format, Limits};

impl Options {
    /// The output format.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.values.format = Some(OutputFormat::Named(format));
        self
    }

    /// Leaves the format to the picture: GIF for an animation, PNG for alpha or a PDF page, else JPEG.
    #[must_use]
    pub fn auto_format(mut self) -> Self {
        self.values.format = Some(OutputFormat::Auto);
        self
    }

    /// The formats that [`auto_format`](Self::auto_format) is to prefer, each with a weight, as in HTTP's
    /// `Accept`. The heaviest that can hold the picture wins; on a tie WebP does, or else the picture decides.
    /// Like a password, this is no part of the options' JSON.
    #[must_use]
    pub fn prefer(self, formats: impl IntoIterator<Item = (Format, f32)>) -> Self {
        Self { preferred: formats.into_iter().collect(), ..self }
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

    /// The side or corner that `cover` keeps, or where `contain` places the picture. It replaces a focus.
    #[must_use]
    pub fn gravity(mut self, gravity: Gravity) -> Self {
        self.values.gravity = Some(gravity);
        self.values.focus = None;
        self
    }

    /// The point that `cover` keeps nearest the middle, as fractions of width and height. It replaces a gravity.
    #[must_use]
    pub fn focus(mut self, x: f32, y: f32) -> Self {
        self.values.focus = Some([x, y]);
        self.values.gravity = None;
        self
    }

    /// The part to keep, in pixels of the upright picture after `rotate` and `flip`.
    #[must_use]
    pub fn crop(mut self, x: u32, y: u32, width: u32, height: u32) -> Self {
        self.values.crop = Some(Rect { x, y, width, height });
        self
    }

    /// Mirrors the picture left to right, top to bottom, or both.
    #[must_use]
    pub fn flip(mut self, horizontal: bool, vertical: bool) -> Self {
        self.values.flip = Some([horizontal, vertical]);
        self
    }

    /// The pages or frames to take, counted from 1: `2`, `1,3-5`, `4-` or `all`.
    #[must_use]
    pub fn pages(mut self, pages: &str) -> Self {
        self.values.pages = Some(parse::pages(pages).unwrap_or_else(|_| Pages::Unreadable(pages.to_owned())));
        self
    }

    /// Reads the words of pictures and of pages that have none, with the helper Tesseract. The languages have
    /// its names: `eng`, or `eng+deu`.
    #[must_use]
    pub fn ocr(mut self, languages: &str) -> Self {
        self.values.ocr = Some(parse::ocr(languages.trim()).unwrap_or_else(|_| Ocr::In(languages.to_owned())));
        self
    }

    /// Lays the [watermark](crate::Builder::watermark) of this name on the picture.
    #[must_use]
    pub fn watermark(mut self, name: &str) -> Self {
        self.values.watermark = Some(name.to_owned());
        self
    }

    /// The watermark's distance from the sides and from the top or bottom: pixels, or below 1 a share of that side.
    #[must_use]
    pub fn watermark_margin(mut self, x: f32, y: f32) -> Self {
        self.values.watermark_margin = Some([x, y]);
        self
    }

    /// Starts from the [presets](crate::Builder::presets) with these names, separated by commas.
    #[must_use]
    pub fn preset(mut self, names: &str) -> Self {
        self.values.preset = Some(names.to_owned());
        self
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
        self.limits.take_changes(limits);
        self
    }

    /// The password of an encrypted PDF. It is no part of the options' JSON.
    #[must_use]
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }
}
