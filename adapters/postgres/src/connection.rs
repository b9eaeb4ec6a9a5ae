//! One connection, on a thread of its own. The `postgres` crate cannot time a statement out, and
//! panics on a thread that runs a host's async tasks.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, io, thread};

use lastword_store::Error;
use parking_lot::{Condvar, Mutex};
use postgres::types::{FromSql, ToSql};
use postgres::{Client, Config, Row, Statement};

use crate::Database;

/// The fence relies on an update seeing the row as it is once its lock is free.
const SETTINGS: &str = "SET default_transaction_isolation = 'read committed';
    SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET client_min_messages = warning";

type Job = Box<dyn FnOnce(&mut Worker) + Send>;

pub(crate) struct Connection {
    jobs: mpsc::Sender<Job>,
    /// How long an answer may take. After that the connection must be dropped.
    pub timeout: Duration,
}

/// What the connection's thread owns.
struct Worker {
    client: Client,
    prepared: HashMap<&'static str, Statement>,
    /// A commit was cancelled while it waited for a standby. The server calls that a success.
    is_unreplicated: Arc<AtomicBool>,
}

/// Why a statement has no result.
#[derive(Debug)]
pub(crate) struct Fault {
    text: String,
    /// A new connection may do better.
    pub is_retryable: bool,
}

impl Connection {
    /// For statements that no command waits for.
    pub const LONG_TIMEOUT: Duration = Duration::from_secs(60);

    pub fn open(database: &Database, timeout: Duration) -> Result<Self, Fault> {
        database.connect(|config| Self::open_one(database, config, timeout))
    }

    fn open_one(database: &Database, config: &Config, timeout: Duration) -> Result<Self, Fault> {
        let ((jobs, queue), reply) = (mpsc::channel::<Job>(), Reply::new());
        let (own, own_config, connected) = (database.clone(), config.clone(), reply.clone());
        let work = move || match Worker::open(&own, own_config) {
            Ok(mut worker) => {
                connected.give(Ok(()));
                queue.iter().for_each(|job| job(&mut worker));
            }
            Err(fault) => connected.give(Err(fault)),
        };
        let spawned = thread::Builder::new().name("lastword-postgres".into()).spawn(work);
        spawned.map_err(|cause| Fault::retryable(format!("cannot start a thread: {cause}")))?;

        // The driver times only the dialling, and not the greeting after it.
        reply.take(config.get_connect_timeout().copied().unwrap_or(Self::LONG_TIMEOUT))?;
        Ok(Self { jobs, timeout })
    }

    /// Outside a transaction, the rows come only once the statement has committed.
    pub fn query(&mut self, sql: &'static str, values: impl Values) -> Result<Vec<Row>, Fault> {
        self.run(move |worker| {
            let statement = match worker.prepared.get(sql) {
                Some(statement) => statement,
                None => worker.prepared.entry(sql).or_insert(worker.client.prepare(sql)?),
            };
            Ok(worker.client.query(statement, &values.each())?)
        })
    }

    pub fn one(&mut self, sql: &'static str, values: impl Values) -> Result<Row, Fault> {
        let gone = || Fault::permanent("a row of the schema `lastword` has been deleted");
        self.query(sql, values)?.pop().ok_or_else(gone)
    }

    /// Runs statements without values. Several make one transaction.
    pub fn script(&mut self, sql: &'static str) -> Result<(), Fault> {
        self.run(move |worker| Ok(worker.client.batch_execute(sql)?))
    }

    fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Worker) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let reply = Reply::new();
        let done = reply.clone();
        let job = move |worker: &mut Worker| {
            let result = work(worker);
            done.give(match worker.is_unreplicated.swap(false, Ordering::Relaxed) {
                true => Err(Fault::retryable("a commit's wait for replication was cancelled")),
                false => result,
            });
        };
        self.jobs.send(Box::new(job)).map_err(|_| Fault::retryable("the connection has ended"))?;
        reply.take(self.timeout)
    }
}

impl Worker {
    fn open(database: &Database, mut config: Config) -> Result<Self, Fault> {
        let tls =
            database.tls().connector().map_err(|cause| Fault::permanent(cause.to_string()))?;
        let is_unreplicated = Arc::new(AtomicBool::new(false));
        let flag = is_unreplicated.clone();
        config.notice_callback(move |notice| {
            flag.fetch_or(notice.routine() == Some("SyncRepWaitForLSN"), Ordering::Relaxed);
        });
        let mut client = config.connect(tls)?;
        client.batch_execute(SETTINGS)?;
        Ok(Self { client, prepared: HashMap::new(), is_unreplicated })
    }
}

/// A channel would spin and yield first, on cores that the server needs.
struct Reply<T>(Mutex<Option<Result<T, Fault>>>, Condvar);

impl<T> Reply<T> {
    fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::new(None), Condvar::new()))
    }

    fn give(&self, result: Result<T, Fault>) {
        *self.0.lock() = Some(result);
        self.1.notify_one();
    }

    fn take(&self, timeout: Duration) -> Result<T, Fault> {
        let mut slot = self.0.lock();
        self.1.wait_while_for(&mut slot, |slot| slot.is_none(), timeout);
        slot.take().unwrap_or_else(|| Err(Fault::retryable(format!("no answer in {timeout:.1?}"))))
    }
}

/// A statement's values, as a tuple.
pub(crate) trait Values: Send + 'static {
    fn each(&self) -> Vec<&(dyn ToSql + Sync)>;
}

macro_rules! tuples {
    ($(($($type:ident $place:tt)*))*) => {$(
        impl<$($type: ToSql + Send + Sync + 'static),*> Values for ($($type,)*) {
            fn each(&self) -> Vec<&(dyn ToSql + Sync)> {
                vec![$(&self.$place),*]
            }
        }
    )*};
}
tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5) (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

pub(crate) fn column<'r, T: FromSql<'r>>(row: &'r Row, place: usize) -> Result<T, Fault> {
    Ok(row.try_get(place)?)
}

/// A position, or another count that cannot be negative.
pub(crate) fn number(row: &Row, place: usize) -> Result<u64, Fault> {
    Ok(column::<i64>(row, place)?.max(0) as u64)
}

impl Fault {
    pub fn retryable(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_retryable: true }
    }

    pub fn permanent(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_retryable: false }
    }

    pub fn to_error(&self, what: &dyn fmt::Display) -> Error {
        let way_out =
            if self.is_retryable { "; check that the server runs and can be reached" } else { "" };
        Error::database_with_retry(self.is_retryable, format!("cannot use {what}: {self}{way_out}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<postgres::Error> for Fault {
    fn from(error: postgres::Error) -> Self {
        if let Some(said) = error.as_db_error() {
            // A lost connection, a rollback, a shutdown, too many connections, and a demoted primary.
            let retryable = ["08", "40", "57", "53300", "25006"];
            let is_retryable = retryable.iter().any(|start| said.code().code().starts_with(start));
            return Self { text: format!("the server says: {}", said.message()), is_retryable };
        }
        let cause = error.source();
        let kind = cause.and_then(|cause| cause.downcast_ref()).map(io::Error::kind);
        // rustls reports a certificate that it refuses as invalid data.
        let is_retryable =
            error.is_closed() || kind.is_some_and(|kind| kind != io::ErrorKind::InvalidData);
        Self {
            text: cause.map_or(error.to_string(), |cause| format!("{error}: {cause}")),
            is_retryable,
        }
    }
}
