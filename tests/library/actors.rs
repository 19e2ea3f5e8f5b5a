//! A decoder whose input is the script of what it sends, and an encoder that copies rows.

use std::time::{Duration, Instant};

use glovebox::{Facts, Format, Glovebox, Upload};
use glovebox_media::{Chunk, DECODE, DecodeRequest, ENCODE, Encoding, Frame, Layout, Piece, Report, Timing, Word};
use glovebox_protocol::Failure;
use glovebox_protocol::codec::{self, Codec};
use glovebox_worker::{Job, Pledge, Task};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    /// A piece, and how many bytes follow it. Each byte is the number of the page.
    Send(Piece, usize),
    Spin(Duration),
    Pull,
    Fail,
    /// Fails with the address of its own code, which tells one fork server from another.
    TellLayout,
    Reply(Box<Report>),
}

pub const FOREVER: Step = Step::Spin(Duration::from_secs(3600));

pub fn script(steps: &[Step]) -> Upload {
    codec::encode(steps).unwrap().into()
}

pub fn glovebox() -> Glovebox {
    Glovebox::new().unwrap()
}

pub fn report() -> Report {
    let mut facts = Facts::new(Format::Pdf, 4, 2);
    facts.pages = 12;
    Report { facts, warnings: Vec::new(), removed: Vec::new(), placeholders: None }
}

/// No output has this format. The decoder puts in its place the first that the output may have.
const AS_ASKED: Format = Format::Svg;

/// Four by two grey pixels.
pub fn frame(output: u32, page: u32) -> Frame {
    Frame {
        output,
        format: AS_ASKED,
        page,
        total: None,
        width: 4,
        height: 2,
        layout: Layout::Grey,
        timing: None,
        points: [4.0, 2.0],
        dpi: None,
    }
}

pub fn animated(page: u32) -> Frame {
    Frame { timing: Some(Timing { delay_ms: 10, plays: 0 }), ..frame(0, page) }
}

pub fn begin(frame: Frame) -> Step {
    Step::Send(Piece::Frame(frame), 0)
}

pub fn rows(bytes: usize) -> Step {
    Step::Send(Piece::Rows, bytes)
}

/// Each frame with all its rows.
pub fn whole(frames: &[Frame]) -> Vec<Step> {
    let steps = |frame: &Frame| [begin(*frame), rows((frame.width * frame.height) as usize * frame.layout.bytes())];
    frames.iter().flat_map(steps).collect()
}

pub fn word(text: &str, line: u32) -> Word {
    let mut word = Word::default();
    (word.text, word.line) = (text.to_owned(), line);
    word
}

pub fn words(page: u32, words: Vec<Word>) -> Step {
    Step::Send(Piece::Words { page, points: [4.0, 2.0], words }, 0)
}

pub struct Decoder;

impl Task for Decoder {
    type Request = DecodeRequest;
    type Reply = Report;
    const PLEDGE: Pledge = Pledge::CLOCK;
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        DECODE
    }

    fn run(request: DecodeRequest, job: &Job) -> Result<Report, Failure> {
        // A script is for one decoder, so when the host counts pages to share out, there is only one.
        if request.targets.is_empty() && !request.words && request.pages.is_some() {
            return Ok(Report { facts: Facts::new(Format::Pdf, 4, 2), ..report() });
        }
        let mut page = 0;
        for step in codec::decode::<Vec<Step>>(&job.input().into_vec()?)? {
            match step {
                Step::Send(mut piece, bytes) => {
                    if let Piece::Frame(frame) = &mut piece {
                        page = frame.page as u8;
                        if let Some(target) =
                            request.targets.get(frame.output as usize).filter(|_| frame.format == AS_ASKED)
                        {
                            frame.format = target.choices[0].encoding.format;
                        }
                    }
                    job.emit(&piece, &vec![page; bytes])?;
                }
                Step::Spin(time) => {
                    let start = Instant::now();
                    while start.elapsed() < time {}
                }
                Step::Pull => drop(job.pull::<Piece>(&mut Vec::new())),
                Step::Fail => return Err(Failure::corrupt("as scripted")),
                Step::TellLayout => return Err(layout()),
                Step::Reply(report) => return Ok(*report),
            }
        }
        Ok(report())
    }
}

/// Qualities that make the encoder misbehave.
pub const WRONG_OUTPUT: u8 = 1;
pub const WRONG_PAGE: u8 = 2;
pub const SILENT: u8 = 3;
pub const QUITS: u8 = 4;
pub const PANICS_LAST: u8 = 5;
pub const TELLS_LAYOUT: u8 = 7;

fn layout() -> Failure {
    Failure::corrupt(format_args!("{:p}", layout as fn() -> Failure))
}
/// It writes out the words and links that reach it.
pub const TELLS: u8 = 6;

/// Its "files" are the rows that it was fed.
pub struct Encoder;

impl Task for Encoder {
    type Request = Vec<Vec<Encoding>>;
    type Reply = ();
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        ENCODE
    }

    fn run(encodings: Vec<Vec<Encoding>>, job: &Job) -> Result<(), Failure> {
        let (mut data, mut file, fault) = (Vec::new(), Chunk { output: 0, page: 0 }, encodings[0][0].quality);
        while let Some(piece) = job.pull(&mut data) {
            match (piece, fault) {
                (_, QUITS) => break,
                (Piece::Frame(frame), _) => {
                    let continues = file.page > 0 && (frame.timing.is_some() || frame.format == Format::Pdf);
                    file = if continues { file } else { Chunk { output: frame.output, page: frame.page } };
                }
                (piece @ (Piece::Words { .. } | Piece::Navigation(_)), TELLS) => {
                    job.emit(&file, format!("{piece:?}").as_bytes())?;
                }
                (Piece::Words { .. } | Piece::Navigation(_), _) | (_, SILENT) => {}
                (_, WRONG_OUTPUT) => job.emit(&Chunk { output: 7, ..file }, &data)?,
                (_, WRONG_PAGE) => job.emit(&Chunk { page: 7, ..file }, &data)?,
                _ => job.emit(&file, &data)?,
            }
        }
        assert_ne!(fault, PANICS_LAST);
        if fault == TELLS_LAYOUT { Err(layout()) } else { Ok(()) }
    }
}
