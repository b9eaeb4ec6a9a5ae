//! Makes the last segment safe to append to, whatever ended its last writer.

use std::path::PathBuf;

use super::Segment;
use super::scan::Scanned;
use super::store_folder::StoreFolder;
use crate::Error;

/// What opening a store found out of order, and worked around.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recovery {
    /// What was cut from the end of the log, if the last host died in the middle of a write.
    pub torn_tail: Option<TornTail>,
    /// Why each snapshot that was passed over could not be used. Nothing is lost by it.
    pub unusable_snapshots: Vec<Error>,
}

/// The remains of a batch that was being written at a crash. Nobody was told that it was stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TornTail {
    /// The segment that they were cut from.
    pub segment: PathBuf,
    /// Where they began.
    pub offset: u64,
    /// How many bytes were cut.
    pub length: u64,
    /// The file that keeps them.
    pub saved_to: PathBuf,
}

pub(super) fn repair(
    folder: &StoreFolder,
    mut tail: Scanned,
) -> Result<(Segment, Option<TornTail>), Error> {
    let torn = (!tail.leftovers().is_empty()).then(|| save(folder, &tail)).transpose()?;

    // What was read may exist only in the cache, and after a failed sync Linux believes it clean.
    // So the last batch is written again, and with it zeros over all that could validate later.
    tail.bytes[tail.end..].fill(0);
    let name = tail.header.name();
    let rewritten = folder.disk.open(&name).and_then(|mut file| {
        file.write_at(tail.last_batch as u64, &tail.bytes[tail.last_batch..])?;
        file.sync()?;
        Ok(file)
    });
    let file = rewritten.map_err(|cause| folder.io("write", &name, cause))?;
    folder.sync_names()?;
    Ok((Segment::new(tail.header, file, &tail.bytes[..tail.end]), torn))
}

fn save(folder: &StoreFolder, tail: &Scanned) -> Result<TornTail, Error> {
    let (segment, bytes) = (tail.header.name(), tail.leftovers());
    // With the checksum in the name, a second tear at this offset does not replace the first.
    let name = format!("{segment}.{}-{:08x}.torn", tail.end, crc32fast::hash(bytes));
    folder.replace(&name, bytes)?;
    Ok(TornTail {
        segment: folder.path(&segment),
        offset: tail.end as u64,
        length: bytes.len() as u64,
        saved_to: folder.path(&name),
    })
}
