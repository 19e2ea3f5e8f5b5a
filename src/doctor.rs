//! Finds out which layers hold on this host, by having real workers try to get past them.

use std::{fs, hint::black_box, io, net::UdpSocket};

use glovebox_broker::{Config, Input};
use glovebox_protocol::{Budget, Error, ErrorKind, Failure, Layer, Layers, Limit};
use glovebox_worker::{Entry, Job, Pledge, Task};
use serde::{Deserialize, Serialize};

use crate::sandbox::Broker;

pub(crate) const PROBES: &[Entry] = &[Entry::of::<Overstep>(), Entry::of::<LookAround>()];
const MEMORY_LIMIT: u64 = 64 << 20;

/// What [`doctor`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether every required layer holds.
    pub ok: bool,
    /// One finding for each layer.
    pub layers: Vec<Finding>,
    /// Whether other people's programs can be confined. Conversions do not depend on it.
    pub run: RunFinding,
}

/// How a program fared under [`run`](crate::run).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunFinding {
    /// Whether it ran, with every required layer.
    pub works: bool,
    /// The layers that it had.
    pub layers: Layers,
    /// Whether it could be traced, so that refusals can be explained and each new process is counted at once.
    pub traced: bool,
    /// What was seen, or why no program can run.
    pub detail: String,
}

/// How one layer fared.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which layer.
    pub layer: Layer,
    /// Whether workers have it.
    pub holds: bool,
    /// Whether workers refuse to run without it.
    pub required: bool,
    /// What was seen, or why the layer is missing.
    pub detail: String,
    /// How to get a missing layer.
    pub remedy: Option<&'static str>,
}

/// Tries each layer with real workers, configured as by `config`.
///
/// A host on which no worker can run is a diagnosis too: every layer is then missing, and says why.
pub fn doctor(mut config: Config) -> Diagnosis {
    let run = try_run(&config);
    let mut budget = Budget::default();
    let required = config.waive_required();
    budget.max_memory = MEMORY_LIMIT;
    let broker = Broker::with_config(config.budget(budget).warm(0));
    let findings = Layer::ALL.iter().map(|&layer| {
        let trial = broker.clone().map_err(|why| why.to_string()).and_then(|broker| try_layer(&broker, layer));
        let holds = trial.is_ok();
        let required = Layers::MANDATORY.contains(layer) || required.contains(layer);
        let detail = trial.map_or_else(|why| why, str::to_owned);
        Finding { layer, holds, required, detail, remedy: (!holds).then(|| layer.remedy()) }
    });
    let layers: Vec<_> = findings.collect();
    Diagnosis { ok: layers.iter().all(|finding| finding.holds || !finding.required), layers, run }
}

fn try_run(config: &Config) -> RunFinding {
    match glovebox_run::try_host(config) {
        Ok((layers, traced)) => {
            let gap = traced.as_ref().err().map(|gap| format!("; {gap}")).unwrap_or_default();
            RunFinding {
                works: true,
                layers,
                traced: traced.is_ok(),
                detail: format!("a program ran under {layers}{gap}"),
            }
        }
        Err(why) => RunFinding { works: false, layers: Layers::default(), traced: false, detail: why.to_string() },
    }
}

fn try_layer(broker: &Broker, layer: Layer) -> Result<&'static str, String> {
    let confinement = broker.prepare(&[Overstep::name()]).map_err(|why| why.to_string())?;
    if let Some(why) = confinement.gap(layer) {
        return Err(why.to_owned());
    }
    let overstep = |attempt| broker.run::<Overstep>(attempt, Input::empty()).map(drop);
    let stopped = |attempt, by: fn(&Error) -> bool| match overstep(attempt) {
        Err(error) if by(&error) => Ok(true),
        other => other.map(|()| false),
    };
    let view = || broker.run::<LookAround>((), Input::empty()).map(|finished| finished.reply);
    let runs = || overstep(Attempt::Nothing).map(|()| true);
    let (held, seen) = match layer {
        Layer::Seccomp => (
            stopped(Attempt::Socket, |error| error.kind() == ErrorKind::Violation),
            "a worker that made a socket was stopped",
        ),
        Layer::Rlimits => (
            stopped(Attempt::Allocate, |error| error.limit() == Some(Limit::Memory)),
            "a worker that went over its memory limit was stopped",
        ),
        Layer::Landlock => (view().map(|view| view.root_is_denied), "a worker that may open files could not open /"),
        Layer::Namespaces => (view().map(|view| view.root_is_empty), "a worker's root has no /proc, /etc or /usr"),
        Layer::NoNewPrivs => (runs(), "a worker with no capabilities installed its filter, which takes no_new_privs"),
        Layer::Unprivileged => (runs(), "a worker ran under a uid other than 0"),
        _ => (runs(), "a worker ran in the given cgroup"),
    };
    if held.map_err(|why| why.to_string())? { Ok(seen) } else { Err("it was set up, but did not stop a worker".into()) }
}

/// Tries one thing that its confinement forbids.
struct Overstep;

#[derive(Serialize, Deserialize)]
enum Attempt {
    Nothing,
    Socket,
    Allocate,
}

impl Task for Overstep {
    type Request = Attempt;
    type Reply = ();

    fn name() -> &'static str {
        "glovebox.doctor.overstep"
    }

    fn run(attempt: Attempt, _: &Job) -> Result<(), Failure> {
        match attempt {
            Attempt::Nothing => {}
            Attempt::Socket => drop(UdpSocket::bind("127.0.0.1:0")),
            Attempt::Allocate => drop(black_box(Vec::<u8>::with_capacity(2 * MEMORY_LIMIT as usize))),
        }
        Ok(())
    }
}

/// Has seccomp's leave to open files, and so meets the layers behind it.
struct LookAround;

#[derive(Serialize, Deserialize)]
struct View {
    root_is_denied: bool,
    root_is_empty: bool,
}

impl Task for LookAround {
    type Request = ();
    type Reply = View;
    const PLEDGE: Pledge = Pledge::READ;

    fn name() -> &'static str {
        "glovebox.doctor.look"
    }

    fn run((): (), _: &Job) -> Result<View, Failure> {
        Ok(View {
            root_is_denied: fs::File::open("/").is_err_and(|why| why.kind() == io::ErrorKind::PermissionDenied),
            root_is_empty: ["/proc", "/etc", "/usr"].iter().all(|path| matches!(fs::exists(path), Ok(false))),
        })
    }
}
