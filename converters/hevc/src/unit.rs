//! Splits a coding unit into transform blocks and rebuilds each one (7.3.8.8, 7.3.8.10 and 8.6).

use glovebox_protocol::Failure;

use super::bits::out_of_range;
use super::cabac::{CHROMA_OFFSET, CODED_CHROMA, CODED_LUMA, QP_DELTA, SPLIT_TRANSFORM, TRANSFORM_SKIP};
use super::intra::Block;
use super::pps::Weights;
use super::residual::{Residual, Step};
use super::scan::Order;
use super::slice::Decoder;
use super::transform::Transform;
use super::tree::quarter;

/// The quantiser, as the groups of blocks that share one change it (8.6.1).
pub(super) struct Quantiser {
    pub qp: i32,
    /// Whether the current group has yet to give its difference from the predicted value.
    awaits_delta: bool,
    chroma_offsets: [i32; 2],
    awaits_chroma_offsets: bool,
}

impl Quantiser {
    pub fn new(qp: i32) -> Self {
        Self { qp, awaits_delta: false, chroma_offsets: [0; 2], awaits_chroma_offsets: false }
    }
}

/// A node of the transform tree.
#[derive(Clone, Copy)]
struct Node {
    at: [usize; 2],
    size: u32,
    depth: u8,
    /// The quarter of the coding unit that it lies in.
    part: usize,
    /// Whether Cb and Cr have a residual. In 4:2:2 each has an upper and a lower block.
    coded: [[bool; 2]; 2],
}

impl Decoder<'_> {
    /// Begins the groups that a node of the coding tree is the root of.
    pub fn begin_groups(&mut self, [x, y]: [usize; 2], depth: u32, split: bool) {
        if self.pps.qp_depth.is_some_and(|deepest| depth == deepest || (depth < deepest && !split)) {
            let inside = |at: usize| !at.is_multiple_of(1 << self.sps.ctb);
            let left = if inside(x) { self.frame.cell(x - 1, y).qp.into() } else { self.quantiser.qp };
            let above = if inside(y) { self.frame.cell(x, y - 1).qp.into() } else { self.quantiser.qp };
            self.quantiser.qp = (left + above + 1) >> 1;
            self.quantiser.awaits_delta = true;
        }
        self.quantiser.awaits_chroma_offsets |=
            self.slice.block_chroma_offsets && depth <= self.pps.chroma_offset_depth;
    }

    pub fn transform_tree(&mut self, at: [usize; 2], size: u32) -> Result<(), Failure> {
        self.transform_node(Node { at, size, depth: 0, part: 0, coded: [[self.sps.chroma.is_some(), false]; 2] })
    }

    /// `node` comes with its parent's `coded`.
    fn transform_node(&mut self, mut node: Node) -> Result<(), Failure> {
        let Node { size, depth, .. } = node;
        let forced = size > self.sps.max_transform || (self.unit.quartered && depth == 0);
        let deepest = self.sps.transform_depth as u8 + u8::from(self.unit.quartered);
        let split =
            forced || (size > self.sps.min_transform && depth < deepest && self.bin(SPLIT_TRANSFORM + 5 - size as u8));
        if size > 2 || self.sps.chroma == Some([0, 0]) {
            let two = self.sps.chroma == Some([1, 0]) && (!split || size == 3);
            for coded in &mut node.coded {
                *coded =
                    [coded[0] && self.bin(CODED_CHROMA + depth), coded[0] && two && self.bin(CODED_CHROMA + depth)];
            }
        }
        if !split {
            return self.transform_unit(node);
        }
        (0..4).try_for_each(|index| {
            let part = if depth == 0 { index } else { node.part };
            self.transform_node(Node {
                at: quarter(node.at, size, index),
                size: size - 1,
                depth: depth + 1,
                part,
                ..node
            })
        })
    }

    fn transform_unit(&mut self, Node { at, size, depth, part, coded }: Node) -> Result<(), Failure> {
        let luma_coded = self.bin(CODED_LUMA + u8::from(depth == 0));
        let chroma_coded = coded != [[false; 2]; 2];
        if self.quantiser.awaits_delta && (luma_coded || chroma_coded) {
            self.qp_delta()?;
        }
        if self.quantiser.awaits_chroma_offsets && chroma_coded && !self.unit.lossless {
            self.chroma_offsets();
        }
        let [luma_mode, mode] = self.unit.modes[part];
        self.block(Block { plane: 0, at, size, mode: luma_mode }, luma_coded);
        self.note_block(at, size);

        let Some([across, down]) = self.sps.chroma else { return Ok(()) };
        // Chroma blocks are at least 4 by 4, so the last of four small luma blocks brings one for all.
        let shared = size == 2 && across == 1;
        if shared && at.map(|at| at % 8) != [4, 4] {
            return Ok(());
        }
        let ([x, y], size) = if shared { (at.map(|at| at - 4), 2) } else { (at, size - across as u32) };
        for (plane, coded) in (1..).zip(coded) {
            for (half, &coded) in coded[..=across - down].iter().enumerate() {
                self.block(Block { plane, at: [x >> across, (y >> down) + (half << size)], size, mode }, coded);
            }
        }
        Ok(())
    }

    /// Records a finished luma block, for the prediction of later ones and for deblocking.
    pub fn note_block(&mut self, at: [usize; 2], size: u32) {
        self.decoded.add(at, size);
        if (at[0] | at[1]).is_multiple_of(8) {
            self.frame.update_cells(at, [1, 1 << size], |cell| cell.edges[0] = true);
            self.frame.update_cells(at, [1 << size, 1], |cell| cell.edges[1] = true);
        }
    }

    fn qp_delta(&mut self) -> Result<(), Failure> {
        let mut delta = (0..5).take_while(|&bin| self.bin(QP_DELTA + u8::from(bin > 0))).count() as i32;
        if delta == 5 {
            let bits = self.cabac.unary(8);
            delta += (1 << bits) - 1 + self.cabac.bypass(bits) as i32;
        }
        let offset = self.sps.qp_offset();
        if delta > 26 + offset / 2 {
            return Err(out_of_range());
        }
        if delta > 0 && self.cabac.bypass(1) == 1 {
            delta = -delta;
        }
        self.quantiser.qp = (self.quantiser.qp + delta + offset).rem_euclid(52 + offset) - offset;
        self.quantiser.awaits_delta = false;
        Ok(())
    }

    fn chroma_offsets(&mut self) {
        let choices = &self.pps.block_chroma_offsets;
        let chosen =
            self.bin(CHROMA_OFFSET).then(|| (1..choices.len()).take_while(|_| self.bin(CHROMA_OFFSET + 1)).count());
        self.quantiser.chroma_offsets = chosen.and_then(|index| choices.get(index).copied()).unwrap_or_default();
        self.quantiser.awaits_chroma_offsets = false;
    }

    fn block(&mut self, block: Block, coded: bool) {
        let transform = coded.then(|| self.residual(block));
        match block.size {
            2 => self.rebuild::<4>(block, transform),
            3 => self.rebuild::<8>(block, transform),
            4 => self.rebuild::<16>(block, transform),
            _ => self.rebuild::<32>(block, transform),
        }
    }

    fn rebuild<const N: usize>(&mut self, block: Block, transform: Option<Transform>) {
        let plane = &mut self.frame.planes[block.plane];
        let mut samples = [[0; N]; N];
        block.predict(plane, &self.decoded, self.sps, &mut samples);
        if let Some(transform) = transform {
            self.coefficients.add_to(&mut samples, transform, self.sps.bits);
        }
        let start = block.at[1] * plane.width + block.at[0];
        for (y, row) in samples.iter().enumerate() {
            plane.samples[start + y * plane.width..][..N].copy_from_slice(row);
        }
    }

    /// Reads a block's coefficients, and says how they become samples.
    fn residual(&mut self, Block { plane, size, mode, .. }: Block) -> Transform {
        let transform = match () {
            () if self.unit.lossless => Transform::None,
            () if size <= self.pps.max_skip && self.bin(TRANSFORM_SKIP + u8::from(plane > 0)) => Transform::Skip,
            () if size == 2 && plane == 0 => Transform::Sine,
            () => Transform::Cosine,
        };
        let order = match mode {
            _ if size > 3 - self.sps.shift(plane)[0] as u32 => Order::Diagonal,
            6..=14 => Order::Vertical,
            22..=30 => Order::Horizontal,
            _ => Order::Diagonal,
        };
        let lists = self.sps.scaling.as_ref().map(|lists| self.pps.scaling.as_ref().unwrap_or(lists));
        let lists = lists.filter(|_| transform != Transform::Skip || size == 2);
        let weights = lists.map_or(&Weights::FLAT, |lists| lists.weights(size, plane));
        let step =
            if self.unit.lossless { Step::EXACT } else { Step::new(self.qp(plane), weights, self.sps.bits + size - 5) };
        let sign_hiding = self.pps.sign_hiding && !self.unit.lossless;
        Residual { size, luma: plane == 0, order, sign_hiding, step }.read(
            &mut self.cabac,
            &mut self.contexts,
            &mut self.coefficients,
        );
        transform
    }

    fn qp(&self, plane: usize) -> u32 {
        let (qp, offset) = (self.quantiser.qp, self.sps.qp_offset());
        let Some(chroma) = plane.checked_sub(1) else { return (qp + offset) as u32 };
        let index = qp + self.slice.chroma_offsets[chroma] + self.quantiser.chroma_offsets[chroma];
        (self.sps.chroma_qp(index.clamp(-offset, 57)) + offset) as u32
    }
}
