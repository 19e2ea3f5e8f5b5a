//! Real programs under the real kernel, on each kind of host. Every file, process and listener that
//! a program is set against is one that the test has made.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod attempts;
mod endings;
#[path = "../../../tests/support/expect.rs"]
mod expect;
mod explanations;
mod hosts;
mod library;
mod limits;
mod profiles;
mod site;

glovebox_run::supervisor_program!();
