//! The large outside programs that some jobs need, and how the host has a worker program start them.

use std::fmt;
use std::str::FromStr;

use glovebox_protocol::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

/// A program that reads what no worker can. Its box is wider than a worker's, so it is off until the operator names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Helper {
    /// Lays out the pages of office documents.
    Libreoffice,
    /// Takes a poster from a video.
    Ffmpeg,
    /// Reads the words in a picture.
    Tesseract,
}

impl Helper {
    /// Every helper.
    pub const ALL: &[Self] = &[Self::Libreoffice, Self::Ffmpeg, Self::Tesseract];

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Libreoffice => "libreoffice",
            Self::Ffmpeg => "ffmpeg",
            Self::Tesseract => "tesseract",
        }
    }
}

impl fmt::Display for Helper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Helper {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|helper| helper.name().eq_ignore_ascii_case(text.trim()));
        found.copied().ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                format_args!("no helper is called `{text}`; there are libreoffice, ffmpeg and tesseract"),
            )
        })
    }
}

/// LibreOffice and ffmpeg need their input in a file. So the worker program is started inside their box, where it
/// stores standard input in the scratch folder and then becomes the helper. No upload gets a name in the host.
pub mod launcher {
    /// The first argument. The second is the helper's name, and the rest are the helper's own.
    pub const FLAG: &str = "--glovebox-helper";
    /// The variable that has the path of ffmpeg, or of LibreOffice's `program` folder. The flag does nothing without it.
    pub const PATH_VARIABLE: &str = "GLOVEBOX_HELPER_PATH";
    /// The name of ffmpeg's input, in its working folder.
    pub const VIDEO: &str = "video";
    /// Has LibreOffice get ready for a first document before it reads one. Its input is a line with the
    /// format's name, and then the file.
    pub const WARM: &str = "warm";
    /// The exit code for a helper that cannot start.
    pub const CANNOT_START: i32 = 125;
}
