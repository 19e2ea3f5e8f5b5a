//! The steps of one attempt at a job: fetch the input and work on it in the sandbox, then store the outputs.

use std::io::{self, BufWriter, Write};

use futures_util::{StreamExt, TryStreamExt, stream};
use glovebox::naming::{Claims, Naming, over_input};
use glovebox::{Answer, Converted, Error, Format, Operation, Options, Spool, Spooled, Text, Upload};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::Store;
use super::format::{Conversion, QueuedJob};
use crate::Supervisor;
use crate::store::FetchError;

/// Outputs of one job that are stored at once.
const PARALLEL_PUTS: usize = 8;

/// Why an attempt failed, which decides whether there is another.
pub(super) enum AttemptError {
    /// The file or the request is at fault.
    Permanent(Error),
    /// The store, the network or this machine is at fault.
    Transient(Error),
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        if error.kind().is_transient() { Self::Transient(error) } else { Self::Permanent(error) }
    }
}

impl From<FetchError> for AttemptError {
    fn from(error: FetchError) -> Self {
        match error {
            FetchError::NoObject(error) => Self::Permanent(error),
            FetchError::Other(error) => error.into(),
        }
    }
}

/// The outputs of a job, not yet stored.
pub(super) struct Outputs {
    files: Vec<File>,
    /// The library's account of the job, with a key for each output.
    account: Value,
}

struct File {
    key: String,
    content: Spooled,
    media_type: &'static str,
}

pub(super) async fn run(job: &QueuedJob, store: &Store, supervisor: &Supervisor) -> Result<Outputs, AttemptError> {
    let operation = job.operation();
    let output = store.key(&job.output)?;
    let given = supervisor.glovebox().presets().apply(&job.options)?;
    let naming = Naming::like(output.as_ref().into(), &with_format(operation, given.clone()));
    let options = if operation == Operation::Text { &given } else { naming.options() };
    options.check(operation)?;
    // No output may replace an input.
    let mut claims = Claims::default();
    claims.add(job.input.as_ref(), &naming)?;
    let mut keys = Vec::new();
    for input in job.inputs() {
        keys.push(store.key(input)?);
        claims.spare(input.as_ref())?;
        if operation == Operation::Text && input == job.output {
            return Err(over_input(input.as_ref()).into());
        }
    }

    let mut files = Vec::new();
    for key in &keys {
        files.push(store.fetch(key, supervisor.glovebox()).await?);
    }
    let upload = Upload::several(files);
    let outputs = match supervisor.run(operation, upload, options).await? {
        Answer::Files(converted) => Outputs::of_files(&converted, &naming),
        Answer::Text(text) => {
            let (key, spool) = (output.to_string(), supervisor.glovebox().new_spool());
            spawn_blocking(move || Outputs::of_text(&text, key, spool)).await.unwrap_or_else(|why| Err(why.into()))
        }
        Answer::Facts(_) => unreachable!("a job that only inspects is refused when it is read"),
    };
    Ok(outputs.map_err(|why| Error::from_io("store the output", why))?)
}

/// The options, with the format that `operation` always writes if it has one.
pub(super) fn with_format(operation: Operation, options: Options) -> Options {
    if operation == Operation::Sanitize && options.get("format").is_none() {
        options.format(Format::Pdf)
    } else {
        options
    }
}

impl Outputs {
    fn of_files(converted: &Converted, naming: &Naming) -> io::Result<Self> {
        let mut account = serde_json::to_value(converted)?;
        let mut files = Vec::new();
        for (index, output) in converted.outputs.iter().enumerate() {
            let key = naming.of(converted, output).to_string_lossy().into_owned();
            account["outputs"][index]["key"] = key.as_str().into();
            files.push(File { key, content: output.content().clone(), media_type: output.format.media_type() });
        }
        Ok(Self { files, account })
    }

    /// Plain text, or under a key that ends in `.json` each word with its box.
    fn of_text(text: &Text, key: String, mut spool: Spool) -> io::Result<Self> {
        let media_type = if key.ends_with(".json") {
            let mut writer = BufWriter::new(&mut spool);
            serde_json::to_writer(&mut writer, text)?;
            writer.flush()?;
            "application/json"
        } else {
            text.write_to(&mut spool).map_err(io::Error::other)?;
            "text/plain; charset=utf-8"
        };
        let content = spool.finish();
        let outputs = json!([{ "key": key, "bytes": content.size() }]);
        let mut account = json!({ "outputs": outputs, "facts": text.facts, "warnings": text.warnings });
        if !text.helpers.is_empty() {
            account["helpers"] = json!(text.helpers);
        }
        Ok(Self { files: vec![File { key, content, media_type }], account })
    }

    pub async fn store(self, store: &Store) -> Result<Conversion, AttemptError> {
        let mut puts = Vec::new();
        for File { key, content, media_type } in &self.files {
            puts.push(store.put(store.key(key)?, content, media_type));
        }
        stream::iter(puts).buffer_unordered(PARALLEL_PUTS).try_collect::<()>().await?;
        let conversion = serde_json::from_value(self.account).map_err(io::Error::from).map_err(Error::from)?;
        Ok(conversion)
    }
}
