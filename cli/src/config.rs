//! Where settings come from: flags, then `GLOVEBOX_*` variables, then a TOML file.
//!
//! A variable and a key are named after their flag. The file's values become the flags' defaults,
//! so that one parser reads all three. A long-running subcommand takes every flag in these ways. The
//! others take only the limits and the sandbox's settings, so that one file can serve them all.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command};
use glovebox::{Error, Glovebox, Result};
use glovebox_service::Supervisor;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::runtime::Runtime;

use crate::named::Named;
use crate::usage;

/// Variables that are no flag's.
const OTHER_VARIABLES: [&str; 3] = ["GLOVEBOX_PASSWORD", "GLOVEBOX_URL", "GLOVEBOX_WORKER"];

/// What every long-running subcommand has.
#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Process")]
pub struct Daemon {
    /// After SIGTERM, the time to finish what was accepted before it is cancelled
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = glovebox::units::parse_duration)]
    grace_time: Duration,
    /// A watermark that requests may ask for by its name; repeat it for several
    #[arg(long, value_name = "NAME=FILE", value_delimiter = ',', value_parser = crate::named::watermark)]
    pub watermark: Vec<(String, PathBuf)>,
    /// The least severe lines to log, as JSON on stderr
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = ["off", "error", "warn", "info", "debug", "trace"])]
    log_level: String,
}

impl Daemon {
    /// Starts the logs and a runtime.
    pub fn start(&self) -> Result<Runtime> {
        glovebox_service::log::init(self.log_level.parse().map_err(usage)?);
        // The usual soft limit of 1,024 descriptors is less than the connections and workers need.
        getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard)).ok();
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // Threads end when load falls, which is the time to give memory back.
        builder.thread_keep_alive(Duration::from_secs(2)).on_thread_stop(crate::heap::trim);
        // A job holds a thread while it waits, and it is the broker's queue that must bound those.
        builder.max_blocking_threads(1 << 16).enable_all().build().map_err(|why| Error::io("start a runtime", why))
    }

    /// Call this inside the runtime.
    pub fn supervisor(&self, glovebox: Glovebox) -> Result<Supervisor> {
        Supervisor::with_grace_time(glovebox, self.grace_time)
    }
}

/// Gives the subcommand that is called its variables and its file.
pub fn apply(mut command: Command) -> Result<Command> {
    let called = std::env::args_os().nth(1).and_then(|name| command.find_subcommand(name));
    let Some(called) = called.filter(|called| has_flag(called, "config")) else { return Ok(command) };
    let name = called.get_name().to_owned();
    if is_daemon(called) {
        command = command.mut_subcommands(|sub| if is_daemon(&sub) { sub.mut_args(with_variable) } else { sub });
        check_variables(&command)?;
    }
    let Some(called) = command.find_subcommand(&name) else { return Ok(command) };

    let Ok(matches) = called.clone().ignore_errors(true).try_get_matches_from(std::env::args_os().skip(1)) else {
        return Ok(command);
    };
    let from_variable = || std::env::var_os("GLOVEBOX_CONFIG").map(PathBuf::from);
    let Some(path) = matches.get_one::<PathBuf>("config").cloned().or_else(from_variable) else { return Ok(command) };
    let configured = with_file(called.clone(), &path, &command)?;
    Ok(command.mut_subcommand(name, |_| configured))
}

fn has_flag(subcommand: &Command, flag: &str) -> bool {
    subcommand.get_arguments().any(|arg| arg.get_long() == Some(flag))
}

fn is_daemon(subcommand: &Command) -> bool {
    has_flag(subcommand, "log-level")
}

fn with_variable(arg: Arg) -> Arg {
    let Some(flag) = arg.get_long() else { return arg };
    let variable = format!("GLOVEBOX_{}", flag.replace('-', "_").to_uppercase());
    let arg = if arg.get_env().is_some() { arg } else { arg.env(variable) }.hide_env_values(true);
    if matches!(arg.get_action(), ArgAction::SetTrue) { arg.value_parser(BoolishValueParser::new()) } else { arg }
}

fn check_variables(command: &Command) -> Result<()> {
    let known: Vec<_> = command.get_subcommands().flat_map(Command::get_arguments).filter_map(Arg::get_env).collect();
    // Kubernetes sets these in every pod of a namespace that has a Service called glovebox-anything.
    let is_service_link = |name: &str| name.contains("_SERVICE_HOST") || name.contains("_PORT");
    for (variable, _) in std::env::vars_os() {
        let name = variable.to_string_lossy();
        let is_known = known.contains(&variable.as_os_str()) || OTHER_VARIABLES.contains(&&*name);
        if name.starts_with("GLOVEBOX_") && !is_known && !is_service_link(&name) {
            return Err(usage(format_args!("the variable {name} is not a setting; --help lists them")));
        }
    }
    Ok(())
}

pub fn read(path: &Path) -> Result<toml::Table> {
    let file = path.display();
    let text = std::fs::read_to_string(path).map_err(|why| usage(format_args!("cannot read {file}: {why}")))?;
    text.parse().map_err(|why: toml::de::Error| {
        // The error's own text quotes the line, which may hold a token.
        let line = text.bytes().take(why.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
        usage(format_args!("{file}, line {line}: {}", why.message()))
    })
}

fn with_file(mut command: Command, path: &Path, program: &Command) -> Result<Command> {
    let file = path.display();
    for (key, value) in read(path)?.into_iter().filter(|(key, _)| !Named::KEYS.contains(&key.as_str())) {
        let flag = key.replace('_', "-");
        let is_setting =
            |arg: &&Arg| is_daemon(&command) || matches!(arg.get_help_heading(), Some("Limits" | "Sandbox"));
        let arg = command.get_arguments().filter(is_setting).find(|arg| arg.get_long() == Some(&flag));
        let is_a_daemons = program.get_subcommands().any(|other| is_daemon(other) && has_flag(other, &flag));
        let arg = match arg {
            Some(arg) if flag != "config" => arg,
            None if is_a_daemons && !is_daemon(&command) => continue,
            _ => return Err(usage(format_args!("{file}: the key `{key}` is not a setting; --help lists them"))),
        };
        let mut values =
            texts(value).ok_or_else(|| usage(format_args!("{file}: `{key}` takes a value, not a table")))?;
        if !matches!(arg.get_action(), ArgAction::Append) {
            values = vec![values.join(",")];
        }
        let id = arg.get_id().clone();
        command = command.mut_arg(id, |arg| {
            let takes_values = arg.get_action().takes_values();
            arg.required(false).default_values(values).hide_default_value(takes_values)
        });
    }
    Ok(command)
}

fn texts(value: toml::Value) -> Option<Vec<String>> {
    match value {
        toml::Value::Table(_) => None,
        toml::Value::Array(items) => items.into_iter().map(texts).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        toml::Value::String(text) => Some(vec![text]),
        other => Some(vec![other.to_string()]),
    }
}
