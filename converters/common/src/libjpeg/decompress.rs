//! Reads a JPEG's rows with libjpeg.

use std::ffi::{c_int, c_void};
use std::io::{Read, Seek};
use std::marker::PhantomData;

use glovebox_protocol::Failure;

use super::{check, message, out_of_memory};

type ReadFn = unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> usize;

unsafe extern "C" {
    safe fn glovebox_jpeg_decoder_new(read: ReadFn, reader: *mut c_void) -> *mut c_void;
    fn glovebox_jpeg_decoder_start(decoder: *mut c_void, request: &Request, shape: *mut Shape) -> c_int;
    fn glovebox_jpeg_decoder_read(decoder: *mut c_void, rows: *mut u8, row_bytes: usize, count: usize) -> c_int;
    fn glovebox_jpeg_decoder_free(decoder: *mut c_void);
    fn glovebox_jpeg_lost_pixels(decoder: *const c_void) -> bool;
    fn glovebox_jpeg_whole_scans(decoder: *const c_void) -> u32;
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Request {
    max_pixels: u64,
    eighths: u32,
    samples: Samples,
    /// The scan after which the file is taken to end, or 0.
    last_scan: u32,
    tolerant: bool,
}

/// What the rows should hold.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Samples {
    /// Grey, RGB or CMYK, by what the file's markers say.
    Natural,
    /// RGB from three components that are YCbCr, whatever the markers say.
    YcbcrToRgb,
    /// The components as they are.
    AsStored,
}

/// The rows that will be read.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Shape {
    pub width: u32,
    pub height: u32,
    pub components: u32,
    /// Bits in a sample. More than 8 take two bytes, in the machine's order.
    pub precision: u32,
}

impl Shape {
    pub fn row_bytes(&self) -> usize {
        self.width as usize * self.components as usize * self.precision.div_ceil(8) as usize
    }
}

pub struct Decompressor<'a> {
    /// Null after a failure, from which libjpeg cannot go on.
    raw: *mut c_void,
    shape: Shape,
    reader: PhantomData<&'a mut ()>,
}

impl<'a> Decompressor<'a> {
    /// Starts to decode at `eighths` of the full size, unless that has more than `max_pixels`.
    pub fn new<R: Read>(reader: &'a mut R, eighths: u32, samples: Samples, max_pixels: u64) -> Result<Self, Failure> {
        let mut this = Self::unstarted(reader)?;
        this.start(&Request { max_pixels, eighths, samples, last_scan: 0, tolerant: false })?;
        Ok(this)
    }

    /// Like [`new`](Self::new) for a whole file, but blocks that are lost are grey, or only as sharp
    /// as the scans before left them.
    pub fn tolerant<R: Read + Seek>(reader: &'a mut R, eighths: u32, max_pixels: u64) -> Result<Self, Failure> {
        let mut request = Request { max_pixels, eighths, samples: Samples::Natural, last_scan: 0, tolerant: true };
        let mut first = Decompressor::unstarted(&mut *reader)?;
        let Err(failure) = first.start(&request) else {
            // The decoder is the same, but now holds the reader for all of `'a`.
            return Ok(Self { raw: std::mem::take(&mut first.raw), shape: first.shape, reader: PhantomData });
        };
        // libjpeg cannot go on from a damaged header between scans, so it starts again and stops before that.
        // SAFETY: the decoder is live.
        request.last_scan = unsafe { glovebox_jpeg_whole_scans(first.raw) };
        drop(first);
        if request.last_scan == 0 {
            return Err(failure);
        }
        reader.rewind()?;
        let mut second = Self::unstarted(reader)?;
        second.start(&request)?;
        Ok(second)
    }

    fn unstarted<R: Read>(reader: &'a mut R) -> Result<Self, Failure> {
        let raw = glovebox_jpeg_decoder_new(read::<R>, std::ptr::from_mut(reader).cast());
        if raw.is_null() {
            return Err(out_of_memory());
        }
        Ok(Self { raw, shape: Shape::default(), reader: PhantomData })
    }

    fn start(&mut self, request: &Request) -> Result<(), Failure> {
        // SAFETY: `raw` is new, the reader is borrowed for as long as it lives, and both structs match the shim's.
        unsafe { check(self.raw, glovebox_jpeg_decoder_start(self.raw, request, &raw mut self.shape)) }
    }

    /// Whether a tolerant decoder has had to make up pixels.
    pub fn has_lost_pixels(&self) -> bool {
        // SAFETY: a decoder that is not null is live.
        !self.raw.is_null() && unsafe { glovebox_jpeg_lost_pixels(self.raw) }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Reads as many whole rows as fit in `rows`. Lost pixels are an error, unless it is tolerant.
    pub fn read(&mut self, rows: &mut [u8]) -> Result<(), Failure> {
        assert!(!self.raw.is_null() && (self.shape.precision <= 8 || rows.as_ptr().cast::<u16>().is_aligned()));
        let (raw, row_bytes) = (self.raw, self.shape.row_bytes());
        // SAFETY: the decoder is live and started, and it writes `row_bytes` to each of the aligned rows counted.
        unsafe { check(raw, glovebox_jpeg_decoder_read(raw, rows.as_mut_ptr(), row_bytes, rows.len() / row_bytes)) }
            .inspect_err(|_| self.free())
    }

    /// The first harmless fault that was met.
    pub fn warning(&self) -> Option<String> {
        // SAFETY: a decoder that is not null is live.
        (!self.raw.is_null()).then(|| unsafe { message(self.raw) }).filter(|text| !text.is_empty())
    }

    fn free(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the decoder is live, and is forgotten here.
            unsafe { glovebox_jpeg_decoder_free(std::mem::take(&mut self.raw)) };
        }
    }
}

impl Drop for Decompressor<'_> {
    fn drop(&mut self) {
        self.free();
    }
}

unsafe extern "C" fn read<R: Read>(reader: *mut c_void, buffer: *mut u8, capacity: usize) -> usize {
    // SAFETY: the shim passes the `R` that `new` borrowed, and its own zeroed buffer.
    let (reader, buffer) = unsafe { (&mut *reader.cast::<R>(), std::slice::from_raw_parts_mut(buffer, capacity)) };
    reader.read(buffer).unwrap_or(0).min(capacity)
}
