//! The `tracing` span of a job, be it a conversion or a user's task.

use tracing::Span;
use tracing::field::Empty;

use crate::{ErrorKind, Result};

/// Does `work` within a span that records how it went.
pub(crate) fn of_job<T>(operation: &str, work: impl FnOnce(&Span) -> Result<T>) -> Result<T> {
    let span = tracing::info_span!("glovebox.job", operation, input_bytes = Empty, format = Empty, outcome = Empty);
    let span = span.entered();
    let result = work(&span);
    span.record("outcome", result.as_ref().map_or_else(|error| error.kind().name(), |_| "ok"));
    match &result {
        Err(error) if matches!(error.kind(), ErrorKind::Violation | ErrorKind::Crash) => tracing::warn!("{error}"),
        Err(error) => tracing::debug!("{error}"),
        Ok(_) => tracing::debug!("done"),
    }
    result
}
