//! The picture while it is decoded: its samples, and what the filters must know of its blocks.

use std::ops::Range;
use std::rc::Rc;

use glovebox_protocol::Failure;

use super::bits::out_of_range;
use super::cabac::Contexts;
use super::header::Slice;
use super::pps::Pps;
use super::sao::Offsets;
use super::sps::Sps;
use crate::Signal;

#[derive(Clone)]
pub(super) struct Plane {
    pub samples: Vec<i16>,
    pub width: usize,
}

/// What is known of 8 by 8 luma samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub qp: i8,
    /// Of its coding unit in the tree.
    pub depth: u8,
    /// Whether a transform block begins at its left side and at its top.
    pub edges: [bool; 2],
    /// Whether the filters must leave it alone.
    pub exact: bool,
}

/// A coding tree block.
#[derive(Clone, Copy, Default)]
pub(super) struct Ctb {
    /// Its index among the frame's slices, once it is reached.
    pub slice: Option<usize>,
    pub tile: usize,
    pub offsets: [Offsets; 3],
}

/// What one slice segment leaves to the next.
pub(super) struct Carry {
    pub contexts: Contexts,
    /// The contexts after the second block of a row, with which a wavefront starts the next row.
    pub wavefront: Contexts,
    pub qp: i32,
}

/// A decoded picture.
pub struct Frame {
    pub(crate) sps: Rc<Sps>,
    pub(crate) planes: Vec<Plane>,
    cells: Vec<Cell>,
    /// Row by row.
    pub(crate) ctbs: Vec<Ctb>,
    /// The column and row of each coding tree block that is still to come, the next one last.
    pub(crate) pending: Vec<[usize; 2]>,
    pub(crate) slices: Vec<Slice>,
    pub(crate) carry: Option<Box<Carry>>,
    filter_across_tiles: bool,
    columns: usize,
}

impl Frame {
    pub(crate) fn new(sps: Rc<Sps>, pps: &Pps) -> Result<Self, Failure> {
        let [columns, rows] = sps.ctbs();
        let spans = |axis, length| -> Result<Vec<Range<usize>>, Failure> {
            let bounds = pps.tiles.as_ref().map_or(vec![0, length], |tiles| tiles.bounds(axis, length));
            bounds
                .windows(2)
                .map(|pair| (pair[0] < pair[1]).then_some(pair[0]..pair[1]).ok_or_else(out_of_range))
                .collect()
        };
        let (across, down) = (spans(0, columns)?, spans(1, rows)?);
        let (mut ctbs, mut pending) = (vec![Ctb::default(); columns * rows], Vec::new());
        for (tile, (ys, xs)) in down.iter().flat_map(|ys| across.iter().map(move |xs| (ys, xs))).enumerate() {
            for [x, y] in ys.clone().flat_map(|y| xs.clone().map(move |x| [x, y])) {
                ctbs[y * columns + x].tile = tile;
                pending.push([x, y]);
            }
        }
        pending.reverse();
        let [width, height] = sps.size;
        let plane = |[x, y]: [usize; 2]| Plane { samples: vec![0; (width >> x) * (height >> y)], width: width >> x };
        Ok(Self {
            planes: (0..sps.planes()).map(|index| plane(sps.shift(index))).collect(),
            cells: vec![Cell::default(); width / 8 * (height / 8)],
            filter_across_tiles: pps.tiles.as_ref().is_none_or(|tiles| tiles.filter_across),
            slices: Vec::new(),
            carry: None,
            sps,
            ctbs,
            pending,
            columns,
        })
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.pending.is_empty()
    }

    /// The picture with grey for the blocks that are still to come, unless that is all of them.
    /// It stays unfiltered, since the filters need every block.
    pub(crate) fn into_partial(mut self) -> Option<Self> {
        let (side, grey) = (1 << self.sps.ctb, 1 << (self.sps.bits - 1));
        for (index, Plane { samples, width }) in self.planes.iter_mut().enumerate() {
            let [across, down] = self.sps.shift(index).map(|shift| side >> shift);
            for &[column, row] in &self.pending {
                let lines = samples.chunks_mut(*width).skip(row * down).take(down);
                lines.for_each(|line| line[column * across..((column + 1) * across).min(*width)].fill(grey));
            }
        }
        (self.pending.len() < self.ctbs.len()).then_some(self)
    }

    /// The cell of a luma sample.
    pub(crate) fn cell(&self, x: usize, y: usize) -> Cell {
        self.cells[y / 8 * (self.sps.size[0] / 8) + x / 8]
    }

    /// Changes each cell that a rectangle of luma samples touches.
    pub(crate) fn update_cells(&mut self, [x, y]: [usize; 2], [width, height]: [usize; 2], change: impl Fn(&mut Cell)) {
        for row in y / 8..(y + height).div_ceil(8) {
            self.cells[row * (self.sps.size[0] / 8) + x / 8..][..width.div_ceil(8)].iter_mut().for_each(&change);
        }
    }

    pub(crate) fn index(&self, [column, row]: [usize; 2]) -> usize {
        row * self.columns + column
    }

    /// The coding tree block at some distance from another, if it is in the picture.
    pub(crate) fn beside(&self, [column, row]: [usize; 2], [dx, dy]: [isize; 2]) -> Option<&Ctb> {
        let column = column.checked_add_signed(dx).filter(|&column| column < self.columns)?;
        self.ctbs.get(self.index([column, row.checked_add_signed(dy)?]))
    }

    /// Whether the filters of the block at `place` may reach into its neighbour.
    pub(crate) fn filters_reach(&self, place: [usize; 2], toward: [isize; 2]) -> bool {
        let own = &self.ctbs[self.index(place)];
        self.beside(place, toward).is_some_and(|other| {
            let later = own.slice.max(other.slice);
            (own.tile == other.tile || self.filter_across_tiles)
                && (own.slice == other.slice || later.is_some_and(|slice| self.slices[slice].filter_across))
        })
    }
}

/// The form of a picture's samples.
pub struct Shape {
    /// Luma's width and height, after cropping.
    pub size: [usize; 2],
    /// Bits in a sample, 8 to 12.
    pub bits: u32,
    /// By how many bits chroma is narrower and shorter than luma; `None` in a grey picture.
    pub chroma: Option<[usize; 2]>,
    /// What the stream says of its colour.
    pub signal: Signal,
}

impl Frame {
    /// The form of its samples.
    pub fn shape(&self) -> Shape {
        let Sps { size: [width, height], window: [left, right, top, bottom], bits, chroma, signal, .. } = *self.sps;
        Shape { size: [width - left - right, height - top - bottom], bits, chroma, signal }
    }

    /// Fills `out` from the start of row `y` of a plane: Y, Cb or Cr.
    pub fn read_row(&self, plane: usize, y: usize, out: &mut [u16]) {
        let (Plane { samples, width }, shift) = (&self.planes[plane], self.sps.shift(plane));
        let start = (y + (self.sps.window[2] >> shift[1])) * width + (self.sps.window[0] >> shift[0]);
        out.copy_from_slice(bytemuck::cast_slice(&samples[start..start + out.len()]));
    }
}
