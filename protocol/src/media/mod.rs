//! The converters' types, and the host's check of what a decoder sends.
//!
//! A decoder streams `(Frame Rows* Words?)*` as [`Piece`]s and replies with a [`Report`]. The host
//! checks the pieces and relays them to an encoder, which streams [`Chunk`]s of finished files.

mod check;
mod document;
mod facts;
mod font;
mod format;
mod options;
mod pdf;
mod request;
mod stream;
mod target;

pub use check::{Checker, ExpectedFile};
pub use document::*;
pub use facts::{DPI, Facts, Placeholders, Report, Warning, WarningKind};
pub use font::{FontResource, INDEX_FONTS, IndexPart};
pub use format::{Format, Writing};
pub use pdf::{ActiveContent, PageSize, PdfFacts};
pub use request::{DecodeRequest, Opening, PageRange};
pub use stream::{Chunk, Frame, Layout, Piece, Timing};
pub use target::{Choice, Encoding, Fit, Gamut, Rect, Target};

/// The name of the task that reads uploads. Request: [`DecodeRequest`]; reply: [`Report`].
pub const DECODE: &str = "glovebox.decode";
/// The name of the task that writes files. Request: for each output, the [`Encoding`]s that it may
/// have. There is no reply.
pub const ENCODE: &str = "glovebox.encode";
