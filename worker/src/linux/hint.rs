//! Puts a refused call into words, with the narrowest promise that would have done.
//!
//! Nothing here allocates, so that a signal handler can use it.

use std::fmt;

use glovebox_protocol::message::SystemCall;
use syscalls::Sysno;

use super::rules::{POLICY, Rule, STAT_AT};
use crate::Pledge;

/// Names a call, the `path` that it was given, and the promise that it lacks.
pub fn describe_call(call: SystemCall, path: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let Some(known) = known(call.number) else {
            return write!(f, "system call {}, which no promise allows", call.number);
        };
        write!(f, "`{}`", known.name())?;
        if !path.is_empty() {
            write!(f, " on {path:?}")?;
        }
        let fits = |rule: &Rule| rule.matches(known, call.arguments);
        let pretends = |rule: &Rule| rule.errno == Some(libc::ENOENT);
        let pretender = narrowest(|rule| fits(rule) && pretends(rule));
        let allower = narrowest(|rule| fits(rule) && !pretends(rule));
        match (pretender, allower) {
            (Some(pretender), Some(allower)) => {
                write!(f, ", which Pledge::{pretender} answers with \"no such file\" and Pledge::{allower} allows")
            }
            (Some(pretender), None) => write!(f, ", which Pledge::{pretender} answers with \"no such file\""),
            (None, Some(allower)) => write!(f, ", which Pledge::{allower} allows"),
            (None, None) if narrowest(|rule| rule.call == known).is_some() => {
                f.write_str(", which no promise allows with these arguments")
            }
            (None, None) => f.write_str(", which no promise allows"),
        }
    })
}

/// The policy lists narrow promises before wide ones.
fn narrowest(is_wanted: impl Fn(&Rule) -> bool) -> Option<&'static str> {
    let mut promises = POLICY.iter().zip(Pledge::NAMED);
    promises.find(|((_, rules), _)| rules.iter().any(&is_wanted)).map(|(_, (_, name))| name)
}

fn known(number: i32) -> Option<Sysno> {
    Sysno::new(usize::try_from(number).ok()?)
}

/// Which of a call's arguments is a path.
pub(super) fn path_argument(number: i32) -> Option<usize> {
    use Sysno::*;
    match known(number)? {
        openat | STAT_AT | statx | faccessat | faccessat2 | readlinkat | mkdirat | unlinkat | renameat => Some(1),
        execve | chdir | statfs | truncate => Some(0),
        #[cfg(target_arch = "x86_64")]
        open | stat | lstat | access | readlink | mkdir | rmdir | unlink | rename => Some(0),
        _ => None,
    }
}
