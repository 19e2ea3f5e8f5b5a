//! Writes AVIF with rav1e, at its quickest settings that still beat JPEG. Runs in the encode worker.

use std::io::Write;

use avif_serialize::{Aviffy, constants};
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;
use rav1e::prelude::{
    BlockSize, ChromaSampling, ColorDescription, ColorPrimaries, Config, EncoderConfig, EncoderStatus,
    MatrixCoefficients, PartitionRange, PixelRange, Plane, SceneDetectionSpeed, TransferCharacteristics,
};

use super::{Encoder, Rows, Sink, notice};

/// From this quality up, chroma keeps its full resolution.
const FULL_CHROMA: u8 = 90;
/// Qualities and their quantisers, chosen so that a photo is about as faithful as a JPEG of that quality.
const QUANTISERS: [(usize, usize); 6] = [(0, 255), (20, 190), (50, 150), (80, 110), (90, 65), (100, 1)];

struct Avif {
    encoding: Encoding,
    exif: Option<Vec<u8>>,
}

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Avif { encoding: *encoding, exif: None })
}

impl Encoder for Avif {
    fn copyright(&mut self, notice: &str) {
        self.exif = Some(notice::exif(notice));
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let Frame { width, height, layout, .. } = *frame;
        let source = Source { pixels: rows.collect()?, size: [width as usize, height as usize], layout };
        let (halved, p3) =
            (self.encoding.quality < FULL_CHROMA || layout == Layout::Grey, self.encoding.gamut == Gamut::P3);
        let quantiser = quantiser(self.encoding.quality);

        let mut colour = settings(source.size, quantiser);
        colour.chroma_sampling = if halved { ChromaSampling::Cs420 } else { ChromaSampling::Cs444 };
        colour.color_description = Some(ColorDescription {
            color_primaries: if p3 { ColorPrimaries::SMPTE432 } else { ColorPrimaries::BT709 },
            transfer_characteristics: TransferCharacteristics::SRGB,
            matrix_coefficients: MatrixCoefficients::BT601,
        });
        let colour = compress(colour, |[y, cb, cr]| {
            fill(y, |x, y| source.luma(x, y));
            fill(cb, |x, y| source.chroma(x, y, halved, [-11059, -21709, 32768]));
            fill(cr, |x, y| source.chroma(x, y, halved, [32768, -27439, -5329]));
        })?;
        let alpha = source.is_translucent().then(|| {
            // A fault in alpha shows as a halo, and alpha is cheap.
            let alpha = EncoderConfig {
                chroma_sampling: ChromaSampling::Cs400,
                ..settings(source.size, quantiser.div_ceil(3))
            };
            compress(alpha, |[plane, ..]| fill(plane, |x, y| source.pixel(x, y)[3] as u8))
        });

        let mut file = Aviffy::new();
        file.set_chroma_subsampling((halved, halved)).set_seq_profile((!halved).into());
        file.set_color_primaries(if p3 {
            constants::ColorPrimaries::DisplayP3
        } else {
            constants::ColorPrimaries::Bt709
        });
        if let Some(exif) = self.exif.take() {
            file.set_exif(exif);
        }
        Ok(out.write_all(&file.to_vec(&colour, alpha.transpose()?.as_deref(), width, height, 8))?)
    }

    fn finish(self: Box<Self>, _out: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}

fn quantiser(quality: u8) -> usize {
    let quality = usize::from(quality.clamp(1, 100));
    let above = QUANTISERS.partition_point(|&(known, _)| known < quality);
    let ((from, coarse), (to, fine)) = (QUANTISERS[above - 1], QUANTISERS[above]);
    coarse - (coarse - fine) * (quality - from) / (to - from)
}

fn settings([width, height]: [usize; 2], quantizer: usize) -> EncoderConfig {
    let mut config = EncoderConfig::with_speed_preset(10);
    let speed = &mut config.speed_settings;
    speed.partition.partition_range = PartitionRange::new(BlockSize::BLOCK_16X16, BlockSize::BLOCK_16X16);
    speed.scene_detection_mode = SceneDetectionSpeed::None;
    speed.rdo_lookahead_frames = 1;
    speed.prediction.fine_directional_intra = false;
    speed.cdef = false;
    let min_quantizer = quantizer as u8;
    EncoderConfig {
        width,
        height,
        quantizer,
        min_quantizer,
        still_picture: true,
        pixel_range: PixelRange::Full,
        ..config
    }
}

/// Codes the one picture whose planes `write` fills.
fn compress(config: EncoderConfig, write: impl FnOnce(&mut [Plane<u8>; 3])) -> Result<Vec<u8>, Failure> {
    let mut context = Config::new().with_encoder_config(config).with_threads(1).new_context()?;
    let mut picture = context.new_frame();
    write(&mut picture.planes);
    context.send_frame(picture)?;
    context.flush();
    loop {
        match context.receive_packet() {
            Err(EncoderStatus::Encoded) => {}
            packet => return Ok(packet?.data),
        }
    }
}

/// The frame's pixels, seen as full-range BT.601.
struct Source {
    pixels: Vec<u8>,
    size: [usize; 2],
    layout: Layout,
}

impl Source {
    fn is_translucent(&self) -> bool {
        self.layout == Layout::Rgba && self.pixels.as_chunks::<4>().0.iter().any(|pixel| pixel[3] < 255)
    }

    /// As RGBA. Past the edges, the nearest pixel.
    fn pixel(&self, x: usize, y: usize) -> [i32; 4] {
        let [width, height] = self.size;
        let pixel = &self.pixels[(y.min(height - 1) * width + x.min(width - 1)) * self.layout.bytes()..];
        let rgba = match self.layout {
            Layout::Grey => [pixel[0], pixel[0], pixel[0], 255],
            Layout::Rgb => [pixel[0], pixel[1], pixel[2], 255],
            Layout::Rgba => [pixel[0], pixel[1], pixel[2], pixel[3]],
            Layout::Ycc420 => unreachable!("the host passes planes only to an encoder that takes them"),
        };
        rgba.map(i32::from)
    }

    fn luma(&self, x: usize, y: usize) -> u8 {
        let [r, g, b, _] = self.pixel(x, y);
        ((19595 * r + 38470 * g + 7471 * b + 32768) >> 16) as u8
    }

    /// With `shares` of red, green and blue out of 65536. What is transparent does not tint its neighbours.
    fn chroma(&self, x: usize, y: usize, halved: bool, shares: [i32; 3]) -> u8 {
        let side = 1 + usize::from(halved);
        let (mut sum, mut weight) = (0, 0);
        for index in 0..side * side {
            let [r, g, b, alpha] = self.pixel(x * side + index % 2, y * side + index / 2);
            sum += ((shares[0] * r + shares[1] * g + shares[2] * b) >> 8) * (alpha + 1);
            weight += alpha + 1;
        }
        (128 + ((sum / weight + 128) >> 8)).min(255) as u8
    }
}

fn fill(plane: &mut Plane<u8>, sample: impl Fn(usize, usize) -> u8) {
    for (y, row) in plane.rows_iter_mut().enumerate() {
        row.iter_mut().enumerate().for_each(|(x, out)| *out = sample(x, y));
    }
}
