//! The words of a page that has none. A second decoder draws the page, Tesseract gets its checked pixels
//! and never the upload, and a worker reads what Tesseract writes.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use glovebox_broker::{Event, Resources};
use glovebox_media::{Choice, DecodeRequest, Encoding, Layout, PageRange, Piece, Target, name_pages};
use glovebox_run::Profile;

use super::exchange::{self, Made};
use super::{Stage, piped};
use crate::contracts::ReadOcr;
use crate::relay::Decoder;
use crate::setting::usage;
use crate::{Error, Format, Helper, Input, Result, Spooled, Usage, Warning, WarningKind, Word};

const HELPER: Helper = Helper::Tesseract;

/// The resolution that Tesseract's models were made for.
const DPI: f64 = 300.0;
/// More only takes longer: it is A4 at 350 dpi.
const MAX_PIXELS: u64 = 12_000_000;
/// Tesseract's own limit is 32,767.
const MAX_SIDE: f64 = 32_000.0;

/// Recognises the pages of one job.
pub(crate) struct Ocr<'a> {
    stage: Stage<'a>,
    fonts: &'a dyn Resources,
    /// Those of the job's own decoder.
    request: &'a DecodeRequest,
    input: Input,
    languages: &'a str,
    /// Of all that has run, once something has.
    pub usage: Option<Usage>,
    without_text: Vec<u32>,
}

impl<'a> Ocr<'a> {
    pub fn new(
        stage: Stage<'a>,
        fonts: &'a dyn Resources,
        request: &'a DecodeRequest,
        input: Input,
        languages: &'a str,
    ) -> Self {
        Self { stage, fonts, request, input, languages, usage: None, without_text: Vec::new() }
    }

    /// The words on a page of this size in points. They are a worker's, and not yet checked.
    pub fn words(&mut self, page: u32, points: [f32; 2]) -> Result<Vec<Word>> {
        let picture = self.draw(page, points)?;
        // Segmentation 1 also finds out which way up the page is.
        let arguments = ["stdin", "stdout", "-l", self.languages, "--psm", "1", "-c", "tessedit_create_hocr=1"];
        let made = run(self.stage, &arguments, |stdin| io::copy(&mut picture.reader(), stdin).map(drop))?;
        self.count(made.usage);

        let mut session = self.stage.permit.start_on_own_input::<ReadOcr>(&points, made.input()?)?;
        if !matches!(session.next_event()?, Event::Done) {
            return Err(Error::broken_protocol("the reader of hOCR sent a piece"));
        }
        let read = session.finish()?;
        self.count(read.usage);
        self.without_text.extend(read.reply.is_empty().then_some(page));
        Ok(read.reply)
    }

    pub fn warning(&self) -> Option<Warning> {
        let pages = Some(&self.without_text).filter(|pages| !pages.is_empty())?;
        Some(Warning::new(WarningKind::NoText, &format!("no text on {}", name_pages(pages))))
    }

    fn count(&mut self, usage: Usage) {
        self.usage = Some(self.usage.map_or(usage, |so_far| so_far.and(usage)));
    }

    /// The whole upright page on white, as a PGM file.
    fn draw(&mut self, page: u32, points: [f32; 2]) -> Result<Spooled> {
        let [width, height] = size(points, MAX_PIXELS.min(self.request.opening.max_pixels)).map(Some);
        // No encoder runs. This only asks for opaque pixels that are not in planes.
        let encoding = Encoding { format: Format::Jpeg, quality: 100, ..Encoding::default() };
        let target = Target {
            width,
            height,
            enlarge: true,
            choices: vec![Choice { encoding, weight: 1.0 }],
            ..Target::default()
        };
        let request = DecodeRequest {
            pages: Some(vec![PageRange { first: page, last: Some(page) }]),
            dpi: None,
            targets: vec![target],
            words: false,
            ocr: false,
            documents: false,
            keep_copyright: false,
            placeholders: false,
            ..self.request.clone()
        };
        let (decoder, mut checker) = Decoder::start(self.stage.permit, self.fonts, &request, self.input.clone())?;
        let mut decoder = decoder.within_a_page();
        let mut picture = self.stage.broker.new_spool();
        let mut layout = Layout::Grey;
        decoder.relay(&mut checker, &mut drop, |_, piece, data| {
            let written = match piece {
                Piece::Frame(frame) => {
                    layout = frame.layout;
                    write!(picture, "P5\n{} {}\n255\n", frame.width, frame.height)
                }
                Piece::Rows if layout == Layout::Rgb => {
                    picture.write_all(&Vec::from_iter(data.as_chunks().0.iter().map(grey)))
                }
                _ => picture.write_all(data),
            };
            written.map_err(|why| Error::from_io("store a page", why))
        })?;
        self.count(decoder.finish(&checker)?.1);
        Ok(picture.finish())
    }
}

/// The box that a page is drawn in.
fn size(points: [f32; 2], max_pixels: u64) -> [u32; 2] {
    let [width, height] = points.map(f64::from);
    let scale = (DPI / 72.0).min((max_pixels as f64 / (width * height)).sqrt()).min(MAX_SIDE / width.max(height));
    [width, height].map(|side| ((side * scale) as u32).max(1))
}

/// With the weights of ITU-R BT.601, in 256ths.
fn grey(&[red, green, blue]: &[u8; 3]) -> u8 {
    ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
}

fn run(
    stage: Stage,
    arguments: &[&str],
    feed: impl FnOnce(&mut io::PipeWriter) -> io::Result<()> + Send,
) -> Result<Made> {
    let budget = stage.budget.max_output(stage.budget.max_memory);
    let mut command = piped(super::program(HELPER)?, &Profile::named("tesseract")?, budget);
    // Its threads spin while they wait, and other jobs have use for the cores.
    command.args(arguments).env("OMP_THREAD_LIMIT", "1");
    exchange::complete(stage, HELPER, exchange::start(stage, &command)?, feed)
}

/// The languages that Tesseract last said it has. Given several, it would go on without one that it lacks.
#[derive(Default)]
pub(super) struct Languages(Mutex<Vec<String>>);

impl Languages {
    pub fn check(&self, stage: Stage, wanted: &str) -> Result<()> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let missing = |known: &[String]| wanted.split('+').find(|language| known.iter().all(|other| other != language));
        if missing(&known()).is_none() {
            return Ok(());
        }
        // This run sees no file, so it can be believed.
        let listed = run(stage, &["--list-langs"], |_| Ok(()))?.output.to_vec()?;
        let mut known = known();
        *known = String::from_utf8_lossy(&listed).lines().skip(1).map(str::to_owned).collect();
        missing(&known).map_or(Ok(()), |language| {
            let package = language.replace('_', "-");
            Err(usage(format_args!("`ocr` names {language}, which Tesseract lacks: install tesseract-ocr-{package}")))
        })
    }
}
