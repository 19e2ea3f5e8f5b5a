//! Turns a TIFF row's bytes into numbers: undoes the predictor and unpacks. Runs in the decode worker.

use std::io::{self, Read};

use glovebox_protocol::Failure;

use super::directory::{Directory, Tag, number};
use super::photometric::{CIELAB, PALETTE};

/// How samples are stored, and room for one row of them.
pub(super) struct Samples {
    pub per_pixel: usize,
    pub bits: usize,
    planar: bool,
    kind: Kind,
    predictor: Predictor,
    big_endian: bool,
    bytes: Vec<u8>,
    levels: Vec<u16>,
    survey: Survey,
    white: f32,
}

/// What the floats read so far have been. No tag says whether they run to 1, to 255 or further.
#[derive(Default)]
struct Survey {
    up_to_one: u64,
    over_one: u64,
    peak: f32,
}

impl Survey {
    fn note(&mut self, value: f32) -> f32 {
        self.up_to_one += u64::from(value > 0.0 && value <= 1.0);
        self.over_one += u64::from(value > 1.0);
        self.peak = self.peak.max(if value.is_finite() { value } else { 0.0 });
        value
    }

    /// A minority over 1 are highlights, which are clipped.
    fn white(&self) -> f32 {
        match self.peak {
            _ if self.over_one <= self.up_to_one => 1.0,
            // Resampling overshoots a little.
            16.0..320.0 => 255.0,
            peak => peak,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Into a palette, and so not scaled.
    Index,
    Unsigned,
    /// Below zero is black.
    Signed,
    /// 0 is black, and white is for the [`Survey`] to say.
    Float,
}

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    Horizontal,
    Float,
}

impl Samples {
    pub fn new(directory: &Directory) -> Result<Self, Failure> {
        let per_pixel = directory.number(Tag::SamplesPerPixel).unwrap_or(1).clamp(1, u16::MAX.into()) as usize;
        let depths = directory.numbers(Tag::BitsPerSample);
        let bits = depths.first().map_or(1, |&bits| bits as usize);
        let kind = match (directory.number(Tag::PhotometricInterpretation), directory.number(Tag::SampleFormat), bits) {
            _ if depths.iter().take(per_pixel).any(|&other| other != bits as u64) => None,
            (Some(PALETTE), _, 1..=16) => Some(Kind::Index),
            (Some(PALETTE), ..) => None,
            (Some(CIELAB), Some(2), 8 | 16) | (_, None | Some(1 | 4), 1..=16 | 24 | 32 | 64) => Some(Kind::Unsigned),
            (_, Some(2), 8 | 16 | 32 | 64) => Some(Kind::Signed),
            (_, Some(3), 16 | 32 | 64) => Some(Kind::Float),
            _ => None,
        };
        let unread = || Failure::unsupported(format_args!("this kind of TIFF sample, of {bits} bits, is not read"));
        // Only the general-purpose compressions have a predictor, whatever the tag says.
        let predicted = matches!(directory.number(Tag::Compression), Some(5 | 8 | 32946 | 50000));
        let predictor = match (directory.number(Tag::Predictor).filter(|_| predicted), bits) {
            (None | Some(0 | 1), _) => Predictor::None,
            (Some(2), 8 | 16 | 32 | 64) => Predictor::Horizontal,
            (Some(3), 16 | 32 | 64) => Predictor::Float,
            _ => return Err(unread()),
        };
        Ok(Self {
            per_pixel,
            bits,
            planar: directory.number(Tag::PlanarConfiguration) == Some(2),
            kind: kind.ok_or_else(unread)?,
            predictor,
            // The floating-point predictor has a byte order of its own.
            big_endian: directory.file.big_endian || predictor == Predictor::Float,
            bytes: Vec::new(),
            levels: Vec::new(),
            survey: Survey::default(),
            white: 1.0,
        })
    }

    /// Whether all rows must be read once, before [`Self::end_survey`], to learn their range.
    pub fn needs_survey(&self) -> bool {
        self.kind == Kind::Float
    }

    pub fn end_survey(&mut self) {
        self.white = self.survey.white();
    }

    pub fn planes(&self) -> usize {
        if self.planar { self.per_pixel } else { 1 }
    }

    /// The samples of a pixel that lie side by side.
    pub fn interleaved(&self) -> usize {
        self.per_pixel / self.planes()
    }

    pub fn row_bytes(&self, width: u32) -> usize {
        (width as usize * self.interleaved() * self.bits).div_ceil(8)
    }

    /// Whether a row can be read as the bytes that it is stored in.
    pub fn are_bytes(&self) -> bool {
        self.bits == 8 && self.kind == Kind::Unsigned
    }

    fn read_bytes(&mut self, source: &mut dyn Read, width: u32) -> io::Result<&[u8]> {
        self.bytes.resize(self.row_bytes(width), 0);
        source.read_exact(&mut self.bytes)?;
        match (self.predictor, self.interleaved()) {
            (Predictor::None, _) => {}
            (_, 1) => accumulate_pixels::<1>(&mut self.bytes),
            (_, 3) => accumulate_pixels::<3>(&mut self.bytes),
            (_, 4) => accumulate_pixels::<4>(&mut self.bytes),
            (_, stride) => accumulate::<1>(&mut self.bytes, stride, true),
        }
        Ok(&self.bytes)
    }

    fn read_levels(&mut self, source: &mut dyn Read, width: u32) -> io::Result<&[u16]> {
        self.bytes.resize(self.row_bytes(width), 0);
        self.levels.resize(width as usize * self.interleaved(), 0);
        source.read_exact(&mut self.bytes)?;
        match self.bits {
            8 => self.unpack_bytes::<1>(),
            16 => self.unpack_bytes::<2>(),
            24 => self.unpack_bytes::<3>(),
            32 => self.unpack_bytes::<4>(),
            64 => self.unpack_bytes::<8>(),
            _ => self.unpack_bits(),
        }
        Ok(&self.levels)
    }

    fn unpack_bytes<const N: usize>(&mut self) {
        let (stride, big_endian) = (self.interleaved(), self.big_endian);
        match self.predictor {
            Predictor::None => {}
            Predictor::Horizontal => accumulate::<N>(&mut self.bytes, stride, big_endian),
            Predictor::Float => {
                // The row holds the first bytes of all samples, then their second bytes, and so on.
                accumulate::<1>(&mut self.bytes, stride, true);
                let count = self.levels.len();
                self.bytes = (0..count * N).map(|at| self.bytes[at % N * count + at / N]).collect();
            }
        }
        let values = self.bytes.as_chunks::<N>().0.iter().map(|bytes| number(bytes, big_endian));
        let pairs = self.levels.iter_mut().zip(values);
        match self.kind {
            Kind::Index => pairs.for_each(|(level, value)| *level = value as u16),
            Kind::Unsigned => pairs.for_each(|(level, value)| *level = widen(value, N * 8)),
            Kind::Signed => pairs.for_each(|(level, value)| {
                *level = if value >> (N * 8 - 1) == 0 { widen(value, N * 8 - 1) } else { 0 };
            }),
            Kind::Float => pairs.for_each(|(level, value)| {
                *level = (self.survey.note(float(value, N)) / self.white * 65535.0 + 0.5) as u16
            }),
        }
    }

    fn unpack_bits(&mut self) {
        let (mut bytes, mut held, mut count) = (self.bytes.iter(), 0u64, 0);
        let scale = if self.kind == Kind::Index { 1 << 16 } else { (0xffff_u64 << 16).div_ceil((1 << self.bits) - 1) };
        for level in &mut self.levels {
            while count < self.bits {
                held = held << 8 | u64::from(bytes.next().copied().unwrap_or(0));
                count += 8;
            }
            count -= self.bits;
            *level = (((held >> count & ((1 << self.bits) - 1)) * scale) >> 16) as u16;
        }
    }
}

/// A sample as it is read.
pub(super) trait Sample: Copy + Default {
    /// The next row of a block.
    fn read_row<'a>(samples: &'a mut Samples, source: &mut dyn Read, width: u32) -> io::Result<&'a [Self]>;
}

/// Only for samples that [are bytes](Samples::are_bytes).
impl Sample for u8 {
    fn read_row<'a>(samples: &'a mut Samples, source: &mut dyn Read, width: u32) -> io::Result<&'a [Self]> {
        samples.read_bytes(source, width)
    }
}

/// A palette index, or a level from 0 to 65535.
impl Sample for u16 {
    fn read_row<'a>(samples: &'a mut Samples, source: &mut dyn Read, width: u32) -> io::Result<&'a [Self]> {
        samples.read_levels(source, width)
    }
}

/// Adds to each pixel of `N` one-byte samples the one before it.
fn accumulate_pixels<const N: usize>(row: &mut [u8]) {
    let mut sum = [0_u8; N];
    for pixel in row.as_chunks_mut::<N>().0 {
        sum = std::array::from_fn(|at| sum[at].wrapping_add(pixel[at]));
        *pixel = sum;
    }
}

/// Adds to each sample of `N` bytes the one `stride` samples before it.
fn accumulate<const N: usize>(row: &mut [u8], stride: usize, big_endian: bool) {
    let samples = row.as_chunks_mut::<N>().0;
    for at in stride..samples.len() {
        let sum = number(&samples[at], big_endian).wrapping_add(number(&samples[at - stride], big_endian));
        samples[at] = std::array::from_fn(|byte| sum.to_le_bytes()[if big_endian { N - 1 - byte } else { byte }]);
    }
}

/// Scales a number of `bits` bits to 16.
fn widen(value: u64, bits: usize) -> u16 {
    (if bits >= 16 { value >> (bits - 16) } else { value * 0xffff / ((1 << bits) - 1) }) as u16
}

fn float(value: u64, bytes: usize) -> f32 {
    match bytes {
        // Moving a half's fields into place leaves its exponent 112 too small.
        2 if value < 0x8000 => f32::from_bits((value as u32) << 13) * 2f32.powi(112),
        2 => 0.0,
        4 => f32::from_bits(value as u32),
        _ => f64::from_bits(value) as f32,
    }
}
