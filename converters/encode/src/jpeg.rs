//! Writes JPEG.

use std::io::Write;

use glovebox_common::colour;
use glovebox_common::libjpeg::{Compressor, Settings};
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;

use super::{Encoder, Rows, Sink, notice};

/// libjpeg's limit.
const MAX_SIDE: u32 = 65_500;
/// For each effort, the most pixels for which the Huffman codes are fitted. That saves a twentieth, and takes a
/// second pass and up to 6 bytes of memory for each pixel.
const OPTIMISED_PIXELS: [u64; 10] = [0, 0, 1 << 16, 1 << 18, 1 << 20, 1 << 24, 1 << 25, 1 << 25, 1 << 25, 1 << 25];
/// From this effort on, several scans are used where they are smaller than one.
const SCANS_EFFORT: u8 = 7;
/// Up to this many pixels that is tried. Beyond, they nearly always are, and a trial would double the memory.
const MAX_TRIAL_PIXELS: u64 = 1 << 23;

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Jpeg { encoding: *encoding, exif: Vec::new() })
}

struct Jpeg {
    encoding: Encoding,
    /// The body of the EXIF segment, if there is to be one.
    exif: Vec<u8>,
}

impl Encoder for Jpeg {
    fn copyright(&mut self, notice: &str) {
        self.exif = [&b"Exif\0\0"[..], &notice::exif(notice)].concat();
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let Encoding { progressive, effort, gamut, .. } = self.encoding;
        let settings = settings(frame.width, frame.height, frame.layout, &self.encoding, !self.encoding.is_ycc420())?;
        let pixels = u64::from(frame.width) * u64::from(frame.height);
        let wants_scans = settings.optimised && effort >= SCANS_EFFORT;
        let is_trial = wants_scans && !progressive && pixels <= MAX_TRIAL_PIXELS;
        let progressive = progressive || wants_scans;
        let settings = Settings { progressive, dpi: frame.dpi.map_or(0, |dpi| dpi.round() as u16), ..settings };
        let profile =
            if gamut == Gamut::P3 && frame.layout != Layout::Grey { colour::p3_profile() } else { Vec::new() };
        if is_trial {
            return write_smaller(&settings, &self.exif, &profile, rows, out);
        }
        write(&settings, &self.exif, &profile, rows, out)
    }

    fn finish(self: Box<Self>, _: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}

/// A baseline JPEG with no profile, to go inside another file.
pub(crate) fn compress(
    pixels: &[u8],
    width: u32,
    height: u32,
    layout: Layout,
    encoding: &Encoding,
    full_chroma: bool,
) -> Result<Vec<u8>, Failure> {
    let mut file = Vec::new();
    write(
        &settings(width, height, layout, encoding, full_chroma)?,
        &[],
        &[],
        &mut Rows::from_memory(pixels),
        &mut file,
    )?;
    Ok(file)
}

fn settings(
    width: u32,
    height: u32,
    layout: Layout,
    encoding: &Encoding,
    full_chroma: bool,
) -> Result<Settings, Failure> {
    if width.max(height) > MAX_SIDE {
        return Err(Failure::limit(format_args!(
            "a JPEG has at most {MAX_SIDE} pixels a side, and this would be {width}x{height}: give a smaller size"
        )));
    }
    Ok(Settings {
        width,
        height,
        pixel_bytes: layout.bytes() as u32,
        quality: encoding.quality.into(),
        dpi: 0,
        in_planes: layout == Layout::Ycc420,
        progressive: false,
        optimised: u64::from(width) * u64::from(height) <= OPTIMISED_PIXELS[usize::from(encoding.effort.min(9))],
        full_chroma,
        steps: [steps(11.0, 14.0, 3.5, 1.4), steps(10.0, 11.0, 4.0, 1.5)],
    })
}

/// Quantisers that grow smoothly with frequency. The standard's sample tables spend too little on colour and too much
/// on middling detail: at one quality, these look as good, by SSIMULACRA2 and by PSNR, in fewer bytes.
fn steps(mean: f32, least: f32, growth: f32, power: f32) -> [u32; 64] {
    let step = |at: usize| least + growth * ((at % 8) as f32).hypot((at / 8) as f32).powf(power);
    std::array::from_fn(|at| if at == 0 { mean } else { step(at) }.round() as u32)
}

fn write(
    settings: &Settings,
    exif: &[u8],
    profile: &[u8],
    rows: &mut Rows,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut compressor = Compressor::new(out, settings, exif, profile)?;
    while let Some(strip) = rows.next_strip()? {
        compressor = compressor.write(strip)?;
    }
    compressor.finish()
}

/// Codes the picture in one scan and in several, and writes the smaller.
fn write_smaller(
    settings: &Settings,
    exif: &[u8],
    profile: &[u8],
    rows: &mut Rows,
    out: &mut Sink,
) -> Result<(), Failure> {
    let (mut one, mut several) = (Vec::new(), Vec::new());
    let mut baseline = Compressor::new(&mut one, &Settings { progressive: false, ..*settings }, exif, profile)?;
    let mut progressive = Compressor::new(&mut several, &Settings { progressive: true, ..*settings }, exif, profile)?;
    while let Some(strip) = rows.next_strip()? {
        baseline = baseline.write(strip)?;
        progressive = progressive.write(strip)?;
    }
    baseline.finish()?;
    progressive.finish()?;
    Ok(out.write_all(&std::cmp::min_by_key(one, several, Vec::len))?)
}
