//! A job that makes files: a decoder for each input in turn, and one encoder for them all.

use glovebox_broker::Permit;
use glovebox_media::{Piece, Report};
use tracing::Span;

use crate::options::Plan;
use crate::reading::Read;
use crate::relay::Encoder;
use crate::setting::usage;
use crate::{Converted, Error, Input, JobBuilder, Limit, Operation, Options, Output, Result, Upload, Warning, span};

impl JobBuilder<'_> {
    pub(crate) fn make_files(mut self, operation: Operation, upload: Upload, options: &Options) -> Result<Converted> {
        span::of_job(operation.name(), |span| {
            let (options, plan) = self.plan(operation, options)?;
            let mut converted = self.convert_all(upload.into_files(), &plan, span)?;
            converted.warnings.extend(options.warnings(operation, &converted.facts, &converted.outputs));
            Ok(converted)
        })
    }

    fn convert_all(&mut self, mut uploads: Vec<Upload>, plan: &Plan, span: &Span) -> Result<Converted> {
        let count = uploads.len();
        if count > 1 && !plan.makes_only_documents() {
            return Err(usage("several files can only become one PDF: set `format` to pdf, or send each by itself"));
        }
        let label =
            |index: usize, text: &str| if count > 1 { format!("file {}: {text}", index + 1) } else { text.into() };
        let blame = |index: usize| move |error: Error| error.reworded(label(index, error.message()));

        // All are tried before a worker is taken, but only the first stays open: there may be thousands.
        let (mut first, mut input_bytes) = (None, 0);
        for (index, upload) in uploads.iter_mut().enumerate() {
            let input = self.open(upload, plan).map_err(blame(index))?;
            input_bytes += input.size()?;
            first.get_or_insert(input);
        }
        let first = first.ok_or_else(|| usage("there is no file"))?;
        let permit = self.admit(plan, input_bytes, span)?;
        if let Some(pages) = self.pages_to_spread(plan, &permit, &first)? {
            return self.spread(plan, &permit, &first, &pages);
        }
        let mut encoder = Encoder::new(self.glovebox, &permit, plan.encodings());

        let mut feed = |job: &mut Self, index: usize, input: Input, earlier: Option<&mut Read>| {
            let turn = Turn { plan, permit: &permit, earlier, is_last: index + 1 == count };
            let mut read = job.feed(&mut encoder, input, turn).map_err(blame(index))?;
            for warning in &mut read.report.warnings {
                *warning = Warning::new(warning.kind, &label(index, &warning.message));
            }
            Ok::<_, Error>(read)
        };
        let mut all = feed(self, 0, first, None)?;
        for (index, upload) in uploads.iter_mut().enumerate().skip(1) {
            permit.renew();
            let input = self.open(upload, plan).map_err(blame(index))?;
            let later = feed(self, index, input, Some(&mut all))?;
            all.append(later, plan.request.opening.max_frames)?;
        }
        all.into_converted(encoder, plan)
    }

    /// All that `plan` asks of one input, without the warnings about its options.
    pub(crate) fn convert_part(&mut self, plan: &Plan, permit: &Permit, input: Input) -> Result<Converted> {
        let mut encoder = Encoder::new(self.glovebox, permit, plan.encodings());
        self.feed(&mut encoder, input, Turn { plan, permit, earlier: None, is_last: true })?
            .into_converted(encoder, plan)
    }

    /// Passes one input's pieces to the encoder.
    fn feed(&mut self, encoder: &mut Encoder, input: Input, turn: Turn) -> Result<Read> {
        // The first input's frames have begun all the files that there will be.
        let mut begun = turn.earlier.map(|earlier| &mut earlier.outputs);
        if let Some(due) = &mut begun {
            encoder.feed(due, &Piece::NextInput, &[])?;
        }
        self.read(turn.plan, turn.permit, input, |mut reading| {
            reading.relay(|checker, piece, data| {
                encoder.feed(begun.as_deref_mut().unwrap_or(&mut checker.outputs), &piece, data)
            })?;
            if turn.is_last {
                encoder.drain(begun.unwrap_or(&mut reading.checker.outputs))?;
            }
            // The decoder's exit is awaited while the encoder works.
            reading.finish()
        })
    }
}

/// One input's place in its job.
struct Turn<'a> {
    plan: &'a Plan,
    permit: &'a Permit,
    /// The inputs before it, together.
    earlier: Option<&'a mut Read>,
    is_last: bool,
}

impl Read {
    fn append(&mut self, later: Self, max_pages: u32) -> Result<()> {
        self.delivered = self.delivered.saturating_add(later.delivered);
        if self.delivered > max_pages {
            return Err(Error::over(
                Limit::Frames,
                format_args!("the files have more than {max_pages} pages together"),
            ));
        }
        self.outputs.append(&later.outputs);
        self.usage = self.usage.and(later.usage);
        self.report.warnings.extend(later.report.warnings);
        self.report.removed.extend(later.report.removed);
        self.report.removed.sort();
        self.report.removed.dedup();
        for helper in later.helpers {
            if !self.helpers.contains(&helper) {
                self.helpers.push(helper);
            }
        }
        Ok(())
    }

    fn into_converted(mut self, encoder: Encoder, plan: &Plan) -> Result<Converted> {
        let (written, encoder_usage) = encoder.finish(&mut self.outputs)?;
        let mut outputs = Vec::new();
        for (index, (spool, files)) in written.into_iter().enumerate() {
            outputs.extend(Output::split(spool, &files, plan.names.get(index), plan.numbers_pages));
        }
        let Report { facts, warnings, removed, placeholders } = self.report;
        let usage = self.usage.and(encoder_usage);
        Ok(Converted { outputs, facts, warnings, removed, placeholders, helpers: self.helpers, usage })
    }
}
