//! The `glovebox` command. It runs on the host's side, and is its own worker program.

mod attached;
mod batch;
mod config;
mod console;
mod convert;
mod destination;
mod doctor;
mod exclude;
mod flags;
mod heap;
mod help;
mod interrupt;
mod manual;
mod named;
#[cfg(feature = "queue")]
mod queue;
mod read;
mod run;
mod secrets;
mod serve;
mod settings;
mod sources;
mod tally;
mod terms;
mod text;
#[cfg(feature = "wasm")]
mod wasm;
mod write;

use std::process::ExitCode;
use std::{env, fmt};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use glovebox::{Error, ErrorKind, Operation};

#[cfg(not(feature = "wasm"))]
glovebox::worker_program!();
#[cfg(feature = "wasm")]
glovebox::worker_program!(wasm::Task);

/// Convert untrusted images, documents and videos, each in a sandbox of its own
#[derive(Parser)]
#[command(name = "glovebox", version, after_help = help::MAIN, max_term_width = 120, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Convert or resize images, pages of documents and frames of videos
    #[command(after_help = help::CONVERT)]
    Convert(convert::Args),
    /// Show what files are, from their headers
    #[command(after_help = help::INSPECT)]
    Inspect(batch::Args),
    /// Print the text of documents, or with --ocr of scans
    #[command(after_help = help::TEXT)]
    Text(text::Args),
    /// Rebuild documents as PDFs of pixels, with nothing active left
    #[command(after_help = help::SANITIZE)]
    Sanitize(convert::Args),
    /// Run another program, such as ffmpeg, with only the files that you give it
    #[command(after_help = help::RUN)]
    Run(run::Args),
    /// Run the HTTP service
    Serve(Box<serve::Args>),
    /// Try each layer of the sandbox on this host, and each helper that is on
    #[command(after_help = help::DOCTOR)]
    Doctor(doctor::Args),
    #[cfg(feature = "queue")]
    #[command(flatten)]
    Queue(queue::Command),
    /// Print a shell's completion script
    #[command(after_help = help::COMPLETIONS)]
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    #[command(after_help = help::MAN)]
    Man(manual::ManArgs),
}

impl Command {
    fn run(self) -> Result<ExitCode, Error> {
        match self {
            Self::Convert(args) => convert::run(Operation::Convert, args),
            Self::Sanitize(args) => convert::run(Operation::Sanitize, args),
            Self::Inspect(args) => read::run(Operation::Inspect, &args),
            Self::Text(args) => text::run(args),
            Self::Run(args) => run::run(&args),
            Self::Serve(args) => serve::run(*args),
            Self::Doctor(args) => doctor::run(&args),
            #[cfg(feature = "queue")]
            Self::Queue(command) => command.run(),
            Self::Completions(args) => manual::completions(&args),
            Self::Man(args) => manual::man(&args),
        }
    }
}

fn main() -> ExitCode {
    interrupt::survive_file_size_limit();
    if env::args_os().nth(1).is_some_and(|subcommand| subcommand == "run") {
        return run::main();
    }
    let command = match config::apply(Cli::command()) {
        Ok(command) => command,
        Err(error) => return console::fail(&error, wants_json()),
    };
    let outcome = match command.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli.command.run(),
        Err(complaint) => return console::refuse_arguments(&complaint, wants_json()),
    };
    outcome.unwrap_or_else(|error| console::fail(&error, wants_json()))
}

/// The service's arguments as they would be at a new start: the config file is read again.
fn serve_args_again() -> Result<serve::Args, Error> {
    let matches = config::apply(Cli::command())?.try_get_matches();
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command: Command::Serve(args) }) => Ok(*args),
        // The parser's complaint could quote a secret.
        _ => Err(usage("the settings have a value that is not valid")),
    }
}

/// Read from the raw arguments, so that a fault in them is reported as JSON too.
fn wants_json() -> bool {
    env::args_os()
        .take_while(|argument| argument != "--")
        .any(|argument| argument == "--json" || argument == "--attached")
}

fn usage(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}
