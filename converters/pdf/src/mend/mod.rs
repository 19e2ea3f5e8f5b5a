//! Makes a copy of some pages that hayro can draw in full: with an appearance for each annotation,
//! a granted font for each missing one, and the geometry that viewers use.

mod form;

use glovebox_common::Context;
use glovebox_protocol::Failure;
use hayro::hayro_syntax::{Pdf, object as theirs};
use lopdf::{Dictionary, Object, Stream, dictionary};

pub(super) use self::form::Form;
use super::annotation::{self, Annotation, Studio};
use super::copy::{Copier, Purpose, rectangle};
use super::fonts::Fonts;
use super::{Sheet, object};

/// A document of just these pages, or `None` if they are fine as they stand.
pub(super) fn pages<'a>(
    pdf: &'a Pdf,
    batch: &[Sheet<'a, '_>],
    fonts: &mut Fonts<'a>,
    cx: &Context,
) -> Result<Option<Pdf>, Failure> {
    let catalog = object::catalog(pdf);
    let mut copier = Copier::new(pdf.xref(), Purpose::Drawing);
    let mut needed = batch.iter().any(|sheet| {
        sheet.original.is_none() || sheet.survey.has_misread_layers || annotation::has_gaps(&sheet.leaf.dict)
    });
    for font in batch.iter().flat_map(|sheet| &sheet.survey.fonts) {
        needed |= fonts.replace_if_needed(font, &mut copier);
    }
    for image in batch.iter().flat_map(|sheet| &sheet.survey.damaged) {
        let padded = padded(image, &mut copier);
        copier.replace(image.dict(), padded);
        needed = true;
    }
    for form in batch.iter().flat_map(|sheet| &sheet.survey.forms) {
        let mended = form.mended(&mut copier);
        copier.replace(form.stream.dict(), mended);
        needed = true;
    }
    let mut studio = Studio { form: object::dict(&catalog, "AcroForm"), fonts, copier: &mut copier, cx };
    let annotations: Vec<_> = batch.iter().map(|sheet| studio.annotations(&sheet.leaf.dict)).collect();
    if !needed && annotations.iter().flatten().all(Annotation::is_drawn_as_stored) {
        return Ok(None);
    }
    let kids: Vec<_> = batch.iter().zip(annotations).map(|(sheet, list)| page(sheet, list, &mut copier)).collect();
    bind(pdf, kids, Dictionary::new(), copier).map(Some)
}

/// Makes a document of copied pages, with the layers of `pdf` and what else `catalog` has.
pub(super) fn bind<'a>(
    pdf: &'a Pdf,
    pages: Vec<Object>,
    mut catalog: Dictionary,
    mut copier: Copier<'a>,
) -> Result<Pdf, Failure> {
    let count = pages.len();
    catalog.set("Pages", copier.add(dictionary! { "Type" => "Pages", "Count" => count as i64, "Kids" => pages }));
    catalog.set("OCProperties", copier.entry(&object::catalog(pdf), "OCProperties"));
    let mut bytes = Vec::new();
    copier.finish(catalog).save_to(&mut bytes)?;
    let bound = Pdf::new(bytes).ok().filter(|bound| bound.pages().len() == count);
    bound.ok_or_else(|| Failure::corrupt("the PDF's pages are too malformed to be drawn"))
}

fn page<'a>(sheet: &Sheet<'a, '_>, annotations: Vec<Annotation<'a>>, copier: &mut Copier<'a>) -> Object {
    let annotations: Vec<_> = annotations.into_iter().flat_map(|annotation| annotation.copy(copier)).collect();
    let page = dictionary! {
        "Type" => "Page",
        "MediaBox" => rectangle(sheet.leaf.bounds),
        "Contents" => copier.entry(&sheet.leaf.dict, "Contents"),
        "Resources" => resources(sheet, copier),
        "Annots" => annotations,
    };
    copier.add(page)
}

/// Many files give every page the images of all pages, so only those that are drawn are copied.
fn resources<'a>(sheet: &Sheet<'a, '_>, copier: &mut Copier<'a>) -> Dictionary {
    let mut resources = copier.entries(&sheet.leaf.resources, |key| key != b"XObject");
    let objects = object::dict(&sheet.leaf.resources, "XObject");
    resources.set("XObject", copier.entries(&objects, |name| sheet.survey.drawn.contains(name)));
    resources
}

/// A damaged image with zeros for what is lost, as viewers show it.
fn padded<'a>(image: &theirs::Stream<'a>, copier: &mut Copier<'a>) -> Stream {
    let [width, height, bits] =
        ["Width", "Height", "BitsPerComponent"].map(|key| image.dict().get(key).unwrap_or(1_usize));
    let mut samples = image.decoded_data().unwrap_or_default().into_owned();
    // Enough for four inks; hayro ignores what is over.
    samples.resize((width * 4 * bits.min(16)).div_ceil(8) * height, 0);
    Stream::new(copier.entries(image.dict(), |key| !matches!(key, b"Filter" | b"DecodeParms")), samples)
}
