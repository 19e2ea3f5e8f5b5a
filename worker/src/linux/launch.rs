//! A fork server's start: the costly confinement that all its workers share, done once.
//!
//! This process was exec'd by the broker with an empty environment, and never sees a job's data.

use std::os::fd::{AsFd, OwnedFd};

use glovebox_protocol::Layer;
use glovebox_protocol::Layers;
use glovebox_protocol::control::{Confinement, GREETING, Report};
use nix::sys::{prctl, signal::Signal};
use nix::unistd::{self, Gid, Uid};

use super::ruleset::{NoRuleset, Ruleset};
use super::server::{self, Server};
use super::worker::{Blueprint, Mapped};
use super::{Step, filter::Filter, namespaces, standalone, sys};
use crate::{Entry, Pledge, panics, program};

/// The overflow id, `nobody`, which by convention owns nothing.
const NOBODY: u32 = 65534;

/// Serves `task` on the control socket, which is standard input, until the broker closes it.
pub(super) fn fork_server(task: &str) -> Result<(), String> {
    let control = take_control_socket()?;
    wake_when_the_host_dies()?;
    server::send_packet(&control, GREETING.as_bytes()).step("greet the broker")?;
    unistd::read(&control, &mut [0]).step("hear from the broker")?;
    let Some(entry) = program::find(task) else { return server::send(&control, &Report::UnknownTask) };
    match set_up(entry, &control) {
        Ok((blueprint, confinement)) => {
            server::send(&control, &Report::Serving(confinement))?;
            Server::new(control, blueprint)?.serve()
        }
        Err(why) => server::send(&control, &Report::Refused(why)),
    }
}

/// Drops all else that was inherited: descriptors, signal settings and the terminal.
fn take_control_socket() -> Result<OwnedFd, String> {
    sys::close_from(3);
    sys::reset_signals().step("reset signals")?;
    // Only a process that was started by hand leads its group, and it has no broker anyway.
    unistd::setsid().step("leave the terminal")?;
    let control = std::io::stdin().as_fd().try_clone_to_owned().step("take the control socket")?;
    unistd::dup2_stdin(std::io::stdout()).step("replace standard input")?;
    Ok(control)
}

/// A server ends when its control socket closes, which one that has been stopped would never see.
/// The signal also comes when only the thread that spawned us ends, so it must be a harmless one.
fn wake_when_the_host_dies() -> Result<(), String> {
    prctl::set_pdeathsig(Signal::SIGCONT).step("watch for the host's death")
}

fn set_up(entry: Entry, control: &OwnedFd) -> Result<(Blueprint, Confinement), String> {
    if !sys::allocator_uses_brk() && !entry.pledge.includes(Pledge::MEMORY) {
        return Err("the worker program has its own global allocator, such as jemalloc or mimalloc, which needs the \
                    wider promise Pledge::MEMORY: add that to the task's PLEDGE, or use a worker program with the \
                    system allocator, such as the `glovebox` executable"
            .into());
    }
    standalone::warm_runtime();
    panics::record_places();
    panics::catch(entry.warm_up).map_err(|message| format!("`warm_up` panicked: {message}"))?;
    if !sys::never_had_threads() {
        return Err("the worker program started a thread before `main` or in `warm_up`".into());
    }

    let mut confinement = Confinement::default();
    confinement.layers = Layers::MANDATORY;
    let unveil = (entry.unveil)();
    if let Some(entry) = unveil.paths.iter().find(|entry| !entry.path.is_absolute() || !entry.path.exists()) {
        return Err(format!("cannot unveil {}: it must be an absolute path that exists", entry.path.display()));
    }
    let ruleset = match Ruleset::new(&unveil) {
        Ok(ruleset) => Ok(ruleset),
        Err(NoRuleset::Unavailable(why)) => Err(why),
        Err(NoRuleset::BadPath(why)) => return Err(why),
    };
    confinement.record(Layer::Landlock, ruleset.as_ref().map(drop).map_err(String::clone));
    let mapped = mapped();
    confinement.record(Layer::Unprivileged, leave_root());
    // A change of uid has undone it.
    wake_when_the_host_dies()?;
    confinement.record(Layer::Namespaces, namespaces::enter(&unveil, control));
    drop_privileges()?;

    if entry.pledge.includes(Pledge::READ) && ruleset.is_err() && !confinement.layers.contains(Layer::Namespaces) {
        return Err(format!(
            "the task opens files, which needs Landlock or namespaces, and this host gives neither; {}",
            Layer::Landlock.remedy()
        ));
    }
    let blueprint = Blueprint::new(entry, ruleset.ok(), Filter::new(entry.pledge)?, mapped);
    Ok((blueprint, confinement))
}

/// Read while there still is a `/proc`.
fn mapped() -> Mapped {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |field| statm.split(' ').nth(field).and_then(|pages| pages.parse::<u64>().ok()).unwrap_or(0);
    let [all, writable] = [0, 5].map(|field| pages(field) * sys::page_size() as u64);
    Mapped { all, writable }
}

/// Even with no capabilities, uid 0 owns most files.
pub(super) fn leave_root() -> Result<(), String> {
    if !Uid::effective().is_root() && !Uid::current().is_root() {
        return Ok(());
    }
    let (uid, gid) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    unistd::setgroups(&[]).step("leave root's groups")?;
    unistd::setresgid(gid, gid, gid).step("leave gid 0")?;
    unistd::setresuid(uid, uid, uid).step("leave uid 0")
}

/// Workers inherit all three.
pub(super) fn drop_privileges() -> Result<(), String> {
    sys::drop_capabilities().step("drop capabilities")?;
    prctl::set_no_new_privs().step("set no_new_privs")?;
    // This keeps others of the same uid out of our memory, and stops even piped core dumps.
    prctl::set_dumpable(false).step("turn off core dumps")
}
