//! Keeps a long file out of memory. Its skeleton is the file with the data of each stream replaced
//! by where that is in the upload, and a few pages at a time are filled in again.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};

use glovebox_protocol::Failure;
use glovebox_worker::Reader;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Stream;
use lopdf::{Object, dictionary};
use memchr::memmem;

use super::copy::{Copier, Purpose, rectangle};
use super::tree::Leaf;
use super::{mend, object};

/// A smaller file is read whole: it weighs less than the pixels of a page.
const MIN_BYTES: u64 = 16 << 20;
/// Images and forms that pages may have in common, such as those of a letterhead.
const MAX_SHARED: usize = 8;
const CHUNK_BYTES: u64 = 256 << 10;
const START: &[u8] = b"stream";
const END: &[u8] = b"endstream";

/// `None` for a file that is better read whole.
pub(super) fn open(input: Reader) -> Option<Pdf> {
    if input.len() < MIN_BYTES {
        return None;
    }
    let mut skeleton = read(input)?;
    // An updated file has old objects that only its tables tell from the new, and decryption needs the data.
    let count = |word: &str| memmem::find_iter(&skeleton, word).count();
    if count("startxref") != 1 + count("/Linearized") || count("/Encrypt") > 0 {
        return None;
    }
    // The tables' offsets no longer hold. With no way to them, hayro searches for the objects.
    while let Some(at) = memmem::rfind(&skeleton, b"startxref") {
        skeleton[at] = b'%';
    }
    Pdf::new(skeleton).ok().filter(|pdf| !pools_images(pdf))
}

/// Whether pages share one list of all their images, so that filling any page would read them all.
fn pools_images(pdf: &Pdf) -> bool {
    let mut lists = pdf.pages().iter().map(|page| &page.resources().x_objects).filter(|list| list.len() > MAX_SHARED);
    let mut seen = HashSet::new();
    lists.any(|list| !seen.insert(list.data()))
}

fn read(input: Reader) -> Option<Vec<u8>> {
    let mut window = Window { input, bytes: Vec::new(), start: 0, offset: 0 };
    let mut skeleton = Vec::new();
    while window.pass(START, Some(&mut skeleton)).is_some() {
        let before = skeleton[..skeleton.len() - START.len()].trim_ascii_end();
        if !before.ends_with(b">>") {
            continue;
        }
        let head = &before[memmem::rfind(before, b"endobj").unwrap_or(0)..];
        if memmem::find(head, b"/ObjStm").is_some() {
            window.pass(END, Some(&mut skeleton))?;
        } else {
            let from = window.position();
            let to = window.pass(END, None)?;
            skeleton.extend(format!("\n{from} {to} \nendstream").bytes());
        }
    }
    Some(skeleton)
}

/// The part of the upload that is being searched.
struct Window {
    input: Reader,
    bytes: Vec<u8>,
    /// How many of the bytes have been passed.
    start: usize,
    /// Where in the upload they begin.
    offset: u64,
}

impl Window {
    fn position(&self) -> u64 {
        self.offset + self.start as u64
    }

    /// Moves past the next `word`, or to the end, and adds what it passes to `kept`. Returns where
    /// the word began, if it came.
    fn pass(&mut self, word: &[u8], mut kept: Option<&mut Vec<u8>>) -> Option<u64> {
        loop {
            let rest = &self.bytes[self.start..];
            let is_last = self.offset + self.bytes.len() as u64 == self.input.len();
            let found = memmem::find(rest, word);
            let unsure = if is_last { 0 } else { word.len() };
            let passed = found.map_or(rest.len().saturating_sub(unsure), |at| at + word.len());
            kept.iter_mut().for_each(|kept| kept.extend_from_slice(&rest[..passed]));
            self.start += passed;
            if found.is_some() || is_last {
                return found.map(|_| self.position() - word.len() as u64);
            }
            self.offset = self.position();
            self.bytes.drain(..std::mem::take(&mut self.start));
            (&mut self.input).take(CHUNK_BYTES).read_to_end(&mut self.bytes).ok().filter(|read| *read > 0)?;
        }
    }
}

/// The data that a stream of the skeleton stands for.
pub(super) fn data(stream: &Stream, input: &mut Reader) -> Option<Vec<u8>> {
    let stub = stream.raw_data();
    let mut numbers = stub.split(|byte| *byte == b' ').map(|number| str::from_utf8(number).ok()?.parse::<u64>().ok());
    let (from, to) = (numbers.next()??, numbers.next()??);
    let mut data = Vec::with_capacity(to.checked_sub(from)?.min(input.len()) as usize);
    input.seek(SeekFrom::Start(from)).ok()?;
    input.take(to - from).read_to_end(&mut data).ok()?;
    // A line break follows `stream`, and may precede `endstream`.
    data.drain(..[&b"\r\n"[..], b"\n", b"\r"].iter().find(|end| data.starts_with(end)).map_or(0, |end| end.len()));
    let is_exact = |length: &usize| data.get(*length..).is_some_and(|rest| rest.trim_ascii().is_empty());
    data.truncate(stream.dict().get("Length").filter(is_exact).unwrap_or(data.len()));
    Some(data)
}

/// A whole document of just these pages of the skeleton `pdf`.
pub(super) fn fill<'a>(pdf: &'a Pdf, leaves: &[&Leaf<'a>], input: Reader) -> Result<Pdf, Failure> {
    let mut copier = Copier::new(pdf.xref(), Purpose::Filling(input));
    let page = |leaf: &&Leaf<'a>| {
        let mut page = copier.entries(&leaf.dict, |key| matches!(key, b"Contents" | b"Annots" | b"UserUnit"));
        page.set("Type", "Page");
        page.set("MediaBox", rectangle(leaf.bounds));
        page.set("Rotate", i64::from(leaf.quarter_turns) * 90);
        page.set("Resources", copier.dictionary(&leaf.resources));
        copier.add(page)
    };
    let pages: Vec<Object> = leaves.iter().map(page).collect();
    let form =
        copier.entries(&object::dict(&object::catalog(pdf), "AcroForm"), |key| !matches!(key, b"Fields" | b"XFA"));
    mend::bind(pdf, pages, dictionary! { "AcroForm" => form }, copier)
}
