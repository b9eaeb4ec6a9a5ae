//! Reads the log, and tells a torn tail from damage. It writes nothing.

use super::frame::Frame;
use super::header::{Manifest, SegmentHeader, segment_name, segment_number};
use super::store_folder::StoreFolder;
use crate::record::MAX_RECORD_BYTES;
use crate::{Error, Position, Replayer};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_SEGMENT_BYTES: u64 = MAX_RECORD_BYTES as u64 + (1 << 20);
const FIRST_FRAME: usize = SegmentHeader::BYTES as usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writer {
    /// The caller holds the lock.
    Absent,
    MayBeLive,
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

/// The manifest, or `None` if no store was ever completed in this folder.
pub(super) fn manifest(folder: &StoreFolder) -> Result<Option<Manifest>, Error> {
    let read = || {
        let bytes = folder.read(Manifest::NAME, MAX_MANIFEST_BYTES)?;
        let decoded = bytes.map(|bytes| Manifest::decode(&bytes)).transpose();
        decoded.map_err(|why| folder.unreadable(Manifest::NAME, 0, why))
    };
    let manifest = read()?;
    // A crash can leave an empty segment that is not yet listed. One with records means that the
    // manifest is not the latest, unless a live writer has only just replaced it.
    let listed = manifest.map_or(0, |manifest| manifest.last);
    for name in folder.list()? {
        if segment_number(&name).is_none_or(|number| number <= listed) {
            continue;
        }
        let bytes = folder.read(&name, MAX_SEGMENT_BYTES)?.unwrap_or_default();
        if bytes.iter().skip(FIRST_FRAME).any(|&byte| byte != 0) && read()? == manifest {
            let problem = format!("it is missing or outdated, since {name} holds records");
            return Err(folder.damaged(Manifest::NAME, 0, problem));
        }
    }
    Ok(manifest)
}

/// Replays every record, and returns the last segment.
pub(super) fn log(
    folder: &StoreFolder,
    manifest: &Manifest,
    replayer: &mut dyn Replayer,
    writer: Writer,
) -> Result<Scanned, Error> {
    let mut segment = load(folder, manifest, manifest.first)?;
    if segment.next != 1 {
        return Err(folder.damaged(&segment.header.name(), 0, "the records before it are missing"));
    }
    segment.replay(folder, replayer)?;
    for number in (manifest.first..=manifest.last).skip(1) {
        let following = load(folder, manifest, number)?;
        // A segment is synced before the next is begun, so it has no torn tail.
        if following.next != segment.next || !segment.leftovers().is_empty() {
            return Err(segment.damaged(folder));
        }
        segment = following;
        segment.replay(folder, replayer)?;
    }

    if segment.end_was_synced_over() {
        // One read can see the space for a batch still empty, and later batches written.
        let outrun = writer == Writer::MayBeLive && {
            let again = load(folder, manifest, manifest.last)?;
            Frame::read(&again.header, &again.bytes, segment.end).is_some()
        };
        if !outrun {
            return Err(segment.damaged(folder));
        }
    }
    Ok(segment)
}

fn load(folder: &StoreFolder, manifest: &Manifest, number: u64) -> Result<Scanned, Error> {
    let name = segment_name(number);
    let bytes = folder.read(&name, MAX_SEGMENT_BYTES)?;
    let bytes = bytes.ok_or_else(|| folder.damaged(&name, 0, "the file is missing"))?;
    let header = SegmentHeader::decode(&bytes).map_err(|why| folder.unreadable(&name, 0, why))?;
    if (header.salt, header.number) != (manifest.salt, number) {
        return Err(folder.damaged(&name, 0, "it belongs to another store, or has been renamed"));
    }
    let length = bytes.len() as u64;
    if length != header.size {
        let problem = format!("the file should have {} bytes, not {length}", header.size);
        return Err(folder.damaged(&name, length.min(header.size), problem));
    }
    let (end, next) = (FIRST_FRAME, header.first);
    Ok(Scanned { header, bytes, last_batch: end, end, next, ends_with_close: true })
}

impl Scanned {
    fn replay(&mut self, folder: &StoreFolder, replayer: &mut dyn Replayer) -> Result<(), Error> {
        while let Some(frame) = Frame::read(&self.header, &self.bytes, self.end) {
            if frame.position != self.next || frame.position == Position::MAX {
                return Err(self.damaged(folder));
            }
            replayer
                .record(frame.position, frame.record)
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
        let rest = &self.bytes[self.end..];
        &rest[..rest.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    }

    /// The sectors of an unsynced batch persist in any order, so frames of the same batch can
    /// follow a hole. A frame of a later batch proves that the hole once held a synced record.
    fn end_was_synced_over(&self) -> bool {
        let mut later = (self.end..self.end + self.leftovers().len())
            .filter_map(|offset| Frame::read(&self.header, &self.bytes, offset));
        later.any(|frame| frame.batch_start > self.next)
    }

    fn damaged(&self, folder: &StoreFolder) -> Error {
        let problem = format!("record {} is not there, but later ones are", self.next);
        folder.damaged(&self.header.name(), self.end as u64, problem)
    }
}
