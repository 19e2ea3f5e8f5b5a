//! Admission: clients take turns, within the concurrency and the memory budget.
//!
//! A client's own jobs start in order of arrival.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};

use glovebox_protocol::{Error, ErrorKind};

use crate::cancel::{Cancel, Interrupt};
use crate::{Config, lock};

/// How busy a broker is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Jobs that have been admitted.
    pub running: usize,
    /// Jobs that wait for their turn.
    pub queued: usize,
    /// The most that run at once, but for one that passes a client with many jobs.
    pub concurrency: usize,
    /// The most that can wait.
    pub queue: usize,
}

pub(crate) struct Gate {
    concurrency: usize,
    queue: usize,
    memory_budget: u64,
    state: Mutex<State>,
}

/// What a running job holds. It must be given to [`Gate::leave`].
pub(crate) struct Place {
    client: Arc<str>,
    memory: u64,
}

#[derive(Default)]
struct State {
    /// Those that have a job, with the one that has gone longest without a turn first.
    clients: VecDeque<Client>,
    memory: u64,
}

struct Client {
    name: Arc<str>,
    running: usize,
    waiting: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    thread: Thread,
    memory: u64,
    /// Set, under the gate's lock, when the job is admitted or turned away.
    admitted: OnceLock<bool>,
}

impl Client {
    fn jobs(&self) -> usize {
        self.running + self.waiting.len()
    }
}

impl Waiter {
    fn decide(&self, admitted: bool) {
        let _ = self.admitted.set(admitted);
        self.thread.unpark();
    }
}

impl Interrupt for Waiter {
    fn interrupt(&self) {
        self.thread.unpark();
    }
}

impl State {
    fn running(&self) -> usize {
        self.clients.iter().map(|client| client.running).sum()
    }

    fn queued(&self) -> usize {
        self.clients.iter().map(|client| client.waiting.len()).sum()
    }

    fn client(&mut self, name: &str) -> Option<&mut Client> {
        self.clients.iter_mut().find(|client| *client.name == *name)
    }

    fn enqueue(&mut self, name: &Arc<str>, waiter: Arc<Waiter>) {
        match self.client(name) {
            Some(client) => client.waiting.push_back(waiter),
            None => self.clients.push_back(Client { name: name.clone(), running: 0, waiting: [waiter].into() }),
        }
    }

    /// Refuses the newest job of the client that has the most waiting, so that one client cannot keep
    /// the queue to itself. On a tie the `newcomer` loses.
    fn turn_away(&mut self, newcomer: &str) {
        let longest = self.clients.iter_mut().max_by_key(|client| (client.waiting.len(), *client.name == *newcomer));
        if let Some(waiter) = longest.and_then(|client| client.waiting.pop_back()) {
            waiter.decide(false);
        }
    }
}

impl Gate {
    pub fn new(config: &Config) -> Self {
        let concurrency = config.concurrency.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
        Self { concurrency, queue: config.queue, memory_budget: config.memory_budget, state: Mutex::default() }
    }

    pub fn load(&self) -> Load {
        let state = lock(&self.state);
        Load { running: state.running(), queued: state.queued(), concurrency: self.concurrency, queue: self.queue }
    }

    /// Waits for the client's turn, and for `memory` bytes of the budget.
    pub fn enter(&self, client: &Arc<str>, memory: u64, cancel: &Cancel) -> Result<Place, Error> {
        if memory > self.memory_budget {
            let budget = self.memory_budget;
            let why = format_args!("the job may use {memory} bytes, over the memory budget of {budget} for all jobs");
            return Err(Error::new(ErrorKind::Limit, format_args!("{why} (lower `max_memory`)")));
        }
        let me = Arc::new(Waiter { thread: thread::current(), memory, admitted: OnceLock::new() });
        cancel.watch(&me);
        cancel.check()?;
        self.change(|state| {
            state.enqueue(client, me.clone());
            self.admit_all(state);
            if state.queued() > self.queue {
                state.turn_away(client);
            }
        });
        while me.admitted.get().is_none() && !cancel.is_cancelled() {
            thread::park();
        }
        if me.admitted.get().is_none() {
            self.change(|state| {
                if let Some(client) = state.client(client) {
                    client.waiting.retain(|waiter| !Arc::ptr_eq(waiter, &me));
                }
            });
        }
        // The job is out of the queue now, so this no longer changes.
        if me.admitted.get() == Some(&true) {
            return Ok(Place { client: client.clone(), memory });
        }
        cancel.check()?;
        Err(Error::new(ErrorKind::Busy, "every worker is busy and the queue is full; try again shortly"))
    }

    /// A place that no job is waiting for, if there is one.
    pub fn enter_if_idle(&self, client: &Arc<str>, memory: u64) -> Option<Place> {
        let mut state = lock(&self.state);
        if state.running() >= self.concurrency || state.queued() > 0 || memory > self.memory_budget - state.memory {
            return None;
        }
        state.client(client)?.running += 1;
        state.memory += memory;
        Some(Place { client: client.clone(), memory })
    }

    pub fn leave(&self, place: &Place) {
        self.change(|state| {
            state.memory -= place.memory;
            if let Some(client) = state.client(&place.client) {
                client.running -= 1;
            }
        });
    }

    /// Makes a change, and starts each job that can then start.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        state.clients.retain(|client| client.jobs() > 0);
        self.admit_all(&mut state);
    }

    fn admit_all(&self, state: &mut State) {
        while let Some(mut client) = self.whose_turn(state).and_then(|index| state.clients.remove(index)) {
            if let Some(waiter) = client.waiting.pop_front() {
                client.running += 1;
                state.memory += waiter.memory;
                waiter.decide(true);
            }
            state.clients.push_back(client);
        }
    }

    /// The index of the client whose first job can start now.
    fn whose_turn(&self, state: &State) -> Option<usize> {
        let running = state.running();
        let mut waiting = state.clients.iter().enumerate().filter(|(_, client)| !client.waiting.is_empty());
        let (index, client) = if running < self.concurrency {
            waiting.min_by_key(|(_, client)| client.running)?
        } else if running == self.concurrency && state.clients.iter().any(|client| client.jobs() > 1) {
            // Turns alone would leave a small job waiting for the end of a long one. So behind a client
            // with several jobs, one more place opens, for a client that has a single job.
            waiting.find(|(_, client)| client.jobs() == 1)?
        } else {
            return None;
        };
        let has_room = client.waiting.front()?.memory <= self.memory_budget - state.memory;
        has_room.then_some(index)
    }
}
