//! Jobs and results as other programs see them.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::site::Site;
use crate::support::samples::{pdf, png};
use crate::support::{pixels, read_fixture};

/// Whether `whole` has all that `part` has: a result may gain fields.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(name, part)| whole.get(name).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}

#[test]
fn job_of_version_1_gives_a_result_of_version_1() {
    let site = Site::new();
    site.scratch.write("store/uploads/photo.png", png(40, 20));
    let _consumer = site.consume("");
    site.publish("glovebox.jobs", read_fixture("queue/job-v1.json"));
    let result = site.result("upload-8412");
    assert!(holds(&result, &serde_json::from_slice(&read_fixture("queue/result-v1.json")).unwrap()), "{result}");
    assert_eq!(pixels(&site.scratch.read("store/thumbs/photo-small.webp")).dimensions(), (16, 16));
    assert_eq!(result["outputs"][1]["bytes"], site.scratch.read("store/thumbs/photo-large.jpg").len());
}

#[test]
fn job_parked_in_version_1_can_be_replayed() {
    let site = Site::new();
    site.scratch.write("store/uploads/photo.png", png(40, 20));
    let _consumer = site.consume("");
    site.publish("glovebox.parked.upload-8413", read_fixture("queue/parked-v1.json"));
    let listed = site.run("parked --replay").ok();
    assert_eq!(listed.text(), "upload-8413\tuploads/photo.png\tcannot read uploads/photo.png: connection refused\n");
    assert_eq!(site.result("upload-8413")["outputs"][0]["width"], 8);
}

#[test]
fn id_of_a_submitted_job_does_not_change_between_releases() {
    let (mut site, s3) = (Site::new(), crate::servers::Server::s3(&[]));
    site.use_s3(&s3).put([("a.png".to_owned(), b"the same bytes".to_vec())]);
    assert_eq!(site.run("submit a.png -o out/ --width 8 --json").ok().json()["id"], "45deb10ae463e51fb4b57aaedb61f5ad");
}

#[test]
fn bad_job_fails_once_with_its_reason() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(40, 20));
    let consumer = site.consume("--max-pixels 500");
    let bad = [
        (json!({ "version": null }), "usage", "`version`"),
        (json!({ "inptu": "a.png" }), "usage", "inptu"),
        (json!({ "options": { "widht": 5 } }), "usage", "widht"),
        (json!({ "options": { "password": "hunter2" } }), "usage", "password"),
        (json!({ "output": "b" }), "usage", "format"),
        (json!({ "output": "a.png" }), "usage", "is an input"),
        (json!({ "input": "absent.png" }), "io", "no such key"),
        (json!({ "options": { "max-pixels": "1M" } }), "limit", "the operator sets it with `max-pixels`"),
    ];
    for (index, (change, kind, reason)) in bad.iter().enumerate() {
        let mut job = json!({ "version": 1, "id": index.to_string(), "input": "a.png", "output": "b.png" });
        job.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        site.publish("glovebox.jobs", job.to_string());
        let result = site.result(&index.to_string());
        assert!(holds(&result, &json!({ "status": "failed", "attempts": 1, "error": { "kind": kind } })), "{result}");
        assert!(result["error"]["message"].as_str().unwrap().contains(reason), "{result}");
        assert!(!result.to_string().contains("hunter2"));
    }
    for garbage in [&b""[..], b"\xff{", b"[]", br#"{"version":1,"id":"a.>"}"#] {
        site.publish("glovebox.jobs", garbage);
    }
    site.until_empty();
    assert_eq!((site.count("RESULTS"), site.count("PARKED")), (bad.len() as u64 + 4, 0));
    assert_eq!(site.stored(), ["a.png"]);
    assert!(!consumer.process.log().contains("hunter2"));
}

#[test]
fn job_cannot_leave_the_store() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    let private = site.scratch.write("outside/private.png", png(4, 4));
    symlink("../outside", site.scratch.path("store/door")).unwrap();
    let _consumer = site.consume("");
    for (index, key) in
        ["../outside/private.png", private.to_str().unwrap(), "door/private.png", "door/new/b.png"].iter().enumerate()
    {
        for (side, input, output) in [("in", *key, "b.png"), ("out", "a.png", *key)] {
            let id = format!("{side}{index}");
            site.publish(
                "glovebox.jobs",
                json!({ "version": 1, "id": id, "input": input, "output": output }).to_string(),
            );
            let result = site.result(&id);
            assert!(result["error"]["message"].as_str().unwrap().contains("not a key inside the store"), "{result}");
        }
    }
    assert_eq!(site.stored(), ["a.png", "door"]);
    assert!(!site.scratch.path("outside/new").exists());
}

#[test]
fn job_of_a_later_version_is_parked_whole() {
    let site = Site::new();
    let _consumer = site.consume("");
    let job = json!({ "version": 3, "id": "later", "inputs": ["a", "b"] });
    site.publish("glovebox.jobs", job.to_string());
    assert_eq!(site.result("later")["status"], "parked");
    assert_eq!(site.run("parked --json").ok().json()["job"], job);
}

#[test]
fn result_too_long_for_a_message_says_how_many_outputs_it_leaves_out() {
    let site = Site::with_nats("max_payload: 4096");
    site.scratch.write("store/a.pdf", pdf(60));
    let _consumer = site.consume("");
    let result = site.run("submit a.pdf -o out/ --pages all --dpi 10 --wait --json").ok().json();
    let (listed, unlisted) =
        (result["outputs"].as_array().unwrap().len(), result["unlisted_outputs"].as_u64().unwrap());
    assert_eq!((listed + unlisted as usize, site.stored().len()), (60, 61));
    assert_eq!(result["outputs"][0]["key"], "out/a-01.png");
}
