//! The one frame that ffmpeg writes: rows of 16-bit RGB in Matroska, whose header says what the colours mean.
//! So an HDR video is tone-mapped as an HDR photo is.

use std::io::Read;

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;

use super::matroska::Elements;

/// The code point for what is not stated.
const UNSPECIFIED: u8 = 2;
const ROWS_AT_ONCE: usize = 16;

struct Poster {
    elements: Elements,
    raster: Raster,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let mut elements = Elements::new(cx.input());
    let block = elements.next_block()?;
    let [width, height] = elements.header.pixels();
    cx.check_size(width, height)?;
    let raster = Raster::new(width, height, Channels::Rgb, Depth::Sixteen);
    if block.is_none_or(|block| block.bytes != raster.row_bytes() as u64 * u64::from(height)) {
        return Err(Failure::corrupt("ffmpeg wrote no whole frame"));
    }
    Ok(Box::new(Poster { elements, raster }))
}

impl Decoder for Poster {
    fn facts(&self) -> Facts {
        let [width, height] = self.elements.header.size();
        Facts::new(Format::Mkv, width, height)
    }

    fn decode(mut self: Box<Self>, _: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let header = &self.elements.header;
        let [width, height] = header.size();
        let [primaries, transfer] = [header.primaries, header.transfer].map(|code| code.unwrap_or(UNSPECIFIED));
        out.begin(
            Picture { colour: Colour::Cicp { primaries, transfer }, ..Picture::new(1, width, height) },
            self.raster,
        )?;
        let mut rows = Vec::new();
        for top in (0..self.raster.height as usize).step_by(ROWS_AT_ONCE) {
            rows.resize(ROWS_AT_ONCE.min(self.raster.height as usize - top) * self.raster.row_bytes(), 0);
            self.elements.file.read_exact(&mut rows)?;
            out.rows(&rows)?;
        }
        Ok(())
    }
}
