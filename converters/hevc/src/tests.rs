//! The decoder is exact: against the checksums that x265 writes, and against another decoder for the tools that x265 lacks.

use std::io::Write;
use std::process::{Command, Stdio};

use glovebox_protocol::Failure;

use super::bits::unescape;
use super::frame::Frame;

const WIDTH: usize = 168;
const HEIGHT: usize = 136;

/// Decodes a stream whose NAL units are set apart by start codes.
fn decode(stream: &[u8]) -> Result<Frame, Failure> {
    let starts: Vec<_> = (3..stream.len()).filter(|&at| stream[at - 3..at] == [0, 0, 1]).collect();
    let ends = starts.iter().skip(1).map(|next| next - 3).chain([stream.len()]);
    let units: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| &stream[start..end.max(start)]).collect();
    super::decode(
        &units,
        |[width, height]| if width * height > 1 << 20 { Err(Failure::limit("large")) } else { Ok(()) },
    )
}

/// Slopes, rings that point every way, hard edges and noise, so that an encoder has use for all its tools.
fn plane(width: usize, height: usize, seed: usize) -> impl Iterator<Item = u8> {
    (0..width * height).map(move |index| {
        let (x, y) = (index % width, index / width);
        let noise = (index + seed).wrapping_mul(0x9e37_79b9) >> 13;
        let ring = ((x as f32 - 30.0).hypot(y as f32 - 40.0) / 2.5).sin();
        (match (x * 3 / width + y * 2 / height + seed) % 4 {
            0 => (128.0 + 100.0 * ring) as usize + noise % 5,
            1 => 30 + x / 2 + y / 2 + noise % 3,
            2 => 255 * ((x / 5 + y / 7 + noise % 23 / 22) % 2),
            _ => 90 + noise % 40,
        }) as u8
    })
}

fn x265(sampling: &str, bits: u32, options: &str) -> Vec<u8> {
    let (width, height) = match sampling {
        "i400" => (0, 0),
        "i420" => (WIDTH / 2, HEIGHT / 2),
        "i422" => (WIDTH / 2, HEIGHT),
        _ => (WIDTH, HEIGHT),
    };
    let picture: Vec<_> =
        plane(WIDTH, HEIGHT, 0).chain(plane(width, height, 1)).chain(plane(width, height, 2)).collect();
    let arguments = format!(
        "--input - --input-res {WIDTH}x{HEIGHT} --input-csp {sampling} --fps 25 --frames 1 --output-depth {bits} \
         --hash 3 --no-info --log-level error --no-progress {options} --output -"
    );
    let mut command = Command::new("x265");
    let child = command.args(arguments.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.expect("x265 runs (scripts/setup installs it)");
    child.stdin.take().unwrap().write_all(&picture).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "x265 {arguments}");
    output.stdout
}

/// The checksum of each plane, as a decoded picture hash has them (D.3.19).
fn checksums(frame: &Frame) -> Vec<u8> {
    let sums = frame.planes.iter().map(|plane| {
        let terms = plane.samples.iter().enumerate().flat_map(|(index, sample)| {
            let mask = (index % plane.width) as u8 ^ (index / plane.width) as u8;
            sample.to_le_bytes().into_iter().take(frame.sps.bits.div_ceil(8) as usize).map(move |byte| byte ^ mask)
        });
        terms.map(u32::from).sum::<u32>()
    });
    sums.flat_map(u32::to_be_bytes).collect()
}

#[test]
fn each_tool_of_x265_decodes_exactly_at_each_sampling_and_depth() {
    let tools = [
        "--crf 24",
        "--qp 45 --preset ultrafast",
        "--qp 2 --tu-intra-depth 4 --tskip --rd 5",
        "--crf 22 --scaling-list default --tskip",
        "--crf 30 --slices 3 --ctu 32",
        "--crf 30 --ctu 16 --no-wpp",
        "--lossless",
        "--qp 8 --cu-lossless --rd 5",
        "--crf 28 --qg-size 8 --aq-strength 3",
        "--crf 30 --cbqpoffs 5 --crqpoffs -7 --deblock 3:-2 --no-signhide --no-strong-intra-smoothing --max-tu-size 8",
        "--crf 28 --hrd --vbv-bufsize 9000 --vbv-maxrate 9000 --sar 7:5 --chromaloc 2",
    ];
    for (sampling, bits) in [("i420", 8), ("i420", 10), ("i422", 10), ("i444", 8), ("i444", 12), ("i400", 12)] {
        for options in tools {
            let stream = x265(sampling, bits, options);
            let sums = checksums(&decode(&stream).unwrap());
            assert!(unescape(&stream).windows(sums.len()).any(|at| at == sums), "{sampling} {bits} {options}");
        }
    }
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/hevc/{name}.265", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn tiles_dependent_slices_and_raw_samples_decode_exactly() {
    let streams = [
        ("pcm_dependent_slices", 0x4382_7756),
        ("pcm_slices", 0x60f9_6d4a),
        ("pcm_unfiltered", 0x7016_3f57),
        ("tiles", 0xcc04_5d2a),
        ("tiles_wavefronts", 0x93e3_839d),
    ];
    for (name, crc) in streams {
        let planes = decode(&fixture(name)).unwrap().planes;
        let samples: Vec<_> = planes.iter().flat_map(|plane| &plane.samples).map(|&sample| sample as u8).collect();
        assert_eq!(crc32fast::hash(&samples), crc, "{name}");
    }
}

#[test]
fn a_stream_that_is_cut_is_refused_and_a_flipped_bit_never_panics() {
    for name in ["tiles_wavefronts", "pcm_dependent_slices"] {
        let stream = fixture(name);
        for at in (0..120).chain((120..stream.len() - 4).step_by(37)) {
            assert!(decode(&stream[..at]).is_err(), "{name} cut at {at}");
            for bit in 0..8 {
                let mut flipped = stream.clone();
                flipped[at] ^= 1 << bit;
                let _either = decode(&flipped);
            }
        }
    }
}
