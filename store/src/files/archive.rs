//! A folder's store, read without its lock.

use std::path::PathBuf;
use std::sync::Arc;

use lastword_core::{SessionId, Snapshot};
use parking_lot::Mutex;

use super::bookmark::Bookmark;
use super::maintenance::{self, Progress, Verified};
use super::scan::{Listing, Scanned, beside_writer};
use super::store_folder::StoreFolder;
use super::{FileLog, frame, index, snapshot};
use crate::{Archive, Disk, Error, Export, Position, Replay, Visit};

/// The [`Archive`] of a [`FileLog`]. It can show a batch whose sync has not yet finished.
pub struct FileArchive {
    folder: StoreFolder,
    bookmark: Mutex<Option<Bookmark>>,
}

impl FileArchive {
    /// It reads nothing yet.
    pub fn new(disk: Arc<dyn Disk>) -> Self {
        Self { folder: StoreFolder::new(disk), bookmark: Mutex::default() }
    }
}

impl Archive for FileArchive {
    fn name(&self) -> PathBuf {
        self.folder.disk.path().into()
    }

    fn is_in_use(&self) -> Result<bool, Error> {
        // First, so that no lock is left where there is no store.
        beside_writer(&self.folder, |_| Ok(()))?;
        match self.folder.lock() {
            Err(Error::Locked { .. }) => Ok(true),
            lock => lock.map(|_| false),
        }
    }

    fn end(&self) -> Result<Position, Error> {
        beside_writer(&self.folder, |listing| {
            let last = listing.manifest.last;
            Ok(listing.scan(last, |segment| segment.walk(&self.folder, |_, _| Ok(())))?.next - 1)
        })
    }

    fn replay(&self) -> Result<Replay, Error> {
        FileLog::read(self.folder.disk.clone())
    }

    fn records(&self, after: Position, visit: &mut Visit) -> Result<Position, Error> {
        self.records_of(&[], after, visit)
    }

    fn records_of(
        &self,
        sessions: &[SessionId],
        mut after: Position,
        visit: &mut Visit,
    ) -> Result<Position, Error> {
        let bookmark = self.bookmark.lock().clone();
        if let Some(mut bookmark) = bookmark
            && bookmark.catch_up(&self.folder, &mut after, visit)?
        {
            return Ok(self.bookmark.lock().insert(bookmark).kept_from);
        }
        beside_writer(&self.folder, |listing| {
            let Listing { folder, manifest, .. } = listing;
            let (kept_from, mut wants_more) = (listing.first_record(manifest.first)?, true);
            for number in segment_after(listing, after)?..=manifest.last {
                if !index::may_hold(folder, manifest, number, sessions) {
                    continue;
                }
                let scanned = listing.scan_one(number, |segment| {
                    segment.walk(folder, |position, record| {
                        if wants_more && position > after {
                            wants_more = visit(position, record)?.is_continue();
                            // A second attempt goes on from here.
                            after = position;
                        }
                        Ok(())
                    })
                });
                // Damage that lies beyond what was wanted is no reason to withhold that.
                if !wants_more {
                    break;
                }
                let scanned = scanned?;
                if number == manifest.last {
                    *self.bookmark.lock() = Some(Bookmark::after(&scanned, *manifest, kept_from));
                }
            }
            Ok(kept_from)
        })
    }

    fn records_backwards(
        &self,
        sessions: &[SessionId],
        mut last: Position,
        visit: &mut Visit,
    ) -> Result<Position, Error> {
        beside_writer(&self.folder, |listing| {
            let Listing { folder, manifest, .. } = listing;
            let kept_from = listing.first_record(manifest.first)?;
            if last < kept_from {
                return Ok(kept_from);
            }
            let numbers = (manifest.first..=segment_after(listing, last - 1)?).rev();
            for number in numbers.filter(|&it| index::may_hold(folder, manifest, it, sessions)) {
                let mut records = Vec::new();
                let Scanned { header, bytes, mut end, .. } =
                    listing.scan_one(number, |segment| {
                        segment.walk(folder, |position, record| {
                            records.push((position, record.len()));
                            Ok(())
                        })
                    })?;
                for (position, length) in records.into_iter().rev() {
                    let record = &bytes[end - length..end];
                    end -= frame::length_for(record) as usize;
                    if position <= last {
                        let flow = visit(position, record);
                        if flow
                            .map_err(|why| folder.unreadable(&header.name(), end as u64, why))?
                            .is_break()
                        {
                            return Ok(kept_from);
                        }
                        // A second attempt goes on from here.
                        last = position - 1;
                    }
                }
            }
            Ok(kept_from)
        })
    }

    fn snapshots(&self) -> Result<Vec<(Position, Snapshot)>, Error> {
        beside_writer(&self.folder, |Listing { folder, manifest, snapshots, .. }| {
            let load = |&at: &Position| Some((at, snapshot::load(folder, manifest, at).ok()?.1));
            Ok(snapshots.iter().filter_map(load).collect())
        })
    }

    fn verify(&self, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error> {
        maintenance::verify(self.folder.disk.clone(), progress)
    }

    fn import(&self, from: &mut Export) -> Result<(), Error> {
        maintenance::import(&self.folder, from)
    }
}

/// The last segment that the record after this one can be in.
fn segment_after(listing: &Listing, position: Position) -> Result<u64, Error> {
    let (mut low, mut high) = (listing.manifest.first, listing.manifest.last);
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        match listing.first_record(middle)? - 1 <= position {
            true => low = middle,
            false => high = middle - 1,
        }
    }
    Ok(low)
}
