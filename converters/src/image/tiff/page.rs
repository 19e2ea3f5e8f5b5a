//! Puts the rows of a TIFF page together from its strips or tiles. Runs in the decode worker.

use std::io::{self, Cursor, Read};

use glovebox_common::Context;
use glovebox_common::picture::{Picture, Raster};
use glovebox_pipeline::Pipeline;
use glovebox_protocol::{Failure, Limit};

use super::compression::{Compression, Shape};
use super::directory::{Directory, Tag};
use super::photometric::Photometric;
use super::samples::{Sample, Samples};
use crate::image::partial;

/// About this many bytes of rows go to the pipeline at a time, which works on four rows at once.
const BATCH: usize = 128 << 10;
/// Spare samples and the overhang of tiles are unpacked too. So many samples count as one pixel of the limit.
const SAMPLES_IN_A_PIXEL: u128 = 8;

/// Where a page's blocks lie. A block is a strip or a tile, of all samples or of one plane.
struct Blocks {
    offsets: Vec<u64>,
    lengths: Vec<u64>,
    tiled: bool,
    width: u32,
    height: u32,
    across: usize,
    down: usize,
    planes: usize,
}

struct Page {
    number: u32,
    width: u32,
    height: u32,
    directory: Directory,
    blocks: Blocks,
    compression: Compression,
    samples: Samples,
}

pub(super) fn size(directory: &Directory) -> Result<(u32, u32), Failure> {
    let size = directory.number(Tag::ImageWidth).zip(directory.number(Tag::ImageLength));
    size.ok_or_else(|| Failure::corrupt("a page of the TIFF has no size"))
}

/// Unless it `is_first` in the output, a page may be blank from top to bottom, and keep its number.
pub(super) fn decode(
    directory: Directory,
    mut picture: Picture,
    is_first: bool,
    cx: &Context,
    out: &mut Pipeline,
) -> Result<(), Failure> {
    let (width, height) = size(&directory)?;
    cx.check_size(width, height)?;
    cx.check_size(picture.size[0] as u32, picture.size[1] as u32)?;
    let samples = Samples::new(&directory)?;
    let blocks = Blocks::new(&directory, width, height, samples.planes())?;
    cx.check_size(blocks.width, blocks.height)?;
    let compression = Compression::new(&directory, &samples, cx.opening.max_pixels)?;
    blocks.check_work(samples.per_pixel, cx.opening.max_pixels)?;
    let mut photometric = Photometric::new(&directory, &samples, compression.gives_rgb(), &mut picture.colour, cx)?;
    let mut page = Page { number: picture.page, width, height, directory, blocks, compression, samples };
    if page.samples.needs_survey() {
        page.each_row::<u16>(is_first, cx, |_, _| Ok(()))?;
        page.samples.end_survey();
    }
    let raster = photometric.raster(width, height);
    out.begin(picture, raster)?;
    match page.samples.are_bytes() && photometric.is_as_stored() {
        true => page.send(raster, is_first, cx, out, |row: &[u8], batch| batch.extend_from_slice(row)),
        false => page.send(raster, is_first, cx, out, |row, batch| photometric.append(row, batch)),
    }
}

impl Blocks {
    fn new(directory: &Directory, page_width: u32, page_height: u32, planes: usize) -> Result<Self, Failure> {
        let tile = directory.number(Tag::TileWidth).zip(directory.number(Tag::TileLength));
        let rows = directory.number(Tag::RowsPerStrip).filter(|&rows| rows > 0).unwrap_or(page_height);
        let (width, height) = tile.unwrap_or((page_width, rows.min(page_height)));
        // Some writers list their tiles under the tags for strips.
        let (offsets, lengths) = match directory.has(Tag::TileOffsets) {
            true => (directory.numbers(Tag::TileOffsets), directory.numbers(Tag::TileByteCounts)),
            false => (directory.numbers(Tag::StripOffsets), directory.numbers(Tag::StripByteCounts)),
        };
        let (across, down) = (page_width.div_ceil(width.max(1)) as usize, page_height.div_ceil(height.max(1)) as usize);
        if offsets.len() / planes < across * down {
            return Err(Failure::corrupt("the TIFF does not say where all its pixels are"));
        }
        Ok(Self { offsets, lengths, tiled: tile.is_some(), width, height, across, down, planes })
    }

    fn check_work(&self, per_pixel: usize, max_pixels: u64) -> Result<(), Failure> {
        let factors = [self.width as usize, self.height as usize, self.across, self.down, per_pixel];
        let samples: u128 = factors.into_iter().map(|factor| factor as u128).product();
        if samples > SAMPLES_IN_A_PIXEL * u128::from(max_pixels) {
            let what = format_args!("the TIFF holds {samples} samples, too many for the limit of {max_pixels} pixels");
            return Err(Failure::over(Limit::Pixels, what));
        }
        Ok(())
    }
}

impl Page {
    /// Gives `out` all the rows, each turned into pixels by `append`.
    fn send<T: Sample>(
        &mut self,
        raster: Raster,
        must_show: bool,
        cx: &Context,
        out: &mut Pipeline,
        mut append: impl FnMut(&[T], &mut Vec<u8>),
    ) -> Result<(), Failure> {
        let mut batch = Vec::new();
        self.each_row(must_show, cx, |y, row| {
            if let Some(row) = row {
                append(row, &mut batch);
            } else {
                let start = batch.len();
                batch.resize(start + raster.row_bytes(), 0);
                partial::blank(&raster, &mut batch[start..]);
            }
            if (batch.len() >= BATCH && y % 4 == 3) || y + 1 == raster.height {
                out.rows(&batch)?;
                batch.clear();
            }
            Ok(())
        })
    }

    /// Gives `take` the number and the interleaved samples of each row from the top, or `None` for
    /// a lost one. If the page `must_show` something and has no row at all, it fails.
    fn each_row<T: Sample>(
        &mut self,
        must_show: bool,
        cx: &Context,
        mut take: impl FnMut(u32, Option<&[T]>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut row = vec![T::default(); self.width as usize * self.samples.per_pixel];
        let mut has_lost = false;
        for (band, top) in (0..self.height).step_by(self.blocks.height as usize).enumerate() {
            let mut sources = self.open_band(band);
            for y in top..top + self.rows_in(band) {
                if let Ok(open) = &mut sources
                    && let Err(why) = self.read_row(open, &mut row)
                {
                    sources = Err(why);
                }
                if let (Err(why), false) = (&sources, has_lost) {
                    let what = format!("page {} of the TIFF is cut short or damaged: {why}", self.number);
                    if y == 0 && must_show && !self.has_later_row(&mut row) {
                        return Err(Failure::corrupt(what));
                    }
                    partial::accept(cx, Failure::corrupt(what))?;
                    has_lost = true;
                }
                take(y, sources.is_ok().then_some(&row))?;
            }
        }
        Ok(())
    }

    /// Whether any band after the first begins with a row that can be read.
    fn has_later_row(&mut self, row: &mut [impl Sample]) -> bool {
        (1..self.blocks.down)
            .any(|band| self.open_band(band).and_then(|mut open| self.read_row(&mut open, row)).is_ok())
    }

    fn rows_in(&self, band: usize) -> u32 {
        self.blocks.height.min(self.height - band as u32 * self.blocks.height)
    }

    /// The bytes of each block in one row of blocks, plane by plane.
    fn open_band(&self, band: usize) -> io::Result<Vec<Box<dyn Read>>> {
        let rows = self.rows_in(band);
        let Blocks { ref offsets, ref lengths, tiled, width, height, across, down, planes } = self.blocks;
        let shape =
            Shape { width, height: if tiled { height } else { rows }, row_bytes: self.samples.row_bytes(width) };
        let indices = (0..planes).flat_map(|plane| (0..across).map(move |x| (plane * down + band) * across + x));
        let sources = indices.map(|index| {
            let length = lengths.get(index).copied().filter(|&length| length > 0);
            let mut source = self.compression.open(&self.directory.file, offsets[index], length, shape)?;
            if tiled {
                // A tile's bytes take less room than a decompressor that waits for its next row.
                let mut tile = vec![0; shape.row_bytes * rows as usize];
                source.read_exact(&mut tile)?;
                source = Box::new(Cursor::new(tile));
            }
            Ok(source)
        });
        sources.collect()
    }

    fn read_row<T: Sample>(&mut self, sources: &mut [Box<dyn Read>], row: &mut [T]) -> io::Result<()> {
        let Blocks { width, across, planes, .. } = self.blocks;
        for (plane, sources) in sources.chunks_mut(across).enumerate() {
            for (source, part) in sources.iter_mut().zip(row.chunks_mut(width as usize * self.samples.per_pixel)) {
                let levels = T::read_row(&mut self.samples, source, width)?;
                if planes == 1 {
                    part.copy_from_slice(&levels[..part.len()]);
                } else {
                    part.chunks_mut(planes).zip(levels).for_each(|(pixel, &level)| pixel[plane] = level);
                }
            }
        }
        Ok(())
    }
}
