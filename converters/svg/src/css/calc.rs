//! Numbers with units, and `calc()`, `min()`, `max()` and `clamp()` over them.

use std::fmt;

use super::style::Style;
use super::{MAX_NESTING, syntax};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    None,
    Pixels,
    Percent,
    Degrees,
}

#[derive(Clone, Copy)]
pub(super) struct Quantity {
    pub number: f32,
    pub unit: Unit,
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let unit = match self.unit {
            Unit::None => "",
            Unit::Pixels => "px",
            Unit::Percent => "%",
            Unit::Degrees => "deg",
        };
        write!(out, "{}{unit}", self.number)
    }
}

/// A number and its unit. `style` gives the size of an em.
pub(super) fn quantity(text: &str, style: &Style) -> Option<Quantity> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let (factor, unit) = match text[number.len()..].to_ascii_lowercase().as_str() {
        "" => (1.0, Unit::None),
        "%" => (1.0, Unit::Percent),
        "px" => (1.0, Unit::Pixels),
        "in" => (96.0, Unit::Pixels),
        "cm" => (96.0 / 2.54, Unit::Pixels),
        "mm" => (96.0 / 25.4, Unit::Pixels),
        "q" => (24.0 / 25.4, Unit::Pixels),
        "pt" => (96.0 / 72.0, Unit::Pixels),
        "pc" => (16.0, Unit::Pixels),
        "em" => (style.font_size, Unit::Pixels),
        "ex" | "ch" => (style.font_size / 2.0, Unit::Pixels),
        "rem" => (style.root_font_size, Unit::Pixels),
        "vw" => (style.viewport[0] / 100.0, Unit::Pixels),
        "vh" => (style.viewport[1] / 100.0, Unit::Pixels),
        "vmin" => (style.viewport[0].min(style.viewport[1]) / 100.0, Unit::Pixels),
        "vmax" => (style.viewport[0].max(style.viewport[1]) / 100.0, Unit::Pixels),
        "deg" => (1.0, Unit::Degrees),
        "grad" => (0.9, Unit::Degrees),
        "rad" => (1.0_f32.to_degrees(), Unit::Degrees),
        "turn" => (360.0, Unit::Degrees),
        _ => return None,
    };
    let number = number.parse::<f32>().ok()? * factor;
    number.is_finite().then_some(Quantity { number, unit })
}

/// The value of one of the four functions, or of plain brackets. A sum of percent and pixels has none.
pub(super) fn evaluate(name: &str, arguments: &str, style: &Style, depth: u32) -> Option<Quantity> {
    if depth > MAX_NESTING {
        return None;
    }
    let sums = syntax::items(arguments).into_iter().map(|text| sum(text, style, depth));
    let sums: Vec<Quantity> = sums.collect::<Option<_>>()?;
    let unit = sums.first()?.unit;
    let numbers: Vec<f32> = sums.iter().map(|sum| (sum.unit == unit).then_some(sum.number)).collect::<Option<_>>()?;
    let number = match (name, &numbers[..]) {
        ("calc" | "", &[number]) => number,
        ("min", _) => numbers.into_iter().reduce(f32::min)?,
        ("max", _) => numbers.into_iter().reduce(f32::max)?,
        ("clamp", &[least, wanted, most]) => wanted.min(most).max(least),
        _ => return None,
    };
    number.is_finite().then_some(Quantity { number, unit })
}

/// CSS demands spaces around `+` and `-`, so each is a word.
fn sum(text: &str, style: &Style, depth: u32) -> Option<Quantity> {
    let words = syntax::words(text);
    let is_sign = |word: &&str| matches!(*word, "+" | "-");
    let mut terms = words.split(is_sign).map(|words| product(&words.join(" "), style, depth));
    let mut total = terms.next()??;
    for (sign, term) in words.iter().copied().filter(is_sign).zip(terms) {
        let term = term.filter(|term| term.unit == total.unit)?;
        total.number += if sign == "+" { term.number } else { -term.number };
    }
    Some(total)
}

fn product(text: &str, style: &Style, depth: u32) -> Option<Quantity> {
    let signs = syntax::outer_bytes(text).filter(|(_, byte)| matches!(byte, b'*' | b'/'));
    let (mut total, mut sign, mut start) = (Quantity { number: 1.0, unit: Unit::None }, b'*', 0);
    for (end, next_sign) in signs.chain([(text.len(), b'*')]) {
        let factor = text[start..end].trim();
        let Quantity { number, unit } = match syntax::function(factor) {
            Some((name, arguments, "")) => evaluate(&name, arguments, style, depth + 1)?,
            _ => quantity(factor, style)?,
        };
        total = match (sign, total.unit, unit) {
            (b'*', unit, Unit::None) | (b'*', Unit::None, unit) => Quantity { number: total.number * number, unit },
            (b'/', unit, Unit::None) => Quantity { number: total.number / number, unit },
            _ => return None,
        };
        (sign, start) = (next_sign, end + 1);
    }
    Some(total)
}
