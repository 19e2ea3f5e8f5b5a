//! The arithmetic decoder (9.3) and its contexts.
//!
//! No call here fails. Past the end of its data it reads zeros, and the caller asks after each
//! coding tree block whether that has happened.

use std::hint::select_unpredictable;

use glovebox_protocol::Failure;

use super::damaged;

// The first context of each syntax element, in the order of `INITIAL`.
pub(super) const SAO_MERGE: u8 = 0;
pub(super) const SAO_TYPE: u8 = SAO_MERGE + 1;
pub(super) const SPLIT_CODING: u8 = SAO_TYPE + 1;
pub(super) const LOSSLESS: u8 = SPLIT_CODING + 3;
pub(super) const PARTITION: u8 = LOSSLESS + 1;
pub(super) const LIKELY_MODE: u8 = PARTITION + 1;
pub(super) const CHROMA_MODE: u8 = LIKELY_MODE + 1;
pub(super) const SPLIT_TRANSFORM: u8 = CHROMA_MODE + 1;
pub(super) const CODED_LUMA: u8 = SPLIT_TRANSFORM + 3;
pub(super) const CODED_CHROMA: u8 = CODED_LUMA + 2;
pub(super) const QP_DELTA: u8 = CODED_CHROMA + 5;
pub(super) const CHROMA_OFFSET: u8 = QP_DELTA + 2;
pub(super) const TRANSFORM_SKIP: u8 = CHROMA_OFFSET + 2;
pub(super) const LAST_X: u8 = TRANSFORM_SKIP + 2;
pub(super) const LAST_Y: u8 = LAST_X + 18;
pub(super) const CODED_GROUP: u8 = LAST_Y + 18;
pub(super) const SIGNIFICANT: u8 = CODED_GROUP + 4;
pub(super) const OVER_ONE: u8 = SIGNIFICANT + 42;
pub(super) const OVER_TWO: u8 = OVER_ONE + 24;

/// Tables 9-5 to 9-37, for intra slices.
#[rustfmt::skip]
const INITIAL: [u8; OVER_TWO as usize + 6] = [
    153, 200, 139, 141, 157, 154, 184, 184, 63, 153, 138, 138, 111, 141, 94, 138, 182, 154, 154,
    154, 154, 154, 154, 139, 139,
    110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
    110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
    91, 171, 134, 141,
    111, 111, 125, 110, 110, 94, 124, 108, 124, 107, 125, 141, 179, 153, 125, 107, 125, 141, 179, 153, 125,
    107, 125, 141, 179, 153, 125, 140, 139, 182, 182, 152, 136, 152, 136, 153, 136, 139, 111, 136, 139, 111,
    140, 92, 137, 138, 140, 152, 138, 139, 153, 74, 149, 92, 139, 107, 122, 152, 140, 179, 166, 182, 140, 227, 122, 197,
    138, 153, 136, 167, 152, 152,
];

/// The range of the less probable symbol, by state and by the quarter that the whole range is in.
#[rustfmt::skip]
const LESS_PROBABLE: [[u8; 4]; 63] = [
    [128, 176, 208, 240], [128, 167, 197, 227], [128, 158, 187, 216], [123, 150, 178, 205], [116, 142, 169, 195],
    [111, 135, 160, 185], [105, 128, 152, 175], [100, 122, 144, 166], [95, 116, 137, 158], [90, 110, 130, 150],
    [85, 104, 123, 142], [81, 99, 117, 135], [77, 94, 111, 128], [73, 89, 105, 122], [69, 85, 100, 116],
    [66, 80, 95, 110], [62, 76, 90, 104], [59, 72, 86, 99], [56, 69, 81, 94], [53, 65, 77, 89], [51, 62, 73, 85],
    [48, 59, 69, 80], [46, 56, 66, 76], [43, 53, 63, 72], [41, 50, 59, 69], [39, 48, 56, 65], [37, 45, 54, 62],
    [35, 43, 51, 59], [33, 41, 48, 56], [32, 39, 46, 53], [30, 37, 43, 50], [29, 35, 41, 48], [27, 33, 39, 45],
    [26, 31, 37, 43], [24, 30, 35, 41], [23, 28, 33, 39], [22, 27, 32, 37], [21, 26, 30, 35], [20, 24, 29, 33],
    [19, 23, 27, 31], [18, 22, 26, 30], [17, 21, 25, 28], [16, 20, 23, 27], [15, 19, 22, 25], [14, 18, 21, 24],
    [14, 17, 20, 23], [13, 16, 19, 22], [12, 15, 18, 21], [12, 14, 17, 20], [11, 14, 16, 19], [11, 13, 15, 18],
    [10, 12, 15, 17], [10, 12, 14, 16], [9, 11, 13, 15], [9, 11, 12, 14], [8, 10, 12, 14], [8, 9, 11, 13],
    [7, 9, 11, 12], [7, 9, 10, 12], [7, 8, 10, 11], [6, 8, 9, 11], [6, 7, 9, 10], [6, 7, 8, 9],
];

/// The state after a less probable symbol.
const AFTER_SURPRISE: [u8; 63] = [
    0, 0, 1, 2, 2, 4, 4, 5, 6, 7, 8, 9, 9, 11, 11, 12, 13, 13, 15, 15, 16, 16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24,
    24, 25, 26, 26, 27, 27, 28, 29, 29, 30, 30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37,
    38, 38,
];

/// All that a decision needs to know of a context, so that it takes one load.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct State {
    /// A row of `LESS_PROBABLE`, the first in the low byte.
    ranges: u32,
    /// The index in `STATES` after the probable symbol and after the other.
    next: [u8; 2],
    probable: bool,
}

/// By twice the standard's state, plus the more probable symbol.
static STATES: [State; 256] = {
    let mut states = [State { ranges: 0, next: [0; 2], probable: false }; 256];
    let mut index = 0;
    while index < 126 {
        let (state, symbol) = (index / 2, index as u8 % 2);
        let expected = if state < 62 { index + 2 } else { index } as u8;
        let surprised = 2 * AFTER_SURPRISE[state] + if state == 0 { 1 - symbol } else { symbol };
        let ranges = u32::from_le_bytes(LESS_PROBABLE[state]);
        states[index] = State { ranges, next: [expected, surprised], probable: symbol == 1 };
        index += 1;
    }
    states
};

/// Each context's state. There is room for any `u8`, which saves checking an index.
#[derive(Clone)]
pub(super) struct Contexts([State; 256]);

impl Contexts {
    /// 9.3.2.2.
    pub fn new(qp: i32) -> Self {
        let mut contexts = Self([STATES[0]; 256]);
        for (state, initial) in contexts.0.iter_mut().zip(INITIAL.map(i32::from)) {
            let (slope, offset) = ((initial >> 4) * 5 - 45, (initial & 15) * 8 - 16);
            let level = (((slope * qp.clamp(0, 51)) >> 4) + offset).clamp(1, 126) as usize;
            *state = STATES[if level < 64 { 2 * (63 - level) } else { 2 * (level - 64) + 1 }];
        }
        contexts
    }
}

/// The most bins that one call takes, and so the fewest bits that are kept in hand.
pub(super) const AHEAD: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Cabac<'a> {
    data: &'a [u8],
    /// Bytes fetched, which can be more than there are.
    fetched: usize,
    range: u32,
    /// The standard's offset, followed by `spare` bits that have been fetched ahead.
    value: u64,
    spare: u32,
}

impl<'a> Cabac<'a> {
    pub fn new(data: &'a [u8]) -> Result<Self, Failure> {
        let mut cabac = Self { data, fetched: 0, range: 510, value: 0, spare: 0 };
        cabac.spend(0);
        cabac.spare -= 9;
        if cabac.value >> cabac.spare >= 510 { Err(damaged("its coded data has no valid start")) } else { Ok(cabac) }
    }

    /// All from the next byte boundary, unless more has been read than there is.
    pub fn rest(&self) -> Result<&'a [u8], Failure> {
        self.data.get(self.fetched - self.spare as usize / 8..).ok_or_else(|| damaged("it is cut short"))
    }

    #[inline(always)]
    fn spend(&mut self, bits: u32) {
        self.spare -= bits;
        if self.spare < AHEAD {
            let rest = self.data.get(self.fetched..).unwrap_or_default();
            let word = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
            self.value = self.value << 32 | u64::from(u32::from_be_bytes(word));
            self.fetched += 4;
            self.spare += 32;
        }
    }

    /// A bin with a context. It takes no branch on the outcome, which no processor could predict.
    #[inline(always)]
    pub fn bin(&mut self, contexts: &mut Contexts, context: u8) -> bool {
        let state = &mut contexts.0[usize::from(context)];
        let State { ranges, next, probable } = *state;
        let narrow = ranges >> (self.range >> 3 & 24) & 255;
        let wide = self.range - narrow;
        let bound = u64::from(wide) << self.spare;
        let surprise = self.value >= bound;
        *state = STATES[usize::from(select_unpredictable(surprise, next[1], next[0]))];
        self.value = select_unpredictable(surprise, self.value.wrapping_sub(bound), self.value);
        let shift = select_unpredictable(surprise, (narrow | 1).leading_zeros() - 23, wide >> 8 ^ 1);
        self.range = select_unpredictable(surprise, narrow, wide) << shift;
        self.spend(shift);
        probable != surprise
    }

    /// The next `AHEAD` bypass bins, the first in the top bit. They are the digits of one division.
    #[inline(always)]
    pub fn peek(&self) -> u32 {
        (self.value >> (self.spare - AHEAD)) as u32 / self.range
    }

    /// Takes the first `count` of the bins that [`peek`](Self::peek) gave.
    #[inline(always)]
    pub fn accept(&mut self, peeked: u32, count: u32) -> u32 {
        let bins = peeked >> (AHEAD - count);
        self.value -= u64::from(bins * self.range) << (self.spare - count);
        self.spend(count);
        bins
    }

    /// Up to `AHEAD` bypass bins as a number.
    #[inline(always)]
    pub fn bypass(&mut self, count: u32) -> u32 {
        self.accept(self.peek(), count)
    }

    /// The number of bypass ones before a zero, or `max`.
    #[inline(always)]
    pub fn unary(&mut self, max: u32) -> u32 {
        (0..max).take_while(|_| self.bypass(1) == 1).count() as u32
    }

    /// The bin that says whether arithmetic coding stops here.
    pub fn terminates(&mut self) -> bool {
        self.range -= 2;
        let stops = self.value >= u64::from(self.range) << self.spare;
        if !stops && self.range < 256 {
            self.range <<= 1;
            self.spend(1);
        }
        stops
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 4] {
    std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
}
