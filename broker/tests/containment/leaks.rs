//! Nothing outlives the host, and nothing piles up in it.

use std::io::{BufRead, BufReader};
use std::process::{self, Stdio};
use std::time::Duration;
use std::{fs, thread};

use glovebox::sandbox::{Broker, Cancel, Input};
use glovebox_protocol::ErrorKind;
use glovebox_worker::Task;

use crate::hosts::like_docker;
use crate::rogue::{Act, Rogue, act};
use crate::support::*;

fn check_nothing_outlives_a_killed_host(prepare_host: fn()) {
    if is_inner() {
        prepare_host();
        let broker = broker();
        broker.prepare(&[Rogue::name()]).unwrap();
        let permit = broker.admit(budget(), 2, &Cancel::default()).unwrap();
        let _jobs = [Act::Spin, Act::Hang].map(|act| permit.start::<Rogue>(&act, Input::empty()).unwrap());
        println!("running");
        return thread::sleep(Duration::from_secs(120));
    }
    let mut host = inner_command().stdout(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(host.stdout.take().unwrap()).lines().any(|line| line.unwrap().ends_with("running")));
    let family = descendants(host.id());
    assert!(family.len() >= 4, "two workers, their server and a spare: {family:?}");
    host.kill().unwrap();
    host.wait().unwrap();
    thread::sleep(Duration::from_secs(1));
    let alive: Vec<_> = family.into_iter().filter(|pid| status(*pid).is_some_and(|(_, zombie)| !zombie)).collect();
    assert!(alive.is_empty(), "{alive:?}");
}

#[test]
fn killed_host_leaves_no_process() {
    check_nothing_outlives_a_killed_host(|| {});
}

#[test]
fn killed_host_leaves_no_process_without_namespaces() {
    check_nothing_outlives_a_killed_host(like_docker);
}

fn mixed_jobs(broker: &Broker, count: usize) {
    let job = |n: usize| {
        let cancel = Cancel::default();
        let (what, expected) = match n % 200 {
            0 => (Act::Exec, Some(ErrorKind::Violation)),
            1 => (Act::Panic(String::new()), Some(ErrorKind::Crash)),
            2 => (Act::Send(vec![255; 9], Box::new(Act::Hang)), Some(ErrorKind::Violation)),
            3 => (Act::AllocateInC, Some(ErrorKind::Limit)),
            4..10 => {
                let permit = broker.admit(budget(), 1, &cancel).unwrap();
                return drop(permit.start::<Rogue>(&Act::Spin, Input::empty()).unwrap());
            }
            10..50 => (Act::Fail("bad".into()), Some(ErrorKind::Corrupt)),
            _ => (Act::Behave, None),
        };
        assert_eq!(act(broker, what).err().map(|error| error.kind()), expected, "job {n}");
    };
    thread::scope(|scope| (0..4).for_each(|lane| _ = scope.spawn(move || (lane..count).step_by(4).for_each(job))));
}

#[test]
fn ten_thousand_mixed_jobs_leak_nothing() {
    in_own_process(|| {
        let descriptors = || fs::read_dir("/proc/self/fd").unwrap().count();
        let heap = || unsafe { libc::mallinfo() }.uordblks as usize;
        let (at_start, broker) = (descriptors(), broker());
        mixed_jobs(&broker, 400);
        let warmed = heap();
        mixed_jobs(&broker, 10_000);
        // Two warm workers, which may be of two servers, and a spare; each server is two processes.
        eventually("only the pool is left", || descendants(process::id()).len() <= 8);
        assert!(descriptors() <= at_start + 8);
        assert!(heap() < warmed + (64 << 10), "the heap grew from {warmed} to {}", heap());
        drop(broker);
        eventually("no process is left", || descendants(process::id()).is_empty());
        assert_eq!(descriptors(), at_start);
    });
}
