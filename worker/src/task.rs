//! What a worker runs.

use std::fs::File;

use glovebox_protocol::Failure;
use glovebox_protocol::codec::Codec;
use glovebox_protocol::message::FromWorker;
use serde::{Serialize, de::DeserializeOwned};

use crate::channel::Channel;
use crate::job::Runner;
use crate::{Job, Pledge, Unveil, diagnostics, panics};

/// Work on an untrusted file, done in a fresh confined process each time.
///
/// Name each task in the program's `worker_program!`.
pub trait Task {
    /// What the host asks, besides the input. At most 8 MiB when encoded.
    type Request: Serialize + DeserializeOwned;
    /// The answer. At most 8 MiB when encoded and 64 levels deep: stream anything larger.
    type Reply: Serialize + DeserializeOwned;

    /// The system calls that [`run`](Self::run) may make.
    const PLEDGE: Pledge = Pledge::STDIO;

    /// How the request, the reply and the notes of pieces are encoded. The default takes any serde type.
    const CODEC: Codec = Codec::SelfDescribing;

    /// How the broker asks the worker program for this task. It must be unique in that program.
    fn name() -> &'static str {
        std::any::type_name::<Self>()
    }

    /// The absolute paths that the task may open, given [`Pledge::READ`] or [`Pledge::WRITE`].
    /// Workers of a host that runs as root open them as uid 65534.
    fn unveil() -> Unveil {
        Unveil::new()
    }

    /// Runs once for each fork server, before any confinement and with no job's data, to build
    /// tables and initialise libraries. Every worker inherits the memory that it fills, but no
    /// descriptor. It must start no thread.
    fn warm_up() {}

    /// Does one job, confined.
    fn run(request: Self::Request, job: &Job) -> Result<Self::Reply, Failure>;
}

/// A [`Task`] with its types erased, as a worker program lists it.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub(crate) name: fn() -> &'static str,
    pub(crate) pledge: Pledge,
    pub(crate) codec: Codec,
    pub(crate) unveil: fn() -> Unveil,
    pub(crate) warm_up: fn(),
    pub(crate) run: fn(&[u8], &Job) -> Result<Vec<u8>, Failure>,
}

impl Entry {
    /// The entry for `T`.
    pub const fn of<T: Task>() -> Self {
        Self {
            name: T::name,
            pledge: T::PLEDGE,
            codec: T::CODEC,
            unveil: T::unveil,
            warm_up: T::warm_up,
            run: run_encoded::<T>,
        }
    }

    /// Runs the task, and tells the broker how that went.
    pub(crate) fn work(&self, request: &[u8], job: &Job) -> Result<(), Failure> {
        let outcome = panics::catch(|| (self.run)(request, job));
        diagnostics::flush();
        let last_word = match outcome {
            Ok(reply) => match reply.and_then(|reply| job.channel().send(&FromWorker::Done, &[], &reply)) {
                Ok(()) => return Ok(()),
                Err(failure) => FromWorker::Failed(failure),
            },
            Err(message) => FromWorker::Panicked(message),
        };
        job.channel().send(&last_word, &[], &[])
    }

    /// For `glovebox::testing`: does one job on this thread, with nothing confined.
    #[doc(hidden)]
    pub fn work_unconfined(&self, socket: File) -> Result<(), Failure> {
        let mut channel = Channel::new(socket);
        let (input_len, request) = channel.await_job()?;
        self.work(&request, &Job::new(channel, input_len, self.codec, Runner::TestThread))
    }

    /// For the fuzzers: runs the task here, from an encoded request to an encoded reply.
    #[cfg(fuzzing)]
    pub fn run(&self, request: &[u8], job: &Job) -> Result<Vec<u8>, Failure> {
        (self.run)(request, job)
    }
}

fn run_encoded<T: Task>(request: &[u8], job: &Job) -> Result<Vec<u8>, Failure> {
    let request = T::CODEC.decode(request).map_err(|why| {
        Failure::usage(format_args!("the worker cannot read the request; is it the same build as the host? ({why})"))
    })?;
    job.encode(&T::run(request, job)?)
}
