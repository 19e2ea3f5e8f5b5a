//! Signs of what hayro would leave out in silence.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use hayro::hayro_interpret::Function;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{Dict, Object, Stream, dict_or_stream};
use memchr::memmem;

use crate::object;

/// To check a larger image would cost as much as to draw it, and the drawer finds rows missing too.
const MAX_CHECKED_PIXELS: u64 = 1 << 20;

pub(super) fn is_image(dict: &Dict) -> bool {
    let has_size =
        [["Width", "W"], ["Height", "H"]].iter().all(|keys| keys.iter().any(|key| dict.get::<u32>(key) > Some(0)));
    // PostScript is for printers, and no viewer shows it.
    matches!((object::name(dict, "Subtype").as_str(), has_size), ("Image", true) | ("PS", _))
}

pub(super) fn is_shading(shading: &Object) -> bool {
    let Some((dict, stream)) = dict_or_stream(shading) else { return false };
    let has_function = || match dict.get("Function") {
        Some(Object::Array(functions)) => functions.iter().all(|function| Function::new(&function).is_some()),
        function => function.is_some_and(|function| Function::new(&function).is_some()),
    };
    let has_geometry = match dict.get::<u8>("ShadingType") {
        Some(1) => has_function(),
        Some(2) => has_function() && dict.get::<[f32; 4]>("Coords").is_some(),
        Some(3) => has_function() && dict.get::<[f32; 6]>("Coords").is_some(),
        Some(4..=7) => stream.is_some() && ["Decode", "BitsPerCoordinate"].iter().all(|key| dict.contains_key(key)),
        _ => false,
    };
    has_geometry && dict.get::<Object>("ColorSpace").is_some()
}

pub(super) fn is_pattern(pattern: &Object) -> bool {
    match pattern {
        Object::Dict(dict) => dict.get("Shading").is_some_and(|shading| is_shading(&shading)),
        Object::Stream(cell) => {
            let is_set = |key: &&str| cell.dict().get::<f32>(key).is_some_and(|number| number != 0.0);
            ["XStep", "YStep", "PaintType"].iter().all(is_set) && object::rect(cell.dict(), "BBox").is_some()
        }
        _ => false,
    }
}

/// Whether a JPEG image has no end after its last scan. What it lacks is drawn grey.
pub(super) fn is_cut_jpeg(image: &Stream) -> bool {
    const START_OF_SCAN: &[u8] = b"\xff\xda";
    const END_OF_IMAGE: &[u8] = b"\xff\xd9";
    if image.filters()[..] != [Filter::DctDecode] {
        return false;
    }
    let raw = image.raw_data();
    let after_last_end = &raw[memmem::rfind(&raw, END_OF_IMAGE).unwrap_or(0)..];
    memmem::find(after_last_end, START_OF_SCAN).is_some()
}

/// Whether an image of plain samples lacks rows.
pub(super) fn is_cut_short(image: &Stream, [width, height]: [u32; 2]) -> bool {
    let [width, height] = [width, height].map(u64::from);
    let bits = u64::from(image.dict().get("BitsPerComponent").unwrap_or(1_u8));
    // hayro itself fills up an image of less than a byte a sample, so the drawer cannot tell.
    if width * height > MAX_CHECKED_PIXELS && bits >= 8 {
        return false;
    }
    let least = (width * bits).div_ceil(8) * height;
    if image.filters()[..] == [Filter::FlateDecode] {
        let raw = image.raw_data();
        if let Ok(len) = io::copy(&mut ZlibDecoder::new(&raw[..]).take(8 * least), &mut io::sink()) {
            return len < least;
        }
        // A wrong header or checksum loses nothing.
        let len = image.decoded_data().map_or(0, |data| data.len() as u64);
        return len < least || !len.is_multiple_of(height);
    }
    bits < 8 && image.decoded_data().is_ok_and(|data| (data.len() as u64) < least)
}
