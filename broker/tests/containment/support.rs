//! Brokers, sub-hosts and process listings for the tests.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use glovebox::sandbox::{Broker, Config};
use glovebox_protocol::{Budget, Layer};
use glovebox_worker::Task;

pub use crate::expect::host_has;
use crate::rogue::Rogue;

pub const MEMORY: u64 = 64 << 20;
const INNER: &str = "GLOVEBOX_TEST_INNER";

pub fn budget() -> Budget {
    let mut budget = Budget::default();
    budget.max_memory = MEMORY;
    budget
}

pub fn hurried() -> Budget {
    let mut budget = budget();
    budget.timeout = Duration::from_millis(700);
    budget
}

pub fn config() -> Config {
    Config::default().budget(budget())
}

pub fn broker() -> Broker {
    Broker::with_config(config()).unwrap()
}

pub fn host_has_layer(layer: Layer) -> bool {
    host_has(layer.name(), broker().prepare(&[Rogue::name()]).unwrap().layers.contains(layer))
}

fn test_name() -> String {
    env::var(INNER).unwrap_or_else(|_| thread::current().name().unwrap().to_owned())
}

pub fn is_inner() -> bool {
    env::var_os(INNER).is_some()
}

/// The command that runs the current test again, alone in a process.
pub fn inner_command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.args(["--exact", "--nocapture", "--test-threads=1", &test_name()]).env(INNER, test_name());
    command
}

pub fn expect_success(command: &mut Command) {
    let output = command.stderr(std::process::Stdio::inherit()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{}\n{report}", output.status);
}

/// Runs `test` in a process of its own, which it may change or count the resources of.
pub fn in_own_process(test: impl FnOnce()) {
    if is_inner() { test() } else { expect_success(&mut inner_command()) }
}

/// The parent of a process, and whether it is a zombie.
pub fn status(pid: i32) -> Option<(i32, bool)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let zombie = fields.next()? == "Z";
    Some((fields.next()?.parse().ok()?, zombie))
}

/// Every process below `root`, zombies too.
pub fn descendants(root: u32) -> Vec<i32> {
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let parents: Vec<(i32, i32)> = pids.filter_map(|pid| Some((pid, status(pid)?.0))).collect();
    let (mut found, mut next) = (vec![root as i32], 0);
    while let Some(&parent) = found.get(next) {
        found.extend(parents.iter().filter(|pair| pair.1 == parent).map(|pair| pair.0));
        next += 1;
    }
    found.split_off(1)
}

/// The value of a line of `/proc/PID/status`.
pub fn status_line(pid: i32, key: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    value.unwrap_or_default().trim().to_owned()
}

/// The confined workers below this process, by the rlimit that only they have.
pub fn workers() -> Vec<i32> {
    let limited = |pid: &i32| {
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
        limits.contains(&MEMORY.to_string()) && status_line(*pid, "Seccomp") == "2"
    };
    descendants(std::process::id()).into_iter().filter(limited).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never saw that {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn kill(pid: i32) {
    unsafe { libc::kill(pid, libc::SIGKILL) };
}
