//! `glovebox serve`, on loopback, against the real command.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod caps;
mod client;
mod docs;
mod helpers;
mod lifecycle;
mod named;
mod operating;
mod routes;
mod server;
mod settings;
mod sharing;
mod signed;
mod soak;
