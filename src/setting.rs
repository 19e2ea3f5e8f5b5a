//! Describes an option or a limit, so that flags, query strings and schemas come from one table.

use std::{fmt, str::FromStr};

use glovebox_protocol::clip;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Limits, Options, Result};

/// What to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operation {
    /// [`Glovebox::convert`](crate::Glovebox::convert).
    Convert,
    /// [`Glovebox::inspect`](crate::Glovebox::inspect).
    Inspect,
    /// [`Glovebox::text`](crate::Glovebox::text).
    Text,
    /// [`Glovebox::sanitize`](crate::Glovebox::sanitize).
    Sanitize,
}

impl Operation {
    /// Every operation.
    pub const ALL: &[Self] = &[Self::Convert, Self::Inspect, Self::Text, Self::Sanitize];

    /// The name of its subcommand and route.
    pub fn name(self) -> &'static str {
        match self {
            Self::Convert => "convert",
            Self::Inspect => "inspect",
            Self::Text => "text",
            Self::Sanitize => "sanitize",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|operation| operation.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| usage("expected convert, inspect, text or sanitize"))
    }
}

/// One name that [`Options::set`](crate::Options::set) or [`Limits::set`](crate::Limits::set) takes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Setting {
    /// The name of the flag, query parameter and JSON key.
    pub name: &'static str,
    /// What stands for the value in a usage line.
    pub value_name: &'static str,
    /// The shape of the value.
    pub kind: SettingKind,
    /// What it does, in a sentence or two.
    pub help: &'static str,
    /// Whether a variant may have a value of its own.
    pub varies: bool,
    pub(crate) operations: &'static [Operation],
}

/// The shape of a [`Setting`]'s value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the bounds are inclusive")]
pub enum SettingKind {
    /// On or off. Given with no value, it is on.
    Switch,
    /// A whole number.
    Integer { min: u32, max: u32 },
    /// Any number.
    Number { min: f32, max: f32 },
    /// One of these words, in any case. Common other spellings are taken too.
    Choice(&'static [&'static str]),
    /// Text with a syntax of its own.
    Text,
    /// Text with a syntax of its own. Given with no value, it has a usual one.
    SwitchOrText,
    /// Text that may be given several times.
    List,
}

impl Setting {
    /// Whether this setting has a bearing on `operation`.
    pub fn applies_to(&self, operation: Operation) -> bool {
        self.operations.contains(&operation)
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name.bytes().eq(name.bytes().map(|byte| if byte == b'_' { b'-' } else { byte }))
    }

    /// Puts the setting's name and the value on a parser's complaint.
    pub(crate) fn refuse(&self, value: &str, why: &Error) -> Error {
        usage(format_args!("invalid value `{}` for `{}`: {why}", clip(value, 80), self.name))
    }
}

/// Messages name an option or a limit as the library does, in backticks: "raise it with `max_memory`".
/// This puts in its place what `rename` makes of the name in [`Setting::name`]'s spelling, for a front end
/// that has its own terms.
///
/// ```
/// let message = glovebox::rename_settings("raise it with `max_memory`", |name| format!("--{name}"));
/// assert_eq!(message, "raise it with --max-memory");
/// ```
pub fn rename_settings(message: &str, rename: impl Fn(&str) -> String) -> String {
    let settings = Options::settings().chain(Limits::settings()).map(|setting| setting.name);
    let names = settings.chain(["spool-budget", "cgroup", "helpers"]);
    let mut renamed = String::new();
    let mut rest = message;
    while let Some((before, after)) = rest.split_once('`') {
        renamed.push_str(before);
        let (word, behind) = after.split_once('`').unwrap_or_default();
        // What follows "value" is the user's own text.
        let is_setting = names.clone().any(|name| name == word.replace('_', "-")) && !before.ends_with("value ");
        if is_setting {
            renamed.push_str(&rename(&word.replace('_', "-")));
            rest = behind;
        } else {
            renamed.push('`');
            rest = after;
        }
    }
    renamed + rest
}

pub(crate) fn usage(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a Setting>) -> Error {
    let known = known.map(|setting| setting.name).collect::<Vec<_>>().join(", ");
    usage(format_args!("no {what} is called `{}`; there are {known}", clip(name, 80)))
}
