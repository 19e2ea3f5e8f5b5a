//! The tree of resizers that serves several outputs from one pass over a raster.

use std::array::from_fn;
use std::cmp::Reverse;

use glovebox_common::picture::Raster;
use glovebox_protocol::Failure;

use super::geometry::{Plan, Span};
use super::resize::Resizer;

/// How many times larger an output must be to stand in for the source. Above this the second
/// filter removes all that the first one harmed.
const STAND_IN_RATIO: f64 = 1.95;

/// The resizer of one output, and those of the smaller outputs that are made from it.
pub(super) struct Branch {
    output: usize,
    plan: Plan,
    resizer: Resizer,
    smaller: Vec<Branch>,
}

impl Branch {
    /// A branch for each plan. The picture measures `extent` in the pixels of `source`.
    pub fn grow(plans: &[Plan], source: Raster, extent: [f64; 2]) -> Vec<Self> {
        let mut largest_first: Vec<_> = plans.iter().enumerate().collect();
        largest_first.sort_by_key(|(_, plan)| Reverse(plan.whole_size()[0] as u64));
        let mut roots = Vec::new();
        for (output, plan) in largest_first {
            Self::graft(&mut roots, output, plan, source, plan.window_in(extent));
        }
        roots
    }

    fn graft(siblings: &mut Vec<Self>, output: usize, plan: &Plan, source: Raster, window: [Span; 2]) {
        for sibling in siblings.iter_mut() {
            let [width, height] = sibling.plan.resized;
            if let Some(inner) = sibling.window_for(plan).filter(|inner| inner[0].len <= window[0].len) {
                let source = Raster::new(width, height, source.channels, source.depth);
                return Self::graft(&mut sibling.smaller, output, plan, source, inner);
            }
        }
        let resizer = Resizer::new(source, window, plan.resized);
        siblings.push(Self { output, plan: plan.clone(), resizer, smaller: Vec::new() });
    }

    /// The window of `plan` in this branch's pixels, if they hold all of it in enough detail.
    fn window_for(&self, plan: &Plan) -> Option<[Span; 2]> {
        let scale = self.plan.whole_size();
        let window: [Span; 2] = from_fn(|axis| Span {
            start: (plan.window[axis].start - self.plan.window[axis].start) * scale[axis],
            len: plan.window[axis].len * scale[axis],
        });
        let serves = |axis: usize| {
            let Span { start, len } = window[axis];
            let within = start >= 0.0 && start + len <= f64::from(self.plan.resized[axis]) + 1e-6;
            within && len >= f64::from(plan.resized[axis]) * STAND_IN_RATIO
        };
        (serves(0) && serves(1)).then_some(window)
    }

    /// Takes source rows, and hands each output's finished rows to `deliver`.
    pub fn push(
        &mut self,
        rows: &[u8],
        deliver: &mut impl FnMut(usize, &[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let rows = self.resizer.push(rows);
        if rows.is_empty() {
            return Ok(());
        }
        deliver(self.output, rows)?;
        self.smaller.iter_mut().try_for_each(|branch| branch.push(rows, deliver))
    }
}
