//! Turns rows into indices of their own colours, for as long as a palette can hold those.

use std::io::{self, Cursor, Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

/// Places in the table of known colours. It is never more than an eighth full.
const SLOTS: usize = 2048;
/// Pixels that are passed over at once, if they repeat the one before them.
const RUN: usize = 32;
/// More indices than these wait deflated, so that a huge drawing takes about the memory of its file.
const MAX_PLAIN: usize = 4 << 20;

pub(super) struct Census {
    pixel_bytes: usize,
    /// Each a colour and its index.
    known: Vec<Option<([u8; 4], u8)>>,
    pub palette: Vec<[u8; 4]>,
    /// The earlier indices, if there are many, and the later ones.
    packed: Option<DeflateEncoder<Vec<u8>>>,
    indices: Vec<u8>,
}

impl Census {
    pub fn new(pixel_bytes: usize) -> Self {
        Self { pixel_bytes, known: vec![None; SLOTS], palette: Vec::new(), packed: None, indices: Vec::new() }
    }

    /// The palette, and the index of each pixel that was added.
    pub fn finish(self) -> io::Result<(Vec<[u8; 4]>, impl Read)> {
        let earlier: Box<dyn Read> = match self.packed {
            Some(packed) => Box::new(DeflateDecoder::new(Cursor::new(packed.finish()?))),
            None => Box::new(io::empty()),
        };
        Ok((self.palette, earlier.chain(Cursor::new(self.indices))))
    }

    /// Adds all of `rows`, or none if they have a colour too many.
    pub fn add(&mut self, rows: &[u8]) -> io::Result<bool> {
        if self.indices.len() > MAX_PLAIN {
            let packed = self.packed.get_or_insert_with(|| DeflateEncoder::new(Vec::new(), Compression::new(2)));
            packed.write_all(&self.indices)?;
            self.indices.clear();
        }
        let before = self.indices.len();
        let added = match self.pixel_bytes {
            1 => self.add_greys(rows),
            3 => self.add_pixels(rows, |[red, green, blue]| [red, green, blue, 255]),
            _ => self.add_pixels(rows, |rgba| rgba),
        };
        if added.is_none() {
            self.indices.truncate(before);
        }
        Ok(added.is_some())
    }

    /// Greys need no hashing.
    fn add_greys(&mut self, rows: &[u8]) -> Option<()> {
        const UNKNOWN: u16 = 256;
        let mut known = [UNKNOWN; 256];
        for run in rows.chunks(RUN) {
            let mut indices = [known[usize::from(run[0])]; RUN];
            if run[1..] != run[..run.len() - 1] {
                indices.iter_mut().zip(run).for_each(|(index, grey)| *index = known[usize::from(*grey)]);
            }
            if indices.iter().fold(0, |all, index| all | index) >= UNKNOWN {
                for (index, &grey) in indices.iter_mut().zip(run) {
                    *index = self.index([grey, grey, grey, 255])?.into();
                    known[usize::from(grey)] = *index;
                }
            }
            self.indices.extend_from_slice(&indices.map(|index| index as u8)[..run.len()]);
        }
        Some(())
    }

    fn add_pixels<const N: usize>(&mut self, rows: &[u8], rgba: impl Fn([u8; N]) -> [u8; 4]) -> Option<()> {
        for run in rows.chunks(RUN * N) {
            let pixels = run.as_chunks::<N>().0;
            if run[N..] == run[..run.len() - N] {
                let index = self.index(rgba(pixels[0]))?;
                self.indices.extend(std::iter::repeat_n(index, pixels.len()));
                continue;
            }
            let mut indices = [0; RUN];
            for (index, pixel) in indices.iter_mut().zip(pixels) {
                *index = self.index(rgba(*pixel))?;
            }
            self.indices.extend_from_slice(&indices[..pixels.len()]);
        }
        Some(())
    }

    #[inline(always)]
    fn index(&mut self, colour: [u8; 4]) -> Option<u8> {
        let mut slot = (u32::from_le_bytes(colour).wrapping_mul(0x9e37_79b1) >> 21) as usize;
        while let Some((known, index)) = self.known[slot] {
            if known == colour {
                return Some(index);
            }
            slot = (slot + 1) % SLOTS;
        }
        let index = u8::try_from(self.palette.len()).ok()?;
        self.known[slot] = Some((colour, index));
        self.palette.push(colour);
        Some(index)
    }
}
