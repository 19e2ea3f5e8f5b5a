//! The sequence parameter set (7.3.2.2): a picture's size, sampling, block sizes and colour.

use glovebox_protocol::Failure;

use super::bits::{Bits, out_of_range};
use super::pps::Scaling;
use super::refuse_if;

/// The code point that says nothing.
const UNSPECIFIED: u8 = 2;

/// What the stream says of its colour, in code points of ITU-T H.273.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names are the standard's")]
pub struct Signal {
    pub primaries: u8,
    pub transfer: u8,
    pub matrix: u8,
    pub full_range: bool,
}

/// Sizes of blocks are base-2 logarithms, here and in the rest of the decoder.
pub(super) struct Sps {
    pub id: u32,
    /// Coded width and height: whole smallest coding blocks.
    pub size: [usize; 2],
    /// Luma samples to leave off at the left, right, top and bottom.
    pub window: [usize; 4],
    /// By how many bits chroma is narrower and shorter than luma.
    pub chroma: Option<[usize; 2]>,
    pub bits: u32,
    pub min_coding: u32,
    pub ctb: u32,
    pub min_transform: u32,
    pub max_transform: u32,
    pub transform_depth: u32,
    pub scaling: Option<Scaling>,
    pub sao: bool,
    pub pcm: Option<Pcm>,
    pub references: References,
    pub strong_smoothing: bool,
    pub signal: Signal,
}

/// Which blocks may hold raw samples.
pub(super) struct Pcm {
    /// Of luma and of chroma.
    pub bits: [u32; 2],
    pub sizes: std::ops::RangeInclusive<u32>,
    pub unfiltered: bool,
}

/// As much about reference pictures as it takes to read past them in a slice header.
pub(super) struct References {
    pub order_bits: u32,
    /// How many pictures each short-term set has.
    pub short_term: Vec<u32>,
    pub long_term: Option<u32>,
    pub temporal_motion: bool,
}

impl Sps {
    pub fn read(r: &mut Bits) -> Result<Self, Failure> {
        r.skip(4);
        let sub_layers = r.fixed(3)?;
        r.skip(1);
        skip_profile(r, sub_layers)?;
        let id = r.unsigned(15)?;
        let chroma = [None, Some([1, 1]), Some([1, 0]), Some([0, 0])][r.unsigned(3)? as usize];
        refuse_if(chroma == Some([0, 0]) && r.flag()?, "separate colour planes")?;
        let size = [r.unsigned(65535)? as usize, r.unsigned(65535)? as usize];
        let window = read_window(r, chroma.unwrap_or_default())?;
        let (bits, chroma_bits) = (r.unsigned(8)? + 8, r.unsigned(8)? + 8);
        refuse_if(bits > 12, "more than 12 bits")?;
        refuse_if(chroma.is_some() && chroma_bits != bits, "unequal bit depths")?;
        let order_bits = r.unsigned(12)? + 4;
        let orderings = if r.flag()? { sub_layers + 1 } else { 1 };
        r.skip_numbers(3 * orderings)?;

        let min_coding = r.unsigned(3)? + 3;
        let ctb = min_coding + r.unsigned(6 - min_coding)?;
        let min_transform = r.unsigned(min_coding - 3)? + 2;
        let max_transform = min_transform + r.unsigned(ctb.min(5) - min_transform)?;
        r.skip_numbers(1)?;
        let transform_depth = r.unsigned(4)?;
        let scaling = if r.flag()? { Some(Scaling::read_if_present(r)?.unwrap_or_default()) } else { None };
        r.skip(1);
        let sao = r.flag()?;
        let pcm = if r.flag()? { Some(Pcm::read(r, bits)?) } else { None };
        let references = References::read(r, order_bits)?;
        let strong_smoothing = r.flag()?;
        let signal = read_tail(r, sub_layers)?;

        let fits = |axis: usize| {
            size[axis].is_multiple_of(1 << min_coding) && window[2 * axis] + window[2 * axis + 1] < size[axis]
        };
        if ctb < 4 || !fits(0) || !fits(1) {
            return Err(out_of_range());
        }
        Ok(Self {
            id,
            size,
            window,
            chroma,
            bits,
            min_coding,
            ctb,
            min_transform,
            max_transform,
            transform_depth,
            scaling,
            sao,
            pcm,
            references,
            strong_smoothing,
            signal,
        })
    }

    /// Columns and rows of coding tree blocks.
    pub fn ctbs(&self) -> [usize; 2] {
        self.size.map(|side| side.div_ceil(1 << self.ctb))
    }

    pub fn planes(&self) -> usize {
        if self.chroma.is_some() { 3 } else { 1 }
    }

    /// By how many bits a plane is narrower and shorter than luma.
    pub fn shift(&self, plane: usize) -> [usize; 2] {
        self.chroma.filter(|_| plane > 0).unwrap_or_default()
    }

    pub fn max_sample(&self) -> i16 {
        (1 << self.bits) - 1
    }

    /// What deeper samples add to each quantiser.
    pub fn qp_offset(&self) -> i32 {
        6 * (self.bits as i32 - 8)
    }

    /// The chroma quantiser for an index (table 8-10).
    pub fn chroma_qp(&self, index: i32) -> i32 {
        match index {
            _ if self.chroma != Some([1, 1]) => index.min(51),
            ..30 => index,
            30..44 => [29, 30, 31, 32, 33, 33, 34, 34, 35, 35, 36, 36, 37, 37][index as usize - 30],
            _ => index - 6,
        }
    }
}

impl Pcm {
    fn read(r: &mut Bits, depth: u32) -> Result<Self, Failure> {
        let bits = [r.fixed(4)? + 1, r.fixed(4)? + 1];
        if bits[0].max(bits[1]) > depth {
            return Err(out_of_range());
        }
        let min = r.unsigned(2)? + 3;
        Ok(Self { bits, sizes: min..=min + r.unsigned(5 - min)?, unfiltered: r.flag()? })
    }
}

impl References {
    fn read(r: &mut Bits, order_bits: u32) -> Result<Self, Failure> {
        let mut short_term = Vec::new();
        for _ in 0..r.unsigned(64)? {
            short_term.push(skip_short_term_set(r, &short_term, false)?);
        }
        let long_term = if r.flag()? { Some(r.unsigned(32)?) } else { None };
        r.skip(long_term.unwrap_or(0) * (order_bits + 1));
        Ok(Self { order_bits, short_term, long_term, temporal_motion: r.flag()? })
    }
}

/// Passes over a short-term reference picture set (7.3.7), and gives its number of pictures.
pub(super) fn skip_short_term_set(r: &mut Bits, earlier: &[u32], in_slice: bool) -> Result<u32, Failure> {
    if earlier.is_empty() || !r.flag()? {
        let count = r.unsigned(16)? + r.unsigned(16)?;
        for _ in 0..count {
            r.skip_numbers(1)?;
            r.skip(1);
        }
        return Ok(count);
    }
    let last = earlier.len() - 1;
    let back = if in_slice { r.unsigned(last as u32)? as usize } else { 0 };
    r.skip(1);
    r.skip_numbers(1)?;
    (0..=earlier[last - back]).try_fold(0, |count, _| Ok(count + u32::from(r.flag()? || r.flag()?)))
}

fn skip_profile(r: &mut Bits, sub_layers: u32) -> Result<(), Failure> {
    const PROFILE: u32 = 88;
    const LEVEL: u32 = 8;
    let mut further = 0;
    r.skip(PROFILE + LEVEL);
    for _ in 0..sub_layers {
        further += PROFILE * r.fixed(1)? + LEVEL * r.fixed(1)?;
    }
    r.skip(if sub_layers > 0 { 2 * (8 - sub_layers) + further } else { 0 });
    Ok(())
}

fn read_window(r: &mut Bits, shift: [usize; 2]) -> Result<[usize; 4], Failure> {
    let mut window = [0; 4];
    if r.flag()? {
        for (side, margin) in window.iter_mut().enumerate() {
            *margin = (r.unsigned(65535)? as usize) << shift[side / 2];
        }
    }
    Ok(window)
}

/// Reads the video usability information and the extensions behind it.
fn read_tail(r: &mut Bits, sub_layers: u32) -> Result<Signal, Failure> {
    let mut signal = Signal { primaries: UNSPECIFIED, transfer: UNSPECIFIED, matrix: UNSPECIFIED, full_range: false };
    let usability = r.flag()?;
    if usability {
        read_signal(r, &mut signal)?;
    }
    // Some encoders get the rest of that information wrong or cut it short, and none of it is needed.
    if (!usability || skip_timing(r, sub_layers).is_ok()) && r.flag().unwrap_or(false) {
        let extensions = r.fixed(8).unwrap_or(0);
        refuse_if(extensions & 0x10 != 0, "screen content coding")?;
        // Two of the nine tools are for inter prediction only.
        refuse_if(extensions & 0x80 != 0 && r.fixed(9)? & 0b1_1101_1011 != 0, "range extension tools")?;
    }
    Ok(signal)
}

/// The first half of E.2.1.
fn read_signal(r: &mut Bits, signal: &mut Signal) -> Result<(), Failure> {
    const EXPLICIT_ASPECT: u32 = 255;
    if r.flag()? && r.fixed(8)? == EXPLICIT_ASPECT {
        r.skip(32);
    }
    if r.flag()? {
        r.skip(1);
    }
    if r.flag()? {
        r.skip(3);
        signal.full_range = r.flag()?;
        if r.flag()? {
            [_, signal.primaries, signal.transfer, signal.matrix] = r.fixed(24)?.to_be_bytes();
        }
    }
    Ok(())
}

/// The second half of E.2.1.
fn skip_timing(r: &mut Bits, sub_layers: u32) -> Result<(), Failure> {
    let skip_if_present = |r: &mut Bits, numbers| if r.flag()? { r.skip_numbers(numbers) } else { Ok(()) };
    skip_if_present(r, 2)?;
    r.skip(3);
    skip_if_present(r, 4)?;
    if r.flag()? {
        r.skip(64);
        skip_if_present(r, 1)?;
        if r.flag()? {
            skip_buffering(r, sub_layers)?;
        }
    }
    if r.flag()? {
        r.skip(3);
        r.skip_numbers(5)?;
    }
    Ok(())
}

/// The hypothetical reference decoder's parameters (E.2.2).
fn skip_buffering(r: &mut Bits, sub_layers: u32) -> Result<(), Failure> {
    let models = r.fixed(2)?.count_ones();
    let by_unit = models > 0 && r.flag()?;
    r.skip(23 * (u32::from(models > 0) + u32::from(by_unit)));
    for _ in 0..=sub_layers {
        let fixed_rate = r.flag()? || r.flag()?;
        r.skip_numbers(fixed_rate.into())?;
        let buffers = if !fixed_rate && r.flag()? { 1 } else { r.unsigned(31)? + 1 };
        for _ in 0..models * buffers {
            r.skip_numbers(if by_unit { 4 } else { 2 })?;
            r.skip(1);
        }
    }
    Ok(())
}
