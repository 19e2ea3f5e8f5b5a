//! HTML in a `<foreignObject>`. Most tests use a font whose letters are black squares, 10 pixels a side.

use crate::support::{Converted, RgbaImage, convert, pixels, read_fixture};
use crate::{bounds, data_url, font_face, ink, messages, svg};

const BLACK: [u8; 3] = [0, 0, 0];
const RED: [u8; 3] = [255, 0, 0];
const XHTML: &str = "xmlns='http://www.w3.org/1999/xhtml'";

fn draw(content: &str) -> Converted {
    let fonts = font_face("Blocks", "blocks.woff2", "") + &font_face("Blocks", "bars.woff2", "font-weight: bold");
    convert(
        &svg(&format!("<style>{fonts} svg {{ font: 10px Blocks; fill: blue; stroke: blue }}</style>{content}")),
        "png",
        &[],
    )
}

/// A `<div>` with this style, in a box of 100 by 80 pixels at the top left corner.
fn label(style: &str, html: &str) -> Converted {
    draw(&format!("<foreignObject width='100' height='80'><div {XHTML} style='{style}'>{html}</div></foreignObject>"))
}

/// Each case is a style, some HTML, and the edges of what is red.
#[track_caller]
fn assert_red(cases: &[(&str, &str, [u32; 4])]) {
    for &(style, html, want) in cases {
        let html = html.replace("<red>", "<span style='color: red'>").replace("</red>", "</span>");
        let converted = label(style, &html);
        assert_eq!(bounds(&converted.pixels(), RED), Some(want), "{style}: {html}");
        assert_eq!(messages(&converted), "");
    }
}

#[test]
fn text_is_aligned_and_spaced_as_its_style_says() {
    assert_red(&[
        ("", "\n  a  \n <red> b</red>", [20, 0, 30, 10]),
        ("text-align: center", "<red>ab</red> ", [40, 0, 60, 10]),
        ("text-align: right; line-height: 3", "<red>ab</red>", [80, 10, 100, 20]),
        ("margin: 5px 10px; padding: 1em 0 0 2px", "<red>a</red>", [12, 15, 22, 25]),
        ("color: red; font-size: 200%", "a", [0, 0, 20, 20]),
        ("", "<font size='6'>a</font><red>b</red>", [32, 18, 42, 28]),
        ("", "<b><red>a</red></b>", [0, 0, 5, 10]),
        ("direction: rtl", "<red>a</red>", [90, 0, 100, 10]),
    ]);
}

#[test]
fn lines_break_where_they_must_and_where_they_may() {
    assert_red(&[
        ("", "abcde fghi <red>j</red>", [0, 10, 10, 20]),
        ("", "abcde fgh<red>ij</red>", [30, 10, 50, 20]),
        ("white-space: nowrap; width: 20px", "ab cd <red>e</red>", [60, 0, 70, 10]),
        ("overflow-wrap: break-word", "abcdefghij<red>k</red>", [0, 10, 10, 20]),
        ("", "a<br/><br/><red>b</red>", [0, 20, 10, 30]),
        ("white-space: pre", "a\n  <red>b</red>", [20, 10, 30, 20]),
        ("", "<p>a</p><p><red>b</red></p>", [0, 30, 10, 40]),
    ]);
}

#[test]
fn a_font_without_a_bold_or_italic_face_is_thickened_or_slanted() {
    let letter = |style: &str| {
        let sheet = format!("<style>{}</style>", font_face("Plain", "blocks.woff2", ""));
        let html = format!("<div {XHTML} style='margin: 20px; font: {style} 56px Plain'>a</div>");
        let converted = draw(&format!("{sheet}<foreignObject width='200' height='100'>{html}</foreignObject>"));
        bounds(&converted.pixels(), BLACK).unwrap()
    };
    let [left, top, right, bottom] = letter("normal");
    assert_eq!(letter("bold"), [left - 1, top - 1, right + 1, bottom + 1]);
    assert_eq!(letter("italic"), [left - 3, top, right + 11, bottom]);
}

#[test]
fn backgrounds_cover_their_boxes() {
    assert_red(&[
        ("background: red; padding: 5px", "a", [0, 0, 100, 20]),
        ("background: red; display: table-cell; padding: 5px", "a", [0, 0, 20, 20]),
        ("", "a<span style='background-color: red; padding: 0 5px'>b<i>c</i></span>", [10, 0, 40, 10]),
        ("border: 2px solid red; width: 20px", "a", [0, 0, 24, 14]),
    ]);
}

#[test]
fn flex_items_lists_tables_and_pictures_take_their_places() {
    let picture = data_url("image/svg+xml", b"<svg width='4' height='2'><path d='M0 0h4v2H0' fill='red'/></svg>");
    let cell = "<div style='display: table-cell; text-align: center; vertical-align: middle'><red>a</red></div>";
    let table = "<table cellspacing='0' cellpadding='5'><tr><td rowspan='2'>ab</td><td>c</td></tr>
        <tr><td><red>d</red></td></tr></table>";
    assert_red(&[
        ("display: flex; justify-content: space-between", "<b>a</b><red>b</red>", [90, 0, 100, 10]),
        ("display: flex; flex-direction: column; align-items: center; gap: 5px", "a<red>b</red>", [45, 15, 55, 25]),
        ("", "<ul style='margin: 0'><li>a</li><li><red>b</red></li></ul>", [40, 10, 50, 20]),
        ("", table, [35, 25, 45, 35]),
        ("display: table; width: 100%; height: 100%", cell, [45, 35, 55, 45]),
        ("", &format!("a<img src='{picture}' width='40'/>"), [10, 0, 50, 20]),
    ]);
}

#[test]
fn what_overflows_is_hidden_unless_the_object_lets_it_show() {
    for (style, right) in [("", 35), ("overflow: visible", 60)] {
        let object = format!("<foreignObject x='10' y='20' width='25' height='50' style='{style}'>");
        let converted = draw(&format!("{object}<div {XHTML}>abcde</div></foreignObject>"));
        assert_eq!(bounds(&converted.pixels(), BLACK), Some([10, 20, right, 30]));
    }
    assert_eq!(ink(&label("", "<p style='display: none'>a</p><p style='visibility: hidden'>b</p>").pixels()), 0);
}

#[test]
fn a_draw_io_label_is_drawn_once_and_without_the_notice() {
    let feature = "requiredFeatures='http://www.w3.org/TR/SVG11/feature#Extensibility'";
    let converted = draw(&format!(
        "<switch><foreignObject style='overflow: visible; text-align: left;' width='100%' height='100%' {feature}>
        <div {XHTML} style='display: flex; align-items: unsafe center; justify-content: unsafe center; width: 60px;
            height: 1px; padding-top: 49.5px; margin-left: 70px;'>
        <div style='box-sizing: border-box; font-size: 0; text-align: center;'>
        <div style='display: inline-block; font-size: 10px; color: light-dark(#ff0000, #ffffff); line-height: 1.2;
            white-space: normal; word-wrap: normal;'>abcd ef gh</div></div></div></foreignObject>
        <text y='20'>abcd...</text></switch>
        <switch><g {feature}/><a><text y='90'>Text is not SVG - cannot display</text></a></switch>"
    ));
    assert_eq!(bounds(&converted.pixels(), RED), Some([75, 39, 125, 61]));
    assert_eq!(ink(&converted.pixels()), 800);
    assert_eq!(messages(&converted), "");
}

#[test]
fn an_object_for_another_program_gives_way_to_its_alternative() {
    let private = "<foreignObject requiredExtensions='http://ns.adobe.com/AdobeIllustrator/10.0/' width='1' height='1'>
        <pgfRef xmlns='http://ns.adobe.com/AdobeIllustrator/10.0/'/></foreignObject>";
    let converted = draw(&format!("<switch>{private}<rect width='9' height='9' fill='red' stroke='none'/></switch>"));
    assert_eq!(bounds(&converted.pixels(), RED), Some([0, 0, 9, 9]));
    assert_eq!(messages(&converted), "");
}

#[test]
fn markup_in_a_labels_text_stays_text() {
    let converted = label("font-family: serif", "&lt;/text>&lt;rect width='99' height='99' fill='red'/> &amp;amp;");
    assert_eq!(bounds(&converted.pixels(), RED), None);
    assert!(ink(&converted.pixels()) > 100);
}

#[test]
fn html_that_is_not_drawn_is_a_warning() {
    for (style, html, named) in [
        ("", "a<input value='b'/>", "<input>"),
        ("", "a<math xmlns='http://www.w3.org/1998/Math/MathML'/>", "<math>"),
        ("", "a<img src='photo.png'/>", "photo.png"),
        ("background: linear-gradient(red, blue)", "a", "background-image"),
        ("display: grid", "a", "grid"),
    ] {
        let converted = label(style, html);
        assert_eq!(converted.warnings(), ["not_drawn"]);
        assert!(messages(&converted).contains(named), "{}", messages(&converted));
        assert_eq!(ink(&converted.pixels()), 100);
    }
}

#[test]
fn html_as_deep_as_is_allowed_is_drawn() {
    for display in ["block", "inline", "inline-block", "flex", "table"] {
        let html = format!("{}a{}", format!("<div style='display: {display}'>").repeat(127), "</div>".repeat(127));
        assert_eq!(ink(&label("", &html).pixels()), 100, "{display}");
    }
}

/// The greatest difference in mean brightness between the pictures, over squares of 12 pixels.
fn worst_difference(one: &RgbaImage, other: &RgbaImage) -> u32 {
    assert_eq!(one.dimensions(), other.dimensions());
    let mean = |image: &RgbaImage, x, y| {
        (0..144).map(|at| u32::from(image.get_pixel(x + at % 12, y + at / 12)[1])).sum::<u32>() / 144
    };
    let corners = (0..one.width() - 12).step_by(6).flat_map(|x| (0..one.height() - 12).step_by(6).map(move |y| (x, y)));
    corners.map(|(x, y)| mean(one, x, y).abs_diff(mean(other, x, y))).max().unwrap()
}

#[test]
fn a_flowchart_from_mermaid_looks_as_in_chromium() {
    let (file, want) = (read_fixture("svg/mermaid.svg"), pixels(&read_fixture("svg/mermaid.png")));
    let difference = |file: &[u8]| worst_difference(&convert(file, "png", &["--background", "white"]).pixels(), &want);
    let without_labels = String::from_utf8_lossy(&file).replace("foreignObject", "desc");
    assert!(difference(&file) < 30, "{}", difference(&file));
    assert!(difference(without_labels.as_bytes()) > 60, "the measure does not notice missing labels");
}
