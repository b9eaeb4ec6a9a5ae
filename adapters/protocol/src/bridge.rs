//! A host for a language whose own thread must never wait.
//!
//! A plain command goes straight to the writer, if it can: see `direct.rs`. Other calls pass through
//! three threads in turn. The first submits, and so waits if the writer's queue
//! is full. The second waits for results. The third reads the log, so that an `explain` holds up no
//! Stop's answer. The close follows the calls through all three. A call that waits for an agent gets
//! a thread of its own.

mod callbacks;
mod direct;
mod local;
pub(crate) mod offline;
mod record;
mod stream;
pub(crate) mod translation;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use lastword::{Answer, Error, Host, Ticket};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::methods::{self, define::Context};
use crate::options::Opening;
use crate::params::typed;
use crate::pending::Pending;
use crate::results::{Payload, event_json};
use crate::served::Served;
pub use callbacks::Reply;
use callbacks::{Callback, ReplyGuard};
pub use direct::{Answers, Submitted};
pub use local::{identify, probe_local};
pub use offline::{ReaderBridge, maintain};
use record::Steps;
pub use stream::Stream;
pub use translation::Translation;

/// Dropping it finishes the calls so far and closes the store, in the background.
pub struct Bridge {
    served: Arc<Mutex<Option<Served>>>,
    /// Ends the wait of a standby that is closed before it has the store.
    give_up: Arc<AtomicBool>,
    jobs: Sender<Job>,
    /// The jobs that have not reached the writer yet. No command may overtake them.
    unsubmitted: Arc<AtomicUsize>,
    /// The latest command that went straight to the writer since the last job.
    last_direct: Mutex<Option<Ticket<Answer>>>,
    callbacks: Sender<Callback>,
}

enum Job {
    After(Ticket<Answer>),
    Call { method: String, params: String, reply: ReplyGuard },
    Record(Steps, ReplyGuard),
    Close(ReplyGuard),
    Abandon(ReplyGuard),
}

impl Bridge {
    /// Begins to open the store that `{"data": …, "options": …}` names.
    pub fn open(opening: String, reply: Reply) -> Self {
        let (jobs, job_queue) = channel();
        let (callbacks, callback_queue) = channel();
        let bridge = Self {
            served: Arc::default(),
            give_up: Arc::default(),
            jobs,
            unsubmitted: Arc::default(),
            last_direct: Mutex::default(),
            callbacks: callbacks.clone(),
        };
        let (slot, give_up, reply) =
            (bridge.served.clone(), bridge.give_up.clone(), ReplyGuard::new(reply));
        let unsubmitted = bridge.unsubmitted.clone();
        // If there is no thread to be had, every reply says that the store is closed.
        let _ = spawn("lastword-submit", move || match start(&opening, give_up, callback_queue) {
            Ok(served) => {
                *slot.lock() = Some(served.clone());
                reply.give(Ok(Value::Null));
                let closed = submit(&served, (&job_queue, &unsubmitted), &callbacks);
                drop((slot.lock().take(), served));
                let _ = callbacks.send(Callback::Close(closed));
            }
            Err(failure) => reply.give(Err::<(), _>(failure)),
        });
        bridge
    }

    /// Calls take effect in the order in which they are made.
    pub fn call(&self, method: String, params: String, reply: Reply) {
        self.queue(Job::Call { method, params, reply: ReplyGuard::new(reply) });
    }

    /// Stores the commands among a translator's steps. The result lists the places of the others.
    pub fn record(&self, steps: &str, reply: Reply) {
        let reply = ReplyGuard::new(reply);
        match Steps::parse(steps) {
            Ok(steps) if steps.has_commands() => self.queue(Job::Record(steps, reply)),
            // The agent's text should not wait behind the syncs of other calls.
            steps => reply.give(steps.map(|steps| steps.others())),
        }
    }

    /// The updates from now on.
    pub fn changes(&self) -> Stream {
        let feed = self.with_host(|host| Ok(host.subscribe()));
        Stream::of_feed(feed, Payload::from, self.callbacks.clone())
    }

    /// Every session, and then each one whose view changes.
    pub fn watch(&self) -> Stream {
        Stream::of_feed(
            self.with_host(|host| Ok(host.watch())),
            Payload::from,
            self.callbacks.clone(),
        )
    }

    /// The events that this filter admits, from now on.
    pub fn events(&self, filter: &str) -> Stream {
        let subscribe = || {
            let filter =
                typed(filter).map_err(|problem| Failure::invalid_params("events", problem))?;
            let served = self.served.lock();
            Ok(served.as_ref().ok_or(Error::Closed)?.supervisor()?.events(filter)?)
        };
        let mut events: Result<_, Failure> = subscribe();
        Stream::new(self.callbacks.clone(), move |context| {
            let next = events.as_mut().map_err(|failure| failure.clone())?.poll_next(context);
            next.map(|event| Ok(event.map(|event| event_json(&event).into())))
        })
    }

    /// The effects, beginning with those outstanding.
    pub fn effects(&self) -> Stream {
        Stream::of_feed(
            self.with_host(Host::effects),
            |effect| json!(effect).into(),
            self.callbacks.clone(),
        )
    }

    /// Replies once the calls so far are answered and another host can have the store.
    pub fn close(&self, reply: Reply) {
        self.give_up.store(true, Ordering::Release);
        self.queue(Job::Close(ReplyGuard::new(reply)));
    }

    /// As [`Bridge::close`], for a host that is ending without having closed it. Agents that are kept
    /// alive work on.
    pub fn abandon(&self, reply: Reply) {
        self.give_up.store(true, Ordering::Release);
        self.queue(Job::Abandon(ReplyGuard::new(reply)));
    }

    fn queue(&self, job: Job) {
        // Held meanwhile, so that another thread's job cannot get ahead of the wait.
        let mut last_direct = self.last_direct.lock();
        let after = last_direct.take().filter(|ticket| !ticket.is_ready()).map(Job::After);
        let send = |job| {
            self.unsubmitted.fetch_add(1, Ordering::AcqRel);
            self.jobs.send(job).err()
        };
        let unsent = (after.and_then(send), send(job));
        // Dropping a job replies, and the reply may call again.
        drop((last_direct, unsent));
    }

    fn with_host<T>(&self, work: impl FnOnce(&Host) -> Result<T, Error>) -> Result<T, Error> {
        work(&self.served.lock().as_ref().ok_or(Error::Closed)?.host)
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.give_up.store(true, Ordering::Release);
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Error> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map_err(|cause| Error::io("start the thread", name, cause))
}

fn start(
    opening: &str,
    give_up: Arc<AtomicBool>,
    callbacks: Receiver<Callback>,
) -> Result<Served, Failure> {
    let opening: Opening =
        typed(opening).map_err(|problem| Failure::invalid_params("open", problem))?;
    let served = opening.open(give_up)?;
    let (reader, reads) = channel();
    spawn("lastword-read", move || reads.into_iter().for_each(Callback::run))?;
    spawn("lastword-answer", move || answer(&callbacks, &reader))?;
    Ok(served)
}

/// Returns the reply to the close, unless the bridge was dropped without one. The supervisor has
/// ended by then, even if its quit could not be stored.
fn submit(
    served: &Served,
    (jobs, unsubmitted): (&Receiver<Job>, &AtomicUsize),
    callbacks: &Sender<Callback>,
) -> Option<ReplyGuard> {
    loop {
        let callback = match jobs.recv() {
            Ok(Job::After(ticket)) => Callback::After(ticket),
            Ok(Job::Call { method, params, reply }) => {
                Callback::Answer(begin(served, &method, &params), reply)
            }
            Ok(Job::Record(steps, reply)) => {
                Callback::Answer(Ok(steps.record(&served.host)), reply)
            }
            Ok(Job::Close(reply)) => {
                let _ = served.quit();
                return Some(reply);
            }
            Ok(Job::Abandon(reply)) => {
                let _ = served.lose_host();
                return Some(reply);
            }
            Err(_) => {
                let _ = served.lose_host();
                return None;
            }
        };
        unsubmitted.fetch_sub(1, Ordering::AcqRel);
        let _ = callbacks.send(callback);
    }
}

fn begin(served: &Served, method: &str, params: &str) -> Result<Pending, Failure> {
    let params =
        serde_json::from_str(params).map_err(|error| Failure::invalid_params(method, error))?;
    methods::find(method)?.begin(Context { served, subscriptions: None }, params)
}

/// Passes the reads of the log, and at last the close, to the thread that reads.
fn answer(callbacks: &Receiver<Callback>, reader: &Sender<Callback>) {
    let mut waits: Vec<JoinHandle<()>> = Vec::new();
    for callback in callbacks {
        match &callback {
            Callback::Answer(Ok(pending), _) if pending.is_slow() => {
                waits.retain(|wait| !wait.is_finished());
                waits.extend(spawn("lastword-wait", || callback.run()));
            }
            Callback::Answer(Ok(pending), _) if pending.reads_the_log() => {
                let _ = reader.send(callback);
            }
            Callback::Close(_) => {
                // Each has a handle on the store, and has ended with the supervisor's quit.
                waits.into_iter().for_each(|wait| drop(wait.join()));
                let _ = reader.send(callback);
                return;
            }
            _ => callback.run(),
        }
    }
}
