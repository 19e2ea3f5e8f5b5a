//! Says what a file of no format that is read seems to be, so that a backend can send it elsewhere.

use glovebox_protocol::Failure;

/// The word for [`Failure::seeming`], and what to say in a message.
type Kind = (&'static str, &'static str);

const SIGNATURES: &[(usize, &[u8], Kind)] = &[
    (0, b"PK\x03\x04", ("zip", "a ZIP archive")),
    (0, b"PK\x05\x06", ("zip", "a ZIP archive")),
    (0, b"\xd0\xcf\x11\xe0", ("ole", "a compound file of Microsoft's")),
    (0, b"{\\rtf", ("rtf", "an RTF document")),
    (0, b"\x1f\x8b", ("gzip", "a gzip archive")),
    (0, b"\xfd7zXZ\0", ("xz", "an xz archive")),
    (0, b"\x28\xb5\x2f\xfd", ("zstd", "a Zstandard archive")),
    (4, b"1AY&SY", ("bzip2", "a bzip2 archive")),
    (0, b"7z\xbc\xaf", ("7z", "a 7-Zip archive")),
    (0, b"Rar!", ("rar", "a RAR archive")),
    (257, b"ustar", ("tar", "a tar archive")),
    (0, b"\x7fELF", ("exe", "a program")),
    (0, b"\xcf\xfa\xed\xfe", ("exe", "a macOS program")),
    (0, b"MZ", ("exe", "a Windows program")),
    (0, b"%!PS", ("postscript", "PostScript")),
    (0, b"\xc5\xd0\xd3\xc6", ("postscript", "PostScript")),
    (0, b"8BPS", ("psd", "a Photoshop image")),
    (4, b"jP  ", ("jp2", "a JPEG 2000 image")),
    (0, b"\xff\x4f\xff\x51", ("jp2", "a JPEG 2000 image")),
    (0, b"v/1\x01", ("exr", "an OpenEXR image")),
    (0, b"qoif", ("qoi", "a QOI image")),
    (0, b"DDS ", ("dds", "a DDS texture")),
    (0, b"AT&TFORM", ("djvu", "a DjVu document")),
    (128, b"DICM", ("dicom", "a DICOM image")),
    (8, b"CR\x02", ("raw", "a camera's raw file")),
    (4, b"ftypcrx", ("raw", "a camera's raw file")),
    (0, b"FUJIFILM", ("raw", "a camera's raw file")),
    (4, b"ftypM4", ("audio", "MP4 audio")),
    (0, b"\x1a\x45\xdf\xa3", ("mkv", "a Matroska video")),
    (8, b"AVI ", ("avi", "an AVI video")),
    (8, b"WAVE", ("audio", "WAV audio")),
    (0, b"fLaC", ("audio", "FLAC audio")),
    (0, b"ID3", ("audio", "MP3 audio")),
    (0, b"OggS", ("ogg", "Ogg audio or video")),
];

pub(crate) fn by_signature(head: &[u8]) -> Option<Kind> {
    let matches = |(at, magic, _): &&(usize, &[u8], _)| head.get(*at..).is_some_and(|rest| rest.starts_with(magic));
    SIGNATURES.iter().find(matches).map(|(_, _, kind)| *kind)
}

fn kind_of_text(head: &[u8]) -> Option<Kind> {
    if head.iter().any(|byte| matches!(byte, 0..=8 | 14..=26)) {
        return None;
    }
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    Some(match text.as_bytes() {
        [b'#', b'!', ..] => ("script", "a script"),
        _ if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| text.contains(tag)) => {
            ("html", "an HTML page")
        }
        [b'<', ..] => ("xml", "XML"),
        [b'{' | b'[', ..] => ("json", "JSON"),
        _ if text.starts_with("data:") => ("text", "a data URL"),
        _ => ("text", "text"),
    })
}

/// The failure for a file that starts with `head`.
pub(crate) fn refusal(head: &[u8]) -> Failure {
    match by_signature(head).or_else(|| kind_of_text(head)) {
        _ if head.is_empty() => Failure::unsupported("the file is empty").seeming("empty"),
        Some((word, name)) => {
            let why = format_args!("the file seems to be {name}, which is not a format that glovebox reads or accepts");
            Failure::unsupported(why).seeming(word)
        }
        None => {
            Failure::unsupported("the file is not an image, a document or a video in any format that glovebox reads")
        }
    }
}

#[cfg(test)]
mod tests {
    use glovebox_protocol::Error;

    #[test]
    fn a_refusal_says_what_the_file_seems_to_be() {
        let heads: [(&[u8], _, _); 5] = [
            (b"", "empty", "empty"),
            (b"\n<!DOCTYPE HTML><p>Not found", "HTML", "html"),
            (b"{\"error\": 404}", "JSON", "json"),
            (b"RIFF\0\0\0\0AVI LIST", "video", "avi"),
            (b"BMW makes cars, and this is no bitmap", "text", "text"),
        ];
        for (head, name, word) in heads {
            let error = Error::from(super::refusal(head));
            assert!(error.message().contains(name) && error.seems() == Some(word), "{error:?}");
        }
    }
}
