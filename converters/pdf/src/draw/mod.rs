//! Draws a page to pixels, on white, and hands them on as grey if they have no colour.
//!
//! hayro reads the page's instructions and tells [`device`] what they draw. Each shape goes at once
//! onto the rows that it touches: [`shapes`] finds its pixels, a [`brush`] gives their colours, and
//! [`layers`] lays them on a [`canvas`]. No scene is recorded, and blank rows take no memory.

mod area;
mod bitmap;
mod blend;
mod brush;
mod canvas;
mod device;
mod glyphs;
mod gradient;
mod group;
mod image;
mod layers;
mod mask;
mod mesh;
mod pixels;
mod shapes;
mod snap;
mod tiling;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use glovebox_common::picture::{Channels, Depth, Picture, Raster};
use glovebox_media::WarningKind;
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;
use hayro::hayro_interpret::SoftMask;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::Affine;

use self::area::Area;
use self::canvas::{Canvas, Kind};
use self::device::Painter;
pub(super) use self::group::mark;
use super::{Sheet, Tools, object};

/// A larger page is drawn in bands, each of which runs the page's instructions again.
const BAND_PIXELS: u32 = 24 << 20;
/// The rasteriser counts in 16 bits, with some to spare. The pipeline stretches a wider page.
const MAX_SIDE: u32 = 60_000;
/// Pixels that are packed and handed on at a time, so that they stay in the cache.
const STRIP_PIXELS: usize = 40 << 10;

/// What drawing keeps from one page of a batch to the next.
#[derive(Default)]
pub(super) struct Caches<'a>(RefCell<Kept<'a>>);

#[derive(Default)]
struct Kept<'a> {
    glyphs: glyphs::Glyphs,
    ramps: gradient::Ramps,
    tiles: tiling::Tiles,
    /// The soft mask that was used last.
    mask: Option<(SoftMask<'a>, Rc<mask::Mask>)>,
    /// What the last drawing lacks.
    losses: BTreeSet<Loss>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Image,
    ImageEnd,
    ImageMask,
    Glyph,
}

impl Loss {
    fn message(&self) -> &'static str {
        match self {
            Self::Image => "an image in the PDF cannot be decoded",
            Self::ImageEnd => "an image in the PDF is damaged; its end is missing",
            Self::ImageMask => "the mask of an image in the PDF cannot be decoded; all of the image shows",
            Self::Glyph => "a font lacks some of the PDF's characters; they are drawn as boxes",
        }
    }
}

/// Draws `size` pixels of a page, seen through `transform`, on white, as packed RGB.
pub(super) fn region<'a>(page: &'a Page<'a>, transform: Affine, size: [u16; 2], tools: &Tools<'a, '_>) -> Vec<u8> {
    let mut packed = vec![0; Area::of_size(size).pixels() * 3];
    if !packed.is_empty() {
        render(page, transform, size, tools).pack(0, Channels::Rgb, &mut packed);
    }
    packed
}

pub(super) fn page<'a>(
    page: &'a Page<'a>,
    Sheet { leaf, .. }: &Sheet,
    picture: Picture,
    [width, height]: [u32; 2],
    tools: &Tools<'a, '_>,
    out: &mut Pipeline,
) -> Result<(), Failure> {
    let width = width.min(MAX_SIDE);
    let [across, down] = leaf.points();
    let transform = Affine::scale_non_uniform(f64::from(width) / across, f64::from(height) / down) * leaf.upright();
    let band_rows = (BAND_PIXELS / width).min(MAX_SIDE);
    let band = |top: u32| {
        let size = [width, band_rows.min(height - top)].map(|side| side as u16);
        let canvas = render(page, Affine::translate((0.0, -f64::from(top))) * transform, size, tools);
        for loss in &tools.drawing.0.borrow().losses {
            tools.cx.warn(WarningKind::NotDrawn, loss.message());
        }
        canvas
    };
    let first = band(0);
    let channels = if height <= band_rows { first.channels() } else { Channels::Rgb };
    out.begin(picture, Raster::new(width, height, channels, Depth::Eight))?;
    send(first, channels, out)?;
    (band_rows..height).step_by(band_rows as usize).try_for_each(|top| send(band(top), channels, out))
}

fn render<'a>(page: &'a Page<'a>, transform: Affine, size: [u16; 2], tools: &Tools<'a, '_>) -> Canvas {
    let (area, kept) = (Area::of_size(size), &mut *tools.drawing.0.borrow_mut());
    kept.losses.clear();
    let mut painter = Painter::new(size, Canvas::new(area, Kind::Paper), kept);
    object::play_onto(page, transform, area.rect(), tools, &mut painter);
    // A page is an isolated group that is laid on white at the end. Few can tell that from white paper.
    if painter.shapes.layers.has_blended_with_paper {
        drop(painter);
        painter = Painter::new(size, Canvas::new(area, Kind::Paper), kept);
        painter.isolate(|painter| object::play_onto(page, transform, area.rect(), tools, painter));
    }
    let canvas = painter.finish();
    kept.mask = None;
    canvas
}

fn send(band: Canvas, channels: Channels, out: &mut Pipeline) -> Result<(), Failure> {
    let (width, height) = (band.area().width(), band.area().height());
    let (strip_rows, row_bytes) = (STRIP_PIXELS.div_ceil(width), width * channels.count());
    let mut packed = vec![0; strip_rows * row_bytes];
    for top in (0..height).step_by(strip_rows) {
        let strip = &mut packed[..strip_rows.min(height - top) * row_bytes];
        band.pack(top, channels, strip);
        out.rows(strip)?;
    }
    Ok(())
}
