//! Reads an ICC profile and chooses the conversion for it. Runs in the decode worker.

use std::sync::Arc;

use moxcms::{
    CmsError, ColorProfile, DataColorSpace, Layout, RenderingIntent, ToneReprCurve, Transform8BitExecutor,
    TransformOptions,
};

use super::{Method, Route, cicp, encode_srgb, from_grey, hdr, profile_of};
use crate::picture::{Channels, Depth};

pub(super) const DAMAGED: &str = "it is damaged";

const HEADER: usize = 128;
/// The tags that say what a sample means. A fault in any other is no reason to lose the colours.
const NEEDED: [&[u8; 4]; 11] =
    [b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC", b"gTRC", b"bTRC", b"kTRC", b"A2B0", b"A2B1", b"wtpt", b"cicp"];

/// The method for samples that `bytes` describes, or why the profile cannot be used.
pub(super) fn method(bytes: &[u8], route: Route) -> Result<Method, String> {
    let profile = parse(bytes).ok_or(DAMAGED)?;
    let (space, name) = match route.channels {
        Channels::Grey | Channels::GreyAlpha => (DataColorSpace::Gray, "grey"),
        Channels::Rgb | Channels::Rgba => (DataColorSpace::Rgb, "RGB"),
        Channels::Cmyk => (DataColorSpace::Cmyk, "CMYK"),
    };
    if profile.color_space != space {
        return Err(format!("it is not for {name} pixels"));
    }
    // An HDR profile's own curves are only a stand-in for readers that do not know its code points.
    if let Some(codes) = profile.cicp
        && space != DataColorSpace::Cmyk
        && hdr::Signal::of(codes.transfer_characteristics as u8).is_some()
    {
        return cicp::method(codes.color_primaries as u8, codes.transfer_characteristics as u8, route);
    }
    if space == DataColorSpace::Gray { grey(&profile, route.depth) } else { connect(&profile, route) }
}

pub(super) fn parse(bytes: &[u8]) -> Option<ColorProfile> {
    let mut bytes = bytes.to_vec();
    let (count, table) = bytes.get_mut(HEADER..)?.split_first_chunk_mut::<4>()?;
    for entry in table.as_chunks_mut::<12>().0.iter_mut().take(u32::from_be_bytes(*count) as usize) {
        if !NEEDED.iter().any(|tag| entry.starts_with(*tag)) {
            entry[..4].fill(0);
        }
    }
    ColorProfile::new_from_slice(&bytes).ok()
}

fn grey(profile: &ColorProfile, depth: Depth) -> Result<Method, String> {
    let curve = rising(&profile.gray_trc).ok_or(DAMAGED)?;
    if profile.pcs != DataColorSpace::Lab {
        return Ok(from_grey(curve, depth));
    }
    let light = |lightness: f32| if lightness > 0.08 { ((lightness + 0.16) / 1.16).powi(3) } else { lightness / 9.033 };
    Ok(from_grey(|value| light(curve(value)), depth))
}

/// The curve as a function, unless it is missing or would make white no lighter than a dark grey.
fn rising(curve: &Option<ToneReprCurve>) -> Option<impl Fn(f32) -> f32 + use<>> {
    let curve = curve.as_ref()?.make_linear_evaluator().ok()?;
    (curve.evaluate_value(1.0) > curve.evaluate_value(0.25)).then_some(move |value| curve.evaluate_value(value))
}

/// The method for RGB or CMYK samples in `profile`.
pub(super) fn connect(profile: &ColorProfile, route: Route) -> Result<Method, String> {
    let by_table = profile.lut_a_to_b_perceptual.is_some() || profile.lut_a_to_b_colorimetric.is_some();
    let target = profile_of(route.gamut);
    if !by_table && is_alike(profile, &target).ok_or(DAMAGED)? {
        return Ok(Method::Keep);
    }
    // A linear or very wide space keeps its shadows in the low byte. A table is too coarse to care.
    let method = if route.depth == Depth::Sixteen && !by_table {
        let (from, to) = layouts(route.channels);
        profile.create_transform_16bit(from, &target, to, options(profile)).map(Method::Cms16)
    } else {
        transform(profile, route).map(Method::Cms8)
    };
    method.map_err(|_| DAMAGED.into())
}

/// Whether a matrix profile is `target` to within a step of 8 bits; `None` if it is no usable matrix profile.
fn is_alike(profile: &ColorProfile, target: &ColorProfile) -> Option<bool> {
    let curves = [rising(&profile.red_trc)?, rising(&profile.green_trc)?, rising(&profile.blue_trc)?];
    let (ours, theirs) = (profile.colorant_matrix(), target.colorant_matrix());
    ours.determinant().filter(|volume| volume.abs() > 1e-4)?;
    let same_primaries = ours.v.as_flattened().iter().zip(theirs.v.as_flattened()).all(|(a, b)| (a - b).abs() < 0.002);
    let same_curves = curves.iter().all(|curve| {
        (0..=255).step_by(15).all(|value: u8| encode_srgb(curve(f32::from(value) / 255.0)).abs_diff(value) <= 1)
    });
    Some(same_primaries && same_curves)
}

/// The 8-bit transform from `profile` to the route's gamut.
pub(super) fn transform(profile: &ColorProfile, route: Route) -> Result<Arc<Transform8BitExecutor>, CmsError> {
    let (from, to) = layouts(route.channels);
    profile.create_transform_8bit(from, &profile_of(route.gamut), to, options(profile))
}

fn layouts(channels: Channels) -> (Layout, Layout) {
    match channels {
        Channels::Cmyk => (Layout::Rgba, Layout::Rgb),
        Channels::Rgba => (Layout::Rgba, Layout::Rgba),
        _ => (Layout::Rgb, Layout::Rgb),
    }
}

fn options(profile: &ColorProfile) -> TransformOptions {
    let rendering_intent = match (&profile.lut_a_to_b_perceptual, &profile.lut_a_to_b_colorimetric) {
        (None, Some(_)) => RenderingIntent::RelativeColorimetric,
        _ => RenderingIntent::Perceptual,
    };
    TransformOptions { rendering_intent, allow_use_cicp_transfer: false, ..TransformOptions::default() }
}
