//! The system call policy for outside programs, as data: what each call gets, and why.
//!
//! Landlock and the new root decide which paths a call reaches. These rules close what those leave
//! open: attributes, sockets, other processes, and most of `ioctl` and `fcntl`.

use libc::*;
use syscalls::Sysno;

use crate::Ability;

/// What happens to a call. The first rule that matches decides.
#[derive(Clone, Copy)]
pub struct Rule {
    pub call: Sysno,
    /// All of these must hold.
    pub only: &'static [Condition],
    pub answer: Answer,
    #[expect(dead_code, reason = "it is for the reader")]
    reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The kernel runs it.
    Allow,
    /// It returns this error, or with 0 success, and the program is expected to carry on.
    Fake(c_int),
    /// It fails with this error.
    Refuse(c_int),
}

/// For a call that has rules, none of which matches.
pub const WRONG_ARGUMENTS: Answer = Answer::Refuse(EPERM);
/// For a call with no rule. Libraries take this error as a reason to try an older call.
pub const UNKNOWN: Answer = Answer::Refuse(ENOSYS);

/// A test of the low 32 bits of an argument, which is all that the kernel reads of those tested here.
#[derive(Clone, Copy)]
pub enum Condition {
    /// Under `mask`, it equals `value`.
    Masked { argument: u8, mask: c_int, value: c_int },
    /// It is the id of the program's first process.
    FirstProcess(u8),
    /// All 64 bits are zero.
    Null(u8),
}

const fn allow(call: Sysno, reason: &'static str) -> Rule {
    allow_if(call, &[], reason)
}

const fn allow_if(call: Sysno, only: &'static [Condition], reason: &'static str) -> Rule {
    Rule { call, only, answer: Answer::Allow, reason }
}

const fn fake(call: Sysno, errno: c_int, reason: &'static str) -> Rule {
    Rule { call, only: &[], answer: Answer::Fake(errno), reason }
}

/// Says no more than [`UNKNOWN`] does, with an error that a person will understand.
const fn refuse(call: Sysno, reason: &'static str) -> Rule {
    Rule { call, only: &[], answer: Answer::Refuse(EPERM), reason }
}

/// The argument is `value`, give or take the bits of `optional`.
const fn is_with(argument: u8, value: c_int, optional: c_int) -> Condition {
    Condition::Masked { argument, mask: !optional, value }
}

const fn is(argument: u8, value: c_int) -> Condition {
    is_with(argument, value, 0)
}

const fn lacks(argument: u8, bits: c_int) -> Condition {
    Condition::Masked { argument, mask: bits, value: 0 }
}

const fn has(argument: u8, bits: c_int) -> Condition {
    Condition::Masked { argument, mask: bits, value: bits }
}

/// The flags with which `open` reads its mode.
const CREATES: c_int = O_CREAT | (O_TMPFILE & !O_DIRECTORY);
/// A file with one of these would give its owner's rights to whoever runs it later.
const SET_ID: c_int = 0o6000;
/// Init could neither measure nor remove a folder that is closed to its owner.
const OWNER: c_int = 0o700;
const FUTEX_OPTIONS: c_int = FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME;
const SOCKET_OPTIONS: c_int = SOCK_CLOEXEC | SOCK_NONBLOCK;
const NEW_THREAD: c_int = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
const ID_OPTIONS: c_int = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
/// musl still sets `CLONE_DETACHED`, which the kernel ignores.
const THREAD_OPTIONS: c_int = ID_OPTIONS | CLONE_SYSVSEM | CLONE_SETTLS | 0x0040_0000;
const MADV_GUARD_INSTALL: c_int = 102;
pub const STAT_AT: Sysno = cfg_select! {
    target_arch = "x86_64" => Sysno::newfstatat,
    _ => Sysno::fstatat,
};

/// What every program has.
#[rustfmt::skip]
pub const BASE: &[Rule] = &[
    // Starting and ending.
    allow(Sysno::execve, "the program starts, and a script its interpreter"),
    allow(Sysno::exit_group, "it ends"),
    allow(Sysno::exit, "its only thread ends"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::arch_prctl, "the loader sets up thread-local storage"),
    allow(Sysno::set_tid_address, "libc learns the thread's id"),
    fake(Sysno::set_robust_list, ENOSYS, "glibc does without it"),
    fake(Sysno::rseq, ENOSYS, "glibc does without it"),
    fake(Sysno::clone3, ENOSYS, "a filter cannot see its flags, and glibc then uses clone"),

    // Memory.
    allow(Sysno::brk, "the heap grows"),
    allow_if(Sysno::mmap, &[lacks(3, MAP_SHARED | MAP_HUGETLB)], "libraries, files and private memory"),
    allow_if(Sysno::mmap, &[lacks(3, MAP_ANONYMOUS | MAP_HUGETLB)], "shared files; shared memory would escape the limit"),
    allow(Sysno::mprotect, "the loader protects what it has relocated"),
    allow(Sysno::munmap, "memory is given back"),
    allow(Sysno::mremap, "a large block grows"),
    allow_if(Sysno::madvise, &[is(2, MADV_DONTNEED)], "pages are given back"),
    allow_if(Sysno::madvise, &[is(2, MADV_FREE)], "pages are given back lazily"),
    allow_if(Sysno::madvise, &[is(2, MADV_HUGEPAGE)], "huge pages are turned on"),
    allow_if(Sysno::madvise, &[is(2, MADV_NOHUGEPAGE)], "huge pages are turned off"),
    allow_if(Sysno::madvise, &[is_with(2, MADV_GUARD_INSTALL, 1)], "a stack gets or loses its guard"),
    Rule { call: Sysno::madvise, only: &[is_with(2, 0, 3)], answer: Answer::Fake(0), reason: "hints for reading ahead" },
    fake(Sysno::madvise, EINVAL, "other advice is not known"),
    allow(Sysno::mlock, "libgcrypt locks a page as it loads, or else prints a warning"),

    // Descriptors that are open.
    allow(Sysno::read, "read"),
    allow(Sysno::readv, "read into several buffers"),
    allow(Sysno::pread64, "read at an offset"),
    allow(Sysno::write, "write"),
    allow(Sysno::writev, "write from several buffers"),
    allow(Sysno::pwrite64, "write at an offset"),
    allow(Sysno::lseek, "seek"),
    allow(Sysno::close, "close"),
    allow(Sysno::fstat, "a file's size and type"),
    allow(Sysno::fstatfs, "the kind of its file system"),
    allow(Sysno::getdents64, "list a folder"),
    allow(Sysno::ftruncate, "set the length of a file that is open for writing"),
    allow(Sysno::fsync, "flush to disk"),
    allow(Sysno::fdatasync, "flush data to disk"),
    allow(Sysno::dup, "copy a descriptor"),
    allow(Sysno::dup3, "redirect a stream"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::dup2, "redirect a stream, by the older call"),
    allow(Sysno::pipe2, "a pipe to itself or a child"),
    allow(Sysno::ppoll, "wait for a stream"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::poll, "wait for a stream, by the older call"),
    allow(Sysno::pselect6, "wait for a stream, as select does"),
    allow_if(Sysno::fcntl, &[is_with(1, F_DUPFD, 3)], "copy a descriptor; its flags; its status"),
    allow_if(Sysno::fcntl, &[is(1, F_DUPFD_CLOEXEC)], "copy a descriptor"),
    allow_if(Sysno::fcntl, &[is(1, F_SETFL), lacks(2, O_ASYNC)], "set its status, but signal nobody"),
    allow_if(Sysno::fcntl, &[is(1, F_GETLK)], "test a lock"),
    allow_if(Sysno::fcntl, &[is_with(1, F_SETLK, 1)], "take a lock"),
    allow_if(Sysno::ioctl, &[is(1, TCGETS as c_int)], "learn that a stream is no terminal"),
    allow_if(Sysno::ioctl, &[is(1, TIOCGWINSZ as c_int)], "the same, by asking for its size"),
    allow_if(Sysno::ioctl, &[is(1, FIONREAD as c_int)], "how much can be read"),
    allow_if(Sysno::ioctl, &[is(1, FIONBIO as c_int)], "do not block"),
    allow_if(Sysno::ioctl, &[is_with(1, FIONCLEX as c_int, 1)], "close on exec, or do not"),
    Rule { call: Sysno::ioctl, only: &[], answer: Answer::Refuse(ENOTTY), reason: "as a plain file would answer" },
    fake(Sysno::getpeername, ENOTSOCK, "bash asks whether its input is a socket"),
    fake(Sysno::fadvise64, 0, "it is only advice"),
    fake(Sysno::fallocate, EOPNOTSUPP, "it would fill a disk at once; glibc then writes"),
    fake(Sysno::copy_file_range, ENOSYS, "callers then read and write"),

    // Paths. Before Landlock 3, O_TRUNC empties a file that is opened only to be read.
    allow_if(Sysno::openat, &[lacks(2, CREATES | O_TRUNC)], "open"),
    allow_if(Sysno::openat, &[lacks(2, O_TRUNC), lacks(3, SET_ID)], "create"),
    allow_if(Sysno::openat, &[is_with(2, O_WRONLY, !O_ACCMODE), lacks(3, SET_ID)], "replace"),
    allow_if(Sysno::openat, &[is_with(2, O_RDWR, !O_ACCMODE), lacks(3, SET_ID)], "replace and read"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::open, &[lacks(1, CREATES | O_TRUNC)], "open, as musl does"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::open, &[lacks(1, O_TRUNC), lacks(2, SET_ID)], "create"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::open, &[is_with(1, O_WRONLY, !O_ACCMODE), lacks(2, SET_ID)], "replace"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::open, &[is_with(1, O_RDWR, !O_ACCMODE), lacks(2, SET_ID)], "replace and read"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::creat, &[lacks(1, SET_ID)], "replace, as tar does"),
    allow(STAT_AT, "a path's size and type"),
    allow(Sysno::statx, "the same, as Rust and coreutils ask"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::stat, "the same, before glibc 2.33"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::lstat, "the same, of a link"),
    allow(Sysno::statfs, "the kind of its file system"),
    allow(Sysno::faccessat, "whether it exists"),
    allow(Sysno::faccessat2, "the same, with flags"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::access, "the same, by the older call"),
    allow(Sysno::readlinkat, "where a link leads"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::readlink, "the same, by the older call"),
    allow(Sysno::getcwd, "the working folder"),
    allow(Sysno::chdir, "change it"),
    allow(Sysno::fchdir, "change it back"),
    allow_if(Sysno::umask, &[lacks(0, OWNER)], "keep new files from others"),
    allow_if(Sysno::mkdirat, &[has(2, OWNER)], "make a folder"),
    #[cfg(target_arch = "x86_64")] allow_if(Sysno::mkdir, &[has(1, OWNER)], "make a folder, by the older call"),
    allow(Sysno::unlinkat, "remove"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::unlink, "remove a file, by the older call"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::rmdir, "remove a folder, by the older call"),
    allow(Sysno::renameat, "rename"),
    allow_if(Sysno::renameat2, &[is_with(4, 0, RENAME_NOREPLACE as c_int)], "rename without replacing"),
    #[cfg(target_arch = "x86_64")] allow(Sysno::rename, "rename, by the older call"),
    fake(Sysno::getxattr, EOPNOTSUPP, "Landlock does not guard it, and many file systems have none"),
    fake(Sysno::lgetxattr, EOPNOTSUPP, "the same, of a link"),

    // Signals.
    allow(Sysno::rt_sigaction, "handle a signal"),
    allow(Sysno::rt_sigprocmask, "hold signals back"),
    allow(Sysno::rt_sigreturn, "return from a handler"),
    allow(Sysno::sigaltstack, "report a stack overflow"),
    allow(Sysno::restart_syscall, "wait on after a stop"),
    allow_if(Sysno::kill, &[Condition::FirstProcess(0)], "signal itself"),
    allow_if(Sysno::kill, &[is(0, 0)], "signal its process group, which is its own"),
    allow_if(Sysno::tgkill, &[Condition::FirstProcess(0)], "abort"),

    // Time, chance, and facts about itself and the machine.
    allow_if(Sysno::clock_gettime, &[is_with(0, 0, 7)], "the time, but not another process's CPU clock"),
    allow_if(Sysno::clock_nanosleep, &[is_with(0, 0, 7)], "sleep"),
    allow(Sysno::nanosleep, "sleep, as Go and musl do"),
    allow(Sysno::gettimeofday, "the time, where the vDSO cannot serve it"),
    allow(Sysno::times, "its CPU time"),
    allow(Sysno::getrusage, "the same, and its memory"),
    allow(Sysno::getrandom, "random bytes"),
    allow(Sysno::getpid, "its id"),
    allow(Sysno::getppid, "its parent's"),
    allow(Sysno::gettid, "its thread's"),
    allow(Sysno::getuid, "its user"),
    allow(Sysno::geteuid, "its effective user"),
    allow(Sysno::getgid, "its group"),
    allow(Sysno::getegid, "its effective group"),
    allow(Sysno::uname, "the kernel's version"),
    allow(Sysno::sysinfo, "the machine's memory"),
    allow(Sysno::sched_getaffinity, "the number of cores"),
    allow(Sysno::sched_yield, "a spinning lock gives way"),
    allow_if(Sysno::prlimit64, &[is(0, 0), Condition::Null(2)], "read its own limits"),
    allow_if(Sysno::prlimit64, &[is(0, 0), is(1, RLIMIT_NOFILE as c_int)], "use all the descriptors that it may"),
    allow_if(Sysno::prlimit64, &[is(0, 0), is(1, RLIMIT_STACK as c_int)], "size its stack"),
    allow_if(Sysno::prctl, &[is(0, PR_SET_NAME)], "name a thread"),
    allow_if(Sysno::prctl, &[is(0, PR_GET_NAME)], "read that name"),
    allow_if(Sysno::prctl, &[is(0, PR_CAPBSET_READ)], "libcap asks as it loads"),
    allow_if(Sysno::futex, &[is_with(1, FUTEX_WAIT, FUTEX_OPTIONS | FUTEX_WAKE)], "wait for a lock, or wake a waiter"),
    allow_if(Sysno::futex, &[is_with(1, FUTEX_WAIT_BITSET, FUTEX_OPTIONS)], "wait with a deadline"),
    allow_if(Sysno::futex, &[is_with(1, FUTEX_REQUEUE, FUTEX_OPTIONS)], "musl signals a condition"),
];

/// What every program is refused, unless an ability has a rule for it.
#[rustfmt::skip]
pub const REFUSED: &[Rule] = &[
    refuse(Sysno::socket, "Landlock leaves UDP and Unix sockets open"),
    refuse(Sysno::connect, "the same"),
    refuse(Sysno::clone, "it needs an ability"),
    #[cfg(target_arch = "x86_64")] refuse(Sysno::vfork, "it needs an ability"),
    refuse(Sysno::setpgid, "one signal to its process group must end everything"),
    refuse(Sysno::setsid, "the same"),
    refuse(Sysno::ptrace, "other processes are out of reach"),
    refuse(Sysno::setpriority, "the same"),
    refuse(Sysno::truncate, "Landlock guards it only from version 3"),
    refuse(Sysno::symlinkat, "whoever reads the output would follow the link"),
    refuse(Sysno::linkat, "the same"),
    #[cfg(target_arch = "x86_64")] refuse(Sysno::symlink, "the same"),
    #[cfg(target_arch = "x86_64")] refuse(Sysno::link, "the same"),
    refuse(Sysno::fchmod, "Landlock does not guard attributes"),
    refuse(Sysno::fchmodat, "the same"),
    refuse(Sysno::fchown, "the same"),
    refuse(Sysno::fchownat, "the same"),
    refuse(Sysno::utimensat, "the same"),
    #[cfg(target_arch = "x86_64")] refuse(Sysno::chmod, "the same"),
    #[cfg(target_arch = "x86_64")] refuse(Sysno::chown, "the same"),
];

/// Where a PID namespace or Landlock keeps signals in the box, children may send them too.
pub const SCOPED_SIGNALS: &[Rule] = &[allow(Sysno::kill, "signal a child"), allow(Sysno::tgkill, "a child aborts")];

#[rustfmt::skip]
pub const ABILITIES: &[(Ability, &[Rule])] = &[
    (Ability::Threads, &[
        allow_if(Sysno::clone, &[is_with(0, NEW_THREAD, THREAD_OPTIONS)], "a thread starts"),
    ]),
    (Ability::Children, &[
        allow_if(Sysno::clone, &[is_with(0, SIGCHLD, ID_OPTIONS)], "fork"),
        allow_if(Sysno::clone, &[is(0, CLONE_VM | CLONE_VFORK | SIGCHLD)], "posix_spawn"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::vfork, "a shell starts a command"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::fork, "fork, as musl does"),
        allow(Sysno::wait4, "wait for a child"),
        allow(Sysno::waitid, "the same, by the newer call"),
        allow(Sysno::rt_sigsuspend, "a shell waits for its jobs"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::getpgrp, "bash asks as it starts"),
        allow_if(Sysno::getpgid, &[is(0, 0)], "the same"),
    ]),
    (Ability::Events, &[
        allow(Sysno::epoll_create1, "an event loop"),
        allow(Sysno::epoll_ctl, "it watches a descriptor"),
        allow(Sysno::epoll_pwait, "it waits"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::epoll_wait, "it waits, by the older call"),
        allow(Sysno::eventfd2, "it is woken"),
        allow_if(Sysno::socketpair, &[is(0, AF_UNIX), is_with(1, SOCK_STREAM, SOCKET_OPTIONS)], "a two-way pipe"),
        allow(Sysno::setitimer, "a timer"),
        #[cfg(target_arch = "x86_64")] allow(Sysno::alarm, "a timer, by the older call"),
    ]),
    (Ability::FakeSockets, &[
        allow_if(Sysno::socket, &[is(0, AF_UNIX), is_with(1, SOCK_STREAM, SOCKET_OPTIONS)], "a socket with no peer"),
        fake(Sysno::bind, 0, "it gets no name"),
        fake(Sysno::listen, 0, "nothing can connect"),
    ]),
    (Ability::FakeAttributes, &[
        fake(Sysno::fchmod, 0, "a copy keeps its mode"),
        fake(Sysno::fchmodat, 0, "the same, by path"),
        #[cfg(target_arch = "x86_64")] fake(Sysno::chmod, 0, "the same, by the older call"),
        fake(Sysno::fchown, 0, "a copy keeps its owner"),
        fake(Sysno::fchownat, 0, "the same, by path"),
        #[cfg(target_arch = "x86_64")] fake(Sysno::chown, 0, "the same, by the older call"),
        fake(Sysno::utimensat, 0, "a copy keeps its times"),
    ]),
];
