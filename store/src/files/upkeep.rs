//! A folder's jobs for [`Upkeep`]: writing snapshots and indexes, and dropping history.

use std::sync::Arc;

use lastword_core::{Snapshot, Timestamp};
use parking_lot::Mutex;

use super::header::{Manifest, snapshot_position};
use super::index;
use super::retention::Retention;
use super::snapshot::{self, Place, Taken};
use super::store_folder::StoreFolder;
use crate::{Error, Position, SnapshotInfo, Upkeep};

/// A close waits for the job, so a large store that has no indexes gets them little by little.
const INDEXES_A_JOB: usize = 64;

/// What the thread needs to know of the log.
pub(super) struct Job {
    pub folder: StoreFolder,
    pub manifest: Arc<Mutex<Manifest>>,
    pub retention: Retention,
    pub now: Timestamp,
    pub place: Place,
}

impl Job {
    pub fn begin_snapshot(self, upkeep: &mut Upkeep, snapshot: Snapshot) {
        upkeep.begin_snapshot(move |fallback, failure| {
            let written = self.write(&snapshot).or_else(|error| match self.make_room() {
                Ok(true) => self.write(&snapshot),
                _ => Err(error),
            });
            let written = failure.note(written)?;
            failure.note(self.supersede(fallback));
            let manifest = *self.manifest.lock();
            index::write_missing(&self.folder, &manifest, INDEXES_A_JOB);
            Some(written)
        });
    }

    pub fn begin_making_room(self, upkeep: &mut Upkeep) {
        upkeep.begin(move |failure| failure.note(self.make_room()).and(None));
    }

    /// Takes a snapshot on this thread, and says what went wrong.
    pub fn take_snapshot(&self, upkeep: &mut Upkeep, snapshot: &Snapshot) -> Result<(), Error> {
        upkeep.finish();
        let fallback = upkeep.note_snapshot(self.write(snapshot)?);
        self.supersede(fallback)
    }

    fn write(&self, snapshot: &Snapshot) -> Result<SnapshotInfo, Error> {
        let _span = tracing::debug_span!("snapshot", position = self.place.position).entered();
        let salt = self.manifest.lock().salt;
        let taken = snapshot::write(&self.folder, salt, self.place, snapshot)?;
        Ok(SnapshotInfo { position: self.place.position, bytes: taken.bytes })
    }

    /// Without a fallback, every segment is needed.
    fn supersede(&self, fallback: Option<Position>) -> Result<(), Error> {
        fallback.map_or(Ok(()), |fallback| self.keep_only(fallback, self.place.position))
    }

    /// Drops what the snapshots on the disk allow, since a full disk has no room for a new one.
    /// Says whether anything may have gone.
    pub fn make_room(&self) -> Result<bool, Error> {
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
        // They may become the only copies, so both are read back. Decoding costs more than writing
        // did, and is only worth it where the log alone will not do.
        let manifest = *self.manifest.lock();
        let is_only_a_cache = self.retention == Retention::default() && manifest.first == 1;
        let read_back = |position| match is_only_a_cache {
            true => snapshot::check(&self.folder, &manifest, position),
            false => snapshot::load(&self.folder, &manifest, position).map(|(taken, _)| taken),
        };
        let Taken { place: needed, .. } = read_back(fallback)?;
        read_back(latest)?;
        self.folder.remove_all(|name| {
            let abandoned = name.strip_suffix(".tmp").and_then(snapshot_position).is_some();
            abandoned
                || snapshot_position(name)
                    .is_some_and(|position| position != fallback && position != latest)
        })?;
        self.retention.apply(&self.folder, &self.manifest, needed.segment, self.now)
    }
}
