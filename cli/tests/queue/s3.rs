//! Objects and permissions as S3 has them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::servers::{ACCESS_KEY, POWERLESS_KEY, Process, SECRET_KEY, Server, free_port};
use crate::site::Site;
use crate::support::samples::png;
use crate::support::signing::{KEYS, signed};
use crate::support::{pixels, tool};

/// Sends a signed request for `key`, and returns what curl prints.
fn curl(site: &Site, key: &str, flags: &[&OsStr]) -> Vec<u8> {
    let url = format!("{}/media/{key}", site.variables["AWS_ENDPOINT_URL"]);
    let common = format!(
        "--silent --show-error --fail --noproxy * --aws-sigv4 aws:amz:us-east-1:s3 --user {ACCESS_KEY}:{SECRET_KEY} \
         --header x-amz-content-sha256:UNSIGNED-PAYLOAD {url}"
    );
    tool("curl", common.split(' ').map(OsStr::new).chain(flags.iter().copied()))
}

/// Stores an object with a header that is not ASCII, and checks that the server sends it back so.
pub fn put_with_header(site: &Site, key: &str, content: &[u8], header: &[u8]) {
    let file = site.scratch.write("upload", content);
    curl(site, key, &["--upload-file".as_ref(), file.as_ref(), "--header".as_ref(), OsStr::from_bytes(header)]);
    let head = curl(site, key, &["--head".as_ref()]);
    assert!(!head.is_ascii(), "{}", String::from_utf8_lossy(&head));
}

#[test]
fn object_whose_headers_are_not_ascii_is_converted() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    let bucket = site.use_s3(&s3);
    bucket.put([("makes-the-bucket".to_owned(), Vec::new())]);
    let headers: [&[u8]; 4] = [
        "Content-Disposition: attachment; filename=\"Präsentation.jpg\"".as_bytes(),
        "x-amz-meta-author: 山田".as_bytes(),
        "Content-Type: image/png; name=\"ö.png\"".as_bytes(),
        b"x-amz-meta-title: Latin-1 \xe4",
    ];
    for (index, header) in headers.iter().enumerate() {
        put_with_header(&site, &format!("in/{index}.png"), &png(4, 4), header);
    }
    let _consumer = site.consume("--max-attempts 1");
    site.run("submit in/ -o listed/ --wait").ok();
    site.run("submit in/0.png in/1.png in/2.png in/3.png -o named/ --wait").ok();
    assert_eq!((bucket.contents("listed").len(), bucket.contents("named").len()), (4, 4));
}

#[test]
fn refusal_by_s3_names_the_permissions_and_says_that_the_key_may_be_missing() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    site.use_s3(&s3).put([("a.png".to_owned(), png(4, 4))]);
    site.variables.insert("AWS_ACCESS_KEY_ID", POWERLESS_KEY.to_owned());
    let _consumer = site.consume("--max-attempts 1");
    site.publish_job("refused", "absent.png", "b.png");
    let result = site.result("refused");
    assert_eq!(result["status"], "parked");
    let reading = result["error"]["message"].as_str().unwrap();
    assert!(reading.contains("without s3:ListBucket S3 answers 403 for a missing key"), "{reading}");
    let listing = site.run("submit a.png -o out/").exits(6).stderr;
    for permission in ["s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"] {
        assert!(reading.contains(permission) && listing.contains(permission), "{reading}\n{listing}");
    }
}

#[test]
fn service_gives_a_buckets_pictures_at_signed_urls() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    site.use_s3(&s3).put([("photos/a b.png".to_owned(), png(40, 20))]);
    let port = free_port();
    let mut command = site.command(&format!("serve --listen {port} {}", KEYS.join(" ")));
    let mut service = Process::start(&mut command, site.scratch.path("log"));
    service.until("it listens", |service| service.log().contains("listening"));
    let get = |source: &str| {
        let (url, body) =
            (format!("http://127.0.0.1:{port}{}", signed(&format!("/w:10/plain/{source}"))), site.scratch.path("body"));
        tool("curl", ["--silent", "--noproxy", "*", "-w", "%{http_code}", "-o", body.to_str().unwrap(), &url])
    };
    assert_eq!([get("s3://media/photos/b.png"), get("s3://other/photos/a%20b.png")], [b"404", b"400"]);
    assert_eq!([get("s3://media/photos/a%20b.png"), get("local:///photos/a%20b.png")], [b"200"; 2]);
    assert_eq!(pixels(&site.scratch.read("body")).dimensions(), (10, 5));
}
