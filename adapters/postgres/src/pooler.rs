//! What a connection pooler, such as PgBouncer, does that a server does not.

use std::time::{Duration, Instant};

use postgres::error::{DbError, SqlState};

use crate::Database;
use crate::connection::Connection;
use crate::fault::Fault;

/// PgBouncer gives one code to all its errors, and to the server's refusals that it passes on. So
/// only the words tell a refusal from an outage.
const REFUSALS: [&str; 12] = [
    "authentication failed",
    "does not exist",
    "login rejected",
    "no such database",
    "no such user",
    "not allowed",
    "not permitted",
    "permission denied",
    "pg_hba.conf",
    "SSL required",
    "unsupported startup parameter",
    "wrong password type",
];

pub(crate) fn is_refusal(said: &DbError) -> bool {
    *said.code() == SqlState::PROTOCOL_VIOLATION
        && REFUSALS.iter().any(|words| said.message().contains(words))
}

pub(crate) fn has_no_server(said: &DbError) -> bool {
    *said.code() == SqlState::PROTOCOL_VIOLATION
        && ["login has been failing", "cannot connect to server"]
            .iter()
            .any(|words| said.message().contains(words))
}

/// Bounds a wait that is otherwise endless, if all that while it may have been a refused login.
#[derive(Default)]
pub(crate) struct RefusalTimer(Option<Instant>);

impl RefusalTimer {
    pub fn should_give_up(&mut self, fault: &Fault, patience: Duration) -> bool {
        self.0 = fault.may_be_refusal.then(|| self.0.unwrap_or_else(Instant::now));
        !fault.is_retryable || self.0.is_some_and(|since| since.elapsed() >= patience)
    }
}

/// In a session of its own, a prepared statement is neither missing nor there already.
pub(crate) fn is_sign_of_sharing(said: &DbError) -> bool {
    [SqlState::INVALID_SQL_STATEMENT_NAME, SqlState::DUPLICATE_PSTATEMENT].contains(said.code())
}

pub(crate) fn transaction_mode() -> Fault {
    Fault::permanent("a pooler in transaction mode shares its server's sessions among clients")
        .with_way_out("connect directly, or set the pooler's `pool_mode` to `session`")
}

/// An owner's lock and settings belong to its session. A pooler that shares sessions gives itself
/// away by moving a client to another server process, or by giving two clients the same one.
pub(crate) fn require_own_session(own: &mut Connection, database: &Database) -> Result<(), Fault> {
    // With its start, since a second connection may reach another server that uses the same pid.
    const PROCESS: &str = "SELECT pg_backend_pid(), pg_postmaster_start_time()";
    let before = own.texts(PROCESS)?;
    // A pool may have no second connection free, and a standby needs none.
    let mut other = Connection::to_write(database, own.timeout).ok();
    let is_shared =
        other.as_mut().is_some_and(|it| it.texts(PROCESS).is_ok_and(|got| got == before));
    if is_shared || own.texts(PROCESS)? != before || own.texts(PROCESS)? != before {
        return Err(transaction_mode());
    }
    Ok(())
}
