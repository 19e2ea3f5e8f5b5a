//! What happens to a machine is never held against a file.

use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;

use crate::consumer::{stalled, until_in_hand};
use crate::site::{Consumer, Site};
use crate::support::samples::png;
use crate::support::{RgbaImage, pixels};
use crate::until;

/// A site with `slow.png`, which takes about a second to turn into AVIF.
fn with_slow_input() -> Site {
    let site = Site::new();
    let mut random = fastrand::Rng::with_seed(1);
    let noise = RgbaImage::from_fn(700, 700, |_, _| [random.u8(..), random.u8(..), random.u8(..), 255].into());
    noise.save(site.scratch.path("store/slow.png")).unwrap();
    site
}

fn until_converting(consumer: &Consumer) {
    until("a conversion runs", || (consumer.metric("jobs_running") == 1).then_some(()));
}

#[test]
fn job_whose_worker_is_killed_is_retried_then_parked_and_runs_when_submitted_again() {
    let site = with_slow_input();
    let consumer = site.consume("--jobs 1 --max-attempts 2");
    let submit = "submit slow.png -o out/ --format avif --json";
    let id = site.run(submit).ok().json()["id"].as_str().unwrap().to_owned();
    for ending in ["retried", "parked"] {
        until_converting(&consumer);
        until("the attempt ends", || {
            consumer.process.kill_workers();
            (consumer.deliveries(ending) == 1).then_some(())
        });
    }
    let result = site.result(&id);
    assert!(result["status"] == "parked" && result["attempts"] == 2, "{result}");
    assert_eq!(result["error"]["kind"], "interrupted");

    let again = site.run(&format!("{submit} --wait")).ok().json();
    assert!(again["status"] == "done" && again["skipped"] == false, "{again}");
    assert_eq!(site.count("PARKED"), 0);
}

#[test]
fn consumer_that_is_paused_past_the_deadline_finishes_its_job() {
    let site = with_slow_input();
    let consumer = site.consume("--jobs 1 --timeout 12s --max-job-time 12s");
    site.publish_job("paused", "slow.png", "out.avif");
    until_converting(&consumer);
    consumer.process.signal(Signal::SIGSTOP);
    sleep(Duration::from_secs(13));
    assert_eq!(site.stored(), ["slow.png"], "the job was done before the pause");
    consumer.process.signal(Signal::SIGCONT);
    let result = site.result("paused");
    assert!(result["status"] == "done" && result["attempts"] == 1, "{result}");
}

#[test]
fn paused_consumer_writes_nothing_for_a_job_that_another_has_finished() {
    let site = with_slow_input();
    let paused = site.consume("--jobs 1 --ack-wait 1");
    site.publish_job("shared", "slow.png", "out.avif");
    until_converting(&paused);
    paused.process.signal(Signal::SIGSTOP);
    site.scratch.write("store/slow.png", png(8, 8));
    let _other = site.consume("--jobs 1");
    let result = site.result("shared");

    paused.process.signal(Signal::SIGCONT);
    until("the paused consumer drops the job", || (paused.deliveries("repeated") == 1).then_some(()));
    assert_eq!(pixels(&site.scratch.read("store/out.avif")).dimensions(), (8, 8));
    assert_eq!(site.result("shared"), result);
}

#[test]
fn job_that_was_parked_while_its_consumer_was_paused_is_done_after_all() {
    let site = with_slow_input();
    let paused = site.consume("--jobs 1 --ack-wait 1");
    site.publish_job("shared", "slow.png", "out.avif");
    until_converting(&paused);
    paused.process.signal(Signal::SIGSTOP);
    let _other = site.consume("--jobs 1 --max-attempts 1");
    assert_eq!(site.result("shared")["status"], "parked");

    paused.process.signal(Signal::SIGCONT);
    until("the job is done", || (paused.deliveries("done") == 1).then_some(()));
    assert_eq!((site.result("shared")["status"].as_str(), site.count("PARKED")), (Some("done"), 0));
}

#[test]
fn job_still_in_hand_after_the_grace_time_goes_to_another_consumer_at_once() {
    let (site, s3) = stalled();
    // The lease outlasts the test, so only a job that is handed back can come again.
    let mut stopping = site.consume("--jobs 1 --ack-wait 3600 --max-attempts 1 --grace-time 1s");
    until_in_hand(&site, 1);
    stopping.process.signal(Signal::SIGTERM);
    assert!(stopping.process.wait().success());
    assert_eq!((stopping.logged("job returned at shutdown"), site.result_now("first")), (1, None));

    s3.signal(Signal::SIGCONT);
    let _next = site.consume("");
    let result = site.result("first");
    assert!(result["status"] == "done" && result["attempts"] == 2, "{result}");
}
