//! On systems other than Linux with glibc nothing can be confined, so every run is refused.

use std::fs::File;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use glovebox_broker::Config;
use glovebox_protocol::{Error, Layers};

use crate::Ability;
use crate::message::{Fault, Order, Plan, Report, Status};

fn refuse<T>() -> Result<T, Error> {
    Err(crate::sandbox_error("confining a program needs Linux with glibc"))
}

pub extern "C" fn enter() {}

pub fn try_host(_: &Config) -> Result<(Layers, Result<(), String>), Error> {
    refuse()
}

pub fn calls(_: &[Ability]) -> Vec<&'static str> {
    Vec::new()
}

pub fn exit_status(_: Status) -> ExitStatus {
    ExitStatus::default()
}

pub trait Descriptor: Sized {
    fn into_file(self) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl<T> Descriptor for T {}

pub fn standard_stream(_: usize) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn supervise_here(_: Plan, _: &Config, _: [File; 3], _: Duration) -> Result<Report, Fault> {
    Ok(refuse()?)
}

#[derive(Debug)]
pub enum Supervisor {}

impl Supervisor {
    pub fn start(_: Plan, _: &Config, _: [File; 3]) -> Result<Self, Fault> {
        Ok(refuse()?)
    }

    pub fn order(&self, _: Order) {}

    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        || {}
    }

    pub fn report(&self, _: Duration) -> Result<Report, Fault> {
        match *self {}
    }
}
