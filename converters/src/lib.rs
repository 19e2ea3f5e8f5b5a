//! The decoders and encoders. All of this runs inside confined workers, never in the host.
//!
//! Programs use it through the `converters` feature of the `glovebox` crate.

mod colour;
mod decode;
mod decoder;
mod encode;
mod exif;
mod fonts;
mod grey;
mod image;
mod libjpeg;
mod pdf;
mod picture;
mod pipeline;
mod simd;
mod sniff;

use glovebox_worker::Entry;

/// The converters' tasks, for a worker program to register.
pub const TASKS: &[Entry] =
    &[Entry::of::<decode::Decode>(), Entry::of::<encode::Encode>(), Entry::of::<fonts::IndexFonts>()];
