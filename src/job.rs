//! One job, from options to result: take a permit, start the workers, and trust neither.

use glovebox_broker::Permit;
use glovebox_media::{Piece, Report};
use tracing::Span;

use crate::glovebox::Shared;
use crate::helpers::Stage;
use crate::options::Plan;
use crate::reading::{self, Read, Reading};
use crate::text::{Content, Pages};
use crate::{
    Answer, Cancel, Converted, Error, ErrorKind, Glovebox, Input, Inspected, Limits, Operation, Options, Result, Text,
    Upload, span,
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
pub struct JobBuilder<'a> {
    pub(crate) glovebox: &'a Glovebox,
    limits: &'a Limits,
    pub(crate) cancel: Cancel,
    pub(crate) progress: Box<dyn FnMut(Progress) + 'a>,
}

impl<'a> JobBuilder<'a> {
    pub(crate) fn new(glovebox: &'a Glovebox) -> Self {
        Self { glovebox, limits: glovebox.limits(), cancel: Cancel::default(), progress: Box::new(drop) }
    }

    /// For a file of the operator's own, which the limits on uploads are not for.
    pub(crate) fn within(self, limits: &'a Limits) -> Self {
        Self { limits, ..self }
    }

    /// Once `cancel` is cancelled, the job's workers are killed and it fails with `cancelled`.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Calls `progress` on this thread after each page or frame. Its time counts as the job's.
    pub fn progress(self, progress: impl FnMut(Progress) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// As [`Glovebox::run`](crate::Glovebox::run).
    pub fn run(self, operation: Operation, upload: impl Into<Upload>, options: &Options) -> Result<Answer> {
        match operation {
            Operation::Convert => self.convert(upload, options).map(Answer::Files),
            Operation::Sanitize => self.sanitize(upload, options).map(Answer::Files),
            Operation::Inspect => self.inspect(upload, options).map(Answer::Facts),
            Operation::Text => self.text(upload, options).map(Answer::Text),
        }
    }

    /// As [`Glovebox::convert`](crate::Glovebox::convert).
    pub fn convert(self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.make_files(Operation::Convert, upload.into(), options)
    }

    /// As [`Glovebox::sanitize`](crate::Glovebox::sanitize).
    pub fn sanitize(self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.make_files(Operation::Sanitize, upload.into(), options)
    }

    /// As [`Glovebox::inspect`](crate::Glovebox::inspect).
    pub fn inspect(self, upload: impl Into<Upload>, options: &Options) -> Result<Inspected> {
        self.decode(Operation::Inspect, upload.into(), options, |mut reading, options| {
            reading.relay(|_, _, _| Ok(()))?;
            let Read { report: Report { facts, mut warnings, .. }, helpers, usage, .. } = reading.finish()?;
            warnings.extend(options.warnings(Operation::Inspect, &facts, &[]));
            Ok(Inspected { facts, warnings, helpers, usage })
        })
    }

    /// As [`Glovebox::text`](crate::Glovebox::text).
    pub fn text(self, upload: impl Into<Upload>, options: &Options) -> Result<Text> {
        let mut pages = Pages::new(self.glovebox.new_spool());
        self.decode(Operation::Text, upload.into(), options, |mut reading, options| {
            reading.relay(|_, piece, _| match piece {
                Piece::Words { page, points, words } => pages.push(page, Content::Placed(points, words)),
                Piece::Passage { page, text } => pages.push(page, Content::Flowing(text)),
                _ => Ok(()),
            })?;
            let Read { report: Report { facts, mut warnings, .. }, helpers, usage, delivered, .. } =
                reading.finish()?;
            if delivered == 0 {
                let why = format_args!("the input is {}, and text is read only from documents", facts.format);
                return Err(Error::new(ErrorKind::Unsupported, why));
            }
            warnings.extend(options.warnings(Operation::Text, &facts, &[]));
            Ok(Text { facts, warnings, helpers, pages, usage })
        })
    }

    /// Starts a decoder and has `work` follow it, within a span that records how that went.
    fn decode<T>(
        mut self,
        operation: Operation,
        mut upload: Upload,
        options: &Options,
        work: impl FnOnce(Reading, &Options) -> Result<T>,
    ) -> Result<T> {
        span::of_job(operation.name(), |span| {
            let (options, plan) = self.plan(operation, options)?;
            let input = self.open(&mut upload, &plan)?;
            let permit = self.admit(&plan, input.size()?, span)?;
            self.read(&plan, &permit, input, |reading| work(reading, &options))
        })
    }

    /// The options with their presets applied, and what they ask of the workers.
    pub(crate) fn plan(&self, operation: Operation, options: &Options) -> Result<(Options, Plan)> {
        let options = self.glovebox.presets().apply(options)?;
        let plan = Plan::new(operation, &options, self.limits)?;
        self.glovebox.shared.watermarks.grant(&plan.request.targets, &())?;
        Ok((options, plan))
    }

    pub(crate) fn open(&self, upload: &mut Upload, plan: &Plan) -> Result<Input> {
        let input = upload.open(self.glovebox.new_spool(), plan.budget.max_input)?;
        crate::upload::check_length(input.size()?, plan.budget.max_input)?;
        Ok(input)
    }

    pub(crate) fn admit(&self, plan: &Plan, input_bytes: u64, span: &Span) -> Result<Permit> {
        span.record("input_bytes", input_bytes);
        let encodes = !plan.request.targets.is_empty();
        if encodes {
            self.glovebox.start()?;
        }
        // Tesseract runs beside the workers. The other helpers have ended before those start.
        let at_once = 1 + u32::from(encodes) + u32::from(plan.ocr.is_some());
        self.glovebox.broker.admit(plan.budget, at_once, &self.cancel)
    }

    /// Starts a decoder for `input`, and has `work` follow it.
    pub(crate) fn read<T>(
        &mut self,
        plan: &Plan,
        permit: &Permit,
        input: Input,
        work: impl FnOnce(Reading) -> Result<T>,
    ) -> Result<T> {
        let Shared { fonts, helpers, watermarks, .. } = &*self.glovebox.shared;
        let stage = Stage { broker: &self.glovebox.broker, permit, budget: plan.budget };
        let fonts = fonts.for_job(permit);
        let granted = watermarks.grant(&plan.request.targets, &fonts)?;
        reading::read(stage, helpers, &granted, plan, input, &mut *self.progress, work)
    }
}
