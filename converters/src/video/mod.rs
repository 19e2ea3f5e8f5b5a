//! The facts of a video, from its container alone, and the frame that ffmpeg takes from it. No codec runs here.

mod matroska;
mod mp4;
pub(crate) mod poster;

use glovebox_common::Context;
use glovebox_media::{Facts, Format};
use glovebox_protocol::Failure;

/// The format of a file that starts with `head`, if it is a video's container.
pub(crate) fn identify(head: &[u8]) -> Option<Format> {
    match head.get(4..12)? {
        _ if head.starts_with(&matroska::MAGIC) => {
            let is_webm = head.windows(7).take(64).any(|at| at == b"\x42\x82\x84webm");
            Some(if is_webm { Format::Webm } else { Format::Mkv })
        }
        // A camera's raw file, and sound.
        b"ftypcrx " | b"ftypM4A " | b"ftypM4B " => None,
        b"ftypqt  " => Some(Format::Mov),
        [b'f', b't', b'y', b'p', ..] => Some(Format::Mp4),
        // QuickTime is older than the box that names a file's type.
        start => (head[0] < b' ' && [b"moov", b"mdat", b"wide"].iter().any(|kind| start.starts_with(*kind)))
            .then_some(Format::Mov),
    }
}

/// What a container says of its first video track.
struct Track {
    /// As it is shown: upright, in square pixels.
    size: [u32; 2],
    seconds: Option<f64>,
}

pub(crate) fn facts(format: Format, cx: &Context) -> Result<Facts, Failure> {
    let track = match format {
        Format::Mp4 | Format::Mov => mp4::track(cx.input())?,
        _ => matroska::track(cx.input())?,
    };
    let no_picture = || Failure::unsupported(format_args!("the file is {format} with no picture")).seeming("audio");
    let Track { size: [width, height], seconds } = track.ok_or_else(no_picture)?;
    let mut facts = Facts::new(format, width, height);
    facts.duration = seconds.filter(|seconds| *seconds > 0.0).map(|seconds| (seconds * 1000.0).round() / 1000.0);
    Ok(facts)
}

/// The size of a picture whose pixels are `aspect` times as wide as high. It keeps its height.
fn in_square_pixels([width, height]: [u32; 2], aspect: Option<f64>) -> [u32; 2] {
    let aspect = aspect.filter(|aspect| (0.1..=10.0).contains(aspect)).unwrap_or(1.0);
    [(f64::from(width) * aspect).round() as u32, height]
}
