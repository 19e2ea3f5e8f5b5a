//! The binding to libaom's encoder.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_uint};
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use glovebox_protocol::{Failure, Limit};
use libaom_sys::{self as aom, aom_codec_ctx_t, aom_codec_err_t, aom_image_t};

unsafe extern "C" {
    fn av1_initialize_enc(usage: c_uint, rate_control: aom::aom_rc_mode);
}

/// libaom fills its tables under `pthread_once`, which ends in a system call. Coding a picture would do that too, but
/// would leave a megabyte of used heap, for every worker to copy page by page.
pub(crate) fn warm_up() {
    // SAFETY: it only fills static tables, as each new encoder with these settings has it do.
    unsafe { av1_initialize_enc(aom::AOM_USAGE_ALL_INTRA, aom::AOM_Q) };
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chroma {
    Full,
    /// Half the width and the height, rounded up.
    Half,
    /// There is one plane, which holds alpha.
    None,
}

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub size: [u32; 2],
    pub chroma: Chroma,
    /// From 1 to 63.
    pub quantiser: u8,
    pub speed: u8,
    /// A code point of ITU-T H.273.
    pub primaries: u8,
}

/// One picture in AV1, from full-range planes that lie end to end.
pub(super) fn encode(settings: &Settings, mut planes: Vec<u8>) -> Result<Vec<u8>, Failure> {
    let Settings { size: [width, height], chroma, quantiser, speed, primaries } = *settings;
    let mut encoder = Encoder::new(settings)?;
    encoder.set(c"cpu-used", speed)?;
    if chroma != Chroma::None {
        // Tuned for stills. At the last speed, that would take longer and save little.
        encoder.set(c"tune", if speed < 9 { "iq" } else { "ssim" })?;
        encoder.set(c"color-primaries", primaries)?;
        encoder.set(c"transfer-characteristics", "srgb")?;
        encoder.set(c"matrix-coefficients", "bt601")?;
    }
    encoder.set(c"cq-level", quantiser)?;

    let is_full = chroma == Chroma::Full;
    let [chroma_width, chroma_height] = [width, height].map(|side| if is_full { side } else { side.div_ceil(2) });
    let (luma_bytes, chroma_bytes) = (width as usize * height as usize, chroma_width as usize * chroma_height as usize);
    // A picture without colour still has its planes read.
    planes.resize(luma_bytes + 2 * chroma_bytes, 128);
    let format = if is_full { aom::AOM_IMG_FMT_I444 } else { aom::AOM_IMG_FMT_I420 };
    // SAFETY: the image is plain data. Its planes and strides are set to the three parts of `planes`, which has just
    // been given their length and outlives the call that copies them.
    unsafe {
        let (mut image, start): (aom_image_t, _) = (zeroed(), planes.as_mut_ptr());
        if aom::aom_img_wrap(&mut image, format, width, height, 1, start).is_null() {
            return Err(Failure::limit("the picture is too large for AVIF"));
        }
        image.planes = [start, start.add(luma_bytes), start.add(luma_bytes + chroma_bytes)];
        image.stride = [width, chroma_width, chroma_width].map(|side| side as i32);
        image.range = aom::AOM_CR_FULL_RANGE;
        image.monochrome = (chroma == Chroma::None).into();
        let mut coded = encoder.take(&image)?;
        coded.extend(encoder.take(null())?);
        Ok(coded)
    }
}

/// libaom keeps pointers to neither its context nor its configuration.
struct Encoder(aom_codec_ctx_t);

impl Encoder {
    fn new(&Settings { size: [width, height], chroma, .. }: &Settings) -> Result<Self, Failure> {
        // SAFETY: both structs are plain data that the calls fill. The context is destroyed only once it is initialised.
        unsafe {
            let (codec, mut config, mut context) = (aom::aom_codec_av1_cx(), zeroed(), zeroed());
            check(aom::aom_codec_enc_config_default(codec, &mut config, aom::AOM_USAGE_ALL_INTRA))?;
            (config.g_w, config.g_h, config.g_threads) = (width, height, 1);
            // One frame, which gets the short header of a still.
            config.g_limit = 1;
            config.g_profile = (chroma == Chroma::Full).into();
            config.monochrome = (chroma == Chroma::None).into();
            config.rc_end_usage = aom::AOM_Q;
            check(aom::aom_codec_enc_init_ver(&mut context, codec, &config, 0, aom::AOM_ENCODER_ABI_VERSION as i32))?;
            let mut encoder = Self(context);
            let range = aom::AV1E_SET_COLOR_RANGE as i32;
            check(aom::aom_codec_control(&mut encoder.0, range, aom::AOM_CR_FULL_RANGE))?;
            Ok(encoder)
        }
    }

    fn set(&mut self, name: &CStr, value: impl ToString) -> Result<(), Failure> {
        let value = CString::new(value.to_string())?;
        // SAFETY: the context is live, and both strings end in a zero.
        check(unsafe { aom::aom_codec_set_option(&mut self.0, name.as_ptr(), value.as_ptr()) })
    }

    /// Codes `image`, or with null whatever is left, and gives the bytes that are ready.
    ///
    /// # Safety
    /// `image` is null, or describes planes that can be read.
    unsafe fn take(&mut self, image: *const aom_image_t) -> Result<Vec<u8>, Failure> {
        let (mut coded, mut place) = (Vec::new(), null_mut::<std::ffi::c_void>().cast_const());
        // SAFETY: the context is live. A packet of this kind has `sz` bytes, which last until the next call.
        unsafe {
            check(aom::aom_codec_encode(&mut self.0, image, 0, 1, 0))?;
            while let Some(packet) = aom::aom_codec_get_cx_data(&mut self.0, &mut place).as_ref() {
                if packet.kind == aom::AOM_CODEC_CX_FRAME_PKT {
                    coded.extend_from_slice(std::slice::from_raw_parts(
                        packet.data.frame.buf.cast(),
                        packet.data.frame.sz,
                    ));
                }
            }
        }
        Ok(coded)
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again.
        unsafe { aom::aom_codec_destroy(&mut self.0) };
    }
}

fn check(status: aom_codec_err_t) -> Result<(), Failure> {
    match status {
        aom::AOM_CODEC_OK => Ok(()),
        aom::AOM_CODEC_MEM_ERROR => {
            Err(Failure::over(Limit::Memory, "writing this AVIF needs more memory than a worker has"))
        }
        status => Err(Failure::limit(format_args!("libaom cannot write the picture: error {status}"))),
    }
}
