//! What `inspect` says about a PDF, read with lopdf.

use std::collections::BTreeSet;

use glovebox_common::Context;
use glovebox_media::{ActiveContent, PageSize, PdfFacts};
use glovebox_protocol::Failure;
use hayro::hayro_syntax::Pdf;
use lopdf::{Dictionary, Document, Object};

use super::copy::{Copier, Purpose};
use super::object;
use super::source::Source;
use super::tree::Tree;

pub(super) fn facts(source: &Source, pdf: &Pdf, cx: &Context) -> Result<PdfFacts, Failure> {
    let mut facts = PdfFacts::default();
    facts.page_sizes = page_sizes(&Tree::read(pdf, cx)?);
    facts.version = version(pdf);
    facts.encrypted = source.is_encrypted();
    // Parsers differ on a damaged file, and a filter must hear of what either of them sees.
    let documents: Vec<_> = source.load().into_iter().chain([as_hayro_sees_it(source, pdf)]).collect();
    let mut active = BTreeSet::new();
    documents.iter().for_each(|document| find_active(document, &mut active));
    if let Some(document) = documents.iter().find(|document| document.catalog().is_ok()) {
        read_info(document, &mut facts);
    }
    facts.active = active.into_iter().collect();
    Ok(facts)
}

/// All that the catalog leads to, decrypted, and the information dictionary.
fn as_hayro_sees_it(source: &Source, pdf: &Pdf) -> Document {
    let mut copier = Copier::new(pdf.xref(), Purpose::Structure);
    let [catalog, info] =
        [object::catalog(pdf), source.info(pdf).unwrap_or_default()].map(|dict| copier.dictionary(&dict));
    let mut document = copier.finish(catalog);
    document.trailer.set("Info", info);
    document
}

/// The catalog's version if it has one, else the header's.
fn version(pdf: &Pdf) -> String {
    let index = pdf.version() as u8;
    if index < 8 { format!("1.{index}") } else { format!("2.{}", index - 8) }
}

fn page_sizes(tree: &Tree) -> Vec<PageSize> {
    let mut sizes: Vec<PageSize> = Vec::new();
    for (number, leaf) in (1..).zip(&tree.leaves) {
        let Some(leaf) = leaf else { continue };
        let mut size = PageSize::default();
        [size.width, size.height] = leaf.points().map(|side| ((side * 100.0).round() / 100.0) as f32);
        [size.first, size.last] = [number; 2];
        match sizes.last_mut() {
            Some(run) if (run.last + 1, run.width, run.height) == (number, size.width, size.height) => {
                run.last = number
            }
            _ => sizes.push(size),
        }
    }
    sizes
}

/// The document's information dictionary, and failing that its XMP, which is all that PDF 2.0 has.
fn read_info(document: &Document, facts: &mut PdfFacts) {
    let info = document.trailer.get_deref(b"Info", document).and_then(Object::as_dict).ok();
    let xmp = document.catalog().and_then(|catalog| catalog.get_deref(b"Metadata", document)?.as_stream());
    let xmp = xmp.and_then(|stream| stream.get_plain_content_with_limit(4 << 20)).unwrap_or_default();
    let xmp = String::from_utf8_lossy(&xmp);
    let read = |key: &str, property| {
        let bytes = info.and_then(|info| info.get_deref(key.as_bytes(), document).and_then(Object::as_str).ok());
        let tidy = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        bytes.map(object::decode_text).and_then(tidy).or_else(|| xmp_property(&xmp, property).and_then(tidy))
    };
    facts.title = read("Title", "dc:title");
    facts.author = read("Author", "dc:creator");
    facts.producer = read("Producer", "pdf:Producer");
    facts.created = read("CreationDate", "xmp:CreateDate").and_then(|text| date(&text));
    facts.modified = read("ModDate", "xmp:ModifyDate").and_then(|text| date(&text));
}

/// A property's first value, whether it is written as an element or as an attribute.
fn xmp_property(xmp: &str, name: &str) -> Option<String> {
    let element = || {
        let inside = xmp.split_once(&format!("<{name}"))?.1.split_once(&format!("</{name}"))?.0;
        inside.split('<').filter_map(|part| Some(part.split_once('>')?.1)).find(|text| !text.trim().is_empty())
    };
    let attribute = || xmp.split_once(&format!("{name}=\""))?.1.split('"').next();
    element().or_else(attribute).map(object::unescape_xml)
}

/// `D:20240517093000+02'00'` or `2024-05-17T09:30+02:00` as `2024-05-17T09:30:00+02:00`.
fn date(text: &str) -> Option<String> {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    let time_starts = text.find('T').or_else(|| (text.get(4..5) == Some("-")).then_some(text.len())).unwrap_or(0);
    let (local, zone) =
        text.split_at(text[time_starts..].find(['Z', '+', '-']).map_or(text.len(), |at| time_starts + at));
    let field = |digits: &str, at: usize, default: u8| digits.get(at..at + 2).map_or(Ok(default), str::parse).ok();
    let (local, offset) = (digits(local), digits(zone));
    let (year, month, day) = (local.get(..4)?, field(&local, 4, 1)?, field(&local, 6, 1)?);
    let (hour, minute, second) = (field(&local, 8, 0)?, field(&local, 10, 0)?, field(&local, 12, 0)?);
    let zone = match zone.chars().next() {
        Some('Z') => "+00:00".into(),
        Some(sign) => format!("{sign}{:02}:{:02}", field(&offset, 0, 0)?, field(&offset, 2, 0)?),
        None => String::new(),
    };
    let valid = (1..=12).contains(&month) && (1..=31).contains(&day) && hour < 24 && minute < 60 && second <= 60;
    valid.then(|| format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{zone}"))
}

/// Looks at every dictionary, whether or not a page leads to it.
fn find_active(document: &Document, active: &mut BTreeSet<ActiveContent>) {
    let mut pending: Vec<_> = document.objects.values().collect();
    while let Some(object) = pending.pop() {
        match object {
            Object::Array(items) => pending.extend(items),
            Object::Dictionary(dict) | Object::Stream(lopdf::Stream { dict, .. }) => {
                active.extend(Entries { dict, document }.active());
                pending.extend(dict.iter().map(|(_, value)| value));
            }
            _ => {}
        }
    }
}

/// What a dictionary is by the names under its `S` and its `Subtype`.
pub(super) fn named_content(action: &[u8], subtype: &[u8]) -> impl Iterator<Item = ActiveContent> + use<> {
    use ActiveContent::*;
    let by_action = match action {
        b"JavaScript" => Some(Javascript),
        b"Launch" | b"GoToR" | b"GoToE" => Some(Launch),
        b"SubmitForm" | b"ImportData" => Some(Submit),
        b"URI" => Some(Links),
        b"Sound" | b"Movie" | b"Rendition" | b"RichMediaExecute" => Some(Media),
        _ => None,
    };
    let by_subtype = match subtype {
        b"Widget" => Some(Forms),
        b"FileAttachment" => Some(Attachments),
        b"Sound" | b"Movie" | b"RichMedia" | b"3D" => Some(Media),
        _ => None,
    };
    by_action.into_iter().chain(by_subtype)
}

/// A dictionary whose references are followed.
#[derive(Clone, Copy)]
struct Entries<'a> {
    dict: &'a Dictionary,
    document: &'a Document,
}

impl<'a> Entries<'a> {
    fn get(self, key: &str) -> Option<&'a Object> {
        self.dict.get_deref(key.as_bytes(), self.document).ok().filter(|value| !value.is_null())
    }

    fn name(self, key: &str) -> &'a [u8] {
        self.get(key).and_then(|value| value.as_name().ok()).unwrap_or_default()
    }

    fn child(self, key: &str) -> Option<Self> {
        Some(Self { dict: self.get(key)?.as_dict().ok()?, ..self })
    }

    fn active(self) -> impl Iterator<Item = ActiveContent> {
        use ActiveContent::*;
        let has_fields = self.child("AcroForm").and_then(|form| form.get("Fields")?.as_array().ok()?.first());
        let by_key = [
            (self.get("JS").is_some_and(|script| script.as_str().is_ok() || script.as_stream().is_ok()), Javascript),
            (self.child("EF").is_some() || self.name("Type") == b"EmbeddedFile", Attachments),
            (self.child("AcroForm").is_some_and(|form| form.get("XFA").is_some()), Xfa),
            (has_fields.is_some(), Forms),
            (self.acts_unasked(), OpenAction),
        ];
        let named = named_content(self.name("S"), self.name("Subtype"));
        by_key.into_iter().filter_map(|(holds, kind)| holds.then_some(kind)).chain(named)
    }

    /// Whether opening the document, or turning to a page, does more than move the view.
    fn acts_unasked(self) -> bool {
        let triggers = self.child("AA").into_iter().flat_map(|events| ["O", "PO", "PV"].map(|key| events.child(key)));
        let mut actions = triggers.chain([self.child("OpenAction")]).flatten();
        actions.any(|action| !matches!(action.name("S"), b"GoTo" | b"") || action.get("Next").is_some())
    }
}
