//! The queue, clients that leave, readiness, and stopping.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::{fs::MetadataExt, net::UnixStream};
use std::path::Path;
use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::server::{SLOW, Server, eventually, photo, signal, slow};

const CONVERT: &str = "POST /v1/convert?format=png";

#[test]
fn past_the_queue_is_a_503_and_not_ready_and_the_accepted_jobs_finish() {
    let server = Server::start(&["--jobs", "1", "--queue", "1"]);
    let workers = server.freeze_workers();
    let mut accepted = [server.connect(), server.connect()];
    for client in &mut accepted {
        client.send(CONVERT, &[], &photo());
    }
    server.await_metric("glovebox_queue_depth 1");
    server.connect().send(CONVERT, &[], &photo()).reply().problem(503, "busy", "queue");
    server.get("/readyz").problem(503, "busy", "queue");
    server.get("/healthz").ok("text/plain");

    signal(&workers, Signal::SIGCONT);
    for client in &mut accepted {
        client.reply().ok("image/png");
    }
    server.get("/readyz").ok("text/plain");
}

#[test]
fn a_client_that_leaves_cancels_its_job() {
    let server = Server::start(&["--jobs", "1", "--timeout", "1h"]);
    let workers = server.freeze_workers();
    let mut client = server.connect();
    client.send(CONVERT, &[], &photo());
    server.await_metric("glovebox_jobs_running 1");
    drop(client);
    server.await_metric("glovebox_jobs_running 0");
    server.await_metric(
        r#"glovebox_jobs_total{operation="convert",format="unknown",output="png",outcome="cancelled"} 1"#,
    );
    eventually("a worker is killed", || workers.iter().find(|pid| !Path::new(&format!("/proc/{pid}")).exists()));
    assert!(server.log().iter().any(|line| line["status"] == 499));
}

#[test]
fn a_client_that_sends_more_and_then_leaves_cancels_its_job() {
    let server = Server::start(&["--jobs", "1", "--timeout", "1h"]);
    let next_request = |length| format!("{CONVERT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n");
    // The last is more than the sockets' buffers hold, so the end of the stream has to wait behind it.
    for more in ["\r\n".to_owned(), next_request(0), next_request(32 << 20) + &"x".repeat(32 << 20)] {
        let mut client = server.connect();
        client.send(SLOW, &[], &slow());
        server.await_metric("glovebox_jobs_running 1");
        client.write(more);
        drop(client);
        server.await_metric("glovebox_jobs_running 0");
    }
    server.await_metric(
        r#"glovebox_jobs_total{operation="convert",format="unknown",output="png",outcome="cancelled"} 3"#,
    );
}

#[test]
fn requests_that_come_while_a_job_runs_are_answered_in_turn() {
    let server = Server::start(&["--jobs", "1"]);
    let workers = server.freeze_workers();
    let mut client = server.connect();
    client.send(CONVERT, &[], &photo()).write("\r\n");
    server.await_metric("glovebox_jobs_running 1");
    client.send("POST /v1/inspect", &[], &photo()).send("POST /v1/convert?format=gif", &[], &photo());
    signal(&workers, Signal::SIGCONT);
    for media_type in ["image/png", "application/json", "image/gif"] {
        client.reply().ok(media_type);
    }
}

#[test]
fn a_worker_that_is_killed_from_outside_is_a_503() {
    let server = Server::start(&["--jobs", "1", "--timeout", "1h"]);
    let workers = server.freeze_workers();
    signal(&workers, Signal::SIGCONT);
    let mut client = server.connect();
    client.send(SLOW, &[], &slow());
    let is_at_work = |pid: &&nix::unistd::Pid| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        stat.split(' ').nth(13).unwrap().parse::<u32>().unwrap() > 5
    };
    signal(&[*eventually("a worker has the job", || workers.iter().find(is_at_work))], Signal::SIGKILL);
    client.reply().problem(503, "interrupted", "killed from outside");
    server.await_metric("glovebox_crashes_total 0");
}

#[test]
fn after_the_grace_time_sigterm_cancels_what_is_left() {
    let mut server = Server::start(&["--timeout", "1h", "--body-timeout", "1h", "--grace-time", "300ms"]);
    let (mut running, mut stalled) = (server.connect(), server.connect());
    stalled.head(CONVERT, &[], 1000).write("x");
    running.send(SLOW, &[], &slow());
    server.await_metric("glovebox_jobs_running 1");
    signal(&[server.pid()], Signal::SIGTERM);
    running.reply().problem(503, "cancelled", "stopping");
    assert!(server.wait().success());
}

#[test]
fn sigterm_stops_intake_and_finishes_what_was_accepted() {
    let (mut server, photo) = (Server::start(&["--jobs", "1", "--header-timeout", "1h"]), photo());
    let workers = server.freeze_workers();
    let (mut running, mut uploading, _idle) = (server.connect(), server.connect(), server.connect());
    running.send(CONVERT, &[], &photo);
    assert_eq!(uploading.head(CONVERT, &["Expect: 100-continue"], photo.len()).reply().status, 100);
    server.await_metric("glovebox_jobs_running 1");

    signal(&[server.pid()], Signal::SIGTERM);
    eventually("connections are refused", || TcpStream::connect(server.address).err());
    signal(&workers, Signal::SIGCONT);
    running.reply().ok("image/png");
    uploading.write(&photo).reply().ok("image/png");
    assert!(server.wait().success());
}

#[test]
fn readyz_fails_when_no_worker_can_be_had() {
    // No decoder gets through its start in this time.
    let server = Server::start(&["--timeout", "0.001ms"]);
    server.get("/readyz").problem(503, "sandbox", "");
    server.get("/healthz").ok("text/plain");
}

#[test]
fn an_attached_service_has_a_private_socket_and_ends_with_its_stdin() {
    // What would open a port, or ask for a token there, has no bearing.
    let mut command = crate::support::glovebox();
    command.args(["serve", "--attached", "--listen", "0.0.0.0:1", "--timeout", "1h"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let said: serde_json::Value = serde_json::from_str(&line).unwrap();
    let socket = Path::new(said["socket"].as_str().unwrap());
    let folder = socket.parent().unwrap();
    assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700);

    let send = |request: &str, body: &[u8]| {
        let mut stream = UnixStream::connect(socket).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(body).unwrap();
        stream
    };
    let answer = |mut stream: UnixStream| {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        text
    };
    let job = send(SLOW, &slow());
    let is_running = || answer(send("GET /metrics", &[])).contains("glovebox_jobs_running 1").then_some(());
    eventually("the job runs", is_running);

    assert!(child.wait().unwrap().success(), "`wait` closes stdin");
    assert!(answer(job).contains(r#""kind":"cancelled""#));
    assert!(!folder.exists());
}
