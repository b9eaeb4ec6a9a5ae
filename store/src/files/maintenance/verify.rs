use std::sync::Arc;

use super::Progress;
use crate::files::header::snapshot_name;
use crate::files::scan::{Listing, beside_writer};
use crate::files::snapshot;
use crate::files::store_folder::StoreFolder;
use crate::{Audit, Disk, Error};

/// What a sound store holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// Segments read. A database has none.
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
    let load = |&position| Ok((position, snapshot::load(folder, manifest, position)?.1));
    let missing_start = (manifest.first > 1).then(|| listing.missing_start());
    let mut audit = Audit::new(listing.snapshots.iter().map(load), missing_start)?;
    let total = manifest.last - manifest.first + 1;
    let tail = listing.scan(manifest.first, |segment| {
        segment.walk(folder, |position, record| audit.record(position, record))?;
        progress(Progress { done: segment.header.number - manifest.first + 1, total });
        Ok(())
    })?;

    if let Some(position) = audit.differing() {
        return Err(folder.damaged(&snapshot_name(position), 0, "it differs from replay"));
    }
    let verified = audit.finish(tail.next - 1).ok_or_else(|| tail.damaged(folder))?;
    Ok(Verified { segments: total, torn_bytes: tail.leftovers().len() as u64, ..verified })
}
