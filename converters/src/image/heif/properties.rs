//! What the boxes attached to an item, or to a track's samples, say of its picture.

use std::rc::Rc;

use glovebox_protocol::Failure;

use super::Signal;
use super::view::{Change, View};
use crate::boxes::{Bytes, Kind};

const ALPHA_NAMES: [&[u8]; 2] = [b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1"];

#[derive(Clone, Default)]
pub(super) struct Properties {
    /// Width and height before any of the `changes`.
    pub size: Option<[usize; 2]>,
    /// The codec's own box.
    pub config: Rc<[u8]>,
    pub signal: Option<Signal>,
    pub profile: Option<Rc<[u8]>>,
    pub changes: Vec<Change>,
    /// Of an auxiliary picture: whether it is alpha, rather than depth or a gain map.
    pub is_alpha: Option<bool>,
}

impl Properties {
    /// Reads boxes in their order. A damaged one counts as absent.
    pub fn read<'a>(boxes: impl Iterator<Item = (Kind, Bytes<'a>)>) -> Self {
        let mut properties = Self::default();
        for (kind, body) in boxes {
            let _damaged = properties.add(kind, body);
        }
        properties
    }

    fn add(&mut self, kind: Kind, mut body: Bytes) -> Result<(), Failure> {
        match &kind {
            b"ispe" => {
                body.version()?;
                self.size = Some([body.u32()? as usize, body.u32()? as usize]);
            }
            b"av1C" | b"hvcC" => self.config = body.rest().into(),
            b"colr" => match &body.kind()? {
                b"nclx" => {
                    let [primaries, transfer, matrix] = [body.u16()?, body.u16()?, body.u16()?].map(|code| code as u8);
                    self.signal = Some(Signal { primaries, transfer, matrix, full_range: body.u8()? >= 0x80 });
                }
                b"prof" | b"rICC" => self.profile = Some(body.rest().into()),
                _ => {}
            },
            b"irot" => self.changes.push(Change::Turn(body.u8()? & 3)),
            b"imir" => self.changes.push(Change::Mirror { axis: usize::from(body.u8()? & 1 == 0) }),
            b"clap" => {
                let mut fraction = || Ok::<_, Failure>(f64::from(body.u32()? as i32) / f64::from(body.u32()?));
                self.changes
                    .push(Change::Crop { size: [fraction()?, fraction()?], offset: [fraction()?, fraction()?] });
            }
            b"auxC" | b"auxi" => {
                body.version()?;
                self.is_alpha = body.rest().split(|&byte| byte == 0).next().map(|name| ALPHA_NAMES.contains(&name));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes from a picture that this one is made of whatever this one does not say of its colour.
    pub fn inherit_colour(&mut self, source: &Self) {
        if self.signal.is_none_or(|signal| signal.primaries == Signal::UNSPECIFIED) {
            self.profile = self.profile.take().or_else(|| source.profile.clone());
        }
        self.signal = self.signal.or(source.signal);
    }

    /// What is to be seen of a picture that is coded at this size.
    pub fn view(&self, size: [usize; 2]) -> View {
        self.changes.iter().fold(View::whole(size), View::changed)
    }
}
