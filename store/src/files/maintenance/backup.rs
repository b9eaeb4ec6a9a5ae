use std::sync::Arc;

use super::Progress;
use super::copy::{build, is_content};
use crate::files::header::{Manifest, snapshot_name};
use crate::files::scan::{Listing, Scanned, beside_writer};
use crate::files::snapshot;
use crate::files::store_folder::StoreFolder;
use crate::{Disk, Error};

/// Copies a store, which a host may be writing, into an empty folder. The copy holds every command
/// that was acknowledged before the call, and checksums are checked on the way.
pub fn backup(
    from: Arc<dyn Disk>,
    to: Arc<dyn Disk>,
    progress: &mut dyn FnMut(Progress),
) -> Result<(), Error> {
    let (from, to) = (StoreFolder::new(from), StoreFolder::new(to));
    // No folder is made for a copy of nothing.
    beside_writer(&from, |_| Ok(()))?;
    build(&to, |_lock| {
        beside_writer(&from, |listing| {
            to.remove_all(is_content)?;
            copy(listing, &to, progress)
        })
    })
}

fn copy(from: &Listing, to: &StoreFolder, progress: &mut dyn FnMut(Progress)) -> Result<(), Error> {
    let Listing { folder, manifest, .. } = from;
    let (mut has_start, mut included) = (manifest.first == 1, 0);
    for &position in &from.snapshots {
        let bytes = snapshot::read(folder, position)?;
        match snapshot::decode(folder, position, &bytes) {
            Ok((header, _)) if !header.belongs_to(manifest) => continue,
            Ok(_) | Err(Error::NeedsNewer { .. }) => {
                to.replace(&snapshot_name(position), &bytes)?
            }
            // It is only a cache, unless there is no other.
            Err(_) => continue,
        }
        (has_start, included) = (true, position);
    }
    if !has_start {
        return Err(from.missing_start());
    }

    let total = manifest.last - manifest.first + 1;
    let mut write = |segment: &Scanned| {
        to.replace(&segment.header.name(), &segment.bytes)?;
        progress(Progress { done: segment.header.number - manifest.first + 1, total });
        Ok(())
    };
    let mut tail = from.scan(manifest.first, |segment| {
        segment.walk(folder, |_, _| Ok(()))?;
        if segment.header.number == manifest.last { Ok(()) } else { write(segment) }
    })?;
    if tail.next <= included {
        return Err(tail.damaged(folder));
    }
    // What follows the last whole record is a write in flight.
    tail.bytes[tail.end..].fill(0);
    write(&tail)?;
    to.replace(Manifest::NAME, &Manifest { closed_at: tail.next - 1, ..*manifest }.encode())
}
