//! The supervisor: it stays outside the box, starts init, and stands between the program and the host.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use glovebox_broker::{Config, outside};
use glovebox_protocol::control::Confinement;
use glovebox_protocol::{Error, ErrorKind, Layer, Layers};
use glovebox_worker::program::steps::{self, Ruleset, Step};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::{prctl, wait::waitpid};
use nix::unistd::{Pid, Uid};

use super::explain::Explainer;
use super::handle::{FLAG, GREETING, OPTED_IN};
use super::init::{Blueprint, FromInit, Started};
use super::relay::{self, Streams};
use super::scratch::Scratch;
use super::view::View;
use super::{sys, watch, wire};
use crate::message::{Cap, End, Fault, Order, Plan, Report};
use crate::{sandbox_error, usage};

/// How long the output of a program that we ended may wait for its reader.
const GRACE: Duration = Duration::from_millis(200);

/// A constructor. It becomes a supervisor and never returns, if a host started this process as one.
pub extern "C" fn enter() {
    OPTED_IN.store(true, Ordering::Relaxed);
    if std::env::args_os().nth(1).is_some_and(|argument| argument == FLAG) && !sys::is_privileged() {
        steps::exit(serve().is_err().into());
    }
}

fn serve() -> io::Result<()> {
    steps::close_from(3);
    steps::reset_signals().map_err(io::Error::other)?;
    let host = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    wire::send(&host, &GREETING)?;
    let streams = sys::receive_streams(&host)?;
    let (plan, cgroup) = wire::receive(&host)?;
    match Run::start(plan, cgroup, streams, None) {
        Ok(run) => {
            wire::send(&host, &Ok::<(), Fault>(()))?;
            run.obey(host.clone())?;
            run.finish(|report| wire::send(&host, &report))
        }
        Err(fault) => wire::send(&host, &Err::<(), _>(fault)),
    }
}

pub fn supervise_here(plan: Plan, config: &Config, streams: [File; 3], time: Duration) -> Result<Report, Fault> {
    let cgroup = outside::join_cgroup(config, std::process::id());
    Ok(Run::start(plan, cgroup, streams, Some(time))?.finish(|report| report))
}

/// What the supervisor's threads tell it.
pub enum Event {
    /// A relay of output has ended, perhaps for a reason that ends the run.
    Relayed(Option<End>),
    /// The host's deadline.
    Deadline(Option<Instant>),
    /// The host has let go.
    HostLeft,
}

/// A program that has been executed.
struct Run {
    init: Init,
    /// The program's process group, if we can name it. In a PID namespace it dies with init.
    group: Option<Pid>,
    layers: Layers,
    explainer: Option<Explainer>,
    relays: usize,
    deadline: Option<Instant>,
    events: (mpsc::Sender<Event>, mpsc::Receiver<Event>),
}

/// Dropping it ends the run, and waits until nothing is left of it.
struct Init {
    pid: Pid,
    socket: Arc<UnixStream>,
    scratch: Scratch,
}

impl Drop for Init {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = waitpid(self.pid, None);
        // Init has done this, unless it was killed.
        self.scratch.remove();
    }
}

impl Run {
    fn start(
        plan: Plan,
        cgroup: Result<(), String>,
        streams: [File; 3],
        time: Option<Duration>,
    ) -> Result<Self, Fault> {
        if !steps::never_had_threads() {
            return Err(usage("a process that has started a thread cannot be a supervisor").into());
        }
        // These would end us for a closed pipe, a full file or a terminal that is not ours now.
        SigSet::from_iter([Signal::SIGPIPE, Signal::SIGXFSZ, Signal::SIGTTIN]).thread_block().step("block signals")?;
        let mut confinement = Confinement::default();
        confinement.layers = Layers::MANDATORY;
        confinement.record(Layer::Cgroup, cgroup);
        confinement.record(Layer::Unprivileged, choose_user(&plan));
        confinement.record(Layer::Landlock, Ruleset::deny_all().map(drop));
        let view = View::new(&plan)?;
        let streams = Streams::new(streams).map_err(|why| Error::io("open the program's streams", why))?;
        let deadline = time.and_then(|time| Instant::now().checked_add(time));

        let blueprint = Blueprint { plan: &plan, view: &view, streams: &streams.inside, deadline };
        let (init, started, layers) = start_init(&blueprint, confinement)?;
        let events = mpsc::channel();
        let stop = Arc::new(stopper(&init.socket));
        let relays = streams.relay(plan.caps.output, &events.0, stop).step("start a thread")?;
        Ok(Self {
            group: (!layers.contains(Layer::Namespaces)).then_some(Pid::from_raw(started.pid)),
            explainer: plan.explain.then(|| Explainer::new(view, started.traced)),
            init,
            layers,
            relays,
            deadline,
            events,
        })
    }

    /// Passes the host's orders on to init, and its leaving too.
    fn obey(&self, host: Arc<UnixStream>) -> io::Result<()> {
        let init = self.init.socket.clone();
        let events = self.events.0.clone();
        relay::in_background(move || {
            while let Ok(order @ Order::Deadline(time)) = wire::receive(&host) {
                let _ = events.send(Event::Deadline(Instant::now().checked_add(time)));
                let _ = wire::send(&init, &order);
            }
            stopper(&init)();
            let _ = events.send(Event::HostLeft);
        })
    }

    /// Waits for the end, and has the report delivered before it waits for init to be torn down.
    fn finish<T>(mut self, deliver: impl FnOnce(Report) -> T) -> T {
        let mut report = self.hear_init();
        report.layers = self.layers;
        report.explanation = self.explainer.take().map(Explainer::finish);
        report.end = self.drain(report.end);
        deliver(report)
    }

    fn hear_init(&mut self) -> Report {
        loop {
            match (wire::receive(&self.init.socket), &mut self.explainer) {
                (Ok(FromInit::Refused(refused)), Some(explainer)) => explainer.add(refused),
                (Ok(FromInit::Ended(report)), _) => return report,
                _ => break,
            }
        }
        // Once init has gone, its orphans are ours.
        if let Some(group) = self.group {
            watch::end_group(group, Some(group));
        }
        self.init.scratch.remove();
        let error = Error::new(ErrorKind::Interrupted, "the program's init process was killed from outside; try again");
        Report {
            end: End::Failed(error.into()),
            cpu_time: Duration::ZERO,
            peak_memory: 0,
            layers: self.layers,
            explanation: None,
        }
    }

    /// Waits until the program's output has been delivered, and returns the end that counts.
    fn drain(&mut self, mut end: End) -> End {
        while self.relays > 0 {
            let time = match (&end, self.deadline) {
                (End::Finished(_), Some(deadline)) => deadline.saturating_duration_since(Instant::now()).max(GRACE),
                (End::Finished(_), None) => Duration::MAX,
                _ => GRACE,
            };
            match self.events.1.recv_timeout(time) {
                Ok(Event::Relayed(trouble)) => {
                    self.relays -= 1;
                    if let (Some(trouble), End::Finished(_) | End::Stopped) = (trouble, &end) {
                        end = trouble;
                    }
                }
                Ok(Event::Deadline(deadline)) => self.deadline = deadline,
                Ok(Event::HostLeft) if matches!(end, End::Finished(_)) => end = End::Stopped,
                Ok(Event::HostLeft) => {}
                Err(_) if matches!(end, End::Finished(_)) => return End::Over(Cap::Time),
                Err(_) => break,
            }
        }
        end
    }
}

/// Has init end the program and report.
fn stopper(init: &Arc<UnixStream>) -> impl Fn() + Send + Sync + use<> {
    let init = init.clone();
    move || drop(init.shutdown(Shutdown::Write))
}

/// Root's program stays uid 0, with no capabilities, unless the operator insists.
fn choose_user(plan: &Plan) -> Result<(), String> {
    if plan.required.contains(&Layer::Unprivileged) {
        steps::leave_root()
    } else if Uid::effective().is_root() || Uid::current().is_root() {
        Err("root's program keeps uid 0, so that it can use root's files".into())
    } else {
        Ok(())
    }
}

/// Starts init in namespaces, or else without. A host can refuse any step of making them, and the
/// first attempt cannot be undone, so the second gets a fresh process.
fn start_init(blueprint: &Blueprint, mut confinement: Confinement) -> Result<(Init, Started, Layers), Fault> {
    let has_landlock = confinement.layers.contains(Layer::Landlock);
    let check = |confinement: &Confinement| {
        let missing = blueprint.plan.required.iter().find_map(|layer| Some((*layer, confinement.gap(*layer)?)));
        missing.map_or(Ok(()), |(layer, why)| Err(outside::missing_layer(layer, why)))
    };
    check(&confinement)?;
    let why = match attempt(blueprint, Scratch::Mounted, has_landlock)? {
        Ok((init, started)) => return Ok((init, started, confinement.layers.with(Layer::Namespaces))),
        Err(why) => why,
    };
    confinement.record(Layer::Namespaces, Err(why.clone()));
    check(&confinement)?;
    if !has_landlock {
        let remedies = format_args!("Either {}; or {}", Layer::Landlock.remedy(), Layer::Namespaces.remedy());
        let why =
            format_args!("a program needs Landlock or namespaces, and this host gives neither ({why}). {remedies}");
        return Err(sandbox_error(why).into());
    }
    prctl::set_child_subreaper(true).step("adopt init's orphans")?;
    let (init, started) = attempt(blueprint, Scratch::in_temporary_folder()?, has_landlock)??;
    Ok((init, started, confinement.layers))
}

/// The inner error says why this host does not give init its box. The program has not run then.
fn attempt(
    blueprint: &Blueprint,
    scratch: Scratch,
    has_landlock: bool,
) -> Result<Result<(Init, Started), String>, Fault> {
    let spawned = UnixStream::pair().step("make a socket").and_then(|(socket, theirs)| {
        let pid = blueprint.spawn(theirs, &scratch, has_landlock)?;
        Ok((pid, Arc::new(socket)))
    });
    let init = match spawned {
        Ok((pid, socket)) => Init { pid, socket, scratch },
        Err(why) => {
            scratch.remove();
            return Ok(Err(why));
        }
    };
    if let Err(why) = wire::receive(&init.socket).unwrap_or_else(|_| Err::<(), _>("the attempt was killed".into())) {
        return Ok(Err(why));
    }
    let started = wire::receive::<Result<_, Fault>>(&init.socket).step("hear from init")??;
    Ok(Ok((init, started)))
}
