//! Turns a file's samples into 8-bit sRGB or Display P3. Runs in the decode worker.
//!
//! Every job is a fresh process, so set-up counts: a picture that is already in the wanted space
//! builds no table, whether it says so by a profile or by saying nothing.

mod calibrated;
mod cicp;
mod hdr;
mod icc;
mod press;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glovebox_media::{Gamut, WarningKind};
use moxcms::{ColorDateTime, ColorProfile, Transform8BitExecutor, Transform16BitExecutor};

pub use self::cicp::chromaticities;
use self::press::Press;
use crate::Context;
use crate::picture::{Channels, Colour, Depth};

/// Pixels converted at a time through a buffer on the stack.
const RUN: usize = 256;

/// The conversion of one picture's pixels to one gamut.
pub struct Conversion {
    channels: Channels,
    depth: Depth,
    method: Method,
}

enum Method {
    /// The samples already mean the right thing.
    Keep,
    /// The output for each grey sample, by its top bits.
    Grey(Vec<u8>),
    Cms8(Arc<Transform8BitExecutor>),
    Cms16(Arc<Transform16BitExecutor>),
    Hdr(hdr::ToneMap),
    /// CMYK without a profile, to sRGB and then by this transform, if any.
    Ink(Press, Option<Arc<Transform8BitExecutor>>),
}

/// The samples that a [`Method`] is wanted for, and where they are to go.
#[derive(Clone, Copy)]
struct Route {
    channels: Channels,
    depth: Depth,
    gamut: Gamut,
}

impl Conversion {
    /// A profile that is damaged or does not fit the pixels is ignored, with a warning.
    pub fn new(colour: &Colour, channels: Channels, depth: Depth, gamut: Gamut, cx: &Context) -> Self {
        Self::plan(colour, Route { channels, depth, gamut }, |why| {
            cx.warn(WarningKind::ProfileIgnored, &ignored(why));
        })
    }

    fn plan(colour: &Colour, route: Route, warn: impl FnOnce(&str)) -> Self {
        let chosen = match *colour {
            Colour::Srgb => Ok(from_srgb(route)),
            Colour::Icc(ref bytes) => icc::method(bytes, route),
            Colour::Cicp { primaries, transfer } => cicp::method(primaries, transfer, route),
            Colour::Calibrated { gamma, chromaticities } => calibrated::method(gamma, chromaticities, route),
        };
        let method = chosen.unwrap_or_else(|why| {
            warn(&why);
            from_srgb(route)
        });
        Self { channels: route.channels, depth: route.depth, method }
    }

    /// What [`apply`](Self::apply) writes, 8 bits a sample.
    pub fn output(&self) -> Channels {
        if self.channels == Channels::Cmyk { Channels::Rgb } else { self.channels }
    }

    /// Whether [`apply`](Self::apply) would only copy.
    pub fn is_identity(&self) -> bool {
        matches!(self.method, Method::Keep) && self.depth == Depth::Eight
    }

    /// Converts whole pixels with straight alpha. `dst` holds as many as `src`.
    pub fn apply(&self, src: &[u8], dst: &mut [u8]) {
        match (&self.method, self.depth) {
            (Method::Keep, Depth::Eight) => dst.copy_from_slice(src),
            (Method::Cms8(transform), Depth::Eight) => transform.transform(src, dst).expect("whole pixels"),
            _ => {
                let runs = src.chunks(RUN * self.channels.count() * self.depth.bytes());
                for (src, dst) in runs.zip(dst.chunks_mut(RUN * self.output().count())) {
                    let mut wide = [0; RUN * 4];
                    let wide = &mut wide[..src.len() / self.depth.bytes()];
                    widen(src, self.depth, wide);
                    self.apply_run(wide, dst);
                }
            }
        }
    }

    fn apply_run(&self, src: &[u16], dst: &mut [u8]) {
        let mut bytes = [0; RUN * 4];
        match &self.method {
            Method::Keep => narrow(src, dst),
            Method::Grey(table) => {
                narrow(src, dst);
                let shift = 16 - table.len().ilog2();
                for (grey, out) in src.iter().zip(dst).step_by(self.channels.count()) {
                    *out = table[usize::from(grey >> shift)];
                }
            }
            Method::Cms8(transform) => {
                narrow(src, &mut bytes);
                transform.transform(&bytes[..src.len()], dst).expect("whole pixels");
            }
            Method::Cms16(transform) => {
                let mut wide = [0; RUN * 4];
                transform.transform(src, &mut wide[..dst.len()]).expect("whole pixels");
                narrow(&wide, dst);
            }
            Method::Hdr(map) => map.apply(src, self.channels, dst),
            Method::Ink(press, None) => press.apply(src, dst),
            Method::Ink(press, Some(transform)) => {
                press.apply(src, &mut bytes);
                transform.transform(&bytes[..dst.len()], dst).expect("whole pixels");
            }
        }
    }
}

/// Says why a profile or code points cannot be understood, for a format that has a second choice.
pub fn check(colour: &Colour) -> Result<(), String> {
    match *colour {
        Colour::Icc(ref bytes) => icc::parse(bytes).map(drop).ok_or_else(|| icc::DAMAGED.into()),
        Colour::Cicp { primaries, transfer } => cicp::check(primaries, transfer),
        Colour::Srgb | Colour::Calibrated { .. } => Ok(()),
    }
}

/// The warning for a description of colour that is not used.
pub fn ignored(why: &str) -> String {
    format!("the colour profile was ignored: {why}")
}

/// The profile with which an encoder marks Display P3. It is the same in every file.
pub fn p3_profile() -> Vec<u8> {
    let mut profile = ColorProfile::new_display_p3();
    // The library's code points describe video; a reader that prefers them would misjudge the range.
    profile.cicp = None;
    profile.creation_date_time =
        ColorDateTime { year: 2026, month: 1, day_of_the_month: 1, hours: 0, minutes: 0, seconds: 0 };
    profile.encode().expect("a built-in profile can be written")
}

fn profile_of(gamut: Gamut) -> ColorProfile {
    if gamut == Gamut::P3 { ColorProfile::new_display_p3() } else { ColorProfile::new_srgb() }
}

/// The method for samples that say nothing of their colour. Greys are alike in both gamuts.
fn from_srgb(route: Route) -> Method {
    let to_gamut = |channels| {
        let route = Route { channels, ..route };
        (route.gamut != Gamut::Srgb)
            .then(|| icc::transform(&ColorProfile::new_srgb(), route).expect("built-in profiles connect"))
    };
    match route.channels {
        Channels::Grey | Channels::GreyAlpha => Method::Keep,
        Channels::Cmyk => Method::Ink(Press::new(), to_gamut(Channels::Rgb)),
        Channels::Rgb | Channels::Rgba => to_gamut(route.channels).map_or(Method::Keep, Method::Cms8),
    }
}

/// The method for grey samples whose light, from 0 to 1, is `curve` of their value.
fn from_grey(curve: impl Fn(f32) -> f32, depth: Depth) -> Method {
    let last: u16 = if depth == Depth::Eight { 255 } else { 4095 };
    let table: Vec<u8> = (0..=last).map(|i| encode_srgb(curve(f32::from(i) / f32::from(last)))).collect();
    if table.iter().copied().eq(0..=255) { Method::Keep } else { Method::Grey(table) }
}

/// From light to an 8-bit sample, by the curve that sRGB and Display P3 share.
fn encode_srgb(light: f32) -> u8 {
    let value = if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (value * 255.0 + 0.5) as u8
}

fn widen(src: &[u8], depth: Depth, dst: &mut [u16]) {
    match depth {
        Depth::Eight => dst.iter_mut().zip(src).for_each(|(wide, &byte)| *wide = u16::from(byte) * 257),
        Depth::Sixteen => bytemuck::cast_slice_mut(dst).copy_from_slice(src),
    }
}

fn narrow(src: &[u16], dst: &mut [u8]) {
    dst.iter_mut().zip(src).for_each(|(byte, &wide)| *byte = to_byte(wide));
}

fn to_byte(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}
