//! glovebox as a long-running process: an HTTP service, or a consumer of queued jobs.
//!
//! All of this runs in the host. It is what `glovebox serve` and `glovebox consume` are made of.

#![forbid(unsafe_code)]

#[cfg(feature = "queue")]
mod clients;
pub mod http;
pub mod json;
pub mod log;
mod metrics;
#[cfg(feature = "queue")]
pub mod queue;
#[cfg(feature = "queue")]
mod store;
mod supervisor;
mod terms;

#[cfg(feature = "queue")]
pub use store::Store;
pub use supervisor::Supervisor;
