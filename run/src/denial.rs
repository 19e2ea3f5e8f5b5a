//! What a program was refused, and what would allow it.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use glovebox_protocol::escape;
use serde::{Deserialize, Serialize};

use crate::Ability;

/// The answer to [`Command::explain`](crate::Command::explain).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Each distinct refusal, in the order of their first occurrence.
    pub denials: Vec<Denial>,
    /// What the list does not show, and why.
    pub gaps: Vec<String>,
}

/// One refusal. Libraries probe, so many are harmless.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Denial {
    /// The system call.
    pub call: String,
    /// The path that it named. The program chose these bytes.
    pub path: Option<OsString>,
    /// What would allow it, if anything does.
    pub remedy: Option<Remedy>,
}

/// A grant, named as the [`Command`](crate::Command) method and the flag that give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Remedy {
    /// Read this path.
    Read(OsString),
    /// Write this path.
    Write(OsString),
    /// Execute this path.
    Execute(OsString),
    /// Allow this ability.
    Allow(Ability),
}

/// One line, safe for a terminal or a log.
impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.call)?;
        if let Some(path) = &self.path {
            write!(f, " {}", quoted(path))?;
        }
        match &self.remedy {
            Some(remedy) => write!(f, ": allow it with {remedy}"),
            None => f.write_str(": no flag allows it"),
        }
    }
}

/// The flag, quoted for a shell.
impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path) => write!(f, "--read {}", quoted(path)),
            Self::Write(path) => write!(f, "--write {}", quoted(path)),
            Self::Execute(path) => write!(f, "--execute {}", quoted(path)),
            Self::Allow(ability) => write!(f, "--allow {ability}"),
        }
    }
}

/// People paste these into a shell, and the program chose the path.
fn quoted(path: &OsString) -> String {
    let text = escape(&Path::new(path).to_string_lossy());
    if text.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
