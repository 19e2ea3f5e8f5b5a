//! What happens to an output's pixels once they have been cropped and resized: [`STEPS`], in order.
//!
//! Resizing comes first so that these work on the fewest pixels. It is no step of one output's own,
//! since a small output is made from a larger one.

pub(super) mod background;
mod blur;
mod colour;
mod gaussian;
mod greyscale;
mod pad;
mod sharpen;
mod turn;
mod watermark;

use std::rc::Rc;

use glovebox_common::Context;
use glovebox_common::colour::Conversion;
use glovebox_common::picture::Raster;
use glovebox_media::Target;
use glovebox_protocol::Failure;

use super::geometry::Plan;
use super::watermark::Mark;

/// Makes a step, or `None` if that would change nothing.
type MakeStep = fn(&mut Setup) -> Option<Box<dyn Step>>;

const STEPS: &[MakeStep] =
    &[colour::new, greyscale::new, blur::new, sharpen::new, background::new, turn::new, pad::new, watermark::new];

/// What a step is made from.
pub(super) struct Setup<'a> {
    pub cx: &'a Context,
    pub target: &'a Target,
    pub plan: &'a Plan,
    /// From the picture's colours to the output's.
    pub conversion: Rc<Conversion>,
    pub mark: Option<Rc<Mark>>,
    /// The rows that come in. A step that changes their size or their channels says so here.
    pub raster: Raster,
}

/// Takes whole rows, packed and top down.
pub(super) type Next<'a> = dyn FnMut(&[u8]) -> Result<(), Failure> + 'a;

trait Step {
    /// Takes the next rows, and passes on those that are ready.
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure>;

    /// After the last row: passes on what it has held back.
    fn finish(&mut self, _next: &mut Next) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether a JPEG's own planes can have it done without becoming RGB.
    fn works_on_planes(&self) -> bool {
        false
    }
}

/// The steps of one output.
pub(super) struct Steps(Vec<Box<dyn Step>>);

impl Steps {
    /// Afterwards, the setup's raster describes the rows that come out.
    pub fn new(setup: &mut Setup) -> Self {
        Self(STEPS.iter().filter_map(|new| new(setup)).collect())
    }

    pub fn work_on_planes(&self) -> bool {
        self.0.iter().all(|step| step.works_on_planes())
    }

    pub fn push(&mut self, rows: &[u8], out: &mut Next) -> Result<(), Failure> {
        push(&mut self.0, rows, out)
    }

    pub fn finish(mut self, out: &mut Next) -> Result<(), Failure> {
        let mut rest = self.0.as_mut_slice();
        while let Some(step) = rest.split_off_first_mut() {
            step.finish(&mut |rows| push(rest, rows, out))?;
        }
        Ok(())
    }
}

fn push(steps: &mut [Box<dyn Step>], rows: &[u8], out: &mut Next) -> Result<(), Failure> {
    match steps {
        [step, rest @ ..] => step.push(rows, &mut |rows| push(rest, rows, out)),
        [] => out(rows),
    }
}
