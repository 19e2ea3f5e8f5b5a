//! Takes in a raw or multipart body, whole, before its job asks for a worker.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header::CONTENT_TYPE};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use glovebox::{Error, ErrorKind, Glovebox, Limit, Result, Upload};
use tokio_util::io::StreamReader;

use super::query::Query;
use super::{Problem, Settings, headers};
use crate::Supervisor;
use crate::terms::usage;

/// What a form may hold besides its file.
const FORM_OVERHEAD: u64 = 64 << 10;
const MAX_FIELD: usize = 4096;

pub(super) struct Intake {
    glovebox: Glovebox,
    max_parts: u32,
    timeout: Duration,
}

pub(super) struct Received {
    pub upload: Upload,
    /// How many files that is.
    pub files: usize,
    /// Of the first one's name.
    pub stem: String,
}

/// The longest body that could ever be taken. The spool budget is charged only as bytes arrive, so
/// that announcing a large body reserves nothing.
#[derive(Clone, Copy)]
struct MaxBody {
    max_input: u64,
    overhead: u64,
    spool_budget: u64,
}

impl MaxBody {
    fn check(self, length: u64) -> Result<(), Problem> {
        let (most, setting) = match length.saturating_sub(self.overhead) {
            file if file > self.max_input => (self.max_input, Limit::Input.name()),
            file if file > self.spool_budget => (self.spool_budget, "spool_budget"),
            _ => return Ok(()),
        };
        let why = format_args!("the upload is over the limit of {most} bytes (raise it with `{setting}`)");
        Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, &Error::new(ErrorKind::Limit, why)))
    }
}

impl Intake {
    pub fn new(supervisor: &Supervisor, settings: &Settings) -> Self {
        Self { glovebox: supervisor.glovebox().clone(), max_parts: settings.max_parts, timeout: settings.body_timeout }
    }

    pub async fn receive(&self, request: Request, query: &mut Query) -> Result<Received, Problem> {
        let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
        let is_form = content_type.get(..10).is_some_and(|start| start.eq_ignore_ascii_case(b"multipart/"));
        let max_body = MaxBody {
            max_input: self.glovebox.limits().max_input,
            overhead: if is_form { FORM_OVERHEAD } else { 0 },
            spool_budget: self.glovebox.spool_budget(),
        };
        max_body.check(request.body().size_hint().lower())?;

        let (head, body) = request.into_parts();
        // Why the body was cut off. The layers that read it see only that it was.
        let refusal = Arc::new(OnceLock::<Problem>::new());
        let noted = refusal.clone();
        let mut length = 0;
        let mut count = move |chunk: Result<Bytes, axum::Error>| {
            let chunk = chunk.map_err(|why| usage(format_args!("the body broke off: {why}")))?;
            length += chunk.len() as u64;
            max_body.check(length).map(|()| chunk)
        };
        let body = body
            .into_data_stream()
            .map(move |chunk| count(chunk).map_err(|why| io::Error::other(noted.get_or_init(|| why).detail.clone())));
        let reading = async {
            match is_form {
                true => self.read_form(Request::from_parts(head, Body::from_stream(body)), query).await,
                false => Ok((vec![self.spool(body).await?], None)),
            }
        };
        let Ok(result) = tokio::time::timeout(self.timeout, reading).await else {
            let why = format_args!("the upload took over {:?} (raise it with `body-timeout`)", self.timeout);
            return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, &Error::new(ErrorKind::Limit, why)));
        };
        let (files, stem) = result.map_err(|why| refusal.get().cloned().unwrap_or_else(|| why.into()))?;
        Ok(Received {
            files: files.len(),
            upload: Upload::several(files),
            stem: stem.unwrap_or_else(|| "output".to_owned()),
        })
    }

    async fn spool(&self, body: impl Stream<Item = io::Result<Bytes>>) -> Result<Upload> {
        self.glovebox.spool_async(StreamReader::new(body)).await
    }

    /// A file is a part that has a file name or is called `file`. Other parts are options.
    async fn read_form(&self, request: Request, query: &mut Query) -> Result<(Vec<Upload>, Option<String>)> {
        let mut form = Multipart::from_request(request, &()).await.map_err(usage)?;
        let (mut files, mut stem) = (Vec::new(), None);
        let mut parts = 0;
        while let Some(field) = form.next_field().await.map_err(malformed)? {
            parts += 1;
            if parts > self.max_parts {
                let why = format_args!("the form has over {} parts (raise it with `max-parts`)", self.max_parts);
                return Err(Error::new(ErrorKind::Limit, why));
            }
            let name = field.name().unwrap_or_default().to_owned();
            if name == "password" {
                query.set_password(read_text(field, &name).await?);
            } else if name != "file" && field.file_name().is_none() {
                query.set(&name, &read_text(field, &name).await?)?;
            } else {
                if files.is_empty() {
                    stem = field.file_name().and_then(headers::stem);
                }
                let mut fault = None;
                let upload =
                    self.spool(field.map_err(|why| io::Error::other(fault.insert(malformed(why)).clone()))).await;
                files.push(fault.map_or(upload, Err)?);
            }
        }
        if files.is_empty() { Err(usage("the form has no part called `file`")) } else { Ok((files, stem)) }
    }
}

async fn read_text(mut field: Field<'_>, name: &str) -> Result<String> {
    let mut text = Vec::new();
    while let Some(chunk) = field.chunk().await.map_err(malformed)? {
        text.extend_from_slice(&chunk);
        if text.len() > MAX_FIELD {
            return Err(usage(format_args!(
                "the field `{name:.80}` is too long; an upload goes in a part called `file`"
            )));
        }
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn malformed(why: MultipartError) -> Error {
    usage(format_args!("the form is malformed: {:.200}", why.body_text()))
}
