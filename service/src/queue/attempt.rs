//! The steps of one attempt at a job: fetch the input and convert it in the sandbox, then store the outputs.

use std::io;

use futures_util::{StreamExt, TryStreamExt, stream};
use glovebox::Answer;
use glovebox::naming::{Claims, Naming};
use glovebox::{Converted, Error, Operation};

use super::Store;
use super::format::{Conversion, QueuedJob};
use super::store::FetchError;
use crate::Supervisor;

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
    converted: Converted,
    /// The key of each output.
    keys: Vec<String>,
}

pub(super) async fn convert(job: &QueuedJob, store: &Store, supervisor: &Supervisor) -> Result<Outputs, AttemptError> {
    let input = store.key(&job.input)?;
    let output = store.key(&job.output)?;
    let naming = Naming::like(output.as_ref().into(), &job.options);
    naming.options().check(Operation::Convert)?;
    // No output may replace the input.
    let mut claims = Claims::default();
    claims.add(job.input.as_ref(), &naming)?;
    claims.spare(job.input.as_ref())?;

    let upload = store.fetch(&input, supervisor.glovebox()).await?;
    let Answer::Files(converted) = supervisor.run(Operation::Convert, upload, naming.options()).await? else {
        unreachable!("a conversion answers with files")
    };
    let names = converted.outputs.iter().map(|output| naming.of(&converted, output));
    let keys = names.map(|name| name.to_string_lossy().into_owned()).collect();
    Ok(Outputs { converted, keys })
}

impl Outputs {
    pub async fn store(self, store: &Store) -> Result<Conversion, AttemptError> {
        let mut puts = Vec::new();
        for (key, output) in self.keys.iter().zip(&self.converted.outputs) {
            puts.push(store.put(store.key(key)?, output));
        }
        stream::iter(puts).buffer_unordered(PARALLEL_PUTS).try_collect::<()>().await?;
        let conversion = self.describe().map_err(io::Error::from).map_err(Error::from)?;
        Ok(conversion)
    }

    /// The library's account of the conversion, with a key for each output.
    fn describe(&self) -> serde_json::Result<Conversion> {
        let mut account = serde_json::to_value(&self.converted)?;
        for (index, key) in self.keys.iter().enumerate() {
            account["outputs"][index]["key"] = key.as_str().into();
        }
        serde_json::from_value(account)
    }
}
