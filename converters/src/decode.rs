//! The first stage: the task that reads an upload and streams its pixels, words and facts.

use glovebox_common::Context;
use glovebox_media::{DECODE, DecodeRequest, Facts, Format, PageRange, Report};
use glovebox_pipeline::Pipeline;
use glovebox_protocol::codec::Codec;
use glovebox_protocol::{Failure, Limit};
use glovebox_worker::{Job, Pledge, Task};

use crate::sniff;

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
        let mut decoder = sniff::open(&cx)?;
        if request.targets.is_empty() && !request.words && !request.placeholders {
            return Ok(Report {
                facts: decoder.inspect()?,
                warnings: cx.warnings(),
                removed: Vec::new(),
                placeholders: None,
            });
        }
        let facts = decoder.facts();
        if request.targets.is_empty() && request.words && facts.format != Format::Pdf {
            return Err(Failure::unsupported(format_args!("only a PDF has text; this is a {} image", facts.format)));
        }
        if !matches!(facts.format, Format::Pdf | Format::Svg) {
            cx.check_size(facts.width, facts.height)?;
        }
        let mut pipeline = Pipeline::new(cx.clone(), request, facts.clone());
        let pages = select(pipeline.request(), &facts, pipeline.animates())?;
        pipeline.expect(pages.len() as u32);
        decoder.decode(&pages, &mut pipeline)?;
        let placeholders = pipeline.finish()?;
        Ok(Report { facts, warnings: cx.warnings(), removed: cx.removed(), placeholders })
    }
}

/// The pages or frames to decode.
fn select(request: &DecodeRequest, facts: &Facts, animated: bool) -> Result<Vec<u32>, Failure> {
    let (count, unit) =
        if facts.frames > 1 && !request.whole_pages { (facts.frames, "frame") } else { (facts.pages, "page") };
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
