//! Tokens, CORS, and what stays out of the log.

use crate::client::{FORM, form};
use crate::server::{Server, photo};
use crate::support::{Scratch, read_fixture};

#[test]
fn jobs_and_metrics_need_a_token_and_probes_do_not() {
    let scratch = Scratch::new();
    let file = scratch.write("tokens", "first-token\n\nsecond-token\n");
    let server = Server::start(&["--token-file", file.to_str().unwrap()]);
    for wrong in ["X: y", "Authorization: Bearer ", "Authorization: Bearer first", "Authorization: Basic  first-token"]
    {
        let reply = server.post("/v1/inspect", &[wrong], &photo()).problem(401, "usage", "token");
        assert_eq!(reply.header("www-authenticate"), Some("Bearer"));
    }
    for right in ["Authorization: Bearer first-token", "Authorization: bearer second-token"] {
        server.post("/v1/inspect", &[right], &photo()).ok("application/json");
    }
    server.get("/metrics").problem(401, "usage", "token");
    server.get("/healthz").ok("text/plain");
    server.get("/readyz").ok("text/plain");
    server.get("/").ok("text/html");
    assert!(server.get("/openapi.json").json()["paths"]["/v1/text"]["post"]["security"].is_array());
}

#[test]
fn a_public_address_needs_a_token_or_a_flag() {
    let scratch = Scratch::new();
    scratch.write("empty", "\n");
    let refusal = |flags: &[&str]| scratch.run(&[&["serve", "--listen", "0.0.0.0:0"], flags].concat()).exits(2).stderr;
    assert!(refusal(&[]).contains("--allow-anonymous"));
    assert!(refusal(&["--token", ""]).contains("empty"));
    assert!(refusal(&["--token-file", "empty"]).contains("no token"));
    // With either, it gets past that check to the next mistake, and so never opens the port.
    for flags in [&["--allow-anonymous"][..], &["--token", "t"]] {
        assert!(refusal(&[flags, &["--max-input", "lots"]].concat()).contains("max-input"));
    }
}

#[test]
fn cors_is_off_unless_an_origin_is_named() {
    let allowed = |server: &Server, method: &str, origin: &str| {
        let headers = [&format!("Origin: {origin}"), "Access-Control-Request-Method: POST"];
        let reply = server.connect().send(&format!("{method} /v1/inspect"), &headers, &[]).reply();
        reply.header("access-control-allow-origin").map(str::to_owned)
    };
    let (off, on) = (Server::start(&[]), Server::start(&["--cors-origin", "https://app.example", "--token", "t"]));
    for method in ["OPTIONS", "POST"] {
        assert_eq!(allowed(&off, method, "https://app.example"), None);
        assert_eq!(allowed(&on, method, "https://app.example").as_deref(), Some("https://app.example"));
        assert_eq!(allowed(&on, method, "https://other.example"), None);
    }
}

#[test]
fn the_log_has_request_ids_and_never_a_password_or_a_token() {
    let server = Server::start(&["--token", "s3cret-token", "--log-level", "trace"]);
    let (token, locked) = ("Authorization: Bearer s3cret-token", read_fixture("cases/pdf_password_given.pdf"));
    let headers = [token, "Glovebox-Password: test-user", "X-Request-Id: trace-17"];
    assert_eq!(server.post("/v1/text", &headers, &locked).ok("text/plain").header("x-request-id"), Some("trace-17"));
    let body = form(&[("name=\"file\"", &locked), ("name=\"password\"", b"test-user")]);
    server.post("/v1/text", &[token, FORM], &body).ok("text/plain");
    server.post("/v1/text?password=test-user", &[token], &locked).problem(400, "usage", "URL");
    server.post("/v1/text", &[token, "Glovebox-Password: s3cret"], &locked).problem(422, "password", "");
    let refused = server.post("/v1/text", &["Authorization: Bearer s3cret", "X-Request-Id: a\"b"], &locked);

    let id = refused.header("x-request-id").unwrap();
    assert_eq!(id.len(), 36);
    let status_of = |id: &str| server.log().iter().find(|line| line["request_id"] == id).unwrap()["status"].clone();
    assert_eq!((status_of("trace-17"), status_of(id)), (200.into(), 401.into()));
    assert!(
        server
            .log()
            .iter()
            .any(|line| line["spans"][1]["name"] == "glovebox.job" && line["spans"][1]["format"] == "pdf")
    );
    assert!(!server.log_text().contains("s3cret") && !server.log_text().contains("test-user"));
}

#[test]
fn with_no_token_a_web_page_cannot_use_the_service() {
    let status = |server: &Server, host: &str, headers: &str| {
        let request = format!("POST /v1/inspect HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: 0\r\n\r\n");
        server.connect().write(request).reply().status
    };
    // An empty upload that gets through is a 415.
    let plain = Server::start(&[]);
    for host in ["localhost:8080", "127.0.0.1:8080", "[::1]:8080", "app.localhost", "LOCALHOST."] {
        assert_eq!(status(&plain, host, &format!("Origin: http://{host}\r\n")), 415, "{host}");
    }
    for host in ["rebound.example", "localhost.example:8080", "127.0.0.1.example"] {
        assert_eq!(status(&plain, host, ""), 403, "{host}");
    }
    let foreign = "Origin: https://app.example\r\n";
    for headers in [foreign, "Origin: null\r\n", "Origin: http://localhost:3000\r\n", "Sec-Fetch-Site: cross-site\r\n"]
    {
        assert_eq!(status(&plain, "localhost", headers), 403, "{headers}");
    }

    let configured = Server::start(&["--allow-host", "proxy.example", "--cors-origin", "https://app.example"]);
    assert_eq!(status(&configured, "proxy.example:443", foreign), 415);
    assert_eq!(status(&configured, "rebound.example", ""), 403);
    assert_eq!(status(&configured, "localhost", "Origin: https://other.example\r\n"), 403);
    let guarded = Server::start(&["--token", "t"]);
    assert_eq!(status(&guarded, "any.example", &format!("{foreign}Authorization: Bearer t\r\n")), 415);
}

#[test]
fn the_log_spells_out_what_could_steer_a_terminal() {
    let server = Server::start(&[]);
    let path = "/a\u{9b}2J\u{202e}";
    assert_eq!(server.get(path).status, 404);
    crate::server::eventually("the request is logged", || server.log().into_iter().find(|line| line["path"] == path));
    assert!(server.log_text().is_ascii());
}
