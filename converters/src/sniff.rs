//! The table of input formats, and how each is known by its first bytes. Names count for nothing.

use std::io::Read;

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_pipeline::Decoder;
use glovebox_protocol::Failure;

use crate::{image, seems, video};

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
        Format::Svg => |cx| glovebox_svg::open(cx, glovebox_svg::Formats { identify, open: |cx| open(find(cx)?, cx) }),
        Format::Pdf => glovebox_pdf::open,
        _ => return None,
    })
}

/// The format of the job's input, if it is an accepted one.
pub(crate) fn find(cx: &Context) -> Result<Format, Failure> {
    let mut head = Vec::new();
    cx.input().take(HEAD_BYTES).read_to_end(&mut head)?;
    let accept = &cx.opening.accept;
    let format = match identify(&head).or_else(|| video::identify(&head)) {
        Some(format) => Some(format),
        // To tell these apart takes a parser of their container.
        None if accept.iter().any(|format| format.is_office()) => glovebox_office::identify(&head, cx)?,
        None => None,
    };
    let format = format.ok_or_else(|| seems::refusal(&head))?;
    if !accept.contains(&format) {
        let accepted = accept.iter().map(|format| format.name()).collect::<Vec<_>>().join(", ");
        let why = format_args!("the file is {format}, and `accept` allows only {accepted}");
        return Err(Failure::unsupported(why).seeming(format.name()));
    }
    Ok(format)
}

/// Reads the headers of a picture or a PDF.
pub(crate) fn open(format: Format, cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let open = opener(format).ok_or_else(|| {
        let why = format_args!("the file is {format}, and this build lacks the cargo feature `{format}`");
        Failure::unsupported(why).seeming(format.name())
    })?;
    open(cx)
}

/// The format of a picture or a PDF.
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
        _ if seems::by_signature(head).is_some() && !head.starts_with(b"\x1f\x8b") => return None,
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
}
