//! Moves a fork server into six namespaces of its own, with an empty read-only root.
//!
//! A host can refuse any step, and `unshare` cannot be undone. So a throwaway child tries the
//! whole sequence; if it gets through, its own child goes on as the fork server, PID 1 there.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::sys::wait::{WaitPidFlag, WaitStatus, wait, waitpid};
use nix::unistd::{self, ForkResult, Gid, Uid};

use super::launch::drop_privileges;
use super::{Step, sys};
use crate::{Unveil, unveil::Unveiled};

/// Where the new root is built. Mapping ids needs this folder anyway, and `/tmp` may not exist.
const STAGE: &str = "/proc";
const NONE: Option<&str> = None;
/// Nothing on such a mount is a device, or can be run.
pub const INERT: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV).union(MsFlags::MS_NOEXEC);

/// On success this returns in a new process inside the namespaces, while the calling process stays
/// outside only to reap it. On failure it returns in the calling process, unchanged.
pub(super) fn enter(unveil: &Unveil, control: &OwnedFd) -> Result<(), String> {
    let (sender, receiver) = ipc_channel::ipc::channel::<Result<(), String>>().step("make a channel")?;
    // Older gVisor lets no process adopt another. The attempt then stays, as the server's parent.
    let can_adopt = prctl::set_child_subreaper(true).is_ok();
    if let ForkResult::Child = sys::fork().step("fork")? {
        let attempt = isolate(unveil).and_then(|()| sys::fork().step("fork PID 1"));
        if let Ok(ForkResult::Child) = attempt {
            return Ok(());
        }
        let is_unheard = sender.send(attempt.map(drop)).is_err();
        if !can_adopt && drop_privileges().is_ok() {
            tend_server(control);
        }
        sys::exit(is_unheard.into());
    }
    drop(sender);
    if let Err(why) = receiver.recv().unwrap_or_else(|_| Err("the attempt was killed".into())) {
        return wait().step("reap the attempt").and(Err(why));
    }
    tend_server(control);
    sys::exit(0)
}

/// Waits for the fork server's end. Only this process knows its pid, so only it can wake a server
/// that has been stopped, which would keep jobs waiting and outlive the host.
fn tend_server(control: &OwnedFd) {
    // The broker must see the socket close when the server dies.
    sys::close_from(control.as_raw_fd());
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
    unshare(CloneFlags::CLONE_NEWUSER).step("make a user namespace")?;
    keep_ids(uid, gid)?;
    let others = CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET;
    unshare(others | CloneFlags::CLONE_NEWIPC | CloneFlags::CLONE_NEWUTS).step("make the other namespaces")?;
    let root = NewRoot::stage()?;
    // Outer paths first, so that they do not cover inner ones.
    let mut paths: Vec<_> = unveil.paths.iter().collect();
    paths.sort_by_key(|entry| (entry.path.components().count(), entry.writable));
    for Unveiled { path, writable } in paths {
        let flags = if *writable { INERT } else { INERT | MsFlags::MS_RDONLY };
        root.bind(path, flags).step(format_args!("mount {}", path.display()))?;
    }
    root.enter()
}

/// Gives a process that has just got a user namespace the ids that it had outside, and no others.
pub fn keep_ids(uid: Uid, gid: Gid) -> Result<(), String> {
    // After a change of uid, our /proc files belong to root until we are dumpable again.
    prctl::set_dumpable(true).step("own /proc/self")?;
    // gVisor has no such file. There too, only the capabilities that are about to be dropped could change groups.
    if Path::new("/proc/self/setgroups").exists() {
        fs::write("/proc/self/setgroups", "deny").step("write setgroups")?;
    }
    fs::write("/proc/self/uid_map", format!("{uid} {uid} 1")).step("write uid_map")?;
    fs::write("/proc/self/gid_map", format!("{gid} {gid} 1")).step("write gid_map")?;
    prctl::set_dumpable(false).step("turn off core dumps")
}

/// An empty root that is being filled, by a process with mount and UTS namespaces of its own.
pub struct NewRoot(());

impl NewRoot {
    /// Mounts it over `/proc`. The working folder stays beneath that mount.
    pub fn stage() -> Result<Self, String> {
        unistd::sethostname("glovebox").step("hide the host's name")?;
        mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE).step("make mounts private")?;
        unistd::chdir(STAGE).step("enter /proc")?;
        mount(Some("tmpfs"), STAGE, Some("tmpfs"), INERT, Some("size=64k,mode=755")).step("mount an empty root")?;
        Ok(Self(()))
    }

    /// Where the new root's `path` is for now.
    pub fn staged(&self, path: &Path) -> PathBuf {
        Path::new(STAGE).join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Shows one path in the new root. The bind is not recursive, since a mount beneath it would not
    /// take `flags`; the kernel refuses a folder that has such mounts.
    pub fn bind(&self, path: &Path, flags: MsFlags) -> io::Result<()> {
        // What the stage covers is reached from the working folder.
        let source = path.strip_prefix(STAGE).unwrap_or(path);
        let target = self.staged(path);
        if source.is_dir() {
            fs::create_dir_all(&target)?;
        } else if !target.exists() {
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&target, "")?;
        }
        mount(Some(source), &target, NONE, MsFlags::MS_BIND, NONE)?;
        // The kernel lets a namespace add to these restrictions, but lift none.
        let locked = statvfs(&target)?.flags() & (FsFlags::ST_RDONLY | FsFlags::ST_NODEV | FsFlags::ST_NOEXEC);
        Ok(remount(&target, flags | MsFlags::from_bits_truncate(locked.bits()))?)
    }

    /// Makes it the root, read-only, and lets go of the old one.
    pub fn enter(self) -> Result<(), String> {
        unistd::chdir(STAGE).step("enter the new root")?;
        unistd::pivot_root(".", ".").step("pivot_root")?;
        umount2(".", MntFlags::MNT_DETACH).step("detach the old root")?;
        unistd::chdir("/").step("enter the new root")?;
        remount(Path::new("/"), INERT | MsFlags::MS_RDONLY).step("make the root read-only")
    }
}

fn remount(path: &Path, flags: MsFlags) -> nix::Result<()> {
    mount(NONE, path, NONE, MsFlags::MS_REMOUNT | MsFlags::MS_BIND | flags, NONE)
}
