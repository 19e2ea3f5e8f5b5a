//! Turns what a worker prints into lines that are safe to log: few, short and escaped.
//!
//! The bytes come on a socket of their own, which a worker has only if the host asks for diagnostics.
//! They have no say in the job's verdict.

use crate::control::Severity;
use crate::escape;

/// Most lines that one worker gets into the log.
pub const MAX_LINES: usize = 1000;
/// Bytes that are kept of a line, before it is escaped.
pub const MAX_LINE: usize = 1024;

/// One worker's diagnostics.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Journal {
    line: Vec<u8>,
    lines: usize,
}

impl Journal {
    /// Takes the worker's next bytes, and gives `log` each line that they complete.
    pub fn take(&mut self, bytes: &[u8], mut log: impl FnMut(Severity, &str)) {
        if self.lines > MAX_LINES {
            return;
        }
        for &byte in bytes {
            if byte == b'\n' {
                self.end_line(&mut log);
            } else if self.line.len() < MAX_LINE {
                self.line.push(byte);
            }
        }
    }

    /// Gives `log` the line in hand. It is for the end too, which may come without a line feed.
    pub fn end_line(&mut self, mut log: impl FnMut(Severity, &str)) {
        if self.line.is_empty() {
            return;
        }
        self.lines += 1;
        if self.lines <= MAX_LINES {
            let line = escape(&String::from_utf8_lossy(&self.line));
            let (severity, text) = Severity::split_off(&line).unwrap_or((Severity::Info, &line));
            log(severity, text);
        } else if self.lines == MAX_LINES + 1 {
            log(Severity::Warn, &format!("the worker printed over {MAX_LINES} lines; the rest is dropped"));
        }
        self.line.clear();
    }
}
