//! A folder's store, read without its lock.

use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::Snapshot;

use super::header::SegmentHeader;
use super::maintenance::{self, Progress, Verified};
use super::scan::{Listing, beside_writer};
use super::store_folder::StoreFolder;
use super::{FileLog, snapshot};
use crate::{Archive, Disk, Error, Export, Position, Replay, Visit};

/// The [`Archive`] of a [`FileLog`]. It can show a batch whose sync has not yet finished.
pub struct FileArchive(StoreFolder);

impl FileArchive {
    /// It reads nothing yet.
    pub fn new(disk: Arc<dyn Disk>) -> Self {
        Self(StoreFolder::new(disk))
    }
}

impl Archive for FileArchive {
    fn name(&self) -> PathBuf {
        self.0.disk.path().into()
    }

    fn is_in_use(&self) -> Result<bool, Error> {
        // First, so that no lock is left where there is no store.
        beside_writer(&self.0, |_| Ok(()))?;
        match self.0.lock() {
            Err(Error::Locked { .. }) => Ok(true),
            lock => lock.map(|_| false),
        }
    }

    fn end(&self) -> Result<Position, Error> {
        beside_writer(&self.0, |listing| {
            let last = listing.manifest.last;
            Ok(listing.scan(last, |segment| segment.walk(&self.0, |_, _| Ok(())))?.next - 1)
        })
    }

    fn replay(&self) -> Result<Replay, Error> {
        FileLog::read(self.0.disk.clone())
    }

    fn records(&self, mut after: Position, visit: &mut Visit) -> Result<Position, Error> {
        beside_writer(&self.0, |listing| {
            let first = first_record(listing, listing.manifest.first)?;
            listing.scan_while(segment_after(listing, after)?, |segment| {
                let mut wants_more = true;
                segment.walk(&self.0, |position, record| {
                    if wants_more && position > after {
                        wants_more = visit(position, record)?.is_continue();
                        // A second attempt goes on from here.
                        after = position;
                    }
                    Ok(())
                })?;
                Ok(wants_more)
            })?;
            Ok(first)
        })
    }

    fn snapshots(&self) -> Result<Vec<(Position, Snapshot)>, Error> {
        beside_writer(&self.0, |Listing { folder, manifest, snapshots, .. }| {
            let load = |&at: &Position| Some((at, snapshot::load(folder, manifest, at).ok()?.1));
            Ok(snapshots.iter().filter_map(load).collect())
        })
    }

    fn verify(&self, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error> {
        maintenance::verify(self.0.disk.clone(), progress)
    }

    fn import(&self, from: &mut Export) -> Result<(), Error> {
        maintenance::import(&self.0, from)
    }
}

fn first_record(listing: &Listing, segment: u64) -> Result<Position, Error> {
    Ok(SegmentHeader::read(&listing.folder, listing.manifest.salt, segment)?.first)
}

/// The last segment that the record after this one can be in.
fn segment_after(listing: &Listing, position: Position) -> Result<u64, Error> {
    let (mut low, mut high) = (listing.manifest.first, listing.manifest.last);
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        match first_record(listing, middle)? - 1 <= position {
            true => low = middle,
            false => high = middle - 1,
        }
    }
    Ok(low)
}
