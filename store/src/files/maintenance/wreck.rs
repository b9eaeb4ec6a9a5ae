//! Reads a store of which any file may be damaged or missing.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use lastword_core::{Event, Snapshot};

use super::Loss;
use crate::files::frame::Frame;
use crate::files::header::{
    Manifest, SegmentHeader, segment_name, segment_number, snapshot_position,
};
use crate::files::scan::{self, FIRST_FRAME, MAX_SEGMENT_BYTES, without_trailing_zeros};
use crate::files::snapshot;
use crate::files::store_folder::StoreFolder;
use crate::record::{self, Stored};
use crate::{Error, Position, Unreadable};

pub(super) struct Wreck {
    folder: StoreFolder,
    /// The real one, or what the segments suggest.
    manifest: Manifest,
    /// Those that are there.
    pub segments: Vec<u64>,
    snapshots: Vec<Position>,
}

impl Wreck {
    pub fn survey(folder: StoreFolder) -> Result<Self, Error> {
        let names = folder.list()?;
        let sorted = |number: fn(&str) -> Option<u64>| {
            Vec::from_iter(names.iter().filter_map(|it| number(it)).collect::<BTreeSet<_>>())
        };
        let (mut segments, snapshots) = (sorted(segment_number), sorted(snapshot_position));
        let manifest = match scan::manifest(&folder) {
            Err(error @ Error::NeedsNewer { .. }) => return Err(error),
            manifest => manifest.ok().flatten(),
        };
        let suggested = || {
            let salt = segments.iter().find_map(|&it| SegmentHeader::read(&folder, it).ok())?.salt;
            Some(Manifest { salt, first: *segments.first()?, last: *segments.last()? })
        };
        let manifest = manifest.or_else(suggested).ok_or_else(|| folder.no_store())?;
        segments.retain(|&number| number >= manifest.first);
        Ok(Self { folder, manifest, segments, snapshots })
    }

    /// The records before the first segment.
    pub fn dropped(&self) -> Option<RangeInclusive<Position>> {
        Some(
            1..=SegmentHeader::read(&self.folder, self.manifest.first)
                .ok()?
                .first
                .checked_sub(1)?,
        )
    }

    pub fn newest_snapshot(&self) -> Option<(Position, Snapshot)> {
        self.snapshots.iter().rev().find_map(|&position| {
            let bytes = snapshot::read(&self.folder, position).ok()?;
            let (header, snapshot) = snapshot::decode(&self.folder, position, &bytes).ok()?;
            (header.salt == self.manifest.salt).then_some((position, snapshot))
        })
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
            let is_cut = !SegmentHeader::read(&self.folder, number)
                .is_ok_and(|it| it.size == bytes.len() as u64);
            fault = fault.or((number != expected).then_some((expected, 0)));
            expected = number.saturating_add(1);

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
        let Some(frame) = Frame::read(&segment, bytes, offset).filter(|it| it.position >= next)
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
