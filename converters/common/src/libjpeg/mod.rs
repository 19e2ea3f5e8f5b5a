//! Safe handles on libjpeg-turbo's scanline API, by way of `shim.c`. Runs only in workers.

#![allow(unsafe_code)]

mod compress;
mod decompress;
mod symbols;

use std::ffi::{CStr, c_char, c_int, c_void};

use glovebox_protocol::{Failure, Limit};
// The shim calls into the library that this crate builds and links.
use turbojpeg_sys as _;

pub use self::compress::{Compressor, Settings};
pub use self::decompress::{Decompressor, Samples};

unsafe extern "C" {
    fn glovebox_jpeg_message(codec: *const c_void) -> *const c_char;
}

/// Has libjpeg ask the CPU what it can do, which is slow in a virtual machine.
pub fn warm_up() {
    let settings = Settings {
        width: 1,
        height: 1,
        pixel_bytes: 1,
        quality: 1,
        dpi: 0,
        in_planes: false,
        progressive: false,
        optimised: false,
        full_chroma: false,
        steps: [[1; 64]; 2],
    };
    drop(Compressor::new(&mut std::io::sink(), &settings, &[], &[]));
}

/// The codec's error, or else its first warning, or else nothing.
///
/// # Safety
/// `codec` is a live decoder or encoder of the shim.
unsafe fn message(codec: *const c_void) -> String {
    // SAFETY: the message is a zeroed array in the codec, to which libjpeg writes only terminated strings.
    unsafe { CStr::from_ptr(glovebox_jpeg_message(codec)) }.to_string_lossy().into_owned()
}

/// Turns the shim's `enum status` into a result.
///
/// # Safety
/// As for [`message`].
unsafe fn check(codec: *const c_void, status: c_int) -> Result<(), Failure> {
    // SAFETY: the caller's promise.
    let why = || unsafe { message(codec) };
    match status {
        0 => Ok(()),
        2 => Err(Failure::unsupported(format_args!("this kind of JPEG is not supported: {}", why()))),
        3 => Err(out_of_memory()),
        4 => Err(pixels_lost()),
        _ => Err(Failure::corrupt(format_args!("the JPEG is damaged: {}", why()))),
    }
}

/// The one failure that [`Decompressor::tolerant`] gets past.
pub fn pixels_lost() -> Failure {
    Failure::corrupt("the JPEG is damaged: some of its pixels are missing or garbled")
}

fn out_of_memory() -> Failure {
    Failure::over(Limit::Memory, "the JPEG needs more memory than a worker may use")
}
