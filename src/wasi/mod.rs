//! Runs a WASI command module as a task, for a parser in any language that compiles to WebAssembly.
//!
//! The module reads the input from standard input and writes the output to standard output. It has no
//! files, no environment and no network. It runs on wasmtime, inside the same five system calls as the
//! converters, so WebAssembly's own checks are a second wall: a wild write is a trap, and so an error.
//!
//! ```no_run
//! use glovebox::sandbox::Broker;
//! use glovebox::wasi::{Args, Module, Wasi};
//!
//! struct Unpack;
//!
//! impl Module for Unpack {
//!     fn load() -> std::io::Result<Vec<u8>> {
//!         std::fs::read("/usr/local/lib/unpack.wasm") // or `include_bytes!`
//!     }
//! }
//!
//! glovebox::worker_program!(Wasi<Unpack>);
//!
//! fn main() -> glovebox::Result<()> {
//!     let (upload, mut unpacked) = (std::fs::File::open("upload.bin")?, Vec::new());
//!     let args = Args::new(["unpack", "--strict"])?;
//!     Broker::new()?.call::<Wasi<Unpack>>(args, upload).output(&mut unpacked).run()?;
//!     Ok(())
//! }
//! ```

mod calls;
mod engine;
mod memory;
mod process;

use std::io;
use std::marker::PhantomData;

use glovebox_protocol::{Error, Failure};
use glovebox_worker::{Job, Pledge, Task};
use serde::{Deserialize, Serialize};

/// A WASI command module (preview 1). [`Wasi`] makes a task of it.
pub trait Module {
    /// Whether an exit status other than 0 is a reply. If not, it is a `corrupt` error that quotes the
    /// end of standard error.
    const ANY_STATUS: bool = false;

    /// The module's bytes. They are compiled once for each fork server, before it confines itself: like
    /// the rest of the worker program they must come from you, and never from an upload.
    ///
    /// # Errors
    ///
    /// Each job then fails with `usage`, as it does if the bytes are not a module.
    fn load() -> io::Result<Vec<u8>>;

    /// As [`Task::name`].
    fn name() -> &'static str {
        std::any::type_name::<Self>()
    }
}

/// The task that runs `M`. Name it in [`worker_program!`](crate::worker_program).
pub struct Wasi<M>(PhantomData<M>);

/// A module's arguments, for one job.
#[derive(Debug, Serialize, Deserialize)]
pub struct Args {
    words: Vec<String>,
    /// A worker cannot ask the kernel for random bytes, so the module's come from this.
    seed: [u8; 32],
}

impl Args {
    /// The first word is the program's name, as in C's `argv`.
    ///
    /// # Errors
    ///
    /// `io` if the system gives no random bytes.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|why| Error::io("get random bytes", why))?;
        Ok(Self { words: words.into_iter().map(Into::into).collect(), seed })
    }
}

/// How a module ended.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exit {
    /// 0, unless the module has [`ANY_STATUS`](Module::ANY_STATUS).
    pub status: u32,
    /// The last 64 KiB of its standard error. [`escape`](crate::escape) it for a terminal or a log.
    pub stderr: String,
}

impl<M: Module> Task for Wasi<M> {
    type Request = Args;
    type Reply = Exit;
    const PLEDGE: Pledge = Pledge::CLOCK;

    fn name() -> &'static str {
        M::name()
    }

    fn warm_up() {
        engine::prepare(M::name(), M::load);
    }

    fn run(args: Args, job: &Job) -> Result<Exit, Failure> {
        let (ending, process) = engine::run(M::name(), process::Process::new(args, job))?;
        let stderr = process.finish()?;
        match ending {
            engine::Ending::Exited(status) if status == 0 || M::ANY_STATUS => Ok(Exit { status, stderr }),
            engine::Ending::Exited(status) => Err(failed(format_args!("exited with status {status}"), &stderr)),
            engine::Ending::Trapped(trap) => Err(failed(format_args!("was stopped by a {trap}"), &stderr)),
        }
    }
}

fn failed(how: std::fmt::Arguments, stderr: &str) -> Failure {
    match stderr.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last_line) => Failure::corrupt(format_args!("the module {how}: {last_line}")),
        None => Failure::corrupt(format_args!("the module {how}")),
    }
}
