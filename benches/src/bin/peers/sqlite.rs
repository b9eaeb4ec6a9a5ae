//! SQLite as hosts use it, and at its best. Each command's record is one row.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::TryRecvError;
use lastword_benches::scratch_folder;
use parking_lot::Mutex;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::race::Store;
use crate::records::{Records, Row};

/// As many as lastword queues.
const QUEUE: usize = 1024;
const UNINDEXED: &str = "CREATE TABLE events (session, place, record)";

pub fn connect(folder: &Path) -> Result<Connection> {
    let connection = Connection::open(folder.join("events.db"))?;
    connection.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE;
         PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA cache_size = -262144;
         PRAGMA mmap_size = 1073741824;",
    )?;
    Ok(connection)
}

fn insert(connection: &Connection, chat: u64, step: u64, bytes: &[u8]) -> Result<()> {
    let mut statement = connection.prepare_cached("INSERT INTO events VALUES (?, ?, ?)")?;
    Ok(statement.execute((chat as i64, step as i64, bytes)).map(drop)?)
}

/// A transaction for each row. The table has no index, which is the fastest that this can be.
pub struct PerRow<'r> {
    records: &'r Records,
    connection: Mutex<Connection>,
    _folder: TempDir,
}

impl<'r> PerRow<'r> {
    pub fn open(records: &'r Records) -> Result<Self> {
        let folder = scratch_folder()?;
        let connection = connect(folder.path())?;
        connection.execute(UNINDEXED, [])?;
        Ok(Self { records, connection: Mutex::new(connection), _folder: folder })
    }
}

impl<'r> Store for PerRow<'r> {
    type Item = Row<'r>;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<Row<'r>> {
        Ok(self.records.row(chat, step))
    }

    fn submit(&self, row: Row) -> Result<()> {
        insert(&self.connection.lock(), row.chat, row.step, row.bytes)
    }
}

/// One thread puts all the rows that wait into one transaction.
pub struct Grouped<'r> {
    records: &'r Records,
    jobs: crossbeam_channel::Sender<Job>,
    writer: thread::Thread,
}

pub struct Job {
    chat: u64,
    step: u64,
    bytes: Vec<u8>,
    done: SyncSender<()>,
}

impl<'r> Grouped<'r> {
    /// It can read one session's rows without the others'.
    pub fn keyed_by_session(records: &'r Records) -> Result<Self> {
        let key = "PRIMARY KEY (session, place)";
        Self::open(
            records,
            &format!("CREATE TABLE events (session, place, record, {key}) WITHOUT ROWID"),
        )
    }

    /// It only appends, as lastword's writer does.
    pub fn unindexed(records: &'r Records) -> Result<Self> {
        Self::open(records, UNINDEXED)
    }

    fn open(records: &'r Records, table: &str) -> Result<Self> {
        let folder = scratch_folder()?;
        let mut connection = connect(folder.path())?;
        connection.execute(table, [])?;
        let (jobs, queue) = crossbeam_channel::bounded::<Job>(QUEUE);
        // If it fails, its waiters see their channels close.
        let writer = thread::spawn(move || -> Result<()> {
            let _folder = folder;
            loop {
                let first = match queue.try_recv() {
                    Ok(job) => job,
                    Err(TryRecvError::Disconnected) => return Ok(()),
                    // As lastword's writer does. It also looks now and then for the end.
                    Err(TryRecvError::Empty) => {
                        thread::park_timeout(Duration::from_millis(100));
                        continue;
                    }
                };
                let (transaction, mut waiting) = (connection.transaction()?, Vec::new());
                for job in [first].into_iter().chain(queue.try_iter()).take(4 * QUEUE) {
                    insert(&transaction, job.chat, job.step, &job.bytes)?;
                    waiting.push(job.done);
                }
                transaction.commit()?;
                waiting.into_iter().try_for_each(|done| done.send(()))?;
            }
        });
        Ok(Self { records, jobs, writer: writer.thread().clone() })
    }
}

impl Store for Grouped<'_> {
    type Item = (Job, Receiver<()>);
    type Ticket = Receiver<()>;

    fn prepare(&self, chat: u64, step: u64) -> Result<Self::Item> {
        let ((done, ticket), row) = (sync_channel(1), self.records.row(chat, step));
        Ok((Job { chat, step, bytes: row.bytes.into(), done }, ticket))
    }

    fn submit(&self, (job, ticket): Self::Item) -> Result<Self::Ticket> {
        self.jobs.send(job)?;
        self.writer.unpark();
        Ok(ticket)
    }

    fn wait(&self, ticket: Self::Ticket) -> Result<()> {
        Ok(ticket.recv()?)
    }
}
