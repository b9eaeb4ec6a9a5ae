//! One host's ownership of a store: its commits, its lease, and its reconnections.

use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use lastword_store::{Error, Position};
use postgres::Row;

use crate::batch::Batch;
use crate::claim::{self, Fence, Terms};
use crate::connection::{Connection, Fault, column, number};
use crate::{Address, schema};

/// One statement, so one transaction. The position makes a repeat of it do nothing.
const APPEND: &str = "WITH fence AS (
        UPDATE lastword.stores SET last_position = $5, renewed_at = clock_timestamp()
        WHERE id = $1 AND epoch = $2 AND token = $3 AND last_position = $4::bigint - 1
            AND current_setting('fsync') = 'on'
            AND current_setting('synchronous_commit') IN ('on', 'remote_apply')
        RETURNING id)
    INSERT INTO lastword.batches (store, epoch, first_position, last_position, checksum, records)
    SELECT id, $2, $4, $5, $6, $7 FROM fence RETURNING store";
const READ_STORE: &str =
    "SELECT epoch, token, owner, last_position, first_position FROM lastword.stores WHERE id = $1";
/// It changes nothing, but waits for a commit in flight, and then for the replicas to have it.
const AWAIT_COMMITS: &str = "UPDATE lastword.stores SET epoch = epoch WHERE id = $1";
const RENEW: &str = "UPDATE lastword.stores SET renewed_at = clock_timestamp()
    WHERE id = $1 AND token = $2 AND last_position = $3 RETURNING id";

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
    pub renewed_at: Instant,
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
        let this = Self { address, fence, terms, connection, last, renewed_at, end: None };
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
        let mut failing_since = None;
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
            if !fault.is_retryable || since.elapsed() >= self.terms.patience {
                let error = fault.to_error(&self.address);
                self.finish(error.clone());
                return Err(if batch.is_empty() { error } else { error.outcome_unknown() });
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
            Err(fault) if !fault.is_retryable => self.finish(fault.to_error(&self.address)),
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
                let result = work(self, &mut connection)?;
                self.connection = Some(connection);
                Ok(result)
            },
        );
        done.inspect_err(|fault| tracing::warn!(store = %self.address, %fault, "lost contact"))
    }

    fn reconnect(&self) -> Result<Connection, Fault> {
        let mut connection = Connection::open(&self.address.database, self.terms.answer_timeout())?;
        claim::take_presence_lock(&mut connection, self.fence.token)?;
        schema::exists(&mut connection)?;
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
        let values = (id, epoch, token, first, last, checksum, batch.bytes.clone());
        if connection.query(APPEND, values)?.is_empty() {
            // Either the fence held, or an attempt whose answer was lost got there first.
            connection.query(AWAIT_COMMITS, (id,))?;
            let sql = "SELECT FROM lastword.batches
                WHERE store = $1 AND last_position = $2 AND epoch = $3 AND checksum = $4";
            if connection.query(sql, (id, last, epoch, checksum))?.is_empty() {
                // A new owner may have dropped it from the history since.
                let row = connection.one(READ_STORE, (id,))?;
                let may_be_dropped = number(&row, 4)? > batch.first;
                return match self.check_row(&row)? {
                    Ok(()) => Err(Fault::retryable("its settings no longer make commits durable")),
                    Err(error) if may_be_dropped => Ok(Err(error.outcome_unknown())),
                    lost => Ok(lost),
                };
            }
        }
        (self.last, self.renewed_at) = (batch.last(), Instant::now());
        Ok(Ok(()))
    }

    fn check(&self, connection: &mut Connection) -> Result<Result<(), Error>, Fault> {
        match connection.query(READ_STORE, (self.fence.id,))?.pop() {
            Some(row) => self.check_row(&row),
            None => Ok(Err(Error::no_store(self.address.name()))),
        }
    }

    /// Whether the store's row is as this owner left it.
    fn check_row(&self, row: &Row) -> Result<Result<(), Error>, Fault> {
        let (epoch, token, last): (i64, Option<i64>, _) =
            (column(row, 0)?, column(row, 1)?, number(row, 3)?);
        Ok(match token == Some(self.fence.token) {
            true if last == self.last => Ok(()),
            false if epoch >= self.fence.epoch => {
                let owner: &str = column(row, 2)?;
                Err(Error::replaced(self.address.name(), format!("{owner} (epoch {epoch})")))
            }
            _ => Err(Error::database(format!(
                "{} has lost commits, as after a restore or a failover to a replica that lagged: it \
                 ends at record {last}, and this host had {}; open it again",
                self.address, self.last
            ))),
        })
    }

    /// Closes the connection too, so that a standby need not wait for the lease.
    fn finish(&mut self, why: Error) {
        self.connection = None;
        self.end.get_or_insert(why);
    }
}
