//! The fork servers and warm workers of one task.

use std::collections::VecDeque;
use std::sync::Arc;

use glovebox_protocol::control::{Caps, Confinement};
use glovebox_protocol::{Budget, Error};

use crate::Config;
use crate::program::Program;
use crate::server::{Server, Starting, Worker};

pub(crate) struct Pool {
    task: String,
    program: Program,
    config: Arc<Config>,
    /// The server that makes new workers, and how many it has made.
    active: Option<(Arc<Server>, u64)>,
    /// The server that takes over next.
    spare: Option<Starting>,
    warm: VecDeque<Worker>,
}

/// The rlimits for a job. The deadline is the real bound on time, and the CPU limit a backstop; so
/// a job that only shortens its timeout keeps the usual caps, and gets a warm worker.
pub(crate) fn caps(budget: &Budget, usual: &Budget) -> Caps {
    let time = budget.timeout.saturating_add(budget.max_extension).max(usual.timeout);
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
        Ok(self.server()?.0.confinement.clone())
    }

    /// A worker with these caps that has had no job: a warm one if there is one.
    pub fn take(&mut self, caps: Caps) -> Result<Worker, Error> {
        self.warm.retain(|worker| !worker.server.is_retired());
        self.warm.pop_front_if(|worker| worker.caps == caps).map_or_else(|| self.fork(caps), Ok)
    }

    /// Replaces what has been used up. A failure here recurs in `take`, where a job can report it.
    pub fn refill(&mut self) {
        self.warm.retain(|worker| !worker.server.is_retired());
        self.active.take_if(|(server, _)| server.is_retired());
        while self.warm.len() < self.config.warm {
            let Ok(()) = self.warm_one() else { return };
        }
        if self.config.warm > 0 && self.spare.is_none() {
            self.spare = self.start().ok();
        }
    }

    /// The part of a refill that never waits for a server to start.
    pub fn top_up(&mut self) {
        if self.warm.len() < self.config.warm && self.active.as_ref().is_some_and(|active| self.is_fit(active)) {
            let _ = self.warm_one();
        }
    }

    fn warm_one(&mut self) -> Result<(), Error> {
        self.fork(caps(&self.config.budget, &self.config.budget)).map(|worker| self.warm.push_back(worker))
    }

    fn is_fit(&self, (server, made): &(Arc<Server>, u64)) -> bool {
        !server.is_retired() && *made < self.config.retire_after
    }

    fn fork(&mut self, caps: Caps) -> Result<Worker, Error> {
        let (server, made) = self.server()?;
        *made += 1;
        server.fork(caps)
    }

    fn server(&mut self) -> Result<&mut (Arc<Server>, u64), Error> {
        let active = match self.active.take().filter(|active| self.is_fit(active)) {
            Some(active) => active,
            None => (Arc::new(self.next_server()?), 0),
        };
        Ok(self.active.insert(active))
    }

    fn next_server(&mut self) -> Result<Server, Error> {
        // A spare can have been killed while it waited, so only a new server's failure counts.
        let spare = self.spare.take().and_then(|spare| spare.finish(&self.task, &self.program, &self.config).ok());
        spare.map_or_else(|| self.start()?.finish(&self.task, &self.program, &self.config), Ok)
    }

    fn start(&self) -> Result<Starting, Error> {
        Starting::new(&self.task, &self.program, &self.config)
    }
}
