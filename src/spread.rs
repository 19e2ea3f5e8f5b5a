//! Spreads a document's pages over places that no job wants. Each run of pages has its own decoder and encoder.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use glovebox_broker::Permit;
use glovebox_media::{DecodeRequest, PageRange};

use crate::options::Plan;
use crate::relay::Decoder;
use crate::{Cancel, Converted, Error, ErrorKind, Format, Glovebox, Input, JobBuilder, Limit, Progress, Result};

/// Fewer pages do not repay opening the file again.
const MIN_RUN: usize = 4;
/// A place is given back after a run, so a job that comes meanwhile waits for no more pages than these. In a long
/// document runs are longer, since each keeps a file open for each output.
const MAX_RUN: usize = 32;
const MAX_OUTPUTS: usize = 4;

struct Work<'a> {
    glovebox: &'a Glovebox,
    plan: &'a Plan,
    input: &'a Input,
    pages: &'a [u32],
    /// Ends all runs but those under the job's own permit.
    cancel: Cancel,
    done: AtomicU32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How many pages have been handed out.
    taken: usize,
    output_bytes: u64,
    parts: Vec<Converted>,
    /// The first that was met.
    error: Option<Error>,
}

impl JobBuilder<'_> {
    /// The pages that `plan` asks for, if each becomes a file of its own and there are enough of them to share out.
    pub(crate) fn pages_to_spread(&self, plan: &Plan, permit: &Permit, input: &Input) -> Result<Option<Vec<u32>>> {
        let (request, load) = (&plan.request, self.glovebox.load());
        let Some(ranges) = &request.pages else { return Ok(None) };
        let count = |last_page: u32| -> u64 {
            let length =
                |range: &PageRange| (u64::from(range.last.unwrap_or(last_page)) + 1).saturating_sub(range.first.into());
            ranges.iter().map(length).sum()
        };
        let is_worth_it = |count: u64| count >= 2 * MIN_RUN as u64;
        if request.documents
            || request.targets.len() > MAX_OUTPUTS
            || load.running >= load.concurrency
            || !is_worth_it(count(u32::MAX))
        {
            return Ok(None);
        }
        let counting = DecodeRequest { pages: Some(ranges.clone()), ..DecodeRequest::new(request.opening.clone()) };
        let (decoder, checker) = Decoder::start(permit, &(), &counting, input.clone())?;
        let facts = decoder.finish(&checker)?.0.facts;
        // Where the request does not fit the file, one decoder says so.
        let fits = ranges.iter().all(|range| range.last.unwrap_or(range.first) <= facts.pages)
            && count(facts.pages) <= request.opening.max_frames.into();
        let is_spread = matches!(facts.format, Format::Pdf | Format::Tiff) && fits && is_worth_it(count(facts.pages));
        Ok(is_spread.then(|| ranges.iter().flat_map(|range| range.first..=range.last.unwrap_or(facts.pages)).collect()))
    }

    pub(crate) fn spread(&mut self, plan: &Plan, permit: &Permit, input: &Input, pages: &[u32]) -> Result<Converted> {
        let (glovebox, cancel) = (self.glovebox, self.cancel.child());
        let work = Work { glovebox, plan, input, pages, cancel, done: 0.into(), state: Mutex::default() };
        let total = Some(pages.len() as u32);
        let (start, span, subscriber) =
            (Instant::now(), tracing::Span::current(), tracing::dispatcher::get_default(Clone::clone));
        let mut reported = 0;
        let mut report = |done: u32| {
            (reported + 1..=done).for_each(|done| (self.progress)(Progress { done, total }));
            reported = done;
        };
        thread::scope(|scope| {
            for _ in 1..glovebox.load().concurrency.min(pages.len() / MIN_RUN) {
                let help = || tracing::dispatcher::with_default(&subscriber, || span.in_scope(|| work.help(start)));
                // With fewer threads, the work still gets done.
                let _ = thread::Builder::new().spawn_scoped(scope, help);
            }
            while work.convert_run(permit, &mut report) {}
        });
        report(work.done.load(Relaxed));
        work.state.into_inner().unwrap_or_else(PoisonError::into_inner).join(plan)
    }
}

impl Work<'_> {
    fn help(&self, start: Instant) {
        loop {
            let budget = self.plan.budget.max_job_time(self.plan.budget.job_time().saturating_sub(start.elapsed()));
            let permit = self.glovebox.broker.admit_if_idle(budget, 2, &self.cancel);
            if !permit.is_some_and(|permit| self.convert_run(&permit, &mut drop)) {
                return;
            }
        }
    }

    /// Converts the next run of pages, and says whether there was one.
    fn convert_run(&self, permit: &Permit, report: &mut dyn FnMut(u32)) -> bool {
        let Some(run) = self.take_run() else { return false };
        let mut plan = self.plan.clone();
        let range = |run: &[u32]| PageRange { first: run[0], last: run.last().copied() };
        plan.request.pages = Some(run.chunk_by(|a, b| a + 1 == *b).map(range).collect());
        plan.request.placeholders &= run[0] == self.pages[0];
        permit.renew();
        let mut job = self.glovebox.job().progress(|_| report(self.done.fetch_add(1, Relaxed) + 1));
        let part = job.convert_part(&plan, permit, self.input.clone());
        let mut state = self.state();
        if let Err(error) = part.and_then(|part| state.add(part, plan.budget.max_output)) {
            state.error.get_or_insert(error);
            self.cancel.cancel();
        }
        true
    }

    /// Runs get shorter towards the end, so that all places finish together.
    fn take_run(&self) -> Option<&[u32]> {
        let places = self.glovebox.load().concurrency;
        let mut state = self.state();
        let rest = &self.pages[state.taken..];
        let length =
            (rest.len() / (places + 1)).clamp(MIN_RUN, MAX_RUN.max(self.pages.len() / MAX_RUN)).min(rest.len());
        state.taken += length;
        (length > 0 && state.error.is_none()).then(|| &rest[..length])
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn add(&mut self, part: Converted, max_output: u64) -> Result<()> {
        self.output_bytes += part.outputs.iter().map(|output| output.bytes).sum::<u64>();
        if self.output_bytes > max_output {
            return Err(Error::over(Limit::Output, format_args!("the output is over the limit of {max_output} bytes")));
        }
        self.parts.push(part);
        Ok(())
    }

    fn join(mut self, plan: &Plan) -> Result<Converted> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.parts.sort_by_key(|part| part.output().page);
        let mut parts = self.parts.into_iter();
        let mut all = parts.next().ok_or_else(|| Error::new(ErrorKind::Cancelled, "no page was converted"))?;
        for part in parts {
            all.outputs.extend(part.outputs);
            all.usage = all.usage.and(part.usage);
            for warning in part.warnings {
                if !all.warnings.contains(&warning) {
                    all.warnings.push(warning);
                }
            }
        }
        all.outputs.sort_by_key(|output| plan.names.iter().position(|name| Some(name) == output.variant.as_ref()));
        Ok(all)
    }
}
