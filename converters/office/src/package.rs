//! The ZIP archive that holds an OOXML, OpenDocument or EPUB file.

use std::io::{Read, Seek};

use glovebox_common::markup::{self, Step};
use glovebox_media::Format;
use glovebox_protocol::{Failure, Limit};
use zip::ZipArchive;
use zip::result::ZipError;

/// Real spreadsheets shrink to a hundredth at most. Past this ratio, an archive of some size is a bomb.
const MAX_RATIO: u128 = 250;
const HARMLESS_BYTES: u128 = 64 << 20;
/// The most that is read of a part in order to tell the format.
const MAX_LABEL_BYTES: u64 = 4 << 20;

pub(crate) struct Package<R> {
    archive: ZipArchive<R>,
    /// The most bytes in one part.
    max_part: u64,
}

impl<R: Read + Seek> Package<R> {
    fn open(file: R, max_part: u64) -> Result<Self, Failure> {
        let archive = ZipArchive::new(file).map_err(|why| damaged("its archive", why))?;
        Ok(Self { archive, max_part })
    }

    /// Refuses an archive that would unpack to more than `max_bytes`, or to far more than any document does.
    pub fn open_within(file: R, max_bytes: u64) -> Result<Self, Failure> {
        let mut package = Self::open(file, max_bytes)?;
        let (mut packed, mut unpacked) = (0_u128, 0_u128);
        for index in 0..package.archive.len() {
            let entry = package.archive.by_index_raw(index).map_err(|why| damaged("its archive", why))?;
            if entry.encrypted() {
                return Err(crate::encrypted());
            }
            packed += u128::from(entry.compressed_size());
            unpacked += u128::from(entry.size());
        }
        let what = format!("the document would unpack to {} MiB", unpacked >> 20);
        if unpacked > HARMLESS_BYTES.max(packed * MAX_RATIO) {
            return Err(Failure::limit(format_args!(
                "{what}, over {MAX_RATIO} times its size: it seems to be a ZIP bomb"
            )));
        }
        if unpacked > max_bytes.into() {
            return Err(Failure::over(
                Limit::Memory,
                format_args!("{what}, over the limit of {} MiB", max_bytes >> 20),
            ));
        }
        Ok(package)
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.archive.len())
            .filter_map(|index| Some(self.archive.name_for_index(index)?.ok()?.into_owned()))
            .collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    /// A part's bytes, if there is such a part.
    pub fn optional(&mut self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        let entry = match self.archive.by_name(name) {
            Ok(entry) => entry,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => return Err(crate::encrypted()),
            Err(why) => return Err(damaged(name, why)),
        };
        let most = entry.size().min(self.max_part);
        let mut bytes = Vec::new();
        let read = entry.take(most.saturating_add(1)).read_to_end(&mut bytes);
        let is_understated = read.as_ref().is_err_and(|why| why.to_string().contains("larger than its declared"));
        if is_understated || bytes.len() as u64 > most {
            return Err(Failure::limit(format_args!("{name} unpacks to over {most} bytes: it seems to be a ZIP bomb")));
        }
        read.map(|_| Some(bytes)).map_err(|why| damaged(name, why))
    }

    pub fn required(&mut self, name: &str) -> Result<Vec<u8>, Failure> {
        self.optional(name)?.ok_or_else(|| damaged(name, "it is missing"))
    }
}

fn damaged(part: &str, why: impl std::fmt::Display) -> Failure {
    Failure::corrupt(format_args!("the document is damaged: cannot read {part}: {why}"))
}

/// The format of an archive that starts with `head`, if it is a document.
pub(crate) fn identify(head: &[u8], file: impl Read + Seek) -> Result<Option<Format>, Failure> {
    let first_name = head.get(30..).unwrap_or_default();
    let starts_as_document = ["[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/", "mimetype"]
        .iter()
        .any(|name| first_name.starts_with(name.as_bytes()));
    match Package::open(file, MAX_LABEL_BYTES).and_then(label) {
        Err(_) if !starts_as_document => Ok(None),
        labelled => labelled,
    }
}

fn label(mut package: Package<impl Read + Seek>) -> Result<Option<Format>, Failure> {
    let mut media_types = Vec::new();
    media_types.extend(package.optional("mimetype")?.map(|text| String::from_utf8_lossy(&text).trim().to_owned()));
    for list in ["[Content_Types].xml", "META-INF/manifest.xml"] {
        markup::walk(&package.optional(list)?.unwrap_or_default(), |step| {
            if let Step::Open(_, attributes) = step {
                let is_root = attributes.get("full-path").is_some_and(|path| path == "/");
                media_types.extend(attributes.get("ContentType").filter(|kind| kind.contains(".main")));
                media_types.extend(attributes.get("media-type").filter(|_| is_root));
            }
        })?;
    }
    const MARKS: [(&str, Format); 10] = [
        ("wordprocessingml", Format::Docx),
        ("ms-word", Format::Docx),
        ("spreadsheetml", Format::Xlsx),
        ("ms-excel", Format::Xlsx),
        ("presentationml", Format::Pptx),
        ("ms-powerpoint", Format::Pptx),
        ("opendocument.text", Format::Odt),
        ("opendocument.spreadsheet", Format::Ods),
        ("opendocument.presentation", Format::Odp),
        ("epub+zip", Format::Epub),
    ];
    const MAIN_PARTS: [(&str, Format); 4] = [
        ("word/document.xml", Format::Docx),
        ("xl/workbook.xml", Format::Xlsx),
        ("ppt/presentation.xml", Format::Pptx),
        ("META-INF/container.xml", Format::Epub),
    ];
    let marked = media_types.iter().find_map(|kind| MARKS.iter().find(|(mark, _)| kind.contains(mark)));
    Ok(marked.or_else(|| MAIN_PARTS.iter().find(|(name, _)| package.has(name))).map(|(_, format)| *format))
}
