//! The quick ways through a job must give what the plain way gives.

use image::imageops::{FilterType, resize};

use crate::support::samples::pdf;
use crate::support::{Scratch, convert, pixels, tool};
use crate::{assert_alike, by_vips, difference, flags, scene, to_png};

#[test]
fn thumbnail_of_a_progressive_jpeg_or_a_webp_matches_a_resize_of_the_whole() {
    let names = ["a.jpg[interlace]", "a.jpg[interlace,subsample-mode=off,Q=95]", "a.webp[Q=90]"];
    for (name, size) in names.into_iter().flat_map(|name| [[801, 603], [640, 480]].map(|size| (name, size))) {
        let file = by_vips(&scene(size[0], size[1]), &["copy"], name);
        let whole = pixels(&file);
        for (width, format) in [30, 70, 130, 250, 390].into_iter().flat_map(|width| [(width, "png"), (width, "jpeg")]) {
            let got = convert(&file, format, &["--width", &width.to_string()]).pixels();
            let want = resize(&whole, width, got.height(), FilterType::Lanczos3);
            let of_the_format = difference(&convert(&to_png(&want), format, &[]).pixels(), &want);
            assert_alike(&got, &want, of_the_format + 1.2, (name, size, width, format));
        }
    }
}

#[test]
fn progressive_jpeg_holds_only_the_coefficients_that_show() {
    let scratch = Scratch::new();
    let path = format!("{}[interlace,subsample-mode=off]", scratch.path("in.jpg").display());
    // All its coefficients take 288 MB.
    tool("vips", ["black", &path, "8000", "6000", "--bands", "3"]);
    let thumbnail = convert(&scratch.read("in.jpg"), "jpeg", &flags("--width 1024 --max-memory 100MB")).pixels();
    assert_eq!(thumbnail.dimensions(), (1024, 768));
}

#[test]
fn pages_that_are_spread_over_cores_come_out_as_from_one() {
    let scratch = Scratch::new();
    scratch.write("in.pdf", pdf(41));
    let [one, several] = [1, 3].map(|jobs| {
        let variants = "--variant big:width=90 --variant small:width=40";
        let line = format!("convert in.pdf -o {jobs}/ --format png --pages 2-20,23- --jobs {jobs} {variants} --json");
        let report = scratch.run(&flags(&line)).ok().json();
        let outputs = report["outputs"].as_array().unwrap().iter();
        let seen = |output: &serde_json::Value| {
            (output["variant"].clone(), output["page"].clone(), scratch.read(output["path"].as_str().unwrap()))
        };
        outputs.map(seen).collect::<Vec<_>>()
    });
    assert!(one.len() == 2 * 38 && one == several);
}
