//! The tokens and keys that a service holds, and how SIGHUP renews them.

use std::sync::Arc;

use glovebox::{Error, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::auth::Tokens;
use super::blocking;
use crate::terms::usage;

/// What lets a client in.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Secrets {
    /// Bearer tokens.
    pub tokens: Vec<String>,
    /// Any of these may sign the URL of a picture in the store. With none, that route is off.
    pub url_keys: Vec<UrlKey>,
}

/// A key that signs URLs, and its salt.
#[derive(Clone)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct UrlKey {
    pub key: Vec<u8>,
    pub salt: Vec<u8>,
}

/// Reads the secrets from where the operator keeps them.
pub type ReadSecrets = Arc<dyn Fn() -> Result<Secrets> + Send + Sync>;

/// The secrets in force.
pub(super) struct InForce {
    pub tokens: Tokens,
    #[cfg(feature = "queue")]
    pub url_keys: Vec<UrlKey>,
}

impl InForce {
    fn new(secrets: Secrets) -> Arc<Self> {
        Arc::new(Self {
            tokens: Tokens::new(&secrets.tokens),
            #[cfg(feature = "queue")]
            url_keys: secrets.url_keys,
        })
    }
}

/// Holds `first` until a SIGHUP, and from then on what `read` gave last. If that fails, nothing changes.
pub(super) fn follow(first: Secrets, read: Option<ReadSecrets>) -> Result<watch::Receiver<Arc<InForce>>> {
    let (sender, receiver) = watch::channel(InForce::new(first));
    let Some(read) = read else { return Ok(receiver) };
    let mut hangups = signal(SignalKind::hangup()).map_err(|why| Error::io("watch for signals", why))?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            let read = read.clone();
            let had_tokens = !sender.borrow().tokens.is_empty();
            let secrets =
                blocking(move || read()).await.and_then(|secrets| match secrets.tokens.is_empty() && had_tokens {
                    true => Err(usage("no token is left; to do without tokens, restart the service")),
                    false => Ok(secrets),
                });
            match secrets {
                Ok(secrets) => {
                    let (tokens, url_keys) = (secrets.tokens.len(), secrets.url_keys.len());
                    sender.send_replace(InForce::new(secrets));
                    tracing::info!(tokens, url_keys, "reloaded");
                }
                Err(error) => tracing::error!(%error, "not reloaded: the old tokens and keys stay in force"),
            }
        }
    });
    Ok(receiver)
}
