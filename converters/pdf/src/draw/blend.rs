//! The blend modes: ISO 32000-2, 11.3.5.

use hayro::hayro_interpret::BlendMode;

use super::pixels::{Pixels, level, over, times};

type Rgb = [f32; 3];

/// Changes `source` so that laying it plainly over `backdrop` is to blend it with that.
pub(super) fn apply(mode: BlendMode, source: &mut Pixels, backdrop: &Pixels) {
    if !backdrop.is_grey {
        source.widen();
    }
    match mode {
        BlendMode::Normal => {}
        BlendMode::Multiply => multiply(source, backdrop),
        BlendMode::Screen => by_channel(source, backdrop, screen),
        BlendMode::Overlay => by_channel(source, backdrop, |below, above| hard_light(above, below)),
        BlendMode::Darken => by_channel(source, backdrop, f32::min),
        BlendMode::Lighten => by_channel(source, backdrop, f32::max),
        BlendMode::ColorDodge => by_channel(source, backdrop, dodge),
        BlendMode::ColorBurn => by_channel(source, backdrop, |below, above| 1.0 - dodge(1.0 - below, 1.0 - above)),
        BlendMode::HardLight => by_channel(source, backdrop, hard_light),
        BlendMode::SoftLight => by_channel(source, backdrop, soft_light),
        BlendMode::Difference => by_channel(source, backdrop, |below, above| (below - above).abs()),
        BlendMode::Exclusion => by_channel(source, backdrop, |below, above| below + above - 2.0 * below * above),
        BlendMode::Hue => by_pixel(source, backdrop, |below, above| compose(above, saturation(below), below)),
        BlendMode::Saturation => by_pixel(source, backdrop, |below, above| compose(below, saturation(above), below)),
        BlendMode::Color => by_pixel(source, backdrop, |below, above| with_luminosity(above, luminosity(below))),
        BlendMode::Luminosity => by_pixel(source, backdrop, |below, above| with_luminosity(below, luminosity(above))),
    }
}

/// Whether blending with white gives the same as blending with nothing.
pub(super) fn ignores_white(mode: BlendMode) -> bool {
    matches!(mode, BlendMode::Normal | BlendMode::Multiply | BlendMode::Darken)
}

/// The mode of highlights and shadows needs no division.
fn multiply(source: &mut Pixels, backdrop: &Pixels) {
    for (channel, plane) in source.colours_mut().iter_mut().enumerate() {
        for ((sample, below), alpha) in plane.iter_mut().zip(backdrop.colour(channel)).zip(&backdrop.alpha) {
            *sample = times(*sample, over(*below, *alpha, u8::MAX));
        }
    }
}

fn by_channel(source: &mut Pixels, backdrop: &Pixels, blend: impl Fn(f32, f32) -> f32) {
    let planes = source.colours_mut().len();
    for (channel, plane) in source.colours[..planes].iter_mut().enumerate() {
        let belows = backdrop.colour(channel).iter().zip(&backdrop.alpha);
        for ((sample, alpha), (below, below_alpha)) in plane.iter_mut().zip(&source.alpha).zip(belows) {
            let above = straight(*sample, *alpha);
            *sample = weigh(above, *alpha, blend(straight(*below, *below_alpha), above), *below_alpha);
        }
    }
}

fn by_pixel(source: &mut Pixels, backdrop: &Pixels, blend: impl Fn(Rgb, Rgb) -> Rgb) {
    source.widen();
    for (at, (alpha, below_alpha)) in source.alpha.iter().zip(&backdrop.alpha).enumerate() {
        let above = source.colours.each_ref().map(|plane| straight(plane[at], *alpha));
        let blended = blend([0, 1, 2].map(|channel| straight(backdrop.colour(channel)[at], *below_alpha)), above);
        for (channel, plane) in source.colours.iter_mut().enumerate() {
            plane[at] = weigh(above[channel], *alpha, blended[channel], *below_alpha);
        }
    }
}

/// A colour that was multiplied by `alpha`, as a fraction.
#[inline(always)]
fn straight(sample: u8, alpha: u8) -> f32 {
    f32::from(sample.min(alpha)) / f32::from(alpha.max(1))
}

/// The blended colour counts as far as there is a backdrop. The result is multiplied by `alpha` again.
#[inline(always)]
fn weigh(own: f32, alpha: u8, blended: f32, backdrop_alpha: u8) -> u8 {
    let [alpha, backdrop_alpha] = [alpha, backdrop_alpha].map(|alpha| f32::from(alpha) * (1.0 / 255.0));
    level((own + (blended - own) * backdrop_alpha) * alpha)
}

fn screen(below: f32, above: f32) -> f32 {
    below + above - below * above
}

fn hard_light(below: f32, above: f32) -> f32 {
    if above <= 0.5 { 2.0 * below * above } else { screen(below, 2.0 * above - 1.0) }
}

fn soft_light(below: f32, above: f32) -> f32 {
    let lightest = if below <= 0.25 { ((16.0 * below - 12.0) * below + 4.0) * below } else { below.sqrt() };
    let reach = if above <= 0.5 { below * (1.0 - below) } else { lightest - below };
    below + (2.0 * above - 1.0) * reach
}

fn dodge(below: f32, above: f32) -> f32 {
    if below == 0.0 { 0.0 } else { (below / (1.0 - above)).min(1.0) }
}

fn luminosity([red, green, blue]: Rgb) -> f32 {
    0.3 * red + 0.59 * green + 0.11 * blue
}

fn extremes([red, green, blue]: Rgb) -> (f32, f32) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

fn saturation(colour: Rgb) -> f32 {
    let (least, most) = extremes(colour);
    most - least
}

/// The hue of `hue` with this saturation and the luminosity of `light`.
fn compose(hue: Rgb, saturation: f32, light: Rgb) -> Rgb {
    let (least, most) = extremes(hue);
    let stretch = if most > least { saturation / (most - least) } else { 0.0 };
    with_luminosity(hue.map(|channel| (channel - least) * stretch), luminosity(light))
}

/// Shifts `colour` to the luminosity `wanted`, and greys it as much as keeps it in range.
fn with_luminosity(colour: Rgb, wanted: f32) -> Rgb {
    let offsets = colour.map(|channel| channel - luminosity(colour));
    let (least, most) = extremes(offsets);
    let room_below = if least < 0.0 { wanted / -least } else { 1.0 };
    let room_above = if most > 0.0 { (1.0 - wanted) / most } else { 1.0 };
    offsets.map(|offset| wanted + offset * room_below.min(room_above).min(1.0))
}
