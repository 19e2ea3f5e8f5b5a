//! A JPEG's Huffman codes, and the bits that they are read from.
//!
//! The loops here decide what a thumbnail costs. Their arithmetic wraps and their indices are
//! masked so that they need no checks; [`Entropy`](super::entropy::Entropy) notices a runaway afterwards.

use std::hint::cold_path;

/// Codes up to this long are found with one look-up.
const QUICK_BITS: u32 = 11;
/// The most bits that the value after a code has in an 8-bit JPEG.
const MAX_VALUE_BITS: u8 = 11;
/// A step that takes any block past its last coefficient.
pub(super) const END_OF_BLOCK: u8 = 64;

pub(super) const BUFFER_BYTES: usize = 1 << 17;
/// Coded bytes without their stuffing, and room to load a word at the last of them.
pub(super) type Buffer = [u8; BUFFER_BYTES + 8];

/// A coefficient as it was read: bits that end with its own, and their mask. Most are never
/// needed, and the rest are cheaper to work out sixteen at a time.
pub(super) type Raw = [u16; 2];

#[inline(always)]
pub(super) fn value([bits, mask]: Raw) -> i32 {
    let (bits, mask) = (i32::from(bits & mask), i32::from(mask));
    if bits > mask >> 1 { bits } else { bits.wrapping_sub(mask) }
}

/// The other way.
#[inline(always)]
pub(super) fn raw(value: i16) -> Raw {
    let mask = (0xffff_u32 >> value.unsigned_abs().leading_zeros()) as u16 & 0x7fff;
    [if value < 0 { mask.wrapping_add_signed(value) } else { value.cast_unsigned() }, mask]
}

/// What a table's symbols stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Dc,
    Ac,
    /// In a progressive file, the end of a block has a value too: how many more blocks end there.
    ProgressiveAc,
}

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Symbol {
    /// Of its code and value together; 0 if there is no such code.
    bits: u8,
    /// How far its coefficient lies from the one before.
    step: u8,
    mask: u16,
}

impl Symbol {
    fn new(code_bits: u8, byte: u8, class: Class) -> Self {
        let (step, value_bits) = match (byte >> 4, byte & 15) {
            _ if class == Class::Dc => (0, byte),
            (run_bits @ ..15, 0) => (END_OF_BLOCK, if class == Class::ProgressiveAc { run_bits } else { 0 }),
            (zeros, value_bits) => (zeros + 1, value_bits),
        };
        if value_bits > MAX_VALUE_BITS && step != END_OF_BLOCK {
            return Self::default();
        }
        Self { bits: code_bits + value_bits, step, mask: (1 << value_bits) - 1 }
    }
}

/// `Box::new` would build it on the stack, each page of which is a fault in a fresh worker.
fn blank_table<T: Clone + Default>() -> Box<[T; 1 << QUICK_BITS]> {
    vec![T::default(); 1 << QUICK_BITS].try_into().ok().expect("the length is the table's")
}

pub(super) struct Table {
    quick: Box<[Symbol; 1 << QUICK_BITS]>,
    /// All the codes in order, each with the first 16-bit pattern that lies beyond it.
    codes: Vec<(u32, Symbol)>,
}

impl Table {
    /// From the count of codes of each length, and their symbols. `None` if there are too many.
    pub fn new(counts: &[u8; 16], symbols: &[u8], class: Class) -> Option<Self> {
        let mut table = Self { quick: blank_table(), codes: Vec::new() };
        let lengths = (1..).zip(counts).flat_map(|(bits, count)| std::iter::repeat_n(bits, usize::from(*count)));
        let mut next = 0_u32;
        for (bits, byte) in lengths.zip(symbols) {
            let (symbol, end) = (Symbol::new(bits, *byte, class), next + (1 << (16 - bits)));
            if u32::from(bits) <= QUICK_BITS {
                let [from, to] = [next, end].map(|pattern| (pattern >> (16 - QUICK_BITS)) as usize);
                table.quick.get_mut(from..to)?.fill(symbol);
            }
            table.codes.push((end, symbol));
            next = end;
        }
        (next <= 1 << 16).then_some(table)
    }

    #[inline(always)]
    fn search(&self, pattern: u32) -> Option<Symbol> {
        let (_, symbol) = self.codes.get(self.codes.partition_point(|(end, _)| *end <= pattern))?;
        (symbol.bits != 0).then_some(*symbol)
    }
}

/// Two symbols, of which the first lies wholly within a look-up; or one symbol twice.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
struct Pair {
    /// Its `bits` and `step` count the first symbol's too.
    second: Symbol,
    first_step: u8,
    first: [u8; 2],
}

/// An AC table that gives two coefficients at a time, which typical codes are short enough for.
pub(super) struct PairTable {
    pairs: Box<[Pair; 1 << QUICK_BITS]>,
    singles: Table,
}

impl PairTable {
    pub fn new(singles: Table) -> Self {
        let mut pairs = blank_table::<Pair>();
        for (index, (pair, &first)) in pairs.iter_mut().zip(&*singles.quick).enumerate() {
            let second = singles.quick[(index << first.bits) % (1 << QUICK_BITS)];
            let fits = u32::from(first.bits + second.bits) - second.mask.count_ones() <= QUICK_BITS;
            let is_short_value = first.bits > 0 && first.step < END_OF_BLOCK && first.mask <= 0xff;
            *pair = if is_short_value && second.bits > 0 && fits {
                Pair {
                    second: Symbol { bits: first.bits + second.bits, step: first.step + second.step, ..second },
                    first_step: first.step,
                    first: [(index >> (QUICK_BITS - u32::from(first.bits))) as u8, first.mask as u8],
                }
            } else {
                Pair { second: first, first_step: first.step, first: [0; 2] }
            };
        }
        Self { pairs, singles }
    }
}

pub(super) struct Bits<'a> {
    bytes: &'a Buffer,
    next_byte: usize,
    /// The next `count` bits, from the top. There are always enough for a look-up.
    window: u64,
    count: usize,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a Buffer, position: usize) -> Self {
        let mut bits = Self { bytes, next_byte: position / 8, window: 0, count: 0 };
        bits.refill();
        bits.take(position as u8 % 8);
        bits
    }

    /// How many bits have been read.
    pub fn position(&self) -> usize {
        self.next_byte * 8 - self.count
    }

    /// The index for a look-up. Taking it before the refill keeps that off the chain from symbol to symbol.
    #[inline(always)]
    fn refill(&mut self) -> usize {
        let index = (self.window >> (64 - QUICK_BITS)) as usize;
        let word = self.bytes[self.next_byte % BUFFER_BYTES..].first_chunk().copied().unwrap_or_default();
        self.window |= u64::from_be_bytes(word).wrapping_shr(self.count as u32);
        self.next_byte = self.next_byte.wrapping_add((self.count ^ 63) >> 3);
        self.count |= 56;
        index
    }

    /// Moves on, and gives a number that ends with the bits passed.
    #[inline(always)]
    fn take(&mut self, bits: u8) -> u16 {
        let taken = self.window.rotate_left(bits.into()) as u16;
        self.window = self.window.wrapping_shl(bits.into());
        self.count = self.count.wrapping_sub(bits.into());
        taken
    }

    /// The next `count` bits, which are at most 63, from the top of a word.
    #[inline(always)]
    pub fn many(&mut self, count: u32) -> u64 {
        let mut some = |count: u32| {
            self.refill();
            let taken = self.window & !(u64::MAX >> count);
            self.take(count as u8);
            taken
        };
        if count <= 32 { some(count) } else { some(32) | some(count - 32) >> 32 }
    }

    /// The next symbol's step and value. `None` if the table has no such code.
    #[inline(always)]
    pub fn read(&mut self, table: &Table) -> Option<(usize, Raw)> {
        let mut symbol = table.quick[self.refill()];
        if symbol.bits == 0 {
            cold_path();
            symbol = table.search((self.window >> 48) as u32)?;
        }
        Some((symbol.step.into(), [self.take(symbol.bits), symbol.mask]))
    }

    /// Reads a block's AC coefficients, giving each that is not zero to `put` with its place. Places
    /// from 64 to 127 mean nothing, and of two calls for one place the later holds.
    #[inline(always)]
    pub fn read_ac(&mut self, table: &PairTable, mut put: impl FnMut(usize, Raw)) -> Option<()> {
        let (pairs, mut place) = (&*table.pairs, 0_usize);
        while place < 63 {
            let pair = &pairs[self.refill()];
            let first = place.wrapping_add(pair.first_step.into());
            // After a block's last coefficient, the next code is from another table.
            if pair.second.bits == 0 || first == 63 {
                cold_path();
                let (step, raw) = self.read(&table.singles)?;
                place = place.wrapping_add(step);
                put(place % 128, raw);
                continue;
            }
            place = place.wrapping_add(pair.second.step.into());
            put(first % 128, pair.first.map(u16::from));
            put(place % 128, [self.take(pair.second.bits), pair.second.mask]);
        }
        Some(())
    }
}
