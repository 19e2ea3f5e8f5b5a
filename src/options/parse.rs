//! Reads each sort of value. An error says what was expected; the table adds the option's name.

use std::{fmt::Display, str::FromStr, sync::LazyLock, time::Duration};

use glovebox_media::{PageRange, Rect};

use super::values::{Gravity, Keep, Ocr, OutputFormat, Pages};
use super::{Options, table};
use crate::setting::usage;
pub(super) use crate::units::parse_switch as switch;
use crate::{Fit, Format, Gamut, Paper, Position, Result, SettingKind};

const MAX_SIDE: u32 = 1_000_000;
pub(super) const SIDE: SettingKind = SettingKind::Integer { min: 1, max: MAX_SIDE };
pub(super) const AUTO: &str = "auto";
pub(super) static FORMATS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let written = Format::ALL.iter().filter(|format| format.can_write());
    written.map(|format| format.name()).chain([AUTO]).collect()
});
pub(super) const FITS: &[&str] = &["inside", "cover", "contain", "fill"];
pub(super) const GAMUTS: &[&str] = &["srgb", "p3"];
/// Bit 0 of the index is horizontal, bit 1 vertical.
pub(super) const FLIPS: &[&str] = &["none", "horizontal", "vertical", "both"];
pub(super) const GRAVITIES: &[&str] =
    &["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "smart"];
pub(super) const POSITIONS: &[&str] =
    &["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "tile"];
/// The first nine of either, in other words.
const SIDES: &[&str] =
    &["topleft", "top", "topright", "left", "centre", "right", "bottomleft", "bottom", "bottomright"];
pub(super) const PAPERS: &[&str] = &["a4", "letter"];
pub(super) const KEEPS: &[&str] = &["none", "copyright"];
pub(super) const FRACTION: SettingKind = SettingKind::Number { min: 0.0, max: 1.0 };
/// A blur holds about six rows for each unit of its sigma.
pub(super) const MAX_SIGMA: f32 = 200.0;

pub(super) fn within<T: FromStr + PartialOrd + Display>(text: &str, min: T, max: T) -> Result<T> {
    let value = text.trim().parse().ok().filter(|value| *value >= min && *value <= max);
    value.ok_or_else(|| usage(format_args!("expected a number from {min} to {max}")))
}

pub(super) fn side(text: &str) -> Result<u32> {
    within(text, 1, MAX_SIDE)
}

pub(super) fn size(text: &str) -> Result<u64> {
    Some(crate::units::parse_bytes(text)?).filter(|bytes| *bytes > 0).ok_or_else(|| usage("expected more than zero"))
}

/// The index of a word among `words`, or among `others`, which spell the same things.
fn choice(text: &str, words: &[&str], others: &[&str]) -> Result<usize> {
    let plain = text.replace(['-', '_', ' '], "");
    let find = |words: &[&str]| words.iter().position(|word| word.eq_ignore_ascii_case(&plain));
    find(words).or_else(|| find(others)).ok_or_else(|| usage(format_args!("expected one of {}", words.join(", "))))
}

pub(super) fn format(text: &str) -> Result<OutputFormat> {
    match text.parse::<Format>() {
        Ok(format) if format.can_write() => Ok(OutputFormat::Named(format)),
        _ if text.eq_ignore_ascii_case(AUTO) => Ok(OutputFormat::Auto),
        _ => Err(usage(format_args!("the formats that can be written are {}", FORMATS.join(", ")))),
    }
}

pub(super) fn fit(text: &str) -> Result<Fit> {
    Ok([Fit::Inside, Fit::Cover, Fit::Contain, Fit::Fill][choice(text, FITS, &[])?])
}

pub(super) fn gamut(text: &str) -> Result<Gamut> {
    Ok([Gamut::Srgb, Gamut::P3][choice(text, GAMUTS, &["srgb", "displayp3"])?])
}

pub(super) fn flip(text: &str) -> Result<[bool; 2]> {
    choice(text, FLIPS, &["none", "h", "v", "hv"]).map(|axes| [axes & 1 != 0, axes & 2 != 0])
}

pub(super) fn gravity(text: &str) -> Result<Gravity> {
    use Gravity::*;
    Ok([NorthWest, North, NorthEast, West, Center, East, SouthWest, South, SouthEast, Smart]
        [choice(text, GRAVITIES, SIDES)?])
}

pub(super) fn position(text: &str) -> Result<Position> {
    use Position::*;
    Ok([NorthWest, North, NorthEast, West, Center, East, SouthWest, South, SouthEast, Tile]
        [choice(text, POSITIONS, SIDES)?])
}

pub(super) fn paper(text: &str) -> Result<Paper> {
    Ok([Paper::A4, Paper::Letter][choice(text, PAPERS, &[])?])
}

pub(super) fn keep(text: &str) -> Result<Keep> {
    Ok([Keep::None, Keep::Copyright][choice(text, KEEPS, &[])?])
}

pub(super) fn text(text: &str) -> Result<String> {
    if text.is_empty() { Err(usage("expected a name")) } else { Ok(text.to_owned()) }
}

pub(super) fn fraction(text: &str) -> Result<f32> {
    within(text, 0.0, 1.0)
}

pub(super) fn sigma(text: &str) -> Result<f32> {
    within(text, 0.0, MAX_SIGMA)
}

pub(super) fn sharpness(text: &str) -> Result<f32> {
    switch(text).map(f32::from).or_else(|_| sigma(text))
}

pub(super) fn margin(text: &str) -> Result<[f32; 2]> {
    let margin = numbers(text).or_else(|| numbers(text).map(|[both]| [both; 2]));
    let margin = margin.filter(|margin: &[f32; 2]| margin.iter().all(|side| side.abs() <= MAX_SIDE as f32));
    margin.ok_or_else(|| usage("expected pixels or a share of the side, such as 16, 0.05 or 16,8"))
}

pub(super) fn degrees(text: &str) -> Result<i32> {
    let degrees = text.parse::<i32>().ok().filter(|degrees| degrees % 90 == 0);
    degrees.ok_or_else(|| usage("expected 0, 90, 180 or 270"))
}

fn numbers<T: FromStr, const N: usize>(text: &str) -> Option<[T; N]> {
    text.split(',').map(|part| part.trim().parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

pub(super) fn focus(text: &str) -> Result<[f32; 2]> {
    let point = numbers(text).filter(|point: &[f32; 2]| point.iter().all(|part| (0.0..=1.0).contains(part)));
    point.ok_or_else(|| usage("expected X,Y, each from 0 to 1"))
}

pub(super) fn crop(text: &str) -> Result<Rect> {
    let reaches = |start: u32, length: u32| length > 0 && start.checked_add(length).is_some();
    match numbers(text) {
        Some([x, y, width, height]) if reaches(x, width) && reaches(y, height) => Ok(Rect { x, y, width, height }),
        _ => Err(usage("expected X,Y,WIDTH,HEIGHT in pixels, such as 0,0,800,600")),
    }
}

pub(super) fn colour(text: &str) -> Result<[u8; 4]> {
    // SVG's word for it, which CSS's colours lack.
    let text = if text.eq_ignore_ascii_case("none") { "transparent" } else { text };
    match csscolorparser::parse(text) {
        Ok(colour) => Ok(colour.to_rgba8()),
        Err(_) => Err(usage("expected a CSS colour such as white, transparent, #f80, #ff8800 or #ff880080")),
    }
}

/// The names become an argument of Tesseract's, and each a part of a path there.
pub(super) fn ocr(text: &str) -> Result<Ocr> {
    const MAX_LANGUAGES: usize = 8;
    if let Ok(is_on) = switch(text) {
        return Ok(if is_on { Ocr::In("eng".into()) } else { Ocr::Off });
    }
    // In a URL, `+` stands for a space.
    let languages: Vec<_> = text.split(['+', ',', ' ']).filter(|name| !name.is_empty()).collect();
    let is_name = |name: &&str| name.len() <= 32 && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    if !(1..=MAX_LANGUAGES).contains(&languages.len()) || !languages.iter().all(is_name) {
        return Err(usage(format_args!(
            "expected up to {MAX_LANGUAGES} of Tesseract's languages, such as eng or eng+deu"
        )));
    }
    Ok(Ocr::In(languages.join("+")))
}

/// A time with a unit, or as a clock shows it.
pub(super) fn time(text: &str) -> Result<Duration> {
    let fields: Vec<_> = text.rsplit(':').collect();
    let scaled = |(field, seconds): (&&str, u32)| crate::units::parse_duration(field).ok()?.checked_mul(seconds);
    let time = fields.iter().zip([1, 60, 3600]).map(scaled).sum::<Option<Duration>>();
    time.filter(|_| fields.len() <= 3).ok_or_else(|| usage("expected a time such as 2.5, 90s, 1:30 or 1:02:30"))
}

pub(super) const ALL_PAGES: PageRange = PageRange { first: 1, last: None };

/// Ascending, disjoint ranges, however the pages were listed.
pub(super) fn pages(text: &str) -> Result<Pages> {
    let listed: Option<Vec<_>> = text.split(',').map(|part| page_range(part.trim())).collect();
    let mut listed = listed.ok_or_else(|| usage("expected pages from 1 on, such as 2, 1,3-5, 4- or all"))?;
    listed.sort_by_key(|range| range.first);
    listed.dedup_by(|next, kept| {
        let overlaps = kept.last.is_none_or(|last| next.first <= last);
        if overlaps {
            kept.last = kept.last.zip(next.last).map(|(a, b)| a.max(b));
        }
        overlaps
    });
    Ok(Pages::Ranges(listed))
}

fn page_range(text: &str) -> Option<PageRange> {
    if text.eq_ignore_ascii_case("all") {
        return Some(ALL_PAGES);
    }
    let page = |text: &str| text.trim().parse::<u32>().ok().filter(|page| *page > 0);
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first = page(first)?;
    let last = if last.is_empty() { None } else { Some(page(last).filter(|last| *last >= first)?) };
    Some(PageRange { first, last })
}

/// `NAME:OPTION=VALUE,...`. A part that starts with no letter continues a value: `crop=0,0,9,9`.
pub(super) fn variant(text: &str) -> Result<(String, Options)> {
    let (name, rest) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
    variant_name(name)?;
    let mut pairs: Vec<String> = Vec::new();
    for part in rest.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        match pairs.last_mut() {
            Some(pair) if !part.starts_with(char::is_alphabetic) => pair.extend([",", part]),
            _ => pairs.push(part.to_owned()),
        }
    }
    let mut options = Options::default();
    for pair in &pairs {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        variant_row(name.trim())?;
        options.set(name.trim(), value)?;
    }
    Ok((name.to_owned(), options))
}

/// A variant's name becomes part of file names, in folders and archives.
pub(super) fn variant_name(name: &str) -> Result<()> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_@".contains(c));
    if plain && (1..=64).contains(&name.len()) {
        return Ok(());
    }
    Err(usage("a variant starts with a name of letters, digits, `-`, `_` and `@`, as in thumb:width=128"))
}

pub(super) fn variant_row(name: &str) -> Result<&'static table::Row> {
    let allowed = table::TABLE.iter().filter(|row| row.setting.varies);
    let found = allowed.clone().find(|row| row.setting.is_called(name));
    found.ok_or_else(|| crate::setting::unknown("option of a variant", name, allowed.map(|row| &row.setting)))
}
