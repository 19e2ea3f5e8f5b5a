//! Confines a program that someone else wrote, such as ffmpeg or LibreOffice.
//!
//! ```
//! use glovebox::run::Command;
//! use glovebox::sandbox::Broker;
//!
//! glovebox::worker_program!(); // or have the `glovebox` executable on the PATH
//!
//! fn main() -> Result<(), glovebox::Error> {
//!     let broker = Broker::new()?;
//!     let output = Command::new("wc").arg("-l").input("one\ntwo\n").output(&broker)?;
//!     assert!(output.status.success());
//!     assert_eq!(output.stdout, b"2\n");
//!     Ok(())
//! }
//! ```
//!
//! This box is wider than the converters' five calls, and what the program writes is not checked.

#[doc(hidden)]
pub use glovebox_run::Screen;
pub use glovebox_run::{Ability, Child, Command, Denial, Ending, Explanation, Output, Profile, Remedy, Standby, Stdio};
