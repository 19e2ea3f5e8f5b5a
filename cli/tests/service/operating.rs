//! SIGHUP, the address for metrics, and the log of a success.

use nix::sys::signal::Signal;

use crate::client::Client;
use crate::server::{Server, eventually, photo, signal};
use crate::support::Scratch;

/// Sends SIGHUP, and says whether the service took the new secrets.
pub fn reload(server: &Server) -> bool {
    let outcomes = || -> Vec<bool> {
        let messages = server.log().into_iter().filter_map(|line| line["message"].as_str().map(str::to_owned));
        messages.filter(|message| message.contains("reloaded")).map(|message| message == "reloaded").collect()
    };
    let before = outcomes().len();
    signal(&[server.pid()], Signal::SIGHUP);
    eventually("the service has read its secrets", || outcomes().get(before).copied())
}

#[test]
fn sighup_renews_the_tokens_unless_that_would_leave_none() {
    let scratch = Scratch::new();
    let tokens = scratch.write("tokens", "old");
    let config = scratch.write("c.toml", format!("token-file = {tokens:?}"));
    let server = Server::start_with(|command| command.arg("--config").arg(&config));
    let accepted = || {
        let is_accepted = |token: &&str| {
            server.post("/v1/inspect", &[&format!("Authorization: Bearer {token}")], &photo()).status == 200
        };
        ["old", "new", "inline"].into_iter().filter(is_accepted).collect::<Vec<_>>()
    };
    scratch.write("tokens", "new");
    assert_eq!(accepted(), ["old"]);
    assert!(reload(&server));
    assert_eq!(accepted(), ["new"]);
    for (file, content) in [("tokens", ""), ("c.toml", "token = s3cret"), ("c.toml", "")] {
        scratch.write(file, content);
        assert!(!reload(&server), "{file}: {content}");
        assert_eq!(accepted(), ["new"]);
    }
    scratch.write("c.toml", "token = 'inline'");
    assert!(reload(&server));
    assert_eq!(accepted(), ["inline"]);
    assert!(!server.log_text().contains("s3cret"));
}

#[test]
fn metrics_can_have_an_address_of_their_own() {
    let server = Server::start(&["--metrics-listen", "127.0.0.1:0", "--token", "t"]);
    let address = server.log().iter().find_map(|line| line["metrics_address"].as_str()?.parse().ok()).unwrap();
    let ask = |line: &str| Client::connect(address).send(line, &[], &[]).reply();
    assert!(ask("GET /metrics").text().contains("glovebox_jobs_running 0"));
    assert_eq!((ask("POST /v1/inspect").status, server.get("/metrics").status), (404, 404));
}

#[test]
fn success_is_logged_with_formats_bytes_and_the_tokens_number() {
    let server = Server::start(&["--token", "first-secret,second-secret"]);
    let reply =
        server.post("/v1/convert?format=webp", &["Authorization: Bearer second-secret"], &photo()).ok("image/webp");
    let line = eventually("it is logged", || server.log().into_iter().find(|line| line["status"] == 200));
    assert_eq!([&line["input_format"], &line["output_format"]], ["jpeg", "webp"]);
    assert_eq!([&line["input_bytes"], &line["output_bytes"], &line["token"]], [photo().len(), reply.body.len(), 2]);
    assert!(!server.log_text().contains("secret"));
}
