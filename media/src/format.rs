//! The file formats, and the one table of what each can do.

use std::fmt;
use std::str::FromStr;

use glovebox_protocol::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use crate::Helper;

/// A file format. All are read; those that [`can_write`](Self::can_write) are written too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Format {
    Jpeg,
    Png,
    Webp,
    Gif,
    Avif,
    Pdf,
    Tiff,
    Bmp,
    Ico,
    Heic,
    Jxl,
    Svg,
    Docx,
    Xlsx,
    Pptx,
    Doc,
    Xls,
    Ppt,
    Odt,
    Ods,
    Odp,
    Rtf,
    Epub,
    Mp4,
    Mov,
    Webm,
    Mkv,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = {
        use Format::*;
        &[
            Jpeg, Png, Webp, Gif, Avif, Pdf, Tiff, Bmp, Ico, Heic, Jxl, Svg, Docx, Xlsx, Pptx, Doc, Xls, Ppt, Odt, Ods,
            Odp, Rtf, Epub, Mp4, Mov, Webm, Mkv,
        ]
    };

    /// The table.
    fn row(self) -> Row {
        let read_only = |name, media_type, spellings| Row { name, media_type, spellings, writing: None, helper: None };
        let office = |name, media_type, spellings| Row {
            helper: Some(Helper::Libreoffice),
            ..read_only(name, media_type, spellings)
        };
        let video = |name, media_type, spellings| Row {
            helper: Some(Helper::Ffmpeg),
            ..read_only(name, media_type, spellings)
        };
        let written = |name, media_type, spellings, writing| Row {
            writing: Some(writing),
            ..read_only(name, media_type, spellings)
        };
        match self {
            Self::Jpeg => written(
                "jpeg",
                "image/jpeg",
                &["jpg", "jpe", "jfif"],
                Writing {
                    universal: true,
                    alpha: false,
                    progressive: true,
                    resolution: true,
                    longest_side: 65_500,
                    ..Writing::LOSSY
                },
            ),
            Self::Png => written(
                "png",
                "image/png",
                &["apng"],
                Writing {
                    universal: true,
                    lossy: false,
                    lossless: true,
                    palette: true,
                    resolution: true,
                    memory: Memory { usual: 0, lossless: 0, quantised: 6 },
                    ..Writing::LOSSY
                },
            ),
            Self::Webp => written(
                "webp",
                "image/webp",
                &[],
                Writing {
                    animation: true,
                    lossless: true,
                    longest_side: 16_383,
                    memory: Memory { usual: 6, lossless: 27, quantised: 0 },
                    ..Writing::LOSSY
                },
            ),
            Self::Gif => written(
                "gif",
                "image/gif",
                &[],
                Writing {
                    universal: true,
                    animation: true,
                    wide_gamut: false,
                    longest_side: 65_535,
                    memory: Memory { usual: 21, lossless: 0, quantised: 0 },
                    ..Writing::LOSSY
                },
            ),
            Self::Avif => written(
                "avif",
                "image/avif",
                &[],
                Writing {
                    longest_side: 65_535,
                    memory: Memory { usual: 16, lossless: 0, quantised: 0 },
                    ..Writing::LOSSY
                },
            ),
            Self::Pdf => written(
                "pdf",
                "application/pdf",
                &[],
                Writing { pages: true, lossless: true, resolution: true, ..Writing::LOSSY },
            ),
            Self::Tiff => read_only("tiff", "image/tiff", &["tif"]),
            Self::Bmp => read_only("bmp", "image/bmp", &[]),
            Self::Ico => read_only("ico", "image/vnd.microsoft.icon", &[]),
            Self::Heic => read_only("heic", "image/heic", &["heif"]),
            Self::Jxl => read_only("jxl", "image/jxl", &["jpegxl"]),
            Self::Svg => read_only("svg", "image/svg+xml", &["svgz"]),
            Self::Docx => office(
                "docx",
                "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
                &["docm", "dotx", "dotm"],
            ),
            Self::Xlsx => office(
                "xlsx",
                "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                &["xlsm", "xlsb", "xltx", "xltm"],
            ),
            Self::Pptx => office(
                "pptx",
                "application/vnd.openxmlformats-officedocument.presentationml.presentation",
                &["pptm", "ppsx", "ppsm", "potx"],
            ),
            Self::Doc => office("doc", "application/msword", &[]),
            Self::Xls => office("xls", "application/vnd.ms-excel", &[]),
            Self::Ppt => office("ppt", "application/vnd.ms-powerpoint", &["pps"]),
            Self::Odt => office("odt", "application/vnd.oasis.opendocument.text", &["ott"]),
            Self::Ods => office("ods", "application/vnd.oasis.opendocument.spreadsheet", &["ots"]),
            Self::Odp => office("odp", "application/vnd.oasis.opendocument.presentation", &["otp"]),
            Self::Rtf => office("rtf", "application/rtf", &[]),
            Self::Epub => office("epub", "application/epub+zip", &[]),
            Self::Mp4 => video("mp4", "video/mp4", &["m4v", "3gp"]),
            Self::Mov => video("mov", "video/quicktime", &[]),
            Self::Webm => video("webm", "video/webm", &[]),
            Self::Mkv => video("mkv", "video/matroska", &[]),
        }
    }

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The media type, for a `Content-Type` header.
    pub fn media_type(self) -> &'static str {
        self.row().media_type
    }

    /// The usual file extension, without a dot.
    pub fn extension(self) -> &'static str {
        if self == Self::Jpeg { "jpg" } else { self.name() }
    }

    /// Whether this is an output format.
    pub fn can_write(self) -> bool {
        self.row().writing.is_some()
    }

    /// The program that its pictures come from, if no worker can draw them.
    pub fn helper(self) -> Option<Helper> {
        self.row().helper
    }

    /// Whether it is a text document, a spreadsheet, a presentation or a book, other than a PDF.
    pub fn is_office(self) -> bool {
        self.helper() == Some(Helper::Libreoffice)
    }

    /// Whether it is a video.
    pub fn is_video(self) -> bool {
        self.helper() == Some(Helper::Ffmpeg)
    }

    /// What a file of this format can hold, as glovebox writes it: nothing, if it is only read.
    pub fn writing(self) -> Writing {
        self.row().writing.unwrap_or_default()
    }
}

struct Row {
    name: &'static str,
    media_type: &'static str,
    /// Other names and extensions.
    spellings: &'static [&'static str],
    writing: Option<Writing>,
    helper: Option<Helper>,
}

/// What an output format can hold.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Writing {
    /// Whether every program that shows pictures reads it.
    pub universal: bool,
    /// Transparency.
    pub alpha: bool,
    /// Several frames in time.
    pub animation: bool,
    /// Several pages, with their words and links.
    pub pages: bool,
    /// Whether `quality` trades detail for size.
    pub lossy: bool,
    /// Whether it can keep every pixel as it is.
    pub lossless: bool,
    /// Whether it can give up colours for size, if that is asked for.
    pub palette: bool,
    /// Whether it can show coarsely while it loads.
    pub progressive: bool,
    /// Display P3.
    pub wide_gamut: bool,
    /// Pixels to the inch.
    pub resolution: bool,
    /// The most pixels in a row or a column.
    pub longest_side: u32,
    /// What its encoder needs.
    pub memory: Memory,
}

/// Bytes of an encoder's memory for each pixel of a photo, from its peak resident size at 6 megapixels.
/// One that writes as the rows come takes next to none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    pub usual: u8,
    pub lossless: u8,
    pub quantised: u8,
}

impl Writing {
    /// A lossy still, from which the table's rows differ.
    const LOSSY: Self = Self {
        universal: false,
        alpha: true,
        animation: false,
        pages: false,
        lossy: true,
        lossless: false,
        palette: false,
        progressive: false,
        wide_gamut: true,
        resolution: false,
        longest_side: u32::MAX,
        memory: Memory { usual: 0, lossless: 0, quantised: 0 },
    };
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    /// Takes a name, an extension or a media type, in any case.
    fn from_str(text: &str) -> Result<Self, Error> {
        let wanted = text.trim().trim_start_matches('.').to_ascii_lowercase();
        let found = Self::ALL.iter().find(|format| {
            let Row { name, media_type, spellings, .. } = format.row();
            wanted == name || wanted == media_type || spellings.contains(&wanted.as_str())
        });
        found.copied().ok_or_else(|| {
            let known = Self::ALL.iter().map(|format| format.name()).collect::<Vec<_>>().join(", ");
            Error::new(ErrorKind::Usage, format_args!("no format is called `{text}`; there are {known}"))
        })
    }
}
