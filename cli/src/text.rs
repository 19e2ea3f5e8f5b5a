//! `text`, to stdout or to files.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueHint;
use glovebox::naming::for_texts;
use glovebox::{Answer, Error, Facts, Helper, Operation, Text, Warning};
use serde::Serialize;

use crate::batch::{self, Success};
use crate::destination::{Inputs, Kind};
use crate::sources::Shown;
use crate::{interrupt, read, usage, write};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a folder, ending in /. With --json, or in a file called *.json, each word has its box [default: stdout]
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: Option<PathBuf>,
    /// Leave out the inputs whose text is there already
    #[arg(long, requires = "output")]
    skip_existing: bool,
    #[command(flatten)]
    batch: batch::Args,
}

pub fn run(Args { output, skip_existing, batch }: Args) -> Result<ExitCode, Error> {
    let Some(output) = output.filter(|output| Kind::of(output) != Kind::Stdout) else {
        return read::run(Operation::Text, &batch);
    };
    let (options, sources) = (batch.options()?, batch.sources(Some(&output))?);
    let names: Vec<_> = sources.iter().map(|source| source.name.as_path()).collect();
    let paths = match (Kind::of(&output), &sources[..]) {
        (Kind::Folder, _) => for_texts(&output, &names, if batch.json { "json" } else { "txt" })?,
        (_, [source]) if batch.inputs.contains(&source.path) => vec![output],
        _ => return Err(usage("several inputs need a folder: end -o with a slash, as in -o out/")),
    };
    let inputs = Inputs::of(&sources);
    paths.iter().try_for_each(|path| inputs.spare(path))?;
    let is_due: Vec<_> = paths.iter().map(|path| !(skip_existing && path.is_file())).collect();
    interrupt::watch()?;
    batch.run(
        Operation::Text,
        &sources,
        |index| is_due[index].then_some(&options),
        |index, answer| {
            let Answer::Text(text) = answer else { return Err(usage("that is no text")) };
            let path = &paths[index];
            save(&text, path, batch.json || path.extension().is_some_and(|extension| extension == "json"))?;
            Ok(Written {
                path: Shown(path).to_string(),
                facts: text.facts,
                warnings: text.warnings,
                helpers: text.helpers,
            })
        },
    )
}

fn save(text: &Text, path: &Path, as_json: bool) -> Result<(), Error> {
    write::one(path, |file| {
        let mut file = BufWriter::new(file);
        match as_json {
            true => glovebox_service::json::to_writer(&mut file, text)?,
            false => text.write_to(&mut file).map_err(io::Error::other)?,
        }
        file.flush()
    })
}

#[derive(Serialize)]
struct Written {
    path: String,
    facts: Facts,
    warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    helpers: Vec<Helper>,
}

impl Success for Written {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn print(&self, _: Option<Shown>) -> Result<(), Error> {
        Ok(())
    }
}
