//! The broker's system calls: sockets that respect a deadline, and the fork server's process.

use std::fs::File;
use std::io::{self, IoSlice};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::{fs::FileExt, process::CommandExt};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use glovebox_protocol::{Error, control::FORK_SERVER_FLAG};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{self, AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType, sockopt};
use nix::unistd::Pid;

use crate::clock::{TICK, countdown};
use crate::lock;

/// Never block, and never raise SIGPIPE in the host.
const NO_WAIT_NO_SIGNAL: MsgFlags = MsgFlags::MSG_DONTWAIT.union(MsgFlags::MSG_NOSIGNAL);
/// Room for a whole read or strip, so that the sender need not wait. The kernel may grant less.
const SEND_BUFFER: usize = 512 << 10;

pub fn check() -> Result<(), Error> {
    Ok(())
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn signal_name(signal: i32) -> &'static str {
    Signal::try_from(signal).map_or("a signal", Signal::as_str)
}

pub struct Socket(OwnedFd);

impl Socket {
    pub fn stream_pair() -> io::Result<(Self, Self)> {
        let (ours, theirs) = Self::pair(SockType::Stream)?;
        socket::setsockopt(&ours.0, sockopt::SndBuf, &SEND_BUFFER)?;
        socket::setsockopt(&theirs.0, sockopt::SndBuf, &SEND_BUFFER)?;
        Ok((ours, theirs))
    }

    pub fn packet_pair() -> io::Result<(Self, Self)> {
        Self::pair(SockType::SeqPacket)
    }

    fn pair(kind: SockType) -> io::Result<(Self, Self)> {
        let (ours, theirs) = socket::socketpair(AddressFamily::Unix, kind, None, SockFlag::SOCK_CLOEXEC)?;
        Ok((Self(ours), Self(theirs)))
    }

    /// Reads some bytes; 0 is the end. With no room for them, the kernel drops any descriptors.
    pub fn receive(&self, buffer: &mut [u8], time_left: &dyn Fn() -> Duration) -> io::Result<usize> {
        self.retry(PollFlags::POLLIN, time_left, || socket::recv(self.0.as_raw_fd(), buffer, NO_WAIT_NO_SIGNAL))
    }

    /// Waits until there are bytes (`true`) or the other end has closed, and reads nothing.
    pub fn has_bytes(&self, time_left: &dyn Fn() -> Duration) -> io::Result<bool> {
        let peek = || socket::recv(self.0.as_raw_fd(), &mut [0], NO_WAIT_NO_SIGNAL | MsgFlags::MSG_PEEK);
        Ok(self.retry(PollFlags::POLLIN, time_left, peek)? > 0)
    }

    /// Writes all of both parts.
    pub fn send(&self, parts: [&[u8]; 2], time_left: &dyn Fn() -> Duration) -> io::Result<()> {
        let mut parts = parts.map(IoSlice::new);
        let mut rest = parts.as_mut_slice();
        while !rest.is_empty() {
            let send = || socket::sendmsg::<()>(self.0.as_raw_fd(), rest, &[], NO_WAIT_NO_SIGNAL, None);
            let sent = self.retry(PollFlags::POLLOUT, time_left, send)?;
            IoSlice::advance_slices(&mut rest, sent);
        }
        Ok(())
    }

    /// Hands sockets to a fork server, with a packet.
    pub fn send_sockets(&self, packet: &[u8], sockets: Vec<Self>) -> io::Result<()> {
        let fds: Vec<_> = sockets.iter().map(|socket| socket.0.as_raw_fd()).collect();
        let packet = [IoSlice::new(packet)];
        let attached = [ControlMessage::ScmRights(&fds)];
        let send = || socket::sendmsg::<()>(self.0.as_raw_fd(), &packet, &attached, NO_WAIT_NO_SIGNAL, None);
        self.retry(PollFlags::POLLOUT, &countdown(Duration::from_secs(5)), send).map(drop)
    }

    /// Ends both directions, which wakes any thread that waits on either end.
    pub fn shut_down(&self) {
        let _ = socket::shutdown(self.0.as_raw_fd(), socket::Shutdown::Both);
    }

    fn retry<T>(
        &self,
        ready: PollFlags,
        time_left: &dyn Fn() -> Duration,
        mut call: impl FnMut() -> nix::Result<T>,
    ) -> io::Result<T> {
        loop {
            match call() {
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                done => return Ok(done?),
            }
            let left = time_left();
            if left.is_zero() {
                return Err(io::ErrorKind::TimedOut.into());
            }
            // Rounded up, or the last millisecond would be spent spinning.
            let timeout = PollTimeout::try_from(left.min(TICK) + Duration::from_millis(1)).unwrap_or(PollTimeout::MAX);
            match poll(&mut [PollFd::new(self.0.as_fd(), ready)], timeout) {
                Ok(_) | Err(Errno::EINTR) => {}
                Err(why) => return Err(why.into()),
            }
        }
    }
}

/// A fork server. It ends when its control socket closes, so it needs no signal, and a host that
/// dies takes it along.
pub struct Process {
    pub control: Socket,
    child: Mutex<Option<Child>>,
}

impl Process {
    /// Execs the open `program` with an empty environment, never running its code in a copy of the host.
    pub fn spawn(program: &File, task: &str) -> io::Result<Self> {
        let (control, theirs) = Socket::packet_pair()?;
        let child = Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()))
            .arg0("glovebox")
            .args([FORK_SERVER_FLAG, task])
            .env_clear()
            .stdin(theirs.0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { control, child: Mutex::new(Some(child)) })
    }

    pub fn id(&self) -> u32 {
        lock(&self.child).as_ref().map_or(0, Child::id)
    }

    /// For a program that turned out not to be a fork server, and so may never end.
    pub fn kill(self) {
        self.signal(Signal::SIGKILL);
    }

    /// Lets the process go on if it has been stopped.
    pub fn wake(&self) {
        self.signal(Signal::SIGCONT);
    }

    fn signal(&self, signal: Signal) {
        // Where SIGCHLD is ignored, the pid of a child that has ended may be somebody else's.
        if let Some(child) = &mut *lock(&self.child)
            && let Ok(None) = child.try_wait()
        {
            let _ = kill(Pid::from_raw(child.id() as i32), signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.wake();
        self.control.shut_down();
        // Tearing down namespaces takes a while, and no job should wait for it.
        if let Some(mut child) = lock(&self.child).take() {
            let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || child.wait());
        }
    }
}
