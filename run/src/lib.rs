//! Confines a program that someone else wrote. Programs use it through `glovebox::run`.
//!
//! A run has three processes of ours and theirs:
//!
//! - The *supervisor* stays outside. It resolves the paths, starts init, and relays the streams.
//! - *Init* builds the box, starts the program, holds it to its limits, and cleans up after it.
//!   With namespaces it is PID 1.
//! - The *program* is confined before it is executed.
//!
//! The host holds a socket to the supervisor, which holds one to init. When either closes, the run ends.

#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]
#![cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(dead_code))]

mod ability;
#[cfg(feature = "tokio")]
mod asynchronous;
mod child;
mod command;
mod denial;
mod message;
mod profile;
mod screen;
mod stdio;

#[cfg_attr(all(target_os = "linux", target_env = "gnu"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "elsewhere.rs")]
mod os;

use std::fmt::Display;

pub use ability::Ability;
pub use child::{Child, Ending, Output, Standby};
pub use command::Command;
pub use denial::{Denial, Explanation, Remedy};
use glovebox_protocol::{Error, ErrorKind};
#[doc(hidden)]
pub use os::{enter, try_host};
pub use profile::Profile;
#[doc(hidden)]
pub use screen::Screen;
pub use stdio::Stdio;

/// Makes this executable able to supervise its own runs. `glovebox::worker_program!` includes it.
#[doc(hidden)]
#[macro_export]
macro_rules! supervisor_program {
    () => {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        const _: () = {
            #[used]
            #[unsafe(link_section = ".init_array")]
            static SLOT: extern "C" fn() = $crate::enter;
        };
    };
}

fn usage(why: impl Display) -> Error {
    Error::new(ErrorKind::Usage, why)
}

fn sandbox_error(why: impl Display) -> Error {
    Error::new(ErrorKind::Sandbox, why)
}
