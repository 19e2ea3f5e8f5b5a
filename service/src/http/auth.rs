//! Bearer tokens.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header::AUTHORIZATION};
use axum::{middleware::Next, response::Response};
use sha2::{Digest, Sha256};
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::{Problem, Service};

/// Kept and compared as digests, so that the time taken shows neither content nor length.
pub(super) struct Tokens(Vec<[u8; 32]>);

impl Tokens {
    pub fn new(tokens: &[String]) -> Self {
        Self(tokens.iter().map(|token| Sha256::digest(token).into()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn find(&self, header: &[u8]) -> Option<TokenNumber> {
        let (scheme, token) = header.split_at_checked("Bearer ".len())?;
        let digest: [u8; 32] = Sha256::digest(token.trim_ascii()).into();
        let mut found = 0;
        for (number, known) in (1_u32..).zip(&self.0) {
            found.conditional_assign(&number, known.ct_eq(&digest));
        }
        (scheme.eq_ignore_ascii_case(b"Bearer ") && found != 0).then_some(TokenNumber(found))
    }
}

/// The place of a request's token in the operator's list, from 1. It is among the extensions of the request and
/// of its response.
#[derive(Clone, Copy)]
pub(super) struct TokenNumber(pub u32);

pub(super) async fn require(
    State(service): State<Arc<Service>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let secrets = service.secrets.borrow().clone();
    if secrets.tokens.is_empty() && service.is_open {
        return Ok(next.run(request).await);
    }
    let Some(header) = request.headers().get(AUTHORIZATION) else {
        let why = "a token is needed: send it as `Authorization: Bearer TOKEN`";
        return Err(Problem::client(StatusCode::UNAUTHORIZED, why));
    };
    let Some(number) = secrets.tokens.find(header.as_bytes()) else {
        return Err(Problem::client(StatusCode::UNAUTHORIZED, "the token was not accepted"));
    };
    request.extensions_mut().insert(number);
    let mut response = next.run(request).await;
    response.extensions_mut().insert(number);
    Ok(response)
}
