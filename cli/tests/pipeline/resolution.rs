//! Resolution: what is read, and when it is written. ExifTool and Poppler read the outputs.

use serde_json::{Value, json};

use crate::support::{Scratch, convert, inspect, read_fixture, samples, tool};
use crate::{by_vips, chunk, scene, with_chunks, with_tags};

const EXIF_300: [&str; 3] = ["-IFD0:XResolution=300", "-IFD0:YResolution=300", "-IFD0:ResolutionUnit=inches"];
const EXIF_72: [&str; 3] = ["-IFD0:XResolution=72", "-IFD0:YResolution=72", "-IFD0:ResolutionUnit=inches"];

/// A JPEG whose only metadata is this JFIF unit and density.
fn jfif(unit: u8, density: u16) -> Vec<u8> {
    let mut file = read_fixture("reports/jpeg_300dpi.jpg");
    file[13..18].copy_from_slice(&[&[unit][..], &density.to_be_bytes(), &density.to_be_bytes()].concat());
    file
}

fn dpi(file: &[u8]) -> Value {
    inspect(file)["dpi"].clone()
}

/// The resolution that a JPEG or PNG states across and down, if it has a unit.
fn stated(file: &[u8]) -> Option<[f64; 2]> {
    let scratch = Scratch::new();
    let printed = tool("exiftool", ["-json", "-n", scratch.write("file", file).to_str().unwrap()]);
    let tags = &serde_json::from_slice::<Value>(&printed).unwrap()[0];
    if tags["PixelUnits"] == 1 {
        return Some(["PixelsPerUnitX", "PixelsPerUnitY"].map(|tag| (tags[tag].as_f64().unwrap() * 0.0254).round()));
    }
    (tags["ResolutionUnit"] == 1).then(|| ["XResolution", "YResolution"].map(|tag| tags[tag].as_f64().unwrap()))
}

#[track_caller]
fn assert_written(file: &[u8], flags: &[&str], want: Option<f64>) {
    for format in ["jpeg", "png"] {
        assert_eq!(stated(&convert(file, format, flags).bytes), want.map(|dpi| [dpi; 2]), "{format} {flags:?}");
    }
}

/// In whole points.
fn page_size(file: &[u8], flags: &[&str]) -> [f64; 2] {
    let scratch = Scratch::new();
    let info =
        String::from_utf8(tool("pdfinfo", [scratch.write("out.pdf", convert(file, "pdf", flags).bytes)])).unwrap();
    let size: Vec<_> = info.split_once("Page size:").unwrap().1.split_whitespace().collect();
    [size[0], size[2]].map(|side| side.parse::<f64>().unwrap().round())
}

#[test]
fn each_formats_own_header_gives_the_resolution() {
    assert_eq!([dpi(&jfif(1, 300)), dpi(&jfif(2, 100)), dpi(&jfif(1, 72))], [300.0, 254.0, 72.0]);
    for name in ["out.png", "out.tif", "out.tif[resunit=inch]"] {
        assert_eq!(dpi(&by_vips(&scene(8, 8), &["copy", "--xres=11.811", "--yres=11.811"], name)), 300.0, "{name}");
    }
    let mut bmp = read_fixture("kinds/colour/24_bit.bmp");
    bmp[38..46].copy_from_slice(&5906_u32.to_le_bytes().repeat(2));
    assert_eq!(dpi(&bmp), 150.0);
    assert_eq!(dpi(&read_fixture("kinds/fax_204x98.tif")), 204.0);
}

#[test]
fn exif_gives_the_resolution_in_every_format_but_its_72_means_nothing() {
    let names = ["kinds/colour/lossy.webp", "modern/opaque/422.heic", "modern/opaque/ycgco.avif"];
    let others = [jfif(0, 1), samples::png(8, 8), read_fixture("modern/opaque/turned_from_jpeg.jxl")];
    for (index, file) in names.map(read_fixture).iter().chain(&others).enumerate() {
        let tagged = with_tags(file, &EXIF_300);
        assert_eq!([dpi(&tagged), dpi(&with_tags(file, &EXIF_72))], [json!(300.0), Value::Null], "file {index}");
        assert_eq!(stated(&convert(&tagged, "png", &[]).bytes), Some([300.0; 2]), "file {index}");
    }
    assert_eq!(dpi(&with_tags(&jfif(0, 1), &[EXIF_300[0], "-IFD0:ResolutionUnit=cm"])), 762.0);
}

#[test]
fn a_ratio_or_a_cameras_72_is_no_resolution() {
    let ratio = with_chunks(&samples::png(8, 8), &[chunk(b"pHYs", &[0, 0, 46, 35, 0, 0, 46, 35, 0])], &[]);
    let tiff = with_tags(&read_fixture("kinds/colour/packbits.tif"), &[&EXIF_72[..], &["-Make=Canon"]].concat());
    let camera = with_tags(&jfif(1, 72), &["-Make=Canon"]);
    for (index, file) in [jfif(0, 300), jfif(1, 1), jfif(1, 0), ratio, tiff, camera].iter().enumerate() {
        assert_eq!(dpi(file), Value::Null, "file {index}");
    }
}

#[test]
fn the_header_comes_before_exif_unless_it_has_only_a_default() {
    for (header, exif, want) in
        [(600, EXIF_300, 600.0), (600, EXIF_72, 600.0), (72, EXIF_300, 300.0), (96, EXIF_300, 300.0)]
    {
        assert_eq!(dpi(&with_tags(&jfif(1, header), &exif)), want, "{header}");
    }
}

#[test]
fn a_known_resolution_is_written_unless_the_picture_is_resized() {
    let file = jfif(1, 300);
    for same_scale in [&[][..], &["--rotate", "90"], &["--crop", "10,10,50,40"], &["--width", "1000"]] {
        assert_written(&file, same_scale, Some(300.0));
    }
    for resized in [&["--width", "150"][..], &["--width", "299", "--height", "20", "--fit", "fill"]] {
        assert_written(&file, resized, None);
    }
    assert_written(&jfif(0, 1), &[], None);
}

#[test]
fn a_page_states_the_resolution_that_it_was_drawn_at() {
    assert_written(&samples::pdf(1), &[], Some(150.0));
    assert_written(&samples::pdf(1), &["--dpi", "200"], Some(200.0));
    assert_written(&samples::pdf(1), &["--width", "50"], None);
}

#[test]
fn the_resolution_asked_for_is_written_whatever_the_picture_had() {
    assert_written(&jfif(0, 1), &["--dpi", "240"], Some(240.0));
    assert_written(&jfif(1, 300), &["--dpi", "240", "--width", "100"], Some(240.0));
}

#[test]
fn a_scan_becomes_a_pdf_of_its_size_on_paper() {
    let scan = read_fixture("reports/jpeg_a4_scan_exif_resolution.jpg");
    assert_eq!(page_size(&scan, &[]), [595.0, 842.0]);
    assert_eq!(page_size(&scan, &["--width", "620"]), [595.0, 842.0]);
}
