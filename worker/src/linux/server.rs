//! The fork server's loop: fork a worker when asked, kill it when its leash closes, report its end.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use glovebox_protocol::codec;
use glovebox_protocol::control::{Exit, MAX_PACKET, Order, Status};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::SignalFd;
use nix::sys::socket::{self, MsgFlags};
use nix::unistd::{ForkResult, Pid, getpid};
use serde::Serialize;

use super::{Step, sys, worker::Blueprint};

pub(super) struct Server {
    control: OwnedFd,
    blueprint: Blueprint,
    deaths: SignalFd,
    /// The workers that the broker still holds. None has been reaped, so each pid is still ours.
    leashed: Vec<(Pid, OwnedFd)>,
}

impl Server {
    pub fn new(control: OwnedFd, blueprint: Blueprint) -> Result<Self, String> {
        let child_signal = SigSet::from(Signal::SIGCHLD);
        child_signal.thread_block().step("block SIGCHLD")?;
        let deaths = SignalFd::new(&child_signal).step("watch for SIGCHLD")?;
        Ok(Self { control, blueprint, deaths, leashed: Vec::new() })
    }

    /// Runs until the broker closes the control socket, and leaves no worker behind.
    pub fn serve(mut self) -> Result<(), String> {
        let mut open = Ok(true);
        while open == Ok(true) {
            open = self.turn();
        }
        self.leashed.drain(..).for_each(|(pid, _)| end(pid));
        while sys::reap(true).is_some() {}
        open.map(drop)
    }

    /// Waits for events and handles them. Returns whether the broker is still there.
    fn turn(&mut self) -> Result<bool, String> {
        let leashes = self.leashed.iter().map(|(_, leash)| leash.as_fd());
        let watched = [self.control.as_fd(), self.deaths.as_fd()].into_iter().chain(leashes);
        let mut watched: Vec<_> = watched.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        match poll(&mut watched, PollTimeout::NONE) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(why) => return Err(why).step("poll"),
        }
        let ready: Vec<bool> = watched.iter().map(|fd| fd.any() == Some(true)).collect();

        let mut dropped = ready[2..].iter();
        self.leashed.extract_if(.., |_| dropped.next() == Some(&true)).for_each(|(pid, _)| end(pid));
        if ready[1] {
            self.deaths.read_signal().step("read SIGCHLD")?;
            self.report_deaths();
        }
        if ready[0] { self.fork_worker() } else { Ok(true) }
    }

    fn report_deaths(&mut self) {
        while let Some((pid, exit)) = sys::reap(false) {
            if let Some(index) = self.leashed.iter().position(|(leashed, _)| *leashed == pid) {
                report(self.leashed.swap_remove(index).1, &exit);
            }
        }
    }

    fn fork_worker(&mut self) -> Result<bool, String> {
        let mut packet = [0; MAX_PACKET];
        let (len, sockets) = sys::receive_with_sockets(&self.control, &mut packet).step("hear from the broker")?;
        let mut sockets = sockets.into_iter();
        let (Some(channel), Some(leash)) = (sockets.next(), sockets.next()) else { return Ok(len != 0) };
        let order: Order = codec::decode(&packet[..len]).step("read the broker's request")?;
        let server = getpid();
        match sys::fork() {
            Ok(ForkResult::Child) => self.blueprint.become_worker(server, order, channel, sockets.next()),
            Ok(ForkResult::Parent { child }) => self.leashed.push((child, leash)),
            Err(why) => {
                report(
                    leash,
                    &Exit { status: Status::NotForked(why as i32), cpu_time: <_>::default(), peak_memory: 0 },
                );
            }
        }
        Ok(true)
    }
}

fn end(worker: Pid) {
    // An unreaped child of our own uid always takes the signal.
    let _ = kill(worker, Signal::SIGKILL);
}

fn report(leash: OwnedFd, exit: &Exit) {
    // The broker may have lost interest in the meantime.
    let _ = send(&leash, exit);
}

pub(super) fn send(socket: &OwnedFd, message: &impl Serialize) -> Result<(), String> {
    send_packet(socket, &codec::encode(message).step("encode a report")?).step("report to the broker")
}

pub(super) fn send_packet(socket: &OwnedFd, packet: &[u8]) -> nix::Result<()> {
    socket::send(socket.as_raw_fd(), packet, MsgFlags::MSG_NOSIGNAL).map(drop)
}
