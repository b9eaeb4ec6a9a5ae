//! The log as a folder of pre-zeroed segment files. `docs/format.md` gives the layout.

mod archive;
mod bookmark;
mod frame;
mod header;
mod index;
pub mod maintenance;
mod recover;
mod retention;
mod scan;
mod segment;
mod snapshot;
mod spare;
mod store_folder;
mod upkeep;

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;

use lastword_core::{Snapshot, Timestamp, Urgency};
use parking_lot::Mutex;

use crate::{Disk, Error, Log, Position, Replayer, Upkeep, UpkeepFailure};
pub use archive::FileArchive;
use frame::Frame;
use header::{Manifest, SegmentHeader};
pub use recover::{Recovery, TornTail};
pub use retention::Retention;
use scan::{Access, Listing};
use segment::Segment;
use snapshot::Place;
use spare::Spare;
use store_folder::{Lock, StoreFolder};

/// How a [`FileLog`] sizes its segments, and how much it keeps.
#[derive(Clone, Debug)]
pub struct FileOptions {
    /// The first segment's size. Each later one is twice the one before, so small stores stay small.
    pub first_segment_bytes: u64,
    /// Where the doubling ends. Only a record that needs more gets a larger segment.
    pub max_segment_bytes: u64,
    /// The least log between two snapshots. There is also at least the last snapshot's size, so
    /// that snapshots at most double what is written.
    pub snapshot_after_bytes: u64,
    /// The most room at a segment's end that is kept for stops, and that is never more than a quarter.
    pub reserve_bytes: u64,
    /// How much history to keep.
    pub retention: Retention,
    /// Whether segments are zeroed and snapshots written on threads of their own.
    pub background: bool,
}

impl FileOptions {
    /// The usual sizes, or smaller ones if that is what it takes to keep to the bound.
    pub fn keeping(retention: Retention) -> Self {
        let step = retention.step(4 << 20);
        Self {
            first_segment_bytes: 64 << 10,
            max_segment_bytes: step,
            snapshot_after_bytes: step,
            reserve_bytes: 128 << 10,
            retention,
            background: true,
        }
    }
}

impl Default for FileOptions {
    fn default() -> Self {
        Self::keeping(Retention::default())
    }
}

/// The default [`Log`].
pub struct FileLog {
    folder: StoreFolder,
    options: FileOptions,
    /// Rolling moves its end, and retention its start.
    manifest: Arc<Mutex<Manifest>>,
    segment: Segment,
    /// Frames that are not yet written.
    batch: Vec<u8>,
    /// The position of the batch's first frame: all before it are durable.
    batch_start: Position,
    next: Position,
    ends_with_close: bool,
    /// The latest time that it was told.
    now: Timestamp,
    recovery: Recovery,
    spare: Spare,
    upkeep: Upkeep,
    /// A segment could not be made, and no history has been dropped for it yet.
    lacks_room: bool,
    /// Last, so that it is released after everything else has let go of the folder.
    _lock: Arc<Lock>,
}

impl FileLog {
    /// Locks the folder, replays its log and repairs a torn tail. An empty folder gets a new log.
    /// Nothing is changed until every record has been read.
    pub fn open(
        disk: Arc<dyn Disk>,
        options: FileOptions,
        replayer: &mut dyn Replayer,
    ) -> Result<Self, Error> {
        let folder = StoreFolder::new(disk);
        let lock = Arc::new(folder.lock()?);
        folder.require_finished()?;
        Self::open_locked(folder, lock, options, replayer)
    }

    fn open_locked(
        folder: StoreFolder,
        lock: Arc<Lock>,
        options: FileOptions,
        replayer: &mut dyn Replayer,
    ) -> Result<Self, Error> {
        let listing = match Listing::read(&folder, Access::Exclusive) {
            Err(Error::NoStore { .. }) => {
                hide_from_git(&folder);
                create(&folder, &options, 1)?;
                Listing::read(&folder, Access::Exclusive)?
            }
            listing => listing?,
        };
        let replayed = listing.replay(replayer)?;
        let (next, ends_with_close) = (replayed.tail.next, replayed.tail.ends_with_close);
        let (segment, torn_tail) = recover::repair(&folder, replayed.tail)?;
        Ok(Self {
            manifest: Arc::new(Mutex::new(listing.manifest)),
            batch_start: next,
            next,
            ends_with_close,
            recovery: Recovery { torn_tail, unusable_snapshots: replayed.unusable_snapshots },
            upkeep: Upkeep::new(replayed.snapshot, replayed.bytes, options.background),
            ..Self::beginning_with(segment, folder, lock, options)
        })
    }

    /// A log that is nothing but this empty segment.
    fn beginning_with(
        segment: Segment,
        folder: StoreFolder,
        lock: Arc<Lock>,
        options: FileOptions,
    ) -> Self {
        Self {
            manifest: Arc::new(Mutex::new(Manifest::of_only(&segment.header))),
            batch: Vec::new(),
            batch_start: segment.header.first,
            next: segment.header.first,
            ends_with_close: true,
            now: segment.header.begun_at,
            segment,
            recovery: Recovery::default(),
            spare: Spare::default(),
            upkeep: Upkeep::new(None, 0, options.background),
            lacks_room: false,
            options,
            folder,
            _lock: lock,
        }
    }

    /// Replays a log without its lock, and changes nothing. A writer may be at work on it.
    pub fn read<R: Replayer + Default>(disk: Arc<dyn Disk>) -> Result<R, Error> {
        scan::beside_writer(&StoreFolder::new(disk), |listing| {
            let mut replayer = R::default();
            listing.replay(&mut replayer)?;
            Ok(replayer)
        })
    }

    /// What opening had to work around.
    pub fn recovery(&self) -> &Recovery {
        &self.recovery
    }

    /// Where failures of snapshots and retention show.
    pub fn upkeep_failure(&self) -> UpkeepFailure {
        self.upkeep.failure.clone()
    }

    fn room(&self) -> u64 {
        self.segment.header.size - self.segment.end - self.batch.len() as u64
    }

    /// The room at the end of a segment of this size that such a record may not use.
    fn reserve(&self, size: u64, urgency: Urgency) -> u64 {
        let whole = (size / 4).min(self.options.reserve_bytes);
        match urgency {
            Urgency::Ordinary => whole,
            Urgency::Fact => whole / 2,
            Urgency::Ending => 0,
        }
    }

    fn has_room(&self, bytes: u64, urgency: Urgency) -> bool {
        bytes + self.reserve(self.segment.header.size, urgency) <= self.room()
    }

    fn next_segment_bytes(&self) -> u64 {
        self.segment.header.size.saturating_mul(2).min(self.options.max_segment_bytes)
    }

    /// Moves on to a segment of this size. The manifest's rename commits that.
    fn roll(&mut self, size: u64) -> Result<(), Error> {
        // The commands before this one are in the state already, and can no longer be stored.
        self.sync().map_err(Error::outcome_unknown)?;
        let mut manifest = self.manifest.lock();
        let longer = Manifest { last: manifest.last + 1, ..*manifest };
        let (salt, number, first, begun_at) = (longer.salt, longer.last, self.next, self.now);
        let header = SegmentHeader { salt, number, first, size, begun_at };
        let staged = self.folder.stage(Manifest::NAME, &longer.encode());
        let file = staged.and_then(|()| self.spare.install(&self.folder, &header));
        let file = file.inspect_err(|_| self.lacks_room = true)?;
        self.folder.publish(Manifest::NAME).map_err(|error| match &error {
            // Another program has kept the rename from beginning.
            Error::Io { cause, .. } if cause.kind() == io::ErrorKind::ResourceBusy => error,
            _ => error.outcome_unknown(),
        })?;
        *manifest = longer;
        self.segment = Segment::new(header, file, &header.encode());
        Ok(())
    }

    /// A store that is still small has little to give back. One that has had a large segment is not.
    fn keep_ballast_if_large(&self) {
        let FileOptions { first_segment_bytes, max_segment_bytes, .. } = self.options;
        let doublings = (max_segment_bytes / 4 / first_segment_bytes.max(1)).max(1).ilog2();
        if self.segment.header.number > doublings.into() {
            spare::keep_ballast(&self.folder, max_segment_bytes / 16);
        }
    }

    /// Ends the segment before it is full, so that it can be dropped or rewritten.
    fn seal(&mut self) -> Result<(), Error> {
        // It may have been made for a segment twice this one's size.
        self.spare = Spare::default();
        self.roll(self.options.first_segment_bytes)
    }

    /// The end of the synced log.
    fn place(&self) -> Place {
        Place { segment: self.segment.header.number, position: self.next - 1 }
    }

    /// Records where the log ends, so that damage to its end cannot pass for a tear or for unused
    /// space. A full disk may refuse the manifest, so an empty record in a batch of its own comes
    /// first: it vouches for the batch before it.
    fn mark_close(&mut self) -> Result<(), Error> {
        self.sync()?;
        if !self.ends_with_close {
            self.append_as(Urgency::Ending, &[], self.now)?;
            self.sync()?;
        }
        let mut manifest = self.manifest.lock();
        let closed = Manifest { closed_at: self.place().position, ..*manifest };
        if closed != *manifest {
            self.folder.replace(Manifest::NAME, &closed.encode())?;
            *manifest = closed;
        }
        Ok(())
    }

    fn upkeep_job(&self) -> upkeep::Job {
        upkeep::Job {
            folder: self.folder.clone(),
            manifest: self.manifest.clone(),
            retention: self.options.retention,
            now: self.now,
            place: self.place(),
        }
    }
}

impl Log for FileLog {
    fn append(&mut self, record: &[u8], now: Timestamp) -> Result<(), Error> {
        self.append_as(Urgency::Ordinary, record, now)
    }

    fn append_as(&mut self, urgency: Urgency, record: &[u8], now: Timestamp) -> Result<(), Error> {
        self.now = now;
        let needed = frame::length_for(record);
        if !self.has_room(needed, Urgency::Ordinary) {
            let least = SegmentHeader::BYTES + needed;
            let least = least + self.reserve(2 * least, Urgency::Ordinary);
            match self.roll(self.next_segment_bytes().max(least)) {
                // The reserve is used only when no new segment can be had.
                Err(Error::Io { .. }) if self.has_room(needed, urgency) => {}
                rolled => rolled.map(|()| self.keep_ballast_if_large())?,
            }
        }
        let offset = self.segment.end + self.batch.len() as u64;
        let frame = Frame { position: self.next, batch_start: self.batch_start, record };
        frame.write(&self.segment.header, offset, &mut self.batch);
        self.next += 1;
        self.ends_with_close = record.is_empty();
        self.upkeep.bytes_since += needed;
        if self.options.background && self.room() < self.segment.header.size / 2 {
            self.spare.prepare(&self.folder, self.next_segment_bytes());
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Error> {
        let Self { folder, segment, batch, manifest, .. } = self;
        let failed = |cause| Error::io("write to", folder.disk.path(), cause);
        // Before, so that nothing goes into another store. After, so that no answer rests on a file that is gone.
        let is_own = folder.require_lock().and_then(|()| segment.require_own_contents());
        is_own.and_then(|()| require_own_manifest(folder, manifest)).map_err(failed)?;
        if batch.is_empty() {
            return segment.require_own_name(folder).map_err(failed);
        }
        let written = segment.write_durably(batch).and_then(|()| segment.require_own_name(folder));
        written
            .map_err(|cause| folder.io("write", &segment.header.name(), cause).outcome_unknown())?;
        segment.note_written(batch);
        self.batch.clear();
        self.batch_start = self.next;
        Ok(())
    }

    fn position(&self) -> Position {
        self.batch_start - 1
    }

    fn offer_snapshot(&mut self, take: &dyn Fn() -> Snapshot, now: Timestamp) -> Result<(), Error> {
        self.now = now;
        if self.upkeep.is_busy() {
            return Ok(());
        }
        // A quiet store would never fill a segment, and so never drop one.
        let has_aged = self.upkeep.bytes_since > 0
            && self.options.retention.wants_sealed(&self.segment.header, now);
        let is_sealed = has_aged
            && match self.seal() {
                Err(error @ Error::OutcomeUnknown(_)) => return Err(error),
                sealed => self.upkeep.failure.note(sealed).is_some(),
            };
        if is_sealed || self.upkeep.is_due(self.options.snapshot_after_bytes) {
            self.upkeep_job().begin_snapshot(&mut self.upkeep, take());
        } else if std::mem::take(&mut self.lacks_room) {
            self.upkeep_job().begin_making_room(&mut self.upkeep);
        }
        Ok(())
    }

    fn close(&mut self) {
        // Without the mark, the next open merely knows less.
        let _ = self.mark_close();
    }
}

/// A log that does not begin with the first record looks like one whose start was dropped.
fn create(folder: &StoreFolder, options: &FileOptions, first: Position) -> Result<Segment, Error> {
    folder.sync_parents()?;
    let salt = RandomState::new().hash_one(());
    let (size, begun_at) = (options.first_segment_bytes, Timestamp::default());
    let number = first.min(2);
    let header = SegmentHeader { salt, number, first, size, begun_at };
    let file = Spare::default().install(folder, &header)?;
    folder.replace(Manifest::NAME, &Manifest::of_only(&header).encode())?;
    Ok(Segment::new(header, file, &header.encode()))
}

/// Stores are often made where agents run git. A folder that has other files is not the store's alone.
fn hide_from_git(folder: &StoreFolder) {
    if folder.list().is_ok_and(|names| names.iter().all(|name| name == "lock")) {
        let _ = folder.create(".gitignore").and_then(|mut file| file.write_at(0, b"*\n"));
    }
}

/// An older copy of the store can lack the last segment, and then leaves that file as it was.
fn require_own_manifest(folder: &StoreFolder, own: &Mutex<Manifest>) -> io::Result<()> {
    // Retention is replacing it.
    let Some(own) = own.try_lock() else { return Ok(()) };
    match scan::manifest(folder) {
        Ok(Some(found)) if (found.salt, found.last) == (own.salt, own.last) => Ok(()),
        // Having no descriptor to spare, for instance, says nothing about the store.
        Err(Error::Io { .. }) => Ok(()),
        _ => Err(store_folder::displaced()),
    }
}
