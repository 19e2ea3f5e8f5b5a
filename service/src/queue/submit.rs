//! Queues the jobs of a plan that are not done, and waits for their results.
//!
//! Results are read while jobs are still being sent. The results stream drops its oldest messages
//! when it is full, so the first results may be gone by the time that the last job is queued.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use glovebox::Error;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::format::{JobResult, QueuedJob};
use super::plan::{Input, Plan};
use super::streams::{PublishError, Queue, RETRY_TIME};

/// Jobs that are being sent at once.
const PARALLEL_SENDS: usize = 64;
const PAUSE_WHEN_FULL: Duration = Duration::from_millis(250);
/// After this long without one of our results, we check whether some were missed.
const STALL_TIME: Duration = Duration::from_secs(5);

/// What happens in a submission. Each name of the plan is first refused, skipped or queued.
pub enum Event<'a> {
    /// This name gets no job, for this reason.
    Refused(&'a str, &'a Error),
    /// An input already has this result.
    Skipped(&'a JobResult),
    /// An input is queued.
    Queued {
        /// Its key.
        input: &'a str,
        /// The id of its job.
        id: &'a str,
    },
    /// The queue is full, so sending waits for the consumers. This is reported once.
    QueueFull(&'a Error),
    /// Every job is sent.
    AllQueued,
    /// A job that was sent has its result. This may come before its `Queued`.
    Finished(&'a JobResult),
}

/// The work of one `glovebox submit`.
pub struct Submission {
    /// What to convert.
    pub plan: Plan,
    /// Also queue the inputs that have a result.
    pub force: bool,
    /// Wait for the results.
    pub wait: bool,
}

struct Running<'a> {
    submission: &'a Submission,
    queue: &'a Queue,
    report: RefCell<&'a mut dyn FnMut(Event)>,
    /// The sequence number of the last result before any job was sent.
    results_before: u64,
    /// By id, the jobs whose results we wait for.
    pending: RefCell<HashMap<String, PendingJob<'a>>>,
    result_arrived: Notify,
    has_reported_full: Cell<bool>,
}

struct PendingJob<'a> {
    input: &'a Input,
    /// Its place in the job stream, once it is there.
    sequence: Option<u64>,
}

impl Submission {
    /// Queues a job for each input that needs one, and with `wait` returns when all have their results.
    pub async fn run(&self, queue: &Queue, mut report: impl FnMut(Event)) -> Result<(), Error> {
        let results_before = queue.last_result_sequence().await?;
        let running = Running {
            submission: self,
            queue,
            report: RefCell::new(&mut report),
            results_before,
            pending: RefCell::default(),
            result_arrived: Notify::new(),
            has_reported_full: Cell::new(false),
        };
        if !self.wait {
            return running.send_all().await;
        }
        let send_and_wait = async {
            running.send_all().await?;
            running.wait_for_results().await;
            Ok(())
        };
        tokio::select! {
            ended = send_and_wait => ended,
            never = queue.follow_results(results_before, |result| running.receive(&result)) => match never {},
        }
    }
}

impl<'a> Running<'a> {
    fn report(&self, event: Event) {
        (self.report.borrow_mut())(event);
    }

    async fn send_all(&self) -> Result<(), Error> {
        let plan = &self.submission.plan;
        for (name, error) in &plan.refused {
            self.report(Event::Refused(name, error));
        }
        let mut sends = stream::iter(&plan.inputs).map(|input| self.send_unless_done(input)).buffered(PARALLEL_SENDS);
        while let Some((job, earlier)) = sends.try_next().await? {
            match earlier {
                Some(result) => self.report(Event::Skipped(&result)),
                None => self.report(Event::Queued { input: &job.input, id: &job.id }),
            }
        }
        self.report(Event::AllQueued);
        Ok(())
    }

    /// Returns the job, and the earlier result that made it needless if there is one.
    async fn send_unless_done(&self, input: &'a Input) -> Result<(QueuedJob, Option<JobResult>), Error> {
        let Submission { plan, force, wait } = self.submission;
        let job = plan.job(input);
        if !force
            && let Some(earlier) = self.queue.result(&job.id).await?
            && plan.still_holds(&earlier.result)
        {
            return Ok((job, Some(earlier.result)));
        }
        // Before it is sent, because its result can overtake the server's acknowledgement.
        if *wait {
            self.pending.borrow_mut().insert(job.id.clone(), PendingJob { input, sequence: None });
        }
        self.send(&job).await?;
        Ok((job, None))
    }

    /// While the queue is full this waits: with `wait` for as long as it takes, else for [`RETRY_TIME`].
    async fn send(&self, job: &QueuedJob) -> Result<(), Error> {
        let started = Instant::now();
        let sequence = loop {
            match self.queue.publish_job(job).await {
                Ok(sequence) => break sequence,
                Err(PublishError::Full(error)) if self.submission.wait || started.elapsed() < RETRY_TIME => {
                    if !self.has_reported_full.replace(true) {
                        self.report(Event::QueueFull(&error));
                    }
                    sleep(PAUSE_WHEN_FULL).await;
                }
                Err(error) => return Err(error.into()),
            }
        };
        if let Some(pending) = self.pending.borrow_mut().get_mut(&job.id) {
            pending.sequence = Some(sequence);
        }
        Ok(())
    }

    fn receive(&self, result: &JobResult) {
        let is_ours = self.pending.borrow_mut().remove(&result.id).is_some();
        if is_ours {
            self.report(Event::Finished(result));
            self.result_arrived.notify_one();
        }
    }

    async fn wait_for_results(&self) {
        while !self.pending.borrow().is_empty() {
            if timeout(STALL_TIME, self.result_arrived.notified()).await.is_err() {
                // An error means that NATS is away. Waiting outlasts that, and checks again.
                let _ = self.recover_missed_results().await;
            }
        }
    }

    /// Looks up the result of each pending job that has left the queue. If the result was dropped
    /// before we could read it, the job is queued again.
    async fn recover_missed_results(&self) -> Result<(), Error> {
        let progress = self.queue.progress().await?;
        let is_idle = progress.num_pending == 0 && progress.num_ack_pending == 0;
        let acknowledged = if is_idle { u64::MAX } else { progress.ack_floor.stream_sequence };
        let mut missed = Vec::new();
        for pending in self.pending.borrow().values() {
            if pending.sequence.is_some_and(|sequence| sequence <= acknowledged) {
                missed.push(pending.input);
            }
        }
        for input in missed {
            let job = self.submission.plan.job(input);
            match self.queue.result(&job.id).await? {
                Some(stored) if stored.message.sequence > self.results_before => self.receive(&stored.result),
                _ if self.pending.borrow().contains_key(&job.id) => self.send(&job).await?,
                _ => {}
            }
        }
        Ok(())
    }
}
