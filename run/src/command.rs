//! The description of a run, and the ways to start it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io::Write, thread};

use glovebox_broker::{Broker, Cancel, Config, outside};
use glovebox_protocol::{Budget, Error, Limit};

use crate::child::Pipes;
use crate::message::{Access, Caps, Grant, Plan};
use crate::{Ability, Child, Ending, Output, Profile, Standby, Stdio, os, usage};

/// A program to run confined, built like [`std::process::Command`].
///
/// It starts with an empty environment, no input, and no path but its own executable, the system's
/// libraries and a scratch folder, which `TMPDIR` names.
#[derive(Clone, Debug)]
pub struct Command {
    program: OsString,
    args: Vec<OsString>,
    folder: Option<PathBuf>,
    env: Vec<(OsString, OsString)>,
    profile: Profile,
    grants: Vec<Grant>,
    abilities: Vec<Ability>,
    stdin: Stdio,
    stdout: Option<Stdio>,
    stderr: Option<Stdio>,
    input: Option<Arc<Vec<u8>>>,
    budget: Option<Budget>,
    max_cpu_time: Option<Duration>,
    max_processes: u32,
    max_scratch: u64,
    explain: bool,
    pub(crate) cancel: Cancel,
}

impl Command {
    /// A name without a slash is looked for on the host's `PATH`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            folder: None,
            env: Vec::new(),
            profile: Profile::default(),
            grants: Vec::new(),
            abilities: Vec::new(),
            stdin: Stdio::null(),
            stdout: None,
            stderr: None,
            input: None,
            budget: None,
            max_cpu_time: None,
            max_processes: 512,
            max_scratch: 256 << 20,
            explain: false,
            cancel: Cancel::default(),
        }
    }

    /// Adds an argument.
    pub fn arg(&mut self, arg: impl AsRef<OsStr>) -> &mut Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(&mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable. `{scratch}` in its value stands for the scratch folder.
    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// The working folder, by default the host's. Relative paths start there. It is not thereby granted.
    pub fn current_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.folder = Some(folder.as_ref().into());
        self
    }

    /// Replaces the default profile.
    pub fn profile(&mut self, profile: &Profile) -> &mut Self {
        self.profile = profile.clone();
        self
    }

    /// Lets a file, or all beneath a folder, be read. It must exist.
    pub fn read(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.grant(path.as_ref(), Access::Read)
    }

    /// Lets a file, or all beneath a folder, be read, written, created and removed. It must exist.
    pub fn write(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.grant(path.as_ref(), Access::Write)
    }

    /// Lets another program, or all beneath a folder, be read and executed. It must exist.
    pub fn execute(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.grant(path.as_ref(), Access::Execute)
    }

    fn grant(&mut self, path: &Path, access: Access) -> &mut Self {
        self.grants.push(Grant { path: path.into(), access, optional: false });
        self
    }

    /// Adds to the profile's abilities.
    pub fn allow(&mut self, ability: Ability) -> &mut Self {
        self.abilities.push(ability);
        self
    }

    /// Standard input. By default it is empty.
    pub fn stdin(&mut self, stdio: impl Into<Stdio>) -> &mut Self {
        self.input = None;
        self.stdin = stdio.into();
        self
    }

    /// Feeds these bytes to standard input, through a pipe.
    pub fn input(&mut self, bytes: impl Into<Vec<u8>>) -> &mut Self {
        self.stdin = Stdio::piped();
        self.input = Some(Arc::new(bytes.into()));
        self
    }

    /// Standard output. By default [`output`](Self::output) collects it, and otherwise it is the host's.
    pub fn stdout(&mut self, stdio: impl Into<Stdio>) -> &mut Self {
        self.stdout = Some(stdio.into());
        self
    }

    /// Standard error, with the same default.
    pub fn stderr(&mut self, stdio: impl Into<Stdio>) -> &mut Self {
        self.stderr = Some(stdio.into());
        self
    }

    /// Replaces the broker's budget. Its memory, output and times apply.
    pub fn budget(&mut self, budget: Budget) -> &mut Self {
        self.budget = Some(budget);
        self
    }

    /// CPU time for all of its processes together. By default the budget's time for the whole job.
    pub fn max_cpu_time(&mut self, time: Duration) -> &mut Self {
        self.max_cpu_time = Some(time);
        self
    }

    /// Processes and threads at one time. By default 512.
    pub fn max_processes(&mut self, count: u32) -> &mut Self {
        self.max_processes = count;
        self
    }

    /// Bytes in the scratch folder. By default 256 MiB.
    pub fn max_scratch(&mut self, bytes: u64) -> &mut Self {
        self.max_scratch = bytes;
        self
    }

    /// Records each refused call and path. The policy stays the same, and the program runs more slowly.
    pub fn explain(&mut self, explain: bool) -> &mut Self {
        self.explain = explain;
        self
    }

    /// Lets `cancel` withdraw the run, whether it is queued or running.
    pub fn cancel_by(&mut self, cancel: &Cancel) -> &mut Self {
        self.cancel = cancel.clone();
        self
    }

    /// Waits for a turn, runs the program, and collects what it prints.
    ///
    /// # Errors
    ///
    /// As [`spawn`](Self::spawn) and [`Child::wait`]. A program that fails is no error: see [`Output::status`].
    pub fn output(&self, broker: &Broker) -> Result<Output, Error> {
        self.spawn_with(broker, &Stdio::piped())?.wait()
    }

    /// Waits for a turn and runs the program, which prints where the host does.
    ///
    /// # Errors
    ///
    /// As [`output`](Self::output).
    pub fn status(&self, broker: &Broker) -> Result<std::process::ExitStatus, Error> {
        Ok(self.spawn(broker)?.wait()?.status)
    }

    /// Waits for a turn and starts the program. Its time runs from here.
    ///
    /// # Errors
    ///
    /// `busy` or `cancelled` from the queue. `usage` if the program or a path is missing, and
    /// `sandbox` if this host cannot confine it.
    pub fn spawn(&self, broker: &Broker) -> Result<Child, Error> {
        self.spawn_with(broker, &Stdio::inherit())
    }

    fn spawn_with(&self, broker: &Broker, default: &Stdio) -> Result<Child, Error> {
        let permit = broker.admit(self.budget_under(outside::config(broker)), 1, &self.cancel)?;
        Ok(self.start(broker, default)?.assign(&permit).holding(permit))
    }

    /// Starts the program outside the queue, as a stage of a larger job or ahead of need. It has
    /// every limit but a deadline until it is [assigned](Standby::assign) to a job.
    ///
    /// # Errors
    ///
    /// `usage` if the program or a path is missing, and `sandbox` if this host cannot confine it.
    pub fn standby(&self, broker: &Broker) -> Result<Standby, Error> {
        self.start(broker, &Stdio::inherit())
    }

    fn start(&self, broker: &Broker, default: &Stdio) -> Result<Standby, Error> {
        let config = outside::config(broker);
        let plan = self.plan(config)?;
        let (streams, pipes) = self.open_streams(default)?;
        let caps = plan.caps;
        Ok(Standby::new(os::Supervisor::start(plan, config, streams)?, caps, pipes))
    }

    /// Makes this process the supervisor, which saves starting one. It is for a command that does
    /// nothing else: it must never have had a thread, and should exit afterwards, because it may
    /// have joined the cgroup or left root. There is no queue, and the streams must not be piped.
    pub fn supervise(&self, config: &Config) -> Ending {
        let attempt = || {
            let plan = self.plan(config)?;
            let (streams, _) = self.open_streams(&Stdio::inherit())?;
            let budget = self.budget_under(config);
            let (caps, time) = (plan.caps, budget.timeout.min(budget.job_time()));
            let why = format_args!("the program took longer than the limit of {time:?}");
            let out_of_time = Error::over(Limit::Time, why);
            Ok(Ending::of(os::supervise_here(plan, config, streams, time)?, &caps, out_of_time))
        };
        attempt().unwrap_or_else(Ending::failed)
    }

    fn budget_under(&self, config: &Config) -> Budget {
        self.budget.unwrap_or_else(|| outside::budget(config))
    }

    fn plan(&self, config: &Config) -> Result<Plan, Error> {
        let budget = self.budget_under(config);
        let caps = Caps {
            memory: budget.max_memory,
            cpu_time: self.max_cpu_time.unwrap_or(budget.job_time()),
            output: budget.max_output,
            scratch: self.max_scratch,
            processes: self.max_processes.into(),
        };
        // A tmpfs takes a size of zero for no limit.
        if caps.scratch == 0 || caps.processes == 0 {
            return Err(usage("`max_scratch` and `max_processes` must be more than zero"));
        }
        let folder = std::path::absolute(self.folder.as_deref().unwrap_or(Path::new(".")));
        let profile_env = self.profile.env.iter().map(|(name, value)| (name.into(), value.into()));
        Ok(Plan {
            program: self.program.clone(),
            args: self.args.clone(),
            search_path: env::var_os("PATH"),
            folder: folder.map_err(|why| Error::io("find the working folder", why))?.into(),
            env: profile_env.chain(self.env.iter().cloned()).collect(),
            grants: [&self.profile.grants[..], &self.grants].concat(),
            abilities: [&self.profile.abilities[..], &self.abilities].concat(),
            caps,
            explain: self.explain,
            required: outside::required(config).to_vec(),
        })
    }

    fn open_streams(&self, default: &Stdio) -> Result<([File; 3], Pipes), Error> {
        let (input, mut stdin) = self.stdin.open_input()?;
        let (output, stdout) = self.stdout.as_ref().unwrap_or(default).open_output(1)?;
        let (errors, stderr) = self.stderr.as_ref().unwrap_or(default).open_output(2)?;
        if let Some(bytes) = self.input.clone()
            && let Some(mut pipe) = stdin.take()
        {
            // A program need not read all of its input.
            let feed = move || drop(pipe.write_all(&bytes));
            thread::Builder::new().spawn(feed).map_err(|why| Error::io("start a thread", why))?;
        }
        Ok(([input, output, errors], Pipes { stdin, stdout, stderr }))
    }
}
