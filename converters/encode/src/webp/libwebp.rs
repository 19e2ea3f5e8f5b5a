//! The binding to libwebp's encoder.

#![allow(unsafe_code)]

use std::ffi::c_int;

use glovebox_media::Encoding;
use glovebox_protocol::{Failure, Limit};
use libwebp_sys::{WebPConfig, WebPEncodingError, WebPPicture};

use crate::canvas::Canvas;

/// Under half the time of libwebp's default, 4, for about 3% more bytes. Below 2 they grow by 10 to 20%.
const LOSSY_METHOD: c_int = 2;
/// The method and the effort of lossless coding, where `quality` means effort.
const LOSSLESS: (c_int, f32) = (2, 25.0);

/// The canvas as a WebP file of one picture.
pub(super) fn encode(canvas: &Canvas, encoding: &Encoding) -> Result<Vec<u8>, Failure> {
    let (Ok(mut config), Ok(mut picture)) = (WebPConfig::new(), WebPPicture::new()) else {
        return Err(Failure::unsupported("libwebp is of another version"));
    };
    config.lossless = encoding.lossless.into();
    (config.method, config.quality) =
        if encoding.lossless { LOSSLESS } else { (LOSSY_METHOD, encoding.quality.into()) };
    let mut file = Vec::<u8>::new();
    picture.use_argb = config.lossless;
    (picture.width, picture.height) = (canvas.width.try_into()?, canvas.height.try_into()?);
    picture.writer = Some(append);
    picture.custom_ptr = (&raw mut file).cast();
    assert_eq!(canvas.pixels.len(), canvas.width as usize * canvas.height as usize);
    // SAFETY: the pixels fill the picture's size at this stride, as just asserted, and are copied.
    // `file`, which `append` gets, outlives the calls. The copy is freed once, whatever the outcome.
    let done = unsafe {
        let stride = picture.width * 4;
        let done = libwebp_sys::WebPPictureImportRGBA(&mut picture, canvas.pixels.as_ptr().cast(), stride) != 0
            && libwebp_sys::WebPEncode(&config, &mut picture) != 0;
        libwebp_sys::WebPPictureFree(&mut picture);
        done
    };
    match picture.error_code {
        _ if done => Ok(file),
        WebPEncodingError::VP8_ENC_ERROR_OUT_OF_MEMORY | WebPEncodingError::VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY => {
            Err(Failure::over(Limit::Memory, "writing this WebP needs more memory than a worker has"))
        }
        code => Err(Failure::limit(format_args!(
            "the picture has more detail than WebP can hold (shrink it or lower `quality`): {code:?}"
        ))),
    }
}

unsafe extern "C" fn append(data: *const u8, length: usize, picture: *const WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: libwebp passes `length` bytes and the picture of `encode`, whose `custom_ptr` is a
        // vector that nothing else touches during the call.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(data, length)) };
    }
    1
}
