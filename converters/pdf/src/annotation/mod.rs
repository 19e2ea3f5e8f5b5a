//! Decides how each annotation looks: by the appearance that the file stores, or by one made here.

mod field;
mod label;
mod markup;
mod pen;

use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::clip;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Object, Stream};
use hayro::kurbo::Rect;
use lopdf::dictionary;

use self::field::Field;
use self::pen::Pen;
use super::copy::{Copier, rectangle};
use super::fonts::Fonts;
use super::object;

/// The flags `Hidden` and `NoView`.
const UNSEEN: u32 = 1 << 1 | 1 << 5;

/// An annotation that shows.
pub(super) struct Annotation<'a> {
    dict: Dict<'a>,
    rect: Rect,
    look: Look<'a>,
}

enum Look<'a> {
    Stored(Stream<'a>),
    /// Drawn in the page's own units.
    Made(Pen),
    /// The second over the first.
    Both(Stream<'a>, Pen),
}

impl<'a> Annotation<'a> {
    /// Whether hayro draws the same from the file as it stands. It ignores an annotation's layer.
    pub fn is_drawn_as_stored(&self) -> bool {
        let is_its_choice = matches!(&self.look, Look::Stored(look) if Some(look) == stored(&self.dict).as_ref());
        is_its_choice && !self.dict.contains_key("OC")
    }

    pub fn copy(self, copier: &mut Copier<'a>) -> Vec<lopdf::Object> {
        let parts = match self.look {
            Look::Stored(stream) => vec![(self.rect, copier.stream(&stream))],
            Look::Made(pen) => vec![pen.finish()],
            Look::Both(stream, pen) => vec![(self.rect, copier.stream(&stream)), pen.finish()],
        };
        let annotation = |(rect, mut appearance): (Rect, lopdf::Stream)| {
            if self.dict.contains_key("OC") {
                appearance.dict.set("OC", copier.entry(&self.dict, "OC"));
            }
            dictionary! { "Rect" => rectangle(rect), "AP" => dictionary! { "N" => copier.add(appearance) } }.into()
        };
        parts.into_iter().map(annotation).collect()
    }
}

/// What appearances are made with.
pub(super) struct Studio<'a, 's> {
    /// The document's form, which holds the defaults of its fields.
    pub form: Dict<'a>,
    pub fonts: &'s mut Fonts<'a>,
    pub copier: &'s mut Copier<'a>,
    pub cx: &'s Context,
}

impl<'a> Studio<'a, '_> {
    pub fn annotations(&mut self, page: &Dict<'a>) -> Vec<Annotation<'a>> {
        let annotation = |dict: Dict<'a>| {
            let rect = object::rect(&dict, "Rect")?;
            Some(Annotation { look: self.look(&dict, rect)?, rect, dict })
        };
        shown(page).into_iter().filter_map(annotation).collect()
    }

    fn look(&mut self, dict: &Dict<'a>, rect: Rect) -> Option<Look<'a>> {
        match (object::name(dict, "Subtype").as_str(), stored(dict)) {
            ("Widget", stored) => Field::new(dict, &self.form).look(stored, rect, self),
            (_, Some(stream)) => Some(Look::Stored(stream)),
            // These show only under the pointer, or while they play.
            ("Link" | "Popup" | "Screen", None) => None,
            (kind, None) => markup::draw(kind, dict, rect, self).map(Look::Made).or_else(|| {
                self.not_drawn(&format!("a `{}` annotation has no stored appearance", clip(kind, 40)));
                None
            }),
        }
    }

    fn not_drawn(&self, message: &str) {
        self.cx.warn(WarningKind::NotDrawn, message);
    }
}

fn entries<'a>(page: &Dict<'a>) -> Vec<Option<Dict<'a>>> {
    let items = page.get::<Array>("Annots").map(|list| object::items(&list)).unwrap_or_default();
    items.into_iter().map(|item| item?.into_dict()).collect()
}

/// The page's annotations that are not hidden.
pub(super) fn shown<'a>(page: &Dict<'a>) -> Vec<Dict<'a>> {
    entries(page).into_iter().flatten().filter(|dict| dict.get::<u32>("F").unwrap_or(0) & UNSEEN == 0).collect()
}

/// Whether the page's list has an entry that is no annotation, at which hayro stops drawing them.
pub(super) fn has_gaps(page: &Dict) -> bool {
    entries(page).iter().any(Option::is_none)
}

/// The appearance that hayro would draw.
pub(super) fn stored<'a>(annotation: &Dict<'a>) -> Option<Stream<'a>> {
    let stream = match object::dict(annotation, "AP").get("N")? {
        Object::Dict(states) => states.get(object::name(annotation, "AS")).or_else(|| states.get("Off")),
        other => other.into_stream(),
    };
    stream.filter(is_appearance)
}

fn is_appearance(stream: &Stream) -> bool {
    stream.dict().contains_key("BBox")
}

/// An XFA form keeps its layout and values in XML, which is not drawn.
pub(super) fn warn_of_xfa(pdf: &Pdf, cx: &Context) {
    if object::dict(&object::catalog(pdf), "AcroForm").contains_key("XFA") {
        cx.warn(
            WarningKind::NotDrawn,
            "the PDF has an XFA form, which is not drawn; values held only there are missing",
        );
    }
}
