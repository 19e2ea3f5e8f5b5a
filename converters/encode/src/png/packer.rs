//! Filters and packs a PNG's rows into its data chunks, a strip at a time.

use std::io::Read;

use fearless_simd::{Level, dispatch};
use glovebox_protocol::Failure;
use png::{Writer, chunk};

use super::deflate::Deflater;
use super::filter;
use super::trial::{self, Trials};
use crate::Sink;

/// About the most rows that are filtered at once, so that they stay in the cache.
pub(super) const STRIP_BYTES: usize = 160 << 10;
const IDAT_BYTES: usize = 64 << 10;

/// For rows of samples.
pub(super) struct Packer<'a> {
    file: Writer<&'a mut Sink>,
    deflater: Deflater,
    trials: Trials,
    pixel_bytes: usize,
    above: Vec<u8>,
    rows_left: usize,
}

impl<'a> Packer<'a> {
    pub fn new(file: Writer<&'a mut Sink>, pixel_bytes: usize, [width, height]: [usize; 2], effort: u8) -> Self {
        let row_bytes = width * pixel_bytes;
        let deflater = Deflater::new(pixel_bytes, row_bytes);
        Self { file, deflater, trials: Trials::new(effort), pixel_bytes, above: vec![0; row_bytes], rows_left: height }
    }

    pub fn push(&mut self, rows: &[u8]) -> Result<(), Failure> {
        let Self { file, deflater, trials, pixel_bytes, above, rows_left } = self;
        let row_bytes = above.len();
        for strip in rows.chunks(STRIP_BYTES.next_multiple_of(row_bytes)) {
            *rows_left -= strip.len() / row_bytes;
            let (costs, is_last) = (filter::costs(strip, above, *pixel_bytes), *rows_left == 0);
            let copy = |rows: &[u8], out: &mut Vec<u8>| filter::copy(rows, row_bytes, out);
            let own = |deflater: &mut Deflater, rows: &[u8], is_last| match costs.is_flat() {
                true => deflater.pack(true, is_last, |out| copy(rows, out)),
                false => deflater.pack(false, is_last, |out| filter::predict(rows, above, *pixel_bytes, out)),
            };
            let level = trials.level;
            let sizes = || {
                let rows = &strip[..trial::bytes(costs, strip.len()).next_multiple_of(row_bytes)];
                let [mut first, mut second] = [(); 2].map(|()| Deflater::new(*pixel_bytes, row_bytes));
                own(&mut first, rows, true)?;
                second.pack_generally(trial::cheaper(level), true, |out| copy(rows, out))?;
                Ok([first.packed.len(), second.packed.len()])
            };
            match trials.is_general_better(costs, sizes)? {
                true => deflater.pack_generally(level, is_last, |out| copy(strip, out))?,
                false => own(deflater, strip, is_last)?,
            }
            above.copy_from_slice(&strip[strip.len() - row_bytes..]);
            write_packed(deflater, is_last, file)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Failure> {
        Ok(self.file.finish()?)
    }
}

/// Writes a palette's indices, of `bits` each. They are not filtered, since near indices are not near colours.
pub(super) fn write_indices(
    mut file: Writer<&mut Sink>,
    mut indices: impl Read,
    [width, height]: [usize; 2],
    bits: usize,
    effort: u8,
) -> Result<(), Failure> {
    let (mut row, mut strip) = (vec![0; width], Vec::new());
    let mut deflater = Deflater::new(1, (width * bits).div_ceil(8));
    for rows_left in (0..height).rev() {
        indices.read_exact(&mut row)?;
        strip.push(0);
        pack_indices(&row, bits, &mut strip);
        let is_last = rows_left == 0;
        if strip.len() < STRIP_BYTES && !is_last {
            continue;
        }
        let fill = |out: &mut Vec<u8>| out.append(&mut strip);
        // Several pixels to a byte have gained most of what there is, and make a thorough search slow.
        match bits < 8 && effort < 6 {
            true => deflater.pack(true, is_last, fill)?,
            false => deflater.pack_generally(trial::level(effort), is_last, fill)?,
        }
        write_packed(&mut deflater, is_last, &mut file)?;
    }
    Ok(file.finish()?)
}

fn write_packed(deflater: &mut Deflater, is_last: bool, file: &mut Writer<&mut Sink>) -> Result<(), Failure> {
    if deflater.packed.len() >= IDAT_BYTES || is_last {
        file.write_chunk(chunk::IDAT, &deflater.packed)?;
        deflater.packed.clear();
    }
    Ok(())
}

/// Appends a row of indices, of `bits` each.
pub(super) fn pack_indices(row: &[u8], bits: usize, out: &mut Vec<u8>) {
    dispatch!(Level::new(), _ => match bits {
        1 => pack_groups::<8>(row, out),
        2 => pack_groups::<4>(row, out),
        4 => pack_groups::<2>(row, out),
        _ => out.extend_from_slice(row),
    });
}

#[inline(always)]
fn pack_groups<const N: usize>(row: &[u8], out: &mut Vec<u8>) {
    let (groups, rest) = row.as_chunks::<N>();
    let start = out.len();
    out.resize(start + groups.len(), 0);
    for (byte, group) in out[start..].iter_mut().zip(groups) {
        *byte = pack_group::<N>(group);
    }
    out.extend((!rest.is_empty()).then(|| pack_group::<N>(rest)));
}

#[inline(always)]
fn pack_group<const N: usize>(group: &[u8]) -> u8 {
    (0..group.len()).fold(0, |byte, nth| byte | group[nth] << (8 - (nth + 1) * 8 / N))
}
