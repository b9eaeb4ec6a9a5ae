//! Erases forgotten sessions from a store's rows.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use lastword_core::{State, Timestamp};
use lastword_store::maintenance::{Compacted, Progress};
use lastword_store::{Archive, Eraser, Error, FORMAT_VERSION, Log, Retention, UpkeepFailure};

use crate::archive::PAGE;
use crate::batch::{self, Batch};
use crate::claim::Fence;
use crate::connection::{Connection, column, number};
use crate::fault::Fault;
use crate::{Address, PostgresArchive, PostgresLog, Terms, schema};

/// Also drops the history that is past the retention's bounds. It takes the store as a host would.
/// A crash loses nothing, but the erasing has to be run again.
pub fn compact(
    address: &Address,
    terms: Terms,
    retention: Retention,
    progress: &mut dyn FnMut(Progress),
) -> Result<Compacted, Error> {
    let archive = PostgresArchive::new(address.clone());
    // Opening would create a store that was named by mistake, or depose an owner in a blip.
    if archive.is_in_use()? {
        return Err(Error::locked(address.name(), None));
    }
    let (mut log, replay) = PostgresLog::open(address, terms, retention, &AtomicBool::new(false))?;
    let compacted = match replay.skipped {
        0 => erase(&mut log, &archive, &replay.state, progress),
        _ => Err(Error::needs_newer(address.name(), FORMAT_VERSION + 1)),
    };
    log.close();
    compacted
}

fn erase(
    log: &mut PostgresLog,
    archive: &PostgresArchive,
    state: &State,
    progress: &mut dyn FnMut(Progress),
) -> Result<Compacted, Error> {
    let (mut eraser, last) = (Eraser::default(), log.position());
    // This reads all of the log, so no damage is dropped or written over unseen.
    archive.records(0, &mut |position, record| {
        Progress::after(position, 1, last).into_iter().for_each(&mut *progress);
        eraser.note(position, record).map(ControlFlow::Continue)
    })?;

    // Before erasing, so that no snapshot is left that holds what is erased.
    let (job, failure, mut fallback) = (log.upkeep_job.clone(), UpkeepFailure::default(), None);
    for _ in 0..2 {
        log.append(&[], Timestamp::default()).and_then(|()| log.sync())?;
        let taken = job.run(log.position(), &state.snapshot(), fallback, &failure);
        failure.take().map_or(Ok(()), Err)?;
        fallback = taken.map(|taken| taken.position);
    }
    rewrite(&job.address, job.fence, &mut eraser, state).map_err(|it| it.to_error(&job.address))?;
    let mut compacted = Compacted::default();
    compacted.erased_events = eraser.erased_events;
    Ok(compacted)
}

/// Every record keeps its position and its row, even if it is now empty.
fn rewrite(
    address: &Address,
    fence: Fence,
    eraser: &mut Eraser,
    state: &State,
) -> Result<(), Fault> {
    let mut connection = Connection::to_write(&address.database, Connection::LONG_TIMEOUT)?;
    schema::make_commits_durable(&mut connection)?;
    let mut next = 1;
    while let rows @ [_, ..] = &connection.query(PAGE, (fence.id, next as i64))?[..] {
        for row in rows {
            let (first, bytes): (_, &[u8]) = (number(row, 0)?, column(row, 3)?);
            let changed = || Fault::permanent(format!("record {first} has changed meanwhile"));
            let records = batch::records(bytes)
                .filter(|_| column(row, 2).ok() == Some(batch::checksum(first, bytes)));
            let (mut left, erased_before) = (Batch::starting_at(first), eraser.erased_events);
            for (position, record) in (first..).zip(records.ok_or_else(changed)?) {
                left.push(&eraser.erase(position, record, state).map_err(|_| changed())?);
            }
            next = number(row, 1)? + 1;
            let sql = "UPDATE lastword.batches SET checksum = $4, records = $5
                WHERE store = (SELECT id FROM lastword.stores WHERE id = $1 AND token = $2)
                    AND last_position = $3 RETURNING store";
            let values = (fence.id, fence.token, left.last() as i64, left.checksum(), left.bytes);
            if eraser.erased_events > erased_before && connection.query(sql, values)?.is_empty() {
                return Err(Fault::permanent("another host has taken it over"));
            }
        }
    }
    Ok(())
}
