//! Shapes, images, patterns and shadings look as in another viewer, with no seams and no lost lines.

use glovebox::{Config, Format, Glovebox, Options};

use crate::build::{HELVETICA, Pdf, deflate, one_page, poppler, say};
use crate::support::{GLOVEBOX, RgbaImage, assert_pixel, convert};
use crate::{BLACK, BLUE, RED, WHITE, render};

const STAR: &str = "100 95 m 130 5 l 50 60 l 150 60 l 70 5 l h";
/// Red, green, blue and black quarters in the unit square.
const QUARTERS: &str = "BI /W 2 /H 2 /CS /RGB /BPC 8 /F /AHx ID ff0000 00ff00 0000ff 000000> EI";

/// Fails if the mean of any square of 8 pixels differs much from Poppler's.
#[track_caller]
fn assert_looks_as_in_poppler(pdf: &[u8], scene: &str) {
    const SIDE: u32 = 8;
    let drawn = convert(pdf, "png", &["--dpi", "288"]);
    assert_eq!(drawn.warnings(), [""; 0], "{scene}");
    let (ours, theirs) = (drawn.pixels(), poppler(pdf, 288));
    assert_eq!(ours.dimensions(), theirs.dimensions());
    assert!(ours.pixels().any(|pixel| pixel.0 != WHITE), "{scene} is blank");
    let mean = |image: &RgbaImage, x: u32, y: u32, channel: usize| {
        let samples = (0..SIDE * SIDE).map(|at| image.get_pixel(x + at % SIDE, y + at / SIDE).0[channel]);
        samples.map(u32::from).sum::<u32>() / (SIDE * SIDE)
    };
    for y in (0..ours.height()).step_by(SIDE as usize) {
        for (x, channel) in (0..ours.width()).step_by(SIDE as usize).flat_map(|x| [(x, 0), (x, 1), (x, 2)]) {
            let (got, want) = (mean(&ours, x, y, channel), mean(&theirs, x, y, channel));
            assert!(got.abs_diff(want) <= 64, "{scene}: {got}, not {want}, at {x},{y}");
        }
    }
}

#[test]
fn shapes_text_and_images_look_as_in_poppler() {
    let mut pdf = Pdf::default();
    let font = pdf.stream("", crate::embedded::dejavu());
    let font =
        format!("/Subtype /TrueType /Encoding /WinAnsiEncoding /FontDescriptor << /Flags 32 /FontFile2 {font} >>");
    let widths = format!("/BaseFont /Own /FirstChar 32 /LastChar 126 /Widths [{}]", "650 ".repeat(95));
    let resources =
        format!("/Resources << /ExtGState << /Half << /ca 0.5 /CA 0.5 >> >> /Font << /F << {font} {widths} >> >> >>");
    let words = say(10, 40, 14, "Sphinx of quartz, 0123");
    let stencil = "BI /W 8 /H 2 /IM true /F /AHx ID 0f c3> EI";
    let scenes = [
        format!("0.2 0.4 0.9 rg {words} 0.5 g {}", say(12, 42, 9, "over it, in grey")),
        format!("1 0 0 rg 0 30 200 15 re f 1 g {words}"),
        format!("0.9 0.3 -0.3 0.9 20 -20 cm {words}"),
        format!("1 0 0 1 -20 -30 cm {}", say(0, 0, 190, "Big")),
        format!("1 0 0 1 -3 -3 cm {}{}", say(0, 98, 14, "off the top left"), say(150, 0, 14, "and the bottom right")),
        format!("1 Tr 0.5 w {words} 2 Tr 1 0 0 RG {}", say(10, 70, 20, "both")),
        format!("7 Tr {} 0 0 1 rg 0 0 200 100 re f", say(10, 30, 60, "clip")),
        format!("20.5 44.3 100 30 re W n {words}"),
        format!("{STAR} W* n {words} 0 0.6 0 rg 0 50 200 8 re f"),
        format!("q 10 10 50 50 re W n q 30 30 90 90 re W n 0 0 200 100 re f Q 1 0 0 rg {STAR} f Q {STAR} S"),
        format!("0 0 1 rg {STAR} f* 10.3 10.6 20.2 0.3 re f -9 -9 20 200 re f 190.5 -9 99 200 re f"),
        "10 10 80 80 re 30 30 40 40 re f* 110 10 80 80 re 130 70 40 -40 re f".into(),
        "10 10 80 80 re 30 30 40 40 re W* n 0 0 200 100 re f".into(),
        format!("0 0 1 rg 0 20 200 30 re f /Half gs 1 1 0 rg {STAR} f 0 g {words} 6 w 9 9 m 190 90 l S"),
        format!("5 w 1 J 1 j [12 9] 3 d {STAR} S 0 w [] 0 d 5 5 m 195 20 l S 4 w 0 j 10 60 25 25 re B"),
        "0 1 -1 0 100 0 cm 10 10 30 60 re f 0.8 0.6 -0.6 0.8 0 0 cm 50 -60 20 30 re f".into(),
        format!("q 80 0 0 -60 10 80 cm {QUARTERS} Q /Half gs 0 80 -60 0 180 10 cm {QUARTERS}"),
        format!("{STAR} W n 80 30 -30 80 80 0 cm {QUARTERS}"),
        format!("1 0 0 rg q 80 0 0 60 10 10 cm {stencil} Q /Half gs 0 80 -60 0 180 10 cm {stencil}"),
    ];
    for (scene, turn) in scenes.iter().zip([0, 0, 90].into_iter().cycle()) {
        assert_looks_as_in_poppler(&pdf.page(&format!("{resources} /Rotate {turn}"), scene).bytes(), scene);
        pdf.kids.clear();
    }
}

#[test]
fn shadings_look_as_in_poppler() {
    let ramp = "/Function << /FunctionType 2 /Domain [0 1] /N 1 /C0 [1 0 0] /C1 [0 0.5 1] >>";
    let mesh = "/BitsPerCoordinate 8 /BitsPerComponent 8 /BitsPerFlag 8 /Filter /ASCIIHexDecode /Decode [0 255 0 255";
    let patch = "00 1010 0828 1840 1058 4050 7062 a058 a840 9828 a010 7018 4008";
    let shadings = [
        (format!("2 /Coords [40 20 150 70] {ramp}"), String::new()),
        (format!("2 /Coords [80 0 120 0] /Extend [true false] /BBox [20 20 180 70] {ramp}"), String::new()),
        (format!("3 /Coords [100 50 10 100 50 45] /Extend [false true] {ramp}"), String::new()),
        (format!("3 /Coords [50 50 10 140 50 35] {ramp}"), String::new()),
        (format!("3 /Coords [60 50 0 90 50 30] /Extend [true true] {ramp}"), String::new()),
        ("1 /Matrix [150 0 0 80 20 10] /Function 3 0 R".into(), String::new()),
        (format!("4 {mesh} 0 1 0 1 0 1]"), "00 1010 ff0000 00 a010 00ff00 00 5058 0000ff 01 c058 000000>".into()),
        (format!("5 /VerticesPerRow 2 {mesh} 0 1] {ramp}"), "1010 00 a010 80 2050 ff b058 40>".into()),
        (format!("6 {mesh} 0 1 0 1 0 1]"), format!("{patch} ff0000 00ff00 0000ff ffff00>")),
        (format!("7 {mesh} 0 1] {ramp}"), format!("{patch} 4028 4040 7040 7028 00 ff 40 c0>")),
    ];
    for (shading, data) in shadings {
        let mut pdf = Pdf::default();
        pdf.stream("/FunctionType 4 /Domain [0 1 0 1] /Range [0 1 0 1 0 1]", "{ 0.5 }");
        let entries = format!("/ColorSpace /DeviceRGB /ShadingType {shading}");
        let object = if data.is_empty() { pdf.add(format!("<< {entries} >>")) } else { pdf.stream(&entries, data) };
        let pattern = format!("<< /PatternType 2 /Shading {object} /Matrix [1 0 0 1 5 -3] >>");
        let resources = format!("/Resources << /Shading << /S {object} >> /Pattern << /P {pattern} >> >>");
        for content in ["/S sh".to_owned(), format!("/Pattern cs /P scn {STAR} f")] {
            assert_looks_as_in_poppler(&pdf.page(&resources, &content).bytes(), &format!("{shading}: {content}"));
            pdf.kids.clear();
        }
    }
}

#[test]
fn tiling_patterns_repeat_their_cell() {
    // Small and upright, with cells that overlap, turned, and too large to keep as a tile.
    for (side, step, [cos, sin]) in
        [(10, 10, [1.0, 0.0]), (30, 20, [1.0, 0.0]), (20, 25, [0.8, 0.6]), (90, 90, [1.0, 0.0])]
    {
        let mut pdf = Pdf::default();
        let cell = format!("/PatternType 1 /PaintType 2 /TilingType 1 /BBox [0 0 {side} {side}] /Resources << >>");
        let place = format!("/XStep {step} /YStep {step} /Matrix [{cos} {sin} {} {cos} 3 0]", -sin);
        let half = f64::from(side) / 2.0;
        let pattern = pdf.stream(&format!("{cell} {place}"), format!("{half} {half} {half} {half} re f"));
        let resources =
            format!("/Resources << /Pattern << /P {pattern} >> /ColorSpace << /C [/Pattern /DeviceRGB] >> >>");
        let page =
            convert(&pdf.page(&resources, "/C cs 0 0 1 /P scn 0 0 200 100 re f").bytes(), "png", &["--dpi", "288"]);
        let mut inked = 0;
        for (x, y, pixel) in page.pixels().enumerate_pixels() {
            let (x, y) = ((f64::from(x) + 0.5) / 4.0 - 3.0, 100.0 - (f64::from(y) + 0.5) / 4.0);
            let within = [x * cos + y * sin, y * cos - x * sin].map(|along| (along - half).rem_euclid(step.into()));
            let is_near_edge = |along: &f64| [0.0, half, step.into()].iter().any(|edge| (along - edge).abs() < 0.5);
            if !within.iter().any(is_near_edge) {
                let is_inked = within.iter().all(|along| *along < half);
                assert_eq!(pixel.0, if is_inked { BLUE } else { WHITE }, "cell of {side} at {x},{y}");
                inked += u32::from(is_inked);
            }
        }
        assert!(inked > 10_000);
    }
}

#[test]
fn fills_and_strips_that_touch_leave_no_seam() {
    let pixel = "BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 00> EI";
    // Each fills the band from x to x + w.
    let ways: [&dyn Fn(f64, f64) -> String; 7] = [
        &|x, w| format!("{x:.2} 0 {w:.2} 100 re f"),
        &|x, w| format!("{x:.3} 0 {w:.3} 37.3 re {x:.3} 37.3 {w:.3} 62.7 re f*"),
        &|x, w| format!("{x:.2} 50 m {x:.2} 0 l {0:.2} 0 l {0:.2} 100 l {x:.2} 100 l {x:.2} 50 l h f*", x + w),
        &|x, w| format!("q {w:.2} 0 0 100 {x:.2} 0 cm {pixel} Q"),
        &|x, w| format!("q {x:.2} 0 {w:.2} 100 re W n {w:.2} 0 0 100 {x:.2} 0 cm {pixel} Q"),
        &|x, w| format!("q {x:.2} 0 {w:.2} 100 re W n 200 0 0 100 0 0 cm {pixel} Q"),
        &|x, w| format!("q {x:.2} 0 {w:.2} 37.3 re {x:.2} 37.3 {w:.2} 62.7 re W n -900 -9 m 900 -9 l 0 900 l f Q"),
    ];
    for (way, band) in ways.iter().enumerate() {
        for (width, dpi, turn) in [(12.5, "72", 0), (4.337, "150", 90), (0.3, "100", 0), (1.2, "72", 180)] {
            let bands = (0..=(200.0 / width) as u32).map(|at| band(f64::from(at) * width, width) + "\n");
            let pdf = one_page(&format!("/Rotate {turn}"), &bands.collect::<String>());
            let page = convert(&pdf, "png", &["--dpi", dpi]).pixels();
            assert!(page.pixels().all(|pixel| pixel.0 == BLACK), "way {way}, {width} wide at {dpi} dpi");
        }
    }
}

#[test]
fn strips_of_a_slanted_picture_leave_no_seam() {
    let strip =
        |at| format!("q 600 0 0 4.3 -300 {} cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 00> EI Q\n", f64::from(at) * 4.3);
    let page = render(&one_page("", &format!("0.8 0.6 -0.6 0.8 0 0 cm {}", (-40..40).map(strip).collect::<String>())));
    assert!(page.pixels().pixels().all(|pixel| pixel.0 == BLACK));
}

#[test]
fn letter_drawn_as_rectangles_keeps_its_weight() {
    let page = render(&one_page("", "10 50 0.5 2 re 11.2 50 0.5 2 re f")).pixels();
    assert!(page.pixels().map(|pixel| 255 - u32::from(pixel.0[0])).sum::<u32>().abs_diff(2 * 255) < 8);
}

#[test]
fn translucent_fills_that_touch_do_not_overlap() {
    let cells: String = (0..16).map(|at| format!("{} 0 12.5 100 re f ", f64::from(at) * 12.5)).collect();
    let pdf = one_page("/Resources << /ExtGState << /Half << /ca 0.5 >> >> >>", &format!("/Half gs {cells}"));
    for dpi in ["72", "131"] {
        assert!(convert(&pdf, "png", &["--dpi", dpi]).pixels().pixels().all(|pixel| pixel.0[0] == 127), "{dpi}");
    }
}

#[test]
fn hairlines_stay_visible() {
    let lines = [
        "10 50.4 180 0.05 re f",
        "10 50 180 0 re f",
        "10 49.97 180 0.05 re 10 10 0.05 80 re f*",
        "10 50.4 m 190 50.4 l 190 50.45 l 10 50.45 l h f",
        "10 45 m 190 55 l 190 55.05 l 10 45.05 l h f",
        "10 50.4 180 45 re 10.05 50.45 179.9 44.9 re f*",
        "0.01 w 10 50 m 190 50 l S",
        "10 50.4 180 0.05 re W n 0 0 200 100 re f",
        "180 0 0 0.05 10 50.4 cm BI /W 1 /H 1 /IM true /F /AHx ID 00> EI",
    ];
    for line in lines {
        let page = render(&one_page("", line)).pixels();
        for x in 20..180 {
            let ink: u32 = (40..60).map(|y| 255 - u32::from(page.get_pixel(x, y).0[0])).sum();
            assert!((90..=300).contains(&ink), "{line}: {ink} at {x}");
        }
    }
}

#[test]
fn hidden_colours_of_an_image_do_not_bleed() {
    let mut pdf = Pdf::default();
    let image = "/Subtype /Image /Width 400 /Height 400 /BitsPerComponent 8 /Filter /FlateDecode";
    let alpha = pdf.stream(&format!("{image} /ColorSpace /DeviceGray"), deflate(&[255, 0].repeat(80_000)));
    let colours = deflate(&[255, 0, 0, 0, 0, 0].repeat(80_000));
    let image = pdf.stream(&format!("{image} /ColorSpace /DeviceRGB /SMask {alpha}"), colours);
    let page = pdf.page(&format!("/Resources << /XObject << /X {image} >> >>"), "50 0 0 50 0 0 cm /X Do").bytes();
    assert_pixel(&render(&page).pixels(), [25, 75], [255, 127, 127, 255], 3);
}

#[test]
fn bitmap_letters_keep_their_weight_at_any_offset() {
    let mut pdf = Pdf::default();
    let glyph = pdf.stream("", "9 0 0 0 8 8 d1 8 0 0 8 0 0 cm BI /W 8 /H 2 /IM true /F /AHx ID 3f 3f> EI");
    let font =
        "/Subtype /Type3 /FontMatrix [0.1 0 0 0.1 0 0] /FontBBox [0 0 8 8] /FirstChar 97 /LastChar 97 /Widths [9]";
    let font = format!("<< {font} /Encoding << /Differences [97 /a] >> /CharProcs << /a {glyph} >> >>");
    let page =
        render(&pdf.page(&format!("/Resources << /Font << /F {font} >> >>"), &say(10, 50, 7, &"a".repeat(10))).bytes());
    let ink: u32 = page.pixels().pixels().map(|pixel| 255 - u32::from(pixel.0[0])).sum();
    // Ten bars of 1.4 by 5.6 pixels.
    assert!(ink.abs_diff(784 * 255 / 10) < 400, "{ink}");
}

#[test]
fn form_without_a_box_is_drawn() {
    let mut pdf = Pdf::default();
    let form = pdf.stream("/Subtype /Form", "1 0 0 rg 0 0 50 50 re f");
    let page = render(&pdf.page(&format!("/Resources << /XObject << /X {form} >> >>"), "/X Do").bytes());
    assert_pixel(&page.pixels(), [25, 75], RED, 0);
}

fn peak_memory(pdf: Vec<u8>, dpi: &str) -> u64 {
    let glovebox = Glovebox::builder().config(Config::default().worker_program(GLOVEBOX)).build().unwrap();
    let mut options = Options::new(Format::Png);
    options.set("dpi", dpi).unwrap();
    glovebox.convert(pdf, &options).unwrap().usage.peak_memory
}

#[test]
fn page_takes_memory_only_for_the_rows_that_it_draws_on() {
    let mut pdf = Pdf::default();
    let group = pdf.form("/Group << /S /Transparency /CS /DeviceGray >>", "0.5 g 10 50 9 4 re f");
    let state = format!("/ExtGState << /M << /ca 0.5 /BM /Multiply /SMask << /S /Luminosity /G {group} >> >> >>");
    let resources = HELVETICA.replacen("<<", &format!("<< {state} /XObject << /X {group} >>"), 1);
    let sparse = peak_memory(pdf.page(&resources, &(say(10, 50, 8, "one line") + "/M gs /X Do")).bytes(), "2000");
    let full = peak_memory(one_page("", "1 0 0 rg 0 0 200 100 re f"), "2000");
    assert!(2 * sparse < full, "{sparse} bytes against {full}");
}

#[test]
fn huge_page_is_drawn_in_bands_that_meet() {
    // 100 million pixels, which would take 300 MB at once.
    let content = format!("q 4000 0 0 25000 0 0 cm {QUARTERS} Q 1 g 0 0 m 4000 25000 l 4000 0 l f");
    let pdf = one_page("/MediaBox [0 0 4000 25000]", &content);

    let page = convert(&pdf, "png", &["--dpi", "72", "--max-memory", "192MiB", "--timeout", "120s"]).bytes;
    let mut reader = image::ImageReader::with_format(std::io::Cursor::new(page), image::ImageFormat::Png);
    reader.no_limits();
    let page = reader.decode().unwrap().into_rgb8();
    for y in 20..24_980 {
        let edge = 4000 - y * 4000 / 25_000;
        assert_eq!(page.get_pixel(0, y).0, if y < 12_500 { [255, 0, 0] } else { [0, 0, 255] }, "row {y}");
        assert!(page.get_pixel(edge + 1, y).0 == [255; 3] && page.get_pixel(edge - 3, y).0 != [255; 3], "row {y}");
    }
}
