//! The picture whose rows are arriving: routes them through the resizers to each output.

use glovebox_protocol::Failure;
use glovebox_protocol::media::{Frame, Layout};
use glovebox_worker::Job;

use super::Still;
use super::branch::Branch;
use super::geometry::Plan;
use super::outlet::{Outlet, STRIP_BYTES};
use super::planes::Planes;
use crate::picture::Raster;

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

pub(super) struct Output {
    /// `None` for the copy that stays in the worker.
    pub frame: Option<Frame>,
    pub outlet: Outlet,
    /// Present if the picture comes in planes.
    pub planes: Option<Planes>,
}

impl Output {
    fn stays_in_planes(&self) -> bool {
        self.frame.is_some_and(|frame| frame.layout == Layout::Ycc420)
    }

    fn plan(&self, source: usize) -> Plan {
        if source > 0 && self.stays_in_planes() { self.outlet.plan().halved() } else { self.outlet.plan().clone() }
    }

    fn go_live(&mut self, job: &Job) -> Result<(), Failure> {
        match (self.frame, self.stays_in_planes(), &mut self.planes) {
            (Some(frame), true, Some(planes)) => planes.go_live(self.outlet.plan(), frame, job),
            (Some(frame), ..) => self.outlet.go_live(frame, job),
            (None, ..) => Ok(()),
        }
    }

    fn push(&mut self, source: usize, rows: &[u8], job: &Job) -> Result<(), Failure> {
        match (self.stays_in_planes(), &mut self.planes) {
            (_, None) => self.outlet.push(rows),
            (true, Some(planes)) => planes.relay(source, rows, self.outlet.plan(), job),
            (false, Some(planes)) => {
                planes.push(source, rows);
                self.outlet.push(planes.take_rgb())
            }
        }
    }
}

impl Current {
    /// Each source comes with the size of the picture in its pixels.
    pub fn begin(sources: &[(Raster, [f64; 2])], mut outputs: Vec<Output>, job: &Job) -> Result<Self, Failure> {
        outputs.first_mut().map_or(Ok(()), |first| first.go_live(job))?;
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

    /// Sends what is left of each frame, and gives the worker's own copy if it was among the outputs.
    pub fn end(self, job: &Job) -> Result<Option<Still>, Failure> {
        for Output { frame, outlet, planes } in self.outputs {
            match (frame, planes) {
                (Some(frame), Some(planes)) if frame.layout == Layout::Ycc420 => {
                    planes.finish(outlet.plan(), frame, job)?
                }
                (Some(frame), _) => outlet.finish(frame, job)?,
                (None, _) => {
                    let (layout, size) = (outlet.painter().layout(), outlet.plan().canvas);
                    return Ok(Some(Still { pixels: outlet.into_pixels(), layout, size }));
                }
            }
        }
        Ok(None)
    }
}
