//! Declarations that set several properties, or one under another name.

use super::properties::{BORDER_STYLES, LIST_STYLES, STRETCHES, keyword};
use super::{colour, syntax};

const SIDES: [&str; 4] = ["top", "right", "bottom", "left"];
const BORDER_PARTS: [&str; 3] = ["width", "style", "color"];
const FONT: [&str; 7] =
    ["font-style", "font-variant", "font-weight", "font-stretch", "font-size", "line-height", "font-family"];

/// Gives a value to each property that a shorthand sets, or fewer values, which then repeat.
type Split = fn(&str) -> Option<Vec<String>>;

pub(super) struct Shorthand {
    pub longhands: Vec<String>,
    split: Split,
}

impl Shorthand {
    pub fn named(name: &str) -> Option<Self> {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let border = |side| BORDER_PARTS.map(|part| format!("border-{side}-{part}"));
        let (longhands, split): (Vec<String>, Split) = match (name, name.strip_prefix("border-")) {
            ("marker", _) => (names(&["marker-start", "marker-mid", "marker-end"]), whole),
            ("word-wrap", _) => (names(&["overflow-wrap"]), whole),
            ("column-gap", _) => (names(&["gap"]), whole),
            ("font", _) => (names(&FONT), font),
            ("background", _) => (names(&["background-color", "background-image"]), background),
            ("text-decoration" | "text-decoration-line", _) => (names(&["text-decoration"]), decoration_lines),
            ("align-items" | "justify-content", _) => (names(&[name]), alignment),
            ("list-style", _) => (names(&["list-style-type"]), list_style),
            ("flex", _) => (names(&["flex-grow"]), flex),
            ("margin" | "padding", _) => (SIDES.map(|side| format!("{name}-{side}")).into(), four_sides),
            ("border", _) => (SIDES.into_iter().flat_map(border).collect(), border_parts),
            (_, Some(side)) if SIDES.contains(&side) => (border(side).into(), border_parts),
            (_, Some(part)) if BORDER_PARTS.contains(&part) => {
                (SIDES.map(|side| format!("border-{side}-{part}")).into(), four_sides)
            }
            _ => return None,
        };
        Some(Self { longhands, split })
    }

    /// One value for each of the longhands. They are yet to be checked.
    pub fn values(&self, text: &str) -> Option<Vec<String>> {
        Some((self.split)(text)?.into_iter().cycle().take(self.longhands.len()).collect())
    }
}

fn owned(values: &[&str]) -> Option<Vec<String>> {
    Some(values.iter().map(|&value| value.to_owned()).collect())
}

fn whole(text: &str) -> Option<Vec<String>> {
    owned(&[text])
}

fn four_sides(text: &str) -> Option<Vec<String>> {
    match &syntax::words(text)[..] {
        &[top, sides, bottom] => owned(&[top, sides, bottom, sides]),
        words @ ([_] | [_, _] | [_, _, _, _]) => owned(words),
        _ => None,
    }
}

fn is_colour(word: &str) -> bool {
    colour::plain(word, false).is_some()
}

fn border_parts(text: &str) -> Option<Vec<String>> {
    let [mut width, mut style, mut colour] = ["medium", "none", "currentColor"];
    for word in syntax::words(text) {
        match word {
            _ if keyword(word, BORDER_STYLES).is_some() => style = word,
            _ if is_colour(word) => colour = word,
            _ => width = word,
        }
    }
    owned(&[width, style, colour])
}

fn background(text: &str) -> Option<Vec<String>> {
    let words = syntax::words(text);
    let colour = words.iter().copied().find(|word| is_colour(word));
    let image = words.iter().copied().find(|word| word.contains('(') || *word == "none");
    colour.or(image)?;
    owned(&[colour.unwrap_or("transparent"), image.unwrap_or("none")])
}

/// The colour and style of the lines are not kept.
fn decoration_lines(text: &str) -> Option<Vec<String>> {
    let lines: Vec<_> =
        text.split([' ', ',']).filter_map(|word| keyword(word, "none underline overline line-through")).collect();
    (!lines.is_empty()).then(|| vec![lines.join(" ")])
}

/// `unsafe` only says what is so anyway: content that is too large overflows on both sides.
fn alignment(text: &str) -> Option<Vec<String>> {
    whole(text.strip_prefix("unsafe ").or(text.strip_prefix("safe ")).unwrap_or(text).trim())
}

fn list_style(text: &str) -> Option<Vec<String>> {
    Some(vec![syntax::words(text).into_iter().find_map(|word| keyword(word, LIST_STYLES))?])
}

fn flex(text: &str) -> Option<Vec<String>> {
    match *syntax::words(text).first()? {
        "none" => whole("0"),
        "auto" => whole("1"),
        growth => whole(growth),
    }
}

fn font(text: &str) -> Option<Vec<String>> {
    let [mut style, mut variant, mut weight, mut stretch, mut line_height] = ["normal"; 5];
    let (mut size, mut rest) = next_word(text);
    loop {
        let is = |keywords| keyword(size, keywords).is_some();
        // A number is the size only if no other size follows it.
        let size_follows = rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || ["small", "medium", "large", "x-", "xx-", "italic"].iter().any(|start| rest.starts_with(start));
        match size {
            _ if is("normal") => {}
            _ if is("italic oblique") => style = size,
            _ if is("small-caps") => variant = size,
            _ if is("bold bolder lighter") || (size.parse::<u16>().is_ok() && size_follows) => weight = size,
            _ if is(STRETCHES) => stretch = size,
            _ => break,
        }
        (size, rest) = next_word(rest);
    }
    if let Some(after) = rest.strip_prefix('/') {
        (line_height, rest) = next_word(after.trim_start());
    }
    owned(&[style, variant, weight, stretch, size, line_height, rest])
}

fn next_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| c.is_ascii_whitespace() || matches!(c, '/' | '"' | '\'')).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start())
}
