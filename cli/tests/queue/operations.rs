//! `sanitize` and `text` on the queue, the operator's names, and several inputs in one job.

use serde_json::{Value, json};

use crate::site::Site;
use crate::support::samples::{pdf, png};
use crate::support::{assert_pixel, pixels, text};

fn site() -> Site {
    let site = Site::new();
    site.scratch.write("store/in/cv.pdf", pdf(2));
    site.scratch.write("store/in/cv.rtf", br"{\rtf1 Hello}");
    site
}

#[test]
fn submit_runs_text_and_sanitize() {
    let site = site();
    let _consumer = site.consume("--helpers libreoffice");
    let results = site.run("submit in/ -o text/ --operation text --wait --json").ok().json_lines();
    assert!(results.iter().all(|result| result["job"]["version"] == 2 && result["version"] == 1), "{results:?}");
    assert_eq!(site.scratch.read("store/text/cv.pdf.txt"), b"Page 1\n\x0cPage 2\n");
    assert_eq!(site.scratch.read("store/text/cv.rtf.txt"), b"Hello\n");
    assert!(site.run("submit in/ -o text/ --operation text").ok().stderr.contains("0 queued, 2 skipped"));

    let results = site.run("submit in/ -o safe/ --operation sanitize --wait --json").ok().json_lines();
    let letter = results.iter().find(|result| result["input"] == "in/cv.rtf").unwrap();
    assert_eq!(letter["helpers"], json!(["libreoffice"]));
    assert_eq!(text(&site.scratch.read("store/safe/cv.rtf.pdf"), &[]), "Hello\n");
    assert_eq!(text(&site.scratch.read("store/safe/cv.pdf"), &[]), "Page 1\n\x0cPage 2\n");
    assert!(
        site.run("submit in/ -o text/ --operation text --width 9").exits(2).stderr.contains("not an option of text")
    );
}

#[test]
fn published_job_names_its_operation() {
    let site = site();
    let _consumer = site.consume("");
    let run = |id: &str, operation: &str, output: &str| {
        let job = json!({ "version": 2, "id": id, "operation": operation, "input": "in/cv.rtf", "output": output });
        site.publish("glovebox.jobs", job.to_string());
        site.result(id)
    };
    assert_eq!(run("a", "text", "cv.json")["facts"]["format"], "rtf");
    let words: Value = serde_json::from_slice(&site.scratch.read("store/cv.json")).unwrap();
    assert_eq!(words["pages"][0]["words"][0]["text"], "Hello");
    assert_eq!(run("b", "sanitize", "cv.pdf")["error"]["seems"], "rtf");
    assert_eq!(run("c", "text", "in/cv.rtf")["error"]["kind"], "usage");
    assert_eq!(run("d", "inspect", "cv.txt")["error"]["kind"], "usage");
    assert_eq!(site.scratch.read("store/in/cv.rtf"), br"{\rtf1 Hello}");
}

#[test]
fn job_takes_a_preset_and_a_watermark_by_name() {
    let site = site();
    site.scratch.write("logo.png", png(101, 50));
    site.scratch.write("c.toml", "[presets.card]\nformat = 'png'\nwidth = 40\nwatermark = 'logo'\nwatermark-scale = 1");
    let _consumer = site.consume("--config c.toml --watermark logo=logo.png");
    site.run("submit in/ -o out/ --config c.toml --preset card --exclude *.rtf --wait").ok();
    let job =
        json!({ "version": 1, "id": "a", "input": "in/cv.pdf", "output": "a.png", "options": { "preset": "card" } });
    site.publish("glovebox.jobs", job.to_string());
    assert_eq!(site.result("a")["status"], "done");
    for name in ["store/out/cv.png", "store/a.png"] {
        assert_pixel(&pixels(&site.scratch.read(name)), [30, 10], [200, 40, 40, 255], 0);
    }
    assert!(
        site.run("submit in/cv.pdf -o out/ --watermark logo.png --wait").exits(2).stderr.contains("there are logo")
    );
}

#[test]
fn several_keys_become_one_pdf_or_none_does() {
    let site = site();
    site.scratch.write("store/a.pdf", pdf(1));
    let _consumer = site.consume("");
    let result = site.run("submit in/cv.pdf a.pdf -o all.pdf --wait --json").ok().json();
    assert_eq!((&result["job"]["version"], &result["job"]["append"]), (&json!(2), &json!(["a.pdf"])));
    assert_eq!(text(&site.scratch.read("store/all.pdf"), &[]), "Page 1\n\x0cPage 2\n\x0cPage 1\n");
    assert!(site.run("submit in/cv.pdf a.pdf -o all.pdf").ok().stderr.contains("0 queued, 1 skipped"));
    assert!(site.run("submit in/cv.pdf b.pdf -o other.pdf --wait").exits(6).stderr.contains("0 queued"));
    site.run("submit in/cv.pdf a.pdf -o a.pdf --wait").exits(2);
    assert_eq!(site.scratch.read("store/a.pdf"), pdf(1));
}
