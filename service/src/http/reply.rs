//! Turns a job's answer into a response.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, VARY};
use axum::http::response::Builder;
use axum::response::Response;
use glovebox::{Answer, Converted, Error, Glovebox, Result, Text};

use super::body::Parts;
use super::package::{Manifest, Package};
use super::{blocking, headers, negotiate::Accept};

const JSON: &str = "application/json";

/// How the client wants its answer.
pub(super) struct Form {
    pub stem: String,
    pub package: Option<Package>,
    pub json: bool,
    /// Whether a text's JSON has each word.
    pub words: bool,
    pub accept: Accept,
}

/// The headers that tell of a job.
pub(super) fn head(answer: &Answer, took: Duration) -> Builder {
    let warnings = answer.warnings();
    let usage = answer.usage();
    let ms = |time: Duration| time.as_secs_f64() * 1000.0;
    let mut head = Response::builder()
        .header(headers::TIMING, format!("job;dur={:.1}, cpu;dur={:.1}", ms(took), ms(usage.cpu_time)))
        .header(headers::LAYERS, usage.layers.to_string());
    if !warnings.is_empty() {
        head = head.header(headers::WARNINGS, headers::warnings(warnings));
    }
    if let helpers @ [_, ..] = answer.helpers() {
        head = head.header(headers::HELPERS, helpers.iter().map(|helper| helper.name()).collect::<Vec<_>>().join(", "));
    }
    head
}

pub(super) async fn reply(glovebox: &Glovebox, answer: Answer, form: Form, took: Duration) -> Result<Response> {
    let head = head(&answer, took).header(VARY, "accept");
    match answer {
        Answer::Files(converted) => files(head, converted, form).await,
        Answer::Text(text) => {
            let as_json = form.json || form.accept.instead_of("text/plain", &[(JSON, ())]).is_some();
            words(glovebox, head, if form.words { text } else { text.without_words() }, as_json).await
        }
        Answer::Facts(facts) => {
            let json = serde_json::to_vec(&facts).map_err(unwritten)?;
            head.header(CONTENT_TYPE, JSON).header(CONTENT_LENGTH, json.len()).body(json.into()).map_err(unwritten)
        }
    }
}

fn unwritten(why: impl std::fmt::Display) -> Error {
    Error::io("write the response", why)
}

async fn files(mut head: Builder, converted: Converted, form: Form) -> Result<Response> {
    if let Some(found) = &converted.placeholders {
        head = head.header(headers::BLURHASH, &found.blurhash).header(headers::THUMBHASH, &found.thumbhash);
        head = head.header(headers::DOMINANT, &found.dominant);
    }
    let types = [
        ("multipart/mixed", Package::Mixed),
        ("multipart/form-data", Package::Form),
        ("application/zip", Package::Zip),
    ];
    let is_single = converted.outputs.len() == 1;
    let usual = if is_single { converted.output().format.media_type() } else { "application/zip" };
    let package = form.package.or(form.accept.instead_of(usual, &types));
    match package.or((!is_single).then_some(Package::Zip)) {
        Some(package) => several(head, converted, package, form.stem).await,
        None => single(head, &converted, &form.stem),
    }
}

pub(super) fn single(head: Builder, converted: &Converted, stem: &str) -> Result<Response> {
    let output = converted.output();
    let head = head
        .header(CONTENT_TYPE, output.format.media_type())
        .header(CONTENT_DISPOSITION, headers::disposition("inline", &converted.file_name(output, stem)))
        .header(headers::WIDTH, output.width)
        .header(headers::HEIGHT, output.height);
    let parts = Parts::default();
    parts.push(output.content());
    respond(head, parts)
}

async fn several(head: Builder, converted: Converted, package: Package, stem: String) -> Result<Response> {
    let boundary = uuid::Uuid::new_v4().simple().to_string();
    let head = match package {
        Package::Form => head.header(CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}")),
        Package::Mixed => head.header(CONTENT_TYPE, format!("multipart/mixed; boundary={boundary}")),
        Package::Zip => head
            .header(CONTENT_TYPE, "application/zip")
            .header(CONTENT_DISPOSITION, headers::disposition("attachment", &format!("{stem}.zip"))),
    };
    let pack = move || {
        let manifest = Manifest::new(&converted, &stem);
        let parts = Parts::default();
        match package {
            Package::Zip => manifest.write_zip(&parts),
            Package::Form | Package::Mixed => manifest.write_parts(package, &boundary, &parts),
        }
        .map_err(unwritten)?;
        Ok(parts)
    };
    // Only a ZIP reads the files, for their checksums.
    respond(head, if package == Package::Zip { blocking(pack).await? } else { pack()? })
}

/// The text is written out in full, so that no thread waits for a slow client.
async fn words(glovebox: &Glovebox, head: Builder, text: Text, json: bool) -> Result<Response> {
    let mut spool = glovebox.new_spool();
    let write = move || -> io::Result<_> {
        let mut sink = BufWriter::new(&mut spool);
        if json {
            serde_json::to_writer(&mut sink, &text)?;
        } else {
            text.write_to(&mut sink).map_err(io::Error::other)?;
        }
        sink.flush()?;
        drop(sink);
        Ok(spool.finish())
    };
    let written = blocking(|| write().map_err(|why| Error::from_io("write the response", why))).await?;
    let parts = Parts::default();
    parts.push(&written);
    respond(head.header(CONTENT_TYPE, if json { JSON } else { "text/plain; charset=utf-8" }), parts)
}

fn respond(head: Builder, parts: Parts) -> Result<Response> {
    let (body, length) = parts.into_body();
    head.header(CONTENT_LENGTH, length).body(body).map_err(unwritten)
}
