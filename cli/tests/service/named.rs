//! The operator's presets and watermarks, and several files in one request.

use crate::client::{FORM, form};
use crate::server::{Server, photo, report};
use crate::support::samples::png;
use crate::support::{Scratch, assert_pixel, inspect, pixels};

#[test]
fn request_picks_a_preset_and_a_watermark_by_name_and_never_by_path() {
    let scratch = Scratch::new();
    let logo = scratch.write("logo.png", png(40, 30));
    let config = scratch.write("c.toml", "[presets.thumb]\nformat = 'png'\nwidth = 40\nwatermark-scale = 1");
    let server =
        Server::start_with(|c| c.arg("--config").arg(config).arg(format!("--watermark=logo={}", logo.display())));
    let reply = server.post("/v1/convert?preset=thumb&watermark=logo", &[], &photo()).ok("image/png");
    assert_eq!(pixels(&reply.body).dimensions(), (40, 30));
    assert_pixel(&pixels(&reply.body), [20, 15], [200, 40, 40, 255], 0);
    server.post(&format!("/v1/convert?watermark={}", logo.display()), &[], &photo()).problem(
        400,
        "usage",
        "there are logo",
    );
    server.post("/v1/convert?preset=big", &[], &photo()).problem(400, "usage", "there are thumb");
}

#[test]
fn watermark_or_preset_that_cannot_be_used_stops_the_start() {
    let scratch = Scratch::new();
    scratch.write("logo.png", "no picture");
    scratch.write("c.toml", "[presets.thumb]\nwatermark = 'logo'");
    for flags in [["--watermark", "logo=logo.png"], ["--config", "c.toml"]] {
        assert!(
            scratch
                .run(&[&["serve", "--listen", "0"], &flags[..]].concat())
                .exits(2)
                .stderr
                .contains("watermark `logo`")
        );
    }
}

#[test]
fn several_file_parts_become_one_pdf() {
    let server = Server::start(&[]);
    let files = |second: &[u8]| {
        form(&[("name=file; filename=claim.jpg", &photo()), ("name=paper", b"a4"), ("name=file", second)])
    };
    let reply = server.post("/v1/convert", &[FORM], &files(&report())).ok("application/pdf");
    assert_eq!((&inspect(&reply.body)["pages"], &inspect(&reply.body)["width"]), (&4.into(), &842.into()));
    assert!(reply.header("content-disposition").unwrap().contains("claim.pdf"));
    server.post("/v1/convert", &[FORM], &files(b"junk")).problem(415, "unsupported", "file 2: ");
    server.post("/v1/convert?format=png", &[FORM], &files(&report())).problem(400, "usage", "one PDF");
}
