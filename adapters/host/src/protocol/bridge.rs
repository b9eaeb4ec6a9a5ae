//! A host for a language whose own thread must never wait.
//!
//! Calls pass through three threads in turn. The first submits, and so waits if the writer's queue
//! is full. The second waits for results. The third reads the log, so that an `explain` holds up no
//! Stop's answer. The close follows the calls through all three.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::options::Opening;
use super::params::typed;
use super::stream::{Stream, Wakeup};
use super::{Call, Failure, Pending, outcome, update_json};
use crate::{Error, Host};

/// Takes `{"result": …}` or `{"error": …}`, mostly on one of the bridge's threads.
pub type Reply = Box<dyn FnOnce(String) + Send>;

/// Dropping it finishes the calls so far and closes the store, in the background.
pub struct Bridge {
    host: Arc<Mutex<Option<Host>>>,
    calls: Sender<Job>,
    results: Sender<Step>,
}

enum Job {
    Call { method: String, params: String, reply: Owed },
    Close(Owed),
}

pub(super) enum Step {
    Answer(Result<Pending, Failure>, Owed),
    /// Wakers run on the writer's thread, which must not wait for an interpreter's lock.
    Wake(#[expect(dead_code, reason = "it acts when it is dropped")] Wakeup),
    Close(Option<Owed>),
}

/// A reply that is never lost: if it is dropped, it says that the store is closed.
pub(super) struct Owed(Option<Reply>);

impl Owed {
    fn give(mut self, result: Result<Value, Failure>) {
        if let Some(reply) = self.0.take() {
            reply(outcome(result));
        }
    }
}

impl Drop for Owed {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|reply| reply(outcome(Err(Error::Closed.into()))));
    }
}

impl Bridge {
    /// Begins to open the store that `{"data": …, "options": …}` names.
    pub fn open(opening: String, reply: Reply) -> Self {
        let ((calls, jobs), (results, steps)) = (channel(), channel());
        let bridge = Self { host: Arc::default(), calls, results: results.clone() };
        let (slot, reply) = (bridge.host.clone(), Owed(Some(reply)));
        // If there is no thread to be had, every reply says that the store is closed.
        let _ = spawn("lastword-submit", move || match start(&opening, steps) {
            Ok(host) => {
                *slot.lock() = Some(host.clone());
                reply.give(Ok(Value::Null));
                let closed = submit(&host, &jobs, &results);
                drop((slot.lock().take(), host));
                let _ = results.send(Step::Close(closed));
            }
            Err(failure) => reply.give(Err(failure)),
        });
        bridge
    }

    /// Calls take effect in the order in which they are made.
    pub fn call(&self, method: String, params: String, reply: Reply) {
        let _ = self.calls.send(Job::Call { method, params, reply: Owed(Some(reply)) });
    }

    /// The updates from now on.
    pub fn changes(&self) -> Stream {
        let feed = self.with_host(|host| Ok(host.subscribe()));
        Stream::new(feed, update_json, self.results.clone())
    }

    /// The effects, beginning with those outstanding.
    pub fn effects(&self) -> Stream {
        Stream::new(self.with_host(Host::effects), |it| json!(it), self.results.clone())
    }

    /// Replies once the calls so far are answered and another host can have the store.
    pub fn close(&self, reply: Reply) {
        let _ = self.calls.send(Job::Close(Owed(Some(reply))));
    }

    fn with_host<T>(&self, work: impl FnOnce(&Host) -> Result<T, Error>) -> Result<T, Error> {
        work(self.host.lock().as_ref().ok_or(Error::Closed)?)
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map(drop).map_err(|cause| Error::io("start the thread", name, cause))
}

fn start(opening: &str, steps: Receiver<Step>) -> Result<Host, Failure> {
    let opening: Opening = typed(opening).map_err(|it| Failure::invalid_params("open", it))?;
    let host = opening.open()?;
    let ((slow, reads), answering, reading) = (channel(), host.clone(), host.clone());
    spawn("lastword-read", move || answer(reading, &reads, None))?;
    spawn("lastword-answer", move || answer(answering, &steps, Some(slow)))?;
    Ok(host)
}

fn submit(host: &Host, jobs: &Receiver<Job>, results: &Sender<Step>) -> Option<Owed> {
    for job in jobs {
        match job {
            Job::Call { method, params, reply } => {
                let pending = Call::parse(&method, &params).and_then(|it| Pending::begin(host, it));
                let _ = results.send(Step::Answer(pending, reply));
            }
            Job::Close(reply) => return Some(reply),
        }
    }
    None
}

/// Passes slow reads, and then the close, to the next thread if there is one.
fn answer(host: Host, steps: &Receiver<Step>, next: Option<Sender<Step>>) {
    for step in steps {
        match (step, &next) {
            (Step::Answer(Ok(read), reply), Some(next)) if read.reads_the_log() => {
                let _ = next.send(Step::Answer(Ok(read), reply));
            }
            (Step::Answer(pending, reply), _) => reply.give(pending.and_then(|it| it.wait(&host))),
            (Step::Wake(_), _) => {}
            (Step::Close(reply), _) => {
                drop(host);
                return match next {
                    Some(next) => drop(next.send(Step::Close(reply))),
                    None => reply.into_iter().for_each(|reply| reply.give(Ok(Value::Null))),
                };
            }
        }
    }
}
