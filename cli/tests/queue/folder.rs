//! A store in a folder, with all that a file system can hold.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::process::Command;

use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use object_store::ObjectStoreExt;
use object_store::local::LocalFileSystem;
use serde_json::json;

use crate::servers::Process;
use crate::site::Site;
use crate::support::samples::png;
use crate::support::{GLOVEBOX, tool};

#[test]
fn each_odd_entry_is_converted_or_reported_and_stops_no_other() {
    let site = Site::new();
    let path = |name: &str| site.scratch.path("store/in").join(name);
    for name in [&b"a#1"[..], b"b.png#22", b"c#3/d%41 ?.png", b"latin-\xe4.png", b"dir-\xff/e.png", b"new\nline.png"] {
        site.scratch.write(path("").join(OsStr::from_bytes(name)), png(4, 4));
    }
    site.scratch.write("outside/private.png", png(4, 4));
    mkfifo(&path("fifo.png"), Mode::S_IRWXU).unwrap();
    let _socket = UnixListener::bind(path("socket")).unwrap();
    for (link, target) in [
        ("link.png", "a#1"),
        ("self", "self"),
        (".hidden", ".hidden"),
        ("up", "."),
        ("dangling", "absent"),
        ("door", "../../outside"),
    ] {
        symlink(target, path(link)).unwrap();
    }
    fs::create_dir(site.scratch.path("store/out")).unwrap();
    symlink(".", site.scratch.path("store/out/loop")).unwrap();

    let _consumer = site.consume("");
    let lines = site.run("submit in -o out/ --format png --wait --json").exits(6).json_lines();
    let expected = [
        ("in/a#1", "out/a#1.png"),
        ("in/b.png#22", "out/b.png#22.png"),
        ("in/c#3/d%41 ?.png", "out/c#3/d%41 ?.png"),
        ("in/link.png", "out/link.png"),
        ("in/latin-\u{fffd}.png", "not UTF-8"),
        ("in/dir-\u{fffd}", "not UTF-8"),
        ("in/new\nline.png", "control character"),
        ("in/fifo.png", "not a regular file"),
        ("in/socket", "not a regular file"),
        ("in/self", "symbolic links"),
        ("in/up", "a link to a folder that holds it"),
        ("in/dangling", "No such file"),
        ("in/door", "a link leads out"),
    ];
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    for (input, outcome) in expected {
        let line = lines.iter().find(|line| line["input"] == input).expect(input);
        if outcome.starts_with("out/") {
            assert_eq!(line["outputs"][0]["bytes"], site.scratch.read(format!("store/{outcome}")).len());
        } else {
            assert!(line["error"]["message"].as_str().unwrap().contains(outcome), "{line}");
        }
    }
    let named = site.run("submit in/fifo.png in/self in/a#1 -o named/ --wait").exits(6);
    assert!(named.stderr.contains("1 done, 2 failed (2 io)"), "{named:?}");
}

#[test]
fn job_that_names_a_fifo_or_a_loop_fails_once_and_the_consumer_goes_on() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    mkfifo(&site.scratch.path("store/fifo"), Mode::S_IRWXU).unwrap();
    symlink("loop", site.scratch.path("store/loop")).unwrap();
    let _consumer = site.consume("--jobs 1");
    for (id, input) in [("fifo", "fifo"), ("loop", "loop"), ("below", "a.png/b")] {
        site.publish_job(id, input, "out.png");
        let result = site.result(id);
        assert!(result["status"] == "failed" && result["attempts"] == 1, "{result}");
    }
    site.publish_job("good", "a.png", "out.png");
    assert_eq!(site.result("good")["status"], "done");
}

/// Version 0.1.0 took a file's revision from `object_store`.
#[test]
fn id_of_a_job_in_a_folder_does_not_change_between_releases() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    let files = LocalFileSystem::new_with_prefix(site.scratch.path("store")).unwrap();
    let object = tokio::runtime::Runtime::new().unwrap().block_on(files.head(&"a.png".into())).unwrap();
    let request = site.scratch.write("request", json!(["a.png", object.e_tag, "out/a.png", []]).to_string());
    let digest = String::from_utf8(tool("sha256sum", [request])).unwrap();
    assert_eq!(site.run("submit a.png -o out/ --json").ok().json()["id"], digest[..32]);
}

#[test]
fn output_and_its_folders_are_synced_before_the_result_is_published() {
    let site = Site::new();
    site.scratch.write("store/a.png", png(4, 4));
    let mut command = Command::new("strace");
    // With -D the consumer stays our own child, and strace ends when it does.
    command.args(["-D", "-f", "-y", "-s", "200", "-e", "trace=fsync,/^rename,write,writev,sendto", "-o", "trace"]);
    command.args([GLOVEBOX, "consume"]).current_dir(site.scratch.path(""));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(&site.variables);
    let mut consumer = Process::start(&mut command, site.scratch.path("consumer.log"));
    consumer.until("the consumer is ready", |process| process.log().contains("consuming"));
    site.publish_job("synced", "a.png", "new/deep/b.png");
    site.until_empty();
    consumer.signal(Signal::SIGTERM);
    assert!(consumer.wait().success());

    let trace = String::from_utf8(site.scratch.read("trace")).unwrap();
    let mut lines = trace.lines();
    for (call, argument) in [
        ("fsync(", "/store/new/deep/.glovebox-"),
        ("rename", "/store/new/deep/b.png\""),
        ("fsync(", "/store/new/deep>"),
        ("fsync(", "/store/new>"),
        ("fsync(", "/store>"),
        ("PUB ", "PUB glovebox.results.synced"),
        ("PUB $JS.ACK.", "+ACK"),
    ] {
        assert!(lines.any(|line| line.contains(call) && line.contains(argument)), "no {call}{argument} next:\n{trace}");
    }
    let mode = |name| fs::metadata(site.scratch.path(name)).unwrap().permissions();
    assert_eq!(mode("store/new/deep/b.png"), mode("store/a.png"));
}
