//! Decodes intra pictures of HEVC (ITU-T H.265), as HEIC files hold them. Runs in the decode worker.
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

use self::bits::{Bits, unescape};
pub use self::frame::{Frame, Shape};
use self::header::Segment;
use self::pps::Pps;
pub use self::sps::Signal;
use self::sps::Sps;

const SPS: u8 = 33;
const PPS: u8 = 34;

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

/// Decodes the first picture in some NAL units, if `check_size` allows its size.
pub fn decode(units: &[&[u8]], check_size: impl Fn([usize; 2]) -> Result<(), Failure>) -> Result<Frame, Failure> {
    let mut started = None;
    decode_into(&mut started, units, check_size)?;
    let mut frame = started.filter(Frame::is_complete).ok_or_else(|| damaged("part of it is missing"))?;
    deblock::apply(&mut frame);
    sao::apply(&mut frame);
    Ok(frame)
}

/// What there is of a picture that [`decode`] refuses as damaged, if anything.
pub fn salvage(units: &[&[u8]], check_size: impl Fn([usize; 2]) -> Result<(), Failure>) -> Option<Frame> {
    let mut started = None;
    let _fails_again = decode_into(&mut started, units, check_size);
    started?.into_partial()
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
