//! The quick way through the commonest PNGs: stills of 8-bit samples, with no palette or interlacing.

use std::io::{self, BufRead, Read, Seek};

use flate2::bufread::DeflateDecoder;
use glovebox_common::Context;
use glovebox_common::picture::Raster;
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use super::unfilter::{PAETH, ROWS, Unfilter};
use super::{cut_short, end_short};
use crate::image::partial;

/// Inflating is slow for the first 32 KiB of each call, so each does much more.
const STRIP_BYTES: usize = 256 << 10;

/// Sends the rows of a picture that has been begun.
pub(super) fn decode(cx: &Context, raster: Raster, out: &mut Pipeline) -> Result<(), Failure> {
    let mut data = ImageData::find(cx.input()).map_err(damaged)?;
    // As in a browser, zlib's header and checksum count for nothing: the chunks have their own.
    data.read_exact(&mut [0; 2]).map_err(damaged)?;
    let mut inflated = DeflateDecoder::new(data);
    let (stride, height) = (1 + raster.row_bytes(), raster.height as usize);
    let strip_rows = STRIP_BYTES.div_ceil(stride).next_multiple_of(ROWS);
    let mut unfilter = Unfilter::new(raster.channels.count(), raster.row_bytes());
    let (mut strip, mut rows) = (Vec::new(), Vec::new());
    for top in (0..height).step_by(strip_rows) {
        strip.resize(strip_rows.min(height - top) * stride, 0);
        let outcome = inflate(&mut inflated, &mut strip, stride);
        for batch in strip.chunks(ROWS * stride) {
            rows.clear();
            unfilter.apply(batch, &mut rows);
            out.rows(&rows)?;
        }
        if let Err(loss) = outcome {
            let sent = top + strip.len() / stride;
            return if sent == height {
                partial::accept(cx, loss)
            } else {
                end_short(cx, &raster, sent, &[], loss, out)
            };
        }
        inflated.get_ref().check(cx)?;
    }
    let mut data = inflated.into_inner();
    let _may_well_stop_short_of_its_last_bytes = data.end_chunk();
    data.check(cx)
}

/// Fills `strip` with filtered rows. If that fails, it is left with those that are sound.
fn inflate(inflated: &mut DeflateDecoder<ImageData>, strip: &mut Vec<u8>, stride: usize) -> Result<(), Failure> {
    let before = inflated.total_out();
    let outcome = inflated.read_exact(strip).map_err(damaged);
    strip.truncate((inflated.total_out() - before) as usize / stride * stride);
    if let Some(row) = strip.iter().step_by(stride).position(|filter| *filter > PAETH) {
        strip.truncate(row * stride);
        return Err(Failure::corrupt("the PNG is damaged: a row has an unknown filter"));
    }
    outcome
}

fn damaged(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(),
        _ => Failure::corrupt(format_args!("the PNG is damaged: {error}")),
    }
}

/// The contents of the `IDAT` chunks, end to end, each checked when it has been read.
struct ImageData {
    input: Reader,
    /// What is left of the chunk in hand, and the checksum of the rest; `None` between chunks.
    chunk: Option<(usize, crc32fast::Hasher)>,
    /// Whether some chunk has not matched its checksum.
    is_changed: bool,
}

impl ImageData {
    fn find(mut input: Reader) -> io::Result<Self> {
        input.seek_relative(8)?;
        Ok(Self { input, chunk: None, is_changed: false })
    }

    /// A wrong checksum means wrong pixels.
    fn check(&self, cx: &Context) -> Result<(), Failure> {
        if self.is_changed {
            partial::accept(cx, Failure::corrupt("the PNG is damaged: its pixels do not match their checksum"))?;
        }
        Ok(())
    }

    fn word(&mut self) -> io::Result<[u8; 4]> {
        let mut word = [0; 4];
        self.input.read_exact(&mut word).map(|()| word)
    }

    /// Moves into the next chunk of image data. Returns false if the file has no more.
    fn begin_chunk(&mut self) -> bool {
        while let (Ok(len), Ok(name)) = (self.word().map(u32::from_be_bytes), self.word()) {
            if &name == b"IDAT" {
                self.chunk = Some((len as usize, crc32fast::Hasher::new_with_initial(crc32fast::hash(&name))));
                return true;
            }
            if &name == b"IEND" || self.input.seek_relative(i64::from(len) + 4).is_err() {
                break;
            }
        }
        false
    }

    /// Reads the rest of the chunk in hand, and checks it.
    fn end_chunk(&mut self) -> io::Result<()> {
        let Some((left, mut checksum)) = self.chunk.take() else { return Ok(()) };
        let mut rest = Vec::new();
        self.input.by_ref().take(left as u64).read_to_end(&mut rest)?;
        checksum.update(&rest);
        self.is_changed |= self.word()? != checksum.finalize().to_be_bytes();
        Ok(())
    }
}

impl BufRead for ImageData {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        loop {
            if let Some((left @ 1.., _)) = self.chunk {
                return self.input.fill_buf().map(|bytes| &bytes[..bytes.len().min(left)]);
            }
            match self.end_chunk() {
                Ok(()) if self.begin_chunk() => {}
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                _ => return Ok(&[]),
            }
        }
    }

    fn consume(&mut self, amount: usize) {
        if let (Some((left, checksum)), Ok(bytes)) = (&mut self.chunk, self.input.fill_buf()) {
            checksum.update(&bytes[..amount]);
            *left -= amount;
        }
        self.input.consume(amount);
    }
}

impl Read for ImageData {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(into)?;
        self.consume(len);
        Ok(len)
    }
}
