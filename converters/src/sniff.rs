//! The table of input formats, and how each is known by its first bytes. Names count for nothing.

use std::io::Read;

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_pipeline::Decoder;
use glovebox_protocol::Failure;

use crate::image;

/// Enough for the junk that may come before a PDF's header, and for an SVG's prolog.
const HEAD_BYTES: u64 = 16 << 10;

type Open = fn(&Context) -> Result<Box<dyn Decoder>, Failure>;

/// The function that opens a format, unless the cargo feature of the same name is off.
fn opener(format: Format) -> Option<Open> {
    Some(match format {
        Format::Jpeg => image::jpeg::open,
        Format::Png => image::png::open,
        Format::Gif => image::gif::open,
        Format::Webp => image::webp::open,
        Format::Tiff => image::tiff::open,
        Format::Bmp => image::bmp::open,
        Format::Ico => image::ico::open,
        #[cfg(feature = "avif")]
        Format::Avif => image::avif::open,
        #[cfg(feature = "heic")]
        Format::Heic => image::heic::open,
        #[cfg(feature = "jxl")]
        Format::Jxl => image::jxl::open,
        #[cfg(feature = "svg")]
        Format::Svg => |cx| glovebox_svg::open(cx, glovebox_svg::Formats { identify, open }),
        Format::Pdf => glovebox_pdf::open,
        _ => return None,
    })
}

/// Reads the headers of the job's input, if its format is an accepted one.
pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let mut head = Vec::new();
    cx.input().take(HEAD_BYTES).read_to_end(&mut head)?;
    let format = identify(&head).ok_or_else(|| Failure::unsupported(describe(&head)))?;
    if !cx.opening.accept.contains(&format) {
        let accepted = cx.opening.accept.iter().map(|format| format.name()).collect::<Vec<_>>().join(", ");
        return Err(Failure::unsupported(format_args!("the file is {format}, and `accept` allows only {accepted}")));
    }
    let open = opener(format).ok_or_else(|| {
        Failure::unsupported(format_args!("the file is {format}, and this build lacks the cargo feature `{format}`"))
    })?;
    open(cx)
}

pub(crate) fn identify(head: &[u8]) -> Option<Format> {
    Some(match head {
        [0xff, 0xd8, 0xff, ..] => Format::Jpeg,
        [0x89, b'P', b'N', b'G', ..] => Format::Png,
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Format::Gif,
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Format::Webp,
        [b'I', b'I', 42, 0, _, _, _, _, b'C', b'R', 2, ..] => return None,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Format::Tiff,
        [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12..=124, 0, 0, 0, ..] => Format::Bmp,
        [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => Format::Jxl,
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => by_brand(head)?,
        [0, 0, 1 | 2, 0, 1..=255, 0, ..] => Format::Ico,
        [b'%', b'P', b'D', b'F', b'-', ..] => Format::Pdf,
        // An archive may hold a PDF or an SVG as it is, without being one.
        _ if other_format(head).is_some() && !head.starts_with(b"\x1f\x8b") => return None,
        _ if glovebox_common::xml::is_svg(head) => Format::Svg,
        _ if head.windows(7).any(|at| matches!(at, [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', b'.'])) => Format::Pdf,
        _ => return None,
    })
}

/// AVIF and HEIC share a container with MP4, whose first box lists what a file conforms to.
fn by_brand(head: &[u8]) -> Option<Format> {
    let len = u32::from_be_bytes(*head.first_chunk()?) as usize;
    let brands = head.get(8..len.min(head.len()))?.as_chunks::<4>().0;
    let specific = brands.iter().find_map(|brand| match brand {
        b"avif" | b"avis" => Some(Format::Avif),
        b"heic" | b"heix" | b"heim" | b"heis" | b"hevc" | b"hevx" => Some(Format::Heic),
        _ => None,
    });
    let generic = brands.iter().any(|brand| matches!(brand, b"mif1" | b"mif2" | b"msf1"));
    let av1 = || head.windows(4).any(|at| at == b"av1C");
    specific.or_else(|| generic.then(|| if av1() { Format::Avif } else { Format::Heic }))
}

/// The name of a well-known format that is not read.
fn other_format(head: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (0, b"PK\x03\x04", "a ZIP archive or an Office document"),
        (0, b"\xd0\xcf\x11\xe0", "an Office document"),
        (0, b"{\\rtf", "an RTF document"),
        (0, b"\x1f\x8b", "a gzip archive"),
        (0, b"7z\xbc\xaf", "a 7-Zip archive"),
        (0, b"Rar!", "a RAR archive"),
        (257, b"ustar", "a tar archive"),
        (0, b"\x7fELF", "a program"),
        (0, b"MZ", "a Windows program"),
        (0, b"%!PS", "PostScript"),
        (0, b"\xc5\xd0\xd3\xc6", "PostScript"),
        (0, b"8BPS", "a Photoshop image"),
        (4, b"jP  ", "a JPEG 2000 image"),
        (0, b"\xff\x4f\xff\x51", "a JPEG 2000 image"),
        (0, b"v/1\x01", "an OpenEXR image"),
        (0, b"qoif", "a QOI image"),
        (0, b"DDS ", "a DDS texture"),
        (0, b"AT&TFORM", "a DjVu document"),
        (128, b"DICM", "a DICOM image"),
        (8, b"CR\x02", "a camera's raw file"),
        (4, b"ftypcrx", "a camera's raw file"),
        (0, b"FUJIFILM", "a camera's raw file"),
        (4, b"ftyp", "an MP4 or QuickTime video"),
        (0, b"\x1a\x45\xdf\xa3", "a WebM or Matroska video"),
        (0, b"RIFF", "an AVI video or WAV audio"),
        (0, b"OggS", "Ogg audio or video"),
        (0, b"ID3", "MP3 audio"),
    ];
    let matches = |(at, magic, _): &&(usize, &[u8], _)| head.get(*at..).is_some_and(|rest| rest.starts_with(magic));
    SIGNATURES.iter().find(matches).map(|(_, _, name)| *name)
}

fn kind_of_text(head: &[u8]) -> Option<&'static str> {
    if head.iter().any(|byte| matches!(byte, 0..=8 | 14..=26)) {
        return None;
    }
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    Some(match text.as_bytes() {
        _ if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| text.contains(tag)) => "an HTML page",
        [b'<', ..] => "XML",
        [b'{' | b'[', ..] => "JSON",
        _ if text.starts_with("data:") => "a data URL",
        _ => "text",
    })
}

/// Why a file of no known format is refused.
fn describe(head: &[u8]) -> String {
    match other_format(head).or_else(|| kind_of_text(head)) {
        _ if head.is_empty() => "the file is empty".into(),
        Some(name) => format!("the file seems to be {name}, which is not a format that glovebox reads"),
        None => "the file is not an image or a PDF in any format that glovebox reads".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pdf_may_follow_junk_but_an_archive_that_holds_one_is_not_one() {
        assert_eq!(identify(b"HTTP/1.1 200 OK\r\n\r\n%PDF-1.4\n"), Some(Format::Pdf));
        assert_eq!(identify(b"PK\x03\x04report.pdf%PDF-1.4\n"), None);
    }

    #[test]
    fn brands_tell_avif_and_heic_from_video() {
        assert_eq!(identify(b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif"), Some(Format::Avif));
        assert_eq!(identify(b"\0\0\0\x14ftypheic\0\0\0\0mif1"), Some(Format::Heic));
        assert_eq!(identify(b"\0\0\0\x14ftypisom\0\0\0\0mp41heic"), None);
    }

    #[test]
    fn a_refusal_says_what_the_file_seems_to_be() {
        let heads: [(&[u8], _); 5] = [
            (b"", "empty"),
            (b"\n<!DOCTYPE HTML><p>Not found", "HTML"),
            (b"{\"error\": 404}", "JSON"),
            (b"\0\0\0\x10ftypqt  \0\0\0\0", "video"),
            (b"BMW makes cars, and this is no bitmap", "text"),
        ];
        for (head, name) in heads {
            assert!(identify(head).is_none() && describe(head).contains(name), "{}", describe(head));
        }
    }
}
