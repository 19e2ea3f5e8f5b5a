//! Cuts CSS text at its delimiters, stepping over strings, escapes, addresses and brackets.

use std::borrow::Cow;

use super::MAX_NESTING;

/// Where the piece at `start` ends: a string, an escape, an address without quotes, or else one byte.
fn piece_end(text: &[u8], start: usize) -> usize {
    let until = |ends: &dyn Fn(u8) -> bool| {
        let mut at = start + 1;
        while at < text.len() && !ends(text[at]) {
            at += if text[at] == b'\\' { 2 } else { 1 };
        }
        at
    };
    let end = match text[start] {
        quote @ (b'"' | b'\'') => until(&|byte| byte == quote || byte == b'\n') + 1,
        b'\\' => start + 2,
        b'(' if is_bare_address(text, start) => until(&|byte| byte == b')'),
        _ => start + 1,
    };
    end.min(text.len())
}

fn is_bare_address(text: &[u8], bracket: usize) -> bool {
    let is_url = bracket >= 3 && text[bracket - 3..bracket].eq_ignore_ascii_case(b"url");
    is_url && !matches!(text[bracket + 1..].trim_ascii_start().first(), Some(b'"' | b'\''))
}

/// The other functions here expect text that has been through this one.
pub(super) fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("/*") {
        return text.into();
    }
    let (mut kept, mut start, mut at) = (String::new(), 0, 0);
    while at < text.len() {
        if text.as_bytes()[at..].starts_with(b"/*") {
            kept.push_str(&text[start..at]);
            at = text[at + 2..].find("*/").map_or(text.len(), |len| at + len + 4);
            start = at;
        } else {
            at = piece_end(text.as_bytes(), at);
        }
    }
    (kept + &text[start..]).into()
}

/// The bytes that are in no string or bracket, with their places. The outermost brackets are among them.
pub(super) fn outer_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut next, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (at, byte) = (next, *text.as_bytes().get(next)?);
            next = piece_end(text.as_bytes(), at);
            if matches!(byte, b')' | b']' | b'}') {
                depth = depth.saturating_sub(1);
            }
            let is_outer = depth == 0;
            if matches!(byte, b'(' | b'[' | b'{') {
                depth += 1;
            }
            if is_outer {
                return Some((at, byte));
            }
        }
    })
}

/// The text before and after the first `delimiter`, trimmed.
pub(super) fn split_once(text: &str, delimiter: u8) -> Option<(&str, &str)> {
    let (at, _) = outer_bytes(text).find(|&(_, byte)| byte == delimiter)?;
    Some((text[..at].trim(), text[at + 1..].trim()))
}

fn split(text: &str, is_delimiter: fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let ends = outer_bytes(text).filter(move |&(_, byte)| is_delimiter(byte)).map(|(at, _)| at);
    let mut start = 0;
    ends.chain([text.len()]).map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim())
}

/// The items of a list with commas.
pub fn items(text: &str) -> Vec<&str> {
    split(text, |byte| byte == b',').collect()
}

/// The parts of a value between its spaces.
pub fn words(text: &str) -> Vec<&str> {
    split(text, |byte| byte.is_ascii_whitespace()).filter(|word| !word.is_empty()).collect()
}

/// What is inside the bracket that `text` starts with, and what follows it. The end of the text closes it too.
pub(super) fn bracketed(text: &str) -> (&str, &str) {
    match outer_bytes(text).nth(1) {
        Some((end, _)) => (&text[1..end], &text[end + 1..]),
        None => (&text[1..], ""),
    }
}

/// The name, in lower case, and the arguments of the function that `text` starts with, and what follows it.
pub fn function(text: &str) -> Option<(String, &str, &str)> {
    let (name, rest) = text.split_at(text.find(|c| !is_in_name(c))?);
    let (arguments, rest) = rest.starts_with('(').then(|| bracketed(rest))?;
    Some((name.to_ascii_lowercase(), arguments.trim(), rest))
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_') || !character.is_ascii()
}

/// The character that the escape at the start of `text`, after its backslash, stands for, and what follows it.
pub(super) fn escape(text: &str) -> (Option<char>, &str) {
    let digits = text.bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
    if digits == 0 {
        let mut rest = text.chars();
        return (rest.next().filter(|&character| character != '\n'), rest.as_str());
    }
    let (number, rest) = text.split_at(digits);
    (u32::from_str_radix(number, 16).ok().and_then(char::from_u32), rest.strip_prefix(' ').unwrap_or(rest))
}

/// The characters that a string, a name or an address stands for.
pub fn unquoted(text: &str) -> String {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let mut rest = inside('"').or(inside('\'')).unwrap_or(text);
    let mut plain = String::new();
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, after) = escape(after);
        plain.push_str(before);
        plain.extend(character);
        rest = after;
    }
    plain + rest
}

/// What takes a function's place.
pub(super) enum Replacement {
    Text(String),
    /// It stays, and the functions in its arguments are replaced.
    Keep,
    Invalid,
}

/// Offers each function in `text` to `replace`, by name and arguments, outermost first.
/// `depth` counts the functions around `text`; `replace` gets the count for its arguments.
pub(super) fn replace_functions(
    text: &str,
    depth: u32,
    replace: &mut dyn FnMut(&str, &str, u32) -> Replacement,
) -> Option<String> {
    if depth > MAX_NESTING {
        return None;
    }
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some((bracket, _)) = outer_bytes(rest).find(|&(_, byte)| byte == b'(') {
        let before = rest[..bracket].trim_end_matches(is_in_name);
        let written = &rest[before.len()..bracket];
        let name = written.to_ascii_lowercase();
        let (arguments, after) = bracketed(&rest[bracket..]);
        replaced.push_str(before);
        replaced.push_str(&match replace(&name, arguments.trim(), depth + 1) {
            Replacement::Text(text) => text,
            Replacement::Keep if name == "url" => format!("url({arguments})"),
            Replacement::Keep => format!("{written}({})", replace_functions(arguments, depth + 1, replace)?),
            Replacement::Invalid => return None,
        });
        rest = after;
    }
    Some(replaced + rest)
}
