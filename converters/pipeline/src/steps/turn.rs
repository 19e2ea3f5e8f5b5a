//! Makes the picture upright, then rotates and flips it. The last row may be needed first, so it
//! holds them all.

use glovebox_common::picture::Raster;
use glovebox_protocol::Failure;

use super::{Next, Setup, Step};
use crate::STRIP_BYTES;
use crate::turn::Turn;

struct Turning {
    turn: Turn,
    before: Raster,
    after: Raster,
    held: Vec<u8>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    let turn = setup.plan.turn;
    if turn.is_none() {
        return None;
    }
    let before = setup.raster;
    [setup.raster.width, setup.raster.height] = turn.axes([before.width, before.height]);
    Some(Box::new(Turning { turn, before, after: setup.raster, held: Vec::new() }))
}

impl Step for Turning {
    fn push(&mut self, rows: &[u8], _: &mut Next) -> Result<(), Failure> {
        let whole = self.before.row_bytes() * self.before.height as usize;
        self.held.reserve_exact(whole - self.held.len());
        self.held.extend_from_slice(rows);
        Ok(())
    }

    fn finish(&mut self, next: &mut Next) -> Result<(), Failure> {
        let Raster { width, height, channels, .. } = self.before;
        let row_bytes = self.after.row_bytes();
        let rows = self.after.height as usize;
        let strip_rows = STRIP_BYTES.div_ceil(row_bytes);
        let mut strip = Vec::new();
        for top in (0..rows).step_by(strip_rows) {
            strip.resize(strip_rows.min(rows - top) * row_bytes, 0);
            self.turn.rows(&self.held, [width, height], channels.count(), top, &mut strip);
            next(&strip)?;
        }
        Ok(())
    }

    fn works_on_planes(&self) -> bool {
        true
    }
}
