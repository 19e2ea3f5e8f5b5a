//! The inside of glovebox's sandbox: self-confinement, the fork server, and the worker's side of
//! the channel. Programs use it through `glovebox::sandbox`.

#![cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(dead_code))]

mod channel;
mod diagnostics;
mod job;
mod panics;
mod pledge;
#[doc(hidden)]
pub mod program;
mod reader;
mod task;
mod unveil;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod elsewhere;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;

#[doc(hidden)]
pub use diagnostics::severity_of;
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
use elsewhere as os;
pub use job::Job;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use linux as os;
#[doc(hidden)]
pub use os::describe_call;
pub use pledge::{Pledge, pledge};
pub use reader::Reader;
pub use task::{Entry, Task};
pub use unveil::{Unveil, unveil};

use glovebox_protocol::{Error, ErrorKind};

fn sandbox_error(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Sandbox, why)
}
