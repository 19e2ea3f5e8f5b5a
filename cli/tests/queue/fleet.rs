//! A fleet loses nothing, whatever dies.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::s3::put_with_header;
use crate::servers::Server;
use crate::site::Site;
use crate::support::samples::png;
use crate::{support, until};

/// More than the 1,000 keys in a page of a listing.
const JOBS: u32 = 1_100;

/// Each input is unlike any other. One in twenty is bad, in one of three ways.
fn input(index: u32) -> (Vec<u8>, Result<(u32, u32), &'static str>) {
    let size = (20 + index % 100, 20 + index / 100);
    match index % 60 {
        0 => (format!("<!doctype html><title>{index}</title>").into(), Err("unsupported")),
        20 => (png(size.0, size.1)[..60].to_vec(), Err("corrupt")),
        40 => (support::read_fixture("cases/png_320_megapixels.png"), Err("limit")),
        _ => (png(size.0, size.1), Ok(size)),
    }
}

#[test]
fn every_job_gets_its_result_while_workers_consumers_and_servers_fail() {
    let mut site = Site::with_server(Server::nats_with("max_file_store: 8MB", ""));
    let mut s3 = Server::s3(&[]);
    let bucket = site.use_s3(&s3);
    bucket.put((0..JOBS).map(|index| (format!("uploads/{index:04}.png"), input(index).0)));
    for index in (1..JOBS).step_by(100) {
        let header = "Content-Disposition: attachment; filename=\"Präsentation.png\"";
        put_with_header(&site, &format!("uploads/{index:04}.png"), &input(index).0, header.as_bytes());
    }
    let arguments = "uploads/ -o thumbs/ --format png --wait --json";
    let mut submitting = site.start_submit(arguments);
    submitting.until("all is queued", |process| process.log().contains("1100 queued"));

    let consumers = [(); 3].map(|()| site.consume("--jobs 2 --ack-wait 2 --timeout 5s"));
    let after = |site: &Site, results| {
        let count = until("more jobs are done", || Some(site.count("RESULTS")).filter(|count| *count >= results));
        assert!(count < JOBS.into(), "the fleet was done before the fault");
    };
    let survivors = &consumers[1..];

    after(&site, 50);
    until("a job loses its worker", || {
        consumers[1].process.kill_workers();
        consumers[1].process.log().contains(r#""kind":"interrupted""#).then_some(())
    });

    // While the store is full no job ends, so a consumer can be paused for long, with jobs in hand.
    after(&site, 100);
    site.fill_jetstream();
    until("every worker holds a result", || {
        consumers.iter().all(|consumer| consumer.metric("queue_results_waiting") == 2).then_some(())
    });
    assert!(consumers.iter().all(|consumer| consumer.get("/readyz").starts_with("HTTP/1.1 503")));
    consumers[2].process.signal(Signal::SIGSTOP);
    sleep(Duration::from_secs(3));
    site.free_jetstream();
    after(&site, site.count("RESULTS") + 30);
    consumers[2].process.signal(Signal::SIGCONT);
    survivors.iter().for_each(|consumer| consumer.until_ready());

    // All are paused in mid-work, for longer than a lease and a job's deadline.
    consumers.iter().for_each(|consumer| consumer.process.signal(Signal::SIGSTOP));
    sleep(Duration::from_secs(6));
    consumers.iter().for_each(|consumer| consumer.process.signal(Signal::SIGCONT));

    after(&site, 300);
    until("the first consumer works", || (consumers[0].logged("job done") > 0).then_some(()));
    consumers[0].process.signal(Signal::SIGKILL);
    for (results, signal) in [(400, Signal::SIGTERM), (550, Signal::SIGKILL)] {
        after(&site, results);
        site.nats.stop(signal);
        site.nats.start();
    }
    after(&site, 700);
    let put_back = || survivors.iter().map(|consumer| consumer.logged("job put back")).sum::<usize>();
    let before_the_outage = put_back();
    s3.stop(Signal::SIGKILL);
    until("a job meets the outage", || (put_back() > before_the_outage).then_some(()));
    s3.start();

    assert_eq!(submitting.wait().code(), Some(3));
    assert!(submitting.log().contains("1045 done, 55 failed (18 corrupt, 18 limit, 19 unsupported)"));
    let lines = String::from_utf8(site.scratch.read("results")).unwrap();
    let results: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results.len(), JOBS as usize);
    let results: BTreeMap<_, _> = results.iter().map(|result| (result["input"].as_str().unwrap(), result)).collect();
    site.until_all_are_acknowledged();
    let mut outputs = bucket.contents("thumbs");
    for index in 0..JOBS {
        let result = results[format!("uploads/{index:04}.png").as_str()];
        match input(index).1 {
            Err(kind) => assert_eq!([&result["status"], &result["error"]["kind"]], ["failed", kind]),
            Ok(size) => {
                let (media_type, bytes) = outputs.remove(&format!("thumbs/{index:04}.png")).unwrap();
                assert_eq!((media_type.as_str(), support::pixels(&bytes).dimensions()), ("image/png", size));
                assert_eq!(result["outputs"][0]["bytes"], bytes.len());
            }
        }
    }
    assert_eq!(outputs.keys().next(), None, "an object that no job accounts for");
    assert_eq!((site.count("RESULTS"), site.count("PARKED")), (JOBS.into(), 0));
    let redelivered = results.values().filter(|result| result["attempts"] != 1).count();
    assert!(redelivered > 0);
    let repeated: u64 = survivors.iter().map(|consumer| consumer.deliveries("repeated")).sum();
    println!("{redelivered} jobs came again; {} deliveries were put back, {repeated} dropped as repeats", put_back());

    let again = site.run(&format!("submit {arguments}")).exits(3);
    assert!(again.stderr.contains("0 queued, 1100 skipped"), "{}", again.stderr);
}

#[test]
fn output_too_large_for_one_request_is_stored_whole() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    let bucket = site.use_s3(&s3);
    let mut state = 1_u64;
    let noise = support::RgbaImage::from_fn(1800, 1800, |_, _| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 32) as u32 | 0x0100_0000).to_le_bytes().into()
    });
    noise.save(site.scratch.path("noise.png")).unwrap();
    bucket.put([("in/a b+c%20語?.png".to_owned(), site.scratch.read("noise.png"))]);
    let _consumer = site.consume("");
    site.run("submit in -o out --wait").ok();
    let (media_type, bytes) = &bucket.contents("out")["out/a b+c%20語?.png"];
    assert!(media_type == "image/png" && bytes.len() > 10 << 20 && support::pixels(bytes) == noise);
}
