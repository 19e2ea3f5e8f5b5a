//! What a host must know of a task to call it.

use glovebox_protocol::codec::Codec;
use glovebox_worker::Task;
use serde::{Serialize, de::DeserializeOwned};

/// A task as its host sees it. Every [`Task`] is one.
///
/// Implement it yourself for a task that lives in another worker program, so that the host need not link
/// the parser. Each item must be as in that task.
pub trait Contract {
    /// What the host asks.
    type Request: Serialize;
    /// What the worker answers.
    type Reply: DeserializeOwned;

    /// The task's [`CODEC`](Task::CODEC).
    const TASK_CODEC: Codec = Codec::SelfDescribing;

    /// The task's [`name`](Task::name).
    fn task_name() -> &'static str;
}

impl<T: Task> Contract for T {
    type Request = T::Request;
    type Reply = T::Reply;

    const TASK_CODEC: Codec = T::CODEC;

    fn task_name() -> &'static str {
        T::name()
    }
}
