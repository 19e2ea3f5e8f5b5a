//! A GIF's blocks and colour tables. The first frames are held back, so that the file's own table can take their colours.

use std::io::Write;

use gif::Repeat;
use glovebox_protocol::Failure;

use crate::Sink;
use crate::canvas::CLEAR;
use crate::palette::Indexed;

/// After so many packed bytes, the table is final and frames go out as they come.
const HELD_BYTES: usize = 1 << 20;

pub(super) struct File {
    size: [u16; 2],
    /// 0 is for ever.
    plays: u32,
    shared: Vec<[u8; 4]>,
    held: Vec<gif::Frame<'static>>,
    held_bytes: usize,
    /// Made once the table is final.
    encoder: Option<gif::Encoder<Vec<u8>>>,
}

impl File {
    pub fn new(size: [u16; 2], plays: u32) -> Self {
        Self { size, plays, shared: Vec::new(), held: Vec::new(), held_bytes: 0, encoder: None }
    }

    /// `frame` has all but its pixels.
    pub fn add(&mut self, frame: gif::Frame<'static>, pixels: Indexed, out: &mut Sink) -> Result<(), Failure> {
        let new: Vec<_> = pixels.palette.iter().filter(|colour| !self.shared.contains(colour)).collect();
        if self.encoder.is_none() && self.shared.len() + new.len() <= 256 {
            self.shared.extend(new);
        }
        let frame = smaller(frame, pixels, &self.shared);
        self.held_bytes += size_of::<gif::Frame>() + frame.buffer.len();
        self.held.push(frame);
        if self.held_bytes > HELD_BYTES {
            self.encoder = Some(self.flush(out)?);
        }
        Ok(())
    }

    pub fn finish(mut self, last_extension: &[u8], out: &mut Sink) -> Result<(), Failure> {
        let mut encoder = self.flush(out)?;
        encoder.get_mut().extend(last_extension);
        Ok(out.write_all(&encoder.into_inner()?)?)
    }

    fn flush(&mut self, out: &mut Sink) -> Result<gif::Encoder<Vec<u8>>, Failure> {
        let mut encoder = match self.encoder.take() {
            Some(encoder) => encoder,
            None => self.begin()?,
        };
        for frame in self.held.drain(..) {
            encoder.write_lzw_pre_encoded_frame(&frame)?;
        }
        out.write_all(&std::mem::take(encoder.get_mut()))?;
        Ok(encoder)
    }

    fn begin(&self) -> Result<gif::Encoder<Vec<u8>>, Failure> {
        let mut encoder = gif::Encoder::new(Vec::new(), self.size[0], self.size[1], &table(&self.shared))?;
        match self.plays {
            0 => encoder.set_repeat(Repeat::Infinite)?,
            1 => {}
            plays => encoder.set_repeat(Repeat::Finite(u16::try_from(plays - 1).unwrap_or(u16::MAX)))?,
        }
        Ok(encoder)
    }
}

fn table(palette: &[[u8; 4]]) -> Vec<u8> {
    palette.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect()
}

/// Packs a frame with a table of its own, or with the file's `shared` one if that has its colours and is no dearer.
fn smaller<'f>(frame: gif::Frame<'f>, indexed: Indexed, shared: &[[u8; 4]]) -> gif::Frame<'f> {
    let Indexed { palette, indices } = indexed;
    let packed = |indices: Vec<u8>, transparent: Option<u8>, palette: Option<Vec<u8>>| {
        let mut frame = gif::Frame { buffer: indices.into(), transparent, palette, ..frame.clone() };
        frame.make_lzw_pre_encoded();
        frame
    };
    let clear = palette.iter().position(|colour| *colour == CLEAR).map(|index| index as u8);
    if shared.starts_with(&palette) {
        return packed(indices, clear, None);
    }
    let place = |colour: &[u8; 4]| shared.iter().position(|known| known == colour).map(|place| place as u8);
    let sharing = palette.iter().map(place).collect::<Option<Vec<_>>>().map(|places| {
        let moved = |index: u8| places[usize::from(index)];
        packed(indices.iter().copied().map(moved).collect(), clear.map(moved), None)
    });
    let own = packed(indices, clear, Some(table(&palette)));
    let own_bytes = own.buffer.len() + 3 * palette.len().next_power_of_two();
    sharing.filter(|sharing| sharing.buffer.len() <= own_bytes).unwrap_or(own)
}
