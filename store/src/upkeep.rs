//! When a log's next snapshot is due, and the thread that writes it and drops history.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use crate::{Error, Position};

const THREAD: &str = "lastword-upkeep";

/// A snapshot that is stored.
#[derive(Clone, Copy, Debug)]
pub struct SnapshotInfo {
    /// The last record that it includes.
    pub position: Position,
    /// The size of its body.
    pub bytes: u64,
}

/// Runs a log's snapshots and retention, one job at a time. Dropping it waits for the job, which
/// must not outlive a folder's lock.
#[derive(Debug)]
pub struct Upkeep {
    latest: Option<SnapshotInfo>,
    /// The bytes of log since the latest attempt at a snapshot.
    pub bytes_since: u64,
    /// Where the jobs' failures show.
    pub failure: UpkeepFailure,
    background: bool,
    working: Option<JoinHandle<Option<SnapshotInfo>>>,
}

impl Upkeep {
    /// Without `background`, jobs run on the caller's thread.
    pub fn new(latest: Option<SnapshotInfo>, bytes_since: u64, background: bool) -> Self {
        Self { latest, bytes_since, failure: UpkeepFailure::default(), background, working: None }
    }

    /// Whether a job is running. No other may begin until it has ended.
    pub fn is_busy(&mut self) -> bool {
        if self.working.as_ref().is_some_and(JoinHandle::is_finished) {
            self.finish();
        }
        self.working.is_some()
    }

    /// Whether the log has grown by this much, and by the latest snapshot's size, so that snapshots
    /// at most double what is written.
    pub fn is_due(&self, at_least: u64) -> bool {
        self.bytes_since >= at_least.max(self.latest.map_or(1, |latest| latest.bytes))
    }

    /// Begins a job that writes a snapshot, and gives it the position of the one before. If the job
    /// returns none, the next attempt is when another is due.
    pub fn begin_snapshot(
        &mut self,
        write: impl FnOnce(Option<Position>, &UpkeepFailure) -> Option<SnapshotInfo> + Send + 'static,
    ) {
        self.bytes_since = 0;
        let fallback = self.latest.map(|latest| latest.position);
        self.begin(move |failure| write(fallback, failure));
    }

    /// Waits for the job that is running, if any.
    pub fn finish(&mut self) {
        self.latest = self.working.take().and_then(|thread| thread.join().ok()?).or(self.latest);
    }

    /// Lets the job that is running go on alone.
    pub fn detach(&mut self) {
        self.working = None;
    }

    /// Notes a snapshot that the caller wrote itself. Returns the position of the one before.
    pub(crate) fn note_snapshot(&mut self, written: SnapshotInfo) -> Option<Position> {
        self.bytes_since = 0;
        self.latest.replace(written).map(|fallback| fallback.position)
    }

    /// Begins a job, which returns the snapshot that it wrote, if any.
    pub(crate) fn begin(
        &mut self,
        job: impl FnOnce(&UpkeepFailure) -> Option<SnapshotInfo> + Send + 'static,
    ) {
        let failure = self.failure.clone();
        if self.background {
            let spawned = thread::Builder::new().name(THREAD.into()).spawn(move || job(&failure));
            let spawned = spawned.map_err(|cause| Error::io("start the thread", THREAD, cause));
            self.working = self.failure.note(spawned);
        } else {
            self.latest = job(&failure).or(self.latest);
        }
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        self.finish();
    }
}

/// The latest failure to take a snapshot or to drop history. No command fails by one, so this is
/// the only place where it shows. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct UpkeepFailure(Arc<Mutex<Option<Error>>>);

impl UpkeepFailure {
    /// The failure, if there has been one since the last call.
    pub fn take(&self) -> Option<Error> {
        self.0.lock().take()
    }

    /// Keeps the error, if there is one.
    pub fn note<T>(&self, result: Result<T, Error>) -> Option<T> {
        let result = result.inspect_err(|error| tracing::warn!(%error, "upkeep failed"));
        result.map_err(|error| *self.0.lock() = Some(error)).ok()
    }
}
