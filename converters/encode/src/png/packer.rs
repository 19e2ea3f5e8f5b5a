//! Filters and packs a PNG's rows into its data chunks, a strip at a time.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glovebox_protocol::Failure;
use png::{Writer, chunk};

use super::deflate::Deflater;
use super::filter;
use crate::Sink;

/// About the most rows that are filtered at once, so that they stay in the cache.
pub(super) const STRIP_BYTES: usize = 160 << 10;
const IDAT_BYTES: usize = 64 << 10;

/// For rows of samples.
pub(super) struct Packer<'a> {
    file: Writer<&'a mut Sink>,
    deflater: Deflater,
    pixel_bytes: usize,
    above: Vec<u8>,
    rows_left: usize,
}

impl<'a> Packer<'a> {
    pub fn new(file: Writer<&'a mut Sink>, pixel_bytes: usize, [width, height]: [usize; 2]) -> Self {
        let row_bytes = width * pixel_bytes;
        let deflater = Deflater::new(pixel_bytes, row_bytes);
        Self { file, deflater, pixel_bytes, above: vec![0; row_bytes], rows_left: height }
    }

    pub fn push(&mut self, rows: &[u8]) -> Result<(), Failure> {
        let Self { file, deflater, pixel_bytes, above, rows_left } = self;
        let row_bytes = above.len();
        for strip in rows.chunks(STRIP_BYTES.next_multiple_of(row_bytes)) {
            *rows_left -= strip.len() / row_bytes;
            let is_flat = filter::is_flat(strip, above, *pixel_bytes);
            deflater.pack(is_flat, *rows_left == 0, |out| match is_flat {
                true => filter::copy(strip, row_bytes, out),
                false => filter::predict(strip, above, *pixel_bytes, out),
            });
            above.copy_from_slice(&strip[strip.len() - row_bytes..]);
            if deflater.packed.len() >= IDAT_BYTES || *rows_left == 0 {
                file.write_chunk(chunk::IDAT, &deflater.packed)?;
                deflater.packed.clear();
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Failure> {
        Ok(self.file.finish()?)
    }
}

/// Writes a palette's indices, of `bits` each. They are not filtered, since near indices are not near colours.
pub(super) fn write_indices(
    mut file: Writer<&mut Sink>,
    mut indices: impl Read,
    [width, height]: [usize; 2],
    bits: usize,
) -> Result<(), Failure> {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::new(7));
    let (mut row, mut line) = (vec![0; width], Vec::new());
    for _ in 0..height {
        indices.read_exact(&mut row)?;
        let pack = |group: &[u8]| group.iter().zip(1..).fold(0, |byte, (index, nth)| byte | index << (8 - nth * bits));
        line.clear();
        line.push(0);
        match bits {
            8 => line.extend_from_slice(&row),
            _ => line.extend(row.chunks(8 / bits).map(pack)),
        }
        zlib.write_all(&line)?;
        if zlib.get_ref().len() >= IDAT_BYTES {
            file.write_chunk(chunk::IDAT, &std::mem::take(zlib.get_mut()))?;
        }
    }
    file.write_chunk(chunk::IDAT, &zlib.finish()?)?;
    Ok(file.finish()?)
}
