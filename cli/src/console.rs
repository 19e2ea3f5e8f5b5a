//! All that the command prints: results on stdout; progress, warnings and errors on stderr.
//!
//! Names and messages come from strangers, so each line is escaped before a terminal sees it.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::process::{self, ExitCode};
use std::sync::OnceLock;

use glovebox::{Error, ErrorKind, escape};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use crate::{interrupt, terms, usage};

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: i32 = 141;

/// Stdout. When its reader has gone, as after `| head`, the command ends without a word.
pub struct Stdout(StdoutLock<'static>);

impl Stdout {
    fn end_if_closed<T>(result: io::Result<T>) -> io::Result<T> {
        if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            interrupt::exclusively(|| process::exit(CLOSED_PIPE));
        }
        result
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::end_if_closed(self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::end_if_closed(self.0.flush())
    }
}

/// Gives `write` sole use of stdout.
pub fn print<T>(write: impl FnOnce(&mut BufWriter<Stdout>) -> Result<T, Error>) -> Result<T, Error> {
    let mut out = BufWriter::new(Stdout(io::stdout().lock()));
    let value = write(&mut out)?;
    out.flush().map_err(|cause| Error::io("write to stdout", cause))?;
    Ok(value)
}

/// Prints `value` as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    print(|out| {
        glovebox_service::json::to_writer(&mut *out, value)?;
        Ok(out.write_all(b"\n")?)
    })
}

/// Prints a line on stderr. If that fails, there is nowhere left to say so.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all((escape(&line.to_string()) + "\n").as_bytes());
}

/// Reports an error that ends the command.
pub fn fail(error: &Error, json: bool) -> ExitCode {
    let error = terms::error(error);
    say(format_args!("glovebox: {}: {error}", error.kind()));
    if json {
        let _ = print_json(&json!({ "error": error }));
    }
    terms::exit_code(error.kind()).into()
}

/// Reports what the argument parser has to say, which may be the help or the version.
pub fn refuse_arguments(complaint: &clap::Error, json: bool) -> ExitCode {
    if !complaint.use_stderr() {
        let _ = complaint.print();
        return ExitCode::SUCCESS;
    }
    // The complaint may quote a file name that a glob put among the flags.
    let text = complaint.render().to_string();
    text.lines().for_each(say);
    if json {
        let lines: Vec<_> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
        let _ = print_json(&json!({ "error": usage(lines.join(" ").trim_start_matches("error: ")) }));
    }
    terms::exit_code(ErrorKind::Usage).into()
}

/// A progress bar, if stderr is a terminal. It appears when there is first something to count.
pub struct Bar {
    wanted: bool,
    bar: OnceLock<ProgressBar>,
}

impl Bar {
    pub fn new(quiet: bool) -> Self {
        Self { wanted: !quiet && io::stderr().is_terminal(), bar: OnceLock::new() }
    }

    /// Shows that `done` of `total` `things` are done.
    pub fn count(&self, done: usize, total: usize, things: &str) {
        if !self.wanted || total < 2 {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let template = format!("{{bar:30}} {{pos}}/{{len}} {things}, {{eta}} left {{wide_msg}}");
            let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(total as u64).with_style(style)
        });
        bar.set_position(done as u64);
    }

    /// Shows `text` beside the bar.
    pub fn note(&self, text: impl Display) {
        if let Some(bar) = self.bar.get() {
            bar.set_message(escape(&text.to_string()));
        }
    }

    /// Takes the bar away while `print` runs.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
