//! Init: it builds the box, starts the program, and leaves nothing of it behind.
//!
//! It tells the supervisor whether the box was built, then whether the program started, and then
//! [`FromInit`] messages. It has a session of its own, so that what ends the host does not end it first.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::Instant;

use glovebox_worker::program::steps::{self, Step};
use nix::sys::prctl;
use nix::unistd::{self, AccessFlags, Gid, Pid, Uid};
use serde::{Deserialize, Serialize};

use super::meter::Meter;
use super::program::{self, Program};
use super::scratch::Scratch;
use super::view::View;
use super::watch::Watch;
use super::{root, sys, wire};
use crate::message::{Access, Fault, Plan, Refused, Report};
use crate::usage;

#[derive(Serialize, Deserialize)]
pub struct Started {
    /// The program's first process, in init's PID namespace.
    pub pid: i32,
    /// Why init does not trace it, if so.
    pub traced: Result<(), String>,
}

#[derive(Serialize, Deserialize)]
pub enum FromInit {
    Refused(Refused),
    Ended(Report),
}

/// What init inherits from the supervisor.
pub struct Blueprint<'a> {
    pub plan: &'a Plan,
    pub view: &'a View,
    pub streams: &'a [OwnedFd; 3],
    pub deadline: Option<Instant>,
}

impl Blueprint<'_> {
    /// Starts init, with namespaces if the scratch folder is to be mounted.
    pub fn spawn(&self, socket: UnixStream, scratch: &Scratch, has_landlock: bool) -> Result<Pid, String> {
        let ids = (Uid::effective(), Gid::effective());
        let forked = match scratch {
            Scratch::Mounted => sys::fork_into_namespaces().step("make namespaces")?,
            Scratch::Folder(_) => sys::fork().step("fork")?,
        };
        if let Some(init) = forked {
            return Ok(init);
        }
        // Not even a panic may return to the supervisor's code.
        let lived = panic::catch_unwind(AssertUnwindSafe(|| {
            let socket = sys::keep_only(self.streams, socket);
            self.live(&socket, ids, scratch, has_landlock)
        }));
        scratch.remove();
        steps::exit(!matches!(lived, Ok(Ok(()))) as i32)
    }

    fn live(&self, socket: &UnixStream, ids: (Uid, Gid), scratch: &Scratch, has_landlock: bool) -> std::io::Result<()> {
        let built = self.build(ids, scratch);
        wire::send(socket, &built.as_ref().map(drop))?;
        let Ok(meter) = built else { return Ok(()) };

        let started = self.check_access().and_then(|()| program::start(self.plan, self.view, scratch, has_landlock));
        // From here on only the program holds its streams.
        sys::close_streams();
        let told =
            started.as_ref().map(|Program { pid, traced, .. }| Started { pid: pid.as_raw(), traced: traced.clone() });
        // If the supervisor has gone, the watch sees that too, and ends the program.
        let _ = wire::send(socket, &told);
        let Ok(program) = started else { return Ok(()) };

        let report = Watch::new(self.plan, &program, meter, socket, self.deadline).run();
        scratch.remove();
        wire::send(socket, &FromInit::Ended(report))
    }

    fn build<'a>(&self, (uid, gid): (Uid, Gid), scratch: &'a Scratch) -> Result<Meter<'a>, String> {
        steps::reset_signals()?;
        unistd::setsid().step("leave the terminal")?;
        prctl::set_child_subreaper(true).step("adopt the program's orphans")?;
        // After a change of uid, our /proc files belong to root until we are dumpable again.
        prctl::set_dumpable(true).step("own /proc/self")?;
        if let Scratch::Mounted = scratch {
            steps::keep_ids(uid, gid)?;
            prctl::set_dumpable(true).step("own /proc/self")?;
        }
        let meter = Meter::new(self.plan, scratch)?;
        if let Scratch::Mounted = scratch {
            root::enter(self.plan, self.view)?;
        }
        unistd::chdir(&self.view.folder).step(format_args!("enter {}", self.view.folder.display()))?;
        steps::drop_privileges()?;
        Ok(meter)
    }

    /// A path that the program's user cannot use is better told now than by the program.
    fn check_access(&self) -> Result<(), Fault> {
        let given = self.plan.grants.iter().filter(|grant| !grant.optional);
        for (path, access) in given.map(|grant| (Path::new(&grant.path), grant.access)) {
            let (verb, mode) =
                if access == Access::Write { ("write", AccessFlags::W_OK) } else { ("read", AccessFlags::R_OK) };
            if let Err(errno) = unistd::eaccess(path, mode) {
                let (path, uid) = (path.display(), Uid::effective());
                let why = format_args!(
                    "the program, as uid {uid} with no capabilities, cannot {verb} {path}: {}",
                    errno.desc()
                );
                return Err(usage(why).into());
            }
        }
        Ok(())
    }
}
