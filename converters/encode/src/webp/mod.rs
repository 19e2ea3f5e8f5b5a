//! Writes WebP: lossy, lossless and animated. Runs in the encode worker.
//!
//! libwebp codes each picture, and the container is written here: libwebp's animation encoder codes
//! every frame several times to compare the sizes, and merges frames that are alike.

mod libwebp;

use std::io::Write;

use glovebox_common::colour;
use glovebox_media::{Encoding, Frame, Gamut, Rect, Timing};
use glovebox_protocol::Failure;

use super::canvas::{CLEAR, Canvas};
use super::{Encoder, Rows, Sink, notice};

const RIFF_HEADER: usize = 12;
/// The length of the `VP8X` chunk, which lists a file's features.
const FEATURES_CHUNK: usize = 18;

struct Webp {
    encoding: Encoding,
    size: [u32; 2],
    alpha: bool,
    /// Present in an animation.
    plays: Option<u32>,
    previous: Option<Canvas>,
    /// The chunks of the picture or of the frames. They wait here, since the file opens with its length.
    chunks: Vec<u8>,
    /// The chunk that follows them, if there is one.
    exif: Vec<u8>,
}

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Webp {
        encoding: *encoding,
        size: [1, 1],
        alpha: false,
        plays: None,
        previous: None,
        chunks: Vec::new(),
        exif: Vec::new(),
    })
}

impl Encoder for Webp {
    fn copyright(&mut self, notice: &str) {
        self.exif = chunk(b"EXIF", &notice::exif(notice));
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, _: &mut Sink) -> Result<(), Failure> {
        let canvas = Canvas::read(frame, rows)?;
        self.size = [frame.width, frame.height];
        self.alpha |= !is_opaque(&canvas);
        match frame.timing {
            Some(timing) => self.animation_frame(canvas, timing),
            None => self.picture_chunks(&canvas).map(|chunks| self.chunks = chunks),
        }
    }

    fn finish(self: Box<Self>, out: &mut Sink) -> Result<(), Failure> {
        let header = self.header_chunks();
        let length = u32::try_from(4 + header.len() + self.chunks.len() + self.exif.len())
            .map_err(|_| Failure::limit("the animation is over the 4 GiB that WebP can hold"))?;
        for part in [b"RIFF", &length.to_le_bytes(), b"WEBP", &header[..], &self.chunks, &self.exif] {
            out.write_all(part)?;
        }
        Ok(())
    }
}

impl Webp {
    /// One coded picture: its alpha chunk, if any, and its picture chunk.
    fn picture_chunks(&self, canvas: &Canvas) -> Result<Vec<u8>, Failure> {
        let mut file = libwebp::encode(canvas, &self.encoding)?;
        let features = if file[RIFF_HEADER..].starts_with(b"VP8X") { FEATURES_CHUNK } else { 0 };
        file.drain(..RIFF_HEADER + features);
        Ok(file)
    }

    fn animation_frame(&mut self, canvas: Canvas, timing: Timing) -> Result<(), Failure> {
        let mut area = canvas.area();
        if let Some(previous) = &self.previous {
            let Rect { x, y, width, height } = canvas.bounds(|at| canvas.pixels[at] != previous.pixels[at]);
            // A frame's offset is stored halved.
            area = Rect { x: x & !1, y: y & !1, width: width + x % 2, height: height + y % 2 };
        }
        let mut patch = canvas.cut(area);
        // Only an opaque patch comes out unchanged from being blended.
        let under = self.previous.as_ref().filter(|_| is_opaque(&patch));
        if let Some(under) = under {
            // Lossy coding saves nothing on a hole smaller than its blocks.
            clear_unchanged(&mut patch, &under.cut(area), if self.encoding.lossless { 1 } else { 8 });
        }
        let fields = [area.x / 2, area.y / 2, area.width - 1, area.height - 1, timing.delay_ms.min(0xff_ffff)];
        let flags = if under.is_some() { 0 } else { 2 };
        let body = [fields.map(three_bytes).as_flattened(), &[flags], &self.picture_chunks(&patch)?].concat();
        self.chunks.extend(chunk(b"ANMF", &body));
        self.alpha |= !is_opaque(&patch);
        (self.plays, self.previous) = (Some(timing.plays), Some(canvas));
        Ok(())
    }

    /// The chunks before the pictures. A plain still needs none.
    fn header_chunks(&self) -> Vec<u8> {
        let (profile, animated) = (self.encoding.gamut == Gamut::P3, self.plays.is_some());
        let has_exif = !self.exif.is_empty();
        if !profile && !animated && !has_exif && !self.chunks.starts_with(b"ALPH") {
            return Vec::new();
        }
        let flags =
            u8::from(profile) << 5 | u8::from(self.alpha) << 4 | u8::from(has_exif) << 3 | u8::from(animated) << 1;
        let size = self.size.map(|side| three_bytes(side - 1));
        let mut header = chunk(b"VP8X", &[&[flags, 0, 0, 0], size.as_flattened()].concat());
        if profile {
            header.extend(chunk(b"ICCP", &colour::p3_profile()));
        }
        if let Some(plays) = self.plays {
            let [low, high] = u16::try_from(plays).unwrap_or(u16::MAX).to_le_bytes();
            header.extend(chunk(b"ANIM", &[0, 0, 0, 0, low, high]));
        }
        header
    }
}

fn is_opaque(canvas: &Canvas) -> bool {
    canvas.pixels.iter().fold(255, |all, pixel| all & pixel[3]) == 255
}

/// Makes transparent each square of `side` pixels in which `patch` equals `under`.
fn clear_unchanged(patch: &mut Canvas, under: &Canvas, side: u32) {
    for y in (0..patch.height).step_by(side as usize) {
        for x in (0..patch.width).step_by(side as usize) {
            let square = Rect { x, y, width: side.min(patch.width - x), height: side.min(patch.height - y) };
            if patch.rows(square).all(|row| patch.pixels[row.clone()] == under.pixels[row]) {
                patch.rows(square).for_each(|row| patch.pixels[row].fill(CLEAR));
            }
        }
    }
}

fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

fn three_bytes(number: u32) -> [u8; 3] {
    let [a, b, c, _] = number.to_le_bytes();
    [a, b, c]
}
