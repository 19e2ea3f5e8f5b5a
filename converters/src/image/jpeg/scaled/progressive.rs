//! Reads a progressive JPEG, and keeps only the coefficients that the output can show.

use std::io::{BufRead, Seek};

use fearless_simd::{Level, dispatch};
use glovebox_common::picture::Picture;
use glovebox_common::simd::LANES;
use glovebox_pipeline::{Pipeline, Plane};
use glovebox_protocol::Failure;

use super::band::{Band, Block, Kept};
use super::coding::{Coding, Scan};
use super::entropy::Entropy;
use super::huffman::{Bits, Class, Table, raw, value};
use super::idct::{Blocks, Idct};
use crate::image::jpeg::headers::{END_OF_IMAGE, START_OF_SCAN, next_segment};

/// Rows of coding units that are drawn at a time, which makes a strip's rows a multiple of the resizer's batch.
const STRIP_UNITS: usize = 4;
/// The blocks of one component that are read at a time.
const RUN_BLOCKS: usize = 160;

/// All that is kept of the file.
pub(super) struct Progressive {
    components: Vec<Component>,
    /// Rows of coding units.
    rows: usize,
}

struct Component {
    /// Its blocks, across and down, with the padding of whole units.
    blocks: [usize; 2],
    /// The pixels that a block becomes.
    size: [usize; 2],
    plane: Plane,
    kept: Kept,
    /// The kept coefficients of each block.
    values: Vec<i16>,
    /// For each block, a bit for each coefficient that is not zero. Without it, a later scan could not be read.
    nonzero: Vec<u64>,
    /// Known once its first scan has been read.
    quantiser: Option<[u16; 64]>,
}

impl Progressive {
    /// `input` is at the data of `scan`. `sizes` are the pixels that a block of each component becomes.
    pub fn read(
        mut coding: Coding,
        scan: &Scan,
        sizes: &[[usize; 2]],
        input: &mut (impl BufRead + Seek),
    ) -> Option<Self> {
        let components = sizes.iter().enumerate().map(|(index, size)| Component::new(&coding, index, *size));
        let mut this = Self { components: components.collect(), rows: coding.units()[1] };
        this.read_scan(&coding, scan, input)?;
        let mut body = Vec::new();
        loop {
            match next_segment(input, &mut body).ok()? {
                END_OF_IMAGE => break,
                START_OF_SCAN => this.read_scan(&coding, &coding.scan(&body)?, input)?,
                marker => coding.note(marker, &body)?,
            }
        }
        this.components.iter().all(|component| component.quantiser.is_some()).then_some(this)
    }

    pub fn send(self, picture: Picture, out: &mut Pipeline) -> Result<(), Failure> {
        out.begin_planes(picture, &self.components.iter().map(|component| component.plane).collect::<Vec<_>>())?;
        let idct = |component: &Component| Idct::new(component.size, component.quantiser.unwrap_or([0; 64]));
        let idcts: Vec<_> = self.components.iter().map(idct).collect();
        let (mut batch, mut strip) = (vec![Blocks::EMPTY], Vec::new());
        for top in (0..self.rows).step_by(STRIP_UNITS) {
            for (index, (component, idct)) in self.components.iter().zip(&idcts).enumerate() {
                let per_unit = component.blocks[1] / self.rows;
                let rows = top * per_unit..self.rows.min(top + STRIP_UNITS) * per_unit;
                let row_bytes = component.plane.size[0] as usize * component.size[1];
                strip.resize(rows.len() * row_bytes, 0);
                for (row, pixels) in rows.zip(strip.chunks_mut(row_bytes)) {
                    component.draw_row(row, idct, &mut batch[0], pixels);
                }
                out.plane_rows(index, &strip)?;
            }
        }
        Ok(())
    }

    fn read_scan(&mut self, coding: &Coding, scan: &Scan, input: &mut (impl BufRead + Seek)) -> Option<()> {
        let mut entropy = Entropy::new(input, coding.restart_interval);
        match (scan.band, &scan.parts[..]) {
            _ if scan.shift > 13 => return None,
            ([0, 0], _) => self.read_means(coding, scan, &mut entropy)?,
            // Of these blocks only the means are kept, so most of the file is skipped.
            ([(1..), _], &[(index, _)]) if self.components[index].nonzero.is_empty() => {}
            ([first @ (1..), last @ (..64)], &[(index, [_, table])]) if first <= last => {
                let band = Band::new(scan, coding.table(Class::ProgressiveAc, table)?);
                self.components[index].read_band(band, unpadded(coding, index), &mut entropy)?;
            }
            _ => return None,
        }
        entropy.finish().ok()?.then_some(())
    }

    fn read_means<R: BufRead + Seek>(&mut self, coding: &Coding, scan: &Scan, entropy: &mut Entropy<R>) -> Option<()> {
        let alone = scan.parts.len() == 1;
        let [across, down] = if alone { unpadded(coding, scan.parts[0].0) } else { coding.units() };
        // For each block of a unit: its component, where its mean is, and how that moves across and down.
        let mut places = Vec::new();
        let mut tables = [None, None, None];
        for &(index, [dc, _]) in &scan.parts {
            tables[index] = if scan.refines { None } else { Some(coding.table(Class::Dc, dc)?) };
            let Component { blocks, kept, quantiser, .. } = &mut self.components[index];
            quantiser.get_or_insert(coding.quantiser(index)?);
            let [width, height] = if alone { [1, 1] } else { coding.components[index].blocks };
            let (block, row) = (kept.places.len(), kept.places.len() * blocks[0]);
            let firsts = (0..height).flat_map(|y| (0..width).map(move |x| y * row + x * block));
            places.extend(firsts.map(|first| (index, first, [width * block, height * row])));
        }
        let codes: Vec<_> = places.iter().filter_map(|&(index, ..)| Some((index, tables[index].as_ref()?))).collect();
        let (mut predictions, mut read) = ([0; 4], Vec::new());
        let earlier_bits = if scan.refines { !0 } else { 0 };
        for y in 0..down {
            let mut left = 0;
            while left < across {
                let run = entropy.next_run(LANES.min(across - left)).ok()?;
                if run.restarted {
                    predictions = [0; 4];
                }
                read.resize(run.units * places.len(), 0);
                let end = dispatch!(Level::new(), _ => match scan.refines {
                    true => Some(read_bits(entropy.bits(), &mut read)),
                    false => read_values(entropy.bits(), &codes, &mut predictions, &mut read),
                });
                entropy.advance(end).ok()?;
                for (nth, &(index, first, step)) in places.iter().enumerate() {
                    let means = &mut self.components[index].values[first + left * step[0] + y * step[1]..];
                    for unit in 0..run.units {
                        let mean = &mut means[unit * step[0]];
                        *mean = *mean & earlier_bits | read[unit * places.len() + nth] << scan.shift;
                    }
                }
                left += run.units;
            }
        }
        Some(())
    }
}

/// Reads the means of some units, each of whose blocks has a component and a table. Gives the position after them.
#[inline(always)]
fn read_values(
    mut bits: Bits,
    codes: &[(usize, &Table)],
    predictions: &mut [i16; 4],
    out: &mut [i16],
) -> Option<usize> {
    for unit in out.chunks_exact_mut(codes.len()) {
        for (mean, &(index, table)) in unit.iter_mut().zip(codes) {
            *mean = predictions[index % 4].wrapping_add(value(bits.read(table)?.1) as i16);
            predictions[index % 4] = *mean;
        }
    }
    Some(bits.position())
}

/// The same for one more bit of each mean.
#[inline(always)]
fn read_bits(mut bits: Bits, out: &mut [i16]) -> usize {
    for group in out.chunks_mut(16) {
        let word = (bits.many(group.len() as u32) >> 48) as u16;
        group.iter_mut().enumerate().for_each(|(nth, bit)| *bit = (word & 0x8000 >> nth != 0).into());
    }
    bits.position()
}

/// A component that has a scan to itself is coded block by block, without the padding of whole units.
fn unpadded(coding: &Coding, component: usize) -> [usize; 2] {
    coding.extent(component).map(|side| side.ceil() as usize)
}

impl Component {
    fn new(coding: &Coding, index: usize, size: [usize; 2]) -> Self {
        let blocks = [0, 1].map(|axis| coding.units()[axis] * coding.components[index].blocks[axis]);
        let pixels = [blocks[0].next_multiple_of(LANES) * size[0], blocks[1] * size[1]];
        let extent = [0, 1].map(|axis| coding.extent(index)[axis] * size[axis] as f64);
        let (kept, count) = (Kept::new(size), blocks[0] * blocks[1]);
        Self {
            blocks,
            size,
            plane: Plane { size: pixels.map(|side| side as u32), extent },
            values: vec![0; count * kept.places.len()],
            nonzero: vec![0; if size == [1, 1] { 0 } else { count }],
            kept,
            quantiser: None,
        }
    }

    fn read_band<R: BufRead + Seek>(
        &mut self,
        mut band: Band,
        [across, down]: [usize; 2],
        entropy: &mut Entropy<R>,
    ) -> Option<()> {
        let count = self.kept.places.len();
        for y in 0..down {
            let mut left = 0;
            while left < across {
                let run = entropy.next_run(RUN_BLOCKS.min(across - left)).ok()?;
                if run.restarted {
                    band.restart();
                }
                let first = y * self.blocks[0] + left;
                let blocks =
                    self.values[first * count..].chunks_exact_mut(count).zip(&mut self.nonzero[first..][..run.units]);
                let blocks = blocks.map(|(values, nonzero)| Block { values, nonzero, kept: &self.kept });
                // No vectors are used, but the newer instruction sets count bits at once.
                let end = dispatch!(Level::new(), _ => band.read(entropy.bits(), blocks));
                entropy.advance(end).ok()?;
                left += run.units;
            }
        }
        Some(())
    }

    fn draw_row(&self, row: usize, idct: &Idct, batch: &mut Blocks, pixels: &mut [u8]) {
        let count = self.kept.places.len();
        let values = &self.values[row * self.blocks[0] * count..][..self.blocks[0] * count];
        if let (1, Some([step, ..])) = (count, self.quantiser) {
            let level = |mean: &i16| (((i32::from(*mean) * i32::from(step) + 4) >> 3) + 128).clamp(0, 255) as u8;
            return pixels.iter_mut().zip(values).for_each(|(pixel, mean)| *pixel = level(mean));
        }
        for (number, blocks) in values.chunks(LANES * count).enumerate() {
            for (lane, block) in blocks.chunks_exact(count).enumerate() {
                batch.dc[lane] = block[0].into();
                for (value, place) in block.iter().zip(&self.kept.places).skip(1) {
                    batch.ac[usize::from(*place) % 64][lane % LANES] = raw(*value);
                }
            }
            idct.apply(batch, &mut pixels[number * LANES * self.size[0]..], self.plane.size[0] as usize);
        }
    }
}
