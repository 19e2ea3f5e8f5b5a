//! The upload service. HTTP is parsed here, in the host; an upload's bytes are only stored.

mod auth;
mod body;
mod connection;
mod headers;
#[cfg(feature = "queue")]
mod imgproxy;
mod negotiate;
mod observe;
mod openapi;
mod origin;
mod package;
mod page;
mod peer;
mod problem;
mod query;
mod reply;
mod secrets;
mod socket;
mod upload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use bytes::Bytes;
use glovebox::{Error, ErrorKind, Format, Operation, Result};
use tokio::sync::watch;
use tower_http::cors::{AllowOrigin, CorsLayer};

pub(crate) use connection::listen;
#[cfg(feature = "queue")]
pub use imgproxy::Pictures;
pub(crate) use problem::Problem;
pub use secrets::{ReadSecrets, Secrets, UrlKey};
pub use socket::Listener;

use self::auth::TokenNumber;
use self::observe::Work;
use self::peer::Peer;
use crate::Supervisor;

/// How the service treats its clients. The limits on a job are the [`glovebox::Glovebox`]'s.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The tokens and keys to start with.
    pub secrets: Secrets,
    /// Gives those that take their place after a SIGHUP.
    pub reload: Option<ReadSecrets>,
    /// Whether, while there is no token, anyone who can connect may use the service.
    pub is_open: bool,
    /// Whether `/metrics` is among the routes.
    pub has_metrics: bool,
    /// The pictures that signed URLs name.
    #[cfg(feature = "queue")]
    pub pictures: Option<Pictures>,
    /// The origins whose pages may call the service, or `*`. With none, CORS is off.
    pub cors_origins: Vec<String>,
    /// Names that a service on loopback with no token answers for, besides `localhost` and addresses; or `*`.
    pub allowed_hosts: Vec<String>,
    /// Open connections; further ones wait to be accepted.
    pub max_connections: u32,
    /// Parts in a multipart upload.
    pub max_parts: u32,
    /// Time to send a request's head, and for which a connection may be idle.
    pub header_timeout: Duration,
    /// Time to send a request's body.
    pub body_timeout: Duration,
    /// Time to read a response.
    pub write_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            secrets: Secrets::default(),
            reload: None,
            is_open: true,
            has_metrics: true,
            #[cfg(feature = "queue")]
            pictures: None,
            cors_origins: Vec::new(),
            allowed_hosts: Vec::new(),
            max_connections: 1024,
            max_parts: 32,
            header_timeout: Duration::from_secs(10),
            body_timeout: Duration::from_secs(60),
            write_timeout: Duration::from_secs(60),
        }
    }
}

struct Service {
    supervisor: Supervisor,
    intake: upload::Intake,
    secrets: watch::Receiver<Arc<secrets::InForce>>,
    is_open: bool,
}

/// Serves until the supervisor is stopping and every accepted request has its answer, or the grace time is over.
pub async fn serve(listener: impl Into<Listener>, supervisor: Supervisor, settings: Settings) -> Result<()> {
    let listener = listener.into();
    let address = match &listener {
        Listener::Tcp(port) => Some(port.local_addr()?),
        Listener::Unix(_) => None,
    };
    let is_loopback = address.is_some_and(|address| address.ip().to_canonical().is_loopback());
    let routes = routes(&supervisor, &settings, is_loopback)?;
    if let Some(address) = address {
        tracing::info!(%address, layers = %supervisor.glovebox().layers()?, "listening on http://{address}");
    }
    listen(listener, routes, settings, supervisor.stopping().clone(), supervisor.cancelling().clone()).await;
    Ok(())
}

fn routes(supervisor: &Supervisor, settings: &Settings, is_loopback: bool) -> Result<Router> {
    let service = Arc::new(Service {
        supervisor: supervisor.clone(),
        intake: upload::Intake::new(supervisor, settings),
        secrets: secrets::follow(settings.secrets.clone(), settings.reload.clone())?,
        is_open: settings.is_open,
    });
    let mut guarded = if settings.has_metrics { supervisor.metrics_route() } else { Router::new() };
    for &operation in Operation::ALL {
        let handler = post(move |service, peer, request| work(operation, service, peer, request));
        guarded = guarded.route(&format!("/v1/{operation}"), handler.with_state(service.clone()));
    }
    let guarded = guarded.route_layer(from_fn_with_state(service.clone(), auth::require));
    let needs_token = !settings.secrets.tokens.is_empty() || !settings.is_open;
    let document = Bytes::from(openapi::document(needs_token, settings.has_metrics).to_string());
    let mut routes = guarded
        .merge(supervisor.probes())
        .merge(page::routes())
        .route("/openapi.json", get(([(CONTENT_TYPE, "application/json")], document)))
        // The intake counts the bytes.
        .layer(DefaultBodyLimit::disable());
    if !needs_token && (is_loopback || !settings.allowed_hosts.is_empty()) {
        routes = routes.layer(from_fn_with_state(Arc::new(settings.clone()), origin::require_own));
    }
    // A signature is its own permission, under any host name.
    #[cfg(feature = "queue")]
    if let Some(pictures) = &settings.pictures {
        routes = routes.merge(imgproxy::routes(service, pictures.clone()));
    }
    let cors = (!settings.cors_origins.is_empty()).then(|| cors(&settings.cors_origins));
    Ok(finish(routes, cors.transpose()?))
}

/// Adds what every route has: problem documents for misses, request ids, logs and `nosniff`.
pub(crate) fn finish(routes: Router, cors: Option<CorsLayer>) -> Router {
    let no_route = async || Problem::client(StatusCode::NOT_FOUND, "there is no such route");
    let no_method = async || Problem::client(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method");
    let mut routes = routes.fallback(no_route).method_not_allowed_fallback(no_method);
    if let Some(cors) = cors {
        routes = routes.layer(cors);
    }
    routes.layer(from_fn(observe::request))
}

fn cors(origins: &[String]) -> Result<CorsLayer> {
    let parse = |origin: &String| {
        let origin = origin.trim_end_matches('/');
        let is_origin =
            origin.split_once("://").is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*']));
        let why =
            format_args!("invalid value `{origin}` for `cors-origin`: expected * or the like of https://example.com");
        HeaderValue::from_str(origin).ok().filter(|_| is_origin).ok_or_else(|| Error::new(ErrorKind::Usage, why))
    };
    let allowed = match origins.iter().any(|origin| origin == "*") {
        true => AllowOrigin::any(),
        false => AllowOrigin::list(origins.iter().map(parse).collect::<Result<Vec<_>>>()?),
    };
    Ok(CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([AUTHORIZATION, CONTENT_TYPE, headers::PASSWORD, headers::REQUEST_ID])
        .expose_headers(headers::DESCRIBED.map(|(name, _)| name))
        .max_age(Duration::from_secs(600)))
}

async fn work(
    operation: Operation,
    State(service): State<Arc<Service>>,
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
) -> Result<Response, Problem> {
    let client = match request.extensions().get() {
        Some(TokenNumber(number)) => format!("token {number}"),
        None => peer.network().to_string(),
    };
    let mut query = query::Query::parse(operation, request.uri().query().unwrap_or_default(), request.headers())?;
    let accept = negotiate::Accept::of(request.headers());
    let received = service.intake.receive(request, &mut query).await?;

    let start = Instant::now();
    let options = service.supervisor.glovebox().presets().apply(&query.options)?;
    let options = match operation {
        Operation::Convert if received.files > 1 && options.get("format").is_none() => options.format(Format::Pdf),
        Operation::Convert => accept.settle_format(options),
        _ => options,
    };
    let input_bytes = received.upload.size();
    // Dropping the job kills its workers.
    let answer = tokio::select! {
        answer = service.supervisor.run_for(&client, operation, received.upload, &options) => answer?,
        () = peer.left() => return Err(Problem::left()),
    };

    let form =
        reply::Form { stem: received.stem, package: query.package, json: query.json, words: query.words, accept };
    let work = Work::of(&answer, input_bytes);
    let mut response = reply::reply(service.supervisor.glovebox(), answer, form, start.elapsed()).await?;
    response.extensions_mut().insert(work);
    Ok(response)
}

pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|why| Err(Error::io("finish the request", why)))
}
