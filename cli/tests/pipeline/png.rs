//! PNG and APNG in, and PNG out.

use std::io::Write;

use png::{BitDepth, BlendOp, ColorType, Compression, DisposeOp, Encoder, Filter};

use crate::support::{RgbaImage, animation, assert_pixel, convert, inspect, pixels, refusal};
use crate::{assert_alike, by_vips, scene};

fn noise(width: u32, height: u32, colour: ColorType, depth: BitDepth, filter: Filter) -> Vec<u8> {
    let (mut file, mut state) = (Vec::new(), 7_u32);
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_filter(filter);
    let len = (width as usize * colour.samples() * depth as usize).div_ceil(8) * height as usize;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    let mut writer = encoder.write_header().unwrap();
    let mut stream = writer.stream_writer_with_size(500).unwrap();
    stream.write_all(&(0..len).map(next).collect::<Vec<_>>()).unwrap();
    stream.finish().unwrap();
    writer.finish().unwrap();
    file
}

#[test]
fn every_filter_and_mix_of_filters_is_undone_exactly() {
    let filters = [Filter::NoFilter, Filter::Sub, Filter::Up, Filter::Avg, Filter::Paeth, Filter::Adaptive];
    for colour in [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba] {
        for (filter, (width, height)) in filters.into_iter().flat_map(|filter| [(filter, (97, 43)), (filter, (2, 9))]) {
            let file = noise(width, height, colour, BitDepth::Eight, filter);
            assert_alike(&convert(&file, "png", &[]).pixels(), &pixels(&file), 0.0, (colour, filter, width));
        }
    }
}

#[test]
fn every_depth_and_interlacing_are_read() {
    let depths = [BitDepth::One, BitDepth::Two, BitDepth::Four, BitDepth::Sixteen];
    let greys = depths.map(|depth| noise(13, 11, ColorType::Grayscale, depth, Filter::Adaptive));
    let deep = noise(13, 11, ColorType::Rgba, BitDepth::Sixteen, Filter::Paeth);
    let others = ["interlace", "palette", "palette,interlace,bitdepth=4"];
    let others = others.map(|options| by_vips(&scene(37, 21), &["copy"], &format!("out.png[{options}]")));
    for (index, file) in greys.iter().chain(&others).chain([&deep]).enumerate() {
        assert_alike(&convert(file, "png", &[]).pixels(), &pixels(file), 0.0, index);
    }
}

#[test]
fn a_missing_end_is_harmless_but_missing_or_changed_pixels_are_corrupt() {
    for depth in [BitDepth::Eight, BitDepth::Sixteen] {
        let file = noise(40, 30, ColorType::Rgb, depth, Filter::Sub);
        let want = convert(&file, "png", &[]).pixels();
        for faulty in [&file[..file.len() - 12], &file[..file.len() - 16], &[&file, &b"trailing"[..]].concat()] {
            assert_alike(&convert(faulty, "png", &[]).pixels(), &want, 0.0, (depth, faulty.len()));
        }
        let mut changed = file.clone();
        changed[file.len() / 2] ^= 1;
        for damaged in [&file[..file.len() / 2], &file[..file.len() - 60], &changed] {
            assert_eq!(refusal(damaged, &[]).kind, "corrupt", "{depth:?}, {} bytes", damaged.len());
        }
    }
}

#[test]
fn a_hundred_megapixels_become_a_thumbnail_in_little_memory() {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 10_000, 10_000);
    encoder.set_color(ColorType::Rgba);
    encoder.set_compression(Compression::Fastest);
    let mut writer = encoder.write_header().unwrap();
    let (mut stream, row) = (writer.stream_writer().unwrap(), [10, 120, 230, 255].repeat(10_000));
    (0..10_000).for_each(|_| stream.write_all(&row).unwrap());
    stream.finish().unwrap();
    writer.finish().unwrap();
    let thumbnail = convert(&file, "png", &["--width", "16", "--max-memory", "150MB"]).pixels();
    assert_pixel(&thumbnail, [15, 15], [10, 120, 230, 255], 0);
}

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Four frames of 4 by 2, after a green picture that is no frame.
pub fn apng() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 4, 2);
    encoder.set_color(ColorType::Rgba);
    encoder.set_animated(4, 3).unwrap();
    encoder.set_sep_def_img(true).unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[0, 255, 0, 255].repeat(8)).unwrap();
    let frames = [
        (0, 4, RED, BlendOp::Source, DisposeOp::None),
        (0, 1, [0, 0, 255, 128], BlendOp::Over, DisposeOp::Previous),
        (1, 1, BLUE, BlendOp::Source, DisposeOp::Background),
        (3, 1, BLUE, BlendOp::Over, DisposeOp::None),
    ];
    for (tenths, (x, width, colour, blend, dispose)) in (1..).zip(frames) {
        writer.set_frame_dimension(width, 2).unwrap();
        writer.set_frame_position(x, 0).unwrap();
        writer.set_frame_delay(tenths, 10).unwrap();
        writer.set_blend_op(blend).unwrap();
        writer.set_dispose_op(dispose).unwrap();
        writer.write_image_data(&colour.repeat(2 * width as usize)).unwrap();
    }
    writer.finish().unwrap();
    file
}

fn top_row(image: &RgbaImage) -> Vec<[u8; 4]> {
    (0..4).map(|x| image.get_pixel(x, 0).0).map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).collect()
}

#[test]
fn an_apng_keeps_its_blending_disposal_delays_and_plays() {
    let played = animation(&convert(&apng(), "webp", &["--lossless"]).bytes);
    let want = [[RED; 4], [[127, 0, 128, 255], RED, RED, RED], [RED, BLUE, RED, RED], [RED, [0; 4], RED, BLUE]];
    assert_eq!(played.frames.iter().map(top_row).collect::<Vec<_>>(), want);
    assert_eq!((played.delays_ms, played.plays), (vec![100, 200, 300, 400], 3));
    assert_eq!(inspect(&apng())["frames"], 4);
    assert_eq!(top_row(&convert(&apng(), "png", &[]).pixels()), want[0]);
    assert_eq!(top_row(&convert(&apng(), "png", &["--pages", "4"]).pixels()), want[3]);
}

#[test]
fn grey_and_coloured_stretches_of_one_picture_are_written_exactly() {
    for coloured in [0..0, 0..3, 500..640, 1199..1200] {
        let picture = RgbaImage::from_fn(701, 1200, |x, y| {
            let grey = if (x / 40 + y / 9) % 3 == 0 { (x * y % 251) as u8 } else { 255 };
            let tint = u8::from(coloured.contains(&y) && x == 700);
            [grey, grey, grey ^ tint, 255].into()
        });
        let file = by_vips(&picture, &["flatten"], "out.png");
        assert_alike(&convert(&file, "png", &[]).pixels(), &picture, 0.0, &coloured);
    }
}
