//! Finds the frames and metadata among a WebP's chunks, reading no pixels. Runs in the decode worker.
//!
//! libwebp's own container reader needs the whole file in memory, and refuses one whose pixels are
//! all there if a length is wrong or the metadata behind them is cut.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use glovebox_media::Rect;
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use super::libwebp;
use crate::image::metadata::MAX_BLOCK;

const HEADER: u64 = 8;

/// What a WebP holds. Ranges point into the file.
#[derive(Default)]
pub(super) struct Contents {
    pub width: u32,
    pub height: u32,
    pub alpha: bool,
    pub animated: bool,
    /// 0 is for ever.
    pub plays: u32,
    pub frames: Vec<Frame>,
    pub profile: Option<Range<u64>>,
    pub exif: Option<Range<u64>>,
    pub xmp: Option<Range<u64>>,
    /// Whether the file is shorter than it says.
    pub short: bool,
    /// Whether it stops before one more frame.
    pub lost_frame: bool,
}

pub(super) struct Frame {
    pub area: Rect,
    pub delay_ms: u32,
    pub blend: bool,
    /// Whether its area is cleared before the next frame.
    pub dispose: bool,
    /// Its alpha chunk, if any, and its picture chunk, with their headers.
    pub data: Range<u64>,
}

/// The bytes of `range`, or as many as the file has.
pub(super) fn bytes(input: &mut Reader, range: &Range<u64>) -> Result<Vec<u8>, Failure> {
    let start = range.start.min(input.len());
    let mut bytes = vec![0; (range.end.clamp(start, input.len()) - start) as usize];
    input.seek(SeekFrom::Start(start))?;
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn read(input: &mut Reader) -> Result<Contents, Failure> {
    let declared_end = HEADER + u64::from(number(&head::<4>(input, 4)?));
    let mut contents = Contents { short: input.len() < declared_end, ..Contents::default() };
    let (mut at, mut alpha_start, mut has_metadata) = (12, None, false);
    // A length that is too small is a writer's slip; but once there is a picture, it marks trailing bytes.
    while at + HEADER <= input.len() && (at < declared_end || contents.frames.is_empty()) {
        let [a, b, c, d, length @ ..] = head::<8>(input, at)?;
        let body = at + HEADER..at + HEADER + u64::from(number(&length));
        match &[a, b, c, d] {
            b"VP8X" if at == 12 => {
                let header = head::<10>(input, body.start)?;
                (contents.alpha, contents.animated) = (header[0] & 0x10 != 0, header[0] & 2 != 0);
                has_metadata = header[0] & 0x0c != 0;
                (contents.width, contents.height) = (number(&header[4..7]) + 1, number(&header[7..]) + 1);
            }
            b"ICCP" => contents.profile = Some(body.clone()),
            b"EXIF" => contents.exif = Some(body.clone()),
            b"XMP " => contents.xmp = Some(body.start..body.end.min(body.start + MAX_BLOCK)),
            b"ANIM" => contents.plays = number(&head::<6>(input, body.start)?[4..]),
            b"ANMF" if contents.animated && body.start + 16 > input.len() => contents.lost_frame = true,
            b"ANMF" if contents.animated => contents.frames.push(animation_frame(input, &body)?),
            b"ALPH" => alpha_start = Some(at),
            b"VP8 " | b"VP8L" if !contents.animated && contents.frames.is_empty() => {
                let (width, height, alpha) = libwebp::header(&bytes(input, &(at..body.end.min(at + 64)))?)?;
                (contents.width, contents.height, contents.alpha) = (width, height, alpha || alpha_start.is_some());
                let (area, data) = (Rect { x: 0, y: 0, width, height }, alpha_start.unwrap_or(at)..body.end);
                contents.frames.push(Frame { area, delay_ms: 0, blend: false, dispose: false, data });
            }
            _ => {}
        }
        at = body.end.next_multiple_of(2);
    }
    // Only metadata may follow the frames, so without any the bytes that are missing held a frame.
    contents.lost_frame |= contents.animated && !has_metadata && at + 3 * HEADER < declared_end;
    Ok(contents)
}

fn animation_frame(input: &mut Reader, body: &Range<u64>) -> Result<Frame, Failure> {
    let header = head::<16>(input, body.start)?;
    let field = |index: usize| number(&header[index * 3..][..3]);
    Ok(Frame {
        area: Rect { x: field(0) * 2, y: field(1) * 2, width: field(2) + 1, height: field(3) + 1 },
        delay_ms: field(4),
        blend: header[15] & 2 == 0,
        dispose: header[15] & 1 != 0,
        data: body.start + 16..body.end,
    })
}

fn head<const N: usize>(input: &mut Reader, at: u64) -> Result<[u8; N], Failure> {
    bytes(input, &(at..at + N as u64))?.try_into().map_err(|_| Failure::corrupt("the WebP ends inside a header"))
}

/// A little-endian number of up to four bytes.
fn number(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
