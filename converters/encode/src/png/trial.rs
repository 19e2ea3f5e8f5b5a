//! Decides which strips go to zlib-rs, by packing a few of them both ways.

use std::io;

use flate2::Compression;

use super::filter::Costs;

/// Below this effort, the quick packer takes every strip.
const LEAST_EFFORT: u8 = 3;
/// A trial speaks for so many strips like its own.
const STRIPS_A_TRIAL: usize = 6;
/// So many times longer if the quick packer wins by one part in `CLEAR_LEAD`.
const CLEAR_STRETCH: usize = 4;
const CLEAR_LEAD: usize = 20;
/// zlib-rs is slow, so it must save more than one part in so many.
const WORTH: usize = 40;
/// A gain of so few bytes says nothing about the rest of the picture.
const TRIFLE: usize = 64;

/// zlib-rs's level for an effort.
pub(super) fn level(effort: u8) -> Compression {
    Compression::new([1, 2, 4, 6, 7, 7, 8, 8, 8, 9][usize::from(effort.min(9))])
}

/// The level of a trial. Above 6, zlib-rs searches twice as long, which would seldom change the verdict.
pub(super) fn cheaper(level: Compression) -> Compression {
    Compression::new(level.level().min(6))
}

/// How much of a strip is tried. Of a busy one, which takes longest, a part says enough.
pub(super) fn bytes(costs: Costs, strip_bytes: usize) -> usize {
    /// The cost of what packs to about 5 KB.
    const ENOUGH: usize = 800;
    (strip_bytes * ENOUGH / costs.flat.min(costs.predicted).max(ENOUGH)).max(strip_bytes.div_ceil(8))
}

pub(super) struct Trials {
    pub level: Compression,
    are_held: bool,
    /// The latest for strips that are predicted, and for those that are flat.
    verdicts: [Option<Verdict>; 2],
    /// Whether zlib-rs has won a trial. From then on, the quick packer gets no favours.
    is_contested: bool,
    /// The latest answer.
    is_general: bool,
}

struct Verdict {
    is_general: bool,
    /// The cost of the strip that was tried, and of those that it still speaks for.
    cost: usize,
    left: usize,
}

impl Trials {
    pub fn new(effort: u8) -> Self {
        Self {
            level: level(effort),
            are_held: effort >= LEAST_EFFORT,
            verdicts: [None, None],
            is_contested: false,
            is_general: false,
        }
    }

    /// `sizes` packs the strip with the quick packer, and unfiltered with zlib-rs.
    pub fn is_general_better(
        &mut self,
        costs: Costs,
        sizes: impl FnOnce() -> io::Result<[usize; 2]>,
    ) -> io::Result<bool> {
        let cost = costs.flat + 1;
        self.is_general = match &mut self.verdicts[usize::from(costs.is_flat())] {
            _ if !self.are_held => false,
            // A change of packer costs more than a blank strip can save.
            Some(_) if costs.flat == 0 => self.is_general,
            Some(verdict) if cost <= 3 * verdict.cost && verdict.left > 0 => {
                verdict.left = verdict.left.saturating_sub(cost);
                verdict.is_general
            }
            verdict => {
                let [own, general] = sizes()?;
                self.is_contested |= own > general + general / WORTH + TRIFLE;
                let has_clear_lead = !self.is_contested && own < general - general / CLEAR_LEAD;
                let left = cost * STRIPS_A_TRIAL * if has_clear_lead { CLEAR_STRETCH } else { 1 };
                let head_start = if self.is_contested { 0 } else { general / WORTH };
                verdict.insert(Verdict { is_general: own > general + head_start, cost, left }).is_general
            }
        };
        Ok(self.is_general)
    }
}
