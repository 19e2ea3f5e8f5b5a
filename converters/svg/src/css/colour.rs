//! Brings any colour of CSS Color 4, `color-mix()` and relative colours to sRGB in hexadecimal.

use color::{ColorSpaceTag, DynamicColor, HueDirection, Srgb};

use super::syntax;

/// The system's colours that drawings use, as they are in a light and in a dark scheme.
const SYSTEM: &[(&str, [&str; 2])] = &[
    ("canvas", ["#ffffff", "#121212"]),
    ("canvastext", ["#000000", "#ffffff"]),
    ("window", ["#ffffff", "#121212"]),
    ("windowtext", ["#000000", "#ffffff"]),
    ("field", ["#ffffff", "#3b3b3b"]),
    ("fieldtext", ["#000000", "#ffffff"]),
    ("buttonface", ["#efefef", "#6b6b6b"]),
    ("buttontext", ["#000000", "#ffffff"]),
    ("graytext", ["#808080", "#808080"]),
    ("linktext", ["#0000ee", "#9e9eff"]),
];

/// One colour, or the keyword for the current one.
pub(super) fn plain(text: &str, dark: bool) -> Option<String> {
    if text.eq_ignore_ascii_case("currentColor") {
        return Some("currentColor".into());
    }
    let colour = parse(text, dark)?;
    Some(if text.starts_with('#') { text.to_owned() } else { hexadecimal(colour) })
}

fn parse(text: &str, dark: bool) -> Option<DynamicColor> {
    let system = SYSTEM.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    let text = system.map_or(text, |(_, colours)| colours[usize::from(dark)]);
    // The `color` crate knows the greys only as `gray`.
    color::parse_color(&text.to_ascii_lowercase().replace("grey", "gray")).ok()
}

/// What lies outside sRGB is clipped, as in Chromium.
fn hexadecimal(colour: DynamicColor) -> String {
    let [red, green, blue, alpha] = colour.to_alpha_color::<Srgb>().to_rgba8().to_u8_array();
    format!("#{:08x}", u32::from_be_bytes([red, green, blue, alpha]))
}

/// The arguments of a relative colour such as `rgb(from red b g r)`, with the origin's numbers for their names.
pub(super) fn fill_in_channels(function: &str, origin: &str, channels: &str) -> Option<String> {
    let (space, names, scale) = match function {
        "rgb" | "rgba" => (ColorSpaceTag::Srgb, ["r", "g", "b"], 255.0),
        "hsl" | "hsla" => (ColorSpaceTag::Hsl, ["h", "s", "l"], 1.0),
        "hwb" => (ColorSpaceTag::Hwb, ["h", "w", "b"], 1.0),
        "lab" | "oklab" => (function.parse().ok()?, ["l", "a", "b"], 1.0),
        "lch" | "oklch" => (function.parse().ok()?, ["l", "c", "h"], 1.0),
        _ => (channels.split(' ').next()?.parse().ok()?, ["r", "g", "b"], 1.0),
    };
    let numbers = parse(origin, false)?.convert(space).components;
    let has_alpha = syntax::split_once(channels, b'/').is_some();
    let channels = if has_alpha { channels.to_owned() } else { format!("{channels} / alpha") };
    let fill_in = |piece: &str| {
        let (word, delimiter) = piece.split_at(piece.find(|c| !syntax::is_in_name(c)).unwrap_or(piece.len()));
        match names.iter().position(|name| *name == word) {
            Some(channel) => format!("{}{delimiter}", numbers[channel] * scale),
            None if word == "alpha" => format!("{}{delimiter}", numbers[3]),
            None => piece.to_owned(),
        }
    };
    Some(channels.split_inclusive(|c| !syntax::is_in_name(c)).map(fill_in).collect())
}

/// The value of `color-mix()` with these arguments. `current` is what `currentColor` stands for.
pub(super) fn mix(arguments: &str, current: &str, dark: bool) -> Option<String> {
    let arguments = arguments.to_ascii_lowercase();
    let (method, first, second) = match syntax::items(&arguments)[..] {
        [method, first, second] => (method, first, second),
        [first, second] => ("in oklab", first, second),
        _ => return None,
    };
    let ingredient = |text| {
        let (shares, colours): (Vec<_>, Vec<_>) = syntax::words(text).into_iter().partition(|it| it.ends_with('%'));
        let share = match shares[..] {
            [] => None,
            [share] => Some(share.trim_end_matches('%').parse::<f32>().ok().filter(|it| (0.0..=100.0).contains(it))?),
            _ => return None,
        };
        let [colour] = colours[..] else { return None };
        Some((parse(if colour == "currentcolor" { current } else { colour }, dark)?, share))
    };
    let ((first, first_share), (second, second_share)) = (ingredient(first)?, ingredient(second)?);
    let first_share = first_share.unwrap_or(100.0 - second_share.unwrap_or(50.0));
    let second_share = second_share.unwrap_or(100.0 - first_share);
    let total = first_share + second_share;
    let (space, direction) = interpolation(method).filter(|_| total > 0.0)?;
    let mixed = first.interpolate(second, space, direction).eval(second_share / total);
    Some(hexadecimal(mixed.multiply_alpha(total.min(100.0) / 100.0)))
}

fn interpolation(method: &str) -> Option<(ColorSpaceTag, HueDirection)> {
    let (space, direction) = match syntax::words(method)[..] {
        ["in", space] | ["in", space, "shorter", "hue"] => (space, HueDirection::Shorter),
        ["in", space, "longer", "hue"] => (space, HueDirection::Longer),
        ["in", space, "increasing", "hue"] => (space, HueDirection::Increasing),
        ["in", space, "decreasing", "hue"] => (space, HueDirection::Decreasing),
        _ => return None,
    };
    let space = match space {
        "hsl" => ColorSpaceTag::Hsl,
        "hwb" => ColorSpaceTag::Hwb,
        _ => space.parse().ok()?,
    };
    Some((space, direction))
}
