//! What a profile can grant besides paths. `linux/rules.rs` has the calls of each.

use std::{fmt, str::FromStr};

use glovebox_protocol::Error;
use serde::{Deserialize, Serialize};

/// A group of system calls that a program has only if it is granted. None gives the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ability {
    /// Start threads.
    Threads,
    /// Start processes, which share the box and its limits.
    Children,
    /// Run an event loop, with epoll, timers and socket pairs.
    Events,
    /// Be told that it listens on a Unix socket. Nothing is bound, and nothing can connect.
    FakeSockets,
    /// Be told that a file's mode, owner or times were set. Nothing changes.
    FakeAttributes,
}

impl Ability {
    /// Every ability.
    pub const ALL: &[Self] = &[Self::Threads, Self::Children, Self::Events, Self::FakeSockets, Self::FakeAttributes];

    /// The name used in flags and profiles.
    pub fn name(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::Children => "children",
            Self::Events => "events",
            Self::FakeSockets => "fake-sockets",
            Self::FakeAttributes => "fake-attributes",
        }
    }
}

impl fmt::Display for Ability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Ability {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|ability| ability.name() == name).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|ability| ability.name()).collect();
            crate::usage(format_args!("no ability is called `{name}`; there are {}", known.join(", ")))
        })
    }
}
