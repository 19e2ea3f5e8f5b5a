//! Sharpens the picture with an unsharp mask: each colour moves away from that of its surroundings.

use std::collections::VecDeque;

use glovebox_common::picture::Raster;
use glovebox_protocol::Failure;

use super::gaussian::Gaussian;
use super::{Next, Setup, Step};

/// A difference up to this is noise, and is left alone.
const NOISE: f32 = 1.0;
/// A sample moves by no more than this, so that a hard edge gets no glaring halo.
const MOST: f32 = 32.0;

struct Sharpen {
    gaussian: Gaussian,
    raster: Raster,
    /// The rows whose blurred copies are still to come.
    waiting: VecDeque<Vec<u8>>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    let (sigma, raster) = (setup.target.sharpen, setup.raster);
    (sigma > 0.0)
        .then(|| Box::new(Sharpen { gaussian: Gaussian::new(sigma, raster), raster, waiting: VecDeque::new() }) as _)
}

impl Step for Sharpen {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        let channels = self.raster.channels.count();
        let colours = channels - usize::from(self.raster.channels.has_alpha());
        for row in rows.chunks(self.raster.row_bytes()) {
            self.gaussian.push(row);
            self.waiting.push_back(row.to_vec());
            while let Some(blurred) = self.gaussian.pop()
                && let Some(mut row) = self.waiting.pop_front()
            {
                for (pixel, around) in row.chunks_mut(channels).zip(blurred.chunks(channels)) {
                    for (sample, around) in pixel[..colours].iter_mut().zip(around) {
                        let detail = f32::from(*sample) - around;
                        let change = (detail - detail.clamp(-NOISE, NOISE)).clamp(-MOST, MOST);
                        *sample = (f32::from(*sample) + change + 0.5) as u8;
                    }
                }
                next(&row)?;
            }
        }
        Ok(())
    }
}
