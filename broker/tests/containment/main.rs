//! The sandbox's promises, tried by real workers on the real kernel. This program is its own
//! worker program, as any user's test can be.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "these workers misbehave on purpose")]

mod deaths;
mod diagnostics;
#[path = "../../../tests/support/expect.rs"]
mod expect;
mod files;
mod hosts;
mod leaks;
mod lies;
mod machine;
mod pool;
mod probes;
mod promises;
mod rogue;
mod secrets;
mod support;
mod tasks;
