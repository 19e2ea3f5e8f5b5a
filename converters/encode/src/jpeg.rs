//! Writes JPEG.

use std::io::Write;

use glovebox_common::colour;
use glovebox_common::libjpeg::{Compressor, Settings};
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;

use super::{Encoder, Rows, Sink, notice};

/// libjpeg's limit.
const MAX_SIDE: u32 = 65_500;

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Jpeg { encoding: *encoding, exif: Vec::new() })
}

struct Jpeg {
    encoding: Encoding,
    /// The body of the EXIF segment, if there is to be one.
    exif: Vec<u8>,
}

impl Encoder for Jpeg {
    fn copyright(&mut self, notice: &str) {
        self.exif = [&b"Exif\0\0"[..], &notice::exif(notice)].concat();
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let Encoding { quality, progressive, gamut, .. } = self.encoding;
        let settings = settings(frame.width, frame.height, frame.layout, quality, !self.encoding.is_ycc420())?;
        let settings = Settings { progressive, dpi: frame.dpi.map_or(0, |dpi| dpi.round() as u16), ..settings };
        let profile =
            if gamut == Gamut::P3 && frame.layout != Layout::Grey { colour::p3_profile() } else { Vec::new() };
        write(&settings, &self.exif, &profile, rows, out)
    }

    fn finish(self: Box<Self>, _: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}

/// A baseline JPEG with no profile, to go inside another file.
pub(crate) fn compress(
    pixels: &[u8],
    width: u32,
    height: u32,
    layout: Layout,
    quality: u8,
    full_chroma: bool,
) -> Result<Vec<u8>, Failure> {
    let mut file = Vec::new();
    write(
        &settings(width, height, layout, quality, full_chroma)?,
        &[],
        &[],
        &mut Rows::from_memory(pixels),
        &mut file,
    )?;
    Ok(file)
}

fn settings(width: u32, height: u32, layout: Layout, quality: u8, full_chroma: bool) -> Result<Settings, Failure> {
    if width.max(height) > MAX_SIDE {
        return Err(Failure::limit(format_args!(
            "a JPEG has at most {MAX_SIDE} pixels a side, and this would be {width}x{height}: give a smaller size"
        )));
    }
    Ok(Settings {
        width,
        height,
        pixel_bytes: layout.bytes() as u32,
        quality: quality.into(),
        dpi: 0,
        in_planes: layout == Layout::Ycc420,
        progressive: false,
        full_chroma,
    })
}

fn write(
    settings: &Settings,
    exif: &[u8],
    profile: &[u8],
    rows: &mut Rows,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut compressor = Compressor::new(out, settings, exif, profile)?;
    while let Some(strip) = rows.next_strip()? {
        compressor = compressor.write(strip)?;
    }
    compressor.finish()
}
