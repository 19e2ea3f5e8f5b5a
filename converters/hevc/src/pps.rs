//! The picture parameter set (7.3.2.3) and the scaling lists (7.3.4).

use glovebox_protocol::Failure;

use super::bits::Bits;
use super::refuse_if;
use super::scan::{Order, scan};

#[derive(Default)]
pub(super) struct Pps {
    pub id: u32,
    pub sps_id: u32,
    pub dependent_segments: bool,
    /// Bits of a slice header that say nothing of the pixels.
    pub extra_header_bits: u32,
    pub output_flag: bool,
    pub sign_hiding: bool,
    pub qp: i32,
    /// The largest block that may skip its transform; 0 if none may.
    pub max_skip: u32,
    /// How far below a coding tree block the quantiser may change.
    pub qp_depth: Option<u32>,
    pub chroma_offsets: [i32; 2],
    pub slice_chroma_offsets: bool,
    /// The chroma offsets that a block may choose among, and how far down the choice may change.
    pub block_chroma_offsets: Vec<[i32; 2]>,
    pub chroma_offset_depth: u32,
    pub lossless_blocks: bool,
    pub tiles: Option<Tiles>,
    pub wavefronts: bool,
    pub filter_across_slices: bool,
    pub deblocking_override: bool,
    pub deblocking: Option<Deblocking>,
    pub scaling: Option<Scaling>,
    pub header_extension: bool,
    /// Left shifts of the sample offsets of luma and of chroma.
    pub sao_scale: [u32; 2],
}

pub(super) struct Tiles {
    /// Columns and rows.
    pub count: [usize; 2],
    /// The widths and heights of all but the last, in coding tree blocks, unless they are uniform.
    pub sizes: Option<[Vec<usize>; 2]>,
    pub filter_across: bool,
}

/// Offsets to the thresholds of the deblocking filter.
#[derive(Clone, Copy, Default)]
pub(super) struct Deblocking {
    pub beta: i32,
    pub tc: i32,
}

impl Pps {
    pub fn read(r: &mut Bits) -> Result<Self, Failure> {
        let mut pps = Self { id: r.unsigned(63)?, sps_id: r.unsigned(15)?, ..Self::default() };
        pps.dependent_segments = r.flag()?;
        pps.output_flag = r.flag()?;
        pps.extra_header_bits = r.fixed(3)?;
        pps.sign_hiding = r.flag()?;
        r.skip(1);
        r.skip_numbers(2)?;
        pps.qp = 26 + r.signed(-74..=25)?;
        r.skip(1);
        pps.max_skip = if r.flag()? { 2 } else { 0 };
        pps.qp_depth = if r.flag()? { Some(r.unsigned(3)?) } else { None };
        pps.chroma_offsets = read_chroma_offsets(r)?;
        pps.slice_chroma_offsets = r.flag()?;
        r.skip(2);
        pps.lossless_blocks = r.flag()?;
        let tiled = r.flag()?;
        pps.wavefronts = r.flag()?;
        pps.tiles = if tiled { Some(Tiles::read(r)?) } else { None };
        pps.filter_across_slices = r.flag()?;
        pps.deblocking = Some(Deblocking::default());
        if r.flag()? {
            pps.deblocking_override = r.flag()?;
            pps.deblocking = Deblocking::read(r)?;
        }
        pps.scaling = Scaling::read_if_present(r)?;
        r.skip(1);
        r.skip_numbers(1)?;
        pps.header_extension = r.flag()?;
        if r.flag()? && r.fixed(8)? & 0x80 != 0 {
            pps.read_range_extension(r)?;
        }
        Ok(pps)
    }

    fn read_range_extension(&mut self, r: &mut Bits) -> Result<(), Failure> {
        if self.max_skip > 0 {
            self.max_skip += r.unsigned(3)?;
        }
        refuse_if(r.flag()?, "cross-component prediction")?;
        if r.flag()? {
            self.chroma_offset_depth = r.unsigned(3)?;
            self.block_chroma_offsets =
                (0..=r.unsigned(5)?).map(|_| read_chroma_offsets(r)).collect::<Result<_, _>>()?;
        }
        self.sao_scale = [r.unsigned(2)?, r.unsigned(2)?];
        Ok(())
    }
}

pub(super) fn read_chroma_offsets(r: &mut Bits) -> Result<[i32; 2], Failure> {
    Ok([r.signed(-12..=12)?, r.signed(-12..=12)?])
}

impl Tiles {
    fn read(r: &mut Bits) -> Result<Self, Failure> {
        let count = [r.unsigned(63)? as usize + 1, r.unsigned(63)? as usize + 1];
        let uniform = r.flag()?;
        let mut sizes = |count| (1..count).map(|_| Ok(r.unsigned(4095)? as usize + 1)).collect::<Result<_, Failure>>();
        let sizes = if uniform { None } else { Some([sizes(count[0])?, sizes(count[1])?]) };
        Ok(Self { count, sizes, filter_across: r.flag()? })
    }

    /// Where the tiles along an axis of `length` coding tree blocks begin, and where the last ends.
    pub fn bounds(&self, axis: usize, length: usize) -> Vec<usize> {
        let start = |tile: usize| match &self.sizes {
            Some(sizes) => sizes[axis][..tile].iter().sum(),
            None => tile * length / self.count[axis],
        };
        (0..self.count[axis]).map(start).chain([length]).collect()
    }
}

impl Deblocking {
    /// `None` if the filter is off.
    pub fn read(r: &mut Bits) -> Result<Option<Self>, Failure> {
        Ok(if r.flag()? { None } else { Some(Self { beta: 2 * r.signed(-6..=6)?, tc: 2 * r.signed(-6..=6)? }) })
    }
}

/// The weights of the coefficients, by block size and then by plane. The last three of each size
/// are for inter blocks.
pub(super) struct Scaling([[Weights; 6]; 4]);

/// The weights of one kind of block. A block of more than 8 by 8 shares each among several coefficients.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    pub grid: [[u8; 8]; 8],
    pub dc: u8,
}

impl Weights {
    pub const FLAT: Self = Self { grid: [[16; 8]; 8], dc: 16 };

    /// Table 7-6, for intra blocks.
    const STANDARD: Self = Self {
        grid: [
            [16, 16, 16, 16, 17, 18, 21, 24],
            [16, 16, 16, 16, 17, 19, 22, 25],
            [16, 16, 17, 18, 20, 22, 25, 29],
            [16, 16, 18, 21, 24, 27, 31, 36],
            [17, 17, 20, 24, 30, 35, 41, 47],
            [18, 19, 22, 27, 35, 44, 54, 65],
            [21, 22, 25, 31, 41, 54, 70, 88],
            [24, 25, 29, 36, 47, 65, 88, 115],
        ],
        dc: 16,
    };

    fn read(r: &mut Bits, size: u32) -> Result<Self, Failure> {
        let mut weight = if size > 3 { (r.signed(-7..=247)? + 8) as u8 } else { 8 };
        let mut weights = Self { dc: weight, ..Self::FLAT };
        for &[x, y] in scan(Order::Diagonal, size.min(3)).places() {
            weight = weight.wrapping_add(r.signed(-128..=127)? as u8);
            weights.grid[usize::from(y)][usize::from(x)] = weight;
        }
        Ok(if size > 3 { weights } else { Self { dc: weights.grid[0][0], ..weights } })
    }
}

impl Default for Scaling {
    fn default() -> Self {
        Self([Weights::FLAT, Weights::STANDARD, Weights::STANDARD, Weights::STANDARD].map(|weights| [weights; 6]))
    }
}

impl Scaling {
    pub fn read_if_present(r: &mut Bits) -> Result<Option<Self>, Failure> {
        if !r.flag()? {
            return Ok(None);
        }
        let mut scaling = Self::default();
        for (size, lists) in (2..).zip(&mut scaling.0) {
            for index in 0..if size == 5 { 2 } else { 6 } {
                // A list that refers to itself keeps its default.
                let list =
                    if r.flag()? { Weights::read(r, size)? } else { lists[(index - r.unsigned(index)?) as usize] };
                lists[index as usize] = list;
            }
        }
        Ok(Some(scaling))
    }

    pub fn weights(&self, size: u32, plane: usize) -> &Weights {
        // The largest chroma blocks have no list of their own.
        let size = if plane > 0 { size.min(4) } else { size };
        &self.0[size as usize - 2][plane]
    }
}
