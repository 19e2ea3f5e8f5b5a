//! Jobs on a queue, through the real command, a real nats-server and a real S3 server.
//!
//! Every server is started here, on loopback. The commands get static credentials and no
//! environment of the developer's, so none of them looks for a cloud.

#![cfg(feature = "queue")]

#[path = "../support/mod.rs"]
mod support;

mod capacity;
mod consumer;
mod fleet;
mod folder;
mod interruptions;
mod jobs;
mod operations;
mod s3;
mod security;
mod servers;
mod site;
mod submit;

use std::time::{Duration, Instant};

/// Polls until `found` gives something. The deadline only turns a hang into a failure.
#[track_caller]
fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
