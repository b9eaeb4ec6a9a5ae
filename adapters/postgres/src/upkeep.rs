//! Takes snapshots and drops history, beside the writer and on a connection of its own.

use std::thread::{self, JoinHandle};
use std::time::Instant;

use lastword_core::Snapshot;
use lastword_store::{Error, Position, Retention, UpkeepFailure};

use crate::claim::Title;
use crate::link::{Fault, Link, column};
use crate::snapshots::{self, Taken};
use crate::{Address, schema};

const THREAD: &str = "lastword-upkeep";
/// More than in a folder: each snapshot also goes through the server's log and to its replicas.
const SNAPSHOT_AFTER_BYTES: u64 = 32 << 20;

pub(crate) struct Upkeep {
    job: Job,
    latest: Option<Taken>,
    /// Of log, since the latest attempt at a snapshot.
    pub bytes_since: u64,
    attempted_at: Instant,
    pub failure: UpkeepFailure,
    working: Option<JoinHandle<Option<Taken>>>,
}

#[derive(Clone)]
struct Job {
    address: Address,
    title: Title,
    retention: Retention,
}

impl Upkeep {
    pub fn new(
        address: &Address,
        title: Title,
        retention: Retention,
        latest: Option<Taken>,
        bytes_since: u64,
    ) -> Self {
        let job = Job { address: address.clone(), title, retention };
        let (attempted_at, failure) = (Instant::now(), UpkeepFailure::default());
        Self { job, latest, bytes_since, attempted_at, failure, working: None }
    }

    /// A snapshot that fails is tried when the next is due.
    pub fn offer(&mut self, position: Position, take: &dyn Fn() -> Snapshot) {
        if self.working.as_ref().is_some_and(|it| !it.is_finished()) {
            return;
        }
        self.finish();
        let step = self.job.retention.step(SNAPSHOT_AFTER_BYTES);
        // A quiet store would never reach the next snapshot, and so never drop anything.
        let period = self.job.retention.period();
        let has_aged =
            self.bytes_since > 0 && period.is_some_and(|it| self.attempted_at.elapsed() > it);
        if !has_aged && self.bytes_since < step.max(self.latest.map_or(0, |it| it.bytes)) {
            return;
        }
        (self.bytes_since, self.attempted_at) = (0, Instant::now());
        let (job, failure, fallback, state) =
            (self.job.clone(), self.failure.clone(), self.latest, take());
        let work = move || job.run(position, &state, fallback, &failure);
        let spawned = thread::Builder::new().name(THREAD.into()).spawn(work);
        self.working =
            self.failure.note(spawned.map_err(|it| Error::io("start the thread", THREAD, it)));
    }

    pub fn finish(&mut self) {
        self.latest = self.working.take().and_then(|it| it.join().ok()?).or(self.latest);
    }
}

impl Job {
    fn run(
        &self,
        position: Position,
        state: &Snapshot,
        fallback: Option<Taken>,
        failure: &UpkeepFailure,
    ) -> Option<Taken> {
        let _span = tracing::debug_span!("snapshot", position).entered();
        let Title { id, token, .. } = self.title;
        let write = || {
            let mut link = Link::open(&self.address.database, Link::PATIENT)?;
            schema::make_commits_durable(&mut link)?;
            Ok((snapshots::write(&mut link, (id, Some(token)), position, state)?, link))
        };
        let about = |fault: Fault| fault.about(&self.address);
        let (taken, mut link) = failure.note(write().map_err(about))?;
        if let Some(fallback) = fallback {
            failure.note(self.keep_only(&mut link, fallback.position, position).map_err(about));
        }
        Some(taken)
    }

    /// Keeps these two snapshots, with every record that the older one needs.
    fn keep_only(
        &self,
        link: &mut Link,
        fallback: Position,
        latest: Position,
    ) -> Result<(), Fault> {
        let Title { id, token, .. } = self.title;
        // They may become the only copies, so both are read back.
        for position in [fallback, latest] {
            let loaded = snapshots::load(link, &self.address, id, position)?;
            loaded.map_err(|error| Fault::lasting(error.to_string()))?;
        }
        let sql = "DELETE FROM lastword.snapshots
            WHERE store = (SELECT id FROM lastword.stores WHERE id = $1 AND token = $2)
                AND position <> $3 AND position < $4";
        link.query(sql, (id, token, fallback as i64, latest as i64))?;
        if self.retention == Retention::default() {
            return Ok(());
        }

        let sql = "SELECT max(last_position) FROM (
                SELECT last_position, written_at,
                    sum(octet_length(records)) OVER (ORDER BY last_position DESC) AS with_later
                FROM lastword.batches WHERE store = $1) AS sized
            WHERE last_position <= $2 AND (with_later > $3::bigint
                OR extract(epoch FROM clock_timestamp() - written_at) > $4::float8)";
        let bytes = self.retention.max_bytes.map(|it| it.try_into().unwrap_or(i64::MAX));
        let age = self.retention.max_age.map(|it| it.as_secs_f64());
        let row = link.one(sql, (id, fallback as i64, bytes, age))?;
        let Some(through) = column::<Option<i64>>(&row, 0)? else { return Ok(()) };

        // Apart, so that no commit waits for the store's row while the history is deleted.
        let sql =
            "UPDATE lastword.stores SET first_position = greatest(first_position, $3::bigint + 1)
            WHERE id = $1 AND token = $2";
        link.query(sql, (id, token, through))?;
        let sql = "DELETE FROM lastword.batches WHERE store = $1 AND last_position <
            (SELECT first_position FROM lastword.stores WHERE id = $1 AND token = $2)";
        link.query(sql, (id, token)).map(drop)
    }
}
