use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::sync::Arc;

use lastword_core::{State, Timestamp};

use super::Progress;
use crate::files::frame::Frame;
use crate::files::header::{Manifest, SegmentHeader, segment_number, snapshot_position};
use crate::files::index;
use crate::files::scan::{Access, FIRST_FRAME, Listing, Scanned, beside_writer};
use crate::files::spare::BALLAST;
use crate::files::store_folder::StoreFolder;
use crate::{Disk, Eraser, Error, FileLog, FileOptions, Recovery, Replay, Upkeep};

/// What a compaction did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compacted {
    /// Events of forgotten sessions that it erased, or took the text out of.
    pub erased_events: u64,
    /// Segments that it dropped, as past the retention's bounds.
    pub dropped_segments: u64,
    /// What opening the store worked around. A tail that it cut may hold forgotten text, and stays
    /// in its file until the next compaction.
    pub recovery: Recovery,
}

/// Erases forgotten sessions from the disk, and drops the history that is past the retention's
/// bounds. It needs the lock. A crash loses nothing, but the erasing has to be run again.
pub fn compact(
    disk: Arc<dyn Disk>,
    options: FileOptions,
    now: Timestamp,
    progress: &mut dyn FnMut(Progress),
) -> Result<Compacted, Error> {
    let folder = StoreFolder::new(disk.clone());
    // Opening would create a store in a folder that was named by mistake.
    beside_writer(&folder, |_| Ok(()))?;
    let mut replay = Replay::default();
    let mut log = FileLog::open(disk, options, &mut replay)?;
    if replay.skipped > 0 {
        let (path, version) = (folder.disk.path().into(), replay.newest_skipped);
        return Err(Error::NeedsNewer { path, version });
    }

    // Two passes, the second over one more segment.
    let before = Listing::read(&folder, Access::Exclusive)?;
    let Manifest { first, last, .. } = before.manifest;
    let count = last - first + 1;
    let total = 2 * count + 1;
    let mut show = |done: u64| progress(Progress { done: done.min(total), total });

    // This reads all of the log, so no damage is dropped or written over unseen.
    let mut eraser = Eraser::default();
    before.scan(first, |segment| {
        show(segment.header.number - first + 1);
        segment.walk(&folder, |position, record| eraser.note(position, record))
    })?;
    // They hold checksums of the names that are about to be erased.
    folder.remove_all(|name| index::segment_of(name).is_some())?;
    log.now = now;
    // Before erasing, so that no snapshot is left that holds what is erased.
    match log.rebase(&replay.state.snapshot()) {
        Err(Error::Io { cause, .. }) if matches!(cause.kind(), StorageFull | QuotaExceeded) => {
            free_room(&mut log, &mut eraser, &replay.state)?;
            log.rebase(&replay.state.snapshot())?;
        }
        rebased => rebased?,
    }
    log.mark_close()?;

    let after = Listing::read(&folder, Access::Exclusive)?;
    erase(&after, &mut eraser, &replay.state, |number| {
        show(count + number - first + 1);
        true
    })?;
    let erased_events = eraser.erased_events;
    let recovery = log.recovery().clone();
    folder.remove_all(|name| {
        let was_dropped = segment_number(name).is_some_and(|number| number < after.manifest.first);
        let is_new = recovery.torn_tail.as_ref().is_some_and(|tail| tail.saved_to.ends_with(name));
        was_dropped || is_leftover(name) && !is_new
    })?;
    log.keep_ballast_if_large();
    index::write_missing(&folder, &after.manifest, usize::MAX);
    Ok(Compacted { erased_events, dropped_segments: after.manifest.first - first, recovery })
}

/// A torn tail that was saved, or a file of ours that was never finished. Either can hold texts.
fn is_leftover(name: &str) -> bool {
    let is_ours = name.get(..14).and_then(segment_number).is_some();
    is_ours && (name.ends_with(".torn") || name.ends_with(".tmp"))
}

/// Takes the steps that free more than they need, since a full disk has no room for snapshots.
fn free_room(log: &mut FileLog, eraser: &mut Eraser, end: &State) -> Result<(), Error> {
    let folder = log.folder.clone();
    folder.remove_all(|name| name == BALLAST)?;
    log.upkeep_job().make_room()?;
    let listing = Listing::read(&folder, Access::Exclusive)?;
    // With all of the history there, the snapshots are only a cache.
    if listing.manifest.first == 1 {
        folder.remove_all(|name| snapshot_position(name).is_some())?;
        log.upkeep = Upkeep::new(None, 0, false);
        erase(&listing, eraser, end, |number| number < listing.manifest.last)?;
    }
    Ok(())
}

/// Rewrites the segments that hold something of a forgotten session, for as long as `goes_on` says.
fn erase(
    listing: &Listing,
    eraser: &mut Eraser,
    end: &State,
    mut goes_on: impl FnMut(u64) -> bool,
) -> Result<(), Error> {
    let Listing { folder, manifest, .. } = listing;
    let erased = listing.scan_while(manifest.first, |segment| {
        if !goes_on(segment.header.number) {
            return Ok(false);
        }
        let (erased_before, mut records) = (eraser.erased_events, Vec::new());
        segment.walk(folder, |position, record| {
            eraser.erase(position, record, end).map(|left| records.push(left))
        })?;
        if eraser.erased_events > erased_before {
            rewrite(folder, segment, &records)?;
        }
        Ok(true)
    });
    erased.map(drop)
}

/// Every record keeps its position, even if it is now empty.
fn rewrite(folder: &StoreFolder, segment: &Scanned, records: &[Vec<u8>]) -> Result<(), Error> {
    let mut bytes = vec![0; FIRST_FRAME];
    for (position, record) in (segment.header.first..).zip(records) {
        let frame = Frame { position, batch_start: position, record };
        frame.write(&segment.header, bytes.len() as u64, &mut bytes);
    }
    let header = SegmentHeader { size: bytes.len() as u64, ..segment.header };
    bytes[..FIRST_FRAME].copy_from_slice(&header.encode());
    folder.replace(&header.name(), &bytes)
}
