use std::collections::HashMap;
use std::sync::Arc;

use lastword_core::{Event, SessionId, Timestamp};

use super::Progress;
use crate::files::frame::Frame;
use crate::files::header::{Manifest, SegmentHeader, segment_number};
use crate::files::scan::{Access, FIRST_FRAME, Listing, Scanned, beside_writer};
use crate::files::store_folder::StoreFolder;
use crate::record::{self, Stored};
use crate::{Disk, Error, FileLog, FileOptions, Position, Recovery, Replay, Unreadable};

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

/// Where each session was last forgotten: the record, and the event in it. A name can be used
/// again, so what counts is whether an event comes before that.
type Forgotten = HashMap<SessionId, (Position, usize)>;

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
    let forgotten = find_forgotten(&before, &mut |number| show(number - first + 1))?;
    log.now = now;
    // Before erasing, so that no snapshot is left that holds what is erased.
    log.rebase(&replay.state.snapshot())?;
    log.mark_close()?;

    let after = Listing::read(&folder, Access::Exclusive)?;
    let erased_events = erase(&after, &forgotten, &mut |number| show(count + number - first + 1))?;
    let recovery = log.recovery().clone();
    folder.remove_all(|name| {
        let was_dropped = segment_number(name).is_some_and(|number| number < after.manifest.first);
        let is_new = recovery.torn_tail.as_ref().is_some_and(|tail| tail.saved_to.ends_with(name));
        was_dropped || is_leftover(name) && !is_new
    })?;
    Ok(Compacted { erased_events, dropped_segments: after.manifest.first - first, recovery })
}

/// A torn tail that was saved, or a file of ours that was never finished. Either can hold texts.
fn is_leftover(name: &str) -> bool {
    let is_ours = name.get(..14).and_then(segment_number).is_some();
    is_ours && (name.ends_with(".torn") || name.ends_with(".tmp"))
}

fn find_forgotten(listing: &Listing, at_segment: &mut dyn FnMut(u64)) -> Result<Forgotten, Error> {
    let mut forgotten = Forgotten::new();
    listing.scan(listing.manifest.first, |segment| {
        at_segment(segment.header.number);
        segment.walk(&listing.folder, |position, record| {
            for (index, event) in events(record)?.iter().enumerate() {
                forgotten
                    .extend(event.forgotten_session().map(|id| (id.clone(), (position, index))));
            }
            Ok(())
        })
    })?;
    Ok(forgotten)
}

/// Rewrites the segments that hold something of a forgotten session. A session's last event, which
/// forgets it, stays, so replay gives the same state however far this gets.
fn erase(
    listing: &Listing,
    forgotten: &Forgotten,
    at_segment: &mut dyn FnMut(u64),
) -> Result<u64, Error> {
    let Listing { folder, manifest, .. } = listing;
    let mut erased = 0;
    listing.scan(manifest.first, |segment| {
        at_segment(segment.header.number);
        let (erased_before, mut records) = (erased, Vec::new());
        segment.walk(folder, |position, record| {
            let mut kept = Vec::new();
            for (index, event) in events(record)?.into_iter().enumerate() {
                let place = (position, index);
                let left = event.without(|id| forgotten.get(id).is_some_and(|at| place < *at));
                erased += u64::from(left.as_ref() != Some(&event));
                kept.extend(left);
            }
            let mut record = Vec::new();
            record::encode(&kept, &mut record)
                .map_err(|refusal| Unreadable::Malformed(refusal.message))?;
            records.push(record);
            Ok(())
        })?;
        if erased > erased_before { rewrite(folder, segment, &records) } else { Ok(()) }
    })?;
    Ok(erased)
}

fn events(record: &[u8]) -> Result<Vec<Event>, Unreadable> {
    let (mut events, mut skipped) = (Vec::new(), None);
    record::decode(record, |stored| match stored {
        Stored::Known(event) => events.push(event),
        Stored::Skipped { version } => skipped = Some(Unreadable::NeedsNewer(version)),
    })?;
    skipped.map_or(Ok(events), Err)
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
