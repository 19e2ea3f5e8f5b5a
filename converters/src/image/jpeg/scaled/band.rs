//! One scan of a progressive JPEG's detail: a band of coefficients of one component (ITU-T T.81, annex G).
//!
//! A refining scan has a bit for each coefficient that is not zero. Those of a block are a word's bits here, so
//! that the many which are not kept can be passed over at once.

use super::coding::Scan;
use super::huffman::{Bits, END_OF_BLOCK, Raw, Table, value};
use super::idct::ZIGZAG;

/// The coefficients of a block that are kept.
pub(super) struct Kept {
    /// Their places in the file's order, ascending.
    pub places: Vec<u8>,
    /// A bit for each of those places.
    mask: u64,
}

impl Kept {
    /// For a block that becomes `width` by `height` pixels.
    pub fn new([width, height]: [usize; 2]) -> Self {
        let mut places: Vec<_> = ZIGZAG[..height].iter().flat_map(|row| &row[..width]).copied().collect();
        places.sort_unstable();
        Self { mask: places.iter().map(|place| 1 << place).sum(), places }
    }
}

pub(super) struct Block<'a> {
    pub values: &'a mut [i16],
    pub nonzero: &'a mut u64,
    pub kept: &'a Kept,
}

impl Block<'_> {
    /// The coefficient whose place is the one bit of `place`, which is kept.
    #[inline(always)]
    fn value(&mut self, place: u64) -> Option<&mut i16> {
        self.values.get_mut((self.kept.mask & (place - 1)).count_ones() as usize)
    }

    #[inline(always)]
    fn put(&mut self, place: u64, value: i32) {
        *self.nonzero |= place;
        if self.kept.mask & place != 0
            && let Some(kept) = self.value(place)
        {
            *kept = value as i16;
        }
    }

    /// Reads a further bit of each coefficient among `places` that is not zero.
    #[inline(always)]
    fn refine(&mut self, places: u64, shift: u8, bits: &mut Bits) {
        let refined = *self.nonzero & places;
        let read = bits.many(refined.count_ones());
        let mut wanted = if read == 0 { 0 } else { refined & self.kept.mask };
        while wanted != 0 {
            let place = wanted & wanted.wrapping_neg();
            wanted ^= place;
            let bit = ((read << (refined & (place - 1)).count_ones()) >> 63) as i16;
            if let Some(value) = self.value(place) {
                *value = value.wrapping_add(value.signum() * (bit << shift));
            }
        }
    }
}

pub(super) struct Band {
    table: Table,
    first: usize,
    last: usize,
    refines: bool,
    shift: u8,
    /// How many more blocks have no new coefficient.
    ended: u32,
}

impl Band {
    pub fn new(scan: &Scan, table: Table) -> Self {
        let [first, last] = scan.band.map(usize::from);
        Self { table, first, last, refines: scan.refines, shift: scan.shift, ended: 0 }
    }

    pub fn restart(&mut self) {
        self.ended = 0;
    }

    /// Reads `blocks`, and gives the position after them.
    #[inline(always)]
    pub fn read<'a>(&mut self, mut bits: Bits, blocks: impl Iterator<Item = Block<'a>>) -> Option<usize> {
        for block in blocks {
            if self.refines { self.read_further(&mut bits, block) } else { self.read_first(&mut bits, block) }?;
        }
        Some(bits.position())
    }

    #[inline(always)]
    fn read_first(&mut self, bits: &mut Bits, mut block: Block) -> Option<()> {
        let mut place = self.first - 1;
        while self.ended == 0 && place < self.last {
            let (step, raw @ [_, mask]) = bits.read(&self.table)?;
            place += step;
            if step == usize::from(END_OF_BLOCK) {
                self.ended = blocks_ended(raw);
            } else if mask != 0 {
                block.put(1_u64.checked_shl(place as u32)?, value(raw) << self.shift);
            }
        }
        self.ended = self.ended.saturating_sub(1);
        Some(())
    }

    #[inline(always)]
    fn read_further(&mut self, bits: &mut Bits, mut block: Block) -> Option<()> {
        // The places of the band that are still to come.
        let mut ahead = u64::MAX << self.first & u64::MAX >> (63 - self.last);
        while self.ended == 0 && ahead != 0 {
            let (step, raw @ [_, mask]) = bits.read(&self.table)?;
            if step == usize::from(END_OF_BLOCK) {
                self.ended = blocks_ended(raw);
                break;
            }
            // A step counts only the coefficients that are still zero.
            let zeros = (1..step).fold(ahead & !*block.nonzero, |zeros, _| zeros & zeros.wrapping_sub(1));
            let place = zeros & zeros.wrapping_neg();
            let passed = place.wrapping_sub(1);
            block.refine(ahead & passed, self.shift, bits);
            ahead &= !(passed | place);
            match mask {
                0 => {}
                1 if place != 0 => block.put(place, value(raw) << self.shift),
                _ => return None,
            }
        }
        block.refine(ahead, self.shift, bits);
        self.ended = self.ended.saturating_sub(1);
        Some(())
    }
}

/// How many blocks an end-of-block symbol ends, with its own.
#[inline(always)]
fn blocks_ended([bits, mask]: Raw) -> u32 {
    u32::from(mask) + 1 + u32::from(bits & mask)
}
