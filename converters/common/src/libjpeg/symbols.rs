//! Counts the Huffman symbols of a JPEG's blocks, so that codes can be fitted to them. libjpeg's own count tests
//! each of the 64 coefficients in turn. This one visits only those that are not zero.

use std::ffi::c_long;

/// How often each symbol occurs, as libjpeg takes it.
pub(super) type Counts = [c_long; 257];

const END_OF_BLOCK: usize = 0x00;
const SIXTEEN_ZEROS: usize = 0xf0;

/// Where in a block each coefficient of the file lies.
const NATURAL: [u8; 64] = {
    let (mut places, mut x, mut y, mut nth) = ([0; 64], 0_u8, 0_u8, 0);
    while nth < 64 {
        places[nth] = y * 8 + x;
        (x, y) = match (x + y) % 2 == 0 {
            true if x == 7 => (x, y + 1),
            true => (x + 1, y.saturating_sub(1)),
            false if y == 7 => (x + 1, y),
            false => (x.saturating_sub(1), y + 1),
        };
        nth += 1;
    }
    places
};

/// For each four neighbours in a block, and each subset of them: a bit for each, in the file's order.
static IN_FILE: [[u64; 16]; 16] = {
    let (mut table, mut at) = ([[0; 16]; 16], 0);
    while at < 64 * 16 {
        let (nth, subset) = (at / 16, at % 16);
        let place = NATURAL[nth] as usize;
        table[place / 4][subset] |= (subset as u64 >> (place % 4) & 1) << nth;
        at += 1;
    }
    table
};

/// Adds the symbols of a block whose component's last mean was `last_mean`.
pub(super) extern "C" fn count(block: &[i16; 64], last_mean: i16, means: &mut Counts, waves: &mut Counts) {
    means[bits(block[0].wrapping_sub(last_mean))] += 1;
    let fours = block.as_chunks::<4>().0.iter().zip(&IN_FILE);
    let mut left = fours.fold(0, |all, (four, in_file)| all | in_file[not_zero(*four)]) & !1;
    let mut last = 0;
    while left != 0 {
        let nth = left.trailing_zeros() as usize;
        let zeros = nth - last - 1;
        if zeros >= 16 {
            waves[SIXTEEN_ZEROS] += (zeros / 16) as c_long;
        }
        waves[(zeros % 16 * 16 + bits(block[usize::from(NATURAL[nth]) % 64])) % 256] += 1;
        (last, left) = (nth, left & (left - 1));
    }
    waves[END_OF_BLOCK] += c_long::from(last < 63);
}

fn bits(value: i16) -> usize {
    (2 * u32::from(value.unsigned_abs()) + 1).ilog2() as usize
}

/// A bit for each that is not zero.
fn not_zero(four: [i16; 4]) -> usize {
    const LOW: u64 = 0x7fff_7fff_7fff_7fff;
    const GATHER: u64 = 1 << 45 | 1 << 30 | 1 << 15 | 1;
    let word = four.iter().rev().fold(0, |word, value| word << 16 | u64::from(value.cast_unsigned()));
    let tops = (((word & LOW) + LOW) | word) & !LOW;
    (tops.wrapping_mul(GATHER) >> 60) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The symbols that are counted for a block with these coefficients, each at a column and a row.
    fn symbols(coefficients: &[(usize, usize, i16)]) -> [Vec<(usize, c_long)>; 2] {
        let (mut block, mut means, mut waves) = ([0; 64], [0; 257], [0; 257]);
        coefficients.iter().for_each(|&(x, y, value)| block[y * 8 + x] = value);
        count(&block, 10, &mut means, &mut waves);
        [means, waves].map(|counts| counts.into_iter().enumerate().filter(|(_, count)| *count > 0).collect())
    }

    #[test]
    fn symbols_are_those_of_the_standard() {
        assert_eq!(symbols(&[(0, 0, 10)]), [[(0, 1)], [(END_OF_BLOCK, 1)]]);
        let [means, waves] = symbols(&[(0, 0, -6), (1, 0, -1), (0, 2, 4), (2, 0, -1023)]);
        assert_eq!((means, waves), (vec![(5, 1)], vec![(END_OF_BLOCK, 1), (0x01, 1), (0x13, 1), (0x1a, 1)]));
        assert_eq!(symbols(&[(7, 7, 2)])[1], [(0xe2, 1), (SIXTEEN_ZEROS, 3)]);
        let full: Vec<_> = (0..64).map(|at| (at % 8, at / 8, -256)).collect();
        assert_eq!(symbols(&full)[1], [(0x09, 63)]);
    }
}
