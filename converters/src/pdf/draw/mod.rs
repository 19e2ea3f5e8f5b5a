//! Draws a page to pixels, on white, and hands them on as grey if they have no colour.

mod flat;

use std::cell::RefCell;

use fearless_simd::{Level, dispatch, prelude::*, u8x16};
use glovebox_protocol::Failure;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};

use self::flat::Canvas;
use super::{Sheet, Tools};
use crate::picture::{Channels, Depth, Picture, Raster};
use crate::pipeline::Pipeline;

/// A larger page is drawn in bands, each of which runs the page's instructions again.
const BAND_PIXELS: u32 = 24 << 20;
/// The rasteriser counts in 16 bits, with some to spare. The pipeline stretches a wider page.
const MAX_SIDE: u32 = 60_000;
/// Pixels that are packed and handed on at a time, so that they stay in the cache.
const STRIP_PIXELS: usize = 40 << 10;
/// A vector of packed pixels is stored whole, and the next overwrites its unused end.
const SPILL: usize = 16;

/// What drawing keeps from one page of a batch to the next.
#[derive(Default)]
pub(super) struct Caches<'a> {
    hayro: RenderCache<'a>,
    glyphs: RefCell<flat::Glyphs>,
}

/// Draws `size` pixels of a page, seen through `transform`, on white, as packed RGB.
pub(super) fn region<'a>(page: &'a Page<'a>, transform: Affine, size: [u16; 2], tools: &Tools<'a, '_>) -> Vec<u8> {
    pixels(&render(page, transform, size, tools)).iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect()
}

pub(super) fn page<'a>(
    page: &'a Page<'a>,
    Sheet { leaf, survey, .. }: &Sheet,
    picture: Picture,
    [width, height]: [u32; 2],
    tools: &Tools<'a, '_>,
    out: &mut Pipeline,
) -> Result<(), Failure> {
    let width = width.min(MAX_SIDE);
    let [across, down] = leaf.points();
    let transform = Affine::scale_non_uniform(f64::from(width) / across, f64::from(height) / down) * leaf.upright();
    let band_rows = (BAND_PIXELS / width).min(MAX_SIDE);
    if height <= band_rows
        && survey.may_be_flat()
        && let Some(canvas) = flat::draw(page, transform, [width as u16, height as u16], tools)
    {
        return send_flat(&canvas, picture, Raster::new(width, height, canvas.channels(), Depth::Eight), out);
    }
    let band = |top: u32| {
        let size = [width, band_rows.min(height - top)].map(|side| side as u16);
        render(page, Affine::translate((0.0, -f64::from(top))) * transform, size, tools)
    };
    let first = band(0);
    let has_no_colour = pixels(&first).chunks(STRIP_PIXELS).all(|strip| dispatch!(Level::new(), _ => is_grey(strip)));
    let channels = if height <= band_rows && has_no_colour { Channels::Grey } else { Channels::Rgb };
    out.begin(picture, Raster::new(width, height, channels, Depth::Eight))?;
    let rest = (band_rows..height).step_by(band_rows as usize).map(band);
    [first].into_iter().chain(rest).try_for_each(|band| send(&band, channels, out))
}

fn send_flat(canvas: &Canvas, picture: Picture, raster: Raster, out: &mut Pipeline) -> Result<(), Failure> {
    out.begin(picture, raster)?;
    let (height, strip_rows) = (raster.height as usize, STRIP_PIXELS.div_ceil(raster.width as usize));
    let mut packed = vec![0; strip_rows * raster.row_bytes()];
    for top in (0..height).step_by(strip_rows) {
        let strip = &mut packed[..strip_rows.min(height - top) * raster.row_bytes()];
        canvas.pack(top, raster.channels, strip);
        out.rows(strip)?;
    }
    Ok(())
}

fn render<'a>(page: &'a Page<'a>, transform: Affine, [width, height]: [u16; 2], tools: &Tools<'a, '_>) -> Pixmap {
    let mut scene = RenderContext::new(width, height);
    hayro::render_into(page, &tools.drawing.hayro, &tools.settings, &RenderSettings::default(), &mut scene, transform);
    scene.flush();
    let mut pixmap = Pixmap::new(width, height);
    let settings = RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
    scene.render_with(&mut pixmap, &mut Resources::default(), settings);
    pixmap
}

fn pixels(pixmap: &Pixmap) -> &[[u8; 4]] {
    pixmap.data_as_u8_slice().as_chunks().0
}

#[inline(always)]
fn is_grey(pixels: &[[u8; 4]]) -> bool {
    // The low two bytes are red against green, and green against blue. A fold has no branch to stop SIMD.
    let tint = |sum: u32, pixel: &[u8; 4]| sum | (u32::from_le_bytes(*pixel) ^ (u32::from_le_bytes(*pixel) >> 8));
    pixels.iter().fold(0, tint) & 0xffff == 0
}

/// Keeps the first `N` channels of each pixel. `packed` has [`SPILL`] bytes to spare.
#[inline(always)]
fn pack<S: Simd, const N: usize>(simd: S, pixels: &[[u8; 4]], packed: &mut [u8]) {
    let picks = u8x16::from_fn(simd, |at| (at / N % 4 * 4 + at % N) as u8);
    let (fours, rest) = pixels.as_flattened().as_chunks::<16>();
    for (index, four) in fours.iter().enumerate() {
        u8x16::from_slice(simd, four).swizzle_dyn(picks).store_slice(&mut packed[index * 4 * N..][..16]);
    }
    for (packed, pixel) in packed[fours.len() * 4 * N..].chunks_exact_mut(N).zip(rest.chunks_exact(4)) {
        packed.copy_from_slice(&pixel[..N]);
    }
}

fn send(band: &Pixmap, channels: Channels, out: &mut Pipeline) -> Result<(), Failure> {
    let strip_pixels = STRIP_PIXELS.next_multiple_of(band.width().into());
    let mut packed = vec![0; strip_pixels * channels.count() + SPILL];
    for strip in pixels(band).chunks(strip_pixels) {
        match channels {
            Channels::Grey => dispatch!(Level::new(), simd => pack::<_, 1>(simd, strip, &mut packed)),
            _ => dispatch!(Level::new(), simd => pack::<_, 3>(simd, strip, &mut packed)),
        }
        out.rows(&packed[..strip.len() * channels.count()])?;
    }
    Ok(())
}
