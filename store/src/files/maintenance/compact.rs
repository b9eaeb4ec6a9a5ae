use std::collections::HashMap;
use std::sync::Arc;

use lastword_core::{Event, SessionId, Timestamp};

use super::Progress;
use crate::files::frame::Frame;
use crate::files::header::{SegmentHeader, segment_number};
use crate::files::scan::{FIRST_FRAME, Listing, Scanned, Writer};
use crate::files::store_folder::StoreFolder;
use crate::record::{self, Stored};
use crate::{Disk, Error, FileLog, FileOptions, Replay, Unreadable};

/// What a compaction did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compacted {
    /// Events of forgotten sessions that it erased, or took the text out of.
    pub erased_events: u64,
    /// Segments that it dropped, as past the retention's bounds.
    pub dropped_segments: u64,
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
    let before = Listing::read(&folder, Writer::MayBeLive)?.manifest;
    let mut replay = Replay::default();
    let mut log = FileLog::open(disk, options, &mut replay)?;
    if replay.skipped > 0 {
        let (path, version) = (folder.disk.path().into(), replay.newest_skipped);
        return Err(Error::NeedsNewer { path, version });
    }
    log.now = now;
    // First, so that no snapshot is left that holds what is erased.
    log.rebase(&replay.state.snapshot())?;

    let listing = Listing::read(&folder, Writer::Absent)?;
    let first = listing.manifest.first;
    let erased_events = erase(&listing, progress)?;
    folder.remove_all(|name| {
        let was_dropped = segment_number(name).is_some_and(|number| number < first);
        was_dropped || is_leftover(name)
    })?;
    Ok(Compacted { erased_events, dropped_segments: first.saturating_sub(before.first) })
}

/// A torn tail that was saved, or a file of ours that was never finished. Either can hold texts.
fn is_leftover(name: &str) -> bool {
    let is_ours = name.get(..14).and_then(segment_number).is_some();
    is_ours && (name.ends_with(".torn") || name.ends_with(".tmp"))
}

/// Rewrites the segments that hold something of a forgotten session. A session's last event, which
/// forgets it, stays, so replay gives the same state however far this gets.
fn erase(listing: &Listing, progress: &mut dyn FnMut(Progress)) -> Result<u64, Error> {
    let Listing { folder, manifest, .. } = listing;
    let total = 2 * (manifest.last - manifest.first + 1);
    let mut steps = (1..).map(|done| Progress { done, total });

    // A name can be used again, so what counts is whether an event comes before the forgetting.
    let (mut forgotten_at, mut count) = (HashMap::<SessionId, u64>::new(), 0);
    listing.scan(manifest.first, |segment| {
        steps.next().into_iter().for_each(&mut *progress);
        segment.walk(folder, |_, record| {
            for event in events(record)? {
                count += 1;
                forgotten_at.extend(event.forgotten_session().map(|id| (id.clone(), count)));
            }
            Ok(())
        })
    })?;

    let (mut erased, mut count) = (0, 0);
    listing.scan(manifest.first, |segment| {
        steps.next().into_iter().for_each(&mut *progress);
        let (erased_before, mut records) = (erased, Vec::new());
        segment.walk(folder, |_, record| {
            let mut kept = Vec::new();
            for event in events(record)? {
                count += 1;
                let left = event.without(|id| forgotten_at.get(id).is_some_and(|at| count < *at));
                erased += u64::from(left.as_ref() != Some(&event));
                kept.extend(left);
            }
            let mut record = Vec::new();
            record::encode(&kept, &mut record).map_err(|it| Unreadable::Malformed(it.message))?;
            records.push(record);
            Ok(())
        })?;
        // The first scan has shown that no damage is written over here.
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
