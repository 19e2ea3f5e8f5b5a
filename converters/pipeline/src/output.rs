//! One use of a picture: its resized rows go through the steps, and then to the host.

use glovebox_media::{Frame, Layout};
use glovebox_protocol::Failure;
use glovebox_worker::Job;

use super::geometry::Plan;
use super::planes::Planes;
use super::send::Sender;
use super::steps::Steps;
use super::still::Still;
use super::survey::Borders;

/// Where an output's rows go.
pub(super) enum Destination {
    Host(Frame),
    Memory,
    Borders(Borders),
}

/// What an output leaves in the worker.
pub(super) enum Kept {
    Still(Still),
    Borders(Borders),
}

pub(super) struct Output {
    destination: Destination,
    layout: Layout,
    plan: Plan,
    steps: Steps,
    /// Present if the picture comes in planes.
    planes: Option<Planes>,
    /// Frames cannot be interleaved, so only the first output has a sender while the rows arrive. Those
    /// of the others are held.
    sender: Option<Sender>,
    held: Vec<u8>,
}

impl Output {
    pub fn new(destination: Destination, layout: Layout, plan: Plan, steps: Steps, in_planes: bool) -> Self {
        Self {
            destination,
            layout,
            plan,
            steps,
            planes: in_planes.then(Planes::default),
            sender: None,
            held: Vec::new(),
        }
    }

    /// The geometry for the rows of one source: the only one, or the plane Y, Cb or Cr.
    pub fn plan(&self, source: usize) -> Plan {
        if source > 0 && self.layout == Layout::Ycc420 { self.plan.halved() } else { self.plan.clone() }
    }

    /// From now on, sends rows as they come.
    pub fn go_live(&mut self, job: &Job) -> Result<(), Failure> {
        let Destination::Host(frame) = self.destination else { return Ok(()) };
        match &mut self.planes {
            Some(planes) if self.layout == Layout::Ycc420 => planes.go_live(&self.plan, frame, job)?,
            _ => self.sender = Some(Sender::begin(frame, job)?),
        }
        Ok(())
    }

    pub fn push(&mut self, source: usize, rows: &[u8], job: &Job) -> Result<(), Failure> {
        let rows = match &mut self.planes {
            None => rows,
            Some(planes) if self.layout == Layout::Ycc420 => return planes.relay(source, rows, &self.plan, job),
            Some(planes) => {
                planes.push(source, rows);
                planes.take_rgb()
            }
        };
        let [width, height] = self.plan.canvas.map(|side| side as usize);
        let whole = width * height * self.layout.bytes();
        self.steps.push(rows, &mut |rows| match (&mut self.sender, &mut self.destination) {
            (Some(sender), _) => sender.rows(rows),
            (None, Destination::Borders(borders)) => {
                borders.push(rows);
                Ok(())
            }
            (None, _) => {
                self.held.reserve_exact(whole - self.held.len());
                self.held.extend_from_slice(rows);
                Ok(())
            }
        })
    }

    /// Sends what is left of the frame, or gives what stays in the worker.
    pub fn finish(self, job: &Job) -> Result<Option<Kept>, Failure> {
        let Self { destination, layout, plan, steps, planes, sender, mut held } = self;
        let frame = match destination {
            Destination::Host(frame) => frame,
            // None of its steps holds rows back.
            Destination::Borders(borders) => return Ok(Some(Kept::Borders(borders))),
            Destination::Memory => {
                steps.finish(&mut |rows| {
                    held.extend_from_slice(rows);
                    Ok(())
                })?;
                return Ok(Some(Kept::Still(Still { pixels: held, layout, size: plan.canvas })));
            }
        };
        if let Some(planes) = planes.filter(|_| layout == Layout::Ycc420) {
            return planes.finish(&plan, frame, job).map(|()| None);
        }
        let mut sender = match sender {
            Some(sender) => sender,
            None => Sender::begin(frame, job)?,
        };
        sender.rows(&held)?;
        steps.finish(&mut |rows| sender.rows(rows))?;
        sender.end().map(|()| None)
    }
}
