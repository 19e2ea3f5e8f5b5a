//! `consume`, `submit` and `parked`: the commands for jobs on a queue.

mod consume;
mod parked;
mod submit;

use std::env;
use std::process::ExitCode;

use clap::{Subcommand, value_parser};
use glovebox::Error;
use glovebox_service::queue::{Address, Queue};

use crate::{help, usage};

#[derive(Subcommand)]
pub enum Command {
    /// Work on jobs from a NATS queue, with files in S3
    #[command(after_help = help::CONSUME)]
    Consume(consume::Args),
    /// Queue a job for each of a store's keys, or for all below a prefix
    #[command(after_help = help::SUBMIT)]
    Submit(submit::Args),
    /// List the jobs that a fault of the store, the network or a machine stopped, or replay them
    #[command(after_help = help::PARKED)]
    Parked(parked::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode, Error> {
        match self {
            Self::Consume(args) => consume::run(args),
            Self::Submit(args) => block_on(submit::run(args)),
            Self::Parked(args) => block_on(parked::run(args)),
        }
    }
}

/// The connection runs on a thread of its own, so that a slow reader of stdout does not break it.
fn block_on(run: impl Future<Output = Result<ExitCode, Error>>) -> Result<ExitCode, Error> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.map_err(|cause| Error::io("start a runtime", cause))?.block_on(run)
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct QueueFlags {
    /// The NATS servers, separated by commas: nats://HOST:4222 or tls://HOST:4222; or set NATS_URL
    #[arg(long, env = "GLOVEBOX_NATS", value_name = "URL", hide_env_values = true)]
    nats: Option<String>,
    /// Keeps several queues apart on one server
    #[arg(long, env = "GLOVEBOX_QUEUE_NAME", value_name = "NAME", default_value = "glovebox")]
    queue_name: String,
    /// Copies of each stream, if they have to be created; use 3 on a cluster
    #[arg(long, env = "GLOVEBOX_REPLICAS", value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=5))]
    replicas: u8,
}

impl QueueFlags {
    async fn open(self) -> Result<Queue, Error> {
        let urls = self.nats.or_else(|| env::var("NATS_URL").ok());
        let urls = urls.ok_or_else(|| usage("pass --nats URL, or set NATS_URL"))?;
        Queue::open(Address { urls, name: self.queue_name, replicas: self.replicas.into() }).await
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct StoreFlag {
    /// Where the files are: s3://BUCKET, s3://BUCKET/PREFIX or file:///FOLDER
    #[arg(long = "store", env = "GLOVEBOX_STORE", value_name = "URL")]
    url: String,
}
