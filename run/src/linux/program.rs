//! The program's first process, from init's fork to its exec: every layer goes on in between.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::{CString, OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use glovebox_protocol::codec;
use glovebox_worker::program::steps::{self, AccessFs, READ, Ruleset, Step, WRITE};
use nix::errno::Errno;
use nix::sched::{CpuSet, sched_getaffinity};
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{self, Pid};

use super::filter::Policy;
use super::scratch::Scratch;
use super::view::View;
use super::{sys, watch};
use crate::message::{Access, Caps, Fault, Plan};
use crate::usage;

const STACK: u64 = 8 << 20;
const MAX_FILES: u64 = 1024;
const SCRATCH_MARK: &str = "{scratch}";

/// A program that has been executed. Its processes are all in the group `pid`.
pub struct Program {
    pub pid: Pid,
    pub traced: Result<(), String>,
    pub has_new_root: bool,
    pub signals_are_scoped: bool,
    /// Readable when one of its processes has ended or stopped.
    pub changes: SignalFd,
}

/// What is made ready before the fork.
struct Launch<'a> {
    plan: &'a Plan,
    path: CString,
    args: Vec<CString>,
    env: Vec<CString>,
    ruleset: Option<Ruleset>,
    signals_are_scoped: bool,
}

pub fn start(plan: &Plan, view: &View, scratch: &Scratch, has_landlock: bool) -> Result<Program, Fault> {
    let has_new_root = matches!(scratch, Scratch::Mounted);
    let launch = Launch {
        plan,
        path: c_string(view.program.as_os_str())?,
        args: [&plan.program].into_iter().chain(&plan.args).map(|arg| c_string(arg)).collect::<Result<_, _>>()?,
        env: environment(plan, scratch.path())?,
        ruleset: has_landlock.then(|| ruleset(view, scratch.path())).transpose()?,
        signals_are_scoped: has_new_root || Ruleset::scopes_signals(),
    };
    let child_signal = SigSet::from(Signal::SIGCHLD);
    child_signal.thread_block().step("block SIGCHLD")?;
    let changes = SignalFd::with_flags(&child_signal, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)
        .step("watch for SIGCHLD")?;
    let (mut socket, theirs) = UnixStream::pair().step("make a socket")?;

    // Only a dumpable child can be traced, and it must not run before it is.
    prctl::set_dumpable(true).step("let the program be traced")?;
    let Some(pid) = sys::fork().step("fork")? else {
        drop(socket);
        let Err(fault) = launch.confine_and_execute(&theirs);
        // The socket's own `write` sends, which the filter refuses.
        let _ = unistd::write(&theirs, &codec::encode(&fault).unwrap_or_default());
        steps::exit(1)
    };
    drop(theirs);
    let released = unistd::setpgid(pid, pid).and_then(|()| prctl::set_dumpable(false)).step("make a process group");
    let traced = released.clone().and_then(|()| sys::trace(pid).step("use ptrace"));
    let mut complaint = Vec::new();
    // The socket closes on exec.
    let heard = released.and_then(|()| {
        socket.write_all(&[0]).and_then(|()| socket.read_to_end(&mut complaint)).step("start the program")
    });
    if heard == Ok(0) {
        return Ok(Program { pid, traced, has_new_root, signals_are_scoped: launch.signals_are_scoped, changes });
    }
    drop(socket);
    watch::end_group(pid, None);
    heard?;
    Err(codec::decode(&complaint)?)
}

impl Launch<'_> {
    fn confine_and_execute(&self, mut init: &UnixStream) -> Result<Infallible, Fault> {
        prctl::set_pdeathsig(Signal::SIGKILL).step("tie the program to init")?;
        let filter = Policy::new(&self.plan.abilities, self.signals_are_scoped, unistd::getpid()).compile();
        // This fails if init died before the tie was made.
        init.read_exact(&mut [0]).step("hear from init")?;
        umask(umask(Mode::empty()) - Mode::S_IRWXU);
        self.ruleset.as_ref().map_or(Ok(()), Ruleset::enforce)?;
        set_limits(&self.plan.caps)?;
        sys::default_signals();
        filter.install()?;
        let Err(errno) = unistd::execve(&self.path, &self.args, &self.env);
        let hint = match errno {
            Errno::ENOENT | Errno::EACCES => {
                "; if it has a loader or an interpreter of its own, grant that with `execute`"
            }
            _ => "",
        };
        Err(Fault::cannot_execute(format_args!(
            "cannot execute {}: {}{hint}",
            self.path.to_string_lossy(),
            errno.desc()
        )))
    }
}

fn ruleset(view: &View, scratch: &Path) -> Result<Ruleset, String> {
    let mut ruleset = Ruleset::deny_all()?.allow(scratch, READ | WRITE)?;
    for (path, access) in &view.grants {
        let rights = match access {
            Access::Read => READ,
            Access::Execute => READ | AccessFs::Execute,
            Access::Write => READ | WRITE,
        };
        ruleset = ruleset.allow(path, rights)?;
    }
    Ok(ruleset)
}

fn environment(plan: &Plan, scratch: &Path) -> Result<Vec<CString>, Fault> {
    let mut variables = BTreeMap::from([(OsStr::new("TMPDIR"), scratch.as_os_str().to_owned())]);
    for (name, value) in &plan.env {
        if name.is_empty() || name.as_bytes().contains(&b'=') {
            return Err(usage(format_args!("`{}` cannot be the name of a variable", name.display())).into());
        }
        let pieces = value.to_str().map(|text| text.split(SCRATCH_MARK).map(OsStr::new).collect::<Vec<_>>());
        variables.insert(name, pieces.map_or_else(|| value.clone(), |pieces| pieces.join(scratch.as_os_str())));
    }
    let pair = |(name, value): (&OsStr, OsString)| c_string(&[name, &value].join(OsStr::new("=")));
    variables.into_iter().map(pair).collect()
}

fn c_string(text: &OsStr) -> Result<CString, Fault> {
    CString::new(text.as_bytes()).map_err(|_| usage("an argument or a variable has a NUL byte in it").into())
}

/// These hold each process by itself, at once. The meter holds their sum.
fn set_limits(caps: &Caps) -> Result<(), String> {
    // Thread stacks count as data though they are barely touched, and programs start some for each core.
    let usable = sched_getaffinity(Pid::from_raw(0)).unwrap_or_default();
    let cores = (0..CpuSet::count()).filter(|core| usable.is_set(*core) == Ok(true)).count();
    let stacks = 4 * STACK * cores.max(1) as u64;
    let limits = [
        (Resource::RLIMIT_STACK, STACK),
        (Resource::RLIMIT_NOFILE, MAX_FILES),
        (Resource::RLIMIT_FSIZE, caps.output),
        // The kernel takes 1 to mean that not even a pipe gets a core dump.
        (Resource::RLIMIT_CORE, 1),
        // The meter comes first, and can name the limit. The kernel counts these in nanoseconds.
        (Resource::RLIMIT_CPU, caps.cpu_time.as_secs().saturating_add(2).min(u32::MAX.into())),
        (Resource::RLIMIT_DATA, caps.memory.saturating_add(stacks)),
    ];
    limits.into_iter().try_for_each(|(resource, limit)| {
        let lowered = getrlimit(resource).and_then(|(_, most)| setrlimit(resource, limit.min(most), limit.min(most)));
        lowered.step(format_args!("set {resource:?}"))
    })
}
