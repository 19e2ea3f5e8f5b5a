//! Forms that hayro would leave out, or draw wrongly, as they stand.

use hayro::hayro_syntax::object::{Dict, Stream};
use hayro::kurbo::Rect;
use lopdf::dictionary;

use crate::copy::{Copier, rectangle};
use crate::{draw, object};

/// Larger than any page.
const EVERYWHERE: Rect = Rect::new(-1e6, -1e6, 1e6, 1e6);

pub struct Form<'a> {
    pub stream: Stream<'a>,
    /// The colour space to give it, if it is a mask that has none. hayro would then mask nothing.
    mask_space: Option<&'static str>,
}

impl<'a> Form<'a> {
    /// `mask` is the soft mask whose group this is, if it is one.
    pub fn new(stream: Stream<'a>, mask: Option<&Dict>) -> Self {
        let has_space = object::dict(stream.dict(), "Group").contains_key("CS");
        let mask = mask.filter(|mask| !has_space && object::name(mask, "S") == "Luminosity");
        let mask_space = mask.map(|mask| match object::numbers(mask, "BC").len() {
            1 => "DeviceGray",
            4 => "DeviceCMYK",
            _ => "DeviceRGB",
        });
        Self { stream, mask_space }
    }

    /// To be isolated makes a difference only on a page where something `blends`.
    pub fn needs_mending(&self, blends: bool) -> bool {
        let is = |flag: &str| object::dict(self.stream.dict(), "Group").get(flag) == Some(true);
        self.mask_space.is_some() || !self.has_box() || is("K") || (blends && is("I"))
    }

    fn has_box(&self) -> bool {
        self.stream.dict().get::<[f32; 4]>("BBox").is_some()
    }

    pub(super) fn mended(&self, copier: &mut Copier<'a>) -> lopdf::Stream {
        let mut dict = copier.entries(self.stream.dict(), |key| !matches!(key, b"Filter" | b"DecodeParms"));
        if !self.has_box() {
            dict.set("BBox", rectangle(EVERYWHERE));
        }
        if let Some(space) = self.mask_space {
            dict.set("Group", dictionary! { "CS" => space });
        }
        let mark = draw::mark(self.stream.dict());
        lopdf::Stream::new(dict, [mark.as_bytes(), &self.stream.decoded_data().unwrap_or_default()].concat())
    }
}
