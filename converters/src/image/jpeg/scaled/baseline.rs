//! Decodes the single scan of a baseline JPEG, a strip at a time.

use std::io::{BufRead, Seek};
use std::rc::Rc;

use fearless_simd::{Level, dispatch};
use glovebox_common::picture::Picture;
use glovebox_common::simd::LANES;
use glovebox_pipeline::{Pipeline, Plane};
use glovebox_protocol::Failure;

use super::coding::{Coding, Scan};
use super::entropy::Entropy;
use super::huffman::{Bits, Class, PairTable, Table, value};
use super::idct::{Blocks, Idct};

/// Rows of coding units in a strip, which makes its rows a multiple of the resizer's batch.
const STRIP_UNITS: usize = 4;

pub(super) struct Baseline {
    components: Vec<Component>,
    /// The coding units that cover the picture.
    units: [usize; 2],
    /// For each block of a batch, in the file's order: its component, and its place in that one's batch.
    order: Vec<(usize, usize)>,
}

struct Component {
    /// Its blocks in a coding unit, across and down.
    per_unit: [usize; 2],
    dc: Table,
    ac: Rc<PairTable>,
    prediction: i32,
    /// The blocks of sixteen coding units, row by row.
    batch: Vec<Blocks>,
    idct: Idct,
    plane: Plane,
    strip: Vec<u8>,
}

impl Baseline {
    /// `sizes` are the pixels that a block of each component becomes.
    pub fn new(coding: &Coding, scan: &Scan, sizes: &[[usize; 2]]) -> Option<Self> {
        let units = coding.units();
        let mut ac_tables: [Option<Rc<PairTable>>; 4] = Default::default();
        let component = |&(index, [dc, ac]): &(usize, [usize; 2])| {
            let (per_unit, size) = (coding.components[index].blocks, sizes[index]);
            let (width, unit_rows) = (units[0].next_multiple_of(LANES) * per_unit[0] * size[0], per_unit[1] * size[1]);
            let extent = [0, 1].map(|axis| coding.extent(index)[axis] * size[axis] as f64);
            // The colour planes share a table, as a rule, and it had better be in the cache only once.
            let shared = ac_tables.get_mut(ac)?;
            if shared.is_none() {
                *shared = Some(Rc::new(PairTable::new(coding.table(Class::Ac, ac)?)));
            }
            Some(Component {
                per_unit,
                dc: coding.table(Class::Dc, dc)?,
                ac: shared.clone()?,
                prediction: 0,
                batch: vec![Blocks::EMPTY; per_unit[0] * per_unit[1]],
                idct: Idct::new(size, coding.quantiser(index)?),
                plane: Plane { size: [width as u32, (units[1] * unit_rows) as u32], extent },
                strip: vec![0; width * unit_rows * STRIP_UNITS],
            })
        };
        let components: Vec<_> = scan.parts.iter().map(component).collect::<Option<_>>()?;
        let mut order = Vec::new();
        for unit in 0..LANES {
            for (index, Component { per_unit: [across, down], .. }) in components.iter().enumerate() {
                let place = |block| (block / across * LANES + unit) * across + block % across;
                order.extend((0..across * down).map(|block| (index, place(block))));
            }
        }
        (components.len() == coding.components.len()).then_some(Self { components, units, order })
    }

    pub fn decode<R: BufRead + Seek>(
        mut self,
        entropy: &mut Entropy<R>,
        picture: Picture,
        out: &mut Pipeline,
    ) -> Result<(), Failure> {
        out.begin_planes(picture, &self.components.iter().map(|component| component.plane).collect::<Vec<_>>())?;
        for top in (0..self.units[1]).step_by(STRIP_UNITS) {
            let rows = STRIP_UNITS.min(self.units[1] - top);
            for row in 0..rows {
                for left in (0..self.units[0]).step_by(LANES) {
                    self.read_batch(entropy, LANES.min(self.units[0] - left))?;
                    self.components.iter_mut().for_each(|component| component.draw_batch(left, row));
                }
            }
            for (index, Component { strip, .. }) in self.components.iter().enumerate() {
                out.plane_rows(index, &strip[..strip.len() / STRIP_UNITS * rows])?;
            }
        }
        Ok(())
    }

    /// Reads the scan to its end and draws nothing, to learn whether it is whole.
    pub fn check<R: BufRead + Seek>(mut self, entropy: &mut Entropy<R>) -> Result<(), Failure> {
        let count = self.units[0] * self.units[1];
        (0..count).step_by(LANES).try_for_each(|first| self.read_batch(entropy, LANES.min(count - first)))
    }

    fn read_batch<R: BufRead + Seek>(&mut self, entropy: &mut Entropy<R>, units: usize) -> Result<(), Failure> {
        let mut done = 0;
        while done < units {
            let run = entropy.next_run(units - done)?;
            if run.restarted {
                self.components.iter_mut().for_each(|component| component.prediction = 0);
            }
            // No vectors are used, but the newer instruction sets come with quicker shifts.
            let end = dispatch!(Level::new(), _ => self.read_units(entropy.bits(), done, run.units));
            entropy.advance(end)?;
            done += run.units;
        }
        Ok(())
    }

    /// Reads `count` units into the batch, from unit `first`, and gives the position after them.
    #[inline(always)]
    fn read_units(&mut self, mut bits: Bits, first: usize, count: usize) -> Option<usize> {
        let per_unit = self.order.len() / LANES;
        for (component, at) in &self.order[first * per_unit..][..count * per_unit] {
            self.components.get_mut(*component)?.read_block(&mut bits, *at)?;
        }
        Some(bits.position())
    }
}

impl Component {
    #[inline(always)]
    fn read_block(&mut self, bits: &mut Bits, at: usize) -> Option<()> {
        let (blocks, lane) = (self.batch.get_mut(at / LANES)?, at % LANES);
        self.prediction = self.prediction.wrapping_add(value(bits.read(&self.dc)?.1));
        blocks.dc[lane] = self.prediction;
        bits.read_ac(&self.ac, |place, raw| blocks.ac[place][lane] = raw)
    }

    /// Draws the batch, whose first unit is at `left` in `row` of the strip.
    fn draw_batch(&mut self, left: usize, row: usize) {
        let ([across, down], [width, height]) = (self.per_unit, self.idct.size);
        let stride = self.plane.size[0] as usize;
        for (y, blocks) in (row * down..).zip(self.batch.chunks_mut(across)) {
            for (x, blocks) in (left * across..).step_by(LANES).zip(blocks) {
                self.idct.apply(blocks, &mut self.strip[y * height * stride + x * width..], stride);
            }
        }
    }
}
