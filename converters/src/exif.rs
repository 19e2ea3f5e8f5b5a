//! The few things that are taken from EXIF. A damaged block gives what can be had, never an error.

use glovebox_common::picture::Colour;
use glovebox_media::{DPI, Facts, Format};

const MAKE: u16 = 0x010f;
const ORIENTATION: u16 = 0x0112;
const X_RESOLUTION: u16 = 0x011a;
const RESOLUTION_UNIT: u16 = 0x0128;
const COPYRIGHT: u16 = 0x8298;
const EXIF_DIRECTORY: u16 = 0x8769;
const COLOUR_SPACE: u16 = 0xa001;
const INTEROPERABILITY_DIRECTORY: u16 = 0xa005;
const INTEROPERABILITY_INDEX: u16 = 0x0001;
/// A date and its offset from UTC: when the picture was taken, or else scanned.
const DATES: [(u16, u16); 2] = [(0x9003, 0x9011), (0x9004, 0x9012)];

const RATIONAL: usize = 5;
/// What EXIF tells a writer to state when it does not know the resolution.
const UNKNOWN_DPI: f64 = 72.0;
/// What programs for Windows state when they do not.
const SCREEN_DPI: f64 = 96.0;
/// Less is a ratio, such as 1 to 1, under the wrong unit.
const LEAST_DPI: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Exif {
    /// 1 to 8.
    pub orientation: u8,
    pub captured: Option<String>,
    pub copyright: Option<String>,
    /// As it is stated, whether it means anything or not.
    pub stated_dpi: Option<f64>,
    pub names_a_camera: bool,
    pub is_adobe_rgb: bool,
}

impl Default for Exif {
    fn default() -> Self {
        Self {
            orientation: 1,
            captured: None,
            copyright: None,
            stated_dpi: None,
            names_a_camera: false,
            is_adobe_rgb: false,
        }
    }
}

impl Exif {
    /// The facts of an opaque still that is stored at this size and carries this block.
    pub fn facts(self, format: Format, width: u32, height: u32) -> Facts {
        let (width, height) = if self.orientation >= 5 { (height, width) } else { (width, height) };
        let mut facts = Facts::new(format, width, height);
        facts.dpi = self.dpi(None).map(|dpi| dpi as f32);
        (facts.captured, facts.copyright) = (self.captured, self.copyright);
        facts
    }

    /// The picture's resolution, given what its format's own header states.
    ///
    /// The header comes first, since editors keep it up to date, unless it only has a default. Its
    /// 72 is believed unless it is a camera's, or a copy of EXIF's.
    pub fn dpi(&self, header: Option<f64>) -> Option<f64> {
        let is_about = |dpi: f64, default: f64| (dpi - default).abs() < 1.0;
        let own = self.stated_dpi.and_then(plausible);
        let known = own.filter(|&dpi| !is_about(dpi, UNKNOWN_DPI));
        match header.and_then(plausible) {
            Some(dpi) if is_about(dpi, UNKNOWN_DPI) && (self.names_a_camera || own.is_some()) => known,
            Some(dpi) if is_about(dpi, SCREEN_DPI) => known.or(Some(dpi)),
            header => header.or(known),
        }
    }

    /// What the samples mean, if the file has no profile.
    pub fn colour(&self) -> Colour {
        if self.is_adobe_rgb { Colour::ADOBE_RGB } else { Colour::Srgb }
    }
}

/// Pixels to the metre cannot hold a whole number to the inch, so 299.9994 is 300.
fn plausible(dpi: f64) -> Option<f64> {
    let dpi = if (dpi - dpi.round()).abs() < 0.03 { dpi.round() } else { (dpi * 100.0).round() / 100.0 };
    (LEAST_DPI..=f64::from(*DPI.end())).contains(&dpi).then_some(dpi)
}

/// A resolution in the unit that TIFF and EXIF number so, as pixels to the inch.
pub(crate) fn per_inch(resolution: f64, unit: Option<u32>) -> Option<f64> {
    match unit {
        None | Some(2) => Some(resolution),
        Some(3) => Some(resolution * 2.54),
        Some(_) => None,
    }
}

/// A camera says Adobe RGB by calling its colours uncalibrated and its file a DCF option file
/// (`R03`). Some use the colour space 2, which is in no standard.
pub(crate) fn is_adobe_rgb(colour_space: Option<u32>, interoperability_index: Option<&str>) -> bool {
    const SRGB: u32 = 1;
    colour_space == Some(2) || (colour_space != Some(SRGB) && interoperability_index == Some("R03"))
}

/// Reads a block in TIFF's layout, with or without JPEG's `Exif` prefix.
pub(crate) fn read(bytes: &[u8]) -> Exif {
    let bytes = if bytes.starts_with(b"Exif\0") { bytes.get(6..).unwrap_or_default() } else { bytes };
    let block = Block { bytes, big_endian: bytes.starts_with(b"MM") };
    let Some(main) = block.number(4, 4).filter(|_| block.number(2, 2) == Some(42)) else {
        return Exif::default();
    };
    let photo = block.integer(main, EXIF_DIRECTORY).unwrap_or(main);
    let date = |(date, offset)| captured(&block.text(photo, date)?, block.text(photo, offset).as_deref());
    let unit = block.integer(main, RESOLUTION_UNIT).map(|unit| unit as u32);
    let colour_space = block.integer(photo, COLOUR_SPACE).map(|space| space as u32);
    let index = block.integer(photo, INTEROPERABILITY_DIRECTORY).and_then(|at| block.text(at, INTEROPERABILITY_INDEX));
    Exif {
        orientation: block.integer(main, ORIENTATION).filter(|value| (1..=8).contains(value)).unwrap_or(1) as u8,
        captured: DATES.into_iter().find_map(date),
        copyright: block.text(main, COPYRIGHT),
        stated_dpi: block.fraction(main, X_RESOLUTION).and_then(|resolution| per_inch(resolution, unit)),
        names_a_camera: block.entry(main, MAKE).is_some(),
        is_adobe_rgb: is_adobe_rgb(colour_space, index.as_deref()),
    }
}

/// EXIF's `2024:05:17 09:30:00` and `+02:00` in ISO 8601. Cameras with no clock write zeros or blanks.
pub(crate) fn captured(date: &str, offset: Option<&str>) -> Option<String> {
    let mut fields = date.split(|c: char| !c.is_ascii_digit()).filter(|field| !field.is_empty());
    let [year, month, day, hour, minute, second] = [1800..=9999, 1..=12, 1..=31, 0..=23, 0..=59, 0..=60]
        .map(|range| fields.next()?.parse::<u16>().ok().filter(|value| range.contains(value)));
    let offset = offset.filter(|offset| {
        matches!(offset.as_bytes(), [b'+' | b'-', b'0' | b'1', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9'])
    });
    let day = format!("{}-{:02}-{:02}", year?, month?, day?);
    Some(format!("{day}T{:02}:{:02}:{:02}{}", hour?, minute?, second?, offset.unwrap_or_default()))
}

/// The strings of a field as one line. The standard says ASCII; files hold UTF-8 or Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned);
    let words: Vec<_> = text.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| glovebox_protocol::clip(&words.join(" "), 512).to_owned())
}

struct Block<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl Block<'_> {
    fn number(&self, at: usize, len: usize) -> Option<usize> {
        let bytes = self.bytes.get(at..)?.get(..len)?.iter();
        let append = |number, byte: &u8| number << 8 | usize::from(*byte);
        Some(if self.big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    /// Where a tag's twelve bytes are: tag, type, count, and the value or its offset.
    fn entry(&self, directory: usize, tag: u16) -> Option<usize> {
        let mut entries = (0..self.number(directory, 2)?).map(|index| directory + 2 + 12 * index);
        entries.find(|entry| self.number(*entry, 2) == Some(tag.into()))
    }

    fn integer(&self, directory: usize, tag: u16) -> Option<usize> {
        let entry = self.entry(directory, tag)?;
        let len = match self.number(entry + 2, 2)? {
            1 => 1,
            3 | 8 => 2,
            _ => 4,
        };
        self.number(entry + 8, len)
    }

    fn fraction(&self, directory: usize, tag: u16) -> Option<f64> {
        let (entry, value) = (self.entry(directory, tag)?, self.integer(directory, tag)?);
        if self.number(entry + 2, 2)? != RATIONAL {
            return Some(value as f64);
        }
        Some(self.number(value, 4)? as f64 / self.number(value + 4, 4)? as f64)
    }

    fn text(&self, directory: usize, tag: u16) -> Option<String> {
        let entry = self.entry(directory, tag)?;
        let len = self.number(entry + 4, 4)?;
        let at = if len <= 4 { entry + 8 } else { self.number(entry + 8, 4)? };
        text(self.bytes.get(at..)?.get(..len)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Orientation 6, a Latin-1 copyright, and a date with its offset in a directory of their own.
    const BLOCK: &[u8] = b"Exif\0\0MM\0\x2a\0\0\0\x08\0\x03\
        \x01\x12\0\x03\0\0\0\x01\0\x06\0\0\
        \x82\x98\0\x02\0\0\0\x04\xa9 A\0\
        \x87\x69\0\x04\0\0\0\x01\0\0\0\x2e\0\x02\
        \x90\x03\0\x02\0\0\0\x14\0\0\0\x48\
        \x90\x11\0\x02\0\0\0\x07\0\0\0\x5c\
        2024:05:17 09:30:00\0+02:00\0";

    #[test]
    fn orientation_date_and_copyright_are_read() {
        let (captured, copyright) = (Some("2024-05-17T09:30:00+02:00".into()), Some("© A".into()));
        assert_eq!(read(BLOCK), Exif { orientation: 6, captured, copyright, ..Exif::default() });
    }

    #[test]
    fn a_block_cut_anywhere_keeps_its_orientation_once_that_has_come() {
        for len in 0..BLOCK.len() {
            assert_eq!(read(&BLOCK[..len]).orientation, if len < 26 { 1 } else { 6 }, "{len} bytes");
        }
    }

    #[test]
    fn an_unset_clock_is_no_date() {
        assert_eq!(captured("0000:00:00 00:00:00", None), None);
        assert_eq!(captured("    :  :     :  :  ", None), None);
        assert_eq!(captured("2024:05:17 09:30:00", Some("   :  ")).as_deref(), Some("2024-05-17T09:30:00"));
    }
}
