//! HEIC: HEVC pictures in a HEIF file. Runs in the decode worker.

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_pipeline::Decoder;
use glovebox_protocol::Failure;

use super::heif::{self, Codec, Flavour, Planes, Shape, Signal};
use crate::boxes::{Bytes, Kind};

/// Bytes of an `hvcC` box before the size of its length prefixes.
const CONFIG_PROFILE: usize = 21;

/// Opens a HEIC file.
pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    const KINDS: &[Kind] = &[*b"hvc1", *b"hev1"];
    heif::open(cx, Flavour { format: Format::Heic, kinds: KINDS, codec: |cx| Ok(Box::new(Hevc(cx.clone()))) })
}

struct Hevc(Context);

impl Codec for Hevc {
    fn decode(&mut self, config: &[u8], data: &[u8]) -> Result<Box<dyn Planes>, Failure> {
        Ok(Box::new(glovebox_hevc::decode(&units(config, data)?, |size| self.check_size(size))?))
    }

    fn salvage(&mut self, config: &[u8], data: &[u8]) -> Option<Box<dyn Planes>> {
        Some(Box::new(glovebox_hevc::salvage(&units(config, data).ok()?, |size| self.check_size(size))?))
    }
}

impl Hevc {
    fn check_size(&self, [width, height]: [usize; 2]) -> Result<(), Failure> {
        self.0.check_size(width as u32, height as u32)
    }
}

impl Planes for glovebox_hevc::Frame {
    fn shape(&self) -> Shape {
        let glovebox_hevc::Shape { size, bits, chroma, signal } = self.shape();
        let glovebox_hevc::Signal { primaries, transfer, matrix, full_range } = signal;
        Shape { size, bits, chroma, signal: Signal { primaries, transfer, matrix, full_range } }
    }

    fn read(&self, plane: usize, y: usize, out: &mut [u16]) {
        self.read_row(plane, y, out);
    }
}

/// The NAL units of an `hvcC` box, and then those of the picture's data.
fn units<'a>(config: &'a [u8], data: &'a [u8]) -> Result<Vec<&'a [u8]>, Failure> {
    let (mut config, mut data, mut units) = (Bytes::new(config), Bytes::new(data), Vec::new());
    config.take(CONFIG_PROFILE)?;
    let prefix = usize::from(config.u8()? & 3) + 1;
    for _ in 0..config.u8()? {
        config.u8()?;
        for _ in 0..config.u16()? {
            let length = config.u16()?;
            units.push(config.take(length.into())?);
        }
    }
    // What is cut short here is either padding, or shows as a missing part of the picture.
    while let Ok(length) = data.uint(prefix) {
        units.push(data.take((length as usize).min(data.rest().len()))?);
    }
    Ok(units)
}
