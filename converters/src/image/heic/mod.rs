//! HEIC: intra pictures of HEVC (ITU-T H.265) in a HEIF file. Runs in the decode worker.
//!
//! It reads 8 to 12 bits and 4:0:0 to 4:4:4, with slices, tiles and wavefronts. Inter prediction
//! and the optional tools of the 4:4:4 profiles are refused by name. Clause numbers are the
//! standard's. The decoder is our own because the others are copyleft, start threads, or do not
//! read the 4:2:2 that cameras write.

mod bits;
mod cabac;
mod deblock;
mod frame;
mod header;
mod intra;
mod pps;
mod residual;
mod sao;
mod scan;
mod slice;
mod sps;
#[cfg(test)]
mod tests;
mod transform;
mod tree;
mod unit;

use std::rc::Rc;

use glovebox_protocol::Failure;
use glovebox_protocol::media::Format;

use self::bits::{Bits, unescape};
use self::frame::Frame;
use self::header::Segment;
use self::pps::Pps;
use self::sps::Sps;
use super::boxes::{Bytes, Kind};
use super::heif::{self, Codec, Flavour, Planes};
use crate::decoder::{Context, Decoder};

const SPS: u8 = 33;
const PPS: u8 = 34;
/// Bytes of an `hvcC` box before the size of its length prefixes.
const CONFIG_PROFILE: usize = 21;

fn damaged(what: &str) -> Failure {
    Failure::corrupt(format_args!("the HEVC picture is damaged: {what}"))
}

fn refuse_if(used: bool, tool: &str) -> Result<(), Failure> {
    if used {
        Err(Failure::unsupported(format_args!("the HEVC picture uses {tool}, which is not read")))
    } else {
        Ok(())
    }
}

/// The parameter sets seen so far. A later one replaces an earlier one of the same id.
#[derive(Default)]
struct Sets {
    sps: Vec<Rc<Sps>>,
    pps: Vec<Rc<Pps>>,
}

impl Sets {
    fn find(&self, pps_id: u32) -> Option<(Rc<Sps>, Rc<Pps>)> {
        let pps = self.pps.iter().rfind(|pps| pps.id == pps_id)?;
        Some((self.sps.iter().rfind(|sps| sps.id == pps.sps_id)?.clone(), pps.clone()))
    }
}

/// Opens a HEIC file.
pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    const KINDS: &[Kind] = &[*b"hvc1", *b"hev1"];
    heif::open(cx, Flavour { format: Format::Heic, kinds: KINDS, codec: |cx| Ok(Box::new(Hevc(cx.clone()))) })
}

struct Hevc(Context);

impl Codec for Hevc {
    fn decode(&mut self, config: &[u8], data: &[u8]) -> Result<Box<dyn Planes>, Failure> {
        Ok(Box::new(decode(&units(config, data)?, |size| self.check_size(size))?))
    }

    fn salvage(&mut self, config: &[u8], data: &[u8]) -> Option<Box<dyn Planes>> {
        let mut started = None;
        let _fails_again = decode_into(&mut started, &units(config, data).ok()?, |size| self.check_size(size));
        Some(Box::new(started?.into_partial()?))
    }
}

impl Hevc {
    fn check_size(&self, [width, height]: [usize; 2]) -> Result<(), Failure> {
        self.0.check_size(width as u32, height as u32)
    }
}

/// Decodes the first picture in some NAL units, if `check_size` allows its size.
fn decode(units: &[&[u8]], check_size: impl Fn([usize; 2]) -> Result<(), Failure>) -> Result<Frame, Failure> {
    let mut started = None;
    decode_into(&mut started, units, check_size)?;
    let mut frame = started.filter(Frame::is_complete).ok_or_else(|| damaged("part of it is missing"))?;
    deblock::apply(&mut frame);
    sao::apply(&mut frame);
    Ok(frame)
}

/// Decodes slices until the picture is complete or the units end. `started` keeps it even after a failure.
fn decode_into(
    started: &mut Option<Frame>,
    units: &[&[u8]],
    check_size: impl Fn([usize; 2]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut sets = Sets::default();
    for (&[first, second], body) in units.iter().filter_map(|unit| unit.split_first_chunk()) {
        let (kind, layer) = (first >> 1 & 63, (first & 1) << 5 | second >> 3);
        match kind {
            _ if layer != 0 => {}
            SPS => sets.sps.push(Rc::new(Sps::read(&mut Bits::new(&unescape(body)))?)),
            PPS => sets.pps.push(Rc::new(Pps::read(&mut Bits::new(&unescape(body)))?)),
            0..=9 | 16..=21 => {
                let body = unescape(body);
                let (segment, data) = Segment::read(kind, &body, &sets)?;
                check_size(segment.sps.size)?;
                let frame = match started {
                    Some(frame) => frame,
                    None => started.insert(Frame::new(segment.sps.clone(), &segment.pps)?),
                };
                slice::decode(frame, segment, data)?;
                if frame.is_complete() {
                    break;
                }
            }
            _ => {}
        }
    }
    Ok(())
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
