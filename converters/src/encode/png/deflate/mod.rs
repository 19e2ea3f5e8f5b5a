//! Packs a PNG's rows as a zlib stream (RFC 1950 and 1951).
//!
//! A general packer looks for a repeat at every byte. This one knows the size of a pixel, and takes
//! half the time of zlib-rs at level 2 for files that are mostly smaller. libdeflate cannot stream, and
//! ISA-L's files are larger.

mod block;
mod huffman;
mod repeats;
mod symbols;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, dispatch, prelude::*};
use simd_adler32::Adler32;

use self::block::Tail;
use self::repeats::{Finder, WINDOW};
use self::symbols::{Symbol, Symbols};

/// Deflate with a 32 KiB window, packed quickly.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
/// The most bytes in a block, which bounds the memory for its symbols.
const BLOCK_BYTES: usize = 192 << 10;

pub(super) struct Deflater {
    /// The end of what has been packed, then what is to be.
    window: Vec<u8>,
    finder: Finder,
    symbols: Vec<Symbol>,
    checksum: Adler32,
    tail: Tail,
    /// The stream so far. The caller may take from it at any time.
    pub packed: Vec<u8>,
}

impl Deflater {
    /// For pixels of one to four bytes, in rows of `row_bytes` that each follow their filter's number.
    pub fn new(pixel_bytes: usize, row_bytes: usize) -> Self {
        Self {
            window: Vec::new(),
            finder: Finder::new(pixel_bytes, row_bytes + 1),
            symbols: Vec::new(),
            checksum: Adler32::new(),
            tail: Tail::default(),
            packed: ZLIB_HEADER.to_vec(),
        }
    }

    /// Packs the one or more bytes that `fill` appends. `is_flat` says that they are unfiltered rows.
    pub fn pack(&mut self, is_flat: bool, is_last: bool, fill: impl FnOnce(&mut Vec<u8>)) {
        let too_old = self.window.len().saturating_sub(WINDOW);
        self.window.drain(..too_old);
        self.finder.slide(too_old);
        let first = self.window.len();
        fill(&mut self.window);
        self.checksum.write(&self.window[first..]);

        for start in (first..self.window.len()).step_by(BLOCK_BYTES) {
            let end = self.window.len().min(start + BLOCK_BYTES);
            let is_last = is_last && end == self.window.len();
            dispatch!(Level::new(), simd => self.block(simd, start, end, is_flat, is_last));
        }
        if is_last {
            self.packed.extend(self.tail.byte());
            self.packed.extend(self.checksum.finish().to_be_bytes());
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&mut self, simd: S, start: usize, end: usize, is_flat: bool, is_last: bool) {
        let mut symbols = Symbols::new(&mut self.symbols, end - start);
        if is_flat {
            self.finder.find::<S, true>(simd, &self.window[..end], start, &mut symbols);
        } else {
            self.finder.find::<S, false>(simd, &self.window[..end], start, &mut symbols);
        }
        self.tail = block::write(symbols.end(), is_last, self.tail, &mut self.packed);
    }
}
