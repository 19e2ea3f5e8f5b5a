//! The last steps of one output: turn, pad and send to the host.

use glovebox_protocol::Failure;
use glovebox_protocol::media::{Frame, Layout, Piece};
use glovebox_worker::Job;

use super::geometry::Plan;
use super::paint::Painter;
use crate::grey;

/// About how many bytes go in one piece: few messages, yet each stays in the cache.
pub(super) const STRIP_BYTES: usize = 128 << 10;

/// Takes resized rows. Frames cannot be interleaved, and a turn needs the last row first, so all but
/// an unturned first output wait in memory at their final size.
pub(super) struct Outlet {
    plan: Plan,
    painter: Painter,
    live: Option<Sender>,
    held: Vec<u8>,
}

impl Outlet {
    pub fn new(plan: Plan, painter: Painter) -> Self {
        Self { plan, painter, live: None, held: Vec::new() }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn painter(&self) -> &Painter {
        &self.painter
    }

    /// Sends rows as they come, if that can be done.
    pub fn go_live(&mut self, frame: Frame, job: &Job) -> Result<(), Failure> {
        if self.plan.turn.is_none() {
            self.live = Some(Sender::begin(frame, &self.plan, self.painter.padding(), job)?);
        }
        Ok(())
    }

    pub fn push(&mut self, rows: &[u8]) -> Result<(), Failure> {
        let [width, height] = self.plan.resized.map(|side| side as usize);
        let total = width * height * self.painter.layout().bytes();
        let rows = self.painter.paint(rows);
        if let Some(sender) = &mut self.live {
            return sender.rows(rows);
        }
        self.held.reserve_exact(total - self.held.len());
        self.held.extend_from_slice(rows);
        Ok(())
    }

    /// Sends what is left of the frame.
    pub fn finish(mut self, frame: Frame, job: &Job) -> Result<(), Failure> {
        if let Some(sender) = self.live {
            return sender.end();
        }
        let mut sender = Sender::begin(frame, &self.plan, self.painter.padding(), job)?;
        if self.plan.turn.is_none() {
            sender.rows(&std::mem::take(&mut self.held))?;
        }
        let strip_rows = STRIP_BYTES.div_ceil(sender.picture_bytes);
        let (mut strip, height) = (Vec::new(), self.held.len() / sender.picture_bytes);
        for top in (0..height).step_by(strip_rows) {
            strip.resize(strip_rows.min(height - top) * sender.picture_bytes, 0);
            self.plan.turn.rows(&self.held, self.plan.resized, frame.layout.bytes(), top, &mut strip);
            sender.rows(&strip)?;
        }
        sender.end()
    }

    /// The turned pixels, for use within the worker.
    pub fn into_pixels(self) -> Vec<u8> {
        let mut pixels = vec![0; self.held.len()];
        self.plan.turn.rows(&self.held, self.plan.resized, self.painter.layout().bytes(), 0, &mut pixels);
        pixels
    }
}

/// Places upright rows on the canvas and sends it in strips.
struct Sender {
    host: Host,
    /// A row of the canvas with nothing on it.
    blank: Vec<u8>,
    /// Where in such a row the picture goes.
    left: usize,
    picture_bytes: usize,
    rows_below: u32,
    strip: Vec<u8>,
}

impl Sender {
    fn begin(frame: Frame, plan: &Plan, padding: &[u8], job: &Job) -> Result<Self, Failure> {
        job.announce(&Piece::Frame(frame))?;
        let [width, height] = plan.turn.axes(plan.resized);
        let mut sender = Self {
            host: Host { job: job.clone(), layout: frame.layout, greys: Vec::new() },
            blank: padding.repeat(frame.width as usize),
            left: plan.offset[0] as usize * padding.len(),
            picture_bytes: width as usize * padding.len(),
            rows_below: frame.height - plan.offset[1] - height,
            strip: Vec::new(),
        };
        (0..plan.offset[1]).try_for_each(|_| sender.row(&[]))?;
        Ok(sender)
    }

    fn rows(&mut self, rows: &[u8]) -> Result<(), Failure> {
        if self.picture_bytes < self.blank.len() || rows.len() < STRIP_BYTES / 2 {
            return rows.chunks(self.picture_bytes).try_for_each(|row| self.row(row));
        }
        self.flush()?;
        let most = (2 * STRIP_BYTES / self.picture_bytes).max(1) * self.picture_bytes;
        rows.chunks(most).try_for_each(|strip| self.host.send(strip))
    }

    fn row(&mut self, picture: &[u8]) -> Result<(), Failure> {
        if self.strip.len() + self.blank.len() > STRIP_BYTES {
            self.flush()?;
        }
        for part in [&self.blank[..self.left], picture, &self.blank[self.left + picture.len()..]] {
            self.strip.extend_from_slice(part);
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Failure> {
        if !self.strip.is_empty() {
            self.host.send(&self.strip)?;
            self.strip.clear();
        }
        Ok(())
    }

    fn end(mut self) -> Result<(), Failure> {
        (0..self.rows_below).try_for_each(|_| self.row(&[]))?;
        self.flush()?;
        self.host.send_greys()
    }
}

/// Where the strips of a frame go.
struct Host {
    job: Job,
    layout: Layout,
    /// Rows without colour, gathered until they fill a piece.
    greys: Vec<u8>,
}

impl Host {
    fn send(&mut self, strip: &[u8]) -> Result<(), Failure> {
        if self.layout == Layout::Rgb && grey::narrow(strip, &mut self.greys) {
            return if self.greys.len() < STRIP_BYTES { Ok(()) } else { self.send_greys() };
        }
        self.send_greys()?;
        self.job.emit(&Piece::Rows, strip)
    }

    fn send_greys(&mut self) -> Result<(), Failure> {
        if !self.greys.is_empty() {
            self.job.emit(&Piece::GreyRows, &self.greys)?;
            self.greys.clear();
        }
        Ok(())
    }
}
