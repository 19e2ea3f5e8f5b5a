//! Errors as RFC 9457 problem documents.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use glovebox::{Error, ErrorKind};
use serde::Serialize;

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request failed (RFC 9457).
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub(crate) struct Problem {
    /// Always `about:blank`: `kind` tells problems apart.
    r#type: &'static str,
    /// The status, in words.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The kind of error, as in the library and the command.
    pub kind: ErrorKind,
    /// What failed, and what to do about it.
    pub detail: String,
    /// What a refused file seems to be, if that is known: `zip`, `html`, `exe`, or the name of a format.
    #[serde(skip_serializing_if = "Option::is_none")]
    seems: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, error: &Error) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        let detail = crate::terms::message(error.message());
        let seems = error.seems().map(str::to_owned);
        Self { r#type: "about:blank", title, status: status.as_u16(), kind: error.kind(), detail, seems }
    }

    /// For a client that has left. Only the log will see it.
    pub(super) fn left() -> Self {
        let status = StatusCode::from_u16(super::observe::LEFT).unwrap_or(StatusCode::BAD_REQUEST);
        Self::new(status, &Error::new(ErrorKind::Cancelled, "the client left"))
    }

    /// A `usage` error that HTTP has its own status for.
    pub fn client(status: StatusCode, detail: impl std::fmt::Display) -> Self {
        Self::new(status, &Error::new(ErrorKind::Usage, detail))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::new(StatusCode::from_u16(error.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), &error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], axum::Json(&self)).into_response();
        match status {
            StatusCode::SERVICE_UNAVAILABLE => response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1)),
            StatusCode::UNAUTHORIZED => {
                response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            _ => None,
        };
        // For the request's log line.
        response.extensions_mut().insert(self);
        response
    }
}
