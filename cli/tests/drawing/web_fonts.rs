//! The fonts that an SVG carries. tests/fixtures/svg/make.py describes the two that are used here.

use crate::support::{Converted, convert, read_fixture};
use crate::{bounds, data_url, font_face, ink, messages, svg};

/// In letters of 20 by 20 pixels, from the top left corner.
fn draw(sheet: &str, attributes: &str, text: &str) -> Converted {
    let text = format!("<text y='16' font-size='20' font-family='Own Face, serif' {attributes}>{text}</text>");
    convert(&svg(&format!("<style>{sheet}</style>{text}")), "png", &[])
}

const BLOCK: usize = 400;
const BAR: usize = 200;

#[test]
fn an_embedded_font_is_used_in_each_format() {
    for format in ["ttf", "otf", "woff", "woff2"] {
        let converted = draw(&font_face("'own face'", &format!("blocks.{format}"), ""), "", "a b");
        assert_eq!(messages(&converted), "", "{format}");
        assert_eq!(bounds(&converted.pixels(), [0; 3]), Some([0, 0, 60, 20]), "{format}");
        assert_eq!(ink(&converted.pixels()), 2 * BLOCK, "{format}");
    }
}

#[test]
fn an_embedded_font_goes_before_a_granted_one_of_its_name() {
    let sheet = font_face("DejaVu Sans", "blocks.woff2", "") + "text { font-family: 'DejaVu Sans' }";
    assert_eq!(ink(&draw(&sheet, "", "a").pixels()), BLOCK);
}

#[test]
fn the_face_is_chosen_by_weight_slant_and_range_of_characters() {
    let family =
        |descriptors| font_face("Own Face", "blocks.woff2", "") + &font_face("Own Face", "bars.woff2", descriptors);
    for (descriptors, attributes, text, want) in [
        ("font-weight: bold", "", "a", BLOCK),
        ("font-weight: 600 800", "font-weight='bold'", "a", BAR),
        ("font-style: italic", "", "a", BLOCK),
        ("font-style: italic", "font-style='italic'", "a", BAR),
        ("", "", "a", BAR),
        ("unicode-range: U+3??", "", "ab", 2 * BLOCK),
        ("unicode-range: U+3??", "", "Ω", BAR),
    ] {
        let converted = draw(&family(descriptors), attributes, text);
        assert_eq!(ink(&converted.pixels()), want, "{descriptors} {attributes} {text}");
        assert_eq!(messages(&converted), "");
    }
}

#[test]
fn a_damaged_font_gives_way_to_the_next_source_or_to_a_substitute() {
    let whole = read_fixture("svg/blocks.woff2");
    let [cut, whole] = [&whole[..whole.len() / 2], &whole].map(|file| data_url("font/woff2", file));
    let rule = |sources: &str| format!("@font-face {{ font-family: Own Face; src: {sources} }}");
    let second = draw(&rule(&format!("local(None), url({cut}) format('woff2'), url('{whole}')")), "", "a");
    assert_eq!(ink(&second.pixels()), BLOCK);
    let substituted = draw(&rule(&format!("url({cut})")), "", "a");
    assert_eq!(substituted.warnings(), ["font_substituted"]);
    assert_eq!(substituted.bytes, draw("", "", "a").bytes);
}

#[test]
fn an_svg_inside_another_has_its_own_fonts() {
    let with_font = |file, content: &str| {
        let text = "<text y='16' font-size='20' font-family='Own'>a</text>";
        svg(&format!("<style>{}</style>{text}{content}", font_face("Own", file, "")))
    };
    let inner = data_url("image/svg+xml", &with_font("bars.woff2", ""));
    let outer = with_font("blocks.woff2", &format!("<image y='50' href='{inner}'/>"));
    assert_eq!(ink(&convert(&outer, "png", &[]).pixels()), BLOCK + BAR);
}
