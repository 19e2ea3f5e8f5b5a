//! The host's ends of the two workers' streams.
//!
//! A strip goes from the decoder's channel through the checker into the encoder's, on the calling
//! thread and out of the buffer that it was read into. The host holds one strip at a time.

use std::collections::VecDeque;
use std::io::Write;

use glovebox_broker::{Event, Permit, Resources, Session};
use glovebox_media::{Checker, Chunk, DecodeRequest, Encoding, ExpectedFile, Outputs, Piece, Report};

use crate::contracts::{Decode, Encode};
use crate::spool::{Spool, Spooled};
use crate::{Error, Glovebox, Input, Progress, Result, Usage};

pub(crate) struct Decoder<'a> {
    state: State<'a>,
    permit: &'a Permit,
    /// Whether the job is a list of pages, each of which has the timeout to itself. An animation is not.
    is_paged: bool,
}

enum State<'a> {
    /// With its first piece, until that has been passed on.
    Sending(Box<Session<'a, Decode>>, Option<Piece>),
    /// It has replied and ended, and sent no piece.
    Replied(Box<Report>, Usage),
}

impl<'a> Decoder<'a> {
    /// Starts a decoder, and waits for its first piece or its reply. The input's size has been checked.
    pub fn start(
        permit: &'a Permit,
        granted: &'a dyn Resources,
        request: &'a DecodeRequest,
        input: Input,
    ) -> Result<(Self, Checker<'a>)> {
        let mut session = permit.start_on_own_input::<Decode>(request, input)?;
        session.grant(granted);
        if !request.targets.is_empty() {
            // Raw pixels are not output: the checker caps them by size and count.
            session.allow_output(u64::MAX);
        }
        let mut checker = Checker::new(request);
        // The checker lets no data come with a first piece.
        let state = match next_piece(&mut session, &mut checker)? {
            Some((first, _)) => State::Sending(session.into(), Some(first)),
            None => {
                let finished = session.finish_checked(|report| checker.sole_report(report))?;
                State::Replied(finished.reply.into(), finished.usage)
            }
        };
        Ok((Self { state, permit, is_paged: request.pages.is_some() }, checker))
    }

    /// For a decoder that works on another's page, and so within that page's time.
    pub fn within_a_page(self) -> Self {
        Self { is_paged: false, ..self }
    }

    /// The reply of a decoder that sent nothing else.
    pub fn sole_report(&mut self) -> Option<&mut Report> {
        match &mut self.state {
            State::Sending(..) => None,
            State::Replied(report, _) => Some(report),
        }
    }

    /// Hands each checked piece to `take`, up to a well-formed end.
    pub fn relay(
        &mut self,
        checker: &mut Checker,
        progress: &mut dyn FnMut(Progress),
        mut take: impl FnMut(&mut Checker, Piece, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let State::Sending(session, first) = &mut self.state else { return checker.end() };
        let mut done = 0;
        let mut total = None;
        loop {
            let next = match first.take() {
                Some(first) => Some((first, &[][..])),
                None => next_piece(session, checker)?,
            };
            let Some((piece, data)) = next else { return checker.end() };
            if let Piece::Frame(frame) = &piece {
                total = frame.total;
            }
            take(checker, piece, data)?;
            if checker.delivered() > done {
                done = checker.delivered();
                // The encoder works a page behind the decoder, so the last of several needs this too.
                if self.is_paged && total != Some(1) {
                    self.permit.renew();
                }
                progress(Progress { done, total: total.map(|total| total.max(done)) });
            }
        }
    }

    pub fn finish(self, checker: &Checker) -> Result<(Report, Usage)> {
        match self.state {
            State::Sending(session, _) => {
                let finished = session.finish_checked(|report| checker.report(report))?;
                Ok((finished.reply, finished.usage))
            }
            State::Replied(report, usage) => Ok((*report, usage)),
        }
    }
}

/// The next checked piece and its data, or `None` once the decoder has replied.
fn next_piece<'s>(session: &'s mut Session<Decode>, checker: &mut Checker) -> Result<Option<(Piece, &'s [u8])>> {
    match session.next_event()? {
        Event::Piece(raw) => Ok(Some((checker.piece(raw.note()?, raw.data().len())?, raw.data()))),
        Event::Done => Ok(None),
        Event::Pull => Err(Error::broken_protocol("a decoder asked to be fed")),
        Event::Create(_) | Event::Append { .. } => Err(named_a_file()),
    }
}

/// How much may be sent before the encoder asks for it, which spares a small job its round trips.
/// A socket's buffer holds more.
const WINDOW: usize = 96 << 10;
/// What any message takes of that buffer, besides its data.
const MESSAGE_COST: usize = 2048;

/// An output's files end to end, and what each of them is.
type Written = (Spooled, Vec<ExpectedFile>);

pub(crate) struct Encoder<'a> {
    permit: &'a Permit,
    encodings: Vec<Vec<Encoding>>,
    /// The worker is started when the first piece arrives, so a refused file uses none.
    session: Option<Session<'a, Encode>>,
    /// One for each output.
    spools: Vec<Spool>,
    /// The cost of each answer that has been sent and not yet asked for.
    ahead: VecDeque<usize>,
}

impl<'a> Encoder<'a> {
    pub fn new(glovebox: &Glovebox, permit: &'a Permit, encodings: Vec<Vec<Encoding>>) -> Self {
        let spools = encodings.iter().map(|_| glovebox.new_spool()).collect();
        Self { permit, encodings, session: None, spools, ahead: VecDeque::new() }
    }

    pub fn feed(&mut self, due: &mut Outputs, piece: &Piece, data: &[u8]) -> Result<()> {
        let size = if matches!(piece, Piece::Words { .. } | Piece::Navigation(_) | Piece::Copyright(_)) {
            WINDOW
        } else {
            data.len()
        };
        self.make_room(due, size)?;
        self.session()?.feed(piece, data)
    }

    pub fn drain(&mut self, due: &mut Outputs) -> Result<()> {
        self.make_room(due, 0)?;
        self.session()?.drain()
    }

    pub fn finish(mut self, due: &mut Outputs) -> Result<(Vec<Written>, Usage)> {
        while self.store_until_pull(due)? {
            if self.ahead.pop_front().is_none() {
                self.session()?.drain()?;
            }
        }
        let Some(session) = self.session.filter(|_| self.ahead.is_empty()) else { return Err(ended_early()) };
        let finished = session.finish_checked(|()| due.files())?;
        let spools = self.spools.into_iter().map(Spool::finish);
        Ok((spools.zip(finished.reply).collect(), finished.usage))
    }

    fn session(&mut self) -> Result<&mut Session<'a, Encode>> {
        match &mut self.session {
            Some(session) => Ok(session),
            empty => Ok(empty.insert(self.permit.start::<Encode>(&self.encodings, Input::empty())?)),
        }
    }

    /// Returns once `size` bytes can be sent: either they fit in the window, or the encoder is
    /// waiting for them. Otherwise host and encoder could each block on writing to the other.
    fn make_room(&mut self, due: &mut Outputs, size: usize) -> Result<()> {
        let cost = size + MESSAGE_COST;
        while self.ahead.iter().sum::<usize>() + cost > WINDOW {
            if !self.store_until_pull(due)? {
                return Err(ended_early());
            }
            if self.ahead.pop_front().is_none() {
                return Ok(());
            }
        }
        self.ahead.push_back(cost);
        Ok(())
    }

    /// Stores what the encoder writes, until it wants a piece (`true`) or is done.
    fn store_until_pull(&mut self, due: &mut Outputs) -> Result<bool> {
        self.session()?;
        while let Some(session) = &mut self.session {
            let raw = match session.next_event()? {
                Event::Piece(raw) => raw,
                Event::Pull => return Ok(true),
                Event::Done => break,
                Event::Create(_) | Event::Append { .. } => return Err(named_a_file()),
            };
            let chunk: Chunk = raw.note()?;
            due.chunk(chunk, raw.data().len())?;
            // The checker has seen that the output exists.
            let spool = &mut self.spools[chunk.output as usize];
            spool.write_all(raw.data()).map_err(|why| Error::from_io("store the output", why))?;
        }
        Ok(false)
    }
}

fn named_a_file() -> Error {
    Error::broken_protocol("a converter named a file")
}

fn ended_early() -> Error {
    Error::broken_protocol("an encoder ended early")
}
