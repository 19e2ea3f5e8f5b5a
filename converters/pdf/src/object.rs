//! Small ways to read hayro's objects, leniently.

use hayro::hayro_interpret::{self, Device, RectExt};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect};

use super::Tools;
use super::tree::Leaf;

/// Tells one dictionary of a parsed file from another, whether or not it has an object number.
pub(super) type Identity = *const u8;

pub(super) fn identity(dict: &Dict) -> Identity {
    dict.data().as_ptr()
}

pub(super) fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

/// A dictionary, which is empty if it is missing.
pub(super) fn dict<'a>(parent: &Dict<'a>, key: &str) -> Dict<'a> {
    parent.get(key).unwrap_or_default()
}

/// A name, which is empty if it is missing.
pub(super) fn name(dict: &Dict, key: &str) -> String {
    dict.get::<Name>(key).map(|name| String::from_utf8_lossy(&name).into_owned()).unwrap_or_default()
}

pub(super) fn numbers(dict: &Dict, key: &str) -> Vec<f64> {
    dict.get::<Array>(key).map(|array| array.iter().collect()).unwrap_or_default()
}

pub(super) fn points(numbers: &[f64]) -> Vec<Point> {
    numbers.as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect()
}

pub(super) fn rect(dict: &Dict, key: &str) -> Option<Rect> {
    dict.get::<object::Rect>(key).map(|rect| rect.to_kurbo().abs())
}

/// An array's items, with `None` for each that refers to nothing. hayro's iterator would stop there.
pub(super) fn items<'a>(array: &Array<'a>) -> Vec<Option<Object<'a>>> {
    let mut resolved = array.flex_iter();
    array.raw_iter().map(|_| resolved.next()).collect()
}

/// The text that a string, stream or name holds.
pub(super) fn text(object: &Object) -> Option<String> {
    match object {
        Object::String(string) => Some(decode_text(string.as_bytes())),
        Object::Stream(stream) => Some(decode_text(&stream.decoded_data().ok()?)),
        Object::Name(name) => Some(String::from_utf8_lossy(name).into_owned()),
        Object::Number(number) => Some(number.as_f64().to_string()),
        _ => None,
    }
}

/// Reads UTF-16 or UTF-8 behind its mark, else PDFDocEncoding.
pub(super) fn decode_text(bytes: &[u8]) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let single = |&byte: &u8| match byte {
        b'\t' | b'\n' | b'\r' | b' '..=b'~' => char::from(byte).to_string(),
        _ => lopdf::decode_text_string(&lopdf::Object::string_literal([byte])).unwrap_or_default(),
    };
    let text: String = match bytes {
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().map(single).collect(),
    };
    text.replace('\0', "")
}

pub(super) fn unescape_xml(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#13;", "\n"), ("&amp;", "&")];
    entities.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}

/// Plays a page to `device`, in points from the top left corner of the upright page.
pub(super) fn play<'a>(page: &Page<'a>, leaf: &Leaf, tools: &Tools<'a, '_>, device: &mut impl Device<'a>) {
    play_onto(page, leaf.upright(), leaf.area(), tools, device);
}

/// Plays a page through `transform` to a device that shows `area`.
pub(super) fn play_onto<'a>(
    page: &Page<'a>,
    transform: Affine,
    area: Rect,
    tools: &Tools<'a, '_>,
    device: &mut impl Device<'a>,
) {
    let mut state = hayro_interpret::Context::new(transform, area, &tools.reading, page.xref(), tools.settings.clone());
    hayro_interpret::interpret_page(page, &mut state, device);
}
