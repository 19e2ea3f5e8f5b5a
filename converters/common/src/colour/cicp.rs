//! Chooses the conversion for the code points of ITU-T H.273. Runs in the decode worker.

use moxcms::{
    Chromaticity, CicpColorPrimaries, CicpProfile, ColorPrimaries, ColorProfile, MatrixCoefficients,
    TransferCharacteristics,
};

use super::hdr::{Signal, ToneMap};
use super::{Method, Route, calibrated, from_grey, from_srgb, icc, profile_of};
use crate::picture::{Channels, Chromaticities};

/// The method for samples with these code points, or why they cannot be used.
pub(super) fn method(primaries: u8, transfer: u8, route: Route) -> Result<Method, String> {
    if route.channels == Channels::Cmyk {
        return Err("it is not for CMYK pixels".into());
    }
    let grey = matches!(route.channels, Channels::Grey | Channels::GreyAlpha);
    if let Some(signal) = Signal::of(transfer) {
        if grey {
            return Ok(from_grey(|value| signal.grey(value), route.depth));
        }
        // HDR video is in BT.2020 unless it says otherwise.
        let source = with_primaries(if primaries == 2 { 9 } else { primaries })?;
        return Ok(Method::Hdr(ToneMap::new(signal, &source, &profile_of(route.gamut))));
    }
    match gamma(transfer)? {
        None if grey || primaries <= 2 => Ok(from_srgb(route)),
        Some(gamma) if grey => Ok(from_grey(|value| value.powf(gamma), route.depth)),
        gamma => {
            let mut profile = with_primaries(primaries)?;
            if let Some(gamma) = gamma {
                calibrated::set_gamma(&mut profile, gamma);
            }
            icc::connect(&profile, route)
        }
    }
}

pub(super) fn check(primaries: u8, transfer: u8) -> Result<(), String> {
    if Signal::of(transfer).is_none() {
        gamma(transfer)?;
    }
    with_primaries(primaries).map(drop)
}

/// What the code point of some primaries stands for, if they are those of video, whose white is D65.
pub fn chromaticities(primaries: u8) -> Option<Chromaticities> {
    let code = CicpColorPrimaries::try_from(primaries).ok().filter(|_| matches!(primaries, 1 | 5..=7 | 9 | 12 | 22))?;
    let ColorPrimaries { red, green, blue } = code.try_into().ok()?;
    let [white, red, green, blue] = [Chromaticity::D65, red, green, blue].map(|Chromaticity { x, y }| [x, y]);
    Some(Chromaticities { white, red, green, blue })
}

/// The power of a transfer curve, or `None` for the sRGB curve.
fn gamma(transfer: u8) -> Result<Option<f32>, String> {
    match transfer {
        // The video curves describe a camera, not a screen. Browsers show them as sRGB in AVIF.
        0..=3 | 6 | 7 | 11..=15 => Ok(None),
        4 => Ok(Some(2.2)),
        5 => Ok(Some(2.8)),
        8 => Ok(Some(1.0)),
        17 => Ok(Some(2.6)),
        _ => Err(format!("transfer curve {transfer} is not known")),
    }
}

/// A profile with these primaries and the sRGB curve.
fn with_primaries(primaries: u8) -> Result<ColorProfile, String> {
    if primaries <= 2 {
        return Ok(ColorProfile::new_srgb());
    }
    let color_primaries = CicpColorPrimaries::try_from(primaries).ok().filter(|&p| p != CicpColorPrimaries::Reserved);
    Ok(ColorProfile::new_from_cicp(CicpProfile {
        color_primaries: color_primaries.ok_or_else(|| format!("primaries {primaries} are not known"))?,
        transfer_characteristics: TransferCharacteristics::Srgb,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    }))
}
