//! `glovebox run -- MODULE.wasm`: a WASI module from standard input to standard output, in a worker.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use glovebox::run::Screen;
use glovebox::sandbox::{Broker, private::wanted_task};
use glovebox::wasi::{Args, Module, Wasi};
use glovebox::{Config, Error, ErrorKind, Upload};

use crate::sources::Shown;
use crate::{console, usage};

const OVER_A_LIMIT: u8 = 124;
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
/// What a shell reports for a program that aborted.
const TRAPPED: u8 = 134;

/// A fork server is told only its task's name, so the name is this and the module's absolute path.
const PREFIX: &str = "wasi:";
static TASK_NAME: OnceLock<String> = OnceLock::new();

pub type Task = Wasi<NamedModule>;

/// The module on the command line.
pub struct NamedModule;

impl Module for NamedModule {
    const ANY_STATUS: bool = true;

    fn load() -> io::Result<Vec<u8>> {
        fs::read(&Self::name()[PREFIX.len()..])
    }

    fn name() -> &'static str {
        TASK_NAME.get_or_init(|| wanted_task().filter(|name| name.starts_with(PREFIX)).unwrap_or_else(|| PREFIX.into()))
    }
}

pub fn run(module: &Path, arguments: &[OsString], config: Config) -> Result<ExitCode, Error> {
    let path = match module.canonicalize() {
        Ok(path) => path,
        Err(why) => {
            return Ok(fail(&usage(format_args!("cannot find the module {}: {why}", Shown(module))), NOT_FOUND));
        }
    };
    let name = format!("{PREFIX}{}", text(path.into())?);
    TASK_NAME.set(name).expect("no task has been looked up yet");
    let words = [module.into()].into_iter().chain(arguments.iter().cloned()).map(text);
    let args = Args::new(words.collect::<Result<Vec<_>, _>>()?)?;

    let broker = Broker::with_config(config)?;
    let input = standard_input().map_err(|why| Error::io("read the input", why))?;
    let outcome = console::print(|stdout| {
        let mut output = Plain::new(io::stdout().is_terminal(), stdout);
        let outcome = broker.call::<Task>(args, input).output(&mut output).run();
        output.finish()?;
        Ok(outcome)
    })?;
    match outcome {
        Ok(finished) => {
            let mut stderr = Plain::new(io::stderr().is_terminal(), io::stderr());
            stderr.write_all(finished.reply.stderr.as_bytes())?;
            // As for a process, except that a failure never wraps round to 0.
            Ok(u8::try_from(finished.reply.status).unwrap_or(u8::MAX).into())
        }
        Err(error) => match error.kind() {
            ErrorKind::Limit => Ok(fail(&error, OVER_A_LIMIT)),
            ErrorKind::Usage => Ok(fail(&error, NOT_EXECUTABLE)),
            ErrorKind::Corrupt => Ok(fail(&error, TRAPPED)),
            _ => Err(error),
        },
    }
}

fn text(word: OsString) -> Result<String, Error> {
    word.into_string().map_err(|word| usage(format_args!("a module's path and arguments must be UTF-8: {word:?}")))
}

fn fail(error: &Error, code: u8) -> ExitCode {
    let message = error.message().replace("`max_input`", "`max_scratch`").replace("`max_job_time`", "`max_cpu_time`");
    crate::run::fail(&error.reworded(message));
    code.into()
}

/// What is left of standard input. A terminal gives nothing, since all input is read before the module starts.
fn standard_input() -> io::Result<Upload> {
    let mut stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    if stdin.is_terminal() {
        return Ok(Vec::new().into());
    }
    if stdin.metadata()?.is_file() && stdin.stream_position()? > 0 {
        let mut rest = tempfile::tempfile()?;
        io::copy(&mut stdin, &mut rest)?;
        return Ok(rest.into());
    }
    Ok(stdin.into())
}

/// A stream that spells out control characters if it is a terminal.
struct Plain<W> {
    screen: Option<Screen>,
    stream: W,
}

impl<W: Write> Plain<W> {
    fn new(is_terminal: bool, stream: W) -> Self {
        Self { screen: is_terminal.then(Screen::default), stream }
    }

    fn finish(mut self) -> io::Result<()> {
        self.write(&[]).map(drop)
    }
}

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.screen {
            Some(screen) => self.stream.write_all(screen.show(bytes).as_bytes())?,
            None => self.stream.write_all(bytes)?,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
