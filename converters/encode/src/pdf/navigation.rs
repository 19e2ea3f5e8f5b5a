//! Writes links and bookmarks. They wait for the end of their input, when every page is known.

use std::collections::BTreeMap;
use std::io::{self, Write};

use glovebox_media::{Bookmark, Destination, Link};

use super::file::{File, Id, hex};
use super::sheet::Sheet;

/// A page that has been written.
pub(super) struct Written {
    pub id: Id,
    pub sheet: Sheet,
    /// Its links, and the number that it has reserved for the list of them.
    pub links: Option<(Id, Vec<Link>)>,
}

/// By their numbers in the input.
pub(super) type Pages = BTreeMap<u32, Written>;

pub(super) fn write_links(pages: &Pages, file: &mut File, out: &mut dyn Write) -> io::Result<()> {
    for page in pages.values() {
        let Some((list, links)) = &page.links else { continue };
        let mut annotations = Vec::new();
        for link in links {
            if let Some([left, bottom, right, top]) = page.sheet.own_area(link.area)
                && let Some(to) = destination(&link.to, pages)
            {
                let area = format!("[{left:.2} {bottom:.2} {right:.2} {top:.2}]");
                annotations
                    .push(file.dictionary(out, &format!("/Type/Annot/Subtype/Link/Rect{area}/Border[0 0 0]{to}"))?);
            }
        }
        file.define_list(out, *list, &annotations)?;
    }
    Ok(())
}

/// The entry that leads to `to`, if that is to be had.
fn destination(to: &Destination, pages: &Pages) -> Option<String> {
    Some(match to {
        Destination::Address(address) => format!("/A<</S/URI/URI<{}>>>", hex(address.bytes())),
        Destination::Page { page, at: None } => format!("/Dest[{}/Fit]", pages.get(page)?.id),
        Destination::Page { page, at: Some(at) } => {
            let page = pages.get(page)?;
            let [left, top] = page.sheet.own_point(*at);
            format!("/Dest[{}/XYZ {left:.2} {top:.2} null]", page.id)
        }
    })
}

/// A bookmark whose page has been looked up.
pub(super) struct Mark {
    title: String,
    depth: u8,
    open: bool,
    to: Option<String>,
}

impl Mark {
    pub fn new(Bookmark { title, depth, open, to }: Bookmark, pages: &Pages) -> Self {
        Self { title, depth, open, to: to.and_then(|to| destination(&to, pages)) }
    }
}

/// Writes the tree of `bookmarks`, of which there are some, and returns its root.
pub(super) fn write_bookmarks(bookmarks: &[Mark], file: &mut File, out: &mut dyn Write) -> io::Result<Id> {
    let root = file.reserve();
    let children = Outline { file, out }.level(bookmarks, root)?;
    file.define(out, root, &format!("/Type/Outlines{}", children.entries(true)))?;
    Ok(root)
}

struct Outline<'o> {
    file: &'o mut File,
    out: &'o mut dyn Write,
}

/// The bookmarks under one parent.
struct Children {
    ids: Vec<Id>,
    /// How many lines they take while the parent is open.
    lines: usize,
}

impl Children {
    fn entries(&self, open: bool) -> String {
        let (Some(first), Some(last)) = (self.ids.first(), self.ids.last()) else { return String::new() };
        format!("/First {first}/Last {last}/Count {}{}", if open { "" } else { "-" }, self.lines)
    }
}

impl Outline<'_> {
    /// Writes all that is under `parent`. The host has checked the depths, which bounds the recursion.
    fn level(&mut self, bookmarks: &[Mark], parent: Id) -> io::Result<Children> {
        let families: Vec<_> = bookmarks.chunk_by(|_, next| next.depth > bookmarks[0].depth).collect();
        let ids: Vec<_> = families.iter().map(|_| self.file.reserve()).collect();
        let mut lines = ids.len();
        for (at, family) in families.into_iter().enumerate() {
            let (bookmark, children) = (&family[0], self.level(&family[1..], ids[at])?);
            let title = hex(bookmark.title.encode_utf16().flat_map(u16::to_be_bytes));
            let mut entries = format!("/Title<FEFF{title}>/Parent {parent}{}", children.entries(bookmark.open));
            entries.extend(ids[..at].last().map(|previous| format!("/Prev {previous}")));
            entries.extend(ids.get(at + 1).map(|next| format!("/Next {next}")));
            entries.extend(bookmark.to.as_deref());
            self.file.define(self.out, ids[at], &entries)?;
            if bookmark.open {
                lines += children.lines;
            }
        }
        Ok(Children { ids, lines })
    }
}
