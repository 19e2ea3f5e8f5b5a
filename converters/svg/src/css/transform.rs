//! Rewrites a CSS `transform`, whose numbers have units, as SVG's attribute, whose numbers have none.

use super::calc::{self, Unit};
use super::style::Style;
use super::syntax;

pub(super) fn to_attribute(text: &str, style: &Style) -> Option<String> {
    if text.eq_ignore_ascii_case("none") {
        return Some("scale(1)".into());
    }
    let (mut steps, mut rest) = (String::new(), text);
    while !rest.is_empty() {
        let (name, arguments, after) = syntax::function(rest)?;
        steps += &step(&name, arguments, style)?;
        rest = after.trim_start();
    }
    Some(steps)
}

fn step(name: &str, arguments: &str, style: &Style) -> Option<String> {
    let unit = match name {
        _ if name.starts_with("translate") => Unit::Pixels,
        _ if name.starts_with("rotate") || name.starts_with("skew") => Unit::Degrees,
        _ => Unit::None,
    };
    let number =
        |text| calc::quantity(text, style).filter(|it| it.unit == unit || it.number == 0.0).map(|it| it.number);
    let numbers: Vec<f32> = syntax::items(arguments).into_iter().map(number).collect::<Option<_>>()?;
    Some(match (name, &numbers[..]) {
        ("matrix", [a, b, c, d, e, f]) => format!("matrix({a} {b} {c} {d} {e} {f})"),
        ("translate", [x, y]) | ("translate3d", [x, y, _]) => format!("translate({x} {y})"),
        ("translate" | "translatex", [x]) => format!("translate({x})"),
        ("translatey", [y]) => format!("translate(0 {y})"),
        ("translatez", [_]) => "translate(0)".into(),
        ("scale", [factor]) => format!("scale({factor})"),
        ("scale", [x, y]) | ("scale3d", [x, y, _]) => format!("scale({x} {y})"),
        ("scalex", [x]) => format!("scale({x} 1)"),
        ("scaley", [y]) => format!("scale(1 {y})"),
        ("rotate" | "rotatez", [angle]) => format!("rotate({angle})"),
        ("skew" | "skewx", [angle]) => format!("skewX({angle})"),
        ("skewy", [angle]) => format!("skewY({angle})"),
        ("skew", [x, y]) => format!("matrix(1 {} {} 1 0 0)", y.to_radians().tan(), x.to_radians().tan()),
        _ => return None,
    })
}
