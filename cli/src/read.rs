//! `inspect`, and `text` to stdout: the commands that write no file.

use std::io::Write;
use std::process::ExitCode;

use glovebox::{Answer, Error, Facts, Operation, Warning, escape};
use serde_json::Value;

use crate::batch::{Args, Success};
use crate::console;
use crate::sources::Shown;

pub fn run(operation: Operation, args: &Args) -> Result<ExitCode, Error> {
    let options = args.options()?;
    args.run(operation, &args.sources(None)?, |_| Some(&options), |_, answer| Ok(answer))
}

fn write_heading(out: &mut impl Write, heading: Option<Shown>) -> Result<(), Error> {
    Ok(heading.map_or(Ok(()), |name| writeln!(out, "==> {} <==", escape(&name.to_string())))?)
}

impl Success for Answer {
    fn warnings(&self) -> &[Warning] {
        Answer::warnings(self)
    }

    fn print(&self, heading: Option<Shown>) -> Result<(), Error> {
        console::print(|out| {
            write_heading(out, heading)?;
            match self {
                Self::Text(text) => text.write_to(out),
                Self::Facts(_) | Self::Files(_) => write_facts(out, self.facts()),
            }
        })
    }
}

fn write_facts(out: &mut impl Write, facts: &Facts) -> Result<(), Error> {
    let mut rows = Vec::new();
    add_rows(&mut rows, "", &serde_json::to_value(facts).map_err(std::io::Error::from)?);
    // Only LibreOffice can tell an office document's size.
    rows.retain(|(name, value)| value != "0" || !["width", "height", "pages"].contains(&name.as_str()));
    let leading = ["format", "width", "height", "frames", "pages"];
    rows.sort_by_key(|(name, _)| leading.iter().position(|first| first == name).unwrap_or(leading.len()));
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, value) in rows {
        writeln!(out, "{name:width$}  {}", escape(&value))?;
    }
    Ok(())
}

/// One row for each fact that is known, under its name in JSON.
fn add_rows(rows: &mut Vec<(String, String)>, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(fields) => fields.iter().for_each(|(field, value)| {
            add_rows(rows, format!("{name}.{field}").trim_start_matches('.'), value);
        }),
        _ => rows.push((name.to_owned(), in_words(value))),
    }
}

fn in_words(value: &Value) -> String {
    let list = |items: Vec<String>, separator| items.join(separator);
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.to_owned(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => list(items.iter().map(in_words).collect(), ", "),
        Value::Object(fields) => {
            list(fields.iter().map(|(name, value)| format!("{name}={}", in_words(value))).collect(), " ")
        }
        Value::Number(_) | Value::Null => value.to_string(),
    }
}
