//! White paper that takes ink. A row has no memory until it is drawn on, and one plane until it has colour.

use std::ops::Range;

use crate::grey;
use crate::picture::Channels;

/// Pixels that are blended at once. Each plane of a row has as many to spare at its end.
pub(super) const SPAN: usize = 16;
const WHITE: u8 = 255;

/// Red, green, blue and opacity.
pub(super) type Ink = [u8; 4];
/// How much of each pixel a shape covers.
pub(super) type Span = [u8; SPAN];

pub(in crate::pdf) struct Canvas {
    width: usize,
    /// Each is empty, a plane of grey, or planes of red, green and blue.
    rows: Vec<Vec<u8>>,
}

impl Canvas {
    pub(super) fn new([width, height]: [u16; 2]) -> Self {
        Self { width: width.into(), rows: vec![Vec::new(); height.into()] }
    }

    /// Inks the pixels from `x` on, as far as `spans` cover them.
    #[inline]
    pub(super) fn blend(&mut self, x: usize, y: usize, spans: &[Span], ink: Ink) {
        for (plane, level) in self.planes(y, ink) {
            for (pixels, span) in plane[x..].as_chunks_mut::<SPAN>().0.iter_mut().zip(spans) {
                let span = if ink[3] == u8::MAX { *span } else { span.map(|share| mix(0, share, ink[3])) };
                *pixels = std::array::from_fn(|at| mix(pixels[at], level, span[at]));
            }
        }
    }

    /// Inks whole pixels.
    pub(super) fn cover(&mut self, columns: Range<usize>, y: usize, ink: Ink) {
        for (plane, level) in self.planes(y, ink) {
            match ink[3] {
                u8::MAX => plane[columns.clone()].fill(level),
                opacity => plane[columns.clone()].iter_mut().for_each(|pixel| *pixel = mix(*pixel, level, opacity)),
            }
        }
    }

    /// The planes of a row, with the ink's level in each. There are none below the page, or if nothing would change.
    #[inline]
    fn planes(&mut self, y: usize, ink: Ink) -> impl Iterator<Item = (&mut [u8], u8)> {
        let stride = self.width + SPAN;
        let needed = if ink[0] == ink[1] && ink[1] == ink[2] { stride } else { 3 * stride };
        let mut planes: &mut [u8] = &mut [];
        if let Some(row) = self.rows.get_mut(y) {
            if row.len() < needed && ink[..3] != [WHITE; 3] {
                *row = if row.is_empty() { vec![WHITE; needed] } else { row.repeat(3) };
            }
            planes = row;
        }
        // Unlike `chunks_exact_mut`, this needs no division.
        ink.into_iter().map_while(move |level| Some((planes.split_off_mut(..stride)?, level)))
    }

    /// The red, green and blue of a row that was drawn on in colour.
    fn colours<'r>(&self, row: &'r [u8]) -> Option<[&'r [u8]; 3]> {
        let stride = self.width + SPAN;
        (row.len() > stride).then(|| [0, 1, 2].map(|plane| &row[plane * stride..][..self.width]))
    }

    pub fn channels(&self) -> Channels {
        let mut coloured = self.rows.iter().filter_map(|row| self.colours(row));
        if coloured.all(|[red, green, blue]| red == green && green == blue) { Channels::Grey } else { Channels::Rgb }
    }

    /// Writes the rows from `top` on, until `packed` is full.
    pub fn pack(&self, top: usize, channels: Channels, packed: &mut [u8]) {
        for (row, out) in self.rows[top..].iter().zip(packed.chunks_exact_mut(self.width * channels.count())) {
            match (channels, self.colours(row)) {
                _ if row.is_empty() => out.fill(WHITE),
                (Channels::Grey, _) => out.copy_from_slice(&row[..self.width]),
                (_, None) => grey::widen_into(&row[..self.width], out),
                (_, Some([red, green, blue])) => {
                    for (pixel, ((red, green), blue)) in
                        out.as_chunks_mut().0.iter_mut().zip(red.iter().zip(green).zip(blue))
                    {
                        *pixel = [*red, *green, *blue];
                    }
                }
            }
        }
    }
}

/// `share` 255ths of the way from `from` to `to`, rounded.
#[inline(always)]
fn mix(from: u8, to: u8, share: u8) -> u8 {
    let [from, to, share] = [from, to, share].map(u16::from);
    let sum = from.wrapping_mul(255 ^ share).wrapping_add(to.wrapping_mul(share)).wrapping_add(128);
    (sum.wrapping_add(sum >> 8) >> 8) as u8
}
