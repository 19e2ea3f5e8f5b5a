//! Sends one frame to the host, in strips.

use glovebox_common::grey;
use glovebox_media::{Frame, Layout, Piece};
use glovebox_protocol::Failure;
use glovebox_worker::Job;

use super::STRIP_BYTES;

pub(super) struct Sender {
    job: Job,
    layout: Layout,
    row_bytes: usize,
    /// Rows that came a few at a time, gathered until they fill a piece.
    strip: Vec<u8>,
    /// Rows without colour, gathered likewise.
    greys: Vec<u8>,
}

impl Sender {
    pub fn begin(frame: Frame, job: &Job) -> Result<Self, Failure> {
        job.announce(&Piece::Frame(frame))?;
        let (row_bytes, _) = frame.rows();
        Ok(Self { job: job.clone(), layout: frame.layout, row_bytes, strip: Vec::new(), greys: Vec::new() })
    }

    pub fn rows(&mut self, rows: &[u8]) -> Result<(), Failure> {
        let are_few = rows.len() < STRIP_BYTES / 2;
        if !are_few || self.strip.len() + rows.len() > STRIP_BYTES {
            self.flush()?;
        }
        if are_few {
            self.strip.extend_from_slice(rows);
            return Ok(());
        }
        let most = (2 * STRIP_BYTES / self.row_bytes).max(1) * self.row_bytes;
        rows.chunks(most).try_for_each(|strip| self.send(strip))
    }

    pub fn end(mut self) -> Result<(), Failure> {
        self.flush()?;
        self.send_greys()
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let mut strip = std::mem::take(&mut self.strip);
        if !strip.is_empty() {
            self.send(&strip)?;
            strip.clear();
        }
        self.strip = strip;
        Ok(())
    }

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
