//! Predicts a block from the samples to its left and above it (8.4.4.2).

use super::frame::Plane;
use super::sps::Sps;

pub(super) const PLANAR: u8 = 0;
pub(super) const DC: u8 = 1;
pub(super) const HORIZONTAL: u8 = 10;
pub(super) const VERTICAL: u8 = 26;

/// By a mode's distance from horizontal or vertical: its slope in 32nds, and 8192 over that.
const SLOPES: [(i32, usize); 9] =
    [(0, 0), (2, 4096), (5, 1638), (9, 910), (13, 630), (17, 482), (21, 390), (26, 315), (32, 256)];

/// The samples round a block of `N`: `2N` up its left side, the corner, and `2N` along its top.
type Border = [i16; 129];

/// Which squares of 4 by 4 luma samples in and round a coding tree block may be predicted from (6.4.1).
#[derive(Default)]
pub(super) struct Decoded {
    corner: [usize; 2],
    /// A bit for each square. Row 0 and bit 0 lie outside the block, above it and to its left.
    rows: [u64; 18],
}

impl Decoded {
    /// At the start of the block at `corner`, given which of its neighbours may be drawn on.
    pub fn new(sps: &Sps, corner: [usize; 2], [left, above_left, above, above_right]: [bool; 4]) -> Self {
        let side = 1 << sps.ctb;
        let span = |samples: usize| ((1 << (samples.min(sps.size[0] - corner[0]) / 4)) - 1) << 1;
        let mut rows = [0; 18];
        rows[0] = u64::from(above_left)
            | (u64::from(above) * span(side))
            | (u64::from(above_right) * (span(2 * side) ^ span(side)));
        rows[1..=side.min(sps.size[1] - corner[1]) / 4].fill(left.into());
        Self { corner, rows }
    }

    fn square(&self, [x, y]: [usize; 2]) -> [usize; 2] {
        [(x - self.corner[0]) / 4 + 1, (y - self.corner[1]) / 4 + 1]
    }

    pub fn add(&mut self, at: [usize; 2], size: u32) {
        let ([column, row], count) = (self.square(at), 1 << (size - 2));
        self.rows[row..row + count].iter_mut().for_each(|row| *row |= ((1 << count) - 1) << column);
    }

    /// Whether the samples to the left of a place and above it may be used.
    pub fn beside(&self, at: [usize; 2]) -> [bool; 2] {
        let [column, row] = self.square(at);
        [self.rows[row] >> (column - 1) & 1 == 1, self.rows[row - 1] >> column & 1 == 1]
    }
}

/// A square of one plane, in that plane's own coordinates.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub plane: usize,
    pub at: [usize; 2],
    pub size: u32,
    pub mode: u8,
}

impl Block {
    pub fn predict<const N: usize>(self, plane: &Plane, decoded: &Decoded, sps: &Sps, out: &mut [[i16; N]; N]) {
        let mut border = [0; 129];
        self.gather::<N>(plane, decoded, sps, &mut border);
        let slant = self.mode.abs_diff(HORIZONTAL).min(self.mode.abs_diff(VERTICAL));
        if N > 4 && self.mode != DC && slant > [7, 1, 0][N / 16] && sps.shift(self.plane) == [0, 0] {
            smooth::<N>(&mut border, self.plane == 0 && sps.strong_smoothing, sps.bits);
        }
        // Small luma blocks are blended into their border.
        let blend_up_to = (self.plane == 0 && N < 32).then(|| sps.max_sample());
        match self.mode {
            PLANAR => planar(&border, out),
            DC => flat(&border, blend_up_to.is_some(), out),
            18.. => angular(|at| border[(2 * N).wrapping_add_signed(at)], self.mode as i8 - 26, blend_up_to, out),
            _ => {
                let mut turned = [[0; N]; N];
                angular(|at| border[(2 * N).wrapping_add_signed(-at)], 10 - self.mode as i8, blend_up_to, &mut turned);
                for (y, row) in out.iter_mut().enumerate() {
                    row.iter_mut().zip(&turned).for_each(|(sample, column)| *sample = column[y]);
                }
            }
        }
    }

    /// Reads the border. A sample that may not be used takes the value of the one before it.
    fn gather<const N: usize>(self, plane: &Plane, decoded: &Decoded, sps: &Sps, border: &mut Border) {
        let ([x, y], [across, down]) = (self.at, sps.shift(self.plane));
        let [column, row] = decoded.square([x << across, y << down]);
        let (start, above) = (y * plane.width + x, decoded.rows[row - 1] >> column);
        let left = decoded.rows[row..].iter().take((N << down) / 2).take_while(|&row| row >> (column - 1) & 1 == 1);
        let left = (left.count() * 4) >> down;
        for (step, sample) in border[2 * N - left..2 * N].iter_mut().rev().enumerate() {
            *sample = plane.samples[start + step * plane.width - 1];
        }
        let corner = decoded.rows[row - 1] >> (column - 1) & 1 == 1;
        // A slice can begin above and to the right, so that only the end of the top may be used.
        let from = ((above.trailing_zeros() as usize * 4) >> across).min(2 * N);
        let to = (((64 - above.leading_zeros()) as usize * 4) >> across).min(2 * N).max(from);
        let to = to.min(from + (((above >> (above.trailing_zeros() % 64)).trailing_ones() as usize * 4) >> across));
        let top = if from < to { &plane.samples[start - plane.width..][from..to] } else { &[] };
        let corner = match (corner, left, top) {
            (true, ..) => plane.samples[start - plane.width - 1],
            (_, 1.., _) => border[2 * N - 1],
            (_, _, &[first, ..]) => first,
            _ => 1 << (sps.bits - 1),
        };
        border[2 * N] = corner;
        let lowest = border[2 * N - left];
        border[..2 * N - left].fill(lowest);
        let line = &mut border[2 * N + 1..][..2 * N];
        if let Some(whole) = top.get(..2 * N) {
            line.copy_from_slice(whole);
        } else {
            line.fill(top.last().copied().unwrap_or(corner));
            line[..from].fill(corner);
            line[from..to].copy_from_slice(top);
        }
    }
}

/// 8.4.4.2.3. A long border that is nearly straight becomes exactly so, if `strong`.
fn smooth<const N: usize>(border: &mut Border, strong: bool, bits: u32) {
    let straight = |from: usize| (border[from] + border[from + 2 * N] - 2 * border[from + N]).abs() < 1 << (bits - 5);
    if strong && N == 32 && straight(0) && straight(2 * N) {
        for from in [0, 64] {
            let (first, last) = (i32::from(border[from]), i32::from(border[from + 64]));
            for (step, sample) in (0..64).zip(&mut border[from..]) {
                *sample = (((64 - step) * first + step * last + 32) >> 6) as i16;
            }
        }
    } else {
        let raw = *border;
        (1..4 * N).for_each(|at| border[at] = (raw[at - 1] + 2 * raw[at] + raw[at + 1] + 2) >> 2);
    }
}

fn planar<const N: usize>(border: &Border, out: &mut [[i16; N]; N]) {
    let (n, right, bottom) = (N as i16, border[3 * N + 1], border[N - 1]);
    let times = |a: i16, b: i16| i32::from(a) * i32::from(b);
    for (y, row) in out.iter_mut().enumerate() {
        let (left, down) = (border[2 * N - 1 - y], y as i16 + 1);
        let base = times(n, left) + times(down, bottom) + N as i32;
        for (x, sample) in row.iter_mut().enumerate() {
            let sum = base + times(x as i16 + 1, right - left) + times(n - down, border[2 * N + 1 + x]);
            *sample = (sum >> (N.ilog2() + 1)) as i16;
        }
    }
}

fn flat<const N: usize>(border: &Border, blend: bool, out: &mut [[i16; N]; N]) {
    let sum: i32 = border[N..2 * N].iter().chain(&border[2 * N + 1..=3 * N]).map(|&sample| i32::from(sample)).sum();
    let mean = ((sum + N as i32) >> (N.ilog2() + 1)) as i16;
    *out = [[mean; N]; N];
    if blend {
        for at in 0..N {
            out[0][at] = (border[2 * N + 1 + at] + 3 * mean + 2) >> 2;
            out[at][0] = (border[2 * N - 1 - at] + 3 * mean + 2) >> 2;
        }
        out[0][0] = (border[2 * N - 1] + 2 * mean + border[2 * N + 1] + 2) >> 2;
    }
}

/// Carries the top border down at a slant. `border` counts from the corner: forward along the
/// top, backward down the side.
#[inline(always)]
fn angular<const N: usize>(
    border: impl Fn(isize) -> i16,
    slant: i8,
    blend_up_to: Option<i16>,
    out: &mut [[i16; N]; N],
) {
    let (slope, inverse) = SLOPES[usize::from(slant.unsigned_abs())];
    let slope = slope * i32::from(slant.signum());
    // The top, with the corner at `N`. Before the corner, the side is projected onto its line.
    let mut line = [0; 98];
    (0..=2 * N).for_each(|at| line[N + at] = border(at as isize));
    for back in 1..(-((N as i32 * slope) >> 5)).max(0) as usize {
        line[N - back] = border(-(((back * inverse + 128) >> 8) as isize));
    }
    for (y, row) in (1..).zip(&mut *out) {
        let (whole, part) = ((y * slope) >> 5, ((y * slope) & 31) as i16);
        let from = &line[(N as i32 + 1 + whole) as usize..][..=N];
        for (x, sample) in row.iter_mut().enumerate() {
            // The difference is weighted in two halves so that nothing outgrows 16 bits.
            let rise = from[x + 1] - from[x];
            *sample = from[x] + part * (rise >> 5) + ((part * (rise & 31) + 16) >> 5);
        }
    }
    if let (0, Some(max)) = (slant, blend_up_to) {
        for (y, row) in (1..).zip(out) {
            row[0] = (border(1) + ((border(-y) - border(0)) >> 1)).clamp(0, max);
        }
    }
}
