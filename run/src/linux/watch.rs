//! Init's loop while the program runs: reap, count, measure, and end it all.
//!
//! `RLIMIT_NPROC` does not hold root, and without namespaces it counts all of a user's processes. So
//! init traces the program where it may, and counts each new process or thread before that runs.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use glovebox_protocol::Layers;
use glovebox_worker::program::steps::Step;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::init::FromInit;
use super::meter::Meter;
use super::program::Program;
use super::refusals::Refusals;
use super::sys::{self, Change, Resume};
use super::wire;
use crate::message::{Cap, End, Order, Plan, Report, Status};

/// The rest between two measurements.
const TICK: Duration = Duration::from_millis(20);

pub struct Watch<'a> {
    program: &'a Program,
    meter: Meter<'a>,
    supervisor: &'a UnixStream,
    deadline: Option<Instant>,
    refusals: Option<Refusals>,
}

impl<'a> Watch<'a> {
    pub fn new(
        plan: &Plan,
        program: &'a Program,
        meter: Meter<'a>,
        supervisor: &'a UnixStream,
        deadline: Option<Instant>,
    ) -> Self {
        let refusals = plan.explain.then(|| Refusals::new(&plan.abilities, program));
        Self { program, meter, supervisor, deadline, refusals }
    }

    /// Returns when the last of the program's processes has gone.
    pub fn run(mut self) -> Report {
        let mut measure_at = Instant::now() + TICK;
        let end = loop {
            if let Err(end) = self.turn(&mut measure_at) {
                break end;
            }
        };
        end_group(self.program.pid, None);
        // A program that was quick is held to the same limits as one that was measured.
        let end = match (end, self.meter.measure_remains()) {
            (End::Finished(_), Err(cap)) => End::Over(cap),
            (end, _) => end,
        };
        let (cpu_time, peak_memory) = self.meter.usage();
        Report { end, cpu_time, peak_memory, layers: Layers::MANDATORY, explanation: None }
    }

    fn turn(&mut self, measure_at: &mut Instant) -> Result<(), End> {
        // A failure only means that no signal was waiting.
        let _ = self.program.changes.read_signal();
        let change = sys::next_change();
        if let Some((pid, change)) = change {
            self.follow(pid, change)?;
        }
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(End::Over(Cap::Time));
        }
        if now >= *measure_at {
            self.meter.measure().map_err(End::Over)?;
            *measure_at = Instant::now() + TICK;
        }
        let rest = if change.is_some() { Duration::ZERO } else { *measure_at - now + Duration::from_millis(1) };
        let mut watched =
            [self.supervisor.as_fd(), self.program.changes.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        match poll(&mut watched, PollTimeout::try_from(rest).unwrap_or(PollTimeout::ZERO)) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(why) => return Err(why).step("poll").map_err(|why| End::Failed(why.into())),
        }
        if let [supervisor, _] = &watched
            && supervisor.any() == Some(true)
        {
            let Order::Deadline(time) = wire::receive(self.supervisor).map_err(|_| End::Stopped)?;
            self.deadline = Instant::now().checked_add(time);
        }
        Ok(())
    }

    fn follow(&mut self, pid: Pid, change: Change) -> Result<(), End> {
        let mut signal = 0;
        match change {
            Change::Ended(Status::Signalled(libc::SIGXFSZ)) if pid == self.program.pid => {
                return Err(End::Over(Cap::Output));
            }
            Change::Ended(status) if pid == self.program.pid => return Err(End::Finished(status)),
            Change::Ended(_) => {
                self.refusals.iter_mut().for_each(|refusals| refusals.forget(pid));
                return Ok(());
            }
            Change::Stopped => {
                sys::resume(pid, Resume::StayStopped, 0);
                return Ok(());
            }
            // Even a child's, and even if it is ignored: a file has been cut short.
            Change::Signal(libc::SIGXFSZ) => return Err(End::Over(Cap::Output)),
            Change::Signal(number) => signal = number,
            Change::Birth => self.meter.count_birth().map_err(End::Over)?,
            Change::Call => {
                for refused in self.refusals.iter_mut().flat_map(|refusals| refusals.observe(pid, &self.meter)) {
                    wire::send(self.supervisor, &FromInit::Refused(refused)).map_err(|_| End::Stopped)?;
                }
            }
            Change::Other => {}
        }
        sys::resume(pid, if self.refusals.is_some() { Resume::ToNextCall } else { Resume::Run }, signal);
        Ok(())
    }
}

/// Kills the program's processes, none of which can leave `group`. Then reaps every child of ours,
/// or only those of the group `only`.
pub fn end_group(group: Pid, only: Option<Pid>) {
    // A fork that races with this fails, or its child gets the signal too.
    let _ = killpg(group, Signal::SIGKILL);
    while sys::reap(only) {}
}
