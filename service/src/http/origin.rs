//! Keeps web pages away from a service that has no token.
//!
//! Any page can make a browser post to a loopback port. By pointing a name of its own at that address
//! (DNS rebinding), it can read the answers too.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{StatusCode, uri::Authority};
use axum::{middleware::Next, response::Response};

use super::{Problem, Settings};

pub(super) async fn require_own(
    State(settings): State<Arc<Settings>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    check(&request, &settings)?;
    Ok(next.run(request).await)
}

fn check(request: &Request, settings: &Settings) -> Result<(), Problem> {
    let header = |name: &str| request.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    // A browser always sends a host.
    let host = header(HOST.as_str());
    if let Some(host) = host.as_deref().filter(|host| !is_own_host(host, &settings.allowed_hosts)) {
        let why = format_args!(
            "with no token, the service does not answer for `{host:.80}` (the operator can name it in `allow-host`)"
        );
        return Err(Problem::client(StatusCode::FORBIDDEN, why));
    }

    let origin = header(ORIGIN.as_str());
    let is_foreign = match (header("sec-fetch-site"), &origin) {
        (Some(site), _) => site != "same-origin" && site != "none",
        (None, Some(origin)) => origin.split_once("://").map(|(_, authority)| authority) != host.as_deref(),
        (None, None) => false,
    };
    let allows = |allowed: &String| allowed == "*" || Some(allowed.trim_end_matches('/')) == origin.as_deref();
    if is_foreign && !request.method().is_safe() && !settings.cors_origins.iter().any(allows) {
        let why = "with no token, the service takes no posts from another site's page (the operator can name it in `cors-origin`)";
        return Err(Problem::client(StatusCode::FORBIDDEN, why));
    }
    Ok(())
}

/// No stranger's DNS can answer for an address or for `localhost`.
fn is_own_host(host: &str, allowed: &[String]) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_end_matches('.').to_ascii_lowercase();
    let is_address = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    let is_allowed =
        |allowed: &String| allowed == "*" || [&name, host].iter().any(|own| allowed.eq_ignore_ascii_case(own));
    is_address || name == "localhost" || name.ends_with(".localhost") || allowed.iter().any(is_allowed)
}
