//! Chooses the conversion for samples that a gamma and chromaticities describe. Runs in the decode worker.

use moxcms::{Chromaticity, ColorPrimaries, ColorProfile, curve_from_gamma};

use super::{Method, Route, from_grey, from_srgb, icc};
use crate::picture::{Channels, Chromaticities};

const IMPOSSIBLE: &str = "its gamma or its chromaticities are impossible";

/// The method for samples whose light is their value to the power of `gamma`, or why there is none.
pub(super) fn method(gamma: f32, chromaticities: Option<Chromaticities>, route: Route) -> Result<Method, String> {
    let mut profile = ColorProfile::new_srgb();
    if let Some(chromaticities) = chromaticities {
        if !are_possible(chromaticities) {
            return Err(IMPOSSIBLE.into());
        }
        let Chromaticities { white, red, green, blue } = chromaticities;
        let [white, red, green, blue] = [white, red, green, blue].map(|[x, y]| Chromaticity::new(x, y));
        profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
    }
    match route.channels {
        Channels::Grey | Channels::GreyAlpha => Ok(from_grey(|value| value.powf(gamma), route.depth)),
        // EXIF's word on colour is often left over from before a picture was separated into inks.
        Channels::Cmyk => Ok(from_srgb(route)),
        Channels::Rgb | Channels::Rgba => {
            set_gamma(&mut profile, gamma);
            icc::connect(&profile, route).map_err(|_| IMPOSSIBLE.into())
        }
    }
}

pub(super) fn set_gamma(profile: &mut ColorProfile, gamma: f32) {
    let curve = Some(curve_from_gamma(gamma));
    (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
}

/// Whether each is a point of the diagram, and the primaries span a triangle.
fn are_possible(Chromaticities { white, red, green, blue }: Chromaticities) -> bool {
    let area = (green[0] - red[0]) * (blue[1] - red[1]) - (green[1] - red[1]) * (blue[0] - red[0]);
    let in_range = [white, red, green, blue].as_flattened().iter().all(|value| (0.0..=1.0).contains(value));
    in_range && white[1] > 0.0 && area.abs() > 1e-4
}
