//! One job of one task, from request to reply.

use std::io::Write;

use glovebox_protocol::{Budget, Error};
use glovebox_worker::Task;

use crate::{Broker, Cancel, Event, Finished, Input, Resources};

/// A job that is being described. [`Broker::call`] makes one.
#[must_use = "nothing happens until `run`"]
pub struct Call<'a, T: Task> {
    broker: &'a Broker,
    budget: Budget,
    request: T::Request,
    input: Input,
    resources: Option<&'a dyn Resources>,
    output: Option<&'a mut dyn Write>,
    cancel: Cancel,
}

impl<'a, T: Task> Call<'a, T> {
    pub(crate) fn new(broker: &'a Broker, budget: Budget, request: T::Request, input: Input) -> Self {
        Self { broker, budget, request, input, resources: None, output: None, cancel: Cancel::default() }
    }

    /// Lets the worker ask for these resources.
    pub fn grant(self, resources: &'a dyn Resources) -> Self {
        Self { resources: Some(resources), ..self }
    }

    /// Writes the task's output here as it comes, where otherwise it is dropped. These are a
    /// worker's own bytes: distrust them, and discard them if the job fails.
    pub fn output(self, output: &'a mut dyn Write) -> Self {
        Self { output: Some(output), ..self }
    }

    /// Replaces the broker's budget for this job.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Lets `cancel` withdraw this job.
    pub fn cancel_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Waits for a turn, runs the job, and waits for its worker to end cleanly.
    ///
    /// # Errors
    ///
    /// The task's own failure, or whatever ended its worker. The broker stays usable.
    pub fn run(mut self) -> Result<Finished<T::Reply>, Error> {
        let permit = self.broker.admit(self.budget, 1, &self.cancel)?;
        let mut session = permit.start(T::name(), &self.request, self.input)?;
        if let Some(resources) = self.resources {
            session.grant(resources);
        }
        loop {
            match (session.next_event()?, &mut self.output) {
                (Event::Piece(piece), Some(output)) => {
                    output.write_all(piece.data()).map_err(|why| Error::io("write the output", why))?;
                }
                (Event::Piece(_), None) => {}
                (Event::Pull, _) => session.drain()?,
                (Event::Done, _) => return session.finish_alone(),
            }
        }
    }
}
