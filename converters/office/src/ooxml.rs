//! DOCX, XLSX and PPTX.

use std::mem;

use glovebox_common::Context;
use glovebox_common::markup::{self, Step};
use glovebox_media::{ActiveContent, Format, WarningKind};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;
use office_oxide::core::Error;
use office_oxide::docx::{DocxDocument, DocxError};
use office_oxide::pptx::{PptxDocument, PptxError};
use office_oxide::xlsx::{XlsxDocument, XlsxError};

use crate::package::Package;
use crate::{Document, links, sheet};

pub(crate) fn read(format: Format, mut package: Package<Reader>, cx: &Context) -> Result<Document, Failure> {
    let mut document = Document::new(format);
    let properties = package.optional("docProps/core.xml")?.unwrap_or_default();
    document.credit(markup::first_text(&properties, &["title"]), markup::first_text(&properties, &["creator"]));
    for name in package.names() {
        if name.ends_with(".rels") {
            note_relationships(&package.required(&name)?, &mut document)?;
        } else if name.starts_with("word/") && name.ends_with(".xml") {
            note_fields(&package.required(&name)?, &mut document);
        }
    }
    let left_out = match format {
        Format::Docx => read_text(cx, &mut document),
        Format::Xlsx => read_sheets(cx, &mut document),
        _ => read_slides(cx, &mut document),
    }?;
    if !left_out.is_empty() {
        cx.warn(WarningKind::NotDrawn, &format!("some parts were not read: {}", left_out.join("; ")));
    }
    Ok(document)
}

/// A part's name is free, so it is the relationships that say what it is.
fn note_relationships(part: &[u8], document: &mut Document) -> Result<(), Failure> {
    markup::walk(part, |step| {
        let Step::Open("Relationship", attributes) = step else { return };
        let kind = attributes.get("Type").unwrap_or_default();
        let kind = kind.rsplit('/').next().unwrap_or_default();
        let is_external = attributes.get("TargetMode").is_some_and(|mode| mode.eq_ignore_ascii_case("External"));
        let is_anchor = attributes.get("Target").is_some_and(|target| target.starts_with('#'));
        document.note_if(matches!(kind, "vbaProject" | "xlMacrosheet" | "xlIntlMacrosheet"), ActiveContent::Macros);
        document.note_if(matches!(kind, "oleObject" | "package" | "control"), ActiveContent::EmbeddedObjects);
        document
            .note_if(is_external && !is_anchor || matches!(kind, "externalLink" | "connections"), ActiveContent::Links);
    })
}

/// An instruction may be split over several runs, up to the field's next mark.
fn note_fields(part: &[u8], document: &mut Document) {
    let (mut instruction, mut is_inside) = (String::new(), false);
    // Whether a damaged part matters is for the reader of the text to say.
    let _ = markup::walk(part, |step| match step {
        Step::Open("instrText", _) => is_inside = true,
        Step::Close("instrText") => is_inside = false,
        Step::Text(text) if is_inside => instruction.push_str(text),
        Step::Open("fldChar" | "fldSimple", attributes) => {
            let instruction = attributes.get("instr").unwrap_or_else(|| mem::take(&mut instruction));
            document.note_if(links::field_leads_outside(&instruction), ActiveContent::Links);
        }
        _ => {}
    });
}

/// This and the next two return the lesser parts that could not be read.
fn read_text(cx: &Context, document: &mut Document) -> Result<Vec<String>, Failure> {
    let mut docx = DocxDocument::from_reader(cx.input()).map_err(|why| match why {
        DocxError::Core(why) => failure(&why),
        why => damaged(why),
    })?;
    // Left there, they would be listed in the text.
    let left_out = mem::take(&mut docx.unreadable_parts);
    docx.unreadable_parts_omitted = 0;
    document.note_if(docx.has_macros, ActiveContent::Macros);
    document.parts.push(docx.plain_text());
    Ok(left_out)
}

fn read_sheets(cx: &Context, document: &mut Document) -> Result<Vec<String>, Failure> {
    let xlsx = XlsxDocument::from_reader(cx.input()).map_err(|why| match why {
        XlsxError::Core(why) => failure(&why),
        why => damaged(why),
    })?;
    if let Some((name, why)) = xlsx.unreadable_sheets.first() {
        return Err(damaged(format_args!("cannot read the sheet {name}: {why}")));
    }
    document.note_if(xlsx.has_macros, ActiveContent::Macros);
    for (index, worksheet) in xlsx.worksheets.iter().enumerate() {
        if let Some(why) = &worksheet.damage {
            return Err(damaged(format_args!("cannot read the sheet {}: {why}", worksheet.name)));
        }
        let shapes = worksheet.text_shapes.iter().map(|shape| shape.text.clone());
        let charts = worksheet.chart_text.iter().map(ToString::to_string);
        let comments = worksheet.comments.iter().map(|comment| comment.text.clone());
        let rows = xlsx.sheet_plain_text(index).unwrap_or_default();
        document.parts.push(sheet::text(
            &worksheet.name,
            &worksheet.header_footer,
            rows,
            shapes.chain(charts).chain(comments),
        ));
    }
    document.append(&xlsx.chart_text.join("\n"));
    Ok(describe(&xlsx.unreadable_parts))
}

fn read_slides(cx: &Context, document: &mut Document) -> Result<Vec<String>, Failure> {
    let pptx = PptxDocument::from_reader(cx.input()).map_err(|why| match why {
        PptxError::Core(why) => failure(&why),
        why => damaged(why),
    })?;
    document.note_if(pptx.has_macros, ActiveContent::Macros);
    for (index, slide) in pptx.slides.iter().enumerate() {
        if let Some(why) = &slide.parse_error {
            return Err(damaged(format_args!("cannot read slide {}: {why}", index + 1)));
        }
        // The label is office_oxide's word, and not the document's.
        document.parts.push(pptx.slide_plain_text(index).unwrap_or_default().replace("\n\n[Notes]\n", "\n"));
    }
    document.append(&pptx.master_static_text().join("\n"));
    Ok(describe(&pptx.unreadable_parts))
}

fn describe(parts: &[(String, String)]) -> Vec<String> {
    parts.iter().map(|(part, why)| format!("{part}: {why}")).collect()
}

fn failure(error: &Error) -> Failure {
    match error {
        Error::DecompressionLimit { .. } | Error::PackageLimit(_) => Failure::limit(error),
        _ => damaged(error),
    }
}

pub(crate) fn damaged(why: impl std::fmt::Display) -> Failure {
    Failure::corrupt(format_args!("the document is damaged: {why}"))
}
