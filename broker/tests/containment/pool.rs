//! Admission, cancellation, retirement and recovery.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use glovebox::sandbox::{Broker, Cancel, Input};
use glovebox_protocol::{ErrorKind, Limit};
use glovebox_worker::Task;

use crate::rogue::{Act, Rogue, act};
use crate::support::*;

#[test]
fn full_queue_is_busy_and_waiters_run_in_order() {
    let broker = Broker::with_config(config().concurrency(1).queue(3)).unwrap();
    let running = broker.admit(budget(), 1, &Cancel::default()).unwrap();
    let (sender, order) = std::sync::mpsc::channel();
    thread::scope(|scope| {
        for waiter in 0..3 {
            let (broker, sender) = (&broker, sender.clone());
            scope.spawn(move || broker.admit(budget(), 1, &Cancel::default()).map(|_permit| sender.send(waiter)));
            eventually("the job queued", || broker.load().queued == waiter + 1);
        }
        assert_eq!(act(&broker, Act::Behave).unwrap_err().kind(), ErrorKind::Busy);
        drop(running);
    });
    assert_eq!(order.try_iter().collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!((broker.load().running, broker.load().queued), (0, 0));
}

#[test]
fn jobs_wait_for_room_in_the_memory_budget() {
    let broker = Broker::with_config(config().concurrency(8).memory_budget(2 * MEMORY)).unwrap();
    let never_fits = broker.admit(budget(), 3, &Cancel::default());
    assert_eq!(never_fits.map(drop).unwrap_err().kind(), ErrorKind::Limit);
    let running = broker.admit(budget(), 2, &Cancel::default()).unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| act(&broker, Act::Behave));
        eventually("the job queued", || broker.load().queued == 1);
        drop(running);
        waiting.join().unwrap().unwrap();
    });
}

#[test]
fn cancelling_ends_queued_and_running_jobs() {
    in_own_process(|| {
        let broker = Broker::with_config(config().concurrency(1).warm(0)).unwrap();
        let (cancel, mut endless) = (Cancel::default(), budget());
        endless.timeout = Duration::MAX;
        let spin = || broker.call::<Rogue>(Act::Spin, Input::empty()).budget(endless).cancel_by(&cancel).run();
        thread::scope(|scope| {
            let jobs = [scope.spawn(spin), scope.spawn(spin)];
            eventually("one job runs and one waits", || broker.load().queued == 1 && workers().len() == 1);
            cancel.cancel();
            assert_eq!(jobs.map(|job| job.join().unwrap().unwrap_err().kind()), [ErrorKind::Cancelled; 2]);
        });
        eventually("the worker died", || workers().is_empty());
        act(&broker, Act::Behave).unwrap();
    });
}

#[test]
fn renewed_timeout_saves_nothing_up_and_stops_at_the_ceiling() {
    let out_of_time = |max_job_time: u64, renewals: usize, pause: u64| {
        let mut budget = hurried();
        budget.max_job_time = Some(Duration::from_millis(max_job_time));
        let permit = broker().admit(budget, 1, &Cancel::default()).unwrap();
        for _ in 0..renewals {
            thread::sleep(Duration::from_millis(pause));
            permit.renew();
        }
        permit.start::<Rogue>(&Act::Hang, Input::empty()).and_then(|mut job| job.next_event().map(drop)).unwrap_err()
    };
    let error = out_of_time(3_600_000, 1000, 0);
    assert!(error.limit() == Some(Limit::Time) && error.message().contains("700ms"), "{error}");
    let error = out_of_time(800, 2, 100);
    assert!(error.limit() == Some(Limit::JobTime) && error.message().contains("800ms"), "{error}");
}

#[test]
fn cpu_limit_is_the_ceiling_on_the_job() {
    in_own_process(|| {
        let mut budget = budget();
        budget.max_job_time = Some(Duration::from_secs(77));
        let permit = Broker::with_config(config().warm(0)).unwrap().admit(budget, 1, &Cancel::default()).unwrap();
        let _running = permit.start::<Rogue>(&Act::Hang, Input::empty()).unwrap();
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", workers()[0])).unwrap();
        let cpu = limits.lines().find_map(|line| line.strip_prefix("Max cpu time")).unwrap();
        assert_eq!(cpu.split_whitespace().next(), Some("78"));
    });
}

#[test]
fn clients_take_turns() {
    let broker = Broker::with_config(config().concurrency(1)).unwrap();
    let running = broker.for_client("a").admit(budget(), 1, &Cancel::default()).unwrap();
    let (sender, order) = std::sync::mpsc::channel();
    // A client's last job may pass, and so run beside another. The first six are not among those.
    let names = [["b"; 5], ["c"; 5]].concat();
    thread::scope(|scope| {
        let second = scope.spawn(|| broker.for_client("a").admit(budget(), 1, &Cancel::default()).map(drop));
        eventually("the job queued", || broker.load().queued == 1);
        let passing = broker.for_client("d").admit(budget(), 1, &Cancel::default()).unwrap();
        for (index, name) in names.into_iter().enumerate() {
            let (client, sender) = (broker.for_client(name), sender.clone());
            scope.spawn(move || client.admit(budget(), 1, &Cancel::default()).map(|_permit| sender.send(name)));
            eventually("the job queued", || broker.load().queued == index + 2);
        }
        assert_eq!(broker.load().running, 2, "only one job may pass");
        drop((passing, running));
        second.join().unwrap().unwrap();
    });
    assert_eq!(order.try_iter().take(6).collect::<String>(), "bcbcbc");
}

#[test]
fn client_that_fills_the_queue_loses_a_place_to_another() {
    let broker = Broker::with_config(config().concurrency(1).queue(3).memory_budget(MEMORY)).unwrap();
    let admit = |name| broker.for_client(name).admit(budget(), 1, &Cancel::default()).map(drop);
    let running = broker.for_client("greedy").admit(budget(), 1, &Cancel::default()).unwrap();
    thread::scope(|scope| {
        let [first, second, newest] = [1, 2, 3].map(|count| {
            let job = scope.spawn(|| admit("greedy"));
            eventually("the job queued", || broker.load().queued == count);
            job
        });
        let modest = scope.spawn(|| admit("modest"));
        assert_eq!(newest.join().unwrap().unwrap_err().kind(), ErrorKind::Busy);
        assert_eq!(broker.load().running, 1, "no job may pass beyond the memory budget");
        drop(running);
        assert_eq!([first, second, modest].map(|job| job.join().unwrap()), [Ok(()), Ok(()), Ok(())]);
    });
}

#[test]
fn crash_or_violation_retires_the_address_layout() {
    let broker = broker();
    let layout = || act(&broker, Act::Behave).unwrap();
    let first = layout();
    act(&broker, Act::Fail("an ordinary bad file".into())).unwrap_err();
    assert_eq!(layout(), first);
    let mut seen = HashSet::from([first]);
    for misdeed in [Act::OverflowStack, Act::Exec, Act::Panic(String::new())] {
        act(&broker, misdeed).unwrap_err();
        assert!(seen.insert(layout()));
    }
}

#[test]
fn layout_is_retired_after_a_set_number_of_jobs() {
    for (jobs_each, layouts) in [(1, 12), (4, 3)] {
        let broker = Broker::with_config(config().retire_after(jobs_each)).unwrap();
        assert_eq!((0..12).map(|_| act(&broker, Act::Behave).unwrap()).collect::<HashSet<_>>().len(), layouts);
    }
}

#[test]
fn running_job_outlives_the_retirement_of_its_server() {
    let broker = Broker::with_config(config().concurrency(2)).unwrap();
    let permit = broker.admit(budget(), 1, &Cancel::default()).unwrap();
    let pull = glovebox_protocol::frame::head(&glovebox_protocol::message::FromWorker::Pull, 0).unwrap();
    let mut running = permit.start::<Rogue>(&Act::Send(pull, Box::new(Act::Hang)), Input::empty()).unwrap();
    running.next_event().unwrap();
    act(&broker, Act::Exec).unwrap_err();
    running.drain().unwrap();
    running.next_event().unwrap();
    assert_ne!(running.finish().unwrap().reply, act(&broker, Act::Behave).unwrap());
}

#[test]
fn workers_wait_warm_and_the_pool_recovers_from_kills() {
    in_own_process(|| {
        let broker = Broker::with_config(config().warm(3)).unwrap();
        broker.prepare(&[Rogue::name()]).unwrap();
        for victims in [workers as fn() -> Vec<i32>, || descendants(std::process::id())] {
            eventually("three workers wait", || workers().len() == 3);
            let victims = victims();
            victims.iter().copied().for_each(kill);
            eventually("they died", || victims.iter().all(|pid| status(*pid).is_none_or(|(_, zombie)| zombie)));
            act(&broker, Act::Behave).unwrap();
        }
    });
}

#[test]
fn killing_a_fork_server_costs_its_running_job_a_typed_error() {
    in_own_process(|| {
        let broker = Broker::with_config(config().warm(0)).unwrap();
        let permit = broker.admit(budget(), 1, &Cancel::default()).unwrap();
        let mut running = permit.start::<Rogue>(&Act::Spin, Input::empty()).unwrap();
        kill(status(workers()[0]).unwrap().0);
        assert_eq!(running.next_event().unwrap_err().kind(), ErrorKind::Sandbox);
        drop(running);
        drop(permit);
        act(&broker, Act::Behave).unwrap();
    });
}
