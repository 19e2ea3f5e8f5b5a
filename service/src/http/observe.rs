//! Gives each request an id, one log line, and the headers that every response has.
//!
//! The line has neither the query nor any header, where a password or a token could be.

use std::time::Instant;

use axum::http::header::X_CONTENT_TYPE_OPTIONS;
use axum::http::{HeaderValue, Method};
use axum::{extract::Request, middleware::Next, response::Response};
use glovebox::ErrorKind;
use tracing::Instrument;

use super::{Problem, headers::REQUEST_ID};

pub(super) async fn request(request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_id(id));
    let id = given.map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
    let path = request.uri().path().chars().take(200).collect();
    let mut line =
        Line { id, method: request.method().clone(), path, start: Instant::now(), status: LEFT, problem: None };

    let mut response = next.run(request).instrument(tracing::info_span!("request", request_id = line.id)).await;
    line.status = response.status().as_u16();
    line.problem = response.extensions_mut().remove();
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
        if status >= 500 {
            tracing::warn!(request_id, method, path, status, ms, kind, detail, "request");
        } else if status == 200 && matches!(path, "/healthz" | "/readyz" | "/metrics") {
            tracing::debug!(request_id, method, path, status, ms, "request");
        } else {
            tracing::info!(request_id, method, path, status, ms, kind, detail, "request");
        }
    }
}
