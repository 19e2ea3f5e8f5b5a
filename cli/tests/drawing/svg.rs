//! SVG input.

use std::io::Cursor;

use image::{ImageFormat, Rgba};

use crate::support::{RgbaImage, Scratch, assert_pixel, convert, inspect, read_fixture, refusal, tool};
use crate::{data_url, line, messages, svg};

const RED: [u8; 4] = [255, 0, 0, 255];
const CLEAR: [u8; 4] = [0; 4];
const SQUARE: &str = "<rect width='100' height='100' fill='red'/>";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    tool("gzip", ["-c", Scratch::new().write("in", bytes).to_str().unwrap()])
}

fn red_png() -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    RgbaImage::from_pixel(300, 300, Rgba(RED)).write_to(&mut png, ImageFormat::Png).unwrap();
    png.into_inner()
}

/// An SVG that shows `file` at its left.
fn embedding(media_type: &str, file: &[u8]) -> Vec<u8> {
    svg(&format!("<image width='100' height='100' href='{}'/>", data_url(media_type, file)))
}

#[test]
fn the_natural_size_comes_from_the_root_or_else_the_content() {
    for (attributes, size) in [
        ("width='2in' height='72pt'", [144, 72]),
        ("viewBox='0 0 30 20'", [30, 20]),
        ("width='100%' height='100%' viewBox='0 0 30 20'", [30, 20]),
        ("width='90' viewBox='0 0 30 20'", [90, 60]),
        ("width='2em' height='1em'", [32, 16]),
        ("", [100, 100]),
    ] {
        let file = format!("<svg {attributes}>{SQUARE}</svg>");
        let facts = &inspect(file.as_bytes());
        assert_eq!([&facts["width"], &facts["height"]], size, "{attributes}");
        assert_eq!(convert(file.as_bytes(), "png", &[]).pixels().dimensions(), size.into(), "{attributes}");
    }
}

#[test]
fn it_is_drawn_sharply_at_the_size_or_dpi_asked_for() {
    for flags in [["--width", "2000"], ["--dpi", "720"]] {
        let pixels = convert(&svg(SQUARE), "png", &flags).pixels();
        assert_eq!(pixels.dimensions(), (2000, 1000));
        assert_pixel(&pixels, [999, 500], RED, 0);
        assert_pixel(&pixels, [1000, 500], CLEAR, 0);
    }
}

#[test]
fn a_huge_drawing_is_over_the_limit_only_at_its_own_size() {
    let huge = b"<svg width='1000000' height='1000000'><rect width='100%' height='100%' fill='red'/></svg>";
    assert_eq!(refusal(huge, &[]).kind, "limit");
    assert_pixel(&convert(huge, "png", &["--width", "10"]).pixels(), [5, 5], RED, 0);
}

#[test]
fn translucent_colour_is_not_darkened() {
    let pixels = convert(&svg("<rect width='99' height='99' fill='red' opacity='.5'/>"), "png", &[]).pixels();
    assert_pixel(&pixels, [50, 50], [255, 0, 0, 128], 1);
}

#[test]
fn every_way_of_saving_the_text_gives_the_same_picture() {
    let text = String::from_utf8(line("", "Grüße à tous")).unwrap();
    let declared = |encoding: &str| format!("<?xml version=\"1.0\" encoding='{encoding}'?>\r\n{text}");
    let latin1 = |text: &str| text.chars().map(|c| u8::try_from(c).unwrap()).collect::<Vec<u8>>();
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let in_ascii = text.replace("üß", "&#252;&#223;").replace('à', "&#224;");
    let doctype = "<!DOCTYPE svg PUBLIC '-//W3C//DTD SVG 1.1//EN' 'svg11.dtd'>";
    let want = convert(text.as_bytes(), "png", &[]).bytes;
    for (name, file, repairs) in [
        ("UTF-8 with a BOM", format!("\u{feff}{}", declared("UTF-8")).into_bytes(), 0),
        ("UTF-16LE with a BOM", utf16(&format!("\u{feff}{}", declared("UTF-8")), u16::to_le_bytes), 0),
        ("UTF-16BE with a BOM", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes), 0),
        ("UTF-8 that says UTF-16", declared("UTF-16").into_bytes(), 0),
        ("Latin-1", latin1(&declared("ISO-8859-1")), 0),
        ("undeclared Latin-1 in a comment", latin1(&format!("<!-- © -->{in_ascii}")), 1),
        ("SVGZ", gzip(text.as_bytes()), 0),
        ("blank lines first", format!("\n\n  {}", declared("UTF-8")).into_bytes(), 0),
        ("a document type", format!("{doctype}{text}").into_bytes(), 0),
        ("a long comment", format!("<!--{}-->{text}", "licence ".repeat(9000)).into_bytes(), 0),
        ("bytes after the end", format!("{text}\0\0\x1a").into_bytes(), 1),
        ("an undeclared prefix", text.replace("<text", "<text editor:layer='1'").into_bytes(), 1),
    ] {
        let converted = convert(&file, "png", &[]);
        assert!(converted.bytes == want, "{name} looks different");
        assert_eq!(converted.warnings(), vec!["repaired"; repairs], "{name}");
    }
}

#[test]
fn embedded_pictures_are_drawn_whatever_type_they_claim() {
    let inner = format!("<svg viewBox='0 0 100 100'>{SQUARE}</svg>");
    let jpeg = convert(&red_png(), "jpeg", &[]).bytes;
    let others = ["gif", "webp", "avif"].map(|format| ("img/png", convert(&red_png(), format, &[]).bytes));
    let usual = [("image/png", red_png()), ("image/png", jpeg), ("image/svg+xml", inner.into_bytes())];
    for (media_type, file) in usual.into_iter().chain(others) {
        let converted = convert(&embedding(media_type, &file), "png", &[]);
        assert_pixel(&converted.pixels(), [50, 50], RED, 3);
        assert_eq!(messages(&converted), "");
    }
}

#[test]
fn an_embedded_photo_is_turned_and_coloured_as_it_is_on_its_own() {
    for name in [
        "jpeg_orient_2.jpg",
        "jpeg_orient_5.jpg",
        "jpeg_orient_8_after_xmp.jpg",
        "jpeg_display_p3.jpg",
        "jpeg_grey_profile.jpg",
        "jpeg_ycck_profile.jpg",
    ] {
        let photo = read_fixture(&format!("cases/{name}"));
        let alone = convert(&photo, "png", &[]).pixels();
        let ((width, height), url) = (alone.dimensions(), data_url("application/octet-stream", &photo));
        let file = format!("<svg width='{width}' height='{height}'><image href='{url}'/></svg>");
        let embedded = convert(file.as_bytes(), "png", &[]);
        assert_eq!(messages(&embedded), "", "{name}");
        assert!(embedded.pixels() == alone, "{name} looks different inside an SVG");
    }
}

#[test]
fn a_large_embedded_picture_is_shrunk_without_moire() {
    let mut png = Cursor::new(Vec::new());
    let stripes = RgbaImage::from_fn(900, 900, |x, _| Rgba([if x % 4 == 0 { 255 } else { 0 }, 0, 0, 255]));
    stripes.write_to(&mut png, ImageFormat::Png).unwrap();
    let pixels = convert(&embedding("image/png", png.get_ref()), "png", &[]).pixels();
    (10..90).for_each(|x| assert_pixel(&pixels, [x, 50], [64, 0, 0, 255], 20));
}

#[test]
fn an_embedded_picture_that_is_left_out_is_a_warning() {
    let png = red_png();
    for (file, flags, why) in [
        (&png[..png.len() / 2], &[][..], "damaged"),
        (b"not a picture at all", &[], "not JPEG"),
        (&png, &["--max-pixels", "50000"], "over the limit"),
        (&png, &["--accept", "svg"], "not accepted"),
    ] {
        let converted = convert(&embedding("image/png", file), "png", flags);
        assert_eq!(converted.warnings(), ["not_drawn"], "{why}");
        assert!(messages(&converted).contains(why), "{}", messages(&converted));
    }
}

#[test]
fn nothing_outside_the_file_is_loaded_and_each_reference_is_a_warning() {
    let scratch = Scratch::new();
    let png = scratch.write("red.png", red_png()).display().to_string();
    let other = scratch.write("red.svg", svg(&format!("<g id='a'>{SQUARE}</g>"))).display().to_string();
    let entity = format!("<!DOCTYPE svg [<!ENTITY outside SYSTEM '{other}'>]>");
    for file in [
        svg(&format!("<image width='100' height='100' href='{png}'/>")),
        svg(&format!("<image width='100' height='100' href='file://{png}'/>")),
        svg(&format!("<use href='{other}#a'/>")),
        svg(&format!("<filter id='f'><feImage href='{png}'/></filter><rect width='99' height='99' filter='url(#f)'/>")),
        svg(&format!("<style>@import '{other}';</style>")),
        [entity.into_bytes(), svg("&outside;")].concat(),
    ] {
        let converted = convert(&file, "png", &[]);
        assert_pixel(&converted.pixels(), [50, 50], CLEAR, 0);
        assert_eq!(converted.warnings(), ["not_drawn"], "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn deep_nesting_within_the_limit_is_drawn() {
    let nested = svg(&format!("{}{SQUARE}{}", "<g transform='translate(.01)'>".repeat(1000), "</g>".repeat(1000)));
    assert_pixel(&convert(&nested, "png", &[]).pixels(), [50, 50], RED, 0);
}

#[test]
fn chains_and_loops_of_references_within_the_limit_are_drawn() {
    let clip = |n: u32| format!("<clipPath id='c{n}' clip-path='url(#c{})'>{SQUARE}</clipPath>", (n + 1) % 1000);
    let clips: String = (0..1000).map(clip).collect();
    let clipped = svg(&format!("{clips}<rect width='200' height='100' fill='red' clip-path='url(#c0)'/>"));
    let pixels = convert(&clipped, "png", &[]).pixels();
    assert_pixel(&pixels, [50, 50], RED, 0);
    assert_pixel(&pixels, [150, 50], CLEAR, 0);
}

#[test]
fn bombs_are_over_a_limit() {
    let each = |count: u32, step: &dyn Fn(u32, u32) -> String| (1..count).map(|n| step(n, n - 1)).collect::<String>();
    let entities = each(10, &|n, m| format!("<!ENTITY e{n} '{}'>", format!("&e{m};").repeat(10)));
    let laughs = format!("<!DOCTYPE svg [<!ENTITY e0 'ha'>{entities}]><svg><text>&e9;</text></svg>");
    let wide = format!(
        "<!DOCTYPE svg [<!ENTITY e '{}'>]><svg><text>{}</text></svg>",
        "a".repeat(99_999),
        "&e;".repeat(99_999)
    );
    let uses = each(12, &|n, m| format!("<g id='g{n}'>{}</g>", format!("<use href='#g{m}'/>").repeat(10)));
    let tile =
        |n, m| format!("<pattern id='p{n}' width='1' height='1'><path d='M0 0h9v9' fill='url(#p{m})'/></pattern>");
    let patterns = each(50_000, &tile);
    let clips = each(50_000, &|n, m| format!("<clipPath id='c{n}' clip-path='url(#c{m})'>{SQUARE}</clipPath>"));
    let masks =
        each(50_000, &|n, m| format!("<mask id='m{n}'><rect width='9' height='9' style='mask:url(#m{m})'/></mask>"));
    let html = format!("<p xmlns='http://www.w3.org/1999/xhtml'>{}{}</p>", "<b>".repeat(9999), "</b>".repeat(9999));
    for (name, file) in [
        ("nested entities", laughs.into_bytes()),
        ("a repeated entity", wide.into_bytes()),
        ("nested uses", svg(&format!("<path id='g0' d='M0 0h1v1'/>{uses}"))),
        ("nested groups", svg(&("<g>".repeat(100_000) + &"</g>".repeat(100_000)))),
        ("nested spans", line("", &("<tspan>".repeat(100_000) + &"</tspan>".repeat(100_000)))),
        ("a chain of patterns", svg(&format!("{patterns}<rect width='9' height='9' fill='url(#p49999)'/>"))),
        ("a chain of clips", svg(&format!("{clips}<rect width='9' height='9' clip-path='url(#c49999)'/>"))),
        ("a chain of masks", svg(&format!("{masks}<rect width='9' height='9' mask='url(#m49999)'/>"))),
        ("nested HTML", svg(&format!("<foreignObject>{html}</foreignObject>"))),
        ("nested uses with variables", svg(&format!("<path id='g0' fill='var(--a)'/>{uses}"))),
        ("gzip", gzip(&svg(&" ".repeat(100 << 20)))),
    ] {
        let refusal = refusal(&file, &["--max-memory", "200MiB"]);
        assert_eq!(refusal.kind, "limit", "{name}: {}", refusal.message);
    }
}

#[test]
fn a_broken_svg_is_corrupt_and_other_markup_is_unsupported() {
    let whole = svg(&SQUARE.repeat(9));
    assert_eq!(refusal(&whole[..whole.len() - 30], &[]).kind, "corrupt");
    assert_eq!(refusal(b"<svg width='0' height='9'/>", &[]).kind, "corrupt");
    assert_eq!(refusal(&[b"<html><body>", &whole[..], b"</body></html>"].concat(), &[]).kind, "unsupported");
    assert_eq!(refusal(b"<?xml version='1.0'?><svgish/>", &[]).kind, "unsupported");
    assert_eq!(refusal(&gzip(b"plain text"), &[]).kind, "unsupported");
}
