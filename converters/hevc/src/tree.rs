//! Splits a coding tree block into coding units and reads their prediction modes (7.3.8.4 to 7.3.8.7).

use glovebox_protocol::Failure;

use super::bits::Bits;
use super::cabac::{CHROMA_MODE, Cabac, LIKELY_MODE, LOSSLESS, PARTITION, SPLIT_CODING};
use super::intra::{DC, HORIZONTAL, PLANAR, VERTICAL};
use super::slice::Decoder;
use super::sps::Pcm;

/// The chroma mode that points the same way as a luma mode where chroma is half as wide (table 8-3).
const NARROWED: [u8; 35] = [
    0, 1, 2, 2, 2, 2, 3, 5, 7, 8, 10, 12, 13, 15, 17, 18, 19, 20, 21, 22, 23, 23, 24, 24, 25, 25, 26, 27, 27, 28, 28,
    29, 29, 30, 31,
];

#[derive(Default)]
pub(super) struct CodingUnit {
    /// Whether its residual is neither transformed nor quantised.
    pub lossless: bool,
    /// Whether each quarter has its own mode.
    pub quartered: bool,
    /// The luma and the chroma mode of each quarter.
    pub modes: [[u8; 2]; 4],
}

/// The corner of one quarter of a block.
pub(super) fn quarter([x, y]: [usize; 2], size: u32, index: usize) -> [usize; 2] {
    [x + ((index % 2) << (size - 1)), y + ((index / 2) << (size - 1))]
}

impl Decoder<'_> {
    pub fn coding_tree(&mut self, at: [usize; 2], size: u32) -> Result<(), Failure> {
        let [width, height] = self.sps.size;
        if at[0] >= width || at[1] >= height {
            return Ok(());
        }
        let depth = self.sps.ctb - size;
        let overhangs = at[0] + (1 << size) > width || at[1] + (1 << size) > height;
        let split = size > self.sps.min_coding && (overhangs || self.split_flag(at, depth as u8));
        self.begin_groups(at, depth, split);
        if split {
            (0..4).try_for_each(|index| self.coding_tree(quarter(at, size, index), size - 1))
        } else {
            self.coding_unit(at, size)
        }
    }

    fn split_flag(&mut self, [x, y]: [usize; 2], depth: u8) -> bool {
        let [left, above] = self.decoded.beside([x, y]);
        let left = left && self.frame.cell(x - 1, y).depth > depth;
        let above = above && self.frame.cell(x, y - 1).depth > depth;
        self.bin(SPLIT_CODING + u8::from(left) + u8::from(above))
    }

    fn coding_unit(&mut self, at: [usize; 2], size: u32) -> Result<(), Failure> {
        self.unit.lossless = self.pps.lossless_blocks && self.bin(LOSSLESS);
        self.unit.quartered = size == self.sps.min_coding && !self.bin(PARTITION);
        let pcm = self.sps.pcm.as_ref();
        let pcm = pcm.filter(|pcm| !self.unit.quartered && pcm.sizes.contains(&size) && self.cabac.terminates());
        if let Some(pcm) = pcm {
            self.raw_samples(at, size, pcm)?;
        } else {
            self.luma_modes(at, size);
            self.chroma_modes();
            self.transform_tree(at, size)?;
        }
        let exact = self.unit.lossless || pcm.is_some_and(|pcm| pcm.unfiltered);
        let (qp, depth) = (self.quantiser.qp as i8, (self.sps.ctb - size) as u8);
        self.frame.update_cells(at, [1 << size; 2], |cell| (cell.qp, cell.depth, cell.exact) = (qp, depth, exact));
        Ok(())
    }

    fn raw_samples(&mut self, at: [usize; 2], size: u32, pcm: &Pcm) -> Result<(), Failure> {
        let mut r = Bits::new(self.cabac.rest()?);
        for (index, plane) in self.frame.planes.iter_mut().enumerate() {
            let ([across, down], bits) = (self.sps.shift(index), pcm.bits[index.min(1)]);
            for row in plane.samples.chunks_mut(plane.width).skip(at[1] >> down).take(1 << size >> down) {
                for sample in &mut row[at[0] >> across..][..1 << size >> across] {
                    *sample = (r.fixed(bits)? << (self.sps.bits - bits)) as i16;
                }
            }
        }
        self.cabac = Cabac::new(r.rest())?;
        self.note_mode(at, size, DC);
        self.note_block(at, size);
        Ok(())
    }

    fn luma_modes(&mut self, at: [usize; 2], size: u32) {
        let (parts, part_size) = if self.unit.quartered { (4, size - 1) } else { (1, size) };
        let likely: [bool; 4] = std::array::from_fn(|index| index < parts && self.bin(LIKELY_MODE));
        for (index, &likely) in likely[..parts].iter().enumerate() {
            let mut candidates = self.likely_modes(at, quarter(at, size, index));
            let mode = if likely {
                candidates[self.cabac.unary(2) as usize]
            } else {
                candidates.sort_unstable();
                candidates.iter().fold(self.cabac.bypass(5) as u8, |mode, &taken| mode + u8::from(mode >= taken))
            };
            self.note_mode(quarter(at, size, index), part_size, mode);
            self.unit.modes[index..].fill([mode; 2]);
        }
    }

    /// The three most probable modes of the part at `[x, y]` in the coding unit at `unit` (8.4.2).
    fn likely_modes(&self, unit: [usize; 2], [x, y]: [usize; 2]) -> [u8; 3] {
        let left = if x > unit[0] || self.decoded.beside(unit)[0] { self.modes[1][y / 4 % 16] } else { DC };
        let above = if y % (1 << self.sps.ctb) > 0 { self.modes[0][x / 4 % 16] } else { DC };
        let unused = |mode| mode != left && mode != above;
        match left {
            _ if left != above => {
                [left, above, [PLANAR, DC].into_iter().find(|&mode| unused(mode)).unwrap_or(VERTICAL)]
            }
            PLANAR | DC => [PLANAR, DC, VERTICAL],
            _ => [left, 2 + (left + 29) % 32, 2 + (left - 1) % 32],
        }
    }

    fn note_mode(&mut self, at: [usize; 2], size: u32, mode: u8) {
        for (line, start) in self.modes.iter_mut().zip(at) {
            let (first, count) = ((start / 4 % 16) as u8, 1 << (size - 2));
            for (index, slot) in (0u8..16).zip(line) {
                *slot = if index.wrapping_sub(first) < count { mode } else { *slot };
            }
        }
    }

    /// 8.4.3.
    fn chroma_modes(&mut self) {
        let Some(shift) = self.sps.chroma else { return };
        for index in 0..if self.unit.quartered && shift == [0, 0] { 4 } else { 1 } {
            let luma = self.unit.modes[index][0];
            let mode = match self
                .bin(CHROMA_MODE)
                .then(|| [PLANAR, VERTICAL, HORIZONTAL, DC][self.cabac.bypass(2) as usize])
            {
                Some(mode) if mode == luma => 34,
                chosen => chosen.unwrap_or(luma),
            };
            let mode = if shift == [1, 0] { NARROWED[usize::from(mode)] } else { mode };
            self.unit.modes[index..].iter_mut().for_each(|modes| modes[1] = mode);
        }
    }
}
