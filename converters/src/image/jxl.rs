//! JPEG XL, bare or in its container, decoded by the `jxl` crate. Runs in the decode worker.

use std::io::{BufReader, Read};

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{Facts, Format, Timing, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::Reader;
use jxl::api::{
    AlphaMode, Endianness, Event, ExtraChannel, JxlBasicInfo, JxlColorEncoding, JxlColorProfile, JxlColorType,
    JxlDataFormat, JxlDecoder, JxlDecoderOptions, JxlOutputBuffer, JxlPixelFormat, JxlPrimaries, JxlTransferFunction,
    JxlWhitePoint, ProfileLevel,
};
use jxl::error::Error;

use super::metadata::{MAX_BLOCK, xmp};
use super::partial;
use crate::boxes::{self, Kind};
use crate::exif::{self, Exif};

struct Jxl {
    cx: Context,
    stream: Stream,
    info: JxlBasicInfo,
    frames: u32,
    exif: Exif,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let (stream, info) = Stream::open(cx, false)?;
    let frames = if info.animation.is_some() { count_frames(cx)? } else { 1 };
    let mut exif = metadata(cx.input(), b"Exif").map(|body| exif::read(boxes::exif_block(&body))).unwrap_or_default();
    // EXIF's orientation only repeats what the codestream says.
    exif.orientation = info.orientation as u8;
    exif.copyright = exif.copyright.or_else(|| xmp::copyright(&metadata(cx.input(), b"xml ")?));
    Ok(Box::new(Jxl { cx: cx.clone(), stream, info, frames, exif }))
}

/// A frame that is cut short or damaged counts as the last, which fails if it is asked for.
fn count_frames(cx: &Context) -> Result<u32, Failure> {
    let (mut scan, _) = Stream::open(cx, true)?;
    let mut whole = 0;
    loop {
        match scan.step(None) {
            Ok(Event::FrameComplete { has_more_frames: false }) => {
                return Ok(scan.decoder.scanned_frames().len().max(1) as u32);
            }
            Ok(Event::FrameComplete { .. }) => whole += 1,
            Ok(_) => {}
            Err(_) => return Ok(whole + 1),
        }
    }
}

impl Decoder for Jxl {
    fn facts(&self) -> Facts {
        let mut facts = self.exif.clone().facts(Format::Jxl, self.info.size.0 as u32, self.info.size.1 as u32);
        (facts.frames, facts.alpha) = (self.frames, self.has(ExtraChannel::Alpha));
        facts
    }

    fn decode(mut self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let raster = self.choose_raster()?;
        let template = Picture {
            orientation: self.exif.orientation,
            colour: self.stream.decoder.output_color_profile().map_or(Colour::Srgb, colour),
            dpi: self.exif.dpi(None),
            ..Picture::new(1, raster.width, raster.height)
        };
        let (row_bytes, height) = (raster.row_bytes(), raster.height as usize);
        // The decoder wants its 16-bit samples aligned.
        let mut buffer = vec![0u16; (row_bytes * height).div_ceil(2)];
        let pixels = &mut bytemuck::cast_slice_mut(&mut buffer)[..row_bytes * height];
        for page in 1..=pages.last().copied().unwrap_or(0) {
            if let Err(loss) = self.stream.expect(None, |event| event == Event::FrameHeader) {
                return partial::end_before(page, &self.cx, out, loss);
            }
            let (timing, wanted) = (self.timing(), pages.binary_search(&page).is_ok());
            if self.cx.opening.allow_partial {
                partial::blank(&raster, pixels);
            }
            let buffer = wanted.then(|| JxlOutputBuffer::new(pixels, height, row_bytes));
            let loss = self.stream.expect(buffer, |event| matches!(event, Event::FrameComplete { .. })).err();
            let is_last = loss.is_some();
            if let Some(loss) = loss {
                // After any other failure, the decoder is in no state to draw.
                if !(wanted
                    && loss == cut_short()
                    && self.stream.flush(JxlOutputBuffer::new(pixels, height, row_bytes)))
                {
                    return partial::end_before(page, &self.cx, out, loss);
                }
                partial::end_before(page + 1, &self.cx, out, loss)?;
            }
            if wanted {
                if raster.channels == Channels::Cmyk {
                    pixels.iter_mut().for_each(|paper| *paper = !*paper);
                }
                out.whole(Picture { page, timing, ..template.clone() }, raster, pixels)?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

impl Jxl {
    fn has(&self, kind: ExtraChannel) -> bool {
        self.info.extra_channels.iter().any(|channel| channel.ec_type == kind)
    }

    /// Tells the decoder what to write.
    fn choose_raster(&mut self) -> Result<Raster, Failure> {
        let profile = self.stream.decoder.embedded_color_profile();
        let grey = profile.is_some_and(|profile| profile.channels() == 1);
        let ink = profile.is_some_and(JxlColorProfile::is_cmyk) && self.has(ExtraChannel::Black);
        let (channels, color_type) = match (grey, self.has(ExtraChannel::Alpha)) {
            (_, alpha) if ink => {
                if alpha {
                    self.cx.warn(WarningKind::NotDrawn, "the transparency of a CMYK picture is left out");
                }
                (Channels::Cmyk, JxlColorType::Cmyk)
            }
            (true, false) => (Channels::Grey, JxlColorType::Grayscale),
            (true, true) => (Channels::GreyAlpha, JxlColorType::GrayscaleAlpha),
            (false, false) => (Channels::Rgb, JxlColorType::Rgb),
            (false, true) => (Channels::Rgba, JxlColorType::Rgba),
        };
        let linear = profile.and_then(JxlColorProfile::transfer_function) == Some(&JxlTransferFunction::Linear);
        let (depth, format) = if self.info.bit_depth.bits_per_sample() > 8 || linear {
            (Depth::Sixteen, JxlDataFormat::U16 { endianness: Endianness::native(), bit_depth: 16 })
        } else {
            (Depth::Eight, JxlDataFormat::U8 { bit_depth: 8 })
        };
        let extra_channel_format = vec![None; self.info.extra_channels.len()];
        let format = JxlPixelFormat { color_type, color_data_format: Some(format), extra_channel_format };
        self.stream.decoder.set_pixel_format(format).map_err(failure)?;
        Ok(Raster::new(self.info.size.0 as u32, self.info.size.1 as u32, channels, depth))
    }

    /// That of the frame whose header has just been read.
    fn timing(&self) -> Option<Timing> {
        let delay_ms = self.stream.decoder.frame_header()?.duration?.round() as u32;
        let plays = self.info.animation.as_ref()?.num_loops;
        (self.frames > 1).then_some(Timing { delay_ms, plays })
    }
}

/// A decoder and its place in the file.
struct Stream {
    decoder: JxlDecoder,
    input: BufReader<Reader>,
}

impl Stream {
    /// Reads the picture's header. With `scan_only`, the frames' pixels will be passed over.
    fn open(cx: &Context, scan_only: bool) -> Result<(Self, JxlBasicInfo), Failure> {
        let mut options = JxlDecoderOptions::default();
        options.adjust_orientation = false;
        options.alpha_mode = AlphaMode::Unpremultiplied;
        options.max_profile_level = ProfileLevel::Main10;
        options.scan_frames_only = scan_only;
        let mut stream = Self { decoder: JxlDecoder::new(options), input: BufReader::new(cx.input()) };
        stream.expect(None, |event| event == Event::BasicInfo)?;
        let info = stream.decoder.basic_info().cloned().ok_or_else(cut_short)?;
        Ok((stream, info))
    }

    fn step(&mut self, mut buffer: Option<JxlOutputBuffer>) -> Result<Event, Failure> {
        match self.decoder.process(&mut self.input, buffer.as_mut().map(std::slice::from_mut), None).map_err(failure)? {
            Event::NeedMoreInput { .. } | Event::Complete => Err(cut_short()),
            event => Ok(event),
        }
    }

    /// Draws what has come of a frame that is cut short, and says whether that is anything.
    fn flush(&mut self, buffer: JxlOutputBuffer) -> bool {
        self.decoder.flush_pixels(&mut [buffer], None).unwrap_or(false)
    }

    fn expect(&mut self, buffer: Option<JxlOutputBuffer>, is_next: fn(Event) -> bool) -> Result<(), Failure> {
        if is_next(self.step(buffer)?) { Ok(()) } else { Err(cut_short()) }
    }
}

fn cut_short() -> Failure {
    Failure::corrupt("the JPEG XL file is cut short")
}

fn failure(error: Error) -> Failure {
    match error {
        Error::OutOfMemory(_) | Error::ImageOutOfMemory(..) => {
            Failure::over(Limit::Memory, "the picture needs more memory than the limit")
        }
        _ => Failure::corrupt(format_args!("the JPEG XL file is damaged: {error}")),
    }
}

/// The common encodings have code points; the rest go by way of a profile that the decoder writes.
fn colour(profile: &JxlColorProfile) -> Colour {
    let transfer = match profile.transfer_function() {
        Some(JxlTransferFunction::SRGB) => Some(13),
        Some(JxlTransferFunction::PQ) => Some(16),
        Some(JxlTransferFunction::HLG) => Some(18),
        _ => None,
    };
    let primaries = match profile {
        JxlColorProfile::Simple(JxlColorEncoding::GrayscaleColorSpace { .. }) => Some(1),
        JxlColorProfile::Simple(JxlColorEncoding::RgbColorSpace { white_point, primaries, .. }) => {
            match (white_point, primaries) {
                (JxlWhitePoint::D65, JxlPrimaries::SRGB) => Some(1),
                (JxlWhitePoint::D65, JxlPrimaries::BT2100) => Some(9),
                (JxlWhitePoint::D65, JxlPrimaries::P3) => Some(12),
                _ => None,
            }
        }
        _ => None,
    };
    match primaries.zip(transfer) {
        Some((primaries, transfer)) => Colour::Cicp { primaries, transfer },
        None => profile.try_as_icc().map_or(Colour::Srgb, |icc| Colour::Icc(icc.into_owned())),
    }
}

/// The body of the container's box of this kind. A plain one comes before a compressed one, which
/// some editors leave behind when they write anew.
fn metadata(mut file: Reader, wanted: &Kind) -> Option<Vec<u8>> {
    let mut all = boxes::top_level(file.clone());
    all.next().filter(|(kind, _)| kind == b"JXL ")?;
    let mut packed = None;
    for (kind, place) in all {
        if &kind == wanted {
            return boxes::read(&mut file, place).ok();
        }
        if &kind == b"brob" && packed.is_none() {
            packed = boxes::read(&mut file, place).ok().filter(|body| body.starts_with(wanted));
        }
    }
    let mut plain = Vec::new();
    brotli_decompressor::Decompressor::new(&packed?[wanted.len()..], 4096)
        .take(MAX_BLOCK)
        .read_to_end(&mut plain)
        .ok()?;
    Some(plain)
}
