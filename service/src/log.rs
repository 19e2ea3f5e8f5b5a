//! Logs as JSON lines on stderr. Whatever a client or a file put in a field is escaped.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;

/// Sends this process's `tracing` events at `level` and above to stderr. Later calls do nothing.
pub fn init(level: LevelFilter) {
    let json = tracing_subscriber::fmt().json().flatten_event(true).with_current_span(false);
    // Logging an error about stderr to stderr would panic, and a lost log reader must not end jobs.
    json.log_internal_errors(false).with_max_level(level).with_writer(|| Stderr).try_init().ok();
}

/// It is given a whole line at a time.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(crate::json::escape(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
