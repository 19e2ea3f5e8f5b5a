//! The broker's handle on one fork server. `protocol::control` describes their conversation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use glovebox_protocol::control::{Caps, Confinement, GREETING, MAX_PACKET, Order, Report};
use glovebox_protocol::{Error, Layer, codec};

use crate::clock::countdown;
use crate::os::{Process, Socket};
use crate::program::{Program, unusable};
use crate::{Config, cgroup, sandbox_error};

/// A start takes milliseconds; this is for a machine that is swapping.
const START_TIME: Duration = Duration::from_secs(10);

/// A fork server that has been exec'd and is setting itself up.
pub(crate) struct Starting {
    process: Process,
    cgroup: Result<(), String>,
}

/// A fork server with every required layer. It ends when the last handle on it is dropped.
pub(crate) struct Server {
    process: Process,
    pub confinement: Confinement,
    retired: AtomicBool,
}

/// A worker that has been asked for. Dropping it kills it.
pub(crate) struct Worker {
    pub sockets: Arc<Sockets>,
    /// Where it prints, if the host wants diagnostics.
    pub printed: Option<Socket>,
    pub caps: Caps,
    pub server: Arc<Server>,
}

pub(crate) struct Sockets {
    pub channel: Socket,
    pub leash: Socket,
}

impl Starting {
    pub fn new(task: &str, program: &Program, config: &Config) -> Result<Self, Error> {
        let process = Process::spawn(&program.file, task)
            .map_err(|why| unusable(task, format_args!("cannot run {}: {why}", program.path.display())))?;
        let cgroup = cgroup::join(config.cgroup.as_deref(), process.id());
        // If this fails the program has already gone, which `finish` reports.
        let _ = process.control.send([&[0], &[]], &|| Duration::ZERO);
        Ok(Self { process, cgroup })
    }

    /// Waits for the handshake.
    pub fn finish(self, task: &str, program: &Program, config: &Config) -> Result<Server, Error> {
        let wrong = |how: &str| unusable(task, format_args!("{} {how}", program.path.display()));
        // A spare can have been stopped while it waited.
        self.process.wake();
        let time_left = countdown(START_TIME);
        let greeting = self.process.control.receive_packet(&time_left).unwrap_or_default();
        if greeting != GREETING.as_bytes() {
            self.process.kill();
            return Err(match str::from_utf8(&greeting) {
                Ok(other) if other.starts_with("glovebox ") => wrong(&format!("is {other}, not {GREETING}")),
                _ => wrong("is not a glovebox worker program"),
            });
        }
        let report = self.process.control.receive_packet(&time_left).unwrap_or_default();
        let mut confinement = match codec::decode(&report).ok() {
            Some(Report::Serving(confinement)) => confinement,
            Some(Report::UnknownTask) => return Err(wrong("has no such task")),
            Some(Report::Refused(why)) => return Err(sandbox_error(format_args!("cannot confine {task}: {why}"))),
            None => return Err(sandbox_error(format_args!("the fork server for {task} died as it started"))),
        };
        confinement.record(Layer::Cgroup, self.cgroup);
        for layer in config.required.iter().copied() {
            if let Some(why) = confinement.gap(layer) {
                return Err(missing_layer(layer, why));
            }
        }
        Ok(Server { process: self.process, confinement, retired: AtomicBool::new(false) })
    }
}

pub(crate) fn missing_layer(layer: Layer, why: &str) -> Error {
    sandbox_error(format_args!("the required layer {layer} is missing: {why}; {}", layer.remedy()))
}

impl Server {
    /// Asks for a worker, without waiting for it.
    pub fn fork(self: &Arc<Self>, order: Order) -> Result<Worker, Error> {
        let failed = |why| sandbox_error(format_args!("cannot ask for a worker: {why}"));
        let (channel, their_channel) = Socket::stream_pair().map_err(failed)?;
        let (leash, their_leash) = Socket::packet_pair().map_err(failed)?;
        let (printed, their_output) =
            order.diagnostics.map(|_| Socket::stream_pair()).transpose().map_err(failed)?.unzip();
        let mut theirs = vec![their_channel, their_leash];
        theirs.extend(their_output);
        let sent = self.process.control.send_sockets(&codec::encode(&order)?, theirs);
        sent.inspect_err(|_| self.retire()).map_err(failed)?;
        Ok(Worker { sockets: Arc::new(Sockets { channel, leash }), printed, caps: order.caps, server: self.clone() })
    }

    /// No further job goes to a worker of this server.
    pub fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
    }

    /// For a server that keeps a job waiting, most likely because it has been stopped. It is woken to
    /// finish the jobs that it has, and another takes its place.
    pub fn replace(&self) {
        self.retire();
        self.process.wake();
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Relaxed)
    }
}

impl Socket {
    /// The next packet from a fork server; empty once it has closed its end.
    pub(crate) fn receive_packet(&self, time_left: &dyn Fn() -> Duration) -> std::io::Result<Vec<u8>> {
        let mut packet = vec![0; MAX_PACKET];
        let len = self.receive(&mut packet, time_left)?;
        packet.truncate(len);
        Ok(packet)
    }
}
