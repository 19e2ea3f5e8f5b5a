//! Replaces each sample with the error of a prediction from its neighbours (PNG, section 9).

use fearless_simd::{Level, dispatch};

/// Rows that take the filter which suited the first of them.
const ROWS_A_CHOICE: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Filter {
    None,
    Sub,
    Up,
    Average,
    Paeth,
}

/// Rough costs of a strip in half bits, as it is and as the errors of a prediction.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub flat: usize,
    pub predicted: usize,
}

impl Costs {
    /// Text, drawings and dithering are, since their shapes and colours recur exactly. Photos and gradients are not.
    pub fn is_flat(self) -> bool {
        /// Rows that are left as they are take less time, so they win a near tie.
        const HEAD_START: usize = 20;
        self.flat <= self.predicted + HEAD_START
    }
}

/// Judges from one pixel in a hundred. The weights are fitted to public test files.
pub(super) fn costs<'a>(strip: &'a [u8], mut above: &'a [u8], pixel_bytes: usize) -> Costs {
    let (key_bytes, known_cost, new_cost) = match pixel_bytes {
        ..3 => (3, 4, 6),
        3 => (3, 8, 26),
        _ => (4, 8, 22),
    };
    let (mut flat, mut predicted, mut seen) = (0, 0, [u32::MAX; 1024]);
    // The steps vary, so that at no width do the samples fall in one column.
    let (mut end, mut step) = (0, 0);
    for row in strip.chunks_exact(above.len()) {
        while end <= row.len() {
            if end >= 3 * pixel_bytes {
                let pixel = |row: &'a [u8], back: usize| &row[end - (back + 1) * pixel_bytes..][..pixel_bytes];
                let (here, left, up, corner) = (pixel(row, 0), pixel(row, 1), pixel(above, 0), pixel(above, 1));
                let error = |at: usize| here[at].abs_diff(paeth(left[at], up[at], corner[at]));
                predicted += (0..pixel_bytes).map(|at| 2 * (8 - error(at).leading_zeros() as usize)).sum::<usize>();
                if here.iter().ne(left) {
                    let key = row[end - key_bytes..end].iter().fold(0, |key, byte| key << 8 | u32::from(*byte));
                    let last = std::mem::replace(&mut seen[key.wrapping_mul(0x9e37_79b1) as usize >> 22], key);
                    flat += if last == key { known_cost } else { new_cost } >> u8::from(here.iter().eq(up));
                }
            }
            step = (step + 1) % 32;
            end += (84 + step) * pixel_bytes;
        }
        (above, end) = (row, end - row.len());
    }
    Costs { flat, predicted }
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

/// The rows of a whole picture, each with the one of `filters` whose errors have the least entropy.
pub(super) fn choose(rows: &[u8], row_bytes: usize, pixel_bytes: usize, filters: &[Filter]) -> Vec<u8> {
    let (zeros, mut errors) = (vec![0; row_bytes], vec![0; row_bytes]);
    let (mut above, mut out) = (&zeros[..], Vec::with_capacity(rows.len() + rows.len() / row_bytes));
    for row in rows.chunks_exact(row_bytes) {
        let bits = |filter: &Filter| {
            apply(*filter, row, above, pixel_bytes, &mut errors);
            entropy(&errors)
        };
        // With one filter, no key is computed.
        let mut filters = filters.to_vec();
        filters.sort_by_cached_key(bits);
        apply(filters[0], row, above, pixel_bytes, &mut errors);
        out.push(filters[0] as u8);
        out.extend_from_slice(&errors);
        above = row;
    }
    out
}

/// The bits that an ideal code for these bytes would take.
fn entropy(bytes: &[u8]) -> u64 {
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
    let bits = |count: f32| count * (bytes.len() as f32 / count).log2();
    counts.into_iter().filter(|count| *count > 0).map(|count| bits(count as f32)).sum::<f32>() as u64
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
    fn is_flat(width: usize, pixel_bytes: usize, pixel: impl Fn(usize, usize) -> [u8; 4]) -> bool {
        let pixels = (0..width * 100).flat_map(|at| pixel(at % width, at / width).into_iter().take(pixel_bytes));
        let rows: Vec<_> = pixels.collect();
        let (above, strip) = rows.split_at(width * pixel_bytes);
        super::costs(strip, above, pixel_bytes).is_flat()
    }

    #[test]
    fn gradient_is_predicted_though_most_of_the_page_is_blank() {
        let shade = |x: usize, y: usize| [x + y, 2 * x + y, x + 3 * y, 255].map(|level| level as u8);
        for (width, pixel_bytes) in (80..130).chain([500]).flat_map(|width| [1, 3, 4].map(|bytes| (width, bytes))) {
            let page = |x, y| if (width / 3..2 * width / 3).contains(&x) { shade(x, y) } else { [255; 4] };
            assert!(!is_flat(width, pixel_bytes, page), "{width} pixels of {pixel_bytes}");
        }
    }

    #[test]
    fn blank_and_dithering_are_left_as_they_are() {
        let inks = [[0, 0, 0, 255], [250, 10, 40, 255], [90, 200, 130, 255], [170, 120, 255, 255]];
        let scatter = |x: usize, y: usize| (x * x * 31 + y * y * 17 + x * y) % 1009 % inks.len();
        for pixel_bytes in [1, 3, 4] {
            assert!(is_flat(500, pixel_bytes, |_, _| inks[1]), "{pixel_bytes}");
            assert!(is_flat(500, pixel_bytes, |x, y| inks[scatter(x, y)]), "{pixel_bytes}");
        }
    }

    #[test]
    fn paeth_agrees_with_its_definition_everywhere() {
        for [left, up, corner, _] in (0..1_u32 << 24).map(u32::to_le_bytes) {
            let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
            let nearest = [left, up, corner].into_iter().min_by_key(|sample| (estimate - i32::from(*sample)).abs());
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
