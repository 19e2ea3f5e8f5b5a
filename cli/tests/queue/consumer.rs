//! Leases, retries, parking, health and draining.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::servers::Server;
use crate::site::Site;
use crate::support::samples::png;
use crate::until;

/// A site with the jobs `first` and `second` queued, whose store answers nothing until it gets SIGCONT.
pub fn stalled() -> (Site, Server) {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    site.use_s3(&s3).put([("a.png".to_owned(), png(4, 4))]);
    // Any command makes the streams.
    site.run("parked").ok();
    s3.signal(Signal::SIGSTOP);
    for id in ["first", "second"] {
        let job = json!({ "version": 1, "id": id, "input": "a.png", "output": format!("{id}.png") });
        site.publish("glovebox.jobs", job.to_string());
    }
    (site, s3)
}

pub fn until_in_hand(site: &Site, jobs: usize) {
    until("jobs are taken", || (site.in_hand() >= jobs).then_some(()));
}

#[test]
fn consumer_takes_no_more_jobs_than_it_has_workers_and_keeps_their_leases() {
    let (site, s3) = stalled();
    let _busy = site.consume("--jobs 1 --ack-wait 2");
    until_in_hand(&site, 1);
    sleep(Duration::from_millis(500));
    assert_eq!(site.in_hand(), 1);

    // Its spare worker would get any job whose lease ran out.
    let _other = site.consume("--jobs 2");
    until_in_hand(&site, 2);
    sleep(Duration::from_secs(5));
    assert_eq!(site.redelivered(), 0);
    s3.signal(Signal::SIGCONT);
    assert_eq!([&site.result("first")["attempts"], &site.result("second")["attempts"]], [1, 1]);
}

#[test]
fn job_of_a_killed_consumer_goes_to_another_until_its_attempts_are_used_up() {
    for (flags, status) in [("", "done"), ("--max-attempts 1", "parked")] {
        let (site, s3) = stalled();
        let doomed = site.consume("--jobs 1 --ack-wait 1");
        until_in_hand(&site, 1);
        drop(doomed);
        s3.signal(Signal::SIGCONT);
        let _heir = site.consume(flags);
        let result = site.result("first");
        assert!(result["status"] == status && result["attempts"] != 1, "{result}");
    }
}

#[test]
fn consumer_does_not_start_without_a_required_layer() {
    assert!(Site::new().run("consume --require cgroup").exits(5).stderr.contains("--cgroup"));
}

#[test]
fn consumer_takes_its_settings_from_a_file() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    site.scratch.write("fleet.toml", "queue-name = 'avatars'\nack-wait = 5\naccept = ['jpeg']");
    let _consumer = site.consume("--config fleet.toml");
    assert!(site.run("submit a.png -o out/ --queue-name avatars --wait").exits(1).stderr.contains("unsupported"));
}

#[test]
fn job_that_is_queued_twice_is_done_once() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    for _ in 0..2 {
        site.run("submit a.png -o out/").ok();
    }
    let consumer = site.consume("--jobs 1");
    site.until_empty();
    let metrics = consumer.get("/metrics");
    for ending in ["done", "repeated"] {
        assert!(metrics.contains(&format!("glovebox_queue_deliveries_total{{ending=\"{ending}\"}} 1\n")), "{metrics}");
    }
}

#[test]
fn fault_of_the_store_is_retried_then_parked_and_can_be_replayed() {
    let site = Site::new();
    site.scratch.write("store/in/a.png", png(4, 4));
    site.scratch.write("store/in/b.png", png(4, 4));
    let obstacles = ["a", "b"].map(|name| site.scratch.path(format!("store/out/{name}.png")));
    obstacles.iter().for_each(|path| fs::create_dir_all(path).unwrap());
    let consumer = site.consume("--max-attempts 2 --jobs 2");
    site.run("submit in -o out/ --wait").exits(6);
    assert_eq!(consumer.logged("job put back"), 2);
    let parked = site.run("parked --json").ok().json_lines();
    assert_eq!(parked.iter().map(|result| &result["attempts"]).collect::<Vec<_>>(), [2, 2]);

    obstacles.iter().for_each(|path| fs::remove_dir(path).unwrap());
    site.run("parked --replay unknown").exits(2);
    site.run(&format!("parked --replay {}", parked[0]["id"].as_str().unwrap())).ok();
    site.until_empty();
    assert_eq!((site.stored().len(), &site.run("parked --json").ok().json()), (3, &parked[1]));
    // Submitting again takes up what is still parked.
    assert!(site.run("submit in -o out/ --wait").ok().stderr.contains("1 queued, 1 skipped"));
    assert_eq!((site.stored().len(), site.run("parked").ok().text()), (4, ""));
}

#[test]
fn sigterm_finishes_the_job_in_hand_and_takes_no_other() {
    let (site, s3) = stalled();
    let mut consumer = site.consume("--jobs 1");
    until_in_hand(&site, 1);
    consumer.process.signal(Signal::SIGTERM);
    until("it is not ready", || consumer.get("/readyz").starts_with("HTTP/1.1 503").then_some(()));
    s3.signal(Signal::SIGCONT);
    assert!(consumer.process.wait().success());
    assert_eq!(site.result_now("first").unwrap()["status"], "done");
    assert_eq!((site.result_now("second"), site.in_hand(), site.count("JOBS")), (None, 0, 1));
    for line in consumer.process.log().lines() {
        assert!(serde_json::from_str::<serde_json::Value>(line).is_ok(), "{line}");
    }
}

#[test]
fn consumer_is_not_ready_while_nats_is_away_and_works_again_after() {
    let mut site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    let consumer = site.consume("");
    assert!(consumer.get("/readyz").starts_with("HTTP/1.1 200"));
    site.nats.stop(Signal::SIGKILL);
    until("it is not ready", || consumer.get("/readyz").contains("NATS").then_some(()));
    assert!(consumer.get("/healthz").starts_with("HTTP/1.1 200"));
    site.nats.start();
    site.run("submit a.png -o out/ --wait").ok();
    until("it is ready", || consumer.get("/readyz").starts_with("HTTP/1.1 200").then_some(()));
}
