//! The converters' tasks, and the decoders of raster formats. All of this runs inside confined workers or a
//! helper's box, never in the host. Programs use it through the `converters` feature of the `glovebox` crate.
//!
//! Pictures flow one way, and each crate uses only those behind it in this list:
//!
//! | Crate | Job |
//! |---|---|
//! | this one, `glovebox-pdf`, `glovebox-office`, `glovebox-svg`, `glovebox-hevc` | decode an upload |
//! | `glovebox-pipeline` | make each output's pixels, and send them to the host |
//! | `glovebox-encode` | write files from checked pixels, in another worker |
//! | `glovebox-common` | what these share: colour, fonts, libjpeg |

mod boxes;
mod decode;
mod exif;
mod image;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod launcher;
mod ocr;
mod seems;
mod sniff;
mod video;

use glovebox_worker::Entry;

/// The converters' tasks, for a worker program to register.
pub const TASKS: &[Entry] = &[
    Entry::of::<decode::Decode>(),
    Entry::of::<glovebox_encode::Encode>(),
    Entry::of::<ocr::ReadOcr>(),
    Entry::of::<glovebox_common::fonts::IndexFonts>(),
];
