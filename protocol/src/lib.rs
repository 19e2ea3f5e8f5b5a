//! Everything that crosses glovebox's sandbox boundary.
//!
//! Both sides link this crate. Its [`monitor`] reads every byte that a worker sends, and the broker does
//! what the monitor says. It does no I/O and knows nothing of pictures. Programs use it through the
//! `glovebox` crate.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]

mod budget;
pub mod codec;
pub mod control;
mod error;
pub mod files;
pub mod frame;
mod layer;
pub mod message;
pub mod monitor;
mod text;

pub use budget::{Budget, Limit};
pub use error::{Error, ErrorKind, Failure};
pub use layer::{Layer, Layers};
pub use text::{clip, escape, steers};
