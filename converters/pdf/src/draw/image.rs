//! Images and stencils: where they go, and at what size they are read.

use std::rc::Rc;

use glovebox_common::grey;
use hayro::hayro_interpret::{FillRule, Image, ImageData, LumaData, Paint, RasterImage, StencilImage};
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::Stream;
use hayro::kurbo::{Affine, BezPath, Rect, Shape};

use super::area::Area;
use super::bitmap::{Bitmap, Sampler};
use super::brush::{Brush, Source};
use super::device::{Compositing, Painter};
use super::{Loss, pixels, snap};

const UNIT_SQUARE: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);
/// An image that is enlarged to more times its area shows its pixels as blocks, unless it asks not to.
const MAX_SMOOTHED: f64 = 8.0;
/// A larger stencil in a Type 3 glyph is drawn as any other.
const MAX_GLYPH_PIXELS: usize = 1 << 18;

/// Where an image goes.
#[derive(Clone, Copy)]
struct Place {
    /// From the unit square to the canvas.
    transform: Affine,
    /// The pixels that it can touch.
    area: Area,
    /// Whether its edges lie between pixels, so that it fills `area`.
    is_snapped: bool,
}

impl Place {
    /// The pixels that it takes along its own width and height.
    fn size(&self) -> [usize; 2] {
        let [a, b, c, d, ..] = self.transform.as_coeffs();
        [a.hypot(b), c.hypot(d)].map(|side| ((side - 0.001).ceil() as usize).clamp(1, u32::MAX as usize))
    }

    /// The size that a decoder which can leave out detail should aim for.
    fn hint(&self) -> Option<(u32, u32)> {
        Some(self.size().map(|side| side as u32).into())
    }

    /// Readies `bitmap` to be read here.
    fn sampler(&self, bitmap: Bitmap, interpolates: bool) -> Option<Sampler> {
        let (size, own) = (self.size(), [bitmap.width, bitmap.height]);
        let pixels = |[width, height]: [usize; 2]| width as f64 * height as f64;
        let is_smooth = interpolates || pixels(size) < MAX_SMOOTHED * pixels(own);
        // To enlarge all at once is quicker than pixel by pixel, unless most of it is out of sight.
        let is_resized_fully = self.is_snapped && is_smooth && pixels(size) <= 2.0 * self.area.pixels() as f64;
        let wanted = if is_resized_fully { size } else { [0, 1].map(|axis| size[axis].min(own[axis])) };
        Some(Sampler {
            bitmap: Rc::new(bitmap.resized(wanted).ok()?),
            to_bitmap: Affine::scale_non_uniform(wanted[0] as f64, wanted[1] as f64) * self.transform.inverse(),
            is_smooth: is_smooth && !(self.is_snapped && wanted == size),
            repeats: false,
        })
    }
}

impl<'a> Painter<'a, '_> {
    /// Draws an image, which `transform` takes from its own pixels to the canvas.
    pub(super) fn image(&mut self, image: Image<'a, '_>, transform: Affine, compositing: Compositing<'a>) {
        let transform = transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        let Some(place) = self.place(transform, compositing.is_plain()) else { return };
        let drawn = match image {
            Image::Raster(image) => self.raster(&image, place, &compositing),
            Image::Stencil(image) => self.stencil(&image, place, compositing),
        };
        if drawn.is_none() {
            self.kept.losses.insert(Loss::Image);
        }
    }

    /// `None` if none of it shows.
    fn place(&self, transform: Affine, is_opaque: bool) -> Option<Place> {
        let bounds = transform.transform_rect_bbox(UNIT_SQUARE);
        let mut place = Place { transform, area: self.shapes.window().touched_by(bounds), is_snapped: false };
        if self.snaps && snap::is_upright(transform) {
            let snapped = snap::to_pixels(bounds, bounds.inflate(1.0, 1.0), is_opaque)?;
            let transform = onto(snapped) * onto(bounds).inverse() * transform;
            place = Place { transform, area: self.shapes.snap(bounds, is_opaque), is_snapped: true };
        }
        (!place.area.is_empty() && place.transform.inverse().is_finite()).then_some(place)
    }

    fn fill_place(&mut self, place: Place, brush: &Brush) {
        if place.is_snapped {
            return self.shapes.fill_area(place.area, brush);
        }
        let outline = UNIT_SQUARE.to_path(0.0);
        if !self.snaps {
            return self.shapes.fill(&outline, place.transform, FillRule::NonZero, brush);
        }
        // Smooth edges would leave seams between the parts of a slanted picture.
        let may_overlap = brush.is_opaque() || place.size().contains(&1);
        self.shapes.fill_whole_pixels(&outline, place.transform, if may_overlap { 1 } else { 127 }, brush);
    }

    fn raster(&mut self, image: &RasterImage, place: Place, compositing: &Compositing<'a>) -> Option<()> {
        let mut decoded = None;
        image.with_rgba(|colour, alpha| decoded = Some((colour, alpha)), place.hint());
        let (colour, alpha) = decoded?;
        let (stream, interpolates, stretch) = (image.stream(), colour.interpolate(), colour.scale_factors().1);
        let (width, height) = (colour.width() as usize, colour.height() as usize);
        let colour = match colour {
            ImageData::Luma(image) => Bitmap { width, height, channels: 1, samples: image.data },
            ImageData::Rgb(image) => Bitmap { width, height, channels: 3, samples: image.data },
        };
        let mut colour = self.complete(colour, stream, stretch, u8::MAX);
        let mask = ["SMask", "Mask"].iter().find_map(|key| stream.dict().get::<Stream>(key));
        let source = match alpha {
            None => {
                self.kept.losses.extend(mask.map(|_| Loss::ImageMask));
                Source::Bitmap(place.sampler(colour, interpolates)?)
            }
            Some(alpha) => {
                let alpha_interpolates = alpha.interpolate;
                let alpha = self.complete_alpha(alpha, mask.as_ref().unwrap_or(stream));
                // Colours that the alpha hides must not bleed into their neighbours.
                let is_premultiplied = [alpha.width, alpha.height] == [colour.width, colour.height];
                if is_premultiplied {
                    premultiply(&mut colour, &alpha);
                }
                let alpha_interpolates = if is_premultiplied { interpolates } else { alpha_interpolates };
                let (colour, alpha) = (place.sampler(colour, interpolates)?, place.sampler(alpha, alpha_interpolates)?);
                Source::Masked { colour, alpha, is_premultiplied }
            }
        };
        let brush = self.brush(source, place.area, compositing);
        self.fill_place(place, &brush);
        Some(())
    }

    fn stencil(&mut self, image: &StencilImage<'a, '_>, place: Place, mut compositing: Compositing<'a>) -> Option<()> {
        let mut decoded = None;
        image.with_stencil(|stencil, paint| decoded = Some((stencil, paint.clone())), place.hint());
        let (stencil, paint) = decoded?;
        let interpolates = stencil.interpolate;
        let stencil = self.complete_alpha(stencil, image.stream());
        // In a glyph, hayro gives the text's opacity both with the paint and around the image.
        if matches!(&paint, Paint::Color(colour) if colour.to_rgba().to_rgba8()[3] < u8::MAX) {
            compositing.opacity = 1.0;
        }
        if !self.snaps && stencil.samples.len() <= MAX_GLYPH_PIXELS {
            let (width, height) = (stencil.width as f64, stencil.height as f64);
            let transform = place.transform * Affine::scale_non_uniform(width.recip(), height.recip());
            self.with_brush(&paint, &compositing, place.area, false, |painter, brush| {
                painter.shapes.fill(&outline(&stencil), transform, FillRule::NonZero, &brush);
            });
            return Some(());
        }
        let stencil = Some(place.sampler(stencil, interpolates)?);
        self.with_brush(&paint, &compositing, place.area, false, |painter, brush| {
            painter.fill_place(place, &Brush { stencil, ..brush });
        });
        Some(())
    }

    fn complete_alpha(&mut self, alpha: LumaData, stream: &Stream) -> Bitmap {
        let (width, height) = (alpha.width as usize, alpha.height as usize);
        self.complete(Bitmap { width, height, channels: 1, samples: alpha.data }, stream, alpha.scale_factors.1, 0)
    }

    /// Adds the rows that `stream` promises and lacks. Each of the bitmap's stands for `stretch` of those.
    fn complete(&mut self, mut bitmap: Bitmap, stream: &Stream, stretch: f32, blank: u8) -> Bitmap {
        let promised = ["H", "Height"].iter().find_map(|key| stream.dict().get::<f32>(key)).unwrap_or(0.0);
        let height = (promised / stretch).round() as usize;
        if bitmap.height < height {
            // Fax data often ends a few white rows early.
            let spare = if stream.filters().contains(&Filter::CcittFaxDecode) { height / 20 } else { 0 };
            self.kept.losses.extend((bitmap.height + spare < height).then_some(Loss::ImageEnd));
            bitmap.height = height;
        }
        bitmap.samples.resize((bitmap.width * bitmap.channels).saturating_mul(bitmap.height), blank);
        bitmap
    }
}

/// From the unit square to `rect`.
fn onto(rect: Rect) -> Affine {
    Affine::new([rect.width(), 0.0, 0.0, rect.height(), rect.x0, rect.y0])
}

fn premultiply(colour: &mut Bitmap, alpha: &Bitmap) {
    /// Pixels at a time, so that they stay in the cache.
    const RUN: usize = 1024;
    let mut room = Vec::new();
    for (samples, alpha) in colour.samples.chunks_mut(RUN * colour.channels).zip(alpha.samples.chunks(RUN)) {
        if alpha != [u8::MAX; RUN] {
            pixels::scale(samples, if colour.channels == 1 { alpha } else { grey::widen(alpha, &mut room) });
        }
    }
}

/// A stencil as a shape. Small letters keep their weight and place better so than as an image.
fn outline(stencil: &Bitmap) -> BezPath {
    let mut path = BezPath::new();
    let mut top = 0;
    let rows: Vec<_> = stencil.samples.chunks_exact(stencil.width).collect();
    for alike in rows.chunk_by(|one, other| one == other) {
        let (mut left, bottom) = (0, top + alike.len());
        for run in alike[0].chunk_by(|one, other| (*one >= 128) == (*other >= 128)) {
            let right = left + run.len();
            if run[0] >= 128 {
                path.extend(Area { left, top, right, bottom }.rect().path_elements(0.0));
            }
            left = right;
        }
        top = bottom;
    }
    path
}
