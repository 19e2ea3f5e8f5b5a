//! Runs the decode task in the fuzzer's own process, against a thread that stands in for the broker.
//!
//! A finding is a panic in our own code, or an honest decoder's stream that the host would reject.

use std::io::{Read, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{panic, thread};

use glovebox_media::{Checker, Format};
use glovebox_protocol::frame::{self, Lengths};
use glovebox_protocol::message::{FromWorker, ToWorker};
use glovebox_protocol::{Error, codec};
use glovebox_worker::Job;

/// The worker's end and the broker's. One pair serves all runs.
static CHANNEL: LazyLock<Mutex<(UnixStream, UnixStream)>> = LazyLock::new(|| {
    // libFuzzer's hook aborts. A dependency's panic costs one `crash` error and is theirs to fix.
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| !place.file().contains("/registry/")) {
            abort(panic);
        }
    }));
    Mutex::new(UnixStream::pair().unwrap())
});

/// Decodes `file`. Its length picks the job, so that a seed stays a valid file.
pub fn decode(file: &[u8], accept: &[Format]) {
    let request = crate::job(file.len() as u8, accept);
    let (workers_end, brokers_end) = &*CHANNEL.lock().unwrap_or_else(PoisonError::into_inner);
    let mut checker = Checker::new(&request);
    let reply = thread::scope(|scope| {
        scope.spawn(|| serve(brokers_end, file, &mut checker).unwrap());
        let job = Job::unconfined(OwnedFd::from(workers_end.try_clone().unwrap()).into(), file.len() as u64);
        let request = codec::encode(&request).unwrap();
        let reply = panic::catch_unwind(panic::AssertUnwindSafe(|| glovebox_converters::TASKS[0].run(&request, &job)));
        send(workers_end, &FromWorker::Done, &[]).unwrap();
        reply
    });
    if let Ok(Ok(reply)) = reply {
        checker.end().and_then(|()| checker.report(codec::decode(&reply)?)).unwrap();
    }
}

fn serve(socket: &UnixStream, file: &[u8], checker: &mut Checker) -> Result<(), Error> {
    let read = |len| {
        let mut bytes = vec![0; len];
        (&mut &*socket).read_exact(&mut bytes).map(|()| bytes)
    };
    loop {
        let lengths = Lengths::parse(read(frame::PREFIX)?.try_into().unwrap())?;
        let (message, bulk) = (codec::decode(&read(lengths.message)?)?, read(lengths.bulk)?);
        match message {
            FromWorker::Read { offset, len, .. } => {
                let rest = file.get(offset as usize..).unwrap_or_default();
                send(socket, &ToWorker::Bytes, &rest[..rest.len().min(len as usize)])?;
            }
            FromWorker::Open(_) => send(socket, &ToWorker::Opened(None), &[])?,
            FromWorker::Piece { note } => {
                let (note, data) = bulk.split_at(note as usize);
                checker.piece(codec::decode(note)?, data.len())?;
            }
            _ => return Ok(()),
        }
    }
}

fn send(mut socket: &UnixStream, message: &impl serde::Serialize, bulk: &[u8]) -> Result<(), Error> {
    Ok(socket.write_all(&[&frame::head(message, bulk.len())?, bulk].concat())?)
}
