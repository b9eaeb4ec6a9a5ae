//! One host's ownership of a store: its commits, its lease, and its reconnections.

use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use lastword_store::{Error, Position};
use postgres::Row;

use crate::batch::Batch;
use crate::claim::{self, Fence, Terms};
use crate::connection::{Connection, column, number};
use crate::fault::Fault;
use crate::pooler::RefusalTimer;
use crate::{Address, schema};

/// One statement, so one transaction. The position makes a repeat of it do nothing.
const APPEND: &str = "WITH fence AS (
        UPDATE lastword.stores SET last_position = $5, renewed_at = clock_timestamp()
        WHERE id = $1 AND epoch = $2 AND token = $3 AND last_position = $4::bigint - 1
            AND ($8 OR current_setting('fsync') = 'on')
            AND current_setting('synchronous_commit') IN ('on', 'remote_apply')
        RETURNING id)
    INSERT INTO lastword.batches (store, epoch, first_position, last_position, checksum, records)
    SELECT id, $2, $4, $5, $6, $7 FROM fence RETURNING store";
const READ_STORE: &str =
    "SELECT epoch, token, owner, last_position, first_position FROM lastword.stores WHERE id = $1";
const FIND_BATCH: &str = "SELECT FROM lastword.batches
    WHERE store = $1 AND last_position = $2 AND epoch = $3 AND checksum = $4";
/// It changes nothing, but waits for a commit in flight, and then for the replicas to have it.
const AWAIT_COMMITS: &str = "UPDATE lastword.stores SET epoch = epoch WHERE id = $1";
const RENEW: &str = "UPDATE lastword.stores SET renewed_at = clock_timestamp()
    WHERE id = $1 AND token = $2 AND last_position = $3 RETURNING id";

const GONE: &str = "it is gone, and with it what this host acknowledged: it was deleted, or lost in \
    a restore or a failover to a replica that lagged";

const RETRY: Duration = Duration::from_millis(100);
/// A large batch has this long for each byte, on top of the usual wait.
const TIME_PER_BYTE: Duration = Duration::from_micros(1);

pub(crate) struct Ownership {
    address: Address,
    fence: Fence,
    terms: Terms,
    connection: Option<Connection>,
    /// The last record that is known to be stored.
    last: Position,
    /// The checksum of the last batch, once this owner has committed one.
    last_checksum: Option<i64>,
    pub renewed_at: Instant,
    refusals: RefusalTimer,
    /// Why it is over.
    end: Option<Error>,
}

impl Ownership {
    pub fn begin(
        address: &Address,
        terms: Terms,
        give_up: &AtomicBool,
    ) -> Result<(Self, Fence, Position), Error> {
        let (connection, fence, last) = claim::claim(address, &terms, give_up)?;
        let (address, connection, renewed_at) = (address.clone(), Some(connection), Instant::now());
        let this = Self {
            address,
            fence,
            terms,
            connection,
            last,
            last_checksum: None,
            renewed_at,
            refusals: RefusalTimer::default(),
            end: None,
        };
        Ok((this, fence, last))
    }

    pub fn end(&self) -> Option<&Error> {
        self.end.as_ref()
    }

    /// Commits the batch exactly once, however many connections that takes. An empty one only
    /// checks that this is still the owner, since its commands were answered from memory.
    pub fn commit(&mut self, batch: &Batch) -> Result<(), Error> {
        self.end.clone().map_or(Ok(()), Err)?;
        let timeout = self.terms.answer_timeout() + TIME_PER_BYTE * batch.bytes.len() as u32;
        let (mut failing_since, mut full_disk, mut may_be_stored) = (None, None, false);
        loop {
            let attempt = self.attempt(timeout, |this, connection| match batch.is_empty() {
                true => this.check(connection),
                false => this.append(connection, batch),
            });
            let fault = match attempt {
                Ok(result) => return result.inspect_err(|error| self.finish(error.clone())),
                Err(fault) => fault,
            };
            let since = *failing_since.get_or_insert_with(Instant::now);
            may_be_stored |= !batch.is_empty() && !fault.is_undone;
            if fault.is_disk_full {
                full_disk = Some(fault.clone());
            }
            if !fault.is_retryable || since.elapsed() >= self.terms.patience {
                // A server that has no room for its own log goes down, and the later faults hide why.
                let cause = full_disk.filter(|_| fault.is_retryable).unwrap_or(fault);
                let error = cause.to_error(&self.address);
                self.finish(error.clone());
                return Err(if may_be_stored { error.outcome_unknown() } else { error });
            }
            // Mostly the connection alone was lost, and the first retry succeeds.
            thread::sleep(since.elapsed().min(RETRY));
        }
    }

    /// Shows that this owner is alive. If the database is out of reach, the next call tries again.
    pub fn renew(&mut self) {
        let renewed = self.attempt(self.terms.answer_timeout(), |this, connection| {
            if connection
                .query(RENEW, (this.fence.id, this.fence.token, this.last as i64))?
                .is_empty()
            {
                return this.check(connection);
            }
            this.renewed_at = Instant::now();
            Ok(Ok(()))
        });
        match renewed {
            Ok(Err(error)) => self.finish(error),
            Err(fault) if self.refusals.should_give_up(&fault, self.terms.patience) => {
                self.finish(fault.to_error(&self.address));
            }
            _ => {}
        }
    }

    /// Lets a standby take the store at once. Without this it merely waits longer.
    pub fn release(&mut self) {
        let sql = "UPDATE lastword.stores SET token = NULL WHERE id = $1 AND token = $2";
        if let Some(mut connection) = self.connection.take() {
            let _ = connection.query(sql, (self.fence.id, self.fence.token));
        }
        self.finish(Error::Closed);
    }

    fn attempt<T>(
        &mut self,
        timeout: Duration,
        work: impl FnOnce(&mut Self, &mut Connection) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let done = self.connection.take().map_or_else(|| self.reconnect(), Ok).and_then(
            |mut connection| {
                connection.timeout = timeout;
                self.refusals = RefusalTimer::default();
                let result = work(self, &mut connection);
                // While the disk is full, the connection shows a standby that this owner lives.
                if result.as_ref().err().is_none_or(|fault| fault.is_undone) {
                    self.connection = Some(connection);
                }
                result
            },
        );
        done.inspect_err(|fault| tracing::warn!(store = %self.address, %fault, "lost contact"))
    }

    fn reconnect(&self) -> Result<Connection, Fault> {
        let mut connection =
            Connection::to_write(&self.address.database, self.terms.answer_timeout())?;
        claim::take_presence_lock(&mut connection, self.fence.token)?;
        if !schema::exists(&mut connection)? {
            return Err(Fault::permanent(GONE));
        }
        schema::make_commits_durable(&mut connection)?;
        Ok(connection)
    }

    fn append(
        &mut self,
        connection: &mut Connection,
        batch: &Batch,
    ) -> Result<Result<(), Error>, Fault> {
        let Fence { id, epoch, token } = self.fence;
        let (first, last, checksum) = (batch.first as i64, batch.last() as i64, batch.checksum());
        let (bytes, is_trusted) = (batch.bytes.clone(), connection.trusts_fsync_off);
        let values = (id, epoch, token, first, last, checksum, bytes, is_trusted);
        if connection.query(APPEND, values)?.is_empty() {
            // Either the fence held, or an attempt whose answer was lost got there first.
            connection.query(AWAIT_COMMITS, (id,))?;
            if connection.query(FIND_BATCH, (id, last, epoch, checksum))?.is_empty() {
                // A new owner may have dropped it from the history since.
                let row = connection.query(READ_STORE, (id,))?.pop();
                let row = row.ok_or_else(|| Fault::permanent(GONE))?;
                let may_be_dropped = number(&row, 4)? > batch.first;
                return match self.check_row(connection, &row)? {
                    Ok(()) => Err(Fault::retryable("its settings no longer make commits durable")),
                    Err(error) if may_be_dropped => Ok(Err(error.outcome_unknown())),
                    lost => Ok(lost),
                };
            }
        }
        (self.last, self.last_checksum) = (batch.last(), Some(checksum));
        self.renewed_at = Instant::now();
        Ok(Ok(()))
    }

    fn check(&self, connection: &mut Connection) -> Result<Result<(), Error>, Fault> {
        match connection.query(READ_STORE, (self.fence.id,))?.pop() {
            Some(row) => self.check_row(connection, &row),
            None if self.last_checksum.is_some() => Err(Fault::permanent(GONE)),
            None => Ok(Err(Error::no_store(self.address.name()))),
        }
    }

    /// Whether the store's row is as this owner left it.
    fn check_row(
        &self,
        connection: &mut Connection,
        row: &Row,
    ) -> Result<Result<(), Error>, Fault> {
        let (epoch, token, last): (i64, Option<i64>, _) =
            (column(row, 0)?, column(row, 1)?, number(row, 3)?);
        Ok(match token == Some(self.fence.token) {
            true if last == self.last => Ok(()),
            false if epoch >= self.fence.epoch => {
                let owner: &str = column(row, 2)?;
                let has_lost = self.has_lost_commits(connection)?;
                Err(Error::replaced(
                    self.address.name(),
                    format!("{owner} (epoch {epoch})"),
                    has_lost,
                ))
            }
            _ => Err(Error::database(format!(
                "{} has lost commits, as after a restore or a failover to a replica that lagged: it \
                 ends at record {last}, and this host had {}; open it again",
                self.address, self.last
            ))),
        })
    }

    /// A replica replays commits in order, so one that has this owner's last has them all. None if
    /// the new owner has dropped that part of the history.
    fn has_lost_commits(&self, connection: &mut Connection) -> Result<Option<bool>, Fault> {
        let Some(checksum) = self.last_checksum else { return Ok(Some(false)) };
        let Fence { id, epoch, .. } = self.fence;
        if !connection.query(FIND_BATCH, (id, self.last as i64, epoch, checksum))?.is_empty() {
            return Ok(Some(false));
        }
        // Read second, since the first position moves before any batch is deleted.
        let first = number(&connection.one(READ_STORE, (id,))?, 4)?;
        Ok((first <= self.last).then_some(true))
    }

    /// Closes the connection too, so that a standby need not wait for the lease.
    fn finish(&mut self, why: Error) {
        self.connection = None;
        self.end.get_or_insert(why);
    }
}
