//! On systems other than Linux with glibc nothing can be confined, so everything is refused.

pub(crate) use std::process::exit;

use glovebox_protocol::{Error, message::SystemCall};

use crate::{Pledge, Unveil, sandbox_error};

pub(crate) fn pledge(_: Pledge) -> Result<(), Error> {
    Err(sandbox_error("pledge needs Linux with glibc"))
}

pub(crate) fn unveil(_: &Unveil) -> Result<(), Error> {
    Err(sandbox_error("unveil needs Linux with glibc"))
}

/// Names a system call by its number.
pub fn describe_call(call: SystemCall, _path: &str) -> String {
    format!("system call {}", call.number)
}
