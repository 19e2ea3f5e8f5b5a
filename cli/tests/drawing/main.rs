//! Granted fonts, SVG, and the PDFs that glovebox writes, through the real command and library.

mod css;
mod fonts;
mod labels;
mod pdf_out;
#[path = "../support/mod.rs"]
mod support;
mod svg;
mod web_fonts;

use support::{Converted, RgbaImage, read_fixture};

/// An SVG of 200 by 100 pixels with this content.
fn svg(content: &str) -> Vec<u8> {
    format!("<svg xmlns='http://www.w3.org/2000/svg' width='200' height='100'>{content}</svg>").into_bytes()
}

/// An SVG with one line of text.
fn line(attributes: &str, text: &str) -> Vec<u8> {
    svg(&format!("<text x='5' y='60' font-size='30' {attributes}>{text}</text>"))
}

fn data_url(media_type: &str, file: &[u8]) -> String {
    let escaped: String = file.iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("data:{media_type},{escaped}")
}

/// The rule that embeds a font from the fixtures, with further `descriptors`.
fn font_face(family: &str, file: &str, descriptors: &str) -> String {
    let url = data_url("font/ttf", &read_fixture(&format!("svg/{file}")));
    format!("@font-face {{ font-family: {family}; src: url({url}); {descriptors} }}")
}

/// The left, top, right and bottom edges of the pixels that are near `colour` and more than half opaque.
fn bounds(image: &RgbaImage, colour: [u8; 3]) -> Option<[u32; 4]> {
    let is_near = |pixel: &[u8; 4]| pixel[3] > 127 && (0..3).all(|at| pixel[at].abs_diff(colour[at]) < 64);
    let pixels = image.enumerate_pixels().filter(|(_, _, pixel)| is_near(&pixel.0));
    let boxes = pixels.map(|(x, y, _)| [x, y, x + 1, y + 1]);
    boxes.reduce(|all, one| [all[0].min(one[0]), all[1].min(one[1]), all[2].max(one[2]), all[3].max(one[3])])
}

/// How many pixels are more than half opaque.
fn ink(image: &RgbaImage) -> usize {
    image.pixels().filter(|pixel| pixel[3] > 127).count()
}

/// All warnings' messages, one to a line.
fn messages(converted: &Converted) -> String {
    let warnings = converted.report["warnings"].as_array().into_iter().flatten();
    warnings.map(|warning| format!("{}\n", warning["message"].as_str().unwrap())).collect()
}
