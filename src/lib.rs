//! Converts images, documents and videos that you must not trust, in a sandbox.
//!
//! Each file is parsed by a fresh worker process that can make five system calls and reach nothing
//! but one channel. A second worker, which never saw the file, writes the output from checked pixels.
//!
//! ```
//! use glovebox::{Format, Glovebox, Options};
//! # glovebox::worker_program!();
//! # fn main() -> glovebox::Result<()> {
//! # let upload = include_bytes!("../tests/fixtures/library/photo.jpg");
//!
//! let glovebox = Glovebox::new()?; // once; Clone + Send + Sync
//! let thumb = glovebox.convert(upload, &Options::new(Format::Webp).inside(128, 128))?;
//! assert_eq!((thumb.output().width, thumb.output().height), (128, 96));
//! let bytes = thumb.output().to_vec()?;
//! # assert!(bytes.starts_with(b"RIFF")); Ok(()) }
//! ```
//!
//! Workers run the `glovebox` executable, so this crate links no parser. To deploy a single file
//! instead, turn on `converters` and write [`worker_program!`] once in your program. To confine a
//! parser of your own, see [`sandbox`], and for a program that someone else wrote, [`run`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `tokio` | `convert_async` and its kin, and `run_async` for tasks |
//! | `testing` | `sandbox::testing`, which runs a task with no sandbox: for `[dev-dependencies]` |
//! | `converters` | the decoders and encoders, for [`worker_program!`] |
//! | `all-codecs` | `converters` with AVIF, HEIC, JPEG XL and SVG |
//! | `wasm` | `wasi`, which runs WebAssembly modules as tasks |
//! | `openapi` | `utoipa` schemas for the results |
//!
//! Each job runs in a `tracing` span, `glovebox.job`, with its operation or task, input size, input format
//! and outcome.

#![forbid(unsafe_code)]

mod answer;
#[cfg(feature = "tokio")]
mod asynchronous;
mod contracts;
mod doctor;
mod files;
#[cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]
mod fonts;
mod glovebox;
mod helpers;
mod job;
mod limits;
pub mod naming;
mod options;
mod output;
mod reading;
mod relay;
pub mod run;
pub mod sandbox;
mod save;
mod setting;
mod span;
mod spool;
mod spread;
mod text;
pub mod units;
mod upload;
#[cfg(feature = "wasm")]
pub mod wasi;
mod watermarks;

use glovebox_broker::Input;
pub use glovebox_broker::{Cancel, Config, Load, Usage};
pub use glovebox_media::{
    ActiveContent, Facts, Fit, Format, Gamut, Helper, Hyphen, OfficeFacts, PageSize, Paper, PdfFacts, Placeholders,
    Position, Removed, Warning, WarningKind, Word,
};
pub use glovebox_protocol::{Error, ErrorKind, Layer, Layers, Limit, escape, steers};

pub use self::answer::Answer;
pub use self::doctor::{Diagnosis, Finding, RunFinding, doctor};
pub use self::glovebox::{Builder, Glovebox};
pub use self::helpers::HelperFinding;
pub use self::job::{JobBuilder, Progress};
pub use self::limits::Limits;
pub use self::options::{Gravity, Keep, Options, Presets};
pub use self::output::{Converted, Inspected, Output};
pub use self::save::{save_all, save_with};
pub use self::setting::{Operation, Setting, SettingKind, rename_settings};
pub use self::spool::{Spool, Spooled};
pub use self::text::{Page, Text};
pub use self::upload::Upload;

/// A result whose error is, unless it says otherwise, glovebox's.
pub type Result<T, E = Error> = std::result::Result<T, E>;
