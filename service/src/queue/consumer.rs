//! Takes jobs from the queue, one for each free worker, and sees each through to its result.
//!
//! A job is acknowledged last, after its outputs and its result are stored. So whenever this
//! process dies, the job comes again, and doing it again writes the same keys.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use glovebox::Error;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::{error, info, warn};

use super::attempt::{self, AttemptError};
use super::format::{JobMessage, JobResult, ParseError, Status};
use super::health::Health;
use super::streams::{PublishError, StoredResult};
use super::{Queue, Store};
use crate::Supervisor;

/// How long a request for a job waits. Draining waits it out, so that no job is sent to nobody.
const PULL_TIME: Duration = Duration::from_secs(1);
/// A worker's pause after a fault, which keeps an outage from using up every queued job's attempts.
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// Any consumer may shorten the lease of the whole queue at any time, but not below this.
const SHORTEST_LEASE: Duration = Duration::from_secs(1);
const RENEWAL_INTERVAL: Duration = Duration::from_millis(400);
const BACKLOG_INTERVAL: Duration = Duration::from_secs(5);

/// What `glovebox consume` runs.
pub struct Consumer {
    /// Where jobs come from.
    pub queue: Queue,
    /// Where their files are.
    pub store: Store,
    /// The sandbox, with its health, metrics and stop signal.
    pub supervisor: Supervisor,
    /// Jobs at once.
    pub workers: usize,
    /// A new lease time for the whole queue: how long a silent consumer keeps its jobs.
    pub ack_wait: Option<Duration>,
    /// Deliveries of a job before it is parked.
    pub max_attempts: u32,
}

struct Running {
    consumer: Consumer,
    source: PullConsumer,
    health: Health,
}

/// A job in hand.
struct Delivery {
    raw: Message,
    message: JobMessage,
    /// How often the job has been delivered, this time included.
    attempts: u32,
    received: Instant,
}

/// How a delivery ended.
enum Ending {
    /// Its result is stored.
    Published(JobResult),
    /// Another delivery has given the job its result.
    Repeated,
    /// The job is to come again after a pause.
    Retried(Error),
    /// This process is stopping, and the job is to go to another at once.
    Returned,
}

impl Consumer {
    /// Works until a signal stops it. Then it finishes the jobs in hand, or returns them when the grace time is over.
    pub async fn run(self) -> Result<(), Error> {
        let source = self.queue.set_up(self.ack_wait).await?;
        let health = Health::new(&self.supervisor);
        info!(workers = self.workers, "consuming");
        let running = Arc::new(Running { consumer: self, source, health });
        let mut workers = JoinSet::new();
        for _ in 0..running.consumer.workers {
            workers.spawn(Arc::clone(&running).work());
        }
        tokio::select! {
            _ = workers.join_all() => info!("drained"),
            never = running.watch_backlog() => match never {},
        }
        Ok(())
    }
}

impl Running {
    /// Keeps the metric true while no job arrives, as when the server's `max_ack_pending` is reached.
    async fn watch_backlog(&self) -> Infallible {
        loop {
            if let Ok(progress) = self.consumer.queue.progress().await {
                self.health.set_backlog(progress.num_pending);
            }
            sleep(BACKLOG_INTERVAL).await;
        }
    }

    async fn work(self: Arc<Self>) {
        let Consumer { supervisor, queue, ack_wait, .. } = &self.consumer;
        while !supervisor.stopping().is_cancelled() {
            let pulled = self.pull().await;
            self.health.set_pull_error(pulled.as_ref().err());
            match pulled {
                Ok(Some(message)) => self.handle(Delivery::new(message)).await,
                Ok(None) => {}
                Err(error) => {
                    warn!(%error, "no jobs to be had");
                    let recover = async {
                        sleep(PAUSE_AFTER_FAULT).await;
                        // The server may have come back without its streams. If this fails, so does the next pull.
                        let _ = queue.set_up(*ack_wait).await;
                    };
                    supervisor.stopping().run_until_cancelled(recover).await;
                }
            }
        }
    }

    async fn pull(&self) -> Result<Option<Message>, Error> {
        const ACTION: &str = "ask NATS for a job";
        if !self.consumer.queue.is_connected() {
            return Err(Error::io(ACTION, "not connected"));
        }
        let request = self.source.batch().max_messages(1).expires(PULL_TIME);
        let mut batch = request.messages().await.map_err(|cause| Error::io(ACTION, cause))?;
        batch.next().await.transpose().map_err(|cause| Error::io(ACTION, cause))
    }

    async fn handle(&self, delivery: Delivery) {
        let supervisor = &self.consumer.supervisor;
        let ending = tokio::select! {
            // First, so that a job which the shutdown cancels is never taken for one that ran out of attempts.
            biased;
            () = supervisor.cancelling().cancelled() => Ending::Returned,
            never = delivery.renew_lease() => match never {},
            ending = self.process(&delivery) => ending.unwrap_or_else(Ending::Retried),
        };
        delivery.log(&ending);
        self.health.count_delivery(ending.label());
        let reply = match ending {
            Ending::Published(_) | Ending::Repeated => AckKind::Ack,
            Ending::Retried(_) => AckKind::Nak(Some(delivery.back_off())),
            Ending::Returned => AckKind::Nak(None),
        };
        if let Err(error) = delivery.raw.double_ack_with(reply).await {
            warn!(id = delivery.message.id, %error, "the reply was lost, so the job will come again");
        }
        if matches!(ending, Ending::Retried(_)) {
            supervisor.stopping().run_until_cancelled(sleep(PAUSE_AFTER_FAULT)).await;
        }
    }

    /// Gives the job its result, or fails so that it is tried again.
    async fn process(&self, delivery: &Delivery) -> Result<Ending, Error> {
        let Consumer { queue, store, supervisor, max_attempts, .. } = &self.consumer;
        let Delivery { message, attempts, .. } = delivery;
        if let Ok(info) = delivery.raw.info() {
            self.health.set_backlog(info.pending);
        }
        if let Some(earlier) = queue.result(&message.id).await? {
            if delivery.is_answered_by(&earlier) {
                return Ok(Ending::Repeated);
            }
            if earlier.result.status == Status::Parked {
                queue.unpark(&message.id).await?;
            }
        }

        let attempt = match &message.job {
            Err(ParseError::Invalid(error)) => Err(AttemptError::Permanent(error.clone())),
            Err(ParseError::TooNew(error)) => {
                return self.publish(delivery, JobResult::parked(message, *attempts, error)).await;
            }
            // A job that takes its consumers down must not go round for ever.
            Ok(_) if attempts > max_attempts => {
                let why = "its consumers stopped, or could not store a result";
                Err(AttemptError::Transient(Error::io("finish the job", why)))
            }
            Ok(job) => match attempt::run(job, store, supervisor).await {
                // By now the keys may hold the outputs of a newer input.
                Ok(_) if self.is_superseded(delivery, Status::Done).await? => return Ok(Ending::Repeated),
                Ok(outputs) => outputs.store(store).await,
                Err(error) => Err(error),
            },
        };
        let result = match attempt {
            Ok(conversion) => JobResult::done(message, *attempts, conversion),
            Err(AttemptError::Permanent(error)) => JobResult::failed(message, *attempts, &error),
            Err(AttemptError::Transient(error)) if attempts < max_attempts => return Err(error),
            Err(AttemptError::Transient(error)) => JobResult::parked(message, *attempts, &error),
        };
        self.publish(delivery, result).await
    }

    /// Publishes a result. While JetStream is full this waits and keeps the job, because giving it
    /// back would repeat the work and use up its attempts. So each worker stops after one job.
    async fn publish(&self, delivery: &Delivery, result: JobResult) -> Result<Ending, Error> {
        let mut waiting = None;
        loop {
            if self.is_superseded(delivery, result.status).await? {
                return Ok(Ending::Repeated);
            }
            match self.consumer.queue.publish_result(&result).await {
                Ok(()) => break,
                Err(PublishError::Other(error)) => return Err(error),
                Err(PublishError::Full(error)) => {
                    if waiting.is_none() {
                        waiting = Some(self.health.result_waits(&error));
                        error!(id = result.id, %error, "result waits for room");
                    }
                    sleep(PAUSE_AFTER_FAULT).await;
                }
            }
        }
        if waiting.is_some() {
            info!(id = result.id, "there is room again");
        }
        if result.status == Status::Done && delivery.may_have_lost_lease() {
            self.consumer.queue.unpark(&result.id).await?;
        }
        Ok(Ending::Published(result))
    }

    /// Whether another consumer has given the job a result meanwhile, which happens when this one was
    /// paused or cut off for longer than the lease. Only `done` here replaces `parked` there.
    async fn is_superseded(&self, delivery: &Delivery, own_status: Status) -> Result<bool, Error> {
        if !delivery.may_have_lost_lease() {
            return Ok(false);
        }
        let Some(other) = self.consumer.queue.result(&delivery.message.id).await? else { return Ok(false) };
        let is_better = own_status == Status::Done && other.result.status == Status::Parked;
        Ok(delivery.is_answered_by(&other) && !is_better)
    }
}

impl Delivery {
    fn new(raw: Message) -> Self {
        let message = JobMessage::parse(&raw.payload);
        let delivered = raw.info().map_or(1, |info| info.delivered);
        Self { raw, message, attempts: delivered.try_into().unwrap_or(u32::MAX), received: Instant::now() }
    }

    fn may_have_lost_lease(&self) -> bool {
        self.received.elapsed() >= SHORTEST_LEASE
    }

    /// Whether `stored` is a result of this very job, from after the job was queued.
    fn is_answered_by(&self, stored: &StoredResult) -> bool {
        let is_newer = self.raw.info().is_ok_and(|info| stored.message.time >= info.published);
        is_newer && stored.result.job == self.message.json
    }

    /// Tells the server that the job is in hand, for as long as this is polled.
    async fn renew_lease(&self) -> Infallible {
        loop {
            sleep(RENEWAL_INTERVAL).await;
            // If this is lost, the job is done twice at worst.
            let _ = self.raw.ack_with(AckKind::Progress).await;
        }
    }

    /// The pause before the next attempt: 1, 2, 4 … seconds.
    fn back_off(&self) -> Duration {
        let seconds = 2_u64.saturating_pow(self.attempts.saturating_sub(1));
        Duration::from_secs(seconds).min(LONGEST_BACK_OFF)
    }

    fn log(&self, ending: &Ending) {
        let id = &self.message.id;
        let attempts = self.attempts;
        match ending {
            Ending::Published(result) => {
                let input = glovebox::escape(result.input());
                let kind = result.error.as_ref().map(|error| error.kind.name());
                let error = result.error.as_ref().map(|error| &error.message);
                match result.status {
                    Status::Done => info!(id, input, attempts, "job done"),
                    Status::Failed => warn!(id, input, attempts, kind, error, "job failed"),
                    Status::Parked => error!(id, input, attempts, kind, error, "job parked"),
                }
            }
            Ending::Repeated => info!(id, attempts, "job already has its result"),
            Ending::Retried(error) => {
                let kind = error.kind().name();
                warn!(id, attempts, kind, %error, retry_in_s = self.back_off().as_secs(), "job put back");
            }
            Ending::Returned => warn!(id, attempts, "job returned at shutdown"),
        }
    }
}

impl Ending {
    /// Its name in the metrics.
    fn label(&self) -> &'static str {
        match self {
            Self::Published(result) => match result.status {
                Status::Done => "done",
                Status::Failed => "failed",
                Status::Parked => "parked",
            },
            Self::Repeated => "repeated",
            Self::Retried(_) => "retried",
            Self::Returned => "returned",
        }
    }
}
