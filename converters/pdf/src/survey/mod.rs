//! A look through a page's content before it is drawn: what it uses, and whether that is all
//! there and comes to an end.
//!
//! It finds names by their slashes and does not parse, so it may see a little more than is used.

mod damage;

use std::collections::{HashMap, HashSet};
use std::io::Read;

use flate2::bufread::DeflateDecoder;
use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::Failure;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{Dict, Name, Object, Stream};

use super::mend::Form;
use super::object::{self, Identity};
use super::tree::Leaf;
use super::{annotation, layers};

/// Bytes of drawing instructions in one stream. A large map has a tenth of this.
const MAX_STREAM_BYTES: u64 = 256 << 20;
/// Bytes of instructions on a page, counting a form each time that it is drawn.
const MAX_WORK: u64 = 4 << 30;
/// What it costs to start on a form, in the same measure.
const FORM_WORK: u64 = 256;
/// The kinds of resource that can lead to further drawings.
const NESTING: [&str; 4] = ["Font", "XObject", "Pattern", "ExtGState"];
/// hayro draws nothing below this depth.
const MAX_DEPTH: usize = 50;

/// What a page uses.
#[derive(Default)]
pub(super) struct Survey<'a> {
    /// The size of its own instructions.
    pub content_bytes: usize,
    pub fonts: Vec<Dict<'a>>,
    /// The width and height of each image.
    pub images: Vec<[u32; 2]>,
    /// The images whose data ends early.
    pub damaged: Vec<Stream<'a>>,
    /// The names of the images and forms that it draws.
    pub drawn: HashSet<Vec<u8>>,
    /// The forms that need mending.
    pub forms: Vec<Form<'a>>,
    /// Whether something shows by a rule on layers that hayro would not follow.
    pub has_misread_layers: bool,
}

impl<'a> Survey<'a> {
    pub fn of(leaf: &Leaf<'a>, page: u32, cx: &Context) -> Result<Self, Failure> {
        let mut walk = Walk { cx, page, found: Self::default(), seen: HashMap::new(), depth: 0, blends: false };
        let content = walk.page_content(&leaf.dict)?;
        walk.found.content_bytes = content.len();
        let mut work = walk.content(&content, &leaf.resources)?;
        for appearance in annotation::shown(&leaf.dict).iter().filter_map(annotation::stored) {
            work = work.saturating_add(walk.form(&appearance, None, &leaf.resources)?);
        }
        if work > MAX_WORK {
            return Err(Failure::limit(format_args!("page {page} repeats its content too often to ever be drawn")));
        }
        walk.found.forms.retain(|form| form.needs_mending(walk.blends));
        Ok(walk.found)
    }
}

struct Walk<'a, 'c> {
    cx: &'c Context,
    page: u32,
    found: Survey<'a>,
    /// The work of each thing met so far; `None` while the walk is inside it.
    seen: HashMap<Identity, Option<u64>>,
    depth: usize,
    /// Whether the page names a blend mode.
    blends: bool,
}

impl<'a> Walk<'a, '_> {
    fn corrupt(&self, what: &str) -> Failure {
        Failure::corrupt(format_args!("page {} {what}", self.page))
    }

    fn page_content(&self, page: &Dict<'a>) -> Result<Vec<u8>, Failure> {
        let parts = match page.get::<Object>("Contents") {
            Some(Object::Array(parts)) => object::items(&parts),
            None if page.get_ref("Contents").is_none() => Vec::new(),
            part => vec![part],
        };
        let mut content = Vec::new();
        for part in parts {
            match part {
                Some(Object::Stream(stream)) => self.decode(&stream, &mut content)?,
                Some(Object::Null(_)) => {}
                _ => return Err(self.corrupt("has lost its content: the PDF is damaged or cut short")),
            }
            content.push(b' ');
        }
        Ok(content)
    }

    /// Appends a stream's instructions. hayro's own inflation has no cap, and hides damage.
    fn decode(&self, stream: &Stream, content: &mut Vec<u8>) -> Result<(), Failure> {
        let (raw, start) = (stream.raw_data(), content.len());
        let plain_flate = stream.filters()[..] == [Filter::FlateDecode] && !stream.dict().contains_key("DecodeParms");
        let whole = match &raw[..] {
            _ if raw.trim_ascii().is_empty() => true,
            // Past zlib's header and short of its checksum, which many writers get wrong.
            [0x78, _, deflate @ ..] if plain_flate => {
                let read = DeflateDecoder::new(deflate).take(MAX_STREAM_BYTES + 1).read_to_end(content);
                read.is_ok()
            }
            _ => stream.decoded_data().map(|data| content.extend_from_slice(&data)).is_ok(),
        };
        if content.len() as u64 > MAX_STREAM_BYTES {
            let (page, max) = (self.page, MAX_STREAM_BYTES >> 20);
            return Err(Failure::limit(format_args!("page {page} unpacks to over {max} MiB of instructions")));
        }
        if !whole && content.len() == start {
            return Err(self.corrupt("has content that cannot be unpacked"));
        }
        if !whole {
            self.cx.warn(WarningKind::NotDrawn, &format!("page {} is damaged; its end may be missing", self.page));
        }
        Ok(())
    }

    /// Follows what `content` names. Returns its work.
    fn content(&mut self, content: &[u8], resources: &Dict<'a>) -> Result<u64, Failure> {
        let [fonts, objects, patterns, states] = NESTING.map(|key| object::dict(resources, key));
        let (shadings, properties) = (object::dict(resources, "Shading"), object::dict(resources, "Properties"));
        let mut work = content.len() as u64;
        for ((name, usage), times) in mentions(content) {
            let Some(name) = Name::new(name) else { continue };
            let state = states.get::<Dict>(&name).unwrap_or_default();
            let mask = object::dict(&state, "SMask");
            self.blends |=
                state.contains_key("BM") && !["Normal", "Compatible"].contains(&&*object::name(&state, "BM"));
            self.found.has_misread_layers |= layers::is_misread(&properties, &name);
            if usage == Usage::Drawn {
                work = work.saturating_add(self.drawn(&name, &objects, resources)?.saturating_mul(times));
            } else if usage == Usage::Shading {
                if !shadings.get(&name).is_some_and(|shading| damage::is_shading(&shading)) {
                    self.not_drawn("a gradient that is lost or malformed");
                }
            } else if usage == Usage::Pattern {
                if let Some(cell) = self.stream(&patterns, &name)? {
                    work = work.saturating_add(self.instructions(&cell, &Dict::empty())?);
                }
                if !patterns.get(&name).is_some_and(|pattern| damage::is_pattern(&pattern)) {
                    self.not_drawn("a pattern that is lost or malformed");
                }
            } else if let Some(font) = fonts.get::<Dict>(&name) {
                self.font(font, resources)?;
            } else if let Some(group) = self.stream(&mask, b"G")? {
                work = work.saturating_add(self.form(&group, Some(&mask), resources)?);
            } else if let Some(cell) = self.stream(&patterns, &name)? {
                work = work.saturating_add(self.instructions(&cell, &Dict::empty())?);
            } else if fonts.get_ref(&name).is_some() {
                self.cx.warn(WarningKind::FontSubstituted, "a font is lost from the PDF; its text may be missing");
            }
        }
        Ok(work)
    }

    /// Notes a font. The glyphs of a Type 3 font are drawings, and hayro would follow a loop of them for ever.
    fn font(&mut self, font: Dict<'a>, outer: &Dict<'a>) -> Result<(), Failure> {
        if !self.enter(&font)? {
            return Ok(());
        }
        let (glyphs, resources) =
            (object::dict(&font, "CharProcs"), font.get("Resources").unwrap_or_else(|| outer.clone()));
        let can_nest = NESTING.iter().any(|key| !object::dict(&resources, key).is_empty());
        for glyph in glyphs.keys().filter_map(|name| glyphs.get::<Stream>(name)) {
            if can_nest || glyph.dict().contains_key("Resources") {
                self.instructions(&glyph, &resources)?;
            }
        }
        self.leave(&font, 0);
        self.found.fonts.push(font);
        Ok(())
    }

    /// The stream under `key`, if there is one. To hayro, a reference back to an enclosing object is a lost one.
    fn stream(&self, dict: &Dict<'a>, key: &[u8]) -> Result<Option<Stream<'a>>, Failure> {
        match dict.get::<Object>(key) {
            Some(Object::Stream(stream)) => Ok(Some(stream)),
            None if dict.get_ref(key).is_some() => {
                Err(self.corrupt("has lost an image or a drawing, or has one that contains itself: the PDF is damaged"))
            }
            _ => Ok(None),
        }
    }

    /// The work of the image or form that `Do` draws.
    fn drawn(&mut self, name: &Name, objects: &Dict<'a>, resources: &Dict<'a>) -> Result<u64, Failure> {
        self.found.drawn.insert(name.to_vec());
        let Some(stream) = self.stream(objects, name)? else {
            self.cx.warn(WarningKind::NotDrawn, &format!("page {} names an image that it does not have", self.page));
            return Ok(0);
        };
        self.found.has_misread_layers |= layers::is_misread(stream.dict(), b"OC");
        if object::name(stream.dict(), "Subtype") == "Form" {
            return self.form(&stream, None, resources);
        }
        if !damage::is_image(stream.dict()) {
            self.not_drawn("an image that lacks its type or size");
        }
        let size = ["Width", "Height"].map(|key| stream.dict().get(key).unwrap_or(0).max(1));
        self.cx.check_size(size[0], size[1])?;
        self.found.images.push(size);
        if self.seen.insert(object::identity(stream.dict()), Some(0)).is_some() {
            return Ok(FORM_WORK);
        }
        if damage::is_cut_jpeg(&stream) {
            self.not_drawn("a JPEG image whose end is missing");
        } else if damage::is_cut_short(&stream, size) {
            self.cx.warn(
                WarningKind::NotDrawn,
                &format!("an image on page {} is damaged; the rest of it is black", self.page),
            );
            self.found.damaged.push(stream);
        }
        Ok(FORM_WORK)
    }

    fn not_drawn(&self, what: &str) {
        self.cx.warn(WarningKind::NotDrawn, &format!("page {} has {what}", self.page));
    }

    /// The work of a form, which may be the group of a soft `mask`.
    fn form(&mut self, stream: &Stream<'a>, mask: Option<&Dict>, outer: &Dict<'a>) -> Result<u64, Failure> {
        if !self.seen.contains_key(&object::identity(stream.dict())) {
            self.found.has_misread_layers |= layers::is_misread(stream.dict(), b"OC");
            self.found.forms.push(Form::new(stream.clone(), mask));
        }
        self.instructions(stream, outer)
    }

    /// The work of a form, a pattern or a glyph.
    fn instructions(&mut self, stream: &Stream<'a>, outer: &Dict<'a>) -> Result<u64, Failure> {
        if self.enter(stream.dict())? {
            let mut content = Vec::new();
            self.decode(stream, &mut content)?;
            let resources = stream.dict().get("Resources").unwrap_or_else(|| outer.clone());
            let work = self.content(&content, &resources)?.saturating_add(FORM_WORK);
            self.leave(stream.dict(), work);
        }
        Ok(self.seen.get(&object::identity(stream.dict())).copied().flatten().unwrap_or(0))
    }

    /// Steps into something that can hold drawings. Returns whether this is the first time.
    fn enter(&mut self, dict: &Dict) -> Result<bool, Failure> {
        match self.seen.get(&object::identity(dict)) {
            Some(Some(_)) => Ok(false),
            None if self.depth < MAX_DEPTH => {
                self.seen.insert(object::identity(dict), None);
                self.depth += 1;
                Ok(true)
            }
            _ => Err(self.corrupt("has a drawing that contains itself, or is nested without end")),
        }
    }

    fn leave(&mut self, dict: &Dict, work: u64) {
        self.depth -= 1;
        self.seen.insert(object::identity(dict), Some(work));
    }
}

/// What the operator after a name does with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Usage {
    Drawn,
    Shading,
    Pattern,
    Other,
}

/// Each name in `content` with its usage, and how often, in a fixed order.
fn mentions(content: &[u8]) -> Vec<((&[u8], Usage), u64)> {
    let ends_token = |byte: &u8| byte.is_ascii_whitespace() || b"\0/()<>[]{}%".contains(byte);
    let mut counts = HashMap::new();
    for slash in memchr::memchr_iter(b'/', content) {
        let rest = &content[slash + 1..];
        let (name, rest) = rest.split_at(rest.iter().position(ends_token).unwrap_or(rest.len()));
        // A key in the dictionary of an inline image, such as `/F`, is no resource.
        if matches!(rest.trim_ascii_start().first(), Some(b'/' | b'[')) {
            continue;
        }
        let usage = match rest.trim_ascii_start().split(ends_token).next() {
            Some(b"Do") => Usage::Drawn,
            Some(b"sh") => Usage::Shading,
            Some(b"scn" | b"SCN") => Usage::Pattern,
            _ => Usage::Other,
        };
        *counts.entry((name, usage)).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable();
    counts
}
