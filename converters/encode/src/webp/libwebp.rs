//! The binding to libwebp's encoder.

#![allow(unsafe_code)]

use std::ffi::c_int;

use glovebox_media::Encoding;
use glovebox_protocol::{Failure, Limit};
use libwebp_sys::{WebPConfig, WebPEncodingError, WebPPicture};

use crate::canvas::Canvas;

/// libwebp's method for each effort. From 3 on, files are within 1% of those at its default, 4.
const LOSSY: [c_int; 10] = [0, 1, 2, 2, 3, 4, 4, 5, 6, 6];
/// The same for lossless coding, with the `quality` that means effort there.
const LOSSLESS: [(c_int, u8); 10] =
    [(0, 0), (0, 25), (1, 10), (1, 25), (2, 25), (3, 50), (4, 75), (5, 75), (5, 90), (6, 90)];
/// Above this effort, lossless coding picks transforms that can treble the file of a drawing.
const PLAIN_EFFORT: u8 = 4;

/// The canvas as a WebP file of one picture.
pub(super) fn encode(canvas: &Canvas, encoding: &Encoding) -> Result<Vec<u8>, Failure> {
    let file = encode_once(canvas, encoding)?;
    if !encoding.lossless || encoding.effort <= PLAIN_EFFORT {
        return Ok(file);
    }
    Ok(std::cmp::min_by_key(file, encode_once(canvas, &Encoding { effort: PLAIN_EFFORT, ..*encoding })?, Vec::len))
}

fn encode_once(canvas: &Canvas, encoding: &Encoding) -> Result<Vec<u8>, Failure> {
    let (Ok(mut config), Ok(mut picture)) = (WebPConfig::new(), WebPPicture::new()) else {
        return Err(Failure::unsupported("libwebp is of another version"));
    };
    config.lossless = encoding.lossless.into();
    let effort = usize::from(encoding.effort.min(9));
    let (method, quality) = if encoding.lossless { LOSSLESS[effort] } else { (LOSSY[effort], encoding.quality) };
    (config.method, config.quality) = (method, quality.into());
    config.use_sharp_yuv = (effort == 9).into();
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
