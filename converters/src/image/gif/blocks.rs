//! Finds the frames in a GIF's chain of blocks, without decoding them. Runs in the decode worker.
//!
//! As in a browser, the file ends at the first thing that is not a block.

use std::ops::Range;

use glovebox_media::Rect;
use glovebox_protocol::Failure;

use crate::image::metadata::xmp;

/// What a GIF holds. Ranges and offsets point into the file.
#[derive(Default)]
pub(super) struct Contents {
    pub width: u32,
    pub height: u32,
    pub frames: Vec<Frame>,
    /// 0 is for ever.
    pub plays: u32,
    pub profile: Option<Vec<u8>>,
    /// From XMP.
    pub copyright: Option<String>,
    /// Whether the trailer was reached.
    pub ended: bool,
    /// Whether the file stops inside the headers of one more frame.
    pub lost_frame: bool,
}

pub(super) struct Frame {
    pub area: Rect,
    pub control: Control,
    pub interlaced: bool,
    pub palette: Range<usize>,
    pub code_size: u8,
    /// Where its sub-blocks start.
    pub data: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Control {
    pub delay_ms: u32,
    pub disposal: Disposal,
    pub transparent: Option<u8>,
}

/// What becomes of a frame's area before the next frame is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Disposal {
    #[default]
    Keep,
    Clear,
    Restore,
}

/// A position in the file.
pub(super) struct Cursor<'a> {
    file: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8], at: usize) -> Self {
        Self { file, at }
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let bytes = *self.file.get(self.at..)?.first_chunk()?;
        self.at += N;
        Some(bytes)
    }

    /// The colour table that `flags` announce, if they do.
    fn palette(&mut self, flags: u8) -> Option<Range<usize>> {
        let range = (flags & 0x80 != 0).then(|| self.at..self.at + (6 << (flags & 7)))?;
        self.at = range.end;
        Some(range)
    }

    /// The sub-blocks up to the next terminator. The last may be cut short by the end of the file.
    pub fn sub_blocks(&mut self) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(|| {
            let [length] = self.bytes().filter(|&[length]| length != 0)?;
            let start = self.at;
            self.at = self.file.len().min(start + usize::from(length));
            Some(&self.file[start..self.at])
        })
        .fuse()
    }
}

pub(super) fn read(file: &[u8]) -> Result<Contents, Failure> {
    let mut cursor = Cursor::new(file, 6);
    let [w0, w1, h0, h1, flags, _, _] = cursor.bytes().ok_or_else(|| Failure::corrupt("the GIF ends in its header"))?;
    let mut contents = Contents { width: number(w0, w1), height: number(h0, h1), plays: 1, ..Contents::default() };
    let palette = cursor.palette(flags).unwrap_or_default();
    let mut control = None;
    while let Some([introducer]) = cursor.bytes() {
        match introducer {
            b'!' => extension(&mut cursor, &mut control, &mut contents),
            b',' => match frame(&mut cursor, control.take().unwrap_or_default(), &palette) {
                Some(frame) => contents.frames.push(frame),
                None => {
                    contents.lost_frame = true;
                    break;
                }
            },
            // Some writers end a block with two terminators.
            0 => {}
            _ => {
                contents.ended = introducer == b';';
                break;
            }
        }
    }
    contents.lost_frame |= control.is_some() && cursor.at >= file.len() && !contents.ended;
    Ok(contents)
}

fn frame(cursor: &mut Cursor, control: Control, global_palette: &Range<usize>) -> Option<Frame> {
    let [x0, x1, y0, y1, w0, w1, h0, h1, flags] = cursor.bytes()?;
    let area = Rect { x: number(x0, x1), y: number(y0, y1), width: number(w0, w1), height: number(h0, h1) };
    let palette = cursor.palette(flags).unwrap_or(global_palette.clone());
    let [code_size] = cursor.bytes()?;
    let data = cursor.at;
    cursor.sub_blocks().for_each(drop);
    Some(Frame { area, control, interlaced: flags & 0x40 != 0, palette, code_size, data })
}

fn extension(cursor: &mut Cursor, control: &mut Option<Control>, contents: &mut Contents) {
    let Some([label]) = cursor.bytes() else { return };
    let start = cursor.at;
    let mut blocks = cursor.sub_blocks();
    match (label, blocks.next()) {
        (0xf9, Some(&[flags, d0, d1, index, ..])) => {
            let disposal = match flags >> 2 & 7 {
                2 => Disposal::Clear,
                // Old writers set the third bit where the standard means the value 3.
                3 | 4 => Disposal::Restore,
                _ => Disposal::Keep,
            };
            let transparent = (flags & 1 != 0).then_some(index);
            *control = Some(Control { delay_ms: number(d0, d1) * 10, disposal, transparent });
        }
        (0xff, Some(b"NETSCAPE2.0" | b"ANIMEXTS1.0")) => {
            for block in blocks.by_ref() {
                if let &[1, low, high, ..] = block {
                    // The file counts the repeats after the first play.
                    let repeats = number(low, high);
                    contents.plays = if repeats == 0 { 0 } else { repeats + 1 };
                }
            }
        }
        (0xff, Some(b"ICCRGBG1012")) => contents.profile = Some(blocks.by_ref().flatten().copied().collect()),
        _ => {}
    }
    blocks.for_each(drop);
    // XMP is stored as it is. A tail after it leads a reader that takes it for sub-blocks to their end.
    if let (0xff, Some(packet)) = (label, cursor.file[start..cursor.at].strip_prefix(b"\x0bXMP DataXMP")) {
        contents.copyright = xmp::copyright(packet);
    }
}

fn number(low: u8, high: u8) -> u32 {
    u16::from_le_bytes([low, high]).into()
}
