//! The conversions, against values worked out from the standards.

use glovebox_media::Gamut;
use moxcms::{
    ColorProfile, DataColorSpace, LutDataType, LutMultidimensionalType, LutStore, LutType, LutWarehouse, Matrix3d,
    ToneReprCurve, Vector3d, curve_from_gamma,
};

use super::{Conversion, Route, p3_profile};
use crate::picture::{Channels, Colour, Depth};

fn icc(profile: &ColorProfile) -> Colour {
    Colour::Icc(profile.encode().unwrap())
}

fn plan(colour: &Colour, channels: Channels, depth: Depth, gamut: Gamut) -> (Conversion, Option<String>) {
    let mut warning = None;
    let conversion = Conversion::plan(colour, Route { channels, depth, gamut }, |why| warning = Some(why.to_owned()));
    (conversion, warning)
}

/// Converts many copies of `pixel`, so that whole and partial runs are both tried.
#[track_caller]
fn assert_becomes<T: bytemuck::Pod>(colour: &Colour, channels: Channels, gamut: Gamut, pixel: &[T], want: &[u8]) {
    let depth = if size_of::<T>() == 1 { Depth::Eight } else { Depth::Sixteen };
    let (conversion, warning) = plan(colour, channels, depth, gamut);
    assert_eq!((warning, conversion.output().count()), (None, want.len()));
    let mut out = vec![0; want.len() * 300];
    conversion.apply(bytemuck::cast_slice(&pixel.repeat(300)), &mut out);
    for got in out.chunks(want.len()) {
        assert!(got.iter().zip(want).all(|(a, b)| a.abs_diff(*b) <= 2), "{got:?} is not {want:?}");
    }
}

#[test]
fn a_picture_already_in_the_gamut_is_left_alone() {
    let same = [
        (Colour::Srgb, Gamut::Srgb),
        (icc(&ColorProfile::new_srgb()), Gamut::Srgb),
        (Colour::Cicp { primaries: 1, transfer: 1 }, Gamut::Srgb),
        (Colour::Icc(p3_profile()), Gamut::P3),
        (Colour::Cicp { primaries: 12, transfer: 13 }, Gamut::P3),
    ];
    for (colour, gamut) in same {
        let (conversion, warning) = plan(&colour, Channels::Rgb, Depth::Eight, gamut);
        assert!(conversion.is_identity() && warning.is_none(), "{colour:?}");
    }
}

#[test]
fn srgb_and_display_p3_convert_both_ways_and_keep_alpha() {
    assert_becomes(&Colour::Srgb, Channels::Rgba, Gamut::P3, &[255u8, 0, 0, 77], &[234, 51, 35, 77]);
    for p3 in [Colour::Icc(p3_profile()), Colour::Cicp { primaries: 12, transfer: 13 }] {
        assert_becomes(&p3, Channels::Rgb, Gamut::Srgb, &[200u8, 70, 60], &[217, 56, 51]);
        assert_becomes(&p3, Channels::Rgba, Gamut::Srgb, &[200u16, 70, 60, 9].map(|v| v * 257), &[217, 56, 51, 9]);
    }
}

#[test]
fn linear_sixteen_bit_samples_keep_their_shadows() {
    let linear = Colour::Cicp { primaries: 1, transfer: 8 };
    assert_becomes(&linear, Channels::Rgb, Gamut::Srgb, &[100u16; 3], &[5; 3]);
    assert_becomes(&linear, Channels::Grey, Gamut::Srgb, &[100u16], &[5]);
}

#[test]
fn a_grey_profile_changes_grey_but_not_alpha() {
    let linear = icc(&ColorProfile::new_gray_with_gamma(1.0));
    assert_becomes(&linear, Channels::GreyAlpha, Gamut::Srgb, &[128u8, 128], &[188, 128]);
}

#[test]
fn cmyk_without_a_profile_has_press_colours_in_both_gamuts() {
    assert_becomes(&Colour::Srgb, Channels::Cmyk, Gamut::Srgb, &[0u8; 4], &[255; 3]);
    // SWOP's magenta, as Adobe's programs show it, and the same in Display P3.
    assert_becomes(&Colour::Srgb, Channels::Cmyk, Gamut::Srgb, &[0u8, 255, 0, 0], &[236, 0, 140]);
    assert_becomes(&Colour::Srgb, Channels::Cmyk, Gamut::P3, &[0, u16::MAX, 0, 0], &[217, 47, 138]);
}

#[test]
fn hdr_keeps_its_mid_tones_and_rolls_off_its_highlights() {
    // Black, 18% grey, reference white and 1000 cd/m².
    for (transfer, signals) in [(16, [0.0, 0.410, 0.581, 0.752]), (18, [0.0, 0.436, 0.75, 1.0])] {
        let colour = Colour::Cicp { primaries: 9, transfer };
        for (signal, want) in signals.into_iter().zip([0, 118, 225, 249]) {
            let sample = (signal * 65535.0) as u16;
            assert_becomes(&colour, Channels::Rgb, Gamut::Srgb, &[sample; 3], &[want; 3]);
            assert_becomes(&colour, Channels::Grey, Gamut::Srgb, &[sample], &[want]);
        }
    }
    assert_becomes(&icc(&ColorProfile::new_bt2020_pq()), Channels::Rgb, Gamut::Srgb, &[148u8; 3], &[225; 3]);
}

#[test]
fn an_unusable_profile_is_ignored_with_a_warning() {
    let flat = Some(curve_from_gamma(0.0));
    let mut black = ColorProfile::new_display_p3();
    (black.red_trc, black.green_trc, black.blue_trc) = (flat.clone(), flat.clone(), flat);
    let unusable = [
        Colour::Icc(Vec::new()),
        Colour::Icc(p3_profile()[..200].to_vec()),
        icc(&black),
        icc(&ColorProfile::new_gray_with_gamma(1.0)),
        Colour::Cicp { primaries: 99, transfer: 13 },
    ];
    for colour in unusable {
        let (conversion, warning) = plan(&colour, Channels::Rgb, Depth::Eight, Gamut::Srgb);
        assert!(conversion.is_identity() && warning.is_some(), "{colour:?}");
    }
}

#[test]
fn a_fault_in_a_tag_that_is_not_needed_costs_no_colour() {
    let mut bytes = p3_profile();
    let entry = bytes.windows(4).position(|tag| tag == b"desc").unwrap();
    bytes[entry + 4..entry + 12].fill(0x7f);
    assert_becomes(&Colour::Icc(bytes), Channels::Rgb, Gamut::Srgb, &[200u8, 70, 60], &[217, 56, 51]);
}

/// A profile of each shape, with the channels that it is for.
fn profiles_of_every_shape() -> Vec<(Channels, Vec<u8>)> {
    let ramp = |count: usize| LutStore::Store16((0..count).map(|step| (step * 65535 / (count - 1)) as u16).collect());
    let curves = |count: u8| vec![ToneReprCurve::Lut(vec![0, 20_000, 65_535]); count.into()];
    let mut profiles = vec![
        (Channels::Rgba, ColorProfile::new_display_p3()),
        (Channels::Rgb, ColorProfile::new_adobe_rgb()),
        (Channels::Grey, ColorProfile::new_gray_with_gamma(1.8)),
    ];
    for (channels, space, inputs) in
        [(Channels::Rgb, DataColorSpace::Rgb, 3), (Channels::Cmyk, DataColorSpace::Cmyk, 4)]
    {
        let old = LutWarehouse::Lut(LutDataType {
            num_input_channels: inputs,
            num_output_channels: 3,
            num_clut_grid_points: 2,
            matrix: Matrix3d::IDENTITY,
            num_input_table_entries: 2,
            num_output_table_entries: 2,
            input_table: LutStore::Store16([0, 65_535].repeat(inputs.into())),
            clut_table: ramp(3 << inputs),
            output_table: LutStore::Store16([0, 65_535].repeat(3)),
            lut_type: LutType::Lut16,
        });
        let new = LutWarehouse::Multidimensional(LutMultidimensionalType {
            num_input_channels: inputs,
            num_output_channels: 3,
            grid_points: std::array::from_fn(|axis| if axis < inputs.into() { 2 } else { 0 }),
            clut: Some(ramp(3 << inputs)),
            a_curves: curves(inputs),
            b_curves: curves(3),
            m_curves: vec![ToneReprCurve::Parametric(vec![2.4, 0.95, 0.05, 0.08, 0.04]); 3],
            matrix: Matrix3d::IDENTITY,
            bias: Vector3d::default(),
        });
        for table in [old, new] {
            let mut profile = ColorProfile::default();
            (profile.color_space, profile.pcs) = (space, DataColorSpace::Lab);
            profile.lut_a_to_b_perceptual = Some(table);
            profiles.push((channels, profile));
        }
    }
    profiles.into_iter().map(|(channels, profile)| (channels, profile.encode().unwrap())).collect()
}

#[test]
fn a_damaged_profile_of_any_shape_is_a_warning_and_never_a_panic() {
    for (channels, sound) in profiles_of_every_shape() {
        let convert = |bytes: Vec<u8>, depth: Depth| {
            let (conversion, warning) = plan(&Colour::Icc(bytes), channels, depth, Gamut::Srgb);
            let pixels = [0, 100, 255].map(|level| vec![level; channels.count() * depth.bytes()]).concat();
            conversion.apply(&pixels, &mut vec![0; 3 * conversion.output().count()]);
            warning
        };
        assert_eq!(convert(sound.clone(), Depth::Eight), None);
        // Building a table takes milliseconds, so only some of the bytes are tried.
        let mut refused = 0;
        for (step, at) in (8..sound.len()).step_by(7).enumerate() {
            let mut damaged = sound.clone();
            damaged[at] ^= [1, 4, 0x80, 0xff][step % 4];
            let depth = if step % 5 == 0 { Depth::Sixteen } else { Depth::Eight };
            refused += usize::from(convert(damaged, depth).is_some());
        }
        assert!(refused > 0);
    }
}
