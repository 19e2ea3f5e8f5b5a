//! Puts a worker's bytes together into frames, one part at a time.
//!
//! No buffer is sized by a length until that length has been checked, and a frame's bulk is not read
//! until its message has been allowed.

use crate::frame::{Lengths, PREFIX};
use crate::message::FromWorker;
use crate::{Error, codec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Framing {
    part: Part,
    /// How many bytes of that part have come.
    filled: usize,
    /// The bulk of the frame in hand, or of the last one. It is kept for its capacity.
    bulk: Vec<u8>,
}

/// The part of a frame that is being read.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Prefix([u8; PREFIX]),
    Message { bytes: Vec<u8>, bulk_len: usize },
    Bulk(FromWorker),
}

impl Framing {
    pub fn new() -> Self {
        Self { part: Part::Prefix([0; PREFIX]), filled: 0, bulk: Vec::new() }
    }

    /// Where the next bytes go. It never reaches past the part in hand.
    pub fn space(&mut self) -> &mut [u8] {
        let part: &mut [u8] = match &mut self.part {
            Part::Prefix(bytes) => bytes,
            Part::Message { bytes, .. } => bytes,
            Part::Bulk(_) => &mut self.bulk,
        };
        part.get_mut(self.filled..).unwrap_or_default()
    }

    /// Takes note of `count` more bytes in [`space`](Self::space), and returns the message once its
    /// frame is whole. `allow` sees each message and the length of its bulk before that is read.
    pub fn advance(
        &mut self,
        count: usize,
        mut allow: impl FnMut(&FromWorker, usize) -> Result<(), Error>,
    ) -> Result<Option<FromWorker>, Error> {
        self.filled = self.filled.saturating_add(count);
        // A part can be empty, so several may end at once.
        while self.space().is_empty() {
            self.filled = 0;
            match std::mem::replace(&mut self.part, Part::Prefix([0; PREFIX])) {
                Part::Prefix(bytes) => {
                    let lengths = Lengths::parse(bytes)?;
                    self.part = Part::Message { bytes: vec![0; lengths.message], bulk_len: lengths.bulk };
                }
                Part::Message { bytes, bulk_len } => {
                    let message = codec::decode(&bytes)?;
                    allow(&message, bulk_len)?;
                    self.bulk.resize(bulk_len, 0);
                    self.part = Part::Bulk(message);
                }
                Part::Bulk(message) => return Ok(Some(message)),
            }
        }
        Ok(None)
    }

    /// Whether a frame has begun and not ended.
    pub fn is_within_frame(&self) -> bool {
        self.filled > 0 || !matches!(self.part, Part::Prefix(_))
    }

    pub fn bulk(&self) -> &[u8] {
        &self.bulk
    }
}
