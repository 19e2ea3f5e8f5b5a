//! The system call policy, as data: which calls each promise allows, and why.

use libc::*;
use syscalls::Sysno;

use crate::Pledge;

/// One call that does not end the process. Several rules for one call are alternatives.
pub(super) struct Rule {
    pub call: Sysno,
    /// All of these must hold.
    pub only: &'static [Condition],
    /// If set, the call is never executed, and fails with this error. With 0 it seems to succeed.
    pub errno: Option<c_int>,
    /// `docs/framework.md` shows it, and a test keeps the two in step.
    #[cfg_attr(not(test), allow(dead_code))]
    pub reason: &'static str,
}

impl Rule {
    pub fn matches(&self, call: Sysno, arguments: [c_int; 4]) -> bool {
        self.call == call && self.only.iter().all(|is| arguments[usize::from(is.argument)] & is.mask == is.value)
    }
}

/// Holds when the low 32 bits of an argument, under `mask`, equal `value`.
pub(super) struct Condition {
    pub argument: u8,
    pub mask: c_int,
    pub value: c_int,
}

const fn allow(call: Sysno, reason: &'static str) -> Rule {
    Rule { call, only: &[], errno: None, reason }
}

const fn allow_if(call: Sysno, only: &'static [Condition], reason: &'static str) -> Rule {
    Rule { call, only, errno: None, reason }
}

const fn fail(call: Sysno, errno: c_int, reason: &'static str) -> Rule {
    Rule { call, only: &[], errno: Some(errno), reason }
}

const fn fail_if(call: Sysno, only: &'static [Condition], errno: c_int, reason: &'static str) -> Rule {
    Rule { call, only, errno: Some(errno), reason }
}

/// The argument is `value`, give or take the bits of `optional`.
const fn is_with(argument: u8, value: c_int, optional: c_int) -> Condition {
    Condition { argument, mask: !optional, value }
}

const fn is(argument: u8, value: c_int) -> Condition {
    is_with(argument, value, 0)
}

const NOT_EXECUTABLE: Condition = is_with(2, PROT_NONE, PROT_READ | PROT_WRITE);
/// Shared and grow-down mappings would escape the memory limit.
const PRIVATE: Condition = is_with(3, MAP_PRIVATE | MAP_ANONYMOUS, MAP_FIXED | MAP_NORESERVE | MAP_STACK);
const NEW_THREAD: c_int = CLONE_VM
    | CLONE_FS
    | CLONE_FILES
    | CLONE_SIGHAND
    | CLONE_THREAD
    | CLONE_SYSVSEM
    | CLONE_SETTLS
    | CLONE_PARENT_SETTID
    | CLONE_CHILD_CLEARTID;
const FUTEX_OPTIONS: c_int = FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME;
const OPEN_OPTIONS: c_int = O_CLOEXEC | O_DIRECTORY | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK;
/// Not among the options for reading: before Landlock 3, `O_TRUNC` empties a read-only file.
const WRITE_OPTIONS: c_int = OPEN_OPTIONS | O_APPEND | O_CREAT | O_EXCL | O_TRUNC;
const MADV_GUARD_INSTALL: c_int = 102;
/// The signal that glibc keeps for itself to change ids in every thread.
const SIGSETXID: c_int = 33;

/// Narrow promises come first, since a hint names the first that fits.
#[rustfmt::skip]
pub(super) const POLICY: &[(Pledge, &[Rule])] = &[
    (Pledge::STDIO, &[
        allow(Sysno::read, "hear from the broker"),
        allow(Sysno::write, "answer it"),
        allow(Sysno::brk, "the heap grows"),
        allow(Sysno::exit_group, "the job ends"),
    ]),
    (Pledge::MEMORY, &[
        allow_if(Sysno::mmap, &[NOT_EXECUTABLE, PRIVATE], "private anonymous memory, never executable"),
        allow_if(Sysno::mprotect, &[NOT_EXECUTABLE], "guard pages, never executable"),
        allow(Sysno::munmap, "memory is given back"),
        allow_if(Sysno::madvise, &[is(2, MADV_DONTNEED)], "pages are given back"),
        allow_if(Sysno::madvise, &[is(2, MADV_FREE)], "pages are given back lazily"),
        allow_if(Sysno::madvise, &[is(2, MADV_HUGEPAGE)], "huge pages are turned on"),
        allow_if(Sysno::madvise, &[is(2, MADV_NOHUGEPAGE)], "huge pages are turned off"),
    ]),
    (Pledge::CLOCK, &[
        allow_if(Sysno::clock_gettime, &[is_with(0, 0, 7)], "the time, but not another process's CPU clock"),
    ]),
    (Pledge::SLEEP, &[
        allow(Sysno::clock_nanosleep, "sleep"),
        allow(Sysno::restart_syscall, "sleep on after a stop"),
    ]),
    (Pledge::RANDOM, &[
        allow(Sysno::getrandom, "random bytes"),
    ]),
    (Pledge::PROBE, &[
        fail(Sysno::openat, ENOENT, "no file opens"),
        fail(STAT_AT, ENOENT, "none has a size or a type"),
        fail(Sysno::statx, ENOENT, "the same, as Rust asks"),
        fail(Sysno::fstat, ENOENT, "the same, as newer glibc asks of a descriptor"),
        fail(Sysno::faccessat, ENOENT, "none exists"),
        fail(Sysno::faccessat2, ENOENT, "the same, with flags"),
        fail(Sysno::readlinkat, ENOENT, "none is a link"),
        fail(Sysno::getcwd, ENOENT, "there is no current folder"),
        #[cfg(target_arch = "x86_64")] fail(Sysno::open, ENOENT, "no file opens, by the older call"),
        #[cfg(target_arch = "x86_64")] fail(Sysno::stat, ENOENT, "none has a size, by the older call"),
        #[cfg(target_arch = "x86_64")] fail(Sysno::lstat, ENOENT, "the same, for a link"),
        #[cfg(target_arch = "x86_64")] fail(Sysno::access, ENOENT, "none exists, by the older call"),
        #[cfg(target_arch = "x86_64")] fail(Sysno::readlink, ENOENT, "none is a link, by the older call"),
        fail_if(Sysno::futex, &[is_with(1, FUTEX_WAKE, FUTEX_OPTIONS)], 0, "`pthread_once` wakes nobody"),
    ]),
    (Pledge::THREADS, &[
        allow_if(Sysno::clone, &[is(0, NEW_THREAD)], "a thread starts, never a process"),
        fail(Sysno::clone3, ENOSYS, "always fails with ENOSYS, so that glibc uses clone"),
        allow(Sysno::exit, "a thread ends"),
        allow_if(Sysno::futex, &[is_with(1, FUTEX_WAIT, FUTEX_OPTIONS)], "wait for a lock"),
        allow_if(Sysno::futex, &[is_with(1, FUTEX_WAIT_BITSET, FUTEX_OPTIONS)], "wait with a deadline"),
        allow_if(Sysno::futex, &[is_with(1, FUTEX_WAKE, FUTEX_OPTIONS)], "wake a waiter"),
        allow(Sysno::restart_syscall, "wait on after a stop"),
        allow(Sysno::sched_yield, "a spinning lock gives way"),
        allow(Sysno::sched_getaffinity, "a thread reads its own attributes"),
        allow(Sysno::gettid, "a thread learns its id"),
        allow(Sysno::getpid, "abort asks for it"),
        allow(Sysno::rseq, "glibc registers each thread"),
        allow(Sysno::set_robust_list, "glibc registers each thread"),
        allow(Sysno::rt_sigprocmask, "signals are held while a thread starts"),
        allow_if(Sysno::rt_sigaction, &[is(0, SIGSETXID)], "glibc sets up its own signal"),
        allow_if(Sysno::madvise, &[is(2, MADV_GUARD_INSTALL)], "a stack gets its guard"),
        allow_if(Sysno::prctl, &[is(0, PR_SET_NAME)], "a thread is named"),
        allow_if(Sysno::getrandom, &[is(1, 16)], "each thread seeds its hash maps"),
    ]),
    (Pledge::READ, &[
        allow_if(Sysno::openat, &[is_with(2, O_RDONLY, OPEN_OPTIONS)], "open to read"),
        allow(Sysno::close, "close"),
        allow(Sysno::lseek, "seek"),
        allow(Sysno::pread64, "read at an offset"),
        allow(Sysno::getdents64, "list a folder"),
        allow(Sysno::fstat, "a file's size and type"),
        allow(STAT_AT, "a path's size and type"),
        allow(Sysno::statx, "the same, as Rust asks"),
        allow_if(Sysno::fcntl, &[is(1, F_GETFD)], "debug builds check a descriptor before closing it"),
    ]),
    (Pledge::WRITE, &[
        allow_if(Sysno::openat, &[is_with(2, O_WRONLY, WRITE_OPTIONS)], "open to write"),
        allow_if(Sysno::openat, &[is_with(2, O_RDWR, WRITE_OPTIONS)], "open to read and write"),
        allow(Sysno::pwrite64, "write at an offset"),
        allow(Sysno::ftruncate, "set a file's length"),
        allow(Sysno::fsync, "flush to disk"),
        allow(Sysno::fdatasync, "flush data to disk"),
        allow(Sysno::mkdirat, "make a folder"),
        allow(Sysno::unlinkat, "remove"),
        allow(Sysno::renameat, "rename"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::mkdir, "make a folder, by the older call"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::rmdir, "remove a folder, by the older call"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::unlink, "remove a file, by the older call"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::rename, "rename, by the older call"),
    ]),
    (Pledge::PROGRAM, &[
        allow(Sysno::close, "files that were open before are dropped"),
        allow_if(Sysno::fcntl, &[is(1, F_GETFD)], "debug builds check a descriptor before closing it"),
        allow(Sysno::munmap, "blocks that were allocated before are freed"),
        allow_if(Sysno::mremap, &[is(3, MREMAP_MAYMOVE)], "blocks that were allocated before grow"),
        allow(Sysno::sigaltstack, "Rust's runtime tidies up after a thread or main"),
        allow(Sysno::gettid, "Rust's runtime asks which thread exits"),
        allow_if(Sysno::prctl, &[is(0, PR_SET_NO_NEW_PRIVS)], "a narrower pledge follows"),
        allow_if(Sysno::seccomp, &[is(0, SECCOMP_SET_MODE_FILTER as c_int), is(1, TSYNC)], "a narrower pledge follows"),
    ]),
];

const TSYNC: c_int = SECCOMP_FILTER_FLAG_TSYNC as c_int;
pub(super) const STAT_AT: Sysno = cfg_select! {
    target_arch = "x86_64" => Sysno::newfstatat,
    _ => Sysno::fstatat,
};

/// The rules of `pledge`.
pub(super) fn of(pledge: Pledge) -> impl Iterator<Item = &'static Rule> {
    POLICY.iter().filter(move |(promise, _)| pledge.includes(*promise)).flat_map(|(_, rules)| *rules)
}

/// The rules that are in force under `pledge`. A call that one promise allows is not failed by another.
pub(super) fn in_force(pledge: Pledge) -> impl Iterator<Item = &'static Rule> {
    let is_allowed = move |call| of(pledge).any(|rule| rule.call == call && rule.errno.is_none());
    of(pledge).filter(move |rule| rule.errno.is_none() || !is_allowed(rule.call))
}
