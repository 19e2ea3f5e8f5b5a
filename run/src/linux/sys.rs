//! All of this crate's `unsafe`: thin wrappers over what nix does not offer safely.
//!
//! nix's `waitpid` and `ptrace` know no real-time signals, which a program may well use.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use glovebox_worker::program::steps;
use libc::{c_int, c_long, c_uint};
use nix::errno::Errno;
use nix::sys::signal::SigSet;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::Pid;

use crate::message::Status;

/// Init's socket to the supervisor. Descriptors 0 to 2 are the program's streams.
const SOCKET: RawFd = 3;

/// Whether this is a set-uid program, which must not take orders from its caller.
pub fn is_privileged() -> bool {
    // SAFETY: getauxval has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Returns the child's pid, or in the child `None`.
pub fn fork() -> nix::Result<Option<Pid>> {
    // SAFETY: the supervisor has one thread (`Run::start` checks), as has init, so no lock is held.
    forked(unsafe { libc::fork() }.into())
}

/// As [`fork`], with a child that is PID 1 of six new namespaces.
pub fn fork_into_namespaces() -> nix::Result<Option<Pid>> {
    use libc::{CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER, CLONE_NEWUTS, SIGCHLD};
    let flags = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | SIGCHLD;
    // SAFETY: as in `fork`; with no stack given, the child goes on in a copy of ours. glibc keeps our
    // thread id there, which only its thread functions read, and init calls none.
    forked(unsafe { libc::syscall(libc::SYS_clone, c_long::from(flags), 0_usize, 0_usize, 0_usize, 0_usize) })
}

fn forked(result: c_long) -> nix::Result<Option<Pid>> {
    Errno::result(result).map(|pid| (pid != 0).then(|| Pid::from_raw(pid as i32)))
}

/// The three descriptors that come with the host's first byte.
pub fn receive_streams(host: &UnixStream) -> io::Result<[File; 3]> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!([RawFd; 3]));
    let mut parts = [IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(host.as_raw_fd(), &mut parts, Some(&mut space), MsgFlags::empty())?;
    let Some(ControlMessageOwned::ScmRights(fds)) = message.cmsgs()?.next() else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    let fds = <[RawFd; 3]>::try_from(fds).map_err(|_| io::ErrorKind::InvalidData)?;
    // SAFETY: the kernel has just opened each of these for us alone.
    Ok(fds.map(|fd| unsafe { File::from_raw_fd(fd) }))
}

/// Makes `streams` descriptors 0 to 2, moves `socket` to [`SOCKET`], and closes all others. For init,
/// which never returns to the supervisor's code. All four must be above 2.
pub fn keep_only(streams: &[OwnedFd; 3], socket: UnixStream) -> UnixStream {
    let kept = streams.iter().map(AsRawFd::as_raw_fd).chain([socket.into_raw_fd()]);
    for (from, to) in kept.zip(0..) {
        // SAFETY: the supervisor's descriptor that this replaces is not used again in this process.
        if unsafe { libc::dup2(from, to) } != to {
            steps::exit(1);
        }
    }
    steps::close_from(SOCKET + 1);
    // SAFETY: dup2 has just opened it.
    unsafe {
        if libc::fcntl(SOCKET, libc::F_SETFD, libc::FD_CLOEXEC) != 0 {
            steps::exit(1);
        }
        UnixStream::from_raw_fd(SOCKET)
    }
}

/// Closes descriptors 0 to 2 of init.
pub fn close_streams() {
    // SAFETY: nothing owns them, and init prints nothing.
    (0..SOCKET).for_each(|fd| _ = unsafe { libc::close(fd) });
}

/// An exec would keep the signals that are ignored or blocked.
pub fn default_signals() {
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: no handler is installed. The call fails, harmlessly, for those that cannot be set.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let _ = SigSet::empty().thread_set_mask();
}

/// What has happened to a child, or to a thread that is traced.
#[derive(Clone, Copy)]
pub enum Change {
    Ended(Status),
    /// It is about to get this signal.
    Signal(c_int),
    /// A signal such as SIGSTOP has stopped it.
    Stopped,
    /// It has made a process or a thread, which waits for us too.
    Birth,
    /// It is at the start or the end of a system call.
    Call,
    Other,
}

/// The next change, if there is one yet.
pub fn next_change() -> Option<(Pid, Change)> {
    let mut status = 0;
    // SAFETY: the pointer is to a local.
    let pid = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::WNOHANG) };
    let change = match (status >> 16, libc::WSTOPSIG(status)) {
        _ if libc::WIFEXITED(status) => Change::Ended(Status::Exited(libc::WEXITSTATUS(status))),
        _ if libc::WIFSIGNALED(status) => Change::Ended(Status::Signalled(libc::WTERMSIG(status))),
        (0, signal) if signal == libc::SIGTRAP | 0x80 => Change::Call,
        (0, signal) => Change::Signal(signal),
        (libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK | libc::PTRACE_EVENT_CLONE, _) => Change::Birth,
        (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => Change::Stopped,
        _ => Change::Other,
    };
    (pid > 0).then(|| (Pid::from_raw(pid), change))
}

/// Waits for a change in any child, or in one of `group`. Returns whether there was such a child.
pub fn reap(group: Option<Pid>) -> bool {
    // SAFETY: a null status is allowed.
    let pid = unsafe { libc::waitpid(-group.map_or(1, Pid::as_raw), std::ptr::null_mut(), libc::__WALL) };
    pid > 0 || Errno::last() == Errno::EINTR
}

/// Traces a child and all that it starts. They are killed if we die.
pub fn trace(child: Pid) -> nix::Result<()> {
    use libc::{PTRACE_O_EXITKILL, PTRACE_O_TRACEEXEC, PTRACE_O_TRACESYSGOOD};
    let births = libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
    ptrace(libc::PTRACE_SEIZE, child, births | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)
}

pub enum Resume {
    Run,
    ToNextCall,
    StayStopped,
}

/// Lets a traced thread go on, with `signal` unless that is 0.
pub fn resume(thread: Pid, how: Resume, signal: c_int) {
    let request = match how {
        Resume::Run => libc::PTRACE_CONT,
        Resume::ToNextCall => libc::PTRACE_SYSCALL,
        Resume::StayStopped => libc::PTRACE_LISTEN,
    };
    // It fails only for a thread that has been killed meanwhile.
    let _ = ptrace(request, thread, signal);
}

fn ptrace(request: c_uint, thread: Pid, data: c_int) -> nix::Result<()> {
    // SAFETY: the requests above take a number, and touch none of our memory.
    Errno::result(unsafe { libc::ptrace(request, thread.as_raw(), 0_usize, c_long::from(data)) }).map(drop)
}

pub enum CallStop {
    /// The call's number and arguments.
    Entry(u64, [u64; 6]),
    /// Its error.
    Failure(c_int),
}

/// For a thread in a [`Change::Call`]. `None` at the end of a call that succeeded.
pub fn call_stop(thread: Pid) -> Option<CallStop> {
    // SAFETY: the struct is plain numbers, the kernel writes no more than its size, and `op` says
    // which field of its union was written.
    unsafe {
        let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
        libc::ptrace(libc::PTRACE_GET_SYSCALL_INFO, thread.as_raw(), size_of_val(&info), &raw mut info);
        match info.op {
            libc::PTRACE_SYSCALL_INFO_ENTRY => Some(CallStop::Entry(info.u.entry.nr, info.u.entry.args)),
            libc::PTRACE_SYSCALL_INFO_EXIT if info.u.exit.is_error != 0 => {
                Some(CallStop::Failure(-info.u.exit.sval as c_int))
            }
            _ => None,
        }
    }
}
