//! Connects to NATS with the credentials and certificates that the `nats` command would use.

use std::fs;
use std::time::Duration;

use async_nats::{Client, ConnectOptions, ServerAddr};
use glovebox::Error;
use percent_encoding::percent_decode_str;

use super::usage;
use crate::clients::{choose_tls_provider, variable};

/// Connects to one of the comma-separated `urls`. The client then reconnects for as long as it lives.
pub(super) async fn connect(urls: &str) -> Result<Client, Error> {
    choose_tls_provider();
    // A URL may hold a password, so no message repeats one.
    let servers: Result<Vec<ServerAddr>, _> = urls.split(',').map(|url| url.trim().parse()).collect();
    let servers = servers.map_err(|why| usage(format_args!("--nats: {why}")))?;
    let hosts: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
    let options = ConnectOptions::new().name("glovebox").ping_interval(Duration::from_secs(10));
    let options = with_credentials(options, &servers).await?;
    let options = with_certificates(options)?;
    let connected = options.connect(servers).await;
    connected.map_err(|cause| Error::io(format_args!("connect to NATS at {}", hosts.join(", ")), cause))
}

async fn with_credentials(options: ConnectOptions, servers: &[ServerAddr]) -> Result<ConnectOptions, Error> {
    if let Some(path) = variable("NATS_CREDS") {
        return options.credentials_file(&path).await.map_err(|cause| Error::io(format_args!("read {path}"), cause));
    }
    if let Some(path) = variable("NATS_NKEY") {
        let text = fs::read_to_string(&path).map_err(|cause| Error::io(format_args!("read {path}"), cause))?;
        let seed = text.split_whitespace().find(|word| word.starts_with("SU"));
        let seed = seed.ok_or_else(|| usage(format_args!("{path} holds no user's seed")))?;
        return Ok(options.nkey(seed.to_owned()));
    }
    Ok(match login(servers) {
        Some((user, Some(password))) => options.user_and_password(user, password),
        Some((token, None)) => options.token(token),
        None => options,
    })
}

/// A user and a password, or a token alone. A URL comes before the variables.
fn login(servers: &[ServerAddr]) -> Option<(String, Option<String>)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    for server in servers {
        if let Some(user) = server.username() {
            return Some((decode(user), server.password().map(decode)));
        }
    }
    if let Some(user) = variable("NATS_USER") {
        return Some((user, variable("NATS_PASSWORD")));
    }
    variable("NATS_TOKEN").map(|token| (token, None))
}

/// Whoever names a certificate means TLS, so a server without it is refused.
fn with_certificates(mut options: ConnectOptions) -> Result<ConnectOptions, Error> {
    if let Some(authority) = variable("NATS_CA") {
        options = options.add_root_certificates(authority.into()).require_tls(true);
    }
    match (variable("NATS_CERT"), variable("NATS_KEY")) {
        (Some(certificate), Some(key)) => {
            Ok(options.add_client_certificate(certificate.into(), key.into()).require_tls(true))
        }
        (None, None) => Ok(options),
        _ => Err(usage("NATS_CERT and NATS_KEY go together")),
    }
}
