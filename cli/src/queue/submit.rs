//! `glovebox submit`: `convert`, `sanitize` or `text`, done by a fleet.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glovebox::{Error, Operation};
use glovebox_service::Store;
use glovebox_service::queue::{Event, JobResult, Plan, Submission};
use serde::Serialize;
use serde_json::json;

use super::{QueueFlags, StoreFlag};
use crate::console::{self, Bar};
use crate::exclude::Exclude;
use crate::flags::OptionFlags;
use crate::named::Named;
use crate::tally::Tally;
use crate::terms::{self, with_flags};

#[derive(clap::Args)]
pub struct Args {
    /// Keys or prefixes in the store; / is all of it
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<String>,
    /// The prefix under which the inputs' names are mirrored; or a key that ends in .pdf, for all their pages
    #[arg(short, long, value_name = "PREFIX")]
    output: String,
    /// What to do with each input
    #[arg(long, value_name = "NAME", default_value = "convert")]
    #[arg(value_parser = PossibleValuesParser::new(["convert", "sanitize", "text"]).try_map(|name| name.parse::<Operation>()))]
    operation: Operation,
    #[command(flatten)]
    queue: QueueFlags,
    #[command(flatten)]
    store: StoreFlag,
    /// Wait for the results, and end with the summary and exit code of convert
    #[arg(long)]
    wait: bool,
    /// Also queue the inputs that are done, or have failed for good
    #[arg(long)]
    force: bool,
    /// Print one line of JSON for each input
    #[arg(long)]
    json: bool,
    /// Show no progress, warnings or summary
    #[arg(short, long)]
    quiet: bool,
    /// The TOML file that has the presets
    #[arg(long, env = "GLOVEBOX_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    exclude: Exclude,
    #[command(flatten)]
    options: OptionFlags,
}

pub async fn run(args: Args) -> Result<ExitCode, Error> {
    let tally = Tally::start();
    let options = Named::read(args.config.as_deref())?.presets.apply(&args.options.parse()?)?;
    let store = Store::open(&args.store.url)?;
    let queue = args.queue.open().await?;
    let plan =
        Plan::new(&store, args.operation, &args.inputs, &args.output, options, |name| args.exclude.matches(name))
            .await?;

    let mut report = Report {
        json: args.json,
        quiet: args.quiet,
        wait: args.wait,
        bar: Bar::new(args.quiet),
        counts: Counts { names: plan.names(), ..Counts::default() },
        all_queued: false,
        tally,
        print_error: None,
    };
    let submission = Submission { plan, force: args.force, wait: args.wait };
    let submitted = submission.run(&queue, |event| report.event(event)).await;
    report.bar.clear();
    submitted?;
    if args.wait {
        report.say(report.tally.summary());
    }
    match report.print_error {
        Some(error) => Err(error),
        None => Ok(report.tally.exit_code()),
    }
}

struct Report {
    json: bool,
    quiet: bool,
    wait: bool,
    /// Counts the names that are submitted, and once all are, the results.
    bar: Bar,
    counts: Counts,
    all_queued: bool,
    tally: Tally,
    /// A failure to print, which does not stop the jobs.
    print_error: Option<Error>,
}

#[derive(Default)]
struct Counts {
    names: usize,
    refused: usize,
    skipped: usize,
    queued: usize,
    finished: usize,
}

#[derive(Serialize)]
struct ResultLine<'a> {
    input: &'a str,
    skipped: bool,
    #[serde(flatten)]
    result: &'a JobResult,
}

impl Report {
    fn say(&self, line: impl std::fmt::Display) {
        if !self.quiet {
            self.bar.above(|| console::say(line));
        }
    }

    fn print(&mut self, line: &impl Serialize) {
        if self.json && self.print_error.is_none() {
            self.print_error = self.bar.above(|| console::print_json(line)).err();
        }
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::Refused(input, error) => {
                let error = terms::error(error);
                self.counts.refused += 1;
                self.tally.add(Some(error.kind()));
                self.bar.above(|| console::say(format_args!("glovebox: {input}: {}: {error}", error.kind())));
                self.print(&json!({ "input": input, "error": error }));
            }
            Event::Skipped(result) => {
                self.counts.skipped += 1;
                self.result(result, true);
            }
            Event::Queued { input, id } => {
                self.counts.queued += 1;
                if !self.wait {
                    self.print(&json!({ "input": input, "id": id, "status": "queued" }));
                }
            }
            Event::QueueFull(error) => self.say(format_args!("glovebox: waiting for room: {error}")),
            Event::AllQueued => {
                self.all_queued = true;
                self.bar.clear();
                self.bar = Bar::new(self.quiet || !self.wait);
                self.say(format_args!("{} queued, {} skipped", self.counts.queued, self.counts.skipped));
            }
            Event::Finished(result) => {
                self.counts.finished += 1;
                self.result(result, false);
            }
        }
        let Counts { names, refused, skipped, queued, finished } = self.counts;
        if self.all_queued {
            self.bar.count(finished, queued, "files");
        } else {
            self.bar.count(refused + skipped + queued, names, "submitted");
        }
    }

    fn result(&mut self, result: &JobResult, skipped: bool) {
        let input = result.input();
        // Without --wait, the exit code tells only of the submitting.
        if self.wait {
            self.tally.add(result.error.as_ref().map(|error| error.kind));
            if let Some(error) = &result.error {
                let message = with_flags(&error.message);
                self.bar.above(|| console::say(format_args!("glovebox: {input}: {}: {message}", error.kind)));
            }
        }
        if !skipped && !self.json {
            for warning in result.warnings() {
                self.say(format_args!("glovebox: {input}: warning: {}", with_flags(warning)));
            }
        }
        self.print(&ResultLine { input, skipped, result });
    }
}
