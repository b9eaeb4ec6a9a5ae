//! Which sessions a full segment has events of, so that a reader of others can pass over it.
//!
//! An index is only a cache. One that is missing, damaged or made of other bytes counts as none, so it
//! needs no sync, and no failure to write it matters.

use std::collections::BTreeSet;

use foldhash::HashSet;
use lastword_core::SessionId;

use super::header::{Manifest, SegmentHeader, seal, segment_name, segment_number};
use super::scan::{MAX_SEGMENT_BYTES, Scanned};
use super::store_folder::StoreFolder;
use crate::record;

const MAGIC: &[u8; 8] = b"lw-index";
const VERSION: u16 = 2;
const HEADER_BYTES: usize = 72;
/// A smaller segment is read in a millisecond.
const MIN_SEGMENT_BYTES: u64 = 1 << 20;

fn name(segment: u64) -> String {
    segment_name(segment) + ".index"
}

/// The segment whose index has this name.
pub(super) fn segment_of(name: &str) -> Option<u64> {
    segment_number(name.strip_suffix(".index")?)
}

/// Indexes up to this many segments that have no index, the latest first.
pub(super) fn write_missing(folder: &StoreFolder, manifest: &Manifest, most: usize) {
    let Ok(names) = folder.list() else { return };
    let indexed = HashSet::from_iter(names.iter().filter_map(|name| segment_of(name)));
    let missing = (manifest.first..manifest.last).rev().filter(|number| !indexed.contains(number));
    missing.filter_map(|number| write(folder, manifest.salt, number)).take(most).for_each(drop);
}

fn write(folder: &StoreFolder, salt: u64, number: u64) -> Option<()> {
    SegmentHeader::read(folder, salt, number).ok().filter(|it| it.size >= MIN_SEGMENT_BYTES)?;
    let following = SegmentHeader::read(folder, salt, number + 1).ok()?;
    let (mut segment, mut sums) = (Scanned::load(folder, salt, number).ok()?, HashSet::default());
    let mut note = |name: &[u8]| _ = sums.insert(crc32fast::hash(name));
    segment.walk(folder, |_, record| record::sessions(record, &mut note)).ok()?;
    segment.require_followed_by(folder, following.first).ok()?;

    let body = Vec::from_iter(BTreeSet::from_iter(sums).into_iter().flat_map(u32::to_le_bytes));
    let bytes = [header(&segment.header, &following, &body), body].concat();
    let written = folder.create(&name(number)).and_then(|mut file| file.write_at(0, &bytes));
    written.map_err(|cause| folder.abandon(&name(number), cause)).ok()
}

/// False only if an index of this very segment has none of these sessions. No session means any.
pub(super) fn may_hold(
    folder: &StoreFolder,
    manifest: &Manifest,
    number: u64,
    sessions: &[SessionId],
) -> bool {
    let look = || {
        let bytes = folder.read(&name(number), MAX_SEGMENT_BYTES).ok()??;
        let read = |number| SegmentHeader::read(folder, manifest.salt, number).ok();
        let (found, body) = bytes.split_at_checked(HEADER_BYTES)?;
        let has = |id: &SessionId| {
            let wanted = crc32fast::hash(id.as_bytes());
            body.as_chunks().0.binary_search_by_key(&wanted, |sum| u32::from_le_bytes(*sum)).is_ok()
        };
        (found == header(&read(number)?, &read(number + 1)?, body))
            .then(|| sessions.iter().any(has))
    };
    sessions.is_empty() || number == manifest.last || look().unwrap_or(true)
}

/// A restored backup can go on differently in the same segment, so its end is part of the header too.
fn header(segment: &SegmentHeader, following: &SegmentHeader, body: &[u8]) -> Vec<u8> {
    let SegmentHeader { salt, number, first, size, .. } = *segment;
    let (next, ended_at, checksum) =
        (following.first, following.begun_at.get(), crc32fast::hash(body));
    seal(MAGIC, VERSION, &[salt, number, first, size, next, ended_at, checksum.into()])
}
