//! An overlay (`iovl`): pictures laid one over another on a canvas. It is composed whole, in 8 bits.

use glovebox_common::colour::Conversion;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Gamut, Rect};
use glovebox_pipeline::{Pipeline, over};
use glovebox_protocol::{Failure, Limit};

use super::layer::{Layer, Tiling};
use super::properties::Properties;
use super::render::{self, Rows};
use super::{Heif, Image};
use crate::boxes::Bytes;
use crate::image::canvas::Canvas;
use crate::image::partial;

/// An overlay can name one picture many times. Together they may have this many times the limit on pixels.
const LIMITS_OF_INPUT: u64 = 4;

const DISPLAY_P3: Colour = Colour::Cicp { primaries: 12, transfer: 13 };

pub(super) struct Overlay {
    pub size: [usize; 2],
    /// In sRGB, with straight alpha.
    fill: [u8; 4],
    /// From the bottom up, each with the place of its top left corner when it is upright.
    inputs: Vec<(Image, [i64; 2])>,
    pub alpha: Option<Tiling>,
    pub properties: Properties,
}

impl Overlay {
    /// `body` is the item's data, which places each of `images`.
    pub fn read(mut body: Bytes, images: Vec<Image>, properties: Properties) -> Result<Self, Failure> {
        let (version, wide) = (body.u8()?, body.u8()? & 1 == 1);
        if version != 0 {
            return Err(Failure::unsupported(format_args!("version {version} of an overlay is not read")));
        }
        let fill = [body.u16()?, body.u16()?, body.u16()?, body.u16()?].map(|level| (level >> 8) as u8);
        let size = [body.id(wide)? as usize, body.id(wide)? as usize];
        let mut offset = || body.id(wide).map(|bits| if wide { i64::from(bits as i32) } else { (bits as i16).into() });
        let mut inputs = Vec::new();
        for image in images {
            inputs.push((image, [offset()?, offset()?]));
        }
        Ok(Self { size, fill, inputs, alpha: None, properties })
    }

    pub fn has_alpha(&self) -> bool {
        self.fill[3] < 255 || self.alpha.is_some()
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.inputs.iter().map(|(image, _)| image)
    }

    /// Composes the canvas. Pictures after the first that are lost may be left out.
    pub fn compose(&self, heif: &Heif, gamut: Gamut) -> Result<Canvas, Failure> {
        let [width, height] = self.size.map(|side| side as u32);
        heif.cx.check_size(width, height)?;
        self.check_work(heif.cx.opening.max_pixels)?;
        let mut fill = self.fill;
        Conversion::new(&Colour::Srgb, Channels::Rgba, Depth::Eight, gamut, &heif.cx).apply(&self.fill, &mut fill);
        let mut canvas = Canvas::new(width, height, fill);
        for (index, (image, corner)) in self.inputs.iter().enumerate() {
            match heif.layers(image) {
                Ok((colour, alpha)) => draw(image, (colour, alpha), *corner, &mut canvas, gamut, heif)?,
                Err(loss) if index > 0 => partial::accept(&heif.cx, loss)?,
                Err(failure) => return Err(failure),
            }
        }
        if let Some(tiling) = &self.alpha {
            self.mask(&mut Layer::new(&heif.cx, heif.flavour, tiling.clone(), true)?, &mut canvas)?;
        }
        Ok(canvas)
    }

    /// Sends what is to be seen of the canvas that was composed in `gamut`.
    pub fn send(&self, canvas: Canvas, gamut: Gamut, mut picture: Picture, out: &mut Pipeline) -> Result<(), Failure> {
        let view = self.properties.view(self.size);
        let ([x, y], [width, height]) = (view.origin.map(|at| at as u32), view.size.map(|side| side as u32));
        picture.size = [width, height].map(f64::from);
        picture.orientation = view.orientation();
        picture.colour = if gamut == Gamut::P3 { DISPLAY_P3 } else { Colour::Srgb };
        canvas.cropped(Rect { x, y, width, height }).send(picture, self.has_alpha(), out)
    }

    fn check_work(&self, max_pixels: u64) -> Result<(), Failure> {
        let pixels: u128 = self.images().map(|image| image.colour.size[0] as u128 * image.colour.size[1] as u128).sum();
        if pixels > u128::from(LIMITS_OF_INPUT) * u128::from(max_pixels) {
            let what = format_args!("the overlay is made of {pixels} pixels, too many for the limit of {max_pixels}");
            return Err(Failure::over(Limit::Pixels, what));
        }
        Ok(())
    }

    /// Multiplies the canvas's alpha by the overlay's own.
    fn mask(&self, alpha: &mut Layer, canvas: &mut Canvas) -> Result<(), Failure> {
        let (mix, mut levels) = (render::alpha_mix(alpha, 255.0), vec![0; self.size[0]]);
        for y in 0..self.size[1] {
            mix.apply([&render::alpha_row(alpha, y, self.size)?; 3], &mut levels);
            for (pixel, level) in canvas.row(canvas.area(), y as u32).iter_mut().zip(&levels) {
                pixel[3] = ((u16::from(pixel[3]) * level + 127) / 255) as u8;
            }
        }
        Ok(())
    }
}

/// Lays one picture on the canvas, upright and in `gamut`.
fn draw(
    image: &Image,
    (mut colour, mut alpha): (Layer, Option<Layer>),
    corner: [i64; 2],
    canvas: &mut Canvas,
    gamut: Gamut,
    heif: &Heif,
) -> Result<(), Failure> {
    let (view, signal) = (image.properties.view(colour.size()), render::signal(image, &colour));
    let mut rows = Rows::new(&mut colour, alpha.as_mut(), view, 0, signal)?;
    let Raster { channels, depth, .. } = rows.raster;
    let conversion = Conversion::new(&render::colour(image, signal), channels, depth, gamut, &heif.cx);
    let (mut row, mut converted) = (vec![0; rows.raster.row_bytes()], vec![0; view.size[0] * channels.count()]);
    for y in 0..view.size[1] {
        rows.fill(y, &mut row)?;
        conversion.apply(&row, &mut converted);
        for (x, pixel) in converted.chunks_exact(channels.count()).enumerate() {
            let [across, down] = view.upright([x, y]);
            if let Some(under) = canvas.pixel(corner[0] + across as i64, corner[1] + down as i64) {
                *under = over(rgba(pixel, image.premultiplied), *under);
            }
        }
    }
    Ok(())
}

/// A pixel of one to four samples, with straight alpha.
fn rgba(pixel: &[u8], premultiplied: bool) -> [u8; 4] {
    let [red, green, blue, alpha] = match *pixel {
        [grey] => [grey, grey, grey, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, 255],
        _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
    };
    let divisor = if premultiplied { u16::from(alpha.max(1)) } else { 255 };
    let straight = |level: u8| ((u16::from(level) * 255 + divisor / 2) / divisor).min(255) as u8;
    [straight(red), straight(green), straight(blue), alpha]
}
