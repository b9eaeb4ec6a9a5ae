//! Drops the oldest segments, once snapshots stand in for them.

use std::time::Duration;

use lastword_core::Timestamp;
use parking_lot::Mutex;

use super::header::{Manifest, SegmentHeader, segment_number};
use super::store_folder::StoreFolder;
use crate::Error;

/// How much history a store keeps. The default is all of it.
///
/// The live state is never dropped, nor the log since the older of its two snapshots. History goes
/// a segment at a time, and only while commands arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// Drops the oldest history while the segments take more than this.
    pub max_bytes: Option<u64>,
    /// Drops history that is older than this.
    pub max_age: Option<Duration>,
}

impl Retention {
    /// Whether the segment that is being written has been for long enough.
    pub(super) fn wants_sealed(&self, segment: &SegmentHeader, now: Timestamp) -> bool {
        let period = self.max_age.map(|age| (age / 4).max(Duration::from_secs(1)));
        period.is_some_and(|period| now.since(segment.begun_at) > period)
    }

    /// Drops what is past the bounds, among the segments before `needed`.
    pub(super) fn apply(
        &self,
        folder: &StoreFolder,
        manifest: &Mutex<Manifest>,
        needed: u64,
        now: Timestamp,
    ) -> Result<(), Error> {
        if *self == Self::default() {
            return Ok(());
        }
        let Manifest { first, last, .. } = *manifest.lock();
        let headers = (first..=last).map(|number| SegmentHeader::read(folder, number));
        let headers = headers.collect::<Result<Vec<_>, _>>()?;
        let mut total: u64 = headers.iter().map(|header| header.size).sum();
        let dropped = headers.iter().zip(&headers[1..]).take_while(|(segment, following)| {
            let too_much = self.max_bytes.is_some_and(|bytes| total > bytes);
            let too_old = self.max_age.is_some_and(|age| now.since(following.begun_at) >= age);
            total -= segment.size;
            segment.number < needed && (too_much || too_old)
        });
        let first = first + dropped.count() as u64;

        let mut listed = manifest.lock();
        if listed.first != first {
            let shorter = Manifest { first, ..*listed };
            folder.replace(Manifest::NAME, &shorter.encode())?;
            *listed = shorter;
        }
        drop(listed);
        folder.remove_all(|name| segment_number(name).is_some_and(|number| number < first))
    }
}
