//! Turns a block's coefficients into a residual and adds it to the prediction (8.6.4).
//!
//! Each of the two passes is a product of matrices, over only the corner that has coefficients. The
//! right-hand matrix is stored with its rows interleaved in pairs, which suits the instruction that
//! multiplies and adds pairs of 16-bit numbers.

use bytemuck::cast;
use wide::{i16x8, i32x4};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transform {
    /// The coefficients are the residual.
    None,
    /// They are the residual at another scale.
    Skip,
    Sine,
    Cosine,
}

/// The place of an entry in a matrix of `side` columns whose rows are interleaved in pairs.
const fn paired(x: usize, y: usize, side: usize) -> usize {
    (y & !1) * side + 2 * x + y % 2
}

/// The functions of one transform, with a row for each frequency.
struct Basis {
    transposed: [i16; 1024],
    paired: [i16; 1024],
}

static SINE: Basis = Basis::new(4, true);
static COSINES: [Basis; 4] = [Basis::new(4, false), Basis::new(8, false), Basis::new(16, false), Basis::new(32, false)];

impl Basis {
    const fn new(side: usize, sine: bool) -> Self {
        const SINES: [[i16; 4]; 4] = [[29, 55, 74, 84], [74, 74, 0, -74], [84, -29, -74, 55], [55, -84, 74, -29]];
        /// A quarter of a wave. Only the constant function meets its first entry.
        const WAVE: [i16; 33] = [
            64, 90, 90, 90, 89, 88, 87, 85, 83, 82, 80, 78, 75, 73, 70, 67, 64, 61, 57, 54, 50, 46, 43, 38, 36, 31, 25,
            22, 18, 13, 9, 4, 0,
        ];
        let mut basis = Self { transposed: [0; 1024], paired: [0; 1024] };
        let mut index = 0;
        while index < side * side {
            let (frequency, at) = (index / side, index % side);
            let value = match frequency * (32 / side) * (2 * at + 1) % 128 {
                _ if sine => SINES[frequency][at],
                phase @ 0..32 => WAVE[phase],
                phase @ 32..96 => -WAVE[phase.abs_diff(64)],
                phase => WAVE[128 - phase],
            };
            basis.transposed[at * side + frequency] = value;
            basis.paired[paired(at, frequency, side)] = value;
            index += 1;
        }
        basis
    }
}

/// The coefficients of one block. Between blocks they are all zero.
pub(super) struct Coefficients {
    paired: [i16; 1024],
    /// The columns and rows that are in use, in multiples of four.
    extent: [usize; 2],
}

impl Default for Coefficients {
    fn default() -> Self {
        Self { paired: [0; 1024], extent: [0; 2] }
    }
}

impl Coefficients {
    #[inline(always)]
    pub fn set(&mut self, x: usize, y: usize, size: u32, value: i16) {
        self.paired[paired(x, y, 1 << size) % 1024] = value;
    }

    #[inline(always)]
    pub fn extend_to(&mut self, [columns, rows]: [usize; 2]) {
        self.extent = [self.extent[0].max(columns), self.extent[1].max(rows)];
    }

    /// Adds the residual to `samples` of this many `bits`, and forgets the coefficients.
    pub fn add_to<const N: usize>(&mut self, samples: &mut [[i16; N]; N], transform: Transform, bits: u32) {
        let (max, shift) = ((1 << bits) - 1, 20 - bits);
        let [columns, rows] = std::mem::take(&mut self.extent).map(|used| used.max(4).min(N));
        let mut add = |y: usize, residual: [i16; N]| {
            for (sample, change) in samples[y].iter_mut().zip(residual) {
                *sample = sample.saturating_add(change).min(max).max(0);
            }
        };
        let row = |y| std::array::from_fn(|x| self.paired[paired(x, y, N)]);
        match transform {
            Transform::None => (0..N).for_each(|y| add(y, row(y))),
            Transform::Skip => {
                (0..N).for_each(|y| add(y, row(y).map(|c| descale(i32::from(c) * 32 * N as i32, shift))))
            }
            Transform::Sine | Transform::Cosine => {
                let basis = if transform == Transform::Sine { &SINE } else { &COSINES[N.ilog2() as usize - 2] };
                let mut between = [[0; N]; N];
                let mut vertical = |pass: fn(&[i16], &[i16], &mut [i16; N])| {
                    for (y, out) in between.iter_mut().enumerate() {
                        pass(&basis.transposed[y * N..][..rows], &self.paired, out);
                    }
                };
                match columns {
                    ..=4 => vertical(|a, b, out| product::<N>(a, b, 7, &mut out[..4])),
                    5..=8 => vertical(|a, b, out| product::<N>(a, b, 7, &mut out[..N.min(8)])),
                    9..=16 => vertical(|a, b, out| product::<N>(a, b, 7, &mut out[..N.min(16)])),
                    _ => vertical(|a, b, out| product::<N>(a, b, 7, out)),
                }
                for (y, row) in between.iter().enumerate() {
                    let mut residual = [0; N];
                    product::<N>(&row[..columns], &basis.paired, shift, &mut residual);
                    add(y, residual);
                }
            }
        }
        self.paired[..rows * N].fill(0);
    }
}

/// The first columns of `row` times the top of a paired matrix of `N` columns.
#[inline(always)]
fn product<const N: usize>(row: &[i16], matrix: &[i16], shift: u32, out: &mut [i16]) {
    let mut sums = [i32x4::splat(1 << (shift - 1)); 8];
    let sums = &mut sums[..out.len() / 4];
    for (&pair, two_rows) in row.as_chunks::<2>().0.iter().zip(matrix.chunks_exact(2 * N)) {
        let pair: i16x8 = cast(i32x4::splat(cast(pair)));
        for (sum, &entries) in sums.iter_mut().zip(two_rows.as_chunks::<8>().0) {
            *sum += pair.dot(i16x8::from_array(entries));
        }
    }
    for (sums, out) in sums.chunks(2).zip(out.chunks_mut(8)) {
        let both = cast([sums[0] >> shift, sums[sums.len() - 1] >> shift]);
        out.copy_from_slice(&i16x8::from_i32x8_saturate(both).to_array()[..out.len()]);
    }
}

fn descale(value: i32, shift: u32) -> i16 {
    ((value + (1 << (shift - 1))) >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
