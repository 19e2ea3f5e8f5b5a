//! Writes symbols as one block with codes of its own (RFC 1951, 3.2.7).

use super::huffman::{self, Code};
use super::symbols::{DISTANCES, LETTERS, Symbol};

/// The order in which a header gives the codes of its code lengths.
const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const MAX_HEADER_BYTES: usize = 1024;

/// The bits that a block has left over, short of a byte.
#[derive(Clone, Copy, Default)]
pub(super) struct Tail {
    bits: u64,
    len: u32,
}

impl Tail {
    /// Those bits, padded.
    pub fn byte(self) -> Option<u8> {
        (self.len > 0).then_some(self.bits as u8)
    }
}

/// Appends a block to `out`, after the `tail` of the block before, and returns its own.
#[inline(always)]
pub(super) fn write(symbols: &[Symbol], is_last: bool, tail: Tail, out: &mut Vec<u8>) -> Tail {
    let counts = count(symbols);
    let mut codes = [Code::default(); Symbol::INDICES];
    for alphabet in [0..LETTERS, LETTERS..LETTERS + DISTANCES] {
        huffman::assign(&counts[alphabet.clone()], 15, &mut codes[alphabet]);
    }
    // Only lengths and distances have extra bits, and at most 13.
    let most_bits = |index: usize| counts[index] as usize * (usize::from(codes[index].len) + 13 * (index >> 8));
    let start = out.len();
    out.resize(start + MAX_HEADER_BYTES + (0..LETTERS + DISTANCES).map(most_bits).sum::<usize>() / 8, 0);

    let mut bits = Bits { out, at: start, tail };
    bits.put(0b100 | usize::from(is_last), 3);
    header(&codes[..LETTERS + DISTANCES], &mut bits);
    bits.symbols(symbols, &codes);
    let Bits { at, tail, .. } = bits;
    out.truncate(at);
    tail
}

/// Appends a stored block of no bytes, which ends on a whole byte.
pub(super) fn write_empty(tail: Tail, out: &mut Vec<u8>) {
    out.extend(&tail.bits.to_le_bytes()[..(tail.len + 3).div_ceil(8) as usize]);
    out.extend([0, 0, 0xff, 0xff]);
}

#[inline(always)]
fn count(symbols: &[Symbol]) -> [u32; Symbol::INDICES] {
    // With one table, equal neighbours would wait for each other.
    let mut tables = [[0; Symbol::INDICES]; 4];
    let mut add = |four: &[Symbol]| tables.iter_mut().zip(four).for_each(|(table, symbol)| table[symbol.index()] += 1);
    let (fours, rest) = symbols.as_chunks::<4>();
    fours.iter().for_each(|four| add(four));
    add(rest);
    std::array::from_fn(|index| tables.iter().map(|table| table[index]).sum())
}

/// Gives the length of every code. Of deflate's three kinds of run, only the two of zeros are used.
#[inline(always)]
fn header(codes: &[Code], bits: &mut Bits) {
    let runs = codes.chunk_by(|a, b| a.len == 0 && b.len == 0).flat_map(|run| run.chunks(138));
    let symbols = runs.flat_map(|run| match run.len() {
        zeros @ 11.. => std::iter::repeat_n(Symbol::new(18, zeros - 11, 7), 1),
        zeros @ 3.. => std::iter::repeat_n(Symbol::new(17, zeros - 3, 3), 1),
        times => std::iter::repeat_n(Symbol::new(run[0].len.into(), 0, 0), times),
    });
    let (symbols, mut codes) = (symbols.collect::<Vec<_>>(), [Code::default(); Symbol::INDICES]);
    huffman::assign(&count(&symbols)[..HEADER_ORDER.len()], 7, &mut codes);

    bits.put(LETTERS - 257, 5);
    bits.put(DISTANCES - 1, 5);
    bits.put(HEADER_ORDER.len() - 4, 4);
    HEADER_ORDER.iter().for_each(|index| bits.put(codes[*index].len.into(), 3));
    bits.symbols(&symbols, &codes);
}

/// Writes into room that has been made.
struct Bits<'a> {
    out: &'a mut [u8],
    at: usize,
    tail: Tail,
}

impl Bits<'_> {
    #[inline(always)]
    fn symbols(&mut self, symbols: &[Symbol], codes: &[Code; Symbol::INDICES]) {
        let coded = |symbol: &Symbol| {
            let (code, (extra, extra_len)) = (codes[symbol.index()], symbol.extra());
            (u64::from(code.bits) | u64::from(extra) << code.len, u32::from(code.len) + extra_len)
        };
        let (pairs, rest) = symbols.as_chunks::<2>();
        for [first, second] in pairs {
            let ((first, first_len), (second, second_len)) = (coded(first), coded(second));
            self.put_wide(first | second << first_len, first_len + second_len);
        }
        rest.iter().map(coded).for_each(|(bits, len)| self.put_wide(bits, len));
    }

    #[inline(always)]
    fn put(&mut self, bits: usize, len: u32) {
        self.put_wide(bits as u64, len);
    }

    /// Takes up to 56 bits.
    #[inline(always)]
    fn put_wide(&mut self, bits: u64, len: u32) {
        let (bits, len) = (self.tail.bits | bits << self.tail.len, self.tail.len + len);
        self.out[self.at..self.at + 8].copy_from_slice(&bits.to_le_bytes());
        self.at += len as usize / 8;
        self.tail = Tail { bits: bits >> (len & !7), len: len % 8 };
    }
}
