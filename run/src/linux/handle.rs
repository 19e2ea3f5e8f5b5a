//! The host's handle on a supervisor that it has started.
//!
//! The supervisor's standard input is the socket between them. It sends [`GREETING`], and gets the
//! three streams and the plan. It says whether the program has started, takes orders, and reports.

use std::fs::File;
use std::io::{self, IoSlice};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::{net::UnixStream, process::CommandExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use glovebox_broker::{Config, outside};
use glovebox_protocol::{Error, ErrorKind};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use super::wire;
use crate::message::{Fault, Order, Plan, Report};
use crate::sandbox_error;

/// The first argument of a worker program that is to be a supervisor.
pub const FLAG: &str = "--glovebox-supervisor";
pub const GREETING: &str = concat!("glovebox ", env!("CARGO_PKG_VERSION"), " (run ", env!("SOURCE_FINGERPRINT"), ")");
/// Whether this executable can be a supervisor.
pub static OPTED_IN: AtomicBool = AtomicBool::new(false);

/// A start or a clean-up takes milliseconds; this is for a machine that is swapping.
const PATIENCE: Duration = Duration::from_secs(30);

/// Dropping it ends the run.
#[derive(Debug)]
pub struct Supervisor {
    socket: Arc<UnixStream>,
    process: Mutex<Option<Child>>,
}

impl Supervisor {
    /// Returns when the program has been executed.
    pub fn start(plan: Plan, config: &Config, streams: [File; 3]) -> Result<Self, Fault> {
        if std::env::args_os().nth(1).is_some_and(|argument| argument == FLAG) {
            // Otherwise a program that did not opt in could start copies of itself without end.
            return Err(sandbox_error("this process was itself started as a supervisor").into());
        }
        let own = OPTED_IN.load(Ordering::Relaxed).then_some(Path::new("/proc/self/exe"));
        let program = outside::worker_program(config, "glovebox.run", own)?;
        let failed = |why| sandbox_error(format_args!("cannot start a supervisor: {why}"));
        let (supervisor, pid) = Self::spawn(&program).map_err(failed)?;
        if wire::receive::<String>(&supervisor.socket).ok().as_deref() != Some(GREETING) {
            supervisor.kill();
            return Err(sandbox_error(format_args!("the worker program is not {GREETING}, as this library is")).into());
        }
        let cgroup = outside::join_cgroup(config, pid);
        supervisor.send_streams(streams).map_err(failed)?;
        wire::send(&supervisor.socket, &(plan, cgroup)).map_err(failed)?;
        wire::receive::<Result<(), Fault>>(&supervisor.socket).map_err(failed)??;
        Ok(supervisor)
    }

    fn spawn(program: &File) -> io::Result<(Self, u32)> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let child = Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()))
            .arg0("glovebox")
            .arg(FLAG)
            .env_clear()
            .env("TMPDIR", std::path::absolute(std::env::temp_dir())?)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let pid = child.id();
        Ok((Self { socket: Arc::new(socket), process: Mutex::new(Some(child)) }, pid))
    }

    fn send_streams(&self, streams: [File; 3]) -> io::Result<()> {
        let fds = streams.each_ref().map(File::as_raw_fd);
        let attached = [ControlMessage::ScmRights(&fds)];
        sendmsg::<()>(self.socket.as_raw_fd(), &[IoSlice::new(&[0])], &attached, MsgFlags::MSG_NOSIGNAL, None)?;
        Ok(())
    }

    pub fn order(&self, order: Order) {
        // If this fails the run has ended, which `report` tells.
        let _ = wire::send(&self.socket, &order);
    }

    /// Ends the run from any thread. The report still comes.
    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        let socket = self.socket.clone();
        move || drop(socket.shutdown(Shutdown::Write))
    }

    /// Waits for the end of a run that has at most `time` left.
    pub fn report(&self, time: Duration) -> Result<Report, Fault> {
        let waited =
            self.socket.set_read_timeout(time.checked_add(PATIENCE)).and_then(|()| wire::receive(&self.socket));
        waited.map_err(|_| {
            self.kill();
            Error::new(ErrorKind::Interrupted, "the program's supervisor was stopped from outside; try again").into()
        })
    }

    /// Init then sees its socket close, and cleans up.
    fn kill(&self) {
        // Where SIGCHLD is ignored, the pid of a child that has ended may be somebody else's.
        if let Some(child) = &mut *self.process.lock().unwrap_or_else(PoisonError::into_inner)
            && let Ok(None) = child.try_wait()
        {
            let _ = child.kill();
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        // Tearing down namespaces takes a while, and no job should wait for it.
        if let Some(mut child) = self.process.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = thread::Builder::new().stack_size(64 << 10).spawn(move || child.wait());
        }
    }
}
