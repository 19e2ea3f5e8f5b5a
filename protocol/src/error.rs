//! How a job fails: [`Failure`] is what a worker claims, [`Error`] what the host concludes.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::{Limit, clip, escape};

/// Longest message that a worker may send, in bytes.
const MAX_MESSAGE: usize = 1024;
/// Longest word for what a file seems to be.
const MAX_SEEMS: usize = 16;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// Not a format that is read or accepted.
    Unsupported,
    /// Pixels or pages are missing.
    Corrupt,
    /// The password is missing or wrong.
    Password,
    /// The request makes no sense.
    Usage,
    /// The job needs more than a limit allows.
    Limit,
    /// The worker made a forbidden call or broke the protocol.
    Violation,
    /// The worker panicked or died by a signal.
    Crash,
    /// No worker could be confined as required.
    Sandbox,
    /// The host could not read or write.
    Io,
    /// The queue is full; try again.
    Busy,
    /// The caller withdrew the job.
    Cancelled,
    /// Something outside killed the worker, such as the kernel when memory ran out; try again.
    Interrupted,
}

impl ErrorKind {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unsupported => "unsupported",
            Self::Corrupt => "corrupt",
            Self::Password => "password",
            Self::Usage => "usage",
            Self::Limit => "limit",
            Self::Violation => "violation",
            Self::Crash => "crash",
            Self::Sandbox => "sandbox",
            Self::Io => "io",
            Self::Busy => "busy",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }

    /// Whether the fault is the machine's and not the file's, so that the same job may yet succeed.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Sandbox | Self::Io | Self::Busy | Self::Cancelled | Self::Interrupted)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a job failed. The message is one line, safe for a terminal or a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    seems: Option<String>,
    #[serde(skip)]
    limit: Option<Limit>,
}

impl Error {
    /// An error of this kind. Control characters in `message` are escaped.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: escape(&message.to_string()), seems: None, limit: None }
    }

    /// A `limit` error that says `what` is wrong, and which setting raises the limit.
    pub fn over(limit: Limit, what: impl fmt::Display) -> Self {
        let message = format_args!("{what} (raise it with `{}`)", limit.name());
        Self { limit: Some(limit), ..Self::new(ErrorKind::Limit, message) }
    }

    /// A `violation` error for a worker that did `what` on its channel.
    pub fn broken_protocol(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Violation, format_args!("the worker broke the protocol: {what}"))
    }

    /// For a failure to `action`: the error of ours that `cause` carries, or else an `io` error.
    pub fn from_io(action: impl fmt::Display, cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause| Self::io(action, cause))
    }

    /// An `io` error that reads "cannot `action`: cause".
    pub fn io(action: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format_args!("cannot {action}: {cause}"))
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What failed and what to do about it.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The same error in other words.
    #[must_use]
    pub fn reworded(&self, message: impl fmt::Display) -> Self {
        Self { seems: self.seems.clone(), limit: self.limit, ..Self::new(self.kind, message) }
    }

    /// What a refused file seems to be, if that is known: a short word of lower-case letters and digits, such as `zip`.
    pub fn seems(&self) -> Option<&str> {
        self.seems.as_deref()
    }

    /// The same error, about a file that seems to be `word`. Anything but such a word is left out.
    #[must_use]
    pub fn seeming(self, word: &str) -> Self {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        Self { seems: (is_plain && (1..=MAX_SEEMS).contains(&word.len())).then(|| word.to_owned()), ..self }
    }

    /// Which limit was exceeded, for a `limit` error that has a setting.
    pub fn limit(&self) -> Option<Limit> {
        self.limit
    }

    /// The HTTP status that answers an upload which failed this way.
    pub fn http_status(&self) -> u16 {
        use ErrorKind::*;
        match self.kind {
            Usage => 400,
            Limit if self.limit == Some(crate::Limit::Input) => 413,
            Unsupported => 415,
            Corrupt | Password | Limit | Violation | Crash => 422,
            Io => 500,
            Sandbox | Busy | Cancelled | Interrupted => 503,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A task's own reason for giving up. It can blame the file or the request, never the host.
///
/// Whatever can be displayed converts into a `corrupt` failure, so `?` works on any parser's error, boxed or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    blame: Blame,
    message: String,
    /// Empty if it is not known.
    seems: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Blame {
    Unsupported,
    Corrupt,
    Password,
    Usage,
    Limit(Option<Limit>),
}

impl Failure {
    fn new(blame: Blame, message: impl fmt::Display) -> Self {
        Self { blame, message: clip(&message.to_string(), MAX_MESSAGE).to_owned(), seems: String::new() }
    }

    /// The file is not in a format that the task reads.
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(Blame::Unsupported, message)
    }

    /// The file is damaged.
    pub fn corrupt(message: impl fmt::Display) -> Self {
        Self::new(Blame::Corrupt, message)
    }

    /// The password is missing or wrong.
    pub fn password(message: impl fmt::Display) -> Self {
        Self::new(Blame::Password, message)
    }

    /// The request does not fit the file, such as a page past its end.
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(Blame::Usage, message)
    }

    /// The file is over a limit of the task's own.
    pub fn limit(message: impl fmt::Display) -> Self {
        Self::new(Blame::Limit(None), message)
    }

    /// The file is over one of the operator's limits; the host adds how to raise it.
    pub fn over(limit: Limit, what: impl fmt::Display) -> Self {
        Self::new(Blame::Limit(Some(limit)), what)
    }

    /// Says what the file seems to be, for [`Error::seems`].
    #[must_use]
    pub fn seeming(self, word: &str) -> Self {
        Self { seems: word.to_owned(), ..self }
    }

    /// The kind of error that the host will report.
    pub fn kind(&self) -> ErrorKind {
        match self.blame {
            Blame::Unsupported => ErrorKind::Unsupported,
            Blame::Corrupt => ErrorKind::Corrupt,
            Blame::Password => ErrorKind::Password,
            Blame::Usage => ErrorKind::Usage,
            Blame::Limit(_) => ErrorKind::Limit,
        }
    }

    /// The reason, not yet escaped.
    pub fn message(&self) -> &str {
        clip(&self.message, MAX_MESSAGE)
    }
}

// This is why a `Failure` cannot itself be displayed.
impl<E: fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::corrupt(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.blame {
            Blame::Limit(Some(limit)) => Self::over(limit, failure.message()),
            _ => Self::new(failure.kind(), failure.message()).seeming(&failure.seems),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}
