//! The library's errors and warnings in the command's terms: flags and exit codes.

use glovebox::{Answer, Error, ErrorKind};

/// The same message with flags for the options and limits that it names.
pub fn with_flags(message: &str) -> String {
    glovebox::rename_settings(message, |name| format!("--{name}"))
}

pub fn error(error: &Error) -> Error {
    error.reworded(with_flags(error.message()))
}

pub fn answer(mut answer: Answer) -> Answer {
    for warning in answer.warnings_mut() {
        warning.message = with_flags(&warning.message);
    }
    answer
}

pub fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Unsupported | ErrorKind::Corrupt | ErrorKind::Password => 1,
        ErrorKind::Usage => 2,
        ErrorKind::Limit => 3,
        ErrorKind::Violation | ErrorKind::Crash => 4,
        ErrorKind::Sandbox => 5,
        ErrorKind::Cancelled => 130,
        // `io`, `busy` and `interrupted`.
        _ => 6,
    }
}
