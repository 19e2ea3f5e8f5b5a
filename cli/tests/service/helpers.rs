//! Helpers in the service.

use std::fs;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::server::{Server, eventually, signal};

const LETTER: &[u8] = br"{\rtf1 Hello}";

/// The processes in which LibreOffice runs.
fn offices(server: &Server) -> Vec<Pid> {
    let is_office =
        |pid: &Pid| fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.ends_with(b"libreoffice\0warm\0"));
    server.generations().concat().into_iter().filter(is_office).collect()
}

#[test]
fn request_cannot_turn_a_helper_on() {
    let server = Server::start(&[]);
    assert_eq!(server.post("/v1/text", &[], LETTER).ok("text/plain").text(), "Hello\n");
    let refused = server.post("/v1/convert", &[], LETTER).problem(415, "unsupported", "have the operator turn it on");
    assert_eq!(refused.json()["seems"], "rtf");
    server.post("/v1/convert?helpers=libreoffice", &[], LETTER).problem(400, "usage", "helpers");
    server.post("/v1/text?ocr=eng", &[], LETTER).problem(400, "usage", "tesseract");
}

#[test]
fn each_document_takes_a_waiting_libreoffice_and_ends_it() {
    let server = Server::start(&["--helpers", "libreoffice", "--jobs", "2"]);
    let waiting = offices(&server);
    assert_eq!(waiting.len(), 2);
    let page = server.post("/v1/convert?format=png", &[], LETTER).ok("image/png");
    assert_eq!(page.header("glovebox-helpers"), Some("libreoffice"));
    let renewed = eventually("one has been replaced", || {
        let now = offices(&server);
        (now.len() == 2 && now.iter().filter(|pid| waiting.contains(pid)).count() == 1).then_some(now)
    });

    signal(&renewed, Signal::SIGKILL);
    server.post("/v1/sanitize", &[], LETTER).ok("application/pdf");
    let last = offices(&server);
    drop(server);
    eventually("none outlives the service", || {
        last.iter().all(|pid| fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty()).then_some(())
    });
}
