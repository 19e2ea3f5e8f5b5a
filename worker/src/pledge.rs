//! Promises: sets of system calls, named for their effects. `linux::rules` lists the calls.

use std::{fmt, ops::BitOr};

use glovebox_protocol::Error;

/// What a process promises to limit itself to. Every pledge includes [`STDIO`](Self::STDIO).
///
/// No promise gives exec, the network, signals or executable memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pledge(u16);

impl Pledge {
    /// Read and write open descriptors, grow the system allocator's heap, and exit.
    pub const STDIO: Self = Self(0);
    /// Map private memory, as jemalloc and mimalloc do.
    pub const MEMORY: Self = Self(1);
    /// Read the clock. Without this it works only on machines where it takes no system call.
    pub const CLOCK: Self = Self(2);
    /// Sleep.
    pub const SLEEP: Self = Self(128);
    /// Get random bytes.
    pub const RANDOM: Self = Self(4);
    /// Run threads. Their stacks need [`MEMORY`](Self::MEMORY), which this includes.
    pub const THREADS: Self = Self(8).and(Self::MEMORY);
    /// Look for files, and find none: opening or examining any path fails with `ENOENT`, so that a library
    /// falls back on its defaults. The filter gives that answer, and the kernel never sees the path.
    /// It answers `pthread_once` too, so a C library can set itself up without [`THREADS`](Self::THREADS).
    pub const PROBE: Self = Self(256);
    /// Read unveiled paths.
    pub const READ: Self = Self(16);
    /// Create, write and remove unveiled paths. This includes [`READ`](Self::READ).
    pub const WRITE: Self = Self(32).and(Self::READ);
    /// What [`pledge`] adds for a program that started and will end in the ordinary way.
    pub(crate) const PROGRAM: Self = Self(64);

    pub(crate) const NAMED: [(Self, &str); 9] = [
        (Self::STDIO, "STDIO"),
        (Self::MEMORY, "MEMORY"),
        (Self::CLOCK, "CLOCK"),
        (Self::SLEEP, "SLEEP"),
        (Self::RANDOM, "RANDOM"),
        (Self::PROBE, "PROBE"),
        (Self::THREADS, "THREADS"),
        (Self::READ, "READ"),
        (Self::WRITE, "WRITE"),
    ];

    /// Both promises: `|` for a constant.
    #[must_use]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether this allows all that `other` does.
    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Pledge {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

impl fmt::Debug for Pledge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Self::NAMED.iter().filter(|(promise, _)| self.includes(*promise)).map(|(_, name)| *name);
        f.write_str(&names.collect::<Vec<_>>().join(" | "))
    }
}

/// Limits this whole process, for good, to the system calls of `promises`.
///
/// Any other call is named on standard error and ends the process with `SIGSYS`. A later pledge
/// can narrow the promises. A [`Task`](crate::Task) does not call this: it sets `PLEDGE`.
///
/// # Errors
///
/// `usage` if this would widen an earlier pledge. `sandbox` without seccomp, or if `promises`
/// open files and [`unveil`](crate::unveil) has not been called. Nothing has then changed.
pub fn pledge(promises: Pledge) -> Result<(), Error> {
    crate::os::pledge(promises)
}
