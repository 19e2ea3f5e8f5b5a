//! What a long-running process shows its operator: metrics, health, and a clean stop.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Router, routing::get};
use glovebox::{Answer, Error, ErrorKind, Format, Glovebox, Layers, Operation, Options, Result, Upload};
use prometheus_client::registry::{Metric, Registry};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::http::{self, Problem};
use crate::metrics::Metrics;
use crate::terms;

pub(crate) const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// What a shell reports for a program that Ctrl-C ended.
const ENDED_BY_SIGINT: i32 = 130;

/// Runs jobs and keeps count. The HTTP service and the queue consumer each have one.
#[derive(Clone)]
pub struct Supervisor(Arc<Inner>);

struct Inner {
    glovebox: Glovebox,
    metrics: Metrics,
    registry: Mutex<Registry>,
    trouble: Mutex<Option<String>>,
    stopping: CancellationToken,
    cancelling: CancellationToken,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Supervisor {
    /// A supervisor with the usual grace time.
    pub fn new(glovebox: Glovebox) -> Result<Self> {
        Self::with_grace_time(glovebox, Duration::from_secs(25))
    }

    /// Call this inside a runtime. From then on SIGTERM or SIGINT cancels [`stopping`](Self::stopping),
    /// and `grace_time` later [`cancelling`](Self::cancelling). A further SIGINT ends the process at once.
    pub fn with_grace_time(glovebox: Glovebox, grace_time: Duration) -> Result<Self> {
        let watch = |kind| signal(kind).map_err(|why| Error::io("watch for signals", why));
        let mut terminate = watch(SignalKind::terminate())?;
        let mut interrupt = watch(SignalKind::interrupt())?;
        let stopping = CancellationToken::new();
        let cancelling = CancellationToken::new();
        let stop = stopping.clone();
        let cancel = cancelling.clone();
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::info!("stopping: finishing what was accepted, for up to {grace_time:?}");
            stop.cancel();
            if tokio::time::timeout(grace_time, interrupt.recv()).await.is_err() {
                tracing::warn!("the grace time is over: cancelling what is left");
                cancel.cancel();
                interrupt.recv().await;
            }
            std::process::exit(ENDED_BY_SIGINT);
        });
        let mut registry = Registry::with_prefix("glovebox");
        let metrics = Metrics::new(&mut registry);
        let inner = Inner { glovebox, metrics, registry: registry.into(), trouble: None.into(), stopping, cancelling };
        Ok(Self(Arc::new(inner)))
    }

    /// The converter that runs the jobs.
    pub fn glovebox(&self) -> &Glovebox {
        &self.0.glovebox
    }

    /// Cancelled once the process should take no more work.
    pub fn stopping(&self) -> &CancellationToken {
        &self.0.stopping
    }

    /// Cancelled once the grace time is over too. Every job then fails with `cancelled`.
    pub fn cancelling(&self) -> &CancellationToken {
        &self.0.cancelling
    }

    /// Adds a metric, as `glovebox_NAME`.
    pub fn register(&self, name: &str, help: &str, metric: impl Metric) {
        lock(&self.0.registry).register(name, help, metric);
    }

    /// Makes `/readyz` fail with this reason, or with `None` lets it pass again.
    pub fn set_trouble(&self, trouble: Option<String>) {
        *lock(&self.0.trouble) = trouble;
    }

    /// Runs one job and counts it. Dropping the future kills the job.
    pub async fn run(&self, operation: Operation, upload: Upload, options: &Options) -> Result<Answer> {
        self.run_for("", operation, upload, options).await
    }

    /// The same, in the turn of the client called `client`.
    pub async fn run_for(
        &self,
        client: &str,
        operation: Operation,
        upload: Upload,
        options: &Options,
    ) -> Result<Answer> {
        let output = match operation {
            Operation::Convert if options.variants().next().is_some() => "variants",
            Operation::Convert => options.output_format().map_or("auto", Format::name),
            Operation::Sanitize => Format::Pdf.name(),
            _ => "none",
        };
        let tally = self.0.metrics.begin(operation, output);
        let glovebox = self.glovebox().for_client(client);
        let result = self.cancelling().run_until_cancelled(glovebox.run_async(operation, upload, options)).await;
        let result =
            result.unwrap_or_else(|| Err(Error::new(ErrorKind::Cancelled, "the process is stopping; try again")));
        tally.end(&result);
        result.map(terms::answer).map_err(|error| terms::error(&error))
    }

    /// Answers `/healthz`, `/readyz` and `/metrics`, also while stopping, until it is dropped.
    pub fn serve(&self, listener: TcpListener) -> impl Future<Output = ()> + Send + 'static {
        let routes = self.probes().merge(self.metrics_route());
        if let Ok(address) = listener.local_addr() {
            tracing::info!(metrics_address = %address, "answering /metrics");
        }
        let never = CancellationToken::new();
        http::listen(listener.into(), http::finish(routes, None), http::Settings::default(), never.clone(), never)
    }

    pub(crate) fn probes(&self) -> Router {
        Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready)).with_state(self.clone())
    }

    pub(crate) fn metrics_route(&self) -> Router {
        Router::new().route("/metrics", get(metrics)).with_state(self.clone())
    }

    /// Restarts a fork server that has died, so it can block.
    async fn layers(&self) -> Result<Layers> {
        let glovebox = self.glovebox().clone();
        http::blocking(move || glovebox.layers()).await
    }
}

async fn ready(State(supervisor): State<Supervisor>) -> Result<&'static str, Problem> {
    let stopping = supervisor.stopping().is_cancelled().then(|| "the process is stopping".to_owned());
    if let Some(trouble) = stopping.or_else(|| lock(&supervisor.0.trouble).clone()) {
        return Err(Error::new(ErrorKind::Busy, trouble).into());
    }
    let load = supervisor.glovebox().load();
    if load.running < load.concurrency {
        // A real decoder is taken, and it is healthy if it refuses an empty file.
        let refusal = supervisor.glovebox().inspect_async(Vec::new(), &Options::default()).await.err();
        if let Some(why) = refusal.filter(|why| !matches!(why.kind(), ErrorKind::Unsupported | ErrorKind::Corrupt)) {
            return Err(Error::new(ErrorKind::Sandbox, why).into());
        }
    } else if load.queued >= load.queue && load.queue > 0 {
        return Err(Error::new(ErrorKind::Busy, "every worker is busy and the queue is full").into());
    }
    supervisor.layers().await.map_err(|why| Error::new(ErrorKind::Sandbox, why))?;
    Ok("ready\n")
}

async fn metrics(State(supervisor): State<Supervisor>) -> Result<impl IntoResponse, Problem> {
    let layers = supervisor.layers().await.unwrap_or_default();
    supervisor.0.metrics.sample(supervisor.glovebox(), layers);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &lock(&supervisor.0.registry))
        .map_err(|why| Error::io("write the metrics", why))?;
    Ok(([(CONTENT_TYPE, OPENMETRICS)], text))
}
