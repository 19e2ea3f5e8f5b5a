//! `glovebox consume`: one member of a fleet.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use clap::value_parser;
use glovebox::Error;
use glovebox::units::parse_duration;
use glovebox_service::Store;
use glovebox_service::queue::Consumer;
use tokio::net::TcpListener;

use super::{QueueFlags, StoreFlag};
use crate::config::Daemon;
use crate::serve::{Pool, address};
use crate::settings::Settings;
use crate::usage;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    queue: QueueFlags,
    #[command(flatten)]
    store: StoreFlag,
    /// How long a silent consumer keeps its jobs. It is set for the whole queue [default: as it is, at first 30]
    #[arg(long, value_name = "SECONDS", value_parser = lease)]
    ack_wait: Option<Duration>,
    /// Deliveries of a job before it is parked. The pause between them doubles, from 1 s to 5 minutes
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// Answer /healthz, /readyz and /metrics on this address and port
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    pool: Pool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    daemon: Daemon,
}

fn lease(text: &str) -> Result<Duration, Error> {
    let time = parse_duration(text)?;
    if time < Duration::from_secs(1) {
        return Err(usage("expected at least a second"));
    }
    Ok(time)
}

pub fn run(args: Args) -> Result<ExitCode, Error> {
    let runtime = args.daemon.start()?;
    let store = Store::open(&args.store.url)?;
    let workers = args.pool.jobs();
    let glovebox = args
        .settings
        .daemon_builder(args.pool.config().queue(workers), &args.daemon.watermark)?
        .waiting_helpers(args.pool.waiting_helpers())
        .build()?;
    runtime.block_on(async {
        let queue = args.queue.open().await?;
        let supervisor = args.daemon.supervisor(glovebox)?;
        if let Some(address) = args.listen {
            let listener = TcpListener::bind(address).await;
            let listener = listener.map_err(|cause| Error::io(format_args!("listen on {address}"), cause))?;
            tokio::spawn(supervisor.serve(listener));
        }
        let consumer =
            Consumer { queue, store, supervisor, workers, ack_wait: args.ack_wait, max_attempts: args.max_attempts };
        consumer.run().await
    })?;
    Ok(ExitCode::SUCCESS)
}
