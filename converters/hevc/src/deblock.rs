//! Smooths the edges between blocks (8.7.2). In an intra picture every edge has the greatest strength.

use std::array::from_fn;

use super::frame::{Cell, Frame, Plane};
use super::header::Slice;
use super::pps::Deblocking;
use super::slice::{ABOVE, LEFT};

/// The most that a sample may change, by quantiser (table 8-12).
const TC: [i16; 54] = [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4,
    5, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 22, 24,
];

/// Filters all vertical edges, and then all horizontal ones.
pub(super) fn apply(frame: &mut Frame) {
    let ([columns, rows], ctb, [width, height]) = (frame.sps.ctbs(), frame.sps.ctb, frame.sps.size);
    for (axis, toward) in [LEFT, ABOVE].into_iter().enumerate() {
        for place in (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row])) {
            let Some(slice) = frame.ctbs[frame.index(place)].slice.map(|index| frame.slices[index]) else { continue };
            let Some(offsets) = slice.deblocking else { continue };
            let mut from = place.map(|at| at << ctb);
            let to = [width.min(from[0] + (1 << ctb)), height.min(from[1] + (1 << ctb))];
            if !frame.filters_reach(place, toward) {
                from[axis] += 8;
            }
            for y in (from[1]..to[1]).step_by(8) {
                for x in (from[0]..to[0]).step_by(8) {
                    if frame.cell(x, y).edges[axis] {
                        filter_edge(frame, [x, y], axis, &slice, offsets);
                    }
                }
            }
        }
    }
}

/// Filters the left (`axis` 0) or top side of the cell at `at`, in each plane.
fn filter_edge(frame: &mut Frame, at: [usize; 2], axis: usize, slice: &Slice, offsets: Deblocking) {
    let cells: [Cell; 2] = [frame.cell(at[0] + axis - 1, at[1] - axis), frame.cell(at[0], at[1])];
    let (qp, sps) = ((i32::from(cells[0].qp) + i32::from(cells[1].qp) + 1) >> 1, &*frame.sps);
    let tc = |qp: i32| TC[(qp + 2 + offsets.tc).clamp(0, 53) as usize] << (sps.bits - 8);
    for (index, plane) in frame.planes.iter_mut().enumerate() {
        let shift = sps.shift(index);
        let tc = tc(if index == 0 { qp } else { sps.chroma_qp(qp + slice.picture_chroma_offsets[index - 1]) });
        if tc == 0 || !(at[axis] >> shift[axis]).is_multiple_of(8) {
            continue;
        }
        let beta = match (qp + offsets.beta).min(51) as i16 {
            ..16 => 0,
            qp @ 16..29 => qp - 10,
            qp => 2 * qp - 38,
        };
        let limits = Limits { tc, beta: beta << (sps.bits - 8), max: sps.max_sample() };
        for along in (0..8 >> shift[1 - axis]).step_by(4) {
            let at = [(at[0] >> shift[0]) + along * axis, (at[1] >> shift[1]) + along * (1 - axis)];
            let stretch = Stretch { plane, at, axis, exact: cells.map(|cell| cell.exact) };
            if index == 0 { stretch.luma(limits) } else { stretch.chroma(limits) }
        }
    }
}

#[derive(Clone, Copy)]
struct Limits {
    tc: i16,
    /// How uneven the two sides may be before the edge is taken for part of the picture.
    beta: i16,
    max: i16,
}

/// Samples by side of an edge, by distance from it, and by line across it.
type Sides<const DEEP: usize> = [[[i16; 4]; DEEP]; 2];

/// Four lines across an edge.
struct Stretch<'a> {
    plane: &'a mut Plane,
    /// The first sample beyond the edge.
    at: [usize; 2],
    axis: usize,
    /// Which sides must not change.
    exact: [bool; 2],
}

impl Stretch<'_> {
    /// The index of the first line's sample at some distance from the edge, and the step to the next line's.
    fn locate(&self, side: usize, distance: usize) -> (usize, usize) {
        let steps = [1, self.plane.width];
        let (start, across) = (self.at[1] * self.plane.width + self.at[0], steps[self.axis]);
        (if side == 0 { start - (distance + 1) * across } else { start + distance * across }, steps[1 - self.axis])
    }

    fn read<const DEEP: usize>(&self) -> Sides<DEEP> {
        let mut sides = [[[0; 4]; DEEP]; 2];
        for (side, rows) in sides.iter_mut().enumerate() {
            for (distance, lines) in rows.iter_mut().enumerate() {
                let (start, step) = self.locate(side, distance);
                *lines = from_fn(|line| self.plane.samples[start + line * step]);
            }
        }
        sides
    }

    fn write(&mut self, side: usize, distance: usize, sample: impl Fn(usize) -> i16) {
        if !self.exact[side] {
            let (start, step) = self.locate(side, distance);
            (0..4).for_each(|line| self.plane.samples[start + line * step] = sample(line));
        }
    }

    fn luma(mut self, limits: Limits) {
        let (sides @ [p, q], Limits { tc, beta, .. }) = (self.read::<4>(), limits);
        let bend =
            sides.map(|side| [0, 3].map(|line| i32::from(side[2][line] - 2 * side[1][line] + side[0][line]).abs()));
        let bends = bend.map(|side| side[0] + side[1]);
        if bends[0] + bends[1] >= beta.into() {
            return;
        }
        let is_flat = |line: usize| {
            2 * (bend[0][line / 3] + bend[1][line / 3]) < i32::from(beta >> 2)
                && (p[3][line] - p[0][line]).abs() + (q[3][line] - q[0][line]).abs() < beta >> 3
                && (p[0][line] - q[0][line]).abs() < (5 * tc + 1) >> 1
        };
        if is_flat(0) && is_flat(3) {
            self.strong(sides, tc);
        } else {
            self.weak(sides, bends.map(|bend| bend < i32::from((beta + (beta >> 1)) >> 3)), limits);
        }
    }

    fn strong(&mut self, sides: Sides<4>, tc: i16) {
        for side in 0..2 {
            let (own, other) = (sides[side], sides[1 - side]);
            let near = |line: usize| own[1][line] + own[0][line] + other[0][line];
            let limit = |old: i16, new: i16| new.max(old - 2 * tc).min(old + 2 * tc);
            self.write(side, 0, |i| limit(own[0][i], (own[2][i] + 2 * near(i) + other[1][i] + 4) >> 3));
            self.write(side, 1, |i| limit(own[1][i], (own[2][i] + near(i) + 2) >> 2));
            self.write(side, 2, |i| limit(own[2][i], (2 * own[3][i] + 3 * own[2][i] + near(i) + 4) >> 3));
        }
    }

    /// Changes one sample on each side, and a second on a side that is `even`.
    fn weak(&mut self, sides @ [p, q]: Sides<4>, even: [bool; 2], Limits { tc, max, .. }: Limits) {
        let step: [i16; 4] =
            from_fn(|i| ((9 * i32::from(q[0][i] - p[0][i]) - 3 * i32::from(q[1][i] - p[1][i]) + 8) >> 4) as i16);
        let limit = step.map(|step| if step.abs() < 10 * tc { tc } else { 0 });
        for (side, own) in sides.into_iter().enumerate() {
            let change = |i: usize| step[i].min(limit[i]).max(-limit[i]) * [1, -1][side];
            self.write(side, 0, |i| (own[0][i] + change(i)).min(max).max(0));
            if even[side] {
                self.write(side, 1, |i| {
                    let second = (((own[2][i] + own[0][i] + 1) >> 1) - own[1][i] + change(i)) >> 1;
                    (own[1][i] + second.min(limit[i] >> 1).max(-(limit[i] >> 1))).min(max).max(0)
                });
            }
        }
    }

    fn chroma(mut self, Limits { tc, max, .. }: Limits) {
        let [p, q] = self.read::<2>();
        let change = |i: usize| ((4 * (q[0][i] - p[0][i]) + p[1][i] - q[1][i] + 4) >> 3).min(tc).max(-tc);
        self.write(0, 0, |i| (p[0][i] + change(i)).min(max).max(0));
        self.write(1, 0, |i| (q[0][i] - change(i)).min(max).max(0));
    }
}
