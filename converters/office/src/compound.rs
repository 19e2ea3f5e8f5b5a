//! DOC, XLS and PPT, which are streams in a compound file.

use glovebox_common::Context;
use glovebox_media::{ActiveContent, Format, OfficeFacts};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;
use office_oxide::cfb::{CfbReader, EntryType, SummaryProperties};
use office_oxide::doc::{DocDocument, DocError};
use office_oxide::ppt::{PptDocument, PptError, TextRun, TextType};
use office_oxide::xls::{Sheet, XlsDocument, XlsError};
use office_oxide::xlsx::worksheet::SheetHeaderFooter;

use crate::ooxml::damaged;
use crate::{Document, encrypted, links, sheet};

/// Installers and mail messages are compound files too.
pub(crate) fn identify(input: Reader) -> Result<Option<Format>, Failure> {
    let file = CfbReader::new(input).map_err(damaged)?;
    if file.entries().is_empty() {
        return Err(damaged("its directory is missing"));
    }
    if file.has_root_entry("EncryptedPackage") {
        return Err(encrypted());
    }
    let streams = [
        ("WordDocument", Format::Doc),
        ("Workbook", Format::Xls),
        ("Book", Format::Xls),
        ("PowerPoint Document", Format::Ppt),
    ];
    Ok(streams.into_iter().find(|(name, _)| file.has_root_entry(name)).map(|(_, format)| format))
}

pub(crate) fn read(format: Format, cx: &Context) -> Result<Document, Failure> {
    let mut file = CfbReader::new(cx.input()).map_err(damaged)?;
    let mut document = Document::new(format);
    // Word keeps each object in a storage called `_` and a number, and Excel in one called `MBD` and a number.
    let is_object =
        |name: &str| name.starts_with("MBD") || name.strip_prefix('_').is_some_and(|id| id.parse::<i64>().is_ok());
    let has_objects =
        file.entries().iter().any(|entry| entry.entry_type == EntryType::Storage && is_object(&entry.name));
    document.note_if(has_objects, ActiveContent::EmbeddedObjects);
    match format {
        Format::Doc => read_text(&file.open_stream("WordDocument").map_err(damaged)?, cx, &mut document),
        Format::Xls => read_sheets(&file.open_stream("Workbook").unwrap_or_default(), cx, &mut document),
        _ => read_slides(cx, &mut document),
    }?;
    // LibreOffice writes the properties in UTF-8, a code page that office_oxide takes for Latin-1.
    const UTF_8: &[u8] = b"\x02\0\0\0\xe9\xfd";
    let properties = file.open_stream("\u{5}SummaryInformation").unwrap_or_default();
    if properties.windows(UTF_8.len()).any(|property| property == UTF_8) {
        let mend = |text: String| String::from_utf8(text.chars().map(|c| c as u8).collect()).unwrap_or(text);
        let OfficeFacts { title, author, .. } = document.facts().office.unwrap_or_default();
        document.credit(title.map(mend), author.map(mend));
    }
    Ok(document)
}

fn note_common(properties: Option<&SummaryProperties>, has_macros: bool, document: &mut Document) {
    if let Some(SummaryProperties { title, author, .. }) = properties {
        document.credit(title.clone(), author.clone());
    }
    document.note_if(has_macros, ActiveContent::Macros);
}

fn read_text(stream: &[u8], cx: &Context, document: &mut Document) -> Result<(), Failure> {
    let doc = DocDocument::from_reader(cx.input()).map_err(|why| match why {
        DocError::Encrypted => encrypted(),
        DocError::UnsupportedVersion(_) => Failure::unsupported(why).seeming("doc"),
        why => damaged(why),
    })?;
    if !doc.text_complete() {
        return Err(damaged("some of its text is missing"));
    }
    note_common(doc.summary_properties(), doc.has_macros(), document);
    document.note_if(has_field_that_leads_outside(stream), ActiveContent::Links);
    let stories = [doc.plain_text_ref()].into_iter().chain(doc.subdocuments().iter().map(|story| story.text.as_str()));
    stories.flat_map(str::lines).for_each(|line| document.append(&break_rows(line)));
    Ok(())
}

/// A table comes as one line, with a tab behind each cell and one more behind each row. An empty cell looks like
/// the end of a row, so the narrowest grid that fits is taken.
fn break_rows(line: &str) -> String {
    const MAX_COLUMNS: usize = 63;
    let fields: Vec<_> = line.split('\t').collect();
    let cells = &fields[..fields.len() - 1];
    let fits = |step: &usize| cells.len() % step == 0 && cells.chunks(*step).all(|row| row[step - 1].is_empty());
    match (2..=MAX_COLUMNS + 1).find(fits) {
        Some(step) => fields.chunks(step).map(|row| row.join("\t")).collect::<Vec<_>>().join("\n"),
        None => line.replace("\t\t", "\n"),
    }
}

/// A field's instruction follows the byte 0x13 in the text, which has one or two bytes for each character.
fn has_field_that_leads_outside(stream: &[u8]) -> bool {
    stream.split(|byte| *byte == 0x13).skip(1).any(|rest| {
        let start: String = rest.iter().take(64).filter(|byte| **byte != 0).map(|byte| char::from(*byte)).collect();
        links::field_leads_outside(&start)
    })
}

fn read_sheets(stream: &[u8], cx: &Context, document: &mut Document) -> Result<(), Failure> {
    let xls = XlsDocument::from_reader(cx.input()).map_err(|why| match why {
        XlsError::Encrypted | XlsError::EncryptionNotSupported(_) => encrypted(),
        XlsError::UnsupportedVersion(_) => Failure::unsupported(why).seeming("xls"),
        why => damaged(why),
    })?;
    if xls.truncated() {
        return Err(damaged(format_args!("some of its cells are missing. {}", xls.notices().join(" "))));
    }
    note_common(xls.summary_properties(), xls.has_macros(), document);
    let Unread { mut margins, refers_to_other_files } = Unread::find(stream);
    document.note_if(refers_to_other_files, ActiveContent::Links);
    margins.resize_with(xls.sheets.len(), SheetHeaderFooter::default);
    for (worksheet, margins) in xls.sheets.iter().zip(&margins) {
        document.note_if(worksheet.kind == office_oxide::ir::SheetKind::Macro, ActiveContent::Macros);
        document.note_if(worksheet.hyperlinks.iter().any(|link| links::is_outside(&link.target)), ActiveContent::Links);
        let comments = worksheet.comments.iter().map(|comment| comment.text.clone());
        let notes = worksheet.chart_text.iter().cloned().chain(comments);
        document.parts.push(sheet::text(&worksheet.name, margins, rows(worksheet), notes));
    }
    document.append(&xls.chart_text().join("\n"));
    Ok(())
}

fn rows(worksheet: &Sheet) -> String {
    let mut text = String::new();
    for (row, cells) in worksheet.rows.iter().enumerate() {
        for column in 0..cells.len() {
            text.extend([&*worksheet.display_text(row, column).unwrap_or_default(), "\t"]);
        }
        text.push('\n');
    }
    text
}

/// What office_oxide passes over in the records of Excel 97 and later.
#[derive(Default)]
struct Unread {
    /// Of each sheet.
    margins: Vec<SheetHeaderFooter>,
    refers_to_other_files: bool,
}

impl Unread {
    fn find(mut stream: &[u8]) -> Self {
        const BEGIN: u16 = 0x809;
        const END: u16 = 0x0a;
        const ENCRYPTED: u16 = 0x2f;
        const HEADER: u16 = 0x14;
        const FOOTER: u16 = 0x15;
        const SUPPORTING_BOOK: u16 = 0x1ae;
        let mut unread = Self::default();
        // The workbook's own records come first. A chart's lie within its sheet's.
        let (mut depth, mut is_past_workbook) = (0_u32, false);
        while let Some((&[a, b, c, d], rest)) = stream.split_first_chunk()
            && let Some((body, rest)) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())
        {
            stream = rest;
            match (u16::from_le_bytes([a, b]), unread.margins.last_mut()) {
                (ENCRYPTED, _) => break,
                (BEGIN, _) => {
                    unread.margins.extend((depth == 0 && is_past_workbook).then(SheetHeaderFooter::default));
                    depth += 1;
                    is_past_workbook = true;
                }
                (END, _) => depth = depth.saturating_sub(1),
                (HEADER, Some(margins)) if depth == 1 => margins.odd_header = string(body),
                (FOOTER, Some(margins)) if depth == 1 => margins.odd_footer = string(body),
                // One of four bytes stands for this workbook, or for an add-in.
                (SUPPORTING_BOOK, _) => unread.refers_to_other_files |= body.len() > 4,
                _ => {}
            }
        }
        unread
    }
}

/// Behind its length, a flag says whether a string is UTF-16 or Latin-1.
fn string(record: &[u8]) -> Option<String> {
    let (&[_, _, flags], bytes) = record.split_first_chunk()?;
    let text = match flags & 1 {
        0 => encoding_rs::mem::decode_latin1(bytes),
        _ => encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0,
    };
    Some(text.into_owned())
}

fn read_slides(cx: &Context, document: &mut Document) -> Result<(), Failure> {
    let ppt = PptDocument::from_reader(cx.input()).map_err(|why| match why {
        PptError::Encrypted => encrypted(),
        why => damaged(why),
    })?;
    if !ppt.text_complete() {
        return Err(damaged("some of its text is missing"));
    }
    note_common(ppt.summary_properties(), ppt.has_macros(), document);
    let join =
        |runs: &[&TextRun], between: &str| runs.iter().map(|run| run.text.as_str()).collect::<Vec<_>>().join(between);
    for slide in &ppt.slides {
        let (notes, shown): (Vec<_>, Vec<_>) = slide.text_runs.iter().partition(|run| run.text_type == TextType::Notes);
        let mut lines = vec![join(&shown, "\n")];
        for row in slide.tables.iter().flat_map(|table| &table.rows) {
            let cells = row.iter().map(|cell| join(&Vec::from_iter(cell), " ").replace('\r', " "));
            lines.push(cells.collect::<Vec<_>>().join("\t"));
        }
        lines.push(join(&notes, "\n"));
        document.parts.push(lines.join("\n"));

        let ranges = slide.text_runs.iter().flat_map(|run| &run.link_ranges).map(|range| &range.url);
        let mut targets = slide.text_runs.iter().flat_map(|run| &run.hyperlink).chain(ranges);
        document.note_if(targets.any(|target| links::is_outside(target)), ActiveContent::Links);
        document.note_if(!slide.ole_object_refs.is_empty(), ActiveContent::EmbeddedObjects);
    }
    document.append(&join(&Vec::from_iter(&ppt.master_text), "\n"));
    Ok(())
}
