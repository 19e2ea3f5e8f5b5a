//! Turns a TIFF row's samples into pixels that the pipeline takes. Runs in the decode worker.

use glovebox_common::Context;
use glovebox_common::colour::Conversion;
use glovebox_common::picture::{Channels, Colour, Depth, Raster};
use glovebox_media::Gamut;
use glovebox_protocol::Failure;

use super::directory::{Directory, Tag};
use super::samples::Samples;
use super::ycbcr::Matrix;

const WHITE_IS_ZERO: u32 = 0;
const BLACK_IS_ZERO: u32 = 1;
const RGB: u32 = 2;
pub(super) const PALETTE: u32 = 3;
const MASK: u32 = 4;
const SEPARATED: u32 = 5;
pub(super) const YCBCR: u32 = 6;
pub(super) const CIELAB: u32 = 8;
const ICCLAB: u32 = 9;

pub(super) struct Photometric {
    model: Model,
    alpha: Option<Alpha>,
    per_pixel: usize,
    depth: Depth,
    levels: Vec<u16>,
}

enum Model {
    Grey {
        inverted: bool,
    },
    Rgb,
    Palette(Vec<[u16; 3]>),
    YCbCr(Matrix),
    /// `flip` is the bit that makes a* and b* count from their lowest value.
    Lab {
        flip: u16,
    },
    Cmyk,
    /// The pipeline takes no ink with alpha, so it is converted here.
    CmykAlpha(Box<Conversion>),
}

#[derive(Clone, Copy)]
pub(super) struct Alpha {
    /// Its place among a pixel's samples.
    index: usize,
    premultiplied: bool,
}

/// The interpretation, guessed if the tag is missing, and the samples that it needs.
fn interpretation(directory: &Directory) -> (u32, usize) {
    let colour = directory.number(Tag::SamplesPerPixel) >= Some(3);
    let bilevel = directory.number(Tag::BitsPerSample).unwrap_or(1) == 1;
    match directory.number(Tag::PhotometricInterpretation) {
        Some(SEPARATED) => (SEPARATED, 4),
        Some(number @ (RGB | YCBCR | CIELAB | ICCLAB)) if colour => (number, 3),
        None if colour => (RGB, 3),
        None if bilevel => (WHITE_IS_ZERO, 1),
        None | Some(RGB | YCBCR | CIELAB | ICCLAB | MASK) => (BLACK_IS_ZERO, 1),
        Some(number) => (number, 1),
    }
}

pub(super) fn alpha(directory: &Directory) -> Option<Alpha> {
    let (needed, per_pixel) = (interpretation(directory).1, directory.number(Tag::SamplesPerPixel)? as usize);
    let extras = directory.numbers(Tag::ExtraSamples);
    if extras.is_empty() {
        return (per_pixel == needed + 1).then_some(Alpha { index: needed, premultiplied: false });
    }
    let extra = extras.iter().position(|kind| matches!(kind, 1 | 2))?;
    let index = per_pixel.checked_sub(extras.len())? + extra;
    (needed..usize::from(u16::MAX)).contains(&index).then_some(Alpha { index, premultiplied: extras[extra] == 1 })
}

impl Photometric {
    /// Leaves in `colour` what the pixels will mean. `is_rgb` overrides the file's interpretation.
    pub fn new(
        directory: &Directory,
        samples: &Samples,
        is_rgb: bool,
        colour: &mut Colour,
        cx: &Context,
    ) -> Result<Self, Failure> {
        let ((number, needed), alpha) = (interpretation(directory), alpha(directory));
        let model = match number {
            _ if needed > samples.per_pixel => {
                return Err(Failure::unsupported("a TIFF of inks other than CMYK is not read"));
            }
            _ if is_rgb => Model::Rgb,
            WHITE_IS_ZERO | BLACK_IS_ZERO => Model::Grey { inverted: number == WHITE_IS_ZERO },
            RGB => Model::Rgb,
            PALETTE => Model::Palette(palette(directory)?),
            YCBCR => Model::YCbCr(Matrix::new(directory)),
            CIELAB | ICCLAB => Model::Lab { flip: if number == CIELAB { 0x8000 } else { 0 } },
            SEPARATED if alpha.is_none() => Model::Cmyk,
            SEPARATED => {
                Model::CmykAlpha(Conversion::new(colour, Channels::Cmyk, Depth::Sixteen, Gamut::Srgb, cx).into())
            }
            _ => {
                return Err(Failure::unsupported(format_args!("TIFF photometric interpretation {number} is not read")));
            }
        };
        if matches!(model, Model::Lab { .. } | Model::CmykAlpha(_)) {
            *colour = Colour::Srgb;
        }
        let depth = if samples.bits > 8 { Depth::Sixteen } else { Depth::Eight };
        Ok(Self { model, alpha, per_pixel: samples.per_pixel, depth, levels: Vec::new() })
    }

    pub fn raster(&self, width: u32, height: u32) -> Raster {
        let linear = matches!(self.model, Model::Grey { inverted: false } | Model::Rgb | Model::YCbCr(_));
        let premultiplied = linear && self.alpha.is_some_and(|alpha| alpha.premultiplied);
        Raster { width, height, channels: self.channels(), depth: self.depth, premultiplied }
    }

    fn channels(&self) -> Channels {
        match (&self.model, self.alpha) {
            (Model::Cmyk, _) => Channels::Cmyk,
            (Model::Grey { .. }, None) => Channels::Grey,
            (Model::Grey { .. }, Some(_)) => Channels::GreyAlpha,
            (_, None) => Channels::Rgb,
            (_, Some(_)) => Channels::Rgba,
        }
    }

    /// Whether the samples are the pixels already.
    pub fn is_as_stored(&self) -> bool {
        let is_direct = matches!(self.model, Model::Grey { inverted: false } | Model::Rgb | Model::Cmyk);
        is_direct && self.per_pixel == self.channels().count()
    }

    /// Adds the pixels of one row to `out`.
    pub fn append(&mut self, row: &[u16], out: &mut Vec<u8>) {
        let mut levels = std::mem::take(&mut self.levels);
        levels.clear();
        match &self.model {
            _ if self.is_as_stored() => levels.extend(row),
            Model::Grey { inverted: true } if self.per_pixel == 1 => levels.extend(row.iter().map(|level| !level)),
            Model::Grey { inverted: true } => {
                self.each(row, &mut levels, |pixel| self.straight(pixel).map(|grey: u16| !grey) as [u16; 1])
            }
            Model::Grey { inverted: false } => self.each(row, &mut levels, |pixel| [pixel[0]]),
            Model::Rgb => self.each(row, &mut levels, |pixel| [pixel[0], pixel[1], pixel[2]]),
            Model::Cmyk => self.each(row, &mut levels, |pixel| self.straight::<4>(pixel)),
            Model::YCbCr(matrix) => self.each(row, &mut levels, |pixel| matrix.to_rgb(pixel)),
            Model::Lab { flip } => self.each(row, &mut levels, |pixel| self.lab_to_srgb(pixel, *flip)),
            Model::Palette(colours) => {
                self.each(row, &mut levels, |pixel| colours.get(usize::from(pixel[0])).copied().unwrap_or_default());
            }
            Model::CmykAlpha(conversion) => {
                let ink: Vec<[u16; 4]> = row.chunks(self.per_pixel).map(|pixel| self.straight(pixel)).collect();
                let mut rgb = vec![[0; 3]; ink.len()];
                conversion.apply(bytemuck::cast_slice(&ink), rgb.as_flattened_mut());
                let mut rgb = rgb.into_iter();
                self.each(row, &mut levels, |_| rgb.next().unwrap_or_default().map(|level| u16::from(level) * 257));
            }
        }
        match self.depth {
            Depth::Eight => out.extend(levels.iter().map(|level| (level >> 8) as u8)),
            Depth::Sixteen => out.extend_from_slice(bytemuck::cast_slice(&levels)),
        }
        self.levels = levels;
    }

    /// Adds each pixel's `colour`, and its alpha if it has one.
    fn each<const N: usize>(&self, row: &[u16], out: &mut Vec<u16>, mut colour: impl FnMut(&[u16]) -> [u16; N]) {
        // Beside a palette index, alpha has not been scaled either.
        let scale = if matches!(self.model, Model::Palette(_)) && self.depth == Depth::Eight { 257 } else { 1 };
        for pixel in row.chunks_exact(self.per_pixel) {
            out.extend(colour(pixel));
            out.extend(self.alpha.map(|alpha| pixel[alpha.index] * scale));
        }
    }

    /// A pixel's first samples, divided by alpha if they have been multiplied by it.
    fn straight<const N: usize>(&self, pixel: &[u16]) -> [u16; N] {
        let alpha = self.alpha.filter(|alpha| alpha.premultiplied).map_or(0xffff, |alpha| pixel[alpha.index].max(1));
        std::array::from_fn(|i| (u32::from(pixel[i]) * 0xffff / u32::from(alpha)).min(0xffff) as u16)
    }

    /// CIE L*a*b* under D50, as Photoshop and libtiff take it.
    fn lab_to_srgb(&self, pixel: &[u16], flip: u16) -> [u16; 3] {
        /// From XYZ, each relative to the white, to linear sRGB, with Bradford's adaptation.
        const TO_SRGB: [[f32; 3]; 3] =
            [[3.0217, -1.6169, -0.4048], [-0.9437, 1.9161, 0.0276], [0.0694, -0.2290, 1.1596]];
        // The low byte of a widened 8-bit sample only repeats the high one.
        let significant = if self.depth == Depth::Eight { 0xff00 } else { 0xffff };
        let chroma = |level: u16| f32::from((level ^ flip) & significant) / 256.0 - 128.0;
        let y = (f32::from(pixel[0]) / 655.35 + 16.0) / 116.0;
        let expand = |t: f32| if t > 6.0 / 29.0 { t * t * t } else { (t - 4.0 / 29.0) * (108.0 / 841.0) };
        let xyz = [y + chroma(pixel[1]) / 500.0, y, y - chroma(pixel[2]) / 200.0].map(expand);
        TO_SRGB.map(|row| {
            let light = row[0] * xyz[0] + row[1] * xyz[1] + row[2] * xyz[2];
            let level = if light > 0.003_130_8 { 1.055 * light.powf(1.0 / 2.4) - 0.055 } else { 12.92 * light };
            (level * 65535.0 + 0.5) as u16
        })
    }
}

fn palette(directory: &Directory) -> Result<Vec<[u16; 3]>, Failure> {
    let map = directory.numbers(Tag::ColorMap);
    let count = map.len() / 3;
    if count == 0 {
        return Err(Failure::corrupt("the TIFF's palette is missing"));
    }
    // Some writers store 8-bit levels where 16 bits belong.
    let scale = if map.iter().all(|&level| level < 256) { 257 } else { 1 };
    Ok((0..count).map(|index| std::array::from_fn(|c| (map[c * count + index] * scale) as u16)).collect())
}
