//! Reads BMP, through the `image` crate. Runs in the decode worker.

use std::io::{Cursor, Read, Seek, SeekFrom};

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;
use image::codecs::bmp::BmpDecoder;
use image::{ColorType, ImageDecoder, ImageError};

use super::partial;
use crate::exif::Exif;

const FILE_HEADER: u64 = 14;
/// The length of the one version of the header that can point to a profile.
const V5_HEADER: usize = 124;

/// A single picture that the `image` crate decodes whole: a BMP, or an entry of an ICO.
pub(super) struct Bitmap {
    pub cx: Context,
    pub format: Format,
    pub decoder: Box<dyn ImageDecoder>,
    pub colour: Colour,
    pub dpi: Option<f64>,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let decoder: Box<dyn ImageDecoder> = if lacks_last_padding(cx.input()) == Some(true) {
        cx.warn(WarningKind::Repaired, "the BMP's last row is not padded");
        let mut file = cx.input().into_vec()?;
        file.extend([0; 3]);
        Box::new(BmpDecoder::new(Cursor::new(file)).map_err(failure)?)
    } else {
        Box::new(BmpDecoder::new(cx.input()).map_err(failure)?)
    };
    let colour = profile(cx.input()).map_or(Colour::Srgb, Colour::Icc);
    Ok(Box::new(Bitmap { cx: cx.clone(), format: Format::Bmp, decoder, colour, dpi: dpi(cx.input()) }))
}

impl Decoder for Bitmap {
    fn facts(&self) -> Facts {
        let (width, height) = self.decoder.dimensions();
        let mut facts = Facts::new(self.format, width, height);
        facts.alpha = self.decoder.color_type().has_alpha();
        facts.dpi = self.dpi.map(|dpi| dpi as f32);
        facts
    }

    fn decode(self: Box<Self>, _: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let ((width, height), kind) = (self.decoder.dimensions(), self.decoder.color_type());
        let channels = match (kind.has_color(), kind.has_alpha()) {
            (false, false) => Channels::Grey,
            (false, true) => Channels::GreyAlpha,
            (true, false) => Channels::Rgb,
            (true, true) => Channels::Rgba,
        };
        let depth = if kind.bytes_per_pixel() == kind.channel_count() { Depth::Eight } else { Depth::Sixteen };
        let raster = Raster::new(width, height, channels, depth);
        let mut pixels = vec![0; raster.row_bytes() * height as usize];
        // The crate does not say how far it got, but leaves the other pixels alone.
        partial::blank(&raster, &mut pixels);
        match self.decoder.read_image_boxed(&mut pixels).map_err(failure) {
            Err(loss) if partial::has_colour(&raster, &pixels) => partial::accept(&self.cx, loss)?,
            outcome => outcome?,
        }
        if self.format == Format::Bmp && kind == ColorType::Rgba8 {
            show_if_invisible(&mut pixels);
        }
        out.whole(Picture { colour: self.colour, dpi: self.dpi, ..Picture::new(1, width, height) }, raster, &pixels)
    }
}

/// Many writers declare an alpha channel and leave it zero. Browsers show such a bitmap opaque.
pub(super) fn show_if_invisible(pixels: &mut [u8]) {
    let pixels = pixels.as_chunks_mut::<4>().0;
    if pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
}

pub(super) fn failure(error: ImageError) -> Failure {
    match error {
        ImageError::Unsupported(_) => Failure::unsupported(error),
        ImageError::IoError(_) => Failure::corrupt("the bitmap ends before its last pixel"),
        _ => Failure::corrupt(error),
    }
}

/// Whether an uncompressed file ends after its last pixel, but before that row's multiple of four bytes.
fn lacks_last_padding(mut input: Reader) -> Option<bool> {
    let [start, header, width, height, planes_and_bits, compression] = fields(&mut input, FILE_HEADER - 4)?;
    let row = (u64::from(width) * u64::from(planes_and_bits >> 16)).div_ceil(8);
    let stride = row.next_multiple_of(4);
    let end = stride.checked_mul(height.cast_signed().unsigned_abs().into())?.checked_add(start.into())?;
    Some(header >= 40 && matches!(compression, 0 | 3) && (1..=stride - row).contains(&end.checked_sub(input.len())?))
}

fn dpi(mut input: Reader) -> Option<f64> {
    let [header, _, _, _, _, _, per_metre] = fields(&mut input, FILE_HEADER)?;
    Exif::default().dpi((header >= 40).then(|| f64::from(per_metre) * 0.0254))
}

/// The embedded profile, which the `image` crate does not read.
fn profile(mut input: Reader) -> Option<Vec<u8>> {
    let header: [u32; V5_HEADER / 4] = fields(&mut input, FILE_HEADER)?;
    let (length, colour_space, [.., offset, size, _]) = (header[0], header[14], header);
    if length != V5_HEADER as u32 || colour_space.to_be_bytes() != *b"MBED" {
        return None;
    }
    input.seek(SeekFrom::Start(FILE_HEADER + u64::from(offset))).ok()?;
    let mut profile = Vec::new();
    input.take(size.into()).read_to_end(&mut profile).ok()?;
    Some(profile)
}

fn fields<const N: usize>(input: &mut Reader, at: u64) -> Option<[u32; N]> {
    let mut fields = [[0; 4]; N];
    input.seek(SeekFrom::Start(at)).and_then(|_| input.read_exact(fields.as_flattened_mut())).ok()?;
    Some(fields.map(u32::from_le_bytes))
}
