//! Soft masks: ISO 32000-2, 11.5.

use std::ops::Range;

use hayro::hayro_interpret::{MaskType, SoftMask};

use super::canvas::Canvas;
use super::pixels::{Pixels, over};

pub(super) struct Mask {
    /// The mask's group, drawn on a clear sheet.
    pub canvas: Canvas,
    /// The luminosity behind the group; `None` if the mask is the group's alpha.
    backdrop: Option<u8>,
    transfer: Option<[u8; 256]>,
}

impl Mask {
    pub fn new(mask: &SoftMask, canvas: Canvas) -> Self {
        let [red, green, blue, _] = mask.background_color().to_rgba().to_rgba8();
        let backdrop = (mask.mask_type() == MaskType::Luminosity).then(|| luminosity(red, green, blue));
        let transfer = mask.transfer_function().map(|function| {
            let mut table = std::array::from_fn(|level| level as u8);
            function.apply_to(&mut table);
            table
        });
        Self { canvas, backdrop, transfer }
    }

    /// Fills `shares` with how much of each pixel shows.
    pub fn read(&self, columns: Range<usize>, y: usize, room: &mut Pixels, shares: &mut [u8]) {
        self.canvas.read(columns, y, room);
        match self.backdrop {
            None => shares.copy_from_slice(&room.alpha),
            Some(backdrop) => {
                let colours = room.colour(0).iter().zip(room.colour(1)).zip(room.colour(2));
                for ((share, alpha), ((red, green), blue)) in shares.iter_mut().zip(&room.alpha).zip(colours) {
                    *share = over(luminosity(*red, *green, *blue), *alpha, backdrop);
                }
            }
        }
        if let Some(table) = &self.transfer {
            shares.iter_mut().for_each(|share| *share = table[usize::from(*share)]);
        }
    }
}

/// 0.30, 0.59 and 0.11 of each, in 256ths.
#[inline(always)]
fn luminosity(red: u8, green: u8, blue: u8) -> u8 {
    ((77 * u16::from(red) + 151 * u16::from(green) + 28 * u16::from(blue) + 128) >> 8) as u8
}
