//! What each route takes and gives.

use serde_json::{Value, json};

use crate::client::{FORM, form};
use crate::server::{Server, photo, report};
use crate::support::{Scratch, pixels, read_fixture, tool};

#[test]
fn raw_chunked_and_multipart_uploads_give_the_same_file() {
    let (server, photo) = (Server::start(&[]), photo());
    let raw = server.post("/v1/convert?format=png&width=80", &[], &photo).ok("image/png");
    assert_eq!(pixels(&raw.body).dimensions(), (80, 60));
    assert_eq!((raw.header("glovebox-width"), raw.header("glovebox-height")), (Some("80"), Some("60")));
    assert!(raw.header("glovebox-layers").unwrap().contains("seccomp"));

    let mut client = server.connect();
    client.write(
        "POST /v1/convert?format=png&width=80 HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n",
    );
    for chunk in photo.chunks(700).chain([&[][..]]) {
        client.write(format!("{:x}\r\n", chunk.len())).write(chunk).write("\r\n");
    }
    assert!(client.reply().ok("image/png").body == raw.body);

    let body = form(&[("name=\"upload\"; filename=\"a.jpg\"", &photo), ("name=\"width\"", b"80")]);
    assert!(server.post("/v1/convert?format=png", &[FORM], &body).ok("image/png").body == raw.body);
}

#[test]
fn large_uploads_and_outputs_pass_with_or_without_a_temporary_folder() {
    let padded = [photo(), vec![0; 6 << 20]].concat();
    for folder in [std::env::temp_dir(), "/no/such/folder".into()] {
        let server = Server::start_with(|command| command.env("TMPDIR", folder));
        let path = "/v1/convert?format=png&width=2400&enlarge";
        let single = server.post(path, &[], &padded).ok("image/png").body;
        assert!(single.len() > 512 << 10 && pixels(&single).dimensions() == (2400, 1800));
        let zip = server.post(&format!("{path}&package=zip"), &[], &padded).ok("application/zip");
        assert!(unzip(&zip.body).read("output.png") == single);
    }
}

fn unzip(zip: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    tool("unzip", [scratch.write("zip", zip), "-d".into(), scratch.path("")]);
    scratch
}

#[test]
fn several_outputs_come_as_a_zip_with_a_manifest() {
    let path = "/v1/convert?format=png&pages=1,3&variant=s:width=20&variant=l:width=40,format=jpeg&placeholders=true";
    let files = unzip(&Server::start(&[]).post(path, &[], &report()).ok("application/zip").body);
    let manifest: Value = serde_json::from_slice(&files.read("manifest.json")).unwrap();
    let outputs = manifest["outputs"].as_array().unwrap();
    let names: Vec<_> = outputs.iter().map(|output| output["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["output-s-1.png", "output-s-3.png", "output-l-1.jpg", "output-l-3.jpg"]);
    for (name, output) in names.iter().zip(outputs) {
        let file = files.read(name);
        assert_eq!(json!([file.len(), pixels(&file).width()]), json!([output["bytes"], output["width"]]));
    }
    assert!(manifest["facts"]["pages"] == 3 && manifest["placeholders"]["blurhash"].is_string());
}

#[test]
fn several_outputs_come_as_multipart_on_request() {
    let server = Server::start(&[]);
    let page_two = server.post("/v1/convert?format=png&pages=2", &[], &report()).ok("image/png").body;
    for (query, accept, media_type) in
        [("&package=multipart", "*/*", "multipart/form-data"), ("", "multipart/mixed", "multipart/mixed")]
    {
        let path = format!("/v1/convert?format=png&pages=all{query}");
        let reply = server.post(&path, &[&format!("Accept: {accept}")], &report()).ok(media_type);
        let boundary = reply.header("content-type").unwrap().split_once("boundary=").unwrap().1;
        let text = reply.text();
        let parts: Vec<_> = text.split(&format!("--{boundary}")).collect();
        assert!(parts.len() == 6 && parts[1].contains("manifest.json") && parts[5] == "--\r\n");
        assert!(parts[3].contains("output-2.png") && parts[3].contains(&*String::from_utf8_lossy(&page_two)));
    }
}

#[test]
fn format_auto_follows_accept_and_keeps_alpha_and_animation() {
    let server = Server::start(&[]);
    let [alpha, animation] =
        ["png_alpha_to_jpeg.png", "gif_disposal.gif"].map(|name| read_fixture(&format!("cases/{name}")));
    let cases = [
        ("image/avif,image/webp,image/*,*/*;q=0.8", &photo(), "image/webp"),
        ("image/webp;q=0.5, image/png", &photo(), "image/png"),
        ("image/webp;q=0, */*", &photo(), "image/jpeg"),
        ("text/html", &photo(), "image/jpeg"),
        ("*/*", &alpha, "image/png"),
        ("image/*", &animation, "image/gif"),
    ];
    for (accept, upload, media_type) in cases {
        let reply = server.post("/v1/convert?format=auto", &[&format!("Accept: {accept}")], upload).ok(media_type);
        assert_eq!(reply.header("vary"), Some("accept"));
    }
}

#[test]
fn format_auto_picks_one_that_holds_the_picture_and_decodes_once() {
    let server = Server::start(&[]);
    let long = read_fixture("reports/png_long_screenshot.png");
    let browser = ["Accept: image/webp,*/*;q=0.8"];
    let reply = server.post("/v1/convert", &browser, &long).ok("image/");
    assert_eq!(reply.header("glovebox-height"), Some("20000"));
    server.post("/v1/convert?width=30", &browser, &long).ok("image/webp");

    // The one decoder that a request takes is the one that is counted.
    let server = Server::start(&["--log-level", "debug"]);
    server.post("/v1/convert", &[], &photo()).ok("image/jpeg");
    server.post("/v1/convert", &[], b"no picture").problem(415, "unsupported", "");
    assert_eq!(server.log().iter().filter(|line| line["message"] == "done").count(), 1);
    server.await_metric(r#"glovebox_jobs_total{operation="convert",format="jpeg",output="jpeg",outcome="ok"} 1"#);
    server.await_metric(
        r#"glovebox_jobs_total{operation="convert",format="unknown",output="auto",outcome="unsupported"} 1"#,
    );
}

#[test]
fn the_weights_in_accept_decide_on_json_and_packages() {
    let server = Server::start(&[]);
    let cases = [
        ("text", "text/plain, application/json;q=0.1", "text/plain"),
        ("text", "text/plain;q=0.5, Application/JSON", "application/json"),
        ("text", "application/json, text/plain, */*", "application/json"),
        ("text", "*/*", "text/plain"),
        ("convert?format=png", "image/*, application/zip;q=0.1", "image/png"),
        ("convert?format=png", "image/png;q=0.1, application/zip", "application/zip"),
        ("convert?format=png&pages=all", "multipart/mixed;q=0.2, application/zip", "application/zip"),
        ("convert?format=png&pages=all", "multipart/mixed, application/zip;q=0.2", "multipart/mixed"),
    ];
    for (route, accept, media_type) in cases {
        server.post(&format!("/v1/{route}"), &[&format!("Accept: {accept}")], &report()).ok(media_type);
    }
}

#[test]
fn a_message_names_an_option_as_the_query_does() {
    let server = Server::start(&["--max-pixels", "9999"]);
    let reply =
        server.post("/v1/convert", &[], &photo()).problem(422, "limit", "the operator sets it with `max-pixels`");
    assert!(!reply.text().contains("--"), "{}", reply.text());
    let reply = server.post("/v1/convert?format=png&no_text", &[], &crate::support::samples::png(4, 4)).ok("image/png");
    assert!(reply.header("glovebox-warnings").unwrap().contains("`no-text` had no effect"));
}

#[test]
fn inspect_text_and_sanitize_answer() {
    let server = Server::start(&[]);
    let facts = server.post("/v1/inspect", &[], &photo()).ok("application/json").json();
    assert_eq!(json!([facts["format"], facts["width"], facts["height"]]), json!(["jpeg", 320, 240]));
    assert_eq!(server.post("/v1/text?pages=2-", &[], &report()).ok("text/plain").text(), "Page 2\n\x0cPage 3\n");
    let words = server.post("/v1/text?json", &[], &report()).ok("application/json").json();
    assert_eq!(words["pages"][2]["words"][1]["text"], "3");
    let safe = server.post("/v1/sanitize", &[], &report()).ok("application/pdf");
    assert_eq!(server.post("/v1/inspect", &[], &safe.body).json()["pages"], 3);
}

#[test]
fn a_bad_option_is_a_400_that_names_it() {
    let server = Server::start(&[]);
    let cases = [
        ("convert?widht=5", "`widht`"),
        ("convert?quality=101", "`quality`"),
        ("convert?width=1&width=2", "`width`"),
        ("convert?package=tar", "`package`"),
        ("convert?url=photo.jpg", "`url`"),
        ("convert?password=x", "`password`"),
        ("inspect?width=5", "`width`"),
        ("text?json=maybe", "`json`"),
    ];
    for (path, name) in cases {
        server.post(&format!("/v1/{path}"), &[], &photo()).problem(400, "usage", name);
    }
}

#[test]
fn each_fault_has_its_status_and_kind() {
    let server = Server::start(&[]);
    let convert = |name: &str| server.post("/v1/convert?format=png", &[], &read_fixture(&format!("cases/{name}")));
    convert("html_named_jpg.jpg").problem(415, "unsupported", "");
    convert("jpeg_cut_in_half.jpg").problem(422, "corrupt", "");
    convert("pdf_password_missing.pdf").problem(422, "password", "");
    convert("png_320_megapixels.png").problem(422, "limit", "the operator sets it with `max-pixels`");
    server.post("/v1/convert?accept=png", &[], &photo()).problem(415, "unsupported", "");
    server.get("/v1/convert").problem(405, "usage", "method");
    server.get("/v2").problem(404, "usage", "route");

    let (file, photo) = ("name=\"file\"", photo());
    let whole = form(&[(file, &photo)]);
    server.post("/v1/inspect", &[FORM], &whole[..whole.len() / 2]).problem(400, "usage", "malformed");
    server.post("/v1/inspect", &[FORM], &form(&[])).problem(400, "usage", "`file`");
    server.post("/v1/inspect", &[FORM], &form(&[(file, &photo), (file, &photo)])).problem(
        400,
        "usage",
        "several files",
    );
    server.post("/v1/inspect", &["Content-Type: multipart/form-data"], &whole).problem(400, "usage", "boundary");
}

#[test]
fn a_file_name_stays_text_in_headers_and_archives() {
    let server = Server::start(&[]);
    let body = form(&[("name=\"file\"; filename=\"../../<b>é; x=$(y)\u{202e}.jpg\"", &photo())]);
    let reply = server.post("/v1/convert?format=png", &[FORM], &body).ok("image/png");
    let expected = "inline; filename=\"_b___ x___y__.png\"; filename*=UTF-8''_b_%C3%A9_%20x___y__.png";
    assert_eq!(reply.header("content-disposition"), Some(expected));
    let zip = server.post("/v1/convert?format=png&package=zip", &[FORM], &body).ok("application/zip");
    let files = unzip(&zip.body).files();
    assert!(files.len() == 3 && files[0].starts_with("_b_") && files[0].ends_with("_ x___y__.png"), "{files:?}");
}

#[test]
fn warnings_come_in_a_header_and_metrics_count_outcomes() {
    let server = Server::start(&[]);
    let repaired = server.post("/v1/convert?format=png", &[], &read_fixture("cases/jpeg_no_eoi.jpg")).ok("image/png");
    let warnings: Value = serde_json::from_str(repaired.header("glovebox-warnings").unwrap()).unwrap();
    assert_eq!(warnings[0]["kind"], "repaired");
    server.post("/v1/inspect", &[], b"junk").problem(415, "unsupported", "");

    server.await_metric(r#"glovebox_jobs_total{operation="convert",format="jpeg",output="png",outcome="ok"} 1"#);
    server.await_metric(
        r#"glovebox_jobs_total{operation="inspect",format="unknown",output="none",outcome="unsupported"} 1"#,
    );
    server.await_metric(r#"glovebox_job_duration_seconds_count{operation="convert"} 1"#);
    server.await_metric(r#"glovebox_layer{layer="seccomp"} 1"#);
    server.await_metric("glovebox_violations_total 0");
}
