//! Creates a queue's streams and its durable consumer, and gives each stream a limit.
//!
//! The server does not tell a client how large its store is, but it refuses a `max_bytes` that it
//! cannot reserve. So the room is found by asking for less and less for the results stream, and is
//! noted in that stream's description. Each step is chosen from what the server has at that moment,
//! so processes can set up together, and one can finish what another began.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{ConsumerErrorKind, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use glovebox::Error;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;
use tracing::{info, warn};

use super::sizing::{Held, Size, Sizing};

/// The durable consumer that all `consume` processes share.
pub(super) const WORKERS: &str = "workers";
const DEFAULT_ACK_WAIT: Duration = Duration::from_secs(30);
const KEEP_RESULTS: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// More jobs at once than any fleet runs. The server's defaults would stop at a few hundred.
const MAX_IN_FLIGHT: i64 = 100_000;
/// A cluster places a new stream by what its servers last reported. For up to this long that can
/// still be the reservation with which we found the room.
const STALE_REPORT_TIME: Duration = Duration::from_secs(35);
/// Creating a stream can fail because another process is creating it too.
const CREATE_RETRIES: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// Ends the description of the results stream, followed by a number.
const ROOM_NOTE: &str = "Bytes of room that glovebox found: ";
/// The ways in which a server, a cluster or an account refuses a `max_bytes` as too large.
const TOO_LARGE: [ErrorCode; 6] = [
    ErrorCode::ACCOUNT_RESOURCES_EXCEEDED,
    ErrorCode::CLUSTER_NO_PEERS,
    ErrorCode::INSUFFICIENT_RESOURCES,
    ErrorCode::MEMORY_RESOURCES_EXCEEDED,
    ErrorCode::STORAGE_RESOURCES_EXCEEDED,
    ErrorCode::STREAM_MAX_STREAM_BYTES_EXCEEDED,
];

/// Where a queue is.
pub struct Address {
    /// NATS URLs, separated by commas.
    pub urls: String,
    /// The first token of its subjects.
    pub name: String,
    /// Copies of each stream, if they have to be created.
    pub replicas: usize,
}

/// One of a queue's three streams.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Jobs,
    Results,
    Parked,
}

impl Part {
    /// A generous guess at a message's size in the store, to turn bytes into a count.
    fn message_bytes(self) -> u64 {
        if self == Self::Jobs { 512 } else { 1024 }
    }
}

impl Address {
    pub(super) fn stream_name(&self, part: Part) -> String {
        let suffix = match part {
            Part::Jobs => "JOBS",
            Part::Results => "RESULTS",
            Part::Parked => "PARKED",
        };
        format!("{}_{suffix}", self.name.to_ascii_uppercase())
    }

    pub(super) fn subject(&self, rest: &str) -> String {
        format!("{}.{rest}", self.name)
    }

    fn new_stream_config(&self, part: Part) -> Value {
        let mut config = match part {
            Part::Jobs => json!({ "subjects": [self.subject("jobs")], "retention": "workqueue" }),
            Part::Results => json!({
                "subjects": [self.subject("results.*")],
                "max_msgs_per_subject": 1,
                "max_age": KEEP_RESULTS.as_nanos(),
            }),
            Part::Parked => json!({ "subjects": [self.subject("parked.*")], "max_msgs_per_subject": 1 }),
        };
        config["name"] = self.stream_name(part).into();
        config["storage"] = "file".into();
        config["num_replicas"] = self.replicas.into();
        config
    }
}

/// A stream as the server describes it.
#[derive(Deserialize)]
struct StreamInfo {
    /// Kept as JSON, so that an update preserves the settings that our client library does not know.
    config: Value,
    state: StreamState,
}

#[derive(Deserialize)]
struct StreamState {
    bytes: u64,
    messages: u64,
}

/// How the streams that must never drop a message, those of jobs and parked jobs, are limited.
///
/// Older servers leave out a message's overhead when they check `max_bytes`. They can then accept a
/// message that does not fit, and drop the oldest to make up for it. Their `max_msgs` is exact.
#[derive(Clone, Copy, PartialEq)]
enum LimitBy {
    Bytes,
    Count,
    /// For an account that requires `max_bytes`. The count is set low, so that it is reached first.
    Both,
}

/// Those of a queue's streams that exist.
struct Streams(HashMap<Part, StreamInfo>);

/// A stream to create or update, with a new limit.
struct Step {
    part: Part,
    size: Size,
    /// Whether the limit that the server accepts is the room that is looked for.
    finds_room: bool,
}

impl Streams {
    /// The stream's limit in bytes, or an estimate if it is limited by count.
    fn limit(&self, part: Part) -> Option<u64> {
        let config = &self.0.get(&part)?.config;
        let setting = |name: &str| config[name].as_u64().filter(|limit| *limit > 0);
        if part == Part::Results || setting("max_bytes").is_some() {
            return setting("max_bytes");
        }
        setting("max_msgs").map(|count| count.saturating_mul(part.message_bytes()))
    }

    fn noted_room(&self) -> Option<u64> {
        let description = self.0.get(&Part::Results)?.config["description"].as_str()?;
        description.rsplit_once(ROOM_NOTE)?.1.parse().ok()
    }

    fn held(&self) -> Held {
        let bytes = |part| self.0.get(&part).map_or(0, |stream| stream.state.bytes);
        Held { jobs: bytes(Part::Jobs), results: bytes(Part::Results), parked: bytes(Part::Parked) }
    }

    /// What is left to do. The streams in `skipped` could not be updated.
    fn next_step(&self, skipped: &HashSet<Part>) -> Option<Step> {
        let held = self.held();
        let room = self.noted_room();
        let results_limit = self.limit(Part::Results);
        if !skipped.contains(&Part::Results) {
            match results_limit {
                None => return Some(Step { part: Part::Results, size: held.room_to_find(), finds_room: true }),
                Some(limit) if room == Some(limit) => {
                    let size = Sizing { room: limit, held }.results();
                    return Some(Step { part: Part::Results, size, finds_room: false });
                }
                Some(_) => {}
            }
        }

        let results_limit = results_limit.unwrap_or(held.results.max(1 << 20));
        let sizing = match room {
            Some(room) => Sizing { room, held },
            None => Sizing::from_results_limit(results_limit, held),
        };
        let needs_step = |part| {
            // With no note the room is a guess: good enough for a new stream, but not to narrow one that works.
            let can_be_limited = room.is_some() && !skipped.contains(&part);
            !self.0.contains_key(&part) || (self.limit(part).is_none() && can_be_limited)
        };
        if needs_step(Part::Jobs) {
            return Some(Step { part: Part::Jobs, size: sizing.jobs(results_limit), finds_room: false });
        }
        if needs_step(Part::Parked) {
            let jobs_limit = self.limit(Part::Jobs).unwrap_or(held.jobs);
            return Some(Step {
                part: Part::Parked,
                size: sizing.parked(results_limit, jobs_limit),
                finds_room: false,
            });
        }
        None
    }
}

/// Creates the streams that are missing, and limits those that have no limit.
pub(super) async fn streams(jetstream: &Context, address: &Address) -> Result<(), Error> {
    // The next size to try, for a stream whose last size was refused.
    let mut ceilings: HashMap<Part, u64> = HashMap::new();
    let mut skipped = HashSet::new();
    let mut retries = 0;
    let started = Instant::now();
    let mut limit_by = if jetstream.client().is_server_compatible(2, 15, 0) { LimitBy::Bytes } else { LimitBy::Count };
    loop {
        let streams = read_streams(jetstream, address).await?;
        let Some(step) = streams.next_step(&skipped) else { return Ok(()) };
        let name = address.stream_name(step.part);
        let existing = streams.0.get(&step.part);
        let ceiling = ceilings.get(&step.part).copied().unwrap_or(u64::MAX);
        let max_bytes = step.size.wanted.min(ceiling).max(step.size.least);

        let (verb, config) = match existing {
            Some(stream) => ("UPDATE", stream.config.clone()),
            None => ("CREATE", address.new_stream_config(step.part)),
        };
        let config = with_limit(config, &step, max_bytes, limit_by, existing);
        let cause = match jetstream.request::<_, _, Response<Value>>(format!("STREAM.{verb}.{name}"), &config).await {
            Ok(Response::Ok(_)) => {
                if existing.is_some_and(|stream| stream.state.bytes > max_bytes) {
                    warn!(stream = name, max_bytes, "the oldest results were dropped, as the JetStream store was full");
                } else if !step.finds_room {
                    info!(stream = name, max_bytes, "stream limited");
                }
                continue;
            }
            Ok(Response::Err { error })
                if error.error_code() == ErrorCode::STREAM_MAX_BYTES_REQUIRED && limit_by == LimitBy::Count =>
            {
                limit_by = LimitBy::Both;
                continue;
            }
            Ok(Response::Err { error })
                if is_too_large(&error)
                    && existing.is_none()
                    && streams.noted_room().is_some()
                    && started.elapsed() < STALE_REPORT_TIME =>
            {
                sleep(RETRY_PAUSE).await;
                continue;
            }
            Ok(Response::Err { error }) if is_too_large(&error) && max_bytes > step.size.least => {
                ceilings.insert(step.part, max_bytes - max_bytes.div_ceil(16));
                continue;
            }
            Ok(Response::Err { error }) => error.to_string(),
            Err(error) => error.to_string(),
        };
        if existing.is_some() {
            // The queue worked without the limit, so this is no reason to stop it.
            warn!(stream = name, error = cause, "cannot limit the stream; give it a max_bytes");
            skipped.insert(step.part);
        } else if retries < CREATE_RETRIES {
            retries += 1;
            sleep(RETRY_PAUSE).await;
        } else {
            return Err(Error::io(format_args!("create the stream {name}"), cause));
        }
    }
}

fn is_too_large(error: &jetstream::Error) -> bool {
    TOO_LARGE.contains(&error.error_code())
}

fn with_limit(
    mut config: Value,
    step: &Step,
    max_bytes: u64,
    limit_by: LimitBy,
    existing: Option<&StreamInfo>,
) -> Value {
    let limit_by = if step.part == Part::Results { LimitBy::Bytes } else { limit_by };
    if limit_by != LimitBy::Count {
        config["max_bytes"] = max_bytes.into();
    }
    if limit_by != LimitBy::Bytes {
        let (held_messages, held_bytes) = existing.map_or((0, 0), |stream| (stream.state.messages, stream.state.bytes));
        let margin = if limit_by == LimitBy::Both { 4 } else { 1 };
        let more_messages = max_bytes.saturating_sub(held_bytes) / (margin * step.part.message_bytes());
        config["max_msgs"] = (held_messages + more_messages.max(1)).into();
    }
    if step.part != Part::Results {
        // A full stream refuses a new job. By default it would drop the oldest one.
        config["discard"] = "new".into();
    }
    if step.finds_room {
        let description = config["description"].as_str().unwrap_or_default();
        let operators_text = description.split(ROOM_NOTE).next().unwrap_or_default().trim_end();
        config["description"] = format!("{operators_text} {ROOM_NOTE}{max_bytes}").trim_start().into();
    }
    config
}

async fn read_streams(jetstream: &Context, address: &Address) -> Result<Streams, Error> {
    let mut streams = HashMap::new();
    for part in [Part::Jobs, Part::Parked, Part::Results] {
        let name = address.stream_name(part);
        let action = format!("look up the stream {name} (is JetStream on?)");
        match retry_once(|| jetstream.request(format!("STREAM.INFO.{name}"), &())).await {
            Ok(Response::Ok(stream)) => {
                streams.insert(part, stream);
            }
            Ok(Response::Err { error }) if error.error_code() == ErrorCode::STREAM_NOT_FOUND => {}
            Ok(Response::Err { error }) => return Err(Error::io(action, error)),
            Err(error) => return Err(Error::io(action, error)),
        }
    }
    Ok(Streams(streams))
}

/// Creates the durable consumer if it is missing. One that exists keeps its settings, but for `ack_wait`.
pub(super) async fn consumer(jobs: &Stream<()>, ack_wait: Option<Duration>) -> Result<PullConsumer, Error> {
    let config = |max_ack_pending| pull::Config {
        durable_name: Some(WORKERS.to_owned()),
        ack_wait: ack_wait.unwrap_or(DEFAULT_ACK_WAIT),
        max_ack_pending,
        max_waiting: MAX_IN_FLIGHT,
        ..pull::Config::default()
    };
    let get_or_create = || async {
        let consumer = jobs.get_or_create_consumer(WORKERS, config(MAX_IN_FLIGHT)).await;
        match consumer.as_ref().map_err(|error| error.kind()) {
            Err(ConsumerErrorKind::JetStream(error))
                if error.error_code() == ErrorCode::CONSUMER_MAX_PENDING_ACK_EXCESS =>
            {
                // For zero the server chooses a number within its own limit and the account's.
                jobs.get_or_create_consumer(WORKERS, config(0)).await
            }
            _ => consumer,
        }
    };
    let failed = |cause| Error::io("set up the queue's consumer", cause);
    let workers = retry_once(get_or_create).await.map_err(failed)?;
    let mut existing = workers.cached_info().config.clone();
    if let Some(ack_wait) = ack_wait
        && ack_wait != existing.ack_wait
    {
        existing.ack_wait = ack_wait;
        jobs.create_consumer(existing).await.map_err(failed)?;
    }
    Ok(workers)
}

/// Processes that start together race to create things; the loser finds them the second time.
async fn retry_once<T, E, F: Future<Output = Result<T, E>>>(call: impl Fn() -> F) -> Result<T, E> {
    if let Ok(value) = call().await {
        return Ok(value);
    }
    sleep(RETRY_PAUSE).await;
    call().await
}
