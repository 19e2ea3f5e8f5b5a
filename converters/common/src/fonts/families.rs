//! What is known of font families by their names. All names here are in the form that [`key`] gives.

use super::{Generic, Script};

/// Families whose characters have the same widths, so that one keeps a layout made for another.
const SAME_METRICS: &[&[&str]] = &[
    &["arial", "helvetica", "liberationsans", "arimo", "nimbussans", "nimbussansl", "texgyreheros", "freesans"],
    &["arialnarrow", "helveticanarrow", "liberationsansnarrow", "nimbussansnarrow"],
    &["timesnewroman", "times", "liberationserif", "tinos", "nimbusroman", "nimbusromanno9l", "freeserif"],
    &["couriernew", "courier", "liberationmono", "cousine", "nimbusmono", "nimbusmonops", "nimbusmonol", "freemono"],
    &["calibri", "carlito"],
    &["cambria", "caladea"],
    &["georgia", "gelasio"],
    &["segoeui", "selawik"],
    &["comicsansms", "comicrelief"],
    &["bitstreamverasans", "dejavusans"],
    &["bitstreamveraserif", "dejavuserif"],
    &["bitstreamverasansmono", "dejavusansmono"],
    &["palatino", "palatinolinotype", "bookantiqua", "p052", "urwpalladiol", "texgyrepagella"],
    &["itcbookman", "bookman", "bookmanoldstyle", "urwbookman", "texgyrebonum"],
    &["itcavantgardegothic", "avantgarde", "centurygothic", "urwgothic", "texgyreadventor"],
    &["newcenturyschoolbook", "newcenturyschlbk", "centuryschoolbook", "c059", "texgyreschola"],
];

/// Endings of a name that tell of style or of nothing, with the weight and slant that each implies.
/// Where one ends in another, the longer comes first.
pub(super) const ENDINGS: &[(&str, Option<u16>, bool)] = &[
    ("identityh", None, false),
    ("identityv", None, false),
    ("mt", None, false),
    ("ps", None, false),
    ("regular", None, false),
    ("roman", None, false),
    ("book", None, false),
    ("italic", None, true),
    ("oblique", None, true),
    ("thin", Some(100), false),
    ("extralight", Some(200), false),
    ("light", Some(300), false),
    ("medium", Some(500), false),
    ("semibold", Some(600), false),
    ("demibold", Some(600), false),
    ("demi", Some(600), false),
    ("extrabold", Some(800), false),
    ("bold", Some(700), false),
    ("heavy", Some(900), false),
    ("black", Some(900), false),
];

/// Parts of a name that give its kind away. The first that occurs decides.
const HINTS: &[(Generic, &[&str])] = &[
    (Generic::Monospace, &["mono", "courier", "consol", "menlo", "monaco", "typewriter"]),
    (Generic::SansSerif, &["sans", "gothic", "arial", "helvetica"]),
    (Generic::Serif, &["serif", "times", "georgia", "garamond", "cambria", "palatino", "baskerville", "bookman"]),
    (Generic::Serif, &["mincho", "song", "simsun", "ming", "batang", "myeongjo"]),
];

/// A name without case, spaces, punctuation or the `ABCDEF+` that marks a subset in a PDF.
pub(super) fn key(name: &str) -> String {
    let is_tag = |tag: &str| tag.len() == 6 && tag.bytes().all(|byte| byte.is_ascii_uppercase());
    let name = name.split_once('+').filter(|(tag, _)| is_tag(tag)).map_or(name, |(_, rest)| rest);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn same_metrics(key: &str) -> &'static [&'static str] {
    SAME_METRICS.iter().copied().find(|group| group.contains(&key)).unwrap_or_default()
}

/// The kind that a generic family of CSS stands for.
pub(super) fn generic_named(key: &str) -> Option<Generic> {
    match key {
        "sansserif" | "sans" | "systemui" | "uisansserif" | "applesystem" => Some(Generic::SansSerif),
        "serif" | "uiserif" => Some(Generic::Serif),
        "monospace" | "mono" | "uimonospace" => Some(Generic::Monospace),
        _ => None,
    }
}

pub(super) fn generic_hinted(key: &str) -> Option<Generic> {
    let key = key.replace("monotype", "");
    HINTS.iter().find(|(_, parts)| parts.iter().any(|part| key.contains(part))).map(|&(generic, _)| generic)
}

/// The families to try for a kind, best first. Browsers take Arial, Times and Courier for the
/// generic families, so documents are laid out for their widths.
pub(super) fn usual(generic: Generic) -> &'static [&'static str] {
    match generic {
        Generic::SansSerif => &["arial", "liberationsans", "arimo", "nimbussans", "notosans", "dejavusans"],
        Generic::Serif => &["timesnewroman", "liberationserif", "tinos", "nimbusroman", "notoserif", "dejavuserif"],
        Generic::Monospace => &["couriernew", "liberationmono", "cousine", "notosansmono", "dejavusansmono"],
    }
}

/// Parts of the names of families that draw the Han characters as readers of `script` expect.
pub(super) fn regional(script: Script) -> &'static [&'static str] {
    match script {
        Script::Japanese | Script::Of('\u{3040}'..='\u{30ff}') => &["jp", "ipa", "takao", "mincho", "vlgothic"],
        Script::Korean | Script::Of('\u{ac00}'..='\u{d7af}') => &["kr", "nanum", "batang", "dotum"],
        Script::SimplifiedChinese => &["cjksc", "sanssc", "serifsc", "cn", "wenquanyi"],
        Script::TraditionalChinese => &["cjktc", "sanstc", "seriftc", "tw"],
        Script::Any | Script::Of(_) => &[],
    }
}
