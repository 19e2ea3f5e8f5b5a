//! Large, slow and numerous clients.

use std::io::{ErrorKind, Read};
use std::time::Duration;

use crate::client::{FORM, form};
use crate::server::{Server, photo};

#[test]
fn an_upload_over_the_limit_is_a_413_however_it_is_sent() {
    let (server, large) = (Server::start(&["--max-input", "100kB"]), vec![0; 8 << 20]);
    let too_large = |reply: crate::client::Reply| drop(reply.problem(413, "limit", "`max-input`"));
    too_large(server.connect().head("POST /v1/inspect", &[], 1 << 40).reply());
    too_large(server.post("/v1/inspect", &[], &large));
    too_large(server.post("/v1/inspect", &[FORM], &form(&[("name=\"file\"", &large[..100_001])])));
    too_large(server.post("/v1/inspect?max-input=1kB", &[], &photo()));
    too_large(server.post("/v1/inspect?max-input=1GB", &[], &large[..100_001]));
    let head = "POST /v1/inspect HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n800000\r\n";
    too_large(server.connect().write(head).write(&large).reply());
    server.await_metric("glovebox_spooled_bytes 0");
}

#[test]
fn parts_and_headers_are_capped() {
    let (server, photo) = (Server::start(&["--max-parts", "2"]), photo());
    let body = form(&[("name=\"file\"", &photo), ("name=\"width\"", b"5"), ("name=\"height\"", b"5")]);
    server.post("/v1/convert", &[FORM], &body).problem(422, "limit", "`max-parts`");
    assert_eq!(server.post("/v1/convert", &[&format!("X: {}", "y".repeat(400_000))], &[]).status, 431);
}

#[test]
fn a_stalled_upload_holds_its_share_of_the_budget_but_no_worker() {
    let server = Server::start(&["--jobs", "1", "--queue", "0", "--spool-budget", "100kB"]);
    let mut stalled = server.connect();
    stalled.head("POST /v1/inspect", &[], 90_000).write([0; 80_000]);
    server.await_metric("glovebox_spooled_bytes 80000");
    server.post("/v1/inspect", &[], &photo()).ok("application/json");
    server.post("/v1/inspect", &[], &[0; 30_000]).problem(503, "busy", "`spool-budget`");
    drop(stalled);
    server.await_metric("glovebox_spooled_bytes 0");
}

#[test]
fn a_slow_head_or_body_runs_out_of_time() {
    let server = Server::start(&["--header-timeout", "1s", "--body-timeout", "200ms"]);
    server.connect().head("POST /v1/inspect", &[], 10).write("12345").reply().problem(408, "limit", "`body-timeout`");
    let closed = server.connect().write("POST /v1/inspect HTTP/1.1\r\nHo").try_reply().err().unwrap();
    assert_eq!(closed.kind(), ErrorKind::UnexpectedEof);
}

#[test]
fn a_connection_past_the_cap_waits_until_one_that_does_not_read_is_closed() {
    let server = Server::start(&["--max-connections", "1", "--write-timeout", "500ms", "--header-timeout", "1h"]);
    let (mut idle, mut waiting) = (server.connect(), server.connect());
    idle.send("GET /healthz", &[], &[]).reply().ok("text/plain");
    waiting.send("GET /healthz", &[], &[]).0.get_ref().set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    assert_eq!(waiting.0.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);

    // Far more in answers than the sockets' buffers hold.
    idle.write("GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1200));
    waiting.0.get_ref().set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    waiting.reply().ok("text/plain");
}
