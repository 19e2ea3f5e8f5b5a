//! Gives each request an id, one log line, and the headers that every response has.
//!
//! The line has neither the query nor any header, where a password or a token could be, nor what follows `/i/`,
//! which would let a reader of the log fetch the picture.

use std::time::Instant;

use axum::http::header::{CONTENT_LENGTH, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method};
use axum::{extract::Request, middleware::Next, response::Response};
use glovebox::{Answer, ErrorKind, Format};
use tracing::Instrument;

use super::auth::TokenNumber;
use super::{Problem, headers::REQUEST_ID};

/// What a job made of what. It is among the extensions of its response.
#[derive(Clone, Copy)]
pub(super) struct Work {
    input_format: Format,
    input_bytes: Option<u64>,
    /// That of the first file, if there are files.
    output_format: Option<Format>,
}

impl Work {
    pub fn of(answer: &Answer, input_bytes: Option<u64>) -> Self {
        let output_format = match answer {
            Answer::Files(converted) => Some(converted.output().format),
            Answer::Facts(_) | Answer::Text(_) => None,
        };
        Self { input_format: answer.facts().format, input_bytes, output_format }
    }
}

pub(super) async fn request(request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_id(id));
    let id = given.map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
    let path = request.uri().path();
    let path = if path.starts_with("/i/") { "/i/" } else { path }.chars().take(200).collect();
    let (method, start) = (request.method().clone(), Instant::now());
    let mut line =
        Line { id, method, path, start, status: LEFT, problem: None, work: None, token: None, output_bytes: None };

    let mut response = next.run(request).instrument(tracing::info_span!("request", request_id = line.id)).await;
    line.status = response.status().as_u16();
    line.problem = response.extensions_mut().remove();
    line.work = response.extensions_mut().remove();
    line.token = response.extensions_mut().remove();
    let length = response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    line.output_bytes = line.work.and(length);
    response.headers_mut().extend(HeaderValue::from_str(&line.id).ok().map(|id| (REQUEST_ID, id)));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn is_id(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}

/// What nginx logs for a client that left before its answer.
pub(super) const LEFT: u16 = 499;

/// Written when dropped, so that an abandoned request is logged too.
struct Line {
    id: String,
    method: Method,
    path: String,
    start: Instant,
    status: u16,
    problem: Option<Problem>,
    work: Option<Work>,
    token: Option<TokenNumber>,
    output_bytes: Option<u64>,
}

impl Drop for Line {
    fn drop(&mut self) {
        let request_id = self.id.as_str();
        let method = self.method.as_str();
        let path = self.path.as_str();
        let status = self.status;
        let ms = self.start.elapsed().as_micros() as f64 / 1000.0;
        let kind = self.problem.as_ref().map(|problem| problem.kind.name());
        // A usage error quotes the client, who may have put a secret in the wrong place.
        let detail = self
            .problem
            .as_ref()
            .filter(|problem| problem.kind != ErrorKind::Usage)
            .map(|problem| problem.detail.as_str());
        let token = self.token.map(|TokenNumber(number)| number);
        if let Some(Work { input_format, input_bytes, output_format }) = self.work {
            let (input_format, output_format) = (input_format.name(), output_format.map(Format::name));
            let output_bytes = self.output_bytes;
            tracing::info!(
                request_id,
                method,
                path,
                status,
                ms,
                token,
                input_format,
                input_bytes,
                output_format,
                output_bytes,
                "request"
            );
        } else if status >= 500 {
            tracing::warn!(request_id, method, path, status, ms, token, kind, detail, "request");
        } else if status == 200 && matches!(path, "/healthz" | "/readyz" | "/metrics") {
            tracing::debug!(request_id, method, path, status, ms, "request");
        } else {
            tracing::info!(request_id, method, path, status, ms, token, kind, detail, "request");
        }
    }
}
