//! JSON that is safe to show. JSON itself escapes only the first 32 control characters, and lets
//! others through that can steer a terminal or reorder a line.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Writes `value` on one line. A reader gets the same strings back.
pub fn to_writer(writer: impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(writer, Escaping))?)
}

/// Escapes those characters in JSON text, where they can stand only inside strings.
pub(crate) fn escape(json: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| c > ' ' && glovebox::steers(c);
    if !json.contains(needs_escape) {
        return json.into();
    }
    json.chars().map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        writer.write_all(escape(fragment).as_bytes())
    }
}
