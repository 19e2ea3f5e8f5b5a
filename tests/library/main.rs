//! The library's host side, against real confined workers that follow a script.
//!
//! This program registers its own tasks under the converters' names, so a test can make the
//! decoder or the encoder say anything that a taken-over one could.

mod actors;
#[cfg(feature = "tokio")]
mod asynchronous;
mod jobs;
mod lies;
mod options;
mod tasks;

glovebox_worker::worker_program!(actors::Decoder, actors::Encoder);
