//! What the HEIF reader needs of a video codec: coded bytes in, planes of samples out.

use glovebox_protocol::Failure;

/// A decoder of AV1 or HEVC pictures. It keeps what the later frames of a sequence refer to.
pub(crate) trait Codec {
    /// Decodes one picture. `config` is the body of its `av1C` or `hvcC` box.
    fn decode(&mut self, config: &[u8], data: &[u8]) -> Result<Box<dyn Planes>, Failure>;

    /// What can be had of a picture that failed to decode, with grey for the rest.
    fn salvage(&mut self, _config: &[u8], _data: &[u8]) -> Option<Box<dyn Planes>> {
        None
    }
}

/// What stands for a lost tile: every sample is `level`.
pub(super) struct Blank {
    pub shape: Shape,
    pub level: u16,
}

impl Planes for Blank {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn read(&self, _: usize, _: usize, out: &mut [u16]) {
        out.fill(self.level);
    }
}

/// One decoded picture: luma is plane 0, and Cb and Cr are 1 and 2.
pub(crate) trait Planes {
    fn shape(&self) -> Shape;

    /// Fills `out` from the start of a row.
    fn read(&self, plane: usize, y: usize, out: &mut [u16]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// Luma's width and height.
    pub size: [usize; 2],
    /// Bits in a sample, 8 to 12.
    pub bits: u32,
    /// By how many bits chroma is narrower and shorter than luma; `None` in a grey picture.
    pub chroma: Option<[usize; 2]>,
    /// What the stream itself says of its colour.
    pub signal: Signal,
}

/// Code points of ITU-T H.273.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signal {
    pub primaries: u8,
    pub transfer: u8,
    pub matrix: u8,
    pub full_range: bool,
}

impl Signal {
    pub const UNSPECIFIED: u8 = 2;
}
