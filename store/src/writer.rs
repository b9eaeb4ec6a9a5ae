//! The one thread that orders all commands. Whatever is waiting shares one sync.

mod metrics;
mod polling;
mod published;
mod ticket;
mod timekeeper;

use std::sync::Arc;
use std::thread::{self, JoinHandle, Thread};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use lastword_core::{Answer, Request, Session, SessionId};
use parking_lot::Mutex;
use tracing::field::Empty;

use crate::{Engine, Error};
pub use metrics::Metrics;
use polling::Polling;
pub use published::{Published, Watch};
use ticket::Promise;
pub use ticket::Ticket;
pub use timekeeper::Clock;
use timekeeper::{Timekeeper, now};

/// Jobs that may wait for the writer. Past this, submitting blocks.
const QUEUE_JOBS: usize = 1024;
/// Jobs that share one sync. It bounds how long the first of them waits.
const BATCH_JOBS: usize = 1024;

enum Job {
    One(Request, Promise<Answer>),
    Unit(Vec<Request>, Promise<Vec<Answer>>),
    Read(SessionId, Promise<Option<Arc<Session>>>),
}

/// A job's result, held back until its batch is durable (G1).
enum Done {
    One(Result<Answer, Error>, Promise<Answer>),
    Unit(Result<Vec<Answer>, Error>, Promise<Vec<Answer>>),
    Read(SessionId, Option<Arc<Session>>, Promise<Option<Arc<Session>>>),
}

/// The writer thread. Dropping this finishes what was submitted, closes the log and joins.
pub struct Writer {
    /// Both are taken only in `drop`.
    jobs: Option<Sender<Job>>,
    handle: Option<JoinHandle<()>>,
    thread: Thread,
    published: Arc<Published>,
    polling: Arc<Polling>,
    metrics: Arc<Mutex<Metrics>>,
}

impl Writer {
    /// Starts the thread.
    pub fn spawn(engine: Engine, clock: Clock) -> Result<Self, Error> {
        let (jobs, queue) = crossbeam_channel::bounded(QUEUE_JOBS);
        let published = Arc::new(Published::new(engine.state(), engine.position()));
        let closing = ClosesOnDrop(published.clone());
        let polling = Arc::new(Polling::new(Instant::now()));
        let metrics = Arc::<Mutex<Metrics>>::default();
        let (own_polling, own_metrics, time) =
            (polling.clone(), metrics.clone(), Timekeeper::new(clock));
        let handle = thread::Builder::new()
            .name("lastword-writer".into())
            .spawn(move || run(engine, &queue, &closing.0, &own_polling, &own_metrics, time))
            .map_err(|cause| Error::io("start the thread", "lastword-writer", cause))?;
        let thread = handle.thread().clone();
        Ok(Self { jobs: Some(jobs), handle: Some(handle), thread, published, polling, metrics })
    }

    /// Queues one command.
    pub fn submit(&self, request: Request) -> Ticket<Answer> {
        self.queue(|promise| Job::One(request, promise))
    }

    /// As [`Writer::submit`], unless that would block.
    pub fn try_submit(&self, request: Request) -> Option<Ticket<Answer>> {
        let (promise, ticket) = ticket::pair(&self.polling);
        self.jobs.as_ref()?.try_send(Job::One(request, promise)).ok()?;
        self.thread.unpark();
        Some(ticket)
    }

    /// Says whether threads may poll for a moment before they sleep. At first they may.
    pub fn allow_polling(&self, is_allowed: bool) {
        self.polling.allow(is_allowed);
    }

    /// Queues commands that are carried out all or none.
    pub fn submit_unit(&self, requests: Vec<Request>) -> Ticket<Vec<Answer>> {
        self.queue(|promise| Job::Unit(requests, promise))
    }

    /// Queues a look at one session: it sees every job before it, and none after it.
    pub fn read(&self, id: SessionId) -> Ticket<Option<Arc<Session>>> {
        self.queue(|promise| Job::Read(id, promise))
    }

    /// The sessions as of the last sync.
    pub fn published(&self) -> &Arc<Published> {
        &self.published
    }

    /// The counters as they are now.
    pub fn metrics(&self) -> Metrics {
        let queue_depth = self.jobs.as_ref().map_or(0, Sender::len) as u64;
        Metrics { queue_depth, ..*self.metrics.lock() }
    }

    fn queue<T>(&self, job: impl FnOnce(Promise<T>) -> Job) -> Ticket<T> {
        let (promise, ticket) = ticket::pair(&self.polling);
        // A job that cannot be sent is dropped, and its promise answers `Closed`.
        if self.jobs.as_ref().is_some_and(|jobs| jobs.send(job(promise)).is_ok()) {
            self.thread.unpark();
        }
        ticket
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.unpark();
        // A waker runs on the writer thread, and can own the last handle.
        if let Some(handle) =
            self.handle.take().filter(|_| thread::current().id() != self.thread.id())
        {
            let _ = handle.join();
        }
    }
}

/// Ends the watches even if a host's waker panics on this thread.
struct ClosesOnDrop(Arc<Published>);

impl Drop for ClosesOnDrop {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn run(
    mut engine: Engine,
    queue: &Receiver<Job>,
    published: &Published,
    polling: &Polling,
    metrics: &Mutex<Metrics>,
    mut time: Timekeeper,
) {
    let (mut batch, mut first) = (Vec::new(), None);
    loop {
        polling.note_batch(Instant::now());
        let span = tracing::debug_span!("batch", jobs = Empty, sync_micros = Empty).entered();
        time.fire_deadlines(&mut engine);
        // A blocking `recv` spins and yields first, which is ruinous when the cores are busy.
        let jobs = first.take().into_iter().chain(queue.try_iter()).take(BATCH_JOBS);
        batch.extend(jobs.map(|job: Job| job.run(&mut engine)));

        let began = Instant::now();
        let committed = engine.commit();
        if !batch.is_empty() {
            let (jobs, sync_micros) = (batch.len() as u64, began.elapsed().as_micros() as u64);
            span.record("jobs", jobs).record("sync_micros", sync_micros);
            metrics.lock().note_batch(jobs, sync_micros);
        }
        let committed =
            committed.map(|changed| published.update(engine.state(), engine.position(), changed));
        for done in batch.drain(..) {
            done.release(&committed, published);
        }
        drop(span);
        engine.tidy(now());
        polling.wait_for_job(|| !queue.is_empty());
        // Only after the wakers have run: one that parked this thread has used up its wake-up.
        match queue.try_recv() {
            Ok(job) => first = Some(job),
            Err(TryRecvError::Empty) => time.park(&engine),
            Err(TryRecvError::Disconnected) => return engine.close(),
        }
    }
}

impl Job {
    fn run(self, engine: &mut Engine) -> Done {
        match self {
            Self::One(request, promise) => Done::One(engine.submit_one(now(), &request), promise),
            Self::Unit(requests, promise) => Done::Unit(engine.submit(now(), &requests), promise),
            Self::Read(id, promise) => {
                let session = engine.state().session(&id).cloned();
                Done::Read(id, session, promise)
            }
        }
    }
}

impl Done {
    fn release(self, committed: &Result<(), Error>, published: &Published) {
        match self {
            Self::One(result, promise) => promise.resolve(committed.clone().and(result)),
            Self::Unit(result, promise) => promise.resolve(committed.clone().and(result)),
            Self::Read(_, session, promise) if committed.is_ok() => promise.resolve(Ok(session)),
            Self::Read(id, _, promise) => promise.resolve(Ok(published.session(&id))),
        }
    }
}
