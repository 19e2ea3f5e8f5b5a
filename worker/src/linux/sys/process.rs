//! Processes, descriptors, signal dispositions and capabilities.

use std::fs::File;
use std::io::IoSliceMut;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::time::Duration;

use glovebox_protocol::control::{Exit, Status};
use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::signal::SigSet;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::{ForkResult, Pid};

/// A worker's channel. Descriptors 0 to 2 are `/dev/null`, but for diagnostics, and there are no others.
pub const CHANNEL: RawFd = 3;

/// glibc has a flag that it clears when the first thread is created. Before 2.32, only threads that still run show.
pub fn never_had_threads() -> bool {
    // SAFETY: the name is a C string.
    let flag = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__libc_single_threaded".as_ptr()) };
    if flag.is_null() {
        return std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1);
    }
    // SAFETY: it is a `char`, and glibc documents reading it as free of races.
    unsafe { flag.cast::<u8>().read_volatile() != 0 }
}

pub fn fork() -> nix::Result<ForkResult> {
    // SAFETY: a fork server has one thread (`launch` checks), so the child inherits no held lock.
    unsafe { nix::unistd::fork() }
}

/// Leaves without exit handlers, which may make any call.
pub fn exit(code: i32) -> ! {
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Closes every descriptor from `first` up. Their owners must never be used or dropped again.
pub fn close_from(first: RawFd) {
    // SAFETY: callers own no such descriptor yet, or go on only to `exit`.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) != 0 {
            let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft).min(1 << 20);
            (first..limit as RawFd).for_each(|fd| _ = libc::close(fd));
        }
    }
}

/// Moves `channel` to [`CHANNEL`] and closes all above it. For a worker, which never returns to
/// the fork server's code.
pub fn keep_only_channel(channel: OwnedFd) -> File {
    // SAFETY: the fork server's descriptor that this replaces is not used again in this process.
    if unsafe { libc::dup2(channel.into_raw_fd(), CHANNEL) } != CHANNEL {
        exit(1);
    }
    close_from(CHANNEL + 1);
    // SAFETY: dup2 has just opened it.
    unsafe { File::from_raw_fd(CHANNEL) }
}

/// One packet, and the descriptors that came with it.
pub fn receive_with_sockets(socket: &OwnedFd, packet: &mut [u8]) -> nix::Result<(usize, Vec<OwnedFd>)> {
    let (mut parts, mut space) = ([IoSliceMut::new(packet)], nix::cmsg_space!([RawFd; 3]));
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut parts, Some(&mut space), MsgFlags::empty())?;
    let mut sockets = Vec::new();
    for attached in message.cmsgs()? {
        if let ControlMessageOwned::ScmRights(fds) = attached {
            // SAFETY: the kernel has just opened each of these for us alone.
            sockets.extend(fds.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }));
        }
    }
    Ok((message.bytes, sockets))
}

/// Undoes the host's ignored and blocked signals. Requests to stop are ignored instead: a service
/// manager may send them to every process while the host still drains, and we end when it does.
pub fn reset_signals() -> nix::Result<()> {
    for signal in 1..32 {
        let ignored = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].contains(&signal);
        // SAFETY: no handler is installed. The call fails, harmlessly, for SIGKILL and SIGSTOP.
        unsafe { libc::signal(signal, if ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
    }
    SigSet::empty().thread_set_mask()
}

/// Empties the effective, permitted and inheritable sets, and so the ambient set too.
pub fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let (header, sets) = ([VERSION_3, 0], [0_u32; 6]);
    // SAFETY: the two arrays have the layout of version 3's header and data.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_ptr(), sets.as_ptr()) }).map(drop)
}

/// Collects one dead child, waiting for it if `block`.
pub fn reap(block: bool) -> Option<(Pid, Exit)> {
    let mut status = 0;
    // SAFETY: rusage is plain numbers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to locals.
    let pid = unsafe { libc::wait4(-1, &mut status, if block { 0 } else { libc::WNOHANG }, &mut usage) };
    let status = match libc::WTERMSIG(status) {
        0 => Status::Exited(libc::WEXITSTATUS(status)),
        libc::SIGSYS => Status::Filtered,
        libc::SIGXCPU => Status::OutOfTime,
        libc::SIGKILL => Status::Killed,
        signal => Status::Signalled(signal),
    };
    let time = |spent: libc::timeval| Duration::new(spent.tv_sec as u64, spent.tv_usec as u32 * 1000);
    let cpu_time = time(usage.ru_utime) + time(usage.ru_stime);
    let peak_memory = usage.ru_maxrss as u64 * 1024;
    (pid > 0).then_some((Pid::from_raw(pid), Exit { status, cpu_time, peak_memory }))
}
