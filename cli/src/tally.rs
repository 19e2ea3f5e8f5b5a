//! Counts how the inputs of a run ended, for its summary and its exit code.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;

use glovebox::ErrorKind;

pub struct Tally {
    started: Instant,
    done: usize,
    pub skipped: usize,
    failed: BTreeMap<&'static str, usize>,
    exit_code: u8,
}

impl Tally {
    pub fn start() -> Self {
        Self { started: Instant::now(), done: 0, skipped: 0, failed: BTreeMap::new(), exit_code: 0 }
    }

    pub fn add(&mut self, failure: Option<ErrorKind>) {
        match failure {
            None => self.done += 1,
            Some(kind) => {
                *self.failed.entry(kind.name()).or_default() += 1;
                self.exit_code = self.exit_code.max(crate::terms::exit_code(kind));
            }
        }
    }

    /// Such as `97 done, 3 failed (2 corrupt, 1 limit) in 4.2 s`.
    pub fn summary(&self) -> String {
        let kinds: Vec<_> = self.failed.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
        let failed = self.failed.values().sum::<usize>();
        let seconds = self.started.elapsed().as_secs_f64();
        let skipped = if self.skipped > 0 { format!("{} skipped, ", self.skipped) } else { String::new() };
        format!("{} done, {skipped}{failed} failed{kinds} in {seconds:.1} s", self.done)
    }

    /// The highest of the failures' codes.
    pub fn exit_code(&self) -> ExitCode {
        self.exit_code.into()
    }
}
