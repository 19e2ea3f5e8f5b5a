//! Writes a JPEG's rows with libjpeg.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::marker::PhantomData;

use glovebox_protocol::Failure;

use super::symbols::{self, Counts};
use super::{check, out_of_memory};

type WriteFn = unsafe extern "C" fn(*mut c_void, *const u8, usize) -> bool;
type CountFn = extern "C" fn(&[i16; 64], i16, &mut Counts, &mut Counts);

unsafe extern "C" {
    safe fn glovebox_jpeg_encoder_new(write: WriteFn, writer: *mut c_void, count: CountFn) -> *mut c_void;
    fn glovebox_jpeg_encoder_start(
        encoder: *mut c_void,
        settings: &Settings,
        exif: *const u8,
        exif_len: usize,
        profile: *const u8,
        profile_len: usize,
    ) -> c_int;
    fn glovebox_jpeg_encoder_write(encoder: *mut c_void, rows: *const u8, row_bytes: usize, count: usize) -> c_int;
    fn glovebox_jpeg_encoder_finish(encoder: *mut c_void) -> c_int;
    fn glovebox_jpeg_encoder_free(encoder: *mut c_void);
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settings {
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 3 for RGB, 4 for RGB and a byte that is ignored.
    pub pixel_bytes: u32,
    pub quality: u32,
    /// 0 states no resolution.
    pub dpi: u16,
    /// Whether each row is a band of planes, as `Layout::Ycc420` has them, and not pixels.
    pub in_planes: bool,
    pub progressive: bool,
    /// Whether to fit the Huffman codes to the picture, which is then held whole.
    pub optimised: bool,
    /// 4:4:4 instead of 4:2:0.
    pub full_chroma: bool,
    /// The quantisers for brightness and for colour at quality 50, row by row.
    pub steps: [[u32; 64]; 2],
}

/// Each step consumes it, since libjpeg cannot go on after a failure.
pub struct Compressor<'a> {
    raw: *mut c_void,
    row_bytes: usize,
    writer: PhantomData<&'a mut ()>,
}

impl<'a> Compressor<'a> {
    /// Writes the headers, with the body of an EXIF segment and a profile, unless they are empty.
    pub fn new<W: Write>(writer: &'a mut W, settings: &Settings, exif: &[u8], profile: &[u8]) -> Result<Self, Failure> {
        let raw = glovebox_jpeg_encoder_new(write::<W>, std::ptr::from_mut(writer).cast(), symbols::count);
        if raw.is_null() {
            return Err(out_of_memory());
        }
        let width = settings.width as usize;
        let row_bytes =
            if settings.in_planes { width.div_ceil(16) * 384 } else { width * settings.pixel_bytes as usize };
        let this = Self { raw, row_bytes, writer: PhantomData };
        // SAFETY: `raw` is new, the writer is borrowed for as long as it lives, and `Settings` matches the shim's.
        unsafe {
            check(
                raw,
                glovebox_jpeg_encoder_start(raw, settings, exif.as_ptr(), exif.len(), profile.as_ptr(), profile.len()),
            )?
        };
        Ok(this)
    }

    /// Takes the next whole rows.
    pub fn write(self, rows: &[u8]) -> Result<Self, Failure> {
        let (raw, row_bytes) = (self.raw, self.row_bytes);
        // SAFETY: the encoder is live and started, and it reads `row_bytes` of each of the rows counted.
        unsafe { check(raw, glovebox_jpeg_encoder_write(raw, rows.as_ptr(), row_bytes, rows.len() / row_bytes))? };
        Ok(self)
    }

    pub fn finish(self) -> Result<(), Failure> {
        // SAFETY: the encoder is live and started.
        unsafe { check(self.raw, glovebox_jpeg_encoder_finish(self.raw)) }
    }
}

impl Drop for Compressor<'_> {
    fn drop(&mut self) {
        // SAFETY: the encoder is live, and is not used again.
        unsafe { glovebox_jpeg_encoder_free(self.raw) };
    }
}

unsafe extern "C" fn write<W: Write>(writer: *mut c_void, bytes: *const u8, len: usize) -> bool {
    // SAFETY: the shim passes the `W` that `new` borrowed, and a part of its own zeroed buffer.
    let (writer, bytes) = unsafe { (&mut *writer.cast::<W>(), std::slice::from_raw_parts(bytes, len)) };
    writer.write_all(bytes).is_ok()
}
