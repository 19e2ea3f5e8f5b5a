//! Runs one operation over many inputs in parallel, and reports on each in the order given.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, thread};

use clap::ValueHint;
use glovebox::{Answer, Config, Error, Glovebox, Operation, Options, Progress, Warning};
use serde::Serialize;
use serde_json::json;

use crate::console::{self, Bar};
use crate::exclude::Exclude;
use crate::flags::OptionFlags;
use crate::settings::{self, Settings};
use crate::sources::{self, Shown, Source};
use crate::tally::Tally;
use crate::{terms, usage};

#[derive(clap::Args)]
#[group(id = "batch")]
pub struct Args {
    /// Files, folders, or - for stdin. The format is found from the content
    #[arg(value_name = "IN", required = true, value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// Print one line of JSON for each input
    #[arg(long)]
    pub json: bool,
    /// How many files, or runs of a document's pages, to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no progress, warnings or summary
    #[arg(short, long)]
    quiet: bool,
    /// A file whose first line is a PDF's password; or set GLOVEBOX_PASSWORD
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    password_file: Option<PathBuf>,
    #[command(flatten)]
    exclude: Exclude,
    #[command(flatten)]
    options: OptionFlags,
    #[command(flatten)]
    settings: Settings,
}

/// What an input gave when it did not fail. Serialised, it is the rest of its `--json` line.
pub trait Success: Serialize + Send {
    fn warnings(&self) -> &[Warning];

    /// Prints the result for a person. With several inputs, it must say which one it is about.
    fn print(&self, heading: Option<Shown>) -> Result<(), Error>;
}

impl Args {
    /// The inputs, but for those below the folder `output`.
    pub fn sources(&self, output: Option<&Path>) -> Result<Vec<Source>, Error> {
        sources::collect(&self.inputs, output, &self.exclude)
    }

    /// The options, with their presets and the password.
    pub fn options(&self) -> Result<Options, Error> {
        let options = self.settings.named()?.presets.apply(&self.options.parse()?)?;
        let password = match &self.password_file {
            Some(path) => {
                let text = fs::read_to_string(path);
                let text = text.map_err(|cause| Error::io(format_args!("read {}", Shown(path)), cause))?;
                text.trim_start_matches('\u{feff}').lines().next().map(str::to_owned)
            }
            None => match env::var("GLOVEBOX_PASSWORD") {
                Err(env::VarError::NotUnicode(_)) => return Err(usage("GLOVEBOX_PASSWORD is not UTF-8")),
                password => password.ok(),
            },
        };
        Ok(match password {
            Some(password) => options.password(password),
            None => options,
        })
    }

    /// Runs `operation` on each source with the options for its index, and has `deliver` deal with the answer.
    /// A source for which there are no options is skipped.
    pub fn run<'o, T: Success>(
        &self,
        operation: Operation,
        sources: &[Source],
        options: impl Fn(usize) -> Option<&'o Options> + Sync,
        deliver: impl Fn(usize, Answer) -> Result<T, Error> + Sync,
    ) -> Result<ExitCode, Error> {
        let threads = self.places().min(sources.len()).max(1);
        let glovebox = self.start(threads, sources.len(), (0..sources.len()).find_map(&options))?;
        let several = sources.len() != 1;
        let bar = Bar::new(self.quiet);
        let reporter = Reporter { args: self, sources, reported: 0, waiting: BTreeMap::new(), tally: Tally::start() };
        let reporter = Mutex::new(reporter);
        let next = AtomicUsize::new(0);
        let finished = AtomicUsize::new(0);

        let work_through = || loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(source) = sources.get(index) else { break };
            let job = glovebox.job().progress(|progress| count_pages(&bar, source, several, progress));
            let result = options(index).map(|options| {
                let answer = source.upload().and_then(|upload| job.run(operation, upload, options));
                let mut answer = answer.map_err(|error| error.reworded(source.name_part(error.message())))?;
                for warning in answer.warnings_mut() {
                    warning.message = source.name_part(&warning.message);
                }
                deliver(index, terms::answer(answer))
            });
            let mut reporter = reporter.lock().unwrap_or_else(PoisonError::into_inner);
            bar.note("");
            bar.count(finished.fetch_add(1, Ordering::Relaxed) + 1, sources.len(), "files");
            reporter.add(index, result, &bar);
        };
        bar.count(0, sources.len(), "files");
        thread::scope(|scope| {
            for _ in 1..threads {
                // With fewer threads than asked for, the work still gets done.
                let _ = thread::Builder::new().spawn_scoped(scope, work_through);
            }
            work_through();
        });

        bar.clear();
        let tally = reporter.into_inner().unwrap_or_else(PoisonError::into_inner).tally;
        if (several || tally.skipped > 0) && !self.quiet {
            console::say(tally.summary());
        }
        Ok(tally.exit_code())
    }

    fn places(&self) -> usize {
        settings::jobs_or_cores(self.jobs.map(usize::from))
    }

    /// One input needs no spare workers and only the fork servers that it uses. Several get theirs
    /// at once, so that a missing layer is one error.
    fn start(&self, threads: usize, inputs: usize, options: Option<&Options>) -> Result<Glovebox, Error> {
        let config = Config::default().concurrency(self.places()).queue(threads);
        let config = config.warm(if inputs > threads { threads } else { 0 });
        let mut builder = self.settings.builder(config)?.waiting_helpers(0).lazy(inputs < 2);
        let named = self.settings.named()?.watermarks;
        for name in options.into_iter().flat_map(Options::watermarks) {
            builder = builder.watermark(name, named.get(name).map_or(Path::new(name), PathBuf::as_path));
        }
        builder.build()
    }
}

/// Pages have the bar when there is one input, and a note beside it when there are several.
fn count_pages(bar: &Bar, source: &Source, several: bool, Progress { done, total, .. }: Progress) {
    match total {
        Some(total) if !several => bar.count(done as usize, total as usize, "pages"),
        Some(total @ 2..) => bar.note(format_args!("{}: page {done} of {total}", Shown(&source.name))),
        _ => {}
    }
}

/// Holds each result until those of the inputs before it have been printed.
struct Reporter<'a, T> {
    args: &'a Args,
    sources: &'a [Source],
    reported: usize,
    waiting: BTreeMap<usize, Option<Result<T, Error>>>,
    tally: Tally,
}

#[derive(Serialize)]
struct Line<'a, T> {
    input: String,
    #[serde(flatten)]
    result: &'a T,
}

impl<T: Success> Reporter<'_, T> {
    fn add(&mut self, index: usize, result: Option<Result<T, Error>>, bar: &Bar) {
        self.waiting.insert(index, result);
        while let Some(result) = self.waiting.remove(&self.reported) {
            let source = &self.sources[self.reported];
            self.reported += 1;
            let Some(result) = result else {
                self.tally.skipped += 1;
                if self.args.json {
                    let line = Line { input: Shown(&source.path).to_string(), result: &json!({ "skipped": true }) };
                    // The next result will meet the same fault, and report it.
                    let _ = bar.above(|| console::print_json(&line));
                }
                continue;
            };
            let error = bar.above(|| {
                let printed = result.and_then(|success| self.print_success(source, &success));
                printed.inspect_err(|error| self.print_failure(source, error)).err()
            });
            self.tally.add(error.map(|error| error.kind()));
        }
    }

    fn print_success(&self, source: &Source, success: &T) -> Result<(), Error> {
        let input = Shown(&source.path);
        if self.args.json {
            return console::print_json(&Line { input: input.to_string(), result: success });
        }
        for warning in success.warnings().iter().filter(|_| !self.args.quiet) {
            console::say(format_args!("glovebox: {input}: warning: {}", warning.message));
        }
        success.print((self.sources.len() > 1).then_some(input))
    }

    fn print_failure(&self, source: &Source, error: &Error) {
        let input = Shown(&source.path);
        let error = terms::error(error);
        console::say(format_args!("glovebox: {input}: {}: {error}", error.kind()));
        if self.args.json {
            // The exit code and stderr already tell of a failure.
            let _ = console::print_json(&Line { input: input.to_string(), result: &json!({ "error": error }) });
        }
    }
}
