//! One job of one task, from request to reply.

use std::io::{self, Write};

use super::files::FileSpool;
use super::{Broker, Budget, Cancel, Contract, Event, Files, Replied, Resources, Usage};
use crate::{Error, Result, Spooled, Upload, span};

/// The result of a job whose worker ended cleanly.
///
/// All but the usage is what a worker said, and a parser that was taken over chose it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished<R> {
    /// The task's reply.
    pub reply: R,
    /// What it wrote to `job.output()`, unless [`Call::output`] took that.
    pub output: Spooled,
    /// What it wrote to each `job.file(name)`.
    pub files: Files,
    /// What the worker cost, and what confined it.
    pub usage: Usage,
}

/// A job that is being described. [`Broker::call`] makes one.
#[must_use = "nothing happens until `run`"]
pub struct Call<T: Contract, R = (), W = io::Sink> {
    basics: Basics<T>,
    resources: R,
    output: Option<W>,
}

struct Basics<T: Contract> {
    broker: Broker,
    budget: Budget,
    request: T::Request,
    upload: Upload,
    cancel: Cancel,
}

impl<T: Contract> Call<T> {
    pub(super) fn new(broker: Broker, request: T::Request, upload: Upload) -> Self {
        let basics = Basics { budget: broker.budget(), broker, request, upload, cancel: Cancel::default() };
        Self { basics, resources: (), output: None }
    }
}

impl<T: Contract, R: Resources, W: Write> Call<T, R, W> {
    /// Lets the worker ask for these resources. They can be lent, owned or in an `Arc`.
    pub fn grant<G: Resources>(self, resources: G) -> Call<T, G, W> {
        Call { basics: self.basics, resources, output: self.output }
    }

    /// Writes the task's output here as it comes, where otherwise it is kept for [`Finished::output`].
    /// These are a worker's own bytes: distrust them, and discard them if the job fails.
    pub fn output<O: Write>(self, output: O) -> Call<T, R, O> {
        Call { basics: self.basics, resources: self.resources, output: Some(output) }
    }

    /// Replaces the broker's budget for this job.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.basics.budget = budget;
        self
    }

    /// Lets `cancel` withdraw this job.
    pub fn cancel_by(mut self, cancel: &Cancel) -> Self {
        self.basics.cancel = cancel.clone();
        self
    }

    /// Waits for a turn, runs the job, and waits for its worker to end cleanly.
    ///
    /// # Errors
    ///
    /// The task's own failure, or whatever ended its worker. The broker stays usable.
    pub fn run(self) -> Result<Finished<T::Reply>> {
        span::of_job(T::task_name(), |span| self.run_in(span))
    }

    /// As [`run`](Self::run), with the `tokio` feature. Dropping the future kills the worker, or takes the
    /// job out of the queue. The job runs on another thread, so it must own its resources and its output.
    #[cfg(feature = "tokio")]
    pub async fn run_async(self) -> Result<Finished<T::Reply>>
    where
        T: Contract<Request: Send, Reply: Send> + 'static,
        R: Send + 'static,
        W: Send + 'static,
    {
        // The caller's switch may serve other jobs, which must outlive this future.
        let cancel = self.basics.cancel.child();
        let call = self.cancel_by(&cancel);
        crate::asynchronous::until_dropped(cancel, move || call.run()).await
    }

    fn run_in(self, span: &tracing::Span) -> Result<Finished<T::Reply>> {
        let Self { basics, resources, mut output } = self;
        let Basics { broker, budget, request, mut upload, cancel } = basics;
        let input = upload.open(broker.new_spool(), budget.max_input)?;
        let size = input.size()?;
        span.record("input_bytes", size);
        crate::upload::check_length(size, budget.max_input)?;

        let permit = broker.admit(budget, 1, &cancel)?;
        let mut session = permit.start::<T>(&request, input)?;
        session.grant(&resources);
        let mut kept = broker.new_spool();
        let mut files = FileSpool::new(broker.new_spool());
        let writer: &mut dyn Write = match &mut output {
            Some(output) => output,
            None => &mut kept,
        };
        loop {
            match session.next_event()? {
                Event::Piece(piece) => writer.write_all(piece.data()).map_err(unwritable)?,
                Event::Create(name) => files.create(name),
                Event::Append { file, data } => files.append(file, data)?,
                Event::Pull => session.drain()?,
                Event::Done => break,
            }
        }
        let Replied { reply, usage, .. } = session.finish_alone()?;
        writer.flush().map_err(unwritable)?;
        Ok(Finished { reply, output: kept.finish(), files: files.finish(), usage })
    }
}

pub(super) fn unwritable(why: io::Error) -> Error {
    Error::from_io("write the output", why)
}
