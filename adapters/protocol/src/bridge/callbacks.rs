//! Calls back into the binding's language. None is lost, even if its thread has ended.

use std::time::Duration;

use lastword::{Answer, Error, Ticket};
use serde::Serialize;
use serde_json::Value;

use crate::failure::Failure;
use crate::pending::Pending;

/// Takes `{"result": …}` or `{"error": …}`, mostly on one of the bridge's threads.
pub type Reply = Box<dyn FnOnce(String) + Send>;

/// Work for the bridge's threads, which may wait for an interpreter's lock.
pub enum Callback {
    Answer(Result<Pending, Failure>, ReplyGuard),
    /// Holds the later answers back until a command that went past these threads has its own.
    After(Ticket<Answer>),
    /// Wakers run on the writer's thread, which must not wait for that lock.
    Wake(WakeGuard),
    Close(Option<ReplyGuard>),
}

impl Callback {
    pub fn run(self) {
        match self {
            Self::Answer(pending, reply) => reply.give(pending.and_then(Pending::wait)),
            Self::After(ticket) => _ = ticket.is_ready_within(Duration::MAX),
            Self::Wake(guard) => drop(guard),
            Self::Close(Some(reply)) => reply.give(Ok(Value::Null)),
            Self::Close(None) => {}
        }
    }
}

/// If it is dropped without a result, it replies that the store is closed.
pub struct ReplyGuard(Option<Reply>);

impl ReplyGuard {
    pub fn new(reply: Reply) -> Self {
        Self(Some(reply))
    }

    pub fn give(mut self, result: Result<impl Serialize, Failure>) {
        if let Some(reply) = self.0.take() {
            reply(reply_json(result));
        }
    }
}

impl Drop for ReplyGuard {
    fn drop(&mut self) {
        if let Some(reply) = self.0.take() {
            reply(reply_json(Err::<(), _>(Error::Closed.into())));
        }
    }
}

/// It calls back when it is dropped.
pub struct WakeGuard(Option<Box<dyn FnOnce() + Send>>);

impl WakeGuard {
    pub fn new(wake: Box<dyn FnOnce() + Send>) -> Self {
        Self(Some(wake))
    }
}

impl Drop for WakeGuard {
    fn drop(&mut self) {
        if let Some(wake) = self.0.take() {
            wake();
        }
    }
}

/// `{"result": …}` or `{"error": …}`, as the bindings take every result.
pub fn reply_json(result: Result<impl Serialize, Failure>) -> String {
    serde_json::to_string(&Outcome::from(result)).unwrap_or_default()
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome<T> {
    Result(T),
    Error(Failure),
}

impl<T> From<Result<T, Failure>> for Outcome<T> {
    fn from(result: Result<T, Failure>) -> Self {
        result.map_or_else(Self::Error, Self::Result)
    }
}
