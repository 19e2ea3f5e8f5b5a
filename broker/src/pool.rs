//! The fork servers and warm workers of one task.

use std::collections::VecDeque;
use std::sync::Arc;

use glovebox_protocol::control::{Caps, Confinement, Order};
use glovebox_protocol::{Budget, Error};

use crate::Config;
use crate::program::Program;
use crate::server::{Server, Starting, Worker};

pub(crate) struct Pool {
    task: String,
    program: Program,
    config: Arc<Config>,
    /// The server that makes new workers.
    active: Option<Active>,
    /// The server that takes over next.
    spare: Option<Starting>,
    warm: VecDeque<Worker>,
}

struct Active {
    server: Arc<Server>,
    /// How many workers it may still make.
    workers_left: u64,
}

impl Active {
    fn is_fit(&self) -> bool {
        !self.server.is_retired() && self.workers_left > 0
    }
}

/// The rlimits for a job. The deadline is the real bound on time, and the CPU limit a backstop; so
/// a job that only shortens its timeout keeps the usual caps, and gets a warm worker.
pub(crate) fn caps(budget: &Budget, usual: &Budget) -> Caps {
    let time = budget.job_time().max(usual.job_time());
    Caps { memory: budget.max_memory, cpu_seconds: time.as_secs().min(u32::MAX.into()) + 1 }
}

impl Pool {
    pub fn new(task: &str, config: Arc<Config>) -> Result<Self, Error> {
        let program = Program::find(task, config.worker_program.as_deref())?;
        let spare = Some(Starting::new(task, &program, &config)?);
        Ok(Self { task: task.to_owned(), program, config, active: None, spare, warm: VecDeque::new() })
    }

    /// What a worker would have now.
    pub fn confinement(&mut self) -> Result<Confinement, Error> {
        Ok(self.active()?.server.confinement.clone())
    }

    /// A worker with these caps that has had no job: a warm one if there is one.
    pub fn take(&mut self, caps: Caps) -> Result<Worker, Error> {
        self.warm.retain(|worker| !worker.server.is_retired());
        match self.warm.pop_front_if(|worker| worker.caps == caps) {
            Some(worker) => Ok(worker),
            None => self.fork(caps),
        }
    }

    /// Replaces what has been used up. A failure here recurs in `take`, where a job can report it.
    pub fn refill(&mut self) {
        self.warm.retain(|worker| !worker.server.is_retired());
        self.active.take_if(|active| active.server.is_retired());
        while self.warm.len() < self.config.warm {
            let Ok(()) = self.warm_one() else { return };
        }
        if self.config.warm > 0 && self.spare.is_none() {
            self.spare = self.start().ok();
        }
    }

    /// The part of a refill that never waits for a server to start.
    pub fn top_up(&mut self) {
        if self.warm.len() < self.config.warm && self.active.as_ref().is_some_and(Active::is_fit) {
            let _ = self.warm_one();
        }
    }

    fn warm_one(&mut self) -> Result<(), Error> {
        let worker = self.fork(caps(&self.config.budget, &self.config.budget))?;
        self.warm.push_back(worker);
        Ok(())
    }

    fn fork(&mut self, caps: Caps) -> Result<Worker, Error> {
        let order = Order { caps, diagnostics: self.config.diagnostics };
        let active = self.active()?;
        active.workers_left -= 1;
        active.server.fork(order)
    }

    fn active(&mut self) -> Result<&mut Active, Error> {
        let active = match self.active.take().filter(Active::is_fit) {
            Some(active) => active,
            None => Active { server: Arc::new(self.next_server()?), workers_left: self.config.retire_after },
        };
        Ok(self.active.insert(active))
    }

    fn next_server(&mut self) -> Result<Server, Error> {
        // A spare can have been killed while it waited, so only a new server's failure counts.
        if let Some(spare) = self.spare.take()
            && let Ok(server) = spare.finish(&self.task, &self.program, &self.config)
        {
            return Ok(server);
        }
        self.start()?.finish(&self.task, &self.program, &self.config)
    }

    fn start(&self) -> Result<Starting, Error> {
        Starting::new(&self.task, &self.program, &self.config)
    }
}
