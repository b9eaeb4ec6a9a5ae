//! Decides when a store's owner is gone, and takes its place.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use lastword_store::{Error, Position};

use crate::connection::{Connection, column, number};
use crate::fault::Fault;
use crate::pooler::RefusalTimer;
use crate::{Address, pooler, schema};

/// How long the server may take to notice that a killed owner's connection has closed.
const DISCONNECT_DELAY: Duration = Duration::from_millis(500);
const QUICK_POLL: Duration = Duration::from_millis(20);
pub(crate) const POLL: Duration = Duration::from_millis(200);
const LEASES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(24 * 3600));

/// How a store is taken and kept.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// How long this owner may be silent before it is taken for gone.
    pub lease: Duration,
    /// How long a commit waits for a database that is out of reach.
    pub patience: Duration,
    /// How long to wait for another owner to go.
    pub standby: Duration,
}

impl Terms {
    /// An owner whose connection died silently must have time to make another.
    pub(crate) fn answer_timeout(&self) -> Duration {
        self.lease / 2
    }
}

/// What each write must present. It holds until another host claims the store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fence {
    pub id: i64,
    pub epoch: i64,
    pub token: i64,
}

/// What the database knows of a store's owner.
pub(crate) struct OwnerStatus {
    id: i64,
    epoch: i64,
    token: Option<i64>,
    renewed_at: SystemTime,
    lease: Duration,
    /// It has neither renewed its lease nor sent anything for that long.
    pub is_silent: bool,
    /// A replica cannot see the owner's connection, so there only the lease counts.
    pub is_connected: bool,
}

impl OwnerStatus {
    /// An owner whose commits the server holds up cannot renew, but its attempts show that it lives.
    pub fn read(connection: &mut Connection, store: &str) -> Result<Option<Self>, Fault> {
        let sql = "SELECT id, epoch, token, renewed_at, lease_ms,
                CASE WHEN renewed_at > clock_timestamp() - lease_ms * interval '1 ms' THEN false
                ELSE NOT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
                    WHERE locktype = 'advisory' AND mode = 'ShareLock'
                        AND (classid::bigint << 32 | objid::bigint) = token
                        AND query_start > clock_timestamp() - lease_ms * interval '1 ms') END,
                CASE WHEN pg_is_in_recovery() THEN token IS NOT NULL
                ELSE coalesce(NOT pg_try_advisory_xact_lock(token), false) END
            FROM lastword.stores WHERE name = $1";
        let Some(row) = connection.query(sql, (store.to_owned(),))?.pop() else { return Ok(None) };
        Ok(Some(Self {
            id: column(&row, 0)?,
            epoch: column(&row, 1)?,
            token: column(&row, 2)?,
            renewed_at: column(&row, 3)?,
            lease: Duration::from_millis(number(&row, 4)?),
            is_silent: column(&row, 5)?,
            is_connected: column(&row, 6)?,
        }))
    }
}

/// Tells an owner that is gone from one that is connecting again.
#[derive(Default)]
pub(crate) struct FailureDetector {
    /// The owner's last renewal, and since when it has been seen without a connection.
    absent: Option<(SystemTime, Instant)>,
}

impl FailureDetector {
    pub fn is_gone(&mut self, seen: &OwnerStatus) -> bool {
        let same = self.absent.filter(|(renewed_at, _)| *renewed_at == seen.renewed_at);
        self.absent =
            (!seen.is_connected).then(|| same.unwrap_or((seen.renewed_at, Instant::now())));
        let stays_away = self.absent.is_some_and(|(_, since)| since.elapsed() >= seen.lease / 4);
        seen.token.is_none() || seen.is_connected && seen.is_silent || stays_away
    }
}

/// Waits for the store, and takes it. Returns the connection that shows this owner to be alive,
/// and the position of the last record.
pub(crate) fn claim(
    address: &Address,
    terms: &Terms,
    give_up: &AtomicBool,
) -> Result<(Connection, Fence, Position), Error> {
    if !(LEASES.0..=LEASES.1).contains(&terms.lease) {
        return Err(Error::database("a lease is between half a second and a day; choose another"));
    }
    let token = RandomState::new().hash_one(std::process::id()) as i64;
    let (began, mut is_arriving) = (Instant::now(), true);
    let mut refusals = RefusalTimer::default();
    loop {
        match wait_and_take(
            address,
            terms,
            token,
            (began, give_up),
            std::mem::take(&mut is_arriving),
        ) {
            Ok(Some(claimed)) => return Ok(claimed),
            Ok(None) => return Err(Error::locked(address.name(), owner(address))),
            Err(_) if give_up.load(Ordering::Acquire) => return Err(Error::Closed),
            Err(fault)
                if !refusals.should_give_up(&fault, terms.patience)
                    && began.elapsed() < terms.standby =>
            {
                tracing::warn!(store = %address, %fault, "the standby cannot reach the database");
                thread::sleep(DISCONNECT_DELAY);
            }
            Err(fault) => return Err(fault.to_error(address)),
        }
    }
}

/// What the store's owner calls itself.
fn owner(address: &Address) -> Option<String> {
    let mut connection = Connection::to_write(&address.database, Connection::LONG_TIMEOUT).ok()?;
    let sql = "SELECT owner FROM lastword.stores WHERE name = $1";
    connection.query(sql, (address.store.clone(),)).ok()?.first()?.try_get(0).ok()
}

fn wait_and_take(
    address: &Address,
    terms: &Terms,
    token: i64,
    (began, give_up): (Instant, &AtomicBool),
    mut is_arriving: bool,
) -> Result<Option<(Connection, Fence, Position)>, Fault> {
    let mut connection = Connection::to_write(&address.database, Connection::LONG_TIMEOUT)?;
    pooler::require_own_session(&mut connection, &address.database)?;
    take_presence_lock(&mut connection, token)?;
    schema::prepare_to_write(&mut connection)?;
    connection.timeout = terms.answer_timeout().max(Duration::from_secs(4));

    let (mut detector, arrived) = (FailureDetector::default(), Instant::now());
    loop {
        if give_up.load(Ordering::Acquire) {
            return Ok(None);
        }
        let Some(seen) = OwnerStatus::read(&mut connection, &address.store)? else {
            let sql = "INSERT INTO lastword.stores (name) VALUES ($1) ON CONFLICT DO NOTHING";
            connection.query(sql, (address.store.clone(),))?;
            continue;
        };
        // Only a host that arrives to find the connection closed takes that for proof. One that has
        // been waiting would depose the owner at every blip.
        let is_gone = detector.is_gone(&seen) || is_arriving && !seen.is_connected;
        // The token is this host's own if the answer to an earlier claim was lost.
        if (is_gone || seen.token == Some(token))
            && let Some((fence, last)) = take(&mut connection, &seen, token, terms)?
        {
            tracing::info!(store = %address, epoch = fence.epoch, "took the store");
            return Ok(Some((connection, fence, last)));
        }
        is_arriving = terms.standby.is_zero() && arrived.elapsed() < DISCONNECT_DELAY;
        if !is_arriving && began.elapsed() >= terms.standby {
            return Ok(None);
        }
        thread::sleep(if is_arriving { QUICK_POLL } else { POLL });
    }
}

/// Fails to take it if anyone has claimed or written since `seen` was read.
fn take(
    connection: &mut Connection,
    seen: &OwnerStatus,
    token: i64,
    terms: &Terms,
) -> Result<Option<(Fence, Position)>, Fault> {
    // The tables may have been migrated while this host waited.
    schema::exists(connection)?;
    if let Some(silent_owner) = seen.token.filter(|_| seen.is_connected) {
        end_other_connections(connection, silent_owner)?;
    }
    let sql = "UPDATE lastword.stores
        SET epoch = epoch + 1, token = $4, lease_ms = $5, renewed_at = clock_timestamp(),
            owner = $6 || coalesce(' at ' || host(inet_client_addr()), '')
        WHERE id = $1 AND epoch = $2 AND renewed_at = $3
        RETURNING epoch, last_position";
    let (lease, owner) =
        (terms.lease.as_millis() as i64, format!("process {}", std::process::id()));
    let values = (seen.id, seen.epoch, seen.renewed_at, token, lease, owner);
    let Some(row) = connection.query(sql, values)?.pop() else { return Ok(None) };
    Ok(Some((Fence { id: seen.id, epoch: column(&row, 0)?, token }, number(&row, 1)?)))
}

/// Takes a lock that the server frees as soon as the connection closes, and ends the connections
/// that this host has given up.
pub(crate) fn take_presence_lock(connection: &mut Connection, token: i64) -> Result<(), Fault> {
    connection.query("SELECT pg_advisory_lock_shared($1)", (token,))?;
    end_other_connections(connection, token)
}

/// A connection that stopped in the middle of a commit holds the store's row until it is ended.
fn end_other_connections(connection: &mut Connection, token: i64) -> Result<(), Fault> {
    let sql = "SELECT pg_terminate_backend(pid) FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
            AND mode = 'ShareLock' AND pid <> pg_backend_pid()";
    // The server may refuse to end another role's connections, which mostly hold no lock anyway.
    connection
        .query(sql, (token,))
        .map(drop)
        .or_else(|fault| if fault.is_retryable { Err(fault) } else { Ok(()) })
}
