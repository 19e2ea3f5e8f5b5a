//! Replaces each sample with the error of a prediction from its neighbours (PNG, section 9).

use fearless_simd::{Level, dispatch};

/// Rows that take the filter which suited the first of them.
const ROWS_A_CHOICE: usize = 8;

#[derive(Clone, Copy)]
enum Filter {
    None,
    Sub,
    Up,
    Average,
    Paeth,
}

/// Whether much of `strip` is runs of one colour, as in text and drawings. Left unfiltered, their
/// shapes recur exactly, and pack smaller and quicker than the errors of a prediction.
pub(super) fn is_flat(strip: &[u8], pixel_bytes: usize) -> bool {
    /// In pixels: from one sample to the next, and a run too long to be a step of a gradient.
    const STRIDE: usize = 97;
    const RUN: usize = 24;
    let samples = strip.chunks_exact(STRIDE * pixel_bytes);
    let count = samples.len();
    samples.filter(|sample| sample[..pixel_bytes] == sample[RUN * pixel_bytes..][..pixel_bytes]).count() * 3 > count
}

/// Appends the rows of `strip` as they are, each after its filter's number.
pub(super) fn copy(strip: &[u8], row_bytes: usize, out: &mut Vec<u8>) {
    for row in strip.chunks_exact(row_bytes) {
        out.push(Filter::None as u8);
        out.extend_from_slice(row);
    }
}

/// Appends the rows of `strip` filtered, each after its filter's number. `above` is the row before them.
pub(super) fn predict<'a>(strip: &'a [u8], mut above: &'a [u8], pixel_bytes: usize, out: &mut Vec<u8>) {
    let mut filter = Filter::None;
    for (index, row) in strip.chunks_exact(above.len()).enumerate() {
        let start = out.len() + 1;
        out.resize(start + row.len(), 0);
        let errors = &mut out[start..];
        if index % ROWS_A_CHOICE == 0 {
            let costs = [Filter::Sub, Filter::Up, Filter::Average, Filter::Paeth].map(|filter| {
                apply(filter, row, above, pixel_bytes, errors);
                (dispatch!(Level::new(), _ => cost(errors)), filter)
            });
            filter = costs.into_iter().min_by_key(|(cost, _)| *cost).map_or(filter, |(_, filter)| filter);
        }
        apply(filter, row, above, pixel_bytes, errors);
        out[start - 1] = filter as u8;
        above = row;
    }
}

/// A row has at most 8 MiB, so the sum fits.
#[inline(always)]
fn cost(errors: &[u8]) -> u32 {
    errors.iter().fold(0, |sum, error| sum.wrapping_add(error.cast_signed().unsigned_abs().into()))
}

fn apply(filter: Filter, row: &[u8], above: &[u8], pixel_bytes: usize, errors: &mut [u8]) {
    dispatch!(Level::new(), _ => match filter {
        Filter::None => errors.copy_from_slice(row),
        Filter::Sub => subtract(row, above, pixel_bytes, errors, |left, _, _| left),
        Filter::Up => subtract(row, above, pixel_bytes, errors, |_, up, _| up),
        Filter::Average => subtract(row, above, pixel_bytes, errors, |left, up, _| left.midpoint(up)),
        Filter::Paeth => subtract(row, above, pixel_bytes, errors, paeth),
    });
}

/// `guess` takes the samples to the left, above, and in the corner between them.
#[inline(always)]
fn subtract(row: &[u8], above: &[u8], pixel_bytes: usize, errors: &mut [u8], guess: impl Fn(u8, u8, u8) -> u8) {
    let (first, rest) = errors.split_at_mut(pixel_bytes);
    for ((error, sample), up) in first.iter_mut().zip(row).zip(above) {
        *error = sample.wrapping_sub(guess(0, *up, 0));
    }
    let neighbours = row.iter().zip(&above[pixel_bytes..]).zip(above);
    for ((error, sample), ((left, up), corner)) in rest.iter_mut().zip(&row[pixel_bytes..]).zip(neighbours) {
        *error = sample.wrapping_sub(guess(*left, *up, *corner));
    }
}

/// The neighbour that is nearest to `left + up - corner`.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (off_left, off_up) = (up.abs_diff(corner), left.abs_diff(corner));
    // If both lie on one side of the corner, it is further off than either.
    let off_corner = if (left < corner) == (up < corner) { u8::MAX } else { off_left.abs_diff(off_up) };
    let (nearer, off) = if off_left <= off_up { (left, off_left) } else { (up, off_up) };
    if off <= off_corner { nearer } else { corner }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paeth_agrees_with_its_definition_everywhere() {
        for [left, up, corner, _] in (0..1_u32 << 24).map(u32::to_le_bytes) {
            let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
            let nearest = [left, up, corner].into_iter().min_by_key(|sample| (estimate - i32::from(*sample)).abs());
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
