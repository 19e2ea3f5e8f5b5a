//! Bearer tokens.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header::AUTHORIZATION};
use axum::{middleware::Next, response::Response};
use sha2::{Digest, Sha256};
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::Problem;

/// Kept and compared as digests, so that the time taken shows neither content nor length.
#[derive(Clone)]
pub(super) struct Tokens(Arc<[[u8; 32]]>);

impl Tokens {
    pub fn new(tokens: &[String]) -> Self {
        Self(tokens.iter().map(|token| Sha256::digest(token).into()).collect())
    }

    /// The place in the list of the token in `header`.
    fn find(&self, header: &[u8]) -> Option<TokenIndex> {
        let (scheme, token) = header.split_at_checked("Bearer ".len())?;
        let digest: [u8; 32] = Sha256::digest(token.trim_ascii()).into();
        let mut found = u32::MAX;
        for (index, known) in (0..).zip(self.0.iter()) {
            found.conditional_assign(&index, known.ct_eq(&digest));
        }
        (scheme.eq_ignore_ascii_case(b"Bearer ") && found != u32::MAX).then_some(TokenIndex(found))
    }
}

/// Which token a request came with. It is among the request's extensions.
#[derive(Clone, Copy)]
pub(super) struct TokenIndex(pub u32);

pub(super) async fn require(
    State(tokens): State<Tokens>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let Some(index) = request.headers().get(AUTHORIZATION).and_then(|header| tokens.find(header.as_bytes())) else {
        return Err(Problem::client(StatusCode::UNAUTHORIZED, "send a valid token, as `Authorization: Bearer TOKEN`"));
    };
    request.extensions_mut().insert(index);
    Ok(next.run(request).await)
}
