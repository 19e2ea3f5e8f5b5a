//! `glovebox serve`, on loopback, against the real command.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod caps;
mod client;
mod docs;
mod helpers;
mod lifecycle;
mod routes;
mod server;
mod settings;
mod sharing;
mod soak;
