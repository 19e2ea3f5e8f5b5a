//! Confinement on Linux, in the order that it happens: `launch`, `namespaces`, `server`, `worker`.

mod filter;
mod hint;
mod launch;
mod namespaces;
mod rules;
mod ruleset;
mod server;
mod standalone;
pub mod steps;
mod sys;
#[cfg(test)]
mod tests;
mod worker;

use std::fmt::Display;

pub use hint::describe_call;
pub(crate) use standalone::{pledge, unveil};
pub(crate) use sys::exit;
pub use sys::{Constructor, enter};

/// Names the step of confinement that failed.
pub trait Step<T> {
    /// Words the error as "cannot `name`: why".
    fn step(self, name: impl Display) -> Result<T, String>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, name: impl Display) -> Result<T, String> {
        self.map_err(|why| format!("cannot {name}: {why}"))
    }
}
