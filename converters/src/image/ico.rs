//! Reads the largest picture of an ICO, through the `image` crate. Runs in the decode worker.
//!
//! The directory is read here. That crate prefers depth to size, and refuses what browsers show: a
//! PNG that is not RGBA, and an entry whose size in the directory is wrong.

use std::io::{Cursor, Read, Seek, SeekFrom};

use glovebox_common::Context;
use glovebox_common::picture::Colour;
use glovebox_media::Format;
use glovebox_pipeline::Decoder;
use glovebox_protocol::Failure;
use image::ImageDecoder;
use image::codecs::ico::IcoDecoder;
use image::codecs::png::PngDecoder;

use super::bmp::{Bitmap, failure, show_if_invisible};

/// The length of a bitmap's usual header.
const INFO_HEADER: usize = 40;

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let entry = largest_entry(cx).ok_or_else(|| Failure::corrupt("the icon is cut short, or has no picture"))?;
    let (decoder, colour): (Box<dyn ImageDecoder>, _) = if entry.starts_with(b"\x89PNG") {
        let headers = png::Decoder::new(Cursor::new(&entry)).read_info();
        let colour = headers.ok().and_then(|reader| super::png::colour::declared(reader.info(), cx));
        (Box::new(PngDecoder::new(Cursor::new(entry)).map_err(failure)?), colour)
    } else {
        (Box::new(IcoDecoder::new(Cursor::new(icon_of(entry))).map_err(failure)?), None)
    };
    let colour = colour.unwrap_or(Colour::Srgb);
    Ok(Box::new(Bitmap { cx: cx.clone(), format: Format::Ico, decoder, colour, dpi: None }))
}

/// The data of the entry with the most pixels and, among equals, the most bits in each.
fn largest_entry(cx: &Context) -> Option<Vec<u8>> {
    let mut input = cx.input();
    let mut header = [0; 6];
    input.read_exact(&mut header).ok()?;
    let mut entries = vec![[0; 16]; u16::from_le_bytes([header[4], header[5]]).into()];
    input.read_exact(entries.as_flattened_mut()).ok()?;
    // A side of 0 stands for 256 or more.
    let side = |byte: u8| u32::from(byte.wrapping_sub(1)) + 1;
    let entry = entries.iter().max_by_key(|entry| (side(entry[0]) * side(entry[1]), entry[6], field(*entry, 8)))?;
    input.seek(SeekFrom::Start(field(entry, 12).into())).ok()?;
    let mut data = Vec::new();
    input.take(field(entry, 8).into()).read_to_end(&mut data).ok()?;
    (data.len() >= INFO_HEADER).then_some(data)
}

/// An icon file of this one bitmap, with a directory that agrees with it.
fn icon_of(mut bitmap: Vec<u8>) -> Vec<u8> {
    // The height counts the mask's rows too.
    let (width, height) = (field(&bitmap, 4), field(&bitmap, 8) / 2);
    if bitmap[14] == 32 {
        let length = (width as usize).saturating_mul(height as usize * 4);
        let start = field(&bitmap, 0) as usize;
        if let Some(pixels) = bitmap.get_mut(start..start.saturating_add(length)) {
            show_if_invisible(pixels);
        }
    }
    let [width, height] = [width, height].map(|side| u8::try_from(side).unwrap_or(0));
    let directory = [0, 0, 1, 0, 1, 0, width, height, 0, 0, 1, 0, 0, 0];
    let start = directory.len() as u32 + 8;
    [&directory[..], &(bitmap.len() as u32).to_le_bytes(), &start.to_le_bytes(), &bitmap].concat()
}

fn field(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[at / 4])
}
