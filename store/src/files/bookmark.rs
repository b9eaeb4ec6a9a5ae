//! Where a reader last found the log's end, so that one that follows the log reads only what is new.

use super::frame::{Frame, HEADER_BYTES};
use super::header::{Manifest, SegmentHeader};
use super::scan::{self, Scanned};
use super::store_folder::StoreFolder;
use crate::{Error, Position, Visit};

/// The bytes before the end that must be as they were, since a backup can be put in the store's place.
const WITNESS_BYTES: usize = 32;
/// The sizes of the reads that are tried. With more news than that, the whole segment is read.
const READ_BYTES: [usize; 3] = [1 << 10, 32 << 10, 1 << 20];

#[derive(Clone)]
pub(super) struct Bookmark {
    manifest: Manifest,
    segment: SegmentHeader,
    end: usize,
    witness: Vec<u8>,
    next: Position,
    pub kept_from: Position,
}

impl Bookmark {
    pub fn after(tail: &Scanned, manifest: Manifest, kept_from: Position) -> Self {
        let Scanned { header: segment, end, next, .. } = *tail;
        let witness = tail.bytes[end - WITNESS_BYTES..end].into();
        Self { manifest, segment, end, witness, next, kept_from }
    }

    /// Visits the records after this position, and moves both on. With false, the rest takes a scan.
    pub fn catch_up(
        &mut self,
        folder: &StoreFolder,
        after: &mut Position,
        visit: &mut Visit,
    ) -> Result<bool, Error> {
        if *after < self.next - 1 || scan::manifest(folder).ok() != Some(Some(self.manifest)) {
            return Ok(false);
        }
        for count in READ_BYTES {
            let (name, start) = (self.segment.name(), self.end - WITNESS_BYTES);
            let bytes = folder.disk.read_part(&name, start as u64, count as u64);
            let Some(bytes) = bytes.ok().filter(|it| it.starts_with(&self.witness)) else { break };
            while let Some(frame) =
                Frame::read_first(&self.segment, &bytes[self.end - start..], self.end)
            {
                if frame.position != self.next || frame.position == Position::MAX {
                    return Ok(false);
                }
                if frame.position > *after {
                    let flow = visit(frame.position, frame.record);
                    *after = frame.position;
                    if flow
                        .map_err(|why| folder.unreadable(&name, self.end as u64, why))?
                        .is_break()
                    {
                        return Ok(true);
                    }
                }
                (self.end, self.next) = (self.end + frame.length(), self.next + 1);
                self.witness
                    .copy_from_slice(&bytes[self.end - start - WITNESS_BYTES..][..WITNESS_BYTES]);
            }
            let rest = &bytes[self.end - start..];
            let is_whole = rest.len() >= HEADER_BYTES || bytes.len() < count;
            if is_whole && scan::without_trailing_zeros(rest).is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
