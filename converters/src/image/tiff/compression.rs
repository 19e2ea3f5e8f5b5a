//! Decompresses one strip or tile of a TIFF. Runs in the decode worker.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use glovebox_common::libjpeg::{self, Decompressor};
use glovebox_protocol::Failure;

use super::directory::{Directory, File, Tag};
use super::fax::{Coding, Fax};
use super::lzw::Lzw;
use super::photometric::YCBCR;
use super::samples::Samples;
use super::ycbcr;
use crate::image::webp;

/// A block longer than this is read from the file as it is decoded.
const LONGEST_HELD: u64 = 1 << 20;

/// The size of a block.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub width: u32,
    pub height: u32,
    pub row_bytes: usize,
}

pub(super) struct Compression {
    method: Method,
    /// Whether each byte is stored with its lowest bit first.
    reversed: bool,
    /// How many pixels across and down share their chroma, outside JPEG.
    subsampling: Option<[usize; 2]>,
    max_pixels: u64,
}

enum Method {
    None,
    Fax(Coding),
    Lzw,
    Deflate,
    PackBits,
    Zstd,
    Webp,
    /// `head` is what the blocks share: their tables or, in the old style, all their headers.
    Jpeg {
        head: Vec<u8>,
        ycbcr: bool,
    },
}

impl Compression {
    pub fn new(directory: &Directory, samples: &Samples, max_pixels: u64) -> Result<Self, Failure> {
        let ycbcr = directory.number(Tag::PhotometricInterpretation) == Some(YCBCR) && samples.per_pixel >= 3;
        let colour = samples.interleaved() == 3;
        let method = match (directory.number(Tag::Compression).unwrap_or(1), samples.bits) {
            (0 | 1, _) => Method::None,
            (2..=4, 1) if samples.interleaved() > 1 => {
                return Err(Failure::corrupt("the TIFF is a fax with more than one sample in a pixel"));
            }
            (2, 1) => Method::Fax(Coding::Huffman),
            (3, 1) => Method::Fax(Coding::Group3 { mixed: directory.number(Tag::T4Options).unwrap_or(0) & 1 != 0 }),
            (4, 1) => Method::Fax(Coding::Group4),
            (5, _) => Method::Lzw,
            (6, 8) => Method::Jpeg { head: old_jpeg_head(directory)?, ycbcr: colour },
            (7, 8) => {
                Method::Jpeg { head: directory.bytes(Tag::JpegTables).unwrap_or_default(), ycbcr: ycbcr && colour }
            }
            (8 | 32946, _) => Method::Deflate,
            (32773, _) => Method::PackBits,
            (50000, _) => Method::Zstd,
            (50001, 8) if matches!(samples.interleaved(), 3 | 4) => Method::Webp,
            (number, bits) => {
                let what = format_args!("TIFF compression {number} with {bits}-bit samples is not read");
                return Err(Failure::unsupported(what));
            }
        };
        let jpeg = matches!(method, Method::Jpeg { .. });
        let subsampling = if ycbcr && !(jpeg && colour) { ycbcr::subsampling(directory, samples)? } else { None };
        Ok(Self { method, reversed: !jpeg && directory.number(Tag::FillOrder) == Some(2), subsampling, max_pixels })
    }

    /// Whether YCbCr has become RGB in decompression.
    pub fn gives_rgb(&self) -> bool {
        matches!(self.method, Method::Jpeg { ycbcr: true, .. })
    }

    /// The rows of the block at `offset`. One of unknown `length` may run to the end of the file.
    pub fn open(&self, file: &File, offset: u64, length: Option<u64>, shape: Shape) -> io::Result<Box<dyn Read>> {
        let mut stored = stored(file, offset, length)?;
        if self.reversed {
            stored = Box::new(BufReader::new(Reversed(stored)));
        }
        let rows: Box<dyn Read> = match &self.method {
            Method::None => stored,
            Method::Fax(coding) => Box::new(Fax::new(all(stored)?, *coding, shape)),
            Method::Lzw => Box::new(Lzw::new(stored)?),
            Method::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
            Method::PackBits => Box::new(PackBits { stored, left: 0, repeated: None }),
            Method::Zstd => Box::new(ruzstd::decoding::StreamingDecoder::new(stored).map_err(damaged)?),
            Method::Webp => {
                let alpha = shape.row_bytes == shape.width as usize * 4;
                let decoded = webp::libwebp::decode(&all(stored)?, shape.width, shape.height, alpha);
                held(decoded.map(|decoded| decoded.pixels))?
            }
            Method::Jpeg { head, ycbcr } => held(jpeg_block(head, &all(stored)?, *ycbcr, shape, self.max_pixels))?,
        };
        Ok(match self.subsampling {
            Some(subsampling) => Box::new(ycbcr::Upsampled::new(rows, subsampling, shape.width as usize)),
            None => rows,
        })
    }
}

pub(super) fn damaged(why: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.to_string())
}

fn stored(file: &File, offset: u64, length: Option<u64>) -> io::Result<Box<dyn BufRead>> {
    let absent = || damaged("a strip or tile lies outside the file");
    let rest = file.len().checked_sub(offset).filter(|_| offset > 0).ok_or_else(absent)?;
    let length = length.unwrap_or(rest).min(rest);
    Ok(match length > LONGEST_HELD {
        true => Box::new(file.stream(offset, length)?),
        false => Box::new(Cursor::new(file.bytes(offset, length).ok_or_else(absent)?)),
    })
}

/// Rows from a codec that decodes a block whole. Any that it has lost are missed when they are read.
fn held(rows: Result<Vec<u8>, Failure>) -> io::Result<Box<dyn Read>> {
    Ok(Box::new(Cursor::new(rows.map_err(|failure| damaged(failure.message()))?)))
}

fn all(mut stored: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stored.read_to_end(&mut bytes).map(|_| bytes)
}

/// The headers of a page in the JPEG scheme that TIFF withdrew in 1995 and some scanners still write.
fn old_jpeg_head(directory: &Directory) -> Result<Vec<u8>, Failure> {
    let unread = || Failure::unsupported("old-style JPEG in a TIFF is read only where a page is one strip");
    let &[strip] = directory.numbers(Tag::StripOffsets).as_slice() else { return Err(unread()) };
    let start = directory.number(Tag::JpegInterchangeFormat).map_or(strip, u64::from);
    // The length covers the headers alone or, when the strip points into it, the whole stream.
    let length = directory.number(Tag::JpegInterchangeFormatLength).map(u64::from).filter(|&length| length > 0);
    let length = length.into_iter().chain(strip.checked_sub(start)).min().unwrap_or(0);
    Ok(directory.file.bytes(start, length).unwrap_or_default())
}

fn jpeg_block(head: &[u8], block: &[u8], ycbcr: bool, shape: Shape, max_pixels: u64) -> Result<Vec<u8>, Failure> {
    const START: &[u8] = b"\xff\xd8";
    let stream = match (head.strip_suffix(b"\xff\xd9"), block.strip_prefix(START)) {
        (Some(tables), Some(rest)) => [tables, rest].concat(),
        (None, Some(_)) => block.to_vec(),
        (_, None) => [head, block].concat(),
    };
    let samples = if ycbcr { libjpeg::Samples::YcbcrToRgb } else { libjpeg::Samples::AsStored };
    let mut stream = stream.as_slice();
    // Writers pad a block to whole units, or a last strip to the height of the others.
    let mut jpeg = Decompressor::new(&mut stream, 8, samples, max_pixels)?;
    let found = jpeg.shape();
    if found.precision != 8 || found.width < shape.width || (found.components * shape.width) as usize != shape.row_bytes
    {
        return Err(Failure::corrupt("its JPEG data is of another shape"));
    }
    let mut rows = vec![0; found.row_bytes() * found.height.min(shape.height) as usize];
    let sound = rows.chunks_mut(found.row_bytes()).map_while(|row| jpeg.read(row).ok()).count();
    rows.truncate(sound * found.row_bytes());
    if found.width > shape.width {
        rows = rows.chunks(found.row_bytes()).flat_map(|row| &row[..shape.row_bytes]).copied().collect();
    }
    Ok(rows)
}

struct Reversed(Box<dyn BufRead>);

impl Read for Reversed {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        out[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        Ok(count)
    }
}

struct PackBits {
    stored: Box<dyn BufRead>,
    /// The bytes left in the present run.
    left: usize,
    /// The run's byte, unless it is a run of literals.
    repeated: Option<u8>,
}

impl PackBits {
    fn byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.stored.read_exact(&mut byte).map(|()| byte[0])
    }
}

impl Read for PackBits {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 {
            (self.left, self.repeated) = match usize::from(self.byte()?) {
                count @ ..128 => (count + 1, None),
                128 => (0, None),
                count => (257 - count, Some(self.byte()?)),
            };
        }
        let count = self.left.min(out.len());
        match self.repeated {
            Some(byte) => out[..count].fill(byte),
            None => self.stored.read_exact(&mut out[..count])?,
        }
        self.left -= count;
        Ok(count)
    }
}
