//! Every option: its name, its help, and how its text is read.

use glovebox_protocol::media::{PageRange, Target};

use super::parse;
use crate::Operation::{self, Convert, Sanitize, Text as Words};
use crate::SettingKind::{self, Choice, Integer, List, Number, Switch, Text};
use crate::{Format, Result, Setting};

/// The options of one output, read but not yet weighed against each other.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    /// `Some(None)` leaves it to the picture.
    pub format: Option<Option<Format>>,
    pub target: Target,
    pub quality: Option<u8>,
    pub lossless: bool,
    pub progressive: bool,
    pub max_bytes: Option<u64>,
    pub first_frame: bool,
    pub pages: Option<Vec<PageRange>>,
    pub dpi: Option<f32>,
    pub no_text: bool,
    pub keep_links: bool,
    pub allow_partial: bool,
    pub placeholders: bool,
}

pub(super) struct Row {
    pub setting: Setting,
    /// Whether variants, which share one decode, may differ in it.
    pub per_output: bool,
    read: Reader,
}

type Reader = fn(&mut Wishes, &str) -> Result<()>;

impl Row {
    const fn new(
        name: &'static str,
        value_name: &'static str,
        kind: SettingKind,
        help: &'static str,
        read: Reader,
    ) -> Self {
        Self { setting: Setting { name, value_name, kind, help, operations: &[Convert] }, per_output: true, read }
    }

    const fn used_by(mut self, operations: &'static [Operation]) -> Self {
        self.setting.operations = operations;
        self
    }

    const fn shared(self) -> Self {
        Self { per_output: false, ..self }
    }

    pub fn apply(&self, wishes: &mut Wishes, value: &str) -> Result<()> {
        (self.read)(wishes, value.trim()).map_err(|why| self.setting.refuse(value, &why))
    }
}

pub(super) fn row(name: &str) -> Option<&'static Row> {
    TABLE.iter().find(|row| row.setting.is_called(name))
}

const MAX_SIDE: u32 = 1_000_000;
const MAX_DPI: f32 = 2400.0;
const SIDE: SettingKind = Integer { min: 1, max: MAX_SIDE };
pub(super) const FORMATS: &[&str] = &["jpeg", "png", "webp", "gif", "avif", "pdf", AUTO];
pub(super) const AUTO: &str = "auto";
pub(super) const FITS: &[&str] = &["inside", "cover", "contain", "fill"];
pub(super) const GAMUTS: &[&str] = &["srgb", "p3"];
/// Bit 0 of the index is horizontal, bit 1 vertical.
pub(super) const FLIPS: &[&str] = &["none", "horizontal", "vertical", "both"];
/// In rows, as on a map.
pub(super) const GRAVITIES: &[&str] =
    &["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast"];

#[rustfmt::skip]
pub(super) static TABLE: [Row; 23] = [
    Row::new("format", "FORMAT", Choice(FORMATS), "The output format; auto leaves it to the picture",
        |w, v| parse::format(v).map(|format| w.format = Some(format))),
    Row::new("width", "N", SIDE, "The width of the box to fit, in pixels",
        |w, v| parse::within(v, 1, MAX_SIDE).map(|side| w.target.width = Some(side))),
    Row::new("height", "N", SIDE, "The height of the box to fit, in pixels",
        |w, v| parse::within(v, 1, MAX_SIDE).map(|side| w.target.height = Some(side))),
    Row::new("fit", "FIT", Choice(FITS), "How the picture meets a box that has both sides [default: inside]",
        |w, v| parse::fit(v).map(|fit| w.target.fit = fit)),
    Row::new("enlarge", "", Switch, "Let inside and contain enlarge a raster picture",
        |w, v| parse::switch(v).map(|on| w.target.enlarge = on)),
    Row::new("gravity", "SIDE", Choice(GRAVITIES), "What cover keeps, or where contain puts the picture [default: center]",
        |w, v| parse::gravity(v).map(|point| w.target.focus = Some(point))),
    Row::new("focus", "X,Y", Text, "The point that cover keeps in view, as fractions of width and height: 0.5,0.3",
        |w, v| parse::focus(v).map(|point| w.target.focus = Some(point))),
    Row::new("crop", "X,Y,W,H", Text, "The part to keep, in pixels, after rotate and flip and before fitting",
        |w, v| parse::crop(v).map(|rect| w.target.crop = Some(rect))),
    Row::new("rotate", "DEGREES", Choice(&["0", "90", "180", "270"]), "Turn the upright picture clockwise",
        |w, v| parse::quarter_turns(v).map(|turns| w.target.quarter_turns = turns)),
    Row::new("flip", "AXIS", Choice(FLIPS), "Mirror the picture, after rotate",
        |w, v| parse::flip(v).map(|axes| (w.target.flip_horizontal, w.target.flip_vertical) = axes)),
    Row::new("background", "COLOUR", Text, "The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa",
        |w, v| parse::colour(v).map(|rgba| w.target.background = Some(rgba))),
    Row::new("quality", "Q", Integer { min: 1, max: 100 }, "The quality of a lossy format [default: 80]",
        |w, v| parse::within(v, 1, 100).map(|quality| w.quality = Some(quality))).used_by(&[Convert, Sanitize]),
    Row::new("lossless", "", Switch, "Write WebP or PDF without loss",
        |w, v| parse::switch(v).map(|on| w.lossless = on)).used_by(&[Convert, Sanitize]),
    Row::new("progressive", "", Switch, "Write progressive JPEG",
        |w, v| parse::switch(v).map(|on| w.progressive = on)),
    Row::new("gamut", "GAMUT", Choice(GAMUTS), "The colour space; p3 keeps wide gamut, except in GIF [default: srgb]",
        |w, v| parse::gamut(v).map(|gamut| w.target.gamut = gamut)),
    Row::new("max-bytes", "SIZE", Text, "Lower the quality until each file is no larger, such as 100kB",
        |w, v| parse::size(v).map(|bytes| w.max_bytes = Some(bytes))),
    Row::new("first-frame", "", Switch, "Make a still of an animation's first frame",
        |w, v| parse::switch(v).map(|on| w.first_frame = on)),
    Row::new("pages", "PAGES", Text, "The pages or frames to take: 2, 1,3-5, 4- or all [default: 1 for a picture, else all]",
        |w, v| parse::pages(v).map(|pages| w.pages = Some(pages))).shared().used_by(&[Convert, Words, Sanitize]),
    Row::new("dpi", "N", Number { min: 1.0, max: MAX_DPI }, "Pixels per inch at which a PDF page or an SVG is drawn, and that the output states [default: 150 for PDF, 72 for SVG]",
        |w, v| parse::within(v, 1.0, MAX_DPI).map(|dpi| w.dpi = Some(dpi))).shared().used_by(&[Convert, Sanitize]),
    Row::new("no-text", "", Switch, "Leave the invisible text layer out of a PDF",
        |w, v| parse::switch(v).map(|on| w.no_text = on)).shared().used_by(&[Convert, Sanitize]),
    Row::new("keep-links", "", Switch, "Keep a document's http, https and mailto links in a PDF",
        |w, v| parse::switch(v).map(|on| w.keep_links = on)).shared().used_by(&[Convert, Sanitize]),
    Row::new("allow-partial", "", Switch, "Convert what there is of a picture that is cut short, with a warning",
        |w, v| parse::switch(v).map(|on| w.allow_partial = on)).shared().used_by(&[Convert, Sanitize]),
    Row::new("placeholders", "", Switch, "Also compute a BlurHash, a ThumbHash and the dominant colour",
        |w, v| parse::switch(v).map(|on| w.placeholders = on)).shared(),
];

pub(super) static VARIANT: Setting = Setting {
    name: "variant",
    value_name: "NAME:OPTIONS",
    kind: List,
    help: "One of several outputs from one decode, such as thumb:width=128,format=webp. It inherits the other options",
    operations: &[Convert],
};
