//! Chooses the face of the index that best answers a query.
//!
//! In order: the family that was named, one with the same widths, then any of the same kind.

use super::face::Face;
use super::families::{self, key};
use super::{FontMatch, FontQuery, Generic, Likeness, Script};

impl Face {
    fn is_called(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key == name)
    }

    fn writes(&self, script: Script) -> bool {
        let sample = match script {
            Script::Any => return true,
            Script::Of(character) => return self.has(character),
            Script::Japanese => "あア語駅",
            Script::Korean => "한글",
            Script::SimplifiedChinese => "们语",
            Script::TraditionalChinese => "們語",
        };
        sample.chars().all(|character| self.has(character))
    }

    /// Less is nearer. As in CSS, width counts before slant, and slant before weight.
    fn distance(&self, style: Style) -> (u16, bool, u16, bool) {
        let Self { width, italic, weight, .. } = *self;
        let wrong_side = (weight > style.weight) != (style.weight > 500);
        (width.abs_diff(5), italic != style.italic, weight.abs_diff(style.weight), wrong_side)
    }

    fn answer(&self, likeness: Likeness) -> FontMatch {
        FontMatch { file: self.file, index: self.index, family: self.family.clone(), likeness }
    }
}

#[derive(Clone, Copy)]
struct Style {
    weight: u16,
    italic: bool,
}

pub(super) fn best(faces: &[Face], query: &FontQuery) -> Option<FontMatch> {
    let able: Vec<&Face> = faces.iter().filter(|face| face.writes(query.script)).collect();
    let nearest =
        |name: &str, style| able.iter().filter(|face| face.is_called(name)).min_by_key(|face| face.distance(style));
    let name = key(&query.family);
    let readings = readings(&name, query);
    let style = readings.last()?.1;

    if let Some(generic) = families::generic_named(&name).or(name.is_empty().then_some(query.generic)) {
        return Some(of_kind(&able, generic, style, query.script)?.answer(Likeness::Same));
    }
    // A shortened name may be that of one face, in the wrong style, so all of them compete.
    let shortened = readings.iter().filter_map(|(name, _)| nearest(name, style));
    if let Some(face) = nearest(&name, style).or_else(|| shortened.min_by_key(|face| face.distance(style))) {
        return Some(face.answer(Likeness::Same));
    }
    let mut aliases = readings.iter().flat_map(|(name, _)| families::same_metrics(name));
    if let Some(face) = aliases.find_map(|alias| nearest(alias, style)) {
        return Some(face.answer(Likeness::SameMetrics));
    }
    let generic = families::generic_hinted(&name).unwrap_or(query.generic);
    Some(of_kind(&able, generic, style, query.script)?.answer(Likeness::Other))
}

/// The name as it is, then with one ending after another read as style: `arialboldmt`, `arialbold`,
/// and `arial` in bold.
fn readings<'a>(mut name: &'a str, query: &FontQuery) -> Vec<(&'a str, Style)> {
    let mut style = Style { weight: if query.weight == 0 { 400 } else { query.weight }, italic: query.italic };
    let mut readings = vec![(name, style)];
    while let Some((rest, weight, italic)) = families::ENDINGS
        .iter()
        .find_map(|&(ending, weight, italic)| Some((name.strip_suffix(ending)?, weight, italic)))
    {
        (name, style) = (rest, Style { weight: weight.unwrap_or(style.weight), italic: italic || style.italic });
        readings.push((name, style));
    }
    readings
}

fn of_kind<'a>(able: &[&'a Face], generic: Generic, style: Style, script: Script) -> Option<&'a Face> {
    let (usual, regional) = (families::usual(generic), families::regional(script));
    // A font of symbols, or for one other script, cannot stand in for an unknown one.
    let fit = able.iter().copied().filter(|face| script != Script::Any || face.has_latin);
    fit.min_by_key(|face| {
        let is_regional = face.keys.first().is_some_and(|family| regional.iter().any(|part| family.contains(part)));
        let rank = usual.iter().position(|name| face.is_called(name)).unwrap_or(usual.len());
        (!is_regional, rank, face.generic != generic, face.distance(style))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fonts::face::FontFace;

    const LATIN: &[(u32, u32)] = &[(0x20, 0x7e)];
    const CJK: &[(u32, u32)] = &[(0x20, 0x7e), (0x3040, 0x9fff), (0xac00, 0xd7a3)];

    fn index() -> Vec<Face> {
        let faces = [
            (&["Symbols"][..], 400, false, &[(0x2600, 0x26ff)][..]),
            (&["Noto Sans CJK SC"], 400, false, CJK),
            (&["Noto Sans CJK JP"], 400, false, CJK),
            (&["Noto Serif CJK JP", "源ノ明朝"], 400, false, CJK),
            (&["Liberation Sans", "LiberationSans-Bold"], 700, false, LATIN),
            (&["Liberation Sans", "LiberationSans-BoldItalic"], 700, true, LATIN),
            (&["Liberation Sans"], 400, false, LATIN),
            (&["Liberation Serif"], 400, false, LATIN),
            (&["Liberation Mono"], 400, false, LATIN),
        ];
        let faces = faces.map(|(names, weight, italic, coverage)| {
            let (names, coverage) = (names.iter().map(ToString::to_string).collect(), coverage.to_vec());
            FontFace { names, weight, width: 5, italic, coverage, ..FontFace::default() }
        });
        (0..).zip(faces).map(|(file, face)| Face::new(file, face)).collect()
    }

    fn ask(family: &str, weight: u16, script: Script) -> Option<(u32, Likeness)> {
        let query = FontQuery { family: family.into(), weight, script, ..FontQuery::default() };
        best(&index(), &query).map(|found| (found.file, found.likeness))
    }

    #[test]
    fn a_font_is_found_by_any_spelling_of_any_of_its_names() {
        assert_eq!(ask("liberation  SANS", 0, Script::Any), Some((6, Likeness::Same)));
        assert_eq!(ask("Liberation Sans", 600, Script::Any), Some((4, Likeness::Same)));
        assert_eq!(ask("ABCDEF+LiberationSans-Bold", 0, Script::Any), Some((4, Likeness::Same)));
        assert_eq!(ask("Liberation Sans,BoldOblique", 0, Script::Any), Some((5, Likeness::Same)));
        assert_eq!(ask("源ノ明朝", 0, Script::Any), Some((3, Likeness::Same)));
    }

    #[test]
    fn a_missing_family_gets_one_with_the_same_widths() {
        assert_eq!(ask("Arial-BoldItalicMT", 0, Script::Any), Some((5, Likeness::SameMetrics)));
        assert_eq!(ask("TimesNewRomanPSMT", 0, Script::Any), Some((7, Likeness::SameMetrics)));
        assert_eq!(ask("Times-Roman", 0, Script::Any), Some((7, Likeness::SameMetrics)));
    }

    #[test]
    fn an_unknown_family_gets_one_of_its_kind_and_a_generic_one_is_no_substitute() {
        assert_eq!(ask("Consolas", 0, Script::Any), Some((8, Likeness::Other)));
        assert_eq!(ask("Frutiger-Black", 0, Script::Any), Some((4, Likeness::Other)));
        assert_eq!(ask("serif", 0, Script::Any), Some((7, Likeness::Same)));
    }

    #[test]
    fn the_script_outranks_the_family() {
        assert_eq!(ask("Liberation Sans", 0, Script::Japanese), Some((2, Likeness::Other)));
        assert_eq!(ask("MS-Mincho", 0, Script::Japanese), Some((3, Likeness::Other)));
        assert_eq!(ask("SimHei", 0, Script::SimplifiedChinese), Some((1, Likeness::Other)));
        assert_eq!(ask("", 0, Script::Of('☃')), Some((0, Likeness::Same)));
        assert_eq!(ask("Liberation Sans", 0, Script::Of('ก')), None);
    }
}
