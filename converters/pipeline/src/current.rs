//! The picture whose rows are arriving: routes them through the resizers to each output.

use glovebox_common::picture::Raster;
use glovebox_protocol::Failure;
use glovebox_worker::Job;

use super::STRIP_BYTES;
use super::branch::Branch;
use super::output::{Kept, Output};

pub(super) struct Current {
    /// One raster, or the planes Y, Cb and Cr.
    sources: Vec<Source>,
    outputs: Vec<Output>,
}

struct Source {
    row_bytes: usize,
    rows_left: usize,
    branches: Vec<Branch>,
}

impl Current {
    /// Each source comes with the size of the picture in its pixels.
    pub fn begin(sources: &[(Raster, [f64; 2])], mut outputs: Vec<Output>, job: &Job) -> Result<Self, Failure> {
        if let Some(first) = outputs.first_mut() {
            first.go_live(job)?;
        }
        let source = |(index, &(raster, extent)): (usize, &(Raster, _))| {
            let plans: Vec<_> = outputs.iter().map(|output| output.plan(index)).collect();
            let branches = Branch::grow(&plans, raster, extent);
            Source { row_bytes: raster.row_bytes(), rows_left: raster.height as usize, branches }
        };
        Ok(Self { sources: sources.iter().enumerate().map(source).collect(), outputs })
    }

    pub fn push(&mut self, index: usize, rows: &[u8], job: &Job) -> Result<(), Failure> {
        let Source { row_bytes, rows_left, branches } = &mut self.sources[index];
        let count = rows.len() / *row_bytes;
        if count * *row_bytes != rows.len() || count > *rows_left {
            return Err(Failure::corrupt("the pixels do not match the picture's size"));
        }
        *rows_left -= count;
        for strip in rows.chunks(STRIP_BYTES.div_ceil(*row_bytes).next_multiple_of(4) * *row_bytes) {
            for branch in branches.iter_mut() {
                branch.push(strip, &mut |output, rows| self.outputs[output].push(index, rows, job))?;
            }
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.sources.iter().all(|source| source.rows_left == 0)
    }

    /// Sends what is left of each frame, and gives what stays in the worker.
    pub fn end(self, job: &Job) -> Result<Vec<Kept>, Failure> {
        self.outputs.into_iter().filter_map(|output| output.finish(job).transpose()).collect()
    }
}
