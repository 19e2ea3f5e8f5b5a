//! The second stage: the task that writes files from checked pixels. It never sees the upload.

#[cfg(feature = "avif")]
mod avif;
mod canvas;
mod capped;
mod gif;
mod jpeg;
mod notice;
mod palette;
mod pdf;
mod png;
mod stream;
mod webp;

use glovebox_media::{Chunk, ENCODE, Encoding, Format, Frame, Navigation, Piece, Word};
use glovebox_protocol::Failure;
use glovebox_protocol::codec::Codec;
use glovebox_worker::{Job, Pledge, Task};

use self::capped::Capped;
pub(crate) use self::stream::{Rows, Sink};

/// Writes one file.
pub(crate) trait Encoder {
    /// Takes the notice of the input whose pictures come next.
    fn copyright(&mut self, notice: &str);

    /// Adds a picture. Only a PDF or an animation gets more than one.
    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure>;

    /// Adds the words of the picture before.
    fn words(&mut self, _words: &[Word], _out: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }

    /// Adds links or bookmarks.
    fn navigation(&mut self, _navigation: &Navigation, _out: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }

    /// Says that the pages which follow are another input's.
    fn next_input(&mut self, _out: &mut Sink) -> Result<(), Failure> {
        Ok(())
    }

    /// Writes the rest of the file.
    fn finish(self: Box<Self>, out: &mut Sink) -> Result<(), Failure>;
}

type NewEncoder = fn(&Encoding) -> Box<dyn Encoder>;

/// The table of output formats.
fn maker(format: Format) -> Result<NewEncoder, Failure> {
    match format {
        Format::Jpeg => Ok(jpeg::new),
        Format::Png => Ok(png::new),

        Format::Gif => Ok(gif::new),
        Format::Webp => Ok(webp::new),

        #[cfg(feature = "avif")]
        Format::Avif => Ok(avif::new),
        Format::Pdf => Ok(pdf::new),
        _ => Err(Failure::usage(format_args!("cannot write {format}: this build lacks the cargo feature `{format}`"))),
    }
}

/// The task, for a worker program to register.
pub struct Encode;

impl Task for Encode {
    type Request = Vec<Vec<Encoding>>;
    type Reply = ();
    // moxcms reads the clock to date a profile.
    const PLEDGE: Pledge = Pledge::CLOCK;
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        ENCODE
    }

    fn warm_up() {
        let _detects_the_cpu = fearless_simd::Level::new();
        glovebox_common::libjpeg::warm_up();
        png::warm_up();
        #[cfg(feature = "avif")]
        avif::warm_up();
    }

    fn run(encodings: Vec<Vec<Encoding>>, job: &Job) -> Result<(), Failure> {
        let mut files: Vec<Option<File>> = encodings.iter().map(|_| None).collect();
        let mut strip = Vec::new();
        let mut copyright = None;
        while let Some(piece) = job.pull(&mut strip) {
            match piece {
                Piece::Frame(frame) => {
                    let slot = &mut files[frame.output as usize];
                    let mut file = match slot.take() {
                        Some(file) => file,
                        None => File::begin(&encodings[frame.output as usize], &frame, copyright.as_deref(), job)?,
                    };
                    let mut rows = Rows::from_host(job, &frame, &mut strip);
                    file.encoder.frame(&frame, &mut rows, &mut file.out)?;
                    while rows.next_strip()?.is_some() {}
                    if frame.format.writing().pages || frame.timing.is_some() {
                        *slot = Some(file);
                    } else {
                        file.finish()?;
                    }
                }
                Piece::Words { words, .. } => {
                    files.iter_mut().flatten().try_for_each(|file| file.encoder.words(&words, &mut file.out))?;
                }
                Piece::Navigation(navigation) => {
                    for file in files.iter_mut().flatten() {
                        file.encoder.navigation(&navigation, &mut file.out)?;
                    }
                }
                Piece::Copyright(notice) if notice.trim().is_empty() => {}
                Piece::Copyright(notice) => {
                    files.iter_mut().flatten().for_each(|file| file.encoder.copyright(&notice));
                    copyright = Some(notice);
                }
                Piece::NextInput => {
                    files.iter_mut().flatten().try_for_each(|file| file.encoder.next_input(&mut file.out))?;
                }
                Piece::Rows | Piece::GreyRows => return Err(Failure::corrupt("rows came before their frame")),
                Piece::Passage { .. } => return Err(Failure::corrupt("text came with no place on a page")),
            }
        }
        files.into_iter().flatten().try_for_each(File::finish)
    }
}

/// A file that is being written.
struct File {
    encoder: Box<dyn Encoder>,
    out: Sink,
}

impl File {
    fn begin(choices: &[Encoding], first: &Frame, copyright: Option<&str>, job: &Job) -> Result<Self, Failure> {
        let encoding = choices.iter().find(|encoding| encoding.format == first.format);
        let encoding = encoding.expect("the host passes on only a format that it asked for");
        let new = maker(encoding.format)?;
        let mut encoder = match encoding.max_bytes {
            Some(max_bytes) => Box::new(Capped::new(new, *encoding, max_bytes)),
            None => new(encoding),
        };
        copyright.into_iter().for_each(|notice| encoder.copyright(notice));
        Ok(Self { encoder, out: Sink::to_host(job, Chunk { output: first.output, page: first.page }) })
    }

    fn finish(mut self) -> Result<(), Failure> {
        self.encoder.finish(&mut self.out)?;
        self.out.send()
    }
}
