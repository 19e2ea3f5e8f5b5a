//! The service's own headers, and how a stranger's text gets into one.

use std::fmt::Write;

use axum::http::HeaderName;
use axum::http::header::{CONTENT_DISPOSITION, RETRY_AFTER};
use glovebox::Warning;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub(super) const PASSWORD: HeaderName = HeaderName::from_static("glovebox-password");
pub(super) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
pub(super) const TIMING: HeaderName = HeaderName::from_static("server-timing");
pub(super) const LAYERS: HeaderName = HeaderName::from_static("glovebox-layers");
pub(super) const HELPERS: HeaderName = HeaderName::from_static("glovebox-helpers");
pub(super) const WARNINGS: HeaderName = HeaderName::from_static("glovebox-warnings");
pub(super) const WIDTH: HeaderName = HeaderName::from_static("glovebox-width");
pub(super) const HEIGHT: HeaderName = HeaderName::from_static("glovebox-height");
pub(super) const BLURHASH: HeaderName = HeaderName::from_static("glovebox-blurhash");
pub(super) const THUMBHASH: HeaderName = HeaderName::from_static("glovebox-thumbhash");
pub(super) const DOMINANT: HeaderName = HeaderName::from_static("glovebox-dominant");

/// Response headers, for the OpenAPI document and for CORS.
pub(super) const DESCRIBED: [(HeaderName, &str); 12] = [
    (REQUEST_ID, "The id in the log: the client's own, if it sent a plain one"),
    (TIMING, "Milliseconds for the job, and of its workers' CPU time"),
    (LAYERS, "The layers that confined the workers"),
    (HELPERS, "The helpers that ran, if any did"),
    (WARNINGS, "The first warnings, if there are any, as a JSON array"),
    (CONTENT_DISPOSITION, "A name for the file"),
    (WIDTH, "Of a single output, in pixels"),
    (HEIGHT, "Of a single output, in pixels"),
    (BLURHASH, "With `placeholders`"),
    (THUMBHASH, "With `placeholders`"),
    (DOMINANT, "With `placeholders`"),
    (RETRY_AFTER, "With a 503: seconds to wait"),
];

/// Proxies commonly allow 4 KiB for all of a response's headers.
const MAX_WARNINGS: usize = 1536;

/// As many warnings as fit, as JSON in printable ASCII.
pub(super) fn warnings(warnings: &[Warning]) -> String {
    let mut items = String::new();
    for warning in warnings {
        let mut item = String::new();
        for unit in serde_json::to_string(warning).unwrap_or_default().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ b' '..=b'~') => item.push(byte.into()),
                _ => write!(item, "\\u{unit:04x}").unwrap_or_default(),
            }
        }
        if items.len() + item.len() < MAX_WARNINGS {
            items.extend([if items.is_empty() { "" } else { "," }, &item]);
        }
    }
    format!("[{items}]")
}

/// The part of a client's file name that outputs are named after. It has no folder, no extension,
/// and nothing that means something in a header, an archive, a shell or a file system.
pub(super) fn stem(file_name: &str) -> Option<String> {
    let name = file_name.rsplit(['/', '\\']).next()?;
    let name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let plain: String = name.chars().map(|c| if c.is_alphanumeric() || "-_. ".contains(c) { c } else { '_' }).collect();
    let plain = plain[..plain.floor_char_boundary(120)].trim_matches(['.', '-', ' ']);
    (!plain.is_empty()).then(|| plain.to_owned())
}

/// A `Content-Disposition` for a name made from a [`stem`].
pub(super) fn disposition(how: &str, name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    if name.is_ascii() {
        return format!("{how}; filename=\"{name}\"");
    }
    let ascii = name.replace(|c: char| !c.is_ascii(), "_");
    format!("{how}; filename=\"{ascii}\"; filename*=UTF-8''{}", utf8_percent_encode(name, ESCAPED))
}
