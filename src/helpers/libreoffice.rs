//! A document's pages, from a fresh LibreOffice. It takes a second to start, so some may wait ready.

use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glovebox_media::launcher::WARM;
use glovebox_run::{Child, Command, Standby};

use super::exchange::{self, Made};
use super::{Stage, launched, not_installed};
use crate::sandbox::{Broker, Budget};
use crate::{ErrorKind, Format, Helper, Input, Result};

const HELPER: Helper = Helper::Libreoffice;

/// Debian's package for a format, and the library that it has.
fn part(format: Format) -> (&'static str, &'static str) {
    match format {
        Format::Xlsx | Format::Xls | Format::Ods => ("libreoffice-calc", "libscfiltlo.so"),
        Format::Pptx | Format::Ppt | Format::Odp => ("libreoffice-impress", "../share/registry/impress.xcd"),
        _ => ("libreoffice-writer", "libswdlo.so"),
    }
}

pub(super) fn package(format: Format) -> &'static str {
    part(format).0
}

/// The folder that has `soffice` and the libraries.
fn folder() -> Result<PathBuf> {
    let mut path = super::program(HELPER)?;
    path.pop();
    Ok(path)
}

fn command(broker: &Broker, budget: Budget) -> Result<Command> {
    let folder = folder()?;
    let mut command = launched(HELPER, folder.clone(), &include_str!("libreoffice.toml").parse()?, broker, budget)?;
    // Without /proc, the loader cannot tell where the libraries are.
    command.env("LD_LIBRARY_PATH", &folder);
    // Only a folder of LibreOffice's own is granted, and not one such as /usr around a wrapper script.
    if folder.join("soffice.bin").exists() {
        command.read(folder.join(".."));
    }
    Ok(command)
}

pub(super) fn pages(stage: Stage, waiting: &Waiting, format: Format, input: &Input) -> Result<Made> {
    let (package, library) = part(format);
    if !folder()?.join(library).exists() {
        return Err(not_installed(HELPER, package));
    }
    let convert = |child: Child| {
        exchange::complete(stage, HELPER, child, |stdin| {
            writeln!(stdin, "{format}")?;
            input.copy_to(stdin)
        })
    };
    // One that waits has the operator's limit on memory, which this job may have lowered.
    let standby = (stage.budget.max_memory == stage.broker.budget().max_memory).then(|| waiting.take()).flatten();
    let made = match standby.map(|standby| convert(standby.assign(stage.permit))) {
        // It may have been killed while it waited.
        Some(Err(error)) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Sandbox) => None,
        made => made,
    };
    let made = made.unwrap_or_else(|| convert(exchange::start(stage, &command(stage.broker, stage.budget)?)?));
    // Only now, so that its start does not slow this job's. A failure shows in the job that finds none.
    let _ = waiting.fill(stage.broker);
    made
}

/// LibreOffices that have started, and have seen no file.
pub(super) struct Waiting {
    wanted: usize,
    ready: Mutex<VecDeque<Standby>>,
}

impl Waiting {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, ready: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Standby>> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Option<Standby> {
        self.lock().pop_front()
    }

    pub fn fill(&self, broker: &Broker) -> Result<()> {
        let mut ready = self.lock();
        while ready.len() < self.wanted {
            ready.push_back(
                command(broker, broker.budget())?.arg(WARM).standby(broker).map_err(exchange::cannot_start)?,
            );
        }
        Ok(())
    }
}
