//! The [`Log`] in a database: a batch is one row, and one transaction.

use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use lastword_core::{Reason, Refusal, Snapshot, Timestamp};
use lastword_store::{Error, Log, Position, Replay, Retention, Upkeep, UpkeepFailure};
use parking_lot::Mutex;

use crate::archive::Replayed;
use crate::batch::Batch;
use crate::claim::POLL;
use crate::ownership::Ownership;
use crate::upkeep::Job;
use crate::{Address, PostgresArchive, Terms};

/// A batch that grows past this is committed in parts.
const MAX_BATCH_BYTES: usize = 64 << 20;
/// The server takes no message of 1 GiB.
const MAX_RECORD_BYTES: usize = 1000 << 20;
/// More than in a folder: each snapshot also goes through the server's log and to its replicas.
const SNAPSHOT_AFTER_BYTES: u64 = 32 << 20;

/// A store that this host owns. Dropping it without [`Log::close`] is like a crash.
pub struct PostgresLog {
    shared: Arc<Shared>,
    batch: Batch,
    /// Part of the batch is committed, so no later failure can say that nothing was stored.
    has_spilled: bool,
    upkeep: Upkeep,
    pub(crate) upkeep_job: Job,
    snapshot_attempted_at: Instant,
    unusable_snapshots: Vec<Error>,
    /// Dropping it ends the thread that renews the lease.
    _renewing: mpsc::Sender<()>,
}

type Listener = Box<dyn FnOnce(Error) + Send>;

/// What the writer shares with the thread that renews the lease.
struct Shared {
    ownership: Mutex<Ownership>,
    listener: Mutex<Option<Listener>>,
}

impl PostgresLog {
    /// Takes the store, or creates it, and replays its log.
    pub fn open(
        address: &Address,
        terms: Terms,
        retention: Retention,
        give_up: &AtomicBool,
    ) -> Result<(Self, Replay), Error> {
        let (ownership, fence, last) = Ownership::begin(address, terms, give_up)?;
        let shared =
            Arc::new(Shared { ownership: Mutex::new(ownership), listener: Mutex::new(None) });
        // First, since a replay can take longer than the lease.
        let renewing = keep_renewing(Arc::downgrade(&shared), terms.lease / 8)?;
        let replayed = replay(address, terms.patience)?;
        if replayed.replay.position != last {
            return Err(Error::locked(address.name(), None));
        }
        let log = Self {
            shared,
            batch: Batch::starting_at(last + 1),
            has_spilled: false,
            upkeep: Upkeep::new(replayed.snapshot, replayed.bytes, true),
            upkeep_job: Job { address: address.clone(), fence, retention },
            snapshot_attempted_at: Instant::now(),
            unusable_snapshots: replayed.unusable_snapshots,
            _renewing: renewing,
        };
        Ok((log, replayed.replay))
    }

    /// Returns a function that takes a listener for the end of this host's ownership. The listener
    /// is called even if no command is under way, and must not block.
    pub fn when_lost(&self) -> impl FnOnce(Listener) + use<> {
        let shared = self.shared.clone();
        move |listener| {
            *shared.listener.lock() = Some(listener);
            shared.with(|_| {});
        }
    }

    /// Why each snapshot that opening passed over could not be used.
    pub fn unusable_snapshots(&self) -> &[Error] {
        &self.unusable_snapshots
    }

    /// Where failures of snapshots and retention show.
    pub fn upkeep_failure(&self) -> UpkeepFailure {
        self.upkeep.failure.clone()
    }

    fn is_snapshot_due(&self) -> bool {
        let retention = self.upkeep_job.retention;
        // A quiet store would never reach the next snapshot, and so never drop anything.
        let has_aged = self.upkeep.bytes_since > 0
            && retention
                .period()
                .is_some_and(|period| self.snapshot_attempted_at.elapsed() > period);
        has_aged || self.upkeep.is_due(retention.step(SNAPSHOT_AFTER_BYTES))
    }

    fn commit(&mut self) -> Result<(), Error> {
        let committed = self.shared.with(|ownership| ownership.commit(&self.batch));
        committed.map_err(|error| match error {
            Error::OutcomeUnknown(_) => error,
            _ if self.has_spilled => error.outcome_unknown(),
            _ => error,
        })?;
        self.upkeep.bytes_since += self.batch.take().bytes.len() as u64;
        Ok(())
    }
}

impl Log for PostgresLog {
    fn append(&mut self, record: &[u8], _: Timestamp) -> Result<(), Error> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(
                Refusal::new(Reason::TooLarge, "this is too large to store; split it up").into()
            );
        }
        if !self.batch.is_empty() && self.batch.bytes.len() + record.len() > MAX_BATCH_BYTES {
            self.has_spilled = true;
            self.commit()?;
        }
        self.batch.push(record);
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Error> {
        self.commit()?;
        self.has_spilled = false;
        Ok(())
    }

    fn position(&self) -> Position {
        self.batch.first - 1
    }

    fn offer_snapshot(&mut self, take: &dyn Fn() -> Snapshot, _: Timestamp) -> Result<(), Error> {
        if !self.upkeep.is_busy() && self.is_snapshot_due() {
            self.snapshot_attempted_at = Instant::now();
            let (job, position, state) = (self.upkeep_job.clone(), self.position(), take());
            self.upkeep.begin_snapshot(move |fallback, failure| {
                job.run(position, &state, fallback, failure)
            });
        }
        Ok(())
    }

    fn close(&mut self) {
        self.upkeep.finish();
        self.shared.with(Ownership::release);
    }
}

impl Drop for PostgresLog {
    /// The database may be out of reach, and the job needs no waiting for: it checks the fence.
    fn drop(&mut self) {
        self.upkeep.detach();
    }
}

impl Shared {
    /// Tells the listener only once the lock is free, since it may close the store.
    fn with<T>(&self, work: impl FnOnce(&mut Ownership) -> T) -> T {
        let mut ownership = self.ownership.lock();
        let (result, end) = (work(&mut ownership), ownership.end().cloned());
        drop(ownership);
        if let Some(why) = end.filter(|why| !matches!(why, Error::Closed)) {
            let listener = self.listener.lock().take();
            if let Some(tell) = listener {
                tell(why);
            }
        }
        result
    }
}

/// The store is claimed by now, so a server that is away for a moment must not end the opening.
fn replay(address: &Address, patience: Duration) -> Result<Replayed, Error> {
    let began = Instant::now();
    loop {
        match PostgresArchive::new(address.clone()).replayed() {
            Err(Error::Database { may_pass: true, .. }) if began.elapsed() < patience => {
                thread::sleep(POLL);
            }
            replayed => return replayed,
        }
    }
}

/// Commits renew the lease too, so this writes only while the store is idle.
fn keep_renewing(shared: Weak<Shared>, period: Duration) -> Result<mpsc::Sender<()>, Error> {
    const THREAD: &str = "lastword-lease";
    let (alive, ended) = mpsc::channel();
    let renew_if_due = move |ownership: &mut Ownership| {
        if ownership.end().is_none() && ownership.renewed_at.elapsed() >= period {
            ownership.renew();
        }
        let pause = period.saturating_sub(ownership.renewed_at.elapsed()).max(POLL.min(period) / 2);
        ownership.end().is_none().then_some(pause)
    };
    let work = move || {
        let mut pause = period;
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)
            && let Some(next) = shared.upgrade().and_then(|shared| shared.with(renew_if_due))
        {
            pause = next;
        }
    };
    let spawned = thread::Builder::new().name(THREAD.into()).spawn(work);
    spawned.map(|_| alive).map_err(|cause| Error::io("start the thread", THREAD, cause))
}
