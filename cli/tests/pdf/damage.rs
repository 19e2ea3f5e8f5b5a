//! Bombs, loops and damage end as `limit` or `corrupt`, and nothing goes missing in silence.

use std::collections::BTreeSet;

use crate::build::{HELVETICA, Pdf, deflate, noise, one_page, qpdf, say};
use crate::support::{Run, Scratch, assert_pixel, read_fixture, refusal};
use crate::{BLACK, WHITE, render};

const GREY: &str = "/Subtype /Image /ColorSpace /DeviceGray /BitsPerComponent 8";
const SMALL_MEMORY: &[&str] = &["--max-memory", "128MiB"];

fn drawing(mut pdf: Pdf, object: &str) -> Vec<u8> {
    pdf.page(&format!("/Resources << /XObject << /X {object} >> >>"), "200 0 0 100 0 0 cm /X Do").bytes()
}

#[test]
fn decompression_bombs_meet_a_limit() {
    let once = deflate(&vec![b' '; 300 << 20]);
    let twice = ("/Filter [/FlateDecode /FlateDecode]", deflate(&once));
    for (filter, data, flags) in [("/Filter /FlateDecode", once, &[][..]), (twice.0, twice.1, SMALL_MEMORY)] {
        let mut content = Pdf::default();
        let stream = content.stream(filter, &data);
        assert_eq!(refusal(&content.bare_page(&format!("/Contents {stream}")).bytes(), flags).kind, "limit");
        let mut image = Pdf::default();
        let stream = image.stream(&format!("{GREY} /Width 9 /Height 9 {filter}"), &data);
        assert_eq!(refusal(&drawing(image, &stream), SMALL_MEMORY).kind, "limit");
    }
}

#[test]
fn huge_image_is_refused_by_its_size() {
    let mut pdf = Pdf::default();
    let image = pdf.stream(&format!("{GREY} /Width 100000 /Height 100000"), "");
    assert!(refusal(&drawing(pdf, &image), &[]).message.contains("--max-pixels"));
}

#[test]
fn page_tree_that_loops_is_corrupt() {
    let mut pdf = Pdf::default();
    pdf.page("", "");
    let branch = pdf.add("<< /Type /Pages /Kids [2 0 R] /Count 1 >>");
    for kid in ["2 0 R".into(), branch] {
        pdf.kids.push(kid);
        assert_eq!(refusal(&pdf.bytes(), &[]).kind, "corrupt");
        pdf.kids.pop();
    }
}

#[test]
fn page_tree_that_multiplies_meets_a_limit() {
    let mut pdf = Pdf::default();
    pdf.page("", "");
    for _ in 0..40 {
        pdf.kids = vec![pdf.add(format!("<< /Type /Pages /Kids [{0} {0}] >>", pdf.kids[0]))];
    }
    assert_eq!(refusal(&pdf.bytes(), &[]).kind, "limit");
}

#[test]
fn form_that_draws_itself_is_corrupt() {
    let mut pdf = Pdf::default();
    let form = pdf.form(&format!("/Resources << /XObject << /X {} >> >>", pdf.next()), "/X Do /X Do");
    assert_eq!(refusal(&drawing(pdf, &form), &[]).kind, "corrupt");
}

#[test]
fn forms_that_multiply_are_refused_before_drawing() {
    let mut pdf = Pdf::default();
    let mut form = pdf.form("", "0 0 1 1 re f");
    for _ in 0..12 {
        form = pdf.form(&format!("/Resources << /XObject << /X {form} >> >>"), &"/X Do ".repeat(10));
    }
    let refused = refusal(&drawing(pdf, &form), &[]);
    assert!(refused.kind == "limit" && refused.message.contains("repeats"), "{refused:?}");
}

#[test]
fn glyph_mask_or_pattern_that_draws_itself_is_corrupt() {
    let mut glyphs = Pdf::default();
    let glyph = glyphs.stream("", "1000 0 d0 BT /F 1000 Tf (aaaa) Tj ET");
    let font = "/Subtype /Type3 /FontMatrix [0.001 0 0 0.001 0 0] /FontBBox [0 0 1000 1000] /FirstChar 97 /LastChar 97 /Widths [0]";
    let font = format!("<< {font} /Encoding << /Differences [97 /a] >> /CharProcs << /a {glyph} >> >>");
    glyphs.page(&format!("/Resources << /Font << /F {font} >> >>"), &say(10, 10, 10, "a"));
    let mut masks = Pdf::default();
    let resources = format!("/Resources << /ExtGState << /M << /SMask << /S /Alpha /G {} >> >> >> >>", masks.next());
    masks.form(&format!("/Group << /S /Transparency >> {resources}"), "/M gs 0 0 9 9 re f");
    masks.page(&resources, "/M gs 0 0 9 9 re f");
    let mut patterns = Pdf::default();
    let resources = format!("/Resources << /Pattern << /P {} >> >>", patterns.next());
    let fill = "/Pattern cs /P scn 0 0 9 9 re f";
    patterns.form(&format!("/PatternType 1 /PaintType 1 /TilingType 1 /XStep 9 /YStep 9 {resources}"), fill);
    patterns.page(&resources, fill);
    for pdf in [glyphs, masks, patterns] {
        assert_eq!(refusal(&pdf.bytes(), &[]).kind, "corrupt");
    }
}

#[test]
fn endless_dashes_meet_a_limit() {
    let dashes = one_page("", "[0.00001] 0 d 0 0 m 2000000 1000000 l S");
    assert_eq!(refusal(&dashes, SMALL_MEMORY).kind, "limit");
}

#[test]
fn deep_nesting_and_reference_loops_never_crash() {
    let deep = format!("{}{}", "[<</A ".repeat(50_000), ">>]".repeat(50_000));
    let mut loops = Pdf::default();
    let itself = loops.add(loops.next());
    let space = loops.add(format!("[/Indexed {} 1 <0000>]", loops.next()));
    let function = loops
        .add(format!("<< /FunctionType 3 /Domain [0 1] /Functions [{}] /Bounds [] /Encode [0 1] >>", loops.next()));
    let field = loops.add(format!("<< /Subtype /Widget /Rect [0 0 9 9] /Parent {} >>", loops.next()));
    let length = loops.add(format!("<< /Length {} >>\nstream\n\nendstream", loops.next()));
    let shading = format!("<< /ShadingType 2 /ColorSpace /DeviceGray /Coords [0 0 9 9] /Function {function} >>");
    let resources =
        format!("/ColorSpace << /C {space} >> /Shading << /S {shading} >> /Font {itself} /XObject << /X {length} >>");
    loops.page(
        &format!("/Resources << {resources} >> /Annots [{field} {itself}]"),
        "/C cs 0 sc 0 0 9 9 re f /S sh /X Do",
    );
    let files = [
        one_page(&format!("/Deep {deep}"), ""),
        one_page("", &deep),
        one_page("", &"q ".repeat(200_000)),
        loops.bytes(),
    ];
    assert_clean_ends(files);
}

#[test]
fn panic_while_drawing_is_reported_as_a_crash() {
    // hayro 0.9 does not check the divisor.
    let mut pdf = Pdf::default();
    let function = pdf.stream("/FunctionType 4 /Domain [0 1] /Range [0 1]", "{ 0 idiv }");
    let shading = format!("<< /ShadingType 2 /ColorSpace /DeviceGray /Coords [0 0 9 9] /Function {function} >>");
    let refused = refusal(&pdf.page(&format!("/Resources << /Shading << /S {shading} >> >>"), "/S sh").bytes(), &[]);
    assert!(refused.kind == "crash" && refused.message.contains("divide by zero"), "{refused:?}");
}

#[test]
fn lost_content_or_image_is_corrupt() {
    assert_eq!(refusal(&Pdf::default().bare_page("/Contents 99 0 R").bytes(), &[]).kind, "corrupt");
    assert_eq!(refusal(&drawing(Pdf::default(), "99 0 R"), &[]).kind, "corrupt");
    assert_pixel(&render(&Pdf::default().bare_page("").bytes()).pixels(), [9, 9], WHITE, 0);
}

#[test]
fn scan_that_cannot_be_decoded_is_corrupt() {
    let half = deflate(&noise(1, 2000 * 1000));
    for (filter, data) in [("/DCTDecode", &b"not a JPEG"[..]), ("/FlateDecode", &half[..half.len() / 2])] {
        let mut pdf = Pdf::default();
        let image = pdf.stream(&format!("{GREY} /Width 2000 /Height 1000 /Filter {filter}"), data);
        assert_eq!(refusal(&drawing(pdf, &image), &[]).kind, "corrupt", "{filter}");
    }
}

#[test]
fn content_or_image_that_ends_early_is_a_warning() {
    let mut pdf = Pdf::default();
    let squares: String = noise(1, 4000).iter().map(|x| format!("{x} 0 1 1 re f ")).collect();
    let packed = deflate(squares.as_bytes());
    let stream = pdf.stream("/Filter /FlateDecode", &packed[..packed.len() / 2]);
    assert_eq!(render(&pdf.bare_page(&format!("/Contents {stream}")).bytes()).warnings(), ["not_drawn"]);

    let mut pdf = Pdf::default();
    let packed = deflate(&noise(1, 100 * 100));
    let image = pdf.stream(&format!("{GREY} /Width 100 /Height 100 /Filter /FlateDecode"), &packed[..packed.len() / 2]);
    let drawn = render(&drawing(pdf, &image));
    assert_eq!(drawn.warnings(), ["not_drawn"]);
    assert_pixel(&drawn.pixels(), [100, 90], BLACK, 0);
}

#[test]
fn lost_end_of_a_large_image_is_a_warning() {
    let beside_text = |mut pdf: Pdf, image: &str| {
        render(&pdf.page(&format!("/Resources << /XObject << /X {image} >> >>"), "100 0 0 100 0 0 cm /X Do").bytes())
    };
    for (bits, is_mask) in [(8, false), (16, false), (1, false), (4, false), (8, true)] {
        let samples = noise(1, 1200 * 1200 * bits / 8);
        let packed = deflate(&samples);
        let image = "/Subtype /Image /ColorSpace /DeviceGray /Width 1200 /Height 1200 /Filter /FlateDecode";
        for (data, is_whole) in
            [(&packed[..], true), (&packed[..packed.len() / 2], false), (&deflate(&samples[9000..]), false)]
        {
            let mut pdf = Pdf::default();
            let mut image = pdf.stream(&format!("{image} /BitsPerComponent {bits}"), data);
            if is_mask {
                image = pdf.stream(&format!("{GREY} /Width 1 /Height 1 /SMask {image}"), [0]);
            }
            let drawn = beside_text(pdf, &image);
            assert_eq!(drawn.warnings().contains(&"not_drawn"), !is_whole, "{bits} bits, {} bytes", data.len());
            assert_pixel(&drawn.pixels(), [50, 10], [127, 127, 127, 255], 40);
        }
    }
    let mut pdf = Pdf::default();
    let jpeg = read_fixture("cases/jpeg_cut_in_half.jpg");
    let image = pdf.stream("/Subtype /Image /ColorSpace /DeviceRGB /Width 64 /Height 48 /Filter /DCTDecode", jpeg);
    assert!(beside_text(pdf, &image).warnings().contains(&"not_drawn"));
}

#[test]
fn whatever_is_left_out_is_a_warning() {
    let mut pdf = Pdf::default();
    let no_jpeg = pdf.stream(&format!("{GREY} /Width 1 /Height 1 /Filter /DCTDecode"), "none");
    let masked = pdf.stream(&format!("{GREY} /Width 1 /Height 1 /SMask {no_jpeg}"), [0]);
    let (empty, sizeless) = (pdf.stream(&format!("{GREY} /Width 2000 /Height 2000"), ""), pdf.stream(GREY, [0]));
    let cell = pdf.form("/PatternType 1 /PaintType 1 /TilingType 1", "0 0 9 9 re f");
    let shading = "<< /ShadingType 2 /ColorSpace /DeviceGray /Coords [0 0 9 9] >>";
    let resources = format!(
        "/Resources << /XObject << /Masked {masked} /Empty {empty} /Sizeless {sizeless} >> /Shading << /S {shading} >> \
         /Pattern << /Cell {cell} /Shaded << /PatternType 2 /Shading {shading} >> >> >>"
    );
    for content in
        ["/Masked Do", "/Empty Do", "/Sizeless Do", "/S sh", "/Lost sh", "/Cell scn", "/Shaded scn", "/Lost scn"]
    {
        let drawn =
            render(&pdf.page(&resources, &format!("9 0 0 9 0 0 cm /Pattern cs {content} 0 0 9 9 re f")).bytes());
        assert!(drawn.warnings().contains(&"not_drawn"), "{content}");
        pdf.kids.clear();
    }
}

#[test]
fn truncated_and_bit_flipped_copies_end_cleanly() {
    let mut pdf = Pdf::default();
    let image = pdf.stream(&format!("{GREY} /Width 8 /Height 8"), noise(1, 64));
    let resources = HELVETICA.replacen("<<", &format!("<< /XObject << /X {image} >>"), 1);
    let field = "<< /Subtype /Widget /FT /Tx /V (value) /Rect [10 10 90 30] /DA (/Helv 0 Tf) >>";
    let ink = "<< /Subtype /Ink /Rect [0 0 99 99] /InkList [[1 1 50 50]] >>";
    pdf.page(&format!("{resources} /Annots [{field} {ink}]"), &(say(10, 50, 12, "words") + "50 0 0 50 99 9 cm /X Do"));
    let sound = [pdf.bytes(), qpdf(&pdf.bytes(), &["--static-id", "--object-streams=generate"])];
    let copies = sound.iter().flat_map(|file| {
        (10..file.len()).step_by(11).flat_map(|at| {
            let mut flipped = file.clone();
            flipped[at] ^= 1 << (at % 8);
            [file[..at].to_vec(), flipped]
        })
    });
    assert!(assert_clean_ends(copies).contains("corrupt"));
}

/// Runs each command over `files`. Returns the kinds of error, none of which blames the worker.
fn assert_clean_ends(files: impl IntoIterator<Item = Vec<u8>>) -> BTreeSet<String> {
    let scratch = Scratch::new();
    files.into_iter().enumerate().for_each(|(at, file)| drop(scratch.write(format!("{at}.pdf"), file)));
    let (names, mut kinds) = (scratch.files(), BTreeSet::new());
    for command in [&["convert", "-o", "out/", "--format", "png", "--width", "64"][..], &["text"], &["inspect"]] {
        let lines = Run::of(scratch.command(command).arg("--json").args(&names)).json_lines();
        assert_eq!(lines.len(), names.len());
        for (line, kind) in lines.iter().filter_map(|line| Some((line, line["error"]["kind"].as_str()?))) {
            assert!(["corrupt", "limit", "unsupported"].contains(&kind), "{command:?}: {line}");
            kinds.insert(kind.to_owned());
        }
    }
    kinds
}
