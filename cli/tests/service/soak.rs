//! 200 connections, a tenth of them trouble, while workers and fork servers are killed and
//! fork servers are stopped, at random.
//!
//! It runs for 5 seconds, or for `SOAK_SECONDS`.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::Cursor;
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::sys::signal::Signal;

use crate::client::Reply;
use crate::server::{SLOW, Server, eventually, signal, slow};
use crate::support::{RgbaImage, pixels, read_fixture};

const CONNECTIONS: u32 = 200;
const CONVERT: &str = "POST /v1/convert?format=png";
/// What the allocator may keep of memory that has been freed.
const SLACK_KIB: u64 = 8 << 10;

type Outcomes = BTreeMap<String, u32>;

/// A picture that no other request has.
fn picture(connection: u32, round: u32) -> (RgbaImage, Vec<u8>) {
    let colour = |x: u32, y: u32| [connection, round, round >> 8, 255 - (x ^ y)].map(|part| part as u8).into();
    let (picture, mut png) = (RgbaImage::from_fn(40 + connection % 20, 40, colour), Cursor::new(Vec::new()));
    picture.write_to(&mut png, image::ImageFormat::Png).unwrap();
    (picture, png.into_inner())
}

/// The kind of error: the one that the file deserves, or one that a kill explains.
fn kind(reply: Reply, deserved: &str) -> String {
    let kind = reply.json()["kind"].as_str().unwrap().to_owned();
    let status = match kind.as_str() {
        "interrupted" | "sandbox" => 503,
        _ if kind == deserved => reply.status,
        _ => panic!("expected {deserved}: {}", reply.text()),
    };
    reply.problem(status, &kind, "");
    kind
}

fn converse(server: &Server, connection: u32, end: Instant) -> Outcomes {
    let [broken, bomb] =
        ["jpeg_cut_in_half.jpg", "png_320_megapixels.png"].map(|name| read_fixture(&format!("cases/{name}")));
    let (mut client, mut outcomes) = (server.connect(), Outcomes::new());
    for round in (0..).take_while(|_| Instant::now() < end) {
        let outcome = match (connection % 10, (connection / 10 + round) % 5) {
            (0, 0) => kind(client.send(CONVERT, &[], &broken).reply(), "corrupt"),
            (0, 1) => kind(client.send(CONVERT, &[], &bomb).reply(), "limit"),
            (0, 2) => {
                client.send(SLOW, &[], &slow()).write("\r\n");
                thread::sleep(Duration::from_millis(200));
                client = server.connect();
                "left".to_owned()
            }
            (0, 3) => {
                client.send(CONVERT, &[], &picture(connection, round).1);
                thread::sleep(Duration::from_secs(1));
                client = server.connect();
                "unread".to_owned()
            }
            (0, _) => {
                client.head(CONVERT, &[], 1 << 20).write(&broken).reply().problem(408, "limit", "`body-timeout`");
                client = server.connect();
                "stalled".to_owned()
            }
            _ => {
                let (picture, png) = picture(connection, round);
                let reply = client.send(CONVERT, &[], &png).reply();
                assert!(reply.status != 200 || pixels(&reply.body) == picture, "a client got the wrong picture");
                if reply.status == 200 { "ok".to_owned() } else { kind(reply, "ok") }
            }
        };
        *outcomes.entry(outcome).or_default() += 1;
    }
    outcomes
}

/// Kills any one of the service's descendants ten times a second, and says how many. Every other second
/// it stops a fork server, or the process that reaps one.
fn kill_at_random(server: &Server, end: Instant) -> u32 {
    let (random, mut kills) = (RandomState::new(), 0);
    while Instant::now() < end {
        thread::sleep(Duration::from_millis(100));
        let processes = server.generations().concat();
        if let Some(index) = (random.hash_one(kills) as usize).checked_rem(processes.len()) {
            signal(&processes[index..=index], Signal::SIGKILL);
            kills += 1;
        }
        if kills % 20 == 5 {
            let children = server.generations().into_iter().next().unwrap_or_default();
            signal(children.get(..1).unwrap_or_default(), Signal::SIGSTOP);
        }
    }
    kills
}

#[derive(Debug)]
struct Footprint {
    descriptors: usize,
    processes: usize,
    memory_kib: u64,
}

fn footprint(server: &Server) -> Footprint {
    // A few jobs make the pool notice what has died.
    eventually("jobs succeed", || {
        (0..4).all(|_| server.connect().send(CONVERT, &[], &picture(0, 0).1).reply().status == 200).then_some(())
    });
    thread::sleep(Duration::from_millis(500));
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")).unwrap();
    Footprint {
        descriptors: fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap().count(),
        processes: server.generations().concat().len(),
        memory_kib: memory.trim().parse().unwrap(),
    }
}

#[test]
fn under_load_and_kills_each_request_gets_its_own_answer_and_nothing_leaks() {
    let seconds = std::env::var("SOAK_SECONDS").map_or(5, |seconds| seconds.parse().unwrap());
    let server = &Server::start(&["--jobs", "2", "--body-timeout", "3s", "--header-timeout", "60s"]);
    let before = footprint(server);

    let (end, mut outcomes) = (Instant::now() + Duration::from_secs(seconds), Outcomes::new());
    let kills = thread::scope(|scope| {
        let clients: Vec<_> = (0..CONNECTIONS).map(|index| scope.spawn(move || converse(server, index, end))).collect();
        let kills = kill_at_random(server, end);
        for (outcome, count) in clients.into_iter().flat_map(|client| client.join().unwrap()) {
            *outcomes.entry(outcome).or_default() += count;
        }
        kills
    });
    println!("{kills} kills; {outcomes:?}\nbefore: {before:?}");
    assert!(
        kills > 0
            && ["ok", "corrupt", "limit", "stalled", "left", "unread"]
                .iter()
                .all(|outcome| outcomes.contains_key(*outcome))
    );
    let lost: u32 = ["interrupted", "sandbox"].iter().filter_map(|kind| outcomes.get(*kind)).sum();
    assert!(lost <= 3 * kills, "a kill may cost the jobs that were running, and no others");

    server.await_metric("glovebox_spooled_bytes 0");
    eventually("the footprint is back to where it was", || {
        // Memory goes back once the threads of the burst have been idle for two seconds.
        thread::sleep(Duration::from_millis(2500));
        let now = footprint(server);
        println!("after: {now:?}");
        let is_back = now.descriptors <= before.descriptors && now.processes <= before.processes;
        (is_back && now.memory_kib <= before.memory_kib + SLACK_KIB).then_some(())
    });
}
