//! Finds what a document has that a PDF made from its pages will not, and says so.

use std::collections::{BTreeSet, HashSet};

use glovebox_common::Context;
use glovebox_media::{ActiveContent, Removed, WarningKind};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, MaybeRef, Object};

use super::tree::Tree;
use super::{inspect, object};

/// These lead to other pages, or to the bulk of the file, where nothing acts.
const NOT_FOLLOWED: [&str; 8] = ["Pages", "P", "D", "Dest", "Dests", "Resources", "AP", "StructTreeRoot"];

/// Notes what the document as a whole has, and what `pages` of it have. Links and bookmarks are noted as they are read.
pub(super) fn note<'a>(pdf: &'a Pdf, tree: &Tree<'a>, pages: &[u32], cx: &Context) {
    let catalog = object::catalog(pdf);
    let leaves = pages.iter().filter_map(|page| tree.leaf(*page).ok());
    let mut seen = HashSet::new();
    for root in leaves.map(|leaf| &leaf.dict).chain([&catalog]) {
        let mut pending = Vec::new();
        look_at(root, &mut pending, cx);
        while let Some(value) = pending.pop() {
            let object = match value {
                MaybeRef::Ref(reference) => seen.insert(reference).then(|| pdf.xref().get(reference.into())).flatten(),
                MaybeRef::NotRef(object) => Some(object),
            };
            match object {
                Some(Object::Array(items)) => pending.extend(items.raw_iter()),
                Some(Object::Dict(dict)) if !matches!(&*object::name(&dict, "Type"), "Page" | "Pages") => {
                    look_at(&dict, &mut pending, cx);
                }
                _ => {}
            }
        }
    }
}

fn look_at<'a>(dict: &Dict<'a>, pending: &mut Vec<MaybeRef<Object<'a>>>, cx: &Context) {
    kinds(dict).for_each(|kind| cx.note_removed(kind));
    let is_followed = |key: &[u8]| NOT_FOLLOWED.iter().all(|other| other.as_bytes() != key);
    pending.extend(dict.entries().filter(|(key, _)| is_followed(key)).map(|(_, value)| value));
}

fn kinds(dict: &Dict) -> impl Iterator<Item = Removed> {
    let subtype = object::name(dict, "Subtype");
    let active = inspect::named_content(object::name(dict, "S").as_bytes(), subtype.as_bytes());
    let named = active.filter_map(|kind| match kind {
        ActiveContent::Javascript => Some(Removed::Scripts),
        ActiveContent::Launch | ActiveContent::Submit => Some(Removed::Actions),
        ActiveContent::Attachments => Some(Removed::Attachments),
        ActiveContent::Forms => Some(Removed::Forms),
        ActiveContent::Media => Some(Removed::Media),
        _ => None,
    });
    let has_items = |key| dict.get::<Array>(key).is_some_and(|items| items.raw_iter().next().is_some());
    let has_text = |key| dict.get(key).as_ref().and_then(object::text).is_some_and(|text| !text.trim().is_empty());
    let opens_with = object::name(&object::dict(dict, "OpenAction"), "S");
    // The text of the other kinds is on the page, or only describes them.
    let keeps_a_note = dict.contains_key("Rect") && !matches!(&*subtype, "" | "Link" | "Widget" | "FreeText");
    let by_key = [
        (has_text("JS"), Removed::Scripts),
        (!matches!(&*opens_with, "" | "GoTo" | "JavaScript"), Removed::Actions),
        (dict.contains_key("EF"), Removed::Attachments),
        (dict.contains_key("XFA") || dict.contains_key("FT"), Removed::Forms),
        (dict.contains_key("ByteRange") || object::name(dict, "FT") == "Sig" && is_filled(dict), Removed::Signatures),
        (keeps_a_note && subtype != "FileAttachment" && has_text("Contents"), Removed::Comments),
        (has_items("OCGs"), Removed::Layers),
        (object::dict(dict, "StructTreeRoot").contains_key("K"), Removed::Tags),
    ];
    by_key.into_iter().filter_map(|(holds, kind)| holds.then_some(kind)).chain(named)
}

fn is_filled(field: &Dict) -> bool {
    !object::dict(field, "V").is_empty()
}

/// Names all that was noted in one warning. Hidden text has its own, which names the pages.
pub(super) fn warn(cx: &Context, keep_links: bool) {
    let removed: BTreeSet<_> = cx.removed().into_iter().collect();
    let name = |kind| match kind {
        Removed::Scripts => Some("scripts"),
        Removed::Actions => Some("actions"),
        Removed::Attachments => Some("attachments"),
        Removed::Forms => Some("forms (what their fields show is in the picture)"),
        Removed::Links if keep_links => Some("some links"),
        Removed::Links => Some("links that lead out of it (`keep_links` keeps http, https and mailto)"),
        Removed::Bookmarks => Some("some bookmarks"),
        Removed::Signatures => Some("digital signatures"),
        Removed::Encryption => Some("encryption"),
        Removed::Media => Some("sound, video or 3D"),
        Removed::Comments => Some("the text of comments"),
        Removed::Layers => Some("layers"),
        Removed::Tags => Some("accessibility tags"),
        _ => None,
    };
    let names: Vec<_> = removed.into_iter().filter_map(name).collect();
    if !names.is_empty() {
        cx.warn(WarningKind::Removed, &format!("removed from the PDF: {}", names.join("; ")));
    }
}

/// A portfolio's pages are only a cover. What its user sees are the files attached to it.
pub(super) fn warn_of_portfolio(pdf: &Pdf, cx: &Context) {
    if object::catalog(pdf).contains_key("Collection") {
        let message = "the PDF is a portfolio: only its cover was read, and the documents attached to it are left out";
        cx.warn(WarningKind::NotDrawn, message);
    }
}
