//! The three streams of a queue: jobs until they are acknowledged, the last result of each, and
//! the parked ones.

use std::convert::Infallible;
use std::error::Error as _;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{self, DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{LastRawMessageError, LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use bytes::Bytes;
use futures_util::StreamExt;
use glovebox::Error;
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::format::{JobResult, Status, is_id};
use super::setup::{self, Address, Part, WORKERS};
use super::{nats, usage};

/// How long a call to NATS is retried: enough for a restart or an election.
pub(super) const RETRY_TIME: Duration = Duration::from_secs(60);
/// After this long without a result, a reader starts afresh in case the server forgot it.
const READER_IDLE_TIME: Duration = Duration::from_secs(5);
/// The ways in which a server says that it, the account or the stream has no room for a message.
const NO_ROOM: [ErrorCode; 5] = [
    ErrorCode::ACCOUNT_RESOURCES_EXCEEDED,
    ErrorCode::INSUFFICIENT_RESOURCES,
    ErrorCode::MEMORY_RESOURCES_EXCEEDED,
    ErrorCode::STORAGE_RESOURCES_EXCEEDED,
    ErrorCode::STREAM_STORE_FAILED,
];

/// A connection to a queue.
pub struct Queue {
    jetstream: Context,
    address: Address,
    jobs: Stream<()>,
    results: Stream<()>,
    parked: Stream<()>,
    /// The length up to which a result does not crowd the others out of their stream.
    max_result_bytes: AtomicUsize,
}

/// Why a message was not stored.
pub(super) enum PublishError {
    /// JetStream has no room for it now.
    Full(Error),
    Other(Error),
}

impl From<PublishError> for Error {
    fn from(error: PublishError) -> Self {
        match error {
            PublishError::Full(error) | PublishError::Other(error) => error,
        }
    }
}

/// A result, and the message that holds it.
pub(super) struct StoredResult {
    pub result: JobResult,
    pub message: StreamMessage,
}

impl Queue {
    /// Connects, and creates what is missing.
    pub async fn open(address: Address) -> Result<Self, Error> {
        if !is_id(&address.name) || address.name != address.name.to_ascii_lowercase() {
            return Err(usage("--queue-name takes small letters, digits, `-` and `_`"));
        }
        let jetstream = jetstream::new(nats::connect(&address.urls).await?);
        let stream = async |part| {
            let stream = jetstream.get_stream_no_info(address.stream_name(part)).await;
            stream.map_err(|cause| Error::io("open a stream", cause))
        };
        let jobs = stream(Part::Jobs).await?;
        let results = stream(Part::Results).await?;
        let parked = stream(Part::Parked).await?;
        let queue = Self { jetstream, address, jobs, results, parked, max_result_bytes: usize::MAX.into() };
        queue.set_up(None).await?;
        Ok(queue)
    }

    pub(super) fn is_connected(&self) -> bool {
        self.jetstream.client().connection_state() == async_nats::connection::State::Connected
    }

    /// Creates what is missing, and returns the source of jobs.
    pub(super) async fn set_up(&self, ack_wait: Option<Duration>) -> Result<PullConsumer, Error> {
        setup::streams(&self.jetstream, &self.address).await?;
        let results = self.results.get_info().await.map_err(|cause| Error::io("look up the results", cause))?;
        if let Ok(limit @ 1..) = usize::try_from(results.config.max_bytes) {
            self.max_result_bytes.store(limit / 16, Ordering::Relaxed);
        }
        setup::consumer(&self.jobs, ack_wait).await
    }

    /// How far the consumers have come.
    pub(super) async fn progress(&self) -> Result<consumer::Info, Error> {
        self.jobs.consumer_info(WORKERS).await.map_err(|cause| Error::io("look up the queue's consumer", cause))
    }

    /// Returns the message's sequence number once it is stored. A retry may store it twice, which is harmless.
    async fn publish(&self, part: Part, subject: &str, payload: Bytes) -> Result<u64, PublishError> {
        let subject = self.address.subject(subject);
        let publish = || async {
            let acknowledgement = self.jetstream.publish(subject.clone(), payload.clone()).await?;
            match acknowledgement.await {
                Ok(stored) => Ok(Ok(stored.sequence)),
                // Whether to wait for room is the caller's choice, so this is not retried.
                Err(cause) if is_no_room(&cause) => Ok(Err(cause)),
                Err(cause) => Err(cause),
            }
        };
        match retry(publish).await {
            Ok(Ok(sequence)) => Ok(sequence),
            Ok(Err(cause)) => {
                let action = format!("publish to {}", self.address.stream_name(part));
                let why = format_args!("the stream or JetStream's store is full ({cause})");
                Err(PublishError::Full(Error::io(action, why)))
            }
            Err(cause) => Err(PublishError::Other(Error::io(format_args!("publish to {subject}"), cause))),
        }
    }

    /// Returns the job's sequence number.
    pub(super) async fn publish_job(&self, job: &impl Serialize) -> Result<u64, PublishError> {
        let payload = serde_json::to_vec(job).map_err(|cause| PublishError::Other(Error::io("write a job", cause)))?;
        self.publish(Part::Jobs, "jobs", payload.into()).await
    }

    pub(super) async fn publish_result(&self, result: &JobResult) -> Result<(), PublishError> {
        let max_payload = self.jetstream.client().server_info().max_payload;
        let max_bytes = max_payload.min(self.max_result_bytes.load(Ordering::Relaxed));
        let payload = Bytes::from(result.clone().encode(max_bytes).map_err(PublishError::Other)?);
        // First, because a job with a result is not run again.
        if result.status == Status::Parked {
            let parked = self.publish(Part::Parked, &format!("parked.{}", result.id), payload.clone()).await;
            // Only a replay makes room there, and a replay needs consumers that go on working.
            parked.map_err(|error| PublishError::Other(error.into()))?;
        }
        self.publish(Part::Results, &format!("results.{}", result.id), payload).await?;
        Ok(())
    }

    /// The last result of a job.
    pub(super) async fn result(&self, id: &str) -> Result<Option<StoredResult>, Error> {
        let subject = self.address.subject(&format!("results.{id}"));
        let Some(message) = find(|| self.results.get_last_raw_message_by_subject(&subject)).await? else {
            return Ok(None);
        };
        let result = serde_json::from_slice(&message.payload).ok();
        Ok(result.map(|result| StoredResult { result, message }))
    }

    /// The sequence number of the latest result, after which [`Self::follow_results`] can start.
    pub(super) async fn last_result_sequence(&self) -> Result<u64, Error> {
        let info = retry(|| self.results.get_info()).await;
        let info = info.map_err(|cause| Error::io("look up the results", cause))?;
        Ok(info.state.last_sequence)
    }

    /// Passes each result after the sequence number `after` to `receive`. It outlasts any outage.
    pub(super) async fn follow_results(&self, mut after: u64, mut receive: impl FnMut(JobResult)) -> Infallible {
        loop {
            let deliver_policy = DeliverPolicy::ByStartSequence { start_sequence: after + 1 };
            let reader = self.results.create_consumer(pull::OrderedConfig { deliver_policy, ..Default::default() });
            if let Ok(reader) = reader.await
                && let Ok(mut messages) = reader.messages().await
            {
                while let Ok(Some(Ok(message))) = timeout(READER_IDLE_TIME, messages.next()).await {
                    if let Ok(info) = message.info() {
                        after = after.max(info.stream_sequence);
                    }
                    if let Ok(result) = serde_json::from_slice(&message.payload) {
                        receive(result);
                    }
                }
            }
            sleep(Duration::from_millis(200)).await;
        }
    }

    /// Forgets that a job was parked.
    pub(super) async fn unpark(&self, id: &str) -> Result<(), Error> {
        let subject = self.address.subject(&format!("parked.{id}"));
        match find(|| self.parked.get_last_raw_message_by_subject(&subject)).await? {
            Some(message) => self.remove_parked(message.sequence).await,
            None => Ok(()),
        }
    }

    async fn remove_parked(&self, sequence: u64) -> Result<(), Error> {
        let Err(cause) = self.parked.delete_message(sequence).await else { return Ok(()) };
        match find(|| self.parked.get_raw_message(sequence)).await? {
            Some(_) => Err(Error::io("remove a parked job", cause)),
            // A consumer or another replay was quicker.
            None => Ok(()),
        }
    }

    /// Shows `visit` each job that is parked now, oldest first, and queues the job again if it returns true.
    pub async fn visit_parked(&self, mut visit: impl FnMut(&JobResult) -> Result<bool, Error>) -> Result<(), Error> {
        let info = self.parked.get_info().await.map_err(|cause| Error::io("look up the parked jobs", cause))?;
        let subjects = self.address.subject("parked.*");
        let mut next = info.state.first_sequence.max(1);
        while let Some(message) = find(|| self.parked.get_first_raw_message_by_subject(&subjects, next)).await?
            && message.sequence <= info.state.last_sequence
        {
            next = message.sequence + 1;
            let result: JobResult = serde_json::from_slice(&message.payload)
                .map_err(|cause| Error::io(format_args!("read {}", message.subject), cause))?;
            if visit(&result)? {
                self.publish_job(&result.job).await?;
                self.remove_parked(message.sequence).await?;
            }
        }
        Ok(())
    }
}

fn is_no_room(error: &jetstream::context::PublishError) -> bool {
    let refusal = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
    refusal.is_some_and(|refusal| NO_ROOM.contains(&refusal.error_code()))
}

/// Repeats `call`, with growing pauses, until it succeeds or [`RETRY_TIME`] runs out.
async fn retry<T, E, F: Future<Output = Result<T, E>>>(call: impl Fn() -> F) -> Result<T, E> {
    let started = Instant::now();
    let mut pause = Duration::from_millis(100);
    loop {
        match call().await {
            Err(_) if started.elapsed() < RETRY_TIME => sleep(pause).await,
            result => return result,
        }
        pause = (pause * 2).min(Duration::from_secs(2));
    }
}

/// A stored message, if `get` finds one.
async fn find<F>(get: impl Fn() -> F) -> Result<Option<StreamMessage>, Error>
where
    F: Future<Output = Result<StreamMessage, LastRawMessageError>>,
{
    let get = || async {
        match get().await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            result => result.map(Some),
        }
    };
    retry(get).await.map_err(|cause| Error::io("read from NATS", cause))
}
