//! AVIF: AV1 pictures in a HEIF file, decoded by rav1d. Runs in the decode worker.
//!
//! rav1d offers only dav1d's C interface, so this is a binding.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::panic;
use std::ptr::NonNull;

use glovebox_common::Context;
use glovebox_media::Format;
use glovebox_pipeline::Decoder;
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::Job;
use rav1d::Dav1dResult;
use rav1d::include::dav1d::data::Dav1dData;
use rav1d::include::dav1d::dav1d::{Dav1dContext, Dav1dLogger, Dav1dSettings};
use rav1d::include::dav1d::picture::Dav1dPicture;
use rav1d::src::lib::{
    dav1d_close, dav1d_data_create, dav1d_data_unref, dav1d_default_settings, dav1d_get_picture, dav1d_open,
    dav1d_picture_unref, dav1d_send_data,
};

use super::heif::{self, Codec, Flavour, Planes, Shape, Signal};
use crate::boxes::Kind;

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    const KINDS: &[Kind] = &[*b"av01"];
    report_damage(cx.job.clone());
    heif::open(cx, Flavour { format: Format::Avif, kinds: KINDS, codec: |cx| Ok(Box::new(Av1::new(cx)?)) })
}

/// Having found damage in a tile, rav1d 1.1 panics while it tidies up, and its interface turns that
/// into an abort. The file is corrupt and no more, so the job ends there. Any other panic is still a crash.
fn report_damage(job: Job) {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let in_decoder =
            panic.location().is_some_and(|at| at.file().contains("rav1d") && at.file().ends_with("/decode.rs"));
        if in_decoder && panic.payload_as_str().is_some_and(|message| message.contains("Option::unwrap")) {
            job.fail(damaged());
        }
        usual(panic);
    }));
}

struct Av1 {
    context: Option<Dav1dContext>,
    max_pixels: u64,
}

impl Av1 {
    fn new(cx: &Context) -> Result<Self, Failure> {
        let mut settings = MaybeUninit::<Dav1dSettings>::uninit();
        // SAFETY: the call writes every field. A logger without a callback is never called.
        let mut settings = unsafe {
            dav1d_default_settings(NonNull::from(&mut settings).cast());
            Dav1dSettings { logger: Dav1dLogger::new(None, None), ..settings.assume_init() }
        };
        settings.n_threads = 1;
        settings.max_frame_delay = 1;
        // Of a progressive picture, only the finest layer.
        settings.all_layers = 0;
        settings.frame_size_limit = cx.opening.max_pixels.try_into().unwrap_or(u32::MAX);
        let mut av1 = Self { context: None, max_pixels: cx.opening.max_pixels };
        // SAFETY: both pointers come from live references.
        let result = unsafe { dav1d_open(Some((&mut av1.context).into()), Some((&mut settings).into())) };
        av1.check(result).map(|()| av1)
    }

    fn check(&self, result: Dav1dResult) -> Result<(), Failure> {
        match -result.0 {
            0 => Ok(()),
            libc::ERANGE => Err(Failure::over(
                Limit::Pixels,
                format_args!("the picture is over the limit of {} pixels", self.max_pixels),
            )),
            libc::ENOMEM => Err(Failure::over(Limit::Memory, "the picture needs more memory than the limit")),
            _ => Err(damaged()),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        if bytes.is_empty() {
            return Err(damaged());
        }
        let mut data = Dav1dData::default();
        // SAFETY: the context is open, and a buffer that is not null has the length asked for.
        // Releasing `data` does nothing if the decoder has taken it.
        let result = unsafe {
            let buffer = NonNull::new(dav1d_data_create(Some((&mut data).into()), bytes.len())).ok_or_else(damaged)?;
            buffer.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let result = dav1d_send_data(self.context, Some((&mut data).into()));
            dav1d_data_unref(Some((&mut data).into()));
            result
        };
        self.check(result)
    }

    /// The next picture of the data sent, if there is one more.
    fn receive(&mut self) -> Result<Option<Picture>, Failure> {
        let mut picture = Picture(Dav1dPicture::default());
        // SAFETY: the context is open, and the pointer comes from a live reference.
        let result = unsafe { dav1d_get_picture(self.context, Some((&mut picture.0).into())) };
        if result.0 == -libc::EAGAIN { Ok(None) } else { self.check(result).map(|()| Some(picture)) }
    }
}

fn damaged() -> Failure {
    Failure::corrupt("the AV1 picture is damaged")
}

impl Codec for Av1 {
    /// The data repeats all that `av1C` says.
    fn decode(&mut self, _config: &[u8], data: &[u8]) -> Result<Box<dyn Planes>, Failure> {
        self.send(data)?;
        let mut last = None;
        while let Some(picture) = self.receive()? {
            last = Some(picture);
        }
        Ok(Box::new(last.ok_or_else(damaged)?))
    }
}

impl Drop for Av1 {
    fn drop(&mut self) {
        // SAFETY: the context is from `dav1d_open` or absent, and is not used again. Pictures outlive it.
        unsafe { dav1d_close(Some((&mut self.context).into())) }
    }
}

struct Picture(Dav1dPicture);

impl Planes for Picture {
    fn shape(&self) -> Shape {
        // SAFETY: a picture holds a reference to its sequence header.
        let header = unsafe { self.0.seq_hdr.expect("a decoded picture has a header").as_ref() };
        let [primaries, transfer, matrix] = [header.pri, header.trc, header.mtrx].map(|code| code as u8);
        Shape {
            size: [self.0.p.w as usize, self.0.p.h as usize],
            bits: self.0.p.bpc as u32,
            chroma: [None, Some([1, 1]), Some([1, 0]), Some([0, 0])][self.0.p.layout as usize],
            signal: Signal { primaries, transfer, matrix, full_range: header.color_range != 0 },
        }
    }

    fn read(&self, plane: usize, y: usize, out: &mut [u16]) {
        let Shape { size: [width, height], bits, chroma, .. } = self.shape();
        let [across, down] = if plane == 0 { [0, 0] } else { chroma.expect("a grey picture has one plane") };
        assert!(out.len() <= width.div_ceil(1 << across) && y < height.div_ceil(1 << down));
        let start = self.0.data[plane].expect("a decoded picture has its planes").cast::<u8>();
        // SAFETY: the row is within the plane, as just checked, and the picture holds a reference to the plane.
        let row = unsafe {
            let row = start.as_ptr().offset(y as isize * self.0.stride[plane.min(1)]);
            std::slice::from_raw_parts(row, out.len() * bits.div_ceil(8) as usize)
        };
        if bits > 8 {
            bytemuck::cast_slice_mut(out).copy_from_slice(row);
        } else {
            out.iter_mut().zip(row).for_each(|(out, &sample)| *out = sample.into());
        }
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        // SAFETY: the picture is empty or from `dav1d_get_picture`, and is not used again.
        unsafe { dav1d_picture_unref(Some((&mut self.0).into())) }
    }
}
