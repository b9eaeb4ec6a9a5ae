//! Reads the log, and tells a torn tail from damage. It writes nothing.

use std::collections::HashSet;

use super::frame::Frame;
use super::header::{Manifest, SegmentHeader, segment_name, segment_number, snapshot_position};
use super::snapshot;
use super::store_folder::StoreFolder;
use crate::record::MAX_RECORD_BYTES;
use crate::{Error, Position, Replayer, SnapshotInfo, Unreadable};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
pub(super) const MAX_SEGMENT_BYTES: u64 = MAX_RECORD_BYTES as u64 + (1 << 20);
pub(super) const FIRST_FRAME: usize = SegmentHeader::BYTES as usize;
/// How often a reader starts again because a writer dropped files that it had yet to read.
const MAX_READ_ATTEMPTS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// The caller holds the lock.
    Exclusive,
    BesideWriter,
}

/// What a store consists of.
pub(super) struct Listing {
    pub folder: StoreFolder,
    pub manifest: Manifest,
    /// Oldest first.
    pub snapshots: Vec<Position>,
    access: Access,
}

pub(super) struct Replayed {
    pub tail: Scanned,
    /// The snapshot that replay started from, and the bytes of log that followed it.
    pub snapshot: Option<SnapshotInfo>,
    pub bytes: u64,
    pub unusable_snapshots: Vec<Error>,
}

/// A segment, as far as its frames are valid and in order.
pub(super) struct Scanned {
    pub header: SegmentHeader,
    pub bytes: Vec<u8>,
    /// The offset of its last batch.
    pub last_batch: usize,
    /// The offset after its last frame.
    pub end: usize,
    pub next: Position,
    pub ends_with_close: bool,
}

/// Runs `read`, and again if it failed while a writer was replacing or dropping files.
pub(super) fn beside_writer<T>(
    folder: &StoreFolder,
    mut read: impl FnMut(&Listing) -> Result<T, Error>,
) -> Result<T, Error> {
    let names = || folder.list().ok().map(HashSet::<_>::from_iter);
    folder.require_finished()?;
    let mut attempts = 1;
    loop {
        let before = (names(), manifest(folder).ok());
        let result = Listing::read(folder, Access::BesideWriter).and_then(|listing| read(&listing));
        let is_damaged = matches!(result, Err(Error::Damaged { .. }));
        if !is_damaged
            || attempts == MAX_READ_ATTEMPTS
            || before == (names(), manifest(folder).ok())
        {
            return result;
        }
        attempts += 1;
    }
}

pub(super) fn manifest(folder: &StoreFolder) -> Result<Option<Manifest>, Error> {
    let bytes = folder.read(Manifest::NAME, MAX_MANIFEST_BYTES)?;
    let decoded = bytes.map(|bytes| Manifest::decode(&bytes)).transpose();
    decoded.map_err(|why| folder.unreadable(Manifest::NAME, 0, why))
}

impl Listing {
    pub fn read(folder: &StoreFolder, access: Access) -> Result<Self, Error> {
        // The names come first, so that no snapshot among them is newer than the manifest.
        let names = folder.list()?;
        let manifest = manifest(folder)?;
        let snapshots = snapshot::positions(&names);

        // A crash can leave an empty segment that is not yet listed, but none with records.
        let listed = manifest.map_or(0, |manifest| manifest.last);
        for name in &names {
            let proves_more = match segment_number(name) {
                Some(number) if number > listed + 1 => true,
                Some(number) if number > listed => {
                    let bytes = folder.read(name, MAX_SEGMENT_BYTES)?.unwrap_or_default();
                    bytes.iter().skip(FIRST_FRAME).any(|&byte| byte != 0)
                }
                _ => manifest.is_none() && snapshot_position(name).is_some(),
            };
            if proves_more {
                let problem = format!("it is missing or outdated, since there is {name}");
                return Err(folder.damaged(Manifest::NAME, 0, problem));
            }
        }
        let manifest = manifest.ok_or_else(|| folder.no_store())?;
        Ok(Self { folder: folder.clone(), manifest, snapshots, access })
    }

    /// Replays the newest snapshot that can be used, and the records after it.
    pub fn replay(&self, replayer: &mut dyn Replayer) -> Result<Replayed, Error> {
        let (mut start, mut unusable_snapshots) = (None, Vec::new());
        for &position in self.snapshots.iter().rev() {
            match snapshot::load(&self.folder, &self.manifest, position) {
                Ok((taken, snapshot)) => {
                    replayer.start_from(position, snapshot);
                    start = Some(taken);
                    break;
                }
                Err(error) => unusable_snapshots.push(error),
            }
        }
        if start.is_none() && self.manifest.first > 1 {
            return Err(unusable_snapshots
                .into_iter()
                .next()
                .unwrap_or_else(|| self.missing_start()));
        }

        let (from, included) =
            start.map_or((1, 0), |taken| (taken.place.segment, taken.place.position));
        // The frames that the snapshot covers are not read, but this much is cheap to check.
        for number in self.manifest.first..from {
            SegmentHeader::read(&self.folder, self.manifest.salt, number)?;
        }
        let mut bytes = 0;
        let tail = self.scan(from, |segment| {
            segment.walk(&self.folder, |position, record| {
                if position <= included {
                    return Ok(());
                }
                bytes += super::frame::length_for(record);
                replayer.record(position, record)
            })
        })?;
        // The snapshot proves that the records in it were synced.
        if tail.next <= included {
            return Err(tail.damaged(&self.folder));
        }
        let snapshot = start.map(|taken| SnapshotInfo { position: included, bytes: taken.bytes });
        Ok(Replayed { tail, snapshot, bytes, unusable_snapshots })
    }

    /// Gives one segment to `visit`, which must walk it, and checks its end as a scan does.
    pub fn scan_one(
        &self,
        number: u64,
        mut visit: impl FnMut(&mut Scanned) -> Result<(), Error>,
    ) -> Result<Scanned, Error> {
        if number == self.manifest.last {
            return self.scan(number, visit);
        }
        let mut segment = self.load(number)?;
        visit(&mut segment)?;
        segment.require_followed_by(&self.folder, self.first_record(number + 1)?)?;
        Ok(segment)
    }

    /// The position of a segment's first record.
    pub fn first_record(&self, segment: u64) -> Result<Position, Error> {
        Ok(SegmentHeader::read(&self.folder, self.manifest.salt, segment)?.first)
    }

    /// Gives each segment from this one on to `visit`, which must walk it. Returns the last.
    pub fn scan(
        &self,
        from: u64,
        mut visit: impl FnMut(&mut Scanned) -> Result<(), Error>,
    ) -> Result<Scanned, Error> {
        self.scan_while(from, |segment| visit(segment).map(|()| true))
    }

    /// As [`Listing::scan`], for as long as `visit` says to go on.
    pub fn scan_while(
        &self,
        from: u64,
        mut visit: impl FnMut(&mut Scanned) -> Result<bool, Error>,
    ) -> Result<Scanned, Error> {
        let mut segment = self.load(from)?;
        for number in from + 1.. {
            if !visit(&mut segment)? {
                return Ok(segment);
            }
            if number > self.manifest.last {
                break;
            }
            let following = self.load(number)?;
            segment.require_followed_by(&self.folder, following.next)?;
            segment = following;
        }

        if segment.next <= self.manifest.closed_at {
            return Err(segment.damaged(&self.folder));
        }
        if segment.end_was_synced_over() {
            // One read can see the space for a batch still empty, and later batches written.
            let was_written_since = self.access == Access::BesideWriter && {
                let again = self.load(self.manifest.last)?;
                Frame::read(&again.header, &again.bytes, segment.end).is_some()
            };
            if !was_written_since {
                return Err(segment.damaged(&self.folder));
            }
        }
        Ok(segment)
    }

    /// The error for a log whose start was dropped, and whose snapshots are gone.
    pub fn missing_start(&self) -> Error {
        let problem = "the segments before it were dropped, and no snapshot stands in for them";
        self.folder.damaged(&segment_name(self.manifest.first), 0, problem)
    }

    fn load(&self, number: u64) -> Result<Scanned, Error> {
        Scanned::load(&self.folder, self.manifest.salt, number)
    }
}

impl Scanned {
    /// It has yet to be walked.
    pub fn load(folder: &StoreFolder, salt: u64, number: u64) -> Result<Self, Error> {
        let name = segment_name(number);
        let bytes = folder.read(&name, MAX_SEGMENT_BYTES)?.ok_or_else(|| folder.missing(&name))?;
        let header = SegmentHeader::of_file(folder, salt, number, &bytes, bytes.len() as u64)?;
        let (end, next) = (FIRST_FRAME, header.first);
        Ok(Self { header, bytes, last_batch: end, end, next, ends_with_close: true })
    }

    /// A segment is synced before the next is begun, so it has no torn tail.
    pub fn require_followed_by(&self, folder: &StoreFolder, next: Position) -> Result<(), Error> {
        let is_whole = next == self.next && self.leftovers().is_empty();
        if is_whole { Ok(()) } else { Err(self.damaged(folder)) }
    }

    /// Gives each record to `take`, up to the first frame that is not valid.
    pub fn walk(
        &mut self,
        folder: &StoreFolder,
        mut take: impl FnMut(Position, &[u8]) -> Result<(), Unreadable>,
    ) -> Result<(), Error> {
        while let Some(frame) = Frame::read(&self.header, &self.bytes, self.end) {
            if frame.position != self.next || frame.position == Position::MAX {
                return Err(self.damaged(folder));
            }
            take(frame.position, frame.record)
                .map_err(|why| folder.unreadable(&self.header.name(), self.end as u64, why))?;
            if frame.position == frame.batch_start {
                self.last_batch = self.end;
            }
            self.ends_with_close = frame.record.is_empty();
            self.end += frame.length();
            self.next += 1;
        }
        Ok(())
    }

    /// What follows the last frame, without the zeros at its end.
    pub fn leftovers(&self) -> &[u8] {
        without_trailing_zeros(&self.bytes[self.end..])
    }

    /// The sectors of an unsynced batch persist in any order, so frames of the same batch can
    /// follow a hole. A frame of a later batch proves that the hole once held a synced record.
    fn end_was_synced_over(&self) -> bool {
        let mut later = (self.end..self.end + self.leftovers().len())
            .filter_map(|offset| Frame::read(&self.header, &self.bytes, offset));
        later.any(|frame| frame.batch_start > self.next)
    }

    pub fn damaged(&self, folder: &StoreFolder) -> Error {
        let problem = format!("record {} is missing or not valid", self.next);
        folder.damaged(&self.header.name(), self.end as u64, problem)
    }
}

pub(super) fn without_trailing_zeros(bytes: &[u8]) -> &[u8] {
    // Most of a segment can be zeros, and blocks are compared many times faster than bytes.
    let blocks = bytes.rchunks_exact(256).take_while(|block| *block == [0; 256]).count();
    let rest = &bytes[..bytes.len() - 256 * blocks];
    &rest[..rest.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
