use lastword_core::{Snapshot, State};

use crate::maintenance::Verified;
use crate::{Error, Position, Replay, Replayer, Unreadable, record};

/// Replays a whole log, and compares its snapshots with that on the way.
#[derive(Debug)]
pub struct Audit {
    /// Those that the replay has yet to reach, newest first.
    snapshots: Vec<(Position, State)>,
    replay: Replay,
    differing: Option<Position>,
    verified: Verified,
}

impl Audit {
    /// Takes the result of loading each snapshot, oldest first. Those of a newer release are only
    /// counted. `missing_start` is the error to give without a snapshot, if history was dropped.
    pub fn new(
        loaded: impl IntoIterator<Item = Result<(Position, Snapshot), Error>>,
        missing_start: Option<Error>,
    ) -> Result<Self, Error> {
        let (mut snapshots, mut too_new) = (Vec::new(), Vec::new());
        for result in loaded {
            match result {
                Ok((position, snapshot)) => snapshots.push((position, snapshot.into())),
                Err(error @ Error::NeedsNewer { .. }) => too_new.push(error),
                Err(error) => return Err(error),
            }
        }
        snapshots.reverse();
        let verified = Verified {
            snapshots: snapshots.len() as u64,
            skipped: too_new.len() as u64,
            ..Verified::default()
        };
        let mut replay = Replay::default();
        if let Some(missing_start) = missing_start {
            let error = too_new.into_iter().next().unwrap_or(missing_start);
            (replay.position, replay.state) = snapshots.pop().ok_or(error)?;
        }
        Ok(Self { snapshots, replay, differing: None, verified })
    }

    /// Takes the next record.
    pub fn record(&mut self, position: Position, record: &[u8]) -> Result<(), Unreadable> {
        self.verified.records += 1;
        if position <= self.replay.position {
            return record::decode(record, drop);
        }
        self.replay.record(position, record)?;
        if let Some((_, state)) = self.snapshots.pop_if(|(taken_at, _)| *taken_at == position) {
            self.verified.snapshots_compared += 1;
            self.differing = self.differing.or((state != self.replay.state).then_some(position));
        }
        Ok(())
    }

    /// The first snapshot that differs from replay.
    pub fn differing(&self) -> Option<Position> {
        self.differing
    }

    /// The counts, or None if a snapshot lies beyond this end of the log.
    pub fn finish(self, end: Position) -> Option<Verified> {
        let sessions = self.replay.state.sessions().count() as u64;
        let skipped = self.verified.skipped + self.replay.skipped;
        let verified = Verified { sessions, skipped, ..self.verified };
        (self.snapshots.is_empty() && self.replay.position <= end).then_some(verified)
    }
}
