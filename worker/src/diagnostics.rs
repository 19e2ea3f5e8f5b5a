//! Prints a worker's `tracing` events and `log` records on standard error, for a host that listens there.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use glovebox_protocol::control::Severity;
use glovebox_protocol::escape;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

static IS_ON: AtomicBool = AtomicBool::new(false);

/// Prints all that is at least as severe as `least`.
pub(crate) fn turn_on(least: Severity) {
    IS_ON.store(true, Ordering::Relaxed);
    // Either fails only if `warm_up` has installed the task's own, which then stays.
    let _ = tracing::subscriber::set_global_default(Printer { least });
    let _ = log::set_logger(Box::leak(Box::new(Printer { least })));
    log::set_max_level(log::LevelFilter::Trace);
}

/// For the end of a job: a last line without a line feed would stay in Rust's buffer.
pub(crate) fn flush() {
    if IS_ON.load(Ordering::Relaxed) {
        let _ = io::stdout().flush();
    }
}

/// One write, so that threads do not mix their lines. It first ends any line that was left open.
pub(crate) fn print(severity: Severity, text: fmt::Arguments) {
    let line = format!("\n{}{}\n", severity.prefix(), escape(&text.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// The severity of a `tracing` level.
pub fn severity_of(level: Level) -> Severity {
    match level {
        Level::ERROR => Severity::Error,
        Level::WARN => Severity::Warn,
        Level::INFO => Severity::Info,
        Level::DEBUG => Severity::Debug,
        Level::TRACE => Severity::Trace,
    }
}

fn severity_of_log(level: log::Level) -> Severity {
    match level {
        log::Level::Error => Severity::Error,
        log::Level::Warn => Severity::Warn,
        log::Level::Info => Severity::Info,
        log::Level::Debug => Severity::Debug,
        log::Level::Trace => Severity::Trace,
    }
}

struct Printer {
    least: Severity,
}

impl log::Log for Printer {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        severity_of_log(metadata.level()) >= self.least
    }

    fn log(&self, record: &log::Record) {
        if log::Log::enabled(self, record.metadata()) {
            print(severity_of_log(record.level()), format_args!("{}: {}", record.target(), record.args()));
        }
    }

    fn flush(&self) {}
}

/// Events alone: their span is the host's.
impl Subscriber for Printer {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && severity_of(*metadata.level()) >= self.least
    }

    fn event(&self, event: &Event) {
        let mut fields = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(fields, " {value:?}"),
                name => write!(fields, " {name}={value:?}"),
            };
        });
        let metadata = event.metadata();
        print(severity_of(*metadata.level()), format_args!("{}:{fields}", metadata.target()));
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
