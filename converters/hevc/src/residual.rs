//! Reads the coefficients of one transform block, and scales them (7.3.8.11 and 8.6.4.2).
//!
//! Most of a photo's time goes here. Coefficients come in groups of 4 by 4, from the last to the first.

use fearless_simd::{Level, dispatch};

use super::cabac::{AHEAD, CODED_GROUP, Cabac, Contexts, LAST_X, LAST_Y, OVER_ONE, OVER_TWO, SIGNIFICANT};
use super::pps::Weights;
use super::scan::{Order, SCANS, scan};
use super::transform::Coefficients;

/// The pattern of a block that is a single group.
const LONE: usize = 4;

/// The context of each step's significance (9.3.4.2.5), by order and by pattern: 1 if the group to
/// the right is coded, plus 2 if the one below is, or `LONE`.
static SIGNIFICANCE: [[[u8; 16]; 5]; 3] = {
    let mut table = [[[0; 16]; 5]; 3];
    let mut index = 0;
    while index < 3 * 16 {
        let (order, step) = (index / 16, index % 16);
        let [x, y] = SCANS[order][2].place(step);
        table[order][0][step] = [2, 1, 1, 0, 0, 0, 0][x + y];
        table[order][1][step] = [2, 1, 0, 0][y];
        table[order][2][step] = [2, 1, 0, 0][x];
        table[order][3][step] = 2;
        table[order][LONE][step] = [[0, 1, 4, 5], [2, 3, 4, 5], [6, 6, 8, 8], [7, 7, 8, 8]][y][x];
        index += 1;
    }
    table
};

/// How a coded level becomes a coefficient.
pub(super) struct Step<'a> {
    scale: i64,
    weights: &'a Weights,
    shift: u32,
}

impl<'a> Step<'a> {
    /// The flat weight is 16, which the shift takes away again.
    pub const EXACT: Self = Self { scale: 1, weights: &Weights::FLAT, shift: 4 };

    pub fn new(qp: u32, weights: &'a Weights, shift: u32) -> Self {
        Self { scale: [40, 45, 51, 57, 64, 72][qp as usize % 6] << (qp / 6), weights, shift }
    }

    #[inline(always)]
    fn apply(&self, level: i32, x: usize, y: usize, size: u32) -> i16 {
        let shared = size.saturating_sub(3);
        let weight = if x | y == 0 { self.weights.dc } else { self.weights.grid[(y >> shared) % 8][(x >> shared) % 8] };
        let scaled = (i64::from(level) * i64::from(weight) * self.scale + (1 << (self.shift - 1))) >> self.shift;
        scaled.clamp(i16::MIN.into(), i16::MAX.into()) as i16
    }
}

pub(super) struct Residual<'a> {
    pub size: u32,
    pub luma: bool,
    pub order: Order,
    pub sign_hiding: bool,
    pub step: Step<'a>,
}

/// The coefficients of a group that are not zero, last first.
struct Group {
    /// Its column and row among the block's groups.
    place: [usize; 2],
    steps: [u8; 16],
    count: usize,
}

/// What the flags of a group say of its levels. Bit `n` is for its `n`th coefficient.
struct Flags {
    over_one: u32,
    over_two: u32,
    /// Those whose level may be higher than the flags can say.
    open: u32,
}

impl Residual<'_> {
    pub fn read(&self, cabac: &mut Cabac, contexts: &mut Contexts, out: &mut Coefficients) {
        // No vectors are used, but the newer instruction sets come with quicker shifts and bit counts.
        dispatch!(Level::new(), _ => self.read_groups(cabac, contexts, out));
    }

    #[inline(always)]
    fn read_groups(&self, shared: &mut Cabac, contexts: &mut Contexts, out: &mut Coefficients) {
        // A copy can stay in registers.
        let cabac = &mut { *shared };
        let (groups, within) = (scan(self.order, self.size - 2), scan(self.order, 2));
        let [x, y] = self.last_place(cabac, contexts);
        let last = groups.step(x / 4, y / 4);
        let (mut coded, mut was_high) = ([0u32; 9], false);
        for index in (0..=last).rev() {
            let mut group = Group { place: groups.place(index), steps: [0; 16], count: 0 };
            let [column, row] = group.place;
            let pattern = (coded[row] >> (column + 1) & 1 | (coded[row + 1] >> column & 1) << 1) as usize;
            let flagged = index > 0 && index < last;
            if flagged && !cabac.bin(contexts, CODED_GROUP + u8::from(pattern > 0) + self.for_chroma(2)) {
                continue;
            }
            coded[row] |= 1 << column;
            let mut end = 16;
            if index == last {
                end = within.step(x % 4, y % 4);
                (group.steps[0], group.count) = (end as u8, 1);
            }
            self.significance(cabac, contexts, &mut group, pattern, end, flagged);
            if group.count > 0 {
                let set = 2 * u8::from(index > 0 && self.luma) + u8::from(was_high) + self.for_chroma(4);
                let flags = level_flags(cabac, contexts, group.count, set);
                was_high = flags.over_one != 0;
                self.levels(cabac, &group, flags, out);
            }
        }
        *shared = *cabac;
    }

    fn for_chroma(&self, offset: u8) -> u8 {
        if self.luma { 0 } else { offset }
    }

    /// The column and row of the last coefficient.
    #[inline(always)]
    fn last_place(&self, cabac: &mut Cabac, contexts: &mut Contexts) -> [usize; 2] {
        let size = self.size as u8;
        let (offset, shift) =
            if self.luma { (3 * (size - 2) + (size - 1) / 4, (size + 1) / 4) } else { (15, size - 2) };
        let mut place = [0; 2];
        for (prefix, first) in place.iter_mut().zip([LAST_X, LAST_Y]) {
            while *prefix < 2 * size - 1 && cabac.bin(contexts, first + offset + (*prefix >> shift)) {
                *prefix += 1;
            }
        }
        for prefix in place.iter_mut().filter(|prefix| **prefix > 3) {
            let bits = *prefix / 2 - 1;
            *prefix = ((2 + *prefix % 2) << bits) + cabac.bypass(bits.into()) as u8;
        }
        let [x, y] = place.map(usize::from);
        if self.order == Order::Vertical { [y, x] } else { [x, y] }
    }

    /// Adds the steps below `end` that have a coefficient. A `flagged` group has at least one.
    #[inline(always)]
    fn significance(
        &self,
        cabac: &mut Cabac,
        contexts: &mut Contexts,
        group: &mut Group,
        pattern: usize,
        end: usize,
        flagged: bool,
    ) {
        let (first, plane) = (group.place == [0, 0], SIGNIFICANT + self.for_chroma(27));
        let by_size = match (self.size, self.luma) {
            (2, _) => 0,
            (3, true) if self.order != Order::Diagonal => 15,
            (3, _) => 9,
            (_, true) => 21,
            (_, false) => 12,
        };
        let base = plane + by_size + if self.luma && !first { 3 } else { 0 };
        let table = &SIGNIFICANCE[self.order as usize][if self.size == 2 { LONE } else { pattern }];
        for step in (1..end.min(16)).rev() {
            group.steps[group.count % 16] = step as u8;
            group.count += usize::from(cabac.bin(contexts, base + table[step]));
        }
        if end > 0 {
            group.steps[group.count % 16] = 0;
            let implied = flagged && group.count == 0;
            group.count += usize::from(implied || cabac.bin(contexts, if first { plane } else { base + table[0] }));
        }
    }

    #[inline(always)]
    fn levels(&self, cabac: &mut Cabac, group: &Group, mut flags: Flags, out: &mut Coefficients) {
        let steps = &group.steps[..group.count];
        // The sign of the first coefficient can hide in the parity of the sum of the levels.
        let hidden = self.sign_hiding && steps[0] - steps[steps.len() - 1] > 3;
        let mut signs = cabac.bypass(steps.len() as u32 - u32::from(hidden)) << u32::from(hidden);
        let (mut rests, mut rice) = ([0; 16], 0);
        let base = |index| 1 + (flags.over_one >> index & 1) + (flags.over_two >> index & 1);
        let mut sum = steps.len() as u32 ^ flags.over_one.count_ones() ^ u32::from(flags.over_two != 0);
        while flags.open != 0 {
            let index = flags.open.trailing_zeros() as usize % 16;
            flags.open &= flags.open - 1;
            rests[index] = remainder(cabac, rice);
            sum ^= rests[index];
            rice = (rice + u32::from(base(index) + rests[index] > 3 << rice)).min(4);
        }
        signs |= sum & u32::from(hidden);
        let within = scan(self.order, 2);
        let [left, top] = group.place.map(|at| at * 4);
        for (index, &step) in steps.iter().enumerate().rev() {
            let ([x, y], level) = (within.place(step.into()), (base(index) + rests[index]) as i32);
            let level = level * (1 - 2 * (signs & 1) as i32);
            signs >>= 1;
            out.set(left + x, top + y, self.size, self.step.apply(level, left + x, top + y, self.size));
        }
        out.extend_to([left + 4, top + 4]);
    }
}

/// Up to eight coefficients say whether they are over one, and the first that is says whether it is over two.
#[inline(always)]
fn level_flags(cabac: &mut Cabac, contexts: &mut Contexts, count: usize, set: u8) -> Flags {
    let mut over_one = 0;
    for index in 0..count.min(8) as u8 {
        let context = if over_one == 0 { (index + 1).min(3) } else { 0 };
        over_one |= u32::from(cabac.bin(contexts, OVER_ONE + 4 * set + context)) << index;
    }
    let first = over_one & over_one.wrapping_neg();
    let over_two = if first != 0 { first * u32::from(cabac.bin(contexts, OVER_TWO + set)) } else { 0 };
    Flags { over_one, over_two, open: over_one ^ first | over_two | ((1 << count) - 1) & !0xff }
}

/// What a level has beyond its flags: a Rice code that goes on as an Exp-Golomb code (9.3.3.11).
#[inline(always)]
fn remainder(cabac: &mut Cabac, rice: u32) -> u32 {
    let split = |ones: u32| {
        let long = ones.saturating_sub(3);
        (((1 << long) - 1 + ones.min(3)) << rice, long + rice)
    };
    let peeked = cabac.peek();
    let ones = (peeked << (32 - AHEAD)).leading_ones();
    let (base, bits) = split(ones);
    if ones + 1 + bits <= AHEAD {
        return base + (cabac.accept(peeked, ones + 1 + bits) & ((1 << bits) - 1));
    }
    // No level of 16 bits needs a longer prefix.
    let (base, bits) = split(cabac.unary(19 - rice));
    base + cabac.bypass(bits)
}
