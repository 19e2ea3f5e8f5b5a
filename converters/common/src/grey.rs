//! RGB pixels that have no colour, as one byte each. Most strips of a document are such, and cross
//! the host at a third of the cost.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

/// Pixels in a step: one vector of grey, three of RGB.
const STEP: usize = 16;

/// Appends the grey of each pixel of `rgb` to `greys`. If one has colour, appends none and returns false.
pub fn narrow(rgb: &[u8], greys: &mut Vec<u8>) -> bool {
    // A photo is turned away before any room is made.
    if !rgb.as_chunks().0.iter().step_by(97).take(STEP).all(is_grey) {
        return false;
    }
    let start = greys.len();
    greys.resize(start + rgb.len() / 3, 0);
    let has_no_colour = dispatch!(Level::new(), simd => pick(simd, rgb, &mut greys[start..]));
    if !has_no_colour {
        greys.truncate(start);
    }
    has_no_colour
}

/// Each of `greys` three times, kept in `room`.
pub fn widen<'a>(greys: &[u8], room: &'a mut Vec<u8>) -> &'a [u8] {
    room.resize(greys.len() * 3, 0);
    widen_into(greys, room);
    room
}

/// Fills `rgb` with each of `greys` three times.
pub fn widen_into(greys: &[u8], rgb: &mut [u8]) {
    dispatch!(Level::new(), simd => spread(simd, greys, rgb));
}

fn is_grey([red, green, blue]: &[u8; 3]) -> bool {
    red == green && green == blue
}

/// Fills `greys` with the red of `rgb`, and says whether that widens to `rgb` again.
#[inline(always)]
fn pick<S: Simd>(simd: S, rgb: &[u8], greys: &mut [u8]) -> bool {
    let ((steps, rest), (grey_steps, grey_rest)) = (rgb.as_chunks::<{ 3 * STEP }>(), greys.as_chunks_mut::<STEP>());
    let (reds, spreads) = (u8x16::from_fn(simd, |at| (3 * at % STEP) as u8), spreads(simd));
    let [in_first, in_second] = [1, 2].map(|parts| u8x16::from_fn(simd, |at| 3 * at as u8).simd_lt(parts * STEP as u8));
    for (step, out) in steps.iter().zip(grey_steps) {
        let first = u8x16::from_slice(simd, &step[..STEP]);
        let second = u8x16::from_slice(simd, &step[STEP..2 * STEP]);
        let third = u8x16::from_slice(simd, &step[2 * STEP..]);
        let later = in_second.select(second.swizzle_dyn(reds), third.swizzle_dyn(reds));
        let grey = in_first.select(first.swizzle_dyn(reds), later);
        let tint = (grey.swizzle_dyn(spreads[0]) ^ first)
            | (grey.swizzle_dyn(spreads[1]) ^ second)
            | (grey.swizzle_dyn(spreads[2]) ^ third);
        if !tint.simd_eq(0).all_true() {
            return false;
        }
        grey.store_slice(out);
    }
    let rest = rest.as_chunks::<3>().0;
    grey_rest.iter_mut().zip(rest).for_each(|(grey, [red, ..])| *grey = *red);
    rest.iter().all(is_grey)
}

#[inline(always)]
fn spread<S: Simd>(simd: S, greys: &[u8], rgb: &mut [u8]) {
    let ((grey_steps, grey_rest), (steps, rest)) = (greys.as_chunks::<STEP>(), rgb.as_chunks_mut::<{ 3 * STEP }>());
    let spreads = spreads(simd);
    for (grey, step) in grey_steps.iter().zip(steps) {
        for (out, picks) in step.chunks_exact_mut(STEP).zip(spreads) {
            u8x16::from_slice(simd, grey).swizzle_dyn(picks).store_slice(out);
        }
    }
    rest.as_chunks_mut().0.iter_mut().zip(grey_rest).for_each(|(pixel, grey)| *pixel = [*grey; 3]);
}

/// For each byte of a step's RGB, its pixel.
#[inline(always)]
fn spreads<S: Simd>(simd: S) -> [u8x16<S>; 3] {
    [0, 1, 2].map(|part| u8x16::from_fn(simd, |at| ((part * STEP + at) / 3) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greys_come_back_and_one_tinted_sample_anywhere_is_seen() {
        for pixels in 1..=70 {
            let greys: Vec<u8> = (0..pixels).map(|at| 3 * at + 1).collect();
            let rgb: Vec<u8> = greys.iter().flat_map(|grey| [*grey; 3]).collect();
            assert_eq!(widen(&greys, &mut vec![9; 100]), rgb);
            let mut narrowed = vec![9];
            assert!(narrow(&rgb, &mut narrowed));
            for at in 0..rgb.len() {
                let mut tinted = rgb.clone();
                tinted[at] ^= 1;
                assert!(!narrow(&tinted, &mut narrowed), "sample {at} of {pixels} pixels");
            }
            assert_eq!(narrowed, [&[9], &greys[..]].concat());
        }
    }
}
