//! The host's ends of the two workers' streams.
//!
//! A strip goes from the decoder's channel through the checker into the encoder's, on the calling
//! thread and out of the buffer that it was read into. The host holds one strip at a time.

use std::collections::VecDeque;
use std::io::Write;

use glovebox_broker::{Event, Permit, Session};
use glovebox_protocol::media::{Checker, Chunk, ENCODE, Encoding, Piece, Report};

use crate::options::PAGE_TIME;
use crate::spool::Spool;
use crate::{Error, Input, Progress, Result, Usage};

pub(crate) struct Decoder<'a> {
    session: Session<'a>,
    permit: &'a Permit,
    progress: &'a mut dyn FnMut(Progress),
}

impl<'a> Decoder<'a> {
    pub fn new(session: Session<'a>, permit: &'a Permit, progress: &'a mut dyn FnMut(Progress)) -> Self {
        Self { session, permit, progress }
    }

    /// Hands each checked piece to `take`, up to a well-formed end.
    pub fn relay(
        &mut self,
        checker: &mut Checker,
        take: impl FnMut(&mut Checker, Piece, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.follow(checker, take).map_err(|error| self.session.reject(error))
    }

    fn follow(
        &mut self,
        checker: &mut Checker,
        mut take: impl FnMut(&mut Checker, Piece, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut done, mut total) = (0, None);
        loop {
            let raw = match self.session.next_event()? {
                Event::Piece(raw) => raw,
                Event::Done => return checker.end(),
                Event::Pull => return Err(Error::broken_protocol("a decoder asked to be fed")),
            };
            let piece = checker.piece(raw.note()?, raw.data().len())?;
            if let Piece::Frame(frame) = &piece {
                total = frame.total;
            }
            take(checker, piece, raw.data())?;
            if checker.delivered() > done {
                done = checker.delivered();
                if done > 1 {
                    // The budget caps this at the pages that were asked for.
                    self.permit.extend(PAGE_TIME);
                }
                (self.progress)(Progress { done, total: total.map(|total| total.max(done)) });
            }
        }
    }

    pub fn finish(self, checker: &Checker) -> Result<(Report, Usage)> {
        let finished = self.session.finish()?;
        let report = checker.report(finished.reply)?;
        tracing::Span::current().record("format", report.facts.format.name());
        Ok((report, finished.usage))
    }
}

/// How much may be sent before the encoder asks for it, which spares a small job its round trips.
/// A socket's buffer holds more.
const WINDOW: usize = 96 << 10;
/// What any message takes of that buffer, besides its data.
const MESSAGE_COST: usize = 2048;

pub(crate) struct Encoder<'a> {
    session: Session<'a>,
    /// For each output, its files end to end.
    spools: Vec<Spool>,
    /// The cost of each answer that has been sent and not yet asked for.
    ahead: VecDeque<usize>,
}

impl<'a> Encoder<'a> {
    pub fn start(permit: &'a Permit, encodings: &[Encoding]) -> Result<Self> {
        let session = permit.start(ENCODE, encodings, Input::empty())?;
        Ok(Self { session, spools: encodings.iter().map(|_| Spool::default()).collect(), ahead: VecDeque::new() })
    }

    pub fn feed(&mut self, checker: &mut Checker, piece: &Piece, data: &[u8]) -> Result<()> {
        let size = if matches!(piece, Piece::Words { .. } | Piece::Navigation(_)) { WINDOW } else { data.len() };
        self.make_room(checker, size)?;
        self.session.feed(piece, data)
    }

    pub fn drain(&mut self, checker: &mut Checker) -> Result<()> {
        self.make_room(checker, 0)?;
        self.session.drain()
    }

    pub fn finish(mut self, checker: &mut Checker) -> Result<(Vec<Spool>, Usage)> {
        while self.store_until_pull(checker)? {
            if self.ahead.pop_front().is_none() {
                self.session.drain()?;
            }
        }
        if !self.ahead.is_empty() {
            return Err(self.ended_early());
        }
        Ok((self.spools, self.session.finish::<()>()?.usage))
    }

    /// Returns once `size` bytes can be sent: either they fit in the window, or the encoder is
    /// waiting for them. Otherwise host and encoder could each block on writing to the other.
    fn make_room(&mut self, checker: &mut Checker, size: usize) -> Result<()> {
        let cost = size + MESSAGE_COST;
        while self.ahead.iter().sum::<usize>() + cost > WINDOW {
            if !self.store_until_pull(checker)? {
                return Err(self.ended_early());
            }
            if self.ahead.pop_front().is_none() {
                return Ok(());
            }
        }
        self.ahead.push_back(cost);
        Ok(())
    }

    fn ended_early(&self) -> Error {
        self.session.reject(Error::broken_protocol("an encoder ended early"))
    }

    /// Stores what the encoder writes, until it wants a piece (`true`) or is done.
    fn store_until_pull(&mut self, checker: &mut Checker) -> Result<bool> {
        loop {
            let raw = match self.session.next_event()? {
                Event::Piece(raw) => raw,
                Event::Pull => return Ok(true),
                Event::Done => return Ok(false),
            };
            let checked = raw.note().and_then(|chunk: Chunk| checker.chunk(chunk, raw.data().len()).map(|()| chunk));
            let chunk = match checked {
                Ok(chunk) => chunk,
                Err(error) => return Err(self.session.reject(error)),
            };
            // The checker has seen that the output exists.
            let spool = &mut self.spools[chunk.output as usize];
            spool.write_all(raw.data()).map_err(|why| Error::io("store the output", why))?;
        }
    }
}
