//! Starts the service on a free port, and watches its processes.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::client::{Client, Reply};
use crate::support::{Scratch, read_fixture};

pub fn photo() -> Vec<u8> {
    read_fixture("library/photo.jpg")
}

pub fn report() -> Vec<u8> {
    read_fixture("library/report.pdf")
}

/// Its last page takes minutes.
pub fn slow() -> Vec<u8> {
    read_fixture("reports/pdf_blank_pages_then_slow.pdf")
}

pub const SLOW: &str = "POST /v1/convert?format=png&pages=11";

#[track_caller]
pub fn eventually<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never came to pass that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Server {
    child: Child,
    scratch: Scratch,
    pub address: SocketAddr,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::start_with(|command| command.args(flags))
    }

    pub fn start_with(adjust: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let scratch = Scratch::new();
        let mut command = scratch.command(&["serve", "--listen", "127.0.0.1:0"]);
        let child = adjust(&mut command).stderr(File::create(scratch.path("log")).unwrap()).spawn().unwrap();
        let mut server = Self { child, scratch, address: ([127, 0, 0, 1], 0).into() };
        server.address = eventually("the service listens", || {
            assert!(server.child.try_wait().unwrap().is_none(), "{}", server.log_text());
            server.log().iter().find_map(|line| line["address"].as_str()?.parse().ok())
        });
        server
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.address)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.connect().send(&format!("GET {path}"), &[], &[]).reply()
    }

    #[track_caller]
    pub fn post(&self, path: &str, headers: &[&str], body: &[u8]) -> Reply {
        self.connect().send(&format!("POST {path}"), headers, body).reply()
    }

    pub fn log_text(&self) -> String {
        String::from_utf8(self.scratch.read("log")).unwrap()
    }

    /// The whole lines so far, each of which must be JSON.
    pub fn log(&self) -> Vec<Value> {
        let text = self.log_text();
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// Waits for `/metrics` to have this line.
    #[track_caller]
    pub fn await_metric(&self, line: &str) {
        eventually(line, || self.get("/metrics").text().lines().any(|found| found == line).then_some(()));
    }

    /// The most memory that the service itself has had at once, in MiB.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        peak.trim().parse::<u64>().unwrap() >> 10
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    /// The service's descendants, a generation at a time. The workers are the last.
    pub fn generations(&self) -> Vec<Vec<Pid>> {
        let parent_of = |entry: fs::DirEntry| {
            let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
            let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
            Some((Pid::from_raw(entry.file_name().to_str()?.parse().ok()?), Pid::from_raw(parent)))
        };
        let all: Vec<_> = fs::read_dir("/proc").unwrap().flatten().filter_map(parent_of).collect();
        let children = |parents: &Vec<Pid>| {
            let found: Vec<_> =
                all.iter().filter(|(_, parent)| parents.contains(parent)).map(|(pid, _)| *pid).collect();
            (!found.is_empty()).then_some(found)
        };
        std::iter::successors(children(&vec![self.pid()]), children).collect()
    }

    /// Stops the four warm workers, so that the next two jobs hang for as long as a test likes.
    pub fn freeze_workers(&self) -> Vec<Pid> {
        let is_confined = |pid: &Pid| {
            let filters = |pid: &Pid| {
                let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
                status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:")?.trim().parse::<u32>().ok())
            };
            filters(pid) > filters(&self.pid())
        };
        let warm = || self.generations().pop().filter(|workers| workers.len() == 4 && workers.iter().all(is_confined));
        let workers = eventually("workers are warm", warm);
        signal(&workers, Signal::SIGSTOP);
        workers
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the service exits", || self.child.try_wait().unwrap())
    }
}

/// Signals processes of the service, of which some may have ended.
pub fn signal(pids: &[Pid], signal: Signal) {
    for pid in pids {
        kill(*pid, signal).ok();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
