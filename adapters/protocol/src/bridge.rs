//! A host for a language whose own thread must never wait.
//!
//! Calls pass through three threads in turn. The first submits, and so waits if the writer's queue
//! is full. The second waits for results. The third reads the log, so that an `explain` holds up no
//! Stop's answer. The close follows the calls through all three.

mod callbacks;
mod local;
pub(crate) mod options;
mod record;
mod stream;
pub(crate) mod translation;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use lastword::{Error, Host};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::methods::{self, define::Context};
use crate::params::typed;
use crate::pending::Pending;
use crate::results::update_json;
pub use callbacks::Reply;
use callbacks::{Callback, ReplyGuard};
pub use local::{identify, probe_local};
use options::Opening;
use record::Steps;
pub use stream::Stream;
pub use translation::Translation;

/// Dropping it finishes the calls so far and closes the store, in the background.
pub struct Bridge {
    host: Arc<Mutex<Option<Host>>>,
    jobs: Sender<Job>,
    callbacks: Sender<Callback>,
}

enum Job {
    Call { method: String, params: String, reply: ReplyGuard },
    Record(Steps, ReplyGuard),
    Close(ReplyGuard),
}

impl Bridge {
    /// Begins to open the store that `{"data": …, "options": …}` names.
    pub fn open(opening: String, reply: Reply) -> Self {
        let (jobs, job_queue) = channel();
        let (callbacks, callback_queue) = channel();
        let bridge = Self { host: Arc::default(), jobs, callbacks: callbacks.clone() };
        let (slot, reply) = (bridge.host.clone(), ReplyGuard::new(reply));
        // If there is no thread to be had, every reply says that the store is closed.
        let _ = spawn("lastword-submit", move || match start(&opening, callback_queue) {
            Ok(host) => {
                *slot.lock() = Some(host.clone());
                reply.give(Ok(Value::Null));
                let closed = submit(&host, &job_queue, &callbacks);
                drop((slot.lock().take(), host));
                let _ = callbacks.send(Callback::Close(closed));
            }
            Err(failure) => reply.give(Err(failure)),
        });
        bridge
    }

    /// Calls take effect in the order in which they are made.
    pub fn call(&self, method: String, params: String, reply: Reply) {
        let _ = self.jobs.send(Job::Call { method, params, reply: ReplyGuard::new(reply) });
    }

    /// Stores the commands among a translator's steps. The result lists the places of the others.
    pub fn record(&self, steps: &str, reply: Reply) {
        let reply = ReplyGuard::new(reply);
        match Steps::parse(steps) {
            Ok(steps) if steps.has_commands() => drop(self.jobs.send(Job::Record(steps, reply))),
            // The agent's text should not wait behind the syncs of other calls.
            steps => reply.give(steps.map(|steps| steps.others())),
        }
    }

    /// The updates from now on.
    pub fn changes(&self) -> Stream {
        let feed = self.with_host(|host| Ok(host.subscribe()));
        Stream::new(feed, update_json, self.callbacks.clone())
    }

    /// The effects, beginning with those outstanding.
    pub fn effects(&self) -> Stream {
        Stream::new(self.with_host(Host::effects), |effect| json!(effect), self.callbacks.clone())
    }

    /// Replies once the calls so far are answered and another host can have the store.
    pub fn close(&self, reply: Reply) {
        let _ = self.jobs.send(Job::Close(ReplyGuard::new(reply)));
    }

    fn with_host<T>(&self, work: impl FnOnce(&Host) -> Result<T, Error>) -> Result<T, Error> {
        work(self.host.lock().as_ref().ok_or(Error::Closed)?)
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map(drop).map_err(|cause| Error::io("start the thread", name, cause))
}

fn start(opening: &str, callbacks: Receiver<Callback>) -> Result<Host, Failure> {
    let opening: Opening =
        typed(opening).map_err(|problem| Failure::invalid_params("open", problem))?;
    let host = opening.open()?;
    let (reader, reads) = channel();
    spawn("lastword-read", move || reads.into_iter().for_each(Callback::run))?;
    spawn("lastword-answer", move || answer(&callbacks, &reader))?;
    Ok(host)
}

/// Returns the reply to the close, unless the bridge was dropped without one.
fn submit(host: &Host, jobs: &Receiver<Job>, callbacks: &Sender<Callback>) -> Option<ReplyGuard> {
    for job in jobs {
        let callback = match job {
            Job::Call { method, params, reply } => {
                Callback::Answer(begin(host, &method, &params), reply)
            }
            Job::Record(steps, reply) => Callback::Answer(Ok(steps.record(host)), reply),
            Job::Close(reply) => return Some(reply),
        };
        let _ = callbacks.send(callback);
    }
    None
}

fn begin(host: &Host, method: &str, params: &str) -> Result<Pending, Failure> {
    let params =
        serde_json::from_str(params).map_err(|error| Failure::invalid_params(method, error))?;
    methods::find(method)?.begin(Context { host, subscriptions: None }, params)
}

/// Passes the reads of the log, and at last the close, to the thread that reads.
fn answer(callbacks: &Receiver<Callback>, reader: &Sender<Callback>) {
    for callback in callbacks {
        match &callback {
            Callback::Answer(Ok(pending), _) if pending.reads_the_log() => {
                let _ = reader.send(callback);
            }
            Callback::Close(_) => {
                let _ = reader.send(callback);
                return;
            }
            _ => callback.run(),
        }
    }
}
