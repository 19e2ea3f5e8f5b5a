//! Sends one picture to the pipeline: its layers joined, cropped and turned into RGB, a strip at a time.

use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::Format;
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;

use super::layer::Layer;
use super::view::View;
use super::ycbcr::Mix;
use super::{Image, Signal};

const STRIP_ROWS: usize = 8;

/// `picture` gives the page and the timing.
pub(super) fn send(
    image: &Image,
    colour: &mut Layer,
    alpha: Option<&mut Layer>,
    mut picture: Picture,
    out: &mut Pipeline,
) -> Result<(), Failure> {
    let (view, signal) = (image.properties.view(colour.size()), signal(image, colour));
    picture.size = view.size.map(|side| side as f64);
    picture.orientation = view.orientation();
    picture.colour = self::colour(image, signal);
    // Averaging 2 by 2 samples saves most of the work, and loses nothing while the resizer has as much again to do.
    let wanted = out.wanted_size(&picture);
    let spare =
        |axis: usize| view.size[axis] >= 4 * wanted[axis] as usize && (view.origin[axis] | view.size[axis]) % 2 == 0;
    let shrink = usize::from(alpha.is_none() && colour.can_halve() && spare(0) && spare(1));

    let mut rows = Rows::new(colour, alpha, view, shrink, signal)?;
    let raster = Raster { premultiplied: image.premultiplied, ..rows.raster };
    out.begin(picture, raster)?;
    let mut strip = vec![0; STRIP_ROWS * raster.row_bytes()];
    for top in (0..raster.height as usize).step_by(STRIP_ROWS) {
        let strip = &mut strip[..STRIP_ROWS.min(raster.height as usize - top) * raster.row_bytes()];
        for (y, row) in (top..).zip(strip.chunks_mut(raster.row_bytes())) {
            rows.fill(y, row)?;
        }
        out.rows(strip)?;
    }
    Ok(())
}

pub(super) fn colour(image: &Image, signal: Signal) -> Colour {
    match &image.properties.profile {
        Some(profile) => Colour::Icc(profile.to_vec()),
        None => Colour::Cicp { primaries: signal.primaries, transfer: signal.transfer },
    }
}

/// The container's word on colour, and the stream's where the container has none.
pub(super) fn signal(image: &Image, colour: &Layer) -> Signal {
    let stream = colour.shape.signal;
    let Some(stated) = image.properties.signal else { return stream };
    let either = |stated, stream| if stated == Signal::UNSPECIFIED { stream } else { stated };
    Signal {
        primaries: either(stated.primaries, stream.primaries),
        transfer: either(stated.transfer, stream.transfer),
        matrix: either(stated.matrix, stream.matrix),
        full_range: stated.full_range,
    }
}

/// Makes the rows of a raster.
pub(super) struct Rows<'a> {
    colour: &'a mut Layer,
    alpha: Option<&'a mut Layer>,
    pub raster: Raster,
    /// The raster's corner in the layers, once they are shrunk.
    origin: [usize; 2],
    shrink: usize,
    /// One for each channel of the raster.
    mixes: Vec<Mix>,
    /// A row of each plane of colour, and a row of each channel.
    planes: Vec<Vec<u16>>,
    channels: Vec<Vec<u16>>,
}

impl<'a> Rows<'a> {
    pub fn new(
        colour: &'a mut Layer,
        alpha: Option<&'a mut Layer>,
        view: View,
        shrink: usize,
        signal: Signal,
    ) -> Result<Self, Failure> {
        let bits = colour.shape.bits;
        let (depth, max) = if bits > 8 { (Depth::Sixteen, 65535.0) } else { (Depth::Eight, 255.0) };
        let mut mixes = match colour.shape.chroma {
            Some(_) => Mix::rgb(signal, bits, max)?.to_vec(),
            None => vec![Mix::single(bits, signal.full_range, max)],
        };
        let planes = vec![vec![0; colour.size()[0] >> shrink]; mixes.len()];
        mixes.extend(alpha.as_deref().map(|alpha| alpha_mix(alpha, max)));
        let kind = [Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba][mixes.len() - 1];
        let ([width, height], origin) = (view.size.map(|side| side >> shrink), view.origin.map(|at| at >> shrink));
        let (raster, channels) =
            (Raster::new(width as u32, height as u32, kind, depth), vec![vec![0; width]; mixes.len()]);
        Ok(Self { colour, alpha, raster, origin, shrink, mixes, planes, channels })
    }

    pub fn fill(&mut self, y: usize, out: &mut [u8]) -> Result<(), Failure> {
        let (left, y, count) = (self.origin[0], self.origin[1] + y, self.planes.len());
        for (index, plane) in self.planes.iter_mut().enumerate() {
            self.colour.row(index, y, self.shrink, plane)?;
        }
        for (mix, channel) in self.mixes.iter().zip(&mut self.channels[..count]) {
            mix.apply([0, 1, 2].map(|plane| &self.planes[plane % count][left..]), channel);
        }
        if let Some(alpha) = &mut self.alpha {
            let row = alpha_row(alpha, y, self.colour.size())?;
            self.mixes[count].apply([&row[left..]; 3], &mut self.channels[count]);
        }
        match self.channels.len() {
            1 => interleave::<1>(&self.channels, self.raster.depth, out),
            2 => interleave::<2>(&self.channels, self.raster.depth, out),
            3 => interleave::<3>(&self.channels, self.raster.depth, out),
            _ => interleave::<4>(&self.channels, self.raster.depth, out),
        }
        Ok(())
    }
}

/// Brings alpha to the range from 0 to `max`.
pub(super) fn alpha_mix(alpha: &Layer, max: f32) -> Mix {
    // HEVC's alpha always has the full range, though its stream seldom says so.
    Mix::single(alpha.shape.bits, alpha.shape.signal.full_range || alpha.format == Format::Heic, max)
}

/// Row `y` of the alpha of a picture of this size. Alpha may be coded at another.
pub(super) fn alpha_row(alpha: &mut Layer, y: usize, [width, height]: [usize; 2]) -> Result<Vec<u16>, Failure> {
    let [own_width, own_height] = alpha.size();
    let mut row = vec![0; own_width];
    alpha.row(0, y * own_height / height, 0, &mut row)?;
    Ok(if own_width == width { row } else { (0..width).map(|x| row[x * own_width / width]).collect() })
}

fn interleave<const N: usize>(channels: &[Vec<u16>], depth: Depth, out: &mut [u8]) {
    let width = channels[0].len();
    let channels: [&[u16]; N] = std::array::from_fn(|index| &channels[index][..width]);
    let pixels = (0..width).map(|x| channels.map(|channel| channel[x]));
    match depth {
        Depth::Eight => out
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(pixels)
            .for_each(|(out, pixel)| *out = pixel.map(|sample| sample as u8)),
        Depth::Sixteen => {
            let out = out.as_chunks_mut().0.as_chunks_mut().0;
            out.iter_mut().zip(pixels).for_each(|(out, pixel)| *out = pixel.map(u16::to_ne_bytes));
        }
    }
}
