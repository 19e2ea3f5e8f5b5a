//! What the converters' crates share. All of it runs inside confined workers, never in the host.

#![allow(missing_docs, reason = "it is a part of the converters, and no API")]

pub mod colour;
mod context;
pub mod fonts;
pub mod grey;
pub mod libjpeg;
pub mod markup;
pub mod picture;
pub mod simd;
pub mod xml;

pub use context::Context;
