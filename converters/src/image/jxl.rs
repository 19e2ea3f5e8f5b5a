//! JPEG XL, bare or in its container, decoded by the `jxl` crate. Runs in the decode worker.

use std::io::{BufReader, Read};

use glovebox_protocol::media::{Facts, Format, Timing, WarningKind};
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::Reader;
use jxl::api::{
    AlphaMode, Endianness, Event, ExtraChannel, JxlBasicInfo, JxlColorEncoding, JxlColorProfile, JxlColorType,
    JxlDataFormat, JxlDecoder, JxlDecoderOptions, JxlOutputBuffer, JxlPixelFormat, JxlPrimaries, JxlTransferFunction,
    JxlWhitePoint, ProfileLevel,
};
use jxl::error::Error;

use super::boxes;
use crate::decoder::{Context, Decoder};
use crate::exif::{self, Exif};
use crate::picture::{Channels, Colour, Depth, Picture, Raster};
use crate::pipeline::Pipeline;

/// The most of a compressed EXIF block that is unpacked.
const MAX_EXIF: u64 = 1 << 20;

struct Jxl {
    cx: Context,
    stream: Stream,
    info: JxlBasicInfo,
    frames: u32,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let (stream, info) = Stream::open(cx, false)?;
    let mut frames = 1;
    if info.animation.is_some() {
        let (mut scan, _) = Stream::open(cx, true)?;
        while scan.step(None)? != (Event::FrameComplete { has_more_frames: false }) {}
        frames = scan.decoder.scanned_frames().len().max(1) as u32;
    }
    Ok(Box::new(Jxl { cx: cx.clone(), stream, info, frames }))
}

impl Decoder for Jxl {
    fn facts(&self) -> Facts {
        // EXIF's orientation only repeats what the codestream says.
        let exif = Exif { orientation: self.info.orientation as u8, ..read_exif(self.cx.input()).unwrap_or_default() };
        let mut facts = exif.facts(Format::Jxl, self.info.size.0 as u32, self.info.size.1 as u32);
        (facts.frames, facts.alpha) = (self.frames, self.has(ExtraChannel::Alpha));
        facts
    }

    fn decode(mut self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let raster = self.choose_raster()?;
        let colour = self.stream.decoder.output_color_profile().map_or(Colour::Srgb, colour);
        let (row_bytes, height) = (raster.row_bytes(), raster.height as usize);
        // The decoder wants its 16-bit samples aligned.
        let mut buffer = vec![0u16; (row_bytes * height).div_ceil(2)];
        let pixels = &mut bytemuck::cast_slice_mut(&mut buffer)[..row_bytes * height];
        for page in 1..=pages.last().copied().unwrap_or(0) {
            self.stream.expect(None, |event| event == Event::FrameHeader)?;
            let (timing, wanted) = (self.timing(), pages.binary_search(&page).is_ok());
            let buffer = wanted.then(|| JxlOutputBuffer::new(pixels, height, row_bytes));
            self.stream.expect(buffer, |event| matches!(event, Event::FrameComplete { .. }))?;
            if wanted {
                if raster.channels == Channels::Cmyk {
                    pixels.iter_mut().for_each(|paper| *paper = !*paper);
                }
                let (orientation, colour) = (self.info.orientation as u8, colour.clone());
                let picture =
                    Picture { orientation, colour, timing, ..Picture::new(page, raster.width, raster.height) };
                out.whole(picture, raster, pixels)?;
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

fn read_exif(mut file: Reader) -> Option<Exif> {
    let mut all = boxes::top_level(file.clone());
    all.next().filter(|(kind, _)| kind == b"JXL ")?;
    let body = all.find_map(|(kind, body)| match &kind {
        b"Exif" => boxes::read(&mut file, body).ok(),
        b"brob" => {
            let packed = boxes::read(&mut file, body).ok()?;
            let mut plain = Vec::new();
            let unpacker = brotli_decompressor::Decompressor::new(packed.strip_prefix(b"Exif")?, 4096);
            unpacker.take(MAX_EXIF).read_to_end(&mut plain).ok().map(|_| plain)
        }
        _ => None,
    })?;
    Some(exif::read(boxes::exif_block(&body)))
}
