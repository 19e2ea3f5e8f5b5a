//! The conditions of `@media` and `@supports`, as they hold on a light, still screen.

use super::calc::{self, Unit};
use super::style::Style;
use super::{MAX_NESTING, cascade, sheet, syntax};

/// The features of the screen that have a keyword for a value.
const SCREEN: &[(&str, &str)] = &[
    ("prefers-color-scheme", "light"),
    ("prefers-contrast", "no-preference"),
    ("prefers-reduced-motion", "no-preference"),
    ("forced-colors", "none"),
    ("color-gamut", "srgb"),
];

/// Whether a list of media queries holds for a picture of this size.
pub(super) fn media(queries: &str, viewport: [f32; 2]) -> bool {
    let holds = |query: &&str| evaluate(query, &|feature| media_feature(feature, viewport), 0);
    syntax::items(&queries.to_ascii_lowercase()).iter().any(holds)
}

pub(super) fn supports(condition: &str) -> bool {
    evaluate(condition, &|text| sheet::declaration(text).is_some_and(|it| cascade::is_understood(&it)), 0)
}

/// Works out `not`, `and`, `or` and brackets. `test` decides what is in the innermost brackets.
fn evaluate(condition: &str, test: &dyn Fn(&str) -> bool, depth: u32) -> bool {
    let term = |word: &&str| {
        if !word.starts_with('(') {
            return matches!(*word, "all" | "screen" | "only" | "and");
        }
        let inside = syntax::bracketed(word).0.trim();
        let is_nested = inside.starts_with('(') || inside.starts_with("not ");
        if is_nested { depth < MAX_NESTING && evaluate(inside, test, depth + 1) } else { test(inside) }
    };
    let holds = |words: &[&str]| words.split(|word| *word == "or").any(|terms| terms.iter().all(term));
    match &syntax::words(condition)[..] {
        ["not", words @ ..] => !holds(words),
        words => holds(words),
    }
}

fn media_feature(feature: &str, [width, height]: [f32; 2]) -> bool {
    let pixels = |text: &str| match text.trim() {
        "width" => Some(width),
        "height" => Some(height),
        length => calc::quantity(length, &Style::default()).filter(|it| it.unit != Unit::Percent).map(|it| it.number),
    };
    let at_most = |less, more| pixels(less).zip(pixels(more)).is_some_and(|(less, more)| less <= more);
    let Some((name, value)) = syntax::split_once(feature, b':') else {
        // A range, such as `400px <= width < 800px`.
        let ascending = feature.contains('<');
        let sides: Vec<_> = feature.split(['<', '>']).collect();
        let in_order = |pair: &[&str]| {
            let (Some(left), Some(right)) = (pixels(pair[0]), pixels(pair[1].trim_start_matches('='))) else {
                return false;
            };
            if left == right { pair[1].starts_with('=') } else { (left < right) == ascending }
        };
        let pairs = sides.windows(2).map(|pair| [pair[0].trim_start_matches('='), pair[1]]);
        return feature == "color" || (sides.len() > 1 && pairs.into_iter().all(|pair| in_order(&pair)));
    };
    match name.split_once('-') {
        Some(("min", side)) => at_most(value, side),
        Some(("max", side)) => at_most(side, value),
        None if name == "orientation" => (value == "landscape") == (width > height),
        None => at_most(name, value) && at_most(value, name),
        Some(_) => SCREEN.contains(&(name, value)),
    }
}
