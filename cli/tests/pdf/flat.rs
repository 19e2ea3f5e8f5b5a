//! A page of solid colours has a drawer of its own, which must show what hayro would.

use glovebox::{Config, Format, Glovebox, Options};

use crate::build::{HELVETICA, Pdf, one_page, say};
use crate::support::{GLOVEBOX, RgbaImage, assert_pixel, convert};
use crate::{BLACK, BLUE, RED, WHITE, render};

/// An image that lies off the page. It shows nothing, but leaves the whole page to hayro.
const UNSEEN_IMAGE: &str = "q 1 0 0 1 -50 -50 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q\n";

fn resources() -> String {
    HELVETICA.replacen("<<", "<< /ExtGState << /Half << /ca 0.5 /CA 0.5 >> >>", 1)
}

fn differences(one: &RgbaImage, other: &RgbaImage) -> Vec<u8> {
    assert_eq!(one.dimensions(), other.dimensions());
    one.iter().zip(other.iter()).map(|(one, other)| one.abs_diff(*other)).collect()
}

#[test]
fn solid_colours_look_as_hayro_draws_them() {
    let words = say(10, 40, 14, "Sphinx of black quartz, 0123");
    let star = "100 95 m 130 5 l 50 60 l 150 60 l 70 5 l h";
    let scenes = [
        words.clone(),
        format!("0.2 0.4 0.9 rg {words} 0.5 g {}", say(12, 42, 9, "over it, in grey")),
        format!("1 0 0 rg 0 30 200 15 re f 1 g {words}"),
        format!("0.9 0.3 -0.3 0.9 20 -20 cm {words}"),
        format!("1 0 0 1 -20 -30 cm {}", say(0, 0, 190, "Big")),
        format!("1 0 0 1 -3 -3 cm {}{}", say(0, 98, 14, "off the top left"), say(150, 0, 14, "and the bottom right")),
        format!("1 Tr 0 w {words} 2 Tr 1 0 0 RG {}", say(10, 70, 20, "both")),
        format!("7 Tr {} 0 0 1 rg 0 0 200 100 re f", say(10, 30, 60, "clip")),
        format!("20.5 44.3 100 30 re W n {words}"),
        format!("{star} W* n {words} 0 0.6 0 rg 0 50 200 8 re f"),
        format!("q 10 10 50 50 re W n q 30 30 90 90 re W n 0 0 200 100 re f Q 1 0 0 rg {star} f Q {star} S"),
        format!("0 0 1 rg {star} f* 10.3 10.6 20.2 0.3 re f -9 -9 20 200 re f 190.5 -9 99 200 re f"),
        format!("0 0 1 rg 0 20 200 30 re f /Half gs 1 1 0 rg {star} f 0 g {words} 6 w 9 9 m 190 90 l S"),
        format!("5 w 1 J 1 j [12 9] 3 d {star} S 0 w [] 0 d 5 5 m 195 20 l S 4 w 0 j 10 60 25 25 re B"),
        "0 1 -1 0 100 0 cm 10 10 30 60 re f 0.8 0.6 -0.6 0.8 0 0 cm 50 -60 20 30 re f".into(),
    ];
    for (scene, turn) in scenes.iter().zip([0, 0, 90].into_iter().cycle()) {
        for dpi in ["72", "167"] {
            let [flat, hayro] = ["", UNSEEN_IMAGE].map(|image| {
                let pdf = one_page(&format!("{} /Rotate {turn}", resources()), &format!("{image}{scene}"));
                convert(&pdf, "png", &["--dpi", dpi]).pixels()
            });
            assert!(flat.pixels().any(|pixel| pixel.0 != WHITE), "{scene} is blank");
            // A letter that is cut by an edge is filled as a shape, whose curves are cut a little differently.
            let differences = differences(&flat, &hayro);
            let (most, marked) = (differences.iter().max().unwrap(), differences.iter().filter(|by| **by > 8).count());
            assert!(*most <= 64 && marked * 100 <= differences.len(), "{scene} at {dpi}: {marked} by up to {most}");
        }
    }
}

#[test]
fn effect_after_solid_colours_is_not_lost() {
    let mut pdf = Pdf::default();
    let group = pdf.form("/Group << /S /Transparency >>", "100 0 60 100 re f 140 0 60 100 re f");
    let entries = resources().replacen("<<", &format!("<< /XObject << /X {group} >>"), 1);
    let page = render(&pdf.page(&entries, "1 0 0 rg 0 0 50 100 re f 0 g /Half gs /X Do").bytes()).pixels();
    assert_pixel(&page, [25, 50], RED, 0);
    // Where the group's parts overlap, it is no darker.
    assert_pixel(&page, [150, 50], [127, 127, 127, 255], 1);

    let image = "100 0 0 100 100 0 cm BI /W 1 /H 1 /CS /RGB /BPC 8 /F /AHx ID 0000ff> EI";
    let page = render(&one_page("", &format!("0 0 50 100 re f {image}"))).pixels();
    assert_pixel(&page, [25, 50], BLACK, 0);
    assert_pixel(&page, [150, 50], BLUE, 0);
}

#[test]
fn page_of_text_takes_memory_only_for_its_lines() {
    let glovebox = Glovebox::builder().config(Config::default().worker_program(GLOVEBOX)).build().unwrap();
    let mut options = Options::new(Format::Png);
    options.set("dpi", "2000").unwrap();
    let [flat, hayro] = ["", UNSEEN_IMAGE].map(|image| {
        let pdf = one_page(HELVETICA, &format!("{image}{}", say(10, 50, 12, "one line")));
        glovebox.convert(pdf, &options).unwrap().usage.peak_memory
    });
    assert!(2 * flat < hayro, "{flat} bytes against {hayro}");
}
