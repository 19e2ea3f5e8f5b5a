//! Chooses among the chunks in which a PNG describes its colours, as Chromium does.

use glovebox_common::picture::{Chromaticities, Colour};
use glovebox_common::{Context, colour};
use glovebox_media::WarningKind;
use png::{Info, ScaledFloat, SourceChromaticities};

/// What the first usable of `cICP`, `iCCP`, `sRGB` and `gAMA` says, if there is one.
pub(in crate::image) fn declared(info: &Info, cx: &Context) -> Option<Colour> {
    const UNSPECIFIED: u8 = 2;
    let codes = info
        .coding_independent_code_points
        .filter(|codes| codes.is_video_full_range_image)
        .filter(|codes| codes.color_primaries != UNSPECIFIED && codes.transfer_function != UNSPECIFIED)
        .map(|codes| by_code_points(codes.color_primaries, codes.transfer_function));
    let profile = info.icc_profile.as_ref().map(|profile| Colour::Icc(profile.to_vec()));
    for colour in [codes, profile].into_iter().flatten() {
        match colour::check(&colour) {
            Ok(()) => return Some(colour),
            Err(why) => cx.warn(WarningKind::ProfileIgnored, &colour::ignored(&why)),
        }
    }
    if info.srgb.is_some() {
        return Some(Colour::Srgb);
    }
    // Chromaticities without a gamma count for nothing.
    let gamma = 1.0 / info.gama_chunk?.into_value();
    let chromaticities = info.chrm_chunk.map(chromaticities);
    // Alone, a gamma of about 2.2 is how older programs say sRGB.
    let means_srgb = chromaticities.is_none() && (2.2 / gamma - 1.0).abs() < 0.05;
    Some(if means_srgb { Colour::Srgb } else { Colour::Calibrated { gamma, chromaticities } })
}

fn by_code_points(primaries: u8, transfer: u8) -> Colour {
    match (transfer, colour::chromaticities(primaries)) {
        // In a PNG, though not in an AVIF, Chromium shows the video curves as a television does (BT.1886).
        (1 | 6 | 11 | 14 | 15, chromaticities @ Some(_)) => Colour::Calibrated { gamma: 2.4, chromaticities },
        _ => Colour::Cicp { primaries, transfer },
    }
}

fn chromaticities(SourceChromaticities { white, red, green, blue }: SourceChromaticities) -> Chromaticities {
    let point = |(x, y): (ScaledFloat, ScaledFloat)| [x.into_value(), y.into_value()];
    Chromaticities { white: point(white), red: point(red), green: point(green), blue: point(blue) }
}
