//! Formats that are left to the picture, and options that turn out to have no effect.

use crate::support::{Scratch, convert, read_fixture};
use crate::{pdf, png};

fn photo() -> Vec<u8> {
    read_fixture("library/photo.jpg")
}

fn animation() -> Vec<u8> {
    read_fixture("cases/gif_disposal.gif")
}

fn outputs(scratch: &Scratch) -> Vec<String> {
    scratch.files().iter().filter_map(|name| name.strip_prefix("out/")).map(str::to_owned).collect()
}

#[test]
fn in_a_folder_the_content_decides_where_the_name_does_not() {
    let scratch = Scratch::new();
    scratch.write("in/photo.heic", photo());
    scratch.write("in/logo", read_fixture("cases/png_alpha_to_jpeg.png"));
    scratch.write("in/film.tiff", animation());
    scratch.write("in/page.pdf", pdf(1));
    scratch.write("in/kept.png", photo());
    scratch.line("convert in -o out/").ok();
    assert_eq!(outputs(&scratch), ["film.gif", "kept.png", "logo.png", "page.png", "photo.jpg"]);
    assert!(scratch.read("out/photo.jpg").starts_with(b"\xff\xd8"));
}

#[test]
fn a_format_that_the_picture_decides_never_takes_another_inputs_name() {
    let scratch = Scratch::new();
    for name in ["in/IMG_1.HEIC", "in/IMG_1.jpg", "in/IMG_2.HEIC"] {
        scratch.write(name, photo());
    }
    scratch.line("convert in -o out/").ok();
    assert_eq!(outputs(&scratch), ["IMG_1.HEIC.jpg", "IMG_1.jpg", "IMG_2.jpg"]);
    assert!(scratch.line("convert in/IMG_1.jpg -o x.png --format auto").exits(2).stderr.contains("need a folder"));
}

#[test]
fn an_animation_that_becomes_a_still_unasked_is_a_warning() {
    for format in ["png", "jpeg", "avif", "pdf"] {
        assert!(convert(&animation(), format, &[]).warnings().contains(&"still"), "{format}");
    }
    for (format, flags) in [("png", &["--first-frame"][..]), ("png", &["--pages", "2"]), ("webp", &[]), ("gif", &[])] {
        assert_eq!(convert(&animation(), format, flags).warnings(), [""; 0], "{format} {flags:?}");
    }
}

#[test]
fn an_option_that_cannot_affect_the_job_is_a_warning() {
    let cases = [
        ("png", "--progressive", "jpeg"),
        ("png", "--quality 50", "webp"),
        ("gif", "--gamut p3", "png"),
        ("png", "--no-text", "pdf"),
        ("png", "--keep-links", "pdf"),
        ("webp", "--dpi 300", "png"),
    ];
    let warnings = |format, flags: &str| {
        let report = convert(&png(40, 20), format, &flags.split(' ').collect::<Vec<_>>()).report;
        let ignored =
            report["warnings"].as_array().unwrap().iter().filter(|warning| warning["kind"] == "option_ignored");
        ignored.map(|warning| warning["message"].as_str().unwrap().to_owned()).collect::<String>()
    };
    let name = |flags: &'static str| flags[2..].split(' ').next().unwrap();
    for (deaf, flags, heeding) in cases {
        assert!(warnings(deaf, flags).contains(&format!("--{} had no effect", name(flags))), "{deaf} {flags}");
        assert_eq!(warnings(heeding, flags), "");
    }
    for (flags, missing) in [
        ("--fit cover --width 9", "--height 9"),
        ("--gravity north --width 9 --height 9", "--fit cover"),
        ("--focus 0,0 --width 9 --height 9", "--fit contain"),
        ("--enlarge", "--width 99"),
    ] {
        assert!(warnings("png", flags).contains(&format!("--{} had no effect", name(flags))), "{flags}");
        assert_eq!(warnings("png", &format!("{flags} {missing}")), "");
    }
    assert!(warnings("webp", "--quality 50 --lossless").contains("--quality"));
}

#[test]
fn an_inherited_option_is_ignored_only_if_no_variant_heeds_it() {
    let scratch = Scratch::new();
    scratch.write("in.png", png(40, 20));
    let stderr = |flags| scratch.line(&format!("convert in.png -o out/ --variant a:format=jpeg {flags}")).ok().stderr;
    assert_eq!(stderr("--variant b:format=png --quality 50"), "");
    assert!(stderr("--variant b:format=png,quality=50").contains("--quality had no effect on the variant `b`"));
    assert!(stderr("--variant b:format=png --no-text").contains("--no-text had no effect"));
}

#[test]
fn dpi_gives_a_picture_its_size_on_paper() {
    let made = convert(&png(600, 300), "pdf", &["--dpi", "300"]);
    let facts = crate::support::inspect(&made.bytes);
    assert_eq!((&facts["width"], &facts["height"], made.warnings()), (&144.into(), &72.into(), vec![]));
}
