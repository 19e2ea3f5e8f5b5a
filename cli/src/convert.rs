//! `convert` and `sanitize`: the commands that write files.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueHint;
use glovebox::{Answer, Converted, Error, Operation, Warning};
use serde::Serialize;
use serde_json::Value;

use crate::batch::{self, Success};
use crate::destination::{Destination, Kind};
use crate::sources::{Shown, Source};
use crate::{console, interrupt, usage, write};

#[derive(clap::Args)]
pub struct Args {
    /// A file, whose extension gives the format; a folder, ending in /; or - for stdout. One PDF can take several inputs
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
    /// Leave out the inputs whose outputs are there already, as after a run that was stopped
    #[arg(long)]
    skip_existing: bool,
    #[command(flatten)]
    batch: batch::Args,
}

pub fn run(operation: Operation, Args { output, skip_existing, batch }: Args) -> Result<ExitCode, Error> {
    let mut sources = batch.sources(Some(&output))?;
    let destination = Destination::plan(operation, &output, batch.options()?, &sources)?;
    if destination.kind == Kind::Stdout && batch.json {
        return Err(usage("--json and the output cannot both go to stdout"));
    }
    if destination.kind != Kind::Folder && !destination.is_one_pdf() && !batch.inputs.contains(&sources[0].path) {
        return Err(usage("a folder of inputs needs a folder: end -o with a slash, as in -o out/"));
    }
    if destination.is_one_pdf() && sources.len() > 1 {
        sources = vec![Source::combined(sources, &output)];
    }
    let is_due: Vec<_> =
        destination.namings.iter().map(|naming| !(skip_existing && destination.is_written(naming))).collect();
    interrupt::watch()?;
    let options = |index: usize| is_due[index].then(|| destination.namings[index].options());
    batch.run(operation, &sources, options, |index, answer| {
        let Answer::Files(converted) = answer else { return Err(usage(format_args!("{operation} makes no file"))) };
        let naming = &destination.namings[index];
        let paths = converted.outputs.iter().map(|output| destination.path(naming, &converted, output));
        let paths: Vec<_> = paths.collect::<Result<_, _>>()?;
        match destination.kind {
            Kind::Stdout => console::print(|out| converted.output().write_to(out))?,
            Kind::File | Kind::Folder => write::all(&converted.outputs, &paths)?,
        }
        Written::new(converted, &paths, batch.json)
    })
}

/// What is left to report of a conversion once its bytes are in place.
#[derive(Serialize)]
struct Written {
    /// The library's result, with a `path` in each output.
    #[serde(flatten)]
    report: Option<Value>,
    #[serde(skip)]
    warnings: Vec<Warning>,
    #[serde(skip)]
    placeholders: Option<String>,
}

impl Written {
    fn new(converted: Converted, paths: &[PathBuf], json: bool) -> Result<Self, Error> {
        let mut report = json.then(|| serde_json::to_value(&converted)).transpose().map_err(io::Error::from)?;
        let outputs = report.as_mut().and_then(|report| report["outputs"].as_array_mut());
        for (output, path) in outputs.into_iter().flatten().zip(paths) {
            output["path"] = Shown(path).to_string().into();
        }
        let placeholders = converted.placeholders.map(|found| {
            format!("blurhash {} thumbhash {} dominant {}", found.blurhash, found.thumbhash, found.dominant)
        });
        Ok(Self { report, warnings: converted.warnings, placeholders })
    }
}

impl Success for Written {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Placeholders go to stderr, as stdout may hold the picture.
    fn print(&self, heading: Option<Shown>) -> Result<(), Error> {
        if let Some(placeholders) = &self.placeholders {
            console::say(heading.map(|name| format!("{name}: ")).unwrap_or_default() + placeholders);
        }
        Ok(())
    }
}
