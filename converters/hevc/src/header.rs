//! The header of a slice segment (7.3.6).

use std::rc::Rc;

use glovebox_protocol::Failure;

use super::bits::Bits;
use super::pps::{Deblocking, Pps, read_chroma_offsets};
use super::sps::{References, Sps, skip_short_term_set};
use super::{Sets, damaged, refuse_if};

const INTRA: u32 = 2;

pub(super) struct Segment {
    pub sps: Rc<Sps>,
    pub pps: Rc<Pps>,
    /// Its first coding tree block, counted row by row.
    pub address: usize,
    /// The slice that it begins; `None` if it continues the one before.
    pub slice: Option<Slice>,
}

#[derive(Clone, Copy)]
pub(super) struct Slice {
    /// Whether luma and chroma have sample offsets.
    pub sao: [bool; 2],
    pub qp: i32,
    /// The picture's offsets to the chroma quantisers, and those with the slice's own added.
    pub picture_chroma_offsets: [i32; 2],
    pub chroma_offsets: [i32; 2],
    pub block_chroma_offsets: bool,
    pub deblocking: Option<Deblocking>,
    pub filter_across: bool,
}

impl Segment {
    /// Reads the header at the start of a NAL unit of this `kind`, and gives the data behind it.
    pub fn read<'a>(kind: u8, data: &'a [u8], sets: &Sets) -> Result<(Self, &'a [u8]), Failure> {
        let r = &mut Bits::new(data);
        let first = r.flag()?;
        r.skip((kind >= 16).into());
        let (sps, pps) = sets.find(r.unsigned(63)?).ok_or_else(|| damaged("a parameter set is missing"))?;
        let dependent = !first && pps.dependent_segments && r.flag()?;
        let [columns, rows] = sps.ctbs();
        let address = if first { 0 } else { r.fixed(index_bits((columns * rows) as u32))? as usize };
        let slice = if dependent { None } else { Some(Slice::read(r, kind, &sps, &pps)?) };
        if pps.tiles.is_some() || pps.wavefronts {
            // Entry points are for parallel decoders: each part starts where the one before ends.
            let entries = r.unsigned((columns * rows) as u32)?;
            let bits = if entries > 0 { r.unsigned(31)? + 1 } else { 0 };
            r.skip(entries * bits);
        }
        let extension = if pps.header_extension { r.unsigned(256)? } else { 0 };
        r.skip(8 * extension + 1);
        Ok((Self { sps, pps, address, slice }, r.rest()))
    }
}

impl Slice {
    fn read(r: &mut Bits, kind: u8, sps: &Sps, pps: &Pps) -> Result<Self, Failure> {
        r.skip(pps.extra_header_bits);
        refuse_if(r.unsigned(2)? != INTRA, "inter prediction")?;
        r.skip(pps.output_flag.into());
        if !matches!(kind, 19 | 20) {
            skip_references(r, &sps.references)?;
        }
        let sao = [sps.sao && r.flag()?, sps.sao && sps.chroma.is_some() && r.flag()?];
        let qp = pps.qp + r.signed(-sps.qp_offset() - pps.qp..=51 - pps.qp)?;
        let own = if pps.slice_chroma_offsets { read_chroma_offsets(r)? } else { [0; 2] };
        let block_chroma_offsets = !pps.block_chroma_offsets.is_empty() && r.flag()?;
        let deblocking = if pps.deblocking_override && r.flag()? { Deblocking::read(r)? } else { pps.deblocking };
        let filtered = sao[0] || sao[1] || deblocking.is_some();
        Ok(Self {
            sao,
            qp,
            picture_chroma_offsets: pps.chroma_offsets,
            chroma_offsets: [0, 1].map(|plane| pps.chroma_offsets[plane] + own[plane]),
            block_chroma_offsets,
            deblocking,
            filter_across: pps.filter_across_slices && (!filtered || r.flag()?),
        })
    }
}

fn skip_references(r: &mut Bits, references: &References) -> Result<(), Failure> {
    r.skip(references.order_bits);
    if r.flag()? {
        r.skip(index_bits(references.short_term.len() as u32));
    } else {
        skip_short_term_set(r, &references.short_term, true)?;
    }
    if let Some(listed) = references.long_term {
        let from_list = if listed > 0 { r.unsigned(listed)? } else { 0 };
        for picture in 0..from_list + r.unsigned(32)? {
            r.skip(if picture < from_list { index_bits(listed) } else { references.order_bits + 1 });
            if r.flag()? {
                r.skip_numbers(1)?;
            }
        }
    }
    r.skip(references.temporal_motion.into());
    Ok(())
}

/// Bits in an index among `count` things.
fn index_bits(count: u32) -> u32 {
    count.next_power_of_two().ilog2()
}
