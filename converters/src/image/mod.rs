//! The image decoders, one format to a module. They read hostile bytes, inside the decoding worker.

#[cfg(feature = "avif")]
pub(crate) mod avif;
pub(crate) mod bmp;
mod canvas;
pub(crate) mod gif;
#[cfg(feature = "heic")]
pub(crate) mod heic;
#[cfg(any(feature = "avif", feature = "heic"))]
mod heif;
pub(crate) mod ico;
pub(crate) mod jpeg;
#[cfg(feature = "jxl")]
pub(crate) mod jxl;
mod metadata;
mod partial;
pub(crate) mod png;
pub(crate) mod tiff;
pub(crate) mod webp;
