//! From an SVG file's bytes to its text: gzip and character encodings, as browsers take them.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{UTF_8, WINDOWS_1252};
use flate2::read::GzDecoder;
use glovebox_common::Context;
use glovebox_common::xml::{GZIP, encoding_of};
use glovebox_protocol::Failure;
use glovebox_protocol::media::WarningKind;

/// As much as the default limit on input lets in uncompressed.
const MAX_INFLATED: u64 = 256 << 20;

/// The text of an SVG or SVGZ file.
pub(super) fn text(cx: &Context, bytes: &[u8]) -> Result<String, Failure> {
    let bytes = if bytes.starts_with(GZIP) { Cow::Owned(inflate(bytes)?) } else { Cow::Borrowed(bytes) };
    let (mut text, encoding, malformed) = encoding_of(&bytes).decode(&bytes);
    if malformed {
        // Text that has not one valid sequence beyond ASCII was never UTF-8.
        let message = if encoding == UTF_8 && text.chars().all(|c| c.is_ascii() || c == char::REPLACEMENT_CHARACTER) {
            text = WINDOWS_1252.decode_without_bom_handling(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).0;
            "the SVG is not UTF-8 and declares no other encoding; it is read as Latin-1".to_owned()
        } else {
            format!("the SVG has bytes that are not {}; they are replaced", encoding.name())
        };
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
