//! Sample adaptive offset: small corrections for each coding tree block, made last (7.3.8.3 and 8.7.3).

use std::ops::Range;

use super::cabac::{SAO_MERGE, SAO_TYPE};
use super::frame::{Frame, Plane};
use super::slice::{ABOVE, Decoder, LEFT};

/// The corrections of one plane of one coding tree block.
#[derive(Clone, Copy, Default)]
pub(super) struct Offsets {
    /// Which samples get which of the `amounts`; `None` if there are none.
    rule: Option<Rule>,
    amounts: [i16; 4],
}

#[derive(Clone, Copy)]
enum Rule {
    /// Those in four bands of brightness, out of 32, from this one up.
    Bands(i16),
    /// Pits, foots, shoulders and peaks, against the neighbours in this direction and the opposite one.
    Edges([isize; 2]),
}

pub(super) fn read(decoder: &mut Decoder, place: [usize; 2]) -> [Offsets; 3] {
    let mut all = [Offsets::default(); 3];
    if decoder.slice.sao == [false; 2] {
        return all;
    }
    for toward in [LEFT, ABOVE] {
        if let Some(theirs) = decoder.neighbour(place, toward).map(|other| other.offsets)
            && decoder.bin(SAO_MERGE)
        {
            return theirs;
        }
    }
    for plane in 0..3 {
        // Cr follows Cb's kind of rule, and its direction.
        let (used, by_edges, direction) = match all[1].rule {
            _ if plane < 2 => (decoder.slice.sao[plane] && decoder.bin(SAO_TYPE), None, None),
            Some(Rule::Edges(direction)) => (true, Some(true), Some(direction)),
            rule => (rule.is_some(), Some(false), None),
        };
        if used {
            let by_edges = by_edges.unwrap_or_else(|| decoder.cabac.bypass(1) == 1);
            all[plane] = read_offsets(decoder, plane, by_edges, direction);
        }
    }
    all
}

fn read_offsets(decoder: &mut Decoder, plane: usize, by_edges: bool, direction: Option<[isize; 2]>) -> Offsets {
    let (cabac, largest) = (&mut decoder.cabac, (1 << (decoder.sps.bits.min(10) - 5)) - 1);
    let [a, b, c, d] = [(); 4].map(|()| (cabac.unary(largest) << decoder.pps.sao_scale[plane.min(1)]) as i16);
    if by_edges {
        let direction = direction.unwrap_or_else(|| [[1, 0], [0, 1], [1, 1], [-1, 1]][cabac.bypass(2) as usize]);
        return Offsets { rule: Some(Rule::Edges(direction)), amounts: [a, b, -c, -d] };
    }
    let amounts = [a, b, c, d].map(|amount| if amount > 0 && cabac.bypass(1) == 1 { -amount } else { amount });
    Offsets { rule: Some(Rule::Bands(cabac.bypass(5) as i16)), amounts }
}

pub(super) fn apply(frame: &mut Frame) {
    let [columns, rows] = frame.sps.ctbs();
    for index in 0..frame.planes.len() {
        if frame.ctbs.iter().all(|ctb| ctb.offsets[index].rule.is_none()) {
            continue;
        }
        let mut corrected = frame.planes[index].clone();
        for place in (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row])) {
            correct_block(frame, index, place, &mut corrected);
        }
        frame.planes[index] = corrected;
    }
}

fn correct_block(frame: &Frame, index: usize, place: [usize; 2], out: &mut Plane) {
    let Offsets { rule: Some(rule), amounts } = frame.ctbs[frame.index(place)].offsets[index] else { return };
    let (sps, Plane { samples, width }, shift) = (&frame.sps, &frame.planes[index], frame.sps.shift(index));
    let [xs, ys] = [0, 1].map(|axis| {
        let bound = |at: usize| (at << sps.ctb).min(sps.size[axis]) >> shift[axis];
        bound(place[axis])..bound(place[axis] + 1)
    });
    let correct = |sample: i16, class: i16, classes: [i16; 4]| {
        let amount: i16 = (0..4).map(|kind| if class == classes[kind] { amounts[kind] } else { 0 }).sum();
        (sample + amount).min(sps.max_sample()).max(0)
    };
    let reach = [-1, 0, 1].map(|dy| [-1, 0, 1].map(|dx| frame.filters_reach(place, [dx, dy])));
    for y in ys.clone() {
        let row = |xs: &Range<usize>| y * width + xs.start..y * width + xs.end;
        match rule {
            Rule::Bands(first) => {
                for (out, &sample) in out.samples[row(&xs)].iter_mut().zip(&samples[row(&xs)]) {
                    *out = correct(sample, ((sample >> (sps.bits - 5)) - first) & 31, [0, 1, 2, 3]);
                }
            }
            Rule::Edges([dx, dy]) => {
                let side = |at: usize, by: isize, range: &Range<usize>| {
                    usize::from(at as isize + by >= range.start as isize)
                        + usize::from(at as isize + by >= range.end as isize)
                };
                let usable = |x| [1, -1].iter().all(|way| reach[side(y, way * dy, &ys)][side(x, way * dx, &xs)]);
                // The first and the last sample of a row can look into other blocks than the rest do.
                let parts = [xs.start..xs.start + 1, xs.start + 1..xs.end - 1, xs.end - 1..xs.end];
                let distance = (dy * *width as isize + dx) as usize;
                for part in parts.iter().filter(|part| usable(part.start)).map(row) {
                    let around = samples[part.start - distance..].iter().zip(&samples[part.start + distance..]);
                    for ((out, &sample), (&before, &after)) in
                        out.samples[part.clone()].iter_mut().zip(&samples[part]).zip(around)
                    {
                        *out = correct(sample, (sample - before).signum() + (sample - after).signum(), [-2, -1, 1, 2]);
                    }
                }
            }
        }
        for x in xs.clone().step_by(8 >> shift[0]).filter(|x| frame.cell(x << shift[0], y << shift[1]).exact) {
            let exact = row(&(x..x + (8 >> shift[0])));
            out.samples[exact.clone()].copy_from_slice(&samples[exact]);
        }
    }
}
