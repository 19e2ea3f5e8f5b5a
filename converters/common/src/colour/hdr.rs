//! Tone-maps PQ and HLG (ITU-R BT.2100) for an ordinary screen. Runs in the decode worker.
//!
//! Light is measured against HDR reference white. Shadows and mid-tones keep their level, and all
//! above them is rolled off into the room that is left, by a pixel's largest channel so that its
//! hue stays. The curve needs no peak level, which files seldom state truthfully.

use moxcms::ColorProfile;

use super::{encode_srgb, to_byte};
use crate::picture::Channels;

/// In cd/m², by ITU-R BT.2408.
const REFERENCE_WHITE: f32 = 203.0;
/// The screen that HLG is shown on, in cd/m², and the system gamma that goes with it.
const HLG_PEAK: f32 = 1000.0;
const HLG_GAMMA: f32 = 1.2;
/// The share of reference white at which the roll-off begins.
const KNEE: f32 = 0.5;
/// Entries in each table: the 12 bits of the deepest HDR picture.
const STEPS: usize = 4096;
const LAST: f32 = (STEPS - 1) as f32;

/// An HDR transfer curve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signal {
    Pq,
    Hlg,
}

impl Signal {
    /// The curve with this code point, if it is an HDR one.
    pub fn of(transfer: u8) -> Option<Self> {
        match transfer {
            16 => Some(Self::Pq),
            18 => Some(Self::Hlg),
            _ => None,
        }
    }

    /// The tone-mapped light of a grey sample.
    pub fn grey(self, value: f32) -> f32 {
        let light = self.linear(value);
        let light = light * self.gain(light);
        light * roll_off(light)
    }

    /// A sample as light from 0 to 1: on the screen for PQ, in the scene for HLG.
    fn linear(self, value: f32) -> f32 {
        match self {
            Self::Pq => {
                let root = value.powf(1.0 / 78.843_75);
                ((root - 0.835_937_5).max(0.0) / (18.851_563 - 18.6875 * root)).powf(1.0 / 0.159_301_76)
            }
            Self::Hlg if value <= 0.5 => value * value / 3.0,
            Self::Hlg => (((value - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
        }
    }

    /// The factor from [`linear`](Self::linear) to multiples of reference white, at this luminance.
    fn gain(self, luminance: f32) -> f32 {
        match self {
            Self::Pq => 10_000.0 / REFERENCE_WHITE,
            Self::Hlg => HLG_PEAK / REFERENCE_WHITE * luminance.powf(HLG_GAMMA - 1.0),
        }
    }
}

/// The factor that brings `light` below 1.
fn roll_off(light: f32) -> f32 {
    if light <= KNEE {
        return 1.0;
    }
    let over = (light - KNEE) / (1.0 - KNEE);
    (KNEE + (1.0 - KNEE) * over / (1.0 + over)) / light
}

/// The conversion of HDR colour pixels.
pub(super) struct ToneMap {
    signal: Signal,
    linear: Vec<f32>,
    /// From the source's linear primaries to the target's.
    matrix: [[f32; 3]; 3],
    encoded: Vec<u8>,
}

impl ToneMap {
    pub fn new(signal: Signal, source: &ColorProfile, target: &ColorProfile) -> Self {
        let steps = || (0..STEPS).map(|step| step as f32 / LAST);
        Self {
            signal,
            linear: steps().map(|value| signal.linear(value)).collect(),
            matrix: source.transform_matrix(target).to_f32().v,
            encoded: steps().map(encode_srgb).collect(),
        }
    }

    pub fn apply(&self, src: &[u16], channels: Channels, dst: &mut [u8]) {
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        for (src, dst) in src.chunks_exact(channels.count()).zip(dst.chunks_exact_mut(channels.count())) {
            let source = [0, 1, 2].map(|channel| self.linear[usize::from(src[channel] >> 4)]);
            let gain = self.signal.gain(dot(source, [0.2627, 0.6780, 0.0593]));
            let light = self.matrix.map(|row| dot(row, source) * gain);
            let scale = roll_off(light[0].max(light[1]).max(light[2])) * LAST;
            for (out, light) in dst.iter_mut().zip(light) {
                *out = self.encoded[((light * scale + 0.5) as usize).min(STEPS - 1)];
            }
            if channels.has_alpha() {
                dst[3] = to_byte(src[3]);
            }
        }
    }
}
