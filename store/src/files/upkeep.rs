//! Takes snapshots and drops history, beside the writer.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use lastword_core::{Snapshot, Timestamp};
use parking_lot::Mutex;

use super::header::{Manifest, snapshot_position};
use super::retention::Retention;
use super::snapshot::{self, Place, Taken};
use super::store_folder::StoreFolder;
use crate::{Error, Position, UpkeepFailure};

const THREAD: &str = "lastword-upkeep";

/// When the next snapshot is due, and the thread that does the work.
pub(super) struct Upkeep {
    latest: Option<Taken>,
    /// Of log, since the latest attempt at a snapshot.
    pub bytes_since: u64,
    pub failure: UpkeepFailure,
    background: bool,
    working: Option<JoinHandle<Option<Taken>>>,
}

impl Upkeep {
    pub fn new(latest: Option<Taken>, bytes_since: u64, background: bool) -> Self {
        Self { latest, bytes_since, failure: UpkeepFailure::default(), background, working: None }
    }

    pub fn is_busy(&mut self) -> bool {
        if self.working.as_ref().is_some_and(JoinHandle::is_finished) {
            self.finish();
        }
        self.working.is_some()
    }

    pub fn is_due(&self, at_least: u64) -> bool {
        self.bytes_since >= at_least.max(self.latest.map_or(1, |latest| latest.bytes))
    }

    /// A snapshot that fails is tried again when the next is due.
    pub fn begin_snapshot(&mut self, job: Job, snapshot: Snapshot) {
        self.bytes_since = 0;
        let fallback = self.latest;
        self.begin(move |failure| {
            let written = job.write(&snapshot).or_else(|error| match job.make_room() {
                Ok(true) => job.write(&snapshot),
                _ => Err(error),
            });
            let taken = failure.note(written)?;
            failure.note(job.supersede(fallback));
            Some(taken)
        });
    }

    pub fn begin_making_room(&mut self, job: Job) {
        self.begin(move |failure| failure.note(job.make_room()).and(None));
    }

    /// Takes a snapshot now, and says what went wrong.
    pub fn take(&mut self, job: &Job, snapshot: &Snapshot) -> Result<(), Error> {
        self.finish();
        let fallback = self.latest.replace(job.write(snapshot)?);
        self.bytes_since = 0;
        job.supersede(fallback)
    }

    fn begin(&mut self, work: impl FnOnce(&UpkeepFailure) -> Option<Taken> + Send + 'static) {
        let failure = self.failure.clone();
        if self.background {
            let spawned = thread::Builder::new().name(THREAD.into()).spawn(move || work(&failure));
            let spawned = spawned.map_err(|cause| Error::io("start the thread", THREAD, cause));
            self.working = self.failure.note(spawned);
        } else {
            self.latest = work(&failure).or(self.latest);
        }
    }

    fn finish(&mut self) {
        self.latest = self.working.take().and_then(|it| it.join().ok()?).or(self.latest);
    }
}

impl Drop for Upkeep {
    /// The thread must not outlive the lock.
    fn drop(&mut self) {
        self.finish();
    }
}

/// What the thread needs to know of the log.
pub(super) struct Job {
    pub folder: StoreFolder,
    pub manifest: Arc<Mutex<Manifest>>,
    pub retention: Retention,
    pub now: Timestamp,
    pub place: Place,
}

impl Job {
    fn write(&self, snapshot: &Snapshot) -> Result<Taken, Error> {
        let _span = tracing::debug_span!("snapshot", position = self.place.position).entered();
        let salt = self.manifest.lock().salt;
        snapshot::write(&self.folder, salt, self.place, snapshot)
    }

    /// Without a fallback, every segment is needed.
    fn supersede(&self, fallback: Option<Taken>) -> Result<(), Error> {
        fallback.map_or(Ok(()), |it| self.keep_only(it.place.position, self.place.position))
    }

    /// Drops what the snapshots on the disk allow, since a full disk has no room for a new one.
    /// Says whether anything may have gone.
    fn make_room(&self) -> Result<bool, Error> {
        if self.retention == Retention::default() {
            return Ok(false);
        }
        match snapshot::positions(&self.folder.list()?)[..] {
            [.., fallback, latest] => self.keep_only(fallback, latest).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Keeps these two snapshots, with every segment that the older one needs.
    fn keep_only(&self, fallback: Position, latest: Position) -> Result<(), Error> {
        // They may become the only copies, so both are read back.
        let manifest = *self.manifest.lock();
        let (Taken { place: needed, .. }, _) = snapshot::load(&self.folder, &manifest, fallback)?;
        snapshot::load(&self.folder, &manifest, latest)?;
        self.folder.remove_all(|name| {
            let abandoned = name.strip_suffix(".tmp").and_then(snapshot_position).is_some();
            abandoned || snapshot_position(name).is_some_and(|it| it != fallback && it != latest)
        })?;
        self.retention.apply(&self.folder, &self.manifest, needed.segment, self.now)
    }
}
