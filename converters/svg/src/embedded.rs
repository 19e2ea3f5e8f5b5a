//! The pictures inside an SVG, as `data:` URLs. No other address is ever followed.
//!
//! resvg would ignore a photo's orientation and profile. So it is decoded as an upload would be, and
//! resvg gets a plain PNG of the outcome.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use glovebox_common::Context;
use glovebox_media::{Format, Layout, Target, WarningKind};
use glovebox_pipeline::{Pipeline, Still};
use glovebox_protocol::Failure;
use resvg::usvg::{ImageHrefResolver, ImageKind};

use super::source;
use crate::Formats;

/// SVGs within SVGs. A compressed one could hold itself.
const MAX_NESTING: u32 = 8;

/// The most pixels worth drawing for the sake of an embedded picture.
const MAX_OVERSAMPLED: u64 = 16 << 20;

/// The pixels in the largest picture so far. A worker has one job, so it is that job's.
static LARGEST: AtomicU64 = AtomicU64::new(0);

/// The pictures of one document.
pub(super) struct Pictures<'a> {
    cx: &'a Context,
    formats: Formats,
    /// How many SVGs the document is inside.
    nesting: u32,
    /// By file. resvg asks again at each `<use>`.
    opened: Mutex<HashMap<Arc<Vec<u8>>, Option<Opened>>>,
}

#[derive(Clone)]
pub(super) struct Opened {
    image: ImageKind,
    pub size: [f32; 2],
}

impl<'a> Pictures<'a> {
    pub fn new(cx: &'a Context, formats: Formats, nesting: u32) -> Self {
        Self { cx, formats, nesting, opened: Mutex::default() }
    }

    pub fn resolver(&self) -> ImageHrefResolver<'_> {
        ImageHrefResolver {
            resolve_data: Box::new(|_, file, _, _| self.open(file).map(|opened| opened.image)),
            resolve_string: Box::new(|_, _, _| None),
        }
    }

    /// Warns if there is no picture.
    pub fn open(&self, file: Arc<Vec<u8>>) -> Option<Opened> {
        let warn = |why: &Failure| {
            self.cx.warn(WarningKind::NotDrawn, &format!("a picture inside the SVG is not drawn: {}", why.message()));
        };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        opened.entry(file).or_insert_with_key(|file| self.decode(file).inspect_err(warn).ok()).clone()
    }

    /// Goes by content and takes the formats that browsers do, within the job's limits.
    fn decode(&self, file: &[u8]) -> Result<Opened, Failure> {
        use Format::{Avif, Bmp, Gif, Ico, Jpeg, Png, Svg, Webp};
        match (self.formats.identify)(file) {
            Some(Svg) if self.nesting >= MAX_NESTING => Err(Failure::limit("pictures are nested too deeply")),
            Some(Svg) => {
                let tree = super::tree(self.cx, self.formats, &mut source::text(self.cx, file)?, self.nesting + 1)?;
                Ok(Opened { size: [tree.size().width(), tree.size().height()], image: ImageKind::SVG(tree) })
            }
            Some(format @ (Jpeg | Png | Gif | Webp | Avif | Bmp | Ico)) => {
                if !self.cx.opening.accept.contains(&format) {
                    return Err(Failure::unsupported(format_args!("{format} is not accepted")));
                }
                let still = decode_raster(&self.cx.embedded(file.to_vec()), self.formats)?;
                let [width, height] = still.size;
                LARGEST.fetch_max(u64::from(width) * u64::from(height), Relaxed);
                Ok(Opened { size: [width as f32, height as f32], image: ImageKind::PNG(to_png(&still)?.into()) })
            }
            _ => Err(Failure::unsupported("it is not JPEG, PNG, GIF, WebP, AVIF, BMP, ICO or SVG")),
        }
    }
}

fn decode_raster(cx: &Context, formats: Formats) -> Result<Still, Failure> {
    let decoder = (formats.open)(cx)?;
    let facts = decoder.facts();
    cx.check_size(facts.width, facts.height)?;
    Pipeline::decode_to_memory(cx, decoder, Target::default())
        .map_err(|why| Failure::corrupt(format_args!("it is damaged: {}", why.message())))
}

fn to_png(still: &Still) -> Result<Vec<u8>, Failure> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, still.size[0], still.size[1]);
    encoder.set_color(match still.layout {
        Layout::Grey => png::ColorType::Grayscale,
        Layout::Rgba => png::ColorType::Rgba,
        _ => png::ColorType::Rgb,
    });
    // Compressing takes time and spares memory, which matters only for the largest.
    let is_large = still.pixels.len() > 64 << 20;
    encoder.set_compression(if is_large { png::Compression::Fastest } else { png::Compression::NoCompression });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&still.pixels)?;
    writer.finish()?;
    Ok(file)
}

/// How many times larger than `width` by `height` to draw. resvg shrinks a picture by skipping
/// pixels, so one that is much larger than the canvas is left for the pipeline to shrink.
pub(super) fn oversampling(width: u32, height: u32) -> u32 {
    let ratio = LARGEST.load(Relaxed).min(MAX_OVERSAMPLED) / (u64::from(width) * u64::from(height));
    ratio.isqrt().max(1) as u32
}
