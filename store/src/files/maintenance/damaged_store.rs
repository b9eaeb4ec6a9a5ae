//! Reads a store of which any file may be damaged or missing.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use lastword_core::{Event, Snapshot};

use super::Loss;
use crate::files::frame::Frame;
use crate::files::header::{
    Manifest, SegmentHeader, SnapshotHeader, segment_name, segment_number, snapshot_name,
};
use crate::files::scan::{self, FIRST_FRAME, MAX_SEGMENT_BYTES, without_trailing_zeros};
use crate::files::snapshot;
use crate::files::store_folder::StoreFolder;
use crate::record::{self, Stored};
use crate::{Error, Position, Unreadable};

pub(super) struct DamagedStore {
    folder: StoreFolder,
    /// The real one, or what the segments suggest.
    manifest: Manifest,
    /// Those that are there.
    pub segments: Vec<u64>,
    /// The newest that can be read.
    pub snapshot: Option<(Position, Snapshot)>,
}

impl DamagedStore {
    pub fn open(folder: StoreFolder) -> Result<Self, Error> {
        folder.require_finished()?;
        let names = folder.list()?;
        let mut segments = Vec::from_iter(names.iter().filter_map(|name| segment_number(name)));
        segments.sort_unstable();
        let snapshots = snapshot::positions(&names);
        let manifest = match scan::manifest(&folder) {
            Err(error @ Error::NeedsNewer { .. }) => return Err(error),
            manifest => manifest.ok().flatten(),
        };

        // Any file may be another store's, the manifest included.
        let of_segments =
            segments.iter().map(|&number| Some(segment_header(&folder, number)?.salt));
        let of_snapshots = snapshots.iter().map(|&position| snapshot_salt(&folder, position));
        let salts = of_segments.chain(of_snapshots).chain([manifest.map(|manifest| manifest.salt)]);
        let salt = commonest(salts.flatten().collect()).ok_or_else(|| folder.no_store())?;
        let first = segments.first().copied().unwrap_or(1);
        let last = segments.last().copied().unwrap_or(1);
        let suggested = Manifest { salt, first, last, closed_at: 0 };
        let manifest = manifest.filter(|manifest| manifest.salt == salt).unwrap_or(suggested);
        segments.retain(|&number| number >= manifest.first);

        let snapshot = snapshots.iter().rev().find_map(|&position| {
            let bytes = snapshot::read(&folder, position).ok()?;
            let (header, snapshot) = snapshot::decode(&folder, position, &bytes).ok()?;
            (header.salt == salt).then_some((position, snapshot))
        });
        Ok(Self { folder, manifest, segments, snapshot })
    }

    /// The records before the first segment.
    pub fn dropped(&self) -> Option<RangeInclusive<Position>> {
        Some(1..=self.header(self.manifest.first)?.first - 1)
    }

    fn header(&self, number: u64) -> Option<SegmentHeader> {
        segment_header(&self.folder, number)
            .filter(|header| header.is_of(self.manifest.salt, number))
    }

    /// Gives every readable record to `take`, in order. Returns the stretches between them, and
    /// the position after the last.
    pub fn walk(
        &self,
        step: &mut dyn FnMut(),
        mut take: impl FnMut(Position, &[u8], Vec<Event>) -> Result<(), Error>,
    ) -> Result<(Vec<Loss>, Position), Error> {
        let loss = |(segment, offset): (u64, usize), records| Loss {
            file: self.folder.path(&segment_name(segment)),
            offset: offset as u64,
            records,
        };
        let (mut losses, mut next) = (Vec::new(), 1);
        // The end of the last good frame, and the first visible fault since. Zeros are not one.
        let (mut end, mut fault) = ((self.manifest.first, FIRST_FRAME), None);
        let mut expected = self.manifest.first;

        for &number in &self.segments {
            let bytes = self.folder.read(&segment_name(number), MAX_SEGMENT_BYTES).ok().flatten();
            let bytes = bytes.unwrap_or_default();
            let header = self.header(number);
            let is_cut = header.is_none_or(|header| header.size != bytes.len() as u64);
            fault = fault.or((number != expected).then_some((expected, 0)));
            expected = number.saturating_add(1);
            // The header says how far the earlier segments went, even if no frame follows it.
            if let Some(SegmentHeader { first, .. }) = header.filter(|header| header.first >= next)
            {
                if first > next {
                    losses.push(loss(fault.unwrap_or(end), Some(next..=first - 1)));
                }
                (next, end, fault) = (first, (number, FIRST_FRAME), None);
            }

            let (mut offset, used) = (FIRST_FRAME, without_trailing_zeros(&bytes).len());
            while offset < used {
                let Some((frame, events)) = self.frame(number, &bytes, offset, next)? else {
                    fault = fault.or(Some((number, offset)));
                    offset += 1;
                    continue;
                };
                if frame.position > next {
                    losses.push(loss(fault.unwrap_or(end), Some(next..=frame.position - 1)));
                }
                take(frame.position, frame.record, events)?;
                offset += frame.length();
                (next, end, fault) = (frame.position.saturating_add(1), (number, offset), None);
            }
            fault = fault.or(is_cut.then_some((number, offset.min(bytes.len()))));
            step();
        }
        fault = fault.or((expected <= self.manifest.last).then_some((expected, 0)));
        // A close or a snapshot proves that zeros at the end were once records.
        let in_snapshot = self.snapshot.as_ref().map_or(0, |(position, _)| *position);
        fault = fault.or((next <= self.manifest.closed_at.max(in_snapshot)).then_some(end));
        losses.extend(fault.map(|place| loss(place, None)));
        Ok((losses, next))
    }

    /// The frame at this offset, if it is valid, comes in order, and decodes.
    fn frame<'b>(
        &self,
        number: u64,
        bytes: &'b [u8],
        offset: usize,
        next: Position,
    ) -> Result<Option<(Frame<'b>, Vec<Event>)>, Error> {
        // A frame's checksum takes only these two from its segment, so a lost header costs nothing.
        let salt = self.manifest.salt;
        let segment = SegmentHeader { salt, number, first: 0, size: 0, begun_at: 0.into() };
        let Some(frame) =
            Frame::read(&segment, bytes, offset).filter(|frame| frame.position >= next)
        else {
            return Ok(None);
        };
        let mut events = Vec::new();
        let decoded = record::decode(frame.record, |stored| {
            if let Stored::Known(event) = stored {
                events.push(event);
            }
        });
        match decoded {
            Ok(()) => Ok(Some((frame, events))),
            Err(Unreadable::Malformed(_)) => Ok(None),
            Err(too_new) => Err(self.folder.unreadable(&segment.name(), offset as u64, too_new)),
        }
    }
}

fn segment_header(folder: &StoreFolder, number: u64) -> Option<SegmentHeader> {
    let (start, _) = folder.disk.read_start(&segment_name(number), SegmentHeader::BYTES).ok()?;
    SegmentHeader::decode(&start).ok()
}

fn snapshot_salt(folder: &StoreFolder, position: Position) -> Option<u64> {
    let (start, _) =
        folder.disk.read_start(&snapshot_name(position), SnapshotHeader::BYTES).ok()?;
    Some(SnapshotHeader::decode(&start).ok()?.salt)
}

/// Of several that are as common, the first.
fn commonest(salts: Vec<u64>) -> Option<u64> {
    let mut counts = HashMap::<_, usize>::new();
    salts.iter().for_each(|salt| *counts.entry(salt).or_default() += 1);
    salts.iter().rev().max_by_key(|salt| counts[salt]).copied()
}
