//! Moves a fork server into six namespaces of its own, with an empty read-only root.
//!
//! A host can refuse any step, and `unshare` cannot be undone. So a throwaway child tries the
//! whole sequence; if it gets through, its own child goes on as the fork server, PID 1 there.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::sys::wait::{WaitPidFlag, WaitStatus, wait, waitpid};
use nix::unistd::{self, ForkResult};

use super::{Step, sys};
use crate::{Unveil, unveil::Unveiled};

/// Where the new root is built. Mapping ids needs this folder anyway, and `/tmp` may not exist.
const STAGE: &str = "/proc";
const NONE: Option<&str> = None;
const INERT: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV).union(MsFlags::MS_NOEXEC);

/// On success this returns in a new process inside the namespaces, while the calling process stays
/// outside only to reap it. On failure it returns in the calling process, unchanged.
pub(super) fn enter(unveil: &Unveil, control: &OwnedFd) -> Result<(), String> {
    let (sender, receiver) = ipc_channel::ipc::channel::<Result<(), String>>().step("make a channel")?;
    prctl::set_child_subreaper(true).step("adopt the fork server")?;
    if let ForkResult::Child = sys::fork().step("fork")? {
        let attempt = isolate(unveil).and_then(|()| sys::fork().step("fork PID 1"));
        if let Ok(ForkResult::Child) = attempt {
            return Ok(());
        }
        sys::exit(sender.send(attempt.map(drop)).is_err().into());
    }
    drop(sender);
    if let Err(why) = receiver.recv().unwrap_or_else(|_| Err("the attempt was killed".into())) {
        return wait().step("reap the attempt").and(Err(why));
    }
    // The broker must see the socket close when the server dies.
    sys::close_from(control.as_raw_fd());
    tend_server();
    sys::exit(0)
}

/// Waits for the fork server's end. Only this process knows its pid, so only it can wake a server
/// that has been stopped, which would keep jobs waiting and outlive the host.
fn tend_server() {
    loop {
        match waitpid(None, Some(WaitPidFlag::WUNTRACED)) {
            Ok(WaitStatus::Stopped(server, _)) => _ = kill(server, Signal::SIGCONT),
            Err(Errno::ECHILD) => return,
            _ => {}
        }
    }
}

/// Isolates the calling process, except that only its children are in the new PID namespace.
pub(super) fn isolate(unveil: &Unveil) -> Result<(), String> {
    let (uid, gid) = (unistd::geteuid(), unistd::getegid());
    // After a change of uid, our /proc files belong to root until we are dumpable again.
    prctl::set_dumpable(true).step("own /proc/self")?;
    unshare(CloneFlags::CLONE_NEWUSER).step("make a user namespace")?;
    fs::write("/proc/self/setgroups", "deny").step("write setgroups")?;
    fs::write("/proc/self/uid_map", format!("{uid} {uid} 1")).step("write uid_map")?;
    fs::write("/proc/self/gid_map", format!("{gid} {gid} 1")).step("write gid_map")?;
    prctl::set_dumpable(false).step("turn off core dumps")?;
    let others = CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET;
    unshare(others | CloneFlags::CLONE_NEWIPC | CloneFlags::CLONE_NEWUTS).step("make the other namespaces")?;
    unistd::sethostname("glovebox").step("hide the host's name")?;
    change_root(unveil)
}

fn change_root(unveil: &Unveil) -> Result<(), String> {
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE).step("make mounts private")?;
    mount(Some("tmpfs"), STAGE, Some("tmpfs"), INERT, Some("size=64k,mode=755")).step("mount an empty root")?;
    // Outer paths first, so that they do not cover inner ones.
    let mut paths: Vec<_> = unveil.paths.iter().collect();
    paths.sort_by_key(|entry| (entry.path.components().count(), entry.writable));
    for entry in paths {
        bind(entry).step(format_args!("mount {}", entry.path.display()))?;
    }
    unistd::chdir(STAGE).step("enter the new root")?;
    unistd::pivot_root(".", ".").step("pivot_root")?;
    umount2(".", MntFlags::MNT_DETACH).step("detach the old root")?;
    unistd::chdir("/").step("enter the new root")?;
    remount(Path::new("/"), MsFlags::MS_RDONLY).step("make the root read-only")
}

/// Shows one path in the new root. The bind is not recursive, since a mount beneath it would not
/// become read-only; the kernel refuses a folder that has such mounts.
fn bind(entry: &Unveiled) -> std::io::Result<()> {
    let target = Path::new(STAGE).join(entry.path.strip_prefix("/").map_err(std::io::Error::other)?);
    if entry.path.is_dir() {
        fs::create_dir_all(&target)?;
    } else if !target.exists() {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&target, "")?;
    }
    mount(Some(&entry.path), &target, NONE, MsFlags::MS_BIND, NONE)?;
    let read_only = !entry.writable || statvfs(&target)?.flags().contains(FsFlags::ST_RDONLY);
    Ok(remount(&target, if read_only { MsFlags::MS_RDONLY } else { MsFlags::empty() })?)
}

fn remount(path: &Path, flags: MsFlags) -> nix::Result<()> {
    mount(NONE, path, NONE, MsFlags::MS_REMOUNT | MsFlags::MS_BIND | INERT | flags, NONE)
}
