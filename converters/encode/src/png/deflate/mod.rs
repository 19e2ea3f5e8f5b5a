//! Packs a PNG's rows as a zlib stream (RFC 1950 and 1951).
//!
//! A general packer looks for a repeat at every byte. This one knows the size of a pixel, and takes
//! half the time of zlib-rs at level 2 for files that are mostly smaller. Where they are not, zlib-rs
//! writes a stretch of the same stream. libdeflate cannot stream, and ISA-L's files are larger.

mod block;
mod huffman;
mod repeats;
mod symbols;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use flate2::write::ZlibEncoder;
use flate2::{Compress, Compression};
use simd_adler32::Adler32;

use self::block::Tail;
use self::repeats::{Finder, WINDOW};
use self::symbols::{Symbol, Symbols};

/// Deflate with a 32 KiB window, packed quickly.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x5e];
/// The most bytes that are searched at once, which bounds the memory for their symbols.
const SEARCH_BYTES: usize = 192 << 10;
/// The fewest symbols that pay for the codes at the head of a block.
const BLOCK_SYMBOLS: usize = 4 << 10;

pub(super) struct Deflater {
    /// The end of what has been packed, then what is to be.
    window: Vec<u8>,
    /// How much of the window has been turned into symbols.
    searched: usize,
    finder: Finder,
    /// Room for symbols, and how many of them wait for a block.
    symbols: (Vec<Symbol>, usize),
    checksum: Adler32,
    tail: Tail,
    /// While it has the stream, no symbols wait and there is no tail.
    general: Option<ZlibEncoder<Vec<u8>>>,
    /// The stream so far. The caller may take from it at any time.
    pub packed: Vec<u8>,
}

impl Deflater {
    /// For pixels of one to four bytes, in rows of `row_bytes` that each follow their filter's number.
    pub fn new(pixel_bytes: usize, row_bytes: usize) -> Self {
        Self {
            window: Vec::new(),
            searched: 0,
            finder: Finder::new(pixel_bytes, row_bytes + 1),
            symbols: (Vec::new(), 0),
            checksum: Adler32::new(),
            tail: Tail::default(),
            general: None,
            packed: ZLIB_HEADER.to_vec(),
        }
    }

    /// Packs the one or more bytes that `fill` appends. `is_flat` says that they are unfiltered rows.
    pub fn pack(&mut self, is_flat: bool, is_last: bool, fill: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        if let Some(mut general) = self.general.take() {
            general.flush()?;
            self.packed.append(general.get_mut());
        }
        let first = self.extend_window(fill);
        for start in (first..self.window.len()).step_by(SEARCH_BYTES) {
            let end = self.window.len().min(start + SEARCH_BYTES);
            let is_last = is_last && end == self.window.len();
            dispatch!(Level::new(), simd => self.search(simd, end, is_flat, is_last));
        }
        if is_last {
            self.packed.extend(self.tail.byte());
            self.packed.extend(self.checksum.finish().to_be_bytes());
        }
        Ok(())
    }

    /// The same with zlib-rs.
    pub fn pack_generally(
        &mut self,
        level: Compression,
        is_last: bool,
        fill: impl FnOnce(&mut Vec<u8>),
    ) -> io::Result<()> {
        let mut general = self.general.take().map_or_else(|| self.hand_over(level), Ok)?;
        let first = self.extend_window(fill);
        self.searched = self.window.len();
        general.write_all(&self.window[first..])?;
        if is_last {
            self.packed.extend(general.finish()?);
            self.packed.extend(self.checksum.finish().to_be_bytes());
        } else {
            self.packed.append(general.get_mut());
            self.general = Some(general);
        }
        Ok(())
    }

    /// Writes all that waits, up to a whole byte, and gives a packer that goes on from there.
    fn hand_over(&mut self, level: Compression) -> io::Result<ZlibEncoder<Vec<u8>>> {
        let mut general = Compress::new(level, false);
        if !self.window.is_empty() {
            let (rest, (room, waiting)) = (&self.window[self.searched..], &mut self.symbols);
            let mut symbols = Symbols::new(room, std::mem::take(waiting), rest.len());
            symbols.literals(rest, rest.len());
            let tail = block::write(symbols.end(), false, std::mem::take(&mut self.tail), &mut self.packed);
            block::write_empty(tail, &mut self.packed);
            general.set_dictionary(&self.window[self.window.len().saturating_sub(WINDOW)..])?;
        }
        Ok(ZlibEncoder::new_with_compress(Vec::new(), general))
    }

    /// Returns where the new bytes begin.
    fn extend_window(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> usize {
        let too_old = self.searched.saturating_sub(WINDOW);
        self.window.drain(..too_old);
        self.searched -= too_old;
        self.finder.slide(too_old);
        let first = self.window.len();
        fill(&mut self.window);
        self.checksum.write(&self.window[first..]);
        first
    }

    /// Goes on as far as `end`, and writes a block if there is enough for one.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, end: usize, is_flat: bool, is_last: bool) {
        let (window, (room, waiting)) = (&self.window[..end], &mut self.symbols);
        let mut symbols = Symbols::new(room, *waiting, end - self.searched);
        self.searched = match is_flat {
            true => self.finder.find::<S, true>(simd, window, self.searched, &mut symbols),
            false => self.finder.find::<S, false>(simd, window, self.searched, &mut symbols),
        };
        if is_last {
            symbols.literals(&window[self.searched..], end - self.searched);
        }
        *waiting = symbols.len();
        if is_last || *waiting >= BLOCK_SYMBOLS {
            (self.tail, *waiting) = (block::write(symbols.end(), is_last, self.tail, &mut self.packed), 0);
        }
    }
}
