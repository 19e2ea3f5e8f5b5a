//! `glovebox parked`: the jobs that ran out of attempts.

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use glovebox::{Error, escape};
use glovebox_service::queue::JobResult;

use super::QueueFlags;
use crate::{console, terms, usage};

#[derive(clap::Args)]
pub struct Args {
    /// Only the jobs with these ids
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    queue: QueueFlags,
    /// Queue the jobs again
    #[arg(long)]
    replay: bool,
    /// Print each job's result as a line of JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<ExitCode, Error> {
    let mut unseen: HashSet<_> = args.ids.iter().collect();
    let mut count = 0;
    let visit = |result: &JobResult| {
        let chosen = args.ids.is_empty() || unseen.remove(&result.id);
        if chosen {
            count += 1;
            if args.json {
                console::print_json(result)?;
            } else {
                print_line(result)?;
            }
        }
        Ok(chosen && args.replay)
    };
    args.queue.open().await?.visit_parked(visit).await?;
    console::say(format_args!("{count} {}", if args.replay { "replayed" } else { "parked" }));
    match args.ids.iter().find(|id| unseen.contains(id)) {
        Some(id) => Err(usage(format_args!("no parked job has the id {id}"))),
        None => Ok(ExitCode::SUCCESS),
    }
}

fn print_line(result: &JobResult) -> Result<(), Error> {
    let why = terms::with_flags(result.error.as_ref().map_or("", |error| &error.message));
    console::print(|out| Ok(writeln!(out, "{}\t{}\t{}", escape(&result.id), escape(result.input()), escape(&why))?))
}
