//! Keeps a file of any format under a size, by finding the highest quality at which it fits.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use glovebox_media::{Encoding, Format, Frame, Navigation, Word};
use glovebox_protocol::Failure;

use super::{Encoder, NewEncoder, Rows, Sink};

/// Records what the real encoder will be given, perhaps several times.
pub(super) struct Capped {
    new: NewEncoder,
    encoding: Encoding,
    max_bytes: u64,
    steps: Vec<Step>,
}

enum Step {
    Frame(Frame, Vec<u8>),
    /// A further page of a PDF, deflated, since all its pages wait in memory.
    PackedFrame(Frame, Vec<u8>),
    Words(Vec<Word>),
    Navigation(Navigation),
    Copyright(String),
    NextInput,
}

impl Capped {
    pub fn new(new: NewEncoder, encoding: Encoding, max_bytes: u64) -> Self {
        Self { new, encoding, max_bytes, steps: Vec::new() }
    }

    fn encode(&self, encoding: &Encoding) -> Result<Vec<u8>, Failure> {
        let (mut encoder, mut out) = ((self.new)(encoding), Sink::in_memory());
        for step in &self.steps {
            match step {
                Step::Frame(frame, pixels) => encoder.frame(frame, &mut Rows::from_memory(pixels), &mut out)?,
                Step::PackedFrame(frame, packed) => {
                    let mut pixels = Vec::with_capacity(frame.rows().0 * frame.rows().1);
                    DeflateDecoder::new(&packed[..]).read_to_end(&mut pixels)?;
                    encoder.frame(frame, &mut Rows::from_memory(&pixels), &mut out)?;
                }
                Step::Words(words) => encoder.words(words, &mut out)?,
                Step::Navigation(navigation) => encoder.navigation(navigation, &mut out)?,
                Step::Copyright(notice) => encoder.copyright(notice),
                Step::NextInput => encoder.next_input(&mut out)?,
            }
        }
        encoder.finish(&mut out)?;
        Ok(out.into_bytes())
    }

    /// Tries the quality that was asked for, then bisects those below it. A PNG first tries all its colours.
    fn search(&self) -> Result<Vec<u8>, Failure> {
        let Encoding { format, quality, lossless, palette, .. } = self.encoding;
        if format.writing().palette && !palette && !lossless {
            let exact = self.encode(&self.encoding)?;
            if exact.len() as u64 <= self.max_bytes {
                return Ok(exact);
            }
        }
        let lowest = if lossless { quality } else { 1 };
        let (mut untried, mut next) = (lowest..quality + 1, quality);
        let (mut best, mut smallest) = (None, usize::MAX);
        while !untried.is_empty() {
            let file = self.encode(&Encoding { quality: next, palette: true, ..self.encoding })?;
            smallest = smallest.min(file.len());
            if file.len() as u64 <= self.max_bytes {
                (best, untried.start) = (Some(file), next + 1);
            } else {
                untried.end = next;
            }
            next = untried.start.midpoint(untried.end);
        }
        best.ok_or_else(|| {
            Failure::limit(format_args!(
                "the smallest {format} of this size takes {smallest} bytes, over the {} of `max_bytes`: \
                 raise that or ask for fewer pixels",
                self.max_bytes
            ))
        })
    }
}

impl Encoder for Capped {
    fn copyright(&mut self, notice: &str) {
        self.steps.push(Step::Copyright(notice.to_owned()));
    }

    fn next_input(&mut self, _: &mut Sink) -> Result<(), Failure> {
        self.steps.push(Step::NextInput);
        Ok(())
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, _: &mut Sink) -> Result<(), Failure> {
        if self.encoding.format != Format::Pdf || self.steps.is_empty() {
            self.steps.push(Step::Frame(*frame, rows.collect()?));
            return Ok(());
        }
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        while let Some(strip) = rows.next_strip()? {
            packer.write_all(strip)?;
        }
        self.steps.push(Step::PackedFrame(*frame, packer.finish()?));
        Ok(())
    }

    fn words(&mut self, words: &[Word], _: &mut Sink) -> Result<(), Failure> {
        self.steps.push(Step::Words(words.to_vec()));
        Ok(())
    }

    fn navigation(&mut self, navigation: &Navigation, _: &mut Sink) -> Result<(), Failure> {
        self.steps.push(Step::Navigation(navigation.clone()));
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Sink) -> Result<(), Failure> {
        Ok(out.write_all(&self.search()?)?)
    }
}
