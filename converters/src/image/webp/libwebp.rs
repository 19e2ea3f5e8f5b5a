//! The binding to libwebp's decoder.

#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use glovebox_protocol::Failure;
use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPBitstreamFeatures, WebPDecoderConfig, WebPRGBABuffer, WebPYUVABuffer,
};

/// The width, height and alpha flag at the start of a file or of a picture's chunks.
pub(super) fn header(data: &[u8]) -> Result<(u32, u32, bool), Failure> {
    let mut found =
        WebPBitstreamFeatures { width: 0, height: 0, has_alpha: 0, has_animation: 0, format: 0, pad: [0; 5] };
    // SAFETY: the pointer and length are those of a slice, and `found` is valid for writing.
    check(unsafe { libwebp_sys::WebPGetFeatures(data.as_ptr(), data.len(), &mut found) })?;
    Ok((found.width.unsigned_abs(), found.height.unsigned_abs(), found.has_alpha != 0))
}

/// The rows of a picture, from the top, as far as they could be decoded.
pub(in crate::image) struct Decoded {
    pub pixels: Vec<u8>,
    /// Why the others are missing, if any are.
    pub loss: Option<Failure>,
}

/// Decodes a still, from a file or a picture's chunks, to RGB or RGBA. It must have the size given,
/// and at least one row.
pub(in crate::image) fn decode(data: &[u8], width: u32, height: u32, alpha: bool) -> Result<Decoded, Failure> {
    let (found_width, found_height, _) = header(data)?;
    if (found_width, found_height) != (width, height) {
        return Err(Failure::corrupt("the WebP data is not of the size that its container declares"));
    }
    let stride = width as usize * if alpha { 4 } else { 3 };
    let mut pixels = vec![0; stride * height as usize];
    let mut config = WebPDecoderConfig::new().map_err(|()| Failure::unsupported("libwebp is of another version"))?;
    config.output.colorspace = if alpha { WEBP_CSP_MODE::MODE_RGBA } else { WEBP_CSP_MODE::MODE_RGB };
    config.output.is_external_memory = 1;
    config.output.u.RGBA = WebPRGBABuffer { rgba: pixels.as_mut_ptr(), stride: stride as i32, size: pixels.len() };
    // SAFETY: both buffers outlive the call and come with their true lengths, which libwebp checks
    // against the picture. With external memory it keeps nothing that needs freeing.
    let Err(loss) = check(unsafe { libwebp_sys::WebPDecode(data.as_ptr(), data.len(), &mut config) }) else {
        return Ok(Decoded { pixels, loss: None });
    };
    let mut rows = 0;
    // Only the incremental decoder says how far it got.
    // SAFETY: as above, and it is deleted before the buffers or `config` go. Each call takes a null
    // decoder, and null for a result that is not wanted.
    unsafe {
        let decoder = libwebp_sys::WebPIDecode(null(), 0, &mut config);
        libwebp_sys::WebPIUpdate(decoder, data.as_ptr(), data.len());
        libwebp_sys::WebPIDecGetRGB(decoder, &mut rows, null_mut(), null_mut(), null_mut());
        libwebp_sys::WebPIDelete(decoder);
    }
    pixels.truncate(usize::try_from(rows).unwrap_or(0) * stride);
    if pixels.is_empty() { Err(loss) } else { Ok(Decoded { pixels, loss: Some(loss) }) }
}

/// Decodes a lossy still without alpha as it is stored: Y, and at half the size Cb and Cr, in video's range. Without
/// `smoothing`, the edges of blocks are left as they are. `None` if it is another kind of picture, or damaged.
pub(super) fn decode_planes(data: &[u8], width: u32, height: u32, smoothing: bool) -> Option<[Vec<u8>; 3]> {
    const LOSSY: i32 = 1;
    let mut config = WebPDecoderConfig::new().ok()?;
    // SAFETY: the pointer and length are those of a slice, and the features are valid for writing.
    check(unsafe { libwebp_sys::WebPGetFeatures(data.as_ptr(), data.len(), &mut config.input) }).ok()?;
    let found = config.input;
    if (found.format, found.has_alpha, found.width, found.height) != (LOSSY, 0, width as i32, height as i32) {
        return None;
    }
    let sizes = [1, 2, 2].map(|step| [width, height].map(|side| side.div_ceil(step) as usize));
    let [mut y, mut u, mut v] = sizes.map(|[width, height]| vec![0; width * height]);
    config.options.bypass_filtering = (!smoothing).into();
    config.output.colorspace = WEBP_CSP_MODE::MODE_YUV;
    config.output.is_external_memory = 1;
    config.output.u.YUVA = WebPYUVABuffer {
        y: y.as_mut_ptr(),
        u: u.as_mut_ptr(),
        v: v.as_mut_ptr(),
        a: null_mut(),
        y_stride: sizes[0][0] as i32,
        u_stride: sizes[1][0] as i32,
        v_stride: sizes[2][0] as i32,
        a_stride: 0,
        y_size: y.len(),
        u_size: u.len(),
        v_size: v.len(),
        a_size: 0,
    };
    // SAFETY: as in `decode`.
    check(unsafe { libwebp_sys::WebPDecode(data.as_ptr(), data.len(), &mut config) }).ok()?;
    Some([y, u, v])
}

fn check(status: VP8StatusCode) -> Result<(), Failure> {
    match status {
        VP8StatusCode::VP8_STATUS_OK => Ok(()),
        VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA => Err(Failure::corrupt("the WebP ends before its last pixel")),
        // That includes "out of memory", which libwebp says of bad alpha. A true lack ends the worker in `malloc`.
        _ => Err(Failure::corrupt("the WebP's picture data is damaged")),
    }
}
