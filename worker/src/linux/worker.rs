//! A worker's whole life: confine itself, take one job, say how it went, and exit.

use std::os::fd::OwnedFd;

use glovebox_protocol::control::{Caps, Order};
use glovebox_protocol::message::FromWorker;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::{prctl, signal::Signal};
use nix::unistd::{Pid, dup2_stderr, dup2_stdout, getppid};

use super::{Step, filter::Filter, ruleset::Ruleset, sys};
use crate::channel::Channel;
use crate::job::Runner;
use crate::{Entry, Job, Pledge, diagnostics};

const STACK: u64 = 8 << 20;
const ARENA_TABLES: u64 = 1 << 20;
/// For tasks that open files.
const MAX_FILES: u64 = 256;
/// For tasks that run threads. The kernel counts all threads of the uid in the user namespace.
const MAX_THREADS: u64 = 4096;

/// What the fork server prepares once, so that each worker has little left to do.
pub(super) struct Blueprint {
    entry: Entry,
    ruleset: Option<Ruleset>,
    filter: Filter,
    mapped: Mapped,
}

/// Bytes that the fork server has mapped, and that each worker starts with.
#[derive(Clone, Copy, Default)]
pub(super) struct Mapped {
    pub all: u64,
    pub writable: u64,
}

/// Proof that every layer is on. Only this can make a [`Job`].
struct Confined(());

impl Blueprint {
    pub fn new(entry: Entry, ruleset: Option<Ruleset>, filter: Filter, mapped: Mapped) -> Self {
        Self { entry, ruleset, filter, mapped }
    }

    /// Runs in a fresh child of `server`. What the worker prints goes to `listener`, if there is one.
    pub fn become_worker(&self, server: Pid, order: Order, channel: OwnedFd, listener: Option<OwnedFd>) -> ! {
        // These two are descriptors, so they go on before all are closed.
        let redirected = listener.map_or(Ok(()), print_to);
        let prepared = redirected.and_then(|()| self.ruleset.as_ref().map_or(Ok(()), Ruleset::enforce));
        let mut channel = Channel::new(sys::keep_only_channel(channel));
        if let Some(least) = order.diagnostics {
            diagnostics::turn_on(least);
        }
        match prepared.and_then(|()| self.confine(server, order.caps)) {
            Ok(confined) => confined.work(channel, self.entry),
            Err(why) => sys::exit(channel.send(&FromWorker::Unconfined(why), &[], &[]).is_err().into()),
        }
    }

    fn confine(&self, server: Pid, caps: Caps) -> Result<Confined, String> {
        prctl::set_pdeathsig(Signal::SIGKILL).step("tie the worker to its fork server")?;
        if getppid() != server {
            return Err("the fork server has died".into());
        }
        let pledge = self.entry.pledge;
        if !pledge.includes(Pledge::MEMORY) {
            sys::reserve_huge_heap(caps.memory);
        }
        set_limits(pledge, caps, self.mapped)?;
        sys::name_refusals_on_channel()?;
        self.filter.install()?;
        Ok(Confined(()))
    }
}

impl Confined {
    /// It exits with the channel still open.
    fn work(self, mut channel: Channel, entry: Entry) -> ! {
        let Ok((input_len, request)) = channel.await_job() else { sys::exit(1) };
        let job = Job::new(channel, input_len, entry.codec, Runner::Worker);
        sys::exit(entry.work(&request, &job).is_err().into())
    }
}

fn print_to(listener: OwnedFd) -> Result<(), String> {
    dup2_stdout(&listener).and_then(|()| dup2_stderr(&listener)).step("send diagnostics to the host")
}

pub(super) fn set_limits(pledge: Pledge, caps: Caps, mapped: Mapped) -> Result<(), String> {
    let given = |promise, limit| if pledge.includes(promise) { limit } else { 0 };
    // Pages that were written and then made read-only no longer count as data.
    let mappings = if pledge.includes(Pledge::MEMORY) { caps.memory } else { u64::MAX };
    // An allocator whose arena is over the limit already must still map the tables that go with it.
    let has_arena = pledge.includes(Pledge::MEMORY) && mapped.writable > caps.memory;
    let limits = [
        (Resource::RLIMIT_DATA, if has_arena { mapped.writable + ARENA_TABLES } else { caps.memory }),
        (Resource::RLIMIT_AS, mappings.saturating_add(mapped.all + STACK)),
        (Resource::RLIMIT_STACK, STACK),
        (Resource::RLIMIT_CORE, 0),
        (Resource::RLIMIT_NOFILE, given(Pledge::READ, MAX_FILES)),
        (Resource::RLIMIT_FSIZE, given(Pledge::WRITE, u64::MAX)),
        (Resource::RLIMIT_NPROC, given(Pledge::THREADS, MAX_THREADS)),
    ];
    limits.into_iter().try_for_each(|(resource, limit)| lower(resource, limit, limit))?;
    // The soft limit's SIGXCPU tells this death from a kill.
    lower(Resource::RLIMIT_CPU, caps.cpu_seconds, caps.cpu_seconds.saturating_add(1))
}

/// Sets a limit, or keeps the host's where that is lower.
fn lower(resource: Resource, soft: u64, hard: u64) -> Result<(), String> {
    let lowered = setrlimit(resource, soft, hard).or_else(|_| {
        let (_, ceiling) = getrlimit(resource)?;
        setrlimit(resource, soft.min(ceiling), hard.min(ceiling))
    });
    lowered.step(format_args!("set {resource:?}"))
}
