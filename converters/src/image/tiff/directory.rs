//! The directories of a TIFF or BigTIFF, and the values of their tags. Runs in the decode worker.
//!
//! A value is read only when it is asked for, so a damaged tag that nobody needs does no harm.

use std::cell::RefCell;
use std::io::{Read, Seek, SeekFrom};
use std::rc::Rc;

use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use crate::exif;

/// The tags that are read, by their names in the standard.
#[derive(Clone, Copy, Debug)]
pub(super) enum Tag {
    InteroperabilityIndex = 1,
    NewSubfileType = 254,
    ImageWidth = 256,
    ImageLength = 257,
    BitsPerSample = 258,
    Compression = 259,
    PhotometricInterpretation = 262,
    FillOrder = 266,
    Make = 271,
    StripOffsets = 273,
    Orientation = 274,
    SamplesPerPixel = 277,
    RowsPerStrip = 278,
    StripByteCounts = 279,
    XResolution = 282,
    YResolution = 283,
    PlanarConfiguration = 284,
    T4Options = 292,
    ResolutionUnit = 296,
    Predictor = 317,
    ColorMap = 320,
    TileWidth = 322,
    TileLength = 323,
    TileOffsets = 324,
    TileByteCounts = 325,
    SubIfds = 330,
    ExtraSamples = 338,
    SampleFormat = 339,
    JpegTables = 347,
    JpegInterchangeFormat = 513,
    JpegInterchangeFormatLength = 514,
    YCbCrCoefficients = 529,
    YCbCrSubSampling = 530,
    ReferenceBlackWhite = 532,
    Xmp = 700,
    Copyright = 33432,
    Iptc = 33723,
    PhotoshopResources = 34377,
    ExifIfd = 34665,
    IccProfile = 34675,
    DateTimeOriginal = 36867,
    OffsetTimeOriginal = 36881,
    ColorSpace = 40961,
    InteroperabilityIfd = 40965,
    DngVersion = 50706,
}

const RATIONAL: u16 = 5;

#[derive(Clone)]
pub(super) struct File {
    /// At the start and never read, so that a copy is cheap.
    input: Reader,
    /// For short reads, which share its read-ahead.
    shared: Rc<RefCell<Reader>>,
    pub big_endian: bool,
    /// The bytes in an offset: 4, or 8 in a BigTIFF.
    word: usize,
}

/// One directory: a page, a thumbnail, or the EXIF tags.
pub(super) struct Directory {
    pub file: File,
    entries: Vec<u8>,
    /// The offset of the next directory, or 0.
    pub next: u64,
}

impl File {
    /// The file and the offset of its first directory.
    pub fn open(input: Reader) -> Result<(Self, u64), Failure> {
        let cut = || Failure::corrupt("the TIFF ends in its header");
        let mut file = Self { shared: Rc::new(input.clone().into()), input, big_endian: false, word: 4 };
        let magic = file.bytes(0, 4).ok_or_else(cut)?;
        file.big_endian = magic[0] == b'M';
        file.word = if file.number(&magic[2..]) == 43 { 8 } else { 4 };
        let first = file.number_at(file.word as u64, file.word).ok_or_else(cut)?;
        Ok((file, first))
    }

    pub fn len(&self) -> u64 {
        self.input.len()
    }

    /// `None` unless they are all there.
    pub fn bytes(&self, at: u64, length: u64) -> Option<Vec<u8>> {
        at.checked_add(length).filter(|&end| end <= self.len())?;
        let mut bytes = vec![0; length as usize];
        let mut input = self.shared.borrow_mut();
        input.seek(SeekFrom::Start(at)).and_then(|_| input.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// The same bytes, to be read a few at a time.
    pub fn stream(&self, at: u64, length: u64) -> std::io::Result<std::io::Take<Reader>> {
        let mut input = self.input.clone();
        input.seek(SeekFrom::Start(at))?;
        Ok(input.take(length))
    }

    pub fn directory(&self, at: u64) -> Option<Directory> {
        let count_bytes = if self.word == 8 { 8 } else { 2 };
        let count = self.number_at(at, count_bytes).filter(|count| (1..=0xffff).contains(count))?;
        let start = at + count_bytes as u64;
        let entries = self.bytes(start, count * self.entry_bytes() as u64)?;
        let next = self.number_at(start + entries.len() as u64, self.word).unwrap_or(0);
        Some(Directory { file: self.clone(), entries, next })
    }

    fn entry_bytes(&self) -> usize {
        4 + 2 * self.word
    }

    fn number_at(&self, at: u64, length: usize) -> Option<u64> {
        self.bytes(at, length as u64).map(|bytes| self.number(&bytes))
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        number(bytes, self.big_endian)
    }
}

impl Directory {
    /// A tag's type, the bytes in one value, and the bytes of all.
    fn value(&self, tag: Tag) -> Option<(u16, usize, Vec<u8>)> {
        let file = &self.file;
        let entry = self.entries.chunks(file.entry_bytes()).find(|entry| file.number(&entry[..2]) == tag as u64)?;
        let (kind, (count, place)) = (file.number(&entry[2..4]) as u16, entry[4..].split_at(file.word));
        let size = match kind {
            1 | 2 | 6 | 7 => 1,
            3 | 8 => 2,
            4 | 9 | 13 => 4,
            RATIONAL | 16..=18 => 8,
            _ => return None,
        };
        let length = file.number(count).checked_mul(size as u64)?;
        let bytes = match place.get(..length as usize) {
            Some(inline) => inline.to_vec(),
            None => file.bytes(file.number(place), length)?,
        };
        Some((kind, size, bytes))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.entries.chunks(self.file.entry_bytes()).any(|entry| self.file.number(&entry[..2]) == tag as u64)
    }

    pub fn bytes(&self, tag: Tag) -> Option<Vec<u8>> {
        self.value(tag).map(|(_, _, bytes)| bytes)
    }

    /// Empty if the tag is absent or damaged.
    pub fn numbers(&self, tag: Tag) -> Vec<u64> {
        let Some((_, size, bytes)) = self.value(tag) else { return Vec::new() };
        bytes.chunks(size).map(|bytes| self.file.number(bytes)).collect()
    }

    pub fn number(&self, tag: Tag) -> Option<u32> {
        self.numbers(tag).first().map(|&number| number.try_into().unwrap_or(u32::MAX))
    }

    pub fn text(&self, tag: Tag) -> Option<String> {
        exif::text(&self.bytes(tag)?)
    }

    /// The directory that a tag points to.
    pub fn child(&self, tag: Tag) -> Option<Directory> {
        self.file.directory(*self.numbers(tag).first()?)
    }

    pub fn fractions<const N: usize>(&self, tag: Tag) -> Option<[f64; N]> {
        let (kind, size, bytes) = self.value(tag)?;
        let number = |bytes| self.file.number(bytes) as f64;
        let fraction = |bytes: &'_ [u8]| self.file.number(&bytes[..4]) as f64 / self.file.number(&bytes[4..]) as f64;
        let values = bytes.chunks(size).map(|bytes| if kind == RATIONAL { fraction(bytes) } else { number(bytes) });
        values.filter(|value| value.is_finite()).collect::<Vec<_>>().try_into().ok()
    }
}

/// An unsigned number of up to eight bytes.
pub(super) fn number(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}
