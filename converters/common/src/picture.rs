//! How a decoder describes its pixels to the pipeline.

use glovebox_media::Timing;

/// One page or frame, apart from the pixels that will stand for it.
#[derive(Clone, Debug)]
pub struct Picture {
    /// Its page or frame number, from 1.
    pub page: u32,
    /// Its natural width and height in square pixels, before `orientation`.
    pub size: [f64; 2],
    /// Whether it can be drawn sharply at any size, and so is always enlarged to fit.
    pub vector: bool,
    /// The turn that makes it upright, as EXIF numbers them: 1 to 8.
    pub orientation: u8,
    pub colour: Colour,
    /// Present on each frame of an animation.
    pub timing: Option<Timing>,
    /// Natural pixels to the inch, if known. It sets the size of a PDF page.
    pub dpi: Option<f64>,
    /// Its width and height on paper, where that is known more exactly than one resolution can say.
    pub points: Option<[f64; 2]>,
}

impl Picture {
    /// An upright sRGB raster still.
    pub fn new(page: u32, width: u32, height: u32) -> Self {
        let size = [width.into(), height.into()];
        Self { page, size, vector: false, orientation: 1, colour: Colour::Srgb, timing: None, dpi: None, points: None }
    }
}

/// What the samples mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Colour {
    /// sRGB, or for CMYK the colours of a printing press.
    Srgb,
    /// The file's profile, not yet checked.
    Icc(Vec<u8>),
    /// Code points of ITU-T H.273, for full-range RGB samples.
    Cicp { primaries: u8, transfer: u8 },
    /// Light is a sample to the power of `gamma`. Without `chromaticities`, they are sRGB's.
    Calibrated { gamma: f32, chromaticities: Option<Chromaticities> },
}

impl Colour {
    pub const ADOBE_RGB: Self = Self::Calibrated {
        gamma: 563.0 / 256.0,
        chromaticities: Some(Chromaticities {
            white: [0.3127, 0.329],
            red: [0.64, 0.33],
            green: [0.21, 0.71],
            blue: [0.15, 0.06],
        }),
    };
}

/// Points of the CIE 1931 diagram, as x and y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chromaticities {
    pub white: [f32; 2],
    pub red: [f32; 2],
    pub green: [f32; 2],
    pub blue: [f32; 2],
}

/// The rows that a decoder delivers. They cover the whole [`Picture`], but at any resolution:
/// smaller after DCT scaling, larger for a drawing, uneven for a fax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Raster {
    pub width: u32,
    pub height: u32,
    pub channels: Channels,
    pub depth: Depth,
    /// Whether colour has been multiplied by alpha.
    pub premultiplied: bool,
}

impl Raster {
    /// With straight alpha, if any.
    pub fn new(width: u32, height: u32, channels: Channels, depth: Depth) -> Self {
        Self { width, height, channels, depth, premultiplied: false }
    }

    pub fn row_bytes(&self) -> usize {
        self.width as usize * self.channels.count() * self.depth.bytes()
    }
}

/// The interleaved samples of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    /// 0 is no ink.
    Cmyk,
}

impl Channels {
    pub fn count(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Cmyk => 4,
        }
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }
}

/// The size of a sample, which uses its whole range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Eight,
    /// In the machine's byte order.
    Sixteen,
}

impl Depth {
    pub fn bytes(self) -> usize {
        match self {
            Self::Eight => 1,
            Self::Sixteen => 2,
        }
    }
}
