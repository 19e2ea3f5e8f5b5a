//! The converter's contract: its types, the tables of formats and options, and the host's check of what
//! a decoder sends. Both sides link this crate. Programs use it through the `glovebox` crate.
//!
//! A decoder streams `Copyright? (Frame Rows* Words?)*` or `Passage*` as [`Piece`]s and replies with a [`Report`]. The host
//! checks the pieces and relays them to an encoder, which streams [`Chunk`]s of finished files.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]

mod check;
mod document;
mod facts;
mod font;
mod format;
mod helper;
mod office;
mod options;
mod pdf;
mod request;
mod stream;
mod target;

pub use check::{Checker, ExpectedFile, Outputs};
pub use document::*;
pub use facts::{DPI, Facts, Placeholders, Report, Warning, WarningKind, name_pages};
pub use font::{FontResource, IndexPart};
pub use format::{Format, Writing};
pub use helper::{Helper, launcher};
pub use office::OfficeFacts;
pub use pdf::{ActiveContent, PageSize, PdfFacts};
pub use request::{DecodeRequest, Opening, PageRange};
pub use stream::{Chunk, Frame, Layout, MAX_PASSAGE, Piece, Timing};
pub use target::{Choice, Encoding, Fit, Gamut, Paper, Position, Rect, Target};

// Each name ends in a fingerprint of this crate's sources. A worker program that was built with other types
// then lacks the task, and is refused before it can misread a request.

/// The name of the task that reads uploads. Request: [`DecodeRequest`]; reply: [`Report`].
pub const DECODE: &str = concat!("glovebox.decode.", env!("SOURCE_FINGERPRINT"));
/// The name of the task that writes files. Request: for each output, the [`Encoding`]s that it may
/// have. There is no reply.
pub const ENCODE: &str = concat!("glovebox.encode.", env!("SOURCE_FINGERPRINT"));
/// The name of the task that reads fonts. Request: a range of file numbers; pieces: [`IndexPart`]s.
pub const INDEX_FONTS: &str = concat!("glovebox.index_fonts.", env!("SOURCE_FINGERPRINT"));
/// The name of the task that reads Tesseract's hOCR. Request: the page's size in points; reply: its [`Word`]s.
pub const READ_OCR: &str = concat!("glovebox.read_ocr.", env!("SOURCE_FINGERPRINT"));
