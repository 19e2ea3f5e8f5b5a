//! Decodes the coding tree blocks of one slice segment, in order (7.3.8.1 and 9.3.1).

use std::rc::Rc;

use glovebox_protocol::Failure;

use super::cabac::{Cabac, Contexts};
use super::frame::{Carry, Ctb, Frame};
use super::header::{Segment, Slice};
use super::intra::Decoded;
use super::pps::Pps;
use super::sps::Sps;
use super::transform::Coefficients;
use super::tree::CodingUnit;
use super::unit::Quantiser;
use super::{damaged, sao};

pub(super) const LEFT: [isize; 2] = [-1, 0];
pub(super) const ABOVE: [isize; 2] = [0, -1];
const ABOVE_RIGHT: [isize; 2] = [1, -1];

/// The state in which a segment's syntax is read and its samples are rebuilt.
pub(super) struct Decoder<'a> {
    pub frame: &'a mut Frame,
    pub sps: &'a Sps,
    pub pps: &'a Pps,
    pub slice: Slice,
    pub cabac: Cabac<'a>,
    pub contexts: Contexts,
    wavefront: Contexts,
    pub decoded: Decoded,
    /// The latest luma mode in each column and in each row of 4 samples of the coding tree block.
    pub modes: [[u8; 16]; 2],
    pub unit: CodingUnit,
    pub quantiser: Quantiser,
    pub coefficients: Coefficients,
}

pub(super) fn decode(frame: &mut Frame, segment: Segment, data: &[u8]) -> Result<(), Failure> {
    let in_turn = frame.pending.last().is_some_and(|&next| frame.index(next) == segment.address);
    if !in_turn || !Rc::ptr_eq(&frame.sps, &segment.sps) {
        return Err(damaged("a slice is missing or out of place"));
    }
    let carried = frame.carry.take().filter(|_| segment.slice.is_none());
    frame.slices.extend(segment.slice);
    let slice = *frame.slices.last().ok_or_else(|| damaged("its first slice is missing"))?;
    let fresh = || Carry { contexts: Contexts::new(slice.qp), wavefront: Contexts::new(slice.qp), qp: slice.qp };
    let Carry { contexts, wavefront, qp } = carried.map_or_else(fresh, |carry| *carry);
    let mut decoder = Decoder {
        frame,
        sps: &segment.sps,
        pps: &segment.pps,
        slice,
        cabac: Cabac::new(data)?,
        contexts,
        wavefront,
        decoded: Decoded::default(),
        modes: [[0; 16]; 2],
        unit: CodingUnit::default(),
        quantiser: Quantiser::new(qp),
        coefficients: Coefficients::default(),
    };
    decoder.blocks()?;
    let Decoder { contexts, wavefront, quantiser, .. } = decoder;
    frame.carry = Some(Box::new(Carry { contexts, wavefront, qp: quantiser.qp }));
    Ok(())
}

impl Decoder<'_> {
    fn blocks(&mut self) -> Result<(), Failure> {
        let mut first = true;
        while let Some(&place) = self.frame.pending.last() {
            let index = self.frame.index(place);
            self.frame.ctbs[index].slice = Some(self.frame.slices.len() - 1);
            if !self.shares_tile(place, LEFT) && (self.pps.wavefronts || !self.shares_tile(place, ABOVE)) {
                self.restart(place, first)?;
            }
            first = false;
            self.frame.ctbs[index].offsets = sao::read(self, place);
            let around = [LEFT, [-1, -1], ABOVE, ABOVE_RIGHT].map(|toward| self.neighbour(place, toward).is_some());
            let corner = place.map(|at| at << self.sps.ctb);
            self.decoded = Decoded::new(self.sps, corner, around);
            self.coding_tree(corner, self.sps.ctb)?;
            if self.pps.wavefronts && self.shares_tile(place, LEFT) && !self.shares_tile(place, [-2, 0]) {
                self.wavefront = self.contexts.clone();
            }
            let ends = self.cabac.terminates();
            self.cabac.rest()?;
            self.frame.pending.pop();
            if ends {
                return Ok(());
            }
        }
        Err(damaged("a slice runs past its end"))
    }

    /// Begins a tile, or a row of a wavefront. Each is coded apart from what came before.
    fn restart(&mut self, place: [usize; 2], first_in_segment: bool) -> Result<(), Failure> {
        if !first_in_segment {
            if !self.cabac.terminates() {
                return Err(damaged("a row or tile runs past its end"));
            }
            self.cabac = Cabac::new(self.cabac.rest()?)?;
        }
        let follows = self.neighbour(place, ABOVE_RIGHT).is_some();
        self.contexts = if follows { self.wavefront.clone() } else { Contexts::new(self.slice.qp) };
        self.quantiser.qp = self.slice.qp;
        Ok(())
    }

    fn shares_tile(&self, place: [usize; 2], toward: [isize; 2]) -> bool {
        self.frame
            .beside(place, toward)
            .is_some_and(|other| other.tile == self.frame.ctbs[self.frame.index(place)].tile)
    }

    /// The neighbour of a coding tree block, if it may be drawn on: decoded, in the same slice and tile.
    pub fn neighbour(&self, place: [usize; 2], toward: [isize; 2]) -> Option<&Ctb> {
        let own = &self.frame.ctbs[self.frame.index(place)];
        self.frame.beside(place, toward).filter(|other| (other.slice, other.tile) == (own.slice, own.tile))
    }

    #[inline(always)]
    pub fn bin(&mut self, context: u8) -> bool {
        self.cabac.bin(&mut self.contexts, context)
    }
}
