//! Properties of the geometry and of the resizer, on cases drawn from a fixed seed.

use std::f64::consts::PI;

use glovebox_common::picture::{Channels, Depth, Picture, Raster};
use glovebox_media::{Fit, Rect, Target};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::geometry::{Plan, Span};
use super::resize::Resizer;

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..Config::default() }
}

prop_compose! {
    fn pictures()(width in 1..5000_u32, height in 1..5000_u32, orientation in 1..=8_u8) -> Picture {
        Picture { orientation, ..Picture::new(1, width, height) }
    }
}

prop_compose! {
    fn boxes(fit: Fit)(
        [width, height] in [1..3000_u32, 1..3000],
        focus in [0.0..=1.0_f32, 0.0..=1.0],
        quarter_turns in 0..4,
        (flip_horizontal, flip_vertical, enlarge) in any::<(bool, bool, bool)>(),
    ) -> Target {
        let (width, height, focus) = (Some(width), Some(height), Some(focus));
        Target { width, height, fit, focus, rotate: quarter_turns * 90, flip: [flip_horizontal, flip_vertical], enlarge, ..Target::default() }
    }
}

/// The plan, the box, and the size in natural pixels of what shows, all as the output lies.
fn planned(picture: &Picture, target: &Target) -> (Plan, [u32; 2], [f64; 2]) {
    let plan = Plan::new(picture, target).unwrap();
    assert!(plan.window.iter().all(|span| span.start >= 0.0 && span.len > 0.0 && span.start + span.len < 1.0 + 1e-9));
    let shown = plan.turn.axes([0, 1].map(|axis| plan.window[axis].len * picture.size[axis]));
    (plan, [target.width.unwrap(), target.height.unwrap()], shown)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn inside_is_the_largest_size_in_proportion_that_fits(picture in pictures(), target in boxes(Fit::Inside)) {
        let (plan, limit, shown) = planned(&picture, &target);
        let most = if target.enlarge { f64::MAX } else { 1.0 };
        let scale = (f64::from(limit[0]) / shown[0]).min(f64::from(limit[1]) / shown[1]).min(most);
        prop_assert_eq!(plan.window, [Span { start: 0.0, len: 1.0 }; 2]);
        for axis in 0..2 {
            prop_assert!((1..=limit[axis]).contains(&plan.canvas[axis]));
            prop_assert!((f64::from(plan.canvas[axis]) - (shown[axis] * scale).max(1.0)).abs() <= 0.501);
        }
    }

    #[test]
    fn cover_fills_the_box_undistorted_and_keeps_the_focus(picture in pictures(), target in boxes(Fit::Cover)) {
        let (plan, limit, shown) = planned(&picture, &target);
        prop_assert_eq!([plan.canvas, plan.turn.axes(plan.resized)], [limit; 2]);
        prop_assert!((shown[0] / shown[1] * f64::from(limit[1]) / f64::from(limit[0]) - 1.0).abs() < 1e-6);
        prop_assert!(plan.window.iter().any(|span| span.len > 1.0 - 1e-9), "more was cut than needed");
        for (axis, span) in plan.turn.axes(plan.window).into_iter().enumerate() {
            let focus = f64::from(target.focus.unwrap()[axis]);
            let focus = if plan.turn.mirrors(axis) { 1.0 - focus } else { focus };
            prop_assert!(span.start - 1e-6 <= focus && focus <= span.start + span.len + 1e-6);
        }
    }

    #[test]
    fn contain_is_inside_placed_within_the_box(picture in pictures(), target in boxes(Fit::Contain)) {
        let (plan, limit, _) = planned(&picture, &target);
        let (inside, ..) = planned(&picture, &Target { fit: Fit::Inside, ..target });
        prop_assert_eq!((plan.canvas, plan.resized), (limit, inside.resized));
        prop_assert!((0..2).all(|axis| plan.offset[axis] + inside.canvas[axis] <= limit[axis]));
    }

    #[test]
    fn fill_stretches_what_is_left_of_a_crop(
        picture in pictures(),
        target in boxes(Fit::Fill),
        [x, y, width, height] in [0..3000_u32, 0..3000, 1..3000, 1..3000],
    ) {
        let (_, _, whole) = planned(&picture, &target);
        let left = [f64::from(width).min(whole[0] - f64::from(x)), f64::from(height).min(whole[1] - f64::from(y))];
        let target = Target { crop: Some(Rect { x, y, width, height }), ..target };
        if left.iter().all(|side| *side > 0.0) {
            let (plan, limit, shown) = planned(&picture, &target);
            prop_assert_eq!(plan.turn.axes(plan.resized), limit);
            prop_assert!((0..2).all(|axis| (shown[axis] - left[axis]).abs() < 1e-6));
        } else {
            prop_assert!(Plan::new(&picture, &target).is_err());
        }
    }
}

#[derive(Debug)]
struct Resize {
    raster: Raster,
    pixels: Vec<u8>,
    window: [Span; 2],
    size: [u32; 2],
}

fn resizes(channels: &'static [Channels], depths: &'static [Depth]) -> impl Strategy<Value = Resize> {
    let cuts = [[0.0..0.45, 0.0..0.45], [0.0..0.45, 0.0..0.45]];
    let shape = ([1..400_u32, 1..70], select(channels), select(depths), [1..50_u32, 1..90], cuts, any::<bool>());
    (shape, any::<u32>()).prop_map(|((source, channels, depth, size, cuts, whole), mut noise)| {
        let raster = Raster::new(source[0], source[1], channels, depth);
        let next = || {
            noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (noise >> 24) as u8
        };
        let window = [0, 1].map(|axis| {
            let ([before, after], len) = (if whole { [0.0; 2] } else { cuts[axis] }, f64::from(source[axis]));
            Span { start: before * len, len: (1.0 - before - after) * len }
        });
        let pixels = std::iter::repeat_with(next).take(raster.row_bytes() * source[1] as usize).collect();
        Resize { raster, pixels, window, size }
    })
}

impl Resize {
    fn in_strips_of(&self, rows: usize) -> Vec<u8> {
        let mut resizer = Resizer::new(self.raster, self.window, self.size);
        self.pixels.chunks(rows * self.raster.row_bytes()).flat_map(|strip| resizer.push(strip).to_vec()).collect()
    }

    /// Each source pixel under the window with its weight in one output pixel, by the definition of the filter.
    fn weights(&self, axis: usize, output: usize) -> Vec<(usize, f64)> {
        let (Span { start, len }, size) = (self.window[axis], f64::from(self.size[axis]));
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let weight = |source: usize| {
            let x = (source as f64 + 0.5 - start - (output as f64 + 0.5) * len / size) / (len / size).max(1.0);
            (x.abs() < 3.0).then(|| (source, sinc(x) * sinc(x / 3.0)))
        };
        let weights: Vec<_> = (start as usize..(start + len).ceil() as usize).filter_map(weight).collect();
        let sum: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights.into_iter().map(|(source, weight)| (source, weight / sum)).collect()
    }
}

const OPAQUE: &[Channels] = &[Channels::Grey, Channels::Rgb, Channels::Cmyk];
const ALL: &[Channels] = &[Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba, Channels::Cmyk];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn strips_give_the_same_bytes_as_the_whole(case in resizes(ALL, &[Depth::Eight, Depth::Sixteen]), rows in 1..20_usize) {
        let (whole, [width, height]) = (case.in_strips_of(1000), case.size);
        prop_assert_eq!(whole.len(), Raster { width, ..case.raster }.row_bytes() * height as usize);
        prop_assert!(case.in_strips_of(rows) == whole);
    }

    #[test]
    fn the_filter_is_lanczos(case in resizes(OPAQUE, &[Depth::Eight])) {
        let (channels, width) = (case.raster.channels.count(), case.size[0] as usize);
        for (at, got) in case.in_strips_of(7).into_iter().enumerate().step_by(13) {
            let across = case.weights(0, at / channels % width);
            let row = |y: usize| -> f64 {
                let samples = &case.pixels[y * case.raster.row_bytes() + at % channels..];
                across.iter().map(|(x, weight)| f64::from(samples[x * channels]) * weight).sum()
            };
            let want: f64 = case.weights(1, at / channels / width).iter().map(|(y, weight)| row(*y) * weight).sum();
            prop_assert!((f64::from(got) - want.clamp(0.0, 255.0)).abs() < 0.55, "sample {at} is {got}, not {want}");
        }
    }

    #[test]
    fn transparent_pixels_lend_no_colour(mut case in resizes(&[Channels::Rgba], &[Depth::Eight])) {
        for pixel in case.pixels.as_chunks_mut::<4>().0 {
            *pixel = if pixel[3] < 128 { [pixel[0], pixel[1], pixel[2], 0] } else { [200, 100, 50, pixel[3]] };
        }
        let resized = case.in_strips_of(5);
        prop_assert!(resized.chunks(4).all(|pixel| pixel[3] == 0 || pixel[..3] == [200, 100, 50]));
    }
}
