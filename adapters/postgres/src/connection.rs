//! One connection, on a thread of its own. The `postgres` crate cannot time a statement out, and
//! panics on a thread that runs a host's async tasks.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use postgres::types::{FromSql, ToSql};
use postgres::{Client, Row, SimpleQueryMessage, Statement};

use crate::Database;
use crate::fault::Fault;
use crate::hosts::Endpoint;
use crate::reply::{self, Reply};
use crate::servers::{Purpose, Role};

/// The fence relies on an update seeing the row as it is once its lock is free.
const SETTINGS: &str = "SET default_transaction_isolation = 'read committed';
    SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET client_min_messages = warning";

type Job = Box<dyn FnOnce(&mut Worker) + Send>;

pub(crate) struct Connection {
    jobs: mpsc::Sender<Job>,
    /// How long an answer may take. After that the connection must be dropped.
    pub timeout: Duration,
    pub trusts_fsync_off: bool,
}

/// What the connection's thread owns.
struct Worker {
    client: Client,
    prepared: HashMap<&'static str, Statement>,
    /// A commit was cancelled while it waited for a standby. The server calls that a success.
    is_unreplicated: Arc<AtomicBool>,
}

impl Connection {
    /// For statements that no command waits for.
    pub const LONG_TIMEOUT: Duration = Duration::from_secs(60);

    /// A replica will do, if the settings allow it.
    pub fn to_read(database: &Database, timeout: Duration) -> Result<Self, Fault> {
        database.servers.connect(Purpose::Read, |to| Self::open(database, to, timeout))
    }

    pub fn to_write(database: &Database, timeout: Duration) -> Result<Self, Fault> {
        database.servers.connect(Purpose::Write, |to| Self::open(database, to, timeout))
    }

    fn open(database: &Database, to: &Endpoint, timeout: Duration) -> Result<(Self, Role), Fault> {
        let ((jobs, queue), reply) = (mpsc::channel::<Job>(), Reply::new());
        let (own, endpoint, connected) = (database.clone(), to.clone(), reply.clone());
        reply::spawn(move || match Worker::open(&own, &endpoint) {
            Ok(mut worker) => {
                connected.give(Ok(()));
                queue.iter().for_each(|job| job(&mut worker));
            }
            Err(fault) => connected.give(Err(fault)),
        })?;
        // The driver times only the dialling, and not the greeting after it.
        let connect_timeout = database.servers.login.timeout();
        reply.take(connect_timeout)?;

        let trusts_fsync_off = database.trusts_fsync_off;
        let mut this = Self { jobs, timeout: connect_timeout, trusts_fsync_off };
        let sql = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')";
        let said = this.texts(sql).map_err(Fault::after_login)?;
        let role = Role {
            is_replica: said.first().is_some_and(|answer| answer == "t"),
            is_read_only: said.get(1).is_some_and(|answer| answer == "on"),
        };
        this.script(SETTINGS)?;
        this.timeout = timeout;
        Ok((this, role))
    }

    /// The first row, as text. It prepares nothing, so it works through any pooler.
    pub fn texts(&mut self, sql: &'static str) -> Result<Vec<String>, Fault> {
        self.run(move |worker| {
            for message in worker.client.simple_query(sql)? {
                if let SimpleQueryMessage::Row(row) = message {
                    let text = |place| Ok(row.try_get(place)?.unwrap_or_default().to_owned());
                    return (0..row.len()).map(text).collect();
                }
            }
            Ok(Vec::new())
        })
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
    fn open(database: &Database, endpoint: &Endpoint) -> Result<Self, Fault> {
        let is_unreplicated = Arc::new(AtomicBool::new(false));
        let flag = is_unreplicated.clone();
        let client = database.servers.login.connect(endpoint, move |notice| {
            flag.fetch_or(notice.routine() == Some("SyncRepWaitForLSN"), Ordering::Relaxed);
        })?;
        Ok(Self { client, prepared: HashMap::new(), is_unreplicated })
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
