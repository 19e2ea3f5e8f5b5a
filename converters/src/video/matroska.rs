//! Matroska and WebM: a tree of elements, each with an id and a length.

use std::io::{Read, Seek, SeekFrom};

use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use super::{Track, in_square_pixels};
use crate::boxes::{cut_short, damaged};

pub(super) const MAGIC: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];

const SEGMENT: u64 = 0x1853_8067;
const INFO: u64 = 0x1549_a966;
const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
const DURATION: u64 = 0x4489;
const TRACKS: u64 = 0x1654_ae6b;
const TRACK_ENTRY: u64 = 0xae;
const VIDEO: u64 = 0xe0;
const PIXEL_WIDTH: u64 = 0xb0;
const PIXEL_HEIGHT: u64 = 0xba;
const DISPLAY_WIDTH: u64 = 0x54b0;
const DISPLAY_HEIGHT: u64 = 0x54ba;
const COLOUR: u64 = 0x55b0;
const TRANSFER: u64 = 0x55ba;
const PRIMARIES: u64 = 0x55bb;
const CLUSTER: u64 = 0x1f43_b675;
const TIMESTAMP: u64 = 0xe7;
const BLOCK_GROUP: u64 = 0xa0;
const BLOCK: u64 = 0xa1;
const SIMPLE_BLOCK: u64 = 0xa3;

/// What comes before a file's first block. Of several videos, the first counts.
#[derive(Default)]
pub(super) struct Header {
    videos: u32,
    pixels: [u32; 2],
    display: [Option<u32>; 2],
    /// Code points of ITU-T H.273.
    pub primaries: Option<u8>,
    pub transfer: Option<u8>,
    nanoseconds_a_tick: Option<u64>,
    ticks: Option<f64>,
}

/// A block whose frame has not been read.
pub(super) struct Block {
    tick: f64,
    /// The length of its frame, which is what the file has next.
    pub bytes: u64,
}

/// Reads the elements in the file's order. Each id has only one place in the tree, so no parent need be kept.
pub(super) struct Elements {
    pub file: Reader,
    pub header: Header,
    next: u64,
    cluster_tick: u64,
}

impl Header {
    /// As they are stored.
    pub fn pixels(&self) -> [u32; 2] {
        self.pixels
    }

    /// As it is shown.
    pub fn size(&self) -> [u32; 2] {
        let shown = [0, 1]
            .map(|axis| f64::from(self.display[axis].unwrap_or(self.pixels[axis])) / f64::from(self.pixels[axis]));
        in_square_pixels(self.pixels, Some(shown[0] / shown[1]))
    }
}

impl Elements {
    pub fn new(file: Reader) -> Self {
        Self { file, header: Header::default(), next: 0, cluster_tick: 0 }
    }

    /// Reads on to the next block, and notes what it passes.
    pub fn next_block(&mut self) -> Result<Option<Block>, Failure> {
        while self.next < self.file.len() {
            self.file.seek(SeekFrom::Start(self.next))?;
            let (id, _) = self.variable_number()?;
            let (marked, mark) = self.variable_number()?;
            let length = marked - mark;
            let start = self.file.stream_position()?;
            let is_entered =
                matches!(id, SEGMENT | INFO | TRACKS | TRACK_ENTRY | VIDEO | COLOUR | CLUSTER | BLOCK_GROUP);
            // All ones stand for a length that was not known while recording.
            if length != mark - 1 && start + length > self.file.len() {
                return Err(cut_short());
            }
            self.next = if is_entered { start } else { start + length };
            if matches!(id, BLOCK | SIMPLE_BLOCK) {
                let _track = self.variable_number()?;
                let offset = (self.number(2)? as u16).cast_signed();
                let _flags = self.number(1)?;
                let bytes = self.next.saturating_sub(self.file.stream_position()?);
                return Ok(Some(Block { tick: self.cluster_tick as f64 + f64::from(offset), bytes }));
            }
            self.note(id, length)?;
        }
        Ok(None)
    }

    fn note(&mut self, id: u64, length: u64) -> Result<(), Failure> {
        match id {
            TIMESTAMP => self.cluster_tick = self.number(length)?,
            TIMESTAMP_SCALE => self.header.nanoseconds_a_tick = Some(self.number(length)?),
            DURATION if length == 4 => self.header.ticks = Some(f32::from_bits(self.number(length)? as u32).into()),
            DURATION => self.header.ticks = Some(f64::from_bits(self.number(length)?)),
            VIDEO => self.header.videos += 1,
            _ if self.header.videos != 1 => {}
            PIXEL_WIDTH => self.header.pixels[0] = self.number(length)? as u32,
            PIXEL_HEIGHT => self.header.pixels[1] = self.number(length)? as u32,
            DISPLAY_WIDTH => self.header.display[0] = Some(self.number(length)? as u32),
            DISPLAY_HEIGHT => self.header.display[1] = Some(self.number(length)? as u32),
            PRIMARIES => self.header.primaries = Some(self.number(length)? as u8),
            TRANSFER => self.header.transfer = Some(self.number(length)? as u8),
            _ => {}
        }
        Ok(())
    }

    fn number(&mut self, length: u64) -> Result<u64, Failure> {
        let mut bytes = [0; 8];
        let start = 8_u64.checked_sub(length).ok_or_else(|| damaged("a number is too long"))?;
        self.file.read_exact(&mut bytes[start as usize..]).map_err(|_| cut_short())?;
        Ok(u64::from_be_bytes(bytes))
    }

    /// A number whose first set bit marks its length, and that bit.
    fn variable_number(&mut self) -> Result<(u64, u64), Failure> {
        let first = self.number(1)?;
        let more = u64::from((first as u8).leading_zeros());
        if more == 8 {
            return Err(damaged("an element has no length"));
        }
        Ok((first << (8 * more) | self.number(more)?, 1 << (7 * (more + 1))))
    }
}

pub(super) fn track(file: Reader) -> Result<Option<Track>, Failure> {
    let mut elements = Elements::new(file);
    let mut last = elements.next_block()?.map(|block| block.tick);
    // A browser's recording states no length, and may break off anywhere.
    while elements.header.ticks.is_none()
        && let Ok(Some(block)) = elements.next_block()
    {
        last = last.map(|tick| tick.max(block.tick));
    }
    let header = elements.header;
    let seconds =
        header.ticks.or(last).map(|ticks| ticks * header.nanoseconds_a_tick.unwrap_or(1_000_000) as f64 / 1e9);
    Ok((header.videos > 0).then(|| Track { size: header.size(), seconds }))
}
