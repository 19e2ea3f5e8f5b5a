//! What a shape is filled with, and how that is laid over what is there.

use std::ops::Range;
use std::rc::Rc;

use hayro::hayro_interpret::BlendMode;
use hayro::hayro_interpret::encode::EncodedShadingPattern;
use hayro::kurbo::Point;

use super::area::Area;
use super::bitmap::Sampler;
use super::canvas::Canvas;
use super::gradient::Gradient;
use super::mask::Mask;
use super::pixels::{self, Ink, Pixels, level};

pub(super) struct Brush {
    /// Nothing outside is painted, and `source` and `mask` need know nothing of it.
    pub area: Area,
    pub source: Source,
    /// An image that further limits the shape.
    pub stencil: Option<Sampler>,
    pub opacity: u8,
    pub mask: Option<Rc<Mask>>,
    pub blend: BlendMode,
}

impl Brush {
    /// Its ink, if that is all there is to it.
    #[inline]
    pub fn ink(&self) -> Option<Ink> {
        match self {
            Self {
                source: Source::Solid(ink),
                stencil: None,
                opacity: u8::MAX,
                mask: None,
                blend: BlendMode::Normal,
                ..
            } => Some(*ink),
            _ => None,
        }
    }

    /// Whether to paint a pixel twice is the same as to paint it once.
    pub fn is_opaque(&self) -> bool {
        let is_translucent_ink = matches!(self.source, Source::Solid([.., alpha]) if alpha < u8::MAX);
        !is_translucent_ink && self.opacity == u8::MAX && self.mask.is_none() && self.blend == BlendMode::Normal
    }
}

pub(super) enum Source {
    Solid(Ink),
    Gradient(Gradient),
    /// A shading that is a function of the place.
    Function(Box<EncodedShadingPattern>),
    Bitmap(Sampler),
    /// An image with an image for its alpha.
    Masked {
        colour: Sampler,
        alpha: Sampler,
        is_premultiplied: bool,
    },
    Canvas(Rc<Canvas>),
}

impl Source {
    pub fn read(&self, columns: Range<usize>, y: usize, pixels: &mut Pixels) {
        let first = Point::new(columns.start as f64 + 0.5, y as f64 + 0.5);
        match self {
            Self::Solid(ink) => pixels.fill(columns.len(), *ink),
            Self::Gradient(gradient) => gradient.read(first, columns.len(), pixels),
            Self::Function(shading) => pixels.fill_with(columns.len(), |at| {
                let place = shading.base_transform * Point::new(first.x + at as f64, first.y);
                let [red, green, blue, alpha] = shading.sample(place);
                [red * alpha, green * alpha, blue * alpha, alpha].map(level)
            }),
            Self::Bitmap(sampler) => sampler.read(first, columns.len(), pixels),
            Self::Masked { colour, alpha, is_premultiplied } => {
                colour.read(first, columns.len(), pixels);
                alpha.read_planes(first, [&mut pixels.alpha]);
                if !is_premultiplied {
                    let planes = pixels.colours_mut().len();
                    pixels.colours[..planes].iter_mut().for_each(|plane| pixels::scale(plane, &pixels.alpha));
                }
            }
            Self::Canvas(canvas) => canvas.read(columns, y, pixels),
        }
    }
}
