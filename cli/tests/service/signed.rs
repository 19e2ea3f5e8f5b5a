//! Pictures from the store, at signed URLs. `scripts/check-service` tries imgproxy's own client.

use std::io::Read;

use image::imageops::crop_imm;
use nix::sys::signal::Signal;

use crate::client::Reply;
use crate::operating::reload;
use crate::server::{Server, eventually, photo, signal, slow};
use crate::support::samples::png;
use crate::support::signing::{KEYS, signed, signed_with};
use crate::support::{Scratch, convert, pixels};

const THUMB: &str = "/rs:fit:100:100/plain/local:///photos/a.jpg@webp";

/// A service whose store is the folder `store`, with a photo in it.
fn origin(flags: &[&str]) -> (Server, Scratch) {
    let scratch = Scratch::new();
    scratch.write("store/photos/a.jpg", photo());
    let store = format!("file://{}", scratch.path("store").display());
    (Server::start(&[&["--store", &store], flags].concat()), scratch)
}

fn get(server: &Server, path: &str, headers: &[&str]) -> Reply {
    server.connect().send(&format!("GET {}", signed(path)), headers, &[]).reply()
}

#[test]
fn route_is_off_without_a_key_and_takes_only_what_is_signed() {
    origin(&[]).0.get(&signed(THUMB)).problem(404, "usage", "no such route");
    let (server, _store) = origin(&KEYS);
    assert_eq!(pixels(&server.get(&signed(THUMB)).ok("image/webp").body).dimensions(), (100, 75));
    for path in [
        format!("/i/insecure{THUMB}"),
        format!("/i{THUMB}"),
        signed(THUMB).replace(":100:", ":101:"),
        signed(THUMB).replace("@webp", ""),
        signed_with(b"other", THUMB),
    ] {
        assert_eq!(server.get(&path).problem(403, "usage", "signature").header("cache-control"), Some("no-store"));
    }
    assert!(!server.log_text().contains("photos"));
}

#[test]
fn source_is_a_key_inside_the_store() {
    let (server, scratch) = origin(&KEYS);
    scratch.write("secret.png", png(4, 4));
    std::os::unix::fs::symlink("../secret.png", scratch.path("store/link.png")).unwrap();
    for source in ["plain/photos/a.jpg", "plain/local%3A%2F%2F%2Fphotos%2Fa.jpg", "bG9jYWw6Ly8v/cGhvdG9zL2EuanBn.jpg"] {
        get(&server, &format!("/{source}"), &[]).ok("image/jpeg");
    }
    let own = format!("http://{}/healthz", server.address);
    for source in ["local:///../secret.png", "local:///%2e%2e/secret.png", "link.png", "s3://other/a.jpg", &own] {
        get(&server, &format!("/plain/{source}"), &[]).problem(400, "usage", "store");
    }
    for source in ["photos/b.jpg", "photos"] {
        get(&server, &format!("/plain/{source}"), &[]).problem(404, "usage", "no such picture");
    }
}

#[test]
fn other_options_and_bad_arguments_are_named() {
    let (server, _store) = origin(&KEYS);
    for option in ["rot:90", "padding:5", "w:wide", "rs:crush:5:5", "g:obj:face", "q:101", "dpr:0", "bl:NaN", "w:1:2"] {
        get(&server, &format!("/{option}/plain/photos/a.jpg"), &[]).problem(400, "usage", option);
    }
    get(&server, "/wm:1/plain/photos/a.jpg", &[]).problem(400, "usage", "no watermark");
    get(&server, "/exp:1000/plain/photos/a.jpg", &[]).problem(404, "usage", "expired");
}

#[test]
fn crop_and_gravity_keep_the_part_that_imgproxy_keeps() {
    let (server, scratch) = origin(&KEYS);
    let whole = convert(&photo(), "png", &[]);
    scratch.write("store/a.png", &whole.bytes);
    for (options, [x, y, width, height]) in [
        ("c:100:50", [110, 95, 100, 50]),
        ("c:0.25:0:ea:10:0", [230, 0, 80, 240]),
        ("g:nowe:5:7/c:100:50", [5, 7, 100, 50]),
        ("c:100:50:fp:0.25:1", [30, 190, 100, 50]),
        ("rs:fill:100:999/g:we:20:0", [20, 0, 100, 240]),
        ("rs:fill:999:100/g:so", [0, 140, 320, 100]),
        ("rs:fill:50:999/g:ea:10:0/dpr:2", [200, 0, 100, 240]),
    ] {
        let got = pixels(&get(&server, &format!("/{options}/plain/a.png"), &[]).ok("image/png").body);
        assert!(got == crop_imm(&whole.pixels(), x, y, width, height).to_image(), "{options}");
    }
}

#[test]
fn answer_can_be_cached_and_checked_without_a_job() {
    let (server, scratch) = origin(&KEYS);
    let first = get(&server, THUMB, &[]).ok("image/webp");
    assert_eq!((first.header("cache-control"), first.header("vary")), (Some("public, max-age=31536000"), None));
    let known = format!("If-None-Match: \"other\", W/{}", first.header("etag").unwrap());
    let again = get(&server, THUMB, &[&known]);
    assert_eq!(
        (again.status, again.header("etag"), again.header("cache-control")),
        (304, first.header("etag"), first.header("cache-control"))
    );
    server.await_metric(r#"glovebox_jobs_total{operation="convert",format="jpeg",output="webp",outcome="ok"} 1"#);

    let mut head = String::new();
    server
        .connect()
        .send(&format!("HEAD {}", signed(THUMB)), &["Connection: close"], &[])
        .0
        .read_to_string(&mut head)
        .unwrap();
    assert!(
        head.contains(&format!("content-length: {}\r\n", first.body.len())) && head.ends_with("\r\n\r\n"),
        "{head}"
    );

    get(&server, &THUMB.replace("100", "90"), &[&known]).ok("image/webp");
    scratch.write("store/photos/a.jpg", png(9, 9));
    get(&server, THUMB, &[&known]).ok("image/webp");
    let soon = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 1000;
    let brief = get(&server, &format!("/exp:{soon}{THUMB}"), &[]);
    let seconds: u64 = brief.header("cache-control").unwrap().rsplit('=').next().unwrap().parse().unwrap();
    assert!((1..=1000).contains(&seconds), "{seconds}");
}

#[test]
fn url_without_a_format_varies_by_accept() {
    let (server, _store) = origin(&KEYS);
    let [old, new] = [("*/*", "image/jpeg"), ("image/webp,*/*;q=0.8", "image/webp")]
        .map(|(accept, format)| get(&server, "/w:50/plain/photos/a.jpg", &[&format!("Accept: {accept}")]).ok(format));
    assert!(old.header("vary") == Some("Accept") && old.header("etag") != new.header("etag"));
}

#[test]
fn identical_requests_share_one_job_which_outlives_the_first_client() {
    let (server, _store) = origin(&[&KEYS[..], &["--jobs", "2"]].concat());
    let workers = server.freeze_workers();
    let ask = |path: &str| {
        let mut client = server.connect();
        client.send(&format!("GET {}", signed(path)), &[], &[]);
        client
    };
    let first = ask(THUMB);
    server.await_metric("glovebox_jobs_running 1");
    let others: Vec<_> = (0..8).map(|_| ask(THUMB)).collect();
    let mut different = ask(&THUMB.replace("@webp", "@png"));
    server.await_metric("glovebox_jobs_running 2");
    drop(first);
    eventually("it has left", || server.log().into_iter().find(|line| line["status"] == 499));
    signal(&workers, Signal::SIGCONT);
    others.into_iter().for_each(|mut client| drop(client.reply().ok("image/webp")));
    different.reply().ok("image/png");
    server.await_metric(r#"glovebox_jobs_total{operation="convert",format="jpeg",output="webp",outcome="ok"} 1"#);
}

#[test]
fn job_ends_when_its_last_client_leaves() {
    let (server, scratch) = origin(&[&KEYS[..], &["--timeout", "1h"]].concat());
    scratch.write("store/slow.pdf", slow());
    let mut client = server.connect();
    client.send(&format!("GET {}", signed("/pg:10/plain/slow.pdf@png")), &[], &[]);
    server.await_metric("glovebox_jobs_running 1");
    drop(client);
    server.await_metric("glovebox_jobs_running 0");
}

#[test]
fn keys_are_renewed_by_sighup_and_open_no_other_route() {
    let keys = Scratch::new();
    let file = keys.write("keys", "6b6579 73616c74\n");
    let (server, _store) = origin(&["--url-key-file", file.to_str().unwrap(), "--token", "t"]);
    let statuses = || [&b"key"[..], b"new"].map(|key| server.get(&signed_with(key, THUMB)).status);
    assert_eq!(statuses(), [200, 403]);
    keys.write("keys", "6b6579 73616c74\n6e6577 73616c74\n");
    assert!(reload(&server) && statuses() == [200, 200]);
    keys.write("keys", "6e6577 73616c74\n");
    assert!(reload(&server) && statuses() == [403, 200]);
    keys.write("keys", "6e657 73616c74\n");
    assert!(!reload(&server) && statuses() == [403, 200] && !server.log_text().contains("6e657"));
    server.post("/v1/inspect", &[], &photo()).problem(401, "usage", "token");
}

#[test]
fn origin_on_an_open_address_needs_no_token_and_then_takes_no_uploads() {
    let (mut server, _store) = origin(&[&KEYS[..], &["--listen", "0.0.0.0:0"]].concat());
    server.address.set_ip([127, 0, 0, 1].into());
    get(&server, THUMB, &[]).ok("image/webp");
    server.post("/v1/inspect", &[], &photo()).problem(401, "usage", "token");
}
