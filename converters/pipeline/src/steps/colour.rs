//! Brings the pixels into the output's colour space, at 8 bits a sample.

use std::rc::Rc;

use glovebox_common::colour::Conversion;
use glovebox_common::picture::{Depth, Raster};
use glovebox_protocol::Failure;

use super::{Next, Setup, Step};

struct Convert {
    conversion: Rc<Conversion>,
    /// Bytes in a pixel that comes in.
    pixel_bytes: usize,
    converted: Vec<u8>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    if setup.conversion.is_identity() {
        return None;
    }
    let Raster { width, height, channels, depth, .. } = setup.raster;
    setup.raster = Raster::new(width, height, setup.conversion.output(), Depth::Eight);
    let pixel_bytes = channels.count() * depth.bytes();
    Some(Box::new(Convert { conversion: setup.conversion.clone(), pixel_bytes, converted: Vec::new() }))
}

impl Step for Convert {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        self.converted.resize(rows.len() / self.pixel_bytes * self.conversion.output().count(), 0);
        self.conversion.apply(rows, &mut self.converted);
        next(&self.converted)
    }
}
