//! From an SVG file's bytes to its text.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::GzDecoder;
use glovebox_common::Context;
use glovebox_common::xml::{self, GZIP};
use glovebox_media::WarningKind;
use glovebox_protocol::Failure;

/// As much as the default limit on input lets in uncompressed.
const MAX_INFLATED: u64 = 256 << 20;

/// The text of an SVG or SVGZ file.
pub(super) fn text(cx: &Context, bytes: &[u8]) -> Result<String, Failure> {
    let bytes = if bytes.starts_with(GZIP) { Cow::Owned(inflate(bytes)?) } else { Cow::Borrowed(bytes) };
    let (text, encoding, malformed) = xml::decode(&bytes);
    if malformed {
        let name = encoding.name();
        let message = format!("the SVG has bytes that are not {name}, which are replaced; declare its encoding");
        cx.warn(WarningKind::Repaired, &message);
    }
    Ok(text.trim_start().to_owned())
}

fn inflate(bytes: &[u8]) -> Result<Vec<u8>, Failure> {
    let mut inflated = Vec::new();
    match GzDecoder::new(bytes).take(MAX_INFLATED + 1).read_to_end(&mut inflated) {
        Ok(len) if len as u64 <= MAX_INFLATED => Ok(inflated),
        Ok(_) => Err(Failure::limit(format_args!("the SVGZ expands to over {} MiB", MAX_INFLATED >> 20))),
        Err(why) => Err(Failure::corrupt(format_args!("the SVGZ cannot be decompressed: {why}"))),
    }
}
