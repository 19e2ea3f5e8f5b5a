//! Runs the large outside programs that some jobs need, each as an untrusted stage before a worker.
//!
//! A helper's arguments come from numbers and enums. It gets the upload, and gives its result, through pipes.

mod exchange;
mod ffmpeg;
mod libreoffice;
mod tesseract;
mod trial;

use std::env;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::Duration;

use glovebox_broker::{Permit, outside};
use glovebox_media::{DECODE, launcher};
use glovebox_run::{Command, Profile, Stdio};

use self::exchange::Made;
use self::libreoffice::Waiting;
pub(crate) use self::tesseract::Ocr;
pub use self::trial::HelperFinding;
use crate::sandbox::{Broker, Budget};
use crate::{Error, ErrorKind, Facts, Helper, Input, Result};

/// The helpers that the operator has turned on.
pub(crate) struct Helpers {
    named: Vec<Helper>,
    waiting: Waiting,
    languages: tesseract::Languages,
}

/// What a helper's run belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub broker: &'a Broker,
    pub permit: &'a Permit,
    pub budget: Budget,
}

impl Helpers {
    pub fn new(named: Vec<Helper>, waiting: usize) -> Self {
        let waiting = Waiting::new(if named.contains(&Helper::Libreoffice) { waiting } else { 0 });
        Self { named, waiting, languages: tesseract::Languages::default() }
    }

    pub fn is_on(&self, helper: Helper) -> bool {
        self.named.contains(&helper)
    }

    /// Sees that each is installed, and starts those that wait for a job.
    pub fn prepare(&self, broker: &Broker) -> Result<()> {
        self.named.iter().try_for_each(|helper| program(*helper).map(drop))?;
        self.waiting.fill(broker)
    }

    /// A document's pages as a PDF, or a video's frame at the time `at`.
    pub fn pictures(&self, stage: Stage, facts: &Facts, input: &Input, at: Option<Duration>) -> Result<(Helper, Made)> {
        let format = facts.format;
        let (helper, package) = match format.is_office() {
            true => (Helper::Libreoffice, libreoffice::package(format)),
            false => (Helper::Ffmpeg, package(Helper::Ffmpeg)),
        };
        if !self.is_on(helper) {
            let why =
                format_args!("the file is {format}, whose pictures need a helper: {}", how_to_get(helper, package));
            return Err(Error::new(ErrorKind::Unsupported, why).seeming(format.name()));
        }
        let made = match helper {
            Helper::Libreoffice => libreoffice::pages(stage, &self.waiting, format, input),
            _ => ffmpeg::poster(stage, facts, input, at),
        };
        Ok((helper, made?))
    }

    /// Fails unless text in these languages can be recognised.
    pub fn check_ocr(&self, stage: Stage, languages: &str) -> Result<()> {
        let helper = Helper::Tesseract;
        if !self.is_on(helper) {
            let why = format_args!("`ocr` needs a helper: {}", how_to_get(helper, package(helper)));
            return Err(Error::new(ErrorKind::Usage, why));
        }
        self.languages.check(stage, languages)
    }
}

/// Debian's names.
fn package(helper: Helper) -> &'static str {
    match helper {
        Helper::Libreoffice => "libreoffice-writer libreoffice-calc libreoffice-impress",
        Helper::Ffmpeg => "ffmpeg",
        _ => "tesseract-ocr",
    }
}

fn how_to_get(helper: Helper, package: &str) -> String {
    format!("install {package}, and turn it on with `helpers` {helper}")
}

fn not_installed(helper: Helper, package: &str) -> Error {
    Error::new(ErrorKind::Sandbox, format_args!("the helper {helper} is on, but not to be found: install {package}"))
}

/// The helper's executable on the host's `PATH`, past any links.
fn program(helper: Helper) -> Result<PathBuf> {
    let name = if helper == Helper::Libreoffice { "soffice" } else { helper.name() };
    let search = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let mut candidates =
        env::split_paths(&search).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name));
    let found = candidates.find(|path| path.is_file()).and_then(|path| path.canonicalize().ok());
    found.ok_or_else(|| not_installed(helper, package(helper)))
}

/// A command with its three streams piped, within a job's budget.
fn piped(program: PathBuf, profile: &Profile, budget: Budget) -> Command {
    let mut command = Command::new(program);
    command.profile(profile).current_dir("/").budget(budget).max_scratch(budget.max_memory);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The same for the worker program, as the launcher of the helper at `path`.
fn launched(helper: Helper, path: PathBuf, profile: &Profile, broker: &Broker, budget: Budget) -> Result<Command> {
    let worker = outside::worker_program(outside::config(broker), DECODE, None)?;
    let own_path = std::fs::read_link(format!("/proc/self/fd/{}", worker.as_raw_fd()));
    let own_path = own_path.map_err(|why| Error::io("find the worker program", why))?;
    // A box is given paths, so after a deploy the launcher is the new file.
    let replaced = own_path.to_str().and_then(|text| text.strip_suffix(" (deleted)")).map(PathBuf::from);
    // What a helper writes is a new upload, and not the job's output.
    let budget = budget.max_output(budget.max_memory);
    let mut command = piped(replaced.unwrap_or(own_path), profile, budget);
    command.args([launcher::FLAG, helper.name()]).env(launcher::PATH_VARIABLE, path);
    Ok(command)
}
