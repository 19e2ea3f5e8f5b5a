//! No client takes the workers, the memory or the disk from the others.

use std::io::Read;

use crate::client::Client;
use crate::server::{SLOW, Server, eventually, photo, slow};
use crate::support::{read_fixture, tool};

const AVATAR: &str = "POST /v1/convert?format=png&width=64";
/// Each page of this file makes an output of about 4 MB.
const LARGE: &str = "POST /v1/convert?format=png&dpi=82";

fn large_pages() -> Vec<u8> {
    read_fixture("reports/pdf_small_file_large_pages.pdf")
}

/// Eight jobs that outlast the test.
fn hog(server: &Server, headers: &[&str]) -> [Client; 8] {
    [(); 8].map(|()| {
        let mut client = server.connect();
        client.send(SLOW, headers, &slow());
        client
    })
}

#[test]
fn a_client_at_another_address_does_not_wait_for_long_jobs() {
    let server = Server::start(&["--jobs", "2", "--timeout", "1h"]);
    let _hog = hog(&server, &[]);
    server.await_metric("glovebox_queue_depth 6");
    Client::connect_from([127, 0, 0, 2], server.address).send(AVATAR, &[], &photo()).reply().ok("image/png");
    server.await_metric("glovebox_queue_depth 6");
}

#[test]
fn a_client_with_another_token_does_not_wait_for_long_jobs() {
    let server = Server::start(&["--jobs", "2", "--timeout", "1h", "--token", "a,b"]);
    let [a, b] = [["Authorization: Bearer a"], ["Authorization: Bearer b"]];
    let _hog = hog(&server, &a);
    let waiting = |count: u32| {
        let metrics = server.connect().send("GET /metrics", &a, &[]).reply().text();
        metrics.contains(&format!("glovebox_queue_depth {count}\n")).then_some(())
    };
    eventually("six jobs wait", || waiting(6));
    server.connect().send(AVATAR, &b, &photo()).reply().ok("image/png");
    // The token counts, and not the address.
    let mut elsewhere = Client::connect_from([127, 0, 0, 2], server.address);
    elsewhere.send(AVATAR, &a, &photo());
    eventually("seven jobs wait", || waiting(7));
}

fn spooled_bytes(server: &Server) -> u64 {
    let metrics = server.get("/metrics").text();
    metrics.lines().find_map(|line| line.strip_prefix("glovebox_spooled_bytes ")).unwrap().parse().unwrap()
}

/// Posts, and reads only the status.
fn post_and_stall(server: &Server, line: &str, body: &[u8]) -> (Client, u16) {
    let mut client = server.connect();
    let mut start = [0; 12];
    client.send(line, &[], body).0.get_mut().read_exact(&mut start).unwrap();
    (client, str::from_utf8(&start[9..]).unwrap().parse().unwrap())
}

#[test]
fn unsent_outputs_count_towards_the_spool_budget() {
    let server = Server::start(&["--spool-budget", "20MiB"]);
    let three_pages = format!("{LARGE}&pages=1-3");
    let (stalled, status) = post_and_stall(&server, &three_pages, &large_pages());
    assert_eq!(status, 200);
    assert!((10 << 20..=20 << 20).contains(&spooled_bytes(&server)));
    server.connect().send(&three_pages, &[], &large_pages()).reply().problem(503, "busy", "spool-budget");
    drop(stalled);
    server.await_metric("glovebox_spooled_bytes 0");
    server.connect().send(&three_pages, &[], &large_pages()).reply().ok("application/zip");
    server.await_metric("glovebox_spooled_bytes 0");
}

#[test]
fn with_no_temporary_folder_memory_is_bounded_and_uploads_still_convert() {
    let server = Server::start_with(|command| command.env("TMPDIR", "/no/such/folder"));
    let mut padded = photo();
    padded.resize(10 << 20, 0);
    server.connect().send(AVATAR, &[], &padded).reply().ok("image/png");

    let mut stalled = [server.connect(), server.connect()];
    for client in &mut stalled {
        client.head(AVATAR, &[], 200 << 20).write(vec![0; 125 << 20]);
    }
    server.await_metric(&format!("glovebox_spooled_bytes {}", 250 << 20));
    server.connect().send(AVATAR, &[], &padded).reply().problem(503, "busy", "TMPDIR");
    assert!(server.peak_memory() < 400, "{} MiB", server.peak_memory());
}

#[test]
fn a_limit_on_file_size_is_an_io_error_and_the_service_goes_on() {
    let server = Server::start(&[]);
    tool("prlimit", ["--fsize=1000000", "--pid", &server.pid().to_string()]);
    server.post("/v1/inspect", &[], &vec![0; 5 << 20]).problem(500, "io", "store the input");
    server.connect().send(&format!("{LARGE}&pages=1-2"), &[], &large_pages()).reply().problem(
        500,
        "io",
        "store the output",
    );
    server.connect().send(AVATAR, &[], &photo()).reply().ok("image/png");
    server.await_metric("glovebox_spooled_bytes 0");
}
