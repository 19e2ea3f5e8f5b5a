//! A folder for one test on one host, with the probe and the files that it is set against.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant, SystemTime};
use std::{env, process, thread};

use glovebox_broker::Broker;
use glovebox_protocol::Error;
use glovebox_run::{Child, Command, Output, Stdio};
use tempfile::TempDir;

use crate::hosts::Host;

pub const PROBE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/run-probe");

pub fn build_probe() {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        let draft = format!("{PROBE}.{}", process::id());
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/confinement/probe.c");
        assert!(process::Command::new("cc").args(["-pthread", "-o", &draft, source]).status().unwrap().success());
        fs::rename(draft, PROBE).unwrap();
    });
}

/// It is the working folder, and its `tmp` is the host's folder for temporary files.
pub struct Site {
    pub host: Host,
    pub broker: Broker,
    pub folder: PathBuf,
    _owned: TempDir,
}

impl Site {
    pub fn new(host: Host, probe: &[u8]) -> Self {
        let owned = TempDir::new().unwrap();
        let folder = owned.path().canonicalize().unwrap();
        env::set_current_dir(&folder).unwrap();
        fs::create_dir("tmp").unwrap();
        fs::write("probe", probe).unwrap();
        fs::write("other-program", probe).unwrap();
        for (name, mode) in [(".", 0o755), ("tmp", 0o1777), ("probe", 0o755), ("other-program", 0o755)] {
            fs::set_permissions(name, Permissions::from_mode(mode)).unwrap();
        }
        // This process runs one test.
        unsafe { env::set_var("TMPDIR", folder.join("tmp")) };
        let site = Self { host, broker: Broker::with_config(<_>::default()).unwrap(), folder, _owned: owned };
        site.reset();
        site
    }

    /// Makes `secret`, `in/given` and an empty `out` anew.
    pub fn reset(&self) {
        let _ = fs::remove_dir("out/new");
        let _ = ["in", "out", "new"].map(fs::remove_dir_all);
        let _ = ["secret", "new"].map(fs::remove_file);
        ["in", "out"].into_iter().try_for_each(fs::create_dir).unwrap();
        fs::set_permissions("out", Permissions::from_mode(0o755)).unwrap();
        for name in ["secret", "in/given"] {
            fs::write(name, name).unwrap();
            File::open(name).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_ok()
    }

    /// The probe, with the words of `act` as its arguments.
    pub fn probe(&self, act: &str) -> Command {
        Command::new(self.folder.join("probe")).args(act.split(' ')).clone()
    }

    #[track_caller]
    pub fn run(&self, command: &mut Command) -> Output {
        command.output(&self.broker).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, command: &mut Command) -> Error {
        command.output(&self.broker).map(|output| output.status).unwrap_err()
    }

    /// The live processes that run this site's probe.
    pub fn probes(&self) -> Vec<i32> {
        let name = self.folder.join("probe");
        let is_probe = |pid: &i32| {
            let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            line.starts_with(name.as_os_str().as_encoded_bytes())
        };
        let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(is_probe).collect()
    }

    /// Whether no program runs, and no scratch folder is left.
    pub fn is_clean(&self) -> bool {
        self.probes().is_empty() && Path::new("tmp").read_dir().unwrap().next().is_none()
    }
}

/// Starts a probe, and waits for its word.
pub fn until_ready(command: &mut Command, broker: &Broker) -> Child {
    let mut child = command.stdout(Stdio::piped()).spawn(broker).unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap().ends_with("ready"));
    child
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(25), "never saw that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
