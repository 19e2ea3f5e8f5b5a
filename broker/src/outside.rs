//! What `glovebox-run` needs to hold an outside program to a broker's terms. It is no public API.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use glovebox_protocol::{Budget, Error, Layer};

use crate::cancel::Interrupt;
use crate::program::Program;
use crate::{Broker, Cancel, Config, Permit, cgroup, server};

/// The broker's configuration.
pub fn config(broker: &Broker) -> &Config {
    &broker.shared.config
}

/// The budget of a job that sets none.
pub fn budget(config: &Config) -> Budget {
    config.budget
}

/// The layers that the operator insists on.
pub fn required(config: &Config) -> &[Layer] {
    &config.required
}

/// The error for a required layer that is missing.
pub fn missing_layer(layer: Layer, why: &str) -> Error {
    server::missing_layer(layer, why)
}

/// Moves a process that has no children yet into the workers' cgroup.
pub fn join_cgroup(config: &Config, pid: u32) -> Result<(), String> {
    cgroup::join(config.cgroup.as_deref(), pid)
}

/// Opens the worker program for `task`. `own` is this executable, if it has opted in.
pub fn worker_program(config: &Config, task: &str, own: Option<&Path>) -> Result<Arc<File>, Error> {
    Ok(Program::find(task, config.worker_program.as_deref().or(own))?.file)
}

/// The time that a job has left, and the error for when that has run out.
pub fn deadline(permit: &Permit) -> (Duration, Error) {
    (permit.time_left(), permit.out_of_time())
}

/// The switch that withdraws a job.
pub fn cancel(permit: &Permit) -> &Cancel {
    &permit.cancel
}

/// Acts on a cancellation, for as long as it is kept.
pub struct OnCancel {
    _action: Arc<Action>,
}

struct Action(Box<dyn Fn() + Send + Sync>);

impl Interrupt for Action {
    fn interrupt(&self) {
        self.0();
    }
}

impl OnCancel {
    /// Calls `action`, perhaps twice, once `cancel` is or has been thrown. It must not use `cancel`.
    pub fn new(cancel: &Cancel, action: impl Fn() + Send + Sync + 'static) -> Self {
        let action = Arc::new(Action(Box::new(action)));
        cancel.watch(&action);
        if cancel.is_cancelled() {
            action.interrupt();
        }
        Self { _action: action }
    }
}
