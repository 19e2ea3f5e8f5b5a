//! What the first bytes of an XML file tell: its character encoding, and whether it is an SVG.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::GzDecoder;

pub const GZIP: &[u8] = &[0x1f, 0x8b];
/// How much of a file is searched for its root element.
const PROLOG_BYTES: usize = 16 << 10;

/// The text of an XML file, its encoding, and whether some bytes did not fit that. The encoding is the one
/// that the byte order mark or the declaration names, or else UTF-8.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding, bool) {
    xmldecl::parse(bytes.trim_ascii_start()).unwrap_or(UTF_8).decode(bytes)
}

/// Whether a file that starts with `head` is an SVG or SVGZ. One whose prolog outlasts the search
/// gets the benefit of the doubt.
pub fn is_svg(head: &[u8]) -> bool {
    let mut inflated = Vec::new();
    let head = if head.starts_with(GZIP) {
        let _ends_early_as_a_head_does = GzDecoder::new(head).take(PROLOG_BYTES as u64).read_to_end(&mut inflated);
        &inflated
    } else {
        &head[..head.len().min(PROLOG_BYTES)]
    };
    let text = decode(head).0;
    root_name(&text)
        .map_or(head.len() == PROLOG_BYTES && text.contains('<'), |name| name.rsplit(':').next() == Some("svg"))
}

/// The name that the document type or the first element gives; empty if the text is not markup,
/// and `None` if it ends first.
fn root_name(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        text = match text.as_bytes() {
            [b'<', b'?', ..] => text.split_once("?>")?.1,
            [b'<', b'!', b'-', b'-', ..] => text.split_once("-->")?.1,
            [b'<', ..] => {
                let name = text.strip_prefix("<!DOCTYPE").map_or(&text[1..], str::trim_start);
                return name.split(|c: char| c.is_whitespace() || matches!(c, '>' | '/' | '[')).next();
            }
            [] => return None,
            _ => return Some(""),
        };
    }
}
