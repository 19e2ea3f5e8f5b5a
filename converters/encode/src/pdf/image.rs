//! Compresses a page's pixels in the way that suits them.
//!
//! Two colours become a fax, text and drawings a palette, and only photographs a JPEG.

use std::io::Write;

use glovebox_media::{Encoding, Layout};
use glovebox_protocol::Failure;

use super::file::{deflater, hex};
use super::raster::{Palette, Raster};
use crate::jpeg;

/// So few colours are a design, not smoothing, and are kept exactly.
const FEW_COLOURS: usize = 16;
/// A flat page that takes more bits a pixel than this has a photograph on it.
const MAX_DRAWING_BITS: usize = 1;
const MAX_JPEG_SIDE: usize = 65_500;

/// An image's stream, and the entries that say how to read it.
pub(super) struct Image {
    pub entries: String,
    pub data: Vec<u8>,
}

/// Compresses `raster`, whose samples are in the colour space `space`.
pub(super) fn compress(raster: &Raster, space: &str, encoding: &Encoding) -> Result<Image, Failure> {
    let effort = encoding.effort;
    if let Some(palette) = raster.palette(FEW_COLOURS) {
        return indexed(raster, &palette, space, effort);
    }
    if encoding.lossless || raster.width.max(raster.height()) > MAX_JPEG_SIDE {
        return exact(raster, space, effort);
    }
    if !raster.is_flat(&raster.samples) {
        return photo(raster, space, encoding, false);
    }
    // Each step divides 255, so that black and white stay as they are.
    let drawing = match encoding.quality {
        95.. => exact(raster, space, effort),
        50.. => exact(&raster.with_coarse_edges(17), space, effort),
        25.. => exact(&raster.with_coarse_edges(51), space, effort),
        _ => exact(&raster.with_coarse_edges(85), space, effort),
    }?;
    if 8 * drawing.data.len() <= MAX_DRAWING_BITS * raster.width * raster.height() {
        return Ok(drawing);
    }
    // JPEG blurs the text beside the photograph, so it has to earn its place.
    let photo = photo(raster, space, encoding, true)?;
    Ok(if 3 * photo.data.len() < 2 * drawing.data.len() { photo } else { drawing })
}

fn photo(raster: &Raster, space: &str, encoding: &Encoding, full_chroma: bool) -> Result<Image, Failure> {
    let layout = if raster.channels == 1 { Layout::Grey } else { Layout::Rgb };
    let (width, height) = (raster.width.try_into()?, raster.height().try_into()?);
    let data = jpeg::compress(&raster.samples, width, height, layout, encoding, full_chroma)?;
    Ok(Image { entries: format!("/ColorSpace {space}/BitsPerComponent 8/Filter/DCTDecode"), data })
}

fn exact(raster: &Raster, space: &str, effort: u8) -> Result<Image, Failure> {
    // A palette of more than a few greys is no smaller than the greys themselves.
    match raster.palette(if raster.channels == 1 { FEW_COLOURS } else { 256 }) {
        Some(palette) => indexed(raster, &palette, space, effort),
        None => direct(raster, space, effort),
    }
}

/// Every sample, with PNG's row filters: none where a row is flat, else the difference from above.
pub(super) fn direct(raster: &Raster, space: &str, effort: u8) -> Result<Image, Failure> {
    const NONE: u8 = 0;
    const UP: u8 = 2;
    let (mut zlib, mut line) = (deflater(effort), Vec::new());
    let mut above: Option<&[u8]> = None;
    for row in raster.samples.chunks(raster.row_bytes()) {
        line.clear();
        match above.replace(row).filter(|_| !raster.is_flat(row)) {
            Some(above) => line.extend([UP].into_iter().chain(row.iter().zip(above).map(|(a, b)| a.wrapping_sub(*b)))),
            None => line.extend([NONE].iter().chain(row)),
        }
        zlib.write_all(&line)?;
    }
    let Raster { width, channels, .. } = raster;
    let entries = format!(
        "/ColorSpace {space}/BitsPerComponent 8/Filter/FlateDecode\
         /DecodeParms<</Predictor 15/Colors {channels}/Columns {width}>>"
    );
    Ok(Image { entries, data: zlib.finish()? })
}

fn indexed(raster: &Raster, palette: &Palette, space: &str, effort: u8) -> Result<Image, Failure> {
    let bits = [1, 2, 4].into_iter().find(|bits| palette.count <= 1 << bits).unwrap_or(8);
    let (mut zlib, mut line) = (deflater(effort), Vec::new());
    for row in palette.indices.chunks(raster.width) {
        let pack = |group: &[u8]| group.iter().zip(1..).fold(0, |byte, (index, nth)| byte | index << (8 - nth * bits));
        line.clear();
        line.extend(row.chunks(8 / bits).map(pack));
        zlib.write_all(&line)?;
    }
    let (mut filter, mut data) = ("/FlateDecode".to_owned(), zlib.finish()?);
    // A fax is the smaller for print and the larger for dithering.
    if bits == 1
        && let Some(fax) = fax(&palette.indices, raster.width).filter(|fax| fax.len() < data.len())
    {
        let (columns, rows) = (raster.width, raster.height());
        filter = format!("/CCITTFaxDecode/DecodeParms<</K -1/Columns {columns}/Rows {rows}/BlackIs1 true>>");
        data = fax;
    }
    let colours = hex(palette.colours.iter().copied());
    let last = palette.count - 1;
    let entries = format!("/ColorSpace[/Indexed {space} {last}<{colours}>]/BitsPerComponent {bits}/Filter{filter}");
    Ok(Image { entries, data })
}

/// CCITT Group 4, with index 0 as its white: that is the first pixel's colour, and so the paper's.
fn fax(indices: &[u8], width: usize) -> Option<Vec<u8>> {
    // Some viewers decode no wider a fax.
    let columns = u16::try_from(width).ok()?;
    let mut encoder = fax::encoder::Encoder::new(fax::VecWriter::new());
    for row in indices.chunks(width) {
        let pixels = row.iter().map(|&index| if index == 0 { fax::Color::White } else { fax::Color::Black });
        encoder.encode_line(pixels, columns.into()).ok()?;
    }
    Some(encoder.finish().ok()?.finish())
}
