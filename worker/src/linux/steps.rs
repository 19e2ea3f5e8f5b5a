//! The steps of confinement that `glovebox-run` shares with a fork server. They are no public API.

pub use landlock::{AccessFs, BitFlags};

pub use super::Step;
pub use super::namespaces::{INERT, NewRoot, keep_ids};
pub use super::ruleset::{READ, Ruleset, WRITE};
use super::{launch, sys};

/// Becomes `nobody`, if this process is root's.
pub fn leave_root() -> Result<(), String> {
    launch::leave_root()
}

/// Drops every capability for good, and keeps other processes out of this one's memory.
pub fn drop_privileges() -> Result<(), String> {
    launch::drop_privileges()
}

/// Undoes the host's ignored and blocked signals, and ignores requests to stop.
pub fn reset_signals() -> Result<(), String> {
    sys::reset_signals().step("reset signals")
}

/// Whether this process can fork without inheriting a held lock.
pub fn never_had_threads() -> bool {
    sys::never_had_threads()
}

/// Closes every descriptor from `first` up. Their owners must never be used or dropped again.
pub fn close_from(first: std::os::fd::RawFd) {
    sys::close_from(first);
}

/// Leaves without exit handlers.
pub fn exit(code: i32) -> ! {
    sys::exit(code)
}
