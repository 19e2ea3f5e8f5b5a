//! The files of a job: those that the decoder's frames call for, and what the encoder has written.

use glovebox_protocol::Error;

use super::ensure;
use crate::{Chunk, Frame, Target};

/// A file that the encoder must write.
#[derive(Clone, Copy, Debug)]
pub struct ExpectedFile {
    /// Its first frame.
    pub first: Frame,
    /// How many frames or pages go into it.
    pub frames: u32,
    /// How much of it has come.
    pub bytes: u64,
}

/// The files of each of a request's targets.
pub struct Outputs(pub(super) Vec<Files>);

impl Outputs {
    /// Checks that `data` bytes from the encoder continue an output's file, or begin its next.
    pub fn chunk(&mut self, chunk: Chunk, data: usize) -> Result<(), Error> {
        let files = self.0.get_mut(chunk.output as usize);
        let is_due = files.is_some_and(|files| files.add_bytes(chunk.page, data as u64));
        ensure(is_due, "bytes came for a file that is not due")
    }

    /// Counts a further input's pages as those of the documents that these outputs are.
    pub fn append(&mut self, later: &Self) {
        for (files, later) in self.0.iter_mut().zip(&later.0) {
            for (file, later) in files.expected.iter_mut().zip(&later.expected) {
                file.frames = file.frames.saturating_add(later.frames);
            }
        }
    }

    /// The files of each output, once the encoder has ended.
    pub fn files(&self) -> Result<Vec<Vec<ExpectedFile>>, Error> {
        self.0.iter().map(Files::finished).collect()
    }
}

/// Those of one output.
pub(super) struct Files {
    max_bytes: u64,
    expected: Vec<ExpectedFile>,
    /// How many of them the encoder has begun.
    begun: usize,
}

impl Files {
    pub fn new(target: &Target) -> Self {
        let max_bytes = target.encodings().find_map(|encoding| encoding.max_bytes).unwrap_or(u64::MAX);
        Self { max_bytes, expected: Vec::new(), begun: 0 }
    }

    pub fn is_animation(&self) -> bool {
        self.expected.first().is_some_and(|file| file.first.timing.is_some())
    }

    /// An animation or a document is one file for all its frames. Any other frame is a file.
    pub fn add_frame(&mut self, frame: &Frame) -> Result<(), Error> {
        match self.expected.last_mut() {
            Some(ExpectedFile { first, frames, .. }) if first.timing.is_some() => {
                let is_alike = (frame.width, frame.height, frame.format) == (first.width, first.height, first.format);
                ensure(is_alike && frame.timing.is_some(), "a frame does not belong to its animation")?;
                *frames += 1;
            }
            Some(file) if frame.format.writing().pages => file.frames += 1,
            _ => self.expected.push(ExpectedFile { first: *frame, frames: 1, bytes: 0 }),
        }
        Ok(())
    }

    /// Counts bytes of the file that starts with `page`, if that is the one in hand or the next.
    pub fn add_bytes(&mut self, page: u32, bytes: u64) -> bool {
        if self.expected.get(self.begun).is_some_and(|next| next.first.page == page) {
            self.begun += 1;
        }
        match self.begun.checked_sub(1).and_then(|last| self.expected.get_mut(last)) {
            Some(file) if file.first.page == page => {
                file.bytes += bytes;
                true
            }
            _ => false,
        }
    }

    pub fn finished(&self) -> Result<Vec<ExpectedFile>, Error> {
        let sizes = 1..=self.max_bytes;
        ensure(self.expected.iter().all(|file| sizes.contains(&file.bytes)), "a file is missing or too long")?;
        Ok(self.expected.clone())
    }
}
