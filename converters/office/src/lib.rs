//! Reads the text and the facts of office documents. It runs in a worker, on the upload's own bytes.
//!
//! office_oxide parses Microsoft's six formats. OpenDocument, EPUB and RTF are read here, since only
//! their text is wanted. Nothing is laid out: pages come from LibreOffice.

mod compound;
mod document;
mod epub;
mod links;
mod odf;
mod ooxml;
mod package;
mod rtf;
mod sheet;

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_protocol::Failure;

pub use self::document::Document;
pub use self::epub::epub_as_html;
use self::package::Package;

/// The format of a file that starts with `head`, if it is an office document.
pub fn identify(head: &[u8], cx: &Context) -> Result<Option<Format>, Failure> {
    match head {
        [b'P', b'K', 3, 4, ..] => package::identify(head, cx.input()),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => compound::identify(cx.input()),
        _ => Ok(rtf::is_rtf(head).then_some(Format::Rtf)),
    }
}

/// Reads a document of a format that [`identify`] has found.
pub fn read(format: Format, cx: &Context) -> Result<Document, Failure> {
    // It would open an embedded document on a thread, and cut a long text short. Memory is capped anyway.
    office_oxide::limits::set_max_embedded_depth(0);
    office_oxide::limits::set_max_text_chars(usize::MAX);
    let package = || Package::open_within(cx.input(), cx.opening.max_memory);
    match format {
        Format::Docx | Format::Xlsx | Format::Pptx => ooxml::read(format, package()?, cx),
        Format::Doc | Format::Xls | Format::Ppt => compound::read(format, cx),
        Format::Odt | Format::Ods | Format::Odp => odf::read(format, package()?),
        Format::Epub => epub::read(package()?),
        _ => rtf::read(&cx.input().into_vec()?),
    }
}

fn encrypted() -> Failure {
    Failure::password("the document is encrypted, and only a PDF can be opened with a password")
}
