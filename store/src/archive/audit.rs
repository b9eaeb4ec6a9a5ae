use lastword_core::{Snapshot, State};

use crate::maintenance::Verified;
use crate::{Position, Replay, Replayer, Unreadable, record};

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
    /// Takes the snapshots oldest first. None if the log's start was dropped and there is no snapshot.
    pub fn new(snapshots: Vec<(Position, Snapshot)>, has_start: bool) -> Option<Self> {
        let verified = Verified { snapshots: snapshots.len() as u64, ..Verified::default() };
        let mut snapshots =
            Vec::from_iter(snapshots.into_iter().rev().map(|(at, it)| (at, it.into())));
        let mut replay = Replay::default();
        if !has_start {
            (replay.position, replay.state) = snapshots.pop()?;
        }
        Some(Self { snapshots, replay, differing: None, verified })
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

    /// The counts, or None if a snapshot lies beyond this end of the log. `too_new` counts the
    /// snapshots that only a newer release can read.
    pub fn finish(self, end: Position, too_new: u64) -> Option<Verified> {
        let sessions = self.replay.state.sessions().count() as u64;
        let verified =
            Verified { sessions, skipped: self.replay.skipped + too_new, ..self.verified };
        (self.snapshots.is_empty() && self.replay.position <= end).then_some(verified)
    }
}
