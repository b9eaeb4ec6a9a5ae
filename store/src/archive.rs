//! The seam for reading a store without its lock, and for copying one, wherever it is kept.

mod audit;
mod copy;

use std::ops::ControlFlow;
use std::path::PathBuf;

use foldhash::HashSet;
use lastword_core::{Event, SessionId, Snapshot};

use crate::maintenance::{Progress, Verified};
use crate::record::{self, Stored};
use crate::{Error, Position, Replay, Unreadable};
pub use audit::Audit;
pub use copy::{Export, Piece, copy};

/// Takes records in order, and says whether it wants more.
pub type Visit<'v> = dyn FnMut(Position, &[u8]) -> Result<ControlFlow<()>, Unreadable> + 'v;

/// A store as others than its writer see it. A writer may be at work on it.
pub trait Archive: Send + Sync {
    /// What errors call it.
    fn name(&self) -> PathBuf;

    /// Whether a host has it open.
    fn is_in_use(&self) -> Result<bool, Error>;

    /// The store as it is at the next call, however it changes after that, if that can be had.
    fn frozen(&self) -> Option<Box<dyn Archive>> {
        None
    }

    /// The position of the last record. It replays nothing.
    fn end(&self) -> Result<Position, Error>;

    /// The state at the end of the log.
    fn replay(&self) -> Result<Replay, Error>;

    /// Visits the records after this position. Returns that of the first record that is kept.
    fn records(&self, after: Position, visit: &mut Visit) -> Result<Position, Error>;

    /// As [`Archive::records`]. It may leave out records that have no event of these sessions, unless
    /// none is named.
    fn records_of(
        &self,
        _sessions: &[SessionId],
        after: Position,
        visit: &mut Visit,
    ) -> Result<Position, Error> {
        self.records(after, visit)
    }

    /// As [`Archive::records_of`], from the record `last` back to the first.
    fn records_backwards(
        &self,
        sessions: &[SessionId],
        last: Position,
        visit: &mut Visit,
    ) -> Result<Position, Error>;

    /// The snapshots that can be used, oldest first.
    fn snapshots(&self) -> Result<Vec<(Position, Snapshot)>, Error>;

    /// Checks every record, and compares the snapshots with replay.
    fn verify(&self, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error>;

    /// Creates this store from another one, whole or not at all.
    fn import(&self, from: &mut Export) -> Result<(), Error>;
}

/// Takes the events that one record holds of the sessions that are wanted, and that record's size.
pub type VisitEvents<'v> = dyn FnMut(Position, Vec<Event>, usize) -> ControlFlow<()> + 'v;

impl dyn Archive + '_ {
    /// As [`Archive::records`], decoding only these sessions' events, or everyone's if none is named.
    pub fn events(
        &self,
        after: Position,
        sessions: &[SessionId],
        visit: &mut VisitEvents,
    ) -> Result<Position, Error> {
        self.records_of(sessions, after, &mut decoding(sessions, visit))
    }

    /// As [`Archive::events`](#method.events), from the record `last` back to the first. Each record's
    /// events are in their order.
    pub fn events_backwards(
        &self,
        last: Position,
        sessions: &[SessionId],
        visit: &mut VisitEvents,
    ) -> Result<Position, Error> {
        self.records_backwards(sessions, last, &mut decoding(sessions, visit))
    }
}

fn decoding(
    sessions: &[SessionId],
    visit: &mut VisitEvents,
) -> impl FnMut(Position, &[u8]) -> Result<ControlFlow<()>, Unreadable> {
    let wanted = HashSet::from_iter(sessions.iter().map(SessionId::as_bytes));
    move |position, record| {
        let (mut events, is_wanted) =
            (Vec::new(), |name: &[u8]| wanted.is_empty() || wanted.contains(name));
        record::decode_where(record, is_wanted, |stored| {
            if let Stored::Known(event) = stored {
                events.push(event);
            }
        })?;
        Ok(visit(position, events, record.len()))
    }
}
