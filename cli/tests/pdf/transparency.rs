//! Groups, blend modes and soft masks give what the standard's formulas do.

use crate::build::{HELVETICA, Pdf, one_page, poppler, say};
use crate::support::{RgbaImage, assert_pixel};
use crate::{BLACK, BLUE, RED, WHITE, render};

const YELLOW: [u8; 4] = [255, 255, 0, 255];
const STATES: &str = "/Half << /ca 0.5 /CA 0.5 >> /Multiply << /BM /Multiply >> /Difference << /BM /Difference >>";
/// A black bar on the left, in the place of a word.
const WORD: &str = "0 0 50 100 re f";
const HIGHLIGHT: &str = "/Multiply gs 1 1 0 rg 0 0 100 100 re f";

/// Resources with `STATES`, in which `/X` is `inner`.
fn resources(inner: &str) -> String {
    format!("/Resources << /ExtGState << {STATES} >> /XObject << /X {inner} >> >>")
}

/// A page with `content`, whose `/X` is the first of `groups`, each of which has the next as its own.
fn nested(content: &str, groups: &[(&str, &str)]) -> RgbaImage {
    let mut pdf = Pdf::default();
    let outermost = groups.iter().rev().fold("null".to_owned(), |inner, (flags, content)| {
        pdf.form(&format!("/Group << /S /Transparency {flags} >> {}", resources(&inner)), content)
    });
    let drawn = render(&pdf.page(&resources(&outermost), content).bytes());
    assert_eq!(drawn.warnings(), [""; 0]);
    drawn.pixels()
}

#[track_caller]
fn assert_stripes(page: &RgbaImage, stripes: &[[u8; 4]]) {
    for (at, want) in (0..).zip(stripes) {
        assert_pixel(page, [25 + 50 * at, 50], *want, 2);
    }
}

#[test]
fn highlight_in_a_group_leaves_the_text_under_it() {
    let content = format!("{WORD} /X Do");
    assert_stripes(&nested(&content, &[("", HIGHLIGHT)]), &[BLACK, YELLOW, WHITE]);
    assert_stripes(&nested(&content, &[("/I false", "/X Do"), ("", HIGHLIGHT)]), &[BLACK, YELLOW, WHITE]);
    let faded = nested(&format!("{WORD} /Half gs /X Do"), &[("", "/Half gs /X Do"), ("", HIGHLIGHT)]);
    assert_stripes(&faded, &[BLACK, [255, 255, 191, 255], WHITE]);

    let mut pdf = Pdf::default();
    let look = pdf.form(&format!("/Group << /S /Transparency >> {}", resources("null")), HIGHLIGHT);
    let annotation = format!("/Annots [<< /Subtype /Highlight /Rect [0 0 200 100] /AP << /N {look} >> >>]");
    assert_stripes(&render(&pdf.page(&annotation, WORD).bytes()).pixels(), &[BLACK, YELLOW, WHITE]);
}

#[test]
fn isolated_group_blends_only_with_its_own_parts() {
    let content = format!("{WORD} /X Do");
    assert_stripes(&nested(&content, &[("/I true", HIGHLIGHT)]), &[YELLOW, YELLOW, WHITE]);
    let parts = [("/I true", "0 1 1 rg 50 0 100 100 re f /X Do"), ("", HIGHLIGHT)];
    assert_stripes(&nested(&content, &parts), &[YELLOW, [0, 255, 0, 255], [0, 255, 255, 255]]);
    let as_a_whole = nested(&format!("{WORD} /Multiply gs /X Do"), &[("/I true", "1 1 0 rg 0 0 100 100 re f")]);
    assert_stripes(&as_a_whole, &[BLACK, YELLOW, WHITE]);
}

#[test]
fn group_fades_as_a_whole() {
    let page = nested("/Half gs /X Do", &[("", "0 0 100 100 re f 50 0 100 100 re f")]);
    assert_stripes(&page, &[[127, 127, 127, 255], [127, 127, 127, 255], [127, 127, 127, 255], WHITE]);
}

#[test]
fn parts_of_a_knockout_group_replace_each_other() {
    let (pink, pale_blue) = ([255, 127, 127, 255], [127, 127, 255, 255]);
    let parts = "/Half gs 1 0 0 rg 0 0 100 100 re f 0 0 1 rg 50 0 100 100 re f";
    assert_stripes(&nested("/X Do", &[("/K true", parts)]), &[pink, pale_blue, pale_blue, WHITE]);
    assert_stripes(&nested("/X Do", &[("/K false", parts)]), &[pink, [127, 63, 191, 255], pale_blue, WHITE]);
    // A group is one part, which replaces only as far as its own parts reach.
    let groups = [("/K true", "1 0 0 rg 0 0 150 100 re f /X Do"), ("", "/Half gs 0 0 1 rg 50 0 50 100 re f")];
    assert_stripes(&nested("/X Do", &groups), &[RED, pale_blue, RED, WHITE]);
    // A part blends with what is behind the group, not with the part that it replaces.
    let parts = format!("0 0 1 rg 0 0 150 100 re f {HIGHLIGHT}");
    assert_stripes(&nested(&format!("{WORD} /X Do"), &[("/K true", &parts)]), &[BLACK, YELLOW, BLUE]);
    assert_stripes(&nested(&format!("{WORD} /X Do"), &[("/K true /I true", &parts)]), &[YELLOW, YELLOW, BLUE]);
}

#[test]
fn bare_paper_takes_no_part_in_a_blend() {
    let page = nested("1 g 0 0 50 100 re f /Difference gs 1 1 0 rg 0 0 100 100 re f", &[]);
    assert_stripes(&page, &[BLUE, YELLOW, WHITE]);
}

#[test]
fn blend_modes_give_the_colours_that_poppler_does() {
    let modes = "Multiply Screen Overlay Darken Lighten ColorDodge ColorBurn HardLight SoftLight Difference Exclusion \
                 Color Luminosity";
    let colours = ["0.2 0.4 0.8", "0.6 0.2 0", "0.4 0.4 0.4", "0.2 1 0.6"];
    let stripes = (0..).zip(colours).map(|(at, colour)| format!("{colour} rg {} 0 50 100 re f ", 50 * at));
    let bars = (0..).zip(colours).map(|(at, colour)| format!("{colour} rg 0 {} 200 25 re f ", 25 * at));
    let content = format!("{} /B gs {}", stripes.collect::<String>(), bars.collect::<String>());
    for (mode, opacity) in modes.split_whitespace().zip([1.0, 0.8].into_iter().cycle()) {
        let pdf = one_page(&format!("/Resources << /ExtGState << /B << /BM /{mode} /ca {opacity} >> >> >>"), &content);
        let (ours, theirs) = (render(&pdf).pixels(), poppler(&pdf, 72));
        for [x, y] in (0..16).map(|cell| [25 + cell % 4 * 50, 12 + cell / 4 * 25]) {
            let (got, want) = (ours.get_pixel(x, y).0, theirs.get_pixel(x, y).0);
            assert!(got.iter().zip(want).all(|(got, want)| got.abs_diff(want) <= 4), "{mode}: {got:?}, not {want:?}");
        }
    }
}

/// Poppler departs from the standard in these two, so the colours are worked out from its formulas.
#[test]
fn hue_and_saturation_keep_the_luminosity_below() {
    for (mode, want) in [("Hue", [0, 152, 76, 255]), ("Saturation", [35, 103, 239, 255])] {
        let state = format!("/Resources << /ExtGState << /B << /BM /{mode} >> >> >>");
        let pdf = one_page(&state, "0.2 0.4 0.8 rg 0 0 200 100 re f /B gs 0.2 1 0.6 rg 0 0 200 100 re f");
        assert_pixel(&render(&pdf).pixels(), [100, 50], want, 2);
    }
}

/// A page on which `/M` masks by a group that has grey in the lower half and nothing in the upper.
fn masked(mask: &str, group: &str, content: &str) -> RgbaImage {
    let mut pdf = Pdf::default();
    let group = pdf.form(&format!("/Group << /S /Transparency {group} >>"), "0.5 g 0 0 200 50 re f");
    let form = pdf.form("/Group << /S /Transparency >>", "1 1 0 rg 0 0 100 100 re f");
    let more = format!("<< /ExtGState << {STATES} /M << /SMask << {mask} /G {group} >> >> >> /XObject << /X {form} >>");
    render(&pdf.page(&HELVETICA.replacen("<<", &more, 1), content).bytes()).pixels()
}

#[test]
fn soft_mask_and_blend_mode_apply_together() {
    let image = "100 0 0 100 0 0 cm BI /W 1 /H 1 /CS /RGB /BPC 8 /F /AHx ID ffff00> EI";
    for paint in ["1 1 0 rg 0 0 50 100 re f 50 0 50 100 re f", "/X Do", image] {
        let page = masked("/S /Luminosity", "/CS /DeviceGray", &format!("{WORD} /M gs /Multiply gs {paint}"));
        assert_pixel(&page, [25, 75], BLACK, 0);
        assert_pixel(&page, [75, 75], [255, 255, 127, 255], 1);
        assert_pixel(&page, [75, 25], WHITE, 0);
    }
}

#[test]
fn soft_mask_follows_its_kind_backdrop_and_transfer_function() {
    let inverse = "/TR << /FunctionType 2 /Domain [0 1] /N 1 /C0 [1] /C1 [0] >>";
    for (mask, group, [upper, lower]) in [
        ("/S /Alpha", "", [255, 0]),
        ("/S /Luminosity", "/CS /DeviceRGB", [255, 127]),
        ("/S /Luminosity", "", [255, 127]),
        ("/S /Luminosity /BC [1]", "", [0, 127]),
        (&format!("/S /Alpha {inverse}"), "", [0, 255]),
    ] {
        // Under the middle of the bar of a large T.
        for paint in ["0 0 200 100 re f".to_owned(), say(54, 2, 150, "T")] {
            let page = masked(mask, group, &format!("/M gs {paint}"));
            assert_pixel(&page, [100, 25], [upper, upper, upper, 255], 1);
            assert_pixel(&page, [100, 75], [lower, lower, lower, 255], 1);
        }
    }
}
