//! Catches a task's panic, and says where it was.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use glovebox_protocol::clip;
use glovebox_protocol::control::Severity;

use crate::diagnostics;

static LAST_PANIC: Mutex<Option<String>> = Mutex::new(None);

/// Replaces the default hook, which asks for the thread's id and may open files for a backtrace.
pub(crate) fn record_places() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| format!(" at {}:{}", clip(within_crate(at.file()), 200), at.line()));
        let message = clip(panic.payload_as_str().unwrap_or("no message"), 512);
        let report = format!("{message}{}", place.unwrap_or_default());
        // A panic that cannot unwind ends in `abort`, and then this is all that tells of it.
        diagnostics::print(Severity::Error, format_args!("panicked: {report}"));
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(report);
    }));
}

/// The result of `work`, or the message of its panic.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        if let Some(report) = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return report;
        }
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        clip(message.unwrap_or("no message"), 512).to_owned()
    })
}

/// A source file's path from its crate's folder on. The build machine's other folders are nobody's business.
fn within_crate(path: &str) -> &str {
    if !path.starts_with('/') {
        return path;
    }
    if let Some((_, registry)) = path.split_once("/registry/src/") {
        return registry.split_once('/').map_or(registry, |(_, rest)| rest);
    }
    let up_to_crate = path.rsplit_once("/src/").map_or(path, |(folder, _)| folder);
    &path[up_to_crate.rfind('/').map_or(0, |slash| slash + 1)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn place_names_the_crate_and_no_folder_above_it() {
        for (path, shown) in [
            ("/home/ada/.cargo/registry/src/index-1949cf/zip-9.1.0/src/read.rs", "zip-9.1.0/src/read.rs"),
            ("/home/ada/.cargo/registry/src/index-1949cf/rav1d-1.1.0/include/a.rs", "rav1d-1.1.0/include/a.rs"),
            ("/rustc/59807616e/library/core/src/slice/index.rs", "core/src/slice/index.rs"),
            ("/home/ada/src/parser/src/lib.rs", "parser/src/lib.rs"),
            ("/home/ada/out/tables.rs", "tables.rs"),
            ("parser/src/lib.rs", "parser/src/lib.rs"),
        ] {
            assert_eq!(within_crate(path), shown);
        }
    }
}
