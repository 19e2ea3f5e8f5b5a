//! Blurs the picture.

use glovebox_protocol::Failure;

use super::gaussian::Gaussian;
use super::{Next, Setup, Step};

struct Blur {
    gaussian: Gaussian,
    row_bytes: usize,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    let (sigma, raster) = (setup.target.blur, setup.raster);
    (sigma > 0.0).then(|| Box::new(Blur { gaussian: Gaussian::new(sigma, raster), row_bytes: raster.row_bytes() }) as _)
}

impl Step for Blur {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        for row in rows.chunks(self.row_bytes) {
            self.gaussian.push(row);
            while let Some(blurred) = self.gaussian.pop() {
                next(&blurred.iter().map(|sample| (sample + 0.5) as u8).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }
}
