//! A worker's whole life: confine itself, take one job, say how it went, and exit.

use std::os::fd::OwnedFd;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use glovebox_protocol::control::Caps;
use glovebox_protocol::message::{FromWorker, ToWorker};
use glovebox_protocol::{Failure, clip};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::{prctl, signal::Signal};
use nix::unistd::{Pid, getppid};

use super::{Step, filter::Filter, ruleset::Ruleset, sys};
use crate::{Entry, Job, Pledge, channel::Channel};

const STACK: u64 = 8 << 20;
/// For tasks that open files.
const MAX_FILES: u64 = 256;
/// For tasks that run threads. The kernel counts all threads of the uid in the user namespace.
const MAX_THREADS: u64 = 4096;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// What the fork server prepares once, so that each worker has little left to do.
pub(super) struct Blueprint {
    entry: Entry,
    ruleset: Option<Ruleset>,
    filter: Filter,
    /// Bytes that the fork server has mapped.
    address_space: u64,
}

/// Proof that every layer is on. Only this can make a [`Job`].
struct Confined(());

impl Blueprint {
    pub fn new(entry: Entry, ruleset: Option<Ruleset>, filter: Filter, address_space: u64) -> Self {
        // The default hook asks for the thread's id and may open files for a backtrace.
        panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(|at| format!(" at {}:{}", file_name(at.file()), at.line()));
            let message = clip(panic.payload_as_str().unwrap_or("no message"), 512);
            *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) =
                format!("{message}{}", place.unwrap_or_default());
        }));
        Self { entry, ruleset, filter, address_space }
    }

    /// Runs in a fresh child of `server`.
    pub fn become_worker(&self, server: Pid, channel: OwnedFd, caps: Caps) -> ! {
        // The ruleset is a descriptor, so it goes on before they are all closed.
        let unveiled = self.ruleset.as_ref().map_or(Ok(()), Ruleset::enforce);
        let mut channel = Channel::new(sys::keep_only_channel(channel));
        let outcome = match unveiled.and_then(|()| self.confine(server, caps)) {
            Ok(confined) => confined.work(channel, self.entry),
            Err(why) => channel.send(&FromWorker::Unconfined(why), &[], &[]),
        };
        sys::exit(outcome.is_err().into())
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
        set_limits(pledge, caps, self.address_space)?;
        sys::name_refusals_on_channel()?;
        self.filter.install()?;
        Ok(Confined(()))
    }
}

impl Confined {
    fn work(self, mut channel: Channel, entry: Entry) -> Result<(), Failure> {
        let (ToWorker::Start { input_len }, request_len) = channel.ask(&FromWorker::Ready)? else { return Ok(()) };
        let request = channel.read_vec(request_len)?;
        let job = Job::new(channel, input_len);
        let last_word = match panic::catch_unwind(AssertUnwindSafe(|| (entry.run)(&request, &job))) {
            Ok(reply) => match reply.and_then(|reply| job.channel().send(&FromWorker::Done, &[], &reply)) {
                Ok(()) => return Ok(()),
                Err(failure) => FromWorker::Failed(failure),
            },
            Err(_) => FromWorker::Panicked(LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).clone()),
        };
        job.channel().send(&last_word, &[], &[])
    }
}

/// The build machine's folders are nobody's business.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn set_limits(pledge: Pledge, caps: Caps, address_space: u64) -> Result<(), String> {
    let given = |promise, limit| if pledge.includes(promise) { limit } else { 0 };
    // Pages that were written and then made read-only no longer count as data.
    let mappings = if pledge.includes(Pledge::MEMORY) { caps.memory } else { u64::MAX };
    let limits = [
        (Resource::RLIMIT_DATA, caps.memory),
        (Resource::RLIMIT_AS, mappings.saturating_add(address_space + STACK)),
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
