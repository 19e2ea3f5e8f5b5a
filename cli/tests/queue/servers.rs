//! Starts nats-server and SeaweedFS on loopback, and ends them with the test.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{GLOVEBOX, Scratch};
use crate::until;

pub const ACCESS_KEY: &str = "test-key";
/// An access key, with the same secret, that may do nothing.
pub const POWERLESS_KEY: &str = "test-key-without-rights";
pub const SECRET_KEY: &str = "test-secret-of-the-store";

/// A free port below the range of outgoing connections, so that it is still free after a restart.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || 20_000 + ((process::id() * 211 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 12_000) as u16;
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

fn seccomp_filters(process: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:"))?.trim().parse().ok()
}

fn children(process: u32) -> Vec<u32> {
    let mut children = Vec::new();
    for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
        let ids = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children.extend(ids.split_whitespace().map(|id| id.parse::<u32>().unwrap()));
    }
    children
}

/// A child that writes to a log, and is killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(command: &mut Command, log: PathBuf) -> Self {
        let file = File::options().create(true).append(true).open(&log).unwrap();
        let child = command.stdin(Stdio::null()).stderr(file).spawn();
        let program = command.get_program().display();
        Self {
            child: child
                .unwrap_or_else(|why| panic!("cannot run {program} (`scripts/setup --tests` installs it): {why}")),
            log,
        }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    /// Kills the workers of a consumer, as the kernel does when memory runs out. They are those of
    /// its descendants that have a seccomp filter of their own.
    pub fn kill_workers(&self) {
        let inherited = seccomp_filters(self.id());
        let mut descendants = children(self.id());
        while let Some(process) = descendants.pop() {
            descendants.extend(children(process));
            if seccomp_filters(process) > inherited {
                // It may have ended by itself since.
                let _ = kill(Pid::from_raw(process as i32), Signal::SIGKILL);
            }
        }
    }

    pub fn wait(&mut self) -> ExitStatus {
        until("a process ends", || self.child.try_wait().unwrap())
    }

    /// Waits for `holds`, which must come true while the process lives.
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        until(what, || {
            assert!(self.child.try_wait().unwrap().is_none(), "a process ended before {what}:\n{}", self.log());
            holds(self).then_some(())
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<_> = log.lines().rev().take(15).collect();
            eprintln!("--- end of {}, last line first:\n{}", self.log.display(), last.join("\n"));
        }
    }
}

/// A server that keeps its data and its port over a restart.
pub struct Server {
    pub port: u16,
    process: Option<Process>,
    command: Command,
    /// Files that it leaves outside its folder.
    litter: Vec<PathBuf>,
    folder: Scratch,
}

impl Server {
    /// nats-server with JetStream, and these further lines of configuration.
    pub fn nats(config: &str) -> Self {
        Self::nats_with("", config)
    }

    /// As [`Self::nats`], with further settings of JetStream too.
    pub fn nats_with(jetstream: &str, config: &str) -> Self {
        let (folder, port) = (Scratch::new(), free_port());
        let jetstream = format!("jetstream {{ store_dir: data\n{jetstream} }}");
        folder.write("nats.conf", format!("listen: 127.0.0.1:{port}\n{jetstream}\n{config}"));
        // Debian puts it where an ordinary user's PATH does not reach.
        let mut command = Command::new(installed("/usr/sbin/nats-server", "nats-server"));
        command.args(["--config", "nats.conf"]);
        Self { port, process: None, command, litter: Vec::new(), folder }.started()
    }

    /// SeaweedFS with its S3 gateway and these further flags. It makes a bucket on the first write.
    pub fn s3(flags: &[String]) -> Self {
        let folder = Scratch::new();
        let credentials = serde_json::json!([{ "accessKey": ACCESS_KEY, "secretKey": SECRET_KEY }]);
        let identity = serde_json::json!({ "name": "test", "credentials": credentials, "actions": ["Admin"] });
        let credentials = serde_json::json!([{ "accessKey": POWERLESS_KEY, "secretKey": SECRET_KEY }]);
        let powerless = serde_json::json!({ "name": "other", "credentials": credentials, "actions": ["Read:other"] });
        folder.write("s3.json", serde_json::json!({ "identities": [identity, powerless] }).to_string());
        let weed = Path::new(GLOVEBOX).ancestors().nth(2).unwrap().join("tools/seaweedfs/bin/weed");
        let mut command = Command::new(installed(weed, "weed"));
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        command.args([
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=32",
            "-volume.preStopSeconds=0",
        ]);
        command.args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.minFreeSpace=64MiB"]);
        command.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]).args(flags);
        let (mut port, mut litter) = (0, Vec::new());
        for part in ["master", "volume", "filer", "s3"] {
            let grpc = free_port();
            port = free_port();
            command.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={grpc}")]);
            litter.push(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock").into());
        }
        Self { port, process: None, command, litter, folder }.started()
    }

    fn started(mut self) -> Self {
        self.start();
        self
    }

    pub fn start(&mut self) {
        let command = self.command.current_dir(self.folder.path("")).stdout(Stdio::null());
        let mut process = Process::start(command, self.folder.path("server.log"));
        process.until("the server listens", |_| TcpStream::connect(("127.0.0.1", self.port)).is_ok());
        self.process = Some(process);
    }

    pub fn signal(&self, signal: Signal) {
        self.process.as_ref().unwrap().signal(signal);
    }

    pub fn stop(&mut self, signal: Signal) {
        let mut process = self.process.take().unwrap();
        process.signal(signal);
        process.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process = None;
        self.litter.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}

fn installed(path: impl Into<PathBuf>, name: &str) -> PathBuf {
    Some(path.into()).filter(|path| path.exists()).unwrap_or_else(|| name.into())
}
