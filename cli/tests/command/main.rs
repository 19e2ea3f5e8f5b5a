//! The command's own behaviour: arguments, batches, names, streams and signals.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod batches;
mod choices;
mod limits;
mod outputs;
mod pages;
mod presets;
mod streams;

use support::Scratch;
use support::samples::{pdf, png};

/// A folder with a 40 by 20 PNG under each of these names.
fn with_pictures(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        scratch.write(name, png(40, 20));
    }
    scratch
}

impl Scratch {
    /// Runs the command with arguments that have no spaces in them.
    fn line(&self, arguments: &str) -> support::Run {
        self.run(&arguments.split(' ').collect::<Vec<_>>())
    }

    fn size_of(&self, name: &str) -> (u32, u32) {
        support::pixels(&self.read(name)).dimensions()
    }
}
