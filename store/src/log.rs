//! The seam between the engine and whatever keeps its records.

use lastword_core::{Snapshot, Timestamp, Urgency};

use crate::Error;

/// Counts a log's records, from 1. It is never an offset.
pub type Position = u64;

/// An ordered, durable list of records. A record is stored whole or not at all.
pub trait Log: Send {
    /// Adds a record to the batch. Unless the error is [`Error::OutcomeUnknown`], a record that
    /// fails has changed nothing, and the log can go on.
    fn append(&mut self, record: &[u8], now: Timestamp) -> Result<(), Error>;

    /// As [`Log::append`]. A log that keeps room in reserve gives that to what is urgent.
    fn append_as(&mut self, _: Urgency, record: &[u8], now: Timestamp) -> Result<(), Error> {
        self.append(record, now)
    }

    /// Makes the batch durable. After an error the log must not be used again. A log that another
    /// writer can take also checks that none has, even if the batch is empty.
    fn sync(&mut self) -> Result<(), Error>;

    /// The position of the last record that is durable.
    fn position(&self) -> Position;

    /// Called after a sync. Takes a snapshot if one is due, without making the caller wait for it.
    /// Fails only with [`Error::OutcomeUnknown`]: a snapshot is a cache, and can be taken later.
    /// The log reports such failures in its own way.
    fn offer_snapshot(&mut self, take: &dyn Fn() -> Snapshot, now: Timestamp) -> Result<(), Error>;

    /// Notes, if it can, that everything so far was synced.
    fn close(&mut self);
}

/// Takes a log's records, in order, as it is opened.
pub trait Replayer {
    /// Takes the state that the records carry on from, if they do not begin with the first.
    fn start_from(&mut self, position: Position, snapshot: Snapshot);

    /// Takes the next record.
    fn record(&mut self, position: Position, record: &[u8]) -> Result<(), Unreadable>;
}

/// Why a record with a good checksum cannot be used. The log adds where it is.
#[derive(Debug)]
pub enum Unreadable {
    /// It holds an event of this format version that must not be skipped.
    NeedsNewer(u16),
    /// It is not what any release writes.
    Malformed(String),
}
