//! What the machine does to workers, fork servers and the host is not blamed on the file.

use std::io::{BufRead, BufReader};
use std::process::{self, Stdio};
use std::time::Duration;
use std::{fs, thread};

use glovebox::sandbox::{Broker, Cancel, Event, Input};
use glovebox_protocol::control::GREETING;
use glovebox_protocol::message::FromWorker;
use glovebox_protocol::{ErrorKind, frame};

use crate::hosts::like_docker;
use crate::rogue::{Act, Rogue, act};
use crate::support::*;

fn signal(pid: i32, signal: i32) {
    unsafe { libc::kill(pid, signal) };
}

/// Stops each process, parents first, and waits until it has stopped.
fn stop_all(pids: &[i32]) {
    for &pid in pids {
        signal(pid, libc::SIGSTOP);
        eventually("it stopped", || status_line(pid, "State").starts_with('T'));
    }
}

fn has_ended(pid: &i32) -> bool {
    status(*pid).is_none_or(|(_, zombie)| zombie)
}

#[test]
fn worker_killed_from_outside_is_interrupted() {
    in_own_process(|| {
        let broker = Broker::with_config(config().warm(0)).unwrap();
        let permit = broker.admit(budget(), 1, &Cancel::default()).unwrap();
        let mut running = permit.start::<Rogue>(&Act::Spin, Input::empty()).unwrap();
        kill(workers()[0]);
        let error = running.next_event().unwrap_err();
        assert_eq!((error.kind(), error.kind().is_transient()), (ErrorKind::Interrupted, true), "{error}");
    });
}

#[test]
fn time_in_which_the_host_is_stopped_is_not_the_jobs() {
    if is_inner() {
        let mut budget = budget();
        budget.timeout = Duration::from_secs(3);
        let permit = broker().admit(budget, 1, &Cancel::default()).unwrap();
        let pull = frame::head(&FromWorker::Pull, 0).unwrap();
        let mut job = permit.start::<Rogue>(&Act::Send(pull, Box::new(Act::Hang)), Input::empty()).unwrap();
        assert!(matches!(job.next_event(), Ok(Event::Pull)));
        signal(process::id() as i32, libc::SIGSTOP);
        job.drain().unwrap();
        assert!(matches!(job.next_event(), Ok(Event::Done)));
        job.finish().unwrap();
        return;
    }
    let mut host = inner_command().stdout(Stdio::null()).spawn().unwrap();
    eventually("the host stopped", || status_line(host.id() as i32, "State").starts_with('T'));
    thread::sleep(Duration::from_secs(4));
    signal(host.id() as i32, libc::SIGCONT);
    assert!(host.wait().unwrap().success());
}

fn check_stopped_servers_are_replaced(prepare_host: fn()) {
    in_own_process(|| {
        prepare_host();
        for warm in [0, 2] {
            let broker = Broker::with_config(config().warm(warm)).unwrap();
            let layout = act(&broker, Act::Behave).unwrap();
            eventually("the pool is warm", || workers().len() == warm);
            let mut servers = descendants(process::id());
            servers.retain(|pid| !workers().contains(pid));
            stop_all(&servers);
            assert_eq!(act(&broker, Act::Behave), Ok(layout));
            assert_ne!(act(&broker, Act::Behave).unwrap(), layout);
            drop(broker);
            eventually("no process is left", || descendants(process::id()).is_empty());
        }
    });
}

#[test]
fn stopped_fork_server_is_replaced_and_costs_no_job() {
    check_stopped_servers_are_replaced(|| {});
}

#[test]
fn stopped_fork_server_is_replaced_without_namespaces() {
    check_stopped_servers_are_replaced(like_docker);
}

fn check_stopped_servers_end_with_the_host(prepare_host: fn()) {
    if is_inner() {
        prepare_host();
        let broker = broker();
        // The thread that spawns the servers ends long before the host does.
        thread::scope(|scope| scope.spawn(|| (0..2).for_each(|_| _ = act(&broker, Act::Behave))).join().unwrap());
        eventually("the pool is warm", || workers().len() == 2);
        thread::sleep(Duration::from_secs(1));
        println!("running");
        return thread::sleep(Duration::from_secs(120));
    }
    let mut host = inner_command().stdout(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(host.stdout.take().unwrap()).lines().any(|line| line.unwrap().ends_with("running")));
    let family = descendants(host.id());
    assert!(family.len() >= 4, "two workers, their server and a spare: {family:?}");
    stop_all(&family);
    host.kill().unwrap();
    host.wait().unwrap();
    eventually("all have ended", || family.iter().all(has_ended));
}

#[test]
fn stopped_fork_server_does_not_outlive_the_host() {
    check_stopped_servers_end_with_the_host(|| {});
}

#[test]
fn stopped_fork_server_does_not_outlive_the_host_without_namespaces() {
    check_stopped_servers_end_with_the_host(like_docker);
}

#[test]
fn worker_program_of_the_same_version_and_other_sources_is_refused() {
    // No other test may fork while the copy is open for writing.
    in_own_process(|| {
        let folder = tempfile::tempdir().unwrap();
        let other = folder.path().join("other");
        fs::copy("/proc/self/exe", &other).unwrap();
        let mut program = fs::read(&other).unwrap();
        let places: Vec<_> = (0..program.len()).filter(|at| program[*at..].starts_with(GREETING.as_bytes())).collect();
        for at in places {
            program[at + GREETING.len() - 2] = b'z';
        }
        fs::write(&other, program).unwrap();
        let error = act(&Broker::with_config(config().worker_program(other)).unwrap(), Act::Behave).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Sandbox && error.message().contains(&format!("z), not {GREETING}")),
            "{error}"
        );
    });
}
