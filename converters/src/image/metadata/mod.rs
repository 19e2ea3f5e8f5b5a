//! The blocks other than EXIF in which files state a copyright. Runs in the decode worker.
//!
//! Where several do, EXIF comes first, then XMP, then IPTC. A damaged block gives what can be had,
//! never an error.

pub(super) mod iptc;
pub(super) mod xmp;

/// The most of one block that is read or unpacked.
pub(super) const MAX_BLOCK: u64 = 4 << 20;
