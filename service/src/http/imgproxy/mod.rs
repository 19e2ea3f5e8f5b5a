//! An origin for a CDN: pictures from the operator's store, at URLs that are signed as imgproxy's are.

mod flights;
mod geometry;
mod signature;
mod url;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use data_encoding::BASE64URL_NOPAD;
use glovebox::{Answer, Format, Operation, Options};
use sha2::{Digest, Sha256};

use self::flights::Flights;
use self::url::Url;
use super::negotiate::Accept;
use super::observe::Work;
use super::peer::Peer;
use super::{Problem, Service, headers, reply};
use crate::Store;
use crate::store::{FetchError, Key};
use crate::terms::usage;

const PREFIX: &str = "/i/";

/// The pictures that signed URLs name.
#[derive(Clone)]
pub struct Pictures {
    /// Where they are.
    pub store: Arc<Store>,
    /// How long a cache may keep an answer.
    pub cache_time: Duration,
}

struct Origin {
    service: Arc<Service>,
    pictures: Pictures,
    /// Has taken in what an answer depends on besides its request and its source.
    setup: Sha256,
    flights: Flights<Result<Arc<Made>, Problem>>,
}

/// One job, which all identical requests in flight share.
struct Order {
    key: Key,
    url: Url,
    /// All options but those that depend on the picture's size.
    options: Options,
    client: String,
}

struct Made {
    answer: Answer,
    work: Work,
    took: Duration,
}

pub(super) fn routes(service: Arc<Service>, pictures: Pictures) -> Router {
    let mut setup = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
    service.supervisor.glovebox().watermarks().for_each(|(_, file)| setup.update(file));
    let origin = Origin { service, pictures, setup, flights: Flights::default() };
    Router::new().route(&format!("{PREFIX}{{*signed}}"), get(answer)).with_state(Arc::new(origin))
}

async fn answer(
    State(origin): State<Arc<Origin>>,
    Extension(peer): Extension<Arc<Peer>>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let signed = uri.path().strip_prefix(PREFIX).unwrap_or_default();
    match origin.respond(signed, &headers, &peer).await {
        Ok(response) => response,
        Err(problem) => ([(CACHE_CONTROL, "no-store")], problem).into_response(),
    }
}

fn not_found(why: &str) -> Problem {
    Problem::client(StatusCode::NOT_FOUND, why)
}

impl Origin {
    async fn respond(self: Arc<Self>, signed: &str, request: &HeaderMap, peer: &Peer) -> Result<Response, Problem> {
        let secrets = self.service.secrets.borrow().clone();
        if secrets.url_keys.is_empty() {
            return Err(not_found("there is no such route"));
        }
        let path = signature::verify(signed, &secrets.url_keys)
            .ok_or_else(|| Problem::client(StatusCode::FORBIDDEN, "the URL's signature is missing or wrong"))?;
        let url = Url::parse(&path)?;
        let max_age = self.max_age(url.expires).ok_or_else(|| not_found("the URL has expired"))?;
        let key = self.pictures.store.key_of_source(&url.source)?;
        let options = self.options(&url)?;
        let is_negotiated = options.output_format().is_none();
        let weights = if is_negotiated { weights(&Accept::of(request), &key) } else { Vec::new() };

        let object = self.pictures.store.look_up(&key).await?.and_then(|entry| entry.object.ok());
        let object = object.ok_or_else(|| not_found("the store has no such picture"))?;
        let identity = format!("{:?}", (key.as_ref(), &object.revision, &options, &url.geometry, &weights));
        let tag =
            format!("\"{}\"", BASE64URL_NOPAD.encode(&self.setup.clone().chain_update(identity).finalize()[..18]));

        let mut response = if is_known(request, &tag) {
            StatusCode::NOT_MODIFIED.into_response()
        } else {
            let stem = headers::stem(key.as_ref()).unwrap_or_else(|| "picture".to_owned());
            let options = if is_negotiated { options.auto_format().prefer(weights) } else { options };
            let order = Order { key, url, options, client: peer.network().to_string() };
            // The job ends when the last of its clients has left.
            let made = tokio::select! {
                made = self.flights.join(&tag, self.clone().make(order)) => made?,
                () = peer.left() => return Err(Problem::left()),
            };
            let Answer::Files(converted) = &made.answer else { unreachable!("a conversion makes files") };
            let mut response = reply::single(reply::head(&made.answer, made.took), converted, &stem)?;
            response.extensions_mut().insert(made.work);
            response
        };
        let caching = [(ETAG, tag), (CACHE_CONTROL, format!("public, max-age={max_age}"))];
        let caching = caching.into_iter().chain(is_negotiated.then(|| (VARY, "Accept".to_owned())));
        response
            .headers_mut()
            .extend(caching.filter_map(|(name, text)| Some((name, HeaderValue::try_from(text).ok()?))));
        Ok(response)
    }

    /// The seconds for which an answer may be kept, unless it has expired.
    fn max_age(&self, expires: Option<u64>) -> Option<u64> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        Some(expires.unwrap_or(u64::MAX).checked_sub(now)?.min(self.pictures.cache_time.as_secs()))
    }

    fn options(&self, url: &Url) -> Result<Options, Problem> {
        let glovebox = self.service.supervisor.glovebox();
        let mut options = glovebox.presets().apply(&url.options)?;
        if options.variants().next().is_some() {
            return Err(usage("a URL gives one picture, so its `preset` can have no variants").into());
        }
        if url.has_watermark && options.get("watermark").is_none() {
            let names: Vec<_> = glovebox.watermarks().map(|(name, _)| name).collect();
            options = options.watermark(if let [only] = names[..] { only } else { "default" });
        }
        Ok(options)
    }

    async fn make(self: Arc<Self>, Order { key, url, options, client }: Order) -> Result<Arc<Made>, Problem> {
        let supervisor = &self.service.supervisor;
        let upload = match self.pictures.store.fetch(&key, supervisor.glovebox()).await {
            Ok(upload) => upload,
            Err(FetchError::NoObject(_)) => return Err(not_found("the store has no such picture")),
            Err(FetchError::Other(error)) => return Err(error.into()),
        };
        let start = Instant::now();
        let mut facts = None;
        if url.geometry.needs_facts() {
            let glovebox = supervisor.glovebox().for_client(&client);
            facts = Some(glovebox.inspect_async(upload.clone(), &options).await?.facts);
        }
        let options = url.geometry.apply(options, facts.as_ref())?;
        let input_bytes = upload.size();
        let answer = supervisor.run_for(&client, Operation::Convert, upload, &options).await?;
        Ok(Arc::new(Made { work: Work::of(&answer, input_bytes), answer, took: start.elapsed() }))
    }
}

/// The client's likings. Among the formats that every client reads, that of the source's name wins a tie.
fn weights(accept: &Accept, key: &Key) -> Vec<(Format, f32)> {
    let extension = Path::new(key.as_ref()).extension().unwrap_or_default().to_string_lossy();
    let own = extension.parse::<Format>().ok().filter(|format| format.writing().universal);
    let mut weights = accept.weights();
    for (format, weight) in weights.iter_mut().filter(|(format, _)| own.is_some() && format.writing().universal) {
        *weight = weight.max(0.001) * if Some(*format) == own { 1.0 } else { 0.999 };
    }
    weights
}

/// Whether the client has the answer with this tag.
fn is_known(request: &HeaderMap, tag: &str) -> bool {
    let lines = request.get_all(IF_NONE_MATCH).iter().filter_map(|line| line.to_str().ok());
    let mut known = lines.flat_map(|line| line.split(',')).map(|known| known.trim().trim_start_matches("W/"));
    known.any(|known| known == tag || known == "*")
}
