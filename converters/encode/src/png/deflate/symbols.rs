//! A block's content as deflate's symbols (RFC 1951, 3.2.5). All have one form, so that they are
//! counted and written without a branch.

use std::hint::select_unpredictable;

/// Literal bytes, then the end of a block, then lengths.
pub(super) const LETTERS: usize = 286;
pub(super) const DISTANCES: usize = 30;
const END: Symbol = Symbol(256);
pub(super) const MIN_LEN: usize = 3;
pub(super) const MAX_LEN: usize = 258;
/// Literals are copied so many at a time, and any surplus is overwritten.
const GULP: usize = 16;

/// An index among the letters and then the distances, and the extra bits that follow its code.
#[derive(Clone, Copy, Default)]
pub(super) struct Symbol(u32);

impl Symbol {
    /// Every index is below this.
    pub const INDICES: usize = 1 << 9;

    #[inline(always)]
    pub fn new(index: usize, extra: usize, extra_len: u32) -> Self {
        Self(index as u32 | extra_len << 9 | (extra as u32) << 16)
    }

    #[inline(always)]
    fn literal(byte: u8) -> Self {
        Self(byte.into())
    }

    #[inline(always)]
    fn length(len: usize) -> Self {
        if len == MAX_LEN { Self::new(LETTERS - 1, 0, 0) } else { Self::ranged(END.index() + 1, len - MIN_LEN, 2) }
    }

    #[inline(always)]
    fn distance(distance: usize) -> Self {
        Self::ranged(LETTERS, distance - 1, 1)
    }

    /// From index `first` on, each doubling of `value` has `1 << precision` symbols.
    #[inline(always)]
    fn ranged(first: usize, value: usize, precision: u32) -> Self {
        let len = (value | 1 << precision).ilog2() - precision;
        Self::new(first + ((len as usize) << precision) + (value >> len), value & ((1 << len) - 1), len)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize % Self::INDICES
    }

    /// The extra bits, and their number.
    #[inline(always)]
    pub fn extra(self) -> (u32, u32) {
        (self.0 >> 16, self.0 >> 9 & 15)
    }
}

/// Fills a buffer with the symbols for some bytes.
pub(super) struct Symbols<'a> {
    room: &'a mut [Symbol],
    len: usize,
}

impl<'a> Symbols<'a> {
    /// Keeps the first `len` of `buffer`, and makes room behind them.
    pub fn new(buffer: &'a mut Vec<Symbol>, len: usize, bytes: usize) -> Self {
        buffer.resize(buffer.len().max(len + bytes + GULP), Symbol::default());
        Self { room: buffer, len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds the first `count` of `bytes`.
    #[inline(always)]
    pub fn literals(&mut self, bytes: &[u8], count: usize) {
        let room = &mut self.room[self.len..];
        match (room.first_chunk_mut::<GULP>(), bytes.first_chunk::<GULP>()) {
            (Some(room), Some(bytes)) if count <= GULP => *room = std::array::from_fn(|at| Symbol::literal(bytes[at])),
            _ => room.iter_mut().zip(&bytes[..count]).for_each(|(room, byte)| *room = Symbol::literal(*byte)),
        }
        self.len += count;
    }

    /// Adds three or more bytes that were the same `distance` before.
    #[inline(always)]
    pub fn repeat(&mut self, mut len: usize, distance: usize) {
        let distance = Symbol::distance(distance);
        while len > MAX_LEN {
            let part = MAX_LEN.min(len - MIN_LEN);
            self.push([Symbol::length(part), distance]);
            len -= part;
        }
        self.push([Symbol::length(len), distance]);
    }

    /// Adds the first three or four of `bytes`: as a repeat from `distance` before if `repeats`, else
    /// as literals. Which it is cannot be predicted, so both are prepared.
    #[inline(always)]
    pub fn pixel(&mut self, bytes: [u8; 4], len: usize, distance: usize, repeats: bool) {
        let [first, second, third, fourth] = bytes.map(Symbol::literal);
        let first = select_unpredictable(repeats, Symbol::length(len), first);
        let second = select_unpredictable(repeats, Symbol::distance(distance), second);
        self.room[self.len..self.len + 4].copy_from_slice(&[first, second, third, fourth]);
        self.len += select_unpredictable(repeats, 2, len);
    }

    #[inline(always)]
    pub fn end(mut self) -> &'a [Symbol] {
        self.push([END]);
        &self.room[..self.len]
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, symbols: [Symbol; N]) {
        self.room[self.len..self.len + N].copy_from_slice(&symbols);
        self.len += N;
    }
}
