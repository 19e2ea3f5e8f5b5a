//! Finds the worker program and holds it open, so that a deploy cannot swap it under a running host.

use std::env;
use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glovebox_protocol::Error;

use crate::sandbox_error;

#[derive(Clone)]
pub(crate) struct Program {
    pub file: Arc<File>,
    pub path: PathBuf,
}

impl Program {
    /// The program that runs `task`, in the order that `Config::worker_program` gives.
    pub fn find(task: &str, configured: Option<&Path>) -> Result<Self, Error> {
        if glovebox_worker::program::wanted_task().is_some() {
            // Otherwise a program that did not opt in could start copies of itself without end.
            return Err(unusable(task, "this process was itself started as a worker program"));
        }
        let path = configured
            .map(Path::to_owned)
            .or_else(|| glovebox_worker::program::find(task).map(|_| "/proc/self/exe".into()))
            .or_else(|| env::var_os("GLOVEBOX_WORKER").filter(|path| !path.is_empty()).map(PathBuf::from))
            .or_else(|| is_built_in(task).then(installed)?)
            .ok_or_else(|| unusable(task, "no worker program was found"))?;
        match File::open(&path) {
            Ok(file) => Ok(Self { file: Arc::new(file), path }),
            Err(why) => Err(unusable(task, format_args!("cannot open {}: {why}", path.display()))),
        }
    }
}

fn is_built_in(task: &str) -> bool {
    task.starts_with("glovebox.")
}

fn installed() -> Option<PathBuf> {
    let beside = env::current_exe().ok().and_then(|host| Some(host.parent()?.to_owned()));
    let search = env::var_os("PATH").unwrap_or_default();
    let folders = beside.into_iter().chain(env::split_paths(&search)).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join("glovebox")).find(|program| program.is_file())
}

/// The error for a missing or wrong worker program, with both ways to fix it.
pub(crate) fn unusable(task: &str, why: impl Display) -> Error {
    let fix = if is_built_in(task) {
        concat!(
            "install the `glovebox` executable, version ",
            env!("CARGO_PKG_VERSION"),
            " and from the same sources as this library, on the PATH or name it in GLOVEBOX_WORKER; or turn on the library's `converters` feature and add \
             `glovebox::worker_program!();` to this program"
        )
    } else {
        "name the task in `glovebox::worker_program!(...)` in this program; or give Config::worker_program an \
         executable that does"
    };
    sandbox_error(format_args!("cannot start workers for {task}: {why}. Either {fix}"))
}
