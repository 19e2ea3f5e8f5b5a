//! Places the picture on a larger canvas of the background's colour, for `contain`.

use glovebox_protocol::Failure;

use super::{Next, Setup, Step, background};

struct Pad {
    /// A row of the canvas with nothing on it.
    blank: Vec<u8>,
    /// The same, with the last row of the picture in it.
    row: Vec<u8>,
    /// Where in such a row the picture goes.
    place: std::ops::Range<usize>,
    /// Blank rows that are still to come above and below the picture.
    above: u32,
    below: u32,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    if !setup.plan.is_padded() {
        return None;
    }
    let picture = setup.raster;
    let [width, height] = setup.plan.canvas;
    let [left, above] = setup.plan.offset;
    let pixel_bytes = picture.channels.count();
    let blank = background::colour(setup)[..pixel_bytes].repeat(width as usize);
    let start = left as usize * pixel_bytes;
    (setup.raster.width, setup.raster.height) = (width, height);
    let below = height - above - picture.height;
    Some(Box::new(Pad { row: blank.clone(), blank, place: start..start + picture.row_bytes(), above, below }))
}

impl Step for Pad {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        for _ in 0..std::mem::take(&mut self.above) {
            next(&self.blank)?;
        }
        for row in rows.chunks(self.place.len()) {
            self.row[self.place.clone()].copy_from_slice(row);
            next(&self.row)?;
        }
        Ok(())
    }

    fn finish(&mut self, next: &mut Next) -> Result<(), Failure> {
        (0..self.below).try_for_each(|_| next(&self.blank))
    }
}
