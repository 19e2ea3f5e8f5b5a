//! Finds the smallest form of a picture that is held whole, by packing each with libdeflate.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use libdeflater::{CompressionLvl, Compressor};
use png::{BitDepth, ColorType};

use super::filter::{self, Filter};
use super::packer::pack_indices;
use crate::palette::Indexed;

/// libdeflate's level for each effort, and the highest at which forms are compared.
const LEVELS: [i32; 10] = [1, 2, 5, 7, 7, 8, 9, 9, 10, 12];
const COMPARING_LEVEL: i32 = 7;
/// From this effort on, a chart gets zlib-rs's longest search, whose time grows with the bytes that it packs to.
const LONG_SEARCH: u8 = 4;
const LONG_SEARCH_BYTES: usize = 16 << 10;
/// From this effort on, every form is tried with every filter.
pub(super) const THOROUGH: u8 = 7;
/// Below that, samples are tried beside a palette that is more than one part in so many of its file.
const HEAVY_PALETTE: usize = 25;
const ALL_FILTERS: [Filter; 5] = [Filter::None, Filter::Sub, Filter::Up, Filter::Average, Filter::Paeth];

/// On Arm, libdeflate asks `/proc` what the CPU can do, at its first checksum.
pub(crate) fn warm_up() {
    libdeflater::adler32(&[0]);
}

/// What a pixel is.
#[derive(Clone)]
pub(super) struct Form {
    pub colour: ColorType,
    pub depth: BitDepth,
    pub palette: Vec<[u8; 4]>,
}

impl Form {
    pub fn direct(colour: ColorType) -> Self {
        Self { colour, depth: BitDepth::Eight, palette: Vec::new() }
    }

    pub fn indexed(palette: Vec<[u8; 4]>) -> Self {
        let depth = match palette.len() {
            ..=2 => BitDepth::One,
            3..=4 => BitDepth::Two,
            5..=16 => BitDepth::Four,
            _ => BitDepth::Eight,
        };
        Self { colour: ColorType::Indexed, depth, palette }
    }

    /// The alpha of each colour, as far as the last that is not opaque.
    pub fn alphas(&self) -> Option<Vec<u8>> {
        let last = self.palette.iter().rposition(|colour| colour[3] < 255)?;
        Some(self.palette[..=last].iter().map(|colour| colour[3]).collect())
    }

    /// What its palette adds to the file.
    fn bytes(&self) -> usize {
        let chunk = |len: usize| if len > 0 { 12 + len } else { 0 };
        chunk(3 * self.palette.len()) + chunk(self.alphas().map_or(0, |alphas| alphas.len()))
    }
}

struct Candidate {
    form: Form,
    filtered: Vec<u8>,
    packed: Vec<u8>,
}

impl Candidate {
    fn bytes(&self) -> usize {
        self.form.bytes() + self.packed.len()
    }
}

/// Keeps the smallest of the forms that it has tried.
pub(super) struct Search {
    width: usize,
    effort: u8,
    best: Option<Candidate>,
}

impl Search {
    pub fn new(width: u32, effort: u8) -> Self {
        Self { width: width as usize, effort: effort.min(9), best: None }
    }

    pub fn try_indices(&mut self, Indexed { palette, indices }: &Indexed) -> io::Result<()> {
        // With the translucent colours first, fewer alphas are written. In order of brightness, indices can be predicted.
        let mut sorted = palette.clone();
        let brightness = |[red, green, blue, _]: [u8; 4]| 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue);
        sorted.sort_by_key(|colour| (colour[3], brightness(*colour)));
        let places: Vec<_> =
            palette.iter().map(|colour| sorted.iter().take_while(|other| *other != colour).count() as u8).collect();
        let (form, mut rows, mut row) = (Form::indexed(sorted), Vec::new(), Vec::new());
        for indices in indices.chunks(self.width) {
            row.clear();
            row.extend(indices.iter().map(|index| places[usize::from(*index)]));
            pack_indices(&row, form.depth as usize, &mut rows);
        }
        self.try_rows(&form, &rows)
    }

    /// Whether the same pixels may be smaller without their palette.
    pub fn wants_samples(&self) -> bool {
        self.effort >= THOROUGH
            || self.best.as_ref().is_none_or(|best| HEAVY_PALETTE * best.form.bytes() > best.bytes())
    }

    /// Leaves out the channels that say nothing. A colour profile needs the picture to `stay_coloured`.
    pub fn try_samples(
        &mut self,
        pixels: impl Iterator<Item = [u8; 4]> + Clone,
        stay_coloured: bool,
    ) -> io::Result<()> {
        let is_grey = !stay_coloured && pixels.clone().all(|[red, green, blue, _]| red == green && green == blue);
        let (colour, rows): (_, Vec<_>) = match (is_grey, pixels.clone().all(|pixel| pixel[3] == 255)) {
            (true, true) => (ColorType::Grayscale, pixels.map(|pixel| pixel[0]).collect()),
            (true, false) => (ColorType::GrayscaleAlpha, pixels.flat_map(|[grey, .., alpha]| [grey, alpha]).collect()),
            (false, true) => (ColorType::Rgb, pixels.flat_map(|[red, green, blue, _]| [red, green, blue]).collect()),
            (false, false) => (ColorType::Rgba, pixels.flatten().collect()),
        };
        self.try_rows(&Form::direct(colour), &rows)
    }

    fn try_rows(&mut self, form: &Form, rows: &[u8]) -> io::Result<()> {
        let row_bytes = (self.width * form.colour.samples() * form.depth as usize).div_ceil(8);
        let choices: Vec<&[Filter]> = match form.colour {
            _ if self.effort >= THOROUGH => ALL_FILTERS.chunks(1).chain([&ALL_FILTERS[..]]).collect(),
            ColorType::Indexed => vec![&[Filter::None]],
            _ => vec![&[Filter::None], &[Filter::Paeth]],
        };
        for filters in choices {
            let filtered = filter::choose(rows, row_bytes, form.colour.samples(), filters);
            let mut packed = pack(&filtered, LEVELS[usize::from(self.effort)].min(COMPARING_LEVEL))?;
            if self.effort >= LONG_SEARCH && packed.len() < (filtered.len() / 16).min(LONG_SEARCH_BYTES) {
                let mut zlib = ZlibEncoder::new(Vec::new(), Compression::best());
                zlib.write_all(&filtered)?;
                packed = std::cmp::min_by_key(packed, zlib.finish()?, Vec::len);
            }
            let candidate = Candidate { form: form.clone(), filtered, packed };
            if self.best.as_ref().is_none_or(|best| candidate.bytes() < best.bytes()) {
                self.best = Some(candidate);
            }
        }
        Ok(())
    }

    /// The best form, and its data.
    pub fn finish(self) -> io::Result<(Form, Vec<u8>)> {
        let Candidate { form, filtered, mut packed } = self.best.ok_or(io::ErrorKind::InvalidInput)?;
        let level = LEVELS[usize::from(self.effort)];
        if level > COMPARING_LEVEL {
            packed = std::cmp::min_by_key(packed, pack(&filtered, level)?, Vec::len);
        }
        Ok((form, packed))
    }
}

fn pack(bytes: &[u8], level: i32) -> io::Result<Vec<u8>> {
    let mut compressor = Compressor::new(CompressionLvl::new(level).map_err(|_| io::ErrorKind::InvalidInput)?);
    let mut packed = vec![0; compressor.zlib_compress_bound(bytes.len())];
    let len = compressor.zlib_compress(bytes, &mut packed).map_err(io::Error::other)?;
    packed.truncate(len);
    Ok(packed)
}
