//! The Prometheus metrics of jobs. Every label's value comes from a fixed set, never from a client.

use std::time::Instant;

use glovebox::{Answer, ErrorKind, Glovebox, Layer, Layers, Operation, Result};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    jobs: Family<Labels<4>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
    violations: Counter,
    crashes: Counter,
    running: Gauge,
    queued: Gauge,
    spooled: Gauge,
    layers: Family<Labels<1>, Gauge>,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(r: &mut Registry) -> Self {
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 2.0, 17));
        Self {
            jobs: add(r, "jobs", "Jobs by operation, input format, output format and outcome", Family::default()),
            seconds: add(
                r,
                "job_duration_seconds",
                "Time in the queue and at work",
                Family::new_with_constructor(buckets),
            ),
            violations: add(
                r,
                "violations",
                "Workers that made a forbidden call or broke the protocol",
                Counter::default(),
            ),
            crashes: add(r, "crashes", "Workers that panicked or died by a signal", Counter::default()),
            running: add(r, "jobs_running", "Jobs that have workers", Gauge::default()),
            queued: add(r, "queue_depth", "Jobs that wait for workers", Gauge::default()),
            spooled: add(r, "spooled_bytes", "Bytes of uploads and of unsent outputs that are held", Gauge::default()),
            layers: add(r, "layer", "1 if the layer confines workers here, else 0", Family::default()),
        }
    }

    /// Starts the clock on a job that is to write `output`.
    pub fn begin(&self, operation: Operation, output: &'static str) -> Tally<'_> {
        Tally {
            metrics: self,
            operation,
            input: "unknown",
            output,
            failure: Some(ErrorKind::Cancelled),
            start: Instant::now(),
        }
    }

    /// Sets the gauges, just before they are read.
    pub fn sample(&self, glovebox: &Glovebox, layers: Layers) {
        let load = glovebox.load();
        self.spooled.set(glovebox.spooled_bytes() as i64);
        self.running.set(load.running as i64);
        self.queued.set(load.queued as i64);
        for layer in Layer::ALL {
            self.layers.get_or_create(&[("layer", layer.name())]).set(layers.contains(*layer).into());
        }
    }
}

/// Counts a job when dropped: as cancelled, unless it has been told the result.
pub(crate) struct Tally<'a> {
    metrics: &'a Metrics,
    operation: Operation,
    input: &'static str,
    output: &'static str,
    failure: Option<ErrorKind>,
    start: Instant,
}

impl Tally<'_> {
    pub fn end(mut self, result: &Result<Answer>) {
        self.failure = result.as_ref().err().map(glovebox::Error::kind);
        if let Ok(answer) = result {
            self.input = answer.facts().format.name();
        }
        if let (Ok(Answer::Files(converted)), "auto") = (result, self.output) {
            self.output = converted.output().format.name();
        }
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        let operation = ("operation", self.operation.name());
        let outcome = ("outcome", self.failure.map_or("ok", ErrorKind::name));
        self.metrics.jobs.get_or_create(&[operation, ("format", self.input), ("output", self.output), outcome]).inc();
        if self.failure != Some(ErrorKind::Busy) {
            self.metrics.seconds.get_or_create(&[operation]).observe(self.start.elapsed().as_secs_f64());
        }
        self.metrics.violations.inc_by((self.failure == Some(ErrorKind::Violation)).into());
        self.metrics.crashes.inc_by((self.failure == Some(ErrorKind::Crash)).into());
    }
}
