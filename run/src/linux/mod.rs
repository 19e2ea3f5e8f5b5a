//! A run on Linux, in the order that it happens: `handle`, `supervisor`, `view`, `init`, `program`.

mod explain;
mod filter;
mod handle;
mod init;
mod meter;
mod program;
mod refusals;
mod relay;
mod root;
mod rules;
mod scratch;
mod supervisor;
mod sys;
#[cfg(test)]
mod tests;
mod view;
mod watch;
mod wire;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use glovebox_broker::{Broker, Config};
use glovebox_protocol::{Error, Layers};
pub use handle::Supervisor;
pub use supervisor::{enter, supervise_here};

use crate::message::Status;
use crate::{Ability, Command, sandbox_error};

/// Runs a program, to learn the layers that one gets here, and whether it can be traced.
///
/// # Errors
///
/// Why no program can be confined here.
pub fn try_host(config: &Config) -> Result<(Layers, Result<(), String>), Error> {
    // The one program that even the barest image has. With no arguments it prints a line and ends.
    let loader = view::LOADERS.iter().find(|loader| std::path::Path::new(loader).exists());
    let loader = loader.ok_or_else(|| sandbox_error("there is no dynamic loader to try"))?;
    let output = Command::new(loader).explain(true).output(&Broker::with_config(config.clone())?)?;
    if output.status.code().is_none() {
        return Err(sandbox_error(format_args!("{loader} ended with {}", output.status)));
    }
    let gap = output.explanation.and_then(|explanation| explanation.gaps.into_iter().next());
    Ok((output.usage.layers, gap.map_or(Ok(()), Err)))
}

pub fn calls(abilities: &[Ability]) -> Vec<&'static str> {
    filter::Policy::new(abilities, true, nix::unistd::getpid()).allowed()
}

pub fn exit_status(status: Status) -> ExitStatus {
    ExitStatus::from_raw(match status {
        Status::Exited(code) => libc::W_EXITCODE(code, 0),
        Status::Signalled(signal) => libc::W_EXITCODE(0, signal),
    })
}

/// An end of a pipe.
pub trait Descriptor: Into<OwnedFd> {
    fn into_file(self) -> io::Result<File> {
        Ok(File::from(self.into()))
    }
}

impl<T: Into<OwnedFd>> Descriptor for T {}

pub fn standard_stream(number: usize) -> io::Result<File> {
    let copy = match number {
        0 => io::stdin().as_fd().try_clone_to_owned(),
        1 => io::stdout().as_fd().try_clone_to_owned(),
        _ => io::stderr().as_fd().try_clone_to_owned(),
    };
    copy?.into_file()
}
