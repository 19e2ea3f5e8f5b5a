//! The library's errors and warnings in the terms of a request or a queued job.

use glovebox::{Answer, Error, ErrorKind};

pub(crate) fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Options have the names of their parameters. A limit is not the client's to raise.
pub(crate) fn message(message: &str) -> String {
    let renamed = glovebox::rename_settings(message, |name| format!("`{name}`"));
    renamed
        .replace("(raise it with `", "(the operator sets it with `")
        .replace(", and turn it on with `", ", and have the operator turn it on with `")
}

pub(crate) fn error(error: &Error) -> Error {
    error.reworded(message(error.message()))
}

pub(crate) fn answer(mut answer: Answer) -> Answer {
    for warning in answer.warnings_mut() {
        warning.message = message(&warning.message);
    }
    answer
}
