//! Reads a document's links and bookmarks, and keeps those that lead to a page of the output.
//!
//! They are read at the start, since pages are drawn from partial copies of the file.

use std::collections::{HashMap, HashSet};

use glovebox_common::Context;
use glovebox_media::{
    Allowance, Bookmark, DecodeRequest, Destination, Link, MAX_BOOKMARK_DEPTH, MAX_TITLE_BYTES, Removed,
    is_safe_address,
};
use glovebox_protocol::clip;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self as theirs, Array, Dict, MaybeRef, Object, ObjectIdentifier};
use hayro::kurbo::{Point, Rect};

use super::text::Hidden;
use super::tree::{Leaf, Tree};
use super::{annotation, object};

/// The links and bookmarks that are still to be sent.
pub(super) struct Navigation {
    /// By page.
    links: HashMap<u32, Vec<Link>>,
    bookmarks: Vec<Bookmark>,
    /// For each page, the bookmarks that lead to it.
    leading_to: HashMap<u32, Vec<usize>>,
    /// The bookmarks that spell out a hidden word.
    telling: HashSet<usize>,
}

impl Navigation {
    pub fn read<'a>(pdf: &'a Pdf, tree: &Tree<'a>, pages: &[u32], request: &DecodeRequest, cx: &Context) -> Self {
        let ids = tree.leaves.iter().map(|leaf| leaf.as_ref()?.dict.obj_id());
        let numbers = ids.zip(1..).filter_map(|(id, number)| Some((id?, number))).collect();
        let (names, allowance) = (named_destinations(pdf), Allowance::default());
        let mut reader = Reader { pdf, tree, pages, numbers, names, keep_links: request.keep_links, allowance, cx };
        let bookmarks = reader.bookmarks();
        let links = pages.iter().map(|page| (*page, reader.links(*page))).collect();
        let mut leading_to: HashMap<_, Vec<_>> = HashMap::new();
        for (index, bookmark) in bookmarks.iter().enumerate() {
            if let Some(Destination::Page { page, .. }) = bookmark.to {
                leading_to.entry(page).or_default().push(index);
            }
        }
        Self { links, bookmarks, leading_to, telling: HashSet::new() }
    }

    /// Whether a title or an address could give away what `page` hides.
    pub fn could_tell(&self, page: u32) -> bool {
        self.leading_to.contains_key(&page) || self.links.get(&page).into_iter().flatten().any(is_address)
    }

    /// Hands over the links of a page. An address often repeats the words under it, and a bookmark its
    /// heading, so they go where those words are hidden.
    pub fn take_links(&mut self, page: u32, hidden: &Hidden, cx: &Context) -> Vec<Link> {
        let leading = self.leading_to.get(&page).into_iter().flatten();
        self.telling.extend(leading.filter(|index| hidden.is_told_by(&self.bookmarks[**index].title)));
        let mut links = self.links.remove(&page).unwrap_or_default();
        let lies_on_hidden = |link: &mut Link| {
            let [left, top, right, bottom] = link.area.map(f64::from);
            is_address(link) && hidden.is_in(Rect::new(left, top, right, bottom))
        };
        if links.extract_if(.., lies_on_hidden).count() > 0 {
            cx.note_removed(Removed::Links);
        }
        links
    }

    pub fn into_bookmarks(self, cx: &Context) -> Vec<Bookmark> {
        let kept = (0..self.bookmarks.len()).map(|index| !self.telling.contains(&index));
        prune(self.bookmarks.into_iter().zip(kept), cx)
    }
}

fn is_address(link: &Link) -> bool {
    matches!(link.to, Destination::Address(_))
}

/// Leaves the bookmarks that are marked as kept. Those under one that goes move up a level.
fn prune(bookmarks: impl Iterator<Item = (Bookmark, bool)>, cx: &Context) -> Vec<Bookmark> {
    // The old depths of the kept bookmarks that the next one is under.
    let (mut pruned, mut above) = (Vec::new(), Vec::new());
    for (bookmark, is_kept) in bookmarks {
        above.retain(|depth| *depth < bookmark.depth);
        if is_kept {
            let depth = above.len() as u8;
            above.push(bookmark.depth);
            pruned.push(Bookmark { depth, ..bookmark });
        } else {
            cx.note_removed(Removed::Bookmarks);
        }
    }
    pruned
}

struct Reader<'a, 'r> {
    pdf: &'a Pdf,
    tree: &'r Tree<'a>,
    /// Those of the output, ascending.
    pages: &'r [u32],
    numbers: HashMap<ObjectIdentifier, u32>,
    names: HashMap<Vec<u8>, MaybeRef<Object<'a>>>,
    keep_links: bool,
    allowance: Allowance,
    cx: &'r Context,
}

impl<'a> Reader<'a, '_> {
    fn links(&mut self, page: u32) -> Vec<Link> {
        let (Ok(leaf), mut links) = (self.tree.leaf(page), Vec::new()) else { return Vec::new() };
        for dict in annotation::shown(&leaf.dict) {
            let Some(rect) = object::rect(&dict, "Rect").filter(|_| leads_somewhere(&dict)) else { continue };
            let area = leaf.upright().transform_rect_bbox(rect).intersect(leaf.area());
            match self.destination(&dict, Some(page)) {
                _ if !area.is_finite() || area.is_zero_area() => {}
                Some(to) if self.allowance.take(to.text_bytes()) => {
                    links.push(Link { area: [area.x0, area.y0, area.x1, area.y1].map(|edge| edge as f32), to });
                }
                _ if object::name(&dict, "Subtype") == "Link" => self.cx.note_removed(Removed::Links),
                _ => {}
            }
        }
        links
    }

    fn bookmarks(&mut self) -> Vec<Bookmark> {
        let outlines = object::dict(&object::catalog(self.pdf), "Outlines");
        let (mut pending, mut seen) = (vec![(outlines.get_raw("First"), 0)], HashSet::new());
        // Each with whether it is meant to lead somewhere.
        let mut found: Vec<(Bookmark, bool)> = Vec::new();
        while let Some((item, depth)) = pending.pop() {
            let item = item.and_then(|item| resolve(self.pdf, item)?.into_dict());
            let Some(item) = item.filter(|item| seen.insert(object::identity(item))) else { continue };
            let (title, to) = (title(&item), self.destination(&item, None));
            if !self.allowance.take(title.len() + to.as_ref().map_or(0, Destination::text_bytes)) {
                self.cx.note_removed(Removed::Bookmarks);
                break;
            }
            let open = item.get::<i32>("Count").is_some_and(|count| count > 0);
            found.push((Bookmark { title, depth, open, to }, leads_somewhere(&item)));
            pending.push((item.get_raw("Next"), depth));
            pending.push((item.get_raw("First"), MAX_BOOKMARK_DEPTH.min(depth + 1)));
        }
        let kept = self.kept(&found);
        prune(found.into_iter().map(|(bookmark, _)| bookmark).zip(kept), self.cx)
    }

    /// Which bookmarks have a place in the output. The titles of pages that are left out do not.
    fn kept(&self, found: &[(Bookmark, bool)]) -> Vec<bool> {
        let is_whole = self.pages.len() == self.tree.leaves.len();
        let is_kept = |(at, (bookmark, is_meant_to_lead)): (usize, &(Bookmark, bool))| {
            let mut under = found[at + 1..].iter().take_while(|(other, _)| other.depth > bookmark.depth);
            bookmark.to.is_some() || !is_meant_to_lead && (is_whole || under.any(|(other, _)| other.to.is_some()))
        };
        found.iter().enumerate().map(is_kept).collect()
    }

    /// Where a bookmark leads, or a link that is on page `from`.
    fn destination(&self, item: &Dict<'a>, from: Option<u32>) -> Option<Destination> {
        let action = object::dict(item, "A");
        match object::name(&action, "S").as_str() {
            "GoTo" => self.place(action.get("D")?),
            "URI" if self.keep_links => address(action.get::<theirs::String>("URI")?.as_bytes()),
            "Named" => {
                let page = match object::name(&action, "N").as_str() {
                    "FirstPage" => self.pages.first(),
                    "LastPage" => self.pages.last(),
                    "NextPage" => self.pages.get(self.pages.binary_search(&from?).ok()? + 1),
                    "PrevPage" => self.pages[..self.pages.binary_search(&from?).ok()?].last(),
                    _ => None,
                };
                Some(Destination::Page { page: *page?, at: None })
            }
            _ => self.place(item.get("Dest")?),
        }
    }

    /// The place that a destination, or the name of one, stands for.
    fn place(&self, destination: Object<'a>) -> Option<Destination> {
        let named = |name: &[u8]| match self.names.get(name)? {
            MaybeRef::Ref(reference) => self.pdf.xref().get((*reference).into()),
            MaybeRef::NotRef(object) => Some(object.clone()),
        };
        let destination = match destination {
            Object::Name(name) => named(&name)?,
            Object::String(name) => named(name.as_bytes())?,
            other => other,
        };
        let array: Array = match destination {
            Object::Dict(dict) => dict.get("D")?,
            other => other.into_array()?,
        };
        let mut items = array.raw_iter();
        let page = match items.next()? {
            MaybeRef::Ref(page) => *self.numbers.get(&page.into())?,
            // The standard allows an index only for another file, but viewers take it.
            MaybeRef::NotRef(index) => u32::try_from(index.into_number()?.as_i64().checked_add(1)?).ok()?,
        };
        self.pages.binary_search(&page).ok()?;
        let view: Vec<_> = items.take(5).map(|item| resolve(self.pdf, item)).collect();
        Some(Destination::Page { page, at: corner(&view, self.tree.leaf(page).ok()?) })
    }
}

fn leads_somewhere(item: &Dict) -> bool {
    item.contains_key("A") || item.contains_key("Dest")
}

/// Follows a reference afresh. Through its parent, hayro would remember the whole chain that led there.
fn resolve<'a>(pdf: &'a Pdf, value: MaybeRef<Object<'a>>) -> Option<Object<'a>> {
    match value {
        MaybeRef::Ref(reference) => pdf.xref().get(reference.into()),
        MaybeRef::NotRef(object) => Some(object),
    }
}

/// Each name of a destination, from the catalog's dictionary and from its tree of names.
fn named_destinations(pdf: &Pdf) -> HashMap<Vec<u8>, MaybeRef<Object<'_>>> {
    let catalog = object::catalog(pdf);
    let mut names: HashMap<_, _> =
        object::dict(&catalog, "Dests").entries().map(|(name, value)| (name.to_vec(), value)).collect();
    let (mut pending, mut seen) = (vec![object::dict(&object::dict(&catalog, "Names"), "Dests")], HashSet::new());
    while let Some(node) = pending.pop() {
        let items = |key| node.get::<Array>(key).into_iter().flat_map(|array| array.raw_iter());
        let kids = items("Kids").filter_map(|kid| resolve(pdf, kid)?.into_dict());
        pending.extend(kids.filter(|kid| seen.insert(object::identity(kid))));
        let mut pairs = items("Names");
        while let (Some(name), Some(value)) = (pairs.next(), pairs.next()) {
            if let Some(Object::String(name)) = resolve(pdf, name) {
                names.insert(name.as_bytes().to_vec(), value);
            }
        }
    }
    names
}

/// The top left corner of a view, such as `/XYZ 72 700 0`, on the upright page.
fn corner(view: &[Option<Object>], leaf: &Leaf) -> Option<[f32; 2]> {
    let number = |at: usize| Some(view.get(at)?.clone()?.into_number()?.as_f64());
    let (x, y) = match &*view.first()?.clone()?.into_name()? {
        b"XYZ" => (number(1), number(2)),
        b"FitH" | b"FitBH" => (None, number(1)),
        b"FitV" | b"FitBV" => (number(1), None),
        b"FitR" => (number(1), number(4)),
        _ => return None,
    };
    let origin = leaf.upright().inverse() * Point::ZERO;
    let corner = leaf.upright() * Point::new(x.unwrap_or(origin.x), y.unwrap_or(origin.y));
    let [width, height] = leaf.points();
    corner.is_finite().then(|| [corner.x.clamp(0.0, width) as f32, corner.y.clamp(0.0, height) as f32])
}

fn title(bookmark: &Dict) -> String {
    let title = bookmark.get("Title").as_ref().and_then(object::text).unwrap_or_default();
    clip(&title.split_whitespace().collect::<Vec<_>>().join(" "), MAX_TITLE_BYTES).to_owned()
}

/// An address as a browser would send it, if it is of a kind that may be kept.
fn address(bytes: &[u8]) -> Option<Destination> {
    let text = str::from_utf8(bytes).map_or_else(|_| object::decode_text(bytes), str::to_owned);
    let spell = |byte: u8| match byte {
        b'!'..=b'~' if byte != b'\\' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let address: String = text.trim_matches(|char| char <= ' ').bytes().map(spell).collect();
    is_safe_address(&address).then_some(Destination::Address(address))
}
