//! What the host, the supervisor and init say to each other. All three are trusted.
//!
//! The program has no channel. Only the paths in a [`Refused`] are its own words. A path travels as
//! an `OsString`, since serde refuses a `PathBuf` that is not UTF-8.

use std::ffi::OsString;
use std::time::Duration;

use glovebox_protocol::{Error, ErrorKind, Layer, Layers, Limit};
use serde::{Deserialize, Serialize};

use crate::{Ability, Explanation};

/// Everything about a run but its streams and its deadline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// The host's `PATH`, on which the program is looked for.
    pub search_path: Option<OsString>,
    /// The working folder, which is absolute.
    pub folder: OsString,
    pub env: Vec<(OsString, OsString)>,
    pub grants: Vec<Grant>,
    pub abilities: Vec<Ability>,
    pub caps: Caps,
    pub explain: bool,
    pub required: Vec<Layer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub path: OsString,
    pub access: Access,
    /// A profile serves many systems, so a path of its own may be missing.
    pub optional: bool,
}

/// Each includes reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    Read,
    Execute,
    Write,
}

/// The limits, each for all of the program's processes together.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Caps {
    pub memory: u64,
    pub cpu_time: Duration,
    pub output: u64,
    pub scratch: u64,
    pub processes: u64,
}

/// From the host to the supervisor, and from there to init.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Order {
    /// End the program when this much time has passed.
    Deadline(Duration),
}

/// How a run ended. It is sent when the program's last process has gone, and its scratch folder too.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub end: End,
    pub cpu_time: Duration,
    pub peak_memory: u64,
    pub layers: Layers,
    pub explanation: Option<Explanation>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum End {
    /// The program ended by itself.
    Finished(Status),
    Over(Cap),
    /// The host let go.
    Stopped,
    Failed(Fault),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Status {
    Exited(i32),
    Signalled(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cap {
    Time,
    CpuTime,
    Memory,
    Output,
    Scratch,
    ScratchFiles,
    Processes,
}

/// The most files and folders in the scratch folder.
pub const MAX_SCRATCH_FILES: u64 = 16_384;

impl Cap {
    /// `out_of_time` is the error for the job's deadline.
    pub fn error(self, caps: &Caps, out_of_time: Error) -> Error {
        let over = |what: String, setting: &str| {
            Error::new(ErrorKind::Limit, format_args!("the program {what} (raise it with `{setting}`)"))
        };
        let Caps { memory, cpu_time, output, scratch, processes } = caps;
        match self {
            Self::Time => out_of_time,
            Self::Memory => Error::over(
                Limit::Memory,
                format_args!("the program used more memory than the limit of {memory} bytes"),
            ),
            Self::Output => {
                Error::over(Limit::Output, format_args!("the program wrote more than the limit of {output} bytes"))
            }
            Self::CpuTime => over(format!("used more CPU time than the limit of {cpu_time:?}"), "max_cpu_time"),
            Self::Scratch => {
                over(format!("filled its scratch folder past the limit of {scratch} bytes"), "max_scratch")
            }
            Self::Processes => {
                over(format!("had more processes and threads than the limit of {processes}"), "max_processes")
            }
            Self::ScratchFiles => Error::new(
                ErrorKind::Limit,
                format_args!(
                    "the program's scratch folder has over {MAX_SCRATCH_FILES} files, or is nested too deeply"
                ),
            ),
        }
    }
}

/// A failure of ours, with the exit code that `env` would give for it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    kind: ErrorKind,
    message: String,
    pub exit_code: u8,
}

impl Fault {
    pub fn cannot_execute(why: impl std::fmt::Display) -> Self {
        Self { exit_code: 126, ..crate::usage(why).into() }
    }

    pub fn not_found(why: impl std::fmt::Display) -> Self {
        Self { exit_code: 127, ..crate::usage(why).into() }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { kind: error.kind(), message: error.message().to_owned(), exit_code: 125 }
    }
}

/// A step of confinement that failed.
impl From<String> for Fault {
    fn from(why: String) -> Self {
        crate::sandbox_error(why).into()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::new(fault.kind, fault.message)
    }
}

/// A call that failed, perhaps because of the box. Init sees it, and the supervisor judges it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Refused {
    /// By the filter.
    Call { name: String, path: Option<OsString>, allowed_by: Option<Ability> },
    /// By Landlock, the new root, or the file system itself. With `in_folder`, the call adds or
    /// removes a name, so it is the folder that must be writable.
    Path { name: String, path: OsString, access: Access, in_folder: bool },
}
