//! zlib-rs must unpack all that is packed here.

use std::io::Read;

use flate2::read::ZlibDecoder;
use proptest::collection::vec;
use proptest::prelude::*;

use super::huffman::{self, Code};
use super::{Deflater, SEARCH_BYTES, WINDOW};

const ROW_BYTES: usize = 3600;

/// Packs each part in a call of its own, checks the round trip, and returns the packed size.
fn round_trip(pixel_bytes: usize, parts: &[(&[u8], bool)]) -> usize {
    round_trip_in_turns(pixel_bytes, parts, 0)
}

/// zlib-rs packs the parts whose bits are set in `general`.
fn round_trip_in_turns(pixel_bytes: usize, parts: &[(&[u8], bool)], mut general: u8) -> usize {
    let mut deflater = Deflater::new(pixel_bytes, ROW_BYTES);
    for (index, (part, is_flat)) in parts.iter().enumerate() {
        let (is_last, fill) = (index + 1 == parts.len(), |window: &mut Vec<u8>| window.extend_from_slice(part));
        match general & 1 {
            0 => deflater.pack(*is_flat, is_last, fill).unwrap(),
            _ => deflater.pack_generally(flate2::Compression::default(), is_last, fill).unwrap(),
        }
        general >>= 1;
    }
    let (mut reader, mut unpacked) = (ZlibDecoder::new(&deflater.packed[..]), Vec::new());
    reader.read_to_end(&mut unpacked).unwrap();
    assert!(unpacked == parts.iter().flat_map(|(part, _)| *part).copied().collect::<Vec<_>>());
    assert_eq!(reader.total_in(), deflater.packed.len() as u64);
    deflater.packed.len()
}

fn noise(len: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(7), next).map(|state| (state >> 56) as u8).take(len).collect()
}

fn kinds() -> impl Iterator<Item = (usize, bool)> {
    (1..=4).flat_map(|pixel_bytes| [(pixel_bytes, true), (pixel_bytes, false)])
}

#[test]
fn runs_of_every_length_come_back() {
    for (pixel_bytes, is_flat) in kinds() {
        for len in 1..600 {
            round_trip(pixel_bytes, &[(&vec![9; len], is_flat)]);
            round_trip(pixel_bytes, &[(&[vec![0; len], noise(40)].concat(), is_flat)]);
        }
    }
}

#[test]
fn two_packers_take_any_turns_in_one_stream_and_share_its_history() {
    for (general, len) in (0..32).flat_map(|general| [1, 33, 70, 9001].map(|len| (general, len))) {
        round_trip_in_turns(3, &[(&noise(len)[..], true); 5], general);
    }
    assert!(round_trip_in_turns(3, &[(&noise(9001)[..], true); 5], 0b11110) < 10_000);
}

#[test]
fn repeats_reach_back_over_the_whole_window_and_no_further() {
    for distance in [WINDOW - 1, WINDOW, WINDOW + 1, 2 * WINDOW, 2 * WINDOW + 1] {
        let part = [noise(1000), vec![0; distance - 1000]].concat();
        let size = round_trip(1, &[(&part[..], false); 8]);
        assert_eq!(size < 4000, distance <= WINDOW, "{size} bytes at a distance of {distance}");
    }
}

#[test]
fn noise_hardly_grows_and_a_blank_nearly_vanishes() {
    let len = 3 * SEARCH_BYTES + 1;
    for (pixel_bytes, is_flat) in kinds() {
        assert!(round_trip(pixel_bytes, &[(&noise(len), is_flat)]) < len + len / 100);
        assert!(round_trip(pixel_bytes, &[(&vec![255; len], is_flat)]) < len / 300);
    }
}

/// Rows of `pixels`, each after the number of the filter that changes nothing.
fn rows(pixels: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    pixels.flat_map(|row| [vec![0], row].concat()).collect()
}

#[test]
fn rows_of_one_colour_take_a_few_bytes_each() {
    for pixel_bytes in 1..=4 {
        let row = [200, 30, 90, 255][..pixel_bytes].repeat(ROW_BYTES / pixel_bytes);
        let size = round_trip(pixel_bytes, &[(&rows(std::iter::repeat_n(row, 500)), true)]);
        assert!(size < 500 * 10, "{size} bytes for pixels of {pixel_bytes}");
    }
}

#[test]
fn nearly_blank_strips_share_a_block() {
    let row = rows(std::iter::once(vec![255; ROW_BYTES]));
    let (apart, together) = (round_trip(3, &[(&row[..], true); 200]), round_trip(3, &[(&row.repeat(200), true)]));
    assert!(apart < 2 * together, "{apart} bytes against {together}");
}

#[test]
fn long_repeats_come_back_wherever_their_runs_end() {
    for (pixel_bytes, is_flat) in kinds() {
        for len in 1000..1330 {
            let part = [noise(12), vec![7; len], noise(len % 5), vec![9; 520]].concat();
            round_trip(pixel_bytes, &[(&[&part[..], &[1], &part, &noise(40)].concat(), is_flat)]);
        }
    }
}

#[test]
fn a_row_like_the_one_above_is_one_repeat_though_its_parts_recur_nearer() {
    let bars: Vec<u8> = noise(ROW_BYTES / 12).iter().flat_map(|choice| [choice % 2 * 255; 12]).collect();
    let marked = (0..200).map(|y| [&[y as u8; 3], &bars[3..]].concat());
    let size = round_trip(3, &[(&rows(marked), true)]);
    assert!(size < 200 * 45, "{size} bytes");
}

#[test]
fn codes_for_lopsided_counts_are_short_enough_and_complete() {
    let fibonacci: Vec<u32> =
        std::iter::successors(Some((1, 1)), |(a, b)| Some((*b, a + b))).map(|(a, _)| a).take(26).collect();
    for (counts, max_len) in [(&fibonacci[..], 15), (&fibonacci[..19], 7), (&[0, 0, 5], 7), (&[0, 0, 0], 7)] {
        let mut codes = vec![Code::default(); counts.len()];
        huffman::assign(counts, max_len, &mut codes);
        assert!(counts.iter().zip(&codes).all(|(count, code)| code.len <= max_len && (*count == 0 || code.len > 0)));
        let shares = codes.iter().filter(|code| code.len > 0).map(|code| 1 << (max_len - code.len));
        assert_eq!(shares.sum::<u32>(), 1 << max_len);
    }
}

proptest! {
    #[test]
    fn mixed_literals_and_repeats_come_back(
        pixel_bytes in 1_usize..=4,
        steps in vec((vec(prop_oneof![0_u8..3, any::<u8>()], 1..20), 0_usize..16, 1_usize..1 << 16, prop_oneof![9 => 0_usize..600, 1 => 0_usize..4000]), 1..300),
        cuts in vec((1_usize..40_000, any::<bool>()), 1..8),
    ) {
        let mut bytes = Vec::new();
        for (literals, shift, distance, len) in steps {
            bytes.extend(literals);
            let distance = (distance >> shift).clamp(1, bytes.len());
            (0..len).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
        }
        let (mut rest, mut parts) = (&bytes[..], Vec::new());
        for (len, is_flat) in cuts.iter().cycle() {
            let Some(part) = rest.split_off(..rest.len().min(*len)).filter(|part| !part.is_empty()) else { break };
            parts.push((part, *is_flat));
        }
        round_trip(pixel_bytes, &parts);
    }
}
