//! Writes AVIF with libaom. Runs in the encode worker.

mod libaom;

use std::io::Write;

use avif_serialize::{Aviffy, constants};
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;

pub(crate) use self::libaom::warm_up;
use self::libaom::{Chroma, Settings};
use super::{Encoder, Rows, Sink, notice};

/// Qualities and their quantisers, chosen so that a photo is about as faithful as a JPEG of that quality.
const QUANTISERS: [(usize, usize); 6] = [(0, 63), (20, 52), (50, 41), (80, 28), (90, 14), (100, 1)];
/// libaom's speed for each effort.
const SPEEDS: [u8; 10] = [9, 8, 8, 7, 6, 5, 5, 4, 3, 2];
/// Each doubling beyond so many pixels takes the next speed, so that a large photo is done within the timeout.
const MANY_PIXELS: usize = 4 << 20;
/// From this quality up, chroma keeps its full resolution even in a picture of that many.
const FULL_CHROMA: u8 = 90;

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
        let Encoding { quality, effort, gamut, .. } = self.encoding;
        let doublings = (source.size[0] * source.size[1]).div_ceil(MANY_PIXELS).next_power_of_two().ilog2() as u8;
        let halved = layout == Layout::Grey || quality < FULL_CHROMA && (doublings > 0 || effort == 0);
        let p3 = gamut == Gamut::P3;
        let settings = Settings {
            size: [width, height],
            chroma: if halved { Chroma::Half } else { Chroma::Full },
            quantiser: quantiser(quality),
            speed: (SPEEDS[usize::from(effort.min(9))] + doublings).min(SPEEDS[0]),
            primaries: if p3 { 12 } else { 1 },
        };
        // A fault in alpha shows as a halo, and alpha is cheap.
        let alpha = source.is_translucent().then(|| {
            let settings = Settings { chroma: Chroma::None, quantiser: settings.quantiser.div_ceil(3), ..settings };
            libaom::encode(&settings, source.alpha())
        });
        let colour = libaom::encode(&settings, source.into_planes(halved))?;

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

fn quantiser(quality: u8) -> u8 {
    let quality = usize::from(quality.clamp(1, 100));
    let above = QUANTISERS.partition_point(|&(known, _)| known < quality);
    let ((from, coarse), (to, fine)) = (QUANTISERS[above - 1], QUANTISERS[above]);
    (coarse - (coarse - fine) * (quality - from) / (to - from)) as u8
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

    /// Y, then Cb, then Cr.
    fn into_planes(self, halved: bool) -> Vec<u8> {
        match self.layout {
            Layout::Grey => self.planes(halved, |[grey]| [grey, grey, grey, 255]),
            Layout::Rgb => self.planes(halved, |[red, green, blue]| [red, green, blue, 255]),
            Layout::Rgba => self.planes(halved, |rgba| rgba),
            Layout::Ycc420 => unreachable!("the host passes planes only to JPEG"),
        }
    }

    fn planes<const N: usize>(&self, halved: bool, rgba: impl Fn([u8; N]) -> [u8; 4]) -> Vec<u8> {
        let (pixels, [width, height]) = (self.pixels.as_chunks::<N>().0, self.size);
        let side = 1 + usize::from(halved);
        let mut planes = Vec::with_capacity(pixels.len() + 2 * width.div_ceil(side) * height.div_ceil(side));
        let mix = |pixel: [u8; 4], shares: [i32; 3]| (0..3).map(|c| shares[c] * i32::from(pixel[c])).sum::<i32>();
        planes.extend(pixels.iter().map(|pixel| ((mix(rgba(*pixel), [19595, 38470, 7471]) + 32768) >> 16) as u8));
        for shares in [[-11059, -21709, 32768], [32768, -27439, -5329]] {
            let level = |mixed: i32| (128 + ((mixed + 128) >> 8)).min(255) as u8;
            if !halved {
                planes.extend(pixels.iter().map(|pixel| level(mix(rgba(*pixel), shares) >> 8)));
                continue;
            }
            for rows in pixels.chunks(2 * width) {
                let (upper, lower) = (&rows[..width], &rows[rows.len() - width..]);
                planes.extend(upper.chunks(2).zip(lower.chunks(2)).map(|(upper, lower)| {
                    let square = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]].map(&rgba);
                    // What is transparent does not tint its neighbours.
                    let weights = square.map(|pixel| i32::from(pixel[3]) + 1);
                    let sum: i32 =
                        square.iter().zip(weights).map(|(pixel, weight)| (mix(*pixel, shares) >> 8) * weight).sum();
                    level(sum / weights.iter().sum::<i32>())
                }));
            }
        }
        planes
    }

    fn alpha(&self) -> Vec<u8> {
        self.pixels.as_chunks::<4>().0.iter().map(|pixel| pixel[3]).collect()
    }
}
