//! One job, from options to result: take a permit, start the workers, and trust neither.

use glovebox_broker::{Permit, Session};
use glovebox_protocol::media::{Checker, DECODE, Piece, Report};
use tracing::field::Empty;

use crate::glovebox::Shared;
use crate::options::Plan;
use crate::relay::{Decoder, Encoder};
use crate::text::Pages;
use crate::{
    Cancel, Converted, Error, ErrorKind, Input, Inspected, Operation, Options, Output, Page, Result, Text, Upload,
};

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Pages or frames decoded.
    pub done: u32,
    /// How many there will be, if the decoder knows.
    pub total: Option<u32>,
}

/// One call of a [`Glovebox`](crate::Glovebox), with a way to watch it or to end it early.
///
/// ```
/// # use glovebox::{Cancel, Format, Glovebox, Options};
/// # glovebox::worker_program!();
/// # fn main() -> glovebox::Result<()> {
/// # let (glovebox, upload) = (Glovebox::new()?, include_bytes!("../tests/fixtures/library/report.pdf"));
/// let cancel = Cancel::default(); // any thread may call `cancel.cancel()`
/// let mut seen = Vec::new();
/// let job = glovebox.job().cancel(&cancel).progress(|progress| seen.push(progress.done));
/// job.convert(upload, &Options::new(Format::Png).pages("all"))?;
/// assert_eq!(seen, [1, 2, 3]);
/// # Ok(()) }
/// ```
#[must_use]
pub struct Job<'a> {
    shared: &'a Shared,
    cancel: Cancel,
    progress: Box<dyn FnMut(Progress) + 'a>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(shared: &'a Shared) -> Self {
        Self { shared, cancel: Cancel::default(), progress: Box::new(drop) }
    }

    /// Once `cancel` is cancelled, the job's workers are killed and it fails with `cancelled`.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Calls `progress` on this thread after each page or frame. Its time counts as the job's.
    pub fn progress(self, progress: impl FnMut(Progress) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// As [`Glovebox::convert`](crate::Glovebox::convert).
    pub fn convert(self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.run(Operation::Convert, upload.into(), options, make_files)
    }

    /// As [`Glovebox::sanitize`](crate::Glovebox::sanitize).
    pub fn sanitize(self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.run(Operation::Sanitize, upload.into(), options, make_files)
    }

    /// As [`Glovebox::inspect`](crate::Glovebox::inspect).
    pub fn inspect(self, upload: impl Into<Upload>, options: &Options) -> Result<Inspected> {
        self.run(Operation::Inspect, upload.into(), options, |mut decoder, mut checker, _, _| {
            decoder.relay(&mut checker, |_, _, _| Ok(()))?;
            let (report, usage) = decoder.finish(&checker)?;
            Ok(Inspected { facts: report.facts, warnings: report.warnings, usage })
        })
    }

    /// As [`Glovebox::text`](crate::Glovebox::text).
    pub fn text(self, upload: impl Into<Upload>, options: &Options) -> Result<Text> {
        self.run(Operation::Text, upload.into(), options, |decoder, checker, _, _| read_words(decoder, checker))
    }

    fn run<T>(
        mut self,
        operation: Operation,
        upload: Upload,
        options: &Options,
        work: impl FnOnce(Decoder, Checker, &Plan, &Permit) -> Result<T>,
    ) -> Result<T> {
        let (operation_name, input_bytes, format, outcome) = (operation.name(), Empty, Empty, Empty);
        let span =
            tracing::info_span!("glovebox.job", operation = operation_name, input_bytes, format, outcome).entered();
        let result = (|| {
            let plan = Plan::new(operation, options, &self.shared.limits)?;
            let input = upload.open(plan.budget.max_input)?;
            span.record("input_bytes", input.size()?);
            let permit = self.admit(&plan, &input)?;
            let fonts = self.shared.fonts.for_job(&permit);
            let mut session = permit.start(DECODE, &plan.request, input)?;
            session.grant(&fonts);
            self.start_decoder(&mut session, &plan);
            let decoder = Decoder::new(session, &permit, &mut *self.progress);
            work(decoder, Checker::new(&plan.request, &plan.encodings), &plan, &permit)
        })();
        span.record("outcome", result.as_ref().map_or_else(|error| error.kind().name(), |_| "ok"));
        match &result {
            Err(error) if matches!(error.kind(), ErrorKind::Violation | ErrorKind::Crash) => tracing::warn!("{error}"),
            Err(error) => tracing::debug!("{error}"),
            Ok(_) => tracing::debug!("done"),
        }
        result
    }

    fn admit(&self, plan: &Plan, input: &Input) -> Result<Permit> {
        crate::upload::check_length(input.size()?, plan.budget.max_input)?;
        let encodes = !plan.encodings.is_empty();
        if encodes {
            self.shared.start()?;
        }
        let _waiting = tracing::debug_span!("glovebox.queue").entered();
        self.shared.broker.admit(plan.budget, if encodes { 2 } else { 1 }, &self.cancel)
    }

    fn start_decoder(&self, decoder: &mut Session, plan: &Plan) {
        if !plan.encodings.is_empty() {
            // Raw pixels are not output: the checker caps them by size and count.
            decoder.allow_output(u64::MAX);
        }
    }
}

fn make_files(mut decoder: Decoder, mut checker: Checker, plan: &Plan, permit: &Permit) -> Result<Converted> {
    // An encoder is woken only once it has work, so a refused file uses none.
    let (start, mut started) = (|| Encoder::start(permit, &plan.encodings), None);
    decoder.relay(&mut checker, |checker, piece, data| {
        let encoder = started.take().map_or_else(start, Ok)?;
        started.insert(encoder).feed(checker, &piece, data)
    })?;
    let mut encoder = started.map_or_else(start, Ok)?;
    encoder.drain(&mut checker)?;
    // The decoder's exit is awaited while the encoder works.
    let (report, usage) = decoder.finish(&checker)?;
    let (spools, encoder_usage) = encoder.finish(&mut checker)?;

    let mut outputs = Vec::new();
    for (index, (spool, files)) in spools.into_iter().zip(checker.files()?).enumerate() {
        outputs.extend(Output::split(spool, &files, plan.encodings[index].format, plan.names.get(index)));
    }
    let Report { facts, warnings, removed, placeholders } = report;
    Ok(Converted { outputs, facts, warnings, removed, placeholders, usage: usage.and(encoder_usage) })
}

fn read_words(mut decoder: Decoder, mut checker: Checker) -> Result<Text> {
    let mut pages = Pages::default();
    decoder.relay(&mut checker, |_, piece, _| match piece {
        Piece::Words { page, points: [width, height], words } => pages.push(&Page { page, width, height, words }),
        Piece::Frame(_) | Piece::Rows | Piece::GreyRows | Piece::Navigation(_) => Ok(()),
    })?;
    let (report, usage) = decoder.finish(&checker)?;
    if checker.delivered() == 0 {
        let why = format_args!("the input is {}, and text is read only from PDFs", report.facts.format);
        return Err(Error::new(ErrorKind::Unsupported, why));
    }
    Ok(Text { facts: report.facts, warnings: report.warnings, pages, usage })
}
