//! glovebox's reference monitor: it launches workers, grants what they ask for, holds them to
//! their budgets and judges their ends. It runs in the host and knows nothing of any file format.
//!
//! With the protocol crate it is the trusted core. Programs use it through `glovebox::sandbox`.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]
#![cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(dead_code))]

mod broker;
mod cancel;
mod cgroup;
mod clock;
mod config;
mod contract;
mod gate;
mod input;
mod listener;
#[doc(hidden)]
pub mod outside;
mod permit;
mod pool;
mod program;
mod server;
mod session;
mod sources;
mod verdict;
mod wire;

#[cfg_attr(all(target_os = "linux", target_env = "gnu"), path = "os/linux.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "os/elsewhere.rs")]
mod os;

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use broker::Broker;
pub use cancel::Cancel;
pub use config::Config;
pub use contract::Contract;
pub use gate::Load;
use glovebox_protocol::{Error, ErrorKind};
pub use input::{Input, Resources};
pub use permit::Permit;
pub use session::{Event, Piece, Session};
#[doc(hidden)]
pub use sources::Sources;
pub use verdict::{Replied, Usage};

fn sandbox_error(why: impl Display) -> Error {
    Error::new(ErrorKind::Sandbox, why)
}

/// No lock here is held across a change that a panic could leave half made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
