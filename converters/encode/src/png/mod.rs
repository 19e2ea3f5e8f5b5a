//! Writes PNG, a strip at a time.

mod deflate;
mod filter;

use glovebox_common::colour;
use glovebox_media::{Encoding, Frame, Gamut, Layout};
use glovebox_protocol::Failure;
use png::{ColorType, Info, PixelDimensions, Unit, chunk};

use self::deflate::Deflater;
use super::{Encoder, Rows, Sink};

/// About the most rows that are filtered at once, so that they stay in the cache.
const STRIP_BYTES: usize = 160 << 10;
const IDAT_BYTES: usize = 64 << 10;

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    Box::new(Png(encoding.gamut))
}

struct Png(Gamut);

impl Encoder for Png {
    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        let mut info = Info::with_size(frame.width, frame.height);
        info.color_type = match frame.layout {
            Layout::Grey => ColorType::Grayscale,
            Layout::Rgb => ColorType::Rgb,
            Layout::Rgba => ColorType::Rgba,
            Layout::Ycc420 => unreachable!("the host passes planes only to JPEG"),
        };
        info.icc_profile = (self.0 == Gamut::P3 && frame.layout != Layout::Grey).then(|| colour::p3_profile().into());
        let per_metre = frame.dpi.map(|dpi| (f64::from(dpi) / 0.0254).round() as u32);
        info.pixel_dims = per_metre.map(|count| PixelDimensions { xppu: count, yppu: count, unit: Unit::Meter });
        let mut file = png::Encoder::with_info(out, info)?.write_header()?;

        let (pixel_bytes, (row_bytes, mut rows_left)) = (frame.layout.bytes(), frame.rows());
        let (mut deflater, mut above) = (Deflater::new(pixel_bytes, row_bytes), vec![0; row_bytes]);
        while let Some(strip) = rows.next_strip()? {
            for strip in strip.chunks(STRIP_BYTES.next_multiple_of(row_bytes)) {
                rows_left -= strip.len() / row_bytes;
                let is_flat = filter::is_flat(strip, &above, pixel_bytes);
                deflater.pack(is_flat, rows_left == 0, |out| match is_flat {
                    true => filter::copy(strip, row_bytes, out),
                    false => filter::predict(strip, &above, pixel_bytes, out),
                });
                above.copy_from_slice(&strip[strip.len() - row_bytes..]);
                if deflater.packed.len() >= IDAT_BYTES || rows_left == 0 {
                    file.write_chunk(chunk::IDAT, &deflater.packed)?;
                    deflater.packed.clear();
                }
            }
        }
        Ok(file.finish()?)
    }

    fn finish(self: Box<Self>, _: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }
}
