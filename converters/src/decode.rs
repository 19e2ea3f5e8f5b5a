//! The first stage: the task that reads an upload and streams its pixels, words and facts.

use glovebox_common::Context;
use glovebox_media::{DECODE, DecodeRequest, Facts, Format, Helper, PageRange, Piece, Report};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::codec::Codec;
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::{Job, Pledge, Task};

use crate::{sniff, video};

pub(crate) struct Decode;

impl Task for Decode {
    type Request = DecodeRequest;
    type Reply = Report;
    // moxcms reads the clock to date a profile.
    const PLEDGE: Pledge = Pledge::CLOCK;
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        DECODE
    }

    fn warm_up() {
        let _detects_the_cpu = fearless_simd::Level::new();
        glovebox_common::libjpeg::warm_up();
    }

    fn run(request: DecodeRequest, job: &Job) -> Result<Report, Failure> {
        let cx = Context::new(job.clone(), request.opening.clone())?;
        let mut decoder = match request.made_by {
            Some(_) => open(&cx, request.made_by)?,
            None => match sniff::find(&cx)? {
                format if format.is_office() => return read_office(format, &request, &cx),
                format if format.is_video() => return read_video(format, &request, &cx),
                format => sniff::open(format, &cx)?,
            },
        };
        if request.targets.is_empty() && !request.words && !request.placeholders {
            let facts = if request.pages.is_some() { decoder.facts() } else { decoder.inspect()? };
            return Ok(bare_report(facts, &cx));
        }
        let mut facts = decoder.facts();
        if request.targets.is_empty() && request.words && !request.ocr && facts.format != Format::Pdf {
            let why =
                format_args!("only a document has text; this is a {} image, whose words take `ocr`", facts.format);
            return Err(Failure::unsupported(why).seeming(facts.format.name()));
        }
        if !matches!(facts.format, Format::Pdf | Format::Svg) {
            cx.check_size(facts.width, facts.height)?;
        }
        if request.keep_copyright && facts.format != Format::Pdf {
            facts.copyright = decoder.inspect()?.copyright;
            facts.copyright.iter().try_for_each(|notice| job.announce(&Piece::Copyright(notice.clone())))?;
        }
        let pipeline = Pipeline::new(cx.clone(), request, facts.clone(), open);
        let counts_frames = facts.frames > 1 && !pipeline.request().whole_pages;
        let (unit, count) = if counts_frames { ("frame", facts.frames) } else { ("page", facts.pages) };
        let pages = select(pipeline.request(), unit, count, pipeline.animates())?;
        let placeholders = pipeline.run(decoder, &pages)?;
        Ok(Report { facts, warnings: cx.warnings(), removed: cx.removed(), placeholders })
    }
}

fn open(cx: &Context, made_by: Option<Helper>) -> Result<Box<dyn Decoder>, Failure> {
    match made_by {
        Some(Helper::Ffmpeg) => video::poster::open(cx),
        Some(_) => sniff::open(Format::Pdf, cx),
        None => match sniff::find(cx)? {
            format if format.helper().is_some() => Err(Failure::unsupported(format_args!("{format} is no picture"))),
            format => sniff::open(format, cx),
        },
    }
}

fn bare_report(facts: Facts, cx: &Context) -> Report {
    Report { facts, warnings: cx.warnings(), removed: Vec::new(), placeholders: None }
}

/// Sends the text, if that alone is asked for. Pages are LibreOffice's to make, but only of a file that has got
/// through here: not of a bomb, or of one that is encrypted.
fn read_office(format: Format, request: &DecodeRequest, cx: &Context) -> Result<Report, Failure> {
    let document = glovebox_office::read(format, cx)?;
    if request.words && request.targets.is_empty() {
        let takes_all = matches!(request.pages.as_deref(), Some([PageRange { first: 1, last: None }]));
        let (unit, count) = match document.parts() {
            Some(parts) => parts,
            None if takes_all => ("page", 1),
            None => return Err(Failure::usage(format_args!("the text of {format} is not divided by `pages`"))),
        };
        document.send(&select(request, unit, count, false)?, cx)?;
    }
    Ok(bare_report(document.facts(), cx))
}

fn read_video(format: Format, request: &DecodeRequest, cx: &Context) -> Result<Report, Failure> {
    let facts = video::facts(format, cx)?;
    if !request.targets.is_empty() {
        cx.check_size(facts.width, facts.height)?;
    } else if request.words {
        let why = format_args!("only a document has text; this is a {format} video");
        return Err(Failure::unsupported(why).seeming(format.name()));
    }
    Ok(bare_report(facts, cx))
}

/// The pages or frames to decode, of the `count` that the file has.
fn select(request: &DecodeRequest, unit: &str, count: u32, animated: bool) -> Result<Vec<u32>, Failure> {
    let default = [PageRange { first: 1, last: (!animated).then_some(1) }];
    let mut ranges = Vec::new();
    for PageRange { first, last } in request.pages.as_deref().unwrap_or(&default) {
        let last = last.unwrap_or(count).max(*first);
        if last > count {
            return Err(Failure::usage(format_args!("there is no {unit} {last}: the file has {count}")));
        }
        ranges.push(*first..=last);
    }
    let wanted: u64 = ranges.iter().map(|range| u64::from(range.end() - range.start()) + 1).sum();
    let max = request.opening.max_frames;
    if wanted > max.into() {
        return Err(Failure::over(Limit::Frames, format_args!("{wanted} {unit}s are over the limit of {max}")));
    }
    Ok(ranges.into_iter().flatten().collect())
}
