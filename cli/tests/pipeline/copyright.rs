//! `inspect` finds the copyright wherever ExifTool can put it, and `--keep copyright` writes it where ExifTool finds it.

use std::io::Write;

use flate2::write::ZlibEncoder;

use crate::support::{Scratch, convert, inspect, pixels, read_fixture, samples, tool};
use crate::{chunk, with_chunks, with_tags};

const NOTICE: &str = "© 2024 Zoë & Søn <photos>";

#[track_caller]
fn assert_found(name: &str, tag: &str) {
    let file = with_tags(&read_fixture(name), &["-ignoreMinorErrors", &format!("-{tag}={NOTICE}")]);
    assert_eq!(inspect(&file)["copyright"], NOTICE, "{tag} in {name}");
}

#[test]
fn the_copyright_is_found_in_xmp_in_every_format() {
    let names = [
        "reports/jpeg_300dpi.jpg",
        "kinds/colour.png",
        "kinds/palette/plain.gif",
        "kinds/colour/lossy.webp",
        "kinds/colour/packbits.tif",
        "modern/opaque/422.heic",
        "modern/opaque/ycgco.avif",
        "modern/opaque/lossy.jxl",
    ];
    names.into_iter().for_each(|name| assert_found(name, "XMP-dc:Rights"));
}

#[test]
fn the_copyright_is_found_in_iptc_in_every_format() {
    for name in ["reports/jpeg_300dpi.jpg", "kinds/colour.png", "kinds/colour/packbits.tif"] {
        assert_found(name, "IPTC:CopyrightNotice");
    }
    assert_eq!(inspect(&read_fixture("reports/jpeg_iptc_copyright.jpg"))["copyright"], "Example Studio");
}

#[test]
fn the_copyright_is_found_in_each_kind_of_png_text_before_or_after_the_pixels() {
    let deflated = |head: &[u8], text: &[u8]| {
        let mut body = ZlibEncoder::new(head.to_vec(), flate2::Compression::fast());
        body.write_all(text).unwrap();
        body.finish().unwrap()
    };
    let chunks = [
        chunk(b"tEXt", b"Copyright\0\xa9 Ann"),
        chunk(b"zTXt", &deflated(b"Copyright\0\0", b"\xa9 Ann")),
        chunk(b"iTXt", "Copyright\0\0\0de\0Urheber\0© Ann".as_bytes()),
        chunk(b"iTXt", &deflated(b"Copyright\0\x01\0\0\0", "© Ann".as_bytes())),
        chunk(b"eXIf", b"MM\0\x2a\0\0\0\x08\0\x01\x82\x98\0\x02\0\0\0\x06\0\0\0\x1a\0\0\0\0\xa9 Ann\0"),
    ];
    for (index, notice) in chunks.into_iter().enumerate() {
        let (plain, notes) = (samples::png(4, 4), [chunk(b"zTXt", b"Copyright\0\0damaged"), notice]);
        for file in [with_chunks(&plain, &notes, &[]), with_chunks(&plain, &[], &notes)] {
            assert_eq!(inspect(&file)["copyright"], "© Ann", "chunk {index}");
        }
    }
}

#[test]
fn exif_comes_before_xmp_and_xmp_before_iptc() {
    let tags = ["-EXIF:Copyright=exif", "-XMP-dc:Rights=xmp", "-IPTC:CopyrightNotice=iptc"];
    for name in ["reports/jpeg_300dpi.jpg", "kinds/colour.png", "kinds/colour/packbits.tif"] {
        let found = |tags| inspect(&with_tags(&read_fixture(name), tags))["copyright"].clone();
        assert_eq!([found(&tags), found(&tags[1..])], ["exif", "xmp"], "{name}");
    }
}

#[test]
fn the_copyright_is_reported_by_a_conversion_and_stays_out_of_its_output() {
    let converted = convert(&read_fixture("reports/jpeg_iptc_copyright.jpg"), "jpeg", &[]);
    assert_eq!(converted.report["facts"]["copyright"], "Example Studio");
    assert!(!converted.bytes.windows(7).any(|bytes| bytes == b"Example"));
}

/// What ExifTool reads as the notice, and all else that it lists.
fn read_back(file: &[u8]) -> (String, String) {
    let scratch = Scratch::new();
    let path = scratch.write("file", file);
    let read = |tags: &[&str]| String::from_utf8(tool("exiftool", [tags, &[path.to_str().unwrap()]].concat())).unwrap();
    (read(&["-s3", "-Copyright", "-Rights"]).trim_end().to_owned(), read(&["-all"]))
}

#[test]
fn the_notice_and_nothing_else_is_kept_on_request_in_every_format() {
    for notice in [NOTICE, "Al"] {
        let tags = [&format!("-EXIF:Copyright={notice}"), "-Artist=Secret", "-GPSLatitude=12", "-XMP-dc:Title=Secret"];
        let photo = with_tags(&read_fixture("library/photo.jpg"), &tags);
        for format in ["jpeg", "png", "webp", "gif", "avif", "pdf"] {
            let file = convert(&photo, format, &["--keep", "copyright", "--width", "64", "--max-bytes", "1MB"]).bytes;
            let (found, all) = read_back(&file);
            assert_eq!(found, notice, "{format}");
            assert!(!all.contains("Secret") && !all.contains("GPS") && !all.contains("Warning"), "{format}: {all}");
            assert!(
                format == "pdf" || inspect(&file)["copyright"] == notice && pixels(&file).width() == 64,
                "{format}"
            );
        }
    }
}

#[test]
fn the_notice_is_kept_from_behind_the_pixels_and_in_an_animation_as_one_plain_line() {
    let late = with_chunks(&samples::png(4, 4), &[], &[chunk(b"tEXt", b"Copyright\0Ann\nLee\x1b[2J")]);
    assert_eq!(read_back(&convert(&late, "jpeg", &["--keep", "copyright"]).bytes).0, "Ann Lee [2J");
    let moving = with_tags(&read_fixture("kinds/animation/three_plays.gif"), &["-XMP-dc:Rights=Ann"]);
    for format in ["gif", "webp"] {
        let facts = inspect(&convert(&moving, format, &["--keep", "copyright"]).bytes);
        assert_eq!((&facts["copyright"], &facts["frames"]), (&"Ann".into(), &inspect(&moving)["frames"]), "{format}");
    }
}
