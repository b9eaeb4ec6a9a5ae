use std::sync::Arc;

use lastword_core::State;

use super::Progress;
use crate::files::header::snapshot_name;
use crate::files::scan::{Listing, beside_writer};
use crate::files::snapshot;
use crate::files::store_folder::StoreFolder;
use crate::{Disk, Error, Position, Replay, Replayer, record};

/// What a sound store holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// Segments read.
    pub segments: u64,
    /// Records whose checksums hold and whose events decode.
    pub records: u64,
    /// Sessions at the end of the log.
    pub sessions: u64,
    /// Snapshots whose checksums hold, and which decode.
    pub snapshots: u64,
    /// Those of them that equal replay. One that replay has to start from cannot be compared.
    pub snapshots_compared: u64,
    /// Snapshots and events of a newer release, which this one cannot check.
    pub skipped: u64,
    /// Bytes of an unfinished write at the end of the log. The next open cuts them.
    pub torn_bytes: u64,
}

/// Checks every frame, and compares the snapshots with replay. It takes no lock and writes nothing.
pub fn verify(disk: Arc<dyn Disk>, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error> {
    beside_writer(&StoreFolder::new(disk), |listing| check(listing, progress))
}

fn check(listing: &Listing, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error> {
    let Listing { folder, manifest, .. } = listing;
    let mut verified = Verified::default();
    let mut snapshots: Vec<(Position, State)> = Vec::new();
    let mut too_new = None;
    for &position in listing.snapshots.iter().rev() {
        match snapshot::load(folder, manifest, position) {
            Ok((_, snapshot)) => snapshots.push((position, snapshot.into())),
            Err(error @ Error::NeedsNewer { .. }) => {
                verified.skipped += 1;
                too_new = Some(error);
            }
            Err(error) => return Err(error),
        }
    }
    verified.snapshots = snapshots.len() as u64;

    let (mut replay, mut start) = (Replay::default(), 0);
    if manifest.first > 1 {
        (start, replay.state) =
            snapshots.pop().ok_or(too_new.unwrap_or_else(|| listing.beheaded()))?;
    }
    let mut differing = None;
    let total = manifest.last - manifest.first + 1;
    let tail = listing.scan(manifest.first, |segment| {
        segment.walk(folder, |position, record| {
            verified.records += 1;
            if position <= start {
                return record::decode(record, drop);
            }
            replay.record(position, record)?;
            if let Some((_, state)) = snapshots.pop_if(|(taken_at, _)| *taken_at == position) {
                verified.snapshots_compared += 1;
                differing = differing.or((state != replay.state).then_some(position));
            }
            Ok(())
        })?;
        verified.segments += 1;
        progress(Progress { done: verified.segments, total });
        Ok(())
    })?;

    if let Some(position) = differing {
        return Err(folder.damaged(&snapshot_name(position), 0, "it differs from replay"));
    }
    if !snapshots.is_empty() || tail.next <= start {
        return Err(tail.damaged(folder));
    }
    verified.sessions = replay.state.sessions().count() as u64;
    verified.skipped += replay.skipped;
    verified.torn_bytes = tail.leftovers().len() as u64;
    Ok(verified)
}
