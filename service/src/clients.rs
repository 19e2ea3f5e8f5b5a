//! What the clients of NATS and of S3 share.

/// An environment variable that is set and not empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Makes ring the TLS provider of both clients. A second call changes nothing.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider is a large C build")]
pub(crate) fn choose_tls_provider() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
