//! A database's store, read beside its owner. Each call sees it at one moment.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::thread;

use lastword_core::{SessionId, Snapshot};
use lastword_store::maintenance::{Progress, Verified};
use lastword_store::{
    Archive, Audit, Error, Export, Position, Replay, Replayer, SnapshotInfo, Unreadable, Visit,
};
use parking_lot::Mutex;

use crate::batch::{self, checksum};
use crate::claim::{FailureDetector, OwnerStatus, POLL};
use crate::connection::{Connection, column, number};
use crate::fault::Fault;
use crate::{Address, import, schema, snapshots};

/// At most 1,024 rows, and no further one after 4 MiB.
pub(crate) const PAGE: &str = "SELECT first_position, last_position, checksum, records FROM (
        SELECT *, sum(octet_length(records)) OVER (ORDER BY last_position) - octet_length(records) AS before
        FROM lastword.batches WHERE store = $1 AND last_position >= $2
        ORDER BY last_position LIMIT 1024) AS page
    WHERE before < 4194304 ORDER BY last_position";

/// How many records are read at a time to go backwards.
const FIRST_STRETCH: u64 = 1 << 10;
const LONGEST_STRETCH: u64 = 16 << 10;

/// The [`Archive`] of a [`PostgresLog`](crate::PostgresLog). It needs only the right to read.
pub struct PostgresArchive {
    address: Address,
    /// The last call's connection.
    spare: Mutex<Option<Connection>>,
    /// All calls share one transaction.
    is_frozen: bool,
}

pub(crate) struct Replayed {
    pub replay: Replay,
    /// The snapshot that replay started from, and the bytes of log that followed it.
    pub snapshot: Option<SnapshotInfo>,
    pub bytes: u64,
    pub unusable_snapshots: Vec<Error>,
}

/// One read-only transaction.
struct Reading<'a> {
    address: &'a Address,
    connection: Connection,
    id: i64,
    first: Position,
    last: Position,
}

impl PostgresArchive {
    /// It connects to nothing yet.
    pub fn new(address: Address) -> Self {
        Self { address, spare: Mutex::new(None), is_frozen: false }
    }

    pub(crate) fn replayed(&self) -> Result<Replayed, Error> {
        self.read(|reading| {
            let (mut replay, mut snapshot, mut unusable) = (Replay::default(), None, Vec::new());
            for position in reading.snapshot_positions()?.into_iter().rev() {
                match reading.snapshot(position)? {
                    Ok((taken, state)) => {
                        replay.start_from(position, state);
                        snapshot = Some(taken);
                        break;
                    }
                    Err(error) => unusable.push(error),
                }
            }
            if replay.position + 1 < reading.first {
                return Err(unusable.into_iter().next().unwrap_or_else(|| reading.missing_start()));
            }
            if replay.position > reading.last {
                return Err(reading.snapshot_past_end());
            }
            let mut bytes = 0;
            reading.records(replay.position, &mut |position, record| {
                bytes += record.len() as u64;
                replay.record(position, record).map(ControlFlow::Continue)
            })?;
            Ok(Replayed { replay, snapshot, bytes, unusable_snapshots: unusable })
        })
    }

    fn read<T>(&self, work: impl FnOnce(&mut Reading) -> Result<T, Error>) -> Result<T, Error> {
        let begun = self.begin().map_err(|fault| fault.to_error(&self.address))?;
        let mut reading = begun.ok_or_else(|| Error::no_store(self.address.name()))?;
        let result = work(&mut reading)?;
        let is_kept = self.is_frozen || reading.connection.script("COMMIT").is_ok();
        *self.spare.lock() = is_kept.then_some(reading.connection);
        Ok(result)
    }

    fn begin(&self) -> Result<Option<Reading<'_>>, Fault> {
        let begin = |mut connection: Connection| {
            connection
                .script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                .map(|()| connection)
        };
        let spare = self.spare.lock().take();
        let mut connection = match spare
            .map(|connection| if self.is_frozen { Ok(connection) } else { begin(connection) })
        {
            Some(Ok(connection)) => connection,
            _ => begin(Connection::to_read(&self.address.database, Connection::LONG_TIMEOUT)?)?,
        };
        if !schema::exists(&mut connection)? {
            return Ok(None);
        }
        let sql = "SELECT id, first_position, last_position FROM lastword.stores WHERE name = $1";
        let Some(row) = connection.query(sql, (self.address.store.clone(),))?.pop() else {
            return Ok(None);
        };
        let (id, first, last) = (column(&row, 0)?, number(&row, 1)?, number(&row, 2)?);
        Ok(Some(Reading { address: &self.address, connection, id, first, last }))
    }
}

impl Archive for PostgresArchive {
    fn name(&self) -> PathBuf {
        self.address.name()
    }

    /// An owner without a connection gets as long to come back as a standby would give it.
    fn is_in_use(&self) -> Result<bool, Error> {
        let in_use = watch_owner(&self.address).map_err(|fault| fault.to_error(&self.address))?;
        in_use.ok_or_else(|| Error::no_store(self.address.name()))
    }

    fn frozen(&self) -> Option<Box<dyn Archive>> {
        Some(Box::new(Self { is_frozen: true, ..Self::new(self.address.clone()) }))
    }

    fn end(&self) -> Result<Position, Error> {
        self.read(|reading| Ok(reading.last))
    }

    fn replay(&self) -> Result<Replay, Error> {
        self.replayed().map(|replayed| replayed.replay)
    }

    fn records(&self, after: Position, visit: &mut Visit) -> Result<Position, Error> {
        self.read(|reading| reading.records(after, visit).map(|()| reading.first))
    }

    fn records_backwards(
        &self,
        _: &[SessionId],
        last: Position,
        visit: &mut Visit,
    ) -> Result<Position, Error> {
        self.read(|reading| reading.records_backwards(last, visit).map(|()| reading.first))
    }

    fn snapshots(&self) -> Result<Vec<(Position, Snapshot)>, Error> {
        self.read(|reading| Ok(reading.all_snapshots()?.into_iter().flatten().collect()))
    }

    fn verify(&self, progress: &mut dyn FnMut(Progress)) -> Result<Verified, Error> {
        self.read(|reading| {
            let missing_start = (reading.first != 1).then(|| reading.missing_start());
            let mut audit = Audit::new(reading.all_snapshots()?, missing_start)?;
            let (first, last) = (reading.first, reading.last);
            reading.records(0, &mut |position, record| {
                if let Some(due) = Progress::after(position, first, last) {
                    progress(due);
                }
                audit.record(position, record).map(ControlFlow::Continue)
            })?;
            if let Some(at) = audit.differing() {
                return Err(reading
                    .address
                    .damaged(format!("the snapshot at record {at} differs from replay")));
            }
            audit.finish(last).ok_or_else(|| reading.snapshot_past_end())
        })
    }

    fn import(&self, from: &mut Export) -> Result<(), Error> {
        import::import(&self.address, from)
    }
}

/// Whether the store has a live owner, or None if there is no such store. It cannot use a
/// [`Reading`], whose transaction would never see the owner renew its lease.
fn watch_owner(address: &Address) -> Result<Option<bool>, Fault> {
    let mut connection = Connection::to_read(&address.database, Connection::LONG_TIMEOUT)?;
    if !schema::exists(&mut connection)? {
        return Ok(None);
    }
    let mut detector = FailureDetector::default();
    while let Some(seen) = OwnerStatus::read(&mut connection, &address.store)? {
        if seen.is_connected || detector.is_gone(&seen) {
            return Ok(Some(seen.is_connected && !seen.is_silent));
        }
        thread::sleep(POLL);
    }
    Ok(None)
}

type Usable<T> = Result<T, Error>;

impl Reading<'_> {
    /// It reads forwards, in stretches that begin short, since most readers want only the latest.
    fn records_backwards(&mut self, last: Position, visit: &mut Visit) -> Result<(), Error> {
        let (mut last, mut length) = (last.min(self.last), FIRST_STRETCH);
        while last >= self.first {
            let (after, mut stretch) = (last.saturating_sub(length), Vec::new());
            self.records(after, &mut |position, record| {
                stretch.push((position, record.to_vec()));
                Ok(if position < last { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
            for (position, record) in stretch.into_iter().rev() {
                if visit(position, &record)
                    .map_err(|why| self.unreadable(position, why))?
                    .is_break()
                {
                    return Ok(());
                }
            }
            (last, length) = (after, LONGEST_STRETCH.min(4 * length));
        }
        Ok(())
    }

    fn unreadable(&self, position: Position, why: Unreadable) -> Error {
        match why {
            Unreadable::NeedsNewer(version) => Error::needs_newer(self.address.name(), version),
            Unreadable::Malformed(problem) => {
                self.address.damaged(format_args!("in record {position}, {problem}"))
            }
        }
    }

    fn records(&mut self, after: Position, visit: &mut Visit) -> Result<(), Error> {
        let address = self.address;
        let to_error = |fault: Fault| fault.to_error(address);
        let missing = |at| address.damaged(format_args!("record {at} is missing or not valid"));
        let mut next = after.saturating_add(1).max(self.first);
        while next <= self.last {
            let rows = self.connection.query(PAGE, (self.id, next as i64)).map_err(to_error)?;
            rows.first().ok_or_else(|| missing(next))?;
            for row in &rows {
                let fields =
                    || Ok((number(row, 0)?, number(row, 1)?, column(row, 2)?, column(row, 3)?));
                let (first, last, sum, bytes): (_, _, i64, &[u8]) = fields().map_err(to_error)?;
                let is_whole = |all: &Vec<_>| first + all.len() as u64 == last + 1;
                let is_sound = first <= next && last <= self.last && sum == checksum(first, bytes);
                let records = batch::records(bytes).filter(|all| is_sound && is_whole(all));
                let records = records.ok_or_else(|| missing(next))?;
                for (position, record) in (first..).zip(records).skip((next - first) as usize) {
                    let flow =
                        visit(position, record).map_err(|why| self.unreadable(position, why))?;
                    if flow.is_break() {
                        return Ok(());
                    }
                }
                next = last + 1;
            }
        }
        Ok(())
    }

    fn snapshot_positions(&mut self) -> Result<Vec<Position>, Error> {
        snapshots::positions(&mut self.connection, self.id)
            .map_err(|fault| fault.to_error(self.address))
    }

    fn snapshot(&mut self, position: Position) -> Result<Usable<(SnapshotInfo, Snapshot)>, Error> {
        let loaded = snapshots::load(&mut self.connection, self.address, self.id, position);
        loaded.map_err(|fault| fault.to_error(self.address))
    }

    fn all_snapshots(&mut self) -> Result<Vec<Usable<(Position, Snapshot)>>, Error> {
        let positions = self.snapshot_positions()?.into_iter();
        positions.map(|at| Ok(self.snapshot(at)?.map(|(_, state)| (at, state)))).collect()
    }

    fn missing_start(&self) -> Error {
        let problem = "its oldest records were dropped, and no snapshot stands in for them";
        self.address.damaged(problem)
    }

    fn snapshot_past_end(&self) -> Error {
        self.address.damaged(format_args!("a snapshot lies beyond its last record, {}", self.last))
    }
}
