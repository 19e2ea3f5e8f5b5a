//! One output of a picture that is resized as a JPEG stores it: as planes of Y, Cb and Cr.

use std::iter::{repeat, repeat_n};

use fearless_simd::{Level, dispatch};
use glovebox_media::{Frame, Piece};
use glovebox_protocol::Failure;
use glovebox_worker::Job;

use super::STRIP_BYTES;
use super::geometry::Plan;

/// The lines of each plane in a band of `Layout::Ycc420`.
const LINES: [usize; 3] = [16, 8, 8];

/// The resized rows of each plane that have not been used yet.
#[derive(Default)]
pub(super) struct Planes {
    waiting: [Vec<u8>; 3],
    rgb: Vec<u8>,
    /// Whether the frame has begun, so that bands go out as they are complete.
    live: bool,
    /// Bands made so far, and those of them that are not yet sent.
    bands: usize,
    strip: Vec<u8>,
}

impl Planes {
    /// Sends bands as they come, if that can be done.
    pub fn go_live(&mut self, plan: &Plan, frame: Frame, job: &Job) -> Result<(), Failure> {
        self.live = plan.turn.is_none();
        if self.live { job.announce(&Piece::Frame(frame)) } else { Ok(()) }
    }

    pub fn push(&mut self, plane: usize, rows: &[u8]) {
        self.waiting[plane].extend_from_slice(rows);
    }

    /// Takes the rows that all three planes have, when they are of one size.
    pub fn take_rgb(&mut self) -> &[u8] {
        let count = self.waiting.iter().map(Vec::len).min().unwrap_or(0);
        self.rgb.resize(3 * count, 0);
        dispatch!(Level::new(), _ => to_rgb(&self.waiting, self.rgb.as_chunks_mut().0));
        for plane in &mut self.waiting {
            plane.drain(..count);
        }
        &self.rgb
    }

    /// Takes rows of a frame that stays in planes.
    pub fn relay(&mut self, plane: usize, rows: &[u8], plan: &Plan, job: &Job) -> Result<(), Failure> {
        let sizes = sizes(plan);
        if !self.live {
            let whole = sizes[plane][0] as usize * sizes[plane][1] as usize;
            let waiting = &mut self.waiting[plane];
            waiting.reserve_exact(whole - waiting.len());
        }
        self.push(plane, rows);
        let band = |plane: usize| LINES[plane] * sizes[plane][0] as usize;
        while self.live && (0..3).all(|plane| self.waiting[plane].len() >= band(plane)) {
            for (plane, pixels) in self.waiting.iter_mut().enumerate() {
                pad(&pixels[..band(plane)], sizes[plane][0] as usize, LINES[plane], &mut self.strip);
                pixels.drain(..band(plane));
            }
            self.end_band(job)?;
        }
        Ok(())
    }

    /// Turns and sends what is left of such a frame.
    pub fn finish(mut self, plan: &Plan, frame: Frame, job: &Job) -> Result<(), Failure> {
        if !self.live {
            job.announce(&Piece::Frame(frame))?;
        }
        let mut turned = Vec::new();
        for band in 0..frame.rows().1 - self.bands {
            for ((pixels, size), lines) in self.waiting.iter().zip(sizes(plan)).zip(LINES) {
                let (width, top) = (plan.turn.axes(size)[0] as usize, band * lines);
                let len = (lines * width).min(pixels.len() - top * width);
                if plan.turn.is_none() {
                    pad(&pixels[top * width..][..len], width, lines, &mut self.strip);
                } else {
                    turned.resize(len, 0);
                    plan.turn.rows(pixels, size, 1, top, &mut turned);
                    pad(&turned, width, lines, &mut self.strip);
                }
            }
            self.end_band(job)?;
        }
        if self.strip.is_empty() { Ok(()) } else { job.emit(&Piece::Rows, &self.strip) }
    }

    fn end_band(&mut self, job: &Job) -> Result<(), Failure> {
        self.bands += 1;
        if self.strip.len() >= STRIP_BYTES {
            job.emit(&Piece::Rows, &self.strip)?;
            self.strip.clear();
        }
        Ok(())
    }
}

fn sizes(plan: &Plan) -> [[u32; 2]; 3] {
    let halved = plan.halved().resized;
    [plan.resized, halved, halved]
}

/// Appends `rows` as whole squares of `lines` pixels. Repeating the edge costs the fewest bits and shows the least.
fn pad(rows: &[u8], width: usize, lines: usize, out: &mut Vec<u8>) {
    for row in rows.chunks(width).chain(repeat(&rows[rows.len() - width..])).take(lines) {
        out.extend_from_slice(row);
        out.extend(repeat_n(row[width - 1], width.next_multiple_of(lines) - width));
    }
}

/// JFIF's conversion, in fixed point.
#[inline(always)]
fn to_rgb([luma, blue, red]: &[Vec<u8>; 3], out: &mut [[u8; 3]]) {
    for (((out, y), cb), cr) in out.iter_mut().zip(luma).zip(blue).zip(red) {
        let (y, cb, cr) = ((i32::from(*y) << 14) + (1 << 13), i32::from(*cb) - 128, i32::from(*cr) - 128);
        let byte = |value: i32| (value >> 14).clamp(0, 255) as u8;
        *out = [byte(y + 22_970 * cr), byte(y - 5_638 * cb - 11_700 * cr), byte(y + 29_032 * cb)];
    }
}
