//! Cuts a large page into bands, each of which becomes an image, so that it is never in memory whole.

use std::ops::Range;

use glovebox_media::{Frame, Layout};
use glovebox_protocol::Failure;

use crate::Rows;

/// A page of up to this many bytes is one image: 22 million pixels in colour, or A4 in grey at 800 dpi.
const MAX_WHOLE_BYTES: usize = 64 << 20;
const BAND_BYTES: usize = 16 << 20;
/// Each band starts with the last rows of the one before. Where two only touched, a viewer could leave a seam.
const OVERLAP_ROWS: usize = 16;

/// Calls `write` with the row numbers and the samples of each band, from the top.
pub(super) fn for_each(
    frame: &Frame,
    rows: &mut Rows,
    mut write: impl FnMut(Range<usize>, Vec<u8>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (row_bytes, height) = frame.rows();
    if row_bytes * height <= MAX_WHOLE_BYTES {
        return write(0..height, rows.collect()?);
    }
    let band_rows = BAND_BYTES / row_bytes;
    // What is partly transparent would show twice.
    let overlap = if frame.layout == Layout::Rgba { 0 } else { OVERLAP_ROWS.min(band_rows / 4) };
    let (mut top, mut band) = (0, Vec::with_capacity(BAND_BYTES));
    while let Some(strip) = rows.next_strip()? {
        for row in strip.chunks(row_bytes) {
            if band.len() == band_rows * row_bytes {
                let mut next = Vec::with_capacity(BAND_BYTES);
                next.extend_from_slice(&band[band.len() - overlap * row_bytes..]);
                write(top..top + band_rows, std::mem::replace(&mut band, next))?;
                top += band_rows - overlap;
            }
            band.extend_from_slice(row);
        }
    }
    write(top..height, band)
}
