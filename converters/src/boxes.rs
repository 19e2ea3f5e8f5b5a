//! Reads the boxes of an ISO base media file, which HEIF, MP4 and JPEG XL's container are. Runs in the decode worker.

#![cfg_attr(not(any(feature = "avif", feature = "heic")), allow(dead_code, reason = "the others need only a part"))]

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use glovebox_protocol::Failure;
use glovebox_worker::Reader;

pub(crate) type Kind = [u8; 4];

pub(crate) fn damaged(what: &str) -> Failure {
    Failure::corrupt(format_args!("the file is damaged: {what}"))
}

pub(crate) fn cut_short() -> Failure {
    Failure::corrupt("the file is cut short")
}

/// Big-endian numbers and boxes, taken from the front of some bytes.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Failure> {
        self.0.split_off(..length).ok_or_else(|| damaged("a box is cut short"))
    }

    /// A number of up to 8 bytes.
    pub fn uint(&mut self, length: usize) -> Result<u64, Failure> {
        Ok(self.take(length)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn u8(&mut self) -> Result<u8, Failure> {
        Ok(self.uint(1)? as u8)
    }

    pub fn u16(&mut self) -> Result<u16, Failure> {
        Ok(self.uint(2)? as u16)
    }

    pub fn u32(&mut self) -> Result<u32, Failure> {
        Ok(self.uint(4)? as u32)
    }

    /// A number of 32 bits if `wide`, else of 16.
    pub fn id(&mut self, wide: bool) -> Result<u32, Failure> {
        Ok(self.uint(if wide { 4 } else { 2 })? as u32)
    }

    pub fn kind(&mut self) -> Result<Kind, Failure> {
        Ok(self.u32()?.to_be_bytes())
    }

    /// The version and flags with which many boxes begin.
    pub fn version(&mut self) -> Result<(u8, u32), Failure> {
        Ok((self.u8()?, self.uint(3)? as u32))
    }

    /// Reads a box's header, and gives its kind and the length of its body; `None` is all that is left.
    fn header(&mut self) -> Option<(Kind, Option<u64>)> {
        let (length, kind) = (self.u32().ok()?, self.kind().ok()?);
        let body = match length {
            0 => None,
            1 => Some(self.uint(8).ok()?.checked_sub(16)?),
            _ => Some(u64::from(length).checked_sub(8)?),
        };
        Some((kind, body))
    }

    /// The boxes in these bytes, up to the first that does not fit.
    pub fn boxes(mut self) -> impl Iterator<Item = (Kind, Self)> {
        std::iter::from_fn(move || {
            let (kind, length) = self.header()?;
            Some((kind, Self(self.take(length.map_or(self.0.len(), |length| length as usize)).ok()?)))
        })
    }

    /// The first box at the end of a path of boxes.
    pub fn find(self, path: &[&Kind]) -> Option<Self> {
        path.iter()
            .try_fold(self, |inside, &wanted| inside.boxes().find(|(kind, _)| kind == wanted).map(|found| found.1))
    }
}

/// The kind and the body's place of each box at the top of a file. The last can reach past the file's end.
pub(crate) fn top_level(mut file: Reader) -> impl Iterator<Item = (Kind, Range<u64>)> {
    let mut at = 0u64;
    std::iter::from_fn(move || {
        let end = file.len().min(at.checked_add(16)?);
        let head = read(&mut file, at..end).ok()?;
        let mut bytes = Bytes(&head);
        let (kind, length) = bytes.header()?;
        let start = end - bytes.0.len() as u64;
        at = length.map_or(file.len(), |length| start.saturating_add(length));
        Some((kind, start..at))
    })
}

/// A part of the file, which must be there.
pub(crate) fn read(file: &mut Reader, range: Range<u64>) -> Result<Vec<u8>, Failure> {
    if range.start > range.end || range.end > file.len() {
        return Err(cut_short());
    }
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The TIFF structure in an `Exif` box or item, which begins with its offset. Some writers leave that out.
pub(crate) fn exif_block(body: &[u8]) -> &[u8] {
    let stated = body.split_first_chunk().and_then(|(&offset, rest)| rest.get(u32::from_be_bytes(offset) as usize..));
    stated.unwrap_or(body)
}
