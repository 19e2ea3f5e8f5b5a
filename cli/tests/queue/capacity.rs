//! JetStream with little room, or with limits on the account.

use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::servers::Server;
use crate::site::Site;
use crate::support::samples::png;
use crate::until;

const STORE_BYTES: i64 = 400 << 10;

fn small_server() -> Site {
    Site::with_server(Server::nats_with("max_file_store: 400KB", ""))
}

/// A site whose clients all belong to an account with these JetStream limits.
fn account(limits: &str) -> Site {
    let accounts = format!("accounts {{ A {{ jetstream {{ {limits} }}, users: [{{ user: a, password: b }}] }} }}");
    Site::with_nats(&format!("{accounts}\nno_auth_user: a"))
}

fn write_inputs(site: &Site, count: u64) {
    let picture = png(4, 4);
    for index in 0..count {
        site.scratch.write(format!("store/in/{index}.png"), &picture);
    }
}

/// Each stream's `max_bytes` and `max_msgs`; -1 is none.
fn limits(site: &Site) -> [[i64; 2]; 3] {
    ["JOBS", "RESULTS", "PARKED"].map(|part| {
        let config = &site.stream(part)["config"];
        ["max_bytes", "max_msgs"].map(|limit| config[limit].as_i64().unwrap())
    })
}

/// The streams as version 0.1.0 made them, with jobs for `in/` and as many of `results` results as fit.
fn fill_streams_without_limits(site: &Site, jobs: u64, results: u64) -> u64 {
    let week = Duration::from_secs(7 * 24 * 60 * 60).as_nanos();
    for config in [
        json!({ "name": "GLOVEBOX_JOBS", "subjects": ["glovebox.jobs"], "retention": "workqueue" }),
        json!({ "name": "GLOVEBOX_PARKED", "subjects": ["glovebox.parked.*"], "max_msgs_per_subject": 1 }),
        json!({
            "name": "GLOVEBOX_RESULTS", "subjects": ["glovebox.results.*"], "max_msgs_per_subject": 1,
            "max_age": week, "description": "Ask Ann.",
        }),
    ] {
        site.api(&format!("STREAM.CREATE.{}", config["name"].as_str().unwrap()), config);
    }
    write_inputs(site, jobs);
    let job = |index| {
        let job = json!({ "version": 1, "input": format!("in/{index}.png"), "output": format!("out/{index}.png") });
        ("glovebox.jobs".to_owned(), job.to_string().into_bytes())
    };
    assert_eq!(site.publish_until_refused((0..jobs).map(job)), jobs);
    site.publish_until_refused((0..results).map(|index| (format!("glovebox.results.old{index}"), vec![b'1'; 500])))
}

#[test]
fn more_jobs_and_results_than_the_store_holds_pass_through_it_once_each() {
    let site = small_server();
    write_inputs(&site, 900);
    let mut submitting = site.start_submit("in -o out/ --wait");
    submitting.until("the queue is full", |process| process.log().contains("waiting for room"));
    let consumer = site.consume("--jobs 2");
    assert!(submitting.wait().success() && submitting.log().contains("900 done, 0 failed"), "{}", submitting.log());
    site.until_empty();
    assert_eq!((site.stored().len(), consumer.deliveries("done"), consumer.deliveries("retried")), (1800, 900, 0));
    assert!(site.count("RESULTS") < 900);
    consumer.until_ready();
}

#[test]
fn full_job_stream_refuses_a_job_and_drops_none() {
    for site in [small_server(), account("max_file: 400KB, max_bytes_required: true")] {
        site.run("parked").ok();
        for length in [10, 100, 150, 230, 400, 700] {
            let jobs = std::iter::repeat(("glovebox.jobs".to_owned(), vec![b' '; length]));
            let accepted = site.publish_until_refused(jobs.take(5_000));
            assert!((1..5_000).contains(&accepted) && site.count("JOBS") == accepted, "jobs of {length} bytes");
            site.api("STREAM.PURGE.GLOVEBOX_JOBS", json!({}));
        }
    }
}

#[test]
fn waiting_submit_ends_although_results_were_dropped_before_it_read_them() {
    let site = small_server();
    write_inputs(&site, 3);
    let mut submitting = site.start_submit("in -o out/ --wait");
    submitting.until("all is queued", |process| process.log().contains("3 queued"));
    submitting.signal(Signal::SIGSTOP);
    // Or the server would send the results ahead, to wait in its socket.
    for reader in site.api("CONSUMER.NAMES.GLOVEBOX_RESULTS", json!({}))["consumers"].as_array().unwrap() {
        site.api(&format!("CONSUMER.DELETE.GLOVEBOX_RESULTS.{}", reader.as_str().unwrap()), json!({}));
    }
    let consumer = site.consume("");
    site.until_empty();
    site.publish_until_refused((0..300).map(|index| (format!("glovebox.results.other{index}"), vec![b'1'; 500])));
    submitting.signal(Signal::SIGCONT);
    assert!(submitting.wait().success() && submitting.log().contains("3 done"), "{}", submitting.log());
    site.until_empty();
    assert_eq!(consumer.deliveries("done"), 6);
}

#[test]
fn full_store_is_reported_and_no_work_is_repeated_until_there_is_room() {
    for site in [small_server(), account("max_file: 400KB")] {
        write_inputs(&site, 5);
        site.run("submit in -o out/").ok();
        site.fill_jetstream();
        let consumer = site.consume("--jobs 2 --ack-wait 2 --max-attempts 1");
        until("both workers wait", || (consumer.metric("queue_results_waiting") == 2).then_some(()));
        sleep(Duration::from_secs(4));
        let readiness = consumer.get("/readyz");
        assert!(readiness.starts_with("HTTP/1.1 503") && readiness.contains("store is full"), "{readiness}");
        assert_eq!(consumer.logged("result waits for room"), 2);
        assert_eq!((site.stored().len(), site.in_hand(), site.redelivered()), (5 + 2, 2, 0));

        site.free_jetstream();
        site.until_empty();
        consumer.until_ready();
        assert_eq!((consumer.deliveries("done"), consumer.metric("queue_results_waiting")), (5, 0));
        assert_eq!(consumer.metric("job_duration_seconds_count{operation=\"convert\"}"), 5);
    }
}

#[test]
fn job_that_cannot_be_parked_stays_in_the_queue_and_holds_up_no_other() {
    let site = small_server();
    write_inputs(&site, 1);
    let consumer = site.consume("--jobs 1");
    let parked = site.publish_until_refused((0..).map(|index| (format!("glovebox.parked.{index}"), vec![b'1'; 100])));
    site.publish("glovebox.jobs", json!({ "version": 3, "id": "later" }).to_string());
    site.run("submit in -o out/ --wait").ok();
    assert!(consumer.process.log().contains("GLOVEBOX_PARKED: the stream or JetStream's store is full"));
    assert_eq!((site.count("PARKED"), site.result_now("later")), (parked, None));

    site.api("STREAM.PURGE.GLOVEBOX_PARKED", json!({}));
    assert_eq!(site.result("later")["status"], "parked");
    assert_eq!(site.count("PARKED"), 1);
}

#[test]
fn streams_without_limits_get_them_and_keep_what_they_hold() {
    for site in [small_server(), account("max_file: 400KB"), Site::new()] {
        assert_eq!(fill_streams_without_limits(&site, 200, 450), 450);
        site.run("parked").ok();
        assert_eq!((site.count("JOBS"), site.count("RESULTS")), (200, 450));
        assert!(!limits(&site).contains(&[-1, -1]), "{:?}", limits(&site));
        let config = &site.stream("RESULTS")["config"];
        assert!(config["description"].as_str().unwrap().starts_with("Ask Ann.") && config["max_age"] != 0, "{config}");
    }
}

#[test]
fn queue_that_has_filled_the_store_with_results_works_again() {
    for site in [small_server(), account("max_file: 400KB")] {
        let results = fill_streams_without_limits(&site, 20, u64::MAX);
        let consumer = site.consume("");
        site.until_empty();
        assert_eq!(consumer.deliveries("done"), 20);
        assert!(consumer.process.log().contains("the oldest results were dropped"));
        assert!(site.count("RESULTS") > results * 3 / 4);
        assert!((1..STORE_BYTES).contains(&limits(&site)[1][0]));
    }
}

#[test]
fn limit_that_the_operator_sets_is_kept() {
    let site = small_server();
    site.run("parked").ok();
    let mut config = site.stream("RESULTS")["config"].clone();
    config["max_bytes"] = 123_456.into();
    site.api("STREAM.UPDATE.GLOVEBOX_RESULTS", config);
    site.run("parked").ok();
    assert_eq!(limits(&site)[1][0], 123_456);
}

#[test]
fn commands_that_start_together_divide_the_room_as_one_would() {
    let alone = small_server();
    alone.run("parked").ok();
    let together = small_server();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| together.run("parked").ok());
        }
    });
    assert_eq!(limits(&together), limits(&alone));
}

#[test]
fn jobs_run_under_each_limit_that_an_account_or_a_server_can_have() {
    let sites: [fn() -> Site; 4] = [
        || account("max_bytes_required: true"),
        || account("max_bytes_required: true, max_file: 10MB, max_streams: 3, disk_max_stream_bytes: 1MB"),
        || account("max_ack_pending: 2"),
        || Site::with_server(Server::nats_with("limits { max_ack_pending: 1 }", "")),
    ];
    for site in sites {
        let site = site();
        write_inputs(&site, 12);
        let consumer = site.consume("--jobs 4 --ack-wait 20");
        assert!(site.run("submit in -o out/ --wait").ok().stderr.contains("12 done"));
        assert!(!consumer.process.log().contains("WARN"), "{}", consumer.process.log());
    }
}
