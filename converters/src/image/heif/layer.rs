//! The colour or the alpha of a picture, decoded a row of tiles at a time so that memory stays small.

use std::ops::Range;
use std::rc::Rc;

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_protocol::{ErrorKind, Failure};
use glovebox_worker::Reader;

use super::planes::Blank;
use super::ycbcr::Sampler;
use super::{Codec, Flavour, Planes, Shape};
use crate::boxes::{self, damaged};
use crate::image::partial;

/// The most by which an encoder pads a picture to whole blocks.
const MAX_PADDING: usize = 64;

/// A picture as a grid of coded ones, which may reach past its right and bottom edges.
#[derive(Clone)]
pub(super) struct Tiling {
    pub size: [usize; 2],
    pub columns: usize,
    pub tile_size: [usize; 2],
    pub tiles: Vec<Tile>,
}

#[derive(Clone)]
pub(super) struct Tile {
    pub config: Rc<[u8]>,
    pub extents: Vec<Range<u64>>,
}

impl Tiling {
    pub fn single(tile: Tile, size: [usize; 2]) -> Self {
        Self { size, columns: 1, tile_size: size, tiles: vec![tile] }
    }
}

pub(super) fn read_extents(file: &mut Reader, extents: &[Range<u64>]) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    for extent in extents {
        let part = boxes::read(file, extent.clone())?;
        if bytes.is_empty() {
            bytes = part
        } else {
            bytes.extend(part)
        }
        if bytes.len() as u64 > file.len() {
            return Err(damaged("a picture is larger than the file"));
        }
    }
    Ok(bytes)
}

/// Decodes the tiles of one layer.
struct Source {
    cx: Context,
    file: Reader,
    codec: Box<dyn Codec>,
    is_alpha: bool,
}

impl Source {
    /// With the `shape` of its neighbours, a tile that is lost altogether can be blank.
    fn decode(&mut self, tile: &Tile, shape: Option<Shape>) -> Result<Box<dyn Planes>, Failure> {
        let data = read_extents(&mut self.file, &tile.extents);
        let loss = match data.and_then(|data| self.codec.decode(&tile.config, &data)) {
            Err(loss) if loss.kind() == ErrorKind::Corrupt => loss,
            outcome => return outcome,
        };
        // Colour whose alpha is lost is shown opaque.
        let level = |bits: u32| if self.is_alpha { (1_u16 << bits) - 1 } else { 1 << (bits - 1) };
        let blank = shape.map(|shape| Box::new(Blank { shape, level: level(shape.bits) }) as Box<dyn Planes>);
        let part = if self.is_alpha { None } else { self.salvage(tile) };
        let Some(planes) = part.or(blank) else { return Err(loss) };
        partial::accept(&self.cx, loss)?;
        Ok(planes)
    }

    fn salvage(&mut self, tile: &Tile) -> Option<Box<dyn Planes>> {
        let end = self.file.len();
        let present: Vec<_> = tile.extents.iter().map(|extent| extent.start.min(end)..extent.end.min(end)).collect();
        self.codec.salvage(&tile.config, &read_extents(&mut self.file, &present).ok()?)
    }
}

pub(super) struct Layer {
    source: Source,
    tiling: Tiling,
    /// The decoded row of tiles, and its index.
    band: Vec<Box<dyn Planes>>,
    band_index: usize,
    sampler: Sampler,
    pub format: Format,
    /// That of the first tile. The others are sampled alike.
    pub shape: Shape,
}

impl Layer {
    /// Decodes the first tile.
    pub fn new(cx: &Context, flavour: Flavour, mut tiling: Tiling, is_alpha: bool) -> Result<Self, Failure> {
        cx.check_size(tiling.size[0] as u32, tiling.size[1] as u32)?;
        let mut source = Source { cx: cx.clone(), file: cx.input(), codec: (flavour.codec)(cx)?, is_alpha };
        let first = source.decode(&tiling.tiles[0], None)?;
        let shape = first.shape();
        // Some writers state the size after turning. The coded picture knows better, padding aside.
        let padded =
            |axis: usize| shape.size[axis].checked_sub(tiling.tile_size[axis]).is_some_and(|extra| extra < MAX_PADDING);
        if !padded(0) || !padded(1) {
            if tiling.size == tiling.tile_size {
                tiling.size = shape.size;
            }
            tiling.tile_size = shape.size;
        }
        let count = [tiling.columns, tiling.tiles.len() / tiling.columns];
        if (0..2).any(|axis| count[axis] * tiling.tile_size[axis] < tiling.size[axis].max(1)) {
            return Err(damaged("the tiles of a grid do not cover it"));
        }
        let (sampler, format) = (Sampler::default(), flavour.format);
        Ok(Self { source, tiling, band: vec![first], band_index: 0, sampler, format, shape })
    }

    pub fn size(&self) -> [usize; 2] {
        self.tiling.size
    }

    /// Whether squares of 2 by 2 samples never straddle tiles.
    pub fn can_halve(&self) -> bool {
        self.tiling.tile_size.iter().all(|side| side.is_multiple_of(2))
    }

    /// Moves on to the next frame of a sequence.
    pub fn next_frame(&mut self, sample: Range<u64>) -> Result<(), Failure> {
        self.tiling.tiles[0].extents = vec![sample];
        self.band.clear();
        self.load(0)
    }

    fn load(&mut self, index: usize) -> Result<(), Failure> {
        if std::mem::replace(&mut self.band_index, index) != index {
            self.band.clear();
        }
        let Tiling { size, columns, tile_size, tiles } = &self.tiling;
        for tile in &tiles[index * columns..][self.band.len()..size[0].div_ceil(tile_size[0])] {
            let planes = self.source.decode(tile, (tiles.len() > 1).then_some(self.shape))?;
            let Shape { size, bits, chroma, .. } = planes.shape();
            if (bits, chroma) != (self.shape.bits, self.shape.chroma)
                || size[0] < tile_size[0]
                || size[1] < tile_size[1]
            {
                return Err(damaged("its tiles or frames do not match"));
            }
            self.band.push(planes);
        }
        Ok(())
    }

    /// Fills `out` with a whole row of a plane, as [`Sampler::row`] gives it. Rows must ascend.
    pub fn row(&mut self, plane: usize, y: usize, shrink: usize, out: &mut [u16]) -> Result<(), Failure> {
        let [width, height] = self.tiling.tile_size.map(|side| side >> shrink);
        self.load(y / height)?;
        for (tile, out) in self.band.iter().zip(out.chunks_mut(width)) {
            self.sampler.row(&**tile, plane, y % height, shrink, out);
        }
        Ok(())
    }
}
