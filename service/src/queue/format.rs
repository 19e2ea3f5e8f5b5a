//! A job and its result as JSON. Other programs write and read these, and streams keep them across
//! upgrades: a result may gain fields, and any other change needs a new version.

use std::fmt::Display;

use glovebox::{Error, ErrorKind, Operation, Options};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::usage;

/// Of a result, and of a job that converts.
const VERSION: u64 = 1;
/// Of a job with another operation, or with further inputs. A consumer that knows only version 1 parks it, where it would fail a field
/// that it does not know.
const LATER_VERSION: u64 = 2;
/// A result repeats its job, and must fit in a message too.
const MAX_JOB_BYTES: usize = 64 << 10;

/// One input to work on.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct QueuedJob {
    version: u64,
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    operation: Option<Operation>,
    pub input: String,
    /// Further inputs, whose pages follow the first one's in a PDF.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub append: Vec<String>,
    /// The key of the output, or the one after which several are named.
    pub output: String,
    #[serde(default)]
    pub options: Options,
}

impl QueuedJob {
    /// A job whose id is the same as long as the request and the input's `revision` are.
    pub fn new(
        operation: Operation,
        input: String,
        append: Vec<String>,
        revision: &str,
        output: String,
        options: Options,
    ) -> Self {
        let operation = Some(operation).filter(|operation| *operation != Operation::Convert);
        let mut pairs: Vec<_> = options.pairs().collect();
        pairs.extend(operation.map(|operation| ("operation", operation.to_string())));
        pairs.extend(append.iter().map(|key| ("append", key.clone())));
        let id = digest(serde_json::json!([input, revision, output, pairs]).to_string().as_bytes());
        let version = if operation.is_some() || !append.is_empty() { LATER_VERSION } else { VERSION };
        Self { version, id, operation, input, append, output, options }
    }

    /// All its inputs, in order.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        [&self.input].into_iter().chain(&self.append).map(String::as_str)
    }

    pub fn operation(&self) -> Operation {
        self.operation.unwrap_or(Operation::Convert)
    }
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

/// An id is the last token of a subject, so it may hold no dot, wildcard or space.
pub(super) fn is_id(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// A message from the job stream. Whatever it holds, it has an id and gets a result.
pub(super) struct JobMessage {
    pub id: String,
    /// The job as its result repeats it: null if it is not one.
    pub json: Value,
    pub job: Result<QueuedJob, ParseError>,
}

/// Why a message is not a job that this release can run.
pub(super) enum ParseError {
    Invalid(Error),
    /// A later release may read it.
    TooNew(Error),
}

impl JobMessage {
    pub fn parse(payload: &[u8]) -> Self {
        let default_id = digest(payload);
        let mut fields = match serde_json::from_slice(payload) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Self::invalid(default_id, "it is not a JSON object"),
            Err(why) => return Self::invalid(default_id, why),
        };
        let id = match fields.entry("id").or_insert(default_id.as_str().into()) {
            Value::String(id) if is_id(id) => id.clone(),
            _ => return Self::invalid(default_id, "`id` takes 1 to 128 letters, digits, `-` and `_`"),
        };
        if payload.len() > MAX_JOB_BYTES {
            return Self::invalid(id, "it is longer than 64 KiB");
        }
        let json = Value::Object(fields);
        match json["version"].as_u64() {
            Some(VERSION | LATER_VERSION) => match QueuedJob::deserialize(&json) {
                Ok(job) if job.operation() == Operation::Inspect => {
                    Self::invalid(id, "`operation` is convert, sanitize or text")
                }
                Ok(job) => Self { id, json, job: Ok(job) },
                Err(why) => Self::invalid(id, why),
            },
            Some(version @ 3..) => {
                let error = usage(format_args!("the job has version {version}; upgrade the consumers and replay it"));
                Self { id, json, job: Err(ParseError::TooNew(error)) }
            }
            _ => Self::invalid(id, format_args!("`version` must be {VERSION} or {LATER_VERSION}")),
        }
    }

    fn invalid(id: String, why: impl Display) -> Self {
        let error = usage(format_args!("not a valid job: {why}"));
        Self { id, json: Value::Null, job: Err(ParseError::Invalid(error)) }
    }
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every output is stored.
    Done,
    /// The file or the request is at fault, so the job is not tried again.
    Failed,
    /// Something else is at fault. The job waits to be replayed.
    Parked,
}

/// Why a job did not succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobError {
    /// One of the kinds that the library and the command report.
    pub kind: ErrorKind,
    /// What failed.
    pub message: String,
    /// What a refused file seems to be, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seems: Option<String>,
}

impl From<&Error> for JobError {
    fn from(error: &Error) -> Self {
        Self { kind: error.kind(), message: error.message().to_owned(), seems: error.seems().map(str::to_owned) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredOutput {
    pub key: String,
    pub bytes: u64,
    /// The rest of the library's description of the output.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// What a job made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversion {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<StoredOutput>,
    /// How many further outputs were stored but do not fit in the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlisted_outputs: Option<usize>,
    /// The library's facts, warnings, helpers and placeholders.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// The result of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobResult {
    version: u64,
    /// The job's id.
    pub id: String,
    /// How it ended.
    pub status: Status,
    /// How often it was delivered.
    pub attempts: u32,
    pub(super) job: Value,
    /// Present unless it is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<JobError>,
    #[serde(flatten)]
    pub(super) conversion: Conversion,
}

impl JobResult {
    pub(super) fn done(message: &JobMessage, attempts: u32, conversion: Conversion) -> Self {
        Self { conversion, ..Self::new(message, attempts, Status::Done) }
    }

    pub(super) fn failed(message: &JobMessage, attempts: u32, error: &Error) -> Self {
        Self { error: Some(error.into()), ..Self::new(message, attempts, Status::Failed) }
    }

    pub(super) fn parked(message: &JobMessage, attempts: u32, error: &Error) -> Self {
        Self { error: Some(error.into()), ..Self::new(message, attempts, Status::Parked) }
    }

    fn new(message: &JobMessage, attempts: u32, status: Status) -> Self {
        Self {
            version: VERSION,
            id: message.id.clone(),
            status,
            attempts,
            job: message.json.clone(),
            error: None,
            conversion: Conversion::default(),
        }
    }

    /// The key of the job's input; empty if the message was no job.
    pub fn input(&self) -> &str {
        self.job["input"].as_str().unwrap_or_default()
    }

    /// The message of each warning.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let warnings = self.conversion.details.get("warnings").and_then(Value::as_array);
        warnings.into_iter().flatten().filter_map(|warning| warning["message"].as_str())
    }

    /// As JSON of at most `max_bytes`, if leaving out the last outputs can achieve that.
    pub(super) fn encode(mut self, max_bytes: usize) -> Result<Vec<u8>, Error> {
        let all = self.conversion.outputs.len();
        loop {
            let json = serde_json::to_vec(&self).map_err(std::io::Error::from)?;
            if json.len() <= max_bytes || self.conversion.outputs.is_empty() {
                return Ok(json);
            }
            self.conversion.outputs.truncate(self.conversion.outputs.len() / 2);
            self.conversion.unlisted_outputs = Some(all - self.conversion.outputs.len());
        }
    }
}
