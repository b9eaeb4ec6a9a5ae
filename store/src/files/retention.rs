//! Drops the oldest segments, once snapshots stand in for them.

use std::time::Duration;

use lastword_core::Timestamp;
use parking_lot::Mutex;

use super::header::{Manifest, SegmentHeader, segment_number};
use super::index;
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
    /// The bytes of log between two snapshots: `usual`, or fewer to keep to the bound.
    #[doc(hidden)]
    pub fn step(&self, usual: u64) -> u64 {
        (self.max_bytes.unwrap_or(u64::MAX) / 8).max(64 << 10).min(usual)
    }

    /// How often a quiet store must take a snapshot, to keep to the age.
    #[doc(hidden)]
    pub fn period(&self) -> Option<Duration> {
        self.max_age.map(|age| (age / 4).max(Duration::from_secs(1)))
    }

    /// Whether the segment that is being written has been for long enough. A date far ahead counts
    /// too, or the segment would never age.
    pub(super) fn wants_sealed(&self, segment: &SegmentHeader, now: Timestamp) -> bool {
        let distance = now.since(segment.begun_at).max(segment.begun_at.since(now));
        self.period().is_some_and(|period| distance > period)
    }

    /// Drops what is past the bounds, among the segments before `needed`. A header that cannot
    /// be read holds nothing up, and is the error if nothing else is.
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
        let Manifest { salt, first, last, .. } = *manifest.lock();
        let read =
            Vec::from_iter((first..=last).map(|number| SegmentHeader::read(folder, salt, number)));
        let headers = Vec::from_iter(read.iter().flatten());
        let kept = self.first_within_size(&headers).max(self.first_within_age(&headers, now));
        let first = kept.unwrap_or(first).min(needed).max(first);

        let mut listed = manifest.lock();
        if listed.first != first {
            let shorter = Manifest { first, ..*listed };
            folder.replace(Manifest::NAME, &shorter.encode())?;
            *listed = shorter;
        }
        drop(listed);
        let number_in = |name: &str| segment_number(name).or_else(|| index::segment_of(name));
        folder.remove_all(|name| number_in(name).is_some_and(|number| number < first))?;
        read.into_iter().try_for_each(|header| header.map(drop))
    }

    /// The first segment to keep, if those from there on are all that fit.
    fn first_within_size(&self, headers: &[&SegmentHeader]) -> Option<u64> {
        let mut room = self.max_bytes?;
        let too_much = headers
            .iter()
            .rev()
            .find(|segment| room.checked_sub(segment.size).map(|left| room = left).is_none());
        too_much.map(|segment| segment.number + 1)
    }

    /// The last segment that was begun so long ago that all before it is too old. A date in the
    /// future is a wrong clock's, and says nothing.
    fn first_within_age(&self, headers: &[&SegmentHeader], now: Timestamp) -> Option<u64> {
        let age = self.max_age?;
        let dated = headers.iter().filter(|segment| segment.begun_at <= now);
        dated
            .take_while(|segment| now.since(segment.begun_at) >= age)
            .last()
            .map(|segment| segment.number)
    }
}
