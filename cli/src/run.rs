//! `glovebox run`: confines another program. This process is its supervisor, so it must start no thread first.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches, ValueHint};
use glovebox::run::{Ability, Command, Ending, Explanation, Profile, Stdio};
use glovebox::sandbox::Budget;
use glovebox::units::{parse_bytes, parse_duration};
use glovebox::{Config, Error};

use crate::settings::Sandbox;
use crate::sources::Shown;
use crate::{Cli, config, console, usage};

/// The program may exit with any of our usual codes, so every failure of ours is this, as in `env`.
const OUR_FAILURE: u8 = 125;

#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
    /// What the program needs for any job: ffmpeg, ffprobe, ghostscript, imagemagick, libreoffice, tesseract, or your own FILE.toml
    #[arg(long, value_name = "NAME")]
    profile: Option<PathBuf>,
    /// Let it read this file or folder; repeat it for several
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    read: Vec<PathBuf>,
    /// Let it read and write this file or folder. A missing folder is made if its name ends in /
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    write: Vec<PathBuf>,
    /// Let it execute this other program, or those in this folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    execute: Vec<PathBuf>,
    /// Add to its profile's abilities. With no profile it has threads and events
    #[arg(long, value_name = "ABILITY", value_delimiter = ',', value_parser = abilities())]
    allow: Vec<Ability>,
    /// Set a variable, or pass on one of yours by its name alone
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<OsString>,
    /// At the end, list each refused call and path, with the flag that would allow it
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    sandbox: Sandbox,
}

/// Each is for all of the program's processes together.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Limits {
    /// Time from start to exit (default: 30s)
    #[arg(long, env = "GLOVEBOX_TIMEOUT", value_name = "TIME", value_parser = time, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Most CPU time (default: ten times the timeout)
    #[arg(long, env = "GLOVEBOX_MAX_CPU_TIME", value_name = "TIME", value_parser = time, help_heading = "Limits")]
    max_cpu_time: Option<Duration>,
    /// Most memory (default: 1GiB)
    #[arg(long, env = "GLOVEBOX_MAX_MEMORY", value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_memory: Option<u64>,
    /// Most printed output, and the largest file (default: 1GiB)
    #[arg(long, env = "GLOVEBOX_MAX_OUTPUT", value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_output: Option<u64>,
    /// Most in the scratch folder (default: 256MiB)
    #[arg(long, env = "GLOVEBOX_MAX_SCRATCH", value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    max_scratch: Option<u64>,
    /// Most processes and threads at one time (default: 512)
    #[arg(long, env = "GLOVEBOX_MAX_PROCESSES", value_name = "N", help_heading = "Limits")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_processes: Option<u32>,
}

fn abilities() -> impl TypedValueParser<Value = Ability> {
    PossibleValuesParser::new(Ability::ALL.iter().map(|ability| ability.name())).try_map(|name| name.parse())
}

fn time(text: &str) -> Result<Duration, Error> {
    positive(parse_duration(text)?)
}

fn size(text: &str) -> Result<u64, Error> {
    positive(parse_bytes(text)?)
}

fn positive<T: Default + PartialEq>(value: T) -> Result<T, Error> {
    if value == T::default() { Err(usage("expected more than zero")) } else { Ok(value) }
}

/// The whole command, when its first argument is `run`.
pub fn main() -> ExitCode {
    let command = match config::apply(Cli::command()) {
        Ok(command) => command,
        Err(error) => return fail(&error),
    };
    match command.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli.command.run().unwrap_or_else(|error| fail(&error)),
        Err(complaint) => {
            let code = console::refuse_arguments(&complaint, false);
            if complaint.use_stderr() { OUR_FAILURE.into() } else { code }
        }
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let Some((program, arguments)) = args.program.split_first() else { return Err(usage("name a program")) };
    if program.as_bytes().ends_with(b".wasm") {
        return args.run_module(program, arguments);
    }
    let config = args.sandbox.apply(Config::default().budget(args.limits.budget()));
    let Ending { exit_code, error, explanation, .. } = args.command(program)?.args(arguments).supervise(&config);
    if let Some(explanation) = explanation {
        explain(&explanation);
    }
    if let Some(error) = error {
        fail(&error);
    }
    Ok(exit_code.into())
}

impl Limits {
    fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        budget.timeout = self.timeout.unwrap_or(budget.timeout);
        budget.max_job_time = Some(budget.timeout.saturating_mul(10));
        budget.max_memory = self.max_memory.unwrap_or(budget.max_memory);
        budget.max_output = self.max_output.unwrap_or(budget.max_output);
        budget
    }
}

impl Args {
    #[cfg(feature = "wasm")]
    fn run_module(&self, module: &OsStr, arguments: &[OsString]) -> Result<ExitCode, Error> {
        let grants = [
            ("--profile", self.profile.is_some()),
            ("--read", !self.read.is_empty()),
            ("--write", !self.write.is_empty()),
            ("--execute", !self.execute.is_empty()),
            ("--allow", !self.allow.is_empty()),
            ("--env", !self.env.is_empty()),
            ("--explain", self.explain),
        ];
        if let Some((flag, _)) = grants.iter().find(|(_, is_given)| *is_given) {
            return Err(usage(format_args!(
                "{flag} is not for a module, which has only its arguments and its streams"
            )));
        }
        // A module is one thread that never sleeps, and a piped input is all that is stored for it.
        let mut budget = self.limits.budget();
        budget.max_job_time = self.limits.max_cpu_time.or(budget.max_job_time);
        budget.max_input = self.limits.max_scratch.unwrap_or(budget.max_input);
        let config = self.sandbox.apply(Config::default().budget(budget).warm(0));
        crate::wasm::run(module.as_ref(), arguments, config)
    }

    #[cfg(not(feature = "wasm"))]
    fn run_module(&self, _module: &OsStr, _arguments: &[OsString]) -> Result<ExitCode, Error> {
        Err(usage("this build runs no WebAssembly: use the release archive's, or build with `--features wasm`"))
    }

    fn command(&self, program: &OsStr) -> Result<Command, Error> {
        let mut command = Command::new(program);
        command.profile(&self.profile()?).stdin(Stdio::inherit()).explain(self.explain);
        for path in &self.read {
            command.read(path);
        }
        for path in &self.write {
            if path.as_os_str().as_bytes().ends_with(b"/") {
                fs::create_dir_all(path).map_err(|why| Error::io(format_args!("make {}", Shown(path)), why))?;
            }
            command.write(path);
        }
        for path in &self.execute {
            command.execute(path);
        }
        for ability in &self.allow {
            command.allow(*ability);
        }
        for (name, value) in self.env.iter().filter_map(|text| variable(text)) {
            command.env(name, value);
        }
        if let Some(time) = self.limits.max_cpu_time {
            command.max_cpu_time(time);
        }
        if let Some(bytes) = self.limits.max_scratch {
            command.max_scratch(bytes);
        }
        if let Some(count) = self.limits.max_processes {
            command.max_processes(count);
        }
        Ok(command)
    }

    /// A bare name is never a file, so that no upload in the working folder can stand in for a profile.
    fn profile(&self) -> Result<Profile, Error> {
        let Some(given) = &self.profile else { return Ok(Profile::default()) };
        match given.to_str().filter(|name| !name.contains(['/', '.'])) {
            Some(name) => Profile::named(name).map_err(|why| usage(format_args!("{why}, or give a FILE.toml"))),
            None => Profile::from_file(given),
        }
    }
}

/// A name alone that is not set here stays unset.
fn variable(text: &OsStr) -> Option<(&OsStr, OsString)> {
    let mut parts = text.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
    let name = parts.next()?;
    Some((name, parts.next().map(OsStr::to_owned).or_else(|| env::var_os(name))?))
}

fn explain(explanation: &Explanation) {
    for denial in &explanation.denials {
        console::say(format_args!("glovebox: refused {denial}"));
    }
    for gap in &explanation.gaps {
        console::say(format_args!("glovebox: {gap}"));
    }
    if explanation.denials.is_empty() && explanation.gaps.is_empty() {
        console::say("glovebox: nothing was refused");
    }
}

pub fn fail(error: &Error) -> ExitCode {
    let own_settings = ["max_cpu_time", "max_scratch", "max_processes", "execute"];
    let with_flag =
        |message: String, name: &&str| message.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")));
    console::fail(&error.reworded(own_settings.iter().fold(error.message().to_owned(), with_flag)), false);
    OUR_FAILURE.into()
}
